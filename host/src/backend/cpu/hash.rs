//! Hashing batches of messages, and long inputs.

use std::ops::Range;

use blake3::hazmat::HasherExt;
use hashgrove_kernels::cpu::params;
use hashgrove_kernels::hash::blake3::{CHUNK_BYTES, Cv, Parent};
use rayon::prelude::*;

use super::{Cpu, MAX_GROUP_BYTES, bytes_mut, merges_per_task};
use crate::backend::{Hashes, Joined, Output, View, binary_parts};
use crate::types::hash::Instance;
use crate::types::prefix::Prefix;
use crate::{Encoding, Hash, Result};

/// Input from which one BLAKE3 subtree is worth several threads.
const PARALLEL_BLAKE3_BYTES: usize = 128 << 10;
/// The most that a thread hashes at once, and so may have to copy, to have a long message in each lane of its vectors.
const MAX_LANES_BYTES: usize = 64 << 20;

impl Hashes for Cpu {
    fn hash(&mut self, instance: Instance, messages: &Joined, to: Output) -> Result<()> {
        hash_batch(instance, messages, &mut bytes_mut(to.memory)?[to.start..], to.stride)
    }

    fn absorb(&mut self, prefix: &mut Prefix, data: View) -> Result<()> {
        prefix.absorb_blocks(data.on_host()?, false);
        Ok(())
    }

    fn subtrees(&mut self, tree: Instance, first_chunk: u64, data: View) -> Result<Vec<Cv>> {
        let data = data.on_host()?;
        let chunk = CHUNK_BYTES as usize;
        let subtree = |(start, count): (usize, usize)| {
            let mut hasher = params::<Parent>(tree.params).native();
            let bytes = &data[start * chunk..][..count * chunk];
            hasher.set_input_offset((first_chunk + start as u64) * CHUNK_BYTES);
            let hasher =
                if bytes.len() < PARALLEL_BLAKE3_BYTES { hasher.update(bytes) } else { hasher.update_rayon(bytes) };
            bytemuck::must_cast(hasher.finalize_non_root())
        };
        Ok(binary_parts(data.len() / chunk).map(subtree).collect())
    }
}

/// Writes the digests `stride` bytes apart.
fn hash_batch(instance: Instance, messages: &Joined, mut out: &mut [u8], stride: usize) -> Result<()> {
    let tasks: Vec<_> = (tasks(instance.hash, messages).into_iter())
        .map(|range| {
            let len = out.len().min(range.len() * stride);
            (range, out.split_off_mut(..len).unwrap_or_default())
        })
        .collect();
    let run = |(range, out)| hash_range(instance, messages, range, out, stride).err();
    tasks.into_par_iter().find_map_first(run).map_or(Ok(()), Err)
}

/// The messages of each task. Long ones come in whole groups too, while that leaves every thread some.
fn tasks(hash: &Hash, messages: &Joined) -> Vec<Range<usize>> {
    let merges = merges_per_task(hash);
    let count = messages.count();
    let group_len = hash.routines().group_len.min(count.div_ceil(rayon::current_num_threads()));
    // The `blake3` crate fills its vectors from one long message. The other hashes need a message for each lane.
    let most = if *hash == Hash::BLAKE3 { MAX_GROUP_BYTES } else { MAX_LANES_BYTES };
    let group_bytes = messages.packed_len(0..group_len).clamp(1, most);
    messages.ranges(0..count, (64 * merges).next_multiple_of(group_bytes), merges)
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
    match messages.in_rows() {
        Some((part, view)) => hash_each(view.on_host()?, &|index| part.range_of(index)),
        None => messages.with_packed(range.clone(), |rows| {
            let len = rows.len() / range.len();
            hash_each(rows, &|index| (index - range.start) * len..(index - range.start + 1) * len)
        }),
    }
}

/// Neighbours of one length are hashed together.
pub fn hash_slices(instance: Instance, messages: &[&[u8]], encoding: Encoding, out: &mut [u8], stride: usize) {
    let routines = instance.hash.routines();
    let len = instance.digest_len;
    let hash_into = |mut digests: &mut [u8]| {
        for run in messages.chunk_by(|a, b| a.len() == b.len()) {
            let digests = digests.split_off_mut(..run.len() * routines.digest_bytes).unwrap_or_default();
            (routines.hash_many)(instance.params, run, encoding.id(), digests);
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
