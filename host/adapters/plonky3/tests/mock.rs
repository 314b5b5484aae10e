//! A prover when the driver fails or memory is short. These tests take turns with the mock driver, so they have a
//! process to themselves. Run them by `scripts/with-mock`.

#![cfg(all(feature = "cuda", target_os = "linux"))]
#![allow(dead_code, reason = "these modules are shared with other tests")]

#[path = "../examples/prove/hiding.rs"]
mod hiding;
#[path = "plonky3/random_air.rs"]
mod random_air;
#[path = "plonky3/random_batch.rs"]
mod random_batch;
#[path = "../examples/prove/stock.rs"]
mod stock;

use std::cell::Cell;

use hashgrove::fill::{Builder, Fill, Row, Shape};
use hashgrove::{Compiling, Data, Device, Encoding, Error, Field, Hash, Result, Rows};
use hashgrove_plonky3::{BatchProver, FilledBy, GpuDft, GpuPcs, Place, ProofReport, Prover, Reason, fillers};
use mock::Mock;
use p3_baby_bear::BabyBear;
use p3_batch_stark::{ProverData, StarkInstance, prove_batch, verify_batch};
use p3_blake3::Blake3;
use p3_challenger::SerializingChallenger32;
use p3_dft::{NaiveDft, TwoAdicSubgroupDft};
use p3_field::PrimeField32;
use p3_fri::FriParameters;
use p3_matrix::dense::RowMajorMatrix;
use p3_uni_stark::{
    StarkConfig, StarkGenericConfig, prove, prove_with_preprocessed, setup_preprocessed, verify_with_preprocessed,
};
use random_air::{NextRow, RandomAir};
use random_batch::{Kind, LookupAir};

/// `CUDA_ERROR_INVALID_VALUE`, after which the device works, and `CUDA_ERROR_ILLEGAL_ADDRESS`, after which it does not.
const PASSING: i32 = 1;
const STICKY: i32 = 700;

const FRI: FriParameters<()> = FriParameters {
    log_blowup: 1,
    log_final_poly_len: 0,
    max_log_arity: 1,
    // The host checks two queries, so with these it sees all of a proof.
    num_queries: 2,
    batch_proof_of_work_bits: 0,
    commit_proof_of_work_bits: 0,
    query_proof_of_work_bits: 0,
    mmcs: (),
};

/// A proof, held against the stock prover's and put to the stock verifier.
struct Made {
    report: ProofReport,
    has_stock_bytes: bool,
    is_accepted: bool,
}

type Prove = Box<dyn Fn() -> Result<Made>>;

/// An automatic device would leave a matrix this small to the stock prover, but it takes any rows.
fn rows_of(trace: &RowMajorMatrix<BabyBear>) -> Rows<'static> {
    let words = Vec::from_iter(trace.values.iter().map(BabyBear::as_canonical_u32)).leak();
    Rows::row_major(Field::BabyBear, &*words, words.len() / trace.width, trace.width)
}

/// Sets up a prover. The result makes a proof.
fn prover(device: &Device) -> Prove {
    let air = RandomAir { derived: 2, periods: vec![2], preprocessed: Some((4, NextRow::All)), ..RandomAir::default() };
    let air = &*Box::leak(Box::new(air));
    let fri = FriParameters { query_proof_of_work_bits: 7, ..FRI };
    let challenger = SerializingChallenger32::<BabyBear, _>::from_hasher(vec![], Blake3);
    let (config, _) = stock::config::<BabyBear, 4, _, _>(stock::blake3::<BabyBear>(1), challenger, &fri);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let (trace, public_values) = air.trace(2, 0);
    let (data, key) = setup_preprocessed(&config, air, 2).unwrap().unwrap();
    let expected = pool.install(|| prove_with_preprocessed(&config, air, trace.clone(), &public_values, Some(&data)));
    let expected = postcard::to_allocvec(&expected.unwrap());
    let prover = Prover::new(device, &config, &fri, air, Hash::BLAKE3).unwrap();
    let rows = rows_of(&trace);
    Box::new(move || {
        let (proof, report) = pool.install(|| prover.prove_with_report(rows.clone(), &public_values))?;
        let has_stock_bytes = postcard::to_allocvec(&proof) == expected;
        let is_accepted =
            has_stock_bytes || verify_with_preprocessed(&config, air, &proof, &public_values, Some(&key)).is_ok();
        Ok(Made { report, has_stock_bytes, is_accepted })
    })
}

/// The same for a batch, which grinds nothing and so has the same bytes on any number of threads.
fn batch_prover(device: &Device) -> Prove {
    let airs = &*vec![LookupAir::new(1, &[Kind::Preprocessed]), LookupAir::new(2, &[Kind::Local])].leak();
    let config = stock::usual(&FRI);
    let (traces, public_values): (Vec<_>, Vec<_>) = airs.iter().map(LookupAir::trace).unzip();
    let borrowed = Vec::from_iter(&traces);
    let instances = StarkInstance::new_multiple(airs, &borrowed, &public_values);
    let data = &*Box::leak(Box::new(ProverData::from_instances(&config, &instances).unwrap()));
    let expected = postcard::to_allocvec(&prove_batch(&config, &instances, data).unwrap());
    let prover = BatchProver::new(device, &config, &FRI, airs, data, Hash::POSEIDON2_BABYBEAR_16).unwrap();
    let rows = Vec::from_iter(traces.iter().map(rows_of));
    Box::new(move || {
        let (proof, report) = prover.prove_with_report(rows.clone(), &public_values)?;
        let has_stock_bytes = postcard::to_allocvec(&proof) == expected;
        let is_accepted = has_stock_bytes || verify_batch(&config, airs, &proof, &public_values, &data.common).is_ok();
        Ok(Made { report, has_stock_bytes, is_accepted })
    })
}

/// Makes a proof that must have the stock bytes, and tells where it was made.
fn place_of(prove: &Prove) -> Place {
    let made = prove().unwrap();
    assert!(made.has_stock_bytes, "{}", made.report);
    made.report.place
}

/// Fails each driver call of one `run` in turn, and calls `after` once the driver works again. Gives their number.
fn fail_each_call<T>(mock: &Mock, run: impl Fn() -> T, after: impl Fn(T)) -> u64 {
    mock.configure("");
    run();
    let calls = mock.count("calls");
    for call in 1..=calls {
        mock.configure(&format!("fail={call}:{PASSING}"));
        let result = run();
        assert_eq!(mock.count("misuses"), 0, "{}", mock.report());
        mock.configure("");
        after(result);
    }
    calls
}

#[test]
fn after_any_failed_call_an_automatic_device_falls_back_and_the_next_proof_is_on_the_gpu() {
    let mock = Mock::take("");
    let device = Device::auto();
    for prove in [prover(&device), batch_prover(&device)] {
        let fallbacks = Cell::new(0);
        let after = |place| {
            fallbacks.set(fallbacks.get() + u64::from(place == Place::Stock));
            assert_eq!(place_of(&prove), Place::Gpu);
        };
        let calls = fail_each_call(&mock, || place_of(&prove), after);
        assert!(fallbacks.get() > calls / 2);
    }
    assert!(matches!(device.fallback_reason(), Some(Error::Driver { code: PASSING, .. })));
}

#[test]
fn a_chosen_card_returns_its_fault_and_never_uses_the_stock_prover() {
    let mock = Mock::take("");
    let device = Device::cuda(0).unwrap();
    for prove in [prover(&device), batch_prover(&device)] {
        mock.configure(&format!("fail=cuLaunchKernel:{PASSING}"));
        assert!(matches!(prove(), Err(Error::Driver { code: PASSING, .. })));
        mock.configure("memory=512");
        device.release_memory();
        assert!(matches!(prove(), Err(Error::OutOfMemory { .. })));
        mock.configure("");
        assert_eq!(place_of(&prove), Place::Gpu);
    }
    assert!(device.fallback_reason().is_none());
}

/// A wrong word that no query reads changes the bytes, but leaves a proof that the verifier accepts.
#[test]
fn a_bit_flipped_in_any_launch_gives_an_error_or_a_valid_proof() {
    let mock = Mock::take("");
    let device = Device::cuda(0).unwrap();
    for prove in [prover(&device), batch_prover(&device)] {
        place_of(&prove);
        mock.configure("");
        place_of(&prove);
        let launches = mock.calls("cuLaunchKernel");
        let mut errors = 0;
        for launch in 1..=launches {
            mock.configure(&format!("flip={launch}"));
            match prove() {
                Ok(made) => assert!(made.is_accepted, "launch {launch}"),
                Err(Error::Mismatch(_)) => errors += 1,
                Err(error) => panic!("launch {launch}: {error}"),
            }
            mock.configure("");
            assert_eq!(place_of(&prove), Place::Gpu, "after launch {launch}");
        }
        assert!(errors > launches / 2, "{errors} of {launches}");
    }
}

#[test]
fn an_automatic_device_leaves_the_proof_of_a_faulty_card_to_the_stock_prover() {
    let mock = Mock::take("");
    let device = Device::auto();
    let prove = prover(&device);
    mock.configure("flaky=0:1");
    assert_eq!(place_of(&prove), Place::Stock);
    assert!(matches!(device.fallback_reason(), Some(Error::Mismatch(_))));
}

/// The filler of a trace of this width, whose inputs are its cells.
struct Cells(usize);

impl Fill for Cells {
    type Input = BabyBear;

    fn words(cells: &[BabyBear]) -> Data<'_> {
        fillers::words(cells)
    }

    fn shape(&self) -> Shape {
        Shape::new(1).side_by_side(self.0)
    }

    fn fill<B: Builder>(&self, row: &mut Row<B>) {
        let cell = fillers::input::<BabyBear, B>(row, 0);
        row.push(cell);
    }
}

#[test]
fn after_a_fault_the_cpu_fills_the_trace_for_the_stock_prover() -> Result<()> {
    let mock = Mock::take("");
    let air = RandomAir { derived: 1, terms: 1, ..RandomAir::default() };
    let challenger = SerializingChallenger32::<BabyBear, _>::from_hasher(vec![], Blake3);
    let (config, _) = stock::config::<BabyBear, 4, _, _>(stock::blake3::<BabyBear>(0), challenger, &FRI);
    let (trace, public_values) = air.trace::<BabyBear>(7, 0);
    let expected = postcard::to_allocvec(&prove(&config, &air, trace.clone(), &public_values).unwrap());
    let device = Device::auto();
    device.set_compiling(Compiling::Always);
    let prover = Prover::new(&device, &config, &FRI, &air, Hash::BLAKE3)?;
    let filler = fillers::new::<BabyBear, _>(Cells(trace.width))?;

    let on_gpu = (Place::Gpu, Some(FilledBy::Gpu));
    let on_host = (Place::Stock, None);
    // The filler's kernel is the first launch of a proof.
    for (settings, outcome) in [("", on_gpu), ("flip=1", on_host), ("fail=cuLaunchKernel:1", on_host), ("", on_gpu)] {
        mock.configure(settings);
        let (proof, report) = prover.prove_with_report(filler.trace(&trace.values), &public_values)?;
        assert_eq!((report.place, report.filled_by), outcome, "{settings}");
        assert!(postcard::to_allocvec(&proof) == expected, "{settings}");
    }
    Ok(())
}

#[test]
fn any_call_of_the_commitment_scheme_may_fail() {
    let mock = Mock::take("");
    let device = Device::cuda(0).unwrap();
    let air = RandomAir { derived: 1, ..RandomAir::default() };
    let fri = FriParameters { num_queries: 2, query_proof_of_work_bits: 0, ..FriParameters::new_benchmark(()) };
    let stock = stock::usual(&fri);
    let (trace, public_values) = air.trace(2, 0);
    let pcs = GpuPcs::new(&device, stock.pcs().clone(), &fri, Hash::POSEIDON2_BABYBEAR_16).unwrap();
    let ours = StarkConfig::new(pcs, stock.initialise_challenger());
    let expected = postcard::to_allocvec(&prove(&stock, &air, trace.clone(), &public_values).unwrap());
    let run = || postcard::to_allocvec(&prove(&ours, &air, trace.clone(), &public_values).unwrap());
    assert!(fail_each_call(&mock, run, |bytes| assert!(bytes == expected)) > 100 && device.fallback_reason().is_some());
}

#[test]
fn a_ruined_context_leaves_every_later_proof_to_the_stock_prover() {
    let mock = Mock::take("");
    for call in [1, 30, 100, 300, 500] {
        let device = Device::auto();
        device.gpu_info().unwrap();
        mock.configure(&format!("fail={call}:{STICKY}"));
        let prove = prover(&device);
        assert_eq!([place_of(&prove), place_of(&prove)], [Place::Stock; 2], "call {call}");
        drop((prove, device));
        mock.assert_clean("after a sticky fault");
        mock.configure("");
    }
}

#[test]
fn memory_may_run_out_at_any_allocation() {
    let mock = Mock::take("");
    let device = Device::auto();
    device.keep_memory(0);
    for prove in [prover(&device), batch_prover(&device)] {
        // Every block is a multiple of 512 bytes, so each new peak of each plan is the one that fails in turn.
        let reports = (0..).step_by(512).map(|bytes| {
            mock.configure(&format!("memory={bytes}"));
            let made = prove().unwrap();
            assert!(made.has_stock_bytes);
            made.report
        });
        assert!(reports.take_while(|report| report.reason != Reason::Fastest).count() > 20);
        mock.configure("");
    }
    assert!(matches!(device.fallback_reason(), Some(Error::OutOfMemory { .. })));
}

#[test]
fn a_t4_makes_whole_proofs() {
    let _mock = Mock::take("arch=75");
    let device = Device::cuda(0).unwrap();
    assert_eq!(device.gpu_info().unwrap().compute_capability, (7, 5));
    assert_eq!([place_of(&prover(&device)), place_of(&batch_prover(&device))], [Place::Gpu; 2]);
}

/// A Grace machine counts its page cache as used memory.
#[test]
fn a_proof_is_tried_although_no_plan_seems_to_fit() {
    let _mock = Mock::take("memory=200000000 cached=199999000");
    assert_eq!(place_of(&prover(&Device::cuda(0).unwrap())), Place::Gpu);
}

#[test]
fn repeated_proofs_allocate_nothing() {
    let mock = Mock::take("");
    let prove = prover(&Device::cuda(0).unwrap());
    (0..3).for_each(|_| _ = place_of(&prove));
    let before = (mock.count("bytes"), mock.held());
    mock.configure("");
    assert!((0..20).all(|_| place_of(&prove) == Place::Gpu));
    assert_eq!((mock.count("bytes"), mock.held(), mock.calls("cuMemAlloc_v2")), (before.0, before.1, 0));
}

#[test]
fn two_hundred_proofs_of_mixed_heights_grow_nothing_and_the_memory_goes_back() -> Result<()> {
    let mock = Mock::take("");
    let device = Device::cuda(0)?;
    let air = RandomAir { derived: 1, terms: 1, ..RandomAir::default() };
    let challenger = SerializingChallenger32::<BabyBear, _>::from_hasher(vec![], Blake3);
    let (config, _) = stock::config::<BabyBear, 4, _, _>(stock::blake3::<BabyBear>(0), challenger, &FRI);
    let prover = Prover::new(&device, &config, &FRI, &air, Hash::BLAKE3)?;
    prover.release_memory();
    let idle = mock.count("bytes");

    let traces = [7, 2, 5, 3, 6].map(|log_height| air.trace::<BabyBear>(log_height, 0));
    let prove = |index: usize| prover.prove(&traces[index].0, &traces[index].1).map(|_| mock.count("bytes"));
    let held = (0..200).map(|i| prove(i * i / 3 % traces.len())).collect::<Result<Vec<_>>>()?;
    assert!(held[0] > idle && held[40..].iter().all(|&bytes| bytes <= held[39]), "{held:?}");

    prover.release_memory();
    assert_eq!(mock.count("bytes"), idle);
    assert!(prove(0)? > idle);
    drop(prover);
    assert_eq!(mock.count("bytes"), idle);
    Ok(())
}

#[test]
fn the_first_proof_loads_no_module() {
    let mock = Mock::take("");
    let prove = prover(&Device::cuda(0).unwrap());
    let loads = || mock.calls("cuModuleLoadDataEx") + mock.calls("cuModuleGetFunction");
    assert!(loads() > 0);
    mock.configure("");
    assert_eq!((place_of(&prove), loads()), (Place::Gpu, 0));
}

#[test]
fn a_trace_may_be_in_memory_that_other_code_owns() {
    let _mock = Mock::take("");
    let air = RandomAir::default();
    let fri = FriParameters::new_testing((), 0);
    let challenger = SerializingChallenger32::<BabyBear, _>::from_hasher(vec![], Blake3);
    let (config, _) = stock::config::<BabyBear, 4, _, _>(stock::blake3::<BabyBear>(0), challenger, &fri);
    let device = Device::cuda(0).unwrap();
    let (trace, public_values) = air.trace::<BabyBear>(5, 0);
    let prover = Prover::new(&device, &config, &fri, &air, Hash::BLAKE3).unwrap();
    let words: Vec<_> = trace.values.iter().flat_map(|element| element.to_unique_u32().to_le_bytes()).collect();
    let mut context = std::ptr::null_mut();
    let mut address = 0;
    let stream = std::ptr::null_mut();
    // SAFETY: the memory is allocated and filled before it is borrowed, and freed after the buffer is dropped.
    unsafe {
        assert_eq!(mock::cuDevicePrimaryCtxRetain(&mut context, 0) | mock::cuCtxPushCurrent_v2(context), 0);
        assert_eq!(mock::cuMemAlloc_v2(&mut address, words.len()), 0);
        assert_eq!(mock::cuMemcpyHtoDAsync_v2(address, words.as_ptr(), words.len(), stream), 0);
        let buffer = device.borrow(address, words.len(), stream).unwrap();
        let rows = Rows::row_major(Field::BabyBear, &buffer, 32, 8).encoding(Encoding::Montgomery);
        let proofs = [prover.prove_rows(rows, &public_values), prover.prove(&trace, &public_values)];
        let [ours, from_host] = proofs.map(|proof| postcard::to_allocvec(&proof.unwrap()).unwrap());
        assert!(ours == from_host && buffer.to_vec().unwrap() == words && mock::current_context() == context);
        drop(buffer);
        assert_eq!(mock::cuMemFree_v2(address) | mock::cuCtxPopCurrent_v2(&mut context), 0);
        assert_eq!(mock::cuDevicePrimaryCtxRelease_v2(0), 0);
    }
}

#[test]
fn a_transform_is_finished_on_the_cpu_whichever_call_fails() {
    let mock = Mock::take("");
    let column = (0..64).map(BabyBear::new).collect::<Vec<_>>();
    let expected = NaiveDft.lde(column.clone(), 1);
    for call in 1.. {
        let device = Device::cuda(0).unwrap();
        mock.configure(&format!("fail={call}:{STICKY}"));
        assert_eq!(GpuDft::new(&device).lde(column.clone(), 1), expected);
        assert_eq!(mock.count("misuses"), 0, "{}", mock.report());
        let has_failed = mock.report()["failed_call"] != "";
        mock.configure("");
        if !has_failed {
            assert!(call > 20 && device.stats().cpu_jobs == 0);
            break;
        }
    }
}

#[test]
fn a_hiding_proof_leaves_no_word_of_its_trace_on_the_card_whether_it_ends_well_or_not() {
    let mock = Mock::take("");
    let air = RandomAir { derived: 1, degree: 1, ..RandomAir::default() };
    let (trace, public_values) = air.trace::<BabyBear>(5, 0);
    let secret = u64::from(trace.values[3].to_unique_u32()) | u64::from(trace.values[4].to_unique_u32()) << 32;
    let device = Device::cuda(0).unwrap();
    let hash = Hash::POSEIDON2_BABYBEAR_16;
    let prover = Prover::new(&device, &hiding::config(&FRI, 4), &FRI, &air, &hash).unwrap();
    prover.prove(&trace, &public_values).unwrap();

    mock.configure(&format!("secret={secret}"));
    prover.prove(&trace, &public_values).unwrap();
    assert_eq!(mock.count("secrets"), 0);
    for call in (1..=mock.count("calls")).step_by(29) {
        mock.configure(&format!("secret={secret} fail={call}:{PASSING}"));
        let outcome = prover.prove(&trace, &public_values).map(drop);
        assert_eq!(mock.count("secrets"), 0, "call {call} failed, and gave {outcome:?}");
    }

    mock.configure(&format!("secret={secret}"));
    let words = [secret];
    let rows = Rows::row_major(Field::BabyBear, &words, 1, 2);
    device.pipeline(|pipeline| pipeline.upload(rows, Default::default())).unwrap();
    assert!(mock.count("secrets") > 0, "the mock must be able to see the secret");
}
