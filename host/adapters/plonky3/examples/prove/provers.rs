//! The stock prover, and hashgrove's.

use std::sync::Arc;

use hashgrove::{Device, Hash, Layout, Rows};
use hashgrove_plonky3::{Config, Element, GpuChallenger, GpuPcs, Prover, ProverAir};
use p3_air::{Air, DebugConstraintBuilder};
use p3_baby_bear::BabyBear;
use p3_fri::FriParameters;
use p3_matrix::Matrix;
use p3_matrix::dense::RowMajorMatrix;
use p3_uni_stark::{QuotientAir, StarkConfig, StarkGenericConfig, Val, prove, verify};
use rayon::prelude::*;

use crate::stock::{self, Usual, UsualChallenger};
use harness::{Contest, Prove, Result, memory_of_plans, timed};

pub fn between<C, A, M>(
    (device, hash, is_alone): (&Device, &Hash, bool),
    (config, fri): (C, FriParameters<M>),
    air: A,
    (trace, public_values): (RowMajorMatrix<Val<C>>, Vec<Val<C>>),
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
    let stock = || -> Prove {
        let config = config.clone();
        let air = air.clone();
        let trace = trace.clone();
        let public_values = public_values.clone();
        Box::new(move || {
            let trace = (*trace).clone();
            let (proof, time) = timed(|| prove(&config, &*air, trace, &public_values));
            Ok((postcard::to_allocvec(&proof.map_err(|error| error.to_string())?)?, time))
        })
    };
    let ours = |resident: Option<hashgrove::Matrix>| -> Prove {
        let gpu = gpu.clone();
        let trace = trace.clone();
        let public_values = public_values.clone();
        Box::new(move || {
            let (proof, time) = timed(|| match &resident {
                None => gpu.prove(&trace, &public_values),
                Some(trace) => gpu.prove_rows(trace.rows(), &public_values),
            });
            Ok((postcard::to_allocvec(&proof?)?, time))
        })
    };

    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let on_pool = stock();
    let has_variants = !is_alone && device.gpu_info().is_ok();
    let resident = has_variants.then(|| upload(device, hash, &trace)).transpose()?;
    Ok(Contest {
        details: Default::default(),
        stock: stock(),
        reproducible: Box::new(move || pool.install(&on_pool)),
        adapter: ours(None),
        variants: Vec::from_iter(
            resident.map(|trace| ("-resident", "hashgrove, from a trace on the device", ours(Some(trace)))),
        ),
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
    (trace, public_values): (RowMajorMatrix<BabyBear>, Vec<BabyBear>),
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
