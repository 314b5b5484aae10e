//! The memory plans: their bytes, and how close their estimates come.

use hashgrove::Error;
use hashgrove_winterfell::{MemoryPlan, counts, device, memory_needed};
use winter_air::BatchingMethod::Linear;
use winter_prover::{FieldExtension, ProofOptions};

use crate::air::{CubicTrace, F};
use crate::bytes::full_design;
use crate::harness::Shape;
use crate::provers::Witness;
use crate::{Blake3, OPTIONS, assert_on_gpu, assert_stock_bytes, gpu, on_one_thread, stock, take};

/// Gives the estimate and the peak of each plan. A limit of 5% more than its estimate makes `prove` choose it.
fn measure(trace: &impl Witness<BaseField = F>, options: &ProofOptions) -> [[u64; 2]; 3] {
    [MemoryPlan::Fastest, MemoryPlan::Cosets, MemoryPlan::Least].map(|plan| {
        let (_turn, needed) = (take(gpu()), memory_needed(&stock::<Blake3, _>(options), trace, plan).unwrap());
        device().limit_memory(needed + needed / 20);
        assert_on_gpu::<Blake3>(trace, options);
        assert_eq!(counts().with_less_memory, u64::from(plan != MemoryPlan::Fastest), "{plan:?}");
        [needed, device().take_peak_memory()]
    })
}

#[test]
fn each_plan_has_the_same_bytes_and_an_estimate_within_a_tenth() {
    // Below 2 MiB a block is rounded up to a power of two, so these widths are powers of two.
    let plain = ProofOptions::new(9, 8, 0, FieldExtension::None, 8, 31, Linear, Linear);
    let cases = [
        measure(&CubicTrace::new(Shape { columns: 16, log_rows: 13 }, 0), &plain),
        measure(&CubicTrace::new(Shape { columns: 32, log_rows: 12 }, 8), &OPTIONS.with_partitions(4, 8)),
        measure(&CubicTrace::new(Shape { columns: 2, log_rows: 13 }, 0), &OPTIONS),
        measure(&full_design(12).trace(), &OPTIONS),
    ];
    assert!(cases.as_flattened().iter().all(|&[needed, peak]| needed.abs_diff(peak) <= peak / 10), "{cases:?}");
}

#[test]
fn below_the_least_plan_the_stock_prover_takes_over_and_the_bytes_are_named() {
    let (_turn, trace) = (take(gpu()), full_design(6).trace::<F>());
    let least = memory_needed(&stock::<Blake3, _>(&OPTIONS), &trace, MemoryPlan::Least).unwrap();
    device().limit_memory(least / 2);
    on_one_thread(|| assert_stock_bytes::<Blake3, _>(&trace, &OPTIONS));
    assert!(matches!(device().fallback_reason(), Some(&Error::OutOfMemory { needed, .. }) if needed == least));
    assert_eq!(counts().after_failure, 1);
}
