//! `hashgrove root`: the root of a file's tree.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use hashgrove::{SavedTree, Scheme};

use crate::destination::{Destinations, FileKind};
use crate::global::Global;
use crate::output::{print, print_json};
use crate::tree::{BuildFlags, details};

const SAVED_TREE: FileKind =
    FileKind { name: "a saved tree", recognises: |head| head.starts_with(SavedTree::SIGNATURE) };
const DUMP: FileKind = FileKind {
    name: "an OpenZeppelin dump",
    recognises: |head| {
        // OpenZeppelin's library may have written it with indentation.
        let head: String = String::from_utf8_lossy(head).split_whitespace().collect();
        [r#"{"format":"standard-v1""#, r#"{"format":"simple-v1""#].iter().any(|start| head.starts_with(start))
    },
};

#[derive(clap::Args)]
pub struct Args {
    /// The input; `-` is standard input
    file: PathBuf,
    #[command(flatten)]
    tree: BuildFlags,
    /// Keep the tree in this file, for `prove --tree`
    #[arg(long, value_name = "TREE")]
    save: Option<PathBuf>,
    /// For openzeppelin: write the JSON that its JavaScript library loads to this file
    #[arg(long, value_name = "FILE")]
    dump: Option<PathBuf>,
    /// Let --save or --dump replace a file of another kind
    #[arg(long)]
    force: bool,
}

pub fn run(args: &Args, global: &Global) -> Result<ExitCode> {
    let Args { file, tree, save, dump, force } = args;
    let start = Instant::now();
    let mut destinations = Destinations::new(Some(file), *force);
    let save = save.as_ref().map(|path| destinations.claim("--save", path, SAVED_TREE)).transpose()?;
    let dump = dump.as_ref().map(|path| destinations.claim("--dump", path, DUMP)).transpose()?;
    let (scheme, mut reader) = tree.open(file, global)?;
    if dump.is_some() {
        ensure!(scheme == Scheme::OPENZEPPELIN, "only the openzeppelin scheme has a --dump, not {scheme}; use --save");
        reader = reader.keep_rows();
    }
    let (top, reading) = tree.build((scheme, reader), file, global, |builder| match save {
        Some(path) => builder.save_to(path),
        None => Ok(builder),
    })?;
    if let Some(dump) = dump {
        top.dump(dump, reading.rows.as_ref())?;
    }
    let scheme = top.scheme();
    let root = scheme.display_order(top.root()).to_string();
    if !global.json {
        return print(root).map(|()| ExitCode::SUCCESS);
    }
    let mut details = details(scheme, &root, Some(top.leaf_count()));
    tree.input.describe(scheme, &reading, &mut details);
    details["backend"] = if global.device()?.stats().gpu_jobs > 0 { "cuda" } else { "cpu" }.into();
    details["ms"] = (start.elapsed().as_secs_f64() * 1e3).into();
    print_json(&details)?;
    Ok(ExitCode::SUCCESS)
}
