//! The stock batch prover, and hashgrove's.

use std::time::Duration;

use hashgrove::{Device, Hash};
use hashgrove_plonky3::{BatchProver, Config, GpuConfig};
use p3_air::symbolic::SymbolicExpressionExt;
use p3_batch_stark::{ProverData, StarkInstance, prove_batch, verify_batch};
use p3_field::Algebra;
use p3_fri::FriParameters;
use p3_matrix::dense::RowMajorMatrix;
use p3_uni_stark::Val;

use crate::hiding::set_up_rng;
use crate::run::Run;
use harness::{Contest, Details, Result, Variant, duration_of, median, memory_of_plans, timed};

const HASH: Hash = Hash::POSEIDON2_BABYBEAR_16;

/// The provers of a machine with a processor for each of these heights. What they borrow lives until the process ends.
pub fn between<C>(device: &Device, config: C, fri: FriParameters<()>, log_heights: &[usize]) -> Result<Contest>
where
    C: Config + Send + 'static,
    SymbolicExpressionExt<Val<C>, C::Challenge>: Algebra<C::Challenge>,
{
    let config = leak(config);
    let run = leak(Run::new(log_heights)?);
    let Run { airs, public_values, .. } = run;
    let traces = leak(Vec::from_iter(leak(run.matrices()?)));
    let instances = StarkInstance::new_multiple(airs, traces, public_values);
    let data = leak(ProverData::from_instances(config, &instances).map_err(|error| format!("{error:?}"))?);
    // Plain trees draw nothing from the generator.
    let prover_of = move |gpu: &GpuConfig<C>| gpu.salted_batch_prover(airs, data, set_up_rng());
    let gpu = leak(GpuConfig::new(device, config, &fri, HASH)?);
    let prover = leak(prover_of(gpu)?);
    let heights: Vec<_> = traces.iter().map(|trace| trace.values.len() / trace.width).collect();

    let prove_with_stock = move |traces: &[&RowMajorMatrix<Val<C>>], making: Duration| -> Result<_> {
        let instances = StarkInstance::new_multiple(airs, traces, public_values);
        let (proof, proving) = timed(|| prove_batch(config, &instances, data));
        Ok((postcard::to_allocvec(&proof.map_err(|error| format!("{error:?}"))?)?, making + proving))
    };
    let stock = move || prove_with_stock(traces, Duration::ZERO);
    let stock_from_inputs = move || {
        let (matrices, making) = timed(|| run.matrices());
        prove_with_stock(&Vec::from_iter(&matrices?), making)
    };
    let from_inputs = move || {
        let (proof, time) = timed(|| prover.prove_from(run.traces(), public_values));
        Ok((postcard::to_allocvec(&proof?)?, time))
    };
    let filled = Variant {
        rivals: vec![("stock, after the CPU has filled the traces", Box::new(stock_from_inputs))],
        ..Variant::new("-filled", "hashgrove, from the inputs", Box::new(from_inputs))
    };
    let device = device.clone();
    let with_set_up = move |runs| {
        let prove_by = |prover: hashgrove::Result<BatchProver<_, _>>| Ok(prover?.prove(traces, public_values)?);
        let kept = median(runs, || duration_of(|| prove_by(prover_of(gpu))))?;
        gpu.release_memory();
        let new = median(runs, || duration_of(|| prove_by(BatchProver::new(&device, config, &fri, airs, data, HASH))))?;
        Ok(format!("a new prover and one proof: {new:.2?}, or {kept:.2?} from a GpuConfig that is kept"))
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    Ok(Contest {
        details: Details { more_times: Some(Box::new(with_set_up)), ..Details::default() },
        memory: Some(memory_of_plans(|plan| prover.memory_needed(&heights, plan))?),
        stock: Box::new(stock),
        reproducible: Box::new(move || pool.install(stock)),
        adapter: Box::new(move || {
            let (proof, time) = timed(|| prover.prove(traces, public_values));
            Ok((postcard::to_allocvec(&proof?)?, time))
        }),
        variants: vec![filled],
        verify: Box::new(move |bytes| {
            let verdict = verify_batch(config, airs, &postcard::from_bytes(bytes)?, public_values, &data.common);
            Ok(verdict.map_err(|error| format!("the stock verifier rejects the proof: {error:?}"))?)
        }),
    })
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}
