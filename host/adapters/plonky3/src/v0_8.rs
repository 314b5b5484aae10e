//! The provers for Plonky3 0.8.

#[path = "shared/mod.rs"]
mod shared;

pub use shared::*;

/// This release holds a spin lock on its generator over parallel work, and a batch's tables share that lock.
const HIDING_BATCH_CAN_HANG: bool = true;

mod p3 {
    pub use {
        p3_air as air, p3_baby_bear as baby_bear, p3_batch_stark as batch_stark, p3_challenger as challenger,
        p3_commit as commit, p3_dft as dft, p3_field as field, p3_fri as fri, p3_goldilocks as goldilocks,
        p3_koala_bear as koala_bear, p3_lookup as lookup, p3_matrix as matrix, p3_merkle_tree as merkle_tree,
        p3_poseidon2 as poseidon2, p3_poseidon2_air as poseidon2_air, p3_symmetric as symmetric,
        p3_uni_stark as uni_stark, p3_util as util,
    };
}
