//! What the host and the kernels agree on: each kernel's arguments, and the layout of a tree.
//!
//! Every kernel takes [`ARGUMENT_WORDS`] parameters of type `u64`, which hold one of these structs.
//! So the two sides cannot disagree about alignment or padding.

use bytemuck::{Pod, Zeroable, bytes_of, bytes_of_mut, pod_read_unaligned};

use crate::field::FieldId;
use crate::message::Encoding;

/// The number of parameters of every kernel.
pub const ARGUMENT_WORDS: usize = 20;

/// The arguments of one kind of kernel.
pub trait Arguments: Pod {
    /// The end of the kernel's symbol, which is `MODULE_kernel`.
    const KERNEL: &str;

    /// The parameters that carry these arguments.
    fn to_words(&self) -> [u64; ARGUMENT_WORDS] {
        const { assert!(size_of::<Self>() <= 8 * ARGUMENT_WORDS) };
        let mut words = [0; ARGUMENT_WORDS];
        bytes_of_mut(&mut words)[..size_of::<Self>()].copy_from_slice(bytes_of(self));
        words
    }

    /// The arguments that these parameters carry.
    #[inline(always)]
    fn from_words(words: &[u64; ARGUMENT_WORDS]) -> Self {
        pod_read_unaligned(&bytes_of(words)[..size_of::<Self>()])
    }
}

/// A range of device memory. The emulator holds every access to it.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Span {
    /// The first byte.
    pub address: u64,
    /// The size.
    pub len_bytes: u64,
}

impl Span {
    /// What follows the first `offset` bytes.
    #[inline(always)]
    pub const fn after(self, offset: u64) -> Self {
        Self { address: self.address + offset, len_bytes: self.len_bytes.saturating_sub(offset) }
    }
}

macro_rules! arguments {
    ($($(#[$doc:meta])* $name:ident $(= $kernel:literal)? { $($(#[$about:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
        #[repr(C)]
        pub struct $name { $($(#[$about])* pub $field: $type,)* }

        $(impl Arguments for $name {
            const KERNEL: &str = $kernel;
        })?
    )*};
}

arguments! {
    /// Messages in device memory.
    Layout {
        /// The bytes. A message that would pass their end is cut short there.
        data: Span,
        /// If not empty, `count + 1` offsets of type `u64` that take the place of `stride` and `len_bytes`.
        offsets: Span,
        /// The offset that stands for the start of `data`.
        base: u64,
        /// How many messages there are.
        count: u64,
        /// The length of each.
        len_bytes: u64,
        /// Bytes from one message to the next. In a column-major matrix, the size of an element.
        stride: u64,
        /// In a column-major matrix, bytes from one column to the next. Otherwise 0.
        column_stride: u64,
        /// How field elements are encoded: see [`encoding`].
        encoding: u64,
    }

    /// Hashes messages, one a thread.
    Rows = "rows" {
        /// The hash's value.
        hash: Span,
        /// The messages.
        messages: Layout,
        /// Where the digests go.
        digests: Span,
        /// Bytes from one digest to the next.
        digest_stride: u64,
        /// Bytes to keep of each. Only a digest of 64 bytes can be cut.
        digest_bytes: u64,
        /// A `u64` that is lowered to the number of any message with an element out of range.
        fault: Span,
        /// The number of the first message.
        first: u64,
    }

    /// Builds `depth` levels of a tree. Each block takes a tile of the children, and the last to finish
    /// takes the levels above the tiles.
    Reduce = "reduce" {
        /// The hash's value.
        hash: Span,
        /// The level to start from.
        children: Span,
        /// Its number of nodes.
        width: u64,
        /// The inner nodes.
        nodes: Span,
        /// The index in `nodes` of the first parent. The levels above follow [`level_slots`].
        parents_at: u64,
        /// The children of one block: a multiple of `2^tile_depth`.
        tile: u64,
        /// How many levels a block builds over its tile.
        tile_depth: u64,
        /// How many levels to build in all.
        depth: u64,
        /// If `depth` is the greater, a `u32` that counts the blocks. It is 0 between launches.
        arrivals: Span,
        /// [`PROMOTE`], [`DUPLICATE`] or [`PAD`].
        odd: u64,
        /// For [`PAD`], the sibling of an odd node at each level from the children up.
        pads: Span,
        /// If not empty, a `u64` that is lowered to the number of any child with an element out of range.
        fault: Span,
    }

    /// [`Reduce`] for a heap over a power of two of children, below 2^32. The tile and the block are powers
    /// of two as well, and the block has a thread for each node of the tip's first level.
    Perfect = "perfect" {
        /// The levels to build.
        levels: Reduce,
    }

    /// [`Reduce`] with twelve threads to a node.
    Spread = "spread" {
        /// The levels to build.
        levels: Reduce,
    }

    /// Appends bytes to a midstate in device memory, on one thread.
    Absorb = "absorb" {
        /// The midstate.
        hash: Span,
        /// The bytes.
        data: Span,
    }

    /// A range of nonces, and where to report those that may be hits. The host checks each.
    Candidates {
        /// The first nonce.
        first: u64,
        /// How many to try.
        count: u64,
        /// Words of type `u64`: the lowest candidate, the number of candidates, and then as many of
        /// them as fit. Each is counted from `first`.
        report: Span,
    }

    /// Hashes a template under nonces, one a thread.
    Nonce = "nonce" {
        /// The midstate of the bytes before `template`.
        hash: Span,
        /// The rest of the template, with zeros for the nonce.
        template: Span,
        /// Where in `template` the nonce starts.
        offset: u64,
        /// The field in whose Montgomery form nonces are written, if any: see [`field`].
        montgomery: u64,
        /// The nonces.
        nonces: Candidates,
        /// If not empty, every digest goes here and nothing is reported.
        digests: Span,
        /// The word of the digest that decides.
        word: u64,
        /// A nonce is a candidate if that word, big-endian and under this mask, is at most `bound`.
        mask: u64,
        /// See `mask`.
        bound: u64,
    }

    /// [`Nonce`] for a search that one compression finishes and the first word decides.
    Search = "search" {
        /// The search. Its template is the padded block.
        job: Nonce,
        /// The length of the unpadded template.
        len_bytes: u64,
        /// How many nonces a thread tries. A block tries fewer than 2^31.
        per_thread: u64,
    }

    /// Permutes a state of field elements under nonces, one a thread.
    Grind = "grind" {
        /// The hash's value.
        hash: Span,
        /// The state, as canonical `u64` words.
        state: Span,
        /// The lane that the nonce replaces.
        nonce_lane: u64,
        /// The lane that decides.
        output_lane: u64,
        /// A nonce is a hit if that lane has none of these bits set.
        mask: u64,
        /// The nonces.
        nonces: Candidates,
    }

    /// The chaining values of whole chunks of one BLAKE3 input, one a thread. On an H100, two or four
    /// chunks a thread were 6% and 12% slower.
    Chunks = "chunks" {
        /// The key and mode.
        hash: Span,
        /// The input.
        data: Span,
        /// The number of its first chunk.
        first_chunk: u64,
        /// Where the chaining values go.
        values: Span,
    }

    /// Copies chosen nodes of a tree together, a word a thread.
    Gather = "gather" {
        /// The leaves.
        leaves: Span,
        /// The inner nodes.
        nodes: Span,
        /// A `u64` for each node: its index among the leaves or, with [`INNER`] set, the inner nodes.
        indices: Span,
        /// The size of a node.
        digest_bytes: u64,
        /// Where they go.
        out: Span,
    }

    /// Copies rows into row-major order, an element a thread.
    Pack = "pack" {
        /// The rows.
        rows: Layout,
        /// The field whose elements are made canonical on the way (see [`field`]); with none, words are copied.
        field: u64,
        /// Where they go.
        out: Span,
        /// Bytes from one row of `out` to the next.
        out_stride: u64,
    }

    /// Runs [`crate::field::probe`] on pairs of words, one a thread.
    Probe = "probe" {
        /// See [`field`].
        field: u64,
        /// Pairs of `u64`.
        pairs: Span,
        /// The results for each pair.
        out: Span,
    }

    /// Fills an Autolykos table, an element a thread.
    Table = "table" {
        /// The elements, 32 bytes each.
        table: Span,
        /// The number of the first.
        first: u64,
        /// The block's height.
        height: u64,
    }

    /// Searches an Autolykos table, a nonce a thread.
    Hits = "hits" {
        /// The whole table.
        table: Span,
        /// `2^64 / N`, rounded up, modulo 2^64.
        reciprocal: u64,
        /// The message, then 8 zeros.
        first_template: Span,
        /// 31 zeros, the message, then 8 zeros.
        seed_template: Span,
        /// A nonce is a candidate if the first 64 bits of its hit are at most this.
        bound: u64,
        /// The nonces.
        nonces: Candidates,
    }
}

/// An odd node moves up unchanged.
pub const PROMOTE: u64 = 0;
/// An odd node is its own sibling.
pub const DUPLICATE: u64 = 1;
/// An odd node takes its sibling from [`Reduce::pads`].
pub const PAD: u64 = 2;

/// Marks an index of [`Gather`] as one of an inner node.
pub const INNER: u64 = 1 << 63;

/// The encoding that `code` stands for. The code of an encoding is `encoding as u64`.
#[inline(always)]
pub fn encoding(code: u64) -> Encoding {
    match code {
        0 => Encoding::Canonical,
        1 => Encoding::Montgomery,
        _ => Encoding::Unreduced,
    }
}

/// The field that `code` stands for.
#[inline(always)]
pub fn field(code: u64) -> Option<FieldId> {
    match code {
        0 => None,
        1 => Some(FieldId::Goldilocks),
        2 => Some(FieldId::BabyBear),
        _ => Some(FieldId::KoalaBear),
    }
}

/// The inverse of [`field`].
pub fn field_code(field: Option<FieldId>) -> u64 {
    field.map_or(0, |field| field as u64 + 1)
}

/// Levels at least this wide start at a multiple of it. It is `16 / gcd(16, digest size)` at its
/// largest, so they start on a 16-byte boundary for any digest of whole words.
pub const LEVEL_ALIGNMENT: u64 = 4;

/// The room that a level takes among the inner nodes.
///
/// The root is at index 1, and each level follows the one above. For a power of two that is heap order.
#[inline(always)]
pub const fn level_slots(width: u64) -> u64 {
    if width <= 2 { width } else { (width + LEVEL_ALIGNMENT - 1) & !(LEVEL_ALIGNMENT - 1) }
}

impl Spread {
    /// The threads that share a node.
    pub const LANES: u64 = crate::hash::rescue::WIDTH as u64;
    /// The shared memory for each thread: its lane in two states.
    pub const SHARED_BYTES_PER_THREAD: u64 = 16;
}

impl Search {
    /// The shared memory for each thread: its block, and room for a nonce to run over the end.
    pub const fn shared_bytes_per_thread(block_bytes: u64) -> u64 {
        (block_bytes + 8).next_multiple_of(16)
    }
}

impl Hits {
    /// The shared memory for each thread: its seed, and two halves of its sum.
    pub const SHARED_BYTES_PER_THREAD: u64 = 96;
}
