//! BLAKE3, from its paper (O'Connor, Aumasson, Neves and Wilcox-O'Hearn, 2020), in all three modes.
//!
//! A Merkle parent is the ordinary hash of 64 bytes. BLAKE3's own parent mode is [`Parent`].

use core::array::from_fn;
use core::mem::MaybeUninit;

use bytemuck::{Pod, Zeroable};

use super::blake2b::QUARTERS;
use super::blocks::{Aim, Pending};
use super::sha2::IV_256 as IV;
use super::{ByteHash, Hash};
use crate::message::{Message, Pair};
use crate::tuning::Tuning;
use crate::word::{add32, rolled, rotate32_by_multiplying, split};

/// The bytes in a chunk, the leaf of BLAKE3's own tree.
pub const CHUNK_BYTES: u64 = 1024;
/// The longest message that [`Blake3`] hashes in one call, which bounds its stack.
pub const MAX_MESSAGE_BYTES: u64 = CHUNK_BYTES << (LOCAL_DEPTH - 2);
const LOCAL_DEPTH: usize = 14;

pub(crate) const CHUNK_START: u32 = 1;
pub(crate) const CHUNK_END: u32 = 2;
const PARENT: u32 = 4;
pub(crate) const ROOT: u32 = 8;
/// The flag of the keyed mode.
pub const KEYED_HASH: u32 = 16;
/// The flag of the mode that hashes key material under the hash of a context string.
pub const DERIVE_KEY_MATERIAL: u32 = 64;

/// How the words of a block move between rounds.
pub(crate) const PERMUTATION: [usize; 16] = [2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8];

/// A chaining value.
pub type Cv = [u32; 8];

/// The mixing function G. The additions run on the multiply pipe. So does the first rotation in two
/// of the four columns, which evens the load and gains 3% on an H100, but costs a lone warp a tenth.
#[inline(always)]
fn mix(v: &mut [u32; 16], [a, b, c, d]: [usize; 4], x: u32, y: u32, aim: Aim) {
    let is_multiplied = a < 2 && aim != Aim::Latency;
    v[a] = add32(add32(v[a], x), v[b]);
    v[d] = if is_multiplied { rotate32_by_multiplying(v[d] ^ v[a], 16) } else { (v[d] ^ v[a]).rotate_right(16) };
    v[c] = add32(v[c], v[d]);
    v[b] = (v[b] ^ v[c]).rotate_right(12);
    v[a] = add32(add32(v[a], y), v[b]);
    v[d] = (v[d] ^ v[a]).rotate_right(8);
    v[c] = add32(v[c], v[d]);
    v[b] = (v[b] ^ v[c]).rotate_right(7);
}

/// The input of one compression.
#[derive(Clone, Copy)]
pub struct Node {
    cv: Cv,
    block: [u32; 16],
    counter: u64,
    len_bytes: u32,
    flags: u32,
}

impl Node {
    /// The whole of a message of two digests.
    #[inline(always)]
    fn of_pair(left: Cv, right: Cv) -> Self {
        let flags = CHUNK_START | CHUNK_END | ROOT;
        Self { cv: IV, block: Pair(left, right).read(0), counter: 0, len_bytes: 64, flags }
    }

    /// The compression function.
    #[inline(always)]
    fn compress(&self, aim: Aim) -> [u32; 16] {
        let (low, high) = split(self.counter);
        let rest = [IV[0], IV[1], IV[2], IV[3], low, high, self.len_bytes, self.flags];
        let mut v: [u32; 16] = Pair(self.cv, rest).read(0);
        let mut m = self.block;
        for _ in 0..7 {
            for i in 0..8 {
                mix(&mut v, QUARTERS[i], m[2 * i], m[2 * i + 1], aim);
            }
            m = from_fn(|i| m[PERMUTATION[i]]);
        }
        from_fn(|i| v[i] ^ if i < 8 { v[i + 8] } else { self.cv[i - 8] })
    }

    #[inline(always)]
    fn root_if(self, is_root: bool) -> Self {
        Self { flags: self.flags | if is_root { ROOT } else { 0 }, ..self }
    }

    #[inline(always)]
    fn chain(&self) -> Cv {
        self.chain_for(Aim::Throughput)
    }

    #[inline(always)]
    fn chain_for(&self, aim: Aim) -> Cv {
        let output = self.compress(aim);
        from_fn(|i| output[i])
    }

    /// Bytes `64 * index..64 * index + 64` of the extended output of a root.
    pub fn output(&self, index: u64) -> [u32; 16] {
        Self { counter: index, ..*self }.compress(Aim::Generality)
    }
}

/// The compression function as other hashes use it. `parameters` stand for the counter's two words, the length and the flags.
#[inline(always)]
pub fn compress_with(cv: Cv, block: [u32; 16], parameters: [u32; 4], aim: Aim) -> Cv {
    let [low, high, len_bytes, flags] = parameters;
    Node { cv, block, counter: u64::from(high) << 32 | u64::from(low), len_bytes, flags }.chain_for(aim)
}

/// The parent mode, under one key: the hash whose `merge` joins two subtrees of one input.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Parent {
    /// The key, or the standard start.
    pub key: Cv,
    /// The flag of the mode.
    pub flags: u32,
    unused: [u32; 3],
}

impl Parent {
    #[inline(always)]
    fn node(&self, left: Cv, right: Cv) -> Node {
        Node { cv: self.key, block: Pair(left, right).read(0), counter: 0, len_bytes: 64, flags: self.flags | PARENT }
    }

    /// The chaining value of chunk `number` of a longer input. `chunk` is whole.
    #[inline(always)]
    pub fn chunk(&self, chunk: &(impl Message + ?Sized), number: u64) -> Cv {
        let block =
            |cv, i: usize| self.leaf(cv, chunk.read(64 * i as i64), 16 * number + i as u64 % 16, i64::MAX).chain();
        rolled(0..16).fold(self.key, block)
    }

    /// As [`Self::chunk`], for a chunk of any length. If it is the root, this is the digest.
    #[inline(always)]
    pub fn any_chunk(&self, chunk: &(impl Message + ?Sized), number: u64, is_root: bool) -> Cv {
        let len = chunk.len_bytes() as i64;
        rolled(0..(len as usize).div_ceil(64).max(1)).fold(self.key, |cv, i| {
            let start = 64 * i as i64;
            let index = 16 * number + i as u64 % 16;
            self.leaf(cv, chunk.read(start), index, len - start).root_if(is_root && len - start <= 64).chain()
        })
    }

    /// The parent of two subtrees. If it is the root, this is the digest.
    #[inline(always)]
    pub fn parent(&self, left: Cv, right: Cv, is_root: bool) -> Cv {
        self.node(left, right).root_if(is_root).chain()
    }

    /// Block `index` of the whole input, which continues from `cv` unless it starts a chunk.
    #[inline(always)]
    fn leaf(&self, cv: Cv, block: [u32; 16], index: u64, remaining: i64) -> Node {
        let start = if index.is_multiple_of(16) { CHUNK_START } else { 0 };
        let end = if index % 16 == 15 || remaining <= 64 { CHUNK_END } else { 0 };
        Node { cv, block, counter: index / 16, len_bytes: remaining.min(64) as u32, flags: self.flags | start | end }
    }
}

impl Hash for Parent {
    type Digest = Cv;
    const TUNING: Tuning = Blake3::TUNING;

    fn standard() -> Self {
        Self { key: IV, ..Self::zeroed() }
    }

    /// The chaining value of the first chunk of a longer input.
    fn hash(&self, message: &(impl Message + ?Sized)) -> Cv {
        self.chunk(message, 0)
    }

    #[inline(always)]
    fn merge(&self, left: Cv, right: Cv) -> Cv {
        self.node(left, right).chain()
    }
}

/// Complete subtrees: the prefix's, and above them the message's. On the GPU the
/// slots are the only local memory in use; they are left uninitialised, as short messages need none.
struct Stack<'a> {
    earlier: &'a [Cv],
    earlier_len: usize,
    slots: &'a mut [MaybeUninit<Cv>; LOCAL_DEPTH],
    len: usize,
}

impl Stack<'_> {
    #[inline(always)]
    fn push(&mut self, cv: Cv) {
        debug_assert!(self.len < LOCAL_DEPTH, "the message is longer than MAX_MESSAGE_BYTES");
        if let Some(slot) = self.slots.get_mut(self.len) {
            slot.write(cv);
            self.len += 1;
        }
    }

    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.len + self.earlier_len == 0
    }

    /// Takes the top of a stack that is not empty.
    #[inline(always)]
    fn pop(&mut self) -> Cv {
        if self.len == 0 {
            self.earlier_len -= 1;
            return self.earlier.get(self.earlier_len).copied().unwrap_or_default();
        }
        self.len -= 1;
        // SAFETY: `push` wrote every slot below the old length.
        self.slots.get(self.len).map(|slot| unsafe { slot.assume_init() }).unwrap_or_default()
    }
}

/// BLAKE3 that has absorbed a prefix.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Blake3 {
    /// The key and mode.
    pub mode: Parent,
    cv: Cv,
    pending: [u32; 16],
    pending_bytes: u64,
    compressed_blocks: u64,
    /// A complete subtree for each one bit in the number of compressed chunks, largest first.
    subtrees: [Cv; 54],
}

impl Blake3 {
    /// The hash under `key`, in the mode that `flags` names.
    pub fn new(key: Cv, flags: u32) -> Self {
        Self { mode: Parent { key, flags, unused: [0; 3] }, cv: key, ..Self::zeroed() }
    }

    /// The length of the prefix.
    pub fn absorbed_bytes(&self) -> u64 {
        64 * self.compressed_blocks + self.pending_bytes
    }

    #[inline(always)]
    fn depth(&self) -> usize {
        (self.compressed_blocks / 16).count_ones() as usize
    }

    #[inline(always)]
    fn pending(&self) -> Pending<[u32; 16]> {
        Pending { block: self.pending, len_bytes: self.pending_bytes }
    }

    /// Appends a subtree of `chunk_count` chunks, a power of two, which more input will follow.
    /// What has been compressed so far must be a multiple of it, with nothing pending.
    pub fn push_subtree(&mut self, mut cv: Cv, chunk_count: u64) {
        let mut depth = self.depth();
        self.compressed_blocks = self.compressed_blocks / 16 * 16 + 16 * chunk_count;
        while depth >= self.depth() {
            depth -= 1;
            cv = self.mode.merge(self.subtrees[depth], cv);
        }
        self.subtrees[depth] = cv;
        self.cv = self.mode.key;
    }

    /// The root of the prefix followed by `message`, and its digest.
    #[inline(always)]
    fn walk(&self, message: &(impl Message + ?Sized)) -> (Node, Cv) {
        let (mode, pending, mut cv, mut offset) = (self.mode, self.pending(), self.cv, 0);
        let slots = &mut [const { MaybeUninit::uninit() }; LOCAL_DEPTH];
        let mut stack = Stack { earlier: &self.subtrees, earlier_len: self.depth(), slots, len: 0 };
        loop {
            let index = self.compressed_blocks + offset as u64 / 64;
            let remaining = (pending.len_bytes + message.len_bytes()) as i64 - offset;
            let is_last = remaining <= 64;
            let mut node =
                mode.leaf(cv, pending.read(message, offset), index, remaining).root_if(is_last && stack.is_empty());
            cv = node.chain();
            offset += 64;
            if node.flags & CHUNK_END == 0 {
                continue;
            }
            // Each trailing one bit of a chunk's number is a subtree that the chunk completes.
            let mut ones = index / 16;
            while !stack.is_empty() && (is_last || ones % 2 == 1) {
                node = mode.node(stack.pop(), cv).root_if(is_last && stack.is_empty());
                cv = node.chain();
                ones /= 2;
            }
            if is_last {
                return (node, cv);
            }
            stack.push(cv);
            cv = mode.key;
        }
    }

    /// The root of the prefix, from which output of any length follows.
    pub fn root(&self) -> Node {
        self.walk(&[][..]).0
    }
}

impl Hash for Blake3 {
    type Digest = Cv;
    const TUNING: Tuning = Tuning::light(25.0, 700.0);

    fn standard() -> Self {
        Self::new(IV, 0)
    }

    #[inline(always)]
    fn hash(&self, message: &(impl Message + ?Sized)) -> Cv {
        self.walk(message).1
    }

    #[inline(always)]
    fn merge(&self, left: Cv, right: Cv) -> Cv {
        Node::of_pair(left, right).chain()
    }

    #[inline(always)]
    fn merge_alone(&self, left: Cv, right: Cv) -> Cv {
        Node::of_pair(left, right).chain_for(Aim::Latency)
    }
}

impl ByteHash for Blake3 {
    type Block = [u32; 16];

    fn absorb(&mut self, message: &(impl Message + ?Sized), more: bool) {
        let pending = self.pending();
        let mut offset = 0;
        let len_bytes = (pending.len_bytes + message.len_bytes()) as i64;
        while len_bytes - offset + i64::from(more) > 64 {
            self.cv = self.mode.leaf(self.cv, pending.read(message, offset), self.compressed_blocks, i64::MAX).chain();
            if self.compressed_blocks % 16 == 15 {
                self.push_subtree(self.cv, 1);
            } else {
                self.compressed_blocks += 1;
            }
            offset += 64;
        }
        self.pending = pending.read(message, offset);
        self.pending_bytes = (len_bytes - offset) as u64;
    }

    fn last_block(&self, message: &[u8]) -> Option<([u32; 16], usize)> {
        let fits = self.depth() == 0 && self.pending_bytes + message.len_bytes() <= 64;
        fits.then(|| (self.pending().read(message, 0), self.pending_bytes as usize))
    }

    #[inline(always)]
    fn finish(&self, block: [u32; 16], len_bytes: u64) -> Cv {
        let node = self.mode.leaf(self.cv, block, self.compressed_blocks, (self.pending_bytes + len_bytes) as i64);
        Node { counter: 0, ..node.root_if(true) }.chain()
    }
}
