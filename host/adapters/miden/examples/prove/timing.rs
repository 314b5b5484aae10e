//! Timing what surrounds a proof.

use std::thread;

use harness::{PATIENCE, Result, duration_of};

/// The threads of a service that proves many programs.
const THREADS: usize = 4;

/// Describes how many times a second `prove` runs on one thread, and on several at once.
pub fn throughput(runs: usize, prove: &(dyn Fn() -> Result<()> + Sync)) -> Result<String> {
    let time_on = |threads: usize, runs: usize| {
        duration_of(|| {
            thread::scope(|scope| {
                let threads: Vec<_> =
                    (0..threads).map(|_| scope.spawn(|| (0..runs).try_for_each(|_| prove()))).collect();
                threads.into_iter().try_for_each(|thread| thread.join().map_err(|_| "a prover panicked")?)
            })
        })
    };
    // The first proofs of several threads allocate their streams and their memory.
    let runs = runs.min(PATIENCE.div_duration_f64(time_on(THREADS, 1)?).ceil() as usize);
    let rate = |threads| time_on(threads, runs).map(|time| (threads * runs) as f64 / time.as_secs_f64());
    Ok(format!("proofs a second: {:.1} on one thread, and {:.1} on {THREADS}", rate(1)?, rate(THREADS)?))
}

/// Runs `work` with one thread for rayon. With several, the stock prover's nonces depend on their timing.
pub fn on_one_thread<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(work)
}
