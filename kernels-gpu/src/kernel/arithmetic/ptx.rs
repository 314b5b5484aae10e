//! The instructions that only compiled programs need. The compiler would write all but the first with branches, or
//! with the addresses of parameters, and the host can inline neither.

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

/// `a / b`, or all ones if `b` is 0.
#[inline(always)]
pub fn divide(a: u64, b: u64) -> u64 {
    let quotient;
    // SAFETY: it touches only registers, and a division by zero does not trap.
    unsafe {
        asm!(
            "{{ .reg .pred p; div.u64 {q}, {a}, {b}; setp.eq.u64 p, {b}, 0; selp.b64 {q}, -1, {q}, p; }}",
            q = out(reg64) quotient, a = in(reg64) a, b = in(reg64) b, options(nostack, pure, nomem)
        );
    }
    quotient
}

/// `a` unless the condition is 0, and then `b`.
#[inline(always)]
pub fn select(condition: u64, a: u64, b: u64) -> u64 {
    let chosen;
    // SAFETY: it touches only registers.
    unsafe {
        asm!(
            "{{ .reg .pred p; setp.ne.u64 p, {condition}, 0; selp.b64 {chosen}, {a}, {b}, p; }}",
            chosen = out(reg64) chosen, condition = in(reg64) condition, a = in(reg64) a, b = in(reg64) b,
            options(nostack, pure, nomem)
        );
    }
    chosen
}

/// Adds to an entry atomically. Adding 0 is skipped, since many threads may want the same entry.
#[inline(always)]
pub fn count(_block: &Block, counts: Span, index: u64, amount: u64) {
    // SAFETY: the entry is aligned and lies in the span: see `Block::current`.
    unsafe {
        asm!(
            "{{ .reg .pred p; setp.ne.u64 p, {amount}, 0; @p red.global.add.u64 [{entry}], {amount}; }}",
            entry = in(reg64) counts.address + 8 * index, amount = in(reg64) amount, options(nostack)
        );
    }
}

/// Lowers the fault word to `row` atomically, if the condition is 0.
#[inline(always)]
pub fn report_unless(_block: &Block, fault: Span, row: u64, condition: u64) {
    // SAFETY: the word is aligned and lies in the span: see `Block::current`.
    unsafe {
        asm!(
            "{{ .reg .pred p; setp.eq.u64 p, {condition}, 0; @p red.global.min.u64 [{fault}], {row}; }}",
            fault = in(reg64) fault.address, row = in(reg64) row, condition = in(reg64) condition, options(nostack)
        );
    }
}
