//! Where the messages of a batch lie: in a row, at a stride, at offsets, or in a matrix.

use std::ops::Range;
use std::sync::Arc;
use std::{fmt, io};

use crate::backend::View;
use crate::error::require;
use crate::{Data, Encoding, Field, Hash, Result};

type Fill<'a> = dyn Fn(Range<usize>, &mut [u8]) -> io::Result<()> + Send + Sync + 'a;

#[derive(Clone)]
pub(crate) enum Source<'a> {
    Memory(View<'a>),
    /// A callback, and the length of the messages it writes.
    Fill(Arc<Fill<'a>>, usize),
}

#[derive(Clone, Copy)]
pub(crate) enum Shape<'a> {
    /// The data is exactly the messages.
    Fixed,
    /// The last message may be short.
    Blocks,
    /// Messages start `stride` bytes apart.
    Strided,
    /// Elements of a message lie `stride` bytes apart, and the messages side by side.
    Columns,
    /// Each message runs from its offset to the next.
    Ragged(&'a [u64]),
}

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
#[derive(Clone)]
#[must_use = "messages are only described until a device hashes them"]
pub struct Messages<'a> {
    pub(crate) source: Source<'a>,
    pub(crate) shape: Shape<'a>,
    pub(crate) count: usize,
    pub(crate) len: usize,
    pub(crate) stride: usize,
    /// Where the first message starts in the memory, or each in what the callback writes.
    pub(crate) skip: usize,
    pub(crate) field: Option<Field>,
    pub(crate) encoding: Encoding,
    /// The bytes in a partition: see [`Rows::partitioned`].
    pub(crate) partition: Option<usize>,
}

impl<'a> Messages<'a> {
    fn new(source: Source<'a>, shape: Shape<'a>, count: usize, len: usize, stride: usize) -> Self {
        Self { source, shape, count, len, stride, skip: 0, field: None, encoding: Encoding::Canonical, partition: None }
    }

    /// Messages of `len` bytes, back to back, that fill `data` exactly.
    pub fn fixed(data: impl Into<Data<'a>>, len: usize) -> Self {
        Self { shape: Shape::Fixed, ..Self::blocks(data, len) }
    }

    /// `data` in blocks of `len` bytes, of which the last may be short.
    pub fn blocks(data: impl Into<Data<'a>>, len: usize) -> Self {
        let view = data.into().view;
        Self::new(Source::Memory(view), Shape::Blocks, view.len().div_ceil(len.max(1)), len, len)
    }

    /// `count` messages of `len` bytes that start `stride` bytes apart, such as a part of each record.
    pub fn strided(data: impl Into<Data<'a>>, count: usize, len: usize, stride: usize) -> Self {
        Self::of_view(data.into().view, count, len, stride)
    }

    /// Messages of any lengths: message `i` is `data[offsets[i]..offsets[i + 1]]`.
    pub fn ragged(data: impl Into<Data<'a>>, offsets: &'a [u64]) -> Self {
        Self::new(Source::Memory(data.into().view), Shape::Ragged(offsets), offsets.len().saturating_sub(1), 0, 0)
    }

    /// `count` messages of `len` bytes that `fill` writes, back to back, for each range asked of it.
    ///
    /// It is called from several threads, in any order, and perhaps more than once for a message. It
    /// writes straight into the buffers that are uploaded, which are aligned to 8 bytes. Its error ends
    /// the operation.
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
        Self::new(Source::Fill(Arc::new(fill), len), Shape::Strided, count, len, len)
    }

    /// The number of messages.
    pub fn count(&self) -> usize {
        self.count
    }

    pub(crate) fn of_view(view: View<'a>, count: usize, len: usize, stride: usize) -> Self {
        Self::new(Source::Memory(view), Shape::Strided, count, len, stride)
    }

    /// Refuses a shape that does not fit its data, or that `hash` cannot take.
    pub(crate) fn check(&self, hash: &Hash) -> Result<()> {
        let &Self { count, len, stride, .. } = self;
        let size = self.view().map_or(usize::MAX, View::len);
        let fits = |runs: usize, run: usize| -> Result<()> {
            require!(stride >= run, "a stride of {stride} bytes is less than the {run} that it steps over");
            let needed = runs.checked_sub(1).map_or(0, |last| last as u128 * stride as u128 + run as u128);
            require!(
                needed <= size as u128,
                "{count} messages of {len} bytes at a stride of {stride} need {needed} bytes, but the data has {size}"
            );
            Ok(())
        };
        match self.shape {
            Shape::Fixed | Shape::Blocks => {
                require!(len > 0, "messages that lie back to back cannot be 0 bytes long");
                let (rest, may_be_short) = (size % len, matches!(self.shape, Shape::Blocks));
                require!(
                    rest == 0 || may_be_short,
                    "the data ends inside a message: {size} bytes are {} messages of {len}, and {rest} more",
                    size / len
                );
                hash.check_whole_elements(rest)?;
            }
            Shape::Strided => fits(count, len)?,
            Shape::Columns => fits(len / self.element_len(), count.saturating_mul(self.element_len()))?,
            Shape::Ragged(offsets) => {
                for (i, pair) in offsets.windows(2).enumerate() {
                    require!(
                        pair[0] <= pair[1],
                        "message {i} ends at offset {} before it starts at {}",
                        pair[1],
                        pair[0]
                    );
                    hash.check_whole_elements((pair[1] - pair[0]) as usize)?;
                }
                let end = offsets.last().copied().unwrap_or(0);
                require!(end <= size as u64, "the last offset is {end}, but the data has {size} bytes");
            }
        }
        if let (Some(ours), Some(theirs)) = (self.field, hash.field()) {
            require!(ours == theirs, "the rows are over {ours}, but {hash} is over {theirs}");
        }
        require!(self.partition != Some(0), "a partition cannot have 0 columns");
        hash.check_whole_elements(len)
    }

    pub(crate) fn view(&self) -> Option<View<'a>> {
        match self.source {
            Source::Memory(view) => Some(view),
            Source::Fill(..) => None,
        }
    }

    pub(crate) fn is_on_gpu(&self) -> bool {
        self.view().is_some_and(View::is_on_gpu)
    }

    pub(crate) fn element_len(&self) -> usize {
        self.field.map_or(1, Field::element_len)
    }

    /// Where message `index` lies in the memory, unless that is column-major.
    pub(crate) fn range_of(&self, index: usize) -> Range<usize> {
        if let Shape::Ragged(offsets) = self.shape {
            return offsets[index] as usize..offsets[index + 1] as usize;
        }
        let start = self.skip + index * self.stride;
        start..start + self.packed_len(index..index + 1)
    }

    /// The bytes in these messages.
    pub(crate) fn packed_len(&self, range: Range<usize>) -> usize {
        match (self.shape, self.view()) {
            _ if range.is_empty() => 0,
            (Shape::Ragged(offsets), _) => (offsets[range.end] - offsets[range.start]) as usize,
            (Shape::Blocks, Some(view)) => {
                (view.len() - self.skip - range.start * self.len).min(range.len().saturating_mul(self.len))
            }
            _ => range.len() * self.len,
        }
    }

    /// The length of the longest message.
    pub(crate) fn longest(&self) -> usize {
        match self.shape {
            Shape::Ragged(offsets) => offsets.windows(2).map(|pair| (pair[1] - pair[0]) as usize).max().unwrap_or(0),
            _ => self.packed_len(0..self.count.min(1)),
        }
    }

    /// Some of the messages of a batch that has passed [`Self::check`].
    pub(crate) fn part(&self, range: Range<usize>) -> Self {
        let mut part = Self { count: range.len(), ..self.clone() };
        match (&self.source, self.shape) {
            (Source::Fill(fill, len), _) => {
                let (fill, first) = (fill.clone(), range.start);
                part.source =
                    Source::Fill(Arc::new(move |rows, out| fill(first + rows.start..first + rows.end, out)), *len);
            }
            _ if range.is_empty() => {}
            (_, Shape::Ragged(offsets)) => part.shape = Shape::Ragged(&offsets[range.start..=range.end]),
            (_, Shape::Columns) => part.skip += range.start * self.element_len(),
            _ => part.skip += range.start * self.stride,
        }
        part
    }

    /// The same bytes of each row of a matrix.
    pub(crate) fn columns(&self, bytes: Range<usize>) -> Self {
        let step =
            if let Shape::Columns = self.shape { bytes.start / self.element_len() * self.stride } else { bytes.start };
        Self { skip: self.skip + step, len: bytes.len(), partition: None, ..self.clone() }
    }
}

impl fmt::Debug for Messages<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Messages").field("count", &self.count).finish_non_exhaustive()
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
pub struct Rows<'a>(pub(crate) Messages<'a>);

impl<'a> Rows<'a> {
    /// A matrix that lies row after row.
    pub fn row_major(field: Field, data: impl Into<Data<'a>>, height: usize, width: usize) -> Self {
        let len = width.saturating_mul(field.element_len());
        Self(Messages { field: Some(field), ..Messages::strided(data, height, len, len) })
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
        Self(Messages { shape: Shape::Columns, ..Self::row_major(field, data, height, width).0 }).stride(height)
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
        Self(Messages {
            field: Some(field),
            ..Messages::from_fn(height, width.saturating_mul(field.element_len()), fill)
        })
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
    /// let (device, hash, words) = (Device::auto(), Hash::RP64_256, [1u64, 2, 3, 4]);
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
        rows.0
    }
}
