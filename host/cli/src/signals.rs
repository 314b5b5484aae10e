//! SIGINT, SIGTERM and SIGHUP end the process at once, unless `bench` has deferred them to save its results.
//!
//! The process dies of the signal. If it only exited with a status, a shell would take it to have dealt with Ctrl-C, and
//! would go on with its loop.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::{io, mem, ptr};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::{flag, low_level};

static EXITS_AT_ONCE: AtomicBool = AtomicBool::new(true);
/// The last signal that arrived, or 0.
static PENDING: AtomicUsize = AtomicUsize::new(0);

pub fn install() -> io::Result<()> {
    // A signal that arrives between its two registrations is obeyed below.
    defer();
    for signal in [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal)) {
        flag::register_usize(signal, &PENDING, signal as usize)?;
        match is_init() {
            true => flag::register_conditional_shutdown(signal, 128 + signal, &EXITS_AT_ONCE),
            false => flag::register_conditional_default(signal, &EXITS_AT_ONCE),
        }?;
    }
    resume();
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

/// Makes a signal wait for [`resume`].
pub fn defer() {
    EXITS_AT_ONCE.store(false, SeqCst);
}

/// Whether a signal is waiting.
pub fn is_waiting() -> bool {
    PENDING.load(SeqCst) != 0
}

/// Ends the deferral, and the process too if a signal is waiting.
pub fn resume() {
    EXITS_AT_ONCE.store(true, SeqCst);
    if let signal @ 1.. = PENDING.load(SeqCst) as c_int {
        if !is_init() {
            let _ = low_level::emulate_default_handler(signal);
        }
        low_level::exit(128 + signal);
    }
}
