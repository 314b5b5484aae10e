//! BLAKE3 of many arrays, with a launch for every eight levels of their trees.

use hashgrove_kernels::abi::{HashTask, HashTilesArgs, MergeTilesArgs, Span, TASK_THREADS};
use hashgrove_kernels::cpu::words_of;
use hashgrove_kernels::hash::blake3::{CHUNK_BYTES, Parent};
use hashgrove_kernels::registry::modules;

use crate::backend::ArrayView;
use crate::backend::cuda::Job;
use crate::backend::cuda::runtime::launch::LaunchConfig;
use crate::backend::cuda::runtime::stream::part;
use crate::types::hash::Instance;
use crate::{Hash, Result};

const CV_BYTES: usize = 32;
const TILE_BYTES: usize = HashTask::TILE as usize * CHUNK_BYTES as usize;
/// Arrays that are not contiguous on the card are copied into a buffer of this size. The device keeps a block of this
/// size between calls, so it costs no allocation.
const BUFFER_BYTES: usize = 32 << 20;

/// The tasks of one launch.
#[derive(Default)]
struct Tasks {
    list: Vec<HashTask>,
    blocks: u64,
}

impl Tasks {
    /// Adds a task with a block for each value of `out`.
    fn push(&mut self, data: Span, first_chunk: u64, is_root: bool, out: Span) {
        self.list.push(HashTask { first_block: self.blocks, data, first_chunk, is_root: is_root.into(), out });
        self.blocks += out.len_bytes / CV_BYTES as u64;
    }
}

impl Job<'_> {
    pub(super) fn blake3_of_arrays(&mut self, arrays: &[ArrayView]) -> Result<Vec<u8>> {
        let hash = self.params(Hash::BLAKE3_TREE.instance())?;
        let digests = self.scratch(arrays.len() * CV_BYTES)?;
        let place = |index: usize| part(digests, index * CV_BYTES, CV_BYTES);
        let level = self.place_level(arrays.iter().map(|array| array.len().div_ceil(TILE_BYTES)).enumerate(), place)?;
        self.hash_chunks(hash, arrays, &level)?;
        self.merge_levels(hash, level, place)?;
        let mut bytes = vec![0; arrays.len() * CV_BYTES];
        self.download(digests, &mut bytes).map(|()| bytes)
    }

    /// Queues the digest of each span of this job, under a key and mode, to its place.
    pub fn blake3_of_spans(
        &mut self,
        mode: Parent,
        spans: &[Span],
        place: impl Fn(usize) -> Span + Copy,
    ) -> Result<()> {
        let hash = self.params(Instance { params: &words_of(&mode), ..Hash::BLAKE3_TREE.instance() })?;
        let tiles = spans.iter().map(|span| (span.len_bytes as usize).div_ceil(TILE_BYTES));
        let level = self.place_level(tiles.enumerate(), place)?;
        let mut tasks = Tasks::default();
        for (&span, &(_, values)) in spans.iter().zip(&level) {
            tasks.push(span, 0, values.len_bytes == CV_BYTES as u64, values);
        }
        self.hash_tasks(hash, &[], Span::default(), tasks)?;
        self.merge_levels(hash, level, place)
    }

    /// Queues the levels above `level`, which came from [`Self::place_level`].
    fn merge_levels(
        &mut self,
        hash: Span,
        mut level: Vec<(usize, Span)>,
        place: impl Fn(usize) -> Span + Copy,
    ) -> Result<()> {
        loop {
            level.retain(|(_, values)| values.len_bytes > CV_BYTES as u64);
            if level.is_empty() {
                return Ok(());
            }
            let tiles = |&(index, values): &(usize, Span)| {
                (index, (values.len_bytes as usize / CV_BYTES).div_ceil(HashTask::TILE as usize))
            };
            let above = self.place_level(level.iter().map(tiles), place)?;
            let mut tasks = Tasks::default();
            for (&(_, values), &(_, out)) in level.iter().zip(&above) {
                tasks.push(values, 0, out.len_bytes == CV_BYTES as u64, out);
            }
            let (tiles, config) = self.upload_tasks(hash, tasks)?;
            // SAFETY: each task has room for the value of each of its tiles.
            unsafe { self.launch(&modules::ARRAY_BLAKE3, &MergeTilesArgs { tiles }, config) }?;
            level = above;
        }
    }

    /// Room for one level of some arrays' trees, given each array's index and its number of values there. A single
    /// value is the digest, and goes to the array's `place`.
    fn place_level(
        &mut self,
        counts: impl Iterator<Item = (usize, usize)> + Clone,
        place: impl Fn(usize) -> Span,
    ) -> Result<Vec<(usize, Span)>> {
        let total: usize = counts.clone().map(|(_, count)| count).filter(|&count| count > 1).sum();
        let values = self.scratch(total * CV_BYTES)?;
        let mut used = 0;
        let room = |(index, count): (usize, usize)| {
            if count <= 1 {
                return (index, place(index));
            }
            used += count * CV_BYTES;
            (index, part(values, used - count * CV_BYTES, count * CV_BYTES))
        };
        Ok(counts.map(room).collect())
    }

    /// Queues the lowest level: one launch for all that can be read in place, and two for each buffer of the rest.
    fn hash_chunks(&mut self, hash: Span, arrays: &[ArrayView], level: &[(usize, Span)]) -> Result<()> {
        let in_place = |array: &ArrayView| array.contiguous().is_some_and(|view| view.is_on_gpu() || view.len() == 0);
        let copied = arrays.iter().filter(|array| !in_place(array)).map(|array| array.len().next_multiple_of(16));
        let buffer = self.scratch(copied.fold(0, usize::saturating_add).min(BUFFER_BYTES))?;
        let mut tasks = Tasks::default();
        let mut copies = Vec::new();
        let mut used = 0;
        for (array, &(_, values)) in arrays.iter().zip(level) {
            let is_root = values.len_bytes == CV_BYTES as u64;
            if let Some(view) = array.contiguous().filter(|_| in_place(array)) {
                tasks.push(if view.len() == 0 { Span::default() } else { self.span(view)? }, 0, is_root, values);
                continue;
            }
            for start in (0..array.len()).step_by(BUFFER_BYTES) {
                let len = BUFFER_BYTES.min(array.len() - start);
                if used + len > BUFFER_BYTES {
                    self.hash_tasks(hash, &std::mem::take(&mut copies), buffer, std::mem::take(&mut tasks))?;
                    used = 0;
                }
                let out = part(values, start / TILE_BYTES * CV_BYTES, len.div_ceil(TILE_BYTES) * CV_BYTES);
                tasks.push(part(buffer, used, len), start as u64 / CHUNK_BYTES, is_root, out);
                for piece in array.parts(start..start + len) {
                    used += piece.len();
                    copies.push((piece.clone(), used - piece.len()));
                }
                used = used.next_multiple_of(16);
            }
        }
        self.hash_tasks(hash, &copies, buffer, tasks)
    }

    fn hash_tasks(&mut self, hash: Span, copies: &[(ArrayView, usize)], buffer: Span, tasks: Tasks) -> Result<()> {
        self.scoped(|job| {
            let (tiles, config) = job.upload_tasks(hash, tasks)?;
            job.copy_arrays(copies, buffer)?;
            // SAFETY: each task has room for the value of each of its tiles, and the outer scope holds its data.
            unsafe { job.launch(&modules::ARRAY_BLAKE3, &tiles, config) }
        })
    }

    fn upload_tasks(&mut self, hash: Span, Tasks { list, blocks }: Tasks) -> Result<(HashTilesArgs, LaunchConfig)> {
        let tasks = self.upload_small(bytemuck::cast_slice(&list))?;
        Ok((
            HashTilesArgs { hash, tasks },
            LaunchConfig { blocks, threads: TASK_THREADS, shared_bytes: HashTask::SHARED_BYTES },
        ))
    }
}
