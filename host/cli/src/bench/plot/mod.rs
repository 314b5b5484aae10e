//! The plots of a report, as SVG.

mod sizes;
mod soak;

use std::collections::BTreeSet;

use anyhow::Result;
use plotters::prelude::*;

use super::case::Key;
use super::results::Results;
use super::table::scaled;

/// Okabe and Ito's palette, whose colours colour-blind readers can tell apart.
const COLOURS: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(240, 228, 66),
];
const WIDTH: u32 = 960;
const HEIGHT: u32 = 520;
const FONT: &str = "sans-serif";

/// A file's name, and its SVG.
type Plot = (String, String);

struct Line<X> {
    name: String,
    points: Vec<(X, f64)>,
}

/// Plots against time if the cases were repeated, and otherwise against size.
pub fn all(results: &Results) -> Result<Vec<Plot>> {
    let is_soak = results.cards.iter().flat_map(|card| &card.results).any(|row| !row.turns.is_empty());
    if is_soak { soak::all(results) } else { sizes::all(results) }
}

/// The name of every plot that a run of these cases might have. A soak that ends within its first round is plotted
/// against size.
pub fn names(keys: &[Key], is_soak: bool) -> BTreeSet<String> {
    let mut names = sizes::names(keys);
    if is_soak {
        names.extend(soak::names(keys));
    }
    names
}

/// Whether a file that begins with `head` is one of these plots.
pub fn recognises(head: &[u8]) -> bool {
    let head = String::from_utf8_lossy(head);
    head.starts_with(&format!(r#"<svg width="{WIDTH}" height="{HEIGHT}""#)) && head.contains("; CPU: ")
}

/// The operation and the subject, for a file's name.
fn stem(key: &Key) -> String {
    format!("{}-{}", key.op, key.subject().replace(' ', "-"))
}

/// The headings of a plot.
struct Frame<'a> {
    results: &'a Results,
    title: &'a str,
    method: &'a str,
}

impl Frame<'_> {
    /// Draws the headings and the legend of `lines`, and has `chart` draw the rest.
    fn draw<X>(
        &self,
        lines: &[Line<X>],
        chart: impl FnOnce(&mut ChartBuilder<SVGBackend>) -> Result<()>,
    ) -> Result<String> {
        let mut svg = String::new();
        let canvas = SVGBackend::with_string(&mut svg, (WIDTH, HEIGHT)).into_drawing_area();
        canvas.fill(&WHITE)?;
        canvas.draw(&Text::new(self.title, (20, 14), (FONT, 24)))?;
        for (text, y) in [(self.results.machine().as_str(), 44), (self.method, 62)] {
            canvas.draw(&Text::new(text, (20, y), (FONT, 15).into_font().color(&RGBColor(90, 90, 90))))?;
        }
        let (area, legend) = canvas.margin(92, 10, 10, 0).split_horizontally(730);
        chart(ChartBuilder::on(&area).x_label_area_size(48).y_label_area_size(76))?;
        let drawn = lines.iter().zip(COLOURS.iter().cycle()).filter(|(line, _)| !line.points.is_empty());
        for ((line, colour), y) in drawn.zip((10..).step_by(24)) {
            legend.draw(&Rectangle::new([(14, y + 4), (32, y + 8)], colour.filled()))?;
            legend.draw(&Text::new(line.name.as_str(), (40, y), (FONT, 16)))?;
        }
        canvas.present()?;
        drop((canvas, area, legend));
        Ok(svg)
    }
}

/// A tick's value with its SI prefix, such as `1.5 G`.
fn rate_label(rate: &f64) -> String {
    // A power of ten may have been rounded down.
    let (rate, prefix) = scaled(rate * 1.000_001);
    format!("{} {prefix}", (100.0 * rate).round() / 100.0)
}
