//! Slow, plain models of the hashes that have no reference crate here, written from their specifications.

use std::array::from_fn;
use std::sync::LazyLock;

use hashgrove::Field;
use sha3::Digest;

const P: u64 = Field::Goldilocks.modulus();

pub fn multiply(a: u64, b: u64, p: u64) -> u64 {
    (u128::from(a) * u128::from(b) % u128::from(p)) as u64
}

pub fn add(a: u64, b: u64, p: u64) -> u64 {
    ((u128::from(a) + u128::from(b)) % u128::from(p)) as u64
}

pub fn power(x: u64, exponent: u64, p: u64) -> u64 {
    match exponent {
        0 => 1,
        _ if exponent % 2 == 1 => multiply(x, power(x, exponent - 1, p), p),
        _ => power(multiply(x, x, p), exponent / 2, p),
    }
}

/// The Montgomery radix: 2 to the power of a word's bits.
pub fn radix(field: Field) -> u64 {
    power(2, 8 * field.element_len() as u64, field.modulus())
}

/// Keccak-f[1600], as FIPS 202 gives it.
fn keccak_f(a: &mut [u64; 25]) {
    let mut lfsr = 1u8;
    for _ in 0..24 {
        let c: [u64; 5] = from_fn(|x| a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20]);
        let theta: [u64; 25] = from_fn(|i| a[i] ^ c[(i + 4) % 5] ^ c[(i + 1) % 5].rotate_left(1));
        let mut b = theta;
        let mut x = 1;
        let mut y = 0;
        for t in 0..24 {
            let lane = theta[x + 5 * y].rotate_left((t + 1) * (t + 2) / 2);
            (x, y) = (y, (2 * x + 3 * y) % 5);
            b[x + 5 * y] = lane;
        }
        *a = from_fn(|i| b[i] ^ (!b[i / 5 * 5 + (i + 1) % 5] & b[i / 5 * 5 + (i + 2) % 5]));
        for j in 0..7 {
            a[0] ^= u64::from(lfsr & 1) << ((1 << j) - 1);
            lfsr = (lfsr << 1) ^ ((lfsr >> 7) * 0x71);
        }
    }
}

/// `bytes` as 64-bit lanes, with the last padded with zeros.
fn lanes(bytes: &[u8]) -> Vec<u64> {
    crate::values(Field::Goldilocks, bytes)
}

/// The Keccak sponge of rate 136, for a message that is shorter than that.
fn keccak_sponge(message: &[u8], suffix: u8, len: usize) -> Vec<u8> {
    let block = lanes(&[message, &[suffix]].concat());
    let mut state = from_fn(|i| block.get(i).copied().unwrap_or(0));
    state[16] ^= 1 << 63;
    let squeeze = |_| {
        keccak_f(&mut state);
        crate::elements(Field::Goldilocks, state[..17].to_vec())
    };
    (0..len.div_ceil(136)).flat_map(squeeze).take(len).collect()
}

/// Plonky3's `PaddingFreeSponge<KeccakF, 25, 17, 4>`.
pub fn plonky3_keccak(message: &[u8]) -> Vec<u8> {
    let mut state = [0; 25];
    for block in lanes(message).chunks(17) {
        state[..block.len()].copy_from_slice(block);
        keccak_f(&mut state);
    }
    crate::elements(Field::Goldilocks, state[..4].to_vec())
}

/// Plonky3's `Sha256Compress`: compresses one block into SHA-256's initial state, which comes from the square roots of
/// the first eight primes.
pub fn sha256_compress(block: &[u8]) -> Vec<u8> {
    let mut state = [2u128, 3, 5, 7, 11, 13, 17, 19].map(|prime| (prime << 64).isqrt() as u32);
    sha2::block_api::compress256(&mut state, &[block.try_into().unwrap()]);
    state.into_iter().flat_map(u32::to_be_bytes).collect()
}

/// The permutation of Rescue-Prime Optimized (ePrint 2022/1577), with its constants drawn from SHAKE256.
fn rpo_permutation(state: &mut [u64; 12]) {
    const MDS: [u64; 12] = [7, 23, 8, 26, 13, 10, 9, 7, 6, 22, 21, 8];
    const INVERSE_OF_7: u64 = ((4 * (P as u128 - 1) + 1) / 7) as u64;
    static CONSTANTS: LazyLock<Vec<u64>> = LazyLock::new(|| {
        let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |x, &byte| add(multiply(x, 256, P), byte.into(), P));
        keccak_sponge(format!("RPO({P},12,4,128)").as_bytes(), 0x1f, 9 * 12 * 14).chunks(9).map(number).collect()
    });
    for (constants, exponent) in CONSTANTS.chunks(12).zip([7, INVERSE_OF_7].repeat(7)) {
        let mixed = |i| (0..12).fold(constants[i], |sum, j| add(sum, multiply(MDS[(12 + j - i) % 12], state[j], P), P));
        *state = from_fn(|i| power(mixed(i), exponent, P));
    }
}

/// `Rpo256::hash_elements` of miden-crypto 0.22 to 0.36.
pub fn rpo256(message: &[u64]) -> Vec<u64> {
    let mut state = [0; 12];
    state[8] = message.len() as u64 % 8;
    for block in message.chunks(8) {
        state[..8].fill(0);
        state[..block.len()].copy_from_slice(block);
        rpo_permutation(&mut state);
    }
    state[..4].to_vec()
}

#[test]
fn the_keccak_model_gives_sha3() {
    assert_eq!(keccak_sponge(b"hashgrove", 0x06, 32), sha3::Sha3_256::digest(b"hashgrove").to_vec());
}

/// The answers are from `hash_test_vectors` in miden-crypto 0.28.1 (MIT OR Apache-2.0).
#[test]
fn the_rpo_model_gives_midens_answers() {
    for (count, answer) in [
        (1, [8563248028282119176, 14757918088501470722, 14042820149444308297, 7607140247535155355]),
        (7, [4800410126693035096, 8293686005479024958, 16849389505608627981, 12129312715917897796]),
        (8, [5421234586123900205, 9738602082989433872, 7017816005734536787, 8635896173743411073]),
        (9, [11707446879505873182, 7588005580730590001, 4664404372972250366, 17613162115550587316]),
        (16, [12539853708112793207, 10831674032088582545, 11090804155187202889, 105068293543772992]),
        (19, [17273934282489765074, 8007352780590012415, 16690624932024962846, 8137543572359747206]),
    ] {
        assert_eq!(rpo256(&Vec::from_iter(0..count)), answer, "the elements 0..{count}");
    }
}

/// Eidos's chaining value after `elements`, from one that starts with `tag` and `len`.
pub fn eidos(tag: u32, len: usize, elements: &[u64]) -> Vec<u64> {
    const IV: [u32; 8] =
        [0x6a09_e667, 0xbb67_ae85, 0x3c6e_f372, 0xa54f_f53a, 0x510e_527f, 0x9b05_688c, 0x1f83_d9ab, 0x5be0_cd19];
    const SCHEDULE: [usize; 16] = [2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8];
    let mut padded = elements.to_vec();
    padded.resize(elements.len().max(1).next_multiple_of(8), 0);
    let mut cv = [tag, IV[1], len as u32, IV[3], 0, IV[5], 0, IV[7]];
    for block in padded.chunks(8) {
        let mut words: [u32; 16] = from_fn(|i| (block[i / 2] >> (i % 2 * 32)) as u32);
        let mut v = [cv, IV].concat();
        for _ in 0..7 {
            for (half, word) in words.into_iter().enumerate() {
                // The first four quarters are the columns, and the other four the diagonals.
                let quarter = half / 2;
                let [a, b, c, d] = from_fn(|row| 4 * row + (quarter + row * (quarter / 4)) % 4);
                let [first, second] = [[16, 12], [8, 7]][half % 2];
                v[a] = v[a].wrapping_add(v[b]).wrapping_add(word);
                v[d] = (v[d] ^ v[a]).rotate_right(first);
                v[c] = v[c].wrapping_add(v[d]);
                v[b] = (v[b] ^ v[c]).rotate_right(second);
            }
            words = SCHEDULE.map(|i| words[i]);
        }
        cv = from_fn(|i| (v[i] ^ v[i + 8]) & (u32::MAX >> (i % 2)));
    }
    cv.chunks(2).map(|pair| u64::from(pair[0]) | u64::from(pair[1]) << 32).collect()
}
