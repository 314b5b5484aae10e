//! Searches, and the Autolykos table.

use std::ops::{ControlFlow, Range};

use anyhow::Result;
use hashgrove::autolykos::{Puzzle, Table};
use hashgrove::{Digest, Search, Target, Template};
use rayon::prelude::*;

use super::case::{Case, Op};
use super::checked::{Timed, Timer};
use super::input::{fill, sample};
use super::machine::require_memory;
use super::timing::Clock;

/// The last height with a table of 2^26 elements.
const HEIGHT: u32 = 614_399;
/// The length of a Monero block's hashing blob. `NONCE_OFFSET` is where that has its nonce.
const TEMPLATE_LEN: usize = 76;
pub const NONCE_OFFSET: usize = 39;
/// The known hit is the best of this many nonces at the end of the range. A search of fewer nonces would use a
/// different kernel from the one that is timed.
const TEMPLATE_WINDOW: u64 = 1 << 14;
const AUTOLYKOS_WINDOW: u64 = 512;

/// A digest and its nonce, if a search found one.
type Hit = Option<(Digest, u64)>;

/// The bytes of the template, and the width of its nonce.
pub fn template_bytes(case: &Case, seed: usize) -> ([u8; TEMPLATE_LEN], usize) {
    let mut bytes = [0; TEMPLATE_LEN];
    fill(&mut bytes, None, seed);
    (bytes, if case.log_size <= 32 { 4 } else { 8 })
}

fn template(case: &Case, seed: usize) -> Result<Template> {
    let (bytes, width) = template_bytes(case, seed);
    Ok(Template::new(&case.hash, &bytes, NONCE_OFFSET, width)?)
}

/// Times the case. `seed` chooses the template, the message or the table.
pub fn measure(timer: &mut Timer, case: &Case, seed: usize) -> Result<Timed<()>> {
    let device = &timer.device.clone();
    let count = case.count() as u64;
    let has_gpu = device.gpu_info().is_ok();
    let build = |puzzle| device.autolykos_table(puzzle, |_| ControlFlow::Continue(()));
    match case.op {
        Op::Nonce => {
            let template = template(case, seed)?;
            measure_search(timer, &Known::of_template(case, seed)?, |target| template.search(target))
        }
        Op::AutolykosSearch => {
            // The CPU decides for itself whether a table is worth building.
            let puzzle = Puzzle::at(HEIGHT);
            let table = has_gpu.then(|| build(puzzle)).transpose()?;
            let message = &template_bytes(case, seed).0[..32];
            let search = |target: &Target| match &table {
                Some(table) => table.search(HEIGHT, message, target),
                None => puzzle.search(message, target),
            };
            measure_search(timer, &Known::new(count, AUTOLYKOS_WINDOW, |nonce| Ok(puzzle.hit(message, nonce)))?, search)
        }
        _ => {
            let puzzle = Puzzle::at(HEIGHT.wrapping_sub(seed as u32)).with_table_size(count.try_into()?)?;
            if !has_gpu {
                require_memory(puzzle.table_bytes().try_into()?)?;
            }
            let holds = |table: &Table, _| {
                let mut indices = sample(case.count()).into_iter().map(|index| index as u32);
                indices.try_fold(true, |holds, index| Ok(holds && table.element(index)? == puzzle.element(index)?))
            };
            Ok(timer
                .time(Clock::Kernels, || Ok(build(puzzle)?), |table| Ok(table.checksum()?), holds)?
                .without_output())
        }
    }
}

/// Times a search that finds nothing. After each run, the same kernel must find the known hit.
fn measure_search<'a>(timer: &mut Timer, known: &Known, search: impl Fn(&Target) -> Search<'a>) -> Result<Timed<()>> {
    let device = timer.device.clone();
    let find = |bound: &[u8], nonces| {
        let hit = device.find_lowest(search(&Target::below(bound)).nonces(nonces))?;
        Ok(hit.map(|hit| (hit.digest, hit.nonce)))
    };
    // A search has no output to hash. The known hit's digest stands for a right run, and the bound for a wrong one.
    let right = known.best.0;
    let wrong = known.bound;
    let checksum = |stray: &Hit| Ok(if stray.is_none() && known.is_found_by(find)? { right } else { wrong });
    let holds = |_: &Hit, checksum| Ok(checksum == right);
    Ok(timer.time(Clock::Kernels, || known.find_nothing(find), checksum, holds)?.without_output())
}

/// A hit that a correct search must find: the lowest digest in a window at the end of the timed range. The CPU computes
/// it one nonce at a time.
pub struct Known {
    window: Range<u64>,
    best: (Digest, u64),
    /// The second lowest digest. Only `best` is below it.
    bound: Digest,
}

impl Known {
    pub fn of_template(case: &Case, seed: usize) -> Result<Self> {
        let template = template(case, seed)?;
        Self::new(case.count() as u64, TEMPLATE_WINDOW, |nonce| template.digest(nonce))
    }

    fn new(count: u64, window: u64, digest: impl Fn(u64) -> hashgrove::Result<Digest> + Sync) -> Result<Self> {
        let window = count.saturating_sub(window)..count;
        let mut ranked =
            window.clone().into_par_iter().map(|nonce| Ok((digest(nonce)?, nonce))).collect::<Result<Vec<_>>>()?;
        ranked.sort();
        Ok(Self { window, best: ranked[0], bound: ranked[1].0 })
    }

    /// Searches the whole range for the all-zero digest, which no nonce gives.
    pub fn find_nothing(&self, find: impl Fn(&[u8], Range<u64>) -> Result<Hit>) -> Result<Hit> {
        let mut one = vec![0; self.bound.as_bytes().len() - 1];
        one.push(1);
        find(&one, 0..self.window.end)
    }

    pub fn is_found_by(&self, find: impl Fn(&[u8], Range<u64>) -> Result<Hit>) -> Result<bool> {
        Ok(find(self.bound.as_bytes(), self.window.clone())? == Some(self.best))
    }
}
