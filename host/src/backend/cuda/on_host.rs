//! Hashing long messages on the host, in the middle of a GPU job. [`super::long_rows`] says which.

use std::ops::Range;
use std::time::Instant;

use hashgrove_kernels::abi::Span;
use rayon::prelude::*;

use super::Job;
use super::runtime::transfer::After;
use crate::backend::cpu::hash_slices;
use crate::backend::{Copies, Cpu, Joined, MAX_BAND_BYTES, Memory, View, zeros};
use crate::types::hash::Instance;
use crate::types::prefix::Prefix;
use crate::{Encoding, Error, Result};

/// A byte hash takes this much of each message at a time, which bounds the host's memory and the wait for cancelling.
const WINDOW_BYTES: usize = 4 << 20;

impl Job<'_> {
    /// Hashes these messages, and queues a copy of each digest to its place.
    pub(super) fn hash_on_host(
        &mut self,
        instance: Instance,
        messages: &Joined,
        mut rows: &[usize],
        place: impl Fn(usize) -> Span,
    ) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        // A field hash has no state to continue from, so its messages come whole, and fill the lanes of the CPU's vectors.
        let lanes = if instance.hash.field().is_some() { instance.hash.routines().group_len } else { 1 };
        let is_streamed = messages.in_rows().is_some() && instance.hash.field().is_none();
        let bytes_each = if is_streamed { WINDOW_BYTES } else { messages.longest() };
        let mut group_len = (lanes * rayon::current_num_threads()).min(MAX_BAND_BYTES / bytes_each).max(1);
        while let Some(group) = rows.chunks(group_len).next() {
            let digests = match self.scoped(|job| job.hash_group(instance, messages, group)) {
                Err(Error::OutOfMemory { .. }) if group.len() > 1 => {
                    group_len = group.len() / 2;
                    continue;
                }
                digests => digests?,
            };
            for (&row, digest) in group.iter().zip(digests.chunks(instance.digest_len)) {
                self.put(digest, place(row))?;
            }
            rows = &rows[group.len()..];
        }
        Ok(())
    }

    /// The digests of as many messages as the host takes at once. A dry run gives none.
    fn hash_group(&mut self, instance: Instance, messages: &Joined, rows: &[usize]) -> Result<Vec<u8>> {
        let packed;
        let views: Vec<_> = match messages.in_rows() {
            Some((part, view)) => rows.iter().map(|&row| view.slice(part.range_of(row))).collect(),
            // Such messages have one length, so the host takes all of them or none.
            None => {
                packed = self.packed(messages, rows[0]..rows[0] + rows.len())?;
                let len = packed.view().len() / rows.len();
                (0..rows.len()).map(|i| packed.view().slice(i * len..(i + 1) * len)).collect()
            }
        };
        match instance.hash.field() {
            _ if self.is_dry() => Ok(Vec::new()),
            Some(_) => self.hash_elements(instance, messages, rows, &views),
            None => self.hash_bytes(instance, &views),
        }
    }

    /// These messages back to back, on the side where they lie.
    fn packed(&mut self, messages: &Joined, rows: Range<usize>) -> Result<Memory> {
        let len = messages.packed_len(rows.clone());
        if messages.is_on_gpu() {
            let memory = self.allocate(len)?;
            let band = self.span(memory.view())?;
            return self.fill_band(messages, rows, band, After::Queued).map(|_| memory);
        }
        if self.is_dry() {
            return Ok(Memory::Host(Vec::new()));
        }
        let mut memory = Cpu.allocate(len)?;
        messages.with_rows(rows, |rows| Cpu.write_messages(rows, &mut memory)).map(|()| memory)
    }

    fn hash_bytes(&mut self, instance: Instance, views: &[View]) -> Result<Vec<u8>> {
        let mut prefixes = vec![Prefix::of(instance); views.len()];
        self.absorb_on_host(&mut prefixes, views)?;
        Ok(prefixes.iter().flat_map(|prefix| prefix.finish(&[]).as_bytes().to_vec()).collect())
    }

    /// Appends each view to its prefix.
    pub(super) fn absorb_on_host(&mut self, prefixes: &mut [Prefix], views: &[View]) -> Result<()> {
        let longest = views.iter().map(|view| view.len()).max().unwrap_or(0);
        let mut buffer = Vec::new();
        for start in (0..longest).step_by(WINDOW_BYTES) {
            let window = |view: &View<'_>| start.min(view.len())..view.len().min(start + WINDOW_BYTES);
            let windows: Vec<_> = views.iter().map(|view| view.slice(window(view))).collect();
            let windows = self.bytes_of(&windows, &mut buffer)?;
            let started = Instant::now();
            prefixes.par_iter_mut().zip(windows).for_each(|(prefix, bytes)| prefix.absorb_blocks(bytes, false));
            self.stats.cpu += started.elapsed();
        }
        Ok(())
    }

    fn hash_elements(
        &mut self,
        instance: Instance,
        messages: &Joined,
        rows: &[usize],
        views: &[View],
    ) -> Result<Vec<u8>> {
        let mut buffer = Vec::new();
        let slices = self.bytes_of(views, &mut buffer)?;
        let started = Instant::now();
        if messages.encoding == Encoding::Canonical {
            let check =
                |(slice, row): (&&[u8], &usize)| instance.hash.check_elements(slice, messages.first + row).err();
            slices.par_iter().zip(rows).find_map_first(check).map_or(Ok(()), Err)?;
        }
        let size = instance.digest_len;
        let share = slices.len().div_ceil(rayon::current_num_threads());
        let mut digests = vec![0; slices.len() * size];
        (slices.par_chunks(share).zip(digests.par_chunks_mut(share * size)))
            .for_each(|(slices, out)| hash_slices(instance, slices, messages.encoding, out, size));
        self.stats.cpu += started.elapsed();
        Ok(digests)
    }

    /// The bytes of views that all lie on one side. From the card they are downloaded to `buffer`.
    fn bytes_of<'b>(&mut self, views: &[View<'b>], buffer: &'b mut Vec<u8>) -> Result<Vec<&'b [u8]>> {
        self.check_cancelled()?;
        if !views.iter().any(|view| view.is_on_gpu()) {
            return views.iter().map(|view| view.on_host()).collect();
        }
        let len = views.iter().map(|view| view.len()).sum();
        if buffer.len() < len {
            *buffer = zeros(len)?;
        }
        let spans = views.iter().map(|&view| self.span(view)).collect::<Result<Vec<_>>>()?;
        let mut rest = &mut buffer[..];
        let mut places: Vec<_> =
            views.iter().map(|view| rest.split_off_mut(..view.len()).unwrap_or_default()).collect();
        self.download_all(spans.into_iter().zip(places.iter_mut().map(|place| &mut **place)))?;
        Ok(places.into_iter().map(|place| &*place).collect())
    }
}
