//! Small trees, and edits of what is made from them: random bytes alone would not get past a header.

use std::sync::LazyLock;

use hashgrove::{Device, Hash, Proof, Scheme, Tree};

/// A tree of 11 leaves in each scheme.
pub static TREES: LazyLock<[Tree; 7]> = LazyLock::new(|| {
    let leaves = Vec::from_iter(0..44u64);
    let ssz = Scheme::SSZ.with_limit(64).unwrap().with_length(11).unwrap();
    let pieces = Scheme::BITTORRENT_V2.with_piece_length(16 << 10).unwrap();
    let sealed = Scheme::sealed(Hash::BLAKE3);
    [sealed, Hash::BLAKE3.into(), Hash::RP64_256.into(), Scheme::RFC6962, Scheme::BITCOIN, pieces, ssz]
        .map(|scheme| Device::cpu().tree(scheme, &leaves).unwrap())
});

/// Where to cut, how many bytes, and what takes their place.
pub type Edit<'a> = (u16, u8, &'a [u8]);

pub fn edited(original: &[u8], edits: &[Edit]) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for &(at, len, replacement) in edits {
        let start = usize::from(at) % (bytes.len() + 1);
        bytes.splice(start..bytes.len().min(start + usize::from(len)), replacement.iter().copied());
    }
    bytes
}

/// Asserts that `proof` is the one that `tree` gives for its indices.
pub fn assert_true(proof: &Proof, tree: &Tree) {
    let honest = tree.open(proof.indices()).unwrap();
    assert_eq!((proof.leaves(), proof.nodes()), (honest.leaves(), honest.nodes()));
}
