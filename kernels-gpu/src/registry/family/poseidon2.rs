//! Poseidon2.

use crate::hash::poseidon2::{BabyBear16, BabyBear24, Goldilocks8, Goldilocks12, InDoubles, KoalaBear16, KoalaBear24};

family! {
    kernels: [poseidon2, rows, search, tree];
    sources: [field::butterfly, hash::arithmetic, hash::grain, hash::poseidon2, hash::sponge, word::double];

    POSEIDON2_BABYBEAR_16 = "poseidon2-babybear-16" for BabyBear16: [
        rows, resume, reduce, grind,
        rows_by_4 = rows_by::<BabyBear16, 4>,
        reduce_by_4 = reduce_by::<BabyBear16, 4>,
    ];
    POSEIDON2_BABYBEAR_24 = "poseidon2-babybear-24" for BabyBear24: [
        rows, resume, reduce, grind,
        rows_by_4 = rows_by::<BabyBear24, 6>,
        reduce_by_4 = reduce_by::<BabyBear24, 4>,
    ];
    POSEIDON2_KOALABEAR_16 = "poseidon2-koalabear-16" for KoalaBear16: [
        rows, resume, reduce, grind,
        rows_by_4 = rows_by::<KoalaBear16, 4>,
        reduce_by_4 = reduce_by::<KoalaBear16, 4>,
    ];
    POSEIDON2_KOALABEAR_24 = "poseidon2-koalabear-24" for KoalaBear24: [
        rows, resume, reduce, grind,
        rows_by_4 = rows_by::<KoalaBear24, 6>,
        reduce_by_4 = reduce_by::<KoalaBear24, 4>,
    ];
    POSEIDON2_GOLDILOCKS_8 = "poseidon2-goldilocks-8" for Goldilocks8: [
        rows, resume, reduce, grind,
        rows_by_4 = rows_by::<Goldilocks8, 2>,
        reduce_by_4 = reduce_by::<Goldilocks8, 2>,
    ];
    POSEIDON2_GOLDILOCKS_12 = "poseidon2-goldilocks-12" for Goldilocks12: [
        rows, resume, reduce, grind,
        rows_by_4 = rows_by::<Goldilocks12, 3>,
        reduce_by_4 = reduce_by::<Goldilocks12, 3>,
    ];

    POSEIDON2_BABYBEAR_16_F64 = "poseidon2-babybear-16-f64" for InDoubles<BabyBear16>: [rows, resume, reduce];
    POSEIDON2_BABYBEAR_24_F64 = "poseidon2-babybear-24-f64" for InDoubles<BabyBear24>: [rows, resume, reduce];
    POSEIDON2_KOALABEAR_16_F64 = "poseidon2-koalabear-16-f64" for InDoubles<KoalaBear16>: [rows, resume, reduce];
    POSEIDON2_KOALABEAR_24_F64 = "poseidon2-koalabear-24-f64" for InDoubles<KoalaBear24>: [rows, resume, reduce];
}
