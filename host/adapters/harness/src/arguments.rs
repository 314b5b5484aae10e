//! The command line that the `prove` examples share.

use std::ops::RangeInclusive;

use clap::builder::RangedU64ValueParser;
use clap::{Args, Parser, ValueEnum};
use hashgrove::{Compiling, Device};

use crate::{Result, Shape};

const DEFAULT_RUNS: usize = 11;
const CHECKED: [Shape; 2] = [Shape { columns: 2, log_rows: 11 }, Shape { columns: 147, log_rows: 8 }];

/// An AIR that an example can prove.
pub struct Statement {
    pub name: &'static str,
    /// The first is the default.
    pub hashes: &'static [&'static str],
    /// The default size.
    pub shape: Shape,
    /// What `--columns` may be.
    pub columns: RangeInclusive<usize>,
}

/// One proof to check or time.
#[derive(Clone, Copy)]
pub struct Case {
    pub air: &'static str,
    pub hash: &'static str,
    pub shape: Shape,
    /// In place of the example's own.
    pub log_blowup: Option<usize>,
    pub is_alone: bool,
}

impl std::fmt::Display for Case {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { air, hash, shape: Shape { columns, log_rows }, log_blowup, .. } = self;
        write!(f, "{air} with {hash}, {columns} columns by 2^{log_rows} rows")?;
        log_blowup.map_or(Ok(()), |log| write!(f, ", blowup 2^{log}"))
    }
}

pub struct Arguments {
    pub cases: Vec<Case>,
    pub device: Device,
    pub runs: usize,
    pub only_checks: bool,
    pub compares_bytes: bool,
    pub is_json: bool,
}

/// Proves statements with the stock prover and with hashgrove, compares the bytes, and times both.
///
/// Every combination of the lists is run. `--and` starts another set of them; the other flags hold for all sets.
#[derive(Parser)]
#[group(skip)]
struct Flags<Own: Args> {
    #[command(flatten)]
    own: Own,
    #[command(flatten)]
    choices: Choices,
    /// Where hashgrove works [default: auto]
    #[arg(long)]
    device: Option<DeviceName>,
    /// A limit on the GPU memory that hashgrove may use
    #[arg(long, value_name = "BYTES")]
    memory: Option<u64>,
    /// When the driver compiles the constraints [default: background]
    #[arg(long)]
    compile: Option<When>,
    /// The timed runs of each prover [default: 11]
    #[arg(long, value_parser = between(1, 1000))]
    runs: Option<usize>,
    /// Leave out the other ways to use the adapter, such as from a trace on the device
    #[arg(long)]
    alone: bool,
    /// Compare the bytes and time nothing; by itself, for every hash on a narrow and a wide trace
    #[arg(long)]
    check: bool,
    /// Skip the stock proof on one thread, which is slow at full size; `verified` is then false
    #[arg(long)]
    no_bytes: bool,
    /// Print the results as JSON, and the report on standard error
    #[arg(long)]
    json: bool,
}

#[derive(Args, Default, PartialEq)]
struct Choices {
    /// The AIRs
    #[arg(long, value_delimiter = ',')]
    air: Vec<String>,
    /// The hashes
    #[arg(long, value_delimiter = ',')]
    hash: Vec<String>,
    /// The widths
    #[arg(long, value_delimiter = ',')]
    columns: Vec<usize>,
    /// The base-2 logarithms of the heights
    #[arg(long, value_delimiter = ',', value_parser = between(6, 26))]
    log_rows: Vec<usize>,
    /// Another blowup than the example's
    #[arg(long, value_parser = between(1, 6))]
    log_blowup: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum DeviceName {
    Auto,
    Cuda,
    Cpu,
}

#[derive(Clone, Copy, ValueEnum)]
enum When {
    Background,
    Always,
    Never,
}

fn between(least: u64, most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least..=most)
}

impl Arguments {
    /// Reads the process's arguments, with an example's own flags. Those choose its statements, of which the first is the
    /// default.
    pub fn parse<'a, Own: Args>(statements: impl FnOnce(&Own) -> &'a [Statement]) -> Result<(Self, Own)> {
        let words: Vec<_> = std::env::args().collect();
        let parse = |set| Flags::<Own>::parse_from(words[..1].iter().chain(set));
        let mut sets: Vec<_> = words[1..].split(|word| word == "--and").map(parse).collect();
        let statements = statements(&sets[0].own);
        let is_set = |flag: fn(&Flags<Own>) -> bool| sets.iter().any(flag);

        let device = match sets.iter().find_map(|set| set.device) {
            None | Some(DeviceName::Auto) => Device::auto(),
            Some(DeviceName::Cuda) => Device::cuda(0)?,
            Some(DeviceName::Cpu) => Device::cpu(),
        };
        if let Some(bytes) = sets.iter().find_map(|set| set.memory) {
            device.limit_memory(bytes);
        }
        device.set_compiling(match sets.iter().find_map(|set| set.compile) {
            None | Some(When::Background) => Compiling::InBackground,
            Some(When::Always) => Compiling::Always,
            Some(When::Never) => Compiling::Never,
        });
        let is_alone = is_set(|set| set.alone);
        let only_checks = is_set(|set| set.check);
        let mut cases = Vec::new();
        if only_checks && sets.len() == 1 && sets[0].choices == Choices::default() {
            let Statement { name: air, hashes, shape, columns } = &statements[0];
            let has_any_width = CHECKED.iter().all(|checked| columns.contains(&checked.columns));
            let shapes = if has_any_width { &CHECKED[..] } else { &[*shape] };
            for hash in *hashes {
                cases.extend(shapes.iter().map(|&shape| Case { air, hash, shape, log_blowup: None, is_alone }));
            }
        } else {
            for set in &sets {
                set.choices.expand(statements, is_alone, &mut cases)?;
            }
        }
        let runs = sets.iter().find_map(|set| set.runs).unwrap_or(DEFAULT_RUNS);
        let compares_bytes = !is_set(|set| set.no_bytes);
        let is_json = is_set(|set| set.json);
        Ok((Self { cases, device, runs, only_checks, compares_bytes, is_json }, sets.swap_remove(0).own))
    }
}

impl Choices {
    fn expand(&self, statements: &[Statement], is_alone: bool, cases: &mut Vec<Case>) -> Result<()> {
        let names: Vec<_> = statements.iter().map(|statement| statement.name).collect();
        for index in positions("--air", &self.air, &names)? {
            let Statement { name: air, hashes, shape, columns: allowed } = &statements[index];
            let widths = or_default(&self.columns, shape.columns);
            if let Some(width) = widths.iter().find(|width| !allowed.contains(width)) {
                let range = format!("{} to {}", allowed.start(), allowed.end());
                return Err(format!("with --air {air}, --columns takes {range}, not {width}").into());
            }
            for index in positions(&format!("with --air {air}, --hash"), &self.hash, hashes)? {
                for &columns in &widths {
                    for log_rows in or_default(&self.log_rows, shape.log_rows) {
                        let shape = Shape { columns, log_rows };
                        cases.push(Case { air, hash: hashes[index], shape, log_blowup: self.log_blowup, is_alone });
                    }
                }
            }
        }
        Ok(())
    }
}

fn or_default(chosen: &[usize], default: usize) -> Vec<usize> {
    if chosen.is_empty() { vec![default] } else { chosen.into() }
}

/// The place of each chosen name among `names`. With none chosen, that is the first.
fn positions(flag: &str, chosen: &[String], names: &[&str]) -> Result<Vec<usize>> {
    let position = |name: &String| {
        let position = names.iter().position(|known| known == name);
        position.ok_or_else(|| format!("{flag} takes {}, not {name:?}", names.join(", ")))
    };
    Ok(or_default(&chosen.iter().map(position).collect::<Result<Vec<_>, _>>()?, 0))
}
