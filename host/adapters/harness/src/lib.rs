//! What the adapters' examples and tests share: proving one statement both ways, and comparing the bytes and the times.

mod arguments;
mod contest;
mod example;
mod faults;
mod phases;
mod race;
mod timing;

pub use arguments::{Case, Statement};
pub use contest::{Contest, Details, Prove, Result, Shape, Variant, memory_of_plans, require_same};
pub use example::{main, main_with};
pub use faults::survives_every_fault;
pub use timing::{PATIENCE, duration_of, median, timed};
