//! The results as tables, which read the same in a terminal and in Markdown.

use std::collections::{BTreeMap, BTreeSet};

use comfy_table::{CellAlignment, presets};

use super::baseline::Baseline;
use super::compare::crossover;
use super::machine::Processor;
use super::results::{Card, Change, Results};
use super::row::Row;
use super::sensors::{EccErrors, Link, Reading, throttles};

pub const NO_PEERS: &str =
    "No other crate is timed for comparison: this build lacks the `peers` feature, which `scripts/run bench` turns on.";

/// A column's heading, and a function that gives an item's cell. A column with no cells is left out.
type Column<T> = (&'static str, fn(&T) -> Option<String>);

/// Renders a table. The first two columns are names, and the rest are right-aligned figures.
fn table<T>(items: &[T], columns: &[Column<T>]) -> String {
    let columns: Vec<_> = columns.iter().filter(|(_, cell)| items.iter().any(|item| cell(item).is_some())).collect();
    let mut table = comfy_table::Table::new();
    table.load_style(presets::ASCII_MARKDOWN).set_header(columns.iter().map(|(heading, _)| heading));
    table.add_rows(items.iter().map(|item| columns.iter().map(|(_, cell)| cell(item).unwrap_or_default())));
    for column in table.column_iter_mut().skip(2) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table.to_string()
}

/// Formats a value with three significant digits, or with all its integer digits if it has more.
fn figure(value: f64) -> String {
    format!("{value:.*}", (2.0 - value.log10().floor()).clamp(0.0, 6.0) as usize)
}

/// Scales a value by a power of 1,000, and returns it with its SI prefix.
pub fn scaled(value: f64) -> (f64, &'static str) {
    let steps = (value.log10() / 3.0).clamp(0.0, 4.0) as usize;
    (value / 1e3f64.powi(steps as i32), ["", "k", "M", "G", "T"][steps])
}

fn with_prefix(value: f64) -> String {
    let (value, prefix) = scaled(value);
    format!("{} {prefix:1}", figure(value))
}

/// A table of each device's times, and what its marks mean.
pub fn all_times(results: &Results) -> Vec<String> {
    let mut parts = Vec::new();
    for card in results.cards.iter().filter(|card| !card.results.is_empty()) {
        parts.extend(results.ordinal_among_several(card).map(|ordinal| format!("GPU {ordinal}:")));
        parts.push(times(&card.results));
    }
    let is_estimated =
        results.cards.iter().flat_map(|card| &card.results).any(|row| row.ceiling_estimated == Some(true));
    parts.extend(
        is_estimated.then(|| "A ceiling marked ~ is estimated: no run on this kind of card has confirmed it.".into()),
    );
    parts
}

fn times(rows: &[Row]) -> String {
    table(
        rows,
        &[
            ("op", |row| Some(row.key.op.to_string())),
            ("hash or field", |row| Some(row.key.subject())),
            ("size", |row| Some(format!("2^{}", row.key.log_size))),
            ("ms", |row| Some(figure(row.ms))),
            ("spread", |row| (row.runs > 1).then(|| format!("{:.1}%", 100.0 * row.spread))),
            ("rate", |row| Some(format!("{} {}/s", with_prefix(row.rate(row.ms)), row.key.op.unit()))),
            ("GB/s", |row| row.gb_per_second.map(figure)),
            ("of ceiling", |row| {
                Some(format!("{}{:.0}%", if row.ceiling_estimated? { "~" } else { "" }, 100.0 * row.ceiling_share?))
            }),
            ("hashes/J", |row| row.hashes_per_joule.map(with_prefix)),
            ("ms with copies", |row| row.with_copies_ms.map(figure)),
            ("own CPU ms", |row| row.own_cpu_ms.map(figure)),
            ("peer ms", |row| row.peer.as_ref().map(|peer| figure(peer.ms))),
            ("speed-up", |row| row.cpu_ms.map(|cpu_ms| format!("{}x", figure(cpu_ms / row.ms)))),
            ("verified", |row| Some(if row.verified { "yes" } else { "NO" }.into())),
        ],
    )
}

/// What NVML read on each card, if it is there.
pub fn sensors(cards: &[Card]) -> Option<String> {
    /// The least and the most of a value.
    fn range(card: &Card, value: fn(&Reading) -> Option<u32>) -> Option<String> {
        let values = || card.readings.iter().filter_map(value);
        let least = values().min()?;
        let most = values().max()?;
        Some(if least == most { most.to_string() } else { format!("{least} to {most}") })
    }
    let columns: [Column<&Card>; 8] = [
        ("GPU", |card| Some(card.ordinal?.to_string())),
        ("PCIe link", |card| {
            let Link { generation, lanes, max_lanes } =
                card.readings.iter().filter_map(|reading| reading.link).max()?;
            Some(format!("gen {generation}, {lanes} of {max_lanes} lanes"))
        }),
        ("SM MHz", |card| range(card, |reading| reading.clock_mhz)),
        ("memory MHz", |card| range(card, |reading| reading.memory_clock_mhz)),
        ("°C", |card| range(card, |reading| reading.celsius)),
        ("W", |card| range(card, |reading| Some(reading.watts?.round() as u32))),
        ("throttled by", |card| Some(throttles(&card.readings).unwrap_or("nothing".into()))),
        ("new ECC errors", |card| {
            let EccErrors { corrected, uncorrected } = card.readings.iter().rev().find_map(|it| it.new_ecc_errors)?;
            Some(format!("{corrected} corrected, {uncorrected} not"))
        }),
    ];
    let cards: Vec<_> = cards.iter().filter(|card| !card.readings.is_empty()).collect();
    (!cards.is_empty()).then(|| table(&cards, &columns))
}

/// The sizes from which the GPU wins, if the CPU was timed beside it.
pub fn crossovers(results: &Results) -> Option<String> {
    let mut series = results.series();
    series.retain(|rows| rows.iter().any(|row| row.cpu_ms.is_some()));
    let columns: [Column<Vec<&Row>>; 4] = [
        ("op", |rows| Some(rows[0].key.op.to_string())),
        ("hash or field", |rows| Some(rows[0].key.subject())),
        ("by `ms`", |rows| crossover(rows, |row| Some(row.ms))),
        ("with copies", |rows| crossover(rows, |row| row.with_copies_ms)),
    ];
    (!series.is_empty()).then(|| table(&series, &columns))
}

/// What changed beyond the noise.
pub fn changes(changes: &[Change]) -> String {
    let real: Vec<_> = changes.iter().filter(|change| change.beyond_noise).collect();
    let summary = format!("{} of the {} cases in both runs changed beyond the noise.", real.len(), changes.len());
    let columns: [Column<&Change>; 8] = [
        ("op", |change| Some(change.key.op.to_string())),
        ("hash or field", |change| Some(change.key.subject())),
        ("size", |change| Some(format!("2^{}", change.key.log_size))),
        ("GPU", |change| change.ordinal.map(|ordinal| ordinal.to_string())),
        ("old ms", |change| Some(figure(change.old_ms))),
        ("ms", |change| Some(figure(change.ms))),
        ("time", |change| Some(format!("{:+.1}%", change.slowdown()))),
        ("noise", |change| Some(format!("{:.1}%", 100.0 * change.noise))),
    ];
    if real.is_empty() { summary } else { format!("{summary}\n\n{}", table(&real, &columns)) }
}

/// Which crate each peer is and how it was built, a sentence for each.
pub fn peers(results: &Results) -> Vec<String> {
    if !cfg!(feature = "peers") {
        return vec![NO_PEERS.into()];
    }
    let peers = || results.first().results.iter().filter_map(|row| Some((row.peer.as_ref()?, row.key.subject())));
    let mut uses: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (peer, hash) in peers() {
        uses.entry(peer.to_string()).or_default().insert(hash);
    }
    let sentence = |(peer, hashes)| format!("The peer for {} is {peer}.", Vec::from_iter(hashes).join(", "));
    let mut sentences: Vec<_> = uses.into_iter().map(sentence).collect();
    let Processor { vectors, compiled_vectors, .. } = &results.cpu;
    if vectors != compiled_vectors && peers().any(|(peer, _)| peer.lanes.is_some()) {
        sentences.push(format!(
            "Plonky3's crates were built for {compiled_vectors}, and this CPU has {vectors}: to see them at their \
             best, build with `RUSTFLAGS='-C target-cpu=native'`."
        ));
    }
    sentences
}

/// All that the command prints.
pub fn text(results: &Results, old: Option<&Baseline>) -> String {
    let mut parts = vec![format!("{}\n{}", results.machine(), results.occasion())];
    parts.extend(all_times(results));
    parts.extend(sensors(&results.cards));
    parts.push(peers(results).join("\n"));
    let elsewhere = old.and_then(Baseline::device).filter(|&old| results.first().name.as_deref() != Some(old));
    parts.extend(elsewhere.map(|old| format!("The earlier run was on {old:?}.")));
    parts.extend(results.changes.as_deref().map(changes));
    parts.push(Vec::from_iter(results.gpus().map(Card::to_string)).join("\n"));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}
