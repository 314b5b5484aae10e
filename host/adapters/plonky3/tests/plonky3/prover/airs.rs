//! The features of an AIR, and the FRI parameters at their boundaries.

use hashgrove_plonky3::Prover;
use p3_fri::FriParameters;

use super::{FRI, HASH, assert_same, usual};
use crate::device;
use crate::random_air::{NextRow, RandomAir};

#[track_caller]
fn check(fri: &FriParameters<()>, air: &RandomAir, log_heights: &[usize]) {
    assert_same(&usual(fri), fri, &HASH, air, log_heights);
}

#[test]
fn every_degree_at_every_blowup() {
    for (degree, log_blowup) in [2, 3, 4, 5, 9].into_iter().flat_map(|degree| (1..=4).map(move |log| (degree, log))) {
        let air = RandomAir { degree, preprocessed: Some((8, NextRow::All)), ..RandomAir::default() };
        check(&FriParameters { log_blowup, ..FRI }, &air, &[3]);
    }
    check(&FRI, &RandomAir { degree: 2, degree_hint: Some(7), ..RandomAir::default() }, &[3]);
}

#[test]
fn next_rows_declared_and_used_or_not() {
    let uses = [NextRow::Undeclared, NextRow::DeclaredButUnused, NextRow::OneColumn, NextRow::All];
    for (next_row, fixed) in uses.into_iter().flat_map(|main| uses.map(|fixed| (main, fixed))) {
        check(&FRI, &RandomAir { next_row, preprocessed: Some((4, fixed)), ..RandomAir::default() }, &[2]);
    }
}

#[test]
fn one_prover_serves_several_heights_and_public_values() {
    check(&FRI, &RandomAir { periods: vec![2, 1, 16, 4], terms: 9, ..RandomAir::default() }, &[4, 6, 4, 9, 5]);
    check(&FRI, &RandomAir { seed: 2, ..RandomAir::default() }, &[0, 1, 2, 7, 7]);
}

#[test]
fn a_sum_of_100_000_terms() {
    let air = RandomAir { derived: 1, degree: 1, terms: 100_000, ..RandomAir::default() };
    // This thread has an ordinary stack.
    Prover::new(&device(), &usual(&FRI), &FRI, &air, HASH).unwrap();
    check(&FRI, &air, &[1]);
}

#[test]
fn every_arity_and_final_length() {
    for (max_log_arity, log_final_poly_len) in (1..=5).flat_map(|arity| (0..=3).map(move |log| (arity, log))) {
        let fri = FriParameters { max_log_arity, log_final_poly_len, log_blowup: 1 + max_log_arity % 2, ..FRI };
        check(&fri, &RandomAir::default(), &[log_final_poly_len + 1, 7]);
    }
}

#[test]
fn each_grinding_site_alone() {
    let none = FriParameters { query_proof_of_work_bits: 0, ..FRI };
    let air = RandomAir::default();
    for bits in [1, 7] {
        check(&FriParameters { batch_proof_of_work_bits: bits, ..none }, &air, &[3]);
        check(&FriParameters { commit_proof_of_work_bits: bits, ..none }, &air, &[3]);
        check(&FriParameters { query_proof_of_work_bits: bits, ..none }, &air, &[3]);
        assert_same(&usual(&none).with_ood_proof_of_work_bits(bits), &none, &HASH, &air, &[3]);
    }
}
