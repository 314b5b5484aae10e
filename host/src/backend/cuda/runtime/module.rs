//! Kernels, loaded a module at a time.

use std::ffi::{CString, c_void};
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hashgrove_kernels::registry::Module;

use super::codes::{self, while_loading};
use super::driver::{self, Context, Handle, call};
use super::images;
use crate::types::error::require_support;
use crate::{Error, Result};

/// The shared memory that a block may have on any card, without opting in to more.
const DEFAULT_SHARED_BYTES: u32 = 48 << 10;

/// A kernel on a card.
pub struct Kernel {
    pub handle: Handle,
    pub max_threads: u32,
    /// The most shared memory that the card gives a block.
    max_shared_bytes: u32,
    /// Whether the driver has been told that the kernel may use all of `max_shared_bytes`.
    has_opted_in: AtomicBool,
    _code: Arc<Code>,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Kernel {}
// SAFETY: as above.
unsafe impl Sync for Kernel {}

impl Kernel {
    /// What a dry run plans its launches with. It has no code.
    pub fn dry(context: &Arc<Context>, max_shared_bytes: u32) -> Self {
        let code = Arc::new(Code { handle: null_mut(), context: context.clone() });
        Self { handle: null_mut(), max_threads: 1024, max_shared_bytes, has_opted_in: true.into(), _code: code }
    }

    /// Has the driver compile `ptx`, whose only kernel uses no shared memory.
    ///
    /// It goes through the driver's linker, because loading PTX holds up every launch of the context until it is compiled.
    pub fn compile(context: &Arc<Context>, ptx: String, symbol: &str, most_registers: usize) -> Result<Self> {
        Code::load(context, link(ptx.into(), most_registers)?)?.kernel(symbol, 0)
    }

    /// Lets a launch have `bytes` of shared memory for each block.
    ///
    /// It opts in to the card's limit, not to `bytes`, so that one thread never lowers what another relies on.
    pub fn allow_shared(&self, bytes: u32) -> Result<()> {
        const MAX_DYNAMIC_SHARED_SIZE_BYTES: u32 = 8;
        let most = self.max_shared_bytes;
        require_support!(
            bytes <= most,
            "this GPU gives a block at most {most} bytes of shared memory, and a kernel needs {bytes}"
        );
        if bytes > DEFAULT_SHARED_BYTES && !self.has_opted_in.load(Ordering::Acquire) {
            // SAFETY: the kernel keeps its module loaded.
            unsafe { call!(cuFuncSetAttribute(self.handle, MAX_DYNAMIC_SHARED_SIZE_BYTES, most as i32)) }
                .map_err(while_loading)?;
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
        let code = match images::cubin(module.name, arch).map(|cubin| Code::load(context, cubin)) {
            Some(Ok(code)) => code,
            _ => Code::load(context, images::ptx(module.name).ok_or_else(|| missing(module.name))?)?,
        };
        let kernel =
            |name| Ok((name, Arc::new(code.kernel(&format!("{}_{name}", module.constant), max_shared_bytes)?)));
        module.own_kernels().map(kernel).collect::<Result<_>>().map(Self)
    }

    pub fn kernel(&self, name: &str) -> Result<Arc<Kernel>> {
        let (_, kernel) = self.0.iter().find(|(known, _)| *known == name).ok_or_else(|| missing(name))?;
        Ok(kernel.clone())
    }
}

pub fn missing(name: &str) -> Error {
    Error::Unsupported(format!("this build has no GPU code for `{name}`; use the CPU"))
}

/// Calls the driver's compiler with the options that give it a log, which goes into any error, and then with `more`.
fn with_log(
    function: &'static str,
    more: &[(u32, usize)],
    call: impl FnOnce(u32, *mut u32, *mut *mut c_void) -> i32,
) -> Result<()> {
    const ERROR_LOG_BUFFER: u32 = 5;
    const ERROR_LOG_BUFFER_SIZE: u32 = 6;
    let mut log = [0u8; 512];
    let mut options = vec![ERROR_LOG_BUFFER, ERROR_LOG_BUFFER_SIZE];
    let mut values = vec![log.as_mut_ptr().cast::<c_void>(), std::ptr::without_provenance_mut(log.len())];
    options.extend(more.iter().map(|&(option, _)| option));
    values.extend(more.iter().map(|&(_, value)| std::ptr::without_provenance_mut(value)));
    let code = call(options.len() as u32, options.as_mut_ptr(), values.as_mut_ptr());
    if code == 0 {
        return Ok(());
    }
    let log = String::from_utf8_lossy(&log).trim_end_matches('\0').trim().replace('\n', "; ");
    Err(codes::failure(function, code, log))
}

/// The cubin of some PTX, for the current context.
fn link(mut ptx: Vec<u8>, most_registers: usize) -> Result<Vec<u8>> {
    const INPUT_PTX: u32 = 1;
    const MAX_REGISTERS: u32 = 0;
    ptx.push(0);
    let mut copy = Vec::new();
    // SAFETY: the PTX is whole and ends in a NUL. The log outlives the linker, and the cubin is copied before that is destroyed.
    with_log("cuLinkAddData", &[(MAX_REGISTERS, most_registers)], |count, options, values| unsafe {
        let mut linker = null_mut();
        let mut code = driver::cuLinkCreate_v2(count, options, values, &mut linker);
        if code != 0 {
            return code;
        }
        let mut cubin = null_mut();
        let mut len = 0;
        let name = c"constraints".as_ptr();
        code = driver::cuLinkAddData_v2(
            linker,
            INPUT_PTX,
            ptx.as_mut_ptr().cast(),
            ptx.len(),
            name,
            0,
            null_mut(),
            null_mut(),
        );
        if code == 0 {
            code = driver::cuLinkComplete(linker, &mut cubin, &mut len);
        }
        if code == 0 {
            copy.extend_from_slice(std::slice::from_raw_parts(cubin.cast(), len));
        }
        driver::cuLinkDestroy(linker);
        code
    })?;
    Ok(copy)
}

/// A module that the driver has loaded.
struct Code {
    handle: Handle,
    context: Arc<Context>,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Code {}
// SAFETY: as above.
unsafe impl Sync for Code {}

impl Code {
    /// Loads an embedded cubin, or PTX. An error has the log of the driver's compiler.
    fn load(context: &Arc<Context>, mut image: Vec<u8>) -> Result<Arc<Self>> {
        image.push(0);
        let mut handle = null_mut();
        // SAFETY: the image is whole and ends in a NUL, and the options name the log and its size.
        with_log("cuModuleLoadDataEx", &[], |count, options, values| unsafe {
            driver::cuModuleLoadDataEx(&mut handle, image.as_ptr().cast(), count, options, values)
        })?;
        Ok(Arc::new(Self { handle, context: context.clone() }))
    }

    fn kernel(self: &Arc<Self>, symbol: &str, max_shared_bytes: u32) -> Result<Kernel> {
        const MAX_THREADS_PER_BLOCK: u32 = 0;
        let symbol = CString::new(symbol).expect("a kernel's name has no NUL");
        let mut handle = null_mut();
        let mut max_threads = 0;
        // SAFETY: the module is loaded, the name ends in a NUL, and each call writes one value.
        unsafe {
            call!(cuModuleGetFunction(&mut handle, self.handle, symbol.as_ptr()))?;
            call!(cuFuncGetAttribute(&mut max_threads, MAX_THREADS_PER_BLOCK, handle))?;
        }
        Ok(Kernel { handle, max_threads, max_shared_bytes, has_opted_in: false.into(), _code: self.clone() })
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        let _current = self.context.report(self.context.enter());
        // SAFETY: every kernel of the module holds it, and the card that keeps the kernels outlives its jobs.
        self.context.report(unsafe { call!(self.context => cuModuleUnload(self.handle)) });
    }
}
