//! Joining parts, compared with trees that are built whole.

use hashgrove::{Device, Error, Hash, Messages, Part, Scheme};
use proptest::prelude::*;

use crate::support::*;
use common::pat;

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn joined_parts_give_the_whole_root((scheme, count) in scheme_and_count(1..200), level in 0..8u32) {
        let cpu = Device::cpu();
        let leaves = leaves(&scheme, 2, count);
        let whole = cpu.tree(&scheme, &leaves)?;
        let of_parts = if scheme.name() == "ssz" { &Scheme::SSZ } else { &scheme };
        let runs = leaves.chunks(scheme.hash().digest_len() << level);
        let parts: Vec<_> = runs.map(|run| cpu.tree(of_parts, run)?.part()).collect::<Result<_, _>>()?;
        let joined = Part::join(&parts)?;
        if *of_parts == scheme {
            prop_assert_eq!((joined.root(), &joined), (whole.root(), &whole.part()?));
        }
        if scheme.name() != "sealed" {
            let bare: Vec<_> = parts.iter().map(|part| (part.root(), part.leaf_count())).collect();
            prop_assert_eq!(scheme.join(&bare)?, whole.root());
        }
    }
}

#[test]
fn parts_that_make_no_tree_are_refused() {
    let join = |counts: &[u64]| Scheme::SSZ.join(&counts.iter().map(|&n| (digest([1; 32]), n)).collect::<Vec<_>>());
    join(&[4, 2, 2, 8, 13]).unwrap();
    assert_invalid(join(&[3, 1]), "part 0 has 3 leaves");
    assert_invalid(join(&[4, 5]), "a multiple of 8, not at leaf 4");
    assert_invalid(join(&[4, 0]), "part 1 has no leaves");
    assert_invalid(join(&[1 << 63, 1 << 63]), "too large");
    assert_invalid(join(&[u64::MAX]), "too large");
    assert_invalid(Scheme::SSZ.join(&[(digest([1; 20]), 1)]), "32 bytes, not 20");
    assert_invalid(Scheme::SSZ.with_limit(3).unwrap().join(&[(digest([1; 32]), 4)]), "limit of 3");
}

#[test]
fn parts_of_different_trees_are_refused() {
    let part = |scheme: Scheme, len| Device::cpu().commit(scheme, Messages::fixed(&vec![1u8; 2 * len], len))?.part();
    let first = part(Scheme::sealed(Hash::PLONKY3_KECCAK), 8).unwrap();
    for (other, cause) in [
        (part(Scheme::sealed(Hash::PLONKY3_KECCAK), 9), "rows of 9 bytes"),
        (part(Scheme::sealed(Hash::BLAKE3), 8), "part 1 is a sealed tree of blake3"),
        (part(Scheme::plain(Hash::PLONKY3_KECCAK), 8), "part 1 is a plain tree"),
    ] {
        assert_invalid(Part::join(&[first.clone(), other.unwrap()]), cause);
    }
    assert!(matches!(Part::join(&[]), Err(Error::NoLeaves)));
    assert_invalid(first.scheme().join(&[(first.root(), 2)]), "Part::join");
    assert_invalid(part(Scheme::OPENZEPPELIN, 8), "sorts all its leaves");
    let list = Scheme::SSZ.with_limit(4).unwrap();
    assert_invalid(Device::cpu().tree(list, &pat(64)).unwrap().part(), "whole list");
}
