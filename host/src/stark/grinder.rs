//! Grinding: the search for a transcript's proof of work.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::finish;
use crate::util::lock;
use crate::{Device, Error, Hash, Result, Search};

/// Up to this many bits, one host thread finds a nonce before a launch would return.
const HOST_BITS: u32 = 6;
/// The host's threads try this many nonces between two looks at the flag that cancels them.
const HOST_SLICE: u64 = 1 << 20;

/// Finds the lowest valid nonce, which is the one that a stock prover finds on one thread.
///
/// A transcript cannot return an error. So the grinder of an [attempt](super::Attempt::grinder) keeps its error for the end
/// of that attempt, and any other finishes on the CPU.
#[derive(Clone, Debug)]
pub struct Grinder {
    device: Device,
    /// Where the first error goes, if this grinder belongs to an attempt.
    error: Option<Arc<Mutex<Option<Error>>>>,
}

impl Grinder {
    /// A grinder that searches on `device`, and after a failure on the CPU.
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), error: None }
    }

    pub(super) fn of_attempt(device: &Device) -> Self {
        Self { device: device.clone(), error: Some(Arc::default()) }
    }

    pub(super) fn take_error(&self) -> Option<Error> {
        lock(self.error.as_ref()?).take()
    }

    /// Whether its attempt only counts memory, so that any nonce will do.
    pub fn is_dry_run(&self) -> bool {
        self.device.is_dry_run()
    }

    /// The lowest of `nonces` that `is_valid`, where one in `2^bits` is. `search` gives the same test as a search for the
    /// device, if there is one; otherwise the host's threads call `is_valid`.
    ///
    /// In a dry run, and once an attempt has failed, the result is the first nonce.
    ///
    /// # Panics
    ///
    /// Outside an attempt, if no nonce is valid. The stock provers do the same.
    pub fn lowest<'a>(
        &self,
        bits: u32,
        nonces: Range<u64>,
        search: impl Fn() -> Option<Search<'a>>,
        is_valid: impl Fn(u64) -> bool + Sync,
    ) -> u64 {
        let _span = tracing::info_span!("grind", bits).entered();
        let job = |device: &Device| {
            let found = match bits {
                ..=HOST_BITS => nonces.clone().find(|&nonce| is_valid(nonce)),
                _ => lowest_on(device, nonces.clone(), search(), &is_valid)?,
            };
            found.ok_or_else(|| Error::Invalid(format!("no nonce passes {bits} bits of grinding; ask for fewer")))
        };
        let Some(first_error) = &self.error else {
            return finish(&self.device, job).unwrap_or_else(|error| panic!("cannot grind: {error}"));
        };
        job(&self.device).unwrap_or_else(|error| {
            lock(first_error).get_or_insert(error);
            nonces.start
        })
    }
}

fn lowest_on(
    device: &Device,
    nonces: Range<u64>,
    search: Option<Search>,
    is_valid: &(dyn Fn(u64) -> bool + Sync),
) -> Result<Option<u64>> {
    let find = |nonces: Range<u64>| search.map(|search| device.find_lowest(search.nonces(nonces))).transpose();
    if device.is_dry_run() {
        // One nonce takes the memory of any search.
        find(nonces.start..nonces.start + 1)?;
        return Ok(Some(nonces.start));
    }
    let hit = find(nonces.clone())?.flatten();
    if let Some(hit) = hit.filter(|hit| is_valid(hit.nonce)) {
        return Ok(Some(hit.nonce));
    }
    for first in nonces.clone().step_by(HOST_SLICE as usize) {
        device.check_cancelled()?;
        let count = HOST_SLICE.min(nonces.end - first) as usize;
        let slice = (0..count).into_par_iter().by_exponential_blocks().map(|offset| first + offset as u64);
        if let Some(nonce) = slice.find_first(|&nonce| is_valid(nonce)) {
            return Ok(Some(nonce));
        }
    }
    Ok(None)
}

/// Permutes one state of `hash` with the CPU's vector instructions, and tells whether it could. A transcript permutes one
/// state at a time, which stock provers do without vectors.
///
/// It takes Poseidon2 over a 31-bit field, on a CPU with AVX2. `state` is Montgomery words, each below the modulus.
pub fn permute_in_vectors(hash: &Hash, state: &mut [u8]) -> bool {
    let routines = hash.routines().permutation.as_ref().filter(|routines| 4 * routines.width == state.len());
    routines.is_some_and(|routines| (routines.permute_in_vectors)(hash.params(), state))
}
