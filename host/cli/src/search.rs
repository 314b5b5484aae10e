//! What `nonce` and `autolykos search` share: the range of nonces, and printing the hits.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use hashgrove::{Error, Hit, Nonces, Progress, Search, Target};
use serde_json::Value;

use crate::global::Global;
use crate::listing::Listing;
use crate::number::{parse_bound, parse_number};
use crate::output::FAILED;
use crate::stderr::{Unit, show};

/// Only about one hex number in 12,000 has this many digits and no letter, leaving out a round number's zeros.
const SURELY_DECIMAL_DIGITS: usize = 20;

#[derive(clap::Args)]
pub struct Range {
    /// The first nonce
    #[arg(long, value_name = "N", default_value = "0", value_parser = parse_number::<u64>)]
    pub start: u64,
    /// How many nonces to try
    #[arg(long, value_name = "N", value_parser = parse_number::<u128>)]
    pub count: u128,
    /// Print every hit, ascending, and not only the lowest
    #[arg(long)]
    pub all: bool,
}

impl Range {
    /// The range, which is refused if it passes `last`.
    pub fn up_to(&self, last: u64) -> Result<Nonces> {
        let Self { start, count, .. } = *self;
        ensure!(
            start <= last && count <= u128::from(last - start) + 1,
            "{count} nonces from {start} run past the last nonce, {last}; lower --start or --count"
        );
        Ok(count.checked_sub(1).map_or(Nonces::counted(start, 0), |more| (start..=start + more as u64).into()))
    }
}

/// Reads a target in hex. An Ergo node gives its target in decimal, which as hex would be a far easier one.
pub fn parse_target(text: &str) -> Result<Target, String> {
    let is_decimal = !text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit());
    if is_decimal && text.trim_end_matches('0').len() >= SURELY_DECIMAL_DIGITS {
        return Err("this looks decimal, and a target is hex; convert it, or if it is hex begin it with 0x".into());
    }
    parse_bound(text)
}

/// Runs `search` over `nonces`, and prints its lowest hit or all of them. `details` are for `--json`.
pub fn run(search: Search, nonces: Nonces, all: bool, details: Value, global: &Global) -> Result<ExitCode> {
    let device = global.device()?;
    let bar = global.progress(Some(1), Unit::Items);
    let listing = RefCell::new(Listing::new(global.json.then_some(details), "results")?);
    // The observer can only cancel the search, so it leaves its real error here.
    let fault = RefCell::new(None);
    let write = |step: &dyn Fn(&mut Listing) -> Result<()>| {
        step(&mut listing.borrow_mut()).map_err(|error| {
            fault.replace(Some(error));
            Error::Cancelled
        })
    };
    let search = search.nonces(nonces).on_progress(|progress: Progress| {
        show(&bar, progress);
        let flushed = write(&|listing| if listing.is_behind() { bar.suspend(|| listing.flush()) } else { Ok(()) });
        if flushed.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    let mut is_found = false;
    let found = |hit: Hit| {
        is_found = true;
        write(&|listing| listing.push(hit.nonce, hit.digest.as_bytes()))
    };
    let outcome = match all {
        true => device.find_each(search, found),
        false => device.find_lowest(search).and_then(|hit| hit.map_or(Ok(()), found)),
    };
    drop(bar);
    outcome.map_err(|error| fault.take().unwrap_or_else(|| error.into()))?;
    listing.into_inner().finish()?;
    if !is_found {
        global.note("no nonce in the range meets the target");
    }
    Ok(if is_found { ExitCode::SUCCESS } else { FAILED.into() })
}
