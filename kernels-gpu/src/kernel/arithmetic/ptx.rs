//! The one instruction that only compiled programs need.

use core::arch::asm;

use crate::abi::Span;
use crate::block::Block;
use crate::field::Field;

/// A load that stays where it is written. The assembler merges plain loads of one address and moves them all to the top,
/// after which Miden's Core table spills three times as much. This kind is still served by the L1 cache.
#[inline(always)]
pub fn load_in_place<F: Field>(_block: &Block, span: Span, offset: u64) -> u64 {
    let word;
    let address = span.address + offset;
    // SAFETY: the element is aligned and lies in the span: see `Block::current`. A narrow load clears the high half.
    unsafe {
        match size_of::<F>() {
            4 => asm!("ld.relaxed.cta.global.u32 {}, [{}];", out(reg64) word, in(reg64) address, options(nostack)),
            _ => asm!("ld.relaxed.cta.global.u64 {}, [{}];", out(reg64) word, in(reg64) address, options(nostack)),
        }
    }
    word
}
