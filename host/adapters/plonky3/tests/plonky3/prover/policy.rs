//! What a proof reports, hashgrove's steps without a card, and cancelling.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hashgrove::{Device, Error, Field, Result, Rows};
use hashgrove_plonky3::{GpuChallenger, GpuDft, GpuMmcs, GpuPcs, MemoryPlan, Place, Prover, Reason};
use p3_baby_bear::BabyBear;
use p3_challenger::GrindingChallenger;
use p3_commit::Mmcs;
use p3_dft::{NaiveDft, TwoAdicSubgroupDft};
use p3_fri::FriParameters;
use p3_matrix::dense::RowMajorMatrix;
use p3_uni_stark::{StarkConfig, StarkGenericConfig, prove};

use super::{FRI, HASH, bytes, on_one_thread, stock_bytes, usual};
use crate::random_air::{NextRow, RandomAir};
use crate::{device, stock};

#[test]
fn our_own_steps_give_the_stock_bytes_on_the_cpu_under_every_plan() -> Result<()> {
    let fri = FriParameters { log_blowup: 2, ..FRI };
    let config = usual(&fri);
    let air = RandomAir { periods: vec![2, 8], preprocessed: Some((16, NextRow::All)), ..RandomAir::default() };
    let (trace, public_values) = air.trace(4, 0);
    let expected = stock_bytes(&config, &air, 4, 0);
    for device in [Device::cpu(), Device::auto_on(99)] {
        let mut prover = Prover::new(&device, &config, &fri, &air, HASH)?.with_own_steps();
        for plan in MemoryPlan::ALL {
            prover = prover.with_plan(plan);
            let (proof, report) = prover.prove_with_report(&trace, &public_values)?;
            assert!(bytes(&proof) == expected, "{report}");
            assert_eq!((report.place, report.plan, report.reason), (Place::Cpu, Some(plan), Reason::Chosen));
        }
        assert_eq!((prover.counts().on_cpu, prover.counts().without_gpu), (3, 0));
    }
    Ok(())
}

#[test]
fn each_proof_says_where_it_was_made_and_why() -> Result<()> {
    let config = usual(&FRI);
    let air = RandomAir::default();
    let report = |device: Device, log_height| {
        let (trace, public_values) = air.trace(log_height, 0);
        Ok::<_, Error>(Prover::new(&device, &config, &FRI, &air, HASH)?.prove_with_report(&trace, &public_values)?.1)
    };
    assert_eq!(report(Device::auto(), 2)?.reason, Reason::TooSmall);
    let on_cpu = report(Device::cpu(), 2)?;
    assert_eq!(on_cpu.to_string(), "made by the stock prover: the CPU back end was chosen; it has no GPU");
    assert_eq!((on_cpu.place, on_cpu.plan), (Place::Stock, None));
    if cfg!(feature = "cuda") {
        let on_gpu = report(device(), 2)?;
        assert_eq!(on_gpu.to_string(), "made on the GPU under the plan Fastest, with interpreted constraints");
        assert_eq!(
            (on_gpu.place, on_gpu.plan, on_gpu.reason),
            (Place::Gpu, Some(MemoryPlan::Fastest), Reason::Fastest)
        );
    }
    Ok(())
}

#[test]
fn a_proof_that_is_cancelled_while_it_runs_is_an_error_and_the_next_is_made() -> Result<()> {
    let config = usual(&FRI);
    let air = RandomAir::default();
    let (trace, public_values) = air.trace::<BabyBear>(8, 0);
    for device in [device(), Device::auto(), Device::cpu()] {
        let flag = Arc::new(AtomicBool::new(false));
        let device = device.cancelled_by(flag.clone());
        let prover = Prover::new(&device, &config, &FRI, &air, HASH)?;
        let prover = if device.gpu_info().is_ok() { prover } else { prover.with_own_steps() };
        // The proof has begun by the time that it reads its trace.
        let cancelling = Rows::from_fn(Field::BabyBear, 256, 8, |_, _| {
            flag.store(true, Ordering::Relaxed);
            Ok(())
        });
        assert!(matches!(prover.prove_rows(cancelling, &public_values), Err(Error::Cancelled)));
        assert!(matches!(prover.prove(&trace, &public_values), Err(Error::Cancelled)));
        assert!(matches!(Prover::new(&device, &config, &FRI, &air, HASH), Err(Error::Cancelled)));
        assert_eq!(prover.counts(), Default::default());
        flag.store(false, Ordering::Relaxed);
        assert!(bytes(&prover.prove(&trace, &public_values)?) == stock_bytes(&config, &air, 8, 0));
    }
    Ok(())
}

#[test]
fn the_parts_finish_on_a_cancelled_device_unless_they_can_return_the_error() -> Result<()> {
    let flag = Arc::new(AtomicBool::new(false));
    let device = device().cancelled_by(flag.clone());
    let config = usual(&FRI);
    let mmcs = GpuMmcs::new(&device, stock::babybear_16(1), HASH)?;
    let column: Vec<_> = (0..16).map(BabyBear::new).collect();
    let (_, tree) = mmcs.commit_vec(column.clone());
    let mut challenger = GpuChallenger::new(&device, config.initialise_challenger(), HASH)?;
    let over_pcs = StarkConfig::new(GpuPcs::new(&device, config.pcs().clone(), &FRI, HASH)?, challenger.clone());
    flag.store(true, Ordering::Relaxed);

    assert!(matches!(mmcs.try_commit(vec![RowMajorMatrix::new_col(column.clone())]), Err(Error::Cancelled)));
    let (stock_cap, stock_tree) = stock::babybear_16(1).commit_vec(column.clone());
    assert_eq!(mmcs.commit_vec(column.clone()).0, stock_cap);
    assert_eq!(mmcs.open_batch(5, &tree).opening_proof, stock::babybear_16(1).open_batch(5, &stock_tree).opening_proof);
    assert_eq!(GpuDft::new(&device).lde(column.clone(), 1), NaiveDft.lde(column, 1));
    assert_eq!(challenger.grind(8), on_one_thread(|| config.initialise_challenger().grind(8)));
    let air = RandomAir::default();
    let (trace, public_values) = air.trace(3, 0);
    let proof = prove(&over_pcs, &air, trace, &public_values).unwrap();
    assert!(postcard::to_allocvec(&proof).unwrap() == stock_bytes(&config, &air, 3, 0));
    Ok(())
}
