//! All that was seen of one device.

use std::time::Duration;

use anyhow::Result;
use hashgrove::{Error, GpuInfo};

use super::cards::Subject;
use super::case::{AnyCase, Key};
use super::checked::Seen;
use super::row::Row;
use super::sensors::Reading;

#[derive(Default)]
pub struct Record {
    /// `None` for the CPU.
    pub ordinal: Option<u32>,
    pub gpu: Option<GpuInfo>,
    pub rows: Vec<Row>,
    pub runs: u64,
    pub wrong_runs: u64,
    /// The cases that gave a wrong result, in the order that they first did.
    pub wrong_cases: Vec<Key>,
    /// Why cases could not run.
    pub failures: Vec<String>,
    pub readings: Vec<Reading>,
    /// Whether its thread came to its end.
    pub is_done: bool,
}

impl Record {
    pub fn new(subject: &Subject) -> Self {
        match subject {
            Subject::Cpu => Self::default(),
            Subject::Card(_, gpu) => Self { ordinal: Some(gpu.ordinal), gpu: Some(gpu.clone()), ..Self::default() },
            Subject::Broken(ordinal, error) => {
                Self { ordinal: Some(*ordinal), failures: vec![error.to_string()], is_done: true, ..Self::default() }
            }
        }
    }

    /// Takes in a turn of `case`, which ended at `time`.
    pub fn add(&mut self, case: &AnyCase, seen: Seen, outcome: Result<Row>, time: Duration) {
        let key = case.key();
        let seconds = time.as_secs_f64();
        let is_wrong = match outcome {
            Ok(mut row) => {
                let is_wrong = !row.verified;
                row.turns[0].seconds = seconds;
                match self.rows.iter_mut().find(|known| known.key == key) {
                    Some(known) => known.extend(row),
                    None => self.rows.push(row),
                }
                is_wrong
            }
            Err(error) => match error.downcast_ref() {
                // The library's own checks caught a wrong value: the input is always canonical.
                Some(Error::Mismatch(_) | Error::NotCanonical { .. }) => true,
                // It only repeats the fault that ruined the context.
                Some(Error::Unusable { .. }) if !self.failures.is_empty() => false,
                _ => {
                    self.failures.push(format!("{error:#}"));
                    false
                }
            },
        };
        let wrong_runs = seen.wrong_runs.max(is_wrong.into());
        self.runs += seen.runs.max(wrong_runs);
        self.wrong_runs += wrong_runs;
        if wrong_runs > 0 && !self.wrong_cases.contains(&key) {
            self.wrong_cases.push(key);
        }
        self.readings.extend(seen.reading.map(|reading| Reading { seconds, ..reading }));
    }

    pub fn finish(&mut self) {
        if !self.is_done {
            self.failures.push("its last run did not finish".into());
        } else if self.runs == 0 && self.failures.is_empty() {
            self.failures.push("it was interrupted before its first run".into());
        }
        for row in &mut self.rows {
            row.verified &= !self.wrong_cases.contains(&row.key);
            if let Some(case) = row.key.case() {
                row.finish(&case, self.gpu.as_ref());
            }
        }
    }
}
