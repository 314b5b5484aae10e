//! What the host and the kernels agree on: each kernel's arguments, in one file for each family.
//!
//! A kernel takes one of these structs, as one parameter of type `u64` for each of its words. So the two
//! sides cannot disagree about alignment or padding.

use bytemuck::{Pod, Zeroable, bytes_of, bytes_of_mut, pod_read_unaligned};

use crate::field::FieldId;
use crate::message::Encoding;

mod air;
mod arithmetic;
mod array;
mod autolykos;
mod chunks;
mod copy;
mod fri;
mod hiding;
mod lifted;
mod matrix;
mod ntt;
mod poseidon2;
mod probe;
mod rows;
mod search;
mod tree;

pub use air::*;
pub use arithmetic::*;
pub use array::*;
pub use autolykos::*;
pub use chunks::*;
pub use copy::*;
pub use fri::*;
pub use hiding::*;
pub use lifted::*;
pub use matrix::*;
pub use ntt::*;
pub use poseidon2::*;
pub use probe::*;
pub use rows::*;
pub use search::*;
pub use tree::*;

/// The most parameters that a kernel can have. Programs and lists belong in device memory.
pub const ARGUMENT_WORDS: usize = 32;

/// The arguments of one kind of kernel.
pub trait Arguments: Pod {
    /// The end of the kernel's symbol, which is `MODULE_kernel`.
    const KERNEL: &str;
    /// The number of the kernel's parameters.
    const WORDS: usize = {
        assert!(size_of::<Self>().is_multiple_of(8), "a kernel's arguments must be whole words");
        assert!(size_of::<Self>() <= 8 * ARGUMENT_WORDS, "a kernel's arguments exceed ARGUMENT_WORDS");
        size_of::<Self>() / 8
    };

    /// The [`Self::WORDS`] parameters that carry these arguments, and then zeros that no kernel reads.
    fn to_words(&self) -> [u64; ARGUMENT_WORDS] {
        let mut words = [0; ARGUMENT_WORDS];
        bytes_of_mut(&mut words)[..8 * Self::WORDS].copy_from_slice(bytes_of(self));
        words
    }

    /// The arguments that these parameters carry.
    #[inline(always)]
    fn from_words(words: &[u64; ARGUMENT_WORDS]) -> Self {
        pod_read_unaligned(&bytes_of(words)[..8 * Self::WORDS])
    }
}

/// A range of device memory. The emulator checks that every access stays inside it.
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
        #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub struct $name { $($(#[$about])* pub $field: $type,)* }

        $(impl $crate::abi::Arguments for $name {
            const KERNEL: &str = $kernel;
        })?
    )*};
}
use arguments;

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
}

/// The encoding that `code` stands for. The code of an encoding is `encoding as u64`.
#[inline(always)]
pub fn encoding(code: u64) -> Encoding {
    match code {
        0 => Encoding::Canonical,
        1 => Encoding::Montgomery,
        _ => Encoding::Unreduced,
    }
}

/// The field that `code` stands for. There is none for 0, or for an unknown code.
#[inline(always)]
pub fn field(code: u64) -> Option<FieldId> {
    FieldId::from_code(code)
}

/// The inverse of [`field`].
pub fn field_code(field: Option<FieldId>) -> u64 {
    field.map_or(0, FieldId::code)
}
