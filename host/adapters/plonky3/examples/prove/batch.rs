//! The stock batch prover, and hashgrove's.

use hashgrove::{Device, Hash};
use hashgrove_plonky3::BatchProver;
use p3_batch_stark::{ProverData, StarkInstance, prove_batch, verify_batch};
use p3_fri::FriParameters;

use crate::{machine, stock};
use harness::{Contest, Result, memory_of_plans, timed};

/// The provers of a machine with a processor for each of these heights. What they borrow lives until the process ends.
pub fn between(device: &Device, fri: &FriParameters<()>, log_heights: &[usize]) -> Result<Contest> {
    let config = leak(stock::usual(fri));
    let (airs, traces, public_values) = leak(machine::run(log_heights));
    let traces = leak(Vec::from_iter(traces));
    let instances = || StarkInstance::new_multiple(airs, traces, public_values);
    let data = leak(ProverData::from_instances(config, &instances()).map_err(|error| error.to_string())?);
    let gpu = BatchProver::new(device, config, fri, airs, data, Hash::POSEIDON2_BABYBEAR_16)?;
    let heights: Vec<_> = traces.iter().map(|trace| trace.values.len() / trace.width).collect();

    let stock = move || {
        let instances = instances();
        let (proof, time) = timed(|| prove_batch(config, &instances, data));
        Ok((postcard::to_allocvec(&proof.map_err(|error| error.to_string())?)?, time))
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    Ok(Contest {
        details: Default::default(),
        memory: Some(memory_of_plans(|plan| gpu.memory_needed(&heights, plan))?),
        stock: Box::new(stock),
        reproducible: Box::new(move || pool.install(stock)),
        adapter: Box::new(move || {
            let (proof, time) = timed(|| gpu.prove(traces, public_values));
            Ok((postcard::to_allocvec(&proof?)?, time))
        }),
        variants: Vec::new(),
        verify: Box::new(move |bytes| {
            let verdict = verify_batch(config, airs, &postcard::from_bytes(bytes)?, public_values, &data.common);
            Ok(verdict.map_err(|error| format!("the stock verifier rejects the proof: {error:?}"))?)
        }),
    })
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}
