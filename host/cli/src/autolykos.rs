//! `hashgrove autolykos`: Ergo's proof of work, offline.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use hashgrove::Target;
use hashgrove::autolykos::{Header, Puzzle};
use serde_json::json;

use crate::files::{label, open};
use crate::global::Global;
use crate::number::{Hex, parse_number};
use crate::output::{print, print_json};
use crate::{search, verdict};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the hit of one nonce
    Hit {
        #[command(flatten)]
        work: Work,
        /// The nonce
        #[arg(long, value_name = "N", value_parser = parse_number::<u64>)]
        nonce: u64,
    },
    /// Search a range for the lowest nonce whose hit is below a target
    Search {
        #[command(flatten)]
        work: Work,
        /// The number that a hit must be below, in hex or as 2^K
        #[arg(long, value_name = "HEX", value_parser = search::parse_target)]
        target: Target,
        #[command(flatten)]
        range: search::Range,
    },
    /// Check the proof of work of a header object from an Ergo node
    Verify {
        /// The header; `-` is standard input
        #[arg(value_name = "HEADER.json")]
        header: PathBuf,
    },
}

#[derive(clap::Args)]
pub struct Work {
    /// The hash of the header without its solution
    #[arg(long, value_name = "HEX")]
    msg: Hex,
    /// The block's height
    #[arg(long, value_name = "H", value_parser = parse_number::<u32>)]
    height: u32,
    /// The number of elements in the table [default: that of the height]
    #[arg(long, value_name = "N", value_parser = parse_number::<u32>)]
    table_size: Option<u32>,
}

impl Work {
    fn puzzle(&self) -> Result<Puzzle> {
        let puzzle = Puzzle::at(self.height);
        Ok(self.table_size.map_or(Ok(puzzle), |size| puzzle.with_table_size(size))?)
    }
}

pub fn run(command: &Command, global: &Global) -> Result<ExitCode> {
    match command {
        Command::Hit { work, nonce } => hit(work, *nonce, global),
        Command::Search { work, target, range } => {
            let puzzle = work.puzzle()?;
            let details = json!({"height": puzzle.height(), "table_size": puzzle.table_size()});
            search::run(puzzle.search(&work.msg.0, target), range.up_to(u64::MAX)?, range.all, details, global)
        }
        Command::Verify { header } => verify(header, global),
    }
}

fn hit(work: &Work, nonce: u64, global: &Global) -> Result<ExitCode> {
    let puzzle = work.puzzle()?;
    let hit = puzzle.hit(&work.msg.0, nonce).to_string();
    match global.json {
        true => {
            print_json(&json!({"height": work.height, "table_size": puzzle.table_size(), "nonce": nonce, "hit": hit}))
        }
        false => print(hit),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn verify(path: &Path, global: &Global) -> Result<ExitCode> {
    let header = Header::read_json(open(path)?).with_context(|| label(path))?;
    let height = header.height();
    let difficulty = format!("{:.0}", header.difficulty());
    let hit = header.hit().to_string();
    let target = hex::encode(header.target());
    let text = format!("OK: at height {height} and difficulty {difficulty} the hit {hit} is below the target {target}");
    let details = json!({
        "id": header.id().to_string(),
        "height": height,
        "difficulty": difficulty,
        "msg": header.message().to_string(),
        "nonce": header.nonce(),
        "hit": hit,
        "target": target,
    });
    verdict::report(header.verify().map(|()| text), details, path, global)
}
