//! However a proof is changed, the verifier accepts only a true one.

#![no_main]

mod sample;

use hashgrove::{Proof, Verifier};
use sample::{Edit, TREES, assert_true, edited};

libfuzzer_sys::fuzz_target!(|case: (u8, [u8; 2], u64, Vec<Edit>)| {
    let (tree, indices, other_count, edits) = case;
    let tree = &TREES[usize::from(tree) % TREES.len()];
    let json = tree.open(&indices.map(|index| u64::from(index) % tree.leaf_count())).unwrap().to_json().unwrap();
    let Ok(proof) = Proof::read_json(&edited(json.as_bytes(), &edits)[..]) else { return };
    for count in [tree.leaf_count(), proof.leaf_count(), other_count] {
        if Verifier::new(tree.scheme(), tree.root(), count).unwrap().verify(&proof).is_ok()
            && (count == tree.leaf_count() || tree.scheme().name() == "sealed")
        {
            assert_true(&proof, tree);
        }
    }
});
