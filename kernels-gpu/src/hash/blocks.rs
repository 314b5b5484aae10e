//! The loop shared by every hash that compresses a chain of blocks, and its midstate.

use bytemuck::{Pod, Zeroable};

use super::{ByteHash, Hash};
use crate::message::{Message, Pair};
use crate::tuning::Tuning;
use crate::word::Words;

/// Where a block lies in its message.
#[derive(Clone, Copy)]
pub struct Position {
    /// The length of the whole message. Until its end is near, some lower bound.
    pub len_bytes: u64,
    /// Bytes from the start of this block to the end of the message. Negative in mere padding.
    pub remaining: i64,
    /// Whether this block is the last.
    pub is_last: bool,
    /// What the code for this block is to be good at.
    pub aim: Aim,
}

/// What the GPU's code for a compression is shaped for. The result is the same.
#[derive(Clone, Copy, PartialEq)]
pub enum Aim {
    /// Any message: the position is known only at run time.
    Generality,
    /// Many merges at once. The position is a constant, so unrolled rounds simplify.
    Throughput,
    /// One merge by a warp that has its scheduler to itself. The position is a constant.
    Latency,
}

/// A hash that pads its message and compresses it block by block.
pub trait BlockHash: Copy + 'static {
    /// The chaining value.
    type State: Pod;
    /// What one compression reads.
    type Block: Words;
    /// The digest.
    type Digest: Words;
    /// The state before the first block.
    const START: Self::State;
    /// The fewest bytes that padding adds.
    const PADDING: usize;
    /// Bytes that come before every message.
    const PREFIX: &'static [u8] = &[];
    /// Where padding is only zeros: a length of last block that is worth a compression of its own in
    /// a search, with the zeros after it folded away. Otherwise 0.
    const SHORT_BYTES: usize = 0;
    /// Launch shapes and costs.
    const TUNING: Tuning;

    /// Pads a block that reaches past the end of the message, where it holds zeros.
    fn pad(block: &mut Self::Block, at: Position);

    /// The compression function.
    fn compress(state: &mut Self::State, block: Self::Block, at: Position);

    /// The digest that the last state gives.
    fn digest(state: Self::State) -> Self::Digest;

    /// The parent of two nodes: the hash of the two joined.
    #[inline(always)]
    fn merge(left: Self::Digest, right: Self::Digest, aim: Aim) -> Self::Digest {
        let pair = Pair(left, right);
        hash_fixed::<Self>(pair.len_bytes(), aim, |offset| pair.read(offset))
    }
}

/// The digest of a message whose length is a constant. Its padding and what follows from it fold away.
#[inline(always)]
pub fn hash_fixed<H: BlockHash>(len_bytes: u64, aim: Aim, read: impl Fn(i64) -> H::Block) -> H::Digest {
    let mut state = H::START;
    let block_count = (len_bytes as usize + H::PADDING).div_ceil(H::Block::BYTES);
    for index in 0..block_count {
        let offset = (index * H::Block::BYTES) as i64;
        let at = Position { aim, ..position::<H>(len_bytes, len_bytes as i64 - offset) };
        H::compress(&mut state, padded::<H>(read(offset), at), at);
    }
    H::digest(state)
}

#[inline(always)]
fn position<H: BlockHash>(len_bytes: u64, remaining: i64) -> Position {
    let is_last = remaining <= (H::Block::BYTES - H::PADDING) as i64;
    Position { len_bytes, remaining, is_last, aim: Aim::Generality }
}

#[inline(always)]
fn padded<H: BlockHash>(mut block: H::Block, at: Position) -> H::Block {
    if at.remaining < H::Block::BYTES as i64 {
        H::pad(&mut block, at);
    }
    block
}

/// ORs `byte` into `block` at index `at`, if the block has such an index.
#[inline(always)]
pub fn set_byte(block: &mut impl Words, at: i64, byte: u8) {
    for (i, word) in block.as_mut().iter_mut().enumerate() {
        if i as i32 == at as i32 >> 2 {
            *word |= u32::from(byte) << (8 * (at & 3));
        }
    }
}

/// Bytes that wait for their block to fill, or to learn whether it is the last.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pending<B> {
    /// The bytes, and zeros after them.
    pub block: B,
    /// How many there are: a whole block at most.
    pub len_bytes: u64,
}

impl<B: Words> Pending<B> {
    /// The block at `offset` of these bytes followed by `message`.
    #[inline(always)]
    pub fn read(&self, message: &(impl Message + ?Sized), offset: i64) -> B {
        let block: B = message.read(offset - self.len_bytes as i64);
        if offset == 0 && self.len_bytes > 0 { B::from_fn(|i| block.word(i) | self.block.word(i)) } else { block }
    }
}

/// A block hash that has absorbed a prefix.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Midstate<H: BlockHash> {
    state: H::State,
    pending: Pending<H::Block>,
    compressed_bytes: u64,
}

impl<H: BlockHash> Midstate<H> {
    /// The hash with `state` in place of its standard start.
    #[inline(always)]
    pub fn new(state: H::State) -> Self {
        Self { state, pending: Pending { block: Zeroable::zeroed(), len_bytes: 0 }, compressed_bytes: 0 }
    }

    /// How many bytes wait for their block to be compressed.
    pub(super) fn pending_bytes(&self) -> u64 {
        self.pending.len_bytes
    }

    /// The chaining value so far.
    pub fn state(&self) -> H::State {
        self.state
    }

    /// The padded block at `offset` of the pending bytes and `message`, and where it lies.
    #[inline(always)]
    pub fn block(&self, message: &(impl Message + ?Sized), offset: i64) -> (H::Block, Position) {
        let at = self.position(message.len_bytes(), offset);
        (padded::<H>(self.pending.read(message, offset), at), at)
    }

    /// The position of the block at `offset` of the pending bytes and a message after them.
    #[inline(always)]
    fn position(&self, message_bytes: u64, offset: i64) -> Position {
        let len_bytes = self.pending.len_bytes + message_bytes;
        position::<H>(self.compressed_bytes + len_bytes, len_bytes as i64 - offset)
    }
}

impl<H: BlockHash> Hash for Midstate<H> {
    type Digest = H::Digest;
    const TUNING: Tuning = H::TUNING;

    fn standard() -> Self {
        let mut hash = Self::new(H::START);
        if const { !H::PREFIX.is_empty() } {
            hash.absorb(H::PREFIX, false);
        }
        hash
    }

    #[inline(always)]
    fn hash(&self, message: &(impl Message + ?Sized)) -> H::Digest {
        let mut state = self.state;
        let mut offset = 0;
        loop {
            let (block, at) = self.block(message, offset);
            H::compress(&mut state, block, at);
            if at.is_last {
                return H::digest(state);
            }
            offset += H::Block::BYTES as i64;
        }
    }

    #[inline(always)]
    fn merge(&self, left: H::Digest, right: H::Digest) -> H::Digest {
        H::merge(left, right, Aim::Throughput)
    }

    #[inline(always)]
    fn merge_alone(&self, left: H::Digest, right: H::Digest) -> H::Digest {
        H::merge(left, right, Aim::Latency)
    }
}

impl<H: BlockHash> ByteHash for Midstate<H> {
    type Block = H::Block;

    #[inline(always)]
    fn absorb(&mut self, message: &(impl Message + ?Sized), more: bool) {
        let mut state = self.state;
        let mut offset = 0;
        let len_bytes = (self.pending.len_bytes + message.len_bytes()) as i64;
        loop {
            let at = self.position(message.len_bytes() + u64::from(more), offset);
            let block = self.pending.read(message, offset);
            if at.is_last || len_bytes - offset < H::Block::BYTES as i64 {
                let pending = Pending { block, len_bytes: (len_bytes - offset) as u64 };
                *self = Self { state, pending, compressed_bytes: self.compressed_bytes + offset as u64 };
                return;
            }
            H::compress(&mut state, block, at);
            offset += H::Block::BYTES as i64;
        }
    }

    fn last_block(&self, message: &[u8]) -> Option<(H::Block, usize)> {
        let (block, at) = self.block(message, 0);
        at.is_last.then_some((block, self.pending.len_bytes as usize))
    }

    #[inline(always)]
    fn finish(&self, block: H::Block, len_bytes: u64) -> H::Digest {
        let mut state = self.state;
        let at = Position { is_last: true, ..self.position(len_bytes, 0) };
        if H::SHORT_BYTES > 0 && at.remaining <= H::SHORT_BYTES as i64 {
            H::compress(&mut state, Words::from_fn(|i| if 4 * i < H::SHORT_BYTES { block.word(i) } else { 0 }), at);
        } else {
            H::compress(&mut state, block, at);
        }
        H::digest(state)
    }
}
