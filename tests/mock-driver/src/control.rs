//! What a test can set and read.
//!
//! Settings are words, from the variable `HASHGROVE_MOCK` at the start or from `mockConfigure` later:
//!
//! | setting | effect |
//! |---|---|
//! | `cards=N` | the number of cards, up to 16; 1 unless set |
//! | `arch=75` | their compute capability, with that kind's shared memory; 90 unless set |
//! | `memory=BYTES` | the size of each; 2 GiB unless set |
//! | `cached=BYTES` | how much of it is not reported as free, though it can be allocated, as on Grace |
//! | `name=H800` | their name |
//! | `mig` | they are slices of one card |
//! | `shared=BYTES` | another limit on the shared memory of a block |
//! | `flaky=CARD:N` | every Nth launch on that card has a bit flipped in its first store |
//! | `flip=N` | the Nth launch from now has such a bit flipped |
//! | `dies=CARD:N` | from its Nth launch on, that card gives error 719 |
//! | `slows=CARD:N` | from its Nth launch on, that card's kernels take twice as long |
//! | `refuses` | it does not load a kernel that was written at run time |
//! | `stalls` | it never finishes compiling such a kernel, and its exit handler aborts the process, as a real driver's may |
//! | `miscompiles` | in such a kernel, every subtraction is an addition |
//! | `save=FOLDER` | the module of each such kernel is saved there |
//! | `secret=N` | the counter `secrets` is the allocations that hold this `u64`, or that held it when they were freed |
//! | `nvml` | the library also answers as NVML |
//! | `fail=cuInit:803` | every call of that function fails with that code |
//! | `fail=17:700` | the 17th call from now fails with that code |
//! | `quiet` | a broken rule is counted, but not printed |

use std::collections::BTreeMap;
use std::ffi::{CString, c_char};
use std::num::NonZeroU64;
use std::path::PathBuf;

use crate::Text;
use crate::card::{Card, MAX_CARDS};
use crate::state::driver;

/// A way for a card to misbehave.
#[derive(Clone, Copy, PartialEq)]
pub enum Defect {
    Flaky,
    Dies,
    Slows,
}

#[derive(Default)]
pub struct Settings {
    card_count: Option<usize>,
    arch: Option<i32>,
    /// Each with its card and its number of launches.
    defects: Vec<(Defect, usize, NonZeroU64)>,
    pub flipped_launch: Option<u64>,
    pub refuses: bool,
    pub stalls: bool,
    pub miscompiles: bool,
    pub folder_for_modules: Option<PathBuf>,
    pub secret: Option<u64>,
    pub has_nvml: bool,
    pub has_mig: bool,
    pub name: Option<String>,
    pub cached_bytes: u64,
    memory_bytes: Option<u64>,
    shared_bytes: Option<u32>,
    /// The name or number of a call, and its error.
    faults: Vec<(String, i32)>,
    pub is_quiet: bool,
}

impl Settings {
    pub fn from_environment() -> Self {
        Self::parse(&std::env::var("HASHGROVE_MOCK").unwrap_or_default())
    }

    fn parse(text: &str) -> Self {
        let mut settings = Self::default();
        for word in text.split_whitespace() {
            settings.set(word).unwrap_or_else(|| panic!("`{word}` is no setting of the mock driver"));
        }
        settings
    }

    fn set(&mut self, word: &str) -> Option<()> {
        match word.split_once('=').unwrap_or((word, "")) {
            ("quiet", "") => self.is_quiet = true,
            ("refuses", "") => self.refuses = true,
            ("stalls", "") => {
                self.stalls = true;
                crate::linker::abort_at_exit();
            }
            ("miscompiles", "") => self.miscompiles = true,
            ("save", folder) => self.folder_for_modules = Some(folder.into()),
            ("secret", number) => self.secret = Some(number.parse().ok()?),
            ("nvml", "") => self.has_nvml = true,
            ("mig", "") => self.has_mig = true,
            ("name", name) => self.name = Some(name.into()),
            ("cached", bytes) => self.cached_bytes = bytes.parse().ok()?,
            ("cards", count) => self.card_count = Some(count.parse().ok().filter(|&count| count <= MAX_CARDS)?),
            ("arch", arch) => self.arch = Some(arch.parse().ok()?),
            ("flaky", place) => self.add_defect(Defect::Flaky, place)?,
            ("flip", launch) => self.flipped_launch = Some(launch.parse().ok()?),
            ("dies", place) => self.add_defect(Defect::Dies, place)?,
            ("slows", place) => self.add_defect(Defect::Slows, place)?,
            ("memory", bytes) => self.memory_bytes = Some(bytes.parse().ok()?),
            ("shared", bytes) => self.shared_bytes = Some(bytes.parse().ok()?),
            ("fail", fault) => {
                let (call, code) = fault.split_once(':')?;
                self.faults.push((call.into(), code.parse().ok()?));
            }
            _ => return None,
        }
        Some(())
    }

    fn add_defect(&mut self, defect: Defect, place: &str) -> Option<()> {
        let (card, launches) = place.split_once(':')?;
        self.defects.push((defect, card.parse().ok()?, launches.parse().ok()?));
        Some(())
    }

    /// Whether `defect` shows in a card's launch of this number, from 1.
    pub fn shows(&self, defect: Defect, ordinal: usize, launch: u64) -> bool {
        let mut own = self.defects.iter().filter(|&&(kind, card, _)| (kind, card) == (defect, ordinal));
        own.any(|&(.., n)| if defect == Defect::Flaky { launch % n == 0 } else { launch >= n.get() })
    }

    pub fn card_count(&self) -> usize {
        self.card_count.unwrap_or(1)
    }

    pub fn arch(&self) -> i32 {
        self.arch.unwrap_or(90)
    }

    pub fn memory_bytes(&self) -> u64 {
        self.memory_bytes.unwrap_or(2 << 30)
    }

    pub fn shared_bytes(&self) -> u32 {
        // From the table of compute capabilities in NVIDIA's programming guide.
        let kib = match self.arch() {
            ..70 => 48,
            70..75 => 96,
            75..80 => 64,
            80 | 87 => 163,
            90..120 => 227,
            _ => 99,
        };
        self.shared_bytes.unwrap_or(kib << 10)
    }

    /// The error that this call is to give.
    pub fn fault(&self, name: &str, number: u64) -> Option<i32> {
        self.faults.iter().find(|(call, _)| call == name || call.parse() == Ok(number)).map(|&(_, code)| code)
    }
}

/// What has happened since the last `mockConfigure`.
#[derive(Default)]
pub struct Counters {
    pub calls: u64,
    pub launches: u64,
    /// The launches of kernels that compute in double precision.
    pub f64_launches: u64,
    pub misuses: u64,
    pub peak_bytes: u64,
    /// Streams that take turns with the default stream.
    pub blocking_streams: u64,
    /// Queued copies of host memory that is not pinned, which a real driver may read or write at any time.
    pub pageable_copies: u64,
    /// Allocations that held the secret when they were freed.
    pub freed_secrets: u64,
    /// The calls of each function.
    pub by_function: BTreeMap<&'static str, u64>,
    /// The last function that was made to fail.
    pub failed_call: &'static str,
}

/// Replaces the settings, clears sticky errors, and starts the counters afresh.
#[unsafe(no_mangle)]
unsafe extern "C" fn mockConfigure(settings: Text) {
    let mut driver = driver();
    driver.settings = Settings::parse(settings.get());
    driver.counters = Counters::default();
    driver.cards.iter_mut().for_each(|card| (card.sticky, card.launches) = (None, 0));
}

/// The counters as a JSON object. The text is the caller's to keep.
#[unsafe(no_mangle)]
extern "C" fn mockReport() -> *const c_char {
    let driver = driver();
    let Counters {
        calls,
        launches,
        f64_launches,
        misuses,
        peak_bytes,
        blocking_streams,
        pageable_copies,
        freed_secrets,
        by_function,
        failed_call,
    } = &driver.counters;
    let sum = |count: fn(&Card) -> u64| driver.cards.iter().map(count).sum::<u64>();
    let objects = sum(Card::live_objects);
    let retains = sum(|card| card.retains);
    let bytes = sum(Card::device_bytes);
    let regions = driver.cards.iter().flat_map(|card| card.regions.values());
    let secrets = freed_secrets + regions.filter(|region| region.holds(driver.settings.secret)).count() as u64;
    let report = format!(
        r#"{{"calls": {calls}, "launches": {launches}, "f64_launches": {f64_launches},
            "misuses": {misuses}, "secrets": {secrets}, "failed_call": "{failed_call}",
            "objects": {objects}, "retains": {retains}, "bytes": {bytes}, "peak_bytes": {peak_bytes},
            "blocking_streams": {blocking_streams}, "pageable_copies": {pageable_copies}, "by_function": {by_function:?}}}"#
    );
    CString::new(report).unwrap_or_default().into_raw()
}
