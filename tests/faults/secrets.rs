//! A secret pipeline leaves nothing in device memory or in pinned buffers.

use hashgrove::{Device, Domain, Field, Layout, Result, RowOrder, Rows};
use mock::Mock;

/// `CUDA_ERROR_INVALID_VALUE`, after which the device works.
const PASSING: i32 = 1;
const SECRET: u64 = 0x1234_5678_0fed_cba9;

/// Sends the secret up and down, by the job's own pinned buffer and by the staging rings.
fn handle(device: &Device, is_secret: bool) -> Result<()> {
    device.pipeline(|pipeline| {
        if is_secret {
            pipeline.keep_secret();
        }
        for count in [4, 100_000] {
            let words = vec![SECRET; count];
            let matrix = pipeline.upload(Rows::row_major(Field::Goldilocks, &words, count, 1), Layout::default())?;
            pipeline.download(&matrix, &mut vec![0; 8 * count])?;
            let constant = matrix.slice(0..4)?;
            pipeline.lde(constant, Domain::winterfell(2)?, Domain::winterfell(3)?, RowOrder::Natural)?;
        }
        Ok(())
    })
}

#[test]
fn it_is_cleared_after_a_success_and_after_any_failed_call() {
    let mock = Mock::take("");
    let device = Device::cuda(0).unwrap();
    handle(&device, true).unwrap();
    mock.configure(&format!("secret={SECRET}"));
    handle(&device, true).unwrap();
    assert_eq!(mock.count("secrets"), 0);
    for call in 1..=mock.count("calls") {
        mock.configure(&format!("secret={SECRET} fail={call}:{PASSING}"));
        let outcome = handle(&device, true);
        assert_eq!([mock.count("secrets"), mock.count("misuses")], [0, 0], "{outcome:?}, {}", mock.report());
    }

    mock.configure(&format!("secret={SECRET}"));
    handle(&device, false).unwrap();
    assert!(mock.count("secrets") >= 3, "an ordinary pipeline leaves it on the card and in both kinds of buffer");
}
