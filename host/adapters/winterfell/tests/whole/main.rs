//! `prove` against the stock prover. The device is process-wide, so these tests take turns, in a process of their own.
//! They need a GPU, or `scripts/with-mock`.

#![cfg(feature = "cuda")]

#[path = "../../examples/prove/air.rs"]
mod air;
#[path = "../../examples/prove/provers.rs"]
mod provers;
#[path = "../../examples/prove/rescue.rs"]
mod rescue;

mod bytes;
mod fallbacks;
mod memory;
mod prover;
mod varied;

use std::sync::{Mutex, MutexGuard, PoisonError};

use hashgrove::Device;
use hashgrove_winterfell::{GpuHasher, GpuProver, counts, prove, set_device};
use winter_air::BatchingMethod::Linear;
use winter_prover::crypto::hashers::Blake3_256;
use winter_prover::{FieldExtension, ProofOptions};

use crate::provers::{Reproducible, Stock, Witness, contest, stock};

type Blake3 = Blake3_256<air::F>;

const OPTIONS: ProofOptions = ProofOptions::new(9, 8, 0, FieldExtension::Quadratic, 4, 3, Linear, Linear);

/// Gives this test the process's device, as a new one.
fn take(device: Device) -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    set_device(device);
    turn
}

fn gpu() -> Device {
    Device::cuda(0).expect("these tests need a GPU, or `scripts/with-mock`")
}

/// On several threads, the stock prover's nonce depends on their timing.
fn on_one_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(work)
}

/// Asserts that `prove` gives the bytes of the stock prover on one thread, and that the stock verifier accepts them.
fn assert_stock_bytes<H, T>(trace: &T, options: &ProofOptions)
where
    H: GpuHasher<BaseField = T::BaseField> + 'static,
    T: Witness,
    Reproducible<H, T>: GpuProver<Trace = T>,
    Stock<H, T>: GpuProver<Trace = T>,
{
    let contest = contest::<H, T>(trace.clone(), options.clone());
    let ours = prove(&stock::<H, T>(options), trace.clone()).unwrap().to_bytes();
    harness::require_same(&ours, &on_one_thread(&contest.stock).unwrap().0)
        .unwrap_or_else(|error| panic!("{options:?}: {error}"));
    (contest.verify)(&ours).unwrap();
}

/// The same, and that the GPU made the proof.
fn assert_on_gpu<H: GpuHasher<BaseField = air::F> + 'static>(
    trace: &impl Witness<BaseField = air::F>,
    options: &ProofOptions,
) {
    let before = counts().on_gpu;
    assert_stock_bytes::<H, _>(trace, options);
    assert_eq!(counts().on_gpu, before + 1, "{options:?}");
}
