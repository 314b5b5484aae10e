//! The result of one case on one device.

use std::fmt;

use hashgrove::GpuInfo;
use serde::Serialize;

use super::case::{AnyCase, Key};
use super::ceiling;
use super::checked::Timed;
use super::timing::Timing;
use super::work::Work;

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(serde::Deserialize))]
pub struct Row {
    #[serde(flatten)]
    pub key: Key,
    pub ms: f64,
    pub verified: bool,
    pub min_ms: f64,
    pub max_ms: f64,
    /// The interquartile range, as a share of `ms`.
    pub spread: f64,
    pub runs: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub with_copies_ms: Option<f64>,
    /// Beside a GPU, the lesser of `own_cpu_ms` and the peer's time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_ms: Option<f64>,
    /// The crate that `cpu_ms` measures or, without a GPU, that `ms` measures.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_code: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub own_cpu_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer: Option<Peer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ceiling_share: Option<f64>,
    /// Whether no run on this kind of card has confirmed the ceiling.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ceiling_estimated: Option<bool>,
    /// The bytes of input in a second, in billions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gb_per_second: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hashes_per_joule: Option<f64>,
    /// In a finished row, only if the case was repeated.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub turns: Vec<Turn>,
}

/// The best other crate for a hash, on all threads.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(serde::Deserialize))]
pub struct Peer {
    pub name: String,
    pub ms: f64,
    /// How many messages it hashes at once, if that is fixed at compile time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lanes: Option<usize>,
}

/// The runs of a case over one input.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(serde::Deserialize))]
pub struct Turn {
    /// When they ended, since the benchmark began.
    pub seconds: f64,
    pub ms: f64,
    pub min_ms: f64,
    #[serde(skip)]
    joules: Option<f64>,
}

impl Row {
    /// A row of one turn.
    pub fn new<T>(key: Key, Timed { timing, is_right, joules, .. }: &Timed<T>) -> Self {
        Self {
            key,
            ms: timing.median(),
            verified: *is_right,
            min_ms: timing.quantile(0.0),
            max_ms: timing.quantile(1.0),
            spread: timing.spread(),
            runs: timing.runs(),
            with_copies_ms: None,
            cpu_ms: None,
            cpu_code: None,
            own_cpu_ms: None,
            peer: None,
            ceiling_share: None,
            ceiling_estimated: None,
            gb_per_second: None,
            hashes_per_joule: None,
            turns: vec![Turn { seconds: 0.0, ms: timing.median(), min_ms: timing.quantile(0.0), joules: *joules }],
        }
    }

    /// Takes in a later turn of the same case.
    pub fn extend(&mut self, later: Self) {
        self.verified &= later.verified;
        self.runs += later.runs;
        self.min_ms = self.min_ms.min(later.min_ms);
        self.max_ms = self.max_ms.max(later.max_ms);
        self.turns.extend(later.turns);
    }

    /// Works out the figures that follow from all the turns.
    pub fn finish(&mut self, case: &AnyCase, gpu: Option<&GpuInfo>) {
        let work = Work::of(case);
        if self.turns.len() > 1 {
            let timing = Timing::of_ms(self.turns.iter().map(|turn| turn.ms));
            self.ms = timing.median();
            self.spread = timing.spread();
            // The first turn is too short for the card's meter, which moves about ten times a second.
            let joules: Option<f64> = self.turns[1..].iter().map(|turn| turn.joules).sum();
            let each = joules.filter(|&joules| joules > 0.0).map(|joules| joules / (self.turns.len() - 1) as f64);
            self.hashes_per_joule = work.hashes.zip(each).map(|(hashes, joules)| hashes / joules);
        } else {
            self.turns.clear();
        }
        self.gb_per_second = (work.input_bytes > 0.0).then(|| work.input_bytes / self.ms / 1e6);
        self.ceiling_share = gpu.and_then(|gpu| ceiling::floor_ms(gpu, case)).map(|floor_ms| floor_ms / self.ms);
        self.ceiling_estimated = self.ceiling_share.and(gpu).map(ceiling::is_estimated);
    }

    /// Chooses the CPU time to compare the GPU with: the faster of our CPU back end and the peer.
    pub fn choose_cpu(&mut self, has_gpu: bool) {
        let faster_peer = self.peer.as_ref().filter(|peer| self.own_cpu_ms.is_some_and(|own| peer.ms < own));
        self.cpu_ms = faster_peer.map(|peer| peer.ms).or(self.own_cpu_ms);
        let name = faster_peer.map_or("hashgrove", |peer| &peer.name);
        self.cpu_code = (self.cpu_ms.is_some() || !has_gpu).then(|| name.into());
    }

    /// How many of the operation's units are done in a second, if the job takes `ms`.
    pub fn rate(&self, ms: f64) -> f64 {
        f64::from(self.key.log_size).exp2() / ms * 1e3
    }

    pub fn add_own_cpu<T>(&mut self, own: &Timed<T>, agrees: bool) {
        self.own_cpu_ms = Some(own.timing.median());
        self.verified &= own.is_right && agrees;
    }

    pub fn add_copies(&mut self, timed: &Timed<Vec<u8>>) {
        self.with_copies_ms = Some(timed.timing.median());
        self.verified &= timed.is_right;
    }
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.lanes.map_or(Ok(()), |lanes| write!(f, ", built to take {lanes} at a time"))
    }
}
