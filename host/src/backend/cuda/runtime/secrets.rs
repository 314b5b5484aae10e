//! Clearing the memory of a secret job before any other job, or the driver, can have it.
//!
//! The job keeps a share in each of its allocations, and gives that up only once it has queued the zeroing. Cached tables
//! are public, and are left alone.

use super::job::Job;
use super::memory::Allocation;
use crate::Result;

impl Job<'_> {
    /// Makes the job clear all that it allocates or stages from here on.
    pub fn keep_secret(&mut self) {
        self.is_secret = true;
    }

    /// Queues the zeroing of each secret that only the job's queued work still holds.
    pub(super) fn clear_dropped_secrets(&mut self) -> Result<()> {
        self.clear_secrets(|job, secret| match secret.share_count() {
            1 => true,
            2 => job.in_flight.iter().any(|known| known.is(secret)),
            _ => false,
        })
    }

    /// Queues the zeroing of each secret that `is_due`. One that fails stays on the list, for the job's end.
    pub(super) fn clear_secrets(&mut self, is_due: impl Fn(&Self, &Allocation) -> bool) -> Result<()> {
        for index in (0..self.secrets.len()).rev() {
            if is_due(self, &self.secrets[index]) {
                let span = self.secrets[index].span();
                // SAFETY: the allocation is in flight until the next wait.
                unsafe { self.slot().stream.clear(span) }?;
                let cleared = self.secrets.remove(index);
                self.put_in_flight(cleared);
            }
        }
        Ok(())
    }

    /// Clears the job's own pinned buffer.
    ///
    /// # Safety
    ///
    /// The job has waited for its stream.
    pub(super) unsafe fn clear_pinned(&mut self) {
        if self.is_secret {
            // SAFETY: no copy is under way.
            unsafe { self.slot().pinned.clear() };
        }
    }
}
