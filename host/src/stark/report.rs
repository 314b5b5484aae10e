//! Where proofs were made, and why.

use std::fmt;

use super::MemoryPlan;

/// Where one proof was made, under which plan, and why. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProofReport {
    /// Who made it.
    pub place: Place,
    /// The memory plan, unless the stock prover made it.
    pub plan: Option<MemoryPlan>,
    /// Why.
    pub reason: Reason,
    /// What evaluated the constraints and the lookups, if a GPU made the proof.
    pub evaluator: Option<Evaluator>,
    /// What ran the [fillers](crate::fill), if there were any and a GPU made the proof.
    pub filled_by: Option<FilledBy>,
}

/// What made the filled traces of a proof on a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FilledBy {
    /// The CPU made them all. They were too small to gain, or their fillers were too large to compile or not ready.
    Cpu,
    /// The GPU made them all.
    Gpu,
    /// Each made some.
    Both,
}

impl FilledBy {
    /// From the number of traces that the CPU filled, and that of the GPU's.
    pub(super) fn of(fills: [u64; 2]) -> Option<Self> {
        either_or_both(fills, [Self::Cpu, Self::Gpu, Self::Both])
    }
}

/// The first case if only the first count is above 0, the second if only the second is, and the third if both are.
fn either_or_both<T>(counts: [u64; 2], [first, second, both]: [T; 3]) -> Option<T> {
    match counts {
        [0, 0] => None,
        [_, 0] => Some(first),
        [0, _] => Some(second),
        _ => Some(both),
    }
}

/// What a GPU ran the programs of one proof with. See [`Compiling`](crate::Compiling).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Evaluator {
    /// The interpreter ran them all.
    Interpreter,
    /// The driver had compiled them all.
    Compiled,
    /// Some were compiled. The others were too short to gain, too large to compile, or not ready.
    Both,
}

impl Evaluator {
    /// From the number of interpreted runs, and that of compiled ones.
    pub(super) fn of(runs: [u64; 2]) -> Option<Self> {
        either_or_both(runs, [Self::Interpreter, Self::Compiled, Self::Both])
    }
}

/// Who made a proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// hashgrove's steps, on the GPU.
    Gpu,
    /// The same steps on the CPU back end, because the prover was told to use them and the device has no GPU.
    Cpu,
    /// The prover that hashgrove stands in for.
    Stock,
}

/// Why a proof was made where it was, and under its plan.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// Nothing stood in the way of the fastest plan.
    Fastest,
    /// The caller chose the plan.
    Chosen,
    /// The faster plans did not fit. The text gives the bytes that the last of them needed, and those that were free.
    ShortOfMemory(String),
    /// The device is automatic, and the trace was too small to gain from a GPU.
    TooSmall,
    /// The device has no GPU, for this reason.
    NoGpu(String),
    /// The attempt on the GPU ended in this error.
    Failed(String),
    /// The statement needs this, which hashgrove's steps lack.
    Unsupported(String),
}

impl ProofReport {
    pub(super) fn of_stock(reason: Reason) -> Self {
        Self { place: Place::Stock, plan: None, reason, evaluator: None, filled_by: None }
    }
}

impl fmt::Display for ProofReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.place {
            Place::Gpu => "made on the GPU",
            Place::Cpu => "made on the CPU back end",
            Place::Stock => "made by the stock prover",
        })?;
        if let Some(plan) = self.plan {
            write!(f, " under the plan {plan:?}")?;
        }
        f.write_str(match self.evaluator {
            None => "",
            Some(Evaluator::Interpreter) => ", with interpreted constraints",
            Some(Evaluator::Compiled) => ", with compiled constraints",
            Some(Evaluator::Both) => ", with some constraints compiled",
        })?;
        f.write_str(match self.filled_by {
            None => "",
            Some(FilledBy::Cpu) => ", from traces that the CPU filled",
            Some(FilledBy::Gpu) => ", from traces that the GPU filled",
            Some(FilledBy::Both) => ", from traces that the CPU and the GPU filled",
        })?;
        match &self.reason {
            Reason::Fastest => Ok(()),
            Reason::Chosen => f.write_str(", as was asked"),
            Reason::ShortOfMemory(error) => write!(f, ", because the faster plans did not fit: {error}"),
            Reason::TooSmall => f.write_str(", because the trace is too small to gain from a GPU"),
            Reason::NoGpu(cause) | Reason::Failed(cause) | Reason::Unsupported(cause) => write!(f, ": {cause}"),
        }
    }
}

/// Where a prover's proofs were made. The last four kinds went to the stock prover.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProofCounts {
    /// On the GPU.
    pub on_gpu: u64,
    /// Those among them that took a slower [`MemoryPlan`] than the fastest.
    pub with_less_memory: u64,
    /// By hashgrove's steps on the CPU back end.
    pub on_cpu: u64,
    /// The device is automatic, and the trace was too small to gain.
    pub too_small: u64,
    /// The device has no GPU. [`Device::gpu_info`](crate::Device::gpu_info) says why.
    pub without_gpu: u64,
    /// The GPU failed or ran out of memory. [`Device::fallback_reason`](crate::Device::fallback_reason) has the first
    /// such error.
    pub after_failure: u64,
    /// The statement needs something that hashgrove's steps lack. A warning said what.
    pub unsupported: u64,
}

impl ProofCounts {
    pub(super) fn add(&mut self, report: &ProofReport) {
        *match (report.place, &report.reason) {
            (Place::Gpu, _) => &mut self.on_gpu,
            (Place::Cpu, _) => &mut self.on_cpu,
            (Place::Stock, Reason::TooSmall) => &mut self.too_small,
            (Place::Stock, Reason::NoGpu(_)) => &mut self.without_gpu,
            (Place::Stock, Reason::Unsupported(_)) => &mut self.unsupported,
            (Place::Stock, _) => &mut self.after_failure,
        } += 1;
        self.with_less_memory += u64::from(report.place == Place::Gpu && report.plan != Some(MemoryPlan::Fastest));
    }
}
