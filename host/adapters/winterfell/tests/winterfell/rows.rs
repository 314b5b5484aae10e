//! Rows of every width from 1 to 20, whole and in partitions, against the stock trace commitments.

use hashgrove_winterfell::{GpuHasher, GpuTraceLde};
use winter_air::PartitionOptions;
use winter_prover::crypto::MerkleTree;
use winter_prover::crypto::hashers::{Blake3_256, Rp64_256, Sha3_256};
use winter_prover::math::fields::{CubeExtension, QuadExtension, f128};
use winter_prover::math::{FieldElement, StarkField, fft};
use winter_prover::matrix::ColMatrix;
use winter_prover::{DefaultTraceLde, EvaluationFrame, StarkDomain, TraceInfo, TraceLde};

use crate::air::F;
use crate::choose_device;

const ROWS: usize = 8;
const BLOWUP: usize = 2;

fn matrix<E: FieldElement>(width: usize) -> ColMatrix<E> {
    let mut parts = std::iter::successors(Some(E::BaseField::GENERATOR), |&x| Some(x.cube() + E::BaseField::ONE));
    let column =
        |_| E::slice_from_base_elements(&Vec::from_iter((&mut parts).take(ROWS * E::EXTENSION_DEGREE))).to_vec();
    ColMatrix::new((0..width).map(column).collect())
}

/// The last frame of both segments, whose next row wraps around to the first.
fn last_frames<E: FieldElement>(lde: &impl TraceLde<E>, width: usize) -> String {
    let mut main = EvaluationFrame::new(width);
    let mut aux = EvaluationFrame::new(width);
    lde.read_main_trace_frame_into(lde.trace_len() - 1, &mut main);
    lde.read_aux_trace_frame_into(lde.trace_len() - 1, &mut aux);
    format!("{main:?} {aux:?}")
}

fn assert_same_rows<E: FieldElement, H: GpuHasher<BaseField = E::BaseField>>() {
    choose_device();
    let domain = StarkDomain::from_twiddles(fft::get_twiddles(ROWS), BLOWUP, E::BaseField::GENERATOR);
    for width in 1..=20 {
        // As the width grows, a partition with a rate of 8 is first wider than the row, then as wide, then narrower.
        for partitions in [(1, 1), (2, 8), (16, 1)].map(|(count, rate)| PartitionOptions::new(count, rate)) {
            let info = TraceInfo::new_multi_segment(width, width, 1, ROWS, vec![]);
            let main = matrix(width);
            let aux = matrix::<E>(width);
            let case = format!("{width} columns, {partitions:?}");
            let (mut ours, _) = GpuTraceLde::<E, H>::new(&info, &main, &domain, partitions);
            let (mut stock, _) = DefaultTraceLde::<E, H, MerkleTree<H>>::new(&info, &main, &domain, partitions);
            assert_eq!(ours.get_main_trace_commitment(), stock.get_main_trace_commitment(), "{case}");
            assert_eq!(ours.set_aux_trace(&aux, &domain).1, stock.set_aux_trace(&aux, &domain).1, "{case}");
            assert_eq!(ours.query(&[0, 6, 7, 13]), stock.query(&[0, 6, 7, 13]), "{case}");
            assert_eq!(last_frames(&ours, width), last_frames(&stock, width), "{case}");
        }
    }
}

#[test]
fn rp64_256() {
    assert_same_rows::<QuadExtension<F>, Rp64_256>();
    assert_same_rows::<CubeExtension<F>, Rp64_256>();
}

#[test]
fn byte_hashes_over_f64() {
    assert_same_rows::<CubeExtension<F>, Blake3_256<F>>();
    assert_same_rows::<QuadExtension<F>, Sha3_256<F>>();
}

#[test]
fn byte_hashes_over_f128() {
    assert_same_rows::<QuadExtension<f128::BaseElement>, Blake3_256<f128::BaseElement>>();
    assert_same_rows::<f128::BaseElement, Sha3_256<f128::BaseElement>>();
}
