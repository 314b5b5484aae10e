//! Rate against size.

use std::collections::BTreeSet;

use anyhow::Result;
use clap::ValueEnum;
use plotters::prelude::*;

use super::{COLOURS, FONT, Frame, Plot, rate_label, stem};
use crate::bench::case::{Key, Op};
use crate::bench::results::Results;
use crate::bench::row::{Peer, Row};

/// A line through pairs of log size and rate.
type Line = super::Line<i32>;

impl Line {
    fn of(name: &str, rows: &[&Row], ms: fn(&Row) -> Option<f64>) -> Self {
        let point = |row: &&Row| Some((row.key.log_size as i32, row.rate(ms(row).filter(|&ms| ms > 0.0)?)));
        Self { name: name.into(), points: rows.iter().filter_map(point).collect() }
    }
}

/// Each operation has one plot with all its hashes, and one for each hash.
pub fn all(results: &Results) -> Result<Vec<Plot>> {
    let mut series = results.series();
    series.sort_by_key(|rows| rows[0].key.op as usize);
    let mut plots = Vec::new();
    for of_op in series.chunk_by(|a, b| a[0].key.op == b[0].key.op) {
        let op = of_op[0][0].key.op;
        let timed = match op {
            Op::RootFile | Op::RootHex => "whole process",
            _ if results.first().gpu.is_none() => "hashgrove on the CPU",
            Op::CommitHost => "GPU with copies",
            Op::Upload => "host to GPU",
            _ => "GPU kernels",
        };
        for (page, group) in of_op.chunks(COLOURS.len()).enumerate().filter(|_| of_op.len() > 1) {
            let lines = group.iter().map(|rows| Line::of(&rows[0].key.subject(), rows, |row| Some(row.ms))).collect();
            plots.push((overview_name(op, page), draw(results, op, &format!("{op}: {timed}"), None, lines)?));
        }
        for rows in of_op {
            let lines = vec![
                Line::of(timed, rows, |row| Some(row.ms)),
                Line::of("GPU with copies", rows, |row| row.with_copies_ms),
                match results.first().gpu {
                    Some(_) => Line::of("best CPU, all threads", rows, |row| row.cpu_ms),
                    None => Line::of("peer", rows, |row| Some(row.peer.as_ref()?.ms)),
                },
                Line::of("ceiling", rows, |row| Some(row.ms * row.ceiling_share?)),
            ];
            let title = format!("{op}: {}", rows[0].key.subject());
            let peer = rows.iter().find_map(|row| row.peer.as_ref());
            plots.push((subject_name(&rows[0].key), draw(results, op, &title, peer, lines)?));
        }
    }
    Ok(plots)
}

/// The names that [`all`] gives if every case runs. If some fail, it gives a part of them.
pub fn names(keys: &[Key]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for &op in Op::value_variants() {
        let subjects: BTreeSet<_> = keys.iter().filter(|key| key.op == op).map(subject_name).collect();
        if subjects.len() > 1 {
            names.extend((0..subjects.len().div_ceil(COLOURS.len())).map(|page| overview_name(op, page)));
        }
        names.extend(subjects);
    }
    names
}

fn overview_name(op: Op, page: usize) -> String {
    if page == 0 { format!("{op}.svg") } else { format!("{op}-{}.svg", page + 1) }
}

fn subject_name(key: &Key) -> String {
    format!("{}.svg", stem(key))
}

fn draw(results: &Results, op: Op, title: &str, peer: Option<&Peer>, lines: Vec<Line>) -> Result<String> {
    let points = || lines.iter().flat_map(|line| &line.points);
    let (first, last) = points().fold((i32::MAX, 0), |(least, most), &(size, _)| (size.min(least), size.max(most)));
    let (low, high) = points().fold((f64::MAX, 1.0), |(least, most), &(_, rate)| (rate.min(least), rate.max(most)));
    let decades = 10f64.powf(low.min(high).log10().floor())..10f64.powf(high.log10().floor() + 1.0);

    let peer = peer.map(|peer| format!("; the CPU peer is {peer}")).unwrap_or_default();
    let method = format!("Median of warm runs over random input; hashgrove {}{peer}", results.version);
    Frame { results, title, method: &method }.draw(&lines, |builder| {
        let mut chart = builder.build_cartesian_2d(first.min(last) - 1..last + 1, decades.log_scale())?;
        (chart.configure_mesh())
            .label_style((FONT, 16))
            .max_light_lines(1)
            .light_line_style(TRANSPARENT)
            .bold_line_style(BLACK.mix(0.12))
            .x_desc(op.unit())
            .y_desc(format!("{} a second", op.unit()))
            .x_label_formatter(&|size| format!("2^{size}"))
            .y_label_formatter(&rate_label)
            .draw()?;
        for (Line { points, .. }, colour) in lines.iter().zip(COLOURS) {
            chart.draw_series(LineSeries::new(points.iter().copied(), colour.stroke_width(2)))?;
            chart.draw_series(points.iter().map(|&point| Circle::new(point, 3, colour.filled())))?;
        }
        Ok(())
    })
}
