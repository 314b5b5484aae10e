//! Rate, clock, temperature and power against time, with a line for each card.

use anyhow::Result;
use plotters::prelude::*;

use super::{COLOURS, FONT, Frame, Line, Plot, rate_label, stem};
use crate::bench::case::Key;
use crate::bench::results::{Card, Results};
use crate::bench::sensors::Reading;

/// A file's name, a title, a unit, and the value in a reading.
type Quantity = (&'static str, &'static str, &'static str, fn(&Reading) -> Option<f64>);

const QUANTITIES: [Quantity; 3] = [
    ("clock.svg", "SM clock", "MHz", |reading| reading.clock_mhz.map(f64::from)),
    ("temperature.svg", "temperature", "°C", |reading| reading.celsius.map(f64::from)),
    ("power.svg", "power", "W", |reading| reading.watts),
];

pub fn all(results: &Results) -> Result<Vec<Plot>> {
    let mut plots = Vec::new();
    let mut keys: Vec<&Key> = Vec::new();
    for row in results.cards.iter().flat_map(|card| &card.results) {
        keys.extend((!keys.contains(&&row.key)).then_some(&row.key));
    }
    for key in keys {
        let line = |card: &Card| {
            let of_key = card.results.iter().filter(|row| row.key == *key);
            let points = of_key.flat_map(|row| row.turns.iter().map(|turn| (turn.seconds, row.rate(turn.ms))));
            Line { name: label(card), points: points.collect() }
        };
        let lines: Vec<_> = results.cards.iter().map(line).collect();
        let frame =
            Frame { results, title: &key.to_string(), method: "The median of each turn, over new random input" };
        plots.push((rate_name(key), draw(&frame, &format!("{} a second", key.op.unit()), rate_label, &lines)?));
    }
    for (name, title, unit, value) in QUANTITIES {
        let line = |card: &Card| {
            let points = card.readings.iter().filter_map(|reading| Some((reading.seconds, value(reading)?)));
            Line { name: label(card), points: points.collect() }
        };
        let lines: Vec<_> = results.cards.iter().map(line).collect();
        if lines.iter().any(|line| !line.points.is_empty()) {
            let frame = Frame { results, title, method: "Read from NVML at the end of each turn" };
            plots.push((name.into(), draw(&frame, unit, |value| format!("{value:.0}"), &lines)?));
        }
    }
    Ok(plots)
}

/// Every name that [`all`] might give.
pub fn names(keys: &[Key]) -> impl Iterator<Item = String> {
    keys.iter().map(rate_name).chain(QUANTITIES.map(|(name, ..)| name.into()))
}

fn rate_name(key: &Key) -> String {
    format!("rate-{}-{}.svg", stem(key), key.log_size)
}

fn label(card: &Card) -> String {
    format!("{}, {}", card.label(), card.verdict)
}

/// The axes start at 0, so that a dip looks as large as it is.
fn draw(frame: &Frame, unit: &str, label: fn(&f64) -> String, lines: &[Line<f64>]) -> Result<String> {
    let values = lines.iter().flat_map(|line| &line.points).map(|&(_, value)| value);
    let highest = values.filter(|value| value.is_finite()).fold(1.0, f64::max);
    frame.draw(lines, |builder| {
        let mut chart = builder.build_cartesian_2d(0.0..frame.results.seconds.max(0.1), 0.0..1.1 * highest)?;
        (chart.configure_mesh())
            .label_style((FONT, 16))
            .light_line_style(TRANSPARENT)
            .max_light_lines(1)
            .bold_line_style(BLACK.mix(0.12))
            .x_desc("seconds")
            .y_desc(unit)
            .y_label_formatter(&label)
            .draw()?;
        for (line, colour) in lines.iter().zip(COLOURS.iter().cycle()) {
            chart.draw_series(LineSeries::new(line.points.iter().copied(), colour.stroke_width(2)))?;
        }
        Ok(())
    })
}
