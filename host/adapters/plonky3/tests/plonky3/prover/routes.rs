//! Where a trace may lie, where its proof is made, and sharing a prover.

use std::thread;

use hashgrove::{Device, Encoding, Field, Layout, Major, MemoryPlan, Result, Rows};
use hashgrove_plonky3::Prover;
use p3_baby_bear::BabyBear;
use p3_field::PrimeField32;
use p3_fri::FriParameters;
use rayon::prelude::*;

use super::{FRI, HASH, bytes, on_one_thread, stock_bytes, usual};
use crate::device;
use crate::random_air::{NextRow, RandomAir};

#[test]
fn rows_on_the_host_or_the_device_give_the_same_proof() -> Result<()> {
    let config = usual(&FRI);
    let air = RandomAir::default();
    let expected = stock_bytes(&config, &air, 4, 0);
    let (trace, public_values) = air.trace::<BabyBear>(4, 0);
    let words: Vec<_> = trace.values.iter().map(BabyBear::as_canonical_u32).collect();
    for device in [device(), Device::cpu()] {
        let prover = Prover::new(&device, &config, &FRI, &air, HASH)?;
        let buffer = device.upload(&words)?;
        let on_host = Rows::row_major(Field::BabyBear, &words, 16, 8);
        let in_buffer = Rows::row_major(Field::BabyBear, &buffer, 16, 8);
        let columns =
            device.pipeline(|pipeline| pipeline.upload(on_host.clone(), Layout::default().major(Major::Column)))?;
        for rows in [on_host, in_buffer.clone(), in_buffer, columns.rows()] {
            assert!(on_one_thread(|| prover.prove_rows(rows, &public_values).map(|proof| bytes(&proof)))? == expected);
        }
    }
    Ok(())
}

#[test]
fn a_matrix_in_any_layout_gives_the_same_proof_and_is_not_changed() -> Result<()> {
    let config = usual(&FRI);
    let air = RandomAir::default();
    let row_major = Layout::default();
    let layouts = [row_major, row_major.encoding(Encoding::Montgomery), row_major.major(Major::Column)];
    // The shortest trace is extended in separate steps, and the tallest in one.
    for (log_height, plan) in [(1, MemoryPlan::Fastest), (4, MemoryPlan::Cosets), (6, MemoryPlan::Fastest)] {
        let expected = stock_bytes(&config, &air, log_height, 0);
        let (trace, public_values) = air.trace::<BabyBear>(log_height, 0);
        let words: Vec<_> = trace.values.iter().map(BabyBear::as_canonical_u32).collect();
        let rows = Rows::row_major(Field::BabyBear, &words, 1 << log_height, 8);
        for device in [device(), Device::cpu()] {
            let prover = Prover::new(&device, &config, &FRI, &air, HASH)?.with_own_steps().with_plan(plan);
            for layout in layouts {
                let matrix = device.pipeline(|pipeline| pipeline.upload(rows.clone(), layout))?;
                let stored = matrix.to_vec(layout)?;
                assert!(bytes(&prover.prove_from(&matrix, &public_values)?) == expected, "{layout:?}, {plan:?}");
                assert_eq!(matrix.to_vec(layout)?, stored);
            }
        }
    }
    Ok(())
}

#[test]
fn an_automatic_device_leaves_only_tiny_traces_to_the_stock_prover() -> Result<()> {
    let config = usual(&FRI);
    let air = RandomAir::default();
    for (device, has_gpu) in [(Device::auto(), cfg!(feature = "cuda")), (Device::auto_on(99), false)] {
        let prover = Prover::new(&device, &config, &FRI, &air, HASH)?;
        for log_height in [2, 8] {
            let (trace, public_values) = air.trace(log_height, 0);
            let proof = on_one_thread(|| prover.prove(&trace, &public_values))?;
            assert!(bytes(&proof) == stock_bytes(&config, &air, log_height, 0));
        }
        let counts = prover.counts();
        assert_eq!([counts.too_small, counts.on_gpu, counts.without_gpu], [1, u64::from(has_gpu), u64::from(!has_gpu)]);
    }
    Ok(())
}

#[test]
fn sixteen_threads_share_a_prover() -> Result<()> {
    let fri = FriParameters { query_proof_of_work_bits: 0, ..FRI };
    let air = RandomAir { preprocessed: Some((64, NextRow::All)), periods: vec![4], ..RandomAir::default() };
    let config = usual(&fri);
    let air = &air;
    let (config, prover) = (&config, &Prover::new(&device(), &config, &fri, air, HASH)?);
    thread::scope(|scope| {
        for salt in 0..16 {
            scope.spawn(move || {
                let (trace, public_values) = air.trace(6, salt);
                assert!(bytes(&prover.prove(&trace, &public_values).unwrap()) == stock_bytes(config, air, 6, salt));
            });
        }
    });
    assert_eq!(prover.counts().on_gpu + prover.counts().without_gpu, 16);
    Ok(())
}

#[test]
fn the_number_of_threads_changes_nothing() -> Result<()> {
    let fri = FriParameters { query_proof_of_work_bits: 0, ..FRI };
    let config = usual(&fri);
    let air = RandomAir { periods: vec![2, 512], ..RandomAir::default() };
    let prover = Prover::new(&device(), &config, &fri, &air, HASH)?;
    let expected = stock_bytes(&config, &air, 9, 0);
    let (trace, public_values) = air.trace(9, 0);
    for threads in [1, 2, 3, 16] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(bytes(&pool.install(|| prover.prove(&trace, &public_values))?) == expected, "{threads} threads");
    }
    Ok(())
}

#[test]
#[ignore = "needs two GPUs"]
fn two_cards_prove_from_one_pool() -> Result<()> {
    let config = usual(&FRI);
    let air = RandomAir::default();
    let (trace, public_values) = air.trace(8, 0);
    let expected = stock_bytes(&config, &air, 8, 0);
    let on_card = |ordinal| Prover::new(&Device::cuda(ordinal)?, &config, &FRI, &air, HASH);
    let provers = [on_card(0)?, on_card(1)?];
    assert!((0..32).into_par_iter().all(|i| bytes(&provers[i % 2].prove(&trace, &public_values).unwrap()) == expected));
    assert_eq!(provers.map(|prover| prover.counts().on_gpu), [16; 2]);
    Ok(())
}
