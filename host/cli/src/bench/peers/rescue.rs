//! Winterfell's `Rp64_256`, in the releases that define our two instances.
//!
//! `rpo256`, like `eidos`, has no peer: miden-crypto would bring a prover, signatures and ciphers with it.

use std::borrow::Cow;

use hashgrove::Hash;

use super::{Code, Peer, Rival, Word, elements};

const GRAIN: usize = 4;

/// Defines the peer for one release. Parents use `hash_elements` too: on eight elements it equals `merge`, and costs
/// the same one permutation.
macro_rules! release {
    ($function:ident, $crypto:ident, $math:ident) => {
        impl Word for $math::fields::f64::BaseElement {
            fn decode(bytes: &[u8]) -> Cow<'_, [Self]> {
                elements(bytes, Self::new)
            }
        }

        fn $function() -> Box<dyn Rival> {
            use $crypto::ElementHasher;
            let hash = |messages: &[_], len, digests: &mut [_]| {
                for (message, digest) in messages.chunks_exact(len).zip(digests.as_chunks_mut().0) {
                    *digest = $crypto::hashers::Rp64_256::hash_elements(message).into();
                }
            };
            let code = Code { name: "winter-crypto", lanes: None };
            Peer::<$math::fields::f64::BaseElement> { code, grain: GRAIN, hash: Box::new(hash), merge: None }.boxed()
        }
    };
}
release!(of_2021, winter_crypto_2021, winter_math_2021);
release!(current, winter_crypto, winter_math);

pub fn peer(hash: &Hash) -> Option<Box<dyn Rival>> {
    match hash.name() {
        "rescue-prime-2021" => Some(of_2021()),
        "rp64-256" => Some(current()),
        _ => None,
    }
}
