//! Single PTX instructions that the compiler must not rewrite.

use core::arch::{asm, global_asm};
use core::intrinsics::is_val_statically_known;

pub const ON_GPU: bool = true;

// The host could overwrite a visible constant, so the assembler has to take this one as unknown. It
// costs no register: an instruction reads its operand straight from the constant bank.
global_asm!(".visible .const .align 4 .u32 ONE = 1;");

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

/// 1, hidden from the assembler.
#[inline(always)]
pub fn one() -> u32 {
    instruction!("ld.const.u32 {}, [ONE];", reg32)
}

/// The low word of `a * b + c`.
#[inline(always)]
pub fn multiply_add(a: u32, b: u32, c: u32) -> u32 {
    instruction!("mad.lo.u32 {}, {}, {}, {};", reg32, reg32 a, reg32 b, reg32 c)
}

#[inline(always)]
pub fn add3(a: u32, b: u32, c: u32) -> u32 {
    instruction!("{{ .reg .u32 t; add.u32 t, {1}, {2}; add.u32 {0}, t, {3}; }}", reg32, reg32 a, reg32 b, reg32 c)
}

/// The high half of `high:low << bits`.
#[inline(always)]
pub fn funnel_left(low: u32, high: u32, bits: u32) -> u32 {
    if bits == 0 { high } else { high << bits | low >> (32 - bits) }
}

/// [`funnel_left`] on the multiply pipe.
///
/// A product shifts left. To shift right, a dot product picks out a half or a byte: unlike a wide
/// product it does not hold up the ALU pipe.
#[inline(always)]
pub fn funnel_by_multiplying(low: u32, high: u32, bits: u32) -> u32 {
    let shifted = multiply_add(high, one() << bits, 0);
    let top_half = |x: u32, factor: u32, plus: u32| -> u32 {
        instruction!("dp2a.lo.u32.u32 {}, {}, {}, {};", reg32, reg32 x, reg32 factor << 8, reg32 plus)
    };

    match bits {
        _ if folds(low, high) => funnel_left(low, high, bits),
        1..8 => top_half(top_half(low, 1 << bits, 0), 1, shifted),
        8 => instruction!("dp4a.u32.u32 {}, {}, 0x01000000, {};", reg32, reg32 low, reg32 shifted),

        16 => top_half(low, 1, shifted),

        _ => funnel_left(low, high, bits),
    }
}

#[inline(always)]
pub fn xor3(a: u32, b: u32, c: u32) -> u32 {
    instruction!("lop3.b32 {}, {}, {}, {}, 0x96;", reg32, reg32 a, reg32 b, reg32 c)
}

/// The high half of `a * b`. Left alone, the compiler may take it from a 64-bit product. If that half is then multiplied
/// by `c` in a loop, ptxas 13.0 can move `c` inside, and computes `a * high(b * c)`.
#[inline(always)]
pub fn high_product(a: u32, b: u32) -> u32 {
    instruction!("mul.hi.u32 {}, {}, {};", reg32, reg32 a, reg32 b)
}

/// `a * b + c`, which must fit. Left alone, the compiler reorders a chain of these and needs more additions.
#[inline(always)]
pub fn add_product(a: u32, b: u32, c: u64) -> u64 {
    let (mut low, mut high) = super::split(c);
    // SAFETY: the instructions touch only their registers.
    unsafe {
        asm!(
            "mad.lo.cc.u32 {0}, {2}, {3}, {0}; madc.hi.u32 {1}, {2}, {3}, {1};",
            inout(reg32) low, inout(reg32) high, in(reg32) a, in(reg32) b, options(pure, nomem, nostack)
        );
    }
    super::join(low, high)
}

/// `a * b`, in full.
#[inline(always)]
pub fn signed_product(a: i32, b: i32) -> i64 {
    instruction!("mul.wide.s32 {}, {}, {};", reg64, reg32 a, reg32 b)
}

/// The high half of `a * b + c`.
#[inline(always)]
pub fn add_signed_product(a: i32, b: i32, c: i64) -> i32 {
    instruction!(
        "{{ .reg .s32 low; mad.lo.cc.s32 low, {1}, {2}, {3}; madc.hi.s32 {0}, {1}, {2}, {4}; }}",
        reg32, reg32 a, reg32 b, reg32 c as i32, reg32 (c >> 32) as i32
    )
}

/// Tells the assembler to leave the enclosing loop a loop.
#[inline(always)]
pub fn forbid_unrolling() {
    // SAFETY: it is no instruction.
    unsafe { asm!(".pragma \"nounroll\";", options(nomem, nostack)) }
}

/// `x`, of which the compiler then knows nothing.
#[inline(always)]
pub fn opaque(x: u64) -> u64 {
    instruction!("mov.b64 {}, {};", reg64, reg64 x)
}
