//! The hashes of the 31-bit fields, for a card with a fast double-precision pipe.

use bytemuck::{Pod, Zeroable};

use super::lazy::Lazy;
use super::{Poseidon2, Resume, SPONGE, digest, parent};
use crate::field::FieldId;
use crate::field::monty31::{Monty31, Prime};
use crate::hash::Hash;
use crate::message::{Message, Pair};
use crate::tuning::Tuning;

/// The hash `H`, with the same parameters and digests, computed on `Lazy` lanes. On an H100 a commitment takes 19%
/// less time in BabyBear, and 16% less in KoalaBear.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct InDoubles<H>(H);

impl<const P: u32, H: Poseidon2<Field = Monty31<P>> + Pod> Hash for InDoubles<H>
where
    Monty31<P>: Prime,
{
    type Digest = [u32; 8];
    const FIELD: Option<FieldId> = H::FIELD;
    /// With these registers a thread overlaps all its S-boxes, so a warp alone takes a third less time. Fewer would spill,
    /// and so would a wider state.
    const TUNING: Tuning =
        Tuning { reduce_registers: 0, rows_registers: if H::DIAGONAL.len() == 16 { 168 } else { 0 }, ..H::TUNING };

    fn standard() -> Self {
        Self(H::standard())
    }

    #[inline(always)]
    fn hash(&self, message: &(impl Message + ?Sized)) -> [u32; 8] {
        digest(self, message)
    }

    #[inline(always)]
    fn merge(&self, left: [u32; 8], right: [u32; 8]) -> [u32; 8] {
        parent::<Lazy<P>, _>(Pair(left, right), |state| self.0.parents().permute_numbers(state, Lazy::<P>::constant))
    }
}

impl<const P: u32, H: Poseidon2<Field = Monty31<P>> + Pod> Resume for InDoubles<H>
where
    Monty31<P>: Prime,
{
    type Lane = Lazy<P>;
    type Lanes = H::Vectors<Lazy<P>>;

    #[inline(always)]
    fn absorb(&self, state: &mut Self::Lanes, message: &(impl Message + ?Sized)) {
        SPONGE.absorb::<Lazy<P>, H::Block, _>(state, message, |state| self.0.permute_numbers(state, Lazy::constant));
    }
}
