//! `hashgrove batch`: a digest for each message of a file.

use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow, bail, ensure};
use hashgrove::input::Batch;
use hashgrove::{Hash, Scheme};
use serde_json::json;

use crate::global::Global;
use crate::input::{InputFlags, read_batches};
use crate::keying::Keying;
use crate::listing::Listing;

/// Digests are buffered in memory up to this size, and beyond it in a temporary file.
const SPOOL_BYTES: usize = 16 << 20;
/// The digests that are printed at a time.
const PRINTED_AT_ONCE: usize = 1 << 18;

#[derive(clap::Args)]
pub struct Args {
    /// The input; `-` is standard input
    file: PathBuf,
    /// The hash; `hashgrove info` lists them
    #[arg(long, default_value = "blake3")]
    hash: Hash,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    keying: Keying,
}

pub fn run(args: &Args, global: &Global) -> Result<ExitCode> {
    let Args { file, hash, input, keying } = args;
    let scheme = Scheme::plain(hash);
    let kind = input.kind(&scheme);
    let len = keying.output_len(hash);
    let no_messages =
        format!("the input {kind} holds ready leaves, which are not hashed again; use root, or hex-lines");
    ensure!(!kind.holds_leaves(), "{no_messages}");
    let hasher = (!keying.is_plain()).then(|| keying.hasher(hash, len)).transpose()?;
    ensure!(
        hasher.as_ref().is_none_or(|hasher| hasher.digest_len() == len),
        "a batch of {hash} has no --length; for extended output use `hashgrove hash`"
    );
    let device = global.device()?;

    // Nothing is printed until the whole input is known to be good.
    let mut spool = tempfile::spooled_tempfile(SPOOL_BYTES);
    let mut count = 0;
    let mut first_len = None;
    let no_room =
        |error| anyhow!("cannot keep the digests in a temporary file: {error}; set TMPDIR to a folder with room");
    let reading = read_batches(input.open(file, &scheme, global)?.paced_for(&device), file, global, |batch| {
        let Batch::Messages(messages) = batch else { bail!("{no_messages}") };
        if !hash.has_padding()
            && let Some(index) = messages.lengths().position(|len| len != *first_len.get_or_insert(len))
        {
            bail!(
                "message {} is not as long as those before it; {hash} has no padding, so all must have one length; make \
                 them equal, or use another hash",
                count + index
            );
        }
        let digests = match &hasher {
            Some(hasher) => device.finish_batch(hasher, messages)?,
            None => device.hash_batch(hash, messages)?,
        };
        count += digests.count();
        spool.write_all(&digests.to_bytes()?).map_err(no_room)
    })?;

    spool.rewind().map_err(no_room)?;
    let mut details = json!({"hash": hash.name(), "count": count});
    input.describe(&scheme, &reading, &mut details);
    let mut listing = Listing::new(global.json.then_some(details), "digests")?;
    let mut digests = Vec::new();
    for first in (0..count).step_by(PRINTED_AT_ONCE) {
        digests.resize((count - first).min(PRINTED_AT_ONCE) * len, 0);
        spool.read_exact(&mut digests).map_err(no_room)?;
        listing.extend(&digests, len, None)?;
    }
    listing.finish()?;
    Ok(ExitCode::SUCCESS)
}
