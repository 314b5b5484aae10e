//! The results of a run, as `--json` prints them.

use std::fmt;
use std::time::SystemTime;

use hashgrove::GpuInfo;
use serde::Serialize;

use super::case::Key;
use super::machine::Processor;
use super::row::Row;
use super::sensors::{self, Reading};
use super::verdict::Verdict;
use crate::text::printable;

pub const FORMAT: u32 = 2;
/// The name of the results in a report's folder.
pub const FILE_NAME: &str = "results.json";

#[derive(Serialize)]
pub struct Results {
    format: u32,
    pub version: &'static str,
    pub host: String,
    /// When the benchmark began, in UTC.
    pub date: String,
    /// How long it took.
    pub seconds: f64,
    /// Whether a signal cut it short.
    pub interrupted: bool,
    pub cpu: Processor,
    /// There is at least one.
    pub cards: Vec<Card>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<Change>>,
}

/// One device's results, and the verdict on it. In a run with no GPU, the CPU is the one card. A card that could not be
/// opened has only its `ordinal` for a name.
#[derive(Serialize)]
pub struct Card {
    /// `None` for the CPU.
    pub ordinal: Option<u32>,
    pub name: Option<String>,
    pub uuid: Option<String>,
    pub pci_address: Option<String>,
    pub gpu: Option<Gpu>,
    pub verdict: Verdict,
    pub reason: String,
    pub runs: u64,
    pub wrong_runs: u64,
    pub results: Vec<Row>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub readings: Vec<Reading>,
}

/// A card's specifications, and its software.
#[derive(Serialize)]
pub struct Gpu {
    pub compute_capability: (u32, u32),
    pub multiprocessors: u32,
    pub clock_khz: u32,
    pub memory_bytes_per_second: u64,
    /// The newest CUDA version that the driver supports.
    pub driver_version: (u32, u32),
    /// The driver's own release, which only NVML knows.
    pub driver: Option<String>,
    pub ptx_fingerprint: &'static str,
}

/// One case's time in this run and in an earlier one.
#[derive(Serialize)]
pub struct Change {
    #[serde(flatten)]
    pub key: Key,
    /// The card, if there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ordinal: Option<u32>,
    pub old_ms: f64,
    pub ms: f64,
    /// The relative change in time that noise could explain.
    pub noise: f64,
    pub beyond_noise: bool,
}

impl Results {
    pub fn new(cards: Vec<Card>, start: SystemTime) -> Self {
        Self {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION"),
            host: gethostname::gethostname().to_string_lossy().into(),
            date: humantime::format_rfc3339_seconds(start).to_string(),
            seconds: start.elapsed().unwrap_or_default().as_secs_f64(),
            interrupted: false,
            cpu: Processor::this(),
            cards,
            changes: None,
        }
    }

    /// Whether a file that begins with `head` holds results, in any format.
    pub fn recognises(head: &[u8]) -> bool {
        let head = String::from_utf8_lossy(head);
        let is_named = ["\"device\": ", "\"host\": "].iter().any(|key| head.contains(key));
        head.starts_with("{\n  \"format\": ") && is_named && head.contains("\n  \"cpu\": {")
    }

    /// The card that the headings and the plots against size describe: the first with results.
    pub fn first(&self) -> &Card {
        self.cards.iter().find(|card| !card.results.is_empty()).unwrap_or(&self.cards[0])
    }

    /// The cards, or none in a run on the CPU.
    pub fn gpus(&self) -> impl Iterator<Item = &Card> {
        self.cards.iter().filter(|card| card.ordinal.is_some())
    }

    /// The card's number, where it is needed to tell several cards apart.
    pub fn ordinal_among_several(&self, card: &Card) -> Option<u32> {
        card.ordinal.filter(|_| self.cards.len() > 1)
    }

    /// The first card's rows for each operation and subject, by ascending size.
    pub fn series(&self) -> Vec<Vec<&Row>> {
        let mut series: Vec<Vec<&Row>> = Vec::new();
        for row in &self.first().results {
            let Key { op, log_size, .. } = row.key;
            match series.iter_mut().find(|rows| (rows[0].key.op, rows[0].key.subject()) == (op, row.key.subject())) {
                Some(rows) => rows.insert(rows.partition_point(|other| other.key.log_size < log_size), row),
                None => series.push(vec![row]),
            }
        }
        series
    }

    /// The card, its driver and the CPU, in a line.
    pub fn machine(&self) -> String {
        let gpu = match self.first() {
            Card { name: Some(name), gpu: Some(Gpu { multiprocessors, driver_version, driver, .. }), .. } => {
                let (major, minor) = driver_version;
                let release = driver.as_ref().map(|release| format!(" {release}")).unwrap_or_default();
                format!("{name} ({multiprocessors} SMs, driver{release} for CUDA {major}.{minor})")
            }
            _ => "No GPU".into(),
        };
        printable(format!("{gpu}; CPU: {}, {} threads", self.cpu.name, self.cpu.threads))
    }

    /// Where and when the benchmark ran, in a line.
    pub fn occasion(&self) -> String {
        let cut_short = if self.interrupted { ", interrupted" } else { "" };
        format!("Host {}, {}, for {:.1} s{cut_short}", printable(&self.host), self.date, self.seconds)
    }
}

impl Card {
    /// `GPU 0`, or `CPU`.
    pub fn label(&self) -> String {
        self.ordinal.map_or("CPU".into(), |ordinal| format!("GPU {ordinal}"))
    }
}

impl From<&GpuInfo> for Gpu {
    fn from(gpu: &GpuInfo) -> Self {
        Self {
            compute_capability: gpu.compute_capability,
            multiprocessors: gpu.multiprocessors,
            clock_khz: gpu.clock_khz,
            memory_bytes_per_second: gpu.memory_bytes_per_second,
            driver_version: gpu.driver_version,
            driver: sensors::driver_release(),
            ptx_fingerprint: gpu.ptx_fingerprint,
        }
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = [&self.name, &self.uuid, &self.pci_address].into_iter().flatten().cloned().collect();
        let names = if names.is_empty() { String::new() } else { format!(" ({})", names.join(", ")) };
        f.write_str(&printable(format!("{}{names}: {}: {}", self.label(), self.verdict, self.reason)))
    }
}
