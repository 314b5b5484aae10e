//! Rearranging and transforming matrices.

use super::checker::{Checker, matrix, noise, refused_index, spoil};
use super::field::edge_words;
use super::trees::every_node;
use crate::{Device, Domain, Encoding, Field, Hash, Layout, Major, Matrix, Pipeline, Result, RowOrder, Rows};

/// What every card gives a block without being asked.
const LEAST_SHARED_BYTES: u32 = 48 << 10;

pub fn check_rearrange(checker: &mut Checker, field: Field) -> Result<()> {
    let full = [(1, 1), (2, 5000), (37, 65), (64, 67), (4096, 1), (8192, 5), (1 << 14, 130)];
    for &(height, width) in checker.quick_or_full(&[(64, 67), (1024, 3)][..], &full) {
        let mut words = noise(Some(field), height * width * field.element_len());
        let order = if height.is_power_of_two() { RowOrder::BitReversed } else { RowOrder::Natural };
        let rows = Layout::default();
        let columns = Layout::default().major(Major::Column);
        for (stored, read) in [(rows, rows.order(order)), (columns, rows.order(order)), (rows, columns.order(order))] {
            let stored = stored.encoding(Encoding::Montgomery);
            checker.compare_placed(
                format!("{height} by {width}, {stored:?} to {read:?}"),
                &words,
                |device, data| {
                    let rows = Rows::row_major(field, data, height, width);
                    device.pipeline(|pipeline| pipeline.upload(rows, stored))?.to_vec(read)
                },
            )?;
        }
        spoil(field, &mut words, height * width / 2 * field.element_len());
        checker.compare(format!("{height} by {width}, with a word out of range"), |device| {
            refused_index(
                device.pipeline(|pipeline| pipeline.upload(Rows::row_major(field, &words, height, width), rows)),
            )
        })?;
    }
    Ok(())
}

/// Runs the plans for this card, and then those for a card with the least shared memory.
pub fn check_transforms(checker: &mut Checker, field: Field) -> Result<()> {
    // These heights reach every kernel. The others reach every sequence of passes.
    let quick = [(3, 5), (6, 33), (7, 3), (8, 17), (10, 9), (11, 1)];
    let full: Vec<_> = (0..=22).map(|log_height| (log_height, (300 >> (log_height / 2)) | 1)).collect();
    for &(log_height, width) in checker.quick_or_full(&quick[..], &full) {
        check_shape(checker, field, log_height, width)?;
    }
    check_edges(checker, field)?;
    let shapes = checker.quick_or_full(&[(10, 9)][..], &[(10, 33), (17, 5), (20, 3)]);
    checker.choosing(
        |choices| choices.shared_bytes = LEAST_SHARED_BYTES,
        |checker| shapes.iter().try_for_each(|&(log_height, width)| check_shape(checker, field, log_height, width)),
    )
}

/// Sparse columns of edge words. The first factors of a transform on a subgroup are 1, so those words meet in the sums,
/// and take the carries that random ones do not.
fn check_edges(checker: &mut Checker, field: Field) -> Result<()> {
    let edges: Vec<_> = edge_words(field).into_iter().filter(|&word| word < field.modulus()).collect();
    for (log_height, width) in [6, 8].map(|log| (log, checker.quick_or_full(16, 1 << 14))) {
        let picks = noise(None, width << log_height);
        let word = |&pick: &u8| edges.get(usize::from(pick) / 2).unwrap_or(&0).to_le_bytes();
        let words: Vec<_> = picks.iter().flat_map(|pick| word(pick).into_iter().take(field.element_len())).collect();
        checker.compare(format!("the NTT of 2^{log_height} edge words"), |device| {
            let result = device.pipeline(|pipeline| {
                let matrix =
                    pipeline.upload(Rows::row_major(field, &words, 1 << log_height, width), Layout::default())?;
                pipeline.evaluate(matrix, Domain::plonky3(field, log_height)?, RowOrder::BitReversed)
            })?;
            result.to_vec(result.layout())
        })?;
    }
    Ok(())
}

/// Extends and hashes in bands: with a last band that is whole, and one that adds less than a block.
pub fn check_bands(checker: &mut Checker, hash: &Hash) -> Result<()> {
    let field = hash.field().unwrap_or(Field::BabyBear);
    let full = [(6, 33, 16), (0, 16, 16), (3, 64, 16), (12, 299, 48), (15, 100, 32)];
    for &(log_height, width, band_width) in checker.quick_or_full(&full[..2], &full) {
        let domains = [Domain::plonky3(field, log_height)?, Domain::plonky3(field, log_height + 1)?.shifted(7)?];
        let mut words = noise(Some(field), (width * field.element_len()) << log_height);
        let commit = |device: &Device, words: &[u8], layout| {
            device.pipeline(|pipeline| {
                let rows = Rows::row_major(field, words, 1 << log_height, width);
                let (matrix, tree) = pipeline.commit_lde_in_bands(hash, rows, layout, domains, Some(band_width))?;
                Ok((matrix, pipeline.wait(tree)?))
            })
        };
        let what = format!("2^{log_height} by {width}, in bands of {band_width}");
        for layout in [Encoding::Canonical, Encoding::Montgomery].map(|encoding| Layout::default().encoding(encoding)) {
            checker.compare(format!("{what}, to {layout:?}"), |device| {
                let (matrix, tree) = commit(device, &words, layout)?;
                Ok([matrix.to_vec(matrix.layout())?, every_node(&tree)?].concat())
            })?;
        }
        checker.compare(format!("{what}, from pinned memory"), |device| {
            let mut pinned = device.pinned_buffer(words.len())?;
            pinned.copy_from_slice(&words);
            let rows = Rows::row_major(field, &pinned[..], 1 << log_height, width);
            let whole = device.pipeline(|pipeline| pipeline.upload(rows, Layout::default()))?;
            let (matrix, tree) = commit(device, &pinned, Layout::default())?;
            Ok([whole.to_vec(whole.layout())?, matrix.to_vec(matrix.layout())?, every_node(&tree)?].concat())
        })?;
        let last = words.len() - field.element_len();
        spoil(field, &mut words, last);
        checker.compare(format!("{what}, with a word out of range"), |device| {
            refused_index(commit(device, &words, Layout::default()))
        })?;
    }
    Ok(())
}

fn check_shape(checker: &mut Checker, field: Field, log_height: u32, width: usize) -> Result<()> {
    let subgroup = Domain::plonky3(field, log_height)?;
    let order = RowOrder::BitReversed;
    let coset = subgroup.shifted(5)?;
    let larger = Domain::plonky3(field, log_height + 1)?.shifted(7)?;
    type Transform<'a> = &'a dyn Fn(&mut Pipeline, Matrix) -> Result<Matrix>;
    let transforms: [(&str, Transform); 4] = [
        ("the NTT", &|pipeline, matrix| pipeline.evaluate(matrix, subgroup, order)),
        ("the NTT to a larger coset", &|pipeline, matrix| pipeline.evaluate(matrix, larger, order)),
        ("the inverse NTT", &|pipeline, matrix| pipeline.interpolate(matrix, coset, order)),
        ("the LDE", &|pipeline, matrix| pipeline.lde(matrix, coset, larger, order)),
    ];
    transforms.into_iter().try_for_each(|(name, transform)| {
        checker.compare(format!("{name} of 2^{log_height} by {width}"), |device: &Device| {
            let result = device.pipeline(|pipeline| {
                let input = matrix(pipeline, field, [1 << log_height, width], Layout::default())?;
                transform(pipeline, input)
            })?;
            result.to_vec(result.layout())
        })
    })
}
