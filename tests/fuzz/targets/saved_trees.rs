//! However a saved tree is damaged, it gives an error or the proof that it gave before.

#![no_main]

mod sample;

use std::fs;
use std::sync::LazyLock;

use hashgrove::{Device, SavedTree, Tree};
use sample::{Edit, TREES, assert_true, edited};
use tempfile::NamedTempFile;

static FILES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| TREES.iter().map(saved).collect());

fn saved(tree: &Tree) -> Vec<u8> {
    let file = NamedTempFile::new().unwrap();
    let mut builder = Device::cpu().tree_builder(tree.scheme()).save_to(&file).unwrap();
    builder.push_leaves(&tree.level(0).unwrap()).unwrap();
    builder.finish().unwrap();
    fs::read(&file).unwrap()
}

libfuzzer_sys::fuzz_target!(|case: (u8, [u8; 2], Vec<Edit>)| {
    let which = usize::from(case.0) % TREES.len();
    let indices = case.1.map(|index| u64::from(index % 12));
    let edits = case.2;
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, edited(&FILES[which], &edits)).unwrap();
    if let Ok(proof) = SavedTree::load(&file).and_then(|saved| saved.open(&indices)) {
        assert_true(&proof, &TREES[which]);
    }
});
