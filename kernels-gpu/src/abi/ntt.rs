//! Arguments of the transform kernels. `kernel/ntt` explains the algorithm.
//!
//! Matrices are row-major and aligned to an element. Tables are arrays of `Twiddle`, aligned to 16 bytes.

use super::{Span, arguments};

/// How the kernels `pass_VxL` and `middle_VxL` divide their work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiling {
    /// The values that a thread holds, `V`. A tile has `V * V` rows.
    pub values: u32,
    /// The neighbouring elements in a row of a tile, `L`.
    pub lanes: u32,
}

impl Tiling {
    /// The stages of a transform that one tile covers.
    pub const fn stages(self) -> u32 {
        2 * self.values.ilog2()
    }

    /// The threads in a block.
    pub const fn threads(self) -> u32 {
        self.values * self.lanes
    }

    /// Elements from one row of the exchange in shared memory to the next. Where a warp spans several rows, the
    /// padding puts them in different banks.
    #[inline(always)]
    pub const fn pitch(self, element_bytes: u32) -> u32 {
        self.threads() + if self.lanes * element_bytes < 128 { self.lanes } else { 0 }
    }

    /// The shared memory of a block.
    pub const fn shared_bytes(self, element_bytes: u32) -> u32 {
        self.values * self.pitch(element_bytes) * element_bytes
    }
}

arguments! {
    /// The factors of the stages that one launch runs.
    Factors {
        /// A factor for each node, or in Goldilocks a table from [`PowersOfTilesArgs`].
        table: Span,
        /// The node or the tile of the first group.
        first_node: u64,
        /// In Goldilocks, the transform's root of unity of order `V` is `2^(192 / V)` to this power.
        root_power: u64,
    }

    /// Runs some stages of a transform over groups of `stride * V * V` elements, a tile a block.
    PassArgs = "pass" {
        /// The groups, as lazy words.
        from: Span,
        /// Where they go. It may be `from`.
        to: Span,
        /// The factors of the groups.
        factors: Factors,
        /// If not empty, a factor for each `width` elements of a stride, which is applied first.
        scales: Span,
        /// The number of groups, times `stride`.
        lanes: u64,
        /// Elements from one row of a tile to the next.
        stride: u64,
        /// The columns of the matrix.
        width: u64,
        /// Nonzero if `from` has one group, which stands for them all.
        repeats_input: u64,
        /// Nonzero if the first stage has been run already.
        skips_stage: u64,
        /// Nonzero if the results must be below the modulus.
        settles: u64,
    }

    /// Runs the last stages of an inverse transform, and the first stages on each coset, a tile a block.
    MiddleArgs = "middle" {
        /// `2^log_groups` groups of `V * V` rows, as lazy words.
        from: Span,
        /// Room for `cosets` matrices as large, apart from `from`.
        to: Span,
        /// The inverse's factors. Its first node is 0.
        inverse: Factors,
        /// The forward factors, in which each coset is a group.
        forward: Factors,
        /// A factor for each coefficient, by its index modulo the number of groups.
        scales: Span,
        /// The columns of the matrix.
        width: u64,
        /// The base-2 logarithm of the number of groups.
        log_groups: u64,
        /// The blowup.
        cosets: u64,
        /// Nonzero if the inverse's first stage here has been run already.
        skips_stage: u64,
        /// Nonzero if the results must be below the modulus.
        settles: u64,
    }

    /// Evaluates short polynomials by Horner's rule, an element a thread.
    HornerArgs = "horner" {
        /// The coefficients, a row for each power, lowest first.
        from: Span,
        /// A row for each point, apart from `from`.
        to: Span,
        /// The points.
        points: Span,
        /// The columns of both matrices.
        width: u64,
    }

    /// Multiplies each row of a matrix by its own factor, in place, an element a thread.
    ScaleArgs = "scale" {
        /// The matrix.
        matrix: Span,
        /// The factors.
        scales: Span,
        /// The columns of the matrix.
        width: u64,
    }

    /// Fills a table with `first * ratio^i`, an entry a thread. Both numbers are canonical.
    PowersArgs = "powers" {
        /// The table.
        out: Span,
        /// The first entry.
        first: u64,
        /// What is raised to a power.
        ratio: u64,
        /// If not 0, entry `i` has the exponent that is `i` reversed over this many bits.
        reversed_bits: u64,
    }

    /// Fills a table for transforms by shifts, an entry a thread. Both numbers are canonical.
    ///
    /// Child `c` of tile `t` starts at the point `x = first * ratio^reverse(t V + c)`. A tile has `V + 1` rows of `V`
    /// entries. The first has the powers of `x^V` for child 0. The others have each child's powers of `x`, with `x^i` at
    /// `i * root_power mod V`.
    PowersOfTilesArgs = "powers_of_tiles" {
        /// The table.
        out: Span,
        /// The first point.
        first: u64,
        /// A root of unity, whose order is `V^2` times the number of tiles.
        ratio: u64,
        /// The base-2 logarithm of that number.
        log_tiles: u64,
        /// The base-2 logarithm of `V`.
        log_values: u64,
        /// See [`Factors`].
        root_power: u64,
        /// 1 if the first stage is not run. Then the first row has half as many powers, twice.
        skips_stage: u64,
    }
}
