//! hashgrove-plonky3.
