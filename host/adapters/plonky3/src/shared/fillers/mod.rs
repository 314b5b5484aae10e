//! Fillers for Plonky3's AIRs of hashes, and help with writing your own. [`hashgrove::fill`] explains fillers.
//!
//! Each trace equals that of Plonky3's `generate_trace_rows`, cell for cell. Where Plonky3 takes only a power of two of
//! inputs, a filler takes any number, and pads with inputs of zeros.
//!
//! ```
//! use hashgrove_plonky3::{fill_on_host, fillers};
//! use p3_baby_bear::BabyBear;
//!
//! let inputs = vec![[7; 25]; 3];
//! let filler = fillers::keccak::<BabyBear>()?;
//! // A prover takes `filler.trace(&inputs)` in its `prove_from`.
//! let traces = fill_on_host::<BabyBear>([filler.trace(&inputs)])?;
//! assert!(traces[0] == p3_keccak_air::generate_trace_rows(inputs, 0));
//! # Ok::<(), hashgrove::Error>(())
//! ```

mod blake3;
mod keccak;
mod poseidon2;
mod ring;

use hashgrove::fill::{Builder, Felt, Fill, Filler, Row};
use hashgrove::{Data, Result};

pub use self::blake3::blake3;
pub use self::keccak::keccak;
pub use self::poseidon2::{poseidon2, vectorized_poseidon2};
pub use self::ring::Ring;
use super::convert::element;
use super::{Element, p3};

/// [`Filler::new`], over Plonky3's field `F`.
///
/// # Errors
///
/// As for that.
pub fn new<F: Element, D: Fill>(definition: D) -> Result<Filler<D::Input>> {
    Filler::new(F::FIELD, definition)
}

/// [`Fill::words`], for inputs that are made of elements.
pub fn words<F: Element>(elements: &[F]) -> Data<'_> {
    element::words(elements).into()
}

/// Element `index` of such an input.
#[inline]
pub fn input<F: Element, B: Builder>(row: &mut Row<B>, index: usize) -> Felt<B> {
    row.input_felt(index, element::host_encoding::<F>())
}
