//! Checks of nonce hashing, searches, grinding and Autolykos.
//!
//! The host checks each candidate that a kernel reports, so the remaining risk is a missed hit. These targets are easy,
//! which gives many hits and so many chances to see one missed.

use std::fmt::Display;
use std::ops::ControlFlow;

use super::checker::{Checker, noise};
use super::rows::block_len;
use crate::autolykos::Puzzle;
use crate::{Device, Field, Hash, Hit, Nonces, Result, Search, Target, Template};

/// Enough nonces for the `search` kernel to be chosen, and to end inside one of its blocks.
const LONG_RANGE: u64 = (1 << 14) + 131;

/// Every hit, and then the lowest alone.
fn hits<'a>(device: &Device, search: impl Fn() -> Search<'a>) -> Result<Vec<u8>> {
    let hits: Vec<Hit> = device.find_all(search())?.into_iter().chain(device.find_lowest(search())?).collect();
    Ok(hits.iter().flat_map(|hit| hit.nonce.to_le_bytes()).collect())
}

fn compare_hits<'a>(checker: &mut Checker, what: impl Display, search: impl Fn() -> Search<'a>) -> Result<()> {
    checker.compare(what, |device| hits(device, &search))
}

pub fn check_templates(checker: &mut Checker, hash: &Hash) -> Result<()> {
    let block = block_len(hash);
    // Each is a length, an offset and a width. The first nonce is in one block, and the second spans two. The full
    // scope adds each block boundary and alignment.
    let mut shapes = vec![(48, 37, 8), (2 * block + 9, block - 2, 4)];
    if checker.quick_or_full(false, true) {
        shapes.extend([(4, 0, 4), (47, 39, 8), (40, 6, 4), (76, 39, 4), (80, 76, 4), (block + 20, block + 1, 8)]);
        shapes.extend([17, 16, 9, 8, 1, 0].map(|short| (block - short, block - short - 8, 8)));
        shapes.extend([(block + 3, block - 5, 8), (3000, 1022, 4), (3000, 2990, 8)]);
    }
    for (len, offset, width) in shapes {
        let template = Template::new(hash, &noise(None, len), offset, width)?;
        // An 8-byte range crosses 2^32, to carry into the high word. A 4-byte range ends at the last nonce.
        let nonces = |count| Nonces::counted((1 << 32) - if width == 8 { count / 2 } else { count }, count);
        let what = format!("nonces of {width} bytes at {offset} in {len}");
        checker.compare(format!("the digests of {what}"), |device| {
            device.hash_nonces(&template, nonces(131))?.to_bytes()
        })?;
        // One target depends on the first word of the digest, and the other on the third word.
        let first_word =
            (Target::below(&vec![0x08; hash.digest_len()]), if len < 2 * block { LONG_RANGE } else { 300 });
        for (target, count) in [first_word, (Target::zero_mask(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 5]), 131)] {
            compare_hits(checker, format!("the hits among {count} {what}"), || {
                template.search(&target).nonces(nonces(count))
            })?;
        }
    }
    for field in checker.quick_or_full(&[Field::BabyBear][..], &Field::ALL) {
        let template = Template::new(hash, &noise(None, 40), 32, field.element_len())?.in_montgomery_form(*field)?;
        compare_hits(checker, format!("the last {field} nonces"), || {
            template.search(&Target::leading_zeros(2)).nonces(field.modulus() - 131..)
        })?;
    }
    let template = Template::new(hash, &noise(None, 48), 40, 8)?;
    let (bits, count) = checker.quick_or_full((5, 200), (15, 1 << 18));
    compare_hits(checker, "rare hits among the last nonces", || {
        template.search(&Target::leading_zeros(bits)).nonces(u64::MAX - count..)
    })
}

pub fn check_grinding(checker: &mut Checker, hash: &Hash) -> Result<()> {
    let (Some(field), Some(permutation)) = (hash.field(), &hash.routines().permutation) else { return Ok(()) };
    let words: Vec<u64> = bytemuck::pod_collect_to_vec(&noise(None, 8 * permutation.width));
    let state: Vec<_> = words.iter().map(|word| word % field.modulus()).collect();
    let count = checker.quick_or_full(131, 1031);
    for lane in (0..state.len()).step_by(checker.quick_or_full(state.len() - 1, 1)) {
        let first = if lane % 2 == 0 { 0 } else { field.modulus() - count };
        compare_hits(checker, format!("grinding lane {lane}"), || {
            Search::permutation(hash, &state, lane, state.len() - 1 - lane, 3).nonces(Nonces::counted(first, count))
        })?;
    }
    Ok(())
}

pub fn check_autolykos(checker: &mut Checker) -> Result<()> {
    let count = checker.quick_or_full(131, 4099);
    for size in checker.quick_or_full(vec![1, 131], vec![1, 2, 127, 128, 129, 1000, 1 << 12, 70_001]) {
        let puzzle = Puzzle::at(614_400 + size).with_table_size(size)?;
        checker.compare(format!("a table of {size} elements, and the hits over it"), |device| {
            let table = device.autolykos_table(puzzle, |_| ControlFlow::Continue(()))?;
            // Read three elements directly. The searches below depend on the others.
            let mut results = [table.element(0)?, table.element(size / 2)?, table.element(size - 1)?].concat();
            for (len, first) in [(32, (1 << 32) - count / 2), (0, 0), (121, u64::MAX - (count - 1))] {
                let message = noise(None, len);
                let nonces = Nonces::counted(first, count);
                let search = || table.search(puzzle.height(), &message, &Target::leading_zeros(3)).nonces(nonces);
                results.extend(hits(device, search)?);
            }
            Ok(results)
        })?;
    }
    Ok(())
}
