//! `GpuDft` against Plonky3's quadratic transform.

use hashgrove::Device;
use hashgrove_plonky3::{Element, GpuDft};
use p3_baby_bear::BabyBear;
use p3_dft::{Layout, NaiveDft, Radix2DitParallel, TwoAdicSubgroupDft};
use p3_field::{PrimeCharacteristicRing, TwoAdicField};
use p3_goldilocks::Goldilocks;
use p3_koala_bear::KoalaBear;
use p3_matrix::Matrix;
use p3_matrix::dense::{RowMajorMatrix, RowMajorMatrixViewMut};
use p3_util::reverse_bits_len;

use crate::{device, elements};

/// The result of each method that `GpuDft` has its own code for.
pub fn results<F: TwoAdicField>(dft: &impl TwoAdicSubgroupDft<F>, matrix: &RowMajorMatrix<F>, shift: F) -> Vec<Vec<F>> {
    let double_the_linear_terms = |coefficients: &mut RowMajorMatrixViewMut<F>, layout| {
        let height = coefficients.height();
        let is_natural = matches!(layout, Layout::Natural);
        coefficients
            .scale_row(if is_natural { 1 % height } else { reverse_bits_len(1, height.ilog2() as usize) }, F::TWO);
    };
    let input = || matrix.clone();
    let evaluations = [
        dft.dft_batch(input()),
        dft.coset_dft_batch(input(), shift),
        dft.lde_batch(input(), 0),
        dft.coset_lde_batch(input(), 2, shift),
        dft.coset_lde_batch_with_transform(input(), 1, shift, double_the_linear_terms),
    ];
    let coefficients = [dft.idft_batch(input()), dft.coset_idft_batch(input(), shift)];
    evaluations.map(Matrix::to_row_major_matrix).into_iter().chain(coefficients).map(|matrix| matrix.values).collect()
}

fn assert_same<F: Element + TwoAdicField>() {
    let device = device();
    for (log_height, width) in [(0, 1), (1, 3), (2, 1), (5, 4), (6, 1), (7, 2), (11, 3)] {
        let matrix = RowMajorMatrix::new(elements::<F>(log_height, width << log_height), width);
        let expected = match log_height {
            ..8 => results(&NaiveDft, &matrix, F::GENERATOR),
            _ => results(&Radix2DitParallel::default(), &matrix, F::GENERATOR),
        };
        assert!(results(&GpuDft::new(&device), &matrix, F::GENERATOR) == expected, "2^{log_height} by {width}");
        assert_eq!(device.take_stats().gpu_jobs, if cfg!(feature = "cuda") { 8 } else { 0 });
    }
}

#[test]
fn every_method_gives_the_stock_values() {
    assert_same::<BabyBear>();
    assert_same::<KoalaBear>();
    assert_same::<Goldilocks>();
}

#[test]
fn a_shift_of_zero_is_left_to_the_stock_transform() {
    let column = elements::<BabyBear>(1, 8);
    assert_eq!(GpuDft::new(&device()).coset_dft(column.clone(), BabyBear::ZERO), [column[0]; 8]);
}

#[test]
fn an_automatic_device_takes_only_large_transforms() {
    let device = Device::auto();
    GpuDft::new(&device).dft(elements::<BabyBear>(1, 1 << 10));
    assert_eq!(device.stats().gpu_jobs, 0);
    let matrix = RowMajorMatrix::new(elements::<BabyBear>(1, 1 << 18), 1 << 12);
    let ours = GpuDft::new(&device).dft_batch(matrix.clone());
    assert!(ours.inner == Radix2DitParallel::default().dft_batch(matrix).inner);
    assert_eq!(device.stats().gpu_jobs, u64::from(cfg!(feature = "cuda")));
}
