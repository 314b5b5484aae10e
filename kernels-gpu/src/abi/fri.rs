//! Arguments of the kernels that open commitments.
//!
//! Matrices are row-major and have no padding. Kernels read every word as Montgomery. Each kernel is linear in the
//! words, so its result is in the encoding of its input. Every span is aligned for the elements that it holds.

use bytemuck::{bytes_of, bytes_of_mut};

use super::{Span, arguments};
use crate::field::Ring;
use crate::word::Words;

/// The rows that a group of lanes takes in [`SumRowsArgs`].
pub const ROWS_PER_GROUP: usize = 4;
/// The base-2 logarithm of the largest arity of [`FoldArgs`].
pub const MAX_LOG_ARITY: u32 = 3;

arguments! {
    /// One element of any field or extension.
    Scalar {
        /// Its words, and then zeros.
        words: [u64; 3],
    }

    /// The root of unity that belongs to each row, as the product of two table entries.
    RootTable {
        /// A factor for each value of a row's low bits, and then one for each value of its other bits.
        factors: Span,
        /// The number of low bits.
        low_bits: u64,
        /// The number of rows.
        height: u64,
    }

    /// One matrix in a list of matrices that stand side by side.
    ListedMatrix {
        /// The lanes of [`SumColumnsArgs`] before it. A matrix has half as many lanes as columns, rounded up.
        first_lane: u64,
        /// The columns before it.
        first_column: u64,
        /// Its number of columns.
        width: u64,
        /// Its elements.
        rows: Span,
    }

    /// Neighbouring pieces of [`ConcatenateArgs`] that have one size.
    PieceRun {
        /// The words before the run.
        first_word: u64,
        /// The pieces before the run.
        first_piece: u64,
        /// The words in each piece.
        piece_words: u64,
    }

    /// For each root `y`, computes both `1 / (slopes[j] y - offsets[j])`. A thread takes a root.
    ReciprocalsArgs = "reciprocals" {
        /// The roots.
        roots: RootTable,
        /// Extension elements.
        slopes: [Scalar; 2],
        /// Extension elements, such that no denominator is 0.
        offsets: [Scalar; 2],
        /// Two extension elements for each root.
        out: Span,
    }

    /// Sums the columns of matrices under two sets of weights. There are `groups * lanes` threads. A lane takes two
    /// columns, and group `g` takes the rows that are `g` modulo `groups`.
    SumColumnsArgs = "sum_columns" {
        /// A [`ListedMatrix`] for each.
        matrices: Span,
        /// The number of rows in each matrix.
        height: u64,
        /// The columns of all the matrices.
        width: u64,
        /// The lanes of all the matrices.
        lanes: u64,
        /// The number of groups.
        groups: u64,
        /// Two extension elements for each row.
        weights: Span,
        /// An extension element for each group, set of weights and column, nested in that order.
        out: Span,
    }

    /// Cuts `terms` into slices as long as `out`, and adds them up. The last may be shorter. A thread takes an
    /// element of `out`.
    AddSlicesArgs = "add_slices" {
        /// The code of the prime field.
        field: u64,
        /// Elements of that field.
        terms: Span,
        /// The sums.
        out: Span,
    }

    /// Sums each row of a matrix under weights. A group of neighbouring lanes takes [`ROWS_PER_GROUP`] rows.
    SumRowsArgs = "sum_rows" {
        /// The elements.
        rows: Span,
        /// The number of rows.
        height: u64,
        /// The number of columns.
        width: u64,
        /// The base-2 logarithm of the lanes in a group: at most 5.
        log_lanes: u64,
        /// An extension element for each column.
        weights: Span,
        /// An extension element for each row.
        out: Span,
    }

    /// For the row of each root `x`, adds both `(sum_j - offsets[j]) / (x - points[j])`, where `sum_j` is the row's sum
    /// under the `j`th set of weights. A thread takes a row.
    SumFractionsArgs = "sum_fractions" {
        /// The roots.
        roots: RootTable,
        /// A [`ListedMatrix`] for each matrix. The matrices' rows are joined.
        matrices: Span,
        /// Two extension elements for each column.
        weights: Span,
        /// Extension elements.
        offsets: [Scalar; 2],
        /// Extension elements that are no roots.
        points: [Scalar; 2],
        /// If not 0, the results are added to what `out` holds.
        accumulates: u64,
        /// An extension element for each row.
        out: Span,
    }

    /// One round of FRI folding over a subgroup. A thread takes an element of `out`.
    FoldArgs = "fold" {
        /// An extension element for each row.
        values: Span,
        /// The inverse of each row's point.
        roots: RootTable,
        /// If not 0, rows are in bit-reversed order.
        is_bit_reversed: u64,
        /// From 1 to [`MAX_LOG_ARITY`].
        log_arity: u64,
        /// The Montgomery words of `w^-2`, `w^-1` and `w^-3`, where `w` is the subgroup's root of order 8.
        twiddles: [u64; 3],
        /// The Montgomery word of the inverse of the arity.
        scale: u64,
        /// The challenge.
        beta: Scalar,
        /// If not empty, an extension element to add to each result.
        addend: Span,
        /// What that is multiplied by first.
        factor: Scalar,
        /// The results, in the same order.
        out: Span,
    }

    /// Copies pieces of memory together, a word a thread.
    ConcatenateArgs = "concatenate" {
        /// The address of each piece, as a `u64`. They are aligned to 4 bytes.
        addresses: Span,
        /// The pieces' sizes, as a list of [`PieceRun`].
        runs: Span,
        /// Where they go.
        out: Span,
    }
}

impl Scalar {
    /// Holds `element`.
    pub fn of<R: Ring>(element: R) -> Self {
        let mut scalar = Self::default();
        bytes_of_mut(&mut scalar)[..size_of::<R>()].copy_from_slice(bytes_of(&element));
        scalar
    }

    /// The element that [`Self::of`] was given.
    #[inline(always)]
    pub fn get<R: Ring>(self) -> R {
        R::from_words(R::Words::from_longs(|i| self.words[i]))
    }
}
