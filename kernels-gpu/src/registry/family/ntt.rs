//! Number-theoretic transforms.

use crate::field::{BabyBear, Goldilocks, KoalaBear};

family! {
    kernels: [ntt];
    sources: [field::butterfly, field::goldilocks::dft, word::bits];

    NTT_BABYBEAR = "ntt-babybear" for BabyBear: [
        horner, scale, powers,
        pass_2x128 = pass::<BabyBear, 2, 128, 0>,
        pass_8x32 = pass::<BabyBear, 8, 32, 0>,
        pass_16x32 = pass::<BabyBear, 16, 32, 40>,
        pass_32x8 = pass::<BabyBear, 32, 8, 64>,
        pass_32x16 = pass::<BabyBear, 32, 16, 64>,
        middle_8x32 = middle::<BabyBear, 8, 32, 0>,
        middle_16x16 = middle::<BabyBear, 16, 16, 64>,
        middle_32x8 = middle::<BabyBear, 32, 8, 128>,
    ];
    NTT_KOALABEAR = "ntt-koalabear" for KoalaBear: [
        horner, scale, powers,
        pass_2x128 = pass::<KoalaBear, 2, 128, 0>,
        pass_8x32 = pass::<KoalaBear, 8, 32, 0>,
        pass_16x32 = pass::<KoalaBear, 16, 32, 40>,
        pass_32x8 = pass::<KoalaBear, 32, 8, 64>,
        pass_32x16 = pass::<KoalaBear, 32, 16, 64>,
        middle_8x32 = middle::<KoalaBear, 8, 32, 0>,
        middle_16x16 = middle::<KoalaBear, 16, 16, 64>,
        middle_32x8 = middle::<KoalaBear, 32, 8, 128>,
    ];
    NTT_GOLDILOCKS = "ntt-goldilocks" for Goldilocks: [
        horner, scale, powers, powers_of_tiles,
        pass_4x64 = pass::<Goldilocks, 4, 64, 0>,
        pass_8x32 = pass::<Goldilocks, 8, 32, 48>,
        pass_16x16 = pass::<Goldilocks, 16, 16, 80>,
        middle_4x32 = middle::<Goldilocks, 4, 32, 0>,
        middle_8x32 = middle::<Goldilocks, 8, 32, 64>,
        middle_16x16 = middle::<Goldilocks, 16, 16, 128>,
    ];
}
