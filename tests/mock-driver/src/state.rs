//! All that the driver holds, and the gate that every call passes.

use std::sync::{LazyLock, Mutex, MutexGuard};

use crate::card::{Card, MAX_CARDS};
use crate::context;
use crate::control::{Counters, Settings};

pub const INVALID_VALUE: i32 = 1;
pub const OUT_OF_MEMORY: i32 = 2;
pub const NOT_INITIALIZED: i32 = 3;
pub const INVALID_DEVICE: i32 = 101;
pub const INVALID_IMAGE: i32 = 200;
pub const INVALID_CONTEXT: i32 = 201;
pub const INVALID_HANDLE: i32 = 400;
pub const NOT_FOUND: i32 = 500;
pub const ILLEGAL_ADDRESS: i32 = 700;
pub const LAUNCH_FAILED: i32 = 719;
/// The errors after which a context is of no more use.
const STICKY: [i32; 14] = [214, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911];

/// A context, stream, event, module or function.
pub type Handle = u64;
pub type Result<T = ()> = std::result::Result<T, Failure>;

pub enum Failure {
    /// An error that a correct program can meet.
    Refused(i32),
    /// The caller broke a rule.
    Misuse(i32, String),
}

pub fn misuse(code: i32, reason: impl Into<String>) -> Failure {
    Failure::Misuse(code, reason.into())
}

pub fn demand(condition: bool, code: i32, reason: &str) -> Result {
    if condition { Ok(()) } else { Err(misuse(code, reason)) }
}

/// What a call needs, and what it does when it is made to fail.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Needs nothing.
    Early,
    /// Needs `cuInit`.
    Plain,
    /// Needs `cuInit`. It gives something back, even when it fails: its caller has no second try.
    Undo,
    /// Needs the primary context to be current, and fails after a sticky error.
    Work,
    /// Like `Work`, but it frees or waits, and does so even when it fails.
    Finish,
}

#[derive(Default)]
pub struct Driver {
    pub settings: Settings,
    pub counters: Counters,
    pub is_initialised: bool,
    pub cards: [Card; MAX_CARDS],
    /// The card whose primary context is current for this call.
    pub ordinal: usize,
    handles: Handle,
}

pub fn driver() -> MutexGuard<'static, Driver> {
    static DRIVER: LazyLock<Mutex<Driver>> =
        LazyLock::new(|| Mutex::new(Driver { settings: Settings::from_environment(), ..Driver::default() }));
    DRIVER.lock().expect("a panic in the mock driver aborts")
}

/// Runs the body of a driver function, and gives its `CUresult`.
pub fn call(name: &'static str, kind: Kind, body: impl FnOnce(&mut Driver) -> Result) -> i32 {
    let mut driver = driver();
    match driver.run(name, kind, body) {
        Ok(()) if driver.settings.stalls && name == "cuLinkAddData_v2" => {
            drop(driver);
            loop {
                std::thread::park();
            }
        }
        Ok(()) => 0,
        Err(Failure::Refused(code)) => code,
        Err(Failure::Misuse(code, reason)) => {
            driver.report(name, &reason);
            code
        }
    }
}

impl Driver {
    fn run(&mut self, name: &'static str, kind: Kind, body: impl FnOnce(&mut Self) -> Result) -> Result {
        let needs_context = matches!(kind, Kind::Work | Kind::Finish);
        if kind != Kind::Early && !self.is_initialised {
            return Err(Failure::Refused(NOT_INITIALIZED));
        }
        let current = context::card_of(context::current()).filter(|&ordinal| self.cards[ordinal].retains > 0);
        self.ordinal = current.unwrap_or(0);
        demand(current.is_some() || !needs_context, INVALID_CONTEXT, "the primary context is not current")?;

        self.counters.calls += 1;
        *self.counters.by_function.entry(name).or_default() += 1;
        let injected = self.settings.fault(name, self.counters.calls);
        if injected.is_some() {
            self.counters.failed_call = name;
            self.card_mut().sticky = self.card().sticky.or(injected.filter(|code| STICKY.contains(code)));
        }
        let failure = |driver: &Self| injected.or(driver.card().sticky.filter(|_| needs_context));
        if failure(self).is_none() || matches!(kind, Kind::Undo | Kind::Finish) {
            body(self)?;
        }
        failure(self).map_or(Ok(()), |code| Err(Failure::Refused(code)))
    }

    pub fn report(&mut self, name: &str, reason: &str) {
        if !self.settings.is_quiet {
            eprintln!("mock driver: {name}: {reason}");
        }
        self.counters.misuses += 1;
    }

    /// A handle that is not null, not one of the driver's special ones, and never used again.
    pub fn new_handle(&mut self) -> Handle {
        self.handles += 1;
        self.handles << 12
    }

    pub fn card(&self) -> &Card {
        &self.cards[self.ordinal]
    }

    pub fn card_mut(&mut self) -> &mut Card {
        &mut self.cards[self.ordinal]
    }
}
