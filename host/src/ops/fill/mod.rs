//! Fillers, which make a trace from its inputs on the device that proves it.
//!
//! You write once, in [`Fill::fill`], how an input becomes a row. That function is generic over a [`Builder`]. With one
//! builder it runs on the CPU, on real numbers. With another it is recorded, for the GPU's driver to compile.
//!
//! ```
//! use hashgrove::fill::{Builder, Felt, Fill, Filler, Row, Shape};
//! use hashgrove::{Data, Device, Field, Layout};
//!
//! /// A number and its square.
//! struct Squares;
//!
//! impl Fill for Squares {
//!     type Input = u32;
//!
//!     fn words(inputs: &[u32]) -> Data<'_> {
//!         inputs.into()
//!     }
//!
//!     fn shape(&self) -> Shape {
//!         Shape::new(2)
//!     }
//!
//!     fn fill<B: Builder>(&self, row: &mut Row<B>) {
//!         let number = Felt::from(row.input_u32(0));
//!         row.push(number);
//!         row.push(number * number);
//!     }
//! }
//!
//! let filler = Filler::new(Field::BabyBear, Squares)?;
//! let filled = Device::auto().pipeline(|pipeline| pipeline.fill(&filler.trace(&[3, 4, 5])))?;
//! assert_eq!(filled.trace.to_vec(Layout::default())?, [3u32, 9, 4, 16, 5, 25, 0, 0].map(u32::to_le_bytes).concat());
//! # Ok::<(), hashgrove::Error>(())
//! ```

mod builder;
mod filler;
mod generate;
mod native;
mod pipeline;
mod recorder;
mod row;
mod shape;
mod value;

pub use builder::Builder;
pub use filler::{Fill, Filler, Filling};
pub use pipeline::Filled;
pub use row::{Row, Slot};
pub use shape::{Multiplicities, Shape};
pub use value::{Bool, Felt, U32, U64, Value};
