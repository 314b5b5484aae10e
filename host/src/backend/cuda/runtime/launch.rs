//! The one place where kernels are launched.

use std::ffi::c_void;
use std::ptr::null_mut;

use hashgrove_kernels::abi::{ARGUMENT_WORDS, Arguments};

use super::driver::call;
use super::module::Kernel;
use super::stream::Stream;
use crate::Result;
use crate::types::error::require_support;

/// The size of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchConfig {
    pub blocks: u64,
    pub threads: u32,
    /// For each block: at most [`Choices::shared_bytes`](crate::backend::Choices::shared_bytes).
    pub shared_bytes: u32,
}

impl LaunchConfig {
    /// At least `count` threads, in blocks of 128 with no shared memory.
    pub fn of(count: u64) -> Self {
        Self { blocks: count.div_ceil(128), threads: 128, shared_bytes: 0 }
    }

    /// The same, with this much shared memory for each thread.
    pub fn sharing(self, bytes_per_thread: u64) -> Self {
        Self { shared_bytes: self.threads * bytes_per_thread as u32, ..self }
    }
}

impl Stream {
    /// Queues a kernel, unless there are no blocks.
    ///
    /// # Safety
    ///
    /// The arguments and the configuration must be as the kernels' `abi` describes them: every span
    /// large enough, aligned, and allocated until the kernel has run.
    pub unsafe fn launch<A: Arguments>(&self, kernel: &Kernel, arguments: &A, config: LaunchConfig) -> Result<()> {
        // SAFETY: the caller's promise is the one that this asks for.
        unsafe { self.launch_with_words(kernel, &mut arguments.to_words()[..A::WORDS], config) }
    }

    /// # Safety
    ///
    /// As for [`Self::launch`], with the arguments that these words carry.
    unsafe fn launch_with_words(&self, kernel: &Kernel, words: &mut [u64], config: LaunchConfig) -> Result<()> {
        let LaunchConfig { blocks, threads, shared_bytes } = config;
        let most = kernel.max_threads;
        require_support!(
            blocks <= i32::MAX as u64,
            "the job needs {blocks} blocks, more than one launch takes; split it"
        );
        require_support!(threads <= most, "this GPU runs at most {most} threads of a kernel that needs {threads}");
        if blocks == 0 {
            return Ok(());
        }
        kernel.allow_shared(shared_bytes)?;
        let mut parameters = [null_mut::<c_void>(); ARGUMENT_WORDS];
        for (parameter, word) in parameters.iter_mut().zip(words) {
            *parameter = (&raw mut *word).cast();
        }
        let function = kernel.handle;
        let stream = self.handle();
        let parameters = parameters.as_mut_ptr();
        // SAFETY: the driver only copies the words. The caller vouches for their meaning.
        unsafe {
            call!(cuLaunchKernel(
                function,
                blocks as u32,
                1,
                1,
                threads,
                1,
                1,
                shared_bytes,
                stream,
                parameters,
                null_mut()
            ))
        }
    }
}

#[cfg(all(test, feature = "cuda"))]
mod tests {
    use hashgrove_kernels::abi::GatherArgs;
    use hashgrove_kernels::registry::modules;

    use super::*;
    use crate::Stats;
    use crate::backend::Cancellation;
    use crate::backend::cuda::{Gpu, Job};

    #[test]
    fn a_block_may_have_all_the_shared_memory_of_the_card_and_no_more() {
        let gpu = Gpu::open(0).expect("this test needs a GPU, or `scripts/with-mock`");
        let launch = |shared_bytes| {
            let mut stats = Stats::default();
            let config = LaunchConfig { shared_bytes, ..LaunchConfig::of(1) };
            let mut job = Job::start(&gpu, &mut stats, Cancellation::NEVER)?;
            let nothing = GatherArgs { digest_bytes: 32, ..GatherArgs::default() };
            // SAFETY: with no nodes to gather, the kernel touches no memory.
            job.step(|job| unsafe { job.launch(&modules::COMMON, &nothing, config) })?;
            job.finish()
        };
        let most = gpu.choices().shared_bytes;
        for bytes in [48 << 10, (48 << 10) + 1, most, 0, most] {
            launch(bytes.min(most)).unwrap();
        }
        let message = launch(most + 1).unwrap_err().to_string();
        assert!(
            message.ends_with(&format!("{most} bytes of shared memory, and a kernel needs {}", most + 1)),
            "{message}"
        );
    }
}
