//! A permutation's state, with one lane for a nonce.

use hashgrove_kernels::cpu::FieldRoutines;

use crate::types::error::require;
use crate::{Digest, Error, Field, Hash, Result};

/// See [`Search::permutation`](crate::Search::permutation).
pub struct Permutation {
    pub hash: Hash,
    pub state: Vec<u64>,
    pub nonce_lane: usize,
    pub output_lane: usize,
    pub zero_bits: u32,
}

impl Permutation {
    fn parts(&self) -> Result<(Field, &'static FieldRoutines)> {
        let refusal = || Error::Invalid(format!("{} hashes bytes, not field elements; search a template", self.hash));
        self.hash.field().zip(self.hash.routines().permutation.as_ref()).ok_or_else(refusal)
    }

    /// Checks the arguments, and returns the hash's field.
    pub fn check(&self) -> Result<Field> {
        let Self { hash, state, zero_bits, .. } = self;
        let (field, &FieldRoutines { width, .. }) = self.parts()?;
        require!(state.len() == width, "the state of {hash} has {width} lanes, not {}", state.len());
        for (role, lane) in [("nonce", self.nonce_lane), ("output", self.output_lane)] {
            require!(lane < width, "the {role} lane is {lane}, and {hash} has lanes 0 to {}", width - 1);
        }
        for (lane, &word) in state.iter().enumerate() {
            require!(word < field.modulus(), "lane {lane} holds {word}, which is no {field} element; reduce it first");
        }
        let most = field.modulus().ilog2();
        require!(*zero_bits <= most, "a {field} element can be ground to {most} zero bits, not {zero_bits}");
        Ok(field)
    }

    /// The bits of the output lane that must be zero.
    pub fn mask(&self) -> u64 {
        !u64::MAX.unbounded_shl(self.zero_bits)
    }

    /// A function from a nonce to the output lane.
    pub fn outputs(&self) -> impl FnMut(u64) -> Digest {
        let (field, routines) = self.parts().expect("a search is checked before it runs");
        let mut state = self.state.clone();
        move |nonce| {
            state.copy_from_slice(&self.state);
            state[self.nonce_lane] = nonce;
            (routines.permute)(self.hash.params(), &mut state);
            Digest::copy_of(&state[self.output_lane].to_le_bytes()[..field.element_len()])
        }
    }
}
