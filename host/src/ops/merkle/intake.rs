//! The rules on the lengths of a tree's messages, which hold across all its batches.

use super::Scheme;
use super::scheme::{BITTORRENT_BLOCK, Kind};
use crate::backend::{MessageLayout, MessageView};
use crate::types::error::require;
use crate::{Error, Result};

/// What the batches so far require of the next.
#[derive(Clone, Copy, Default)]
pub struct Intake {
    /// The width that the seal binds. Ready leaves have a width of 0.
    width: Option<u64>,
    /// Whether a short block has ended a BitTorrent file.
    has_ended: bool,
}

impl Intake {
    pub fn row_width(self) -> u64 {
        self.width.unwrap_or(0)
    }

    /// Takes in checked messages, of which the first becomes leaf `first`.
    pub fn with_messages(mut self, scheme: &Scheme, messages: &MessageView, first: u64) -> Result<Self> {
        let lengths = lengths(messages).map(|(index, len)| (first + index as u64, len));
        match scheme.kind {
            Kind::Sealed if !scheme.hash().has_padding() => {
                for (index, len) in lengths {
                    let width = scheme.width_of(len);
                    let others = *self.width.get_or_insert(width);
                    require!(
                        width == others,
                        "message {index} has {width} {}, and those before it have {others}; {} has no padding, so all \
                         must have one length; make them equal, or use another hash",
                        scheme.width_unit(),
                        scheme.hash()
                    );
                }
            }
            Kind::BittorrentV2 => {
                for (index, len) in lengths {
                    require!(
                        !self.has_ended && (1..=BITTORRENT_BLOCK).contains(&len),
                        "message {index} is not a block of a file: each has {BITTORRENT_BLOCK} bytes at every piece \
                         length, and only the last may be shorter"
                    );
                    self.has_ended = len < BITTORRENT_BLOCK;
                }
            }
            Kind::SortedPairs => {
                for (index, len) in lengths {
                    scheme.check_unlike_parent(index, len)?;
                }
            }
            _ => {}
        }
        Ok(self)
    }

    /// Takes in ready leaves.
    pub fn with_leaves(self, scheme: &Scheme) -> Result<Self> {
        scheme.check_takes_leaves()?;
        match self.row_width() {
            0 => Ok(Self { width: Some(0), ..self }),
            width => Err(Error::Invalid(format!(
                "this tree seals a width of {width} {}, which ready leaves do not have; give their messages",
                scheme.width_unit()
            ))),
        }
    }
}

/// The index and length of each message, or only of the first and the last if those between are as long as the first.
pub fn lengths<'a>(messages: &'a MessageView) -> impl Iterator<Item = (usize, usize)> + 'a {
    let is_ragged = matches!(messages.shape, MessageLayout::Ragged(_));
    let step = if is_ragged { 1 } else { messages.count.saturating_sub(1).max(1) };
    (0..messages.count).step_by(step).map(|index| (index, messages.packed_len(index..index + 1)))
}
