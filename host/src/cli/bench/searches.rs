//! Searches, and the Autolykos table.

use std::ops::ControlFlow;

use anyhow::Result;
use hashgrove::autolykos::Puzzle;
use hashgrove::{Device, Digest, Search, Target, Template};
use rayon::prelude::*;

use super::case::{Case, Op};
use super::input::{fill, require_memory, sample};
use super::timing::{Clock, Timing, time};

/// The last height with a table of 2^26 elements.
const HEIGHT: u32 = 614_399;
/// A Monero block's hashing blob has this length, and its nonce here.
const TEMPLATE_LEN: usize = 76;
const NONCE_OFFSET: usize = 39;
/// The known hit is the best of this many nonces at the end of the range. A shorter range of a
/// template would go to another kernel.
const TEMPLATE_WINDOW: u64 = 1 << 14;
const AUTOLYKOS_WINDOW: u64 = 512;

/// Times the case, and says whether its result is right.
pub fn measure(device: &Device, case: &Case) -> Result<(Timing, bool)> {
    let (mut bytes, count, has_gpu) = ([0; TEMPLATE_LEN], case.count() as u64, device.gpu_info().is_ok());
    fill(&mut bytes, None, 0);
    let (message, puzzle) = (&bytes[..32], Puzzle::at(HEIGHT));
    let build = |puzzle| device.autolykos_table(puzzle, |_| ControlFlow::Continue(()));
    match case.op {
        Op::Nonce => {
            let template = Template::new(&case.hash, &bytes, NONCE_OFFSET, if case.log_size <= 32 { 4 } else { 8 })?;
            measure_search(
                device,
                count,
                TEMPLATE_WINDOW,
                |target| template.search(target),
                |nonce| template.digest(nonce),
            )
        }
        Op::AutolykosSearch => {
            // The CPU decides for itself whether a table is worth building.
            let table = has_gpu.then(|| build(puzzle)).transpose()?;
            let search = |target: &Target| match &table {
                Some(table) => table.search(HEIGHT, message, target),
                None => puzzle.search(message, target),
            };
            measure_search(device, count, AUTOLYKOS_WINDOW, search, |nonce| Ok(puzzle.hit(message, nonce)))
        }
        _ => {
            let puzzle = puzzle.with_table_size(count.try_into()?)?;
            if !has_gpu {
                require_memory(puzzle.table_bytes().try_into()?)?;
            }
            let (timing, table) = time(device, Clock::Kernels, || Ok(build(puzzle)?))?;
            let mut is_right = true;
            for index in sample(case.count()) {
                is_right &= table.element(index as u32)? == puzzle.element(index as u32)?;
            }
            Ok((timing, is_right))
        }
    }
}

/// Times a search that finds nothing, and then has the same kernel find a hit that the CPU knows.
fn measure_search<'a>(
    device: &Device,
    count: u64,
    window: u64,
    search: impl Fn(&Target) -> Search<'a>,
    digest: impl Fn(u64) -> hashgrove::Result<Digest> + Sync,
) -> Result<(Timing, bool)> {
    let find = |target: &Target, nonces| anyhow::Ok(device.find_lowest(search(target).nonces(nonces))?);
    let (timing, stray) = time(device, Clock::Kernels, || find(&Target::below(&[1]), 0..count))?;

    let window = count.saturating_sub(window)..count;
    let mut ranked =
        window.clone().into_par_iter().map(|nonce| Ok((digest(nonce)?, nonce))).collect::<Result<Vec<_>>>()?;
    ranked.sort_by(|a, b| a.0.as_bytes().cmp(b.0.as_bytes()));
    // Only the best is below the second best.
    let hit = find(&Target::below(ranked[1].0.as_bytes()), window)?;
    Ok((timing, stray.is_none() && hit.map(|hit| (hit.digest, hit.nonce)) == Some(ranked[0])))
}
