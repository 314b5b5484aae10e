//! Ending the process while the driver is compiling.
//!
//! A compilation cannot be stopped, and can take half a minute. The driver's exit handlers free memory that it still uses, which
//! aborts the process. So a handler of ours runs before those. If a compilation is under way, it runs the handlers of the program
//! that we are linked into, flushes C's streams, and ends the process at once with its status.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;
use std::{io, thread};

static COMPILATIONS: AtomicUsize = AtomicUsize::new(0);
static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// Runs `compile` on a new thread, unless the process is ending.
pub fn guarded(compile: impl FnOnce() + Send) -> io::Result<()> {
    register_handler();
    COMPILATIONS.fetch_add(1, SeqCst);
    let result = if IS_EXITING.load(SeqCst) { Ok(()) } else { keeping_our_handler_first(compile) };
    COMPILATIONS.fetch_sub(1, SeqCst);
    result
}

/// Handlers run from the latest back, and the driver loads its compiler's libraries on first use. So ours is registered again while
/// `work` runs, at intervals that double.
fn keeping_our_handler_first(work: impl FnOnce() + Send) -> io::Result<()> {
    thread::scope(|scope| {
        let (running, ended) = channel::<()>();
        let worker = thread::Builder::new().spawn_scoped(scope, || {
            let _running = running;
            work();
        })?;
        let mut interval = Duration::from_millis(10);
        while ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
            register_handler();
            interval *= 2;
        }
        worker.join().map_err(|_| io::Error::other("it panicked"))
    })
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn register_handler() {
    use std::ffi::{c_int, c_void};
    use std::ptr::null_mut;

    unsafe extern "C" {
        /// Names this executable or shared library. It is null in an executable that is not position-independent.
        static __dso_handle: *mut c_void;
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
        fn __cxa_finalize(owner: *mut c_void);
        fn fflush(stream: *mut c_void) -> c_int;
        fn _exit(status: c_int) -> !;
    }

    extern "C" fn handler(status: c_int, _: *mut c_void) {
        IS_EXITING.store(true, SeqCst);
        if COMPILATIONS.load(SeqCst) == 0 {
            return;
        }
        // SAFETY: the process is ending, and glibc lets a handler run others. A null owner would stand for the driver's too, and a
        // null stream stands for all.
        unsafe {
            if !__dso_handle.is_null() {
                __cxa_finalize(__dso_handle);
            }
            fflush(null_mut());
            _exit(status);
        }
    }

    // SAFETY: the handler stays loaded. A library with this crate in it cannot be unloaded, because rayon's threads never end.
    unsafe { on_exit(handler, null_mut()) };
}

/// Windows ends the other threads before it runs a library's handlers.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn register_handler() {}
