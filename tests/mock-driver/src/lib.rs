//! A `libcuda.so.1` for tests, which runs the real kernel code in the emulator. `scripts/with-mock`
//! builds it and runs a command against it.
//!
//! It is as unhelpful as a driver is allowed to be. Queued work runs only once something waits for
//! it, fresh memory holds rubbish, and the order of blocks and threads changes with each launch. A
//! call that breaks the driver's rules fails, is printed, and is counted, since `Drop` hides errors.
//!
//! Events read a simulated clock, so kernel times are the same on any host.
//!
//! [`control`] has the settings that inject faults, and the counters that show leaks.

#![allow(non_snake_case, reason = "the driver's names")]

use std::ffi::{CStr, c_char};

/// Exports driver functions. Each has its [`state::Kind`], and takes the locked driver first.
///
/// They are `unsafe` because they rely on the caller for what the CUDA manual demands of it.
macro_rules! exports {
    ($($kind:ident fn $name:ident($driver:pat $(, $argument:ident: $type:ty)*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> i32 {
            $crate::state::call(stringify!($name), $crate::state::Kind::$kind, |$driver| $body)
        }
    )*};
}

mod card;
mod compiled;
mod context;
mod control;
mod launch;
mod linker;
mod memory;
mod nvml;
mod state;
mod stream;

/// A place for a result, from the caller of a driver function.
#[repr(transparent)]
struct Out<T>(*mut T);

impl<T> Out<T> {
    fn set(self, value: T) -> state::Result {
        state::demand(!self.0.is_null(), state::INVALID_VALUE, "the place for a result is null")?;
        // SAFETY: only a driver function's caller makes an `Out`, and it vouches for the pointer.
        unsafe { self.0.write(value) };
        Ok(())
    }
}

/// A buffer for a C string, from the caller of a driver function.
#[repr(transparent)]
struct TextOut(*mut u8);

impl TextOut {
    fn set(self, text: &str, room: u32) -> state::Result {
        state::demand(text.len() < room as usize, state::INVALID_VALUE, "the text does not fit")?;
        text.bytes().chain([0]).enumerate().try_for_each(|(i, byte)| Out(self.0.wrapping_add(i)).set(byte))
    }
}

/// A C string from the caller of a driver function.
#[repr(transparent)]
struct Text(*const c_char);

impl Text {
    fn get(&self) -> &str {
        // SAFETY: as in `Out::set`.
        unsafe { CStr::from_ptr(self.0) }.to_str().unwrap_or_default()
    }
}
