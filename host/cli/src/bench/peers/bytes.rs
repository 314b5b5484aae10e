//! The peers for byte hashes. A crate that hashes many messages at once is preferred.

use std::array::from_fn;
use std::borrow::Cow;

use blake2b_simd::many::{HashManyJob, hash_many};
use hashgrove::Hash;
use p3_keccak::{Keccak256Hash, KeccakF, VECTOR_LEN};
use p3_sha256::{Sha256, Sha256Compress};
use p3_symmetric::{CryptographicHasher, PaddingFreeSponge, PseudoCompressionFunction};

use super::{Code, Peer, Word, little_endian};

const GRAIN: usize = 256;

impl Word for u8 {
    fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
        bytes.into()
    }
}

pub fn peer(hash: &Hash) -> Option<Peer<u8>> {
    let sha256_lanes = Some(<Sha256 as CryptographicHasher<u8, _>>::LANES);
    Some(match hash.name() {
        // `p3-blake3` runs the `blake3` crate's vector code on many messages, for which `blake3` has no API.
        "blake3" => new("p3-blake3", None, batched(p3_blake3::Blake3)),
        "blake2b-256" => new("blake2b_simd", None, blake2b::<32>),
        "blake2b-512" => new("blake2b_simd", None, blake2b::<64>),
        "sha1" => new("sha1", None, one_by_one::<sha1::Sha1>),
        "sha224" => new("sha2", None, one_by_one::<sha2::Sha224>),
        "sha256" => new("p3-sha256", sha256_lanes, batched(Sha256)),
        "sha384" => new("sha2", None, one_by_one::<sha2::Sha384>),
        "sha512" => new("sha2", None, one_by_one::<sha2::Sha512>),
        "sha512-224" => new("sha2", None, one_by_one::<sha2::Sha512_224>),
        "sha512-256" => new("sha2", None, one_by_one::<sha2::Sha512_256>),
        "sha3-224" => new("sha3", None, one_by_one::<sha3::Sha3_224>),
        "sha3-256" => new("sha3", None, one_by_one::<sha3::Sha3_256>),
        "sha3-384" => new("sha3", None, one_by_one::<sha3::Sha3_384>),
        "sha3-512" => new("sha3", None, one_by_one::<sha3::Sha3_512>),
        "keccak256" => new("p3-keccak", Some(VECTOR_LEN), batched(Keccak256Hash)),
        "plonky3-keccak" => new("p3-keccak", Some(VECTOR_LEN), keccak_sponge),
        "plonky3-sha256-compress" => {
            Peer { merge: Some(Box::new(sha256_compress)), ..new("p3-sha256", sha256_lanes, batched(Sha256)) }
        }
        _ => return None,
    })
}

fn new(name: &'static str, lanes: Option<usize>, hash: impl Fn(&[u8], usize, &mut [u8]) + Sync + 'static) -> Peer<u8> {
    Peer { code: Code { name, lanes }, grain: GRAIN, hash: Box::new(hash), merge: None }
}

fn one_by_one<D: sha2::Digest>(messages: &[u8], len: usize, digests: &mut [u8]) {
    for (message, digest) in
        messages.chunks_exact(len).zip(digests.chunks_exact_mut(size_of::<sha2::digest::Output<D>>()))
    {
        digest.copy_from_slice(&D::digest(message));
    }
}

fn batched(hasher: impl CryptographicHasher<u8, [u8; 32]>) -> impl Fn(&[u8], usize, &mut [u8]) {
    move |messages, _, digests| hasher.hash_many(messages, digests.as_chunks_mut().0)
}

fn blake2b<const LEN: usize>(messages: &[u8], len: usize, digests: &mut [u8]) {
    let mut parameters = blake2b_simd::Params::new();
    parameters.hash_length(LEN);
    let mut jobs: Vec<_> = messages.chunks_exact(len).map(|message| HashManyJob::new(&parameters, message)).collect();
    hash_many(&mut jobs);
    for (job, digest) in jobs.iter().zip(digests.as_chunks_mut::<LEN>().0) {
        digest.copy_from_slice(job.to_hash().as_bytes());
    }
}

fn sha256_compress(pairs: &[u8], _: usize, parents: &mut [u8]) {
    Sha256Compress.compress_many(pairs.as_chunks().0.as_chunks().0, parents.as_chunks_mut().0);
}

/// Hashes one message in each vector lane. Spare lanes repeat the last message.
fn keccak_sponge(messages: &[u8], len: usize, digests: &mut [u8]) {
    let sponge = PaddingFreeSponge::<_, 25, 17, 4>::new(KeccakF);
    for (messages, digests) in messages.chunks(VECTOR_LEN * len).zip(digests.chunks_mut(VECTOR_LEN * 32)) {
        let lanes: [_; VECTOR_LEN] = from_fn(|lane| &messages[(lane * len).min(messages.len() - len)..][..len]);
        let words = sponge.hash_iter((0..len).step_by(8).map(|at| lanes.map(|message| little_endian(&message[at..]))));
        for (i, word) in digests.as_chunks_mut().0.iter_mut().enumerate() {
            *word = words[i % 4][i / 4].to_le_bytes();
        }
    }
}
