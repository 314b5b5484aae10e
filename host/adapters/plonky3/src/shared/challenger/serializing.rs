//! Grinding for the challengers over a byte hash.

use hashgrove::{Hash, Target, Template};

use super::Element;
use super::p3::challenger::{
    CanFinalizeDigest, CanObserve, GrindingChallenger, HashChallenger, SerializingChallenger32, SerializingChallenger64,
};
use super::p3::field::PrimeField32;
use super::p3::symmetric::CryptographicHasher;
use super::search::{DeviceGrind, WitnessSearch};

const DIGEST_LEN: usize = 32;

macro_rules! serializing {
    ($challenger:ident, $bound:path, $word:ty) => {
        impl<F: Element + $bound, H> DeviceGrind<F> for $challenger<F, HashChallenger<u8, H, DIGEST_LEN>>
        where
            H: CryptographicHasher<u8, [u8; DIGEST_LEN]> + Send + Sync,
        {
            fn computes(&self, hash: &Hash) -> bool {
                let mut challenger = self.clone();
                challenger.observe(F::ONE);
                template(&challenger, hash, size_of::<$word>()).is_some()
            }

            fn witness_search(&self, hash: &Hash, bits: usize) -> Option<WitnessSearch> {
                Some(WitnessSearch::Digest(template(self, hash, size_of::<$word>())?, target(bits)))
            }
        }
    };
}
serializing!(SerializingChallenger32, PrimeField32, u32);
serializing!(SerializingChallenger64, Element, u64);

/// What a byte challenger hashes to check a witness of `width` bytes: the digest of all that it has observed, and the
/// witness. Its state is private, so the template is given only if it predicts that state after one check.
fn template<F: Element, C>(challenger: &C, hash: &Hash, width: usize) -> Option<Template>
where
    C: GrindingChallenger<Witness = F> + CanFinalizeDigest<Digest = [u8; DIGEST_LEN]> + Clone,
{
    const NONCE: u64 = 0x0123_4567;
    let message = [&challenger.clone().finalize()[..], &vec![0; width]].concat();
    let plain = Template::new(hash, &message, DIGEST_LEN, width).ok()?;
    let template = if size_of::<F>() == 4 { plain.in_montgomery_form(F::FIELD).ok()? } else { plain };
    let mut checked = challenger.clone();
    let _ = checked.check_witness(1, F::from_u64(NONCE));
    let predicted = hash.hash(template.digest(NONCE).ok()?.as_bytes()).ok()?;
    (predicted.as_bytes() == checked.finalize()).then_some(template)
}

/// The lowest `bits` bits of a sample must be zero. A sample runs backwards from the end of the digest.
fn target(bits: usize) -> Target {
    let mut mask = [0; DIGEST_LEN];
    mask[DIGEST_LEN - 8..].copy_from_slice(&((1u64 << bits) - 1).to_be_bytes());
    Target::zero_mask(&mask)
}
