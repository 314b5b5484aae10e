//! The results of an earlier run, as `--compare` reads them.
//!
//! Only the keys that a comparison needs are kept. No struct here is flattened or untagged, since serde would then hold
//! all the other keys in memory too.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use hashgrove::input::decoded;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::case::{AnyCase, FieldName, Key, Op};
use super::results::{FILE_NAME, FORMAT};
use crate::files::{label, read_whole};

/// A soak of a week on eight cards takes less.
const MAX_FILE_BYTES: usize = 64 << 20;
/// Over all the cards. Every operation with every hash at every size is about 8,000 cases.
const MAX_TIMES: usize = 1 << 14;

pub struct Baseline {
    pub path: PathBuf,
    /// The devices that have a time. There is at least one.
    cards: Vec<Card>,
}

#[derive(Deserialize)]
struct Version {
    format: u32,
}

/// Format 1 has the CPU's results, or the first card's, at the top. Only its later files also have `cards`.
#[derive(Deserialize)]
struct Format1 {
    device: String,
    gpu: Option<IgnoredAny>,
    results: Vec<Time>,
    #[serde(default)]
    cards: Vec<Card>,
}

#[derive(Deserialize)]
struct Format2 {
    cards: Vec<Card>,
}

#[derive(Deserialize)]
struct Card {
    /// `None` for the CPU.
    ordinal: Option<u32>,
    name: Option<Box<str>>,
    uuid: Option<Box<str>>,
    results: Box<[Time]>,
}

/// A case, and how long it took.
#[derive(Deserialize)]
pub struct Time {
    op: Op,
    hash: String,
    field: Option<FieldName>,
    width: Option<usize>,
    blowup: Option<usize>,
    log_size: u32,
    pub ms: f64,
    pub spread: f64,
}

impl From<Format1> for Format2 {
    fn from(Format1 { device, gpu, results, mut cards }: Format1) -> Self {
        if cards.is_empty() {
            cards.push(Card {
                ordinal: gpu.map(|_| 0),
                name: Some(device.into()),
                uuid: None,
                results: results.into(),
            });
        }
        Self { cards }
    }
}

impl Baseline {
    /// Reads a file of results, or those in a report's folder.
    pub fn read(path: &Path) -> Result<Self> {
        let path = if path.is_dir() { path.join(FILE_NAME) } else { path.into() };
        let mut text = Vec::new();
        decoded(&read_whole(&path, MAX_FILE_BYTES, "a file of results")?[..]).read_to_end(&mut text)?;
        let cards = cards_of(&text).with_context(|| label(&path))?;
        Ok(Self { path, cards })
    }

    pub fn is_of_gpu(&self) -> bool {
        self.cards[0].ordinal.is_some()
    }

    /// The name of the first card, or of the CPU.
    pub fn device(&self) -> Option<&str> {
        self.cards[0].name.as_deref()
    }

    /// The cases that were run. Fails if this release cannot run one of them.
    pub fn cases(&self) -> Result<Vec<AnyCase>> {
        let case = |time: &Time| {
            let key = time.key();
            let case = key.case().filter(|case| case.key() == key && case.objection().is_none());
            case.with_context(|| {
                let name = label(&self.path);
                format!("{name}: this release has no case {:.100}; choose others with --op and --hash", key.to_string())
            })
        };
        self.cards.iter().flat_map(|card| &card.results).map(case).collect()
    }

    /// The case's time on the card with this UUID, or else on the first card that has one.
    pub fn time(&self, key: &Key, uuid: Option<&str>) -> Option<&Time> {
        let same = self.cards.iter().filter(|card| card.uuid.as_deref() == uuid);
        same.chain(&self.cards).flat_map(|card| &card.results).find(|time| time.key() == *key)
    }
}

impl Time {
    fn key(&self) -> Key {
        let Self { op, field, width, blowup, log_size, .. } = *self;
        Key { op, hash: self.hash.clone(), field, width, blowup, log_size }
    }
}

fn cards_of(text: &[u8]) -> Result<Vec<Card>> {
    let Format2 { mut cards } = match parse::<Version>(text)?.format {
        1 => parse::<Format1>(text)?.into(),
        FORMAT => parse(text)?,
        newer => bail!("it is in format {newer}, and this release reads 1 to {FORMAT}; use the release that wrote it"),
    };
    cards.retain(|card| !card.results.is_empty());
    let times = || cards.iter().flat_map(|card| &card.results);
    ensure!(!cards.is_empty(), "it holds no results: no case of that run finished");
    ensure!(times().count() <= MAX_TIMES, "it has over {MAX_TIMES} results; compare with a shorter run");
    ensure!(times().all(|time| time.ms > 0.0), "it has a time that is not above 0, so it is damaged");
    Ok(cards)
}

fn parse<T: DeserializeOwned>(text: &[u8]) -> Result<T> {
    // serde quotes a bad string whole, however long it is.
    let explain = |error: String| anyhow!("it holds no results as `hashgrove bench --json` writes them: {error:.400}");
    serde_json::from_slice(text).map_err(|error| explain(error.to_string()))
}
