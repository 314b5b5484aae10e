//! What `root`, `prove` and `verify` share: the flags that name a scheme, and building a file's tree.

use std::path::Path;

use anyhow::{Context, Result};
use hashgrove::input::{Batch, Reader};
use hashgrove::{Error, Hash, Scheme, TreeBuilder, TreeTop};
use serde_json::{Value, json};

use crate::files::label;
use crate::global::Global;
use crate::input::{InputFlags, Reading, read_batches};
use crate::number::parse_number;

#[derive(clap::Args)]
pub struct SchemeFlags {
    /// The hash; `hashgrove info` lists them [default: blake3, or the scheme's own]
    #[arg(long)]
    hash: Option<Hash>,
    /// The tree's rules: sealed, plain, rfc6962, bitcoin, ssz, bittorrent-v2, plonky3, sorted-pairs or openzeppelin
    /// [default: sealed]
    #[arg(long)]
    scheme: Option<String>,
    /// For ssz: pad the tree to this many chunks of 32 bytes
    #[arg(long, value_name = "N", value_parser = parse_number::<u64>)]
    limit: Option<u64>,
    /// For an ssz list: mix its number of values into the root. A list also has a --limit
    #[arg(long, value_name = "N", value_parser = parse_number::<u64>)]
    mix_in_length: Option<u64>,
    /// For ready leaves under bittorrent-v2: the length of a piece, or 16384 for single blocks
    #[arg(long, value_name = "BYTES", value_parser = parse_number::<u64>)]
    piece_length: Option<u64>,
}

impl SchemeFlags {
    pub fn scheme(&self) -> Result<Scheme> {
        let mut scheme = Scheme::named(self.scheme.as_deref().unwrap_or("sealed"), self.hash.clone())?;
        if let Some(limit) = self.limit {
            scheme = scheme.with_limit(limit)?;
        }
        if let Some(length) = self.mix_in_length {
            scheme = scheme.with_length(length)?;
        }
        if let Some(bytes) = self.piece_length {
            scheme = scheme.with_piece_length(bytes)?;
        }
        Ok(scheme)
    }

    pub fn names_scheme(&self) -> bool {
        self.scheme.is_some()
    }

    /// Whether every flag that was given agrees with `scheme`.
    pub fn agree_with(&self, scheme: &Scheme) -> bool {
        self.hash.as_ref().is_none_or(|hash| hash == scheme.hash())
            && self
                .scheme
                .as_ref()
                .is_none_or(|name| Scheme::named(name, None).is_ok_and(|it| it.name() == scheme.name()))
            && (self.limit.is_none() || self.limit == scheme.limit())
            && (self.mix_in_length.is_none() || self.mix_in_length == scheme.length())
            && (self.piece_length.is_none() || self.piece_length == scheme.piece_length())
    }
}

#[derive(clap::Args)]
pub struct BuildFlags {
    #[command(flatten)]
    pub rules: SchemeFlags,
    #[command(flatten)]
    pub input: InputFlags,
    /// The most device memory that leaves and nodes may take
    #[arg(long, value_name = "BYTES", value_parser = parse_number::<u64>)]
    max_memory: Option<u64>,
}

impl BuildFlags {
    /// The scheme of a file's tree, and a reader of the file.
    pub fn open(&self, path: &Path, global: &Global) -> Result<(Scheme, Reader<'static>)> {
        let mut scheme = self.rules.scheme()?;
        if scheme.piece_length().is_some() && !self.input.kind(&scheme).holds_leaves() {
            global
                .note("a file has the same root at every piece length; for a piece layer give --input digests or hex");
            scheme = Scheme::BITTORRENT_V2;
        }
        let reader = self.input.open(path, &scheme, global)?;
        Ok((scheme, reader))
    }

    /// Builds the tree of what [`Self::open`] gave, with whatever `options` adds to the builder. Also returns what
    /// is known of the file.
    pub fn build(
        &self,
        (scheme, reader): (Scheme, Reader),
        path: &Path,
        global: &Global,
        options: impl FnOnce(TreeBuilder) -> Result<TreeBuilder, Error>,
    ) -> Result<(TreeTop, Reading)> {
        let device = global.device()?;
        let mut builder = options(device.tree_builder(scheme).max_memory(self.max_memory.unwrap_or(u64::MAX))?)?;
        let reading = read_batches(reader.paced_for(&device), path, global, |batch| match batch {
            Batch::Messages(messages) => Ok(builder.push(messages)?),
            Batch::Leaves(leaves) => Ok(builder.push_leaves(leaves)?),
        })?;
        let top = builder.finish().with_context(|| label(path))?;
        Ok((top, reading))
    }
}

/// The keys of `--json` that describe a tree.
pub fn details(scheme: &Scheme, root: &str, leaf_count: Option<u64>) -> Value {
    json!({"root": root, "hash": scheme.hash().name(), "scheme": scheme.name(), "leaf_count": leaf_count})
}
