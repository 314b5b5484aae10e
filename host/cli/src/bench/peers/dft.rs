//! Plonky3's `Radix2DitParallel`, the peer of the transforms.

use std::cell::Cell;
use std::time::Instant;

use anyhow::Result;
use p3_baby_bear::BabyBear;
use p3_dft::{Radix2DitParallel, TwoAdicSubgroupDft};
use p3_field::{Field, PackedValue, TwoAdicField};
use p3_goldilocks::Goldilocks;
use p3_koala_bear::KoalaBear;
use p3_matrix::bitrev::BitReversibleMatrix;
use p3_matrix::dense::RowMajorMatrix;

use super::super::case::{FieldName, Transform};
use super::super::timing;
use super::super::transforms::SHIFT;
use super::{Code, Outcome, PACE, Word};

/// Times the peer of a transform, and compares every value with `ours`.
pub fn transform(case: &Transform, input: &[u8], ours: &[u8]) -> Result<Outcome> {
    match case.field {
        FieldName::BabyBear => race::<BabyBear>(case, input, ours),
        FieldName::KoalaBear => race::<KoalaBear>(case, input, ours),
        FieldName::Goldilocks => race::<Goldilocks>(case, input, ours),
    }
}

fn race<F: TwoAdicField + Ord + Word>(case: &Transform, input: &[u8], ours: &[u8]) -> Result<Outcome> {
    let dft = Radix2DitParallel::<F>::default();
    let input = F::decode(input);
    let copying = Cell::default();
    // The peer consumes its input, so each run needs a copy, which is not timed. It has the room to grow in place.
    let job = || {
        let start = Instant::now();
        let mut values = Vec::with_capacity(input.len() << case.log_blowup());
        values.extend_from_slice(&input);
        copying.set(start.elapsed());
        let matrix = RowMajorMatrix::new(values, case.width);
        let result = match case.blowup {
            None => dft.dft_batch(matrix),
            Some(_) => dft.coset_lde_batch(matrix, case.log_blowup() as usize, F::from_u64(SHIFT)),
        };
        Ok(result.bit_reverse_rows())
    };
    let (timing, result) = timing::repeat(job, PACE, |wall, _| Ok((wall - copying.get(), true)))?;
    let code = Code { name: "p3-dft", lanes: Some(<F as Field>::Packing::WIDTH) };
    Ok(Outcome { code, timing, agrees: result.values == *F::decode(ours) })
}
