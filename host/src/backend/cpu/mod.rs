//! The CPU back end, on every core of rayon's pool. This file has its memory and copies.

mod air;
mod array;
mod fill;
mod fri;
mod hash;
mod hiding;
mod lifted;
mod matrix;
mod merkle;
mod ntt;
mod parallel;
mod search;

use std::ops::Range;

pub(super) use fill::fill_on_host;
pub(super) use hash::hash_slices;
use rayon::prelude::*;

use super::{Copies, Joined, Memory, Output, View, wrong_device, zeros};
use crate::{Error, Field, Hash, Result};

/// A task should take about this long: enough to be worth waking a thread for.
const TASK_NS: f64 = 40_000.0;
/// A thread may have to copy a group of messages together, so long ones come in smaller groups.
pub(super) const MAX_GROUP_BYTES: usize = 1 << 20;
/// The bytes that one task copies or checks.
const PIECE: usize = 256 << 10;

pub struct Cpu;

/// Refuses the first element out of range among records of `len` bytes, which are numbered from `first`.
pub fn check_records(field: Field, bytes: &[u8], len: usize, first: u64) -> Result<()> {
    let fault = |(i, piece)| Some(i * PIECE + field.first_out_of_range(piece)? * field.element_len());
    match bytes.par_chunks(PIECE).enumerate().find_map_first(fault) {
        Some(byte) => Err(Error::NotCanonical { index: first + (byte / len) as u64, field }),
        None => Ok(()),
    }
}

pub(super) fn bytes_mut(memory: &mut Memory) -> Result<&mut [u8]> {
    match memory {
        Memory::Host(bytes) => Ok(bytes),
        Memory::Gpu(_) => Err(wrong_device()),
    }
}

/// Asks for huge pages under fresh memory, whose faults otherwise cost more than a cheap hash of it.
#[cfg(target_os = "linux")]
fn prefer_huge_pages(bytes: &mut [u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = bytes.as_ptr().align_offset(HUGE_PAGE);
    if let Some(pages) = bytes.get_mut(start..).filter(|pages| pages.len() >= HUGE_PAGE) {
        let pointer = pages.as_mut_ptr().cast();
        let len = pages.len() / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range is ours, and this advice does not change its contents.
        let _ = unsafe { rustix::mm::madvise(pointer, len, rustix::mm::Advice::LinuxHugepage) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: &mut [u8]) {}

/// How many merges, or blocks of 64 bytes, make a task: whole groups.
pub(super) fn merges_per_task(hash: &Hash) -> usize {
    ((TASK_NS / hash.routines().tuning.cpu_ns) as usize).max(1).next_multiple_of(hash.routines().group_len)
}

impl Copies for Cpu {
    fn allocate(&mut self, len: usize) -> Result<Memory> {
        let mut bytes = zeros(len)?;
        prefer_huge_pages(&mut bytes);
        Ok(Memory::Host(bytes))
    }

    fn zeros(&mut self, len: usize) -> Result<Memory> {
        self.allocate(len)
    }

    fn write(&mut self, from: View, to: &mut Memory, at: usize) -> Result<()> {
        self.read(from, &mut bytes_mut(to)?[at..][..from.len()])
    }

    fn write_messages(&mut self, messages: &Joined, to: &mut Memory) -> Result<()> {
        let mut rest = bytes_mut(to)?;
        let piece = |range: Range<usize>| (rest.split_off_mut(..messages.packed_len(range.clone())), range);
        let pieces: Vec<_> =
            messages.ranges(0..messages.count(), PIECE, usize::MAX / 2).into_iter().map(piece).collect();
        // A callback is promised memory that is aligned to 8 bytes, which a piece of `to` may not be.
        pieces.into_par_iter().try_for_each(|(out, range)| {
            messages.with_packed(range, |bytes| {
                out.expect("there is room for the messages").copy_from_slice(bytes);
                Ok(())
            })
        })
    }

    fn read(&mut self, from: View, to: &mut [u8]) -> Result<()> {
        from.on_host()?.par_chunks(PIECE).zip(to.par_chunks_mut(PIECE)).for_each(|(from, to)| to.copy_from_slice(from));
        Ok(())
    }

    fn scatter(&mut self, from: View, size: usize, stride: usize, to: Output) -> Result<()> {
        let slots = bytes_mut(to.memory)?[to.start..].chunks_mut(to.stride);
        from.on_host()?.chunks(stride).zip(slots).for_each(|(item, slot)| slot[..size].copy_from_slice(&item[..size]));
        Ok(())
    }

    fn owns(&self, view: View) -> bool {
        !view.is_on_gpu()
    }

    fn may_overwrite(&self, memory: &Memory) -> bool {
        self.owns(memory.view())
    }
}
