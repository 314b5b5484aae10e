//! Hiding proofs as a user makes them, with masks that no test knows. The crate's own tests compare their bytes.

use hashgrove::{Device, Error, Hash, Result};
use hashgrove_plonky3::{BatchProver, GpuConfig, MemoryPlan, Place, Prover};
use p3_baby_bear::BabyBear;
use p3_batch_stark::{ProverData, StarkInstance, verify_batch};
use p3_challenger::SerializingChallenger64;
use p3_commit::ExtensionMmcs;
use p3_dft::Radix2DitParallel;
use p3_field::PrimeCharacteristicRing;
use p3_field::extension::BinomialExtensionField;
use p3_fri::{FriParameters, HidingFriPcs, TwoAdicFriPcs};
use p3_goldilocks::Goldilocks;
use p3_keccak::Keccak256Hash;
use p3_merkle_tree::MerkleTreeHidingMmcs;
use p3_symmetric::{CompressionFunctionFromHasher, SerializingHasher};
use p3_uni_stark::{StarkConfig, setup_preprocessed, verify, verify_with_preprocessed};
use rand::SeedableRng;
use rand::rngs::StdRng;

use super::refusals::assert_says;
use super::{FRI, HASH, bytes, peak_of};
use crate::hiding::{config, set_up_rng};
use crate::random_air::{NextRow, RandomAir};
use crate::{device, machine_run, stock};

#[test]
fn seeded_airs_verify_from_the_gpu_and_from_the_stock_prover_and_never_repeat() -> Result<()> {
    let uses = [NextRow::Undeclared, NextRow::OneColumn, NextRow::All];
    for seed in 0..6 {
        let fri =
            FriParameters { log_blowup: 1 + seed % 3, log_final_poly_len: seed, max_log_arity: 1 + seed % 4, ..FRI };
        let preprocessed = (seed % 2 == 1).then_some((32, uses[seed / 2]));
        let periods = vec![32 >> seed, 2];
        let air = RandomAir {
            seed: seed as u64,
            degree: 1 + seed,
            next_row: uses[seed % 3],
            preprocessed,
            periods,
            ..RandomAir::default()
        };
        let (trace, public_values) = air.trace(5, 0);
        for device in [device(), Device::cpu()] {
            let gpu = GpuConfig::new(&device, &config(&fri, 4), &fri, HASH)?;
            let (data, key) = setup_preprocessed(&config(&fri, 4), &air, 5).unwrap().unzip();
            let prover = data.map_or_else(|| gpu.prover(&air), |data| gpu.salted_prover(&air, data, set_up_rng()))?;
            let proofs = [prover.prove(&trace, &public_values)?, prover.prove(&trace, &public_values)?];
            assert_ne!(proofs[0].commitments.trace, proofs[1].commitments.trace);
            verify_with_preprocessed(&config(&fri, 4), &air, &proofs[1], &public_values, key.as_ref()).unwrap();
        }
    }
    Ok(())
}

#[test]
fn the_machine_verifies_in_exactly_the_counted_memory_and_from_the_stock_prover() -> Result<()> {
    let (airs, traces, public_values) = machine_run(&[9, 5]);
    let traces = Vec::from_iter(&traces);
    let heights = Vec::from_iter(traces.iter().map(|trace| trace.values.len() / trace.width));
    let data =
        ProverData::from_instances(&config(&FRI, 4), &StarkInstance::new_multiple(&airs, &traces, &public_values));
    let data = data.unwrap();
    let config = config(&FRI, 4);
    let prover =
        |device: &Device| GpuConfig::new(device, &config, &FRI, HASH)?.salted_batch_prover(&airs, &data, set_up_rng());

    let (proof, report) = prover(&Device::cpu())?.prove_with_report(traces.clone(), &public_values)?;
    assert_eq!(report.place, Place::Stock);
    verify_batch(&config, &airs, &proof, &public_values, &data.common).unwrap();
    for plan in MemoryPlan::ALL {
        let device = device();
        let prover = prover(&device)?.with_own_steps().with_plan(plan);
        // This commits to the preprocessed columns under the plan.
        prover.prove(&traces, &public_values)?;
        let (proof, peak) = peak_of(&device, || prover.prove(&traces, &public_values))?;
        verify_batch(&config, &airs, &proof, &public_values, &data.common).unwrap();
        assert!(!cfg!(feature = "cuda") || prover.memory_needed(&heights, plan)? == peak, "{plan:?}");
    }
    assert_says(BatchProver::new(&device(), &config, &FRI, &airs, &data, HASH), "GpuConfig::salted_batch_prover");
    Ok(())
}

/// Goldilocks has matrices in both encodings, which a byte hash must be given as canonical words.
#[test]
fn goldilocks_with_a_byte_hash_and_salts_verifies_with_and_without_masks() -> Result<()> {
    type Challenge = BinomialExtensionField<Goldilocks, 2>;
    let rng = || StdRng::seed_from_u64(1);
    let compress = CompressionFunctionFromHasher::<_, 2, 32>::new(Keccak256Hash);
    let trees = MerkleTreeHidingMmcs::<Goldilocks, u8, _, _, _, 2, 32, 2>::new(
        SerializingHasher::new(Keccak256Hash),
        compress,
        2,
        rng(),
    );
    let fri = stock::with_mmcs(&FRI, ExtensionMmcs::<Goldilocks, Challenge, _>::new(trees.clone()));
    let challenger = SerializingChallenger64::<Goldilocks, _>::from_hasher(vec![], Keccak256Hash);
    let dft = Radix2DitParallel::<Goldilocks>::default;
    let air = RandomAir::default();
    let (trace, public_values) = air.trace(5, 0);
    macro_rules! check {
        ($pcs:expr) => {
            let config = StarkConfig::<_, Challenge, _>::new($pcs, challenger.clone());
            let prover = Prover::new(&device(), &config, &FRI, &air, Hash::KECCAK256)?.with_own_steps();
            let proof = prover.prove(&trace, &public_values)?;
            verify(&config, &air, &proof, &public_values).unwrap();
            assert_ne!(bytes(&proof), bytes(&prover.prove(&trace, &public_values)?));
        };
    }
    check!(HidingFriPcs::<Goldilocks, _, _, _, _>::new(dft(), trees.clone(), fri.clone(), 2, rng()));
    check!(TwoAdicFriPcs::<Goldilocks, _, _, _>::new(dft(), trees, fri));
    Ok(())
}

#[test]
fn too_few_rows_or_random_codewords_are_an_error_on_every_device_before_any_work() -> Result<()> {
    // With one point these queries need exactly 32 rows, and with two they need 40.
    let fri = FriParameters { num_queries: 12, ..FRI };
    let one_point = RandomAir { next_row: NextRow::Undeclared, ..RandomAir::default() };
    let two_points = RandomAir::default();
    for device in [device(), Device::auto(), Device::cpu()] {
        assert_says(GpuConfig::new(&device, &config(&fri, 3), &fri, HASH), "has 3 random codewords, but it takes 4");
        let gpu = GpuConfig::new(&device, &config(&fri, 4), &fri, HASH)?;
        for (air, log_height, words) in
            [(&one_point, 4, "16 rows, but it takes 32"), (&two_points, 5, "32 rows, but it takes 40")]
        {
            let prover = gpu.prover(air)?;
            let (trace, public_values) = air.trace(log_height, 0);
            let before = device.stats();
            assert_says(prover.prove(&trace, &public_values), words);
            assert_eq!((prover.counts(), device.stats().gpu_jobs), (Default::default(), before.gpu_jobs));
            let (trace, public_values) = air.trace(log_height + 1, 0);
            verify(&config(&fri, 4), air, &prover.prove(&trace, &public_values)?, &public_values).unwrap();
        }
    }
    Ok(())
}

#[test]
fn salted_preprocessed_columns_need_the_generator_of_their_set_up() -> Result<()> {
    let air = RandomAir { preprocessed: Some((32, NextRow::All)), ..RandomAir::default() };
    let gpu = GpuConfig::new(&device(), &config(&FRI, 4), &FRI, HASH)?;
    assert_says(gpu.prover(&air), "give its data and its generator to GpuConfig::salted_prover");
    let (data, _) = setup_preprocessed(&config(&FRI, 4), &air, 5).unwrap().unwrap();
    let (trace, public_values) = air.trace(5, 0);
    let prover = gpu.salted_prover(&air, data, StdRng::seed_from_u64(99));
    assert_says(
        prover.and_then(|it| it.with_own_steps().prove(&trace, &public_values)),
        "a generator in another state",
    );
    Ok(())
}

#[test]
fn a_false_trace_names_its_row() -> Result<()> {
    let air = RandomAir { next_row: NextRow::Undeclared, ..RandomAir::default() };
    let (mut trace, public_values) = air.trace(5, 0);
    trace.row_mut(9)[7] += BabyBear::ONE;
    for device in [device(), Device::cpu()] {
        let outcome = Prover::new(&device, &config(&FRI, 4), &FRI, &air, HASH)?.prove(&trace, &public_values);
        assert!(matches!(outcome, Err(Error::FalseTrace { row: 9, .. })));
    }
    Ok(())
}
