//! Seeded random input for the benchmark.

use anyhow::Result;
use hashgrove::Field;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};
use rayon::prelude::*;

use super::machine::require_memory;

/// Each piece of this many bytes has its own generator, so the input does not depend on the number of threads.
const PIECE: usize = 1 << 20;

/// One allocation that all cases reuse, because faulting in fresh pages takes longer than filling them.
#[derive(Default)]
pub struct Pool {
    bytes: Vec<u8>,
    /// The field and the seed of the last fill. `filled` is its length.
    content: (Option<Field>, usize),
    filled: usize,
}

impl Pool {
    /// `len` random bytes, which are canonical elements if there is a `field`.
    pub fn random(&mut self, field: Option<Field>, len: usize, seed: usize) -> Result<&[u8]> {
        if len > self.bytes.len() {
            *self = Self::default();
            // The job also needs an output, or a copy, of about the same size.
            require_memory(2 * len)?;
            self.bytes = bytemuck::allocation::try_zeroed_vec(len)
                .map_err(|()| anyhow::anyhow!("the input of {len} bytes does not fit in memory; lower --log-size"))?;
        }
        if (field, seed) != self.content || len > self.filled {
            fill(&mut self.bytes[..len], field, seed);
            self.content = (field, seed);
            self.filled = len;
        }
        Ok(&self.bytes[..len])
    }
}

/// Fills `bytes` on all threads with canonical elements of `field`, or with any bytes. They depend only on `seed`.
pub fn fill(bytes: &mut [u8], field: Option<Field>, seed: usize) {
    bytes.par_chunks_mut(PIECE).enumerate().for_each(|(i, piece)| {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64((seed as u64) << 32 | i as u64);
        let Some(field) = field else { return rng.fill_bytes(piece) };
        let modulus = field.modulus();
        match field.element_len() {
            8 => piece.as_chunks_mut().0.fill_with(|| rng.random_range(0..modulus).to_le_bytes()),
            _ => piece.as_chunks_mut().0.fill_with(|| (rng.random_range(0..modulus) as u32).to_le_bytes()),
        }
    });
}

/// The indices below `count` to check: all of them up to 1,024, or else both ends and 64 at random.
pub fn sample(count: usize) -> Vec<usize> {
    if count <= 1024 {
        return (0..count).collect();
    }
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(count as u64);
    (0..64).map(|_| rng.random_range(0..count)).chain([0, count - 1]).collect()
}
