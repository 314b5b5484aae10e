//! The list of hashes, and the list of PTX modules with their kernels.
//!
//! The modules come in families, each declared in a file of `registry/family`. A family is the unit that
//! is rebuilt when its source changes.

mod family;
mod hashes;

#[cfg(feature = "cpu")]
pub use hashes::routines;

use crate::field::FieldId;

/// How the name of a module that computes in double precision ends.
pub const IN_DOUBLES: &str = "-f64";
/// How the name of the module for a hash's lifted leaves ends.
pub const LIFTED: &str = "-lifted";

/// A PTX module.
#[derive(Debug)]
pub struct Module {
    /// The name of its file, and of its hash if it has one.
    pub name: &'static str,
    /// The name of its constant. The symbols of its kernels are `CONSTANT_kernel`.
    pub constant: &'static str,
    /// The kernels that it offers, shared ones included.
    pub kernels: &'static [&'static str],
    /// The length of its hash's [`BlockHash::PREFIX`](crate::hash::blocks::BlockHash::PREFIX), or 0 if it has none.
    pub prefix_bytes: usize,
    /// The field that its kernels are for, if its type is one.
    field: Option<FieldId>,
    /// The kernels that it shares with other modules, each with the module that holds the code.
    shared: &'static [(&'static str, &'static Module)],
}

impl Module {
    /// The module that holds the code of `kernel`, if the kernel is shared.
    pub fn shared(&self, kernel: &str) -> Option<&'static Module> {
        self.shared.iter().find(|(name, _)| *name == kernel).map(|(_, module)| *module)
    }

    /// The module that has some of the same kernels for a card with a fast double-precision pipe. Its name is this
    /// one's and [`IN_DOUBLES`].
    pub fn in_doubles(&self) -> Option<&'static Module> {
        self.with_suffix(IN_DOUBLES)
    }

    /// The module for the lifted leaves of this module's hash. Its name is this one's and [`LIFTED`].
    pub fn lifted(&self) -> Option<&'static Module> {
        self.with_suffix(LIFTED)
    }

    fn with_suffix(&self, suffix: &str) -> Option<&'static Module> {
        modules::with_shared().find(|other| other.name.strip_suffix(suffix) == Some(self.name))
    }

    /// The kernels whose code is in this module's PTX.
    pub fn own_kernels(&self) -> impl Iterator<Item = &'static str> {
        self.kernels.iter().copied().filter(|kernel| self.shared(kernel).is_none())
    }

    fn is_for(&self, stem: &str, field: FieldId) -> bool {
        self.field == Some(field) && self.name.rsplit_once('-').is_some_and(|(own, _)| own == stem)
    }
}

/// Every PTX module, by its constant.
pub mod modules {
    use super::family::FAMILIES;
    pub use super::family::constants::*;
    use super::{FieldId, Module};

    /// The modules that operations launch kernels from. A module that only holds a shared kernel is left out.
    pub fn all() -> impl Iterator<Item = &'static Module> {
        let holders = || with_shared().flat_map(|module| module.shared).map(|(_, holder)| holder.name);
        with_shared().filter(move |module| holders().all(|name| name != module.name))
    }

    /// The module `STEM-NAME` whose type is this field, such as `ntt-babybear` for the stem `ntt`.
    pub fn for_field(stem: &str, field: FieldId) -> Option<&'static Module> {
        with_shared().find(|module| module.is_for(stem, field))
    }

    /// Every module that has a PTX file.
    pub fn with_shared() -> impl Iterator<Item = &'static Module> {
        FAMILIES.iter().copied().flatten()
    }
}

/// A kernel as the emulator runs it.
#[cfg(feature = "emulator")]
#[derive(Clone, Copy)]
pub struct Emulated {
    /// The number of its parameters.
    pub parameter_count: usize,
    /// Runs one block. The words after the parameters are ignored.
    pub run: fn(&crate::block::Block, &[u64; crate::abi::ARGUMENT_WORDS]),
}

/// The kernel that has this symbol in the PTX.
#[cfg(feature = "emulator")]
pub fn emulated(symbol: &str) -> Option<Emulated> {
    family::EMULATED.iter().find_map(|in_family| in_family(symbol))
}
