//! The stock prover, the same through `hashgrove_winterfell::prove`, and one with the adapter's four types.

use std::marker::PhantomData;

use hashgrove_winterfell::{GpuCoin, GpuConstraints, GpuHasher, GpuProver, GpuTraceLde, GpuTree};
use winter_air::{AuxRandElements, PartitionOptions};
use winter_prover::crypto::{DefaultRandomCoin, MerkleTree, RandomCoin, RandomCoinError};
use winter_prover::math::{ExtensibleField, FieldElement};
use winter_prover::matrix::ColMatrix;
use winter_prover::{
    Air, CompositionPoly, CompositionPolyTrace, ConstraintCompositionCoefficients, DefaultConstraintCommitment,
    DefaultConstraintEvaluator, DefaultTraceLde, Proof, ProofOptions, Prover, ProverError, StarkDomain, Trace,
    TraceInfo, TracePolyTable,
};
use winter_verifier::{AcceptableOptions, verify};

use harness::{Contest, Prove, Variant, memory_of_plans, timed};

/// A trace, with what a prover must know of it.
pub trait Witness: Trace<BaseField: ExtensibleField<2> + ExtensibleField<3>> + Clone + Send + Sync + 'static {
    type Air: Air<BaseField = Self::BaseField>;

    fn public_inputs(&self) -> <Self::Air as Air>::PublicInputs;

    fn aux_segment<E: FieldElement<BaseField = Self::BaseField>>(&self, _: &AuxRandElements<E>) -> ColMatrix<E> {
        unreachable!("this trace has one segment")
    }
}

macro_rules! prover {
    ($name:ident $(<$any_coin:ident>)? { VC = $tree:ty; RandomCoin = $coin:ty; TraceLde = $lde:ty; ConstraintCommitment = $constraints:ty; }) => {
        pub struct $name<H, T $(, $any_coin)?>(pub ProofOptions, pub PhantomData<fn(H, T $(, $any_coin)?)>);

        impl<H: GpuHasher<BaseField = T::BaseField>, T: Witness $(, $any_coin)?> Prover for $name<H, T $(, $any_coin)?>
        where
            $coin: RandomCoin<BaseField = T::BaseField, Hasher = H>,
        {
            type BaseField = T::BaseField;
            type Air = T::Air;
            type Trace = T;
            type HashFn = H;
            type VC = $tree;
            type RandomCoin = $coin;
            type TraceLde<E: FieldElement<BaseField = T::BaseField>> = $lde;
            type ConstraintCommitment<E: FieldElement<BaseField = T::BaseField>> = $constraints;
            type ConstraintEvaluator<'a, E: FieldElement<BaseField = T::BaseField>> =
                DefaultConstraintEvaluator<'a, T::Air, E>;

            fn get_pub_inputs(&self, trace: &T) -> <T::Air as Air>::PublicInputs {
                trace.public_inputs()
            }

            fn options(&self) -> &ProofOptions {
                &self.0
            }

            fn new_trace_lde<E: FieldElement<BaseField = T::BaseField>>(
                &self,
                info: &TraceInfo,
                trace: &ColMatrix<T::BaseField>,
                domain: &StarkDomain<T::BaseField>,
                partitions: PartitionOptions,
            ) -> (Self::TraceLde<E>, TracePolyTable<E>) {
                <$lde>::new(info, trace, domain, partitions)
            }

            fn build_constraint_commitment<E: FieldElement<BaseField = T::BaseField>>(
                &self,
                evaluations: CompositionPolyTrace<E>,
                columns: usize,
                domain: &StarkDomain<T::BaseField>,
                partitions: PartitionOptions,
            ) -> (Self::ConstraintCommitment<E>, CompositionPoly<E>) {
                <$constraints>::new(evaluations, columns, domain, partitions)
            }

            fn new_evaluator<'a, E: FieldElement<BaseField = T::BaseField>>(
                &self,
                air: &'a T::Air,
                random: Option<AuxRandElements<E>>,
                coefficients: ConstraintCompositionCoefficients<E>,
            ) -> Self::ConstraintEvaluator<'a, E> {
                DefaultConstraintEvaluator::new(air, random, coefficients)
            }

            fn build_aux_trace<E: FieldElement<BaseField = T::BaseField>>(
                &self,
                trace: &T,
                random: &AuxRandElements<E>,
            ) -> ColMatrix<E> {
                trace.aux_segment(random)
            }
        }
    };
}

prover!(WithCoin<R> {
    VC = MerkleTree<H>;
    RandomCoin = R;
    TraceLde = DefaultTraceLde<E, H, MerkleTree<H>>;
    ConstraintCommitment = DefaultConstraintCommitment<E, H, MerkleTree<H>>;
});

prover!(Adapter {
    VC = GpuTree<H>;
    RandomCoin = GpuCoin<H>;
    TraceLde = GpuTraceLde<E, H>;
    ConstraintCommitment = GpuConstraints<E, H>;
});

pub type Stock<H, T> = WithCoin<H, T, DefaultRandomCoin<H>>;
pub type Reproducible<H, T> = WithCoin<H, T, OneThreadCoin<H>>;

/// The stock coin, restricted so that only the thread that starts at nonce 1 can find a nonce: the others start far
/// above 2^40. It gives the single-threaded proof without running the whole prover on one thread. That needs some
/// grinding, since with none Winterfell takes any nonce.
pub struct OneThreadCoin<H: GpuHasher>(DefaultRandomCoin<H>);

impl<H: GpuHasher> RandomCoin for OneThreadCoin<H> {
    type BaseField = H::BaseField;
    type Hasher = H;

    fn new(seed: &[H::BaseField]) -> Self {
        Self(DefaultRandomCoin::new(seed))
    }

    fn reseed(&mut self, data: H::Digest) {
        self.0.reseed(data);
    }

    fn check_leading_zeros(&self, nonce: u64) -> u32 {
        if nonce < 1 << 40 { self.0.check_leading_zeros(nonce) } else { 0 }
    }

    fn draw<E: FieldElement<BaseField = H::BaseField>>(&mut self) -> Result<E, RandomCoinError> {
        self.0.draw()
    }

    fn draw_integers(&mut self, count: usize, domain_size: usize, nonce: u64) -> Result<Vec<usize>, RandomCoinError> {
        self.0.draw_integers(count, domain_size, nonce)
    }
}

pub fn stock<H: GpuHasher, T>(options: &ProofOptions) -> Stock<H, T> {
    WithCoin(options.clone(), PhantomData)
}

fn proving<P: Prover<Trace: Witness> + Send + Sync + 'static>(
    prover: P,
    prove: fn(&P, P::Trace) -> Result<Proof, ProverError>,
    trace: &P::Trace,
) -> Prove {
    let trace = trace.clone();
    Box::new(move || {
        let trace = trace.clone();
        let (proof, time) = timed(|| prove(&prover, trace));
        Ok((proof?.to_bytes(), time))
    })
}

pub fn contest<H, T>(trace: T, options: ProofOptions) -> Contest
where
    H: GpuHasher<BaseField = T::BaseField> + 'static,
    T: Witness,
    Reproducible<H, T>: GpuProver<Trace = T>,
{
    // Without a GPU, `prove` runs the prover that it is given. This one then still gives the bytes of one thread.
    let reproducible = || WithCoin::<H, T, OneThreadCoin<H>>(options.clone(), PhantomData);
    let parts = proving(Adapter::<H, T>(options.clone(), PhantomData), Prover::prove, &trace);
    Contest {
        details: Default::default(),
        stock: proving(stock::<H, T>(&options), Prover::prove, &trace),
        reproducible: proving(reproducible(), Prover::prove, &trace),
        adapter: proving(reproducible(), hashgrove_winterfell::prove, &trace),
        variants: vec![Variant::new("-parts", "the stock prover with the four types", parts)],
        memory: memory_of_plans(|plan| hashgrove_winterfell::memory_needed(&reproducible(), &trace, plan)).ok(),
        verify: Box::new(move |bytes| {
            let proof = Proof::from_bytes(bytes)?;
            let options = AcceptableOptions::OptionSet(vec![options.clone()]);
            Ok(verify::<T::Air, H, DefaultRandomCoin<H>, MerkleTree<H>>(proof, trace.public_inputs(), &options)?)
        }),
    }
}
