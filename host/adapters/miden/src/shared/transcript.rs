//! The transcript, which is also the proof: a list of field elements and a list of digests.

use hashgrove::stark::Grinder;
use hashgrove::{Digest, Hash, Result, Search, Target, Template};
use p3_challenger::{CanFinalizeDigest, CanObserve, CanSample, GrindingChallenger};
use p3_field::BasedVectorSpace;

use super::config::{Config, Scheme};
use super::convert::coefficients;
use super::release::FieldChallenger;
use super::release::miden_air::config::{blake3_256_config, keccak_config, observe_protocol_params};
use super::release::miden_crypto::stark::StarkConfig;
use super::{Felt, QuadFelt};

const DIGEST_LEN: usize = 32;
const WORD_LEN: usize = size_of::<u64>();

/// A stock challenger, and its grinding as a search for a device.
pub trait Challenger {
    fn observe(&mut self, value: Felt);

    fn observe_root(&mut self, root: &Digest);

    fn sample(&mut self) -> Felt;

    fn sample_bits(&mut self, bits: usize) -> usize;

    /// Finds the lowest witness after which `bits` sampled bits are zero, and takes it in as the verifier will.
    fn grind(&mut self, grinder: &Grinder, bits: usize) -> Felt;
}

/// Gives `stock` the lowest witness that it accepts. `search` is the same test, for a device.
pub fn grind_lowest<'a>(
    stock: &mut (impl GrindingChallenger<Witness = Felt> + Clone + Sync),
    grinder: &Grinder,
    bits: usize,
    search: impl Fn() -> Option<Search<'a>>,
) -> Felt {
    let is_valid = |nonce| stock.clone().check_witness(bits, Felt::new_unchecked(nonce));
    let witness = Felt::new_unchecked(grinder.lowest(bits as u32, 0..Felt::ORDER, search, is_valid));
    // The grinder has tested it, but for the witness of a dry run.
    let _ = stock.check_witness(bits, witness);
    witness
}

/// A stock challenger over a hash of bytes.
struct ByteChallenger<C> {
    stock: C,
    hash: Hash,
}

impl<C> Challenger for ByteChallenger<C>
where
    C: GrindingChallenger<Witness = Felt> + CanSample<Felt> + CanFinalizeDigest<Digest = [u8; DIGEST_LEN]>,
    C: CanObserve<p3_symmetric::Hash<Felt, u8, DIGEST_LEN>> + Clone + Sync,
{
    fn observe(&mut self, value: Felt) {
        self.stock.observe(value);
    }

    fn observe_root(&mut self, root: &Digest) {
        let bytes: [u8; DIGEST_LEN] = std::array::from_fn(|index| root.as_bytes()[index]);
        self.stock.observe(p3_symmetric::Hash::from(bytes));
    }

    fn sample(&mut self) -> Felt {
        self.stock.sample()
    }

    fn sample_bits(&mut self, bits: usize) -> usize {
        self.stock.sample_bits(bits)
    }

    /// The witness is hashed after the digest of all that came before. A sample runs backwards from the end of that hash.
    fn grind(&mut self, grinder: &Grinder, bits: usize) -> Felt {
        let message = [&self.stock.clone().finalize()[..], &[0; WORD_LEN]].concat();
        let template = Template::new(&self.hash, &message, DIGEST_LEN, WORD_LEN).ok();
        let mask = [&[0; DIGEST_LEN - WORD_LEN][..], &((1_u64 << bits) - 1).to_be_bytes()].concat();
        let target = Target::zero_mask(&mask);
        grind_lowest(&mut self.stock, grinder, bits, || Some(template.as_ref()?.search(&target)))
    }
}

pub struct Transcript {
    challenger: Box<dyn Challenger>,
    elements: Vec<Felt>,
    digests: Vec<u8>,
}

impl Transcript {
    /// A transcript that has observed the config's relation and parameters.
    pub fn new(config: &Config) -> Result<Self> {
        let Config { scheme, params, relation_digest } = *config;
        let challenger: Box<dyn Challenger> = match scheme {
            Scheme::Blake3 => {
                let stock = blake3_256_config(params, relation_digest).challenger();
                Box::new(ByteChallenger { stock, hash: Hash::BLAKE3 })
            }
            Scheme::Keccak => {
                let stock = keccak_config(params, relation_digest).challenger();
                Box::new(ByteChallenger { stock, hash: Hash::KECCAK256 })
            }
            Scheme::Field => Box::new(FieldChallenger::new(config)?),
        };
        let mut transcript = Self { challenger, elements: Vec::new(), digests: Vec::new() };
        observe_protocol_params(&params, &mut transcript);
        Ok(transcript)
    }

    /// Observes a root that the verifier has already.
    pub fn observe_root(&mut self, root: &Digest) {
        self.challenger.observe_root(root);
    }

    pub fn send_root(&mut self, root: &Digest) {
        self.observe_root(root);
        self.hint_digest(root.as_bytes());
    }

    pub fn send(&mut self, values: &[QuadFelt]) {
        for value in coefficients(values) {
            self.observe(value);
            self.elements.push(value);
        }
    }

    pub fn sample(&mut self) -> QuadFelt {
        QuadFelt::from_basis_coefficients_fn(|_| self.challenger.sample())
    }

    pub fn sample_bits(&mut self, bits: u32) -> usize {
        self.challenger.sample_bits(bits as usize)
    }

    /// Sends a proof of work.
    pub fn grind(&mut self, grinder: &Grinder, bits: usize) {
        self.elements.push(self.challenger.grind(grinder, bits));
    }

    /// Adds numbers to the proof, and then zeros up to `width`. Nothing that is hinted is observed.
    pub fn hint_row(&mut self, numbers: &[u64], width: usize) {
        let end = self.elements.len() + width;
        self.elements.extend(numbers.iter().map(|&number| Felt::new_unchecked(number)));
        self.elements.resize(end, Felt::ZERO);
    }

    pub fn hint_digest(&mut self, digest: &[u8]) {
        self.digests.extend_from_slice(digest);
    }

    /// The proof as Miden encodes it: the heights, the elements and the digests, each list after its length.
    pub fn into_proof(self, log_heights: &[u8]) -> Vec<u8> {
        let length = |len: usize| (len as u64).to_le_bytes();
        let mut proof = [&length(log_heights.len()), log_heights, &length(self.elements.len())].concat();
        proof.extend(self.elements.iter().flat_map(|element| element.as_canonical_u64().to_le_bytes()));
        proof.extend(length(self.digests.len() / DIGEST_LEN));
        proof.extend(self.digests);
        proof
    }
}

impl CanObserve<Felt> for Transcript {
    fn observe(&mut self, value: Felt) {
        self.challenger.observe(value);
    }
}

/// The elements and the digests of an encoded proof of `tables` tables.
pub fn parts_of(proof: &[u8], tables: usize) -> Option<(Vec<u64>, &[[u8; DIGEST_LEN]])> {
    let (count, rest) = proof.get(WORD_LEN + tables..)?.split_first_chunk()?;
    let (elements, rest) = rest.split_at_checked(u64::from_le_bytes(*count) as usize * WORD_LEN)?;
    let numbers = elements.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
    Some((numbers, rest.get(WORD_LEN..)?.as_chunks().0))
}
