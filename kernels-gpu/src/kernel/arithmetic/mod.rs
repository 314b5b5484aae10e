//! The functions that a compiled constraint program calls.
//!
//! These are the only functions that are left in the PTX. The host writes a kernel that calls them, and puts each one's
//! body in place of its calls. So they must compile to straight code. Each takes and gives 64-bit words, in which an element is its Montgomery word.

#[cfg(target_arch = "nvptx64")]
mod ptx;

use core::array::from_fn;

#[cfg(target_arch = "nvptx64")]
use self::ptx::load_in_place;
use crate::abi::{Function, Span, TILE_VECTORS, with_functions};
use crate::block::Block;
use crate::field::Field;

/// The bytes in one column of a tile.
const COLUMN_BYTES: u64 = 16 * TILE_VECTORS as u64;

/// Gives each function its symbol, in the module of a field.
macro_rules! export {
    ($($(#[$doc:meta])* $function:ident = $symbol:ident($($argument:ident)*);)*) => {
        #[cfg(any(module = "arithmetic-babybear", module = "arithmetic-koalabear", module = "arithmetic-goldilocks"))]
        const _: () = {
            #[cfg(module = "arithmetic-babybear")]
            type F = crate::field::BabyBear;
            #[cfg(module = "arithmetic-koalabear")]
            type F = crate::field::KoalaBear;
            #[cfg(module = "arithmetic-goldilocks")]
            type F = crate::field::Goldilocks;

            $(
                #[unsafe(no_mangle)]
                unsafe extern "C" fn $symbol($($argument: u64),*) -> u64 {
                    // SAFETY: the host's generator passes only addresses that lie in the spans of its launch.
                    let block = unsafe { Block::current() };
                    let mut result = 0;
                    block.each_thread(|thread| result = Function::$function.call::<F>(&block, thread, &[$($argument),*]));
                    result
                }
            )*
        };
    };
}

with_functions!(export);

impl Function {
    /// Runs the function for one thread of `block`.
    #[inline(always)]
    pub fn call<F: Field>(self, block: &Block, thread: u32, words: &[u64]) -> u64 {
        let size = size_of::<F>() as u64;
        let element = |index: usize| F::from_raw(words[index]);
        let span = || Span { address: words[0], len_bytes: words[1] + size };
        let blocks_per_part = || (words[0] as u32).div_ceil(block.threads()).max(1);
        match self {
            Self::Part => (block.index() as u32 / blocks_per_part()).into(),
            Self::Point => (block.index() as u32 % blocks_per_part() * block.threads() + thread).into(),
            Self::FirstColumn => {
                let offset = words[2] * size;
                words[0] + offset / COLUMN_BYTES * words[1] * COLUMN_BYTES + offset % COLUMN_BYTES
            }
            Self::Load => load_in_place::<F>(block, span(), words[1]),
            Self::Store => {
                block.store(span(), words[1], element(2).to_words());
                0
            }
            Self::Add => (element(0) + element(1)).raw(),
            Self::Sub => (element(0) - element(1)).raw(),
            Self::Square => element(0).square().raw(),
            Self::Mul => (element(0) * element(1)).raw(),
            Self::Dot2 => dot::<F, 2>(words),
            Self::Dot3 => dot::<F, 3>(words),
            Self::Dot4 => dot::<F, 4>(words),
            Self::Dot5 => dot::<F, 5>(words),
            Self::Dot6 => dot::<F, 6>(words),
            Self::Dot7 => dot::<F, 7>(words),
            Self::Dot8 => dot::<F, 8>(words),
        }
    }
}

#[cfg(not(target_arch = "nvptx64"))]
fn load_in_place<F: Field>(block: &Block, span: Span, offset: u64) -> u64 {
    F::from_words(block.load_readonly(span, offset)).raw()
}

#[inline(always)]
fn dot<F: Field, const N: usize>(words: &[u64]) -> u64 {
    let factors = |side: usize| from_fn(|i| F::from_raw(words[2 * i + side]));
    F::sum_of_products::<N>(factors(0), factors(1)).raw()
}

/// Runs `work` on each thread of an emulated block, and gives it a way to call the functions.
#[cfg(feature = "emulator")]
pub fn emulate<F: Field>(block: &Block, mut work: impl FnMut(&dyn Fn(Function, &[u64]) -> u64)) {
    block.each_thread(|thread| work(&|function, words| function.call::<F>(block, thread, words)));
}
