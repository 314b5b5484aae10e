//! BLAKE3, from its paper (O'Connor, Aumasson, Neves and Wilcox-O'Hearn, 2020), in all three modes.
//!
//! A Merkle parent is the ordinary hash of 64 bytes. BLAKE3's own parent mode is [`Parent`].

use core::array::from_fn;
use core::mem::MaybeUninit;

use bytemuck::{Pod, Zeroable};

use super::blake2b::QUARTERS;
use super::blocks::Pending;
use super::sha2::IV_256 as IV;
use super::{ByteHash, Hash};
use crate::message::{Message, Pair};
use crate::tuning::Tuning;
use crate::word::{add32, split};

/// The bytes in a chunk, the leaf of BLAKE3's own tree.
pub const CHUNK_BYTES: u64 = 1024;
/// The longest message that [`Hash::hash`] and [`Blake3::subtree`] take. It bounds their stack.
pub const MAX_MESSAGE_BYTES: u64 = CHUNK_BYTES << (LOCAL_DEPTH - 2);
const LOCAL_DEPTH: usize = 14;

const CHUNK_START: u32 = 1;
const CHUNK_END: u32 = 2;
const PARENT: u32 = 4;
const ROOT: u32 = 8;
/// The flag of the keyed mode.
pub const KEYED_HASH: u32 = 16;
/// The flag of the mode that hashes key material under the hash of a context string.
pub const DERIVE_KEY_MATERIAL: u32 = 64;

const PERMUTATION: [usize; 16] = [2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8];

/// A chaining value.
pub type Cv = [u32; 8];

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
    /// The compression function. Additions run on the multiply pipe.
    #[inline(always)]
    fn compress(&self) -> [u32; 16] {
        let (low, high) = split(self.counter);
        let rest = [IV[0], IV[1], IV[2], IV[3], low, high, self.len_bytes, self.flags];
        let mut v: [u32; 16] = Pair(self.cv, rest).read(0);
        let mut m = self.block;
        for _ in 0..7 {
            for i in 0..8 {
                let [a, b, c, d] = QUARTERS[i];
                for half in 0..2 {
                    let (word, first, second) = if half == 0 { (m[2 * i], 16, 12) } else { (m[2 * i + 1], 8, 7) };
                    v[a] = add32(add32(v[a], word), v[b]);
                    v[d] = (v[d] ^ v[a]).rotate_right(first);
                    v[c] = add32(v[c], v[d]);
                    v[b] = (v[b] ^ v[c]).rotate_right(second);
                }
            }
            m = from_fn(|i| m[PERMUTATION[i]]);
        }
        from_fn(|i| v[i] ^ if i < 8 { v[i + 8] } else { self.cv[i - 8] })
    }

    #[inline(always)]
    fn chain(&self) -> Cv {
        let output = self.compress();
        from_fn(|i| output[i])
    }

    /// Bytes `64 * index..64 * index + 64` of the extended output of a root.
    pub fn output(&self, index: u64) -> [u32; 16] {
        Self { counter: index, ..*self }.compress()
    }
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

    /// The chaining value of a first chunk.
    fn hash(&self, message: &(impl Message + ?Sized)) -> Cv {
        self.subtree(message, 0)
    }

    #[inline(always)]
    fn merge(&self, left: Cv, right: Cv) -> Cv {
        self.node(left, right).chain()
    }
}

impl Parent {
    /// The chaining value of the subtree over `message`, which starts at chunk `first_chunk`.
    #[inline(always)]
    pub fn subtree(&self, message: &(impl Message + ?Sized), first_chunk: u64) -> Cv {
        let read = |offset| message.read(offset);
        self.walk(self.key, 16 * first_chunk, message.len_bytes(), read, &[], 0, 0).1
    }

    /// Hashes `len_bytes` from block `first_block` on, after the subtrees `earlier[..depth]`, and
    /// gives the top node, with `top_flags` set, and its chaining value.
    ///
    #[inline(always)]
    #[expect(clippy::too_many_arguments, reason = "private, with two callers")]
    fn walk(
        &self,
        mut cv: Cv,
        first_block: u64,
        len_bytes: u64,
        read: impl Fn(i64) -> [u32; 16],
        earlier: &[Cv],
        mut depth: usize,
        top_flags: u32,
    ) -> (Node, Cv) {
        let mut stack = Stack { slots: [MaybeUninit::uninit(); LOCAL_DEPTH], len: 0 };
        let mut offset = 0;
        loop {
            let (index, remaining) = (first_block + offset as u64 / 64, len_bytes as i64 - offset);
            let mut node = self.leaf(cv, read(offset), index, remaining);
            let is_last = remaining <= 64;
            if is_last && stack.len + depth == 0 {
                node.flags |= top_flags;
            }
            cv = node.chain();
            offset += 64;
            if node.flags & CHUNK_END == 0 {
                continue;
            }
            // Each trailing one bit of a chunk's number is a subtree that the chunk completes.
            let mut ones = index / 16;
            while stack.len + depth > 0 && (is_last || ones % 2 == 1) {
                let left = stack.pop().unwrap_or_else(|| {
                    depth -= 1;
                    earlier.get(depth).copied().unwrap_or_default()
                });
                node = self.node(left, cv);
                if is_last && stack.len + depth == 0 {
                    node.flags |= top_flags;
                }
                cv = node.chain();
                ones /= 2;
            }
            if is_last {
                return (node, cv);
            }
            stack.push(cv);
            cv = self.key;
        }
    }
}

/// The subtrees that one message has completed. On the GPU this is the only local memory in use;
/// it is left uninitialised because messages of one chunk never touch it.
struct Stack {
    slots: [MaybeUninit<Cv>; LOCAL_DEPTH],
    len: usize,
}

impl Stack {
    #[inline(always)]
    fn push(&mut self, cv: Cv) {
        debug_assert!(self.len < LOCAL_DEPTH, "the message is longer than MAX_MESSAGE_BYTES");
        if let Some(slot) = self.slots.get_mut(self.len) {
            slot.write(cv);
            self.len += 1;
        }
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Cv> {
        self.len = self.len.checked_sub(1)?;
        // SAFETY: `push` wrote every slot below the old length.
        self.slots.get(self.len).map(|slot| unsafe { slot.assume_init() })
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

    #[inline(always)]
    fn walk(&self, message: &(impl Message + ?Sized)) -> (Node, Cv) {
        let len_bytes = self.pending_bytes + message.len_bytes();
        let read = |offset| self.pending().read(message, offset);
        self.mode.walk(self.cv, self.compressed_blocks, len_bytes, read, &self.subtrees, self.depth(), ROOT)
    }

    /// The root of the prefix, from which output of any length follows.
    pub fn root(&self) -> Node {
        self.walk(&[][..]).0
    }
}

impl Hash for Blake3 {
    type Digest = Cv;
    const TUNING: Tuning = Tuning::light(55.0, 550.0);

    fn standard() -> Self {
        Self::new(IV, 0)
    }

    #[inline(always)]
    fn hash(&self, message: &(impl Message + ?Sized)) -> Cv {
        self.walk(message).1
    }

    #[inline(always)]
    fn merge(&self, left: Cv, right: Cv) -> Cv {
        let flags = CHUNK_START | CHUNK_END | ROOT;
        Node { cv: IV, block: Pair(left, right).read(0), counter: 0, len_bytes: 64, flags }.chain()
    }
}

impl ByteHash for Blake3 {
    type Block = [u32; 16];

    fn absorb(&mut self, message: &(impl Message + ?Sized), more: bool) {
        let (pending, mut offset) = (self.pending(), 0);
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
        (self.pending, self.pending_bytes) = (pending.read(message, offset), (len_bytes - offset) as u64);
    }

    fn last_block(&self, message: &[u8]) -> Option<([u32; 16], usize)> {
        let fits = self.depth() == 0 && self.pending_bytes + message.len_bytes() <= 64;
        fits.then(|| (self.pending().read(message, 0), self.pending_bytes as usize))
    }

    #[inline(always)]
    fn finish(&self, block: [u32; 16], len_bytes: u64) -> Cv {
        let node = self.mode.leaf(self.cv, block, self.compressed_blocks, (self.pending_bytes + len_bytes) as i64);
        Node { flags: node.flags | ROOT, counter: 0, ..node }.chain()
    }
}
