//! Arrays with any strides, and how one is cut up to be copied into C order.

use std::ops::Range;

use hashgrove_kernels::abi::CopyAxis;

use super::View;

/// With fewer units than this, a plane of `x` and `y` would leave most of a GPU's tile empty.
const SMALLEST_PLANE: u64 = 512;

/// The number of steps along an axis, and the bytes of each.
pub type Axis = (usize, isize);

/// An array of bytes. An element of several bytes is its last axis.
#[derive(Clone)]
pub struct ArrayView<'a> {
    pub view: View<'a>,
    /// Where the first byte lies in the view.
    pub start: usize,
    /// The outermost first. None has length 1, and no two could be joined into one.
    axes: Vec<Axis>,
}

/// The axes of a copy, in units of a few bytes. The names are those of [`hashgrove_kernels::abi::CopyTask`].
pub struct CopyPlan {
    pub unit: usize,
    pub x: CopyAxis,
    pub y: CopyAxis,
    pub others: Vec<CopyAxis>,
}

impl<'a> ArrayView<'a> {
    /// Every byte of the array must lie in the view, and their number must fit an `isize`.
    pub fn new(view: View<'a>, start: usize, axes: impl IntoIterator<Item = Axis>) -> Self {
        let mut joined: Vec<Axis> = Vec::new();
        for (len, stride) in axes.into_iter().filter(|&(len, _)| len != 1) {
            match joined.last_mut() {
                _ if len == 0 => return Self { view, start: 0, axes: vec![(0, 1)] },
                Some(outer) if stride.checked_mul(len as isize) == Some(outer.1) => *outer = (outer.0 * len, stride),
                _ => joined.push((len, stride)),
            }
        }
        Self { view, start, axes: joined }
    }

    pub fn len(&self) -> usize {
        self.axes.iter().map(|(len, _)| len).product()
    }

    /// The bytes, if they already lie in order.
    pub fn contiguous(&self) -> Option<View<'a>> {
        matches!(self.axes[..], [] | [(_, 1)]).then(|| self.view.slice(self.start..self.start + self.len()))
    }

    /// Arrays whose bytes, one array after another, are this range of this one's.
    pub fn parts(&self, range: Range<usize>) -> Vec<Self> {
        let [(_, stride), inner @ ..] = &self.axes[..] else { return vec![self.clone(); range.len()] };
        if range.is_empty() {
            return Vec::new();
        }
        let step: usize = inner.iter().map(|(len, _)| len).product();
        let slices = |first: usize, count: usize| {
            let start = self.start.wrapping_add_signed(first as isize * stride);
            Self::new(self.view, start, [(count, *stride)].iter().chain(inner).copied())
        };
        let within = |index: usize, bytes: Range<usize>| match bytes.is_empty() {
            true => Vec::new(),
            false => slices(index, 1).parts(bytes.start - index * step..bytes.end - index * step),
        };
        let whole = range.start.div_ceil(step)..range.end / step;
        if whole.start > whole.end {
            return within(whole.end, range);
        }
        let mut parts = within(range.start / step, range.start..whole.start * step);
        parts.extend((!whole.is_empty()).then(|| slices(whole.start, whole.len())));
        parts.extend(within(whole.end, whole.end * step..range.end));
        parts
    }

    /// How to copy an array that is not empty. The unit divides `alignment`.
    pub fn plan(&self, alignment: u64) -> CopyPlan {
        let (outer, run) = match &self.axes[..] {
            [outer @ .., (run, 1)] => (outer, *run),
            all => (all, 1),
        };
        let unit =
            1 << outer.iter().fold(alignment | run as u64 | 8, |bits, axis| bits | axis.1 as u64).trailing_zeros();
        let mut out_stride = unit as u64;
        let axes = (run > unit).then_some((run / unit, unit as isize)).into_iter().chain(outer.iter().rev().copied());
        let mut axes = axes.map(|(len, stride)| {
            let axis = CopyAxis { len: len as u64, stride: stride as u64, out_stride };
            out_stride *= axis.len;
            axis
        });
        let none = CopyAxis { len: 1, ..CopyAxis::default() };
        let x = axes.next().unwrap_or(none);
        let mut others = axes.collect::<Vec<_>>();
        let densest = (0..others.len()).min_by_key(|&i| (others[i].stride as i64).unsigned_abs());
        let longest = || (0..others.len()).max_by_key(|&i| others[i].len);
        let y = densest.filter(|&i| x.len * others[i].len >= SMALLEST_PLANE).or_else(longest);
        CopyPlan { unit, x, y: y.map_or(none, |i| others.remove(i)), others }
    }
}

/// Integers of 4 or 8 bytes that are to become field elements.
#[derive(Clone, Copy)]
pub struct Conversion {
    pub field: crate::Field,
    pub integer_len: usize,
    /// Each integer must be below this, when it is read as unsigned.
    pub bound: u64,
}
