//! The verdict on each card.

use std::fmt;

use serde::Serialize;

use super::machine::Processor;
use super::record::Record;
use super::results::{Card, Gpu};
use super::row::{Row, Turn};
use super::sensors::throttles;
use super::timing::Timing;

/// A card is slow if its rate is lower than it should be by more than this share.
const SLOW_SHARE: f64 = 0.15;
/// Smaller differences than these are no evidence, since launches and the host's threads vary by as much.
const KERNEL_JITTER_MS: f64 = 0.02;
const HOST_JITTER_MS: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ok,
    Slow,
    Wrong,
    Failed,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Each record with its verdict.
pub fn judge(records: &[Record]) -> Vec<Card> {
    let card = |record: &Record| {
        let gpu = record.gpu.as_ref();
        let (verdict, reason) = verdict(record, records);
        Card {
            ordinal: record.ordinal,
            name: match record.ordinal {
                Some(_) => gpu.map(|gpu| gpu.name.clone()),
                None => Some(Processor::this().name),
            },
            uuid: gpu.map(|gpu| gpu.uuid.clone()),
            pci_address: gpu.map(|gpu| gpu.pci_address.clone()),
            gpu: gpu.map(Gpu::from),
            verdict,
            reason,
            runs: record.runs,
            wrong_runs: record.wrong_runs,
            results: record.rows.clone(),
            readings: record.readings.clone(),
        }
    };
    records.iter().map(card).collect()
}

fn verdict(record: &Record, all: &[Record]) -> (Verdict, String) {
    let Record { runs, wrong_runs, .. } = record;
    if let Some(case) = record.wrong_cases.first() {
        return (Verdict::Wrong, format!("{wrong_runs} of {runs} runs gave a wrong result, first in {case}"));
    }
    if let Some(failure) = record.failures.first() {
        return (Verdict::Failed, failure.clone());
    }
    let model = |record: &Record| record.gpu.as_ref().map(|gpu| (gpu.name.clone(), gpu.multiprocessors));
    let others = all.iter().filter(|other| other.ordinal != record.ordinal && model(other) == model(record));
    let other_rows: Vec<_> = others.flat_map(|other| &other.rows).collect();
    let lags = record.rows.iter().flat_map(|row| [behind_others(row, &other_rows), behind_its_start(row)]).flatten();
    match lags.max_by(|a, b| a.share.total_cmp(&b.share)) {
        Some(Lag { share, row, behind }) => {
            let cause = throttles(&record.readings).map(|names| format!("; throttled by {names}")).unwrap_or_default();
            (Verdict::Slow, format!("{} is {:.0}% behind {behind}{cause}", row.key, 100.0 * share))
        }
        None => (Verdict::Ok, format!("all {runs} runs were right")),
    }
}

/// A case whose rate is too low, by `share` of what it should be.
struct Lag<'a> {
    share: f64,
    row: &'a Row,
    behind: &'static str,
}

fn lag<'a>(row: &'a Row, ms: f64, due_ms: f64, behind: &'static str) -> Option<Lag<'a>> {
    let share = 1.0 - due_ms / ms;
    let jitter = if row.key.op.involves_host() { HOST_JITTER_MS } else { KERNEL_JITTER_MS };
    (share > SLOW_SHARE && ms - due_ms > jitter).then_some(Lag { share, row, behind })
}

/// The cards share the host, so where it takes part, a card is judged by its best run and not by its median.
fn behind_others<'a>(row: &'a Row, other_rows: &[&Row]) -> Option<Lag<'a>> {
    let ms = |row: &Row| if row.key.op.involves_host() { row.min_ms } else { row.ms };
    let others: Vec<_> = other_rows.iter().filter(|other| other.key == row.key).map(|other| ms(other)).collect();
    let due_ms = (!others.is_empty()).then(|| Timing::of_ms(others).median())?;
    lag(row, ms(row), due_ms, "the other cards of its model")
}

/// Compares the last tenth of the turns with the first.
fn behind_its_start(row: &Row) -> Option<Lag<'_>> {
    let ms = |turns: &[Turn]| match row.key.op.involves_host() {
        true => Timing::of_ms(turns.iter().map(|turn| turn.min_ms)).quantile(0.0),
        false => Timing::of_ms(turns.iter().map(|turn| turn.ms)).median(),
    };
    let tenth = row.turns.len().div_ceil(10).max(1);
    let first = row.turns.chunks(tenth).next()?;
    let last = row.turns.rchunks(tenth).next()?;
    lag(row, ms(last), ms(first), "its own first tenth")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const NONE: [u32; 0] = [];

    /// A card with these median times in its turns. Its best run in each took `min_ms`.
    fn record(ordinal: u32, op: &str, times: &[f64], min_ms: f64) -> Record {
        let turns: Vec<_> = times.iter().map(|ms| json!({"seconds": 0, "ms": ms, "min_ms": min_ms})).collect();
        let row = json!({"op": op, "hash": "blake3", "log_size": 20, "ms": times[0], "verified": true,
            "min_ms": min_ms, "max_ms": 99, "spread": 0, "runs": 3, "turns": turns});
        Record { ordinal: Some(ordinal), rows: vec![serde_json::from_value(row).unwrap()], ..Record::default() }
    }

    fn slow_cards(records: &[Record]) -> Vec<u32> {
        judge(records).iter().filter(|card| card.verdict == Verdict::Slow).filter_map(|card| card.ordinal).collect()
    }

    #[test]
    fn a_card_is_slow_from_15_percent_behind_the_median_of_the_others() {
        let slow =
            |times: &[f64]| slow_cards(&Vec::from_iter((0..).zip(times).map(|(i, &ms)| record(i, "tree", &[ms], 0.0))));
        assert_eq!(slow(&[8.6, 10.0]), NONE);
        assert_eq!(slow(&[8.4, 10.0]), [1]);
        assert_eq!(slow(&[10.0, 5.0, 10.0, 10.0]), NONE, "one fast card is no fault of the others");
        assert_eq!(slow(&[10.0, 20.0, 10.0, 20.0]), [1, 3]);
        assert_eq!(slow(&[0.01, 0.02]), NONE, "launches vary by as much");
    }

    #[test]
    fn a_card_is_slow_if_it_ends_behind_its_own_start() {
        let is_slow = |start: usize, middle: f64, end: f64| {
            let times = [vec![8.4; start], vec![middle; 27 - start], vec![end; 3]].concat();
            slow_cards(&[record(0, "tree", &times, 0.0)]) == [0]
        };
        assert!(is_slow(3, 10.0, 10.0) && is_slow(3, 8.4, 10.0));
        assert!(!is_slow(3, 9.8, 9.8) && !is_slow(3, 20.0, 8.4) && !is_slow(1, 10.0, 10.0));
    }

    #[test]
    fn a_busy_host_does_not_make_a_card_slow_but_a_narrow_link_does() {
        let beside_a_good_card = |record_of_1| slow_cards(&[record(0, "upload", &[6.0], 6.0), record_of_1]);
        assert_eq!(beside_a_good_card(record(1, "upload", &[20.0, 40.0], 6.0)), NONE);
        assert_eq!(beside_a_good_card(record(1, "upload", &[12.0], 12.0)), [1]);
    }
}
