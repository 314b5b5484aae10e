//! Hashing a template under a range of nonces, and searching for the nonces that meet a target.

mod digests;
mod find;
mod nonces;
mod run;
mod slices;
mod table;

use std::fmt;
use std::ops::ControlFlow;

pub use nonces::Nonces;

#[cfg(doc)]
use crate::Error;
use crate::backend::{Autolykos, Problem};
use crate::types::nonce::autolykos::Puzzle;
use crate::types::nonce::permutation::Permutation;
use crate::types::progress::Observer;
use crate::{Digest, Hash, Progress, Target, Template};

/// A nonce that meets the target. The CPU checks every hit, including those found on a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hit {
    /// The nonce.
    pub nonce: u64,
    /// Its digest. For a permutation, the output lane as a canonical little-endian word.
    pub digest: Digest,
}

/// What to search for, and over which nonces. Run it with [`Device::find_lowest`], [`Device::find_all`] or
/// [`Device::find_each`], which also check its arguments.
///
/// Make one with [`Template::search`], [`Search::permutation`] or the [`autolykos`] module. It is not `Send`, so that
/// its observer need not be.
///
/// [`Device::find_lowest`]: crate::Device::find_lowest
/// [`Device::find_all`]: crate::Device::find_all
/// [`Device::find_each`]: crate::Device::find_each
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

    /// A prover's grinding over a field hash. `state` holds canonical elements, and each nonce replaces the one at
    /// `nonce_lane`. A nonce is a hit if, after the permutation, `output_lane` has `zero_bits` trailing zero bits. The
    /// nonces are the elements of the field.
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

    /// Limits the search to these nonces. The default is all of them.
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

    /// Calls `observer` about every 50 ms, on the calling thread. If it breaks, the search ends with
    /// [`Error::Cancelled`]. A search that builds an Autolykos table first reports the table's progress.
    ///
    /// The observer need not be `Send`, and so no `Search` is: make one on the thread that runs it.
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

impl Template {
    /// A search for the nonces whose digests meet `target`.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Target, Template};
    ///
    /// let template = Template::new(Hash::SHA256, &[0; 80], 76, 4)?;
    /// let target = Target::leading_zeros(6);
    /// let hit = Device::auto().find_lowest(template.search(&target))?.unwrap();
    /// assert!(target.is_met_by(&template.digest(hit.nonce)?)?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn search(&self, target: &Target) -> Search<'_> {
        Search::new(Problem::Template(self), target.clone())
    }
}

impl Puzzle {
    /// A search for the nonces whose hits meet `target`.
    ///
    /// A GPU builds the table for the search, and frees it afterwards. The CPU builds one only if that saves time. To
    /// search more than once at a height, keep a [`Table`](crate::autolykos::Table).
    ///
    /// ```
    /// use hashgrove::autolykos::Puzzle;
    /// use hashgrove::{Device, Target};
    ///
    /// let puzzle = Puzzle::at(500_000).with_table_size(64)?;
    /// let hits = Device::auto().find_all(puzzle.search(b"message", &Target::leading_zeros(2)).nonces(0..40))?;
    /// assert!(!hits.is_empty() && hits.iter().all(|hit| hit.digest == puzzle.hit(b"message", hit.nonce)));
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn search<'a>(&self, message: &'a [u8], target: &Target) -> Search<'a> {
        Search::new(Problem::Autolykos(Autolykos { puzzle: *self, message, table: None }), target.clone())
    }
}

impl fmt::Debug for Search<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { problem, target, nonces, .. } = self;
        let mut search = f.debug_struct("Search");
        search.field("hash", problem.hash()).field("target", target).field("nonces", nonces).finish_non_exhaustive()
    }
}
