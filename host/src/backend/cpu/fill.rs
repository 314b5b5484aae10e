//! Filling a trace, with the inputs shared among the threads.

use std::sync::atomic::AtomicU64;

use rayon::prelude::*;

use super::{Cpu, PIECE, bytes_mut};
use crate::backend::{Copies, FillJob, Fillers, Memory, OutOfRange, zeros};
use crate::{Error, Result};

impl Fillers for Cpu {
    fn fill(&mut self, job: &FillJob) -> Result<[Memory; 2]> {
        let (results, fault) = fill_on_host(job)?;
        fault.map_or(Ok(results), |fault| Err(fault.into_error()))
    }
}

/// The results of [`Fillers::fill`], whether or not an index was out of range.
pub fn fill_on_host(job: &FillJob) -> Result<([Memory; 2], Option<OutOfRange>)> {
    let code = job.code;
    let mut trace = Cpu.zeros(job.output().len_bytes()?)?;
    let mut count_bytes = zeros::<u8>(code.count_words.saturating_mul(8))?;
    let mut counts = Vec::new();
    let needed = count_bytes.len() as u64;
    counts.try_reserve_exact(code.count_words).map_err(|_| Error::OutOfMemory { needed, free: None })?;
    counts.resize_with(code.count_words, AtomicU64::default);

    let (_, row_bytes) = job.output().runs();
    let bytes_per_input = row_bytes.saturating_mul(code.rows_per_input);
    let filled = &mut bytes_mut(&mut trace)?[..job.filled_rows() * row_bytes];
    let each_input = filled.par_chunks_mut(bytes_per_input).with_min_len(PIECE / bytes_per_input).enumerate();
    let faults = each_input.filter_map(|(input, rows)| (code.on_host)(job, input, rows, &counts));
    let fault = faults.min_by_key(|fault| fault.row);

    for (bytes, count) in count_bytes.as_chunks_mut().0.iter_mut().zip(counts) {
        *bytes = count.into_inner().to_le_bytes();
    }
    Ok(([trace, Memory::Host(count_bytes)], fault))
}
