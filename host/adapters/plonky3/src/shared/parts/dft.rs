//! Transforms from host memory to host memory.

use std::sync::LazyLock;

use hashgrove::stark::finish;
use hashgrove::{Device, Domain, Pipeline, Result, RowOrder};

use super::Element;
use super::convert::element::{download, upload};
use super::p3::dft::{Layout, Radix2DitParallel, TwoAdicSubgroupDft};
use super::p3::matrix::Matrix;
use super::p3::matrix::bitrev::{BitReversedMatrixView, BitReversibleMatrix};
use super::p3::matrix::dense::{RowMajorMatrix, RowMajorMatrixViewMut};
use super::p3::util::log2_strict_usize;

/// With a result of fewer elements, the CPU is done before the copies to a GPU and back would be.
const LEAST_ELEMENTS: usize = 1 << 18;

/// A `TwoAdicSubgroupDft` that works on a device, in place of `Radix2DitParallel`, with the same values.
///
/// Every matrix crosses the bus twice, so prefer [`Prover`](super::super::Prover) where it applies. The stock transform runs
/// if there is no GPU, if an [automatic](Device::auto) device is given a small matrix, and with a warning if the GPU
/// fails or the device is cancelled. The default value has an automatic device, which all default values share.
///
/// ```
/// use hashgrove_plonky3::GpuDft;
/// use hashgrove_plonky3::hashgrove::Device;
/// use p3_baby_bear::BabyBear;
/// use p3_dft::{NaiveDft, TwoAdicSubgroupDft};
///
/// let column: Vec<_> = (0..64).map(BabyBear::new).collect();
/// let shift = BabyBear::new(31);
/// assert_eq!(GpuDft::new(&Device::auto()).coset_lde(column.clone(), 1, shift), NaiveDft.coset_lde(column, 1, shift));
/// ```
#[derive(Clone, Debug)]
pub struct GpuDft<F> {
    device: Device,
    stock: Radix2DitParallel<F>,
}

impl<F: Element> GpuDft<F> {
    /// Transforms on `device`.
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), stock: Radix2DitParallel::default() }
    }

    /// Runs `transform`, which is given the uploaded matrix, its subgroup, and a coset that is `2^added_bits` times as
    /// large. `None` leaves the work to the stock transform, as for arguments that only it can accept or refuse.
    fn on_gpu(
        &self,
        matrix: &RowMajorMatrix<F>,
        added_bits: usize,
        shift: F,
        transform: impl Fn(&mut Pipeline, hashgrove::Matrix, [Domain; 2]) -> Result<hashgrove::Matrix>,
    ) -> Option<RowMajorMatrix<F>> {
        let log_height = matrix.height().is_power_of_two().then(|| matrix.height().ilog2())?;
        let subgroup = |added_bits| Domain::plonky3(F::FIELD, log_height.checked_add(added_bits)?).ok();
        let coset = subgroup(added_bits.try_into().ok()?)?.shifted(shift.as_canonical_u64()).ok()?;
        let domains = [subgroup(0)?, coset];
        if self.device.is_auto() && matrix.width.saturating_mul(coset.size()) < LEAST_ELEMENTS {
            return None;
        }
        let work = |pipeline: &mut Pipeline| {
            if !pipeline.is_on_gpu() {
                return Ok(None);
            }
            let input = upload(pipeline, matrix)?;
            let result = transform(pipeline, input, domains)?;
            download(pipeline, result).map(Some)
        };
        finish(&self.device, |device| device.pipeline(work)).ok()?
    }

    /// The values on a coset, which may have more points than there are coefficients.
    fn evaluate(&self, mut coefficients: RowMajorMatrix<F>, added_bits: usize, shift: F) -> Evaluations<F> {
        let values = self.on_gpu(&coefficients, added_bits, shift, |pipeline, matrix, [_, coset]| {
            pipeline.evaluate(matrix, coset, RowOrder::BitReversed)
        });
        values.map(BitReversibleMatrix::bit_reverse_rows).unwrap_or_else(|| {
            coefficients.pad_to_height(1 << (log2_strict_usize(coefficients.height()) + added_bits), F::ZERO);
            if shift == F::ONE {
                self.stock.dft_batch(coefficients)
            } else {
                self.stock.coset_dft_batch(coefficients, shift)
            }
        })
    }

    fn interpolate(&self, values: &RowMajorMatrix<F>, shift: F) -> Option<RowMajorMatrix<F>> {
        self.on_gpu(values, 0, shift, |pipeline, matrix, [_, coset]| {
            pipeline.interpolate(matrix, coset, RowOrder::Natural)
        })
    }
}

impl<F: Element> Default for GpuDft<F> {
    fn default() -> Self {
        static DEVICE: LazyLock<Device> = LazyLock::new(Device::auto);
        Self::new(&DEVICE)
    }
}

type Evaluations<F> = BitReversedMatrixView<RowMajorMatrix<F>>;

impl<F: Element> TwoAdicSubgroupDft<F> for GpuDft<F> {
    type Evaluations = Evaluations<F>;

    fn dft_batch(&self, coefficients: RowMajorMatrix<F>) -> Evaluations<F> {
        self.evaluate(coefficients, 0, F::ONE)
    }

    fn coset_dft_batch(&self, coefficients: RowMajorMatrix<F>, shift: F) -> Evaluations<F> {
        self.evaluate(coefficients, 0, shift)
    }

    fn idft_batch(&self, values: RowMajorMatrix<F>) -> RowMajorMatrix<F> {
        self.interpolate(&values, F::ONE).unwrap_or_else(|| self.stock.idft_batch(values))
    }

    fn coset_idft_batch(&self, values: RowMajorMatrix<F>, shift: F) -> RowMajorMatrix<F> {
        self.interpolate(&values, shift).unwrap_or_else(|| self.stock.coset_idft_batch(values, shift))
    }

    fn coset_lde_batch(&self, values: RowMajorMatrix<F>, added_bits: usize, shift: F) -> Evaluations<F> {
        let extension = self.on_gpu(&values, added_bits, shift, |pipeline, matrix, [subgroup, coset]| {
            pipeline.lde(matrix, subgroup, coset, RowOrder::BitReversed)
        });
        let on_cpu = || self.stock.coset_lde_batch(values, added_bits, shift);
        extension.map_or_else(on_cpu, BitReversibleMatrix::bit_reverse_rows)
    }

    fn coset_lde_batch_with_transform<T>(
        &self,
        values: RowMajorMatrix<F>,
        added_bits: usize,
        shift: F,
        transform: T,
    ) -> Evaluations<F>
    where
        T: FnOnce(&mut RowMajorMatrixViewMut<'_, F>, Layout),
    {
        let Some(mut coefficients) = self.interpolate(&values, F::ONE) else {
            return self.stock.coset_lde_batch_with_transform(values, added_bits, shift, transform);
        };
        drop(values);
        transform(&mut coefficients.as_view_mut(), Layout::Natural);
        self.evaluate(coefficients, added_bits, shift)
    }
}
