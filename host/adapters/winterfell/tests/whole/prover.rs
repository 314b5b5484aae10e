//! `Prover`, which has a device of its own and returns hashgrove's errors.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use hashgrove::{Device, Error, Field, MemoryPlan, Result, Rows};
use hashgrove_winterfell::{Place, Prover, Reason};
use tracing::span::{Attributes, Id};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use winter_prover::crypto::hashers::Blake3_256;
use winter_prover::math::FieldElement;
use winter_prover::math::fields::f128;
use winter_prover::{Prover as _, Trace};

use crate::air::F;
use crate::bytes::full_design;
use crate::provers::Witness;
use crate::varied::{Design, Quirk, Varied};
use crate::{Blake3, OPTIONS, gpu, on_one_thread, stock};

fn stock_proof(trace: &Varied<F>) -> winter_prover::Proof {
    on_one_thread(|| stock::<Blake3, _>(&OPTIONS).prove(trace.clone())).unwrap()
}

#[test]
fn our_own_steps_give_the_stock_bytes_on_the_cpu_under_every_plan() -> Result<()> {
    let stock = stock::<Blake3, _>(&OPTIONS);
    let trace = full_design(4).trace();
    for plan in MemoryPlan::ALL {
        let prover = Prover::new(&Device::cpu(), &stock).with_own_steps().with_plan(plan);
        let (proof, report) = prover.prove_with_report(trace.clone())?;
        assert!(proof == stock_proof(&trace), "{report}");
        assert_eq!((report.place, report.plan), (Place::Cpu, Some(plan)));
    }
    Ok(())
}

#[test]
fn rows_on_the_device_give_the_same_proof_and_a_false_row_is_found_there() -> Result<()> {
    let stock = stock::<Blake3, Varied<F>>(&OPTIONS);
    let trace = Design::default().trace::<F>();
    let mut words: Vec<u64> = trace.cells.columns().flatten().map(F::as_int).collect();
    let prove = |device: &Device, words: &[u64], trace: &Varied<F>| {
        let buffer = device.upload(words)?;
        let rows = Rows::column_major(Field::Goldilocks, &buffer, 16, 3);
        Prover::new(device, &stock).prove_rows(rows, trace.info().clone(), trace.public_inputs())
    };
    for (device, place) in [(gpu(), Place::Gpu), (Device::cpu(), Place::Cpu)] {
        let (proof, report) = prove(&device, &words, &trace)?;
        assert!(proof == stock_proof(&trace) && report.place == place, "{report}");
    }
    assert!(matches!(
        prove(&gpu(), &words, &Design { log_rows: 5, ..Design::default() }.trace()),
        Err(Error::Invalid(_))
    ));
    let with_aux = Design { width: 3, log_rows: 4, ..full_design(4) }.trace();
    assert!(matches!(prove(&gpu(), &words, &with_aux), Err(Error::Unsupported(_))));
    words[2 * 16 + 9] ^= 1;
    assert!(matches!(prove(&gpu(), &words, &trace), Err(Error::FalseTrace { row: 8, .. })));
    Ok(())
}

#[test]
fn a_false_transition_is_named_on_every_route() {
    let stock = stock::<Blake3, _>(&OPTIONS);
    let mut trace = Design::default().trace::<F>();
    trace.cells.set(2, 11, F::ONE);
    let new = |device| Prover::new(&device, &stock);
    for prover in [new(gpu()), new(Device::auto()), new(Device::cpu()), new(Device::cpu()).with_own_steps()] {
        let error = prover.prove(trace.clone()).unwrap_err().to_string();
        assert!(error.starts_with("the trace is false in row 10: transition constraint 2"), "{error}");
    }
}

#[test]
fn what_a_chosen_card_cannot_do_is_an_error_and_an_automatic_device_falls_back() -> Result<()> {
    let stock = stock::<Blake3, _>(&OPTIONS);
    let untraceable = Design { quirk: Quirk::Inverts, log_rows: 8, ..Design::default() }.trace::<F>();
    assert!(matches!(Prover::new(&gpu(), &stock).prove(untraceable.clone()), Err(Error::Unsupported(_))));
    let (proof, report) =
        on_one_thread(|| Prover::new(&Device::auto(), &stock).prove_with_report(untraceable.clone()))?;
    assert!(proof == stock_proof(&untraceable) && report.place == Place::Stock);
    assert!(matches!(report.reason, Reason::Unsupported(reason) if reason.contains("inverts")));

    let over_f128 = crate::stock::<Blake3_256<f128::BaseElement>, _>(&OPTIONS);
    assert!(matches!(Prover::new(&gpu(), &over_f128).prove(Design::default().trace()), Err(Error::Unsupported(_))));

    let trace = Design::default().trace::<F>();
    let small = gpu();
    small.limit_memory(1000);
    assert!(matches!(Prover::new(&small, &stock).prove(trace.clone()), Err(Error::OutOfMemory { .. })));
    for device in [gpu(), Device::auto(), Device::cpu()] {
        let prover = Prover::new(&device.cancelled_by(Arc::new(true.into())), &stock);
        assert!(matches!(prover.prove(trace.clone()), Err(Error::Cancelled)));
    }
    Ok(())
}

/// Counts the spans in which an AIR is traced, and those in which one is compiled.
struct SetUps(Arc<[AtomicUsize; 2]>);

impl<S: tracing::Subscriber> Layer<S> for SetUps {
    fn on_new_span(&self, span: &Attributes, _: &Id, _: Context<S>) {
        for (count, name) in self.0.iter().zip(["trace the AIR", "compile constraints"]) {
            count.fetch_add((span.metadata().name() == name).into(), Ordering::Relaxed);
        }
    }
}

#[test]
fn the_air_is_traced_and_compiled_again_only_when_its_constraints_change() {
    let stock = stock::<Blake3, _>(&OPTIONS);
    let prover = Prover::new(&gpu(), &stock);
    let counts = Arc::<[AtomicUsize; 2]>::default();
    // With one subscriber in the process, a span that another test's thread meets first stays disabled.
    let _second = tracing::Dispatch::new(tracing_subscriber::registry());
    let _subscriber = tracing::subscriber::set_default(tracing_subscriber::registry().with(SetUps(counts.clone())));
    for (log_rows, constant, expected) in
        [(4, 5, [1, 1]), (4, 5, [1, 1]), (6, 5, [1, 1]), (4, 6, [2, 2]), (4, 5, [3, 2])]
    {
        let trace = Design { log_rows, constant, ..Design::default() }.trace::<F>();
        assert!(prover.prove(trace.clone()).unwrap() == stock_proof(&trace));
        assert_eq!(counts.each_ref().map(|count| count.load(Ordering::Relaxed)), expected);
    }
}
