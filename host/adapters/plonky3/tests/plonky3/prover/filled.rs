//! Proofs from fillers and from pinned memory.

use std::thread;

use hashgrove::fill::{Builder, Felt, Fill, Row, Shape};
use hashgrove::{Compiling, Data, Device, Error, Result};
use hashgrove_plonky3::{BatchProver, FilledBy, GpuConfig, MemoryPlan, PinnedTrace, Place, Prover, Trace, fillers};
use p3_baby_bear::BabyBear;
use p3_batch_stark::{ProverData, StarkInstance, prove_batch, verify_batch};
use p3_fri::FriParameters;
use p3_uni_stark::prove;

use super::refusals::assert_says;
use super::{HASH, bytes, peak_of, usual};
use crate::air::CubicAir;
use crate::run::Run;
use crate::{device, hiding};

/// With no grinding, a proof has the same bytes on any number of threads.
const FRI: FriParameters<()> = FriParameters { query_proof_of_work_bits: 0, ..super::FRI };
const AIR: CubicAir = CubicAir(harness::Shape { columns: 2, log_rows: 7 });

/// The trace of [`AIR`], from one input: its first row.
struct Cubic;

impl Fill for Cubic {
    type Input = [BabyBear; 2];

    fn words(inputs: &[Self::Input]) -> Data<'_> {
        fillers::words(inputs.as_flattened())
    }

    fn shape(&self) -> Shape {
        Shape::new(2).rows_per_input(1 << AIR.0.log_rows)
    }

    fn fill<B: Builder>(&self, row: &mut Row<B>) {
        let first = [0, 1].map(|column| fillers::input::<BabyBear, B>(row, column));
        let state = first.map(|cell| row.state::<Felt<B>>(cell));
        for (column, (cell, slot)) in state.into_iter().enumerate() {
            row.push(cell);
            row.carry(slot, cell.pow(3) + state[1 - column].0);
        }
    }
}

fn compiling(compiling: Compiling) -> Device {
    let device = device();
    device.set_compiling(compiling);
    device
}

#[test]
fn a_filler_and_a_pinned_trace_give_the_stock_bytes_on_every_device() -> Result<()> {
    let config = usual(&FRI);
    let (trace, result) = AIR.trace::<BabyBear>();
    let expected = bytes(&prove(&config, &AIR, trace.clone(), &[result]).unwrap());
    let filler = fillers::new::<BabyBear, _>(Cubic)?;
    let first_row = [[2, 3].map(BabyBear::new)];
    let filled_by = |by| cfg!(feature = "cuda").then_some(by);
    for (device, by) in [
        (compiling(Compiling::Always), filled_by(FilledBy::Gpu)),
        (compiling(Compiling::Never), filled_by(FilledBy::Cpu)),
        (Device::cpu(), None),
    ] {
        let prover = Prover::new(&device, &config, &FRI, &AIR, HASH)?;
        let (proof, report) = prover.prove_with_report(filler.trace(&first_row), &[result])?;
        assert!(bytes(&proof) == expected && report.filled_by == by, "{report}");
        let false_row = [[2, 4].map(BabyBear::new)];
        assert!(matches!(prover.prove_from(filler.trace(&false_row), &[result]), Err(Error::FalseTrace { .. })));
        assert_says(prover.prove_from(fillers::keccak::<BabyBear>()?.trace(&[]), &[result]), "has 2633 columns");

        let mut pinned = PinnedTrace::new(&device, 100, 3)?;
        assert_says(pinned.reshape(151, 2), "room for 300 cells");
        pinned.reshape(128, 2)?;
        pinned.copy_from_slice(&trace.values);
        assert!(bytes(&prover.prove_from(&pinned, &[result])?) == expected);
    }
    Ok(())
}

#[test]
fn a_batch_mixes_fillers_with_traces_under_every_plan_and_on_sixteen_threads() -> Result<()> {
    let config = usual(&FRI);
    let run = Run::<BabyBear>::new(&[5, 4])?;
    let Run { airs, public_values, .. } = &run;
    let matrices = run.matrices()?;
    let matrices = Vec::from_iter(&matrices);
    let instances = StarkInstance::new_multiple(airs, &matrices, public_values);
    let data = ProverData::from_instances(&config, &instances).unwrap();
    let expected = prove_batch(&config, &instances, &data).unwrap();
    verify_batch(&config, airs, &expected, public_values, &data.common).unwrap();
    let expected = postcard::to_allocvec(&expected);
    let mut bytes = PinnedTrace::new(&device(), 256, 1)?;
    bytes.fill(BabyBear::new(0));
    let traces = || run.traces().into_iter().take(3).chain([Trace::from(&bytes)]);

    let stock = BatchProver::new(&Device::cpu(), &config, &FRI, airs, &data, HASH)?;
    let (proof, report) = stock.prove_with_report(traces(), public_values)?;
    assert!(postcard::to_allocvec(&proof) == expected && report.place == Place::Stock);

    let device = compiling(Compiling::Always);
    let mut prover = BatchProver::new(&device, &config, &FRI, airs, &data, HASH)?.with_own_steps();
    let is_right = |prover: &BatchProver<_, _>| {
        postcard::to_allocvec(&prover.prove_from(traces(), public_values).unwrap()) == expected
    };
    thread::scope(|scope| (0..16).for_each(|_| _ = scope.spawn(|| assert!(is_right(&prover)))));
    for plan in MemoryPlan::ALL {
        prover = prover.with_plan(plan);
        assert!(is_right(&prover), "{plan:?}");
        let (_, peak) = peak_of(&device, || prover.prove_from(traces(), public_values))?;
        assert!(!cfg!(feature = "cuda") || prover.memory_needed_for(traces(), plan)? == peak, "{plan:?}");
    }
    assert_eq!(device.stats().cpu_fills, 0);
    Ok(())
}

#[test]
fn a_hiding_proof_takes_a_filler() -> Result<()> {
    let config = hiding::config(&FRI, 4);
    let (_, result) = AIR.trace::<BabyBear>();
    let prover = GpuConfig::new(&compiling(Compiling::Always), &config, &FRI, HASH)?.prover(&AIR)?.with_own_steps();
    let proof =
        prover.prove_from(fillers::new::<BabyBear, _>(Cubic)?.trace(&[[2, 3].map(BabyBear::new)]), &[result])?;
    p3_uni_stark::verify(&config, &AIR, &proof, &[result]).unwrap();
    Ok(())
}
