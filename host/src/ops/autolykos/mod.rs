//! Autolykos v2, as the ErgoPow paper defines it. It is Ergo's proof of work from mainnet height 417,792 on.
//!
//! A nonce's hit is the BLAKE2b-256 hash of a sum of 32 elements, drawn from a table that depends on
//! the block's height. Checking one needs no table and no device:
//!
//! ```
//! use hashgrove::autolykos::Puzzle;
//! use hashgrove::{Device, Target};
//!
//! // A small table keeps the example quick.
//! let puzzle = Puzzle::at(1_000_000).with_table_size(256)?;
//! let target = Target::leading_zeros(8);
//! let hit = Device::auto().find_lowest(puzzle.search(b"message", &target))?.unwrap();
//! assert!(target.is_met_by(&puzzle.hit(b"message", hit.nonce))?);
//! # Ok::<(), hashgrove::Error>(())
//! ```

mod difficulty;
#[cfg(feature = "json")]
mod header;
mod table;

pub use difficulty::target;
#[cfg(feature = "json")]
pub use header::Header;
pub use table::Table;

pub use crate::types::nonce::autolykos::Puzzle;
