//! Sharing a process with other CUDA code, which here calls the driver itself.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::thread;
use std::time::Duration;

use hashgrove::{Device, Hash, Messages, Result};

use crate::{MIB, gpu};

type Handle = *mut c_void;

/// Calls a function of the driver, and insists that it succeeds.
///
/// It is looked up as the test runs, so that this binary also links against the mock driver.
macro_rules! driver {
    ($name:ident($($argument:expr => $type:ty),*)) => {
        // SAFETY: the types are those of `cuda.h`, and each pointer is live for as long as the call needs.
        unsafe {
            let symbol = dlsym(null_mut(), concat!(stringify!($name), "\0").as_ptr().cast());
            assert!(!symbol.is_null(), concat!("the driver has no ", stringify!($name)));
            let function = std::mem::transmute::<Handle, unsafe extern "C" fn($($type),*) -> i32>(symbol);
            assert_eq!(function($($argument),*), 0, stringify!($name));
        }
    };
}

unsafe extern "C" {
    fn dlsym(library: Handle, name: *const std::ffi::c_char) -> Handle;
}

fn current_context() -> Handle {
    let mut context = null_mut();
    driver!(cuCtxGetCurrent(&mut context => *mut Handle));
    context
}

#[test]
#[ignore = "needs a GPU"]
fn real_gpu_leaves_another_context_current() -> Result<()> {
    let (first, _turn) = gpu();
    let input = vec![7u8; 32 * MIB];
    assert!(current_context().is_null());
    let mut theirs = null_mut();
    let mut address = 0;
    driver!(cuCtxCreate_v2(&mut theirs => *mut Handle, 0 => u32, 0 => i32));
    driver!(cuMemAlloc_v2(&mut address => *mut u64, 4 => usize));
    driver!(cuMemsetD8_v2(address => u64, 9 => u8, 4 => usize));

    let second = Device::cuda(0)?;
    drop(first);
    assert_eq!(current_context(), theirs);
    let tree = second.commit(Hash::BLAKE3, Messages::fixed(&input, 1024))?;
    assert!(second.tree(Hash::RP64_256, &[u64::MAX; 8]).is_err());
    assert_eq!(current_context(), theirs);
    drop(second);
    assert!(tree.level(0)? == blake3::hash(&[7; 1024]).as_bytes().repeat(input.len() / 1024));
    drop(tree);
    assert_eq!(current_context(), theirs);

    let mut word = [0u8; 4];
    driver!(cuMemcpyDtoH_v2(word.as_mut_ptr() => *mut u8, address => u64, 4 => usize));
    assert_eq!(word, [9; 4]);
    driver!(cuCtxDestroy_v2(theirs => Handle));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn real_gpu_waits_for_the_owner_of_borrowed_memory() -> Result<()> {
    const LEN: usize = 8 * MIB;
    const NON_BLOCKING: u32 = 1;
    extern "C" fn stall(_: Handle) {
        thread::sleep(Duration::from_millis(300));
    }

    let (gpu, _turn) = gpu();
    let mut primary = null_mut();
    let mut stream = null_mut();
    let mut address = 0;
    driver!(cuDevicePrimaryCtxRetain(&mut primary => *mut Handle, 0 => i32));
    driver!(cuCtxPushCurrent_v2(primary => Handle));
    driver!(cuStreamCreate(&mut stream => *mut Handle, NON_BLOCKING => u32));
    driver!(cuMemAlloc_v2(&mut address => *mut u64, LEN => usize));
    // Loading a module waits for the whole card, so only the later turns put the ordering to the test.
    for byte in 1..=3 {
        driver!(cuLaunchHostFunc(stream => Handle, stall => extern "C" fn(Handle), null_mut() => Handle));
        driver!(cuMemsetD8Async(address => u64, byte => u8, LEN => usize, stream => Handle));
        // SAFETY: the memory and the stream are the primary context's, and nothing more is queued
        // until the buffer has been dropped.
        let buffer = unsafe { gpu.borrow(address, LEN, stream) }?;
        let root = gpu.commit(Hash::SHA256, Messages::fixed(&buffer, 512))?.root();
        assert_eq!(root, Device::cpu().commit(Hash::SHA256, Messages::fixed(&vec![byte; LEN], 512))?.root());
    }
    drop(gpu);
    assert_eq!(current_context(), primary);
    // This fails if the memory was freed, or the context reset, behind its owner's back.
    driver!(cuMemFree_v2(address => u64));
    driver!(cuStreamDestroy_v2(stream => Handle));
    driver!(cuCtxPopCurrent_v2(&mut primary => *mut Handle));
    driver!(cuDevicePrimaryCtxRelease_v2(0 => i32));
    Ok(())
}
