//! A sequence of operations on one stream, whose results stay on the device.

use std::fmt;
use std::marker::PhantomData;
use std::time::Instant;

use super::Device;
use crate::backend::{Backend, Cpu, Gpu, Job, MessageView, Origin, Pieces, View};
use crate::types::error::{Severity, require};
use crate::util::lock;
use crate::{Result, Stats};

/// Ties a value to one call of [`Device::pipeline`]: the lifetime can neither shrink nor grow.
type Brand<'p> = PhantomData<fn(&'p ()) -> &'p ()>;

/// Queues operations on matrices, in order and without waiting. See [`Device::pipeline`].
///
/// # When errors appear
///
/// A wrong shape or a lack of memory is an error of the call, and the pipeline can go on. A device fault or
/// an element that is not canonical is reported by the next [`wait`](Self::wait) at the latest, or when the
/// pipeline ends. It fails the pipeline: every later call is refused, and so is any use of its matrices.
///
/// Once the device is [cancelled](Device::cancelled_by), every call gives [`Cancelled`](crate::Error::Cancelled).
///
/// After an error, a matrix that was passed by value is gone, and one that was borrowed is unchanged.
pub struct Pipeline<'p> {
    device: &'p Device,
    /// The job on the GPU, or none on the CPU.
    job: Option<Job<'p>>,
    origin: Origin,
    brand: Brand<'p>,
}

/// A result that is still queued. [`Pipeline::wait`] gives it.
#[must_use = "the result is read by `Pipeline::wait`"]
pub struct Pending<'p, T> {
    reader: Box<dyn Reader<T>>,
    brand: Brand<'p>,
}

/// Bytes on the device, and what to make of them on the host.
trait Reader<T>: Send {
    fn view(&self) -> View<'_>;
    fn finish(self: Box<Self>, bytes: &[u8]) -> Result<T>;
}

/// The owner of the bytes, where in it they are, and the function that decodes them.
impl<T, S: Send, F: FnOnce(S, &[u8]) -> Result<T> + Send> Reader<T> for (S, fn(&S) -> View<'_>, F) {
    fn view(&self) -> View<'_> {
        self.1(&self.0)
    }

    fn finish(self: Box<Self>, bytes: &[u8]) -> Result<T> {
        self.2(self.0, bytes)
    }
}

impl Device {
    /// Runs `work` once, on one stream of the GPU if this device has one, and otherwise on the CPU. All that
    /// it queued is done when this returns, and its matrices can then be used anywhere on this device.
    ///
    /// Memory that `work` drops is reused at once. A pipeline never moves to the CPU by itself: put it
    /// inside [`Self::with_fallback`] to allow the move.
    ///
    /// ```
    /// use hashgrove::{Device, Field, Hash, Layout, Rows};
    ///
    /// let words: Vec<u32> = (0..64 * 5).collect();
    /// let (matrix, tree) = Device::auto().pipeline(|pipeline| {
    ///     let matrix = pipeline.upload(Rows::column_major(Field::BabyBear, &words, 64, 5), Layout::default())?;
    ///     let tree = pipeline.commit(Hash::POSEIDON2_BABYBEAR_16, &[matrix.rows()])?;
    ///     Ok((matrix, pipeline.wait(tree)?))
    /// })?;
    /// assert_eq!((matrix.width(), tree.leaf_count()), (5, 64));
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The error of `work`, or else a device fault or [`NotCanonical`](crate::Error::NotCanonical) from
    /// what it left queued.
    pub fn pipeline<T>(&self, work: impl FnOnce(&mut Pipeline<'_>) -> Result<T>) -> Result<T> {
        self.pipeline_on(self.gpu(), work)
    }

    /// The same on `gpu`, or without one on the CPU.
    pub(crate) fn pipeline_on<T>(
        &self,
        gpu: Option<&Gpu>,
        work: impl FnOnce(&mut Pipeline<'_>) -> Result<T>,
    ) -> Result<T> {
        self.check_cancelled()?;
        let mut stats = Stats::default();
        let start = Instant::now();
        if let Some(gpu) = gpu {
            lock(&self.shared.limits).apply_to(gpu);
        }
        let result = gpu.map(|gpu| Job::start(gpu, &mut stats, self.cancellation())).transpose().and_then(|job| {
            let mut pipeline = Pipeline { device: self, job, origin: Origin::default(), brand: PhantomData };
            let output = work(&mut pipeline)?;
            pipeline.finish().map(|()| output)
        });
        if gpu.is_none() {
            stats.cpu_jobs = 1;
            stats.cpu = start.elapsed();
        }
        *lock(&self.shared.stats) += stats;
        result
    }
}

impl<'p> Pipeline<'p> {
    /// Waits for all that is queued, and gives `result`.
    ///
    /// # Errors
    ///
    /// A device fault, or [`NotCanonical`](crate::Error::NotCanonical) from any earlier operation.
    pub fn wait<T>(&mut self, result: Pending<'p, T>) -> Result<T> {
        let Pending { reader, .. } = result;
        let bytes = self.step(|backend| backend.to_vec(reader.view()));
        bytes.and_then(|bytes| reader.finish(&bytes)).inspect_err(|_| self.origin.settle(false))
    }

    /// As [`Self::wait`], for any number of results, with one copy from the device. With none, it does not wait.
    ///
    /// # Errors
    ///
    /// As for [`Self::wait`].
    pub fn wait_all<T>(&mut self, results: Vec<Pending<'p, T>>) -> Result<Vec<T>> {
        if results.len() < 2 {
            return results.into_iter().map(|result| self.wait(result)).collect();
        }
        let views: Vec<_> = results.iter().map(|result| Pieces::whole(result.reader.view())).collect();
        let bytes = self.step(|backend| backend.concatenate(&views).and_then(|all| backend.to_vec(all.view())));
        let finished = bytes.and_then(|bytes| {
            let mut end = 0;
            let finish = |Pending { reader, .. }: Pending<T>| {
                let start = end;
                end += reader.view().len();
                reader.finish(&bytes[start..end])
            };
            results.into_iter().map(finish).collect::<Result<_>>()
        });
        finished.inspect_err(|_| self.origin.settle(false))
    }

    /// Whether this pipeline runs on a GPU.
    pub fn is_on_gpu(&self) -> bool {
        self.job.is_some()
    }

    /// Whether this pipeline only counts memory, so that every result is zeros.
    pub fn is_dry_run(&self) -> bool {
        self.device.is_dry_run()
    }

    pub(crate) fn job(&mut self) -> Option<&mut Job<'p>> {
        self.job.as_mut()
    }

    pub(crate) fn device(&self) -> &'p Device {
        self.device
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.origin
    }

    /// Queues one operation. The GPU's context is current only during it, since the caller's code runs between.
    pub(crate) fn step<T>(&mut self, work: impl FnOnce(&mut dyn Backend) -> Result<T>) -> Result<T> {
        self.device.check_cancelled()?;
        self.check_has_not_failed()?;
        let result = match &mut self.job {
            Some(job) => job.step(|job| work(job)),
            None => work(&mut Cpu),
        };
        result.inspect_err(|error| {
            if error.severity() == Severity::DeviceFault || matches!(error, crate::Error::NotCanonical { .. }) {
                self.origin.settle(false);
            }
        })
    }

    /// A result that `finish` will make from the bytes that `view` finds in `owner`. They are aligned words of 4 bytes,
    /// and there is at least one.
    pub(crate) fn pending<T, S: Send + 'static>(
        &self,
        owner: S,
        view: fn(&S) -> View<'_>,
        finish: impl FnOnce(S, &[u8]) -> Result<T> + Send + 'static,
    ) -> Pending<'p, T> {
        Pending { reader: Box::new((owner, view, finish)), brand: PhantomData }
    }

    /// The same rows, cleared for use here if this pipeline made them.
    pub(crate) fn admit<'a>(&self, rows: &MessageView<'a>) -> MessageView<'a> {
        MessageView { origin: rows.origin.filter(|origin| !origin.is(&self.origin)), ..rows.clone() }
    }

    fn check_has_not_failed(&self) -> Result<()> {
        require!(!self.origin.has_failed(), "an earlier operation of this pipeline failed; start a new one");
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.check_has_not_failed()?;
        self.job.take().map_or(Ok(()), Job::finish)?;
        self.origin.settle(true);
        Ok(())
    }
}

/// A pipeline that ends by an error or a panic has failed.
impl Drop for Pipeline<'_> {
    fn drop(&mut self) {
        self.origin.settle(false);
    }
}

impl fmt::Debug for Pipeline<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pipeline").field("is_on_gpu", &self.is_on_gpu()).finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for Pending<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending").finish_non_exhaustive()
    }
}
