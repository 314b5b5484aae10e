//! Words, and word arithmetic that says which of the GPU's pipes it should run on.
//!
//! An SM has an ALU pipe (logic, shifts, additions) and a multiply pipe, of equal width. Byte hashes
//! fill the first and leave the second idle, so the operations here are phrased as dot products, or
//! as multiplications by a number that the assembler cannot see. On the CPU they are the plain operations.

use core::ops::Range;

use bytemuck::Pod;

pub mod bits;
pub mod double;

/// A fixed number of 32-bit words, in memory order: a digest or a message block.
pub trait Words: Pod + AsRef<[u32]> + AsMut<[u32]> {
    /// The number of words.
    const COUNT: usize;
    /// The size in bytes.
    const BYTES: usize = 4 * Self::COUNT;
    /// The widest load, in bytes, that divides the size. In device memory these words are aligned to it.
    const ALIGN: usize = 1 << (Self::BYTES | 16).trailing_zeros();

    /// The words `word(0)`, `word(1)`, and so on.
    fn from_fn(word: impl FnMut(usize) -> u32) -> Self;

    /// Word `index`, or 0 past the end.
    #[inline(always)]
    fn word(&self, index: usize) -> u32 {
        self.as_ref().get(index).copied().unwrap_or(0)
    }

    /// The little-endian 64-bit word `index`.
    #[inline(always)]
    fn long(&self, index: usize) -> u64 {
        join(self.word(2 * index), self.word(2 * index + 1))
    }

    /// The little-endian 64-bit words `long(0)`, `long(1)`, and so on, cut to size.
    #[inline(always)]
    fn from_longs(long: impl Fn(usize) -> u64) -> Self {
        Self::from_fn(|i| (long(i / 2) >> (32 * (i % 2))) as u32)
    }
}

impl<const N: usize> Words for [u32; N] {
    const COUNT: usize = N;

    #[inline(always)]
    fn from_fn(word: impl FnMut(usize) -> u32) -> Self {
        core::array::from_fn(word)
    }
}

/// The 64-bit word with these halves.
#[inline(always)]
pub const fn join(low: u32, high: u32) -> u64 {
    low as u64 | (high as u64) << 32
}

/// The low and high halves of `x`.
#[inline(always)]
pub const fn split(x: u64) -> (u32, u32) {
    (x as u32, (x >> 32) as u32)
}

/// `range`, which is not empty, for a loop that must not be unrolled on the GPU.
#[inline(always)]
pub fn rolled(range: Range<usize>) -> impl Iterator<Item = usize> {
    // The limits keep the loop's indices provably in range, and spare it a test before its first turn.
    let start = range.start as u32;
    let end = range.end as u32;
    (start..end.wrapping_mul(pipe::one()).min(end).max(start + 1)).map(|i| {
        pipe::forbid_unrolling();
        i as usize
    })
}

/// `a + b`, on the multiply pipe.
#[inline(always)]
pub fn add32(a: u32, b: u32) -> u32 {
    if pipe::folds(a, b) { a.wrapping_add(b) } else { pipe::multiply_add(b, pipe::one(), a) }
}

/// `a + b`, on the ALU pipe: only it can add a third term, here a hidden zero.
#[inline(always)]
pub fn add32_on_alu(a: u32, b: u32) -> u32 {
    pipe::add3(a, b, pipe::one() >> 1)
}

/// `a + b + c`, likewise.
#[inline(always)]
pub fn add3_on_alu(a: u32, b: u32, c: u32) -> u32 {
    pipe::add3(a, c ^ (pipe::one() >> 1), b)
}

/// `x` rotated left by `bits`, as two funnel shifts.
#[inline(always)]
pub fn rotate64(x: u64, bits: u32) -> u64 {
    if !pipe::ON_GPU {
        return x.rotate_left(bits);
    }
    let (low, high) = split(x);
    let (low, high) = if bits >= 32 { (high, low) } else { (low, high) };
    join(pipe::funnel_left(high, low, bits % 32), pipe::funnel_left(low, high, bits % 32))
}

/// As [`rotate64`], on the multiply pipe. For each half that takes 2 instructions at 8 or 16 bits,
/// and 3 below 8, counted modulo 32. Other distances stay on the ALU pipe.
#[inline(always)]
pub fn rotate64_by_multiplying(x: u64, bits: u32) -> u64 {
    if !pipe::ON_GPU {
        return x.rotate_left(bits);
    }
    let (low, high) = split(rotate64(x, bits / 32 * 32));
    join(pipe::funnel_by_multiplying(high, low, bits % 32), pipe::funnel_by_multiplying(low, high, bits % 32))
}

/// The same for a 32-bit word.
#[inline(always)]
pub fn rotate32_by_multiplying(x: u32, bits: u32) -> u32 {
    pipe::funnel_by_multiplying(x, x, bits)
}

/// `a ^ b ^ c`, as one instruction a half. Left alone, the compiler shares `a ^ b` and needs more.
#[inline(always)]
pub fn xor3(a: u64, b: u64, c: u64) -> u64 {
    let half = |a, b, c| if pipe::folds(a, b) { a ^ b ^ c } else { pipe::xor3(a, b, c) };
    if !pipe::ON_GPU {
        return a ^ b ^ c;
    }
    let a = split(a);
    let b = split(b);
    let c = split(c);
    join(half(a.0, b.0, c.0), half(a.1, b.1, c.1))
}

#[cfg_attr(target_arch = "nvptx64", path = "ptx.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "portable.rs")]
mod pipe;

pub use pipe::{add_product, add_signed_product, forbid_unrolling, high_product, multiply_add, opaque, signed_product};
