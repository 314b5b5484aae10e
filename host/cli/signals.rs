//! SIGINT, SIGTERM and SIGHUP end the process at once, unless a [`Deferred`] guard is protecting a half-written file or
//! results that are not yet printed.
//!
//! The process dies of the signal. If it only exited with a status, a shell would take it to have dealt with Ctrl-C, and
//! would go on with its loop.

use std::ffi::c_int;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};
use std::{io, mem, ptr};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::{flag, low_level};

/// The number of live [`Deferred`] guards.
static DEFERRALS: Mutex<isize> = Mutex::new(0);
/// Whether that number is 0. A signal handler cannot take the lock.
static EXITS_AT_ONCE: AtomicBool = AtomicBool::new(true);
/// The last signal that arrived, or 0.
static PENDING: AtomicUsize = AtomicUsize::new(0);

pub fn install() -> io::Result<()> {
    // A signal that arrives between its two registrations takes effect when this guard is dropped.
    let _guard = Deferred::new();
    for signal in [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal)) {
        flag::register_usize(signal, &PENDING, signal as usize)?;
        match is_init() {
            true => flag::register_conditional_shutdown(signal, 128 + signal, &EXITS_AT_ONCE),
            false => flag::register_conditional_default(signal, &EXITS_AT_ONCE),
        }?;
    }
    // With any handler for SIGXFSZ, a write past the file size limit fails as it would on a full disk.
    flag::register(SIGXFSZ, Arc::new(AtomicBool::new(false))).map(drop)
}

/// Whether this is the first process of a container. The kernel does not let that die of a signal, so it must exit.
fn is_init() -> bool {
    std::process::id() == 1
}

/// Whether the parent, such as `nohup`, told this process to ignore `signal`. `signal-hook` cannot tell.
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with a null new action the call only writes the current one.
    unsafe {
        let mut current: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}

/// Whether a signal has been deferred. The caller should then undo its work and drop its guard.
pub fn is_waiting() -> bool {
    PENDING.load(SeqCst) != 0
}

/// Runs `work` as if no signal had been deferred, so that it can write out what was done before one came.
pub fn despite_waiting<T>(work: impl FnOnce() -> T) -> T {
    let signal = PENDING.swap(0, SeqCst);
    let result = work();
    PENDING.fetch_max(signal, SeqCst);
    result
}

/// A guard that defers signals. If one arrives, the process ends when the last guard is dropped.
pub struct Deferred(());

impl Deferred {
    pub fn new() -> Self {
        add_deferrals(1);
        Self(())
    }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        add_deferrals(-1);
    }
}

fn add_deferrals(change: isize) {
    let mut count = DEFERRALS.lock().unwrap_or_else(PoisonError::into_inner);
    *count += change;
    EXITS_AT_ONCE.store(*count == 0, SeqCst);
    if *count == 0 && is_waiting() {
        let signal = PENDING.load(SeqCst) as c_int;
        if !is_init() {
            let _ = low_level::emulate_default_handler(signal);
        }
        low_level::exit(128 + signal);
    }
}
