//! The folder that `--report` writes.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

use super::results::{FILE_NAME, Results};
use super::{plot, table};
use crate::files::label;
use crate::signals::Deferred;

const METHOD: &str = "\
`ms` is the median of the warm runs over random input, and `spread` their interquartile range; under `--seconds`, both \
are over the medians of the turns. On a GPU it is the time between CUDA events round the kernels, with the input on the \
device. For `commit-host`, `upload`, `root-file` and `root-hex`, and on the CPU, it is the wall clock. `ms with copies` \
is the wall clock from input in ordinary host memory until the root, or every digest, is there too. `GB/s` counts the \
input. `of ceiling` is the time that the card's busiest pipe needs for the job's instructions, at the peak \
clock, as a share of `ms`. For a large job it is the time to read the input and write the result at the memory's peak \
rate, if that is longer. `own CPU ms` is hashgrove's CPU back end, and `peer ms` the best other crate, with its input \
in its own types. Both use all threads, and where a first run takes over 0.3 s that \
is the only one. The speed-up, the size from which the GPU wins and the plots' best CPU take the faster of the two. \
Every run of a verified case gave the same root or checksum, and the CPU confirmed that result: whole where that is \
quick, otherwise by samples of every level or of three columns, and for a search by finding a known hit.";

fn cannot_write(path: &Path) -> String {
    format!("cannot write the report to {}; name a folder that you can write to", label(path))
}

/// Checks that `folder` is writable, so that a bad path fails before the measuring.
pub fn prepare(folder: &Path) -> Result<()> {
    let probe = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
    probe.map(drop).with_context(|| cannot_write(folder))
}

pub fn write(folder: &Path, results: &Results) -> Result<()> {
    let mut files = plot::all(results)?;
    files.push(("report.md".into(), markdown(results, files.iter().map(|(name, _)| name))));
    files.push((FILE_NAME.into(), serde_json::to_string_pretty(results)? + "\n"));
    // Write every file before renaming any, so that a full disk leaves an earlier report intact.
    let _guard = Deferred::new();
    let write_all = || {
        let staging = tempfile::tempdir_in(folder)?;
        for (name, text) in &files {
            let mut file = fs::File::create(staging.path().join(name))?;
            file.write_all(text.as_bytes()).and_then(|()| file.sync_all())?;
        }
        files.iter().try_for_each(|(name, _)| fs::rename(staging.path().join(name), folder.join(name)))
    };
    write_all().with_context(|| cannot_write(folder))
}

fn markdown<'a>(results: &Results, plots: impl Iterator<Item = &'a String>) -> String {
    let ptx = results.gpu.as_ref().map(|card| format!(", PTX `{}`", card.ptx_fingerprint)).unwrap_or_default();
    let machine = format!("{}. hashgrove {}{ptx}.", escape(&results.machine()), results.version);
    let mut parts = vec!["# hashgrove benchmark".into(), machine, escape(&results.occasion()) + "."];
    if !results.cards.is_empty() {
        let verdicts: Vec<_> = results.cards.iter().map(|card| format!("- {}", escape(&card.to_string()))).collect();
        parts.extend(["## Cards".into(), verdicts.join("\n")]);
        parts.extend(table::sensors(&results.cards));
    }
    parts.push("## Times".into());
    parts.extend(table::all_times(results));
    if let Some(crossovers) = table::crossovers(results) {
        parts.extend(["## The size from which the GPU wins".into(), crossovers]);
    }
    if let Some(changes) = &results.changes {
        parts.extend(["## Changes".into(), table::changes(changes)]);
    }
    parts.extend(["## Method".into(), METHOD.into()]);
    parts.extend(table::peers(results));
    parts.push("## Plots".into());
    parts.extend(plots.map(|name| format!("![{name}]({name})")));
    parts.join("\n\n") + "\n"
}

/// Escapes Markdown in text that comes from the driver or the host.
fn escape(text: &str) -> String {
    text.chars().flat_map(|c| "\\`*_[]<>&#|".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
