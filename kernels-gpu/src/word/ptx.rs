//! Single PTX instructions that the compiler must not rewrite.

use core::arch::{asm, global_asm};
use core::intrinsics::is_val_statically_known;

pub const ON_GPU: bool = true;

// The host could overwrite a visible constant, so the assembler has to take these as unknown. They
// cost no register: an instruction reads its operand straight from the constant bank.
global_asm!(
    ".visible .const .align 4 .u32 POWERS_OF_TWO[32] = {{",
    "0x1, 0x2, 0x4, 0x8, 0x10, 0x20, 0x40, 0x80, 0x100, 0x200, 0x400, 0x800, 0x1000, 0x2000, 0x4000,",
    "0x8000, 0x10000, 0x20000, 0x40000, 0x80000, 0x100000, 0x200000, 0x400000, 0x800000, 0x1000000,",
    "0x2000000, 0x4000000, 0x8000000, 0x10000000, 0x20000000, 0x40000000, 0x80000000}};",
);

/// The result of one instruction whose operands are registers.
macro_rules! instruction {
    ($text:literal, $class:ident $(, $input_class:ident $input:expr)*) => {{
        let result;
        // SAFETY: the instruction touches only its registers and memory that never changes.
        unsafe {
            asm!($text, out($class) result $(, in($input_class) $input)*, options(pure, nomem, nostack))
        };
        result
    }};
}

/// Whether an operand is a constant, which the compiler can make more of than we can.
#[inline(always)]
pub fn folds(a: u32, b: u32) -> bool {
    is_val_statically_known(a) | is_val_statically_known(b)
}

/// `2^exponent`, for an exponent below 32, hidden from the assembler.
#[inline(always)]
pub fn power_of_two(exponent: u32) -> u32 {
    instruction!(
        "{{ .reg .u32 p; mov.u32 p, POWERS_OF_TWO; add.u32 p, p, {1}; ld.const.u32 {0}, [p]; }}",
        reg32,
        reg32 4 * (exponent % 32)
    )
}

#[inline(always)]
pub fn multiply_add(a: u32, b: u32, c: u32) -> u32 {
    instruction!("mad.lo.u32 {}, {}, {}, {};", reg32, reg32 a, reg32 b, reg32 c)
}

#[inline(always)]
pub fn multiply_add_wide(a: u32, b: u32, c: u64) -> u64 {
    instruction!("mad.wide.u32 {}, {}, {}, {};", reg64, reg32 a, reg32 b, reg64 c)
}

/// The high half of `high:low << bits`.
#[inline(always)]
pub fn funnel_left(low: u32, high: u32, bits: u32) -> u32 {
    if bits == 0 { high } else { high << bits | low >> (32 - bits) }
}

#[inline(always)]
pub fn xor3(a: u32, b: u32, c: u32) -> u32 {
    instruction!("lop3.b32 {}, {}, {}, {}, 0x96;", reg32, reg32 a, reg32 b, reg32 c)
}
