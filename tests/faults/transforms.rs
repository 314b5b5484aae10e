//! Transforms on cards with little memory, or little shared memory.

use hashgrove::{Device, Domain, Error, Field, Layout, Matrix, Pipeline, Result, RowOrder, Rows};

use common::random_elements;
use mock::Mock;

const FIELD: Field = Field::BabyBear;
const MIB: u64 = 1 << 20;

fn upload(pipeline: &mut Pipeline, log_height: u32, width: usize) -> Result<Matrix> {
    let words = random_elements(FIELD, 1, width << log_height);
    pipeline.upload(Rows::row_major(FIELD, &words, 1 << log_height, width), Layout::default())
}

fn extend(pipeline: &mut Pipeline, values: Matrix, log_blowup: u32, shift: u64) -> Result<Matrix> {
    let domain = |log_blowup| Domain::plonky3(FIELD, values.height().ilog2() + log_blowup);
    let from = domain(0)?;
    let to = domain(log_blowup)?.shifted(shift)?;
    pipeline.lde(values, from, to, RowOrder::BitReversed)
}

fn extension(device: &Device, log_height: u32, shift: u64) -> Vec<u8> {
    let job =
        |pipeline: &mut Pipeline| upload(pipeline, log_height, 1).and_then(|values| extend(pipeline, values, 1, shift));
    device.pipeline(job).unwrap().to_vec(Layout::default()).unwrap()
}

#[test]
fn an_extension_that_does_not_fit_names_the_bytes_and_the_pipeline_goes_on() {
    let _mock = Mock::take(&format!("memory={}", 4 * MIB));
    let smaller = Device::cuda(0).unwrap().pipeline(|pipeline| {
        let values = upload(pipeline, 14, 1)?;
        let outcome = extend(pipeline, values.clone(), 6, 31);
        assert!(
            matches!(outcome, Err(Error::OutOfMemory { needed, free: Some(_), .. }) if needed == 4 * MIB),
            "{outcome:?}"
        );
        extend(pipeline, values, 1, 31)
    });
    assert!(smaller.unwrap().to_vec(Layout::default()).unwrap() == extension(&Device::cpu(), 14, 31));
}

#[test]
fn a_matrix_that_nothing_shares_is_transformed_in_place() {
    let mock = Mock::take("");
    let job = |pipeline: &mut Pipeline| {
        let matrix = upload(pipeline, 6, 1024)?;
        pipeline.evaluate(matrix, Domain::plonky3(FIELD, 6)?, RowOrder::BitReversed)
    };
    Device::cuda(0).unwrap().pipeline(job).unwrap();
    assert!((256 << 10..300 << 10).contains(&mock.count("peak_bytes")), "{}", mock.report());
}

#[test]
fn tables_are_built_once_and_kept_within_a_sixteenth_of_the_card() {
    let mock = Mock::take(&format!("memory={}", 2 * MIB));
    let device = Device::cuda(0).unwrap();
    device.keep_memory(0);
    let launches = |shift| {
        let before = mock.count("launches");
        assert!(extension(&device, 10, shift) == extension(&Device::cpu(), 10, shift));
        mock.count("launches") - before
    };
    assert!(launches(2) > 3);
    assert_eq!(launches(2), 3, "the upload, one fused pass, and the return to natural order");
    // Each shift has a table of 16 KiB.
    assert!((3..30).all(|shift| launches(shift) > 3));
    assert!(mock.count("bytes") < 2 * MIB / 16 + 8192, "{}", mock.report());
}

#[test]
fn the_largest_tiles_fit_a_card_with_48_kib_of_shared_memory() {
    let _mock = Mock::take("shared=49152");
    let device = Device::cuda(0).unwrap();
    assert!(extension(&device, 10, 31) == extension(&Device::cpu(), 10, 31));
}
