//! The functions that compiled constraints and fillers call.
//!
//! These are the only functions that are left in the PTX. The host writes a kernel that calls them, and puts each one's
//! body in place of its calls. So they must compile to straight code. Each takes and gives 64-bit words, in which an
//! element is its Montgomery word.

#[cfg_attr(target_arch = "nvptx64", path = "ptx.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "portable.rs")]
mod machine;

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
    #[expect(clippy::missing_panics_doc, reason = "`compute` has every function that has no arm here")]
    pub fn call<F: Field>(self, block: &Block, thread: u32, words: &[u64]) -> u64 {
        let size = size_of::<F>() as u64;
        let element = |index: usize| F::from_raw(words[index]);
        let span = || Span { address: words[0], len_bytes: words[1] + size };
        let from_address = || Span { address: words[0], len_bytes: u64::MAX };
        let blocks_per_part = || (words[0] as u32).div_ceil(block.threads()).max(1);
        match self {
            Self::Part => (block.index() as u32 / blocks_per_part()).into(),
            Self::Point => (block.index() as u32 % blocks_per_part() * block.threads() + thread).into(),
            Self::FirstColumn => {
                let offset = words[2] * size;
                words[0] + offset / COLUMN_BYTES * words[1] * COLUMN_BYTES + offset % COLUMN_BYTES
            }
            Self::Load => machine::load_in_place::<F>(block, span(), words[1]),
            Self::Store => {
                block.store(span(), words[1], element(2).to_words());
                0
            }
            #[cfg(target_arch = "nvptx64")]
            Self::WordDiv => machine::divide(words[0], words[1]),
            #[cfg(target_arch = "nvptx64")]
            Self::Select => machine::select(words[0], words[1], words[2]),
            Self::LoadHalf => block.load_readonly::<[u32; 1]>(from_address(), 4 * words[1])[0].into(),
            Self::LoadWord => block.load_long(from_address(), words[1]),
            Self::StoreWord => {
                block.store_long(from_address(), words[1], words[2]);
                0
            }
            Self::StoreCell => {
                block.store(from_address(), words[1] * words[2], element(3).to_words());
                0
            }
            Self::Count => {
                machine::count(block, from_address(), words[1], words[2]);
                0
            }
            Self::Report => {
                machine::report_unless(block, from_address(), words[1], words[2]);
                0
            }
            _ => self.compute::<F>(words).expect("every other function is computed"),
        }
    }
}

/// Runs `work` on each thread of an emulated block, and gives it a way to call the functions.
#[cfg(feature = "emulator")]
pub fn emulate<F: Field>(block: &Block, mut work: impl FnMut(&dyn Fn(Function, &[u64]) -> u64)) {
    block.each_thread(|thread| work(&|function, words| function.call::<F>(block, thread, words)));
}
