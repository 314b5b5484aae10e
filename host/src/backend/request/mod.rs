//! How work is described to a back end. Both back ends read the same descriptions.

mod air;
mod array;
mod banded;
mod cancellation;
mod capacity;
mod choices;
mod fri;
mod joined;
mod levels;
mod lifted;
mod matrix;
mod memory;
mod messages;
mod origin;
mod problem;
mod search;
mod tiling;
mod transform;

pub use air::{CellSource, Code, Run, Summation};
pub use array::{ArrayView, Conversion, CopyPlan};
pub use banded::{BandedLde, Extended};
pub use cancellation::Cancellation;
pub use capacity::*;
pub use choices::Choices;
pub use fri::{Columns, Evaluation, Folding, Fraction, Pieces, Reduction, Roots};
pub use joined::Joined;
pub use levels::{Children, Levels, Odd, binary_parts, level_bytes, level_start, level_width, node_slots};
pub use lifted::{Absorption, Carried, Tier};
pub use matrix::{MatrixShape, Operand, Rearrangement, reverse_bits};
pub use memory::{Memory, Output, View, wrong_device, zeros};
pub use messages::{MessageLayout, MessageView, Source};
pub use origin::Origin;
pub use problem::{Autolykos, Limits, Problem};
pub use search::{Candidates, Keep, MAX_CANDIDATES};
pub use tiling::*;
pub use transform::Transform;
