//! `hashgrove root`: the root of a file's tree.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use hashgrove::Scheme;

use crate::files::{is_same_file, is_stdin, label};
use crate::global::Global;
use crate::output::{print, print_json};
use crate::signals::Deferred;
use crate::tree::{BuildFlags, details};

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
}

pub fn run(args: &Args, global: &Global) -> Result<ExitCode> {
    let (Args { file, tree, save, dump }, start) = (args, Instant::now());
    for (flag, path) in [("--save", save), ("--dump", dump)] {
        let Some(path) = path else { continue };
        ensure!(!is_stdin(path), "a tree cannot be saved to standard output; give {flag} the name of a file");
        ensure!(!is_same_file(file, path), "{flag} {} would replace the input; choose another name", label(path));
    }
    let (scheme, mut reader) = tree.open(file, global)?;
    if let Some(dump) = dump {
        ensure!(scheme == Scheme::OPENZEPPELIN, "only the openzeppelin scheme has a --dump, not {scheme}; use --save");
        ensure!(save.as_ref().is_none_or(|save| !is_same_file(save, dump)), "--save and --dump need a file each");
        reader = reader.keep_rows();
    }
    let (top, rows) = tree.build((scheme, reader), file, global, |builder| match save {
        Some(path) => builder.save_to(path),
        None => Ok(builder),
    })?;
    if let Some(dump) = dump {
        let _signals = Deferred::new();
        top.dump(dump, rows.as_ref())?;
    }
    let scheme = top.scheme();
    let root = scheme.display_order(top.root()).to_string();
    if !global.json {
        return print(root).map(|()| ExitCode::SUCCESS);
    }
    let mut details = details(scheme, &root, top.leaf_count());
    details["input"] = tree.input.kind(scheme).to_string().into();
    details["backend"] = if global.device()?.stats().gpu_jobs > 0 { "cuda" } else { "cpu" }.into();
    details["ms"] = (start.elapsed().as_secs_f64() * 1e3).into();
    print_json(&details)?;
    Ok(ExitCode::SUCCESS)
}
