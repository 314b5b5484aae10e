//! Fillers that the driver compiles: when it does, and what happens if it fails.

use common::fillers::{Walk, walks};
use hashgrove::fill::Filler;
use hashgrove::{Compiling, Device, Field, Result};
use mock::Mock;

use crate::compiled::card;

/// `CUDA_ERROR_INVALID_VALUE`, after which the device works.
const PASSING: i32 = 1;
const FIELD: Field = Field::BabyBear;

/// Checks the trace of `count` inputs against its model, and tells whether the GPU filled it.
#[track_caller]
fn fills_on_gpu(device: &Device, count: usize) -> Result<bool> {
    let inputs = walks(count);
    let filling = Filler::new(FIELD, Walk(Walk::SHAPE))?.trace(&inputs);
    device.take_stats();
    let filled = device.pipeline(|pipeline| pipeline.fill(&filling))?;
    let found = [&filled.trace, &filled.counts[0].1];
    for (found, expected) in found.into_iter().zip(Walk::trace(FIELD, &inputs, filling.height(), false)) {
        assert!(found.to_vec(found.layout())? == expected.stored(found.layout()));
    }
    let stats = device.stats();
    assert_eq!(stats.gpu_fills + stats.cpu_fills, 1);
    Ok(stats.gpu_fills == 1)
}

#[test]
fn a_large_trace_starts_the_compiler_and_its_kernel_then_serves_every_size() -> Result<()> {
    let _mock = Mock::take("");
    let device = card(Compiling::InBackground);
    for _ in 0..2 {
        assert!(!fills_on_gpu(&device, 5)?, "a small trace compiles nothing");
        device.wait_for_compiler();
    }
    fills_on_gpu(&device, 3000)?;
    device.wait_for_compiler();
    assert!(fills_on_gpu(&device, 1)? && fills_on_gpu(&device, 100)?);
    Ok(())
}

#[test]
fn the_cpu_stays_in_charge_if_the_driver_refuses_or_miscompiles() -> Result<()> {
    for settings in ["refuses", "miscompiles"] {
        let mock = Mock::take(settings);
        let device = card(Compiling::Always);
        assert!(!fills_on_gpu(&device, 40)?, "{settings}");
        mock.configure("");
        assert!(!fills_on_gpu(&device, 40)?, "{settings}: the filler is not tried again");
    }
    Ok(())
}

#[test]
fn a_trace_takes_the_same_memory_either_way() {
    let _mock = Mock::take("");
    let [on_cpu, on_gpu] = [Compiling::Never, Compiling::Always].map(|compiling| {
        let device = card(compiling);
        assert_eq!(fills_on_gpu(&device, 300).unwrap(), compiling == Compiling::Always);
        device.take_peak_memory()
    });
    assert_eq!(on_cpu, on_gpu);
}

#[test]
fn any_call_may_fail() -> Result<()> {
    let mock = Mock::take("");
    let device = card(Compiling::Always);
    fills_on_gpu(&device, 5)?;
    mock.configure("");
    fills_on_gpu(&device, 5)?;
    let calls = mock.count("calls");
    let mut errors = 0;
    for call in 1..=calls {
        mock.configure(&format!("fail={call}:{PASSING}"));
        errors += u64::from(fills_on_gpu(&device, 5).is_err());
        assert_eq!(mock.count("misuses"), 0, "{}", mock.report());
        mock.configure("");
        assert!(fills_on_gpu(&device, 5)?, "after call {call}");
    }
    assert!(errors > calls / 2, "{errors} of {calls}");
    Ok(())
}

#[test]
fn a_secret_pipeline_leaves_no_input_on_the_card() -> Result<()> {
    const SECRET: u64 = 0x0fed_cba9_0000_0002;
    let inputs = [[1, SECRET as u32, (SECRET >> 32) as u32]; 50];
    let filling = Filler::new(FIELD, Walk(Walk::SHAPE))?.trace(&inputs);
    for is_secret in [true, false] {
        let mock = Mock::take(&format!("secret={SECRET}"));
        let device = card(Compiling::Always);
        device.pipeline(|pipeline| {
            if is_secret {
                pipeline.keep_secret();
            }
            pipeline.fill(&filling).map(drop)
        })?;
        assert_eq!(mock.count("secrets") == 0, is_secret);
    }
    Ok(())
}
