//! Appending to a prefix on a back end. BLAKE3's chunks are hashed in parallel; every other hash is one
//! chain of blocks.

use hashgrove_kernels::cpu::{params, params_mut, words_of};
use hashgrove_kernels::hash::blake3::{Blake3, CHUNK_BYTES};

use crate::backend::{Backend, Cpu, View, binary_parts};
use crate::types::hash::Instance;
use crate::types::prefix::Prefix;
use crate::{Hash, Result};

/// The most that one pass takes, which bounds its chaining values to 64 MiB.
const PASS: usize = 1 << 30;
const CHUNK: usize = CHUNK_BYTES as usize;

pub(crate) fn absorb_on_cpu(prefix: &mut Prefix, bytes: &[u8]) {
    if bytes.len() <= 2 * CHUNK {
        return prefix.absorb_blocks(bytes, false);
    }
    absorb(&mut Cpu, prefix, View::Host(bytes), false).expect("the CPU can always read the host's memory");
}

/// Appends `data` to `prefix`. With `more`, at least one further byte must follow.
pub(crate) fn absorb(backend: &mut dyn Backend, prefix: &mut Prefix, mut data: View, more: bool) -> Result<()> {
    if *prefix.hash() != Hash::BLAKE3 {
        return backend.absorb(prefix, data);
    }
    // The back end takes whole chunks. The host takes what lies before them, and the last chunk of
    // all, which may turn out to be the root.
    let state = *params::<Blake3>(&prefix.midstate);
    let head = ((state.absorbed_bytes().wrapping_neg() % CHUNK_BYTES) as usize).min(data.len());
    prefix.absorb_blocks(&backend.to_vec(data.slice(0..head))?, more || head < data.len());
    data = data.slice(head..data.len());
    let mode = words_of(&state.mode);
    let tree = Instance { hash: &Hash::BLAKE3_TREE, params: &mode, digest_len: 32 };
    let mut chunk_count = (data.len() + usize::from(more)).saturating_sub(1) / CHUNK;
    while chunk_count > 0 {
        let state = params_mut::<Blake3>(&mut prefix.midstate);
        let first_chunk = state.absorbed_bytes() / CHUNK_BYTES;
        // A subtree starts at a multiple of its size.
        let room = 1 << (first_chunk | (PASS / CHUNK) as u64).trailing_zeros();
        let count = chunk_count.min(room);
        let subtrees = backend.subtrees(tree, first_chunk, data.slice(0..count * CHUNK))?;
        for (cv, (_, size)) in subtrees.into_iter().zip(binary_parts(count)) {
            state.push_subtree(cv, size as u64);
        }
        data = data.slice(count * CHUNK..data.len());
        chunk_count -= count;
    }
    prefix.absorb_blocks(&backend.to_vec(data)?, more);
    Ok(())
}
