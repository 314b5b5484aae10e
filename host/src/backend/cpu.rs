//! The CPU back end, on every core of rayon's pool.

use std::ops::Range;

use blake3::hazmat::HasherExt;
use hashgrove_kernels::cpu::value;
use hashgrove_kernels::hash::blake3::{CHUNK_BYTES, Cv, Parent};
use hashgrove_kernels::launch::INNER;
use rayon::prelude::*;

use super::messages::Shape;
use super::{Backend, Children, Joined, Levels, Memory, Odd, Target, View, binary_parts, wrong_device, zeros};
use crate::hash::Instance;
use crate::prefix::Prefix;
use crate::{Encoding, Error, Hash, Result};

/// A task should take about this long: enough to be worth waking a thread for.
const TASK_NS: f64 = 40_000.0;
/// Tasks for each thread in a large job, so that all finish at about the same time.
const TASKS_PER_THREAD: usize = 16;
/// A thread may have to copy a group of messages together, so long ones come in smaller groups.
pub(super) const MAX_GROUP_BYTES: usize = 1 << 20;
/// Input from which one BLAKE3 subtree is worth several threads.
const PARALLEL_BLAKE3_BYTES: usize = 128 << 10;

pub struct Cpu;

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
        let (pointer, len) = (pages.as_mut_ptr().cast(), pages.len() / HUGE_PAGE * HUGE_PAGE);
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

/// The messages of each task. Long ones come in whole groups too, while that leaves every thread some.
fn tasks(hash: &Hash, messages: &Joined) -> Vec<Range<usize>> {
    let (merges, count) = (merges_per_task(hash), messages.count());
    let group_len = hash.routines().group_len.min(count.div_ceil(rayon::current_num_threads()));
    let group_bytes = messages.packed_len(0..group_len).clamp(1, MAX_GROUP_BYTES);
    messages.ranges((64 * merges).next_multiple_of(group_bytes), merges)
}

impl Backend for Cpu {
    fn allocate(&mut self, len: usize) -> Result<Memory> {
        let mut bytes = zeros(len)?;
        prefer_huge_pages(&mut bytes);
        Ok(Memory::Host(bytes))
    }

    fn write(&mut self, from: View, to: &mut Memory, at: usize) -> Result<()> {
        self.read(from, &mut bytes_mut(to)?[at..][..from.len()])
    }

    fn read(&mut self, from: View, to: &mut [u8]) -> Result<()> {
        const PIECE: usize = 256 << 10;
        from.on_host()?.par_chunks(PIECE).zip(to.par_chunks_mut(PIECE)).for_each(|(from, to)| to.copy_from_slice(from));
        Ok(())
    }

    fn scatter(&mut self, from: View, size: usize, to: Target) -> Result<()> {
        let slots = bytes_mut(to.memory)?[to.start..].chunks_mut(to.stride);
        from.on_host()?.chunks(size).zip(slots).for_each(|(item, slot)| slot[..size].copy_from_slice(item));
        Ok(())
    }

    fn gather(&mut self, leaves: View, nodes: View, size: usize, indices: &[u64]) -> Result<Vec<u8>> {
        let (leaves, nodes) = (leaves.on_host()?, nodes.on_host()?);
        let node = |&index: &u64| {
            &(if index & INNER == 0 { leaves } else { nodes })[(index & !INNER) as usize * size..][..size]
        };
        Ok(indices.iter().flat_map(node).copied().collect())
    }

    fn hash(&mut self, instance: Instance, messages: &Joined, to: Target) -> Result<()> {
        let mut rest = &mut bytes_mut(to.memory)?[to.start..];
        let tasks: Vec<_> = (tasks(instance.hash, messages).into_iter())
            .map(|range| {
                let len = rest.len().min(range.len() * to.stride);
                (range, rest.split_off_mut(..len).unwrap_or_default())
            })
            .collect();
        let run = |(range, out)| hash_range(instance, messages, range, out, to.stride).err();
        tasks.into_par_iter().find_map_first(run).map_or(Ok(()), Err)
    }

    fn reduce(&mut self, levels: &Levels, children: Children, nodes: &mut Memory) -> Result<()> {
        let (size, nodes) = (levels.instance.digest_len, bytes_mut(nodes)?);
        let (mut levels, mut children) = (*levels, children);
        if let (Children::Apart(view), Some(field)) = (children, levels.instance.hash.field()) {
            const PIECE: usize = 1 << 18;
            let fault = |(i, piece)| Some(i * PIECE + field.first_out_of_range(piece)? * field.element_len());
            if let Some(byte) = view.on_host()?.par_chunks(PIECE).enumerate().find_map_first(fault) {
                return Err(Error::NotCanonical { index: (byte / size) as u64, field });
            }
        }
        while levels.depth > 0 {
            let (nodes, below) = match children {
                Children::Apart(view) => (&mut *nodes, view.on_host()?),
                Children::Inner(at) => {
                    let (above, below) = nodes.split_at_mut(at * size);
                    (above, &*below)
                }
            };
            let built = build_tiles(&levels, &below[..levels.width * size], nodes);
            (levels, children) = levels.after(built);
        }
        Ok(())
    }

    fn absorb(&mut self, prefix: &mut Prefix, data: View) -> Result<()> {
        prefix.absorb_blocks(data.on_host()?, false);
        Ok(())
    }

    fn subtrees(&mut self, tree: Instance, first_chunk: u64, data: View) -> Result<Vec<Cv>> {
        let (data, chunk) = (data.on_host()?, CHUNK_BYTES as usize);
        let subtree = |(start, count): (usize, usize)| {
            let (mut hasher, bytes) = (value::<Parent>(tree.value).native(), &data[start * chunk..][..count * chunk]);
            hasher.set_input_offset((first_chunk + start as u64) * CHUNK_BYTES);
            let hasher =
                if bytes.len() < PARALLEL_BLAKE3_BYTES { hasher.update(bytes) } else { hasher.update_rayon(bytes) };
            bytemuck::must_cast(hasher.finalize_non_root())
        };
        Ok(binary_parts(data.len() / chunk).map(subtree).collect())
    }

    fn owns(&self, view: View) -> bool {
        !view.is_on_gpu()
    }
}

fn hash_range(instance: Instance, messages: &Joined, range: Range<usize>, out: &mut [u8], stride: usize) -> Result<()> {
    let mut hash_each = |data: &[u8], range_of: &dyn Fn(usize) -> Range<usize>| {
        let slices: Vec<_> = range.clone().map(|index| &data[range_of(index)]).collect();
        if messages.encoding == Encoding::Canonical && instance.hash.field().is_some() {
            let mut numbered = slices.iter().zip(messages.first + range.start..);
            numbered.try_for_each(|(message, index)| instance.hash.check_elements(message, index))?;
        }
        hash_slices(instance, &slices, messages.encoding, out, stride);
        Ok(())
    };
    match messages
        .in_place()
        .filter(|part| !matches!(part.shape, Shape::Columns))
        .and_then(|part| Some((part, part.view()?)))
    {
        Some((part, view)) => hash_each(view.on_host()?, &|index| part.range_of(index)),
        None => messages.with_packed(range.clone(), |rows| {
            let len = rows.len() / range.len();
            hash_each(rows, &|index| (index - range.start) * len..(index - range.start + 1) * len)
        }),
    }
}

/// Writes the digests `stride` bytes apart. Neighbours of one length are hashed together.
fn hash_slices(instance: Instance, messages: &[&[u8]], encoding: Encoding, out: &mut [u8], stride: usize) {
    let (routines, len) = (instance.hash.routines(), instance.digest_len);
    let hash_into = |mut digests: &mut [u8]| {
        for run in messages.chunk_by(|a, b| a.len() == b.len()) {
            let digests = digests.split_off_mut(..run.len() * routines.digest_bytes).unwrap_or_default();
            (routines.hash_many)(instance.value, run, encoding.id(), digests);
        }
    };
    if (stride, len) == (routines.digest_bytes, routines.digest_bytes) {
        return hash_into(out);
    }
    let mut whole = vec![0; messages.len() * routines.digest_bytes];
    hash_into(&mut whole);
    for (slot, digest) in out.chunks_mut(stride).zip(whole.chunks(routines.digest_bytes)) {
        slot[..len].copy_from_slice(&digest[..len]);
    }
}

/// Builds some of `levels` in one parallel pass, a subtree a task, and says how many.
fn build_tiles(levels: &Levels, children: &[u8], mut nodes: &mut [u8]) -> u32 {
    let size = levels.instance.digest_len;
    let for_each_thread = levels.width / (TASKS_PER_THREAD * rayon::current_num_threads());
    let tile = for_each_thread.max(merges_per_task(levels.instance.hash)).next_power_of_two().max(2);
    let depth = levels.depth.min(tile.ilog2());
    let mut tiles: Vec<_> = children.chunks(tile * size).map(|children| (children, Vec::new())).collect();
    let each_level: Vec<_> = (0..depth).map(|built| levels.after(built).0).collect();
    for (level, built) in each_level.iter().zip(1..) {
        // Each level lies before the one below it.
        let (above, parents) = std::mem::take(&mut nodes).split_at_mut(level.parents_at * size);
        let parts = parents[..level.width.div_ceil(2) * size].chunks_mut((tile >> built) * size);
        tiles.iter_mut().zip(parts).for_each(|((_, parents), part)| parents.push(part));
        nodes = above;
    }
    tiles.into_par_iter().with_max_len(1).for_each(|(mut children, parts)| {
        for (level, parents) in each_level.iter().zip(parts) {
            build_level(level, children, parents);
            children = parents;
        }
    });
    depth
}

/// Builds the parents of a run of children that starts at an even index of the first of `levels`.
fn build_level(levels: &Levels, children: &[u8], parents: &mut [u8]) {
    let Instance { hash, value, digest_len: size } = levels.instance;
    let merge = hash.routines().merge;
    let (paired, last) = parents.split_at_mut(children.len() / (2 * size) * size);
    let (pairs, odd) = children.split_at(2 * paired.len());
    merge(value, pairs, paired);
    match levels.odd {
        _ if odd.is_empty() => {}
        Odd::Promote => last.copy_from_slice(odd),
        Odd::Duplicate => merge(value, &odd.repeat(2), last),
        Odd::Pad(pads) => merge(value, &[odd, &pads[..size]].concat(), last),
    }
}
