//! Uploading, rearranging, sharing and committing matrices, and the rules of a pipeline.

use hashgrove::{Encoding, Error, Field, Hash, Layout, Major, Matrix, Result, RowOrder, Rows};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use common::matrices::{FIELDS, Plain, layouts};
use common::{assert_invalid, devices};

const REVERSED: RowOrder = RowOrder::BitReversed;

#[test]
fn every_layout_becomes_every_other() {
    for (device, field) in devices().iter().flat_map(|device| FIELDS.map(|field| (device, field))) {
        let plain = Plain::random(field, 64, 67, 1);
        for (from, to) in layouts().into_iter().flat_map(|from| layouts().into_iter().map(move |to| (from, to))) {
            let matrix = plain.upload(device, from);
            let matrix = device.pipeline(|pipeline| pipeline.rearrange(matrix, to)).unwrap();
            assert_eq!(matrix.layout(), to);
            plain.assert_is(&matrix, &format!("from {from:?}"));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// The input has padding, and lies on the host or at any byte of a buffer.
    #[test]
    fn any_rows_can_be_uploaded_and_rearranged(
        field in select(&FIELDS[..]),
        (height, width) in prop_oneof![(1..70usize, 1..140usize), (1..5000usize, 1..6usize), (1..5usize, 1..5000usize)],
        (given, stored, read) in (select(layouts()), select(layouts()), select(layouts())),
        padding in 0..3usize,
        offset in proptest::option::of(0..9usize),
    ) {
        let has_order = stored.order == REVERSED || read.order == REVERSED;
        let plain = Plain::random(field, if has_order { height.next_power_of_two() } else { height }, width, 2);
        let given = given.order(stored.order);
        let size = field.element_len();
        let run = if given.major == Major::Row { width } else { plain.height() };
        let runs = plain.stored(given).chunks(run * size).collect::<Vec<_>>().join(&vec![0xff; padding * size][..]);
        for device in devices() {
            let buffer = device.upload(&[&vec![0xff; offset.unwrap_or(0)], &runs[..]].concat())?;
            let data = offset.map_or(Ok((&runs).into()), |offset| buffer.slice(offset..buffer.len()))?;
            let matrix = device.pipeline(|pipeline| pipeline.upload(plain.rows(data, given).stride(run + padding), stored))?;
            plain.assert_is(&matrix, "the upload");
            prop_assert!(matrix.to_vec(read)? == plain.stored(read));
        }
    }
}

#[test]
fn rows_from_a_callback_are_uploaded_in_several_pieces() -> Result<()> {
    let plain = Plain::random(Field::BabyBear, 1001, 601, 3);
    let bytes = plain.stored(Layout::default());
    let row_len = 4 * plain.width;
    let rows = Rows::from_fn(plain.field, plain.height(), plain.width, |range, out| {
        assert!(out.as_ptr().cast::<u64>().is_aligned());
        out.copy_from_slice(&bytes[range.start * row_len..range.end * row_len]);
        Ok(())
    });
    for device in devices() {
        let matrix = device.pipeline(|pipeline| pipeline.upload(rows.clone(), Layout::default()))?;
        assert!(matrix.to_vec(Layout::default())? == bytes);
    }
    Ok(())
}

#[test]
fn a_word_past_the_modulus_is_refused_if_canonical_and_otherwise_reduced() -> Result<()> {
    for (device, field) in devices().iter().flat_map(|device| FIELDS.map(|field| (device, field))) {
        let bytes = |words: [u64; 6]| words.map(|word| word.to_le_bytes()[..field.element_len()].to_vec()).concat();
        let words = bytes([1, 2, 3, field.modulus() + 5, 4, field.modulus()]);
        for (rows, row) in [(Rows::row_major(field, &words, 3, 2), 1), (Rows::column_major(field, &words, 3, 2), 0)] {
            let outcome = device.pipeline(|pipeline| pipeline.upload(rows, Layout::default()));
            assert!(matches!(outcome, Err(Error::NotCanonical { index, .. }) if index == row), "{outcome:?}");
        }
        for encoding in [Encoding::Unreduced, Encoding::Montgomery] {
            let rows = Rows::row_major(field, &words, 3, 2);
            let layout = Layout::default().encoding(encoding);
            let matrix = device.pipeline(|pipeline| pipeline.upload(rows.encoding(encoding), layout))?;
            assert_eq!(matrix.to_vec(layout)?, bytes([1, 2, 3, 5, 4, 0]));
        }
    }
    Ok(())
}

#[test]
fn a_commitment_has_the_nodes_of_the_same_rows_on_the_host() -> Result<()> {
    let tall = Plain::random(Field::KoalaBear, 64, 9, 4);
    let short = Plain::random(Field::KoalaBear, 8, 20, 5);
    for (device, layout) in devices().iter().flat_map(|device| layouts().into_iter().map(move |l| (device, l))) {
        for hash in [Hash::POSEIDON2_KOALABEAR_16, Hash::BLAKE3] {
            let canonical = Layout::default().order(layout.order);
            let bytes = [tall.stored(canonical), short.stored(canonical)];
            let rows = [tall.rows(&bytes[0], canonical), short.rows(&bytes[1], canonical)];
            let tree = device.pipeline(|pipeline| {
                let matrices = [pipeline.upload(rows[0].clone(), layout)?, pipeline.upload(rows[1].clone(), layout)?];
                let tree = pipeline.commit(&hash, &[matrices[0].rows(), matrices[1].rows()])?;
                pipeline.wait(tree)
            })?;
            assert_eq!(tree.root(), hashgrove::Device::cpu().commit_matrices(&hash, &rows)?.root(), "{layout:?}");
        }
    }
    Ok(())
}

#[test]
fn what_shares_the_memory_of_a_consumed_matrix_is_unchanged() -> Result<()> {
    let plain = Plain::random(Field::Goldilocks, 8, 3, 6);
    let montgomery = Layout::default().encoding(Encoding::Montgomery);
    let part = Plain { numbers: plain.numbers[6..15].to_vec(), ..plain };
    for device in devices() {
        let whole = plain.upload(&device, Layout::default());
        let convert = |matrix: Matrix| device.pipeline(|pipeline| pipeline.rearrange(matrix, montgomery)).unwrap();
        let slice = whole.slice(1..8)?.slice(1..4)?;
        let reshaped = whole.reshape(12)?;
        plain.assert_is(&convert(whole), "the whole");
        Plain { width: 12, ..plain.clone() }.assert_is(&convert(reshaped), "other rows");
        part.assert_is(&slice, "a slice");
        part.assert_is(&convert(slice), "a slice that nothing shares");
    }
    Ok(())
}

#[test]
fn a_bad_shape_is_refused_at_the_call_and_the_pipeline_goes_on() -> Result<()> {
    let field = Field::BabyBear;
    let words = [1u32; 24];
    let layout = Layout::default();
    let rows = |height, width| Rows::row_major(field, &words, height, width);
    devices().iter().try_for_each(|device| {
        device.pipeline(|pipeline| {
            assert_invalid(pipeline.upload(rows(0, 3), layout), "0 by 3");
            assert_invalid(pipeline.upload(rows(3, 0), layout), "3 by 0");
            assert_invalid(pipeline.upload(rows(5, 5), layout), "need 100 bytes, but the data has 96");
            assert_invalid(pipeline.upload(rows(2, 4).partitioned(2), layout), "partitions");
            assert_invalid(pipeline.upload(rows(6, 4), layout.order(REVERSED)), "power of two of rows, not 6");
            let endless = Rows::from_fn(field, 1 << 55, 9, |_, _| Ok(()));
            assert!(matches!(pipeline.upload(endless, layout), Err(Error::OutOfMemory { .. })));

            let six = pipeline.upload(rows(6, 4), layout)?;
            let eight = pipeline.upload(rows(8, 3), layout.order(REVERSED))?;
            assert_invalid(pipeline.rearrange(six.clone(), layout.order(REVERSED)), "not 6");
            assert_invalid(pipeline.download(&six, &mut [0; 95]), "96 bytes, but there is room for 95");
            assert_invalid(six.slice(4..7), "4..7");
            assert_invalid(six.slice(2..2), "empty");
            assert_invalid(eight.slice(2..6), "not 2..6");
            assert_invalid(six.reshape(5), "24 elements do not make whole rows of 5");
            assert_invalid(six.reshape(0), "rows of 0");
            assert_invalid(eight.reshape(4), "not 6");
            let columns = pipeline.rearrange(six, layout.major(Major::Column))?;
            assert_invalid(columns.slice(0..1), "row-major");
            assert_invalid(columns.reshape(2), "row-major");
            let mut out = [0; 96];
            pipeline.download(&columns, &mut out)?;
            assert_eq!(out, bytemuck::cast_slice::<_, u8>(&words));
            Ok(())
        })
    })
}

#[test]
fn a_matrix_is_refused_outside_its_running_pipeline_and_after_that_has_failed() {
    let rows = Rows::row_major(Field::BabyBear, &[1u32; 8], 4, 2);
    let layout = Layout::default();
    for device in devices() {
        let assert_refused = |matrix: &Matrix, reason| {
            assert_invalid(matrix.to_vec(layout), reason);
            assert_invalid(device.commit(Hash::BLAKE3, matrix.rows()), reason);
            assert_invalid(device.pipeline(|other| other.upload(matrix.rows(), layout)), reason);
            assert_invalid(device.pipeline(|other| other.commit(Hash::BLAKE3, &[matrix.rows()]).map(drop)), reason);
        };
        let mut escaped = None;
        let outcome = device.pipeline(|pipeline| {
            assert_refused(escaped.insert(pipeline.upload(rows.clone(), layout)?), "still running");
            Err::<(), _>(Error::Cancelled)
        });
        assert!(matches!(outcome, Err(Error::Cancelled)));
        assert_refused(&escaped.unwrap(), "a pipeline that failed");
    }
}

#[test]
#[cfg_attr(not(feature = "cuda"), ignore = "needs the cuda feature")]
fn a_matrix_of_another_device_is_refused() {
    let plain = Plain::random(Field::BabyBear, 4, 2, 7);
    let devices = devices();
    for (ours, theirs) in [(&devices[0], &devices[1]), (&devices[1], &devices[0])] {
        let matrix = plain.upload(theirs, Layout::default());
        let outcome = ours.pipeline(|pipeline| pipeline.rearrange(matrix, Layout::default().order(REVERSED)));
        assert_invalid(outcome, "another device");
    }
}

#[test]
fn columns_of_matrices_in_any_layouts_are_joined() -> Result<()> {
    for (device, field) in devices().iter().flat_map(|device| FIELDS.map(|field| (device, field))) {
        let left = Plain::random(field, 128, 7, 8);
        let right = Plain::random(field, 128, 3, 9);
        let rows = left.numbers.chunks(7).zip(right.numbers.chunks(3));
        let expected =
            Plain { field, width: 7, numbers: rows.flat_map(|(l, r)| [&l[4..], r, &l[1..2]].concat()).collect() };
        for (first, second) in layouts().into_iter().zip(layouts().into_iter().cycle().skip(3)) {
            let left = left.upload(device, first);
            let right = right.upload(device, second);
            let joined = device.pipeline(|pipeline| pipeline.join(&[(&left, 4..7), (&right, 0..3), (&left, 1..2)]))?;
            assert_eq!(joined.layout(), first.major(Major::Row));
            expected.assert_is(&joined, &format!("{first:?}, {second:?}"));
        }
        let [left, short] = [left, Plain::random(field, 4, 7, 1)].map(|plain| plain.upload(device, Layout::default()));
        device.pipeline(|pipeline| {
            assert_invalid(pipeline.join(&[]), "no matrix");
            assert_invalid(pipeline.join(&[(&left, 0..1), (&short, 0..1)]), "matrix 1 has 4 rows");
            assert_invalid(pipeline.join(&[(&left, 6..8)]), "6..8");
            assert_invalid(pipeline.join(&[(&left, 2..2)]), "empty");
            Ok(())
        })?;
    }
    Ok(())
}
