//! A config that has been checked, from which provers are made.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use hashgrove::{Device, Hash, Result};
use rand::Rng;

use super::engine::Engine;
use super::p3::air::symbolic::SymbolicExpressionExt;
use super::p3::batch_stark::ProverData;
use super::p3::field::Algebra;
use super::p3::fri::FriParameters;
use super::p3::uni_stark::{PreprocessedProverData, Val};
use super::{BatchAir, BatchProver, Config, Prover, ProverAir};

/// A config on a device, for a program whose AIRs change from proof to proof. Keep one, and make a prover for each proof:
///
/// ```text
/// let gpu = GpuConfig::new(&Device::auto(), &config, &fri, hash)?;
/// for claim in claims {
///     let proof = gpu.prover(&claim.air())?.prove(&claim.trace(), &[])?;
/// }
/// ```
///
/// The config is checked once. Its provers share the device memory that is kept between proofs, and the programs of the last
/// 64 AIRs. A program is reused only for equal constraints. Any number of threads may make provers at once.
pub struct GpuConfig<SC> {
    pub(super) engine: Engine<SC>,
}

impl<SC: Config> GpuConfig<SC> {
    /// Checks `fri` and `hash` against the config, as [`Prover::new`] does.
    ///
    /// # Errors
    ///
    /// Those of [`Prover::new`] that concern the config.
    pub fn new<M>(device: &Device, config: &SC, fri: &FriParameters<M>, hash: impl Into<Hash>) -> Result<Self> {
        Ok(Self { engine: Engine::new(device, config, fri, hash.into())? })
    }

    /// The prover of one AIR.
    ///
    /// # Errors
    ///
    /// Those of [`Prover::new`] that concern the AIR and the device.
    pub fn prover<A: Deref<Target: ProverAir<SC> + Sized>>(&self, air: A) -> Result<Prover<SC, A>> {
        Prover::on(self.engine.sibling(), air, None, None)
    }

    /// The prover of a batch. It borrows a slice of AIRs or owns a `Vec`, and `data` may be an `Rc`.
    ///
    /// # Errors
    ///
    /// Those of [`BatchProver::new`] that concern the AIRs and the device.
    pub fn batch_prover<'a, A: BatchAir<SC>, D: Deref<Target = ProverData<SC>>>(
        &self,
        airs: impl Into<Cow<'a, [A]>>,
        data: D,
    ) -> Result<BatchProver<'a, SC, A, D>>
    where
        SymbolicExpressionExt<Val<SC>, SC::Challenge>: Algebra<SC::Challenge>,
    {
        BatchProver::on(self.engine.sibling(), airs.into(), data, None)
    }

    /// As [`Self::prover`], for preprocessed columns in a salted tree.
    ///
    /// The verifier's key depends on their salts, which the stock data does not reveal. So `rng` is a generator in the state
    /// that the input trees' had when `setup_preprocessed` made `data`, and the salts are drawn again from it. Cloning a config
    /// or proving with it moves that state, so run the set-up with a new config of its own.
    ///
    /// # Errors
    ///
    /// As for [`Self::prover`]. With a GPU, [`Invalid`](hashgrove::Error::Invalid) if the commitment is not that of `data`.
    pub fn salted_prover<A: Deref<Target: ProverAir<SC> + Sized>>(
        &self,
        air: A,
        data: PreprocessedProverData<SC>,
        mut rng: impl Rng,
    ) -> Result<Prover<SC, A>> {
        Prover::on(self.engine.sibling(), air, Some(data), Some(&mut rng))
    }

    /// As [`Self::batch_prover`], with a generator as for [`Self::salted_prover`].
    ///
    /// # Errors
    ///
    /// As for those two.
    pub fn salted_batch_prover<'a, A: BatchAir<SC>, D: Deref<Target = ProverData<SC>>>(
        &self,
        airs: impl Into<Cow<'a, [A]>>,
        data: D,
        mut rng: impl Rng,
    ) -> Result<BatchProver<'a, SC, A, D>>
    where
        SymbolicExpressionExt<Val<SC>, SC::Challenge>: Algebra<SC::Challenge>,
    {
        BatchProver::on(self.engine.sibling(), airs.into(), data, Some(&mut rng))
    }

    /// As [`Prover::release_memory`].
    pub fn release_memory(&self) {
        self.engine.runner.release_memory();
    }
}

impl<SC> fmt::Debug for GpuConfig<SC> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GpuConfig")
            .field("device", self.engine.runner.device())
            .field("rules", &self.engine.rules)
            .finish_non_exhaustive()
    }
}
