//! Read-only tables that are built once on a card and shared by later jobs, such as round constants
//! and twiddle factors.

use hashgrove_kernels::abi::Span;

use super::job::Job;
use super::memory::Allocation;
use super::pool::rounded;
use crate::util::lock;
use crate::{Result, backend::View};

/// The cache holds at most this much, and at most this share of the card's memory.
const MAX_BYTES: usize = 1 << 30;
const CARD_SHARE: u64 = 16;
/// A lookup reads every key, and a caller with ever new shifts adds small tables without end.
const MAX_COUNT: usize = 1024;

/// Names a table: its kind, and every number that its contents depend on.
pub type TableKey = (&'static str, [u64; 4]);

/// The tables of one card, the least recently used first.
#[derive(Default)]
pub struct Tables(Vec<(TableKey, Allocation)>);

impl Tables {
    fn get(&mut self, key: &TableKey) -> Option<Allocation> {
        let at = self.0.iter().position(|(known, _)| known == key)?;
        self.0[at..].rotate_left(1);
        self.0.last().map(|(_, table)| table.clone())
    }

    fn insert(&mut self, key: TableKey, table: Allocation, limit: usize) {
        if self.get(&key).is_some() {
            return;
        }
        self.0.push((key, table));
        if self.0.len() > MAX_COUNT {
            self.0.remove(0);
        }
        self.trim(limit);
    }

    pub fn len_bytes(&self) -> usize {
        self.0.iter().map(|(_, table)| rounded(table.len())).sum()
    }

    /// Forgets tables until the rest take at most `bytes`, and tells whether any went. Jobs keep those that they use.
    pub fn trim(&mut self, bytes: usize) -> bool {
        let count = self.0.len();
        let mut left = self.len_bytes();
        while left > bytes {
            left -= rounded(self.0.remove(0).1.len());
        }
        self.0.len() < count
    }
}

impl Job<'_> {
    /// The table with this key. If the card lacks it, `build` queues the work that fills `len` bytes, and
    /// allocates nothing.
    pub fn table(
        &mut self,
        key: TableKey,
        len: usize,
        build: impl FnOnce(&mut Self, Span) -> Result<()>,
    ) -> Result<Span> {
        let known = lock(&self.gpu.tables).get(&key);
        if let Some(table) = known {
            return self.span(View::of(&table));
        }
        let limit = MAX_BYTES.min((self.gpu.card().info.total_memory / CARD_SHARE) as usize);
        let is_cached = (1..=limit).contains(&rounded(len));
        let table = if is_cached { self.own_block(len) } else { self.allocation(len) }?;
        let span = self.span(View::of(&table))?;
        if !self.is_dry() {
            build(self, span)?;
        }
        if is_cached {
            // Other streams may read the table as soon as it is in the cache.
            self.synchronize()?;
            lock(&self.gpu.tables).insert(key, table, limit);
        }
        Ok(span)
    }
}
