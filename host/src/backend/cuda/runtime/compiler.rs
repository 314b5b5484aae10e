//! The kernels that the driver compiles at run time. Each is compiled on a thread of its own, and no job waits for it.
//!
//! The driver keeps what it has compiled on disk, so there is no such cache here.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::thread;

use hashgrove_kernels::abi::{Arguments, CompiledArgs};
use hashgrove_kernels::registry::Module;

use super::driver::Context;
use super::module::{Kernel, missing};
use super::{exit, images, inline};
use crate::backend::Listing;
use crate::util::lock;
use crate::{Error, Result};

/// A card keeps the kernels of this many programs, and drops the least recently used.
pub const MOST_PROGRAMS: usize = 64;

/// How far one program has come.
#[derive(Clone)]
pub enum Progress {
    Compiling,
    /// It has not been compared with the code that it stands in for.
    Unchecked(Arc<Kernel>),
    Trusted(Arc<Kernel>),
    /// The driver gave this error, which nobody has been told of.
    Failed(String),
    Refused,
}

pub struct Entry {
    digest: [u8; 32],
    progress: Mutex<Progress>,
    /// Set once the compiler has let go of the entry. So after a wait, dropping the card unloads the kernel at once.
    is_done: Arc<OnceLock<()>>,
}

impl Entry {
    pub fn progress(&self) -> Progress {
        lock(&self.progress).clone()
    }

    /// Moves on to `progress`, unless the program has been refused. It tells whether it did.
    pub fn advance(&self, progress: Progress) -> bool {
        let mut current = lock(&self.progress);
        let is_open = !matches!(*current, Progress::Refused);
        if is_open {
            *current = progress;
        }
        is_open
    }

    pub fn wait(&self) {
        self.is_done.wait();
    }
}

/// The programs of one card, the most recently used last.
#[derive(Default)]
pub struct Compiler(Mutex<VecDeque<Arc<Entry>>>);

impl Compiler {
    /// The entry of `listing`, if it has been asked for.
    pub fn find(&self, listing: &Listing) -> Option<Arc<Entry>> {
        let mut entries = lock(&self.0);
        let place = entries.iter().position(|entry| entry.digest == listing.digest)?;
        let entry = entries.remove(place)?;
        entries.push_back(entry.clone());
        Some(entry)
    }

    /// Starts to compile `listing` after the functions in `module`, unless another thread has just done so.
    pub fn start(&self, context: &Arc<Context>, module: &'static Module, listing: &Arc<Listing>) -> Arc<Entry> {
        let mut entries = lock(&self.0);
        if let Some(entry) = entries.iter().find(|entry| entry.digest == listing.digest) {
            return entry.clone();
        }
        let progress = Mutex::new(Progress::Compiling);
        let entry = Arc::new(Entry { digest: listing.digest, progress, is_done: Arc::default() });
        entries.push_back(entry.clone());
        let _oldest = (entries.len() > MOST_PROGRAMS).then(|| entries.pop_front());
        drop(entries);

        let task =
            Task { entry: Arc::downgrade(&entry), context: Arc::downgrade(context), module, listing: listing.clone() };
        let is_done = Done(entry.is_done.clone());
        let compile = move || {
            task.run();
            drop(is_done);
        };
        if let Err(error) = thread::Builder::new().name("hashgrove compiler".into()).spawn(compile) {
            entry.advance(Progress::Failed(format!("there is no thread for the compiler: {error}")));
        }
        entry
    }

    /// Waits for every program that has been started.
    pub fn wait(&self) {
        let entries = lock(&self.0).clone();
        entries.iter().for_each(|entry| entry.wait());
    }
}

/// Ends the waits for an entry when it is dropped, even if its thread panics or never starts.
struct Done(Arc<OnceLock<()>>);

impl Drop for Done {
    fn drop(&mut self) {
        self.0.get_or_init(|| ());
    }
}

/// Until its turn comes a task keeps nothing of the card's, so it is skipped if the card or the entry has been dropped.
struct Task {
    entry: Weak<Entry>,
    context: Weak<Context>,
    module: &'static Module,
    listing: Arc<Listing>,
}

impl Task {
    fn run(self) {
        /// The process compiles one program for every four cores at a time, which leaves the rest to its proofs.
        static TURNS: [Mutex<()>; 4] = [const { Mutex::new(()) }; 4];
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let at_once = thread::available_parallelism().map_or(1, |cores| (cores.get() / 4).clamp(1, TURNS.len()));
        let _turn = lock(&TURNS[STARTED.fetch_add(1, Ordering::Relaxed) % at_once]);
        let Some(entry) = self.entry.upgrade() else { return };
        let compile = || {
            let kernel = self.context.upgrade().ok_or(Error::Cancelled).and_then(|context| self.compile(&context));
            entry.advance(
                kernel.map_or_else(|error| Progress::Failed(error.to_string()), |it| Progress::Unchecked(it.into())),
            );
            // This may unload the kernel, which needs the guard too.
            drop(entry);
        };
        if let Err(error) = exit::guarded(compile)
            && let Some(entry) = self.entry.upgrade()
        {
            entry.advance(Progress::Failed(format!("the compiler's thread failed: {error}")));
        }
    }

    fn compile(&self, context: &Arc<Context>) -> Result<Kernel> {
        let _span = tracing::info_span!("compile", parts = self.listing.part_count).entered();
        let functions = images::ptx(self.module.name).ok_or_else(|| missing(self.module.name))?;
        let symbol = format!("{}_{}", self.module.constant, CompiledArgs::KERNEL);
        let ptx = inline::module(&String::from_utf8_lossy(&functions), &self.listing.kernel(&symbol));
        context.with(|| Kernel::compile(context, ptx, &symbol, self.listing.most_registers))
    }
}
