//! Hashing one long input: BLAKE3 as a tree of chunks, and any other hash on a single thread.

use hashgrove_kernels::abi::{AbsorbArgs, Arguments, ChunksArgs, INNER, Span};
use hashgrove_kernels::hash::blake3::{CHUNK_BYTES, Cv};

use super::Job;
use super::runtime::launch::LaunchConfig;
use super::runtime::staging::PIECE;
use super::runtime::stream::part;
use crate::Result;
use crate::backend::{Levels, Odd, View, binary_parts, level_start, level_width, node_slots};
use crate::types::hash::Instance;
use crate::types::prefix::Prefix;

impl Job<'_> {
    /// This is for short input. The host takes any that would keep the thread for long.
    pub(super) fn absorb_serially(&mut self, prefix: &mut Prefix, data: View) -> Result<()> {
        let midstate = self.upload_small(bytemuck::cast_slice(&prefix.midstate))?;
        let absorb = AbsorbArgs { hash: midstate, data: self.resident(data)? };
        // SAFETY: the midstate is of this hash.
        unsafe { self.launch_hash(prefix.hash(), &absorb, LaunchConfig::of(1)) }?;
        self.download(midstate, bytemuck::cast_slice_mut(&mut prefix.midstate))
    }

    /// Hashes every chunk, builds the tree over them, and gathers the tops of its complete subtrees.
    pub(super) fn blake3_subtrees(&mut self, tree: Instance, first_chunk: u64, data: View) -> Result<Vec<Cv>> {
        let chunk = CHUNK_BYTES as usize;
        let size = tree.digest_len;
        let count = data.len() / chunk;
        let hash = self.params(tree)?;
        let values = self.scratch(count * size)?;
        let nodes = self.scratch(node_slots(count) * size)?;
        let chunks = |data: Span, first: usize| {
            let count = data.len_bytes as usize / chunk;
            let values = part(values, first * size, count * size);
            (ChunksArgs { hash, data, first_chunk: first_chunk + first as u64, values }, LaunchConfig::of(count as u64))
        };
        if let View::Host(bytes) = data {
            let kernel = self.gpu.kernel(tree.hash.module(), ChunksArgs::KERNEL)?;
            self.stream_pieces(bytes.len(), bytes.len().div_ceil(PIECE), |ring, scratch, i| {
                let piece = &bytes[i * PIECE..bytes.len().min((i + 1) * PIECE)];
                let (arguments, config) = chunks(part(scratch, 0, piece.len()), i * PIECE / chunk);
                // SAFETY: the job holds the spans, which fit the chunks and their values.
                unsafe {
                    ring.upload_bytes(piece, arguments.data)?;
                    ring.stream.launch(&kernel, &arguments, config)
                }
            })?;
        } else {
            let (arguments, config) = chunks(self.span(data)?, 0);
            // SAFETY: the spans fit the chunks and their values.
            unsafe { self.launch(tree.hash.module(), &arguments, config) }?;
        }
        self.reduce_spans(
            Levels::of_tree(tree, Odd::Promote, count, count.ilog2()),
            hash,
            values,
            nodes,
            Span::default(),
        )?;
        let top = |(start, len): (usize, usize)| match len.ilog2() {
            0 => start as u64,
            level => INNER | (level_start(level_width(count, level)) + start / len) as u64,
        };
        let tops = self.gather_spans(values, nodes, size, &binary_parts(count).map(top).collect::<Vec<_>>())?;
        Ok(tops.chunks(size).map(bytemuck::pod_read_unaligned).collect())
    }
}
