//! The embedded kernels, loaded a module at a time.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cust::function::FunctionAttribute;
use hashgrove_kernels::registry::Module;

use super::driver::{self, Context, During, Handle, InContext, call};
use crate::types::error::require;
use crate::{Error, Result};

/// The shared memory that a block may have on any card, without opting in to more.
const DEFAULT_SHARED_BYTES: u32 = 48 << 10;

/// One module as `build.rs` embeds it.
pub struct Image {
    name: &'static str,
    deflated_ptx: &'static [u8],
    /// Each with the compute capability it was assembled for, such as 90.
    cubins: &'static [(u32, &'static [u8])],
}

include!(concat!(env!("OUT_DIR"), "/images.rs"));

impl Image {
    /// The best cubin for a card. One runs on later cards of the same major version.
    fn cubin(&self, arch: u32) -> Option<&'static [u8]> {
        let fitting = self.cubins.iter().filter(|(built, _)| built / 10 == arch / 10 && *built <= arch);
        fitting.max_by_key(|(built, _)| built).map(|(_, cubin)| *cubin)
    }

    fn ptx(&self) -> String {
        let ptx = miniz_oxide::inflate::decompress_to_vec(self.deflated_ptx).expect("`build.rs` deflated this");
        String::from_utf8(ptx).expect("`build.rs` read the PTX as text")
    }
}

pub fn has_cubins(arch: u32) -> bool {
    IMAGES.iter().all(|image| image.cubin(arch).is_some())
}

/// A kernel on a card.
pub struct Kernel {
    pub handle: Handle,
    pub max_threads: u32,
    /// The most shared memory that the card gives a block.
    max_shared_bytes: u32,
    /// Whether the driver has been told that the kernel may use all of that.
    has_opted_in: AtomicBool,
    _module: Arc<InContext<cust::module::Module>>,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Kernel {}
// SAFETY: as above.
unsafe impl Sync for Kernel {}

impl Kernel {
    /// Lets a launch have `bytes` of shared memory for each block.
    ///
    /// It opts in to the card's limit, not to `bytes`, so that one thread never lowers what another relies on.
    pub fn allow_shared(&self, bytes: u32) -> Result<()> {
        const MAX_DYNAMIC_SHARED_SIZE_BYTES: u32 = 8;
        let most = self.max_shared_bytes;
        require!(
            bytes <= most,
            "this GPU gives a block at most {most} bytes of shared memory, and a kernel needs {bytes}"
        );
        if bytes > DEFAULT_SHARED_BYTES && !self.has_opted_in.load(Ordering::Acquire) {
            // SAFETY: the kernel keeps its module loaded.
            unsafe { call!(cuFuncSetAttribute(self.handle, MAX_DYNAMIC_SHARED_SIZE_BYTES, most as i32)) }?;
            self.has_opted_in.store(true, Ordering::Release);
        }
        Ok(())
    }
}

/// The kernels whose code is in one module, on a card.
pub struct Loaded(Vec<(&'static str, Arc<Kernel>)>);

impl Loaded {
    /// Loads the cubin if there is one that the driver takes, and otherwise has it compile the PTX.
    pub fn new(context: &Arc<Context>, module: &Module, arch: u32, max_shared_bytes: u32) -> Result<Self> {
        let _span = tracing::info_span!("load", module = module.name).entered();
        let image = IMAGES.iter().find(|image| image.name == module.name).ok_or_else(|| missing(module.name))?;
        let loaded = match image.cubin(arch).map(|cubin| cust::module::Module::from_cubin(cubin, &[])) {
            Some(Ok(loaded)) => loaded,
            _ => {
                let ptx = image.ptx();
                cust::module::Module::from_ptx(&ptx, &[]).during("cuModuleLoadDataEx").map_err(|e| diagnose(&ptx, e))?
            }
        };
        let loaded = Arc::new(InContext::new(context, loaded));
        let kernel = |name| {
            let function = loaded.get_function(format!("{}_{name}", module.constant)).during("cuModuleGetFunction")?;
            let max_threads =
                function.get_attribute(FunctionAttribute::MaxThreadsPerBlock).during("cuFuncGetAttribute")?;
            let kernel = Kernel {
                handle: function.to_raw().cast(),
                max_threads: max_threads as u32,
                max_shared_bytes,
                has_opted_in: AtomicBool::new(false),
                _module: loaded.clone(),
            };
            Ok((name, Arc::new(kernel)))
        };
        module.own_kernels().map(kernel).collect::<Result<_>>().map(Self)
    }

    pub fn kernel(&self, name: &str) -> Result<Arc<Kernel>> {
        let (_, kernel) = self.0.iter().find(|(known, _)| *known == name).ok_or_else(|| missing(name))?;
        Ok(kernel.clone())
    }
}

fn missing(name: &str) -> Error {
    Error::Invalid(format!("this build has no GPU code for `{name}`; use the CPU"))
}

/// Loads the PTX once more, directly, for the exact code and the compiler's log.
fn diagnose(ptx: &str, error: Error) -> Error {
    const ERROR_LOG_BUFFER: u32 = 5;
    const ERROR_LOG_BUFFER_SIZE: u32 = 6;
    let ptx = [ptx, "\0"].concat();
    let mut log = [0u8; 512];
    let mut module = null_mut();
    let mut options = [ERROR_LOG_BUFFER, ERROR_LOG_BUFFER_SIZE];
    let mut values = [log.as_mut_ptr().cast::<c_void>(), std::ptr::without_provenance_mut(log.len())];
    // SAFETY: the image ends in a NUL, and the options name the log and its size.
    let code = unsafe {
        driver::cuModuleLoadDataEx(&mut module, ptx.as_ptr().cast(), 2, options.as_mut_ptr(), values.as_mut_ptr())
    };
    if code == 0 {
        // SAFETY: the module was just loaded, and nothing has used it.
        unsafe { driver::cuModuleUnload(module) };
        return error;
    }
    let log = String::from_utf8_lossy(&log).trim_end_matches('\0').trim().replace('\n', "; ");
    Error::Driver { call: "cuModuleLoadDataEx", code, log }
}
