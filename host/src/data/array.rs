//! Arrays with any strides, such as the views of a tensor library.

use std::fmt;

#[cfg(doc)]
use crate::Error;
use crate::backend::{ArrayView, Conversion};
use crate::types::error::{require, require_support};
use crate::{Buffer, Data, Device, Field, Result};

/// The most axes of an array, as in NumPy.
const MAX_AXES: usize = 64;

/// An array of any shape and strides. Its bytes are those of its elements in C order: the last axis varies fastest.
///
/// ```
/// use hashgrove::{Array, Device};
///
/// // The transpose of a matrix of 2 rows and 3 columns, with elements of one byte.
/// let transposed = Array::new(b"abcdef", 0, 1, &[(3, 1), (2, 3)])?;
/// assert_eq!(Device::auto().pack(&transposed)?.to_vec()?, b"adbecf");
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone)]
pub struct Array<'a>(pub(crate) ArrayView<'a>);

impl<'a> Array<'a> {
    /// The array whose first element lies at byte `start` of `data`, and whose elements have `element_len` bytes.
    ///
    /// Each axis is its length and its stride in bytes, which may be negative or zero. With no axes there is one
    /// element.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if an element lies outside the data, or there are more than 2^63 - 1 bytes.
    /// [`Error::Unsupported`] for more than 64 axes.
    pub fn new(data: impl Into<Data<'a>>, start: usize, element_len: usize, axes: &[(usize, isize)]) -> Result<Self> {
        require_support!(axes.len() <= MAX_AXES, "an array has at most {MAX_AXES} axes, not {}", axes.len());
        let view = data.into().view;
        let axes = axes.iter().copied().chain([(element_len, 1)]);
        if axes.clone().any(|(len, _)| len == 0) {
            return Ok(Self(ArrayView::new(view, 0, [(0, 1)])));
        }
        let len = axes.clone().try_fold(1isize, |total, (len, _)| total.checked_mul(len.try_into().ok()?));
        require!(len.is_some(), "the array has more than {} bytes", isize::MAX);
        // The lengths multiply to less than 2^63, so these sums cannot overflow.
        let reaches = axes.clone().map(|(len, stride)| (len - 1) as i128 * stride as i128);
        let [first, last] = [i128::min, i128::max]
            .map(|side| start as i128 + reaches.clone().map(|reach| side(reach, 0)).sum::<i128>());
        let size = view.len();
        require!(first >= 0 && last < size as i128, "the array spans bytes {first} to {last}, but the data has {size}");
        Ok(Self(ArrayView::new(view, start, axes)))
    }

    /// All the bytes of `data`, in order.
    pub fn contiguous(data: impl Into<Data<'a>>) -> Self {
        let view = data.into().view;
        Self(ArrayView::new(view, 0, [(view.len(), 1)]))
    }

    /// The bytes, if they already lie in C order, so that they need no [`Device::pack`].
    pub fn as_contiguous(&self) -> Option<Data<'a>> {
        self.0.contiguous().map(|view| Data { view, buffer: None })
    }
}

impl fmt::Debug for Array<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Array").field("len", &self.0.len()).field("is_on_gpu", &self.0.view.is_on_gpu()).finish()
    }
}

/// A type of little-endian integer, for [`Device::to_elements`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "they are named as Rust's types are")]
pub enum Integer {
    U32,
    I32,
    U64,
    I64,
}

impl Device {
    /// Copies an array into C order, on the side where it lies. [`Array`] has an example.
    ///
    /// # Errors
    ///
    /// Any [error of the device](crate#errors).
    pub fn pack(&self, array: &Array) -> Result<Buffer> {
        Ok(Buffer::new(self, self.run_where(array.0.view, |backend| backend.pack(std::slice::from_ref(&array.0)))?))
    }

    /// Checks that integers are canonical elements of `field`, and gives them the size of its elements. The work is
    /// done on the side where they lie.
    ///
    /// ```
    /// use hashgrove::{Device, Error, Field, Integer};
    ///
    /// let convert = |words: &[u64]| Device::auto().to_elements(Field::BabyBear, Integer::I64, words);
    /// assert_eq!(convert(&[1, 2])?.to_vec()?, [1, 0, 0, 0, 2, 0, 0, 0]);
    /// assert!(matches!(convert(&[1, -2i64 as u64]), Err(Error::NotCanonical { index: 1, .. })));
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::NotCanonical`] with the index of the first integer that is negative or not below the modulus, and
    /// [`Error::Invalid`] if the data ends inside an integer. Any [error of the device](crate#errors).
    pub fn to_elements<'a>(&self, field: Field, integer: Integer, data: impl Into<Data<'a>>) -> Result<Buffer> {
        let (integer_len, first_negative) = match integer {
            Integer::U32 => (4, u64::MAX),
            Integer::I32 => (4, 1 << 31),
            Integer::U64 => (8, u64::MAX),
            Integer::I64 => (8, 1 << 63),
        };
        let view = data.into().view;
        let job = Conversion { field, integer_len, bound: field.modulus().min(first_negative) };
        require!(view.len().is_multiple_of(integer_len), "{} bytes are no whole number of {integer:?}", view.len());
        Ok(Buffer::new(self, self.run_where(view, |backend| backend.convert(job, view))?))
    }
}
