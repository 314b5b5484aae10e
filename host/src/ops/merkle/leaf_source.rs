//! What a streaming build makes leaves from.

use std::ops::Range;

use super::{Scheme, Tree, build};
use crate::backend::MessageView;
use crate::ops::hash::route;
use crate::{Data, Device, Messages, Result};

/// What leaves come from.
pub enum LeafSource<'a> {
    Messages(Messages<'a>),
    Leaves(Data<'a>),
}

impl<'a> LeafSource<'a> {
    /// Checks the batch, and counts its leaves.
    pub fn count(&self, scheme: &Scheme) -> Result<usize> {
        match self {
            Self::Messages(messages) => {
                scheme.check_takes_messages()?;
                messages.0.check(scheme.node_hash())?;
                Ok(messages.count())
            }
            Self::Leaves(leaves) => scheme.count_leaves(leaves.view.len()),
        }
    }

    pub fn part(&self, range: Range<usize>, digest_len: usize) -> Self {
        match self {
            Self::Messages(messages) => Self::Messages(Messages(messages.0.part(range))),
            Self::Leaves(leaves) => {
                let view = leaves.view.slice(range.start * digest_len..range.end * digest_len);
                Self::Leaves(Data { view, buffer: None })
            }
        }
    }

    /// The digests that each leaf takes on the device: itself, a node, their sorted copies, and one for each partition.
    pub fn digests_per_leaf(&self, scheme: &Scheme) -> usize {
        let partitions = match self {
            Self::Messages(Messages(MessageView { len, partition: Some(partition), .. })) => len.div_ceil(*partition),
            _ => 0,
        };
        2 + 2 * usize::from(scheme.sorts_pairs()) + partitions
    }

    pub fn into_tree(self, device: &Device, scheme: &Scheme) -> Result<Tree> {
        match self {
            Self::Messages(messages) => build::over_matrices(device, &scheme.of_subtrees(), vec![messages.0]),
            Self::Leaves(leaves) => build::over_leaves(device, &scheme.of_subtrees(), leaves),
        }
    }

    pub fn into_leaves(self, device: &Device, scheme: &Scheme) -> Result<Vec<u8>> {
        match self {
            Self::Messages(Messages(messages)) => device.run(route::cost(scheme.node_hash(), &messages), |backend| {
                let leaves = scheme.hash_leaves(backend, std::slice::from_ref(&messages))?;
                backend.to_vec(leaves.view())
            }),
            Self::Leaves(Data { view, .. }) if view.is_on_gpu() => device.run_where(view, |gpu| gpu.to_vec(view)),
            Self::Leaves(Data { view, .. }) => Ok(view.on_host()?.to_vec()),
        }
    }
}
