//! The flags that give a byte hash its key and length.

use std::cell::OnceCell;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hashgrove::{Hash, Hasher};

use crate::files::open_unnamed;
use crate::number::parse_number;

/// The largest `--length`, in bytes.
const MAX_LENGTH: usize = 16 << 20;
/// The longest key that any hash takes.
const MAX_KEY_BYTES: usize = 64;

#[derive(clap::Args)]
pub struct Keying {
    /// BLAKE3's output length, or BLAKE2b's digest length, in bytes
    #[arg(long, value_name = "BYTES", value_parser = parse_number::<usize>)]
    pub length: Option<usize>,
    /// A file of a key's raw bytes: 32 for BLAKE3, 1 to 64 for BLAKE2b; `-` is standard input
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// Derive a key from the input with BLAKE3, under this context
    #[arg(long, value_name = "CONTEXT", conflicts_with = "key_file")]
    derive_key: Option<String>,
    /// The key is read once, since its file may be a pipe.
    #[arg(skip)]
    key: OnceCell<Vec<u8>>,
}

pub fn is_blake2b(hash: &Hash) -> bool {
    [Hash::BLAKE2B_256, Hash::BLAKE2B_512].contains(hash)
}

impl Keying {
    pub fn is_plain(&self) -> bool {
        self.length.is_none() && !self.is_keyed()
    }

    pub fn is_keyed(&self) -> bool {
        self.key_file.is_some() || self.derive_key.is_some()
    }

    /// The bytes of output for each input.
    pub fn output_len(&self, hash: &Hash) -> usize {
        self.length.unwrap_or(hash.digest_len())
    }

    /// A hasher that has absorbed nothing, for outputs of `len` bytes.
    pub fn hasher(&self, hash: &Hash, len: usize) -> Result<Hasher> {
        let key = self.key()?;
        if *hash == Hash::BLAKE3 {
            ensure!((1..=MAX_LENGTH).contains(&len), "--length is 1 to {MAX_LENGTH} bytes for blake3, not {len}");
            return Ok(match (key, &self.derive_key) {
                (Some(key), _) => Hasher::blake3_keyed(key).context("--key-file holds raw bytes, with no newline")?,
                (_, Some(context)) => Hasher::blake3_derive_key(context),
                _ => Hasher::new(hash)?,
            });
        }
        match (key, self.length) {
            _ if self.derive_key.is_some() => bail!("{hash} takes no --derive-key; only blake3 does"),
            _ if is_blake2b(hash) => Ok(Hasher::blake2b(len, key.unwrap_or_default())?),
            (Some(_), _) => bail!("{hash} takes no --key-file; only blake3 and blake2b do"),
            (_, Some(_)) => bail!("{hash} takes no --length; only blake3 and blake2b do"),
            _ => Ok(Hasher::new(hash)?),
        }
    }

    fn key(&self) -> Result<Option<&[u8]>> {
        if let Some(path) = self.key_file.as_ref().filter(|_| self.key.get().is_none()) {
            let _ = self.key.set(read_key(path)?);
        }
        Ok(self.key.get().map(Vec::as_slice))
    }
}

/// No error shows `path`, which may be a key that was typed in place of its file's name.
fn read_key(path: &Path) -> Result<Vec<u8>> {
    let mut key = Vec::new();
    let read = open_unnamed(path).and_then(|source| source.take(MAX_KEY_BYTES as u64 + 1).read_to_end(&mut key));
    read.context("cannot read the file that --key-file names")?;
    ensure!(!key.is_empty(), "--key-file is empty, and an empty key would be no key");
    ensure!(
        key.len() <= MAX_KEY_BYTES,
        "--key-file has over {MAX_KEY_BYTES} bytes; write the key as raw bytes, not hex"
    );
    Ok(key)
}
