//! The leaves and the weighted sums of lifted matrices, a row at a time.

use bytemuck::{bytes_of, pod_read_unaligned};
use hashgrove_kernels::field::{Extension, Goldilocks2, Ring};
use rayon::prelude::*;

use super::parallel::each_piece;
use super::{Cpu, bytes_mut};
use crate::backend::{Absorption, Copies, Lifting, Memory, Output, Tier, reverse_bits};
use crate::{Encoding, Result};

/// The rows in a task.
const TASK_ROWS: usize = 256;

/// A tier in host memory.
struct HostTier<'a> {
    /// The bytes of each matrix, the bytes in one of its rows, and its encoding.
    matrices: Vec<(&'a [u8], usize, Encoding)>,
    carried: Option<(&'a [u8], u32)>,
}

impl<'a> HostTier<'a> {
    fn new(tier: &Tier<'a>) -> Result<Self> {
        let mut matrices = Vec::new();
        for (columns, encoding) in &tier.matrices {
            matrices.push((columns.rows.on_host()?, columns.width * size_of::<u64>(), *encoding));
        }
        let carried = tier.carried.map(|it| it.results.on_host().map(|results| (results, it.log_repeats)));
        Ok(Self { matrices, carried: carried.transpose()? })
    }

    fn rows(&self, row: usize) -> impl Iterator<Item = (&'a [u8], Encoding)> {
        self.matrices.iter().map(move |&(bytes, len, encoding)| (&bytes[row * len..][..len], encoding))
    }

    /// The result of `len` bytes that `row` continues from.
    fn carried_to(&self, row: usize, len: usize) -> Option<&'a [u8]> {
        self.carried.map(|(results, log_repeats)| &results[(row >> log_repeats) * len..][..len])
    }

    /// Writes the state after `row`.
    fn absorb(&self, job: &Absorption, row: usize, state: &mut [u8]) {
        let routines = job.instance.lifted();
        match self.carried_to(row, state.len()) {
            Some(carried) => state.copy_from_slice(carried),
            None => (routines.start)(job.aligned_width, state),
        }
        for (words, encoding) in self.rows(row) {
            (routines.absorb_row)(job.instance.params, words, encoding.id(), state);
        }
    }
}

impl Lifting for Cpu {
    fn absorb_tier(&mut self, job: &Absorption) -> Result<Memory> {
        let tier = HostTier::new(&job.tier)?;
        let len = job.instance.lifted().state_bytes;
        let mut states = self.allocate(len << job.tier.log_height)?;
        each_piece(bytes_mut(&mut states)?, len, TASK_ROWS, &|row, state| tier.absorb(job, row, state));
        Ok(states)
    }

    fn finish_leaves(&mut self, job: &Absorption, to: Output) -> Result<()> {
        let tier = HostTier::new(&job.tier)?;
        let routines = job.instance.lifted();
        let slots = bytes_mut(to.memory)?[to.start..].par_chunks_mut(to.stride).take(1 << job.tier.log_height);
        slots.with_min_len(TASK_ROWS).enumerate().for_each_init(
            || vec![0; routines.state_bytes],
            |state, (leaf, slot)| {
                tier.absorb(job, reverse_bits(leaf, job.tier.log_height), state);
                (routines.leaf)(state, &mut slot[..job.instance.digest_len]);
            },
        );
        Ok(())
    }

    fn sum_tier(&mut self, tier: &Tier, weights: &[Goldilocks2]) -> Result<Memory> {
        type E = Goldilocks2;
        let mut sums = self.allocate(size_of::<E>() << tier.log_height)?;
        let tier = HostTier::new(tier)?;
        each_piece(bytes_mut(&mut sums)?, size_of::<E>(), TASK_ROWS, &|row, out| {
            let cells = tier.rows(row).flat_map(|(words, _)| words.chunks_exact(size_of::<u64>()));
            let terms = cells.map(pod_read_unaligned).zip(weights);
            let sum = terms.fold(E::EMPTY_DOT, |sum, (cell, &weight)| E::dot_add(sum, weight, cell));
            let carried = tier.carried_to(row, out.len()).map_or(E::ZERO, pod_read_unaligned);
            out.copy_from_slice(bytes_of(&(carried + E::dot_value(sum))));
        });
        Ok(sums)
    }
}
