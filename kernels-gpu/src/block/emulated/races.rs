//! Finds races, whichever order the emulator runs the threads in.
//!
//! A [`Clock`] knows which past accesses are ordered before the running thread. A [`Shadow`] keeps, for
//! each word of memory and each kind of access, a summary of who made one. Two accesses race if their
//! kinds conflict and the earlier is not ordered before the later.

use core::fmt;
use core::ops::Range;
use std::collections::HashMap;
use std::vec;
use std::vec::Vec;

use crate::block::{Scope, WARP};

/// What an instruction does to memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Load,
    Store,
    /// Any atomic instruction, an atomic load included.
    Atomic,
    /// A load through a cache that does not see the launch's stores, even after a barrier.
    ReadOnly,
}

impl Access {
    fn name(self) -> &'static str {
        match self {
            Self::Load => "a load",
            Self::Store => "a store",
            Self::Atomic => "an atomic access",
            Self::ReadOnly => "a read-only load",
        }
    }
}

/// Some threads of one block.
#[derive(Clone, Copy, Default, PartialEq)]
enum Threads {
    One(u16),
    /// Several threads of this warp.
    Warp(u16),
    /// Threads of several warps. Code outside a phase runs as these.
    #[default]
    Block,
}

impl Threads {
    fn warp(self) -> Option<u16> {
        match self {
            Self::One(thread) => Some(thread / WARP as u16),
            Self::Warp(warp) => Some(warp),
            Self::Block => None,
        }
    }

    /// The warp that has all of these threads and all of `other`.
    fn common_warp(self, other: Self) -> Option<u16> {
        self.warp().filter(|_| self.warp() == other.warp())
    }
}

impl fmt::Display for Threads {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::One(thread) => write!(f, "thread {thread}"),
            Self::Warp(warp) => write!(f, "several threads of warp {warp}"),
            Self::Block => write!(f, "several threads"),
        }
    }
}

/// What it takes to be ordered after the accesses of blocks that have finished.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Eq, Ord)]
enum OtherBlocks {
    /// Nothing, as there were none.
    #[default]
    None,
    /// Being the last to arrive: each was made before its block arrived.
    Released,
    /// Nothing can order them.
    Unreleased,
}

/// A summary of the accesses of one kind to one place. It drops an access that is ordered before a later
/// one, because whatever races with the earlier also races with the later.
#[derive(Clone, Copy, Default)]
struct History {
    /// When the latest was made, or 0 if there were none.
    time: u32,
    /// Who made them in the latest block that did.
    threads: Threads,
    /// The accesses of earlier blocks.
    earlier: OtherBlocks,
}

/// Who is running, and which barriers lie behind them. Time advances at each barrier and each new block.
#[derive(Default)]
pub struct Clock {
    time: u32,
    block: u32,
    running: Threads,
    /// The time at which this block started.
    block_start: u32,
    /// The time that followed its latest block-wide barrier.
    block_barrier: u32,
    /// For each block that has arrived, the times whose accesses its arrival released, in order.
    released: Vec<Range<u32>>,
    /// The address of the counter that they arrived at.
    counter: Option<u64>,
    /// Whether this block was the last to arrive.
    is_last: bool,
}

impl Clock {
    pub fn start_block(&mut self, block: u32) {
        self.pass_barrier(Scope::Block);
        self.block = block;
        self.block_start = self.time;
        self.is_last = false;
    }

    pub fn pass_barrier(&mut self, scope: Scope) {
        self.time += 1;
        if let Scope::Block = scope {
            self.block_barrier = self.time;
        }
    }

    /// Releases what this block did before its latest block-wide barrier. The arrival ends in another.
    pub fn arrive(&mut self, counter: u64, is_last: bool) {
        let is_first_arrival = self.released.last().is_none_or(|times| times.start != self.block_start);
        assert!(
            is_first_arrival && *self.counter.get_or_insert(counter) == counter,
            "the blocks of a launch may each arrive once, and all at one counter"
        );
        self.released.push(self.block_start..self.block_barrier);
        self.is_last = is_last;
        self.pass_barrier(Scope::Block);
    }

    /// The running thread, or `None` outside a phase.
    pub fn thread(&self) -> Option<u32> {
        if let Threads::One(thread) = self.running { Some(thread.into()) } else { None }
    }

    pub fn set_thread(&mut self, thread: Option<u32>) {
        self.running = thread.map_or(Threads::Block, |thread| Threads::One(thread as u16));
    }

    /// The part of `history` that other blocks made.
    fn other_blocks(&self, history: History) -> OtherBlocks {
        if history.time == 0 || history.time >= self.block_start {
            return history.earlier;
        }
        let times = self.released.get(self.released.partition_point(|times| times.end <= history.time));
        let is_released = times.is_some_and(|times| times.contains(&history.time));
        history.earlier.max(if is_released { OtherBlocks::Released } else { OtherBlocks::Unreleased })
    }

    /// Whether the part of `history` that this block made is ordered before the running thread.
    fn follows_in_block(&self, History { time, threads, .. }: History) -> bool {
        time < self.block_barrier
            || (time < self.time && threads.common_warp(self.running).is_some())
            || (threads == self.running && self.thread().is_some())
    }

    /// Whether all of `history` is ordered before the running thread.
    fn follows(&self, history: History) -> bool {
        let ordered = if self.is_last { OtherBlocks::Released } else { OtherBlocks::None };
        self.follows_in_block(history) && self.other_blocks(history) <= ordered
    }

    /// `history`, and an access by the running thread.
    fn extend(&self, history: History) -> History {
        let threads = match self.follows_in_block(history) {
            true => self.running,
            false => history.threads.common_warp(self.running).map_or(Threads::Block, Threads::Warp),
        };
        History { time: self.time, threads, earlier: self.other_blocks(history) }
    }
}

const PAGE_BYTES: usize = 4096;

/// The histories of one kind of access to a page: none at first, then one for each word, and one for
/// each byte once an access has taken part of a word.
#[derive(Default)]
struct Histories(Vec<History>);

impl Histories {
    fn indices(&self, bytes: &Range<usize>) -> Range<usize> {
        match self.0.len() {
            0 => 0..0,
            PAGE_BYTES => bytes.clone(),
            _ => bytes.start / 4..bytes.end.div_ceil(4),
        }
    }

    fn of(&self, bytes: &Range<usize>) -> &[History] {
        &self.0[self.indices(bytes)]
    }

    fn of_mut(&mut self, bytes: &Range<usize>) -> &mut [History] {
        if self.0.is_empty() {
            self.0 = vec![History::default(); PAGE_BYTES / 4];
        }
        if self.0.len() < PAGE_BYTES && !(bytes.start | bytes.end).is_multiple_of(4) {
            self.0 = self.0.iter().flat_map(|&word| [word; 4]).collect();
        }
        let indices = self.indices(bytes);
        &mut self.0[indices]
    }
}

/// All that a launch did to one page.
struct Page {
    /// By [`Access`], except for read-only loads.
    histories: [Histories; 3],
    /// A bit for each byte that was loaded read-only. Most traffic is of that kind, and needs no more.
    read_only: [u64; PAGE_BYTES / 64],
}

/// For a bitmap of bytes: the index and the mask of each word that `bytes` has a part in.
fn masks(Range { start, end }: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    (start / 64..end.div_ceil(64))
        .map(move |i| (i, u64::MAX << start.saturating_sub(64 * i) & u64::MAX >> (64 * i + 64).saturating_sub(end)))
}

/// The accesses to one address space.
pub struct Shadow {
    space: &'static str,
    pages: Vec<Page>,
    /// The index in `pages` for each page number.
    indices: HashMap<u64, usize>,
    /// A direct-mapped cache of `indices`, as a kernel alternates between a few buffers.
    recent: [Option<(u64, usize)>; 64],
}

impl Shadow {
    pub fn new(space: &'static str) -> Self {
        Self { space, pages: Vec::new(), indices: HashMap::new(), recent: [None; _] }
    }

    pub fn clear(&mut self) {
        if !self.pages.is_empty() {
            *self = Self::new(self.space);
        }
    }

    /// The page that has `start`, and the part of `start..end` in it.
    fn page(&mut self, start: u64, end: u64) -> (&mut Page, Range<usize>) {
        let number = start / PAGE_BYTES as u64;
        let offset = start as usize % PAGE_BYTES;
        let slot = &mut self.recent[number as usize % self.recent.len()];
        let index = match *slot {
            Some((cached, index)) if cached == number => index,
            _ => *self.indices.entry(number).or_insert_with(|| {
                self.pages.push(Page { histories: Default::default(), read_only: [0; _] });
                self.pages.len() - 1
            }),
        };
        *slot = Some((number, index));
        (&mut self.pages[index], offset..PAGE_BYTES.min(offset + (end - start) as usize))
    }

    /// Whether every byte of an aligned vector has been stored to.
    pub fn is_stored(&mut self, vector: &Range<u64>) -> bool {
        let (page, bytes) = self.page(vector.start, vector.end);
        let stores = page.histories[Access::Store as usize].of(&bytes);
        !stores.is_empty() && stores.iter().all(|store| store.time > 0)
    }

    /// Records an access by the running thread, and panics if it conflicts with an earlier one.
    pub fn record(&mut self, clock: &Clock, access: Access, Range { mut start, end }: Range<u64>) {
        let space = self.space;
        assert!(access != Access::Store || clock.thread().is_some(), "a race: every thread stores to {start:#x}");
        while start < end {
            let (page, bytes) = self.page(start, end);
            let assert_read_only = |holds: bool| {
                assert!(holds, "{space} memory at {start:#x} is both written and loaded read-only in one launch");
            };
            for earlier in [Access::Load, Access::Store, Access::Atomic] {
                let histories = page.histories[earlier as usize].of(&bytes);
                match (earlier, access) {
                    (Access::Load, Access::Load | Access::ReadOnly) | (Access::Atomic, Access::Atomic) => {}
                    (_, Access::ReadOnly) => assert_read_only(histories.iter().all(|history| history.time == 0)),
                    _ => {
                        if let Some(&history) = histories.iter().find(|&&history| !clock.follows(history)) {
                            report_race(space, start, clock, access, earlier, history);
                        }
                    }
                }
            }
            if let Access::Store | Access::Atomic = access {
                assert_read_only(masks(bytes.clone()).all(|(i, mask)| page.read_only[i] & mask == 0));
            }
            start += bytes.len() as u64;
            match page.histories.get_mut(access as usize) {
                Some(histories) => histories.of_mut(&bytes).iter_mut().for_each(|old| *old = clock.extend(*old)),
                None => masks(bytes).for_each(|(i, mask)| page.read_only[i] |= mask),
            }
        }
    }
}

#[cold]
fn report_race(space: &str, address: u64, clock: &Clock, access: Access, earlier: Access, history: History) -> ! {
    let other: &dyn fmt::Display = if clock.follows_in_block(history) { &"another block" } else { &history.threads };
    panic!(
        "a race for {space} memory at {address:#x}: nothing orders {} by {} of block {} after {} by {other}",
        access.name(),
        clock.running,
        clock.block,
        earlier.name(),
    )
}
