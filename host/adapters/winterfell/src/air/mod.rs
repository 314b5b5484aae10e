//! Reading an AIR: tracing its constraints, and compiling them with its assertions.

mod composition;
mod symbol;
mod tape;
mod transitions;

pub use composition::{Constraints, Drawn};
pub use tape::Programs;
pub use transitions::LastTape;
