//! `TwoAdicFriPcs` on hashgrove's steps: what a config computes, and the transcript of its opening.

mod fri_pcs;
pub mod opening;
pub mod probe;
pub mod stock;

pub use fri_pcs::FriPcs;
use hashgrove::stark::{Spec, TreeRules};
use p3_fri::FriParameters;

/// All that a config says about its commitments.
#[derive(Clone, Debug)]
pub struct PcsRules {
    pub spec: Spec,
    pub fri: FriParameters<()>,
    pub input_trees: TreeRules,
    pub fri_trees: TreeRules,
}
