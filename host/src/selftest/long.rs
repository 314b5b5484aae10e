//! Checks of hashing one long input.

use hashgrove_kernels::hash::blake3::CHUNK_BYTES;

use super::checker::{Checker, noise};
use super::rows::{around, block_len, keyed_hashers};
use crate::{Hash, Hasher, Result};

const CHUNK: usize = CHUNK_BYTES as usize;

/// Absorbs `len` bytes on each device, after `prefix_len` on the host.
fn check_absorb(checker: &mut Checker, mode: &str, hasher: &Hasher, prefix_len: usize, len: usize) -> Result<()> {
    let mut hasher = hasher.clone();
    hasher.update(&noise(None, prefix_len));
    let what = format!("one input of {len} bytes after {prefix_len}, {mode}");
    checker.compare_placed(what, &noise(None, len), |device, data| {
        let mut hasher = hasher.clone();
        device.absorb(&mut hasher, data)?;
        Ok(hasher.finalize().as_bytes().into())
    })
}

/// Checks a hash that compresses its blocks one after another.
pub fn check_serial(checker: &mut Checker, hash: &Hash) -> Result<()> {
    let block = block_len(hash);
    let hasher = Hasher::new(hash)?;
    let mut shapes = vec![(5, 3 * block)];
    if checker.quick_or_full(false, true) {
        shapes.extend(around(block).map(|len| (0, len)));
        shapes.extend([(0, 0), (block - 1, 1), (block, block), (3, 20_000)]);
    }
    shapes.into_iter().try_for_each(|(prefix_len, len)| check_absorb(checker, "plain", &hasher, prefix_len, len))?;
    keyed_hashers(hash)?.iter().try_for_each(|(mode, hasher)| check_absorb(checker, mode, hasher, 0, block + 1))
}

/// Checks BLAKE3. Depending on the number of chunks, a thread hashes one chunk or a subtree.
pub fn check_blake3(checker: &mut Checker) -> Result<()> {
    let plain = Hasher::new(Hash::BLAKE3)?;
    let mut lens = vec![0, CHUNK, CHUNK + 1, 2 * CHUNK + 1, 7 * CHUNK + 1, 1027 * CHUNK + 5];
    if checker.quick_or_full(false, true) {
        lens.extend([2, 3, 4, 8, 128, 1 << 10, 1 << 13].into_iter().flat_map(|chunks| around(chunks * CHUNK)));
        // A chunk count of all ones in binary has a subtree of every size.
        lens.extend([((1 << 16) - 1) * CHUNK + 1, ((1 << 18) + 3) * CHUNK + 7]);
    }
    lens.into_iter().try_for_each(|len| check_absorb(checker, "plain", &plain, 0, len))?;
    let len = checker.quick_or_full(37, 3001) * CHUNK;
    [1, CHUNK, 5 * CHUNK + 9].into_iter().try_for_each(|prefix| check_absorb(checker, "plain", &plain, prefix, len))?;
    keyed_hashers(&Hash::BLAKE3)?.iter().try_for_each(|(mode, hasher)| check_absorb(checker, mode, hasher, 0, len))
}
