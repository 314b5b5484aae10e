//! Starting rayon's threads within the process's limits. Left to itself, rayon panics if it cannot start them all.

use std::sync::mpsc;
use std::{env, io, thread};

use rayon::{ThreadBuilder, ThreadPoolBuildError, ThreadPoolBuilder};

/// Under a limit on the address space, there is a thread for each this many bytes of it.
const ADDRESSES_PER_THREAD: u64 = 64 << 20;

pub fn start() -> Result<(), ThreadPoolBuildError> {
    let named = env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok()).filter(|&count| count > 0);
    let mut wanted = named.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from));
    if let Some(limit) = address_limit() {
        wanted = wanted.min((limit / ADDRESSES_PER_THREAD) as usize);
        // Otherwise glibc reserves 64 MiB of addresses for each thread's heap.
        #[cfg(target_env = "gnu")]
        // SAFETY: the call only sets a number, and no other thread is running yet.
        unsafe {
            libc::mallopt(libc::M_ARENA_MAX, 1)
        };
    }
    // The global pool can be built only once, so find out first how many threads can be had.
    let spawn = |_| {
        let (sender, receiver) = mpsc::channel();
        thread::Builder::new().spawn(move || receiver.recv().map(ThreadBuilder::run)).ok().map(|_| sender)
    };
    let mut idle: Vec<_> = (0..wanted.min(rayon::max_num_threads())).map_while(spawn).collect();
    if idle.is_empty() {
        return ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();
    }
    let pool = ThreadPoolBuilder::new().num_threads(idle.len());
    pool.spawn_handler(|work| idle.pop().and_then(|thread| thread.send(work).ok()).ok_or(io::ErrorKind::Other.into()))
        .build_global()
}

/// The lower of `ulimit -v` and `ulimit -d`, if either is set.
fn address_limit() -> Option<u64> {
    let limit = |resource| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the call writes one `rlimit`, or if it fails nothing.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur
    };
    Some(limit(libc::RLIMIT_AS).min(limit(libc::RLIMIT_DATA))).filter(|&bytes| bytes != libc::RLIM_INFINITY)
}
