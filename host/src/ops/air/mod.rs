//! Constraints on the rows of a trace, and their quotient.
//!
//! Describe the constraints of an AIR in a [`Graph`], and compile that once to a [`Program`].
//! [`Pipeline::quotient`](crate::Pipeline::quotient) then evaluates the program for any trace of any height. The same
//! expressions make the [`Fractions`] of a lookup argument.

// The compiler's first passes are `uniform` and `lower`. Then `schedule` and `allocate` make the interpreter's instructions,
// and `parts` and `generate` make a kernel for the driver to compile. None of them recurses.

mod allocate;
mod cache;
mod evaluate;
mod generate;
mod graph;
mod lower;
mod parts;
mod program;
mod quotient;
mod run;
mod running_sum;
mod schedule;
mod uniform;
mod value;

pub use cache::ProgramCache;
pub use graph::{Expr, Graph, Row, Selector};
pub use program::Program;
pub use running_sum::{Fractions, RunningSum, ZeroDenominator};
