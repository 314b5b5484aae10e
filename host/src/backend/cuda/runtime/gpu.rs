//! One card, and what is kept on it between jobs.

use std::collections::hash_map::{Entry, HashMap};
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

use cust::device::{Device, DeviceAttribute};
use hashgrove_kernels::registry::Module;

use super::codes::while_loading;
use super::driver::{Context, During, call};
use super::job::StreamSlot;
use super::link;
use super::memory::{Allocation, MemoryPool};
use super::module::{self, Kernel, Loaded};
use super::staging::StagingRing;
use super::tables::Tables;
use crate::backend::{Capacity, Choices};
use crate::util::lock;
use crate::{Error, GpuInfo, Result};

/// The oldest compute capability that the PTX runs on.
const OLDEST: (u32, u32) = (7, 0);
/// A device attribute that cust lacks.
const MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: u32 = 97;

pub struct Gpu {
    info: GpuInfo,
    capacity: Capacity,
    shared_bytes: u32,
    choices: Mutex<Choices>,
    modules: Mutex<HashMap<&'static str, Loaded>>,
    pub(super) tables: Mutex<Tables>,
    /// Streams that no job is using.
    pub(super) slots: Mutex<Vec<StreamSlot>>,
    /// Staging rings that no transfer is using.
    pub(super) staging_rings: Mutex<Vec<StagingRing>>,
    pub(super) pool: Arc<MemoryPool>,
    pub(super) context: Arc<Context>,
}

impl Gpu {
    pub fn count() -> Result<u32> {
        // SAFETY: it takes no pointers.
        unsafe { call!(cuInit(0)) }?;
        Device::num_devices().during("cuDeviceGetCount")
    }

    /// See [`crate::Device::is_gpu_in_use`]. Before anyone has called `cuInit`, the first call fails.
    pub fn is_in_use(ordinal: u32) -> bool {
        let mut device = 0;
        let mut is_active = 0;
        // SAFETY: the calls write one number and two.
        let asked = unsafe {
            call!(cuDeviceGet(&mut device, ordinal))
                .and_then(|()| call!(cuDevicePrimaryCtxGetState(device, &mut 0, &mut is_active)))
        };
        asked.is_ok() && is_active != 0
    }

    pub fn open(ordinal: u32) -> Result<Self> {
        let _span = tracing::info_span!("open", ordinal).entered();
        let count = Self::count()?;
        if ordinal >= count {
            return Err(Error::NoGpu(format!("there is no GPU {ordinal}: the driver sees {count}, numbered from 0")));
        }
        let device = Device::get_device(ordinal).during("cuDeviceGet")?;
        let attribute = |which| device.get_attribute(which).during("cuDeviceGetAttribute").map(|number| number as u32);
        let name = device.name().during("cuDeviceGetName")?;
        let major = attribute(DeviceAttribute::ComputeCapabilityMajor)?;
        let minor = attribute(DeviceAttribute::ComputeCapabilityMinor)?;
        if (major, minor) < OLDEST {
            return Err(Error::NoGpu(format!(
                "{name} has compute capability {major}.{minor}, and the kernels need 7.0; use the CPU"
            )));
        }
        let mut version = 0;
        let mut shared_bytes = 0;
        let mut uuid = [0; 16];
        // SAFETY: the call writes one number.
        unsafe { call!(cuDriverGetVersion(&mut version)) }?;
        // SAFETY: as above.
        unsafe { call!(cuDeviceGetAttribute(&mut shared_bytes, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device.as_raw())) }?;
        // SAFETY: the call writes 16 bytes.
        unsafe { call!(cuDeviceGetUuid(&mut uuid, device.as_raw())) }?;
        let info = GpuInfo {
            name,
            ordinal,
            uuid: format!("GPU-{}", [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex::encode(&uuid[part])).join("-")),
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
            total_memory: 0,
            free_memory: 0,
            driver_version: (version as u32 / 1000, version as u32 % 1000 / 10),
            has_cubins: module::has_cubins(10 * major + minor),
            ptx_fingerprint: module::FINGERPRINT,
        };
        // Doubles pay where they run at half the rate of singles. They do so on a V100 or an A100 too, but there that
        // is only half the rate of an integer pipe.
        let uses_doubles = major >= 9 && attribute(DeviceAttribute::SingleToDoublePrecisionPerfRatio)? <= 2;
        let context = Context::retain(device.as_raw())?;
        let (modules, tables, slots, staging_rings) = Default::default();
        Ok(Self {
            capacity: link::capacity(&info),
            info,
            shared_bytes,
            choices: Mutex::new(Choices { shared_bytes, uses_doubles, uses_teams: true }),
            modules,
            tables,
            slots,
            staging_rings,
            pool: MemoryPool::new(&context),
            context,
        })
    }

    pub fn info(&self) -> Result<GpuInfo> {
        let (free_memory, total_memory) = self.context.with(|| self.pool.usage())?;
        Ok(GpuInfo { free_memory, total_memory, ..self.info.clone() })
    }

    pub fn multiprocessors(&self) -> u32 {
        self.info.multiprocessors
    }

    pub fn capacity(&self) -> Capacity {
        self.capacity
    }

    pub fn choices(&self) -> Choices {
        *lock(&self.choices)
    }

    /// Runs `work` with the launches that another card would get.
    pub fn with_choices<T>(&self, change: impl FnOnce(&mut Choices), work: impl FnOnce() -> T) -> T {
        let before = self.choices();
        change(&mut lock(&self.choices));
        let result = work();
        *lock(&self.choices) = before;
        result
    }

    /// See [`crate::Device::keep_memory`] and [`crate::Device::limit_memory`].
    pub fn set_memory_limits(&self, kept: usize, all: usize) {
        self.pool.set_limits(kept, all);
    }

    /// See [`crate::Device::check_memory`].
    pub fn available_memory(&self) -> Result<u64> {
        let tables = lock(&self.tables).len_bytes();
        self.context.with(|| self.pool.available_bytes(tables))
    }

    /// See [`crate::Device::take_peak_memory`].
    pub fn take_peak_memory(&self) -> u64 {
        self.pool.take_peak() as u64
    }

    /// # Safety
    ///
    /// As for [`crate::Device::borrow`].
    pub unsafe fn borrow(&self, address: u64, len: usize, stream: *mut c_void) -> Result<Allocation> {
        // SAFETY: the caller's promise is the one that this asks for.
        self.context.with(|| unsafe { self.pool.borrow(address, len, stream) })
    }

    /// Loads the modules that hold these kernels, ahead of their first launch.
    #[cfg(feature = "formats")]
    pub fn load(&self, kernels: &[(&Module, &str)]) -> Result<()> {
        self.context.with(|| kernels.iter().try_for_each(|(module, name)| self.kernel(module, name).map(drop)))
    }

    /// The twin of `module` in doubles, if this card uses it.
    pub fn twin_of(&self, module: &Module) -> Option<&'static Module> {
        module.in_doubles().filter(|_| self.choices().uses_doubles)
    }

    /// A kernel that `module` offers, or its twin in doubles. The module that holds its code is loaded on first use.
    pub fn kernel(&self, module: &Module, name: &str) -> Result<Arc<Kernel>> {
        let module = self.twin_of(module).filter(|twin| twin.kernels.contains(&name)).unwrap_or(module);
        let holder = module.shared(name).unwrap_or(module);
        let (major, minor) = self.info.compute_capability;
        match lock(&self.modules).entry(holder.name) {
            Entry::Occupied(loaded) => loaded.get().kernel(name),
            Entry::Vacant(place) => {
                let loaded = Loaded::new(&self.context, holder, 10 * major + minor, self.shared_bytes);
                place.insert(loaded.map_err(while_loading)?).kernel(name)
            }
        }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        let _current = self.context.report(self.context.enter());
        lock(&self.slots).clear();
        lock(&self.staging_rings).clear();
    }
}
