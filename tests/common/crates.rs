//! The byte hashes, by other crates.

use hashgrove::Hash;

fn of<D: sha2::Digest>(message: &[u8]) -> Vec<u8> {
    D::digest(message).to_vec()
}

pub fn blake2b(len: usize, key: &[u8], message: &[u8]) -> Vec<u8> {
    blake2b_simd::Params::new().hash_length(len).key(key).hash(message).as_bytes().to_vec()
}

/// The digest of `message`, unless no crate here has `hash`.
pub fn digest(hash: &Hash, message: &[u8]) -> Option<Vec<u8>> {
    Some(match hash.name() {
        "blake3" => blake3::hash(message).as_bytes().to_vec(),
        "blake2b-256" => blake2b(32, &[], message),
        "blake2b-512" => blake2b(64, &[], message),
        "sha1" => of::<sha1::Sha1>(message),
        "sha224" => of::<sha2::Sha224>(message),
        "sha256" | "plonky3-sha256-compress" => of::<sha2::Sha256>(message),
        "sha384" => of::<sha2::Sha384>(message),
        "sha512" => of::<sha2::Sha512>(message),
        "sha512-224" => of::<sha2::Sha512_224>(message),
        "sha512-256" => of::<sha2::Sha512_256>(message),
        "sha3-224" => of::<sha3::Sha3_224>(message),
        "sha3-256" => of::<sha3::Sha3_256>(message),
        "sha3-384" => of::<sha3::Sha3_384>(message),
        "sha3-512" => of::<sha3::Sha3_512>(message),
        "keccak256" => of::<sha3::Keccak256>(message),
        _ => return None,
    })
}
