//! The primitives of a back end, as one trait for each family. Every operation is written once over them.

use std::ops::Range;

use hashgrove_kernels::field::Goldilocks2;
use hashgrove_kernels::hash::blake3::Cv;

use crate::types::hash::Instance;
use crate::types::nonce::autolykos::Puzzle;
use crate::types::nonce::target::Rule;
use crate::types::prefix::Prefix;
use crate::{Domain, Hash, Result, Template};

mod cpu;
mod cuda;
mod request;

pub use cpu::Cpu;
#[cfg(feature = "formats")]
pub use cpu::check_records;
pub use cuda::{Allocation, Footprint, Gpu, Job, PinnedInput};
pub use request::*;

/// A back end for the length of one job. It may only queue its work: results are there, and faults are
/// known, once a method that gives bytes to the host has returned.
pub trait Backend:
    Copies + Arrays + Hashes + Trees + Searches + Transforms + Constraints + Openings + Lifting + Hiding + Fillers
{
}

impl<B: Copies + Arrays + Hashes + Trees + Searches + Transforms + Constraints + Openings + Lifting + Hiding + Fillers>
    Backend for B
{
}

/// Memory and copies.
pub trait Copies {
    /// Memory whose contents are unspecified.
    fn allocate(&mut self, len: usize) -> Result<Memory>;

    /// Memory that holds zeros.
    fn zeros(&mut self, len: usize) -> Result<Memory>;

    /// Copies `from` to byte `at` of `to`.
    fn write(&mut self, from: View, to: &mut Memory, at: usize) -> Result<()>;

    /// Copies messages from the host to the start of `to`, back to back.
    fn write_messages(&mut self, messages: &Joined, to: &mut Memory) -> Result<()>;

    /// Copies `from` to the host.
    fn read(&mut self, from: View, to: &mut [u8]) -> Result<()>;

    /// Copies items of `size` bytes, made of aligned words, from this back end's memory to an output. One starts at every
    /// `stride` bytes of `from`.
    fn scatter(&mut self, from: View, size: usize, stride: usize, to: Output) -> Result<()>;

    /// Whether `view` is in this back end's memory, and aligned for any digest.
    fn owns(&self, view: View) -> bool;

    /// Whether no other job has work queued on `memory`, so that its only owner may overwrite it.
    fn may_overwrite(&self, memory: &Memory) -> bool;

    /// A copy of `view` in this back end's memory.
    fn copy_of(&mut self, view: View) -> Result<Memory> {
        let mut memory = self.allocate(view.len())?;
        self.write(view, &mut memory, 0)?;
        Ok(memory)
    }

    /// A copy of `view` on the host.
    fn to_vec(&mut self, view: View) -> Result<Vec<u8>> {
        let mut bytes = zeros(view.len())?;
        self.read(view, &mut bytes)?;
        Ok(bytes)
    }
}

/// Hashing batches of messages, and long inputs.
pub trait Hashes {
    /// Hashes each message. After a prefix, the CPU takes no BLAKE3 message longer than its `MAX_MESSAGE_BYTES`.
    fn hash(&mut self, instance: Instance, messages: &Joined, to: Output) -> Result<()>;

    /// Whether [`Self::hash`] shares each long message among many threads.
    fn shares_messages(&self, _instance: Instance) -> bool {
        false
    }

    /// Appends `data` to a hash that is one chain of blocks, which is any but BLAKE3.
    fn absorb(&mut self, prefix: &mut Prefix, data: View) -> Result<()>;

    /// The chaining values of the complete BLAKE3 subtrees that make up `data`, largest first, under
    /// the key and mode in `tree`. `data` is whole chunks, and `first_chunk` is a multiple of the
    /// largest subtree.
    fn subtrees(&mut self, tree: Instance, first_chunk: u64, data: View) -> Result<Vec<Cv>>;
}

/// Arrays with any strides. The arrays of one call all lie on the host, or all on this back end's card.
pub trait Arrays {
    /// The bytes of the arrays in C order, one array after another.
    fn pack(&mut self, arrays: &[ArrayView]) -> Result<Memory>;

    /// The digest of each array's bytes, back to back. Only BLAKE3 shares one array among threads, and only on a GPU.
    fn hash_arrays(&mut self, hash: &Hash, arrays: &[ArrayView]) -> Result<Vec<u8>>;

    /// The elements that the integers stand for. [`NotCanonical`](crate::Error::NotCanonical) counts integers.
    fn convert(&mut self, job: Conversion, integers: View) -> Result<Memory>;
}

/// Building and reading Merkle trees.
pub trait Trees {
    /// A copy of a level of nodes of `size` bytes, with the smaller of each two siblings first.
    fn sort_pairs(&mut self, nodes: View, size: usize) -> Result<Memory>;

    /// Builds levels of a tree, and refuses children that are not canonical.
    fn reduce(&mut self, levels: &Levels, children: Children, nodes: &mut Memory) -> Result<()>;

    /// Copies nodes of `size` bytes to the host. An index with [`INNER`] set is into `nodes`.
    ///
    /// [`INNER`]: hashgrove_kernels::abi::INNER
    fn gather(&mut self, leaves: View, nodes: View, size: usize, indices: &[u64]) -> Result<Vec<u8>>;
}

/// Changing the layout of matrices.
pub trait Matrices {
    /// The matrix in its new layout, with every word below the modulus. A canonical word that is not is refused.
    fn rearrange(&mut self, job: &Rearrangement, from: Operand) -> Result<Memory>;
}

/// Number-theoretic transforms.
pub trait Transforms: Matrices {
    /// The values on the domain of the polynomials with these coefficients.
    fn evaluate(&mut self, job: &Transform, coefficients: Operand) -> Result<Memory>;

    /// The coefficients of the polynomials with these values on the domain, which is as large as the input.
    fn interpolate(&mut self, job: &Transform, values: Operand) -> Result<Memory>;

    /// The values on the job's domain of the polynomials with these values on `from`.
    fn extend(&mut self, job: &Transform, from: Domain, values: Operand) -> Result<Memory> {
        self.extend_in_steps(job, from, values)
    }

    /// An upload and [`Self::extend`], overlapped. A back end with no bus does nothing, and gives `None`.
    fn extend_in_bands(&mut self, _job: &BandedLde) -> Result<Option<Extended>> {
        Ok(None)
    }

    /// [`Self::extend`], with nothing fused.
    fn extend_in_steps(&mut self, job: &Transform, from: Domain, values: Operand) -> Result<Memory> {
        let inverse = Transform::new(job.input, from);
        let reversed = self.interpolate(&inverse, values)?;
        let natural =
            self.rearrange(&Rearrangement::new(inverse.output(), job.input.layout), Operand::Owned(reversed))?;
        self.evaluate(job, Operand::Owned(natural))
    }
}

/// Evaluating constraints.
pub trait Constraints {
    /// The weighted sum of all chunks over the vanishing polynomial of the trace: an extension element for each point,
    /// in bit-reversed order and in Montgomery form.
    fn quotient(&mut self, job: &Run) -> Result<Memory>;

    /// A row-major matrix in natural order and in Montgomery form, and its summary: a `u64` that reports a division by
    /// zero, and then the total.
    fn running_sum(&mut self, job: &Summation) -> Result<[Memory; 2]>;

    /// How many of this job's runs so far were interpreted, and how many were compiled. Only a GPU counts them.
    fn runs(&self) -> [u64; 2] {
        [0; 2]
    }
}

/// Opening commitments to polynomials.
pub trait Openings {
    /// An extension element for each point and column, nested in that order. Padding may follow them.
    fn evaluate_at(&mut self, job: &Evaluation) -> Result<Memory>;

    /// An extension element for each root.
    fn reduce_openings(&mut self, job: &Reduction) -> Result<Memory>;

    /// An extension element for each root that is left, in the same order.
    fn fold(&mut self, job: &Folding) -> Result<Memory>;

    /// All the pieces, back to back.
    fn concatenate(&mut self, runs: &[Pieces]) -> Result<Memory>;
}

/// Hashing and summing lifted matrices, a tier at a time.
pub trait Lifting {
    /// The state after each row of a tier that is not the last.
    fn absorb_tier(&mut self, job: &Absorption) -> Result<Memory>;

    /// Writes the leaf after each row of the last tier, in natural order.
    fn finish_leaves(&mut self, job: &Absorption, to: Output) -> Result<()>;

    /// For each row, what it carries plus its weighted sum. Every word is read as Montgomery.
    fn sum_tier(&mut self, tier: &Tier, weights: &[Goldilocks2]) -> Result<Memory>;
}

/// Masking the matrices of a hiding proof.
pub trait Hiding {
    /// The elements of the stream. Both back ends give the same.
    fn draw(&mut self, stream: &RandomStream) -> Result<Memory>;

    /// The combinations, back to back and in the encoding of their terms.
    fn mix(&mut self, job: &Mixture) -> Result<Memory>;
}

/// Making a trace from its inputs.
pub trait Fillers {
    /// The trace, row-major and in Montgomery form, and a `u64` for each of its counts.
    fn fill(&mut self, job: &FillJob) -> Result<[Memory; 2]>;

    /// How many of this job's traces so far were filled by the CPU, and how many by the GPU. Only a GPU counts them.
    fn fills(&self) -> [u64; 2] {
        [0; 2]
    }
}

/// Searching for nonces.
pub trait Searches {
    /// Fills `digests` with the digests of the nonces from `first` on.
    fn hash_nonces(&mut self, template: &Template, first: u64, digests: &mut Memory) -> Result<()>;

    /// Makes ready to try `count` nonces in slices. The problem has passed its check.
    fn scanner<'a>(
        &'a mut self,
        problem: &'a Problem,
        rule: &'a Rule,
        keep: Keep,
        count: u128,
    ) -> Result<Box<dyn Scanner + 'a>>;

    /// Computes these elements of an Autolykos table.
    fn fill_table(&mut self, puzzle: Puzzle, elements: Range<usize>, table: &mut Memory) -> Result<()>;

    /// Whether it searches Autolykos only over a table.
    fn needs_table(&self) -> bool;

    /// How many nonces or elements it works on at once.
    fn parallelism(&self) -> u64;
}

/// One search, ready on a back end.
pub trait Scanner {
    /// The fewest nonces that are worth a slice.
    fn smallest_slice(&self) -> u64;

    /// Tries `count` nonces from `first` on, and waits for the answer.
    fn scan(&mut self, first: u64, count: u64) -> Result<Candidates>;
}
