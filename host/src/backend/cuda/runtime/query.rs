//! Asking the driver about its cards. None of this needs a context, so it cannot meet an earlier kernel's fault.

use std::ffi::c_uint;

use cust::device::{Device, DeviceAttribute};

use super::card::Card;
use super::codes::{self, check};
use super::{images, link};
use crate::{Error, GpuInfo, Result};

/// The oldest compute capability that the PTX runs on.
const OLDEST: (u32, u32) = (7, 0);
/// A device attribute that cust lacks.
const MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: u32 = 97;

type Uuid = [u8; 16];

unsafe extern "C" {
    safe fn cuInit(flags: c_uint) -> i32;
    safe fn cuDriverGetVersion(version: &mut u32) -> i32;
    safe fn cuDeviceGet(device: &mut i32, ordinal: u32) -> i32;
    safe fn cuDeviceGetAttribute(value: &mut u32, attribute: c_uint, device: i32) -> i32;
    safe fn cuDeviceGetUuid(uuid: &mut Uuid, device: i32) -> i32;
    safe fn cuDevicePrimaryCtxGetState(device: i32, flags: &mut c_uint, is_active: &mut i32) -> i32;
}

/// Turns cust's error, whose `Display` can panic, into ours.
fn during<T>(call: &'static str, result: cust::error::CudaResult<T>) -> Result<T> {
    result.map_err(|error| codes::failure(call, error as i32, String::new()))
}

pub fn count() -> Result<u32> {
    check("cuInit", cuInit(0))?;
    during("cuDeviceGetCount", Device::num_devices())
}

/// See [`crate::Device::is_gpu_in_use`]. Before anyone has called `cuInit`, the first call fails.
pub fn is_in_use(ordinal: u32) -> bool {
    let mut device = 0;
    let mut is_active = 0;
    cuDeviceGet(&mut device, ordinal) == 0
        && cuDevicePrimaryCtxGetState(device, &mut 0, &mut is_active) == 0
        && is_active != 0
}

/// Starts the driver, and describes a card that the kernels can run on.
pub fn card(ordinal: u32) -> Result<Card> {
    let count = count()?;
    if ordinal >= count {
        return Err(Error::NoGpu(format!("there is no GPU {ordinal}: the driver sees {count}, numbered from 0")));
    }
    let device = during("cuDeviceGet", Device::get_device(ordinal))?;
    let attribute = |which| during("cuDeviceGetAttribute", device.get_attribute(which)).map(|number| number as u32);
    let name = during("cuDeviceGetName", device.name())?;
    let major = attribute(DeviceAttribute::ComputeCapabilityMajor)?;
    let minor = attribute(DeviceAttribute::ComputeCapabilityMinor)?;
    if (major, minor) < OLDEST {
        return Err(Error::NoGpu(format!(
            "{name} has compute capability {major}.{minor}, and the kernels need 7.0; use the CPU"
        )));
    }
    let mut version = 0;
    check("cuDriverGetVersion", cuDriverGetVersion(&mut version))?;
    let mut shared_bytes = 0;
    check(
        "cuDeviceGetAttribute",
        cuDeviceGetAttribute(&mut shared_bytes, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device.as_raw()),
    )?;
    let info = GpuInfo {
        name,
        ordinal,
        uuid: uuid(device.as_raw())?,
        pci_address: format!(
            "{:04x}:{:02x}:{:02x}.0",
            attribute(DeviceAttribute::PciDomainId)?,
            attribute(DeviceAttribute::PciBusId)?,
            attribute(DeviceAttribute::PciDeviceId)?
        ),
        compute_capability: (major, minor),
        multiprocessors: attribute(DeviceAttribute::MultiprocessorCount)?,
        clock_khz: attribute(DeviceAttribute::ClockRate)?,
        // The clock is in kHz, the width is in bits, and there are two transfers in each cycle.
        memory_bytes_per_second: 250
            * u64::from(attribute(DeviceAttribute::MemoryClockRate)?)
            * u64::from(attribute(DeviceAttribute::GlobalMemoryBusWidth)?),
        total_memory: during("cuDeviceTotalMem_v2", device.total_memory())? as u64,
        free_memory: 0,
        driver_version: (version / 1000, version % 1000 / 10),
        has_cubins: images::has_cubins(10 * major + minor),
        ptx_fingerprint: images::FINGERPRINT,
    };
    let double_slowdown = attribute(DeviceAttribute::SingleToDoublePrecisionPerfRatio)?;
    Ok(Card { device: device.as_raw(), capacity: link::capacity(&info), info, shared_bytes, double_slowdown })
}

/// The UUID as `nvidia-smi -L` prints it.
fn uuid(device: i32) -> Result<String> {
    let mut of_card = Uuid::default();
    check("cuDeviceGetUuid", cuDeviceGetUuid(&mut of_card, device))?;
    let own = own_uuid(device).unwrap_or(of_card);
    let kind = if own == of_card { "GPU" } else { "MIG" };
    Ok(format!("{kind}-{}", [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex::encode(&own[part])).join("-")))
}

/// The UUID that tells the slices of a MIG card apart. Its function came with driver 470, and a program that linked to
/// it would not start on an older one, so it is looked up.
#[cfg(target_os = "linux")]
fn own_uuid(device: i32) -> Option<Uuid> {
    use std::ffi::{c_char, c_void};
    use std::ptr::NonNull;

    const RTLD_LAZY: i32 = 1;
    const RTLD_NOLOAD: i32 = 4;
    type Function = extern "C" fn(&mut Uuid, i32) -> i32;
    unsafe extern "C" {
        fn dlopen(file: *const c_char, flags: i32) -> Option<NonNull<c_void>>;
        fn dlsym(library: NonNull<c_void>, name: *const c_char) -> Option<Function>;
    }
    // SAFETY: the names end in a NUL, and the function's type follows `cuda.h`. The driver is never unloaded.
    let function = unsafe {
        let driver = dlopen(c"libcuda.so.1".as_ptr(), RTLD_LAZY | RTLD_NOLOAD)?;
        dlsym(driver, c"cuDeviceGetUuid_v2".as_ptr())?
    };
    let mut uuid = Uuid::default();
    (function(&mut uuid, device) == 0).then_some(uuid)
}

/// Only Linux has MIG.
#[cfg(not(target_os = "linux"))]
fn own_uuid(_device: i32) -> Option<Uuid> {
    None
}
