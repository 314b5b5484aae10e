//! Nonces: hashing a template under each, and searching for those that meet a target.

mod nonces;
pub(crate) mod permutation;
pub(crate) mod problem;
mod run;
pub(crate) mod slices;
pub(crate) mod target;
mod template;

use std::fmt;
use std::ops::ControlFlow;

pub use nonces::Nonces;
use permutation::Permutation;
use problem::Problem;
pub use target::Target;
pub use template::Template;

use crate::backend::search::Keep;
use crate::progress::Observer;
use crate::{Device, Digest, Error, Hash, Progress, Result};

/// A nonce that meets the target. The CPU has checked it, wherever it was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hit {
    /// The nonce.
    pub nonce: u64,
    /// Its digest. For a permutation, the output lane as a canonical little-endian word.
    pub digest: Digest,
}

/// What to search for and over which nonces, to hand to [`Device::find_lowest`], [`Device::find_all`]
/// or [`Device::find_each`]. They refuse one that makes no sense.
///
/// It comes from [`Template::search`], [`Search::permutation`] or the [`autolykos`] module. Its
/// observer may borrow anything, so it stays on the thread that made it.
///
/// [`autolykos`]: crate::autolykos
#[must_use = "a search does nothing until a device runs it"]
pub struct Search<'a> {
    problem: Problem<'a>,
    target: Target,
    nonces: Nonces,
    observer: Box<Observer<'a>>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(problem: Problem<'a>, target: Target) -> Self {
        Self { problem, target, nonces: (..).into(), observer: Box::new(|_| ControlFlow::Continue(())) }
    }

    /// A prover's grinding over a field hash: the nonce replaces one lane of `state`, which is
    /// canonical elements, and is a hit if the permutation leaves `output_lane` with `zero_bits`
    /// trailing zeros. The nonces are the elements of the field.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Search};
    ///
    /// // Winterfell's `merge_with_int`: five elements, of which the seed 1, 2, 3, 4 is the first four.
    /// let state = [5, 0, 0, 0, 1, 2, 3, 4, 0, 0, 0, 0];
    /// let search = Search::permutation(Hash::RP64_256, &state, 8, 4, 8).nonces(1..);
    /// let hit = Device::auto().find_lowest(search)?.unwrap();
    /// assert_eq!(hit.digest.as_bytes()[0], 0);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn permutation(
        hash: impl Into<Hash>,
        state: &[u64],
        nonce_lane: usize,
        output_lane: usize,
        zero_bits: u32,
    ) -> Self {
        let permutation = Permutation { hash: hash.into(), state: state.to_vec(), nonce_lane, output_lane, zero_bits };
        let target = Target::zero_mask(&permutation.mask().to_le_bytes());
        Self::new(Problem::Permutation(permutation), target)
    }

    /// Tries only these nonces, and not all that there are.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Target, Template};
    ///
    /// let template = Template::new(Hash::SHA256, &[0; 8], 0, 8)?;
    /// let hit = Device::auto().find_lowest(template.search(&Target::leading_zeros(0)).nonces(500..))?;
    /// assert_eq!(hit.unwrap().nonce, 500);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn nonces(self, nonces: impl Into<Nonces>) -> Self {
        Self { nonces: nonces.into(), ..self }
    }

    /// Calls `observer` about every 20 ms, on the calling thread. If it breaks, the search ends with
    /// [`Error::Cancelled`]. A search that builds an Autolykos table reports on that first.
    ///
    /// ```
    /// use std::ops::ControlFlow::{Break, Continue};
    ///
    /// use hashgrove::{Device, Error, Hash, Target, Template};
    ///
    /// let template = Template::new(Hash::SHA256, &[0; 40], 32, 8)?;
    /// let search = template.search(&Target::leading_zeros(200));
    /// let search = search.on_progress(|progress| if progress.done < 1000 { Continue(()) } else { Break(()) });
    /// assert!(matches!(Device::cpu().find_lowest(search), Err(Error::Cancelled)));
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn on_progress(self, observer: impl FnMut(Progress) -> ControlFlow<()> + 'a) -> Self {
        Self { observer: Box::new(observer), ..self }
    }
}

impl fmt::Debug for Search<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { problem, target, nonces, .. } = self;
        let mut search = f.debug_struct("Search");
        search.field("hash", problem.hash()).field("target", target).field("nonces", nonces).finish_non_exhaustive()
    }
}

impl Device {
    /// The lowest nonce that meets the target, if any does. The search stops soon after it.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Target, Template};
    ///
    /// let template = Template::new(Hash::BLAKE2B_512, &[7; 76], 39, 4)?;
    /// let hit = Device::auto().find_lowest(template.search(&Target::leading_zeros(8)))?.unwrap();
    /// assert_eq!(hit.digest, template.digest(hit.nonce)?);
    /// assert_eq!(hit.digest.as_bytes()[0], 0);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn find_lowest(&self, search: Search) -> Result<Option<Hit>> {
        let mut lowest = None;
        search.run(self, Keep::Lowest, &mut |hit| {
            lowest = Some(hit);
            Ok(())
        })?;
        Ok(lowest)
    }

    /// Every nonce that meets the target, ascending.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Target, Template};
    ///
    /// let template = Template::new(Hash::BLAKE3, b"block 17, nonce ....", 16, 4)?;
    /// let hits = Device::auto().find_all(template.search(&Target::leading_zeros(4)).nonces(0..1000))?;
    /// assert!(hits.len() > 30 && hits.is_sorted_by_key(|hit| hit.nonce));
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn find_all(&self, search: Search) -> Result<Vec<Hit>> {
        let mut hits = Vec::new();
        self.find_each(search, |hit| {
            let needed = 2 * size_of_val(hits.as_slice()) as u64;
            hits.try_reserve(1).map_err(|_| Error::OutOfMemory { needed, free: None })?;
            hits.push(hit);
            Ok(())
        })?;
        Ok(hits)
    }

    /// Gives `found` every nonce that meets the target, ascending, as the search goes and in bounded
    /// memory. An error from `found` ends the search.
    ///
    /// ```
    /// use std::io::Write;
    ///
    /// use hashgrove::{Device, Hash, Target, Template};
    ///
    /// let template = Template::new(Hash::KECCAK256, &[0; 8], 0, 8)?;
    /// let search = template.search(&Target::below(&[1; 32])).nonces(0..1000);
    /// Device::auto().find_each(search, |hit| Ok(writeln!(std::io::stdout(), "{} {}", hit.nonce, hit.digest)?))?;
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn find_each(&self, search: Search, mut found: impl FnMut(Hit) -> Result<()>) -> Result<()> {
        search.run(self, Keep::All, &mut found)
    }
}
