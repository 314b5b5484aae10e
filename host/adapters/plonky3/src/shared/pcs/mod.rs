//! Plonky3's FRI commitment schemes on hashgrove's steps: what a config computes, and the transcript of its opening.

mod fri_pcs;
pub mod opening;
pub mod probe;
mod recorder;
mod scheme;
pub mod stock;

pub use fri_pcs::FriPcs;
use hashgrove::stark::{Spec, TreeRules};

use super::p3::fri::FriParameters;
use super::{Element, GpuChallenger, Word, challenger, convert, p3};

/// All that a config says about its commitments.
#[derive(Clone, Debug)]
pub struct PcsRules {
    pub spec: Spec,
    pub fri: FriParameters<()>,
    pub input_trees: TreeRules,
    pub fri_trees: TreeRules,
    /// The random columns beside each matrix. A scheme has some if and only if it hides.
    pub random_columns: usize,
}

impl PcsRules {
    /// A table has `2^log_padding` coefficients for each row. Plonky3 calls this `is_zk`.
    pub fn log_padding(&self) -> u32 {
        (self.random_columns > 0).into()
    }

    /// Whether a proof draws any masks or salts.
    pub fn is_random(&self) -> bool {
        self.random_columns + self.input_trees.salt_len + self.fri_trees.salt_len > 0
    }
}

/// The fewest rows whose masks hide what the queries, and this many points of an extension of this degree, reveal.
pub fn rows_to_hide(fri: &FriParameters<()>, degree: usize, points: usize) -> usize {
    fri.num_queries.saturating_add(degree * points).saturating_mul(2)
}
