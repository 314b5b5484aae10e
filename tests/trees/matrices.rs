//! Openings of trees over matrices of mixed heights, and against caps.

use hashgrove::{Device, Digest, Field, Hash, Rows, Scheme, Verifier};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::*;
use common::{devices, random_elements};

const FIELD: Field = Field::BabyBear;

/// A matrix that is 2^`shift` times shorter than the tallest, or some of its rows.
#[derive(Clone)]
struct Matrix {
    shift: u32,
    height: u64,
    width: usize,
    bytes: Vec<u8>,
}

impl Matrix {
    fn new(seed: u64, leaf_count: u64, shift: u32, width: usize) -> Self {
        let height = leaf_count.div_ceil(1 << shift);
        Self { shift, height, width, bytes: random_elements(FIELD, seed, height as usize * width) }
    }

    fn row(&self, index: u64) -> &[u8] {
        &self.bytes[index as usize * 4 * self.width..][..4 * self.width]
    }

    fn rows(&self) -> Rows<'_> {
        Rows::row_major(FIELD, &self.bytes, self.bytes.len() / 4 / self.width, self.width)
    }

    fn opened(&self, indices: &[u64]) -> Self {
        Self { bytes: indices.iter().flat_map(|index| self.row(index >> self.shift)).copied().collect(), ..*self }
    }
}

fn with_heights(matrices: &[Matrix]) -> Vec<(u64, Rows<'_>)> {
    matrices.iter().map(|matrix| (matrix.height, matrix.rows())).collect()
}

/// Plonky3's rules, one node at a time.
fn node(hash: &Hash, matrices: &[Matrix], leaf_count: u64, level: u32, index: u64) -> Digest {
    if index >= leaf_count.div_ceil(1 << level) {
        return digest([0; 32]);
    }
    let rows: Vec<_> = matrices.iter().filter(|matrix| matrix.shift == level).map(|matrix| matrix.row(index)).collect();
    let own = hash.hash(&rows.concat()).unwrap();
    if level == 0 {
        return own;
    }
    let [left, right] = [0, 1].map(|side| node(hash, matrices, leaf_count, level - 1, 2 * index + side));
    let parent = hash.merge(&left, &right).unwrap();
    if rows.is_empty() { parent } else { hash.merge(&parent, &own).unwrap() }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn mixed_heights_verify_and_a_changed_row_does_not(
        hash in select(vec![Hash::POSEIDON2_BABYBEAR_16, Hash::BLAKE3]),
        count in 1..50u64,
        shapes in vec((0..7u32, 1..11usize), 0..4),
        cap_height in 0..4u32,
        picks in vec(any::<u64>(), 1..8),
        at in any::<Index>(),
    ) {
        let depth = count.next_power_of_two().ilog2();
        let cap_level = depth.saturating_sub(cap_height);
        let shapes = (0..).zip(shapes.into_iter().chain([(0, 3)]));
        let matrices: Vec<_> = shapes.map(|(i, (shift, width))| Matrix::new(i, count, shift.min(cap_level), width)).collect();
        let indices: Vec<_> = picks.iter().map(|pick| pick % count).collect();
        let opened: Vec<_> = matrices.iter().map(|matrix| matrix.opened(&indices)).collect();
        let mut forged = opened.clone();
        let bytes = &mut at.get_mut(&mut forged).bytes;
        let element = at.index(bytes.len() / 4);
        bytes[4 * element] ^= 1;

        let scheme = Scheme::plonky3(&hash);
        let unit = if hash.field().is_some() { 1 } else { 4 };
        let widths: Vec<_> = matrices.iter().map(|matrix| unit * matrix.width as u64).collect();
        let by_root = Verifier::new(&scheme, node(&hash, &matrices, count, depth, 0), count)?.with_widths(&widths);
        for device in devices() {
            let tree = device.commit_matrices(&hash, &matrices.iter().map(Matrix::rows).collect::<Vec<_>>())?;
            let by_cap = Verifier::with_cap(&scheme, &tree.cap(cap_height)?, count)?.with_widths(&widths);
            for (verifier, proof) in [(&by_root, tree.open(&indices)?), (&by_cap, tree.open_to_cap(&indices, cap_height)?)] {
                verifier.verify_matrices(&proof, &indices, &with_heights(&opened))?;
                assert_rejected(verifier.verify_matrices(&proof, &indices, &with_heights(&forged)));
            }
        }
    }
}

#[test]
fn a_longer_row_of_a_matrix_is_rejected() {
    let row = |words: &'static [u32]| Rows::row_major(FIELD, words, 1, words.len());
    let tall = Rows::row_major(FIELD, &[1u32, 2, 3, 4], 2, 2);
    let tree = Device::cpu().commit_matrices(Hash::POSEIDON2_BABYBEAR_16, &[tall, row(&[5])]).unwrap();
    let proof = tree.open(&[1]).unwrap();
    let verify = |widths: &[u64], tall, short| {
        verifier(&tree).with_widths(widths).verify_matrices(&proof, &[1], &[(2, row(tall)), (1, row(short))])
    };
    verify(&[2, 1], &[3, 4], &[5]).unwrap();
    assert_rejected(verify(&[2, 1], &[3, 4, 0], &[5]));
    assert_rejected(verify(&[2, 1], &[3, 4], &[5, 0]));
    assert_invalid(verify(&[], &[3, 4], &[5]), "0 widths for 2 matrices");
    assert_invalid(verify(&[2], &[3, 4], &[5]), "1 widths for 2 matrices");
}

#[test]
fn every_cap_of_every_scheme_anchors_its_own_leaves() {
    for scheme in varied_schemes(11).into_iter().filter(|scheme| scheme.name() != "sealed") {
        let tree = Device::cpu().tree(&scheme, &leaves(&scheme, 1, 11)).unwrap();
        for (height, index) in (0..6).flat_map(|height| (0..11).map(move |index| (height, index))) {
            let mut cap = tree.cap(height).unwrap();
            let proof = tree.open_to_cap(&[index], height).unwrap();
            Verifier::with_cap(&scheme, &cap, 11).unwrap().verify(&proof).unwrap();
            let above = index as usize >> tree.depth().saturating_sub(height);
            cap[above] = flipped(cap[above], 0);
            assert_rejected(Verifier::with_cap(&scheme, &cap, 11).unwrap().verify(&proof));
        }
    }
}

#[test]
fn a_wrong_shape_is_an_error_with_its_numbers() {
    let scheme = Scheme::plonky3(Hash::BLAKE3);
    let matrices = [Matrix::new(1, 8, 0, 2), Matrix::new(2, 8, 2, 2)];
    let tree = Device::cpu().commit_matrices(scheme.hash(), &matrices.each_ref().map(Matrix::rows)).unwrap();
    let proof = tree.open(&[5]).unwrap();
    let [tall, short] = matrices.map(|matrix| matrix.opened(&[5]));
    let verify = |matrices: &[(u64, Rows)]| verifier(&tree).verify_matrices(&proof, &[5], matrices);
    verify(&[(8, tall.rows()), (2, short.rows())]).unwrap();
    assert_rejected(verify(&[(8, tall.rows())]));
    assert_rejected(verify(&[(8, tall.rows()), (4, short.rows())]));
    assert_invalid(verify(&[(8, tall.rows()), (3, short.rows())]), "matrix 1 has 3 rows");
    assert_invalid(verify(&[(2, short.rows())]), "no matrix has 8 rows");
    assert_invalid(verify(&[(8, tall.opened(&[0, 0]).rows())]), "2 messages or rows for 1 indices");

    let above_cap = Verifier::with_cap(&scheme, &tree.cap(2).unwrap(), 8).unwrap();
    assert_invalid(above_cap.verify_matrices(&proof, &[5], &[(8, tall.rows()), (2, short.rows())]), "k at most 1");
    assert_invalid(Verifier::with_cap(&scheme, &[tree.root(); 3], 8), "no level of a tree of 8 leaves has 3 nodes");
    assert_invalid(tree.save(tempfile::tempdir().unwrap().path().join("tree")), "mixed heights");
}
