//! Where a call runs: on a thread of the package's own pool, while the caller waits without the GIL and watches for
//! Ctrl-C.
//!
//! The pool and the devices belong to one process. A child of `fork` has none of their threads, so it makes its own.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{process, thread};

use hashgrove::{Device, Result};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::arguments::{self, Any};
use crate::error::{DeviceError, InputError, exception};

/// A call that ends within this time is waited for without sleeping, which would add tens of microseconds.
const SPIN: Duration = Duration::from_micros(200);
const SIGNAL_CHECK: Duration = Duration::from_millis(50);
/// How long a cancelled call has to stop. After that it is left to end by itself, and to release its inputs then.
const GRACE: Duration = Duration::from_secs(1);

/// Locked only with the GIL held, so that no `fork` happens meanwhile.
static RUNTIME: Mutex<Option<&'static Runtime>> = Mutex::new(None);

struct Runtime {
    process: u32,
    pool: ThreadPool,
    devices: Mutex<HashMap<Place, Device>>,
}

/// Where work on the host's data runs.
#[derive(Clone, Copy)]
pub enum Backend {
    Auto,
    Cuda,
    Cpu,
}

impl Backend {
    pub fn named(backend: &Any) -> PyResult<Self> {
        match arguments::name(backend, "backend")?.as_str() {
            "auto" => Ok(Self::Auto),
            "cuda" => Ok(Self::Cuda),
            "cpu" => Ok(Self::Cpu),
            other => {
                Err(InputError::new_err(format!("there is no backend called {other:?}; choose from auto, cpu, cuda")))
            }
        }
    }
}

/// A device of the library.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Auto(u32),
    Cuda,
    Cpu,
}

/// Whether the process has a context on card 0. Making one takes the card's memory in every rank of a job, and leaves
/// a child of `fork` unable to use any card, so the host's data is no reason to.
fn uses_first_card() -> bool {
    // SAFETY: the name ends with a NUL, and with `RTLD_NOLOAD` the call loads nothing.
    let driver = unsafe { libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    !driver.is_null() && Device::is_gpu_in_use(0)
}

/// What the work of one call is given.
pub struct Call {
    runtime: &'static Runtime,
    is_cancelled: Arc<AtomicBool>,
}

impl Call {
    /// The device of a card's tensors, or without a card the one for the host's data.
    pub fn device(&self, card: Option<u32>, backend: Backend) -> Result<Device> {
        let place = match (card, backend) {
            (Some(card), _) => Place::Auto(card),
            (None, Backend::Auto) if uses_first_card() => Place::Auto(0),
            (None, Backend::Auto | Backend::Cpu) => Place::Cpu,
            (None, Backend::Cuda) => Place::Cuda,
        };
        let device = match self.runtime.devices.lock().unwrap_or_else(PoisonError::into_inner).entry(place) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new
                .insert(match place {
                    Place::Auto(card) => Device::auto_on(card),
                    Place::Cuda => Device::cuda(0)?,
                    Place::Cpu => Device::cpu(),
                })
                .clone(),
        };
        Ok(device.cancelled_by(self.is_cancelled.clone()))
    }
}

fn runtime(_: Python) -> PyResult<&'static Runtime> {
    let mut current = RUNTIME.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(runtime) = current.filter(|runtime| runtime.process == process::id()) {
        return Ok(runtime);
    }
    // Without a handler, a panic would abort the interpreter. The caller learns of it from the missing result.
    let builder = || ThreadPoolBuilder::new().thread_name(|i| format!("hashgrove-{i}")).panic_handler(drop);
    let pool = builder().build().or_else(|_| builder().num_threads(1).build());
    let pool = pool.map_err(|error| DeviceError::new_err(format!("cannot start a thread: {error}")))?;
    Ok(current.insert(Box::leak(Box::new(Runtime { process: process::id(), pool, devices: Mutex::default() }))))
}

/// Runs `work`, and returns its result or the exception of a signal's handler.
pub fn run<T: Send + 'static>(py: Python, work: impl FnOnce(&Call) -> Result<T> + Send + 'static) -> PyResult<T> {
    let runtime = runtime(py)?;
    let (sender, mut receiver) = mpsc::channel();
    let is_cancelled = Arc::new(AtomicBool::new(false));
    let call = Call { runtime, is_cancelled: is_cancelled.clone() };
    runtime.pool.spawn(move || drop(sender.send(work(&call))));
    let mut wait = |limit| {
        let receiver = &mut receiver;
        py.detach(move || receive(receiver, limit))
    };
    loop {
        match wait(SIGNAL_CHECK) {
            Ok(result) => return result.map_err(exception),
            Err(RecvTimeoutError::Disconnected) => {
                return Err(DeviceError::new_err("hashgrove panicked, which is a bug"));
            }
            Err(RecvTimeoutError::Timeout) => {
                if let Err(interrupt) = py.check_signals() {
                    is_cancelled.store(true, Ordering::Relaxed);
                    drop(wait(GRACE));
                    return Err(interrupt);
                }
            }
        }
    }
}

fn receive<T>(receiver: &Receiver<T>, limit: Duration) -> Result<T, RecvTimeoutError> {
    let start = Instant::now();
    while start.elapsed() < SPIN {
        if let Ok(result) = receiver.try_recv() {
            return Ok(result);
        }
        thread::yield_now();
    }
    receiver.recv_timeout(limit)
}

type Gpu = (u32, String, String, (u32, u32), u64);

#[pyfunction]
pub fn devices(py: Python) -> PyResult<Vec<Gpu>> {
    run(py, |_| {
        let cards = (0..Device::gpu_count().unwrap_or(0)).filter_map(|card| Device::cuda(card).ok()?.gpu_info().ok());
        Ok(cards.map(|gpu| (gpu.ordinal, gpu.name, gpu.uuid, gpu.compute_capability, gpu.total_memory)).collect())
    })
}
