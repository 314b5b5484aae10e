//! Where long messages are hashed. Pure arithmetic, over a hash's tuning and the card's size.
//!
//! One GPU thread hashes one message, and is 6 to 30 times slower than one CPU thread. So a few long messages are sooner
//! hashed on the host, even if they must be downloaded first. BLAKE3 can instead share each among the threads of tiles.

use std::ops::Range;

use hashgrove_kernels::hash::blake3::{CHUNK_BYTES, MAX_MESSAGE_BYTES};

use crate::Hash;
use crate::backend::{Capacity, Joined, MAX_BAND_BYTES, MessageLayout};

/// No launch should take longer. A display's watchdog allows two seconds, and a launch cannot be cancelled.
const MAX_LAUNCH_SECONDS: f64 = 1.0;
/// What the host must save to pay for waiting for the stream, and for waking its threads.
const STALL_SECONDS: f64 = 1e-3;
/// A launch, or the copies of one message and its digest.
const CALL_SECONDS: f64 = 10e-6;
/// How much slower a field hash is on one message than in one of the full lanes of the CPU's vectors.
const LONE_SLOWDOWN: f64 = 4.0;
/// The compressions in a row that a tile takes: a chunk, and eight levels above it.
const TILE_STEPS: f64 = 24.0;
/// Listing one message for the tile kernels.
const TASK_SECONDS: f64 = 0.1e-6;

/// Some messages of a batch.
#[derive(Clone, Copy, Default)]
pub struct Load {
    pub count: usize,
    pub bytes: usize,
    pub longest: usize,
}

impl Load {
    pub fn of(messages: &Joined) -> Self {
        let count = messages.count();
        Self { count, bytes: messages.packed_len(0..count), longest: messages.longest() }
    }

    pub fn uniform(count: usize, len: usize) -> Self {
        Self { count, bytes: count * len, longest: len }
    }

    fn add(&mut self, len: usize) {
        *self = Self { count: self.count + 1, bytes: self.bytes + len, longest: self.longest.max(len) };
    }
}

/// Estimates for one hash on one machine, over data that is on the card or on the host.
pub struct Router<'a> {
    pub hash: &'a Hash,
    pub card: Capacity,
    pub host_threads: usize,
    pub is_on_gpu: bool,
}

impl Router<'_> {
    /// The bytes that cost as much as a merge. For a sponge that is its rate.
    fn step_bytes(&self) -> f64 {
        match self.hash.field().zip(self.hash.routines().permutation.as_ref()) {
            Some((field, sponge)) => (sponge.width * field.element_len() - self.hash.digest_len()) as f64,
            None => 64.0,
        }
    }

    /// The seconds that one GPU thread takes for `len` bytes.
    fn on_thread(&self, len: usize) -> f64 {
        len as f64 / self.step_bytes() * self.hash.routines().tuning.gpu_thread_ns * 1e-9
    }

    /// The longest message that one GPU thread may be given.
    fn longest_on_thread(&self) -> usize {
        let in_time = (MAX_LAUNCH_SECONDS / self.on_thread(1)) as usize;
        if *self.hash == Hash::BLAKE3 { in_time.min(MAX_MESSAGE_BYTES as usize) } else { in_time }
    }

    fn on_bus(&self, bytes: usize) -> f64 {
        bytes as f64 / self.card.upload_bytes_per_second(self.host_threads)
    }

    /// The seconds of the launches that give each message a thread.
    fn on_threads(&self, Load { bytes, longest, .. }: Load) -> f64 {
        if longest > self.longest_on_thread() {
            return f64::INFINITY;
        }
        let bands = if self.is_on_gpu { 1 } else { bytes.div_ceil(MAX_BAND_BYTES) };
        (bands as f64 * self.on_thread(longest)).max(self.on_thread(bytes) / self.card.threads() as f64)
    }

    /// The same with the upload.
    fn on_card(&self, load: Load) -> f64 {
        self.on_threads(load) + if self.is_on_gpu { 0.0 } else { self.on_bus(load.bytes) }
    }

    fn on_host(&self, Load { count, bytes, longest }: Load) -> f64 {
        let routines = self.hash.routines();
        let share = (bytes as f64 / self.host_threads as f64).max(longest as f64);
        let with_idle_lanes = match self.hash.field() {
            Some(_) => (share * LONE_SLOWDOWN).min(routines.group_len as f64 * longest as f64),
            None => 0.0,
        };
        let hashing = share.max(with_idle_lanes) / self.step_bytes() * routines.tuning.cpu_ns * 1e-9;
        STALL_SECONDS + count as f64 * CALL_SECONDS + hashing + if self.is_on_gpu { self.on_bus(bytes) } else { 0.0 }
    }

    /// Whether the host should hash all of these messages.
    pub fn prefers_host(&self, load: Load) -> bool {
        self.on_host(load) < self.on_card(load)
    }

    /// The seconds that BLAKE3's tiles take. A warp takes 32 chunks, or all of a shorter message.
    fn on_tiles(&self, Load { count, bytes, .. }: Load) -> f64 {
        let threads = 32 * count + bytes / CHUNK_BYTES as usize;
        let steps = TILE_STEPS * (threads as f64 / self.card.threads() as f64).max(1.0);
        3.0 * CALL_SECONDS + count as f64 * TASK_SECONDS + steps * self.on_thread(64)
    }

    pub fn prefers_tiles(&self, load: Load) -> bool {
        self.on_tiles(load) < self.on_threads(load)
    }

    /// The messages that the host should hash, ascending.
    pub fn host_rows(&self, messages: &Joined) -> Vec<usize> {
        let all = Load::of(messages);
        if self.on_thread(all.longest) < STALL_SECONDS {
            return Vec::new();
        }
        let mut best = (self.on_card(all), Vec::new());
        if let MessageLayout::Ragged(offsets) = messages.parts[0].shape {
            let lens = offsets.windows(2).map(|ends| (ends[1] - ends[0]) as usize);
            let short = (STALL_SECONDS / 4.0 / self.on_thread(1)) as usize;
            let long: Vec<_> = lens.clone().enumerate().filter(|&(_, len)| len > short).collect();
            let longest_short = lens.filter(|&len| len <= short).max().unwrap_or(0);
            let mut limit = all.longest;
            while limit > short {
                limit = (limit / 2).max(short);
                let seconds = self.when_split(all, &long, longest_short, limit);
                if seconds < best.0 {
                    best = (seconds, long.iter().filter(|&&(_, len)| len > limit).map(|&(row, _)| row).collect());
                }
            }
        }
        if self.on_host(all) < best.0 { (0..all.count).collect() } else { best.1 }
    }

    /// The seconds if the host takes the messages over `limit`, and each run of others between them takes a launch.
    /// `long` has the index and length of every message that is longer than `longest_short`.
    fn when_split(&self, all: Load, long: &[(usize, usize)], longest_short: usize, limit: usize) -> f64 {
        let mut host = Load::default();
        let mut launches = 0.0;
        for run in long.split_inclusive(|&(_, len)| len > limit) {
            let mut longest = longest_short;
            for &(_, len) in run {
                if len > limit { host.add(len) } else { longest = longest.max(len) }
            }
            launches += CALL_SECONDS + self.on_threads(Load::uniform(1, longest));
        }
        self.on_host(host)
            + launches
            + self.on_card(Load { bytes: all.bytes - host.bytes, longest: longest_short, ..all })
    }

    /// Cuts these messages into launches that end in time.
    pub fn launches(&self, messages: &Joined, rows: Range<usize>) -> Vec<Range<usize>> {
        let most_bytes = self.card.threads() as f64 * MAX_LAUNCH_SECONDS / self.on_thread(1);
        messages.ranges(rows, most_bytes as usize, (most_bytes / self.step_bytes()) as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Messages;

    fn router(hash: &Hash, is_on_gpu: bool) -> Router<'_> {
        Router { hash, card: Capacity::H100, host_threads: 16, is_on_gpu }
    }

    fn host_rows(hash: &Hash, lens: impl IntoIterator<Item = u64>) -> Vec<usize> {
        let mut offsets = vec![0];
        lens.into_iter().for_each(|len| offsets.push(offsets[offsets.len() - 1] + len));
        router(hash, true).host_rows(&Joined::new(hash, &[Messages::ragged(b"", &offsets).0]))
    }

    /// The seconds on the route that is chosen, and those of its longest launch.
    fn seconds(router: &Router, count: usize, len: usize) -> (f64, f64) {
        let load = Load::uniform(count, len);
        let parts = [Messages::from_fn(count, len, |_, _| Ok(())).0];
        let messages = Joined::new(router.hash, &parts);
        if *router.hash == Hash::BLAKE3 && router.prefers_tiles(load) {
            let upload = if router.is_on_gpu { 0.0 } else { router.on_bus(load.bytes) };
            return (router.on_tiles(load) + upload, router.on_tiles(load));
        }
        if !router.host_rows(&messages).is_empty() {
            return (router.on_host(load), 0.0);
        }
        let first = router.launches(&messages, 0..count)[0]
            .len()
            .min((MAX_BAND_BYTES / len).max(usize::from(router.is_on_gpu) * count));
        (router.on_card(load), router.on_threads(Load::uniform(first, len)))
    }

    #[test]
    fn no_shape_has_a_long_launch_or_a_cliff() {
        for hash in Hash::all() {
            for router in [router(&hash, true), router(&hash, false)] {
                for (log_count, log_len) in (0..28).flat_map(|count| (6..36 - count).map(move |len| (count, len))) {
                    let case = format!("{hash}, 2^{log_count} messages of 2^{log_len} bytes");
                    let (time, launch) = seconds(&router, 1 << log_count, 1 << log_len);
                    assert!(launch <= MAX_LAUNCH_SECONDS * 1.001, "{case}: a launch of {launch} s");
                    let (of_more, _) = seconds(&router, 2 << log_count, 1 << log_len);
                    assert!(
                        (0.99..2.1).contains(&(of_more / time)),
                        "{case}: {time} s, and {of_more} s for twice as many"
                    );
                    // Past the longest message that a thread can end in time, only the host is left.
                    let is_last = hash != Hash::BLAKE3 && router.longest_on_thread().ilog2() == log_len;
                    let (of_longer, _) = seconds(&router, 1 << log_count, 2 << log_len);
                    assert!(
                        is_last || (0.99..4.1).contains(&(of_longer / time)),
                        "{case}: {time} s, then {of_longer} s"
                    );
                }
            }
        }
    }

    #[test]
    fn few_long_rows_leave_the_threads_and_many_do_not() {
        let sha256 = router(&Hash::SHA256, true);
        assert!(sha256.prefers_host(Load::uniform(2, 64 << 20)));
        assert!(
            !sha256.prefers_host(Load::uniform(1 << 12, 1 << 20)) && !sha256.prefers_host(Load::uniform(2, 16 << 10))
        );
        let blake3 = router(&Hash::BLAKE3, true);
        assert!(blake3.prefers_tiles(Load::uniform(64, 2 << 20)) && blake3.prefers_tiles(Load::uniform(128, 1 << 20)));
        assert!(
            !blake3.prefers_tiles(Load::uniform(1 << 17, 10 << 10)) && !blake3.prefers_tiles(Load::uniform(2, 1 << 10))
        );
    }

    #[test]
    fn of_a_ragged_batch_the_host_takes_only_the_stragglers() {
        let short = |count| std::iter::repeat_n(100, count);
        let lens = short(50_000).chain([64 << 20]).chain(short(50_000)).chain([100, 8 << 20]);
        assert_eq!(host_rows(&Hash::SHA256, lens), [50_000, 100_002]);
        assert_eq!(host_rows(&Hash::SHA256, (0..4000).map(|i| (1 << 20) + i)), [0; 0]);
        assert_eq!(host_rows(&Hash::SHA256, [8 << 20, 5, 8 << 20]), [0, 1, 2]);
    }
}
