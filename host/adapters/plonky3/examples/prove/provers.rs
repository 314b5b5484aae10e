//! The stock prover, and hashgrove's.

use std::sync::Arc;
use std::time::Duration;

use hashgrove::fill::Filling;
use hashgrove::{Device, Hash, Layout, Rows};
use hashgrove_plonky3::{Config, Element, GpuChallenger, GpuPcs, PinnedTrace, Prover, ProverAir};
use p3_air::{Air, DebugConstraintBuilder};
use p3_baby_bear::BabyBear;
use p3_fri::FriParameters;
use p3_matrix::Matrix;
use p3_matrix::dense::RowMajorMatrix;
use p3_uni_stark::{QuotientAir, StarkConfig, StarkGenericConfig, Val, prove, verify};
use rayon::prelude::*;

use crate::claim::{Claim, Generate, Inputs};
use crate::stock::{self, Usual, UsualChallenger};
use harness::{Contest, Prove, Result, Variant, memory_of_plans, timed};

/// What hashgrove starts from.
enum Source<F> {
    Host(Arc<RowMajorMatrix<F>>),
    Resident(hashgrove::Matrix),
    Pinned(PinnedTrace<F>),
    Inputs(Filling<'static>),
}

pub fn between<C, A, M>(
    (device, hash, is_alone): (&Device, &Hash, bool),
    (config, fri): (C, FriParameters<M>),
    air: A,
    Claim { trace, public_values, inputs }: Claim<Val<C>>,
) -> Result<Contest>
where
    C: Config + Send + Sync + 'static,
    A: ProverAir<C> + Send + 'static,
    Prover<C, Arc<A>>: Send + Sync,
{
    let air = Arc::new(air);
    let trace = Arc::new(trace);
    let public_values = Arc::new(public_values);
    let gpu = Arc::new(Prover::new(device, &config, &fri, air.clone(), hash)?);
    // The stock prover takes its trace by value. With a generator, the time to make that counts too.
    let stock = |generator: Option<(Generate<Val<C>>, usize)>| -> Prove {
        let config = config.clone();
        let air = air.clone();
        let trace = trace.clone();
        let public_values = public_values.clone();
        Box::new(move || {
            let (trace, making) = match generator {
                Some((generate, extra_capacity_bits)) => generate(extra_capacity_bits),
                None => ((*trace).clone(), Duration::ZERO),
            };
            let (proof, proving) = timed(|| prove(&config, &*air, trace, &public_values));
            Ok((postcard::to_allocvec(&proof.map_err(|error| error.to_string())?)?, making + proving))
        })
    };
    let ours = |source: Source<Val<C>>| -> Prove {
        let gpu = gpu.clone();
        let public_values = public_values.clone();
        Box::new(move || {
            let (proof, time) = timed(|| match &source {
                Source::Host(trace) => gpu.prove(trace, &public_values),
                Source::Resident(trace) => gpu.prove_from(trace, &public_values),
                Source::Pinned(trace) => gpu.prove_from(trace, &public_values),
                Source::Inputs(filling) => gpu.prove_from(filling.clone(), &public_values),
            });
            Ok((postcard::to_allocvec(&proof?)?, time))
        })
    };

    let mut variants = Vec::new();
    if !is_alone && device.gpu_info().is_ok() {
        let resident = Source::Resident(upload(device, hash, &trace)?);
        variants.push(Variant::new("-resident", "hashgrove, from a trace on the device", ours(resident)));
        let mut pinned = PinnedTrace::new(device, trace.height(), trace.width)?;
        pinned.copy_from_slice(&trace.values);
        variants.push(Variant::new(
            "-pinned",
            "hashgrove, from a trace in pinned memory",
            ours(Source::Pinned(pinned)),
        ));
        variants.extend(inputs.map(|Inputs { filling, generate }| Variant {
            rivals: vec![
                ("stock, from the inputs", stock(Some((generate, 0)))),
                ("stock, from the inputs, with room for the LDE", stock(Some((generate, fri.log_blowup)))),
            ],
            ..Variant::new("-filled", "hashgrove, from the inputs", ours(Source::Inputs(filling)))
        }));
    }

    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let on_pool = stock(None);
    Ok(Contest {
        details: Default::default(),
        stock: stock(None),
        reproducible: Box::new(move || pool.install(&on_pool)),
        adapter: ours(Source::Host(trace.clone())),
        variants,
        memory: Some(memory_of_plans(|plan| gpu.memory_needed(trace.height(), plan))?),
        verify: Box::new(move |bytes| {
            let verdict = verify(&config, &*air, &postcard::from_bytes(bytes)?, &public_values);
            Ok(verdict.map_err(|error| format!("the stock verifier rejects the proof: {error}"))?)
        }),
    })
}

/// The stock prover over `GpuPcs`, with grinding on the device too.
pub fn over_pcs<A>(
    device: &Device,
    fri: &FriParameters<()>,
    air: A,
    Claim { trace, public_values, .. }: Claim<BabyBear>,
) -> Result<Prove>
where
    A: QuotientAir<OverPcs> + for<'a> Air<DebugConstraintBuilder<'a, BabyBear>> + Send + 'static,
{
    let stock = stock::usual(fri);
    let hash = Hash::POSEIDON2_BABYBEAR_16;
    let challenger = GpuChallenger::new(device, stock.initialise_challenger(), &hash)?;
    let config = OverPcs::new(GpuPcs::new(device, stock.pcs().clone(), fri, hash)?, challenger);
    Ok(Box::new(move || {
        let trace = trace.clone();
        let (proof, time) = timed(|| prove(&config, &air, trace, &public_values));
        Ok((postcard::to_allocvec(&proof.map_err(|error| error.to_string())?)?, time))
    }))
}

type OverPcs = StarkConfig<
    GpuPcs<<Usual as StarkGenericConfig>::Pcs>,
    <Usual as StarkGenericConfig>::Challenge,
    GpuChallenger<UsualChallenger>,
>;

/// The elements as little-endian canonical words.
fn words<F: Element>(elements: &[F]) -> Vec<u8> {
    let mut bytes = vec![0; size_of_val(elements)];
    let write = |(word, element): (&mut [u8], &F)| {
        word.copy_from_slice(&element.as_canonical_u64().to_le_bytes()[..size_of::<F>()])
    };
    bytes.par_chunks_exact_mut(size_of::<F>()).zip(elements).for_each(write);
    bytes
}

/// The trace on the device, as a kernel of the user's might leave it. The example's byte hashes are over BabyBear.
fn upload<F: Element>(device: &Device, hash: &Hash, trace: &RowMajorMatrix<F>) -> Result<hashgrove::Matrix> {
    let field = hash.field().unwrap_or(hashgrove::Field::BabyBear);
    let words = words(&trace.values);
    let rows = Rows::row_major(field, &words, trace.height(), trace.width);
    Ok(device.pipeline(|pipeline| pipeline.upload(rows, Layout::default()))?)
}
