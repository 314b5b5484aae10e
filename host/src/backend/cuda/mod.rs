//! The CUDA back end, and the only part of the library that names cust or the driver.
//!
//! [`runtime`] runs jobs. The other files plan the back end's primitives, and implement them on a [`Job`].

mod air;
mod array;
mod banded_lde;
mod bands;
mod copy;
mod fri;
mod hash;
mod long_input;
mod matrix;
mod merkle;
mod ntt;
mod plan;
mod probe;
mod runtime;
mod search;

use hashgrove_kernels::registry::{Module, modules};
pub use runtime::gpu::Gpu;
pub use runtime::job::Job;
pub use runtime::memory::Allocation;

use crate::Field;

/// The module of a family that has one for each field.
fn module_for(family: &str, field: Field) -> &'static Module {
    modules::for_field(family, field.id()).expect("the family has a module for each field")
}
