//! The tree kernel for narrow levels, whose time is the latency of one permutation. A level ends in a barrier.

use core::array::from_fn;

use super::team::{DIGEST_BYTES, Teams, lane};
use crate::abi::{ReduceByArgs, TEAM};
use crate::block::Block;
use crate::field::{Field, Ring};
use crate::hash::poseidon2::Poseidon2;
use crate::kernel::tree::Level;
use crate::message::Encoding;

/// See [`ReduceByArgs`]. Teams that have no node permute zeros, since every thread must take part in the shuffles.
#[inline(always)]
pub fn reduce_by<H: Poseidon2, const N: usize>(block: &Block, ReduceByArgs { levels: job }: ReduceByArgs) {
    let teams = Teams::<H::Parents, N>::new(block, block.params::<H>(job.hash).parents());
    let of_digest = Teams::<H::Parents, N>::OF_DIGEST;
    Level::each(block, &job, DIGEST_BYTES, |level| {
        let element = |node: u32, thread: u32, i: usize| {
            let side = (i / of_digest) as u32;
            if side > 1 || node >= level.count() {
                return H::Field::ZERO;
            }
            let offset = (lane(thread, i % of_digest) * size_of::<H::Field>()) as u64;
            let word: <H::Field as Ring>::Words =
                block.load_coherent_once(level.child(&job, node, side, DIGEST_BYTES), offset);
            level.check(block, &job, node, side, || H::Field::ID.holds(&word));
            H::Field::read(&word, 0, Encoding::Canonical)
        };
        let mut first = 0;
        while first < level.count() {
            let node = |thread: u32| first + thread / TEAM;
            let children = block.per_thread(|thread| from_fn(|i| element(node(thread), thread, i)));
            let parents = teams.permute(&children);
            block.each_thread(|thread| {
                if node(thread) < level.count() {
                    let kept = if level.is_promoted(&job, node(thread)) { children[thread] } else { parents[thread] };
                    teams.store_digest(level.nodes.after(u64::from(node(thread)) * DIGEST_BYTES), thread, &kept);
                }
            });
            first += block.threads() / TEAM;
        }
        block.phase(|_| {});
    });
}
