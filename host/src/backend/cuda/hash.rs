//! Hashing a batch, by one of three routes.
//!
//! - Messages that the kernel can read where they lie on the device are hashed in place.
//! - Short messages on the host stream through the staging rings, with a launch for each piece.
//! - The rest are gathered into bands of enough rows to fill the card: long messages from the host, and
//!   matrices on the device that must be joined or converted.
//!
//! A thread hashes each message, unless they are long and few: see [`super::long_rows`].

use std::collections::VecDeque;
use std::ops::Range;

use hashgrove_kernels::abi::{Arguments, Layout, PackArgs, RowsArgs, RowsByArgs, Span, TEAM, field_code};
use hashgrove_kernels::cpu::params;
use hashgrove_kernels::hash::blake3::{Blake3, Cv};
use hashgrove_kernels::registry::modules;

use super::Job;
use super::bands::Bands;
use super::long_rows::{Load, Router};
use super::runtime::launch::LaunchConfig;
use super::runtime::staging::{MAX_THREADS, PIECE, threads_for};
use super::runtime::stream::{part, rest};
use super::runtime::transfer::After;
use crate::backend::{Copies, Hashes, Joined, MessageLayout, MessageView, Output, View};
use crate::types::hash::Instance;
use crate::types::prefix::Prefix;
use crate::{Error, Hash, Result};

/// The most ragged messages in a piece. Their offsets take the first quarter of it.
const RAGGED_COUNT: usize = PIECE / 4 / 8 - 2;

/// How the card shares out a batch.
#[derive(Clone, Copy, PartialEq)]
enum Sharing {
    /// Each message has a thread, or a team of them.
    Threads,
    /// Each chunk of a BLAKE3 message has a thread.
    Tiles,
}

/// The launch for some of a batch, given where those messages lie.
#[derive(Clone, Copy)]
struct RowsLaunch(RowsArgs);

impl RowsLaunch {
    fn part(self, range: &Range<usize>, messages: Layout) -> (RowsArgs, LaunchConfig) {
        let digests = rest(self.0.digests, range.start * self.0.digest_stride as usize);
        let messages = Layout { count: range.len() as u64, encoding: self.0.messages.encoding, ..messages };
        (
            RowsArgs { messages, digests, first: self.0.first + range.start as u64, ..self.0 },
            LaunchConfig::of(messages.count),
        )
    }
}

/// Messages of `len` bytes, back to back.
fn packed(data: Span, len: usize) -> Layout {
    Layout { data, len_bytes: len as u64, stride: len as u64, ..Layout::default() }
}

/// Where each of these messages lies in a layout that is not column-major.
fn spans(messages: &Joined, range: Range<usize>, layout: Layout) -> Vec<Span> {
    let offsets = band_offsets(messages, &range);
    let start = |i: usize| offsets.get(i).map_or(i as u64 * layout.stride, |offset| offset - layout.base) as usize;
    range.enumerate().map(|(i, row)| part(layout.data, start(i), messages.packed_len(row..row + 1))).collect()
}

/// The offsets of these messages, if they are ragged. In a band they follow the messages.
fn band_offsets<'a>(messages: &Joined<'a>, range: &Range<usize>) -> &'a [u64] {
    match messages.parts[0].shape {
        MessageLayout::Ragged(offsets) => &offsets[range.start..=range.end],
        _ => &[],
    }
}

impl Hashes for Job<'_> {
    fn hash(&mut self, instance: Instance, messages: &Joined, mut to: Output) -> Result<()> {
        let router = self.router(instance.hash, messages.is_on_gpu());
        if self.shares_messages(instance) && router.prefers_tiles(Load::of(messages)) {
            return self.hash_on_card(instance, messages, to, Sharing::Tiles);
        }
        let on_host = if self.gpu.choices().reroutes_long_rows { router.host_rows(messages) } else { Vec::new() };
        let digests = self.output(&to, messages.count(), instance.digest_len)?;
        let place = |row: usize| part(digests, row * to.stride, instance.digest_len);
        // The card may find a bad element in an earlier message than the host does, and the earliest is reported.
        // A download also reports the fault of an earlier operation, whose index can be anything.
        let (end, refusal) = match self.hash_on_host(instance, messages, &on_host, place) {
            Err(error @ Error::NotCanonical { index, .. }) => {
                ((index as usize).saturating_sub(messages.first).min(messages.count()), Some(error))
            }
            result => result.map(|()| (messages.count(), None))?,
        };
        let mut start = 0;
        for stop in on_host.into_iter().filter(|&row| row < end).chain([end]) {
            for (i, rows) in self.passes(router.launches(messages, start..stop)).enumerate() {
                if i > 0 {
                    // What is queued cannot be cancelled.
                    self.synchronize()?;
                }
                let to = to.from(rows.start);
                self.scoped(|job| {
                    messages.with_rows(rows, |rows| job.hash_on_card(instance, rows, to, Sharing::Threads))
                })?;
            }
            start = stop + 1;
        }
        refusal.map_or(Ok(()), |error| self.wait().and(Err(error)))
    }

    fn shares_messages(&self, instance: Instance) -> bool {
        *instance.hash == Hash::BLAKE3
            && params::<Blake3>(instance.params).absorbed_bytes() == 0
            && self.gpu.choices().reroutes_long_rows
    }

    fn absorb(&mut self, prefix: &mut Prefix, data: View) -> Result<()> {
        let prefers_host = self.router(prefix.hash(), data.is_on_gpu()).prefers_host(Load::uniform(1, data.len()));
        match prefers_host && self.gpu.choices().reroutes_long_rows {
            true => self.absorb_on_host(std::slice::from_mut(prefix), &[data]),
            false => self.scoped(|job| job.absorb_serially(prefix, data)),
        }
    }

    fn subtrees(&mut self, tree: Instance, first_chunk: u64, data: View) -> Result<Vec<Cv>> {
        self.scoped(|job| job.blake3_subtrees(tree, first_chunk, data))
    }
}

impl Job<'_> {
    pub(super) fn router<'h>(&self, hash: &'h Hash, is_on_gpu: bool) -> Router<'h> {
        Router { hash, card: self.gpu.capacity(), host_threads: rayon::current_num_threads(), is_on_gpu }
    }

    fn hash_on_card(&mut self, instance: Instance, messages: &Joined, to: Output, sharing: Sharing) -> Result<()> {
        let batch = RowsLaunch(RowsArgs {
            hash: self.params(instance)?,
            messages: Layout { encoding: messages.encoding.id() as u64, ..Layout::default() },
            digests: self.output(&to, messages.count(), instance.digest_len)?,
            digest_stride: to.stride as u64,
            digest_bytes: instance.digest_len as u64,
            fault: self.fault(instance.hash.field()),
            first: messages.first as u64,
        });
        let launch = |job: &mut Self, range: Range<usize>, layout: Layout| {
            let (rows, config) = batch.part(&range, layout);
            match sharing {
                // SAFETY: the batch passed its checks, so every message lies in its span.
                Sharing::Threads => unsafe { job.launch_rows(instance, rows, config) },
                Sharing::Tiles => {
                    let place = |i: usize| part(rows.digests, i * to.stride, instance.digest_len);
                    job.blake3_of_spans(params::<Blake3>(instance.params).mode, &spans(messages, range, layout), place)
                }
            }
        };
        // Tiles cannot read columns. A thread reads them as whole words, from the start of a block.
        let has_prefix = instance.params != instance.hash.params() || instance.hash.module().prefix_bytes > 0;
        let reads_columns = sharing == Sharing::Threads && !has_prefix;
        let is_readable = |part: &&MessageView| reads_columns || !matches!(part.shape, MessageLayout::Columns);
        if let Some(part) = messages.in_place().filter(|part| part.is_on_gpu()).filter(is_readable) {
            let layout = self.layout(part)?;
            return launch(self, 0..part.count, layout);
        }
        let bands = match sharing {
            Sharing::Threads => Bands::plan(instance.hash, messages, self.gpu.capacity(), threads_for(MAX_THREADS)),
            Sharing::Tiles => Some(Bands::FOR_TILES),
        };
        match bands {
            None => self.hash_in_pieces(instance, messages, batch),
            Some(bands) if messages.is_on_gpu() => self.scoped(|job| job.hash_in_bands(messages, bands, launch)),
            Some(bands) => self.streaming(|job| job.scoped(|job| job.hash_in_bands(messages, bands, launch))),
        }
    }

    /// The parameters of a hash, on the device. The standard ones are cached there.
    pub(super) fn params(&mut self, Instance { hash, params, .. }: Instance) -> Result<Span> {
        let bytes = bytemuck::cast_slice(params);
        match params == hash.standard_params() {
            true => self.table((hash.name(), [0; 4]), bytes.len(), |job, table| job.put(bytes, table)),
            false => self.upload_small(bytes),
        }
    }

    /// Gives each message a team of threads if the hash can, and a thread each would leave the card's schedulers idle.
    ///
    /// # Safety
    ///
    /// As for [`Self::launch`].
    unsafe fn launch_rows(&mut self, instance: Instance, rows: RowsArgs, config: LaunchConfig) -> Result<()> {
        let module = instance.hash.module();
        let Layout { data, offsets, count, len_bytes, stride, .. } = rows.messages;
        let have_one_length = offsets.len_bytes == 0 && count.saturating_sub(1) * stride + len_bytes <= data.len_bytes;
        // Teams compute in integers, so a thread in doubles overtakes them sooner.
        let most_teams =
            self.gpu.capacity().threads() / if self.gpu.f64_variant(instance.hash).is_some() { 2 } else { 1 };
        let are_few = self.gpu.choices().uses_teams && count <= most_teams as u64;
        // SAFETY: the caller's promise is the one that this asks for, and the blocks are whole warps.
        unsafe {
            match module.kernels.contains(&RowsByArgs::KERNEL) && have_one_length && are_few {
                true => {
                    self.launch_hash(instance.hash, &RowsByArgs { rows }, LaunchConfig::of(count * u64::from(TEAM)))
                }
                false => self.launch_hash(instance.hash, &rows, config),
            }
        }
    }

    /// Where checked messages on the device lie.
    fn layout(&mut self, messages: &MessageView) -> Result<Layout> {
        let view = messages.view().ok_or_else(crate::backend::wrong_device)?;
        let view = view.slice(messages.skip..view.len());
        let mut layout = Layout {
            count: messages.count as u64,
            stride: messages.stride as u64,
            encoding: messages.encoding.id() as u64,
            ..packed(self.span(view)?, messages.len)
        };
        match messages.shape {
            MessageLayout::Ragged(offsets) => {
                layout.offsets = self.resident(View::Host(bytemuck::cast_slice(offsets)))?
            }
            _ if messages.len == 0 => layout.stride = 0,
            MessageLayout::Columns => {
                layout.column_stride = layout.stride;
                layout.stride = messages.element_len() as u64;
                if !layout.data.address.is_multiple_of(4) {
                    let copy = self.copy_of(view)?;
                    layout.data = self.span(copy.view())?;
                }
            }
            _ => {}
        }
        Ok(layout)
    }

    /// Fills the bands in turn, and hashes each in one launch. With two, an upload overlaps the last launch.
    fn hash_in_bands(
        &mut self,
        messages: &Joined,
        bands: Bands,
        launch: impl Fn(&mut Self, Range<usize>, Layout) -> Result<()>,
    ) -> Result<()> {
        let (ranges, memory) = self.allocate_bands(messages, bands)?;
        let mut free_bands = VecDeque::new();
        for band in memory {
            free_bands.push_back((band, self.mark()?));
        }
        for range in self.passes(ranges) {
            let (band, hashed) = free_bands.pop_front().expect("each band is put back");
            self.scoped(|job| {
                let layout = job.fill_band(messages, range.clone(), band, After::Mark(&hashed))?;
                launch(job, range, layout)
            })?;
            free_bands.push_back((band, self.mark()?));
        }
        Ok(())
    }

    /// The messages of each launch, and memory for the bands. On a full card the bands shrink.
    fn allocate_bands(&mut self, messages: &Joined, mut bands: Bands) -> Result<(Vec<Range<usize>>, Vec<Span>)> {
        loop {
            // The limit on their number keeps the offsets of ragged messages to an eighth of a band.
            let most = if let MessageLayout::Ragged(_) = messages.parts[0].shape { bands.len / 64 } else { bands.len };
            let ranges = messages.ranges(0..messages.count(), bands.len, most);
            let len_of = |range: &Range<usize>| {
                messages.packed_len(range.clone()).next_multiple_of(8) + size_of_val(band_offsets(messages, range))
            };
            let len = ranges.iter().map(len_of).max().unwrap_or(0).next_multiple_of(16);
            let count = bands.count.min(ranges.len());
            match (self.scratch(len * count), bands.smaller()) {
                (Err(Error::OutOfMemory { .. }), Some(smaller)) => bands = smaller,
                (memory, _) => {
                    return memory.map(|memory| (ranges, (0..count).map(|i| part(memory, i * len, len)).collect()));
                }
            }
        }
    }

    /// Queues the copies that put these messages in `band`, back to back, and says where each will lie.
    pub(super) fn fill_band(
        &mut self,
        messages: &Joined,
        range: Range<usize>,
        band: Span,
        after: After,
    ) -> Result<Layout> {
        let data = part(band, 0, messages.packed_len(range.clone()));
        let row_len = messages.packed_len(range.start..range.start + 1);
        if messages.is_on_gpu() {
            let mut at = 0;
            for matrix in messages.parts.iter().filter(|matrix| matrix.len > 0) {
                self.pack_rows(&matrix.part(range.clone()), messages, rest(data, at), row_len)?;
                at += matrix.len;
            }
            return Ok(packed(data, row_len));
        }
        self.upload_messages(messages, range.clone(), data, after)?;
        let offsets @ &[base, ..] = band_offsets(messages, &range) else { return Ok(packed(data, row_len)) };
        let place = part(band, (data.len_bytes as usize).next_multiple_of(8), size_of_val(offsets));
        self.upload(bytemuck::cast_slice(offsets), place, after)?;
        Ok(Layout { offsets: place, base, ..packed(data, 0) })
    }

    /// Copies a matrix into the rows of `out`, in the encoding of the batch that it belongs to.
    fn pack_rows(&mut self, matrix: &MessageView, batch: &Joined, out: Span, row_len: usize) -> Result<()> {
        let (rows, field) = if matrix.is_on_gpu() {
            (self.layout(matrix)?, matrix.field.filter(|_| matrix.encoding != batch.encoding))
        } else {
            let alone = Joined { parts: std::slice::from_ref(matrix), ..*batch };
            let data = self.scratch(matrix.count * matrix.len)?;
            self.upload_messages(&alone, 0..matrix.count, data, After::Queued)?;
            (Layout { count: matrix.count as u64, ..packed(data, matrix.len) }, None)
        };
        let pack = PackArgs { rows, field: field_code(field.map(|field| field.id())), out, out_stride: row_len as u64 };
        let words = matrix.count * matrix.len / field.map_or(4, |field| field.element_len());
        // SAFETY: the matrix passed its checks, and `out` has its number of rows.
        unsafe { self.launch(&modules::COMMON, &pack, LaunchConfig::of(words as u64)) }
    }

    /// Uploads messages that each fit a piece, and hashes each piece on the stream that carried it.
    fn hash_in_pieces(&mut self, instance: Instance, messages: &Joined, batch: RowsLaunch) -> Result<()> {
        let first = &messages.parts[0];
        let all = 0..messages.count();
        let ranges = match first.shape {
            MessageLayout::Ragged(_) => messages.ranges(all.clone(), PIECE / 4 * 3, RAGGED_COUNT),
            _ => messages.ranges(all.clone(), PIECE, PIECE),
        };
        // With few pieces, the idle threads help to fill each: more pieces would only queue for the driver.
        let helpers = rayon::current_num_threads() / ranges.len().max(1);
        let kernel = self.gpu.hash_kernel(instance.hash, RowsArgs::KERNEL)?;
        self.stream_pieces(messages.packed_len(all), ranges.len(), |ring, scratch, i| {
            let range = &ranges[i];
            let len = messages.packed_len(range.clone());
            // A piece of ragged messages starts with their offsets.
            let offsets: &[u64] = match first.shape {
                MessageLayout::Ragged(offsets) if range.len() > 1 => &offsets[range.start..=range.end],
                _ => &[],
            };
            let start = size_of_val(offsets).next_multiple_of(16);
            let fill = |piece: &mut [u8]| {
                piece[..size_of_val(offsets)].copy_from_slice(bytemuck::cast_slice(offsets));
                messages.pack_in_parts(range.clone(), &mut piece[start..], if offsets.is_empty() { helpers } else { 1 })
            };
            let layout = Layout {
                offsets: part(scratch, 0, size_of_val(offsets)),
                base: offsets.first().copied().unwrap_or(0),
                ..packed(part(scratch, start, len), messages.packed_len(range.start..range.start + 1))
            };
            let (rows, config) = batch.part(range, layout);
            // SAFETY: the job holds the scratch memory and the digests, and the layout is that of the piece.
            unsafe {
                ring.upload(part(scratch, 0, start + len), fill)?;
                ring.stream.launch(&kernel, &rows, config)
            }
        })
    }
}
