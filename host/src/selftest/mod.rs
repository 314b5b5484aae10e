//! The self-test, which compares every kernel with the CPU on this machine's GPU.
//!
//! The emulator runs the kernels' Rust source. Only the self-test runs their PTX, as the driver compiles it for the
//! card.

mod arrays;
mod checker;
mod compiled;
mod constraints;
mod field;
mod fillers;
mod hiding;
mod lifted;
mod long;
mod matrices;
mod openings;
mod rows;
mod searches;
mod trees;

use std::ops::ControlFlow;

use hashgrove_kernels::registry::{IN_DOUBLES, LIFTED, Module, modules};

use self::checker::Checker;
#[cfg(doc)]
use crate::Error;
use crate::types::hash::same_name;
use crate::{Compiling, Device, Extension, Field, GpuInfo, Hash, Progress, Result};

/// How thorough [`Device::selftest`] is. Every kernel runs in either scope.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SelftestScope {
    /// Both sides of every boundary, up to sizes that fill the card.
    #[default]
    Full,
    /// A few small jobs, for running under `compute-sanitizer`.
    Quick,
}

/// What a [`Device::selftest`] that passed has covered.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SelftestReport {
    /// The number of results from the GPU that were compared.
    pub checks: u64,
    /// The number of kernels.
    pub kernels: u64,
    /// The card, its driver and the fingerprint of the PTX.
    pub gpu: GpuInfo,
}

/// The checks of one or more kernels. All but `Alone` are given what the module is named for.
#[derive(Clone, Copy)]
enum Suite {
    OfHash(fn(&mut Checker, &Hash) -> Result<()>),
    /// Only these make the card's own choices, which give small jobs to teams. The others keep to their module's kernels.
    OfTeams(fn(&mut Checker, &Hash) -> Result<()>),
    OfField(fn(&mut Checker, Field) -> Result<()>),
    OfExtension(fn(&mut Checker, Extension) -> Result<()>),
    Alone(fn(&mut Checker) -> Result<()>),
}

/// A suite runs once for each module that has any of its kernels.
const SUITES: &[(&[&str], Suite)] = &[
    (&["probe"], Suite::Alone(field::check)),
    (&["rows"], Suite::OfHash(rows::check)),
    (&["rows_by"], Suite::OfTeams(rows::check)),
    (&["resume"], Suite::OfHash(matrices::check_bands)),
    (&["reduce", "reduce_pow2", "reduce_sliced"], Suite::OfHash(trees::check)),
    (&["reduce_by"], Suite::OfTeams(trees::check)),
    (&["absorb"], Suite::OfHash(long::check_serial)),
    (&["chunks"], Suite::Alone(long::check_blake3)),
    (&["copy_tiles", "convert"], Suite::Alone(arrays::check_copies)),
    (&["hash_tiles", "merge_tiles"], Suite::Alone(arrays::check_blake3)),
    (&["sort_pairs"], Suite::Alone(trees::check_sorted)),
    (&["gather"], Suite::Alone(trees::check_gather)),
    (&["pack"], Suite::Alone(rows::check_pack)),
    (&["pack"], Suite::Alone(rows::check_bands)),
    (&["scatter"], Suite::Alone(|checker| matrices::check_bands(checker, &Hash::BLAKE3))),
    (&["nonce", "search"], Suite::OfHash(searches::check_templates)),
    (&["grind"], Suite::OfHash(searches::check_grinding)),
    (&["table", "hits"], Suite::Alone(searches::check_autolykos)),
    (&["rearrange"], Suite::OfField(matrices::check_rearrange)),
    (&["pass", "middle", "horner", "scale", "powers", "powers_of_tiles"], Suite::OfField(matrices::check_transforms)),
    (&["selectors", "tile", "interpret", "combine", "scan"], Suite::OfField(constraints::check)),
    // The kernels of compiled constraints and of fillers exist only at run time, so they go with the interpreter.
    (&["interpret"], Suite::OfField(compiled::check)),
    (&["interpret"], Suite::OfField(fillers::check)),
    (&["divide"], Suite::OfExtension(constraints::check_running_sum)),
    (&["reciprocals", "sum_columns", "sum_rows", "sum_fractions", "fold"], Suite::OfExtension(openings::check)),
    (&["absorb_tier"], Suite::OfHash(lifted::check_leaves)),
    (&["sum_tier"], Suite::Alone(lifted::check_sums)),
    (&["draw", "mix"], Suite::OfField(hiding::check)),
    (&["add_slices", "concatenate"], Suite::Alone(openings::check_common)),
];

/// Whether a suite for `kernels` checks `kernel`. A name also stands for its variants, such as `pass_8x32`.
fn covers(kernels: &[&str], kernel: &str) -> bool {
    kernels.contains(&kernel.trim_end_matches(|c: char| c.is_ascii_digit() || c == 'x' || c == '_'))
        || kernels.contains(&kernel)
}

impl Device {
    /// Runs every kernel on this device's GPU, at boundary sizes, and compares the results with the CPU's. `observer`
    /// is called before each module of kernels. The card is opened afresh, without this device's limits or cancellation.
    ///
    /// ```
    /// use std::ops::ControlFlow::{Break, Continue};
    ///
    /// use hashgrove::{Device, Error, SelftestScope};
    ///
    /// // This observer has the patience for two modules.
    /// match Device::auto().selftest(SelftestScope::Quick, |now| if now.done < 2 { Continue(()) } else { Break(()) }) {
    ///     Ok(report) => println!("{} checks passed with PTX {}", report.checks, report.gpu.ptx_fingerprint),
    ///     Err(error @ (Error::NoGpu(_) | Error::Cancelled)) => println!("{error}"),
    ///     Err(error) => return Err(error),
    /// }
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Mismatch`], naming the job, at the first difference. [`Error::NoGpu`] if the device has no GPU, and
    /// [`Error::Cancelled`] if `observer` breaks. [`Error::OutOfMemory`] if memory runs out, and [`Error::Driver`] or
    /// [`Error::Unusable`] if the GPU fails.
    pub fn selftest(
        &self,
        scope: SelftestScope,
        mut observer: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<SelftestReport> {
        let _span = tracing::info_span!("selftest", ?scope).entered();
        let gpu = self.gpu_info()?;
        // Use a device that is pinned to the GPU, since `auto` would run the small jobs on the CPU.
        let mut checker = Checker::new(Self::cuda(gpu.ordinal)?, scope);
        // The field arithmetic comes first: a fault there explains one in the hashes.
        let mut all: Vec<_> = modules::all().collect();
        all.sort_by_key(|module| !module.kernels.contains(&"probe"));
        for (done, module) in (0..).zip(&all) {
            Progress { stage: module.name, done, total: all.len() as u64 }.report(&mut observer)?;
            check_module(&mut checker, module)?;
        }
        Ok(SelftestReport {
            checks: checker.count(),
            kernels: all.iter().map(|module| module.kernels.len() as u64).sum(),
            gpu,
        })
    }
}

fn check_module(checker: &mut Checker, module: &'static Module) -> Result<()> {
    checker.enter(module.name);
    let mut suites = SUITES.iter().filter(|(kernels, _)| module.kernels.iter().any(|kernel| covers(kernels, kernel)));
    let name = module.name.trim_end_matches(IN_DOUBLES).trim_end_matches(LIFTED);
    let hash = || Hash::named(name).expect("a hash's module has its name");
    suites.try_for_each(|(_, suite)| {
        checker.choosing(
            |choices| {
                choices.reroutes_long_rows = false;
                choices.compiling = Compiling::Never;
                choices.uses_teams = matches!(suite, Suite::OfTeams(_));
                if !choices.uses_teams {
                    choices.uses_doubles = module.name.ends_with(IN_DOUBLES);
                }
            },
            |checker| match suite {
                Suite::OfHash(check) | Suite::OfTeams(check) => check(checker, &hash()),
                Suite::OfField(check) => check(checker, subject(module, Field::ALL)),
                Suite::OfExtension(check) => check(checker, subject(module, Extension::ALL)),
                Suite::Alone(check) => check(checker),
            },
        )
    })
}

/// The one of `subjects` that a module such as `ntt-babybear` is named for.
fn subject<T: ToString>(module: &Module, subjects: impl IntoIterator<Item = T>) -> T {
    let is_named =
        |subject: &T| module.name.split_once('-').is_some_and(|(_, name)| same_name(name, &subject.to_string()));
    subjects.into_iter().find(is_named).expect("a module has its subject's name")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    #[test]
    fn every_kernel_has_a_suite() {
        for kernel in modules::all().flat_map(|module| module.kernels) {
            assert!(SUITES.iter().any(|(kernels, _)| covers(kernels, kernel)), "nothing checks `{kernel}`");
        }
    }

    #[test]
    fn the_cpu_alone_is_no_pass() {
        let outcome = Device::cpu().selftest(SelftestScope::Quick, |_| ControlFlow::Continue(()));
        assert!(matches!(outcome, Err(Error::NoGpu(_))));
    }
}
