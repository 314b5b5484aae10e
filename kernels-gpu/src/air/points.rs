//! The points of a quotient: the selectors there, and the rows of a matrix that belong to them.
//!
//! The points are a coset in bit-reversed order: point `r` is `shift * generator^reverse(r)`.

use crate::field::Field;
use crate::word::bits::reverse_bits;

/// The number of results of [`selectors_at`].
pub const SELECTOR_COLUMNS: usize = 4;
/// The index of `1 / Z` among them.
pub const INVERSE_VANISHING: usize = 3;

/// Finds the stored row of a matrix that a point reads.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct RowMap {
    /// The logarithm of the number of points.
    pub log_points: u32,
    /// The logarithm of the matrix's height. A matrix with fewer rows than there are points is periodic.
    pub log_height: u32,
    /// How far to move on in natural order: 0 for the current row, and the number of cosets for the next.
    pub step: u32,
    /// 1 if the matrix is in bit-reversed order, and 0 if it is in natural order.
    pub is_bit_reversed: u32,
}

impl RowMap {
    /// The row for `point`, which is taken modulo the number of points.
    #[inline(always)]
    pub fn row(&self, point: u32) -> u32 {
        let natural = reverse_bits(point, self.log_points).wrapping_add(self.step);
        match self.is_bit_reversed {
            0 => natural & ((1u64 << self.log_height) - 1) as u32,
            _ => reverse_bits(natural, self.log_height),
        }
    }
}

/// With `Z = x^n - 1`, and `last` the point of the trace's last row: `Z / (x - 1)`, `Z / (x - last)`, `x - last` and
/// `1 / Z`, where `x` is point number `point`. It must not be in the trace's domain.
#[inline(always)]
pub fn selectors_at<F: Field>(
    point: u32,
    [log_points, log_n]: [u32; 2],
    [shift, generator, last]: [F; 3],
) -> [F; SELECTOR_COLUMNS] {
    let x = shift * generator.pow(reverse_bits(point, log_points).into());
    let vanishing = x.pow(1 << log_n) - F::ONE;
    let from_first = x - F::ONE;
    let from_last = x - last;
    // One inversion serves all three divisions.
    let inverse = (vanishing * from_first * from_last).inverse();
    let over_both = inverse * vanishing.square();
    [over_both * from_last, over_both * from_first, from_last, inverse * from_first * from_last]
}
