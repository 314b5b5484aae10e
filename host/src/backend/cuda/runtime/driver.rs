//! The driver calls that we make directly, and the context that every call needs.
//!
//! cust turns each error code that it does not know into 999. The lost codes include the usual set-up failures and
//! four faults that ruin the context. Its `sys::CUresult` is an enum that lacks the same codes, so receiving
//! one there is undefined behaviour. Any call in a context can return an earlier kernel's fault, so all of them are
//! declared here, returning `i32`.

use std::ffi::{c_char, c_uint, c_void};
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};

use super::codes::is_sticky;
use crate::{Error, Result};

/// A context, module, function, stream or event.
pub type Handle = *mut c_void;

/// The driver's `CUDA_MEMCPY2D`.
#[repr(C)]
pub struct RowCopy {
    pub from: RowCopySide,
    pub to: RowCopySide,
    pub row_bytes: usize,
    pub rows: usize,
}

/// One side of a [`RowCopy`]. Its `kind` says which address counts.
#[derive(Default)]
#[repr(C)]
pub struct RowCopySide {
    pub first_byte: usize,
    pub first_row: usize,
    pub kind: c_uint,
    pub host_address: usize,
    pub device_address: u64,
    pub array: usize,
    pub stride: usize,
}

const _: () = assert!(size_of::<RowCopy>() == 128 || size_of::<usize>() < 8);

/// Declares functions of the driver. Without the `cuda` feature each one says that there is no driver.
macro_rules! functions {
    ($($visibility:vis fn $name:ident($($argument:ident: $type:ty),* $(,)?) -> i32;)*) => {
        #[cfg(feature = "cuda")]
        unsafe extern "C" {
            $($visibility fn $name($($argument: $type),*) -> i32;)*
        }
        $(
            #[cfg(not(feature = "cuda"))]
            #[allow(non_snake_case, clippy::too_many_arguments, reason = "the driver's signatures")]
            $visibility unsafe fn $name($(_: $type),*) -> i32 {
                const NO_DRIVER: i32 = 302;
                NO_DRIVER
            }
        )*
    };
}

functions! {
    fn cuDevicePrimaryCtxRetain(context: *mut Handle, device: i32) -> i32;
    fn cuDevicePrimaryCtxRelease_v2(device: i32) -> i32;
    fn cuCtxPushCurrent_v2(context: Handle) -> i32;
    fn cuCtxPopCurrent_v2(context: *mut Handle) -> i32;
    pub fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize) -> i32;
    pub fn cuMemAlloc_v2(address: *mut u64, len: usize) -> i32;
    pub fn cuMemFree_v2(address: u64) -> i32;
    pub fn cuMemHostAlloc(pointer: *mut *mut c_void, len: usize, flags: c_uint) -> i32;
    pub fn cuMemFreeHost(pointer: *mut c_void) -> i32;
    pub fn cuMemcpyHtoDAsync_v2(to: u64, from: *const c_void, len: usize, stream: Handle) -> i32;
    pub fn cuMemcpyDtoHAsync_v2(to: *mut c_void, from: u64, len: usize, stream: Handle) -> i32;
    pub fn cuMemcpyDtoDAsync_v2(to: u64, from: u64, len: usize, stream: Handle) -> i32;
    pub fn cuMemcpy2DAsync_v2(copy: *const RowCopy, stream: Handle) -> i32;
    pub fn cuMemsetD8Async(to: u64, byte: u8, len: usize, stream: Handle) -> i32;
    pub fn cuStreamCreate(stream: *mut Handle, flags: c_uint) -> i32;
    pub fn cuStreamDestroy_v2(stream: Handle) -> i32;
    pub fn cuStreamSynchronize(stream: Handle) -> i32;
    pub fn cuStreamWaitEvent(stream: Handle, event: Handle, flags: c_uint) -> i32;
    pub fn cuEventCreate(event: *mut Handle, flags: c_uint) -> i32;
    pub fn cuEventDestroy_v2(event: Handle) -> i32;
    pub fn cuEventRecord(event: Handle, stream: Handle) -> i32;
    pub fn cuEventSynchronize(event: Handle) -> i32;
    pub fn cuEventElapsedTime(milliseconds: *mut f32, start: Handle, end: Handle) -> i32;
    pub fn cuModuleLoadDataEx(
        module: *mut Handle,
        image: *const c_void,
        option_count: c_uint,
        options: *mut c_uint,
        values: *mut *mut c_void,
    ) -> i32;
    pub fn cuLinkCreate_v2(option_count: c_uint, options: *mut c_uint, values: *mut *mut c_void, linker: *mut Handle) -> i32;
    pub fn cuLinkAddData_v2(
        linker: Handle,
        kind: c_uint,
        data: *mut c_void,
        len: usize,
        name: *const c_char,
        option_count: c_uint,
        options: *mut c_uint,
        values: *mut *mut c_void,
    ) -> i32;
    pub fn cuLinkComplete(linker: Handle, cubin: *mut *mut c_void, len: *mut usize) -> i32;
    pub fn cuLinkDestroy(linker: Handle) -> i32;
    pub fn cuModuleUnload(module: Handle) -> i32;
    pub fn cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char) -> i32;
    pub fn cuFuncGetAttribute(value: *mut u32, attribute: c_uint, function: Handle) -> i32;
    pub fn cuFuncSetAttribute(function: Handle, attribute: c_uint, value: i32) -> i32;
    pub fn cuLaunchKernel(
        function: Handle,
        blocks_x: c_uint,
        blocks_y: c_uint,
        blocks_z: c_uint,
        threads_x: c_uint,
        threads_y: c_uint,
        threads_z: c_uint,
        shared_bytes: c_uint,
        stream: Handle,
        parameters: *mut *mut c_void,
        extra: *mut *mut c_void,
    ) -> i32;
}

/// Calls a function of the driver and checks its code. The caller supplies the `unsafe`. After `context =>`, the call
/// is left out if the context is a dry run's.
macro_rules! call {
    ($context:expr => $function:ident $arguments:tt) => {
        if $context.is_dry() { Ok(()) } else { call!($function $arguments) }
    };
    ($function:ident($($argument:expr),* $(,)?)) => {{
        use $crate::backend::cuda::runtime::{codes, driver};
 codes::check(stringify!($function), driver::$function($($argument),*))
    }};
}
pub(crate) use call;

/// A hold on a card's primary context, which other CUDA code in the process shares.
pub struct Context {
    handle: Handle,
    /// The card, or none in a dry run.
    pub device: Option<i32>,
    /// The code of the fault that ruined the context, or 0.
    sticky_error: AtomicI32,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    pub fn retain(device: i32) -> Result<Arc<Self>> {
        let mut handle = null_mut();
        // SAFETY: the call writes one handle.
        unsafe { call!(cuDevicePrimaryCtxRetain(&mut handle, device)) }?;
        Ok(Arc::new(Self { handle, device: Some(device), sticky_error: AtomicI32::new(0) }))
    }

    /// The context of a dry run. Its streams, events and memory do nothing, and never reach the driver.
    pub fn dry() -> Arc<Self> {
        Arc::new(Self { handle: null_mut(), device: None, sticky_error: AtomicI32::new(0) })
    }

    pub fn is_dry(&self) -> bool {
        self.device.is_none()
    }

    /// Runs `work` with the context current on this thread, and then restores the one that was.
    pub fn with<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if let code @ 1.. = self.sticky_error.load(Ordering::Relaxed) {
            return Err(Error::Unusable { code });
        }
        self.enter().and_then(|_current| work()).inspect_err(|error| self.record_if_sticky(error))
    }

    /// Makes the context current until the guard is dropped, even after a sticky error.
    pub fn enter(&self) -> Result<Current<'_>> {
        // SAFETY: the handle is retained.
        unsafe { call!(self => cuCtxPushCurrent_v2(self.handle)) }?;
        Ok(Current(self, null_mut()))
    }

    /// Takes the result of a call in `Drop`, which has no caller to return an error to. The error is
    /// logged and, if it is sticky, the next job reports it.
    pub fn report<T>(&self, result: Result<T>) -> Option<T> {
        let log = |error: &Error| {
            tracing::warn!("while releasing a GPU resource: {error}");
            self.record_if_sticky(error);
        };
        result.inspect_err(log).ok()
    }

    fn record_if_sticky(&self, error: &Error) {
        if let &Error::Driver { code, .. } = error
            && is_sticky(code)
        {
            self.sticky_error.store(code, Ordering::Relaxed);
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if let Some(device) = self.device {
            // SAFETY: it undoes `retain`, and everything made in the context holds the context.
            self.report(unsafe { call!(cuDevicePrimaryCtxRelease_v2(device)) });
        }
    }
}

/// The guard of [`Context::enter`]. The raw handle keeps it on its thread.
pub struct Current<'a>(&'a Context, Handle);

impl Drop for Current<'_> {
    fn drop(&mut self) {
        // SAFETY: it undoes the push of `enter`, on the same thread.
        self.0.report(unsafe { call!(self.0 => cuCtxPopCurrent_v2(&mut self.1)) });
    }
}

/// A resource that keeps its context alive, and is dropped with it current.
pub struct InContext<T> {
    value: ManuallyDrop<T>,
    context: Arc<Context>,
}

impl<T> InContext<T> {
    pub fn new(context: &Arc<Context>, value: T) -> Self {
        Self { value: ManuallyDrop::new(value), context: context.clone() }
    }
}

impl<T> Deref for InContext<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for InContext<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

impl<T> Drop for InContext<T> {
    fn drop(&mut self) {
        let _current = self.context.report(self.context.enter());
        // SAFETY: the value is not used again.
        unsafe { ManuallyDrop::drop(&mut self.value) }
    }
}
