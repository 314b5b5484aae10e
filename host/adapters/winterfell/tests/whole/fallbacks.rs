//! Proofs that the GPU does not make whole are right even so.

use std::marker::PhantomData;
use std::sync::Arc;

use hashgrove::Device;
use hashgrove_winterfell::{MemoryPlan, ProofCounts, counts, device, memory_needed, prove};
use winter_air::BatchingMethod::Linear;
use winter_prover::FieldExtension::{Cubic, Quadratic};
use winter_prover::crypto::hashers::{Blake3_256, Rp64_256};
use winter_prover::crypto::{DefaultRandomCoin, Hasher, RandomCoin, RandomCoinError};
use winter_prover::math::FieldElement;
use winter_prover::math::fields::f128;
use winter_prover::{ProofOptions, Prover, ProverError};

use crate::air::F;
use crate::provers::{WithCoin, contest};
use crate::varied::{Design, Quirk};
use crate::{Blake3, OPTIONS, assert_on_gpu, assert_stock_bytes, gpu, on_one_thread, stock, take};

const GRINDING: ProofOptions = ProofOptions::new(9, 4, 9, Quadratic, 4, 3, Linear, Linear);

#[test]
fn an_air_that_cannot_be_traced_is_named_and_still_hashed_on_the_gpu() {
    let _turn = take(gpu());
    assert_on_gpu::<Blake3>(&Design { quirk: Quirk::DividesByAConstant, ..Design::default() }.trace(), &OPTIONS);
    let quirks = [
        (Quirk::Inverts, "inverts"),
        (Quirk::Compares, "`==`"),
        (Quirk::ReadsACoefficient, "`base_element`"),
        (Quirk::ReadsASlice, "`slice_as_base_elements`"),
        (Quirk::Conjugates, "`conjugate`"),
        (Quirk::Formats, "formats"),
        (Quirk::BranchesOnSize, "another value for constraint 1"),
        (Quirk::PanicsOnSize, "panics"),
        (Quirk::UsesAThread, "another thread"),
    ];
    for (count, (quirk, reason)) in (1..).zip(quirks) {
        let trace = Design { quirk, ..Design::default() }.trace::<F>();
        let error = memory_needed(&stock::<Blake3, _>(&OPTIONS), &trace, MemoryPlan::Fastest).unwrap_err();
        assert!(error.to_string().contains(reason), "{quirk:?}: {error}");
        device().take_stats();
        assert_stock_bytes::<Blake3, _>(&trace, &GRINDING);
        assert!(counts().unsupported == count && counts().on_gpu == 1 && device().stats().gpu_jobs > 0, "{quirk:?}");
    }
}

#[test]
fn a_proof_over_f128_is_hashed_on_the_gpu() {
    type H = Blake3_256<f128::BaseElement>;
    let _turn = take(gpu());
    let trace = crate::bytes::full_design(4).trace();
    assert_stock_bytes::<H, _>(&trace, &GRINDING);
    assert!(counts().unsupported == 1 && device().stats().gpu_jobs > 0);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(16).build().unwrap();
    for _ in 0..10 {
        assert_eq!(pool.install(|| prove(&stock::<H, _>(&OPTIONS), trace.clone())).unwrap().pow_nonce, 1);
    }
    let cubic = stock::<H, _>(&ProofOptions::new(9, 4, 0, Cubic, 4, 3, Linear, Linear));
    assert_eq!(prove(&cubic, trace).unwrap_err(), ProverError::UnsupportedFieldExtension(3));
}

#[test]
fn a_fold_that_leaves_no_remainder_is_named() {
    let prover = stock::<Blake3, _>(&ProofOptions::new(9, 4, 0, Quadratic, 8, 0, Linear, Linear));
    let error = memory_needed(&prover, &Design::default().trace::<F>(), MemoryPlan::Fastest).unwrap_err();
    assert!(error.to_string().contains("no remainder"), "{error}");
}

#[test]
fn the_stock_prover_works_without_a_gpu_and_on_a_tiny_trace_with_a_cheap_hash() {
    let trace = Design::default().trace::<F>();
    let only = |counts: ProofCounts| [counts.on_gpu, counts.too_small, counts.without_gpu];
    for (device, expected) in [(Device::cpu(), [0, 0, 2]), (Device::auto(), [1, 1, 0]), (gpu(), [2, 0, 0])] {
        let _turn = take(device);
        on_one_thread(|| assert_stock_bytes::<Blake3, _>(&trace, &OPTIONS));
        on_one_thread(|| assert_stock_bytes::<Rp64_256, _>(&trace, &OPTIONS));
        assert_eq!(only(counts()), expected);
    }
}

#[test]
fn the_stock_prover_finishes_a_cancelled_proof_and_so_do_the_four_types() {
    let _turn = take(gpu().cancelled_by(Arc::new(true.into())));
    let trace = Design::default().trace::<F>();
    on_one_thread(|| assert_stock_bytes::<Blake3, _>(&trace, &GRINDING));
    assert_eq!((counts().after_failure, counts().on_gpu), (1, 0));
    contest::<Blake3, _>(trace, GRINDING).check().unwrap();
}

/// A coin that starts from another seed than the stock one, and so accepts other nonces.
struct SaltedCoin(DefaultRandomCoin<Blake3>);

impl RandomCoin for SaltedCoin {
    type BaseField = F;
    type Hasher = Blake3;

    fn new(seed: &[F]) -> Self {
        Self(DefaultRandomCoin::new(&[seed, &[F::ONE]].concat()))
    }

    fn reseed(&mut self, data: <Blake3 as Hasher>::Digest) {
        self.0.reseed(data);
    }

    fn check_leading_zeros(&self, nonce: u64) -> u32 {
        self.0.check_leading_zeros(nonce)
    }

    fn draw<E: FieldElement<BaseField = F>>(&mut self) -> Result<E, RandomCoinError> {
        self.0.draw()
    }

    fn draw_integers(&mut self, count: usize, domain_size: usize, nonce: u64) -> Result<Vec<usize>, RandomCoinError> {
        self.0.draw_integers(count, domain_size, nonce)
    }
}

#[test]
fn a_coin_of_the_users_own_is_obeyed() {
    let _turn = take(gpu());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let prover = WithCoin::<Blake3, _, SaltedCoin>(GRINDING, PhantomData);
    for quirk in [Quirk::None, Quirk::Compares] {
        let trace = Design { quirk, ..Design::default() }.trace::<F>();
        let expected = pool.install(|| prover.prove(trace.clone())).unwrap();
        assert!(prove(&prover, trace).unwrap() == expected, "{quirk:?}");
    }
    assert_eq!([counts().on_gpu, counts().unsupported], [1, 1]);
}
