//! Checks of the kernels over arrays.

use super::checker::{Checker, noise, refused_index};
use super::rows::around;
use crate::{Array, Data, Digest, Field, Hash, Integer, Result};

const CHUNK: usize = 1 << 10;
const TILE: usize = 256 * CHUNK;
/// The elements that [`VIEWS`] lie in.
const ELEMENTS: usize = 70 * 131;

/// The first element and the axes of some views, in elements: transposed, narrow, reversed, repeated and sparse ones.
const VIEWS: [(usize, &[(usize, isize)]); 8] = [
    (0, &[(131, 1), (70, 131)]),
    (1, &[(3000, 1), (3, 3000)]),
    (0, &[(3, 1), (3000, 3)]),
    (ELEMENTS - 1, &[(ELEMENTS, -1)]),
    (5, &[(2, 0), (4100, 2)]),
    (2, &[(4, 600), (3, 1), (2, -2), (150, 3)]),
    (0, &[(60, 131), (128, 1)]),
    (7, &[]),
];

fn views(data: Data<'_>, size: usize) -> Result<Vec<Array<'_>>> {
    let view = |(start, axes): (usize, &[(usize, isize)])| {
        let axes: Vec<_> = axes.iter().map(|&(len, stride)| (len, stride * size as isize)).collect();
        Array::new(data, start * size, size, &axes)
    };
    VIEWS.into_iter().map(view).collect()
}

fn joined(digests: Vec<Digest>) -> Vec<u8> {
    digests.iter().flat_map(Digest::as_bytes).copied().collect()
}

pub fn check_copies(checker: &mut Checker) -> Result<()> {
    for size in checker.quick_or_full(vec![2, 8], vec![1, 2, 3, 4, 8, 16]) {
        checker.compare_placed(
            format!("views of elements of {size} bytes"),
            &noise(None, ELEMENTS * size),
            |device, data| {
                let packed = views(data, size)?.into_iter().map(|view| device.pack(&view)?.to_vec());
                Ok(packed.collect::<Result<Vec<_>>>()?.concat())
            },
        )?;
    }
    checker.compare_placed("many views in one launch", &noise(None, ELEMENTS * 4), |device, data| {
        device.hash_arrays(Hash::SHA256, &views(data, 4)?).map(joined)
    })?;
    let integers = [(Integer::U32, 4), (Integer::I32, 4), (Integer::U64, 8), (Integer::I64, 8)];
    for (field, (integer, size)) in
        [Field::BabyBear, Field::Goldilocks].into_iter().flat_map(|field| integers.map(|it| (field, it)))
    {
        let mut words: Vec<_> = (0..300u64).flat_map(|i| (i * 6_700_417).to_le_bytes()[..size].to_vec()).collect();
        let what = format!("{integer:?} to {field}");
        checker.compare_placed(&what, &words, |device, data| device.to_elements(field, integer, data)?.to_vec())?;
        words[200 * size - 1] = 0x80;
        checker.compare_placed(what + ", with a top bit set", &words, |device, data| {
            refused_index(device.to_elements(field, integer, data))
        })?;
    }
    Ok(())
}

pub fn check_blake3(checker: &mut Checker) -> Result<()> {
    let mut lens = vec![0, 1, 64, 65, CHUNK, CHUNK + 1, 7 * CHUNK, TILE, 2 * TILE + 1];
    if checker.quick_or_full(false, true) {
        lens.extend([2 * CHUNK, 129 * CHUNK, TILE, 3 * TILE, 256 * TILE, 515 * TILE].into_iter().flat_map(around));
    }
    let bytes = noise(None, lens.iter().copied().max().unwrap_or(0));
    checker.compare_placed("arrays round the size of a chunk and of each tile", &bytes, |device, data| {
        let whole = lens.iter().map(|&len| Array::new(data, 0, len, &[]));
        let side = bytes.len().isqrt() / 2;
        let transposed = Array::new(data, 0, 4, &[(side, 4), (side, 4 * side as isize)]);
        let arrays =
            whole.chain([transposed]).chain(views(data, 2)?.into_iter().map(Ok)).collect::<Result<Vec<_>>>()?;
        device.hash_arrays(Hash::BLAKE3, &arrays).map(joined)
    })
}
