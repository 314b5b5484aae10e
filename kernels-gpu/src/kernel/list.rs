//! Reading a list in device memory, whose entries are structs made of `u64`.

use bytemuck::{Pod, must_cast_slice_mut};

use crate::abi::Span;
use crate::block::Block;

#[inline(always)]
pub fn entry<T: Pod>(block: &Block, list: Span, index: u64) -> T {
    let mut entry = [T::zeroed()];
    let fields: &mut [u64] = must_cast_slice_mut(&mut entry);
    for i in 0..fields.len() {
        fields[i] = block.load_long(list, index * fields.len() as u64 + i as u64);
    }
    entry[0]
}

/// The last entry whose first field is at most `key`. That field starts at 0 and ascends, over fewer than 2^31 entries.
#[inline(always)]
pub fn find<T: Pod>(block: &Block, list: Span, key: u64) -> T {
    let mut low = 0;
    let mut high = (list.len_bytes / size_of::<T>() as u64) as u32;
    while high - low > 1 {
        let middle = (low + high) / 2;
        let is_before = block.load_long(list, u64::from(middle) * (size_of::<T>() as u64 / 8)) <= key;
        (low, high) = if is_before { (middle, high) } else { (low, middle) };
    }
    entry(block, list, low.into())
}
