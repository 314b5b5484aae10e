//! Building an Autolykos table, and deciding whether a search needs one.

use super::slices::Slices;
use crate::backend::{Backend, Memory};
use crate::device::cost::Cost;
use crate::types::nonce::autolykos::{ENTRY_BYTES, MERGES_PER_ELEMENT, MERGES_WITHOUT_TABLE, Puzzle};
use crate::types::progress::Observer;
use crate::{Error, Hash, Progress, Result};

/// About how many times faster than the CPU a GPU runs BLAKE2b, by the figures in its tuning.
const GPU_SPEEDUP: f64 = 64.0;

impl Puzzle {
    /// The cost of `tries` nonces when no table exists yet. A GPU must build one and the CPU need not, so short
    /// searches go to the CPU.
    pub(super) fn search_cost(&self, tries: f64) -> Cost {
        match tries * MERGES_WITHOUT_TABLE * GPU_SPEEDUP < self.table_merges() {
            true => Cost::default(),
            false => Cost::merges(&Hash::BLAKE2B_256, self.table_merges() + tries, MERGES_PER_ELEMENT),
        }
    }

    /// Builds a table for one search of `tries` nonces, if the back end requires one, or if one saves time and fits.
    pub(super) fn table_for(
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

    pub(crate) fn build(&self, backend: &mut dyn Backend, observer: &mut Observer) -> Result<Memory> {
        let mut table = backend.allocate(usize::try_from(self.table_bytes()).unwrap_or(usize::MAX))?;
        let mut slices = Slices::new(backend.parallelism());
        let mut compute = self.entries();
        let mut progress = Progress { stage: "table", done: 0, total: self.table_size().into() };
        loop {
            progress.report(observer)?;
            if progress.done == progress.total {
                return Ok(table);
            }
            let start = progress.done as usize;
            progress.done += slices.start((progress.total - progress.done).into());
            let end = progress.done as usize;
            let last = progress.done as u32 - 1;
            backend.fill_table(*self, start..end, &mut table)?;
            // Reading the last entry waits for the slice to finish. Check it too: a wrong table would lose hits
            // silently.
            if compute(last) != *backend.to_vec(table.view().slice((end - 1) * ENTRY_BYTES..end * ENTRY_BYTES))? {
                return Err(Error::Mismatch(format!("element {last} of the table for height {}", self.height)));
            }
            slices.finish(u64::MAX);
        }
    }
}
