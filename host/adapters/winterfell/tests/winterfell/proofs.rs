//! Whole proofs must equal the stock prover's on one thread, and pass the stock verifier.

use hashgrove_winterfell::{GpuCoin, GpuHasher};
use rayon::prelude::*;
use winter_air::BatchingMethod::Linear;
use winter_air::proof::Context;
use winter_prover::FieldExtension::{self, Cubic, Quadratic};
use winter_prover::crypto::hashers::{Blake3_256, Rp64_256, Sha3_256};
use winter_prover::crypto::{DefaultRandomCoin, Hasher, RandomCoin};
use winter_prover::math::fields::f128;
use winter_prover::math::{FieldElement, ToElements};
use winter_prover::{ProofOptions, TraceInfo};

use crate::air::{CubicTrace, F};
use crate::provers::contest;
use crate::{choose_device, on_threads};
use harness::Shape;

fn options(bits: u32, extension: FieldExtension, folding: usize) -> ProofOptions {
    ProofOptions::new(12, 4, bits, extension, folding, 3, Linear, Linear)
}

fn assert_same_proofs<H: GpuHasher<BaseField = F> + 'static>() {
    choose_device();
    let narrow = Shape { columns: 2, log_rows: 8 };
    let wide = Shape { columns: 131, log_rows: 4 };
    let cases = [
        (narrow, 0, options(7, Quadratic, 8)),
        (narrow, 1, options(0, FieldExtension::None, 2)),
        (narrow, 3, options(3, Cubic, 4).with_partitions(4, 8)),
        (wide, 0, options(5, Quadratic, 4)),
        (wide, 11, options(1, Cubic, 2).with_partitions(3, 8)),
    ];
    for (shape, aux_columns, options) in cases {
        let case = format!("{shape:?}, {aux_columns} auxiliary columns, {options:?}");
        let contest = contest::<H, _>(CubicTrace::new(shape, aux_columns), options);
        let stock = on_threads(1, &contest.stock).unwrap().0;
        for ours in [&contest.adapter, &contest.variants[0].prove] {
            assert!(on_threads(4, ours).unwrap().0 == stock, "{case}");
        }
        contest.check().unwrap_or_else(|error| panic!("{case}: {error}"));
    }
    assert_eq!(hashgrove_winterfell::device().stats().gpu_jobs > 0, cfg!(feature = "cuda"));
}

#[test]
fn rp64_256() {
    assert_same_proofs::<Rp64_256>();
}

#[test]
fn blake3_256() {
    assert_same_proofs::<Blake3_256<F>>();
}

#[test]
fn sha3_256() {
    assert_same_proofs::<Sha3_256<F>>();
}

/// Every nonce is then valid, and Winterfell's threads race for one.
#[test]
fn with_no_grinding_many_threads_still_take_the_first_nonce() {
    let seed = context::<Blake3_256<F>>(0, &[]);
    let first_found = |coin: GpuCoin<Blake3_256<F>>| {
        (1..u64::MAX).into_par_iter().find_any(|&nonce| {
            if nonce == 1 {
                std::thread::sleep(std::time::Duration::from_millis(20));
            }
            coin.check_leading_zeros(nonce) < u32::MAX
        })
    };
    assert!((0..5).all(|_| on_threads(16, || first_found(GpuCoin::new(&seed))) == Some(1)));
}

pub fn context<H: GpuHasher>(bits: u32, meta: &[u8]) -> Vec<H::BaseField> {
    Context::new::<H::BaseField>(TraceInfo::with_meta(3, 64, meta.to_vec()), options(bits, Quadratic, 4), 5)
        .to_elements()
}

/// The nonces below 1000 that a coin admits.
pub fn admitted(coin: &impl RandomCoin, bits: u32) -> Vec<u64> {
    (1..1000).filter(|&nonce| coin.check_leading_zeros(nonce) >= bits).collect()
}

fn assert_admits_only_the_lowest<H: GpuHasher>() {
    choose_device();
    for (bits, meta) in [(1, &[][..]), (4, &[1]), (7, &[0xff; 40])] {
        let seed = [context::<H>(bits, meta), vec![H::BaseField::ONE; 9]].concat();
        let mut ours = GpuCoin::<H>::new(&seed);
        let mut stock = DefaultRandomCoin::<H>::new(&seed);
        assert_eq!(admitted(&ours, bits), admitted(&stock, bits)[..1]);
        ours.reseed(H::hash(b"root"));
        stock.reseed(H::hash(b"root"));
        assert_eq!(admitted(&ours, bits), admitted(&stock, bits)[..1]);
        assert_eq!(ours.draw_integers(5, 64, 9), stock.draw_integers(5, 64, 9));
        assert_eq!(admitted(&ours, bits), admitted(&stock, bits)[..1]);
    }
}

#[test]
fn the_coin_admits_only_the_lowest_nonce_of_each_seed() {
    assert_admits_only_the_lowest::<Rp64_256>();
    assert_admits_only_the_lowest::<Sha3_256<F>>();
    assert_admits_only_the_lowest::<Blake3_256<f128::BaseElement>>();
}

#[test]
fn a_coin_that_cannot_tell_the_grinding_factor_answers_as_the_stock_one() {
    type H = Blake3_256<F>;
    for seed in [vec![F::ONE; 20], [context::<H>(2, &[]), context::<H>(4, &[])].concat()] {
        let mut ours = GpuCoin::<H>::new(&seed);
        let mut stock = DefaultRandomCoin::<H>::new(&seed);
        ours.reseed(H::hash(b"root"));
        stock.reseed(H::hash(b"root"));
        assert_eq!(admitted(&ours, 4), admitted(&stock, 4));
    }
}
