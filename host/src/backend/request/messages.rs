//! Where the messages of a batch lie: in a row, at a stride, at offsets, or in a matrix.

use std::ops::Range;
use std::sync::Arc;
use std::{fmt, io};

use super::{Origin, View};
use crate::types::error::require;
use crate::{Encoding, Field, Hash, Result};

pub type Fill<'a> = dyn Fn(Range<usize>, &mut [u8]) -> io::Result<()> + Send + Sync + 'a;

#[derive(Clone)]
pub enum Source<'a> {
    Memory(View<'a>),
    /// A callback, and the length of the messages it writes.
    Fill(Arc<Fill<'a>>, usize),
    /// Zeros that take the path of bytes in the host's memory, but have no memory.
    Blank,
}

#[derive(Clone, Copy)]
pub enum MessageLayout<'a> {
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

/// [`Messages`](crate::Messages) or [`Rows`](crate::Rows) as the back ends see them.
#[derive(Clone)]
pub struct MessageView<'a> {
    pub source: Source<'a>,
    pub shape: MessageLayout<'a>,
    pub count: usize,
    pub len: usize,
    pub stride: usize,
    /// Where the first message starts in the memory, or each in what the callback writes.
    pub skip: usize,
    pub field: Option<Field>,
    pub encoding: Encoding,
    /// The bytes in a partition: see [`crate::Rows::partitioned`].
    pub partition: Option<usize>,
    /// For the rows of a [`crate::Matrix`], the pipeline that made it.
    pub origin: Option<&'a Origin>,
}

impl<'a> MessageView<'a> {
    pub fn new(source: Source<'a>, shape: MessageLayout<'a>, count: usize, len: usize, stride: usize) -> Self {
        let encoding = Encoding::Canonical;
        Self { source, shape, count, len, stride, skip: 0, field: None, encoding, partition: None, origin: None }
    }

    pub fn strided(view: View<'a>, count: usize, len: usize, stride: usize) -> Self {
        Self::new(Source::Memory(view), MessageLayout::Strided, count, len, stride)
    }

    /// Refuses a shape that does not fit its data, or that `hash` cannot take.
    pub fn check(&self, hash: &Hash) -> Result<()> {
        self.check_shape(|len| hash.check_whole_elements(len))?;
        if let (Some(ours), Some(theirs)) = (self.field, hash.field()) {
            require!(ours == theirs, "the rows are over {ours}, but {hash} is over {theirs}");
        }
        require!(self.partition != Some(0), "a partition cannot have 0 columns");
        hash.check_whole_elements(self.len)
    }

    /// Refuses a shape that does not fit its data. `check_len` is given each length that may differ from `len`.
    pub fn check_shape(&self, check_len: impl Fn(usize) -> Result<()>) -> Result<()> {
        self.origin.map_or(Ok(()), Origin::check_finished)?;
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
            MessageLayout::Fixed | MessageLayout::Blocks => {
                require!(len > 0, "messages that lie back to back cannot be 0 bytes long");
                let rest = size % len;
                let may_be_short = matches!(self.shape, MessageLayout::Blocks);
                require!(
                    rest == 0 || may_be_short,
                    "the data ends inside a message: {size} bytes are {} messages of {len}, and {rest} more",
                    size / len
                );
                check_len(rest)?;
            }
            MessageLayout::Strided => fits(count, len)?,
            MessageLayout::Columns => fits(len / self.element_len(), count.saturating_mul(self.element_len()))?,
            MessageLayout::Ragged(offsets) => {
                for (i, pair) in offsets.windows(2).enumerate() {
                    require!(
                        pair[0] <= pair[1],
                        "message {i} ends at offset {} before it starts at {}",
                        pair[1],
                        pair[0]
                    );
                    check_len((pair[1] - pair[0]) as usize)?;
                }
                let end = offsets.last().copied().unwrap_or(0);
                require!(end <= size as u64, "the last offset is {end}, but the data has {size} bytes");
            }
        }
        Ok(())
    }

    pub fn view(&self) -> Option<View<'a>> {
        match self.source {
            Source::Memory(view) => Some(view),
            Source::Fill(..) | Source::Blank => None,
        }
    }

    pub fn is_on_gpu(&self) -> bool {
        self.view().is_some_and(View::is_on_gpu)
    }

    pub fn element_len(&self) -> usize {
        self.field.map_or(1, Field::element_len)
    }

    /// Where message `index` lies in the memory, unless that is column-major.
    pub fn range_of(&self, index: usize) -> Range<usize> {
        if let MessageLayout::Ragged(offsets) = self.shape {
            return offsets[index] as usize..offsets[index + 1] as usize;
        }
        let start = self.skip + index * self.stride;
        start..start + self.packed_len(index..index + 1)
    }

    /// The bytes in these messages.
    pub fn packed_len(&self, range: Range<usize>) -> usize {
        match (self.shape, self.view()) {
            _ if range.is_empty() => 0,
            (MessageLayout::Ragged(offsets), _) => (offsets[range.end] - offsets[range.start]) as usize,
            (MessageLayout::Blocks, Some(view)) => {
                (view.len() - self.skip - range.start * self.len).min(range.len().saturating_mul(self.len))
            }
            _ => range.len() * self.len,
        }
    }

    /// The length of the longest message.
    pub fn longest(&self) -> usize {
        match self.shape {
            MessageLayout::Ragged(offsets) => {
                offsets.windows(2).map(|pair| (pair[1] - pair[0]) as usize).max().unwrap_or(0)
            }
            _ => self.packed_len(0..self.count.min(1)),
        }
    }

    /// Some of the messages of a batch that has passed [`Self::check`].
    pub fn part(&self, range: Range<usize>) -> Self {
        let mut part = Self { count: range.len(), ..self.clone() };
        match (&self.source, self.shape) {
            (Source::Fill(fill, len), _) => {
                let fill = fill.clone();
                let first = range.start;
                part.source =
                    Source::Fill(Arc::new(move |rows, out| fill(first + rows.start..first + rows.end, out)), *len);
            }
            _ if range.is_empty() => {}
            (_, MessageLayout::Ragged(offsets)) => {
                part.shape = MessageLayout::Ragged(&offsets[range.start..=range.end])
            }
            (_, MessageLayout::Columns) => part.skip += range.start * self.element_len(),
            _ => part.skip += range.start * self.stride,
        }
        part
    }

    /// The same bytes of each row of a matrix.
    pub fn columns(&self, bytes: Range<usize>) -> Self {
        let step = if let MessageLayout::Columns = self.shape {
            bytes.start / self.element_len() * self.stride
        } else {
            bytes.start
        };
        Self { skip: self.skip + step, len: bytes.len(), partition: None, ..self.clone() }
    }
}

impl fmt::Debug for MessageView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MessageView").field("count", &self.count).finish_non_exhaustive()
    }
}
