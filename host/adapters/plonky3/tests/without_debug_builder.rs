//! Without debug assertions the stock provers take an AIR that lacks `DebugConstraintBuilder`, and so must ours. Here, that is
//! whether this file compiles.

#![cfg(not(debug_assertions))]
#![allow(dead_code, reason = "this module is shared with other tests")]

#[path = "../examples/prove/stock.rs"]
mod stock;

use hashgrove_plonky3::{BatchAir, ProverAir};
use p3_air::symbolic::SymbolicAirBuilder;
use p3_air::{Air, BaseAir};
use p3_baby_bear::BabyBear;
use p3_batch_stark::folder::{ProverConstraintFolderWithLookups, VerifierConstraintFolderWithLookups};
use p3_lookup::InteractionSymbolicBuilder;
use p3_uni_stark::{ProverConstraintFolder, VerifierConstraintFolder};
use stock::Usual;

type Challenge = p3_field::extension::BinomialExtensionField<BabyBear, 4>;

#[derive(Clone)]
struct Listed;

impl BaseAir<BabyBear> for Listed {
    fn width(&self) -> usize {
        1
    }
}

macro_rules! builders {
    ($($builder:ty),*) => {$(
        impl<'a> Air<$builder> for Listed {
            fn eval(&self, _: &mut $builder) {}
        }
    )*};
}
builders!(
    SymbolicAirBuilder<BabyBear>,
    SymbolicAirBuilder<BabyBear, Challenge>,
    ProverConstraintFolder<'a, Usual>,
    VerifierConstraintFolder<'a, Usual>,
    InteractionSymbolicBuilder<BabyBear, Challenge>,
    ProverConstraintFolderWithLookups<'a, Usual>,
    VerifierConstraintFolderWithLookups<'a, Usual>
);
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
builders!(p3_uni_stark::VectorizedConstraintFolder<'a, Usual, { p3_uni_stark::QUOTIENT_ILP }>);

const fn is_taken<A: ProverAir<Usual> + BatchAir<Usual>>() {}
const _: () = is_taken::<Listed>();
