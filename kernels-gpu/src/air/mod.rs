//! Constraint programs: their instructions, their interpreter, and the points that they run on.
//!
//! The GPU and the CPU share this code. The host compiles the programs.

mod instruction;
mod interpreter;
mod points;

pub use instruction::{BATCH, Instruction, NO_SLOT, Opcode};
pub use interpreter::{Machine, Position, interpret};
pub use points::{INVERSE_VANISHING, RowMap, SELECTOR_COLUMNS, selectors_at};
