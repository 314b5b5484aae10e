//! One long input. BLAKE3's chunks are hashed in parallel; every other hash is one chain of blocks.

use std::io::Read;

use hashgrove_kernels::cpu::{value, value_mut, words_of};
use hashgrove_kernels::hash::blake3::{Blake3, CHUNK_BYTES};

use crate::backend::{Backend, Cpu, View, binary_parts, zeros};
use crate::cost::Cost;
use crate::hash::Instance;
use crate::io::fill;
use crate::{Data, Device, Hash, Hasher, Result};

/// A BLAKE3 message of a batch that is longer than this gets the whole device to itself.
pub(crate) const LONG_MESSAGE: usize = 1 << 20;
/// How much of a reader is hashed while the next as much is read.
const SEGMENT: usize = 32 << 20;
/// The most that one pass takes, which bounds its chaining values to 64 MiB.
const PASS: usize = 1 << 30;
const CHUNK: usize = CHUNK_BYTES as usize;

impl Device {
    /// Appends one long input to `hasher`. If that fails, `hasher` is as it was.
    ///
    /// BLAKE3 uses the whole device. Any other hash is serial, and one GPU thread is far slower than
    /// one CPU thread.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Hasher};
    ///
    /// let (data, mut hasher) = (vec![9u8; 100_000], Hasher::new(Hash::BLAKE3)?);
    /// Device::auto().absorb(&mut hasher, &data)?;
    /// assert_eq!(hasher.finalize(), Hash::BLAKE3.hash(&data)?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn absorb<'a>(&self, hasher: &mut Hasher, data: impl Into<Data<'a>>) -> Result<()> {
        let view = data.into().view;
        let _span = tracing::info_span!("absorb", hash = %hasher.hash(), bytes = view.len()).entered();
        let mut next = hasher.clone();
        self.absorb_view(&mut next, view, false)?;
        *hasher = next;
        Ok(())
    }

    /// As [`Self::absorb`], for all that `reader` yields, in bounded memory. Gives the number of bytes.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Hasher};
    ///
    /// let mut hasher = Hasher::new(Hash::SHA256)?;
    /// assert_eq!(Device::auto().absorb_reader(&mut hasher, &b"abc"[..])?, 3);
    /// assert_eq!(hasher.finalize(), Hash::SHA256.hash(b"abc")?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn absorb_reader(&self, hasher: &mut Hasher, mut reader: impl Read) -> Result<u64> {
        let _span = tracing::info_span!("absorb_reader", hash = %hasher.hash()).entered();
        let (mut next, mut total) = (hasher.clone(), 0);
        // A segment is read with one byte over, which tells whether it is the last. Pages that a short
        // input does not reach are never touched.
        let (mut current, mut following) = (zeros(SEGMENT + 1)?, Vec::new());
        let mut len = fill(&mut reader, &mut current)?;
        while len > SEGMENT {
            if following.is_empty() {
                following = zeros(SEGMENT + 1)?;
            }
            following[0] = current[SEGMENT];
            let mut hashed = Ok(());
            len = 1 + rayon::in_place_scope(|scope| {
                scope.spawn(|_| hashed = self.absorb_view(&mut next, View::Host(&current[..SEGMENT]), true));
                fill(&mut reader, &mut following[1..])
            })?;
            hashed?;
            total += SEGMENT as u64;
            std::mem::swap(&mut current, &mut following);
        }
        self.absorb_view(&mut next, View::Host(&current[..len]), false)?;
        *hasher = next;
        Ok(total + len as u64)
    }

    fn absorb_view(&self, hasher: &mut Hasher, view: View, more: bool) -> Result<()> {
        let blocks = view.len() as f64 / 64.0;
        let work = match hasher.hash() {
            hash if *hash == Hash::BLAKE3 => Cost::long_blake3(view.len()),
            hash => Cost::merges(hash, blocks, blocks),
        };
        self.run(work.over(view.len(), view.is_on_gpu()), |backend| absorb(backend, hasher, view, more))
    }
}

pub(crate) fn absorb_on_cpu(hasher: &mut Hasher, bytes: &[u8]) {
    if bytes.len() <= 2 * CHUNK {
        return hasher.absorb_blocks(bytes, false);
    }
    absorb(&mut Cpu, hasher, View::Host(bytes), false).expect("the CPU can always read the host's memory");
}

/// Appends `data` to `hasher`. With `more`, at least one further byte must follow.
pub(crate) fn absorb(backend: &mut dyn Backend, hasher: &mut Hasher, mut data: View, more: bool) -> Result<()> {
    if *hasher.hash() != Hash::BLAKE3 {
        return backend.absorb(hasher, data);
    }
    // The back end takes whole chunks. The host takes what lies before them, and the last chunk of
    // all, which may turn out to be the root.
    let state = *value::<Blake3>(&hasher.midstate);
    let head = ((state.absorbed_bytes().wrapping_neg() % CHUNK_BYTES) as usize).min(data.len());
    hasher.absorb_blocks(&backend.to_vec(data.slice(0..head))?, more || head < data.len());
    data = data.slice(head..data.len());
    let mode = words_of(&state.mode);
    let tree = Instance { hash: &Hash::BLAKE3_TREE, value: &mode, digest_len: 32 };
    let mut chunk_count = (data.len() + usize::from(more)).saturating_sub(1) / CHUNK;
    while chunk_count > 0 {
        let state = value_mut::<Blake3>(&mut hasher.midstate);
        let first_chunk = state.absorbed_bytes() / CHUNK_BYTES;
        // A subtree starts at a multiple of its size.
        let room = 1 << (first_chunk | (PASS / CHUNK) as u64).trailing_zeros();
        let count = chunk_count.min(room);
        let subtrees = backend.subtrees(tree, first_chunk, data.slice(0..count * CHUNK))?;
        for (cv, (_, size)) in subtrees.into_iter().zip(binary_parts(count)) {
            state.push_subtree(cv, size as u64);
        }
        (data, chunk_count) = (data.slice(count * CHUNK..data.len()), chunk_count - count);
    }
    hasher.absorb_blocks(&backend.to_vec(data)?, more);
    Ok(())
}
