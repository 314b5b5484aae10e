//! What the driver's `CUresult` codes mean.

use crate::{Error, Result};

pub const OUT_OF_MEMORY: i32 = 2;

/// The result of a call that returned `code`.
pub fn check(call: &'static str, code: i32) -> Result<()> {
    if code == 0 { Ok(()) } else { Err(failure(call, code, String::new())) }
}

/// The error of a call that returned `code`, and printed `log`.
pub fn failure(call: &'static str, code: i32, log: String) -> Error {
    Error::Driver { call, code, explanation: explain(code), log, is_recoverable: code == OUT_OF_MEMORY }
}

/// Marks an error from loading or setting up a kernel. It leaves the card sound, unless it reports an earlier fault.
pub fn while_loading(mut error: Error) -> Error {
    if let Error::Driver { code, is_recoverable, .. } = &mut error {
        *is_recoverable = !is_sticky(*code);
    }
    error
}

/// Whether a `CUresult` ruins the context. After these, the driver's manual says to restart the process.
pub fn is_sticky(code: i32) -> bool {
    matches!(code, 214 | 226 | 700 | 702 | 709 | 710 | 714..=719 | 721 | 810 | 911)
}

/// The cause and remedy of a `CUresult`.
fn explain(code: i32) -> &'static str {
    match code {
        2 => "memory ran out; free some on the GPU or the host",
        34 => {
            "libcuda.so.1 is the toolkit's stub; take the stubs folder off LD_LIBRARY_PATH and install the NVIDIA driver"
        }
        35 | 36 | 222 => "the driver is too old; update the NVIDIA driver",
        46 => "the GPU is busy or reserved by another process; wait, or choose another device",
        100 => "the driver finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES, and give a container --gpus all",
        101 => "there is no such GPU; nvidia-smi lists them",
        209 | 218 => "the driver cannot run these kernels on this GPU; update the NVIDIA driver",
        214 => "the GPU's memory is faulty; check nvidia-smi -q, and restart the process",
        221 => "the driver's PTX compiler is missing; install libnvidia-ptxjitcompiler, or build with ptxas on PATH",
        223 => "PTX compilation is turned off; unset CUDA_DISABLE_PTX_JIT, or build with ptxas on PATH",
        302 => "there is no NVIDIA driver (libcuda.so.1); install it, and give a container --gpus all",
        500 => "the driver lacks a function or kernel; update the NVIDIA driver",
        700 | 716 => "a kernel reached a bad address; check any device pointer passed in, and restart the process",
        702 => {
            "a kernel ran past the display's watchdog; use smaller input or a GPU without a display, and restart the process"
        }
        802 => "the system is not ready; start nvidia-fabricmanager",
        803 | 804 => {
            "libcuda does not match the kernel's driver; reboot after a driver update, or remove the compat library"
        }
        _ if is_sticky(code) => "a fault has ruined the CUDA context; check nvidia-smi -q, and restart the process",
        _ => "see CUresult in the CUDA driver manual, and check nvidia-smi",
    }
}
