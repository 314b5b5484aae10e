//! The memory plans: their bytes, and that `memory_needed` is their peak.

#![cfg(feature = "cuda")]

use hashgrove::{Device, Error, Hash, Result};
use hashgrove_plonky3::{BatchProver, MemoryPlan, Place, Prover, Reason};
use p3_baby_bear::BabyBear;
use p3_batch_stark::ProverData;
use p3_blake3::Blake3;
use p3_challenger::SerializingChallenger32;
use p3_fri::FriParameters;

use super::batches::with_traces;
use super::{FRI, HASH, bytes, on_one_thread, peak_of, stock_bytes, usual};
use crate::random_air::{NextRow, RandomAir};
use crate::random_batch::{Kind, LookupAir};
use crate::{device, stock};

#[test]
fn each_plan_has_the_same_bytes_and_needs_exactly_its_peak() -> Result<()> {
    let narrow = RandomAir { free: 1, derived: 1, degree: 2, terms: 1, ..RandomAir::default() };
    let preprocessed = Some((1 << 9, NextRow::All));
    let wide = RandomAir { free: 59, derived: 2, preprocessed, periods: vec![4], ..RandomAir::default() };
    let fri = FriParameters { log_blowup: 3, max_log_arity: 3, ..FRI };
    for (air, log_height, cap_height) in [(&narrow, 11, 0), (&wide, 9, 2), (&wide, 9, 5)] {
        let challenger = SerializingChallenger32::<BabyBear, _>::from_hasher(vec![], Blake3);
        let (config, _) = stock::config::<BabyBear, 4, _, _>(stock::blake3::<BabyBear>(cap_height), challenger, &fri);
        let expected = stock_bytes(&config, air, log_height, 0);
        let (trace, public_values) = air.trace(log_height, 0);
        let mut peaks = Vec::new();
        for plan in MemoryPlan::ALL {
            let device = device();
            let prover = Prover::new(&device, &config, &fri, air, Hash::BLAKE3)?.with_plan(plan);
            if air.preprocessed.is_some() {
                // This commits to the preprocessed columns under the plan.
                prover.prove(&trace, &public_values)?;
            }
            let (proof, peak) = peak_of(&device, || prover.prove(&trace, &public_values))?;
            assert!(bytes(&proof) == expected, "{plan:?}");
            let without_gpu = Prover::new(&Device::cpu(), &config, &fri, air, Hash::BLAKE3)?;
            for prover in [&prover, &without_gpu] {
                assert_eq!(prover.memory_needed(1 << log_height, plan)?, peak, "{plan:?}");
            }
            peaks.push(peak);
        }
        assert!(peaks.is_sorted_by(|faster, leaner| leaner < faster), "{peaks:?}");
    }
    Ok(())
}

#[test]
fn a_batch_needs_exactly_its_peak() -> Result<()> {
    let fri = FriParameters { log_blowup: 2, ..FRI };
    let config = usual(&fri);
    let tables: [(_, &[_]); 4] = [(5, &[Kind::Local]), (7, &[]), (3, &[Kind::Packed, Kind::Preprocessed]), (5, &[])];
    let (airs, traces, public_values) = with_traces(&tables.map(|(log, lookups)| LookupAir::new(log, lookups)));
    let data = ProverData::from_airs_and_degrees(&config, &airs, &[5, 7, 3, 5]).unwrap();
    for plan in MemoryPlan::ALL {
        let device = device();
        let prover = BatchProver::new(&device, &config, &fri, &airs, &data, HASH)?.with_plan(plan);
        let prove = || prover.prove(&Vec::from_iter(&traces), &public_values);
        prove()?;
        assert_eq!(peak_of(&device, prove)?.1, prover.memory_needed(&[32, 128, 8, 32], plan)?, "{plan:?}");
    }
    Ok(())
}

#[test]
fn a_limit_chooses_the_fastest_plan_that_fits_and_below_the_least_the_bytes_are_named() -> Result<()> {
    let fri = FriParameters { log_blowup: 3, ..FRI };
    let config = usual(&fri);
    let air = RandomAir::default();
    let (trace, public_values) = air.trace(8, 0);
    let expected = stock_bytes(&config, &air, 8, 0);
    let device = Device::auto();
    let prover = Prover::new(&device, &config, &fri, &air, HASH)?;
    let prove_within = |limit| {
        device.release_memory();
        let [_, held] = [(); 2].map(|()| device.take_peak_memory());
        device.limit_memory(held + limit);
        let (proof, report) = on_one_thread(|| prover.prove_with_report(&trace, &public_values)).unwrap();
        assert!(bytes(&proof) == expected, "{report}");
        report
    };
    for plan in MemoryPlan::ALL {
        let report = prove_within(prover.memory_needed(1 << 8, plan)?);
        assert_eq!((report.place, report.plan), (Place::Gpu, Some(plan)));
        assert_eq!(matches!(report.reason, Reason::ShortOfMemory(_)), plan != MemoryPlan::Fastest);
    }
    let least = prover.memory_needed(1 << 8, MemoryPlan::Least)?;
    assert_eq!(prove_within(least - 1).place, Place::Stock);
    let Some(&Error::OutOfMemory { needed, free, .. }) = device.fallback_reason() else { panic!() };
    assert_eq!((needed, free), (least, Some(least - 1)));
    let counts = prover.counts();
    assert_eq!([counts.on_gpu, counts.with_less_memory, counts.after_failure], [3, 2, 1]);
    Ok(())
}
