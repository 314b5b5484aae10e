//! Running out of memory, as under `ulimit -v`, ends the command with a message in place of an abort.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};
use std::sync::Once;

use crate::output::{ERROR, remove_partial_result};

/// The library asks for its large buffers zeroed, and copes if it cannot have one.
const LARGE: usize = 1 << 20;

/// Unlike `vec![0; len]`, this ends the command with a message if there is no room.
pub fn zeros(len: usize) -> Vec<u8> {
    std::iter::repeat_n(0, len).collect()
}

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

struct Allocator;

// SAFETY: every call is passed on to the system's allocator, and nothing here unwinds.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise is the one that this asks for.
        or_exit(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        let pointer = unsafe { System.alloc_zeroed(layout) };
        if layout.size() >= LARGE { pointer } else { or_exit(pointer, layout.size()) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        or_exit(unsafe { System.realloc(pointer, layout, size) }, size)
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn or_exit(pointer: *mut u8, size: usize) -> *mut u8 {
    // Other threads that run out wait here for the exit.
    static EXIT: Once = Once::new();
    if pointer.is_null() {
        EXIT.call_once(|| {
            remove_partial_result();
            let _ = writeln!(
                io::stderr(),
                "hashgrove: out of host memory: {size} bytes are needed; free some, or use smaller input"
            );
            signal_hook::low_level::exit(ERROR.into());
        });
    }
    pointer
}
