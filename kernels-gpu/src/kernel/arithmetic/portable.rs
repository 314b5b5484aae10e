//! What the emulator does for the instructions of `ptx.rs`, which documents them.

use crate::abi::Span;
use crate::block::Block;
use crate::field::Field;

pub fn load_in_place<F: Field>(block: &Block, span: Span, offset: u64) -> u64 {
    F::from_words(block.load_readonly(span, offset)).raw()
}

pub fn count(block: &Block, counts: Span, index: u64, amount: u64) {
    if amount != 0 {
        block.atomic_add(counts, index, amount);
    }
}

pub fn report_unless(block: &Block, fault: Span, row: u64, condition: u64) {
    if condition == 0 {
        block.atomic_min(fault, 0, row);
    }
}
