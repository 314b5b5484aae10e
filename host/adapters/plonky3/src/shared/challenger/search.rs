//! What a device must know of a stock challenger to grind for it.

use hashgrove::{Hash, Search, Target, Template};

use super::Element;
use super::p3::challenger::GrindingChallenger;

/// A stock challenger whose grinding can be put to a device. No other crate can name this trait.
#[diagnostic::on_unimplemented(
    message = "hashgrove cannot prove with the challenger `{Self}`",
    note = "it takes a `DuplexChallenger`, or a `SerializingChallenger32` or `64` over a `HashChallenger`",
    note = "for a type of your own, write `impl CustomChallenger for YourType {{}}`"
)]
pub trait DeviceGrind<F: Element>: GrindingChallenger<Witness = F> + Clone + Sync {
    /// Whether it is a user's own type, whose `grind` may do anything.
    const IS_CUSTOM: bool = false;

    /// Whether this challenger computes `hash`.
    fn computes(&self, hash: &Hash) -> bool;

    /// The search for the next witness of this many bits, if it computes `hash`.
    fn witness_search(&self, hash: &Hash, bits: usize) -> Option<WitnessSearch>;

    /// As `observe`, but faster if it can use `hash`, which it computes.
    fn absorb(&mut self, _hash: &Hash, value: F) {
        self.observe(value);
    }
}

/// The test of a witness, in the terms of a device.
#[derive(Debug)]
pub enum WitnessSearch {
    /// The witness goes into one lane of a state, and the permutation must leave `bits` zeros at the end of another.
    Permutation { hash: Hash, state: Vec<u64>, input_lane: usize, output_lane: usize, bits: u32 },
    /// The witness is the nonce of a message, whose digest must meet the target.
    Digest(Template, Target),
}

impl WitnessSearch {
    pub fn search(&self) -> Search<'_> {
        match self {
            Self::Permutation { hash, state, input_lane, output_lane, bits } => {
                Search::permutation(hash, state, *input_lane, *output_lane, *bits)
            }
            Self::Digest(template, target) => template.search(target),
        }
    }
}
