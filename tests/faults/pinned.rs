//! Uploads from the caller's pinned memory.

use common::random_elements;
use hashgrove::{Device, Error, Field, Layout, Result, Rows};
use mock::Mock;

const FIELD: Field = Field::BabyBear;
const WIDTH: usize = 100;

fn round_trip(device: &Device, words: &[u8]) -> Result<Vec<u8>> {
    let rows = Rows::row_major(FIELD, words, words.len() / 4 / WIDTH, WIDTH);
    device.pipeline(|pipeline| pipeline.upload(rows, Layout::default()))?.to_vec(Layout::default())
}

#[test]
fn rows_cross_in_one_copy_and_the_buffer_can_be_written_again_at_once() -> Result<()> {
    let mock = Mock::take("");
    let device = Device::cuda(0)?;
    let words = random_elements(FIELD, 0, 20_000 * WIDTH);
    let mut buffer = device.pinned_buffer(words.len() + 8)?;
    assert!(buffer.iter().all(|&byte| byte == 0));
    buffer[8..].copy_from_slice(&words);
    let copies_of = |words: &[u8]| {
        mock.configure("");
        let rows = Rows::row_major(FIELD, words, 20_000, WIDTH);
        let matrix = device.pipeline(|pipeline| pipeline.upload(rows, Layout::default())).unwrap();
        (matrix, mock.calls("cuMemcpyHtoDAsync_v2"))
    };
    assert!(copies_of(&words).1 > 3);
    let (matrix, copies) = copies_of(&buffer[8..]);
    buffer.fill(0);
    assert!(matrix.to_vec(Layout::default())? == words);
    assert_eq!(copies, 1);
    Ok(())
}

#[test]
fn a_buffer_serves_another_card_and_the_cpu_and_outlives_its_device() -> Result<()> {
    let _mock = Mock::take("cards=2");
    let words = random_elements(FIELD, 0, 1000 * WIDTH);
    let mut buffer = Device::cuda(0)?.pinned_buffer(words.len())?;
    buffer.copy_from_slice(&words);
    for device in [Device::cuda(0)?, Device::cuda(1)?, Device::cpu()] {
        assert!(round_trip(&device, &buffer)? == words);
    }
    Ok(())
}

#[test]
fn too_large_a_buffer_is_an_error_and_an_empty_one_is_not() -> Result<()> {
    let _mock = Mock::take("");
    for device in [Device::cuda(0)?, Device::cpu()] {
        assert!(matches!(device.pinned_buffer(usize::MAX), Err(Error::OutOfMemory { .. })));
        assert!(device.pinned_buffer(0)?.is_empty());
    }
    Ok(())
}
