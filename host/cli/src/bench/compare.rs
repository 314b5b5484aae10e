//! Comparing times: this run with an earlier one, and the GPU with the CPU.

use super::baseline::Baseline;
use super::results::{Change, Results};
use super::row::Row;

/// The least change that counts. Times vary more between processes than the spread within one process shows.
const LEAST_NOISE: f64 = 0.03;

/// The cases that both runs have.
pub fn changes(old: &Baseline, new: &Results) -> Vec<Change> {
    let mut changes = Vec::new();
    for card in &new.cards {
        let ordinal = new.ordinal_among_several(card);
        for row in &card.results {
            if let Some(old) = old.time(&row.key, card.uuid.as_deref()) {
                changes.push(Change::new(row, ordinal, old.ms, old.spread));
            }
        }
    }
    changes
}

impl Change {
    fn new(row: &Row, ordinal: Option<u32>, old_ms: f64, old_spread: f64) -> Self {
        let noise = LEAST_NOISE.max(old_spread + row.spread);
        let beyond_noise = (row.ms / old_ms).max(old_ms / row.ms) - 1.0 > noise;
        Self { key: row.key.clone(), ordinal, old_ms, ms: row.ms, noise, beyond_noise }
    }

    /// How much longer the case takes now, in percent.
    pub fn slowdown(&self) -> f64 {
        100.0 * (self.ms / self.old_ms - 1.0)
    }
}

/// The size from which the time that `gpu_ms` picks stays below the CPU's. `series` is in ascending size.
pub fn crossover(series: &[&Row], gpu_ms: impl Fn(&Row) -> Option<f64>) -> Option<String> {
    let races: Vec<_> = series.iter().filter_map(|row| Some((row.key.log_size, gpu_ms(row)? < row.cpu_ms?))).collect();
    let (largest, _) = races.last()?;
    Some(match races.iter().rposition(|&(_, gpu_wins)| !gpu_wins) {
        None => format!("2^{} or less", races[0].0),
        Some(last_loss) => {
            races.get(last_loss + 1).map_or(format!("not by 2^{largest}"), |(size, _)| format!("2^{size}"))
        }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Rows with these times, at ascending sizes from 2^1, where the CPU takes 10 ms.
    fn rows(times: &[f64], spread: f64) -> Vec<Row> {
        let row = |(ms, log_size)| {
            let row = json!({"op": "tree", "hash": "blake3", "log_size": log_size, "ms": ms, "verified": true,
                "min_ms": ms, "max_ms": ms, "spread": spread, "runs": 3, "cpu_ms": 10});
            serde_json::from_value(row).unwrap()
        };
        times.iter().zip(1..).map(row).collect()
    }

    #[test]
    fn only_a_change_beyond_both_spreads_counts() {
        let beyond = |spread| {
            let rows = rows(&[102.0, 110.0, 50.0], spread);
            rows.iter().map(|row| Change::new(row, None, 100.0, spread).beyond_noise).collect::<Vec<_>>()
        };
        assert_eq!(beyond(0.0), [false, true, true]);
        assert_eq!(beyond(0.06), [false, false, true]);
    }

    #[test]
    fn the_crossover_follows_the_last_loss() {
        let crossover = |times| crossover(&Vec::from_iter(&rows(times, 0.0)), |row| Some(row.ms)).unwrap();
        assert_eq!(crossover(&[20.0, 9.0, 11.0, 5.0]), "2^4");
        assert_eq!(crossover(&[9.0, 5.0]), "2^1 or less");
        assert_eq!(crossover(&[9.0, 20.0]), "not by 2^2");
    }
}
