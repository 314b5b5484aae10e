//! How a field runs one half of a tile's stages, on the `V` values of a thread.

use core::array::from_fn;

use crate::abi::{Factors, Span};
use crate::block::Block;
use crate::field::Goldilocks;
use crate::field::butterfly::Butterfly;
use crate::field::goldilocks::dft::scale_and_transform;
use crate::field::monty31::{Monty31, Prime};

/// A subtree of butterflies in a tile, whose root is `node`.
#[derive(Clone, Copy)]
pub enum Half {
    /// The first stages, less the very first if that has been run.
    First { node: u32, skips_stage: bool },
    /// The other stages, over the rows of this child.
    Second { node: u32, child: u32 },
}

/// A field's way of running a subtree.
pub trait Radix: Butterfly {
    /// Whether the way is [`scale_and_transform`], which has a root of unity of its own and leaves no lazy words.
    const IS_BY_SHIFTS: bool;

    /// Runs the subtree whose rows are `values`.
    fn run<const V: usize>(block: &Block, factors: Factors, half: Half, values: &mut [Self::Words; V]);
}

/// A stage at a time.
impl<const P: u32> Radix for Monty31<P>
where
    Self: Prime,
{
    const IS_BY_SHIFTS: bool = false;

    #[inline(always)]
    fn run<const V: usize>(block: &Block, Factors { table, .. }: Factors, half: Half, values: &mut [[u32; 1]; V]) {
        let (node, skips_stage) = match half {
            Half::First { node, skips_stage } => (node, skips_stage),
            Half::Second { node, child } => (node * V as u32 + child, false),
        };
        if !skips_stage {
            let factor = block.load_readonly(table, 8 * u64::from(node));
            for i in 0..V / 2 {
                (values[i], values[i + V / 2]) = Self::butterfly(values[i], values[i + V / 2], factor);
            }
        }
        for stage in 1..V.ilog2() {
            // Siblings' factors come in one load.
            let half = V >> (stage + 1);
            let mut siblings = [0; 4];
            for k in 0..V / 2 {
                let child = k / half;
                let i = k + k / half * half;
                if k % (2 * half) == 0 {
                    siblings = block.load_readonly(table, 8 * ((u64::from(node) << stage) + child as u64));
                }
                let factor = [siblings[child % 2 * 2], siblings[child % 2 * 2 + 1]];
                (values[i], values[i + half]) = Self::butterfly(values[i], values[i + half], factor);
            }
        }
    }
}

/// All stages at once, with `V - 1` products in place of `V log V / 2`. That gains an LDE 9% on an H100.
impl Radix for Goldilocks {
    const IS_BY_SHIFTS: bool = true;

    #[inline(always)]
    fn run<const V: usize>(block: &Block, Factors { table, .. }: Factors, half: Half, values: &mut [[u32; 2]; V]) {
        let (node, row, skips_stage) = match half {
            Half::First { node, skips_stage } => (node, 0, skips_stage),
            Half::Second { node, child } => (node, 1 + child, false),
        };
        let row: Span = table.after(u64::from(node * (V as u32 + 1) + row) * 8 * V as u64);
        let mut pair = [0; 4];
        let factors = from_fn(|i| {
            if i % 2 == 0 {
                pair = block.load_readonly(row, 8 * i as u64);
            }
            [pair[i % 2 * 2], pair[i % 2 * 2 + 1]]
        });
        scale_and_transform(values, &factors, skips_stage);
    }
}
