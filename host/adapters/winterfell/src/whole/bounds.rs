//! The provers that a whole proof takes, and the way from their field to the steps.

use hashgrove::stark::{Attempt, Spec};
use hashgrove::{Error, Result};
use winter_prover::math::fields::{CubeExtension, QuadExtension, f128};
use winter_prover::{Air, FieldExtension, Proof, Prover};

use super::statement::Statement;
use super::steps::{self, Steps};
use crate::GpuHasher;
use crate::convert::element::F;
use crate::convert::paths::BinaryTree;

const NO_ARITHMETIC: &str = "the field is f128, and the GPU has arithmetic only for f64";

/// A `Prover` of Winterfell's that hashgrove takes: its hash is a [`GpuHasher`], and its `VC` is `MerkleTree` or
/// [`GpuTree`](crate::GpuTree).
pub trait GpuProver: Prover<BaseField: BaseField, HashFn: GpuHasher, VC: BinaryTree> {}

impl<P: Prover<BaseField: BaseField, HashFn: GpuHasher, VC: BinaryTree>> GpuProver for P {}

/// One of Winterfell's fields. No other crate can name this trait.
pub trait BaseField: Sized {
    fn spec(_: &impl Air<BaseField = Self>) -> Result<Spec> {
        Err(Error::Unsupported(NO_ARITHMETIC.into()))
    }

    fn prove<P: GpuProver<BaseField = Self>>(_: &Statement<P>, _: &mut Attempt) -> Result<Proof> {
        Err(Error::Unsupported(NO_ARITHMETIC.into()))
    }
}

impl BaseField for f128::BaseElement {}

impl BaseField for F {
    fn spec(air: &impl Air<BaseField = F>) -> Result<Spec> {
        steps::spec(air)
    }

    fn prove<P: GpuProver<BaseField = F>>(statement: &Statement<P>, attempt: &mut Attempt) -> Result<Proof> {
        match statement.air.options().field_extension() {
            FieldExtension::None => Steps::<P, F>::prove(statement, attempt),
            FieldExtension::Quadratic => Steps::<P, QuadExtension<F>>::prove(statement, attempt),
            FieldExtension::Cubic => Steps::<P, CubeExtension<F>>::prove(statement, attempt),
        }
    }
}
