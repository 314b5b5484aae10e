//! How a caller describes a batch: as messages, or as the rows of a matrix.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use crate::backend::{MessageLayout, MessageView, Source};
use crate::{Data, Encoding, Field, Major};

/// A batch of messages. Lengths are in bytes; for a field hash they are whole canonical elements.
///
/// The operation that takes a batch checks its shape.
///
/// ```
/// use hashgrove::{Device, Hash, Messages};
///
/// // In each of these the second message is "two".
/// for batch in [
///     Messages::fixed(b"onetwo", 3),
///     Messages::blocks(b"threetwo", 5),
///     Messages::strided(b"one, two", 2, 3, 5),
///     Messages::ragged(b"atwo", &[0, 1, 4, 4]),
/// ] {
///     assert_eq!(Device::auto().hash_batch(Hash::SHA256, batch)?.get(1)?, Hash::SHA256.hash(b"two")?);
/// }
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "messages are only described until a device hashes them"]
pub struct Messages<'a>(pub(crate) MessageView<'a>);

impl<'a> Messages<'a> {
    /// Messages of `len` bytes, back to back, that fill `data` exactly.
    pub fn fixed(data: impl Into<Data<'a>>, len: usize) -> Self {
        Self(MessageView { shape: MessageLayout::Fixed, ..Self::blocks(data, len).0 })
    }

    /// `data` in blocks of `len` bytes, of which the last may be short.
    pub fn blocks(data: impl Into<Data<'a>>, len: usize) -> Self {
        let view = data.into().view;
        Self(MessageView::new(Source::Memory(view), MessageLayout::Blocks, view.len().div_ceil(len.max(1)), len, len))
    }

    /// `count` messages of `len` bytes that start `stride` bytes apart, such as a part of each record.
    pub fn strided(data: impl Into<Data<'a>>, count: usize, len: usize, stride: usize) -> Self {
        Self(MessageView::strided(data.into().view, count, len, stride))
    }

    /// Messages of any lengths: message `i` is `data[offsets[i]..offsets[i + 1]]`.
    pub fn ragged(data: impl Into<Data<'a>>, offsets: &'a [u64]) -> Self {
        Self(MessageView::new(
            Source::Memory(data.into().view),
            MessageLayout::Ragged(offsets),
            offsets.len().saturating_sub(1),
            0,
            0,
        ))
    }

    /// `count` messages of `len` bytes that `fill` writes, back to back, for each range asked of it.
    ///
    /// It is called from several threads, in any order, and perhaps more than once for a message. It
    /// writes straight into the buffers that are uploaded, which are aligned to 8 bytes and hold zeros at
    /// each call. Its error ends the operation.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Messages};
    ///
    /// let numbers = Messages::from_fn(1000, 8, |range, out| {
    ///     range.zip(out.chunks_mut(8)).for_each(|(i, message)| message.copy_from_slice(&(i as u64).to_le_bytes()));
    ///     Ok(())
    /// });
    /// assert_eq!(Device::auto().hash_batch(Hash::BLAKE3, numbers)?.get(7)?, Hash::BLAKE3.hash(&7u64.to_le_bytes())?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn from_fn(
        count: usize,
        len: usize,
        fill: impl Fn(Range<usize>, &mut [u8]) -> io::Result<()> + Send + Sync + 'a,
    ) -> Self {
        Self(MessageView::new(Source::Fill(Arc::new(fill), len), MessageLayout::Strided, count, len, len))
    }

    /// The number of messages.
    pub fn count(&self) -> usize {
        self.0.count
    }

    /// The bytes in each message.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        (0..self.count()).map(|index| match self.0.shape {
            // The offsets have not been checked yet.
            MessageLayout::Ragged(offsets) => offsets[index + 1].saturating_sub(offsets[index]) as usize,
            _ => self.0.packed_len(index..index + 1),
        })
    }
}

/// The rows of a matrix of field elements, as it lies in memory. Sizes are in elements.
///
/// Any operation that takes [`Messages`] takes rows.
///
/// ```
/// use hashgrove::{Device, Encoding, Field, Hash, Rows};
///
/// // 64 rows of 20 elements in Montgomery form, each padded to 24.
/// let words: Vec<u64> = (0..64 * 24).collect();
/// let rows = Rows::row_major(Field::Goldilocks, &words, 64, 20).stride(24).encoding(Encoding::Montgomery);
/// let tree = Device::auto().commit(Hash::RP64_256, rows)?;
/// assert_eq!(tree.leaf_count(), 64);
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "rows are only described until a device hashes them"]
pub struct Rows<'a>(pub(crate) MessageView<'a>);

impl<'a> Rows<'a> {
    /// A matrix that lies row after row.
    pub fn row_major(field: Field, data: impl Into<Data<'a>>, height: usize, width: usize) -> Self {
        let len = width.saturating_mul(field.element_len());
        Self(MessageView { field: Some(field), ..Messages::strided(data, height, len, len).0 })
    }

    /// A matrix that lies column after column.
    ///
    /// ```
    /// use hashgrove::{Device, Field, Hash, Rows};
    ///
    /// let root = |rows: Rows| Device::auto().commit(Hash::RPO256, rows).map(|tree| tree.root());
    /// let by_rows = Rows::row_major(Field::Goldilocks, &[1u64, 2, 3, 4, 5, 6], 2, 3);
    /// assert_eq!(root(Rows::column_major(Field::Goldilocks, &[1u64, 4, 2, 5, 3, 6], 2, 3))?, root(by_rows)?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn column_major(field: Field, data: impl Into<Data<'a>>, height: usize, width: usize) -> Self {
        Self(MessageView { shape: MessageLayout::Columns, ..Self::row_major(field, data, height, width).0 })
            .stride(height)
    }

    /// A matrix whose rows `fill` writes on demand, as for [`Messages::from_fn`].
    ///
    /// ```
    /// use hashgrove::{Device, Field, Hash, Rows};
    ///
    /// let table = [vec![1u32, 2], vec![3, 4], vec![5, 6]];
    /// let rows = Rows::from_fn(Field::BabyBear, 3, 2, |range, out| {
    ///     let elements = table[range].iter().flatten();
    ///     elements.zip(out.chunks_mut(4)).for_each(|(element, word)| word.copy_from_slice(&element.to_le_bytes()));
    ///     Ok(())
    /// });
    /// assert_eq!(Device::auto().commit(Hash::POSEIDON2_BABYBEAR_16, rows)?.leaf_count(), 3);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn from_fn(
        field: Field,
        height: usize,
        width: usize,
        fill: impl Fn(Range<usize>, &mut [u8]) -> io::Result<()> + Send + Sync + 'a,
    ) -> Self {
        Self(MessageView {
            field: Some(field),
            ..Messages::from_fn(height, width.saturating_mul(field.element_len()), fill).0
        })
    }

    /// A matrix of zeros that has no memory, and is otherwise treated as one in the host's. It is for dry runs and
    /// warm-ups.
    pub(crate) fn blank(field: Field, height: usize, width: usize, major: Major) -> Self {
        let shaped = match major {
            Major::Row => Self::row_major(field, &[0u8; 0], height, width),
            Major::Column => Self::column_major(field, &[0u8; 0], height, width),
        };
        Self(MessageView { source: Source::Blank, ..shaped.0 })
    }

    /// Sets the distance from the start of one row, or column, to the next. A callback has none.
    pub fn stride(mut self, elements: usize) -> Self {
        if self.0.view().is_some() {
            self.0.stride = elements.saturating_mul(self.0.element_len());
        }
        self
    }

    /// Says how the words stand for elements. The default is [`Encoding::Canonical`].
    pub fn encoding(mut self, encoding: Encoding) -> Self {
        self.0.encoding = encoding;
        self
    }

    /// Hashes each row in partitions of this many columns, and then the joined digests, as
    /// Winterfell does. There is a second hash even where one partition holds the whole row.
    ///
    /// ```
    /// use hashgrove::{Device, Field, Hash, Rows};
    ///
    /// let device = Device::auto();
    /// let hash = Hash::RP64_256;
    /// let words = [1u64, 2, 3, 4];
    /// let halves = device.hash_batch(&hash, Rows::row_major(Field::Goldilocks, &words, 2, 2))?;
    /// let row = Rows::row_major(Field::Goldilocks, &words, 1, 4).partitioned(2);
    /// assert_eq!(device.hash_batch(&hash, row)?.get(0)?, hash.hash(&halves.to_bytes()?)?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn partitioned(mut self, columns: usize) -> Self {
        self.0.partition = Some(columns.saturating_mul(self.0.element_len()));
        self
    }
}

impl<'a> From<Rows<'a>> for Messages<'a> {
    fn from(rows: Rows<'a>) -> Self {
        Self(rows.0)
    }
}
