//! The one list of hashes. From it come their CPU routines, and their constants in the library.

/// Calls the macro `$then` with every hash, in the form `visibility CONSTANT: CPU routines;`.
///
/// Each has a PTX module under the same constant, whose name is the hash's.
#[macro_export]
macro_rules! with_hashes {
    ($then:ident) => {
        $then! {
            /// BLAKE3. A Merkle parent is the ordinary hash of 64 bytes, not BLAKE3's parent mode.
            pub BLAKE3: with_lifted::<blake3::Blake3>();
            /// BLAKE2b with a digest length of 32, which is not BLAKE2b-512 cut in half.
            pub BLAKE2B_256: multi_buffer::<Midstate<blake2b::Blake2b<8>>>();
            /// BLAKE2b with a digest length of 64, as `b2sum` computes it.
            pub BLAKE2B_512: multi_buffer::<Midstate<blake2b::Blake2b<16>>>();
            /// SHA-1. Legacy: collisions are known, so use it only where a format demands it.
            pub SHA1: native::<sha1::Sha1>();
            /// SHA-224.
            pub SHA224: native::<sha2::Sha256<7>>();
            /// SHA-256.
            pub SHA256: native::<sha2::Sha256>();
            /// SHA-384.
            pub SHA384: native::<sha2::Sha512<12>>();
            /// SHA-512.
            pub SHA512: native::<sha2::Sha512>();
            /// SHA-512/224.
            pub SHA512_224: native::<sha2::Sha512<7>>();
            /// SHA-512/256.
            pub SHA512_256: native::<sha2::Sha512<8>>();
            /// SHA3-224.
            pub SHA3_224: multi_buffer::<Midstate<keccak::Sha3<36, 7>>>();
            /// SHA3-256.
            pub SHA3_256: multi_buffer::<Midstate<keccak::Sha3<34, 8>>>();
            /// SHA3-384.
            pub SHA3_384: multi_buffer::<Midstate<keccak::Sha3<26, 12>>>();
            /// SHA3-512.
            pub SHA3_512: multi_buffer::<Midstate<keccak::Sha3<18, 16>>>();
            /// Keccak-256 as Ethereum uses it, which is padded differently from SHA3-256.
            pub KECCAK256: multi_buffer::<Midstate<keccak::Keccak256>>();
            /// Rescue-Prime over Goldilocks as in winter-crypto 0.3.1.
            pub RESCUE_PRIME_2021: field::<Native<rescue::RescuePrime2021>>();
            /// Winterfell's `Rp64_256`, as in winter-crypto 0.4.1 and later.
            pub RP64_256: field::<Native<rescue::Rp64>>();
            /// Rescue-Prime Optimized as in miden-crypto 0.22 to 0.36.
            pub RPO256: field::<Native<rescue::Rpo>>();
            /// Eidos over Goldilocks as in miden-crypto 1.0: `hash_elements`, and `merge` for parents.
            pub EIDOS: with_lifted::<eidos::Eidos>();
            /// Plonky3's Poseidon2 over BabyBear: width 16, rate 8.
            pub POSEIDON2_BABYBEAR_16: multi_buffer::<poseidon2::BabyBear16>();
            /// Plonky3's Poseidon2 over BabyBear: width 24 and rate 16, with parents of width 16.
            pub POSEIDON2_BABYBEAR_24: multi_buffer::<poseidon2::BabyBear24>();
            /// Plonky3's Poseidon2 over KoalaBear: width 16, rate 8.
            pub POSEIDON2_KOALABEAR_16: multi_buffer::<poseidon2::KoalaBear16>();
            /// Plonky3's Poseidon2 over KoalaBear: width 24 and rate 16, with parents of width 16.
            pub POSEIDON2_KOALABEAR_24: multi_buffer::<poseidon2::KoalaBear24>();
            /// Plonky3's Poseidon2 over Goldilocks: width 8, rate 4.
            pub POSEIDON2_GOLDILOCKS_8: multi_buffer::<poseidon2::Goldilocks8>();
            /// Plonky3's Poseidon2 over Goldilocks: width 12, rate 8.
            pub POSEIDON2_GOLDILOCKS_12: with_lifted::<poseidon2::Goldilocks12>();
            /// Plonky3's `PaddingFreeSponge<KeccakF, 25, 17, 4>`, which is not Keccak-256. It has no
            /// padding, so it is safe only for messages of one length, such as the rows of a matrix.
            pub PLONKY3_KECCAK: with_lifted::<Midstate<keccak::OverwriteSponge>>();
            /// SHA-256 for messages, and for parents Plonky3's `Sha256Compress`: one block, no padding.
            pub PLONKY3_SHA256_COMPRESS: bytes::<Midstate<Sha256Nodes<COMPRESS, Native<sha2::Sha256>>>>();
            /// The leaves and parents of RFC 6962.
            pub(crate) SHA256_RFC6962: bytes::<Midstate<Sha256Nodes<RFC_6962, Native<sha2::Sha256>>>>();
            /// SHA-256 twice, as in Bitcoin.
            pub(crate) SHA256_TWICE: bytes::<Midstate<Sha256Nodes<TWICE, Native<sha2::Sha256>>>>();
            /// The tree inside one long BLAKE3 input.
            pub(crate) BLAKE3_TREE: plain::<blake3::Parent>();
        }
    };
}

/// The CPU routines of every hash, by its constant.
#[cfg(feature = "cpu")]
pub mod routines {
    use crate::cpu::{Native, Routines, bytes, field, multi_buffer, native, plain, with_lifted};
    use crate::hash::blocks::Midstate;
    use crate::hash::sha256_nodes::{COMPRESS, RFC_6962, Sha256Nodes, TWICE};
    use crate::hash::*;

    macro_rules! statics {
        ($($(#[$doc:meta])* $vis:vis $id:ident: $cpu:expr;)*) => {
            $($(#[$doc])* pub static $id: Routines = $cpu;)*
        };
    }
    with_hashes!(statics);
}
