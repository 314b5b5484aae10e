//! Keccak-f\[1600\] and its sponges: SHA-3 (FIPS 202), Ethereum's Keccak-256, and Plonky3's.

use super::blocks::{Aim, BlockHash, Position, set_byte};
use crate::tuning::Tuning;
use crate::word::{Words, rolled, rotate64, rotate64_by_multiplying, xor3};

/// The rotation of lane `x + 5y`.
const RHO: [u32; 25] = [0, 1, 62, 28, 27, 36, 44, 6, 55, 20, 3, 10, 43, 25, 39, 41, 45, 15, 21, 8, 18, 2, 61, 56, 14];

/// The round constants, from the shift register of section 3.2.5.
pub(crate) const IOTA: [u64; 24] = {
    let mut constants = [0; 24];
    let mut register = 1u8;
    let mut t = 0;
    while t < 7 * 24 {
        constants[t / 7] |= (register as u64 & 1) << ((1 << (t % 7)) - 1);
        register = (register << 1) ^ ((register >> 7) * 0x71);
        t += 1;
    }
    constants
};

const TUNING: Tuning = Tuning::light(140.0, 4_000.0);

/// A lane of one state, or on the CPU a vector of that lane of several.
pub(crate) trait Lane: Copy {
    fn xor(self, other: Self) -> Self;
    fn xor3(self, b: Self, c: Self) -> Self;
    /// `!self & other`.
    fn not_and(self, other: Self) -> Self;
    fn rotate(self, bits: u32) -> Self;
}

impl Lane for u64 {
    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        self ^ other
    }

    #[inline(always)]
    fn xor3(self, b: Self, c: Self) -> Self {
        xor3(self, b, c)
    }

    #[inline(always)]
    fn not_and(self, other: Self) -> Self {
        !self & other
    }

    /// Short rotations go to the multiply pipe, which is otherwise idle, for a gain of 13% on an H100.
    #[inline(always)]
    fn rotate(self, bits: u32) -> Self {
        if bits % 32 <= 8 { rotate64_by_multiplying(self, bits) } else { rotate64(self, bits) }
    }
}

/// Runs `$body` for each `$x` below 5. It is spelled out, because a build for vectors would keep the loop.
macro_rules! five_times {
    ($x:ident => $body:block) => { five_times!($x, $body, 0 1 2 3 4) };
    ($x:ident, $body:block, $($n:literal)*) => {$({
        let $x: usize = $n;
        $body
    })*};
}

#[inline(always)]
pub(crate) fn round<L: Lane>(a: &mut [L; 25], iota: L) {
    let mut b = *a;
    let mut c = [iota; 5];
    five_times!(x => { c[x] = a[x].xor3(a[x + 5], a[x + 10]).xor3(a[x + 15], a[x + 20]) });
    five_times!(x => {
        let left = c[(x + 4) % 5];
        let right = c[(x + 1) % 5].rotate(1);
        five_times!(y => { b[y + 5 * ((2 * x + 3 * y) % 5)] = a[x + 5 * y].xor3(left, right).rotate(RHO[x + 5 * y]) });
    });
    five_times!(y => {
        five_times!(x => { a[x + 5 * y] = b[x + 5 * y].xor(b[(x + 1) % 5 + 5 * y].not_and(b[(x + 2) % 5 + 5 * y])) });
    });
    a[0] = a[0].xor(iota);
}

/// The first and last rounds stand outside the loop. In a merge the compiler prunes them: most of
/// the input is constant, and most of the output unused.
#[inline(always)]
fn permute(a: &mut [u64; 25]) {
    round(a, IOTA[0]);
    for i in rolled(1..23) {
        round(a, IOTA[i]);
    }
    round(a, IOTA[23]);
}

/// On a CPU only merges, which gain from the pruning, have a copy of the permutation. A copy in each loop over blocks
/// would be no faster, and takes LLVM's vectoriser two seconds to compile.
#[inline(always)]
fn permute_for(aim: Aim, a: &mut [u64; 25]) {
    #[inline(never)]
    fn shared(a: &mut [u64; 25]) {
        permute(a);
    }
    if !cfg!(target_arch = "nvptx64") && aim == Aim::Generality { shared(a) } else { permute(a) }
}

/// The padded sponge. The rate and digest are in 32-bit words; `SUFFIX` is the first padding byte.
#[derive(Clone, Copy)]
pub struct Keccak<const RATE: usize, const DIGEST: usize, const SUFFIX: u8>;

/// SHA-3.
pub type Sha3<const RATE: usize, const DIGEST: usize> = Keccak<RATE, DIGEST, 0x06>;
/// Keccak-256 as submitted to the competition, and as Ethereum uses it.
pub type Keccak256 = Keccak<34, 8, 0x01>;

impl<const RATE: usize, const DIGEST: usize, const SUFFIX: u8> BlockHash for Keccak<RATE, DIGEST, SUFFIX> {
    type State = [u64; 25];
    type Block = [u32; RATE];
    type Digest = [u32; DIGEST];
    const START: [u64; 25] = {
        assert!(RATE + 2 * DIGEST == 50);
        [0; 25]
    };
    const PADDING: usize = 1;
    const TUNING: Tuning = TUNING;

    #[inline(always)]
    fn pad(block: &mut [u32; RATE], at: Position) {
        set_byte(block, at.remaining, SUFFIX);
        block[RATE - 1] |= 1 << 31;
    }

    #[inline(always)]
    fn compress(state: &mut [u64; 25], block: [u32; RATE], at: Position) {
        for i in 0..RATE / 2 {
            state[i] ^= block.long(i);
        }
        permute_for(at.aim, state);
    }

    #[inline(always)]
    fn digest(state: [u64; 25]) -> [u32; DIGEST] {
        Words::from_longs(|i| state[i])
    }
}

/// Plonky3's `PaddingFreeSponge<KeccakF, 25, 17, 4>`, which is not Keccak-256.
///
/// Lanes are overwritten, a lane past the end of the message keeps its value, and there is no
/// padding but zeros up to a whole lane. The empty message gives zeros.
#[derive(Clone, Copy)]
pub struct OverwriteSponge;

impl BlockHash for OverwriteSponge {
    type State = [u64; 25];
    type Block = [u32; 34];
    type Digest = [u32; 8];
    const START: [u64; 25] = [0; 25];
    const PADDING: usize = 0;
    const TUNING: Tuning = TUNING;

    #[inline(always)]
    fn pad(_: &mut [u32; 34], _: Position) {}

    #[inline(always)]
    fn compress(state: &mut [u64; 25], block: [u32; 34], at: Position) {
        for i in 0..17 {
            if (8 * i as i64) < at.remaining {
                state[i] = block.long(i);
            }
        }
        if at.remaining > 0 {
            permute_for(at.aim, state);
        }
    }

    #[inline(always)]
    fn digest(state: [u64; 25]) -> [u32; 8] {
        Keccak256::digest(state)
    }
}
