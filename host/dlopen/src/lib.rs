//! Lets a program that uses hashgrove's `cuda` feature start on a machine with no NVIDIA driver.
//!
//! ```
//! use hashgrove_dlopen as _;
//! ```
//!
//! That line is the whole interface. `docs/install.md` in the `hashgrove` package has the full recipe, which also
//! builds without a CUDA toolkit.
//!
//! hashgrove uses cust, which links `libcuda.so.1`, and a program whose library is missing dies before `main`. This
//! crate defines every driver function that hashgrove calls, so the linker drops the library. Each function opens the
//! driver on first use and forwards to it. Without a driver it returns error 302, and `Device::auto` uses the CPU.
//!
//! Only a program should link this crate, never a library: the definitions apply to all code in the program, and may
//! exist only once in it. The crate is empty on systems other than Linux.

#![cfg(target_os = "linux")]
#![allow(non_snake_case, reason = "the driver's names")]

use std::ffi::c_void;
use std::sync::LazyLock;

use libloading::Library;

/// `CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND`, which hashgrove reports as a missing driver.
const NO_DRIVER: i32 = 302;
/// `CUDA_ERROR_NOT_FOUND`, for a function that the driver lacks.
const NO_FUNCTION: i32 = 500;

/// Any pointer or handle. The forwarders pass it on without reading through it.
type Pointer = *mut c_void;

/// The driver, if there is one. It is never closed, so pointers to its functions stay valid.
static DRIVER: LazyLock<Option<Library>> = LazyLock::new(|| {
    // SAFETY: this runs the driver's initialisers, as linking to it would have done.
    unsafe { Library::new("libcuda.so.1") }.ok()
});

macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> i32 {
            type Function = unsafe extern "C" fn($($type),*) -> i32;
            static FUNCTION: LazyLock<Result<Function, i32>> = LazyLock::new(|| {
                let driver = DRIVER.as_ref().ok_or(NO_DRIVER)?;
                // SAFETY: the signatures below follow `cuda.h`.
                unsafe { driver.get::<Function>(stringify!($name)) }.map(|symbol| *symbol).map_err(|_| NO_FUNCTION)
            });
            match *FUNCTION {
                // SAFETY: the caller meets the requirements of the driver's function.
                Ok(function) => unsafe { function($($argument),*) },
                Err(code) => code,
            }
        }
    )*};
}

// If the library calls a function that is missing here, the program needs `libcuda` again. `tests/faults` checks that.
forward! {
    cuInit(flags: u32);
    cuDriverGetVersion(version: Pointer);
    cuDeviceGetCount(count: Pointer);
    cuDeviceGet(device: Pointer, ordinal: i32);
    cuDeviceGetName(name: Pointer, room: i32, device: i32);
    cuDeviceTotalMem_v2(bytes: Pointer, device: i32);
    cuDeviceGetUuid(uuid: Pointer, device: i32);
    cuDeviceGetAttribute(value: Pointer, attribute: u32, device: i32);
    cuDevicePrimaryCtxGetState(device: i32, flags: Pointer, is_active: Pointer);
    cuDevicePrimaryCtxRetain(context: Pointer, device: i32);
    cuDevicePrimaryCtxRelease_v2(device: i32);
    cuCtxPushCurrent_v2(context: Pointer);
    cuCtxPopCurrent_v2(context: Pointer);

    cuMemGetInfo_v2(free: Pointer, total: Pointer);
    cuMemAlloc_v2(address: Pointer, len: usize);
    cuMemFree_v2(address: u64);
    cuMemHostAlloc(pointer: Pointer, len: usize, flags: u32);
    cuMemFreeHost(pointer: Pointer);
    cuMemsetD8Async(to: u64, byte: u8, len: usize, stream: Pointer);
    cuMemcpyHtoDAsync_v2(to: u64, from: Pointer, len: usize, stream: Pointer);
    cuMemcpy2DAsync_v2(copy: Pointer, stream: Pointer);
    cuMemcpyDtoHAsync_v2(to: Pointer, from: u64, len: usize, stream: Pointer);
    cuMemcpyDtoDAsync_v2(to: u64, from: u64, len: usize, stream: Pointer);

    cuStreamCreate(stream: Pointer, flags: u32);
    cuStreamDestroy_v2(stream: Pointer);
    cuStreamSynchronize(stream: Pointer);
    cuStreamWaitEvent(stream: Pointer, event: Pointer, flags: u32);
    cuEventCreate(event: Pointer, flags: u32);
    cuEventDestroy_v2(event: Pointer);
    cuEventRecord(event: Pointer, stream: Pointer);
    cuEventSynchronize(event: Pointer);
    cuEventElapsedTime(milliseconds: Pointer, start: Pointer, end: Pointer);

    cuModuleLoadDataEx(module: Pointer, image: Pointer, count: u32, options: Pointer, values: Pointer);
    cuLinkCreate_v2(count: u32, options: Pointer, values: Pointer, linker: Pointer);
    cuLinkAddData_v2(
        linker: Pointer, kind: u32, data: Pointer, len: usize, name: Pointer, count: u32, options: Pointer, values: Pointer
    );
    cuLinkComplete(linker: Pointer, cubin: Pointer, len: Pointer);
    cuLinkDestroy(linker: Pointer);
    cuModuleUnload(module: Pointer);
    cuModuleGetFunction(function: Pointer, module: Pointer, name: Pointer);
    cuFuncGetAttribute(value: Pointer, attribute: u32, function: Pointer);
    cuFuncSetAttribute(function: Pointer, attribute: u32, value: i32);
    cuLaunchKernel(
        function: Pointer, blocks_x: u32, blocks_y: u32, blocks_z: u32, threads_x: u32, threads_y: u32, threads_z: u32,
        shared_bytes: u32, stream: Pointer, parameters: Pointer, extra: Pointer
    );
}
