//! `hashgrove nonce`: one template under many nonces.

use std::process::ExitCode;

use anyhow::Result;
use hashgrove::{Hash, Nonces, Target, Template};
use serde_json::json;

use crate::global::Global;
use crate::listing::Listing;
use crate::number::{Hex, parse_number};
use crate::search;
use crate::stderr::Unit;

/// The nonces that are hashed and printed at a time.
const PIECE: u128 = 1 << 18;

#[derive(clap::Args)]
pub struct Args {
    /// A byte hash
    #[arg(long, default_value = "blake3")]
    hash: Hash,
    /// The message
    #[arg(long, value_name = "HEX")]
    template: Hex,
    /// The byte at which the little-endian nonce is written over the template
    #[arg(long, value_name = "B", value_parser = parse_number::<usize>)]
    offset: usize,
    /// The nonce's size in bytes
    #[arg(long, value_name = "4|8", default_value = "4", value_parser = parse_number::<usize>)]
    width: usize,
    #[command(flatten)]
    range: search::Range,
    /// Search for a digest that, read big-endian, is below this number, in hex or as 2^K
    #[arg(long, value_name = "HEX", value_parser = search::parse_target)]
    below: Option<Target>,
    /// Search for a digest that starts with this many zero bits
    #[arg(long, value_name = "K", conflicts_with = "below", value_parser = parse_number::<u32>)]
    zero_bits: Option<u32>,
}

pub fn run(args: &Args, global: &Global) -> Result<ExitCode> {
    let Args { hash, range, .. } = args;
    let template = Template::new(hash, &args.template.0, args.offset, args.width)?;
    let nonces = range.up_to(template.last_nonce())?;
    let details = json!({"hash": hash.name()});
    if let Some(target) = args.below.clone().or(args.zero_bits.map(Target::leading_zeros)) {
        return search::run(template.search(&target), nonces, range.all, details, global);
    }
    let device = global.device()?;
    let bar = global.progress(range.count.try_into().ok(), Unit::Items);
    let mut listing = Listing::new(global.json.then_some(details), "results")?;
    for done in (0..range.count).step_by(PIECE as usize) {
        let first = range.start + done as u64;
        let digests = device.hash_nonces(&template, Nonces::counted(first, PIECE.min(range.count - done) as u64))?;
        bar.suspend(|| listing.extend(&digests.to_bytes()?, digests.digest_len(), Some(first)))?;
        bar.inc(digests.count() as u64);
    }
    drop(bar);
    listing.finish()?;
    Ok(ExitCode::SUCCESS)
}
