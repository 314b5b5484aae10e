//! Hiding proofs, with a tap on their masks. Only these tests can reach the tap, so nothing makes a user's proof repeat.

mod airs;
mod bytes;
mod configs;
mod fresh;

use std::fmt;
use std::sync::Arc;

use hashgrove::stark::{Attempt, Draw, FreshMasks, Masks};
use hashgrove::{Device, Matrix, Pipeline, Result};

use super::{Config, Element, GpuConfig, HIDING_BATCH_CAN_HANG, convert, p3};

/// Is given each matrix that the device has drawn, and gives the one to use.
type Filter = Box<dyn FnMut(&mut Pipeline, Draw, Matrix) -> Result<Matrix>>;

/// Makes a filter for each attempt at a proof.
#[derive(Clone, Default)]
pub struct Tap(Option<Arc<dyn Fn() -> Filter + Send + Sync>>);

impl Tap {
    pub fn around(&self, masks: FreshMasks, attempt: &Attempt) -> impl Masks + use<> {
        Tapped { masks, filter: self.0.as_ref().filter(|_| attempt.is_proof()).map(|start| start()) }
    }
}

struct Tapped {
    masks: FreshMasks,
    filter: Option<Filter>,
}

impl Masks for Tapped {
    fn draw(&mut self, pipeline: &mut Pipeline, draw: Draw) -> Result<Matrix> {
        let drawn = self.masks.draw(pipeline, draw)?;
        match &mut self.filter {
            Some(filter) => filter(pipeline, draw, drawn),
            None => Ok(drawn),
        }
    }
}

impl fmt::Debug for Tapped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.masks.fmt(f)
    }
}

fn tapped<SC: Config>(mut gpu: GpuConfig<SC>, start: impl Fn() -> Filter + Send + Sync + 'static) -> GpuConfig<SC> {
    gpu.engine.tap = Tap(Some(Arc::new(start)));
    gpu
}

/// GPU 0 under the `cuda` feature, the mock driver's or a real one, and otherwise the CPU.
fn device() -> Device {
    if cfg!(feature = "cuda") {
        Device::cuda(0).expect("this needs a GPU, or `scripts/with-mock`")
    } else {
        Device::cpu()
    }
}
