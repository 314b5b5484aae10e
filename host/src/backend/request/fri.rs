//! Opening commitments, as the back ends see it.
//!
//! The operations divide every point by the domain's shift, so a back end knows only subgroups. It takes all words
//! for Montgomery words. Each job is linear in them, so the operations can account for other encodings in the scalars.

use hashgrove_kernels::abi::Scalar;
use hashgrove_kernels::field::Field;

use super::{View, reverse_bits};
use crate::{Domain, Extension, Result, RowOrder};

/// A subgroup, whose points belong to the rows of a matrix.
#[derive(Clone, Copy)]
pub struct Roots {
    /// A canonical number.
    pub generator: u64,
    pub log_size: u32,
    pub order: RowOrder,
}

impl Roots {
    /// The points of `domain`, without its shift.
    pub fn of(domain: Domain, order: RowOrder) -> Self {
        Self { generator: domain.generator(), log_size: domain.log_size(), order }
    }

    pub fn size(self) -> usize {
        1 << self.log_size
    }

    /// The power of the generator that belongs to `row`. The map is its own inverse.
    pub fn exponent(self, row: usize) -> usize {
        if self.order == RowOrder::BitReversed { reverse_bits(row, self.log_size) } else { row }
    }

    pub fn at<F: Field>(self, row: usize) -> F {
        F::new(self.generator).pow(self.exponent(row) as u64)
    }

    /// The inverse of each point.
    pub fn inverses<F: Field>(self) -> Self {
        Self { generator: F::new(self.generator).inverse().canonical(), ..self }
    }

    /// The subgroup that is left after folding by `2^log_arity`.
    pub fn folded<F: Field>(self, log_arity: u32) -> Self {
        let generator = F::new(self.generator).pow(1 << log_arity).canonical();
        Self { generator, log_size: self.log_size - log_arity, ..self }
    }
}

/// A row-major matrix with a row for each root.
#[derive(Clone, Copy)]
pub struct Columns<'a> {
    pub rows: View<'a>,
    pub width: usize,
}

/// The value of each column's polynomial at each point. No point is a root.
pub struct Evaluation<'a> {
    pub extension: Extension,
    pub roots: Roots,
    pub matrices: &'a [Columns<'a>],
    pub points: &'a [Scalar],
}

impl Evaluation<'_> {
    /// The columns of all the matrices.
    pub fn width(&self) -> usize {
        self.matrices.iter().map(|matrix| matrix.width).sum()
    }
}

/// For the row of each root `x`, a sum of fractions.
pub struct Reduction<'a> {
    pub extension: Extension,
    pub roots: Roots,
    /// Matrices, each with a weight for every column.
    pub matrices: Vec<(Columns<'a>, Vec<Scalar>)>,
    pub fractions: Vec<Fraction>,
}

/// `(sum_m factors[m] * s_m - offset) / (x - point)`, where `s_m` is the weighted sum of the row of matrix `m`.
pub struct Fraction {
    pub factors: Vec<Scalar>,
    pub offset: Scalar,
    /// It is no root.
    pub point: Scalar,
}

/// One FRI round.
#[derive(Clone, Copy)]
pub struct Folding<'a> {
    pub extension: Extension,
    pub roots: Roots,
    /// An extension element for each root.
    pub values: View<'a>,
    /// At least 1.
    pub log_arity: u32,
    pub beta: Scalar,
    /// An extension element to add to each result, and what to multiply it by first.
    pub plus: Option<(View<'a>, Scalar)>,
}

/// Pieces of one length, each made of aligned words of 4 bytes.
pub struct Pieces<'a> {
    pub memory: View<'a>,
    pub len: usize,
    /// Where each starts in `memory`.
    pub starts: Vec<usize>,
}

impl<'a> Pieces<'a> {
    /// All of `memory`, as one piece.
    pub fn whole(memory: View<'a>) -> Self {
        Self { memory, len: memory.len(), starts: vec![0] }
    }

    pub fn total_len(&self) -> usize {
        self.len * self.starts.len()
    }

    /// The bytes of each, if they are on the host.
    pub fn on_host(&self) -> Result<impl Iterator<Item = &'a [u8]>> {
        let bytes = self.memory.on_host()?;
        Ok(self.starts.iter().map(move |&start| &bytes[start..][..self.len]))
    }
}
