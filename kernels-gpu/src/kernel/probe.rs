//! The kernel that lets the self-test check the field arithmetic. Nothing is shared, and there are no barriers.

use crate::abi::ProbeArgs;
use crate::block::Block;
use crate::field::FieldId;

/// See [`ProbeArgs`].
#[inline(always)]
pub fn probe(block: &Block, job: ProbeArgs) {
    let Some(field) = FieldId::from_code(job.field) else { return };
    block.for_each(job.pairs.len_bytes / 16, |i| {
        let a = block.load_long(job.pairs, 2 * i);
        let b = block.load_long(job.pairs, 2 * i + 1);
        let mut index = i * job.result_count;
        crate::probe::probe(field, a, b, |result| {
            block.store_long(job.out, index, result);
            index += 1;
        });
    });
}
