//! The masks of hiding proofs.

use crate::field::{BabyBear, Goldilocks, KoalaBear};

family! {
    kernels: [hiding];
    sources: [hash::chacha];

    HIDING_BABYBEAR = "hiding-babybear" for BabyBear: [draw, mix];
    HIDING_KOALABEAR = "hiding-koalabear" for KoalaBear: [draw, mix];
    HIDING_GOLDILOCKS = "hiding-goldilocks" for Goldilocks: [draw, mix];
}
