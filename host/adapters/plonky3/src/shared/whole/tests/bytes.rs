//! With the masks that the stock prover draws, a hiding proof has the stock bytes.

use hashgrove::stark::{Draw, Mask};
use hashgrove::{Layout, MemoryPlan, Pipeline};
use rand::SeedableRng;
use rand::rngs::StdRng;

use super::airs::{BATCH, Steps};
use super::configs::{FRI, generators, plain, salted};
use super::convert::element::{dense_rows, random_matrix};
use super::p3::batch_stark::{ProverData, StarkInstance, prove_batch, verify_batch};
use super::p3::uni_stark::{prove_with_preprocessed, setup_preprocessed, verify_with_preprocessed};
use super::{Element, Filter, GpuConfig, HIDING_BATCH_CAN_HANG, device, tapped};

const SET_UP: u64 = 1;
const PROOF: u64 = 2;

/// Draws as a stock config with this seed does. The matrices that `is_zeroed` are then replaced by zeros.
fn stock_masks<F: Element>(seed: u64, is_zeroed: impl Fn(Draw) -> bool + 'static) -> Filter {
    let [mut scheme, mut inputs, mut layers] = generators(seed);
    let mut of_step = StdRng::seed_from_u64(0);
    Box::new(move |pipeline: &mut Pipeline, draw, _| {
        let rng = match draw.mask {
            Mask::Salts => &mut inputs,
            Mask::LayerSalts => &mut layers,
            // A release that lets go of its lock early seeds a generator for each step.
            Mask::Trace | Mask::Quotient if !HIDING_BATCH_CAN_HANG => {
                if draw.part == 0 {
                    of_step = StdRng::from_rng(&mut scheme);
                }
                &mut of_step
            }
            _ => &mut scheme,
        };
        let mut matrix = random_matrix::<F>(rng, draw.height, draw.width);
        if is_zeroed(draw) {
            matrix.values.fill(F::ZERO);
        }
        pipeline.upload(dense_rows(&matrix), Layout::default().encoding(draw.encoding))
    })
}

fn on_one_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(work)
}

fn set_up_rng() -> StdRng {
    let [_, inputs, _] = generators(SET_UP);
    inputs
}

macro_rules! tests {
    ($name:ident, $kind:ident, $masks:expr) => {
        mod $name {
            use super::*;
            use $kind::{Config, F, HASH, config};

            fn gpu(is_zeroed: impl Fn(Draw) -> bool + Copy + Send + Sync + 'static) -> GpuConfig<Config> {
                let gpu = GpuConfig::new(&device(), &config(0), &FRI, HASH).unwrap();
                tapped(gpu, move || stock_masks::<F>(PROOF, is_zeroed))
            }

            #[test]
            fn one_air_has_the_stock_bytes_under_every_plan() {
                let gpu = gpu(|_| false);
                for (degree, has_preprocessed) in [(1, false), (2, true), (3, false), (4, true)] {
                    let air = Steps { log_height: 5, degree, has_preprocessed };
                    let (trace, public_values) = air.trace::<F>();
                    let set_up = || setup_preprocessed(&config(SET_UP), &air, air.log_height).unwrap().unzip();
                    let (data, key) = set_up();
                    let stock =
                        || prove_with_preprocessed(&config(PROOF), &air, trace.clone(), &public_values, data.as_ref());
                    let expected = on_one_thread(stock).unwrap();
                    verify_with_preprocessed(&config(0), &air, &expected, &public_values, key.as_ref()).unwrap();

                    let prover =
                        data.map_or_else(|| gpu.prover(&air), |data| gpu.salted_prover(&air, data, set_up_rng()));
                    let mut prover = prover.unwrap().with_own_steps();
                    for plan in MemoryPlan::ALL {
                        prover = prover.with_plan(plan);
                        let proof = prover.prove(&trace, &public_values).unwrap();
                        assert!(postcard::to_allocvec(&proof) == postcard::to_allocvec(&expected), "{air:?}, {plan:?}");
                    }
                }
            }

            /// Whether the batch has the stock bytes. The stock verifier must accept it either way.
            fn batch_has_stock_bytes(gpu: &GpuConfig<Config>, plan: MemoryPlan) -> bool {
                let (traces, public_values): (Vec<_>, Vec<_>) = BATCH.iter().map(|air| air.0.trace::<F>()).unzip();
                let traces = Vec::from_iter(&traces);
                let instances = StarkInstance::new_multiple(&BATCH, &traces, &public_values);
                let data = ProverData::from_instances(&config(SET_UP), &instances).unwrap();
                let expected = on_one_thread(|| prove_batch(&config(PROOF), &instances, &data)).unwrap();
                let prover = gpu.salted_batch_prover(&BATCH, &data, set_up_rng()).unwrap();
                let proof = prover.with_own_steps().with_plan(plan).prove(&traces, &public_values).unwrap();
                verify_batch(&config(0), &BATCH, &proof, &public_values, &data.common).unwrap();
                postcard::to_allocvec(&proof) == postcard::to_allocvec(&expected)
            }

            #[test]
            fn a_batch_has_the_stock_bytes_under_every_plan() {
                let gpu = gpu(|_| false);
                for plan in MemoryPlan::ALL {
                    assert!(batch_has_stock_bytes(&gpu, plan), "{plan:?}");
                }
            }

            /// A verifier cannot tell that a mask is missing. So this shows that the tests above can.
            #[test]
            fn a_mask_of_zeros_still_verifies_but_changes_the_bytes() {
                for (mask, part) in $masks {
                    let gpu = gpu(move |draw| (draw.mask, draw.part) == (mask, part));
                    assert!(!batch_has_stock_bytes(&gpu, MemoryPlan::Fastest), "{mask:?} {part}");
                }
            }
        }
    };
}

// A quotient of 8 chunks draws its last multiple as part 14.
tests!(with_salts, salted, [(Mask::Trace, 2), (Mask::Quotient, 14), (Mask::Salts, 1), (Mask::LayerSalts, 2)]);
tests!(without_salts, plain, [(Mask::Quotient, 0), (Mask::Polynomials, 1)]);
