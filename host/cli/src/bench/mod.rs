//! `hashgrove bench`: times operations on this machine, checks every run, and judges each card.

mod baseline;
mod cards;
mod case;
mod ceiling;
mod checked;
mod choice;
mod compare;
mod files;
mod hashing;
mod input;
mod machine;
mod measure;
#[cfg(feature = "peers")]
mod peers;
mod plot;
mod record;
mod report;
mod results;
mod row;
mod searches;
mod sensors;
mod table;
mod timing;
mod transforms;
mod verdict;
mod work;
mod workers;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use anyhow::{Result, bail, ensure};
use hashgrove::Hash;

use self::baseline::Baseline;
use self::cards::Subject;
use self::case::{AnyCase, FieldName, Op};
use self::choice::{Choice, Sizes, Suite};
use self::measure::{Confirmations, Extras};
use self::record::Record;
use self::report::Report;
use self::results::Results;
use self::verdict::Verdict;
use self::workers::Plan;
use crate::destination::Destinations;
use crate::global::Global;
use crate::number::parse_number;
use crate::output::{ERROR, FAILED, print, print_json};
use crate::signals;
use crate::stderr::complain;

/// The limit of `--seconds`, which is a week.
const MAX_SECONDS: f64 = 604_800.0;

#[derive(clap::Args)]
pub struct Args {
    /// The operations to time [default: batch,tree; with --seconds or several cards, --suite card]
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true)]
    op: Vec<Op>,
    /// The hashes to time, or `all` [default: a few headline ones]
    #[arg(long, value_delimiter = ',')]
    hash: Vec<String>,
    /// The sizes, as powers of two [default: a few for each operation]
    #[arg(long, value_name = "K", value_delimiter = ',', value_parser = parse_number::<u32>)]
    log_size: Vec<u32>,
    /// The fields of ntt and lde [default: all]
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true)]
    field: Vec<FieldName>,
    /// The columns of ntt and lde, and the words in a row of commit and commit-host [default: 64, or 256 bytes]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = parse_number::<usize>)]
    width: Vec<usize>,
    /// The factor by which lde extends [default: 2, or 8 for goldilocks]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = parse_number::<usize>)]
    blowup: Vec<usize>,
    /// Run a standard list of cases; the flags above then choose among them
    #[arg(long, value_enum, ignore_case = true)]
    suite: Option<Suite>,
    /// Time the CPU and the best other crate up to this log size; 0 for never
    #[arg(long, value_name = "K", default_value = "20", value_parser = parse_number::<u32>)]
    cpu_up_to: u32,
    /// Also time each job from host memory to host memory, as --report does
    #[arg(long)]
    copies: bool,
    /// Write JSON, Markdown and SVG plots to this folder, by default over a sweep of sizes
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,
    /// With --report, replace files that no benchmark wrote
    #[arg(long, requires = "report")]
    force: bool,
    /// Show what changed since an earlier --json or --report, by default over its cases
    #[arg(long, value_name = "OLD")]
    compare: Option<PathBuf>,
    /// Exit with 1 if a case takes this much longer than it did in --compare, and with 2 if one cannot be compared
    #[arg(long, value_name = "PERCENT", requires = "compare", value_parser = parse_percent)]
    max_slowdown: Option<f64>,
    /// Repeat the cases for this long, over changing input, to see the cards when they are hot
    #[arg(long, value_name = "N", value_parser = parse_seconds)]
    seconds: Option<Duration>,
}

fn parse_percent(text: &str) -> Result<f64, String> {
    let percent = text.strip_suffix('%').unwrap_or(text).parse().ok();
    percent
        .filter(|percent| (0.0..f64::INFINITY).contains(percent))
        .ok_or("write a number from 0 up, such as 10".into())
}

fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = parse_number::<u32>(text).map(f64::from).ok().or_else(|| text.parse().ok());
    let seconds = seconds.filter(|&seconds| seconds > 0.0 && seconds <= MAX_SECONDS);
    seconds.map(Duration::from_secs_f64).ok_or(format!("write a number of seconds above 0 and up to {MAX_SECONDS}"))
}

pub fn run(args: &Args, global: &Global) -> Result<ExitCode> {
    let old = args.compare.as_deref().map(Baseline::read).transpose()?;
    let subjects = cards::open(global)?;
    let plan = args.plan(!matches!(subjects[0], Subject::Cpu), old.as_ref(), global)?;
    let destinations = Destinations::new(old.as_ref().map(|old| old.path.as_path()), args.force);
    let report = args.report.as_deref().map(|folder| Report::prepare(folder, &plan, destinations)).transpose()?;
    // The table and the report say this themselves.
    if global.json && !cfg!(feature = "peers") {
        global.note(table::NO_PEERS);
    }

    // A signal then ends the process only after what was seen has been printed.
    if args.judges_cards(global) {
        signals::defer();
    }
    let start = SystemTime::now();
    let records = workers::run(subjects, &plan, global)?;
    let mut results = Results::new(verdict::judge(&records), start);
    results.interrupted = signals::is_waiting();
    results.changes = old.as_ref().map(|old| compare::changes(old, &results));
    let status = args.complain_of_faults(&records, &results);

    // Try both to write the report and to print, even if one of them fails.
    let has_run = results.first().runs > 0;
    let written = report.filter(|_| has_run || results.gpus().count() > 0).map_or(Ok(()), |report| {
        signals::defer();
        report.write(&results)
    });
    let printed = if !has_run && !args.judges_cards(global) {
        Ok(())
    } else if global.json {
        print_json(&results)
    } else {
        print(table::text(&results, old.as_ref()))
    };
    written.and(printed).map(|()| status)
}

/// Refuses a run in which `--max-slowdown` would pass a case that it had not really compared.
fn require_comparable(old: &Baseline, has_gpu: bool, cases: &[AnyCase]) -> Result<()> {
    let refusal = "--max-slowdown has nothing to compare";
    ensure!(has_gpu || !old.is_of_gpu(), "{refusal}: the earlier results are of a GPU, and this run has none");
    ensure!(!has_gpu || old.is_of_gpu(), "{refusal}: the earlier results are of the CPU; give --backend cpu");
    if let Some(key) = cases.iter().map(AnyCase::key).find(|key| old.time(key, None).is_none()) {
        bail!("{refusal} {key} with: the earlier results lack that case");
    }
    Ok(())
}

impl Args {
    /// Whether the aim is a verdict on the cards, and not a comparison with the CPU.
    fn judges_cards(&self, global: &Global) -> bool {
        self.seconds.is_some() || global.names_several_cards()
    }

    fn plan(&self, has_gpu: bool, old: Option<&Baseline>, global: &Global) -> Result<Plan> {
        let cases = self.cases(has_gpu, old, global)?;
        if let Some(old) = old.filter(|_| self.max_slowdown.is_some()) {
            require_comparable(old, has_gpu, &cases)?;
        }
        let extras = Extras {
            cpu_up_to: self.cpu_up_to,
            confirmations: self.judges_cards(global).then(Confirmations::default),
            times_copies: self.copies || self.report.is_some() && !self.judges_cards(global),
            backend: global.backend,
        };
        Ok(Plan { cases, soak: self.seconds, extras })
    }

    /// Writes each fault to standard error, and returns the exit status.
    fn complain_of_faults(&self, records: &[Record], results: &Results) -> ExitCode {
        let on = |ordinal: Option<u32>| ordinal.map(|ordinal| format!("GPU {ordinal}: ")).unwrap_or_default();
        for Record { ordinal, wrong_cases, failures, .. } in records {
            let wrong = wrong_cases.iter().map(|case| format!("{case} gave a wrong result; run `hashgrove selftest`"));
            for fault in wrong.chain(failures.iter().cloned()) {
                complain(on(*ordinal) + &fault);
            }
        }
        for card in results.gpus().filter(|card| card.verdict == Verdict::Slow) {
            complain(format_args!("warning: {} is slow: {}", card.label(), card.reason));
        }
        let limit = self.max_slowdown.unwrap_or(f64::INFINITY);
        let mut is_too_slow = false;
        for change in results.changes.iter().flatten().filter(|change| change.slowdown() > limit) {
            let card = on(change.ordinal);
            let case = &change.key;
            let percent = change.slowdown();
            complain(format_args!(
                "{card}{case} takes {percent:.1}% longer than it did, and --max-slowdown is {limit}"
            ));
            is_too_slow = true;
        }
        if records.iter().any(|record| record.wrong_runs > 0) {
            FAILED.into()
        } else if records.iter().any(|record| !record.failures.is_empty()) {
            ERROR.into()
        } else if is_too_slow {
            FAILED.into()
        } else {
            ExitCode::SUCCESS
        }
    }

    fn cases(&self, has_gpu: bool, old: Option<&Baseline>, global: &Global) -> Result<Vec<AnyCase>> {
        let mut hashes = Vec::new();
        for name in &self.hash {
            match name.eq_ignore_ascii_case("all") {
                true => hashes.extend(Hash::all()),
                false => hashes.push(name.parse()?),
            }
        }
        let choice = Choice {
            ops: &self.op,
            hashes: &hashes,
            log_sizes: &self.log_size,
            fields: &self.field,
            widths: &self.width,
            blowups: &self.blowup,
        };
        let (mut cases, mut skipped) = match (self.suite, old) {
            (Some(suite), _) => choice.among(suite.cases()),
            (None, Some(old)) if choice.is_empty() => choice.among(old.cases()?),
            _ if has_gpu && self.judges_cards(global) && choice.is_empty() => choice.among(Suite::Card.cases()),
            _ => choice.expand(Sizes { has_gpu, is_sweep: self.report.is_some() && !self.judges_cards(global) }),
        };
        if cases.extract_if(.., |case| !has_gpu && matches!(case, AnyCase::Upload { .. })).count() > 0 {
            skipped.push("upload needs a GPU".into());
        }
        if cases.is_empty() {
            let reason = skipped.first().map_or("no case of the list matches; name fewer flags", String::as_str);
            bail!("there is nothing to time: {reason}");
        }
        for reason in skipped {
            global.note(format_args!("skipped some cases: {reason}"));
        }
        Ok(cases)
    }
}
