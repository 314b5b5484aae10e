//! A program with its inputs.

use std::sync::{Arc, LazyLock};

use harness::Result;

use super::adapter::{Prover, prove_sync};
use super::miden_assembly::ast::{Module, ModuleKind};
use super::miden_assembly::diagnostics::reporting::PrintDiagnostic;
use super::miden_assembly::package::Package;
use super::miden_assembly::{Assembler, DefaultSourceManager, Linkage, Path, Report};
use super::miden_core::Felt;
use super::miden_core_lib::CoreLibrary;
use super::miden_processor::advice::AdviceInputs;
use super::miden_processor::trace::{VmTrace, build_trace};
use super::miden_processor::{
    DefaultHost, ExecutionError, ExecutionOptions, ExecutionWitness, FastProcessor, Program, StackInputs, VmWitness,
};
use super::miden_prover::{self, ExecutionProof};

static CORE_LIBRARY: LazyLock<CoreLibrary> = LazyLock::new(CoreLibrary::default);

pub struct Workload {
    pub program: Program,
    pub stack: StackInputs,
    pub advice: AdviceInputs,
    pub options: ExecutionOptions,
    kernel: Option<Arc<Package>>,
}

impl Workload {
    /// Assembles a program, which may use the core library and the procedures of `kernel`. The first of `stack` is on top.
    pub fn new(source: &str, kernel: Option<&str>, stack: &[Felt], advice: AdviceInputs) -> Result<Self> {
        let (program, kernel) = assemble(source, kernel).map_err(|report| PrintDiagnostic::new(report).to_string())?;
        Ok(Self { program, stack: StackInputs::new(stack)?, advice, options: ExecutionOptions::default(), kernel })
    }

    fn host(&self) -> Result<DefaultHost, ExecutionError> {
        let host = DefaultHost::default().with_library(&*CORE_LIBRARY)?;
        self.kernel.iter().try_fold(host, |host, kernel| host.with_library(kernel.mast_forest()))
    }

    #[allow(clippy::clone_on_copy, reason = "the options are `Copy` in Miden 0.36, but not in 1.0")]
    fn options(&self) -> ExecutionOptions {
        self.options.clone()
    }

    pub fn witness(&self) -> Result<ExecutionWitness> {
        let processor = FastProcessor::new_with_options(self.stack, self.advice.clone(), self.options())?;
        Ok(processor.execute_for_proving_sync(&self.program, &mut self.host()?)?)
    }

    pub fn trace(&self) -> Result<VmTrace> {
        trace_of(self.witness()?.into_parts().0)
    }

    /// All that a user waits for.
    pub fn run_and_prove(&self, prover: &Prover) -> Result<ExecutionProof, ExecutionError> {
        let Self { program, stack, advice, .. } = self;
        Ok(prove_sync(prover, program, *stack, advice.clone(), &mut self.host()?, self.options())?.1)
    }

    /// The same with the stock prover.
    pub fn run_and_prove_with_stock(&self, prover: &miden_prover::Prover) -> Result<ExecutionProof, ExecutionError> {
        let Self { program, stack, advice, .. } = self;
        Ok(miden_prover::prove_sync(prover, program, *stack, advice.clone(), &mut self.host()?, self.options())?.1)
    }
}

pub fn trace_of(witness: VmWitness) -> Result<VmTrace> {
    Ok(build_trace(witness)?)
}

fn assemble(source: &str, kernel: Option<&str>) -> Result<(Program, Option<Arc<Package>>), Report> {
    let sources = Arc::new(DefaultSourceManager::default());
    let mut assembler = Assembler::new(sources.clone());
    let mut kernel_package = None;
    if let Some(kernel) = kernel {
        let module = Module::parser(Some(ModuleKind::Kernel)).parse_str(Some(Path::KERNEL), kernel, sources.clone())?;
        let package: Arc<Package> = assembler.assemble_kernel("kernel", module, [])?.into();
        assembler = Assembler::with_kernel(sources, package.clone())?;
        kernel_package = Some(package);
    }
    let package =
        assembler.with_package(CORE_LIBRARY.package(), Linkage::Dynamic)?.assemble_program("program", source)?;
    Ok((package.try_into_program()?, kernel_package))
}
