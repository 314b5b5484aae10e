//! Checks on the host. They evaluate the AIRs themselves, and not the programs that were compiled from them.

mod point;
mod rows;

pub use point::Claims;
pub use rows::check_rows;
