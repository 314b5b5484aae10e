//! The results of a run, as `--json` prints them and `--compare` reads them.

use std::fmt;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytes;
use hashgrove::GpuInfo;
use serde::{Deserialize, Serialize};

use super::case::{AnyCase, Key};
use super::machine::Processor;
use super::row::Row;
use super::sensors::{self, Reading};
use super::verdict::Verdict;
use crate::files::label;

const FORMAT: u32 = 1;
/// The name of the results in a report's folder.
pub const FILE_NAME: &str = "results.json";
/// The size limit for `--compare`, which is far more than the results of every hash at every size take.
const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
pub struct Results {
    format: u32,
    /// The device that `gpu` and `results` describe: the first card with results, or without a card the CPU.
    pub device: String,
    pub version: String,
    #[serde(default)]
    pub host: String,
    /// When the benchmark began, in UTC.
    #[serde(default)]
    pub date: String,
    /// How long it took.
    #[serde(default)]
    pub seconds: f64,
    /// Whether a signal cut it short.
    #[serde(default)]
    pub interrupted: bool,
    pub gpu: Option<Gpu>,
    pub cpu: Processor,
    pub results: Vec<Row>,
    #[serde(default)]
    pub cards: Vec<Card>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<Change>>,
}

#[derive(Serialize, Deserialize)]
pub struct Gpu {
    #[serde(default)]
    pub uuid: String,
    #[serde(default)]
    pub pci_address: String,
    pub compute_capability: (u32, u32),
    pub multiprocessors: u32,
    pub clock_khz: u32,
    #[serde(default)]
    pub memory_bytes_per_second: u64,
    /// The newest CUDA version that the driver supports.
    pub driver_version: (u32, u32),
    /// The driver's own release, which only NVML knows.
    pub driver: Option<String>,
    pub ptx_fingerprint: String,
}

/// One card's results, and the verdict on it. A card that could not be opened has only its `ordinal` for a name.
#[derive(Serialize, Deserialize)]
pub struct Card {
    pub ordinal: u32,
    pub name: Option<String>,
    pub uuid: Option<String>,
    pub pci_address: Option<String>,
    pub verdict: Verdict,
    pub reason: String,
    pub runs: u64,
    pub wrong_runs: u64,
    pub results: Vec<Row>,
    #[serde(skip_deserializing, skip_serializing_if = "Vec::is_empty")]
    pub readings: Vec<Reading>,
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
    pub fn new(gpu: Option<&GpuInfo>, start: SystemTime) -> Self {
        let cpu = Processor::this();
        Self {
            format: FORMAT,
            device: gpu.map_or(&cpu.name, |gpu| &gpu.name).clone(),
            version: env!("CARGO_PKG_VERSION").into(),
            host: gethostname::gethostname().to_string_lossy().into(),
            date: humantime::format_rfc3339_seconds(start).to_string(),
            seconds: start.elapsed().unwrap_or_default().as_secs_f64(),
            interrupted: false,
            gpu: gpu.map(|gpu| Gpu {
                uuid: gpu.uuid.clone(),
                pci_address: gpu.pci_address.clone(),
                compute_capability: gpu.compute_capability,
                multiprocessors: gpu.multiprocessors,
                clock_khz: gpu.clock_khz,
                memory_bytes_per_second: gpu.memory_bytes_per_second,
                driver_version: gpu.driver_version,
                driver: sensors::driver_release(),
                ptx_fingerprint: gpu.ptx_fingerprint.into(),
            }),
            cpu,
            results: Vec::new(),
            cards: Vec::new(),
            changes: None,
        }
    }

    /// Reads a file of results, or those in a report's folder.
    pub fn read(path: &Path) -> Result<Self> {
        let path = &if path.is_dir() { path.join(FILE_NAME) } else { path.into() };
        let name = label(path);
        let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
        let not_results = || format!("{name} holds no results; make some with `hashgrove bench --json`");
        let text = DecodeReaderBytes::new(file.take(MAX_FILE_BYTES));
        let json: serde_json::Value = serde_json::from_reader(BufReader::new(text)).with_context(not_results)?;
        let format = json["format"].as_u64().with_context(not_results)?;
        ensure!(
            format == u64::from(FORMAT),
            "{name} is in format {format}, not {FORMAT}; use the release that wrote it"
        );
        serde_json::from_value::<Self>(json).with_context(not_results)
    }

    /// The results of each card with its ordinal, or else the CPU's.
    pub fn by_device(&self) -> Vec<(Option<u32>, &[Row])> {
        match &self.cards[..] {
            [] | [_] => vec![(None, &self.results)],
            cards => cards.iter().map(|card| (Some(card.ordinal), &card.results[..])).collect(),
        }
    }

    /// The cases that were run, except those whose hash this release lacks.
    pub fn cases(&self) -> Vec<AnyCase> {
        self.results.iter().filter_map(|row| row.key.case()).collect()
    }

    /// The rows of each operation and subject, by ascending size.
    pub fn series(&self) -> Vec<Vec<&Row>> {
        let mut series: Vec<Vec<&Row>> = Vec::new();
        for row in &self.results {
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
        let cpu = format!("{}, {} threads", self.cpu.name, self.cpu.threads);
        let Some(Gpu { multiprocessors, driver_version: (major, minor), driver, .. }) = &self.gpu else {
            return format!("No GPU; CPU: {cpu}");
        };
        let release = driver.as_ref().map(|release| format!(" {release}")).unwrap_or_default();
        format!("{} ({multiprocessors} SMs, driver{release} for CUDA {major}.{minor}); CPU: {cpu}", self.device)
    }

    /// Where and when the benchmark ran, in a line.
    pub fn occasion(&self) -> String {
        let cut_short = if self.interrupted { ", interrupted" } else { "" };
        format!("Host {}, {}, for {:.1} s{cut_short}", self.host, self.date, self.seconds)
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = [&self.name, &self.uuid, &self.pci_address].into_iter().flatten().cloned().collect();
        let names = if names.is_empty() { String::new() } else { format!(" ({})", names.join(", ")) };
        write!(f, "GPU {}{names}: {}: {}", self.ordinal, self.verdict, self.reason)
    }
}
