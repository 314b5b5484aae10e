//! The Winterfell hashers that hashgrove implements too.

use hashgrove::Hash;
use winter_prover::Deserializable;
use winter_prover::crypto::hashers::{Blake3_256, Rp64_256, Sha3_256};
use winter_prover::crypto::{ElementHasher, Hasher};
use winter_prover::math::fields::{f64, f128};

/// A hasher that can run on the GPU: `Rp64_256`, or `Blake3_256` or `Sha3_256` over `f64` or `f128`.
pub trait GpuHasher: ElementHasher + Sync + AsHash {}

/// No other crate can name this trait.
pub trait AsHash {
    /// The same hash in hashgrove.
    const HASH: Hash;
}

macro_rules! hashers {
    ($($hasher:ty = $hash:ident;)*) => {$(
        impl GpuHasher for $hasher {}
        impl AsHash for $hasher {
            const HASH: Hash = Hash::$hash;
        }
    )*};
}

hashers! {
    Rp64_256 = RP64_256;
    Blake3_256<f64::BaseElement> = BLAKE3;
    Blake3_256<f128::BaseElement> = BLAKE3;
    Sha3_256<f64::BaseElement> = SHA3_256;
    Sha3_256<f128::BaseElement> = SHA3_256;
}

/// The digest that has these bytes, in Winterfell's type.
pub(crate) fn stock_digest<H: Hasher>(bytes: &[u8]) -> H::Digest {
    H::Digest::read_from_bytes(bytes).expect("both libraries give this hash digests of one size")
}
