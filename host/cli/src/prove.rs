//! `hashgrove prove`: a proof of some leaves, of each leaf, or that a log has only grown.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::ArgGroup;
use hashgrove::{AbiRows, Consistency, Digest, Proof, SavedTree, Scheme, TreeTop};
use rayon::prelude::*;

use crate::files::{is_stdin, label};
use crate::global::Global;
use crate::indices::{IndexFlags, MAX_INDICES};
use crate::number::parse_number;
use crate::output::{self, print};
use crate::tree::BuildFlags;

/// The proofs that are made, on all threads, for one write.
const PROOFS_AT_ONCE: u64 = 1 << 12;
/// Under `openzeppelin` each leaf of a proof has its whole path, so fewer fit.
const MAX_WHOLE_PATHS: usize = 1 << 15;
/// The longest digest of which [`MAX_INDICES`] fit in a proof. Half as many of any other do.
const SHORT_DIGEST_LEN: usize = 48;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("subject").args(["index", "index_file", "each", "since"]).required(true).multiple(true))]
pub struct Args {
    /// The input; `-` is standard input
    #[arg(required_unless_present = "saved", conflicts_with = "saved")]
    file: Option<PathBuf>,
    /// A file that `root --save` wrote, in place of the input
    #[arg(long = "tree", value_name = "TREE")]
    saved: Option<PathBuf>,
    #[command(flatten)]
    indices: IndexFlags,
    /// Print a proof of each leaf by itself, one a line; for openzeppelin, with its row's values
    #[arg(long, conflicts_with_all = ["index", "index_file", "since"])]
    each: bool,
    /// For rfc6962: prove that the tree extends the one over its first N leaves
    #[arg(long, value_name = "N", value_parser = parse_number::<u64>, conflicts_with_all = ["index", "index_file"])]
    since: Option<u64>,
    #[command(flatten)]
    tree: BuildFlags,
}

/// A tree that can be opened.
enum Source {
    /// With the rows' values, if they are to be printed.
    Built(Box<TreeTop>, Option<AbiRows>),
    Saved(Box<SavedTree>),
}

pub fn run(args: &Args, global: &Global) -> Result<ExitCode> {
    ensure!(
        !(args.indices.reads_stdin() && args.file.as_deref().is_some_and(is_stdin)),
        "the input and the indices cannot both be standard input"
    );
    ensure!(args.since != Some(0), "every tree extends the empty one, so --since 0 has nothing to prove");
    let indices = args.indices.list()?;
    let source = match (&args.file, &args.saved) {
        (Some(file), _) => args.build(file, &indices, global)?,
        (_, Some(path)) => Source::Saved(args.load(path, &indices, global)?.into()),
        _ => bail!("give a FILE, or --tree"),
    };
    match args.since {
        Some(old_count) => {
            print(Consistency::new(old_count, source.leaf_count(), source.prove_consistency(old_count)?).to_json())
        }
        None if args.each => print_each(&source),
        None => print(source.open(&indices)?.to_json()?),
    }?;
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn build(&self, file: &Path, indices: &[u64], global: &Global) -> Result<Source> {
        let (scheme, mut reader) = self.tree.open(file, global)?;
        check_fits(indices, &scheme)?;
        if self.each && scheme == Scheme::OPENZEPPELIN {
            reader = reader.keep_rows();
        }
        ensure!(
            self.since.is_none() || scheme == Scheme::RFC6962,
            "only the rfc6962 scheme has consistency proofs, not {scheme}"
        );
        let kept = self.since.map_or_else(|| indices.to_vec(), |old_count| vec![old_count - 1]);
        if let Some((count, last)) = reader.count().zip(kept.iter().max()) {
            ensure!(*last < count, "there is no leaf {last}: {} makes {count}, and indices start at 0", label(file));
        }
        let (top, reading) = self.tree.build((scheme, reader), file, global, |builder| match self.each {
            true => builder.keep_from_level(0),
            false => builder.keep_proof_of(&kept),
        })?;
        Ok(Source::Built(top.into(), reading.rows))
    }

    fn load(&self, path: &Path, indices: &[u64], global: &Global) -> Result<SavedTree> {
        let saved = SavedTree::load(path)?;
        let scheme = saved.scheme();
        ensure!(
            self.tree.rules.agree_with(scheme),
            "{} holds a {scheme} tree of {}, and the flags ask for another; leave them out",
            label(path),
            scheme.hash()
        );
        check_fits(indices, scheme)?;
        if self.each && *scheme == Scheme::OPENZEPPELIN {
            global.note("a saved tree holds no rows; for each row's values beside its proof, give the table instead");
        }
        Ok(saved)
    }
}

/// Refuses more leaves than a proof can hold, before any work is done.
fn check_fits(indices: &[u64], scheme: &Scheme) -> Result<()> {
    let most = match scheme.hash().digest_len() {
        _ if *scheme == Scheme::OPENZEPPELIN => MAX_WHOLE_PATHS,
        ..=SHORT_DIGEST_LEN => MAX_INDICES,
        _ => MAX_INDICES / 2,
    };
    ensure!(
        indices.len() <= most,
        "at most {most} leaves can be chosen in a {scheme} tree of {}; for a proof of every leaf use --each",
        scheme.hash()
    );
    Ok(())
}

impl Source {
    fn scheme(&self) -> &Scheme {
        match self {
            Self::Built(tree, _) => tree.scheme(),
            Self::Saved(tree) => tree.scheme(),
        }
    }

    fn leaf_count(&self) -> u64 {
        match self {
            Self::Built(tree, _) => tree.leaf_count(),
            Self::Saved(tree) => tree.leaf_count(),
        }
    }

    fn open(&self, indices: &[u64]) -> hashgrove::Result<Proof> {
        match self {
            Self::Built(tree, _) => tree.open(indices),
            Self::Saved(tree) => tree.open(indices),
        }
    }

    fn prove_consistency(&self, old_count: u64) -> hashgrove::Result<Vec<Digest>> {
        match self {
            Self::Built(tree, _) => tree.prove_consistency(old_count),
            Self::Saved(tree) => tree.prove_consistency(old_count),
        }
    }
}

fn print_each(source: &Source) -> Result<()> {
    let leaf_count = source.leaf_count();
    let is_airdrop = *source.scheme() == Scheme::OPENZEPPELIN;
    let mut rows = if let Source::Built(_, Some(rows)) = source { Some(rows.iter()) } else { None };
    for first in (0..leaf_count).step_by(PROOFS_AT_ONCE as usize) {
        let indices = first..leaf_count.min(first + PROOFS_AT_ONCE);
        let entries: Vec<_> = indices.map(|index| (index, rows.as_mut().and_then(Iterator::next))).collect();
        let lines = entries.into_par_iter().map(|(index, row)| {
            let proof = source.open(&[index])?;
            Ok(if is_airdrop { proof.to_airdrop_json(row.as_ref()) } else { proof.to_json() }? + "\n")
        });
        output::write(lines.collect::<hashgrove::Result<Vec<_>>>()?.concat().as_bytes())?;
    }
    Ok(())
}
