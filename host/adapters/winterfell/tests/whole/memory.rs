//! The memory plans: their bytes, and that `memory_needed` is their peak.

use harness::Shape;
use hashgrove::Error;
use hashgrove_winterfell::{MemoryPlan, Prover, counts, device, memory_needed};
use winter_air::BatchingMethod::Linear;
use winter_prover::{FieldExtension, ProofOptions};

use crate::air::{CubicTrace, F};
use crate::bytes::full_design;
use crate::provers::{Witness, contest};
use crate::{Blake3, OPTIONS, assert_on_gpu, assert_stock_bytes, gpu, on_one_thread, stock, take};

/// Proves under each plan, and gives its peak.
fn peaks(trace: &impl Witness<BaseField = F>, options: &ProofOptions) -> [u64; 3] {
    let (expected, _) = on_one_thread(&contest::<Blake3, _>(trace.clone(), options.clone()).stock).unwrap();
    let stock = stock::<Blake3, _>(options);
    MemoryPlan::ALL.map(|plan| {
        let device = gpu();
        let prover = Prover::new(&device, &stock).with_plan(plan);
        assert!(prover.prove(trace.clone()).unwrap().to_bytes() == expected, "{plan:?}");
        let peak = device.take_peak_memory();
        assert_eq!(prover.memory_needed(trace, plan).unwrap(), peak, "{plan:?}");
        peak
    })
}

#[test]
fn each_plan_has_the_same_bytes_and_needs_exactly_its_peak() {
    let plain = ProofOptions::new(9, 8, 0, FieldExtension::None, 8, 31, Linear, Linear);
    let cubic = ProofOptions::new(20, 2, 7, FieldExtension::Cubic, 2, 3, Linear, Linear);
    let lean = [
        peaks(&CubicTrace::new(Shape { columns: 16, log_rows: 11 }, 0), &plain),
        peaks(&CubicTrace::new(Shape { columns: 31, log_rows: 9 }, 8), &OPTIONS.with_partitions(4, 8)),
        peaks(&full_design(9).trace(), &OPTIONS),
    ];
    assert!(lean.iter().all(|peaks| peaks.is_sorted_by(|faster, leaner| leaner < faster)), "{lean:?}");
    peaks(&CubicTrace::new(Shape { columns: 2, log_rows: 4 }, 1), &cubic);
}

#[test]
fn a_limit_chooses_the_plan_and_below_the_least_the_stock_prover_takes_over() {
    let trace = full_design(8).trace::<F>();
    let needed = |plan| memory_needed(&stock::<Blake3, _>(&OPTIONS), &trace, plan).unwrap();
    for plan in MemoryPlan::ALL {
        let _turn = take(gpu());
        device().limit_memory(needed(plan));
        assert_on_gpu::<Blake3>(&trace, &OPTIONS);
        assert_eq!(counts().with_less_memory, u64::from(plan != MemoryPlan::Fastest), "{plan:?}");
    }
    let _turn = take(gpu());
    let least = needed(MemoryPlan::Least);
    device().limit_memory(least - 1);
    on_one_thread(|| assert_stock_bytes::<Blake3, _>(&trace, &OPTIONS));
    assert!(matches!(device().fallback_reason(), Some(&Error::OutOfMemory { needed, .. }) if needed == least));
    assert_eq!(counts().after_failure, 1);
}
