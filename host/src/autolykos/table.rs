//! The table: building it, keeping it, and when a search is better without one.

use std::ops::ControlFlow;

use super::puzzle::{ENTRY_BYTES, MERGES_PER_ELEMENT, MERGES_WITHOUT_TABLE, Puzzle, element_of};
use crate::backend::{Backend, Memory};
use crate::cost::Cost;
use crate::error::require;
use crate::progress::Observer;
use crate::search::problem::{Autolykos, Problem};
use crate::search::slices::Slices;
use crate::{Buffer, Device, Error, Hash, Progress, Result, Search, Target};

/// About how many times faster than the CPU a GPU runs BLAKE2b, by the figures in its tuning.
const GPU_SPEEDUP: f64 = 64.0;

/// The table of one height, on the device that built it. Clones share it.
///
/// ```
/// use std::ops::ControlFlow;
///
/// use hashgrove::autolykos::Puzzle;
/// use hashgrove::{Device, Target};
///
/// let (device, target) = (Device::auto(), Target::leading_zeros(8));
/// let puzzle = Puzzle::at(700_000).with_table_size(256)?;
/// let table = device.autolykos_table(puzzle, |_| ControlFlow::Continue(()))?;
/// assert_eq!(table.element(255)?, puzzle.element(255)?);
/// for message in [b"one", b"two"] {
///     let hit = device.find_lowest(table.search(700_000, message, &target))?.unwrap();
///     assert_eq!(hit.digest, puzzle.hit(message, hit.nonce));
/// }
/// assert!(device.find_lowest(table.search(700_001, b"three", &target)).is_err());
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Table {
    puzzle: Puzzle,
    entries: Buffer,
}

impl Table {
    /// The height and size that it was built for.
    pub fn puzzle(&self) -> Puzzle {
        self.puzzle
    }

    /// Copies one element to the host, big-endian.
    pub fn element(&self, index: u32) -> Result<[u8; 31]> {
        self.puzzle.check_index(index)?;
        let at = index as usize * ENTRY_BYTES;
        Ok(element_of(bytemuck::from_bytes(&self.entries.read(at..at + ENTRY_BYTES)?)))
    }

    /// A search for the nonces whose hits meet `target`. It is refused unless `height` is the table's.
    pub fn search<'a>(&'a self, height: u32, message: &'a [u8], target: &Target) -> Search<'a> {
        let (mut puzzle, table) = (self.puzzle, Some((self.entries.view(), self.puzzle)));
        puzzle.height = height;
        Search::new(Problem::Autolykos(Autolykos { puzzle, message, table }), target.clone())
    }
}

impl Device {
    /// Builds the [`Table`] of `puzzle`, which takes [`Puzzle::table_bytes`] of memory.
    ///
    /// `observer` is called about every 20 ms. If it breaks, the work ends with [`Error::Cancelled`].
    ///
    /// ```
    /// use std::ops::ControlFlow;
    ///
    /// use hashgrove::autolykos::Puzzle;
    ///
    /// let table = hashgrove::Device::auto().autolykos_table(Puzzle::at(700_000).with_table_size(64)?, |progress| {
    ///     println!("{} of {} elements", progress.done, progress.total);
    ///     ControlFlow::Continue(())
    /// })?;
    /// assert_eq!(table.puzzle().table_bytes(), 64 * 32);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn autolykos_table(
        &self,
        puzzle: Puzzle,
        mut observer: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Table> {
        let _span = tracing::info_span!("autolykos_table", ?puzzle).entered();
        // A table is kept for long searches, so it goes to the GPU however small it is.
        let entries = self.run_on(self.gpu(), |backend| puzzle.build(backend, &mut observer))?;
        Ok(Table { puzzle, entries: Buffer::new(self, entries) })
    }
}

impl Puzzle {
    /// Refuses the table of another puzzle.
    pub(crate) fn check_table(&self, built_for: Self) -> Result<()> {
        let (height, other) = (self.height, built_for.height);
        require!(*self == built_for, "the table is for height {other}, not {height}; build one for each height");
        Ok(())
    }

    /// The cost of `tries` nonces with no table at hand. The CPU needs none, so it wins short searches.
    pub(crate) fn search_cost(&self, tries: f64) -> Cost {
        match tries * MERGES_WITHOUT_TABLE * GPU_SPEEDUP < self.table_merges() {
            true => Cost::default(),
            false => Cost::merges(&Hash::BLAKE2B_256, self.table_merges() + tries, MERGES_PER_ELEMENT),
        }
    }

    /// A table for one search of `tries` nonces, if the back end needs it, or gains by it and has room.
    pub(crate) fn table_for(
        &self,
        tries: f64,
        backend: &mut dyn Backend,
        observer: &mut Observer,
    ) -> Result<Option<Memory>> {
        let is_needed = backend.needs_table();
        if !is_needed && tries * MERGES_WITHOUT_TABLE < self.table_merges() {
            return Ok(None);
        }
        match self.build(backend, observer) {
            Err(Error::OutOfMemory { .. }) if !is_needed => Ok(None),
            built => built.map(Some),
        }
    }

    fn table_merges(&self) -> f64 {
        f64::from(self.table_size()) * MERGES_PER_ELEMENT
    }

    fn build(&self, backend: &mut dyn Backend, observer: &mut Observer) -> Result<Memory> {
        let mut table = backend.allocate(usize::try_from(self.table_bytes()).unwrap_or(usize::MAX))?;
        let (mut slices, mut compute) = (Slices::new(backend.parallelism()), self.entries());
        let mut progress = Progress { stage: "table", done: 0, total: self.table_size().into() };
        loop {
            progress.report(observer)?;
            if progress.done == progress.total {
                return Ok(table);
            }
            let start = progress.done as usize;
            progress.done += slices.start((progress.total - progress.done).into());
            let (end, last) = (progress.done as usize, progress.done as u32 - 1);
            backend.fill_table(*self, start..end, &mut table)?;
            // Reading an entry waits for the slice. A wrong table would lose hits silently, so it is checked.
            if compute(last) != *backend.to_vec(table.view().slice((end - 1) * ENTRY_BYTES..end * ENTRY_BYTES))? {
                return Err(Error::Mismatch(format!("element {last} of the table for height {}", self.height)));
            }
            slices.finish(u64::MAX);
        }
    }
}
