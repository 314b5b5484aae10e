//! When a kernel that the driver compiles at run time may be used.

use std::sync::Arc;

use super::runtime::compiler::Progress;
use super::runtime::module::Kernel;
use super::{Job, module_for};
use crate::Result;
use crate::backend::{Compiling, Listing};
use crate::util::warn;

impl Job<'_> {
    /// The kernel of `listing`, if it is ready. Otherwise this starts the compiler, if the work is long enough that it `pays`.
    ///
    /// On its first use a kernel must pass `agrees`. If it fails, or the driver refuses it, one warning says what hashgrove is
    /// doing `instead`.
    pub(super) fn trusted_kernel(
        &mut self,
        listing: &Arc<Listing>,
        pays: bool,
        instead: &str,
        agrees: impl FnOnce(&mut Self, &Arc<Kernel>) -> Result<bool>,
    ) -> Result<Option<Arc<Kernel>>> {
        let compiling = self.gpu.choices().compiling;
        if compiling == Compiling::Never || self.is_dry() {
            return Ok(None);
        }
        let start = || self.gpu.compile(module_for("arithmetic", listing.field), listing);
        let entry = self.gpu.compiler.find(listing).or_else(|| (pays || compiling == Compiling::Always).then(start));
        let Some(entry) = entry else { return Ok(None) };
        if compiling == Compiling::Always {
            entry.wait();
        }

        let cause = match entry.progress() {
            Progress::Compiling | Progress::Refused => return Ok(None),
            Progress::Trusted(kernel) => return Ok(Some(kernel)),
            Progress::Failed(cause) => format!("the driver did not compile the kernel: {cause}"),
            Progress::Unchecked(kernel) => {
                if agrees(self, &kernel)? {
                    return Ok(entry.advance(Progress::Trusted(kernel.clone())).then_some(kernel));
                }
                "the compiled kernel gave other results".into()
            }
        };
        if entry.advance(Progress::Refused) {
            warn(format_args!("{instead}, which is slower: {cause}"));
        }
        Ok(None)
    }
}
