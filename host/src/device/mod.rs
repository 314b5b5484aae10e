//! The handle that every operation goes through, and its choice of where a job runs.

#[cfg(feature = "formats")]
mod background;
mod compiling;
pub mod cost;
mod dry_run;
pub mod fallback;
pub mod memory;
pub mod pipeline;

use std::collections::HashSet;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use self::cost::{Cost, START_SECONDS};
use self::memory::Limits;
use crate::backend::{Backend, Cancellation, Capacity, Gpu, View};
use crate::util::lock;
use crate::{Error, GpuInfo, Result, Stats};

/// The card that `auto` reckons with before it has started the driver, and so can ask the real one.
const ASSUMED_CARD: Capacity = Capacity { multiprocessors: 80, ..Capacity::H100 };

/// Where work runs: on a GPU, on the CPU, or on whichever is faster. The results are the same bytes.
///
/// Clones share the GPU and the statistics, and any number of threads may use them at once. The
/// GPU's primary context is shared with other CUDA code, and a thread's current context is left as
/// it was. CPU work and uploads use rayon's current pool.
///
/// ```
/// use hashgrove::{Device, Hash, Messages};
///
/// let device = Device::cuda(0).unwrap_or_else(|_| Device::cpu());
/// device.hash_batch(Hash::KECCAK256, Messages::fixed(&[0u8; 640], 64))?;
/// assert_eq!(device.stats().gpu_jobs + device.stats().cpu_jobs, 1);
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone)]
pub struct Device {
    shared: Arc<Shared>,
    /// See [`Self::reporting_shortage`].
    reports_shortage: bool,
    /// See [`Self::on_cpu`].
    is_kept_to_cpu: bool,
    /// See [`Self::cancelled_by`].
    cancellation: Option<Arc<AtomicBool>>,
}

struct Shared {
    choice: Choice,
    gpu: OnceLock<Result<Gpu>>,
    stats: Mutex<Stats>,
    limits: Mutex<Limits>,
    /// Seconds that the GPU would have saved, had the driver been started.
    forgone_seconds: Mutex<f64>,
    /// Whether another thread is starting the driver and loading kernels, so that a job would have to wait for the GPU.
    is_starting: AtomicBool,
    /// Why a job first had to be done again on the CPU.
    first_fallback: OnceLock<Error>,
    /// The names of the provers' warm-ups that have run.
    warm_ups: Mutex<HashSet<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Choice {
    Auto(u32),
    Cuda(u32),
    Cpu,
}

impl Device {
    fn new(choice: Choice, gpu: OnceLock<Result<Gpu>>) -> Self {
        let shared = Arc::new(Shared {
            choice,
            gpu,
            stats: Mutex::default(),
            limits: Mutex::default(),
            forgone_seconds: Mutex::default(),
            is_starting: false.into(),
            first_fallback: OnceLock::new(),
            warm_ups: Mutex::default(),
        });
        Self { shared, reports_shortage: false, is_kept_to_cpu: false, cancellation: None }
    }

    pub(crate) fn warm_ups(&self) -> &Mutex<HashSet<String>> {
        &self.shared.warm_ups
    }

    /// Runs each job on GPU 0 or on the CPU, whichever is faster, and on the CPU if there is no GPU.
    ///
    /// The driver takes a third of a second to start, so it is started only once the work would
    /// repay that, or by [`Self::gpu_info`] or [`Self::upload`].
    ///
    /// A job over input on the host is done again on the CPU if the GPU has too little memory for it or
    /// cannot load its kernels. The move gives a `tracing` warning and a [`Self::fallback_reason`]. An
    /// Autolykos table that does not fit stays an error, since the CPU is no substitute for it.
    ///
    /// ```
    /// use hashgrove::{Device, Hash};
    ///
    /// let device = Device::auto();
    /// device.tree(Hash::BLAKE3, &[0u8; 64])?;
    /// assert_eq!(device.stats().gpu_jobs, 0, "two leaves do not repay a GPU");
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn auto() -> Self {
        Self::auto_on(0)
    }

    /// As [`Self::auto`], with another GPU.
    ///
    /// ```
    /// let device = hashgrove::Device::auto_on(999);
    /// assert!(!device.upload(b"abc")?.is_on_gpu());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn auto_on(ordinal: u32) -> Self {
        Self::new(Choice::Auto(ordinal), OnceLock::new())
    }

    /// Runs every job on this GPU. Within a job, the CPU still hashes long messages that are too few for the card.
    ///
    /// # Errors
    ///
    /// [`Error::NoGpu`] if this build has no CUDA back end or there is no such card,
    /// and [`Error::Driver`] if the driver cannot start.
    pub fn cuda(ordinal: u32) -> Result<Self> {
        Ok(Self::new(Choice::Cuda(ordinal), OnceLock::from(Ok(Gpu::open(ordinal)?))))
    }

    /// Runs every job on the CPU.
    pub fn cpu() -> Self {
        Self::new(Choice::Cpu, OnceLock::from(Err(Error::NoGpu("the CPU back end was chosen; it has no GPU".into()))))
    }

    /// Whether this device chooses a side for each job, as [`Self::auto`] does. A [`pipeline`](Self::pipeline) takes
    /// any GPU that there is, so a caller who knows that the work is small can ask this and keep it on the CPU.
    ///
    /// ```
    /// assert!(hashgrove::Device::auto().is_auto() && !hashgrove::Device::cpu().is_auto());
    /// ```
    pub fn is_auto(&self) -> bool {
        matches!(self.shared.choice, Choice::Auto(_))
    }

    /// A clone whose work stops once `flag` is set, and returns [`Error::Cancelled`].
    ///
    /// The flag is read before each job, and before each step and wait of a pipeline. On a GPU it is also read before
    /// each launch and each piece of a large copy, but what is queued runs to its end. [`Self::hash_arrays`],
    /// [`Self::absorb_reader`] and a [`TreeBuilder`](crate::TreeBuilder) cut long work into many jobs.
    ///
    /// ```
    /// use std::sync::Arc;
    ///
    /// use hashgrove::{Device, Error, Hash};
    ///
    /// let device = Device::auto().cancelled_by(Arc::new(true.into()));
    /// assert!(matches!(device.tree(Hash::BLAKE3, &[0u8; 64]), Err(Error::Cancelled)));
    /// ```
    #[must_use]
    pub fn cancelled_by(&self, flag: Arc<AtomicBool>) -> Self {
        Self { cancellation: Some(flag), ..self.clone() }
    }

    /// The number of GPUs that the driver sees, or why it cannot be asked.
    ///
    /// ```
    /// use hashgrove::Device;
    ///
    /// let devices: Vec<_> = (0..Device::gpu_count().unwrap_or(0)).map(Device::auto_on).collect();
    /// println!("{} GPUs", devices.len());
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::NoGpu`] if this build has no CUDA back end, and [`Error::Driver`] if the driver cannot start.
    pub fn gpu_count() -> Result<u32> {
        Gpu::count()
    }

    /// Whether any code in this process has started that GPU's primary context, as the CUDA runtime and this library
    /// do. This starts neither the driver nor the card, so the process can still `fork`.
    ///
    /// ```
    /// assert!(!hashgrove::Device::is_gpu_in_use(999));
    /// ```
    pub fn is_gpu_in_use(ordinal: u32) -> bool {
        Gpu::is_in_use(ordinal)
    }

    /// The GPU that this device uses, or why it has none. This starts the driver.
    ///
    /// ```
    /// let device = hashgrove::Device::auto();
    /// match device.gpu_info() {
    ///     Ok(gpu) => println!("{} has {} bytes free", gpu.name, gpu.free_memory),
    ///     Err(_) => println!("on the CPU: {}", device.fallback_reason().unwrap()),
    /// }
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::NoGpu`] with the reason, or the fault of a GPU that has stopped working.
    pub fn gpu_info(&self) -> Result<GpuInfo> {
        self.require_gpu()?.info()
    }

    /// Why an automatic device could not start its GPU, or else why this device first had to finish a job
    /// on the CPU. This starts nothing.
    ///
    /// ```
    /// let device = hashgrove::Device::auto_on(999);
    /// assert!(device.fallback_reason().is_none(), "it has not tried yet");
    /// assert!(device.gpu_info().is_err() && device.fallback_reason().is_some());
    /// ```
    pub fn fallback_reason(&self) -> Option<&Error> {
        let unstarted = self.shared.gpu.get()?.as_ref().err().filter(|_| self.shared.choice != Choice::Cpu);
        unstarted.or(self.shared.first_fallback.get())
    }

    /// What this device and its clones have done since they were made, or since [`Self::take_stats`].
    pub fn stats(&self) -> Stats {
        *lock(&self.shared.stats)
    }

    /// The same, and starts counting afresh.
    ///
    /// ```
    /// let device = hashgrove::Device::cpu();
    /// device.upload(b"abc")?;
    /// assert_eq!((device.take_stats().cpu_jobs, device.stats().cpu_jobs), (1, 0));
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn take_stats(&self) -> Stats {
        std::mem::take(&mut lock(&self.shared.stats))
    }

    /// Fails once the flag of [`Self::cancelled_by`] is set.
    pub(crate) fn check_cancelled(&self) -> Result<()> {
        self.cancellation().check()
    }

    fn cancellation(&self) -> Cancellation<'_> {
        Cancellation(self.cancellation.as_deref())
    }

    fn started(&self) -> &Result<Gpu> {
        self.shared
            .gpu
            .get_or_init(|| Gpu::open(if let Choice::Auto(ordinal) = self.shared.choice { ordinal } else { 0 }))
    }

    /// The GPU, if there is one. This starts the driver.
    pub(crate) fn gpu(&self) -> Option<&Gpu> {
        if self.is_kept_to_cpu { None } else { self.started().as_ref().ok() }
    }

    pub(crate) fn require_gpu(&self) -> Result<&Gpu> {
        if self.is_kept_to_cpu {
            return Err(Error::NoGpu("the GPU failed, so this job is running on the CPU".into()));
        }
        self.started().as_ref().map_err(|error| Error::NoGpu(error.to_string()))
    }

    /// A clone that runs every job on the CPU.
    pub(crate) fn on_cpu(&self) -> Self {
        Self { is_kept_to_cpu: true, ..self.clone() }
    }

    /// The GPU, if a job of this cost should run on it.
    fn choose(&self, cost: Cost) -> Option<&Gpu> {
        if cost.is_on_gpu || !self.is_auto() {
            return self.gpu();
        }
        if self.shared.is_starting.load(Ordering::Acquire) {
            return None;
        }
        let saving = |card| cost.saving(card, rayon::current_num_threads());
        if self.shared.gpu.get().is_none() {
            let mut forgone = lock(&self.shared.forgone_seconds);
            *forgone += saving(ASSUMED_CARD).max(0.0);
            if *forgone < START_SECONDS {
                return None;
            }
        }
        self.gpu().filter(|gpu| saving(gpu.capacity()) > 0.0)
    }

    /// Runs one job where `view` lies.
    pub(crate) fn run_where<T>(&self, view: View, job: impl FnOnce(&mut dyn Backend) -> Result<T>) -> Result<T> {
        self.run_on(view.is_on_gpu().then(|| self.gpu()).flatten(), job)
    }

    /// Runs one job on `gpu`, or without one on the CPU.
    pub(crate) fn run_on<T>(&self, gpu: Option<&Gpu>, job: impl FnOnce(&mut dyn Backend) -> Result<T>) -> Result<T> {
        self.pipeline_on(gpu, |pipeline| pipeline.step(job))
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.shared.choice).finish()
    }
}
