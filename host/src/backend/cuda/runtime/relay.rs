//! An upload in parts that take turns in two buffers, with kernels for each part while the next ones cross.
//!
//! The threads do not meet between parts, which gains a wide proof 3 to 9% on an H100. Whichever uploads the last
//! piece of a part queues its kernels.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Condvar, Mutex, PoisonError};

use super::job::Job;
use super::staging::{MAX_THREADS, StagingRing};
use super::stream::Event;
use crate::Result;
use crate::util::lock;

/// The buffers that the parts take turns in.
pub const BUFFERS: usize = 2;

/// The size of the upload.
#[derive(Clone, Copy)]
pub struct Parts {
    pub count: usize,
    /// The pieces in each part, at least one.
    pub pieces: usize,
    /// The bytes in all.
    pub len: usize,
}

/// What the uploading threads share.
struct Relay<'a, 'job, Consume> {
    job: &'a mut Job<'job>,
    consume: Consume,
    /// For each part, how many pieces have been queued, and for each ring by its number the event after its latest.
    arrived: Vec<(usize, [Option<Event>; MAX_THREADS])>,
    /// For each part so far, the event after which its buffer is free for it.
    turns: Vec<Event>,
    has_failed: bool,
}

impl<'job, Consume: FnMut(&mut Job<'job>, usize) -> Result<Event>> Relay<'_, 'job, Consume> {
    /// Makes a ring wait for the buffer of `part`, unless it has sent a piece of the part already.
    fn admit(&mut self, ring: &StagingRing, part: usize) -> Result<()> {
        let landed = &mut self.arrived[part].1[ring.number];
        if landed.is_none() {
            *landed = Some(Event::new(&self.job.gpu.context)?);
            ring.stream.follow(&self.turns[part])?;
        }
        Ok(())
    }

    /// Notes the piece that a ring has just queued, and consumes each part that is then whole.
    fn arrive(&mut self, ring: &StagingRing, part: usize, pieces: usize) -> Result<()> {
        let (count, landed) = &mut self.arrived[part];
        landed[ring.number].iter().try_for_each(|event| event.record(&ring.stream))?;
        *count += 1;
        while let Some((count, landed)) = self.arrived.get(self.turns.len() - BUFFERS)
            && *count == pieces
            && !self.has_failed
        {
            // A part whose kernels fail must not be tried again by the next thread to get the lock.
            self.has_failed = true;
            landed.iter().flatten().try_for_each(|event| self.job.slot().stream.follow(event))?;
            self.turns.push((self.consume)(self.job, self.turns.len() - BUFFERS)?);
            self.has_failed = false;
        }
        Ok(())
    }
}

impl Job<'_> {
    /// `upload` queues one piece of a part, and may not wait for other threads. `consume` is called for each part in order.
    /// It queues what reads that part, and gives a [mark](Self::mark) after the last use of its buffer.
    pub fn relay(
        &mut self,
        parts: Parts,
        upload: impl Fn(&mut StagingRing, usize, usize) -> Result<()> + Sync,
        mut consume: impl FnMut(&mut Self, usize) -> Result<Event> + Send,
    ) -> Result<()> {
        if self.is_dry() {
            return (0..parts.count).try_for_each(|part| consume(self, part).map(drop));
        }
        self.stats.uploaded_bytes += parts.len as u64;
        self.streaming(|job| {
            let gpu = job.gpu;
            let cancellation = job.cancellation;
            let is_secret = job.is_secret;
            let turns = (0..BUFFERS).map(|_| job.mark()).collect::<Result<_>>()?;
            let arrived = (0..parts.count).map(|_| Default::default()).collect();
            let relay = Mutex::new(Relay { job, consume, arrived, turns, has_failed: false });
            let changed = Condvar::new();

            let send = |ring: &mut StagingRing, part: usize, piece: usize| {
                cancellation.check()?;
                // Pieces are handed out in order, so the earlier ones are with threads that are running.
                let now = changed.wait_while(lock(&relay), |now| now.turns.len() <= part && !now.has_failed);
                match now.unwrap_or_else(PoisonError::into_inner) {
                    now if now.has_failed => return Ok(()),
                    mut now => now.admit(ring, part)?,
                }
                upload(ring, part, piece)?;
                lock(&relay).arrive(ring, part, parts.pieces)
            };
            let follow = |done: &Event| lock(&relay).job.slot().stream.follow(done);
            gpu.in_rings(parts.count * parts.pieces, is_secret, None, follow, |ring, i| {
                let outcome = catch_unwind(AssertUnwindSafe(|| send(ring, i / parts.pieces, i % parts.pieces)));
                if !matches!(outcome, Ok(Ok(()))) {
                    lock(&relay).has_failed = true;
                }
                changed.notify_all();
                outcome.unwrap_or_else(|panic| resume_unwind(panic))
            })
        })
    }
}

#[cfg(all(test, feature = "cuda"))]
mod tests {
    use std::time::Duration;

    use super::super::gpu::Gpu;
    use super::super::stream::part as slice;
    use super::*;
    use crate::backend::Cancellation;
    use crate::{Error, Stats};

    const PARTS: Parts = Parts { count: 7, pieces: 3, len: 7 * PART_BYTES };
    const PART_BYTES: usize = 12;

    /// Relays a word for each piece on these threads, and copies each part out of its buffer. The second piece is so
    /// late that the other threads must wait for its buffer. `before` is given each piece, and then `pieces` for the copy.
    fn relay(threads: usize, before: impl Fn(usize, usize) -> Result<()> + Sync) -> Result<Vec<u32>> {
        let gpu = Gpu::open(0).expect("this test needs a GPU, or `scripts/with-mock`");
        let mut stats = Stats::default();
        let mut job = Job::start(&gpu, &mut stats, Cancellation::NEVER)?;
        let mut words = vec![0u32; PARTS.count * PARTS.pieces];
        let work = |job: &mut Job| {
            let buffers = job.scratch(BUFFERS * PART_BYTES)?;
            let out = job.scratch(PARTS.len)?;
            let buffer = |part: usize| slice(buffers, part % BUFFERS * PART_BYTES, PART_BYTES);
            let upload = |ring: &mut StagingRing, part: usize, piece: usize| {
                std::thread::sleep(Duration::from_millis(if (part, piece) == (0, 1) { 50 } else { 0 }));
                before(part, piece)?;
                let word = (part * PARTS.pieces + piece) as u32;
                // SAFETY: the buffers last until the end of the step.
                unsafe { ring.upload_bytes(&word.to_le_bytes(), slice(buffer(part), 4 * piece, 4)) }
            };
            job.relay(PARTS, upload, |job, part| {
                before(part, PARTS.pieces)?;
                job.copy_within(buffer(part), slice(out, part * PART_BYTES, PART_BYTES))?;
                job.mark()
            })?;
            job.download(out, bytemuck::cast_slice_mut(&mut words))
        };
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| job.step(work))?;
        job.finish().map(|()| words)
    }

    #[test]
    fn every_part_is_read_before_its_buffer_is_filled_again() {
        for threads in [1, 2, 16] {
            assert_eq!(relay(threads, |_, _| Ok(())).unwrap(), Vec::from_iter(0..21), "{threads} threads");
        }
    }

    #[test]
    fn an_error_or_a_panic_ends_the_threads_that_wait() {
        for at in [(0, 1), (0, PARTS.pieces), (4, 0), (6, PARTS.pieces)] {
            let outcome = relay(16, |part, piece| if (part, piece) == at { Err(Error::Cancelled) } else { Ok(()) });
            assert!(matches!(outcome, Err(Error::Cancelled)), "{at:?}: {outcome:?}");
            let panics = |part, piece| if (part, piece) == at { resume_unwind(Box::new(())) } else { Ok(()) };
            assert!(catch_unwind(|| relay(16, panics)).is_err(), "{at:?}");
        }
    }
}
