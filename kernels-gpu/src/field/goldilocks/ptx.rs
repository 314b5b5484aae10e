//! Goldilocks arithmetic as PTX carry chains. `portable.rs` says what each function computes.

use core::arch::asm;
use core::ops::{Add, Sub};

use crate::word::{join, split};

/// One carry chain. The flag never crosses from one of these to the next.
macro_rules! chain {
    ($($line:expr),+; $($operands:tt)*) => {
        // SAFETY: the instructions touch only the registers named here.
        unsafe { asm!("{{", $($line,)+ "}}", $($operands)*, options(pure, nomem, nostack)) }
    };
}

/// A number below 2^95, in three words.
#[derive(Clone, Copy)]
pub struct Sum(pub(super) [u32; 3]);

impl Sum {
    /// `low + high * 2^64`.
    #[inline(always)]
    pub const fn new(low: u64, high: u32) -> Self {
        Self([split(low).0, split(low).1, high])
    }

    #[inline(always)]
    pub(crate) fn reduce(self) -> u64 {
        let [mut w0, mut w1, w2] = self.0;
        chain!(
            ".reg .u32 m;",
            "mad.lo.cc.u32 {w0}, {n}, 0xffffffff, {w0}; madc.hi.cc.u32 {w1}, {n}, 0xffffffff, {w1};",
            "addc.u32 m, 0xffffffff, 0;",
            "sub.cc.u32 {w0}, {w0}, m; subc.u32 {w1}, {w1}, 0;";
            w0 = inout(reg32) w0, w1 = inout(reg32) w1, n = in(reg32) w2 + 1
        );
        join(w0, w1)
    }

    /// Adds `a * b`.
    #[inline(always)]
    fn add_product(&mut self, a: u32, b: u32) {
        let [w0, w1, w2] = &mut self.0;
        chain!(
            "mad.lo.cc.u32 {w0}, {a}, {b}, {w0}; madc.hi.cc.u32 {w1}, {a}, {b}, {w1}; addc.u32 {w2}, {w2}, 0;";
            w0 = inout(reg32) *w0, w1 = inout(reg32) *w1, w2 = inout(reg32) *w2, a = in(reg32) a, b = in(reg32) b
        );
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident, $text:literal) => {
        impl $trait for Sum {
            type Output = Self;

            #[inline(always)]
            fn $method(self, Self([b0, b1, b2]): Self) -> Self {
                let [mut a0, mut a1, mut a2] = self.0;
                chain!($text; inout(reg32) a0, inout(reg32) a1, inout(reg32) a2, in(reg32) b0, in(reg32) b1, in(reg32) b2);
                Self([a0, a1, a2])
            }
        }
    };
}
operator!(Add, add, "add.cc.u32 {0}, {0}, {3}; addc.cc.u32 {1}, {1}, {4}; addc.u32 {2}, {2}, {5};");
operator!(Sub, sub, "sub.cc.u32 {0}, {0}, {3}; subc.cc.u32 {1}, {1}, {4}; subc.u32 {2}, {2}, {5};");

/// A sum of up to 2^31 products of words: `even + odd 2^32`. A wide multiplication needs an aligned pair of
/// registers, so the cross products of the halves have a sum of their own.
#[derive(Clone, Copy)]
pub struct Dot {
    even: [u32; 5],
    odd: Sum,
}

impl Dot {
    pub(super) const EMPTY: Self = Self { even: [0; 5], odd: Sum([0; 3]) };

    #[inline(always)]
    pub(super) fn add_product(mut self, a: u64, b: u64) -> Self {
        let (a0, a1) = split(a);
        let (b0, b1) = split(b);
        let [w0, w1, w2, w3, w4] = &mut self.even;
        chain!(
            "mad.lo.cc.u32 {w0}, {a0}, {b0}, {w0}; madc.hi.cc.u32 {w1}, {a0}, {b0}, {w1};",
            "madc.lo.cc.u32 {w2}, {a1}, {b1}, {w2}; madc.hi.cc.u32 {w3}, {a1}, {b1}, {w3};",
            "addc.u32 {w4}, {w4}, 0;";
            w0 = inout(reg32) *w0, w1 = inout(reg32) *w1, w2 = inout(reg32) *w2, w3 = inout(reg32) *w3,
            w4 = inout(reg32) *w4, a0 = in(reg32) a0, a1 = in(reg32) a1, b0 = in(reg32) b0, b1 = in(reg32) b1
        );
        self.odd.add_product(a0, b1);
        self.odd.add_product(a1, b0);
        self
    }

    #[inline(always)]
    pub(super) fn split(self) -> (u64, Sum) {
        let [w0, mut w1, mut w2, mut w3, mut w4] = self.even;
        let [o1, o2, o3] = self.odd.0;
        chain!(
            "add.cc.u32 {0}, {0}, {4}; addc.cc.u32 {1}, {1}, {5}; addc.cc.u32 {2}, {2}, {6}; addc.u32 {3}, {3}, 0;";
            inout(reg32) w1, inout(reg32) w2, inout(reg32) w3, inout(reg32) w4, in(reg32) o1, in(reg32) o2, in(reg32) o3
        );
        (join(w0, w1), Sum([w2, w3, w4]))
    }
}

#[inline(always)]
pub fn subtract(a: u64, b: u64) -> u64 {
    let (mut a0, mut a1) = split(a);
    let (b0, b1) = split(b);
    chain!(
        ".reg .u32 m;",
        "sub.cc.u32 {a0}, {a0}, {b0}; subc.cc.u32 {a1}, {a1}, {b1}; subc.u32 m, 0, 0;",
        "sub.cc.u32 {a0}, {a0}, m; subc.u32 {a1}, {a1}, 0;";
        a0 = inout(reg32) a0, a1 = inout(reg32) a1, b0 = in(reg32) b0, b1 = in(reg32) b1
    );
    join(a0, a1)
}

#[inline(always)]
pub fn divide(low: u64, high: u64) -> u64 {
    let (w0, w1) = split(low);
    let (mut w2, mut w3) = split(high);
    chain!(
        ".reg .u32 t, m;",
        "add.cc.u32 t, {w0}, {w1}; addc.u32 t, t, 0;",
        "addc.cc.u32 {w2}, {w2}, {w1}; addc.u32 {w3}, {w3}, 0;",
        "sub.cc.u32 {w3}, {w3}, t; subc.u32 m, 0, 0;",
        "sub.cc.u32 {w2}, {w2}, m; subc.u32 {w3}, {w3}, 0;";
        w0 = in(reg32) w0, w1 = in(reg32) w1, w2 = inout(reg32) w2, w3 = inout(reg32) w3
    );
    join(w2, w3)
}

#[inline(always)]
pub fn multiply(a: u64, b: u64) -> u64 {
    let (a0, a1) = split(a);
    let (b0, b1) = split(b);
    let [low, high] = wide_product(a0, b1);
    let mut cross = Sum([low, high, 0]);
    cross.add_product(a1, b0);
    divide_product(wide_product(a0, b0), cross.0, a1, b1)
}

#[inline(always)]
pub fn square(a: u64) -> u64 {
    let (a0, a1) = split(a);
    let [low, high] = wide_product(a0, a1);
    divide_product(wide_product(a0, a0), [low << 1, high << 1 | low >> 31, high >> 31], a1, a1)
}

/// The words of `a b`. In a loop the compiler would make this a product of 64-bit numbers, which costs an addition more.
#[inline(always)]
fn wide_product(a: u32, b: u32) -> [u32; 2] {
    let low: u32;
    let high: u32;
    chain!(
        ".reg .u64 wide; mul.wide.u32 wide, {a}, {b}; mov.b64 {{{low}, {high}}}, wide;";
        a = in(reg32) a, b = in(reg32) b, low = out(reg32) low, high = out(reg32) high
    );
    [low, high]
}

/// [`divide`] of `low + cross 2^32 + a1 b1 2^64`. The ALU pipe bounds a product, so this differs from `divide` in two ways
/// that give the multiply pipe some of the work:
///
/// - `a1 b1` is added after `w0 + w1`, so that its multiply-add also takes the carry of that sum.
/// - `w3 - t` is first computed only for its borrow, and then again by the last instruction. That would otherwise subtract
///   the constant 0, and the multiply pipe can subtract only a register.
#[inline(always)]
fn divide_product(low: [u32; 2], [cross, mut w2, mut w3]: [u32; 3], a1: u32, b1: u32) -> u64 {
    chain!(
        ".reg .u32 w1, t, m;",
        "add.cc.u32 w1, {low1}, {cross}; addc.cc.u32 {w2}, {w2}, w1; addc.u32 {w3}, {w3}, 0;",
        "add.cc.u32 t, {w0}, w1; addc.u32 t, t, 0;",
        "madc.lo.cc.u32 {w2}, {a1}, {b1}, {w2}; madc.hi.u32 {w3}, {a1}, {b1}, {w3};",
        "sub.cc.u32 m, {w3}, t; subc.u32 m, 0, 0;",
        "sub.cc.u32 {w2}, {w2}, m; subc.u32 {w3}, {w3}, t;";
        w0 = in(reg32) low[0], low1 = in(reg32) low[1], w2 = inout(reg32) w2, w3 = inout(reg32) w3,
        cross = in(reg32) cross, a1 = in(reg32) a1, b1 = in(reg32) b1
    );
    join(w2, w3)
}
