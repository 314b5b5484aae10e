//! Peers: for each hash, the fastest other CPU crate, timed on all threads for comparison.
//!
//! Each submodule says how its crates hash a slice of messages. This file adds the threads, the trees and the checks.

mod bytes;
mod dft;
mod poseidon2;
mod rescue;

use std::borrow::Cow;
use std::ops::Range;
use std::time::Duration;

use anyhow::Result;
use hashgrove::{Digest, Hash};
use rayon::prelude::*;

pub use self::dft::transform;
use super::case::{Case, Op};
use super::hashing::item_len;
use super::row::{self, Row};
use super::searches::{self, Known, NONCE_OFFSET};
use super::timing::{self, Pace, Timing};

/// How long a peer's runs are repeated. Every small case has a peer, so a short time keeps the whole benchmark quick.
const PACE: Pace = Pace { budget: Duration::from_millis(50), ..Pace::BRIEF };

/// The result of timing a peer.
pub struct Outcome {
    pub code: Code,
    pub timing: Timing,
    /// Whether its whole result equals ours.
    pub agrees: bool,
}

/// The code that a peer runs.
#[derive(Clone, Copy)]
pub struct Code {
    /// The crate.
    pub name: &'static str,
    /// How many messages it hashes at once, if that is fixed at compile time.
    pub lanes: Option<usize>,
}

impl Row {
    /// Records how the peer did, if there is one. If it disagrees with us, the row is not verified.
    pub fn add_peer(&mut self, outcome: Option<Outcome>) {
        let Some(Outcome { code, timing, agrees }) = outcome else { return };
        self.peer = Some(row::Peer { name: code.name.into(), ms: timing.median(), lanes: code.lanes });
        self.verified &= agrees;
    }
}

/// Times the peer of a case that hashes `input`, if it has one, and compares every digest with `ours`.
pub fn hashing(case: &Case, input: &[u8], ours: &[u8]) -> Result<Option<Outcome>> {
    of(&case.hash).filter(|_| case.op != Op::Whole).map(|peer| peer.race(case, input, ours)).transpose()
}

/// Times the peer of a search, if it has one, and has it find a hit that we know.
pub fn search(case: &Case) -> Result<Option<Outcome>> {
    let Some(peer) = bytes::peer(&case.hash).filter(|_| case.op == Op::Nonce) else { return Ok(None) };
    peer.search(case).map(Some)
}

fn time_peer<T>(job: impl FnMut() -> Result<T>) -> Result<(Timing, T)> {
    timing::repeat(job, PACE, |wall, _| Ok((wall, true)))
}

fn of(hash: &Hash) -> Option<Box<dyn Rival>> {
    bytes::peer(hash).map(Peer::boxed).or_else(|| poseidon2::peer(hash)).or_else(|| rescue::peer(hash))
}

/// What a crate's messages and digests are made of: bytes, or its own type of field element.
trait Word: Copy + Default + PartialEq + Send + Sync + 'static {
    /// Decodes canonical little-endian bytes.
    fn decode(bytes: &[u8]) -> Cow<'_, [Self]>;

    /// New memory for digests, as cheaply as the crate can get it.
    fn zeros(len: usize) -> Vec<Self> {
        vec![Self::default(); len]
    }
}

/// Hashes a slice of items. The arguments are the items, the number of words in each, and the digests to write.
type Step<W> = Box<dyn Fn(&[W], usize, &mut [W]) + Sync>;

/// One hash, as another crate computes it.
struct Peer<W> {
    code: Code,
    /// The number of items in one rayon task. It is a multiple of every vector width.
    grain: usize,
    hash: Step<W>,
    /// Computes parents. If it is `None`, a parent is the hash of its children concatenated.
    merge: Option<Step<W>>,
}

/// A [`Peer`] with its word type erased.
trait Rival {
    fn race(&self, case: &Case, input: &[u8], ours: &[u8]) -> Result<Outcome>;
}

impl<W: Word> Rival for Peer<W> {
    /// Converts the input to the crate's own types before the clock starts. Each run allocates its output, as ours does.
    fn race(&self, case: &Case, input: &[u8], ours: &[u8]) -> Result<Outcome> {
        let input = W::decode(input);
        let ours = W::decode(ours);
        let item = item_len(case) / size_of::<W>();
        let digest = case.hash.digest_len() / size_of::<W>();
        let merge = self.merge.as_ref().unwrap_or(&self.hash);
        let count = case.count();
        let run = |step: &Step<W>, items: &[W], item: usize, digests: &mut [W]| {
            let tasks = items.par_chunks(self.grain * item).zip(digests.par_chunks_mut(self.grain * digest));
            tasks.for_each(|(items, digests)| step(items, item, digests));
        };
        let (timing, nodes) = time_peer(|| {
            let mut nodes = W::zeros(ours.len());
            let mut children = &*input;
            let mut rest = nodes.as_mut_slice();
            if case.op != Op::Tree {
                let digests = rest.split_off_mut(..count * digest).unwrap_or_default();
                run(if case.op == Op::Merge { merge } else { &self.hash }, children, item, digests);
                children = digests;
            }
            while let Some(parents) = rest.split_off_mut(..children.len() / 2).filter(|_| children.len() > digest) {
                run(merge, children, 2 * digest, parents);
                children = parents;
            }
            Ok(nodes)
        })?;
        Ok(Outcome { code: self.code, timing, agrees: nodes == *ours })
    }
}

impl<W: Word> Peer<W> {
    fn boxed(self) -> Box<dyn Rival> {
        Box::new(self)
    }
}

impl Peer<u8> {
    fn search(&self, case: &Case) -> Result<Outcome> {
        let known = Known::of_template(case, 0)?;
        let find = |bound: &[u8], nonces| self.find_lowest(case, bound, nonces);
        let (timing, stray) = time_peer(|| known.find_nothing(find))?;
        Ok(Outcome { code: self.code, timing, agrees: stray.is_none() && known.is_found_by(find)? })
    }

    /// The first nonce whose digest is below `bound`, which is as long as a digest.
    fn find_lowest(&self, case: &Case, bound: &[u8], nonces: Range<u64>) -> Result<Option<(Digest, u64)>> {
        let (template, width) = searches::template_bytes(case, 0);
        let grain = self.grain;
        let buffers = || (template.repeat(grain), vec![0; grain * bound.len()]);
        let task = |(messages, digests): &mut (Vec<u8>, Vec<u8>), index: u64| {
            let first = nonces.start + index * grain as u64;
            let count = (nonces.end - first).min(grain as u64) as usize;
            let messages = &mut messages[..count * template.len()];
            let digests = &mut digests[..count * bound.len()];
            for (message, nonce) in messages.chunks_exact_mut(template.len()).zip(first..) {
                message[NONCE_OFFSET..][..width].copy_from_slice(&nonce.to_le_bytes()[..width]);
            }
            (self.hash)(messages, template.len(), digests);
            let (digest, nonce) = digests.chunks_exact(bound.len()).zip(first..).find(|(digest, _)| *digest < bound)?;
            Some(Digest::from_bytes(digest).map(|digest| (digest, nonce)))
        };
        let tasks = (0..(nonces.end - nonces.start).div_ceil(grain as u64)).into_par_iter();
        Ok(tasks.map_init(buffers, task).find_map_first(|hit| hit).transpose()?)
    }
}

/// Field elements from their canonical words, which have the size of `W`.
fn elements<W: Word>(bytes: &[u8], new: fn(u64) -> W) -> Cow<'static, [W]> {
    bytes.par_chunks_exact(size_of::<W>()).map(|word| new(little_endian(word))).collect::<Vec<_>>().into()
}

/// Reads up to eight bytes as a little-endian number.
fn little_endian(bytes: &[u8]) -> u64 {
    let short = || bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte));
    bytes.first_chunk().map_or_else(short, |&word| u64::from_le_bytes(word))
}

#[cfg(test)]
mod tests;
