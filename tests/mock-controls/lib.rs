//! The controls of the mock driver, which are found at run time so that the tests link to any driver.

use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;

/// A context or a stream.
pub type Handle = *mut c_void;

unsafe extern "C" {
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

// What other CUDA code in the process would call.
#[link(name = "cuda")]
unsafe extern "C" {
    pub safe fn cuInit(flags: u32) -> i32;
    pub safe fn cuDevicePrimaryCtxRetain(context: &mut Handle, device: i32) -> i32;
    pub safe fn cuCtxCreate_v2(context: &mut Handle, flags: u32, device: i32) -> i32;
    pub safe fn cuCtxGetCurrent(context: &mut Handle) -> i32;
    pub safe fn cuCtxPopCurrent_v2(context: &mut Handle) -> i32;
    pub safe fn cuMemAlloc_v2(address: &mut u64, len: usize) -> i32;
    pub safe fn cuStreamCreate(stream: &mut Handle, flags: u32) -> i32;
    pub safe fn cuDeviceGetAttribute(value: &mut u32, attribute: u32, device: i32) -> i32;
    pub fn cuModuleLoadData(module: &mut Handle, image: *const c_char) -> i32;
    pub fn cuModuleGetFunction(function: &mut Handle, module: Handle, name: *const c_char) -> i32;
    pub fn cuFuncSetAttribute(function: Handle, attribute: u32, value: u32) -> i32;
    pub fn cuModuleUnload(module: Handle) -> i32;
    pub fn cuLaunchKernel(
        function: Handle,
        blocks_x: u32,
        blocks_y: u32,
        blocks_z: u32,
        threads_x: u32,
        threads_y: u32,
        threads_z: u32,
        shared_bytes: u32,
        stream: Handle,
        parameters: *const *const u64,
        extra: Handle,
    ) -> i32;
    pub fn cuStreamSynchronize(stream: Handle) -> i32;
    pub fn cuCtxPushCurrent_v2(context: Handle) -> i32;
    pub fn cuCtxDestroy_v2(context: Handle) -> i32;
    pub fn cuDevicePrimaryCtxRelease_v2(device: i32) -> i32;
    pub fn cuMemFree_v2(address: u64) -> i32;
    pub fn cuMemcpyHtoDAsync_v2(to: u64, from: *const u8, len: usize, stream: Handle) -> i32;
    pub fn cuStreamDestroy_v2(stream: Handle) -> i32;
}

/// The calling thread's context, or null.
pub fn current_context() -> Handle {
    let mut context = std::ptr::null_mut();
    assert_eq!((cuInit(0), cuCtxGetCurrent(&mut context)), (0, 0));
    context
}

fn control(name: &CStr) -> *mut c_void {
    // SAFETY: null is `RTLD_DEFAULT`, and the name ends in a NUL.
    let address = unsafe { dlsym(std::ptr::null_mut(), name.as_ptr()) };
    assert!(!address.is_null(), "these tests need the mock driver: run them by scripts/with-mock");
    address
}

/// Sole use of the mock driver. When that ends, all must have been given back and no rule broken.
pub struct Mock {
    _turn: MutexGuard<'static, ()>,
}

impl Mock {
    pub fn take(settings: &str) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let mock = Self { _turn: TURN.lock().unwrap_or_else(PoisonError::into_inner) };
        mock.configure(settings);
        mock
    }

    /// Replaces the settings, and starts the counters afresh.
    pub fn configure(&self, settings: &str) {
        type Configure = unsafe extern "C" fn(*const c_char);
        let settings = CString::new(settings).unwrap();
        // SAFETY: that is the function's type, and it takes a C string.
        unsafe { std::mem::transmute::<*mut c_void, Configure>(control(c"mockConfigure"))(settings.as_ptr()) }
    }

    pub fn report(&self) -> Value {
        type Report = extern "C" fn() -> *const c_char;
        // SAFETY: that is the function's type, and it gives a C string that is never freed.
        let text = unsafe { CStr::from_ptr(std::mem::transmute::<*mut c_void, Report>(control(c"mockReport"))()) };
        serde_json::from_slice(text.to_bytes()).unwrap()
    }

    pub fn count(&self, counter: &str) -> u64 {
        self.report()[counter].as_u64().unwrap()
    }

    /// How often a function of the driver has been called.
    pub fn calls(&self, function: &str) -> u64 {
        self.report()["by_function"][function].as_u64().unwrap_or(0)
    }

    /// The objects that are alive, and the references to the context.
    pub fn held(&self) -> [u64; 2] {
        [self.count("objects"), self.count("retains")]
    }

    #[track_caller]
    pub fn assert_clean(&self, case: &str) {
        assert!(self.held() == [0, 0] && self.count("misuses") == 0, "{case}: {}", self.report());
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.assert_clean("at the end of the test");
            self.configure("");
            assert!(current_context().is_null(), "a context was left current");
        }
    }
}
