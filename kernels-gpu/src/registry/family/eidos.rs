//! Eidos.

use crate::hash::eidos::Eidos;

family! {
    kernels: [rows, search, tree];
    sources: [hash::blake2b, hash::blake3, hash::eidos, hash::sha2, hash::sha2_constants];

    EIDOS = "eidos" for Eidos: [rows, reduce, grind];
}
