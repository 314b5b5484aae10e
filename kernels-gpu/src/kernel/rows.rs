//! Kernels in which a thread hashes one message. Nothing is shared, and there are no barriers.

use core::cell::Cell;
use core::marker::PhantomData;

use crate::abi::{AbsorbArgs, RowsArgs};
use crate::block::{Block, Row, allow_registers};
use crate::hash::{ByteHash, Hash};
use crate::message::{Encoding, Message};
use crate::word::Words;

/// A row that notes whether every element read from it was in range.
struct Checked<'a, H> {
    row: Row<'a>,
    holds: Cell<bool>,
    hash: PhantomData<H>,
}

impl<H: Hash> Message for Checked<'_, H> {
    #[inline(always)]
    fn len_bytes(&self) -> u64 {
        self.row.len_bytes()
    }

    #[inline(always)]
    fn read<W: Words>(&self, offset: i64) -> W {
        let words = self.row.read(offset);
        if let Some(field) = H::FIELD {
            self.holds.set(self.holds.get() & field.holds(&words));
        }
        words
    }

    #[inline(always)]
    fn encoding(&self) -> Encoding {
        self.row.encoding()
    }
}

/// See [`RowsArgs`].
#[inline(always)]
pub fn rows<H: Hash>(block: &Block, job: RowsArgs) {
    allow_registers!(H::TUNING.rows_registers);
    block.for_each(job.messages.count, |index| {
        let row = Row::of(block, &job.messages, index);
        let message = Checked::<H> { row, holds: Cell::new(true), hash: PhantomData };
        let digest = block.params::<H>(job.hash).hash(&message);
        if !message.holds.get() && message.encoding() == Encoding::Canonical {
            block.atomic_min(job.fault, 0, job.first + index);
        }
        let at = index * job.digest_stride;
        if H::Digest::BYTES < 64 || job.digest_bytes == 64 {
            return block.store(job.digests, at, digest);
        }
        for i in 0..H::Digest::BYTES {
            if (i as u32) < job.digest_bytes as u32 {
                block.store_byte(job.digests, at + i as u64, (digest.word(i / 4) >> (8 * (i % 4))) as u8);
            }
        }
    });
}

/// See [`AbsorbArgs`].
#[inline(always)]
pub fn absorb<H: ByteHash>(block: &Block, job: AbsorbArgs) {
    block.for_each(1, |_| {
        block.update_params(job.hash, |hash: &mut H| hash.absorb(&Row::whole(block, job.data), false));
    });
}
