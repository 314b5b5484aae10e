//! Reading an AIR: tracing its constraints, and compiling them with its assertions.

mod composition;
mod programs;
mod symbol;
mod tape;
mod transitions;

pub use composition::{Constraints, Drawn};
pub use programs::Programs;
pub use transitions::LastTape;
