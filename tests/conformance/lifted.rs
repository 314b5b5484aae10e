//! Lifted trees, against models that hash each leaf from its start.

use common::matrices::{Plain, layouts};
use common::{assert_invalid, devices};
use hashgrove::{Device, Error, Field, Hash, Layout, Result, Tree};

use crate::{elements, models, oracle, values};

const FIELD: Field = Field::Goldilocks;

/// With every row filled up to whole blocks, a sponge's leaf is its plain hash of all of them.
fn leaf(hash: &Hash, rows: &[&[u64]]) -> Vec<u8> {
    let aligned = |alignment: usize| {
        let padded = |row: &&[u64]| [row, &vec![0; row.len().next_multiple_of(alignment) - row.len()][..]].concat();
        Vec::from_iter(rows.iter().flat_map(padded))
    };
    match hash.name() {
        "eidos" => elements(FIELD, models::eidos(0x0b01, aligned(8).len(), &aligned(8))),
        "poseidon2-goldilocks-12" => oracle::hash(hash, &elements(FIELD, aligned(8))),
        "plonky3-keccak" => oracle::hash(hash, &elements(FIELD, aligned(17))),
        _ => rows
            .iter()
            .fold(vec![0; 32], |state, row| oracle::hash(hash, &[state, elements(FIELD, row.to_vec())].concat())),
    }
}

fn commit(device: &Device, hash: &Hash, matrices: &[Plain], layouts: &[Layout]) -> Result<Tree> {
    let matrices =
        Vec::from_iter(matrices.iter().zip(layouts.iter().cycle()).map(|(it, &layout)| it.upload(device, layout)));
    device.pipeline(|pipeline| {
        let tree = pipeline.commit_lifted(hash, &Vec::from_iter(&matrices))?;
        pipeline.wait(tree)
    })
}

#[test]
fn each_leaf_takes_the_repeating_rows_of_every_matrix() {
    let shapes: [&[[usize; 2]]; 4] =
        [&[[1, 1]], &[[8, 8]], &[[1, 7], [2, 9], [2, 16], [16, 17], [16, 18]], &[[2, 124], [4, 125], [256, 3]]];
    let hashes = Vec::from_iter(Hash::all().filter(|hash| hash.lifted_alignment().is_some()));
    assert_eq!(hashes.len(), 4);
    for device in devices() {
        for (hash, (case, shapes)) in hashes.iter().flat_map(|hash| shapes.iter().enumerate().map(move |it| (hash, it)))
        {
            let matrices = Vec::from_iter(
                (0..).zip(*shapes).map(|(seed, &[height, width])| Plain::random(FIELD, height, width, seed)),
            );
            let row =
                |matrix: &Plain, index: usize| matrix.numbers.chunks(matrix.width).cycle().nth(index).unwrap().to_vec();
            let leaves = (0..shapes[shapes.len() - 1][0]).map(|index| {
                let rows = Vec::from_iter(matrices.iter().map(|matrix| row(matrix, index)));
                leaf(hash, &Vec::from_iter(rows.iter().map(Vec::as_slice)))
            });
            let tree = commit(&device, hash, &matrices, &layouts()[case..]).unwrap();
            for (level, expected) in (0..).zip(oracle::levels(hash, leaves.collect(), None)) {
                assert_eq!(
                    values(FIELD, &tree.level(level).unwrap()),
                    values(FIELD, &expected.concat()),
                    "{hash}, {shapes:?}"
                );
            }
        }
    }
}

#[test]
fn what_cannot_be_lifted_is_refused() {
    let commit = |hash: Hash, field, heights: &[usize]| {
        let matrices = Vec::from_iter(heights.iter().map(|&height| Plain::random(field, height, 2, 0)));
        commit(&Device::cpu(), &hash, &matrices, &[Layout::default()])
    };
    assert_invalid(commit(Hash::EIDOS, FIELD, &[]), "no matrix");
    assert_invalid(commit(Hash::EIDOS, FIELD, &[4, 2]), "from the shortest to the tallest");
    assert_invalid(commit(Hash::EIDOS, FIELD, &[3]), "not 3");
    assert!(matches!(commit(Hash::SHA256, FIELD, &[2]), Err(Error::Unsupported(text)) if text.contains("eidos")));
    assert!(matches!(commit(Hash::BLAKE3, Field::BabyBear, &[2]), Err(Error::Unsupported(_))));
}
