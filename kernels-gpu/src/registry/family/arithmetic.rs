//! The functions that compiled constraints and fillers call. These modules have no kernel until the host appends one.

use crate::field::{BabyBear, Goldilocks, KoalaBear};

family! {
    kernels: [arithmetic];
    sources: [abi::air, air, field::extension, word::bits];

    ARITHMETIC_BABYBEAR = "arithmetic-babybear" for BabyBear: [];
    ARITHMETIC_KOALABEAR = "arithmetic-koalabear" for KoalaBear: [];
    ARITHMETIC_GOLDILOCKS = "arithmetic-goldilocks" for Goldilocks: [];
}
