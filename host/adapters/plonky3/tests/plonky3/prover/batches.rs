//! `BatchProver`.

use hashgrove::{Device, Field, Hash, Layout, Result, RowOrder, Rows};
use hashgrove_plonky3::{BatchProver, MemoryPlan, Trace};
use p3_baby_bear::BabyBear;
use p3_batch_stark::{ProverData, StarkInstance, prove_batch, verify_batch};
use p3_challenger::{DuplexChallenger, SerializingChallenger64};
use p3_field::{PrimeCharacteristicRing, PrimeField32, PrimeField64};
use p3_fri::FriParameters;
use p3_goldilocks::Goldilocks;
use p3_keccak::Keccak256Hash;
use p3_matrix::dense::RowMajorMatrix;
use p3_symmetric::{CryptographicPermutation, Permutation};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::refusals::assert_says;
use super::{FRI, HASH, on_one_thread, usual};
use crate::random_batch::Kind::{Flagged, Local, Packed, Preprocessed};
use crate::random_batch::{Kind, LookupAir};
use crate::{device, machine_run, stock};

/// Compares the bytes under each memory plan, and gives the stock verifier's verdict.
macro_rules! compare {
    ($config:expr, $fri:expr, $hash:expr, $batch:expr) => {{
        let config = $config;
        let fri = $fri;
        let (airs, traces, public_values) = $batch;
        on_one_thread(|| {
            let traces = Vec::from_iter(&traces);
            let instances = StarkInstance::new_multiple(&airs, &traces, &public_values);
            let data = ProverData::from_instances(&config, &instances).unwrap();
            let expected = prove_batch(&config, &instances, &data).unwrap();
            let mut prover = BatchProver::new(&device(), &config, &fri, &airs, &data, $hash).unwrap().with_own_steps();
            for plan in hashgrove::MemoryPlan::ALL {
                prover = prover.with_plan(plan);
                let (proof, report) = prover.prove_with_report(traces.clone(), &public_values).unwrap();
                assert!(postcard::to_allocvec(&proof) == postcard::to_allocvec(&expected), "{fri:?}, {report}");
                assert_eq!(report.plan, Some(plan));
            }
            (verify_batch(&config, &airs, &expected, &public_values, &data.common).is_ok(), prover.counts())
        })
    }};
}

pub fn with_traces<F: PrimeField64>(airs: &[LookupAir]) -> (Vec<LookupAir>, Vec<RowMajorMatrix<F>>, Vec<Vec<F>>) {
    let (traces, public_values) = airs.iter().map(LookupAir::trace).unzip();
    (airs.into(), traces, public_values)
}

fn is_accepted(fri: FriParameters<()>, tables: &[(usize, &[Kind])]) -> bool {
    let airs: Vec<_> = tables.iter().map(|&(log_height, lookups)| LookupAir::new(log_height, lookups)).collect();
    compare!(usual(&fri).with_lookup_proof_of_work_bits(7), fri, HASH, with_traces(&airs)).0
}

#[test]
fn unsorted_and_equal_heights_with_and_without_lookups() {
    assert!(is_accepted(
        FRI,
        &[(2, &[Flagged(1), Local]), (6, &[]), (4, &[Packed, Preprocessed]), (2, &[Flagged(-1)])]
    ));
    assert!(is_accepted(FRI, &[(3, &[]), (0, &[]), (3, &[])]));
    assert!(is_accepted(FRI, &[(0, &[Local, Preprocessed])]));
}

#[test]
fn heights_that_the_arity_does_not_divide() {
    let fri = FriParameters { max_log_arity: 3, log_blowup: 2, ..FRI };
    assert!(is_accepted(fri, &[(10, &[]), (8, &[Local]), (3, &[]), (0, &[Local])]));
}

#[test]
fn the_machine_under_every_memory_plan() {
    let fri = FriParameters { log_blowup: 3, ..FRI };
    let (is_accepted, counts) = compare!(usual(&fri), fri, HASH, machine_run(&[10, 5, 10]));
    assert!(is_accepted);
    assert_eq!(counts.with_less_memory, if cfg!(feature = "cuda") { 2 } else { 0 }, "{counts:?}");
}

#[test]
fn seeded_batches() {
    for seed in 0..12 {
        let rng = &mut SmallRng::seed_from_u64(seed);
        let log_final_poly_len = rng.random_range(0..2);
        let fri = FriParameters {
            log_blowup: rng.random_range(1..=3),
            max_log_arity: rng.random_range(1..=3),
            log_final_poly_len,
            ..FRI
        };
        let count = rng.random_range(2..=5);
        let table = |index| {
            let mut lookups: Vec<_> = [Local, Packed, Preprocessed].into_iter().filter(|_| rng.random()).collect();
            lookups.extend([Flagged(3), Flagged(-3)].get(index).filter(|_| seed % 3 > 0));
            let mut air = LookupAir::new(rng.random_range(2..=7), &lookups);
            (air.inner.seed, air.inner.degree) = (rng.random(), rng.random_range(2..=5));
            air.inner.periods = vec![4; rng.random_range(0..2)];
            air
        };
        let airs: Vec<_> = (0..count).map(table).collect();
        let (is_accepted, _) = match seed % 2 {
            0 => compare!(usual(&fri), fri, HASH, with_traces(&airs)),
            _ => {
                let challenger = SerializingChallenger64::<Goldilocks, _>::from_hasher(vec![], Keccak256Hash);
                let (config, _) = stock::config::<Goldilocks, 2, _, _>(
                    stock::keccak::<Goldilocks>(seed as usize / 2),
                    challenger,
                    &fri,
                );
                compare!(config, fri, Hash::PLONKY3_KECCAK, with_traces(&airs))
            }
        };
        assert!(is_accepted, "{airs:?}");
    }
}

#[test]
fn the_traces_of_a_batch_may_lie_on_the_host_and_on_the_device() -> Result<()> {
    let config = usual(&FRI);
    let (airs, traces, public_values) = with_traces::<BabyBear>(&[3, 4, 2].map(|log| LookupAir::new(log, &[Local])));
    let data = ProverData::from_airs_and_degrees(&config, &airs, &[3, 4, 2]).unwrap();
    let words = |index: usize| Vec::from_iter(traces[index].values.iter().map(BabyBear::as_canonical_u32));
    for device in [device(), Device::cpu()] {
        let prover = BatchProver::new(&device, &config, &FRI, &airs, &data, HASH)?;
        let buffer = device.upload(&words(1))?;
        let reversed = Layout::default().order(RowOrder::BitReversed);
        let matrix = device.pipeline(|pipeline| {
            let natural = pipeline.upload(Rows::row_major(Field::BabyBear, &words(2), 4, 6), Layout::default())?;
            pipeline.rearrange(natural, reversed)
        })?;
        let mixed: [Trace<_>; 3] =
            [(&traces[0]).into(), Rows::row_major(Field::BabyBear, &buffer, 16, 6).into(), (&matrix).into()];
        on_one_thread(|| {
            let (proof, _) = prover.prove_with_report(mixed, &public_values).unwrap();
            let expected = prover.prove(&Vec::from_iter(&traces), &public_values).unwrap();
            assert!(postcard::to_allocvec(&proof) == postcard::to_allocvec(&expected));
        });
    }
    Ok(())
}

#[test]
fn what_does_not_fit_is_refused_by_name() -> Result<()> {
    let config = usual(&FRI);
    let airs = [LookupAir::new(3, &[Preprocessed]), LookupAir::new(2, &[Local, Flagged(1)])];
    let data = ProverData::from_airs_and_degrees(&config, &airs, &[3, 2]).unwrap();
    let new = |device: &Device, airs| BatchProver::new(device, &config, &FRI, airs, &data, HASH);
    let prover = new(&device(), &airs)?;
    let (_, traces, public_values) = with_traces::<BabyBear>(&airs);
    assert_says(prover.prove(&[&traces[0]], &public_values), "1 traces, but the batch has 2 AIRs");
    assert_says(prover.prove(&[&traces[0], &traces[1]], &public_values[..1]), "1 lists of public values for 2 traces");
    assert_says(prover.prove(&[&traces[1], &traces[1]], &public_values), "table 0: the trace has 4 rows");
    assert_says(prover.memory_needed(&[8, 1 << 31], MemoryPlan::Fastest), "ultiplicit");

    let mut reseeded = airs.clone();
    let reversed = [airs[1].clone(), airs[0].clone()];
    reseeded[0].inner.seed += 1;
    assert_says(new(&device(), &airs[..1]), "1 AIRs, but the prover data is for 2");
    assert_says(new(&device(), &reversed), "table 0: a lookup reads a column that the AIR lacks");
    if cfg!(feature = "cuda") {
        assert_says(new(&device(), &reseeded), "other preprocessed columns");
        for (cell, flag) in [(2 * 6 + 4, BabyBear::TWO), (6 + 4, BabyBear::ONE)] {
            let mut trace = traces[1].clone();
            trace.values[cell] = flag;
            let words = format!("in row {} of table 1, the flags of lookup 1 are not exclusive", cell / 6);
            assert_says(prover.prove(&[&traces[0], &trace], &public_values), &words);
        }
    }
    Ok(())
}

/// With this as its permutation, a challenger draws only zeros.
#[derive(Clone)]
struct Eraser;

impl<T: PrimeCharacteristicRing + Copy> Permutation<[T; 16]> for Eraser {
    fn permute(&self, _: [T; 16]) -> [T; 16] {
        [T::ZERO; 16]
    }
}

impl<T: PrimeCharacteristicRing + Copy> CryptographicPermutation<[T; 16]> for Eraser {}

#[test]
#[cfg_attr(not(feature = "cuda"), ignore = "the stock prover panics")]
fn a_zero_denominator_is_an_error_only_where_it_counts() -> Result<()> {
    let (config, _) = stock::config::<BabyBear, 4, _, _>(
        stock::babybear_16(0),
        DuplexChallenger::<BabyBear, _, 16, 8>::new(Eraser),
        &FRI,
    );
    let (airs, mut traces, public_values) = machine_run(&[4]);
    let data = ProverData::from_airs_and_degrees(&config, &airs[1..], &[0, 8]).unwrap();
    let prover = BatchProver::new(&device(), &config, &FRI, &airs[1..], &data, HASH)?;
    // The denominator of the byte 0 is 0.
    traces[2].values[0] = BabyBear::ZERO;
    // Without the processor the lookups do not balance, which is found only after their columns have been made.
    assert_says(prover.prove(&[&traces[1], &traces[2]], &public_values[1..]), "the trace is false");
    traces[2].values[0] = BabyBear::ONE;
    let words = "in row 0 of table 1, tuple 0 of lookup 0 has a zero denominator";
    assert_says(prover.prove(&[&traces[1], &traces[2]], &public_values[1..]), words);
    Ok(())
}
