//! The CUDA back end, and the only part of the library that names cust or the driver.
//!
//! [`runtime`] runs jobs. The other files plan the back end's primitives, and implement them on a [`Job`]. They are
//! compiled without the `cuda` feature too, because a dry run needs them.

mod air;
mod array;
mod banded_lde;
mod bands;
mod copy;
mod fill;
mod fri;
mod hash;
mod hiding;
mod lifted;
mod long_input;
mod long_rows;
mod matrix;
mod merkle;
mod ntt;
mod on_host;
mod plan;
mod probe;
mod runtime;
mod search;
mod trust;
mod variants;

use hashgrove_kernels::registry::{Module, modules};
pub use runtime::direct::PinnedInput;
pub use runtime::footprint::Footprint;
pub use runtime::gpu::Gpu;
pub use runtime::job::Job;
pub use runtime::memory::Allocation;

use crate::types::hash::same_name;
use crate::{Extension, Field};

/// The module of a family that has one for each field.
fn module_for(family: &str, field: Field) -> &'static Module {
    modules::for_field(family, field.id()).expect("the family has a module for each field")
}

/// The module of a family that has one for each extension, such as `fri-babybear4`.
fn module_for_extension(family: &str, extension: Extension) -> &'static Module {
    let is_wanted = |(stem, name): (&str, &str)| stem == family && same_name(name, extension.name());
    let module = modules::with_shared().find(|module| module.name.split_once('-').is_some_and(is_wanted));
    module.expect("the family has a module for each extension")
}
