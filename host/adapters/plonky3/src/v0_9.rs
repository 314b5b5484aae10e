//! The provers for Plonky3 0.9.

#[path = "shared/mod.rs"]
mod shared;

pub use shared::*;

/// This release lets go of its generator before any parallel work.
const HIDING_BATCH_CAN_HANG: bool = false;

mod p3 {
    pub use {
        p3_air_0_9 as air, p3_baby_bear_0_9 as baby_bear, p3_batch_stark_0_9 as batch_stark,
        p3_challenger_0_9 as challenger, p3_commit_0_9 as commit, p3_dft_0_9 as dft, p3_field_0_9 as field,
        p3_fri_0_9 as fri, p3_goldilocks_0_9 as goldilocks, p3_koala_bear_0_9 as koala_bear, p3_lookup_0_9 as lookup,
        p3_matrix_0_9 as matrix, p3_merkle_tree_0_9 as merkle_tree, p3_poseidon2_0_9 as poseidon2,
        p3_poseidon2_air_0_9 as poseidon2_air, p3_symmetric_0_9 as symmetric, p3_uni_stark_0_9 as uni_stark,
        p3_util_0_9 as util,
    };
}
