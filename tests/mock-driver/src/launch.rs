//! Modules and launches. A launch of an embedded kernel runs its Rust source, not its PTX.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use hashgrove_kernels::abi::ARGUMENT_WORDS;
use hashgrove_kernels::block::{Block, Grid, Order};
use hashgrove_kernels::registry::{Emulated, emulated, modules};

use crate::compiled::Program;
use crate::control::Defect;
use crate::memory::Region;
use crate::state::{
    Driver, Handle, ILLEGAL_ADDRESS, INVALID_HANDLE, INVALID_IMAGE, INVALID_VALUE, LAUNCH_FAILED, NOT_FOUND, Result,
    demand, misuse,
};
use crate::{Out, Text};

pub const MAX_BLOCKS: u32 = i32::MAX as u32;
pub const MAX_THREADS: u32 = 1024;
/// The shared memory that a block may have unless its kernel has opted in to more.
pub const DEFAULT_SHARED_BYTES: u32 = 48 << 10;
/// What a kernel with 128 registers a thread is limited to.
const MAX_KERNEL_THREADS: u32 = 512;
/// The simulated time of a launch is this, and a nanosecond for each thread.
const LAUNCH_NANOSECONDS: u64 = 100_000;

/// The kernels in a PTX image. A function's handle is its module's, plus its place here from 1.
pub struct Module(Vec<Function>);

struct Function {
    symbol: String,
    /// The most that a launch may ask for.
    shared_bytes: u32,
    /// Its code, if it was written at run time.
    program: Option<Arc<Program>>,
}

/// Runs one block.
type Run = Box<dyn Fn(&Block, &[u64; ARGUMENT_WORDS])>;

impl Function {
    /// The number of its parameters, and its code.
    fn emulated(&self) -> Result<(usize, Run)> {
        if let Some(program) = self.program.clone() {
            return Ok((program.parameter_count, Box::new(move |block, words| program.run(block, words))));
        }
        let missing = || misuse(NOT_FOUND, format!("{} is not in the registry", self.symbol));
        let Emulated { parameter_count, run } = emulated(&self.symbol).ok_or_else(missing)?;
        Ok((parameter_count, Box::new(run)))
    }
}

/// Copies the values of a kernel's `count` parameters.
fn words_of(parameters: *const *const u64, count: usize) -> Result<[u64; ARGUMENT_WORDS]> {
    let mut words = [0; ARGUMENT_WORDS];
    for (i, word) in words[..count].iter_mut().enumerate() {
        // SAFETY: the caller of `cuLaunchKernel` passes a pointer for each of the kernel's parameters.
        let parameter = unsafe { parameters.add(i).read().as_ref() };
        *word = *parameter.ok_or_else(|| misuse(INVALID_VALUE, format!("parameter {i} of {count} is null")))?;
    }
    Ok(words)
}

/// The symbols of the kernels in a module's PTX, or in the stub that `build.rs` embeds in place of stale PTX.
fn symbols(image: &str) -> Vec<String> {
    match modules::with_shared().find(|module| image.strip_prefix("built_for_the_mock_driver ") == Some(module.name)) {
        Some(module) => module.own_kernels().map(|kernel| format!("{}_{kernel}", module.constant)).collect(),
        None => image.split(".entry ").skip(1).filter_map(|entry| Some(entry.split_once('(')?.0.to_owned())).collect(),
    }
}

impl Driver {
    fn load(&mut self, module: Out<Handle>, image: &Text) -> Result {
        let image = image.get();
        let mut functions = Vec::new();
        for symbol in symbols(image) {
            let program = Program::read(image, &symbol).map(Arc::new);
            functions.push(Function { symbol, shared_bytes: DEFAULT_SHARED_BYTES, program });
        }
        demand(!functions.is_empty(), INVALID_IMAGE, "the image is not PTX; build with HASHGROVE_CUDA_ARCHS=none")?;
        let handle = self.new_handle();
        self.card_mut().modules.insert(handle, Module(functions));
        module.set(handle)
    }

    fn function(&mut self, function: Handle) -> Result<&mut Function> {
        let mut modules = self.card_mut().modules.iter_mut();
        let found = modules.find_map(|(handle, module)| module.0.get_mut(function.checked_sub(handle + 1)? as usize));
        found.ok_or_else(|| misuse(INVALID_HANDLE, "no loaded module has that function"))
    }

    fn next_order(&mut self) -> Order {
        self.counters.launches += 1;
        [Order::Forward, Order::Reverse, Order::Shuffled(self.counters.launches)][self.counters.launches as usize % 3]
    }

    fn run_kernel(&mut self, function: Handle, grid: &Grid, words: &[u64; ARGUMENT_WORDS], is_flipped: bool) -> Result {
        let function = self.function(function)?;
        let symbol = function.symbol.clone();
        let (_, kernel) = function.emulated()?;
        let launch = self.card().launches + 1;
        let [is_flaky, dies, is_slow] = [Defect::Flaky, Defect::Dies, Defect::Slows]
            .map(|defect| self.settings.shows(defect, self.ordinal, launch));
        let card = self.card_mut();
        card.launches = launch;
        card.nanoseconds +=
            (LAUNCH_NANOSECONDS + u64::from(grid.blocks) * u64::from(grid.threads)) << u32::from(is_slow);
        if dies {
            card.sticky = Some(LAUNCH_FAILED);
            return Ok(());
        }
        let memory = Vec::from_iter(card.regions.values().map(Region::range));
        let flips = Cell::new(is_flaky || is_flipped);
        let kernel = |block: &Block| {
            if flips.take() {
                block.flip_next_store();
            }
            kernel(block, words);
        };
        // SAFETY: the regions are initialised, and the driver's lock keeps them alive. The host touches only
        // pinned ones, and must not while queued work uses them.
        let run = || unsafe { grid.run(&memory, kernel) };
        catch_unwind(AssertUnwindSafe(run)).map_err(|_| misuse(ILLEGAL_ADDRESS, format!("{symbol} failed in {grid:?}")))
    }
}

exports! {
    Work fn cuModuleLoadData(driver, module: Out<Handle>, image: Text) {
        driver.load(module, &image)
    }

    Work fn cuModuleLoadDataEx(driver, module: Out<Handle>, image: Text, _count: u32, _options: u64, _values: u64) {
        driver.load(module, &image)
    }

    Finish fn cuModuleUnload(driver, module: Handle) {
        demand(driver.card_mut().modules.remove(&module).is_some(), INVALID_HANDLE, "there is no such module")
    }

    Work fn cuModuleGetFunction(driver, function: Out<Handle>, module: Handle, name: Text) {
        let place = driver.card().modules.get(&module).and_then(|module| module.0.iter().position(|known| known.symbol == name.get()));
        let place = place.ok_or_else(|| misuse(NOT_FOUND, format!("{} is not in that module", name.get())))?;
        function.set(module + 1 + place as Handle)
    }

    Work fn cuFuncGetAttribute(driver, value: Out<u32>, number: i32, function: Handle) {
        driver.function(function)?;
        demand(number == 0, INVALID_VALUE, "the mock knows only a kernel's limit on threads")?;
        value.set(MAX_KERNEL_THREADS)
    }

    Work fn cuFuncSetAttribute(driver, function: Handle, number: i32, bytes: u32) {
        demand(number == 8, INVALID_VALUE, "the mock knows only a kernel's limit on shared memory")?;
        demand(bytes <= driver.settings.shared_bytes(), INVALID_VALUE, "the card has less shared memory than that")?;
        driver.function(function)?.shared_bytes = bytes;
        Ok(())
    }

    Work fn cuOccupancyMaxActiveBlocksPerMultiprocessor(driver, blocks: Out<u32>, function: Handle, threads: u32, _shared: u64) {
        driver.function(function)?;
        blocks.set(MAX_KERNEL_THREADS / threads.max(1))
    }

    Work fn cuLaunchKernel(
        driver, function: Handle, blocks: u32, blocks_y: u32, blocks_z: u32, threads: u32, threads_y: u32, threads_z: u32,
        shared_bytes: u32, stream: Handle, parameters: *const *const u64, extra: u64
    ) {
        demand([blocks_y, blocks_z, threads_y, threads_z] == [1; 4], INVALID_VALUE, "the kernels have one dimension")?;
        demand((1..=MAX_BLOCKS).contains(&blocks), INVALID_VALUE, "the number of blocks is out of range")?;
        demand((1..=MAX_KERNEL_THREADS).contains(&threads), INVALID_VALUE, "the number of threads is out of range")?;
        demand(!parameters.is_null() && extra == 0, INVALID_VALUE, "the parameters must come as an array")?;
        let kernel = driver.function(function)?;
        demand(shared_bytes <= kernel.shared_bytes, INVALID_VALUE, "more shared memory than the kernel opted in to")?;
        let words = words_of(parameters, kernel.emulated()?.0)?;
        let is_f64 = kernel.symbol.contains("_F64_");
        driver.counters.f64_launches += u64::from(is_f64);
        let grid = Grid { blocks, threads, shared_bytes, order: driver.next_order() };
        let is_flipped = driver.settings.flipped_launch == Some(driver.counters.launches);
        driver.enqueue(stream, move |driver| driver.run_kernel(function, &grid, &words, is_flipped))
    }
}
