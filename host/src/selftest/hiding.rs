//! The masks of hiding proofs.

use super::checker::{Checker, matrix};
use crate::backend::MatrixShape;
use crate::{Field, Layout, Result};

const KEY: [u32; 8] = [0, 1, 0x2345_6789, 0xabcd_ef01, 1 << 31, 5, 6, u32::MAX];

pub fn check(checker: &mut Checker, field: Field) -> Result<()> {
    // Of BabyBear's elements, one in 65,536 needs a second block.
    for &count in checker.quick_or_full(&[3, 301][..], &[1, 2, 3, 4, 5, 1023, 1024, 1025, (1 << 22) + 1]) {
        checker.compare(format!("{count} random elements"), |device| {
            let shape = MatrixShape { field, height: count, width: 1, layout: Layout::default() };
            device.pipeline(|pipeline| pipeline.random(&KEY, count as u32, shape))?.to_vec(shape.layout)
        })?;
        checker.compare(format!("linear combinations of {count} elements"), |device| {
            let sums = device.pipeline(|pipeline| {
                let all = matrix(pipeline, field, [2 * count, 1], Layout::default())?;
                let first = all.slice(0..count)?;
                let second = all.slice(count..2 * count)?;
                pipeline.mix(&[&[(&first, 7)], &[(&first, 1), (&second, field.modulus() - 1), (&second, 1 << 30)]])
            })?;
            sums.to_vec(sums.layout())
        })?;
    }
    Ok(())
}
