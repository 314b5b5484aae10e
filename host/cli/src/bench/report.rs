//! The folder that `--report` writes.

use std::collections::BTreeMap;
use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::case::AnyCase;
use super::results::{FILE_NAME, Results};
use super::workers::Plan;
use super::{plot, table};
use crate::destination::{Destinations, FileKind, create_folder, folder_of};
use crate::files::label;
use crate::output::json;

const MARKDOWN_NAME: &str = "report.md";
const TITLE: &str = "# hashgrove benchmark";
const MARKDOWN: FileKind =
    FileKind { name: "a benchmark's report", recognises: |head| head.starts_with(TITLE.as_bytes()) };
const JSON: FileKind = FileKind { name: "a benchmark's results", recognises: Results::recognises };
const PLOT: FileKind = FileKind { name: "a benchmark's plot", recognises: plot::recognises };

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

/// The checked path of each file that the report might have, by its name.
pub struct Report(BTreeMap<String, PathBuf>);

impl Report {
    /// Makes `folder`, and checks every file that a run of `plan` might write in it.
    pub fn prepare(folder: &Path, plan: &Plan, mut destinations: Destinations) -> Result<Self> {
        create_folder(folder).with_context(|| cannot_write(folder))?;
        let keys: Vec<_> = plan.cases.iter().map(AnyCase::key).collect();
        let plots = plot::names(&keys, plan.soak.is_some()).into_iter().map(|name| (name, PLOT));
        let mut paths = BTreeMap::new();
        for (name, kind) in [(MARKDOWN_NAME.into(), MARKDOWN), (FILE_NAME.into(), JSON)].into_iter().chain(plots) {
            let path = destinations.claim("--report", &folder.join(&name), kind)?;
            paths.insert(name, path);
        }
        Ok(Self(paths))
    }

    pub fn write(&self, results: &Results) -> Result<()> {
        let mut files = plot::all(results)?;
        files.push((MARKDOWN_NAME.into(), markdown(results, files.iter().map(|(name, _)| name))));
        files.push((FILE_NAME.into(), json(results)? + "\n"));
        // Write every file before renaming any, so that a full disk leaves an earlier report intact.
        let mut drafts = Vec::new();
        for (name, text) in &files {
            let path = &self.0[name];
            drafts.push((draft(path, text).with_context(|| cannot_write(path))?.into_temp_path(), path));
        }
        drafts.into_iter().try_for_each(|(draft, path)| draft.persist(path).with_context(|| cannot_write(path)))
    }
}

/// A file of `text` beside `path`, with the permissions of any new file.
fn draft(path: &Path, text: &str) -> io::Result<NamedTempFile> {
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder_of(path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file)
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write the report to {}", label(path))
}

fn markdown<'a>(results: &Results, plots: impl Iterator<Item = &'a String>) -> String {
    let ptx = results.first().gpu.as_ref().map(|gpu| format!(", PTX `{}`", gpu.ptx_fingerprint)).unwrap_or_default();
    let machine = format!("{}. hashgrove {}{ptx}.", escape(&results.machine()), results.version);
    let mut parts = vec![TITLE.into(), machine, escape(&results.occasion()) + "."];
    let verdicts: Vec<_> = results.gpus().map(|card| format!("- {}", escape(&card.to_string()))).collect();
    if !verdicts.is_empty() {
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

/// Escapes Markdown in a line that comes from the driver or the host.
fn escape(text: &str) -> String {
    text.chars().flat_map(|c| "\\`*_[]<>&#|~$".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::super::record::Record;
    use super::super::verdict::judge;
    use super::*;

    #[test]
    fn a_host_a_processor_and_a_reason_stay_on_their_lines() {
        let nasty = "a\x1b[2J\n- <b>";
        let row = serde_json::json!({"op": "tree", "hash": "blake3", "log_size": 1, "ms": 1, "verified": true,
            "min_ms": 1, "max_ms": 1, "spread": 0, "runs": 1});
        let rows = vec![serde_json::from_value(row).unwrap()];
        let record = Record { ordinal: Some(0), rows, failures: vec![nasty.into()], ..Record::default() };
        let mut results = Results::new(judge(&[record]), SystemTime::now());
        results.host = nasty.into();
        results.cpu.name = nasty.into();
        let (_, svg) = plot::all(&results).unwrap().remove(0);
        let page = markdown(&results, [].iter());
        assert!(!svg.contains("<b>") && !page.contains("<b>"), "{svg}{page}");
        for (text, count) in [(page, 3), (table::text(&results, None), 3), (svg, 1)] {
            assert!(
                !text.contains('\x1b') && text.lines().filter(|line| line.contains("2J")).count() == count,
                "{text}"
            );
            assert!(text.lines().all(|line| line.contains("2J") || !line.starts_with("- ")), "{text}");
        }
    }
}
