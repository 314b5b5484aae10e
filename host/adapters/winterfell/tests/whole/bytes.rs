//! Every option and every kind of constraint gives the stock prover's bytes.

use std::marker::PhantomData;

use hashgrove_winterfell::{counts, prove};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use winter_air::BatchingMethod::{self, Algebraic, Horner, Linear};
use winter_prover::FieldExtension::{self, Cubic, Quadratic};
use winter_prover::crypto::Hasher;
use winter_prover::crypto::hashers::{Rp64_256, Sha3_256};
use winter_prover::math::FieldElement;
use winter_prover::{ProofOptions, Prover, ProverError};

use crate::air::{CubicTrace, F};
use crate::provers::{Adapter, Witness, contest};
use crate::rescue::ChainTrace;
use crate::varied::{Design, Steps};
use crate::{Blake3, OPTIONS, assert_on_gpu, gpu, stock, take};
use harness::Shape;

const EXTENSIONS: [FieldExtension; 3] = [FieldExtension::None, Quadratic, Cubic];
const METHODS: [BatchingMethod; 3] = [Linear, Algebraic, Horner];

/// Both segments have each kind of assertion that they can, out of order. The long sequences start after step 0.
pub fn full_design(log_rows: usize) -> Design {
    let last = (1 << log_rows) - 1;
    let long = Steps::Sequence { first: 1, stride: 2 };
    let main = [
        (2, long),
        (1, Steps::Single(last)),
        (0, Steps::Periodic(3)),
        (1, Steps::Single(5)),
        (0, Steps::Periodic(0)),
        (1, Steps::Single(0)),
    ];
    let aux = [(4, long), (3, Steps::Sequence { first: 0, stride: 4 }), (3, Steps::Single(5)), (4, Steps::Single(0))];
    let assertions = [&main[..], &aux].concat();
    Design {
        log_rows,
        aux_width: 2,
        periods: vec![2, 1 << log_rows, 4],
        exemptions: 2,
        degree: 4,
        assertions,
        ..Design::default()
    }
}

#[test]
fn every_hash_in_every_extension_with_every_kind_of_assertion() {
    let _turn = take(gpu());
    for extension in EXTENSIONS {
        let options = ProofOptions::new(9, 4, 7, extension, 4, 3, Linear, Linear);
        assert_on_gpu::<Blake3>(&full_design(7).trace(), &options);
        assert_on_gpu::<Sha3_256<F>>(&full_design(4).trace(), &options.clone().with_partitions(2, 1));
        assert_on_gpu::<Rp64_256>(&full_design(3).trace(), &options.with_partitions(3, 4));
    }
}

#[test]
fn every_pair_of_batching_methods() {
    let _turn = take(gpu());
    for (constraints, deep) in METHODS.into_iter().flat_map(|first| METHODS.map(|second| (first, second))) {
        assert_on_gpu::<Blake3>(
            &full_design(3).trace(),
            &ProofOptions::new(5, 4, 0, Quadratic, 2, 1, constraints, deep),
        );
    }
}

#[test]
fn every_folding_factor_and_no_layer_at_all() {
    let _turn = take(gpu());
    let trace = Design { log_rows: 8, ..Design::default() }.trace();
    for (extension, (folding, remainder)) in
        EXTENSIONS.into_iter().cycle().zip([(2, 0), (4, 0), (8, 7), (16, 0), (16, 31), (8, 255)])
    {
        assert_on_gpu::<Blake3>(&trace, &ProofOptions::new(255, 2, 0, extension, folding, remainder, Linear, Linear));
    }
}

#[test]
fn the_widest_trace_and_the_largest_blowup() {
    let _turn = take(gpu());
    let wide = CubicTrace::new(Shape { columns: 199, log_rows: 3 }, 55);
    assert_on_gpu::<Blake3>(&wide, &ProofOptions::new(4, 2, 0, Cubic, 2, 3, Linear, Linear).with_partitions(16, 8));
    let narrow = CubicTrace::new(Shape { columns: 1, log_rows: 3 }, 0);
    assert_on_gpu::<Blake3>(&narrow, &ProofOptions::new(4, 128, 0, Quadratic, 2, 3, Linear, Linear));
}

#[test]
fn a_chain_of_rescue_hashes() {
    let _turn = take(gpu());
    let seed = [1, 2, 3, 4].map(F::new);
    let trace = ChainTrace::new(seed, 5);
    let zero = [F::ZERO; 4].into();
    let result = (0..4).fold(seed.into(), |digest, _| Rp64_256::merge(&[digest, zero]));
    assert_eq!(trace.public_inputs().result, result.as_elements());
    assert_on_gpu::<Rp64_256>(&trace, &OPTIONS);
}

#[test]
fn a_public_input_that_becomes_a_constant_gets_its_own_program() {
    let _turn = take(gpu());
    for constant in (0..20).chain([19, 0]) {
        assert_on_gpu::<Blake3>(&Design { constant, log_rows: 3, ..Design::default() }.trace(), &OPTIONS);
    }
}

#[test]
fn a_prover_that_has_the_four_types_gives_the_same_proof_on_many_threads() {
    let _turn = take(gpu());
    let trace = Design::default().trace::<F>();
    let options = ProofOptions::new(9, 4, 9, Quadratic, 4, 3, Linear, Linear);
    let expected = (contest::<Blake3, _>(trace.clone(), options.clone()).reproducible)().unwrap().0;
    let prover = Adapter::<Blake3, _>(options, PhantomData);
    std::thread::scope(|scope| {
        (0..16)
            .for_each(|_| _ = scope.spawn(|| assert!(prove(&prover, trace.clone()).unwrap().to_bytes() == expected)));
    });
    assert_eq!(counts().on_gpu, 16);
}

#[test]
fn a_false_trace_is_an_error_that_names_the_row() {
    let mut trace = Design::default().trace::<F>();
    trace.cells.set(2, 7, F::ONE);
    for device in [gpu(), hashgrove::Device::cpu()] {
        let _turn = take(device);
        let error = prove(&stock::<Blake3, _>(&OPTIONS), trace.clone()).unwrap_err();
        assert_eq!((error, counts().on_gpu), (ProverError::UnsatisfiedTransitionConstraintError(6), 0));
    }
}

#[test]
fn a_constant_trace_is_proved_although_the_stock_prover_panics() {
    let _turn = take(gpu());
    let trace = Design { is_constant: true, ..Design::default() }.trace::<F>();
    let prover = stock::<Blake3, _>(&OPTIONS);
    assert!(std::panic::catch_unwind(|| prover.prove(trace.clone())).is_err());
    let proof = prove(&prover, trace.clone()).unwrap();
    (contest::<Blake3, _>(trace, OPTIONS).verify)(&proof.to_bytes()).unwrap();
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn random_airs_and_options(
        (log_rows, width, aux_width, degree) in (3..7usize, 2..12usize, 0..4usize, 2..9u32),
        (extension, method, log_folding, extra_blowup) in (select(&EXTENSIONS[..]), select(&METHODS[..]), 1..4usize, 0..2u32),
        (queries, bits, partitions, rate) in (1..15usize, 0..8u32, 1..5usize, 1..9usize),
        picks in prop::collection::vec(any::<usize>(), 15),
    ) {
        let _turn = take(gpu());
        let rows = 1 << log_rows;
        let steps = |pick: usize| match (pick % 2, 2 << (pick / 2 % (log_rows - 1))) {
            (0, _) => Steps::Single(pick / 2 % rows),
            (_, stride) => Steps::Sequence { first: pick / 16 % stride, stride },
        };
        let assertions = picks.iter().map(|&pick| steps(pick)).enumerate().take(width + aux_width).collect();
        let periods = vec![2 << (picks[0] % log_rows); picks[1] % 3];
        let design = Design { log_rows, width, aux_width, degree, periods, assertions, ..Design::default() };
        let blowup = ((degree - 1).next_power_of_two().max(2) << extra_blowup) as usize;
        let options = ProofOptions::new(queries, blowup, bits, extension, 1 << log_folding, 7, method, method);
        assert_on_gpu::<Blake3>(&design.trace(), &options.with_partitions(partitions, rate));
    }
}
