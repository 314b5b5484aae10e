//! The sums of a short transform, as PTX carry chains. `portable.rs` says what each function computes.

use core::arch::asm;
use core::ops::{Add, Sub};

use crate::field::goldilocks::Sum;

/// Three words in two's complement.
#[derive(Clone, Copy)]
pub struct Signed([u32; 3]);

/// The words `r0`, `r1` and `r2` that these lines compute. The carry flag never leaves them.
macro_rules! words {
    ($($line:literal),+; $($name:ident = $value:expr),+) => {{
        let (r0, r1, r2): (u32, u32, u32);
        // SAFETY: the instructions touch only the registers named here.
        unsafe {
            asm!(
                "{{ .reg .u32 t, u, v;", $($line,)+ "}}",
                r0 = out(reg32) r0, r1 = out(reg32) r1, r2 = out(reg32) r2, $($name = in(reg32) $value,)+
                options(pure, nomem, nostack)
            )
        };
        Signed([r0, r1, r2])
    }};
}

impl Signed {
    #[inline(always)]
    pub fn raised([x0, x1]: [u32; 2]) -> Self {
        Self([x0, x1, 0]) + Self([64, 64u32.wrapping_neg(), 63])
    }

    #[inline(always)]
    pub fn product([a0, a1]: [u32; 2], [b0, b1]: [u32; 2]) -> Self {
        words!(
            ".reg .u64 wide; mul.wide.u32 wide, {a0}, {b1}; mov.b64 {{u, {r0}}}, wide;",
            "mad.lo.cc.u32 u, {a1}, {b0}, u; madc.hi.cc.u32 {r0}, {a1}, {b0}, {r0}; addc.u32 {r1}, 0, 0;",
            "mul.wide.u32 wide, {a0}, {b0}; mov.b64 {{t, v}}, wide;",
            "add.cc.u32 u, u, v; madc.lo.cc.u32 {r0}, {a1}, {b1}, {r0}; madc.hi.u32 {r1}, {a1}, {b1}, {r1};",
            "add.cc.u32 t, t, u; addc.u32 t, t, 0; addc.cc.u32 {r0}, {r0}, u; addc.u32 {r1}, {r1}, 0;",
            "sub.cc.u32 {r1}, {r1}, t; subc.u32 {r2}, 0, 0;";
            a0 = a0, a1 = a1, b0 = b0, b1 = b1
        )
    }

    #[inline(always)]
    pub fn shifted(self, bits: u32) -> Self {
        let Self([low, middle, top]) = words!(
            "shl.b32 {r0}, {x0}, {n}; shf.l.wrap.b32 {r1}, {x0}, {x1}, {n}; shf.l.wrap.b32 {r2}, {x1}, {x2}, {n};";
            x0 = self.0[0], x1 = self.0[1], x2 = self.0[2], n = bits % 32
        );
        let sign = ((top as i32) >> 31) as u32;
        match bits / 32 {
            0 => words!(
                "sub.cc.u32 {r0}, {low}, {top}; subc.cc.u32 t, {middle}, {sign}; subc.u32 u, 0, {sign};",
                "add.cc.u32 {r1}, t, {top}; addc.u32 {r2}, u, {sign};";
                low = low, middle = middle, top = top, sign = sign
            ),
            1 => words!(
                "sub.cc.u32 t, 0, {middle}; subc.u32 u, {middle}, 0;",
                "sub.cc.u32 {r0}, t, {top}; subc.cc.u32 u, u, {sign}; subc.u32 v, 0, {sign};",
                "add.cc.u32 {r1}, u, {low}; addc.u32 {r2}, v, 0;";
                low = low, middle = middle, top = top, sign = sign
            ),
            _ => words!(
                "sub.cc.u32 t, 0, {low}; subc.u32 u, {low}, 0;",
                "sub.cc.u32 {r0}, t, {middle}; subc.cc.u32 {r1}, u, {top}; subc.u32 {r2}, 0, {sign};";
                low = low, middle = middle, top = top, sign = sign
            ),
        }
    }

    /// As `Sum::reduce`, but with no wide product.
    #[inline(always)]
    pub fn reduce(self) -> [u32; 2] {
        let Self([r0, r1, _]) = words!(
            "sub.cc.u32 t, {x0}, {n}; subc.u32 u, {n}, 0; add.cc.u32 u, u, {x1}; addc.u32 {r2}, 0xffffffff, 0;",
            "sub.cc.u32 {r0}, t, {r2}; subc.u32 {r1}, u, 0;";
            x0 = self.0[0], x1 = self.0[1], n = self.0[2] + 1
        );
        [r0, r1]
    }
}

macro_rules! operator {
    ($trait:ident::$method:ident) => {
        impl $trait for Signed {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(Sum(self.0).$method(Sum(other.0)).0)
            }
        }
    };
}
operator!(Add::add);
operator!(Sub::sub);
