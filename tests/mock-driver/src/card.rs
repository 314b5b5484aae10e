//! One card: what its primary context holds, and its simulated clock.

use std::collections::{BTreeMap, HashMap};

use crate::launch::Module;
use crate::memory::Region;
use crate::state::{Handle, INVALID_CONTEXT, Result, demand};
use crate::stream::{Event, Queue};

pub const MAX_CARDS: usize = 16;

#[derive(Default)]
pub struct Card {
    pub sticky: Option<i32>,
    /// References to the primary context.
    pub retains: u64,
    /// Device and pinned memory, by address.
    pub regions: BTreeMap<u64, Region>,
    /// Queues stay when their stream is destroyed, for as long as they hold work.
    pub queues: BTreeMap<Handle, Queue>,
    pub events: HashMap<Handle, Event>,
    pub modules: HashMap<Handle, Module>,
    /// The PTX that each linker has been given. It also stands for the cubin.
    pub linkers: HashMap<Handle, String>,
    /// The launches since the last `mockConfigure`.
    pub launches: u64,
    /// The simulated time, which launches and copies advance.
    pub nanoseconds: u64,
}

impl Card {
    /// Destroys all that the context still holds. Its owners should have done so.
    pub fn end_context(&mut self) -> Result {
        let leaked = self.live_objects();
        self.regions.clear();
        self.queues.clear();
        self.events.clear();
        self.modules.clear();
        self.linkers.clear();
        demand(leaked == 0, INVALID_CONTEXT, &format!("the context ends before {leaked} of its objects"))
    }

    /// The allocations, streams, events, modules and linkers that have not been given back.
    pub fn live_objects(&self) -> u64 {
        let streams = self.queues.values().filter(|queue| queue.is_open).count();
        (self.regions.len() + streams + self.events.len() + self.modules.len() + self.linkers.len()) as u64
    }

    pub fn device_bytes(&self) -> u64 {
        self.regions.values().map(Region::device_bytes).sum()
    }
}
