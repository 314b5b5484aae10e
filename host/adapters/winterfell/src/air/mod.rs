//! Reading an AIR: tracing its constraints, and compiling them with its assertions.

mod composition;
mod leaf;
mod periodic;
mod symbol;
mod transitions;

pub use composition::{Constraints, Drawn};
pub use transitions::LastTraced;
