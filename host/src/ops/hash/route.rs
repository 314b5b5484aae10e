//! How a batch is hashed on a back end: directly, in partitions, or a long message at a time.

use super::absorb::absorb;
use crate::backend::{Backend, Joined, MessageView, Output, View};
use crate::device::cost::Cost;
use crate::types::error::require_support;
use crate::types::hash::Instance;
use crate::types::prefix::Prefix;
use crate::{Hash, Result};

/// A BLAKE3 message of a batch that is longer than this is shared among threads.
const LONG_MESSAGE: usize = 1 << 20;
/// A message on the host that is longer than this fills the bus alone, so it is streamed and never on the card whole.
const STREAMED_MESSAGE: usize = 16 << 20;

/// The cost of hashing a batch that has passed its checks.
pub(crate) fn cost(hash: &Hash, messages: &MessageView) -> Cost {
    let bytes = messages.packed_len(0..messages.count);
    let longest = messages.longest();
    let work = match *hash == Hash::BLAKE3 && longest > LONG_MESSAGE {
        true => Cost::long_blake3(bytes),
        false => Cost::batch(hash, messages.count, bytes, longest),
    };
    work.over(bytes, messages.is_on_gpu())
}

/// Hashes checked batches of equal count, side by side.
pub(crate) fn hash_into(
    backend: &mut dyn Backend,
    instance: Instance,
    parts: &[MessageView],
    to: Output,
) -> Result<()> {
    match parts {
        [part, ..] if part.count == 0 => Ok(()),
        [part @ MessageView { partition: Some(len), .. }] => hash_partitions(backend, instance, part, *len, to),
        [part] if *instance.hash == Hash::BLAKE3 && part.longest() > LONG_MESSAGE && !is_matrix_on_gpu(part) => {
            hash_long_blake3(backend, instance, part, to)
        }
        _ => {
            require_support!(
                parts.iter().all(|part| part.partition.is_none()),
                "rows in partitions cannot be joined to others"
            );

            backend.hash(instance, &Joined::new(instance.hash, parts), to)
        }
    }
}

fn is_matrix_on_gpu(messages: &MessageView) -> bool {
    messages.field.is_some() && messages.is_on_gpu()
}

fn hash_partitions(
    backend: &mut dyn Backend,
    instance: Instance,
    rows: &MessageView,
    len: usize,
    to: Output,
) -> Result<()> {
    let size = instance.digest_len;
    let count = rows.len.div_ceil(len);
    let stride = count * size;
    let mut digests = backend.allocate(rows.count.saturating_mul(stride))?;
    for i in 0..count {
        let partition = rows.columns(i * len..rows.len.min((i * len).saturating_add(len)));
        hash_into(backend, instance, &[partition], Output { memory: &mut digests, start: i * size, stride })?;
    }
    hash_into(backend, instance, &[MessageView::strided(digests.view(), rows.count, stride, stride)], to)
}

/// Gives each long message the whole device, unless the back end can share out a run of them. The runs of short ones
/// between are batches of their own.
fn hash_long_blake3(
    backend: &mut dyn Backend,
    instance: Instance,
    messages: &MessageView,
    mut to: Output,
) -> Result<()> {
    let longest_in_a_run = match backend.shares_messages(instance) {
        true if messages.is_on_gpu() => usize::MAX,
        true => STREAMED_MESSAGE,
        false => LONG_MESSAGE,
    };
    let len = |index: usize| messages.packed_len(index..index + 1);
    let mut index = 0;
    while index < messages.count {
        let is_alone = len(index) > longest_in_a_run;
        let ends_run = |&i: &usize| {
            is_alone || len(i) > longest_in_a_run || (len(i) > LONG_MESSAGE) != (len(index) > LONG_MESSAGE)
        };
        let end = (index + 1..messages.count).find(ends_run).unwrap_or(messages.count);
        let part = [messages.part(index..end)];
        let joined = Joined { first: index, ..Joined::new(instance.hash, &part) };
        if is_alone {
            let mut prefix = Prefix::of(instance);
            match messages.view().filter(|_| messages.field.is_none()) {
                Some(view) => absorb(backend, &mut prefix, view.slice(messages.range_of(index)), false)?,
                None => joined.with_packed(0..1, |bytes| absorb(backend, &mut prefix, View::Host(bytes), false))?,
            }
            let to = to.from(index);
            backend.write(View::Host(prefix.finish(&[]).as_bytes()), to.memory, to.start)?;
        } else {
            backend.hash(instance, &joined, to.from(index))?;
        }
        index = end;
    }
    Ok(())
}
