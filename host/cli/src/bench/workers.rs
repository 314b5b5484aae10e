//! Working all the devices at once, a thread each, and collecting what they see.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{mem, thread};

use anyhow::{Context, Result};
use hashgrove::Device;

use super::cards::Subject;
use super::case::AnyCase;
use super::checked::{Seen, Timer};
use super::measure::{Bench, Extras};
use super::record::Record;
use super::row::Row;
use super::sensors::Sensor;
use super::timing::Pace;
use crate::global::Global;
use crate::signals;
use crate::stderr::Unit;

/// How long a device has, after a signal, to finish its run.
const GRACE: Duration = Duration::from_secs(5);
/// How often the main thread looks for a signal.
const TICK: Duration = Duration::from_millis(100);
/// The least time between two lines of progress, where there is no terminal for a bar.
const NOTE_INTERVAL: Duration = Duration::from_secs(10);

/// What each device is to do.
#[derive(Clone)]
pub struct Plan {
    pub cases: Vec<AnyCase>,
    /// For how long the cases are repeated. Each runs at least once.
    pub soak: Option<Duration>,
    pub extras: Extras,
}

impl Plan {
    /// The longest that a case runs over one input. A second keeps the card busy for most of the time. A short soak
    /// has shorter turns, for ten rounds, and one of hours has longer ones, to bound the size of its report.
    fn turn(&self, soak: Duration) -> Duration {
        (soak / (10 * self.cases.len() as u32)).min(Duration::from_secs(1).max(soak / 3600))
    }
}

enum Message {
    Turn { case: usize, seen: Seen, outcome: Box<Result<Row>> },
    Done,
}

/// One device's thread.
struct Worker {
    /// Its place among the subjects.
    index: usize,
    bench: Bench,
    plan: Plan,
    start: Instant,
    sender: Sender<(usize, Message)>,
}

impl Worker {
    fn run(mut self) {
        let mut cases: Vec<_> = (0..self.plan.cases.len()).collect();
        cases.retain(|&case| !signals::is_waiting() && self.take_turn(case, 0));
        if let Some(soak) = self.plan.soak {
            // The driver's allocations would leave the card idle for as long as it works.
            self.bench.timer.device.keep_memory(u64::MAX);
            let mut round = 0;
            while !cases.is_empty() {
                round += 1;
                cases.retain(|&case| {
                    let left = soak.saturating_sub(self.start.elapsed());
                    self.bench.timer.pace = Pace { budget: self.plan.turn(soak).min(left), most_runs: usize::MAX };
                    !left.is_zero() && !signals::is_waiting() && self.take_turn(case, round)
                });
            }
        }
        // Sending fails only once the main thread has stopped listening.
        let _ = self.sender.send((self.index, Message::Done));
    }

    /// Returns whether the case can run again. If one cannot, for example for lack of memory, the others go on.
    fn take_turn(&mut self, case: usize, round: usize) -> bool {
        let any = &self.plan.cases[case];
        let outcome = self.bench.measure(any, round).with_context(|| any.key().to_string());
        let can_repeat = outcome.is_ok();
        let seen = mem::take(&mut self.bench.timer.seen);
        self.sender.send((self.index, Message::Turn { case, seen, outcome: outcome.into() })).is_ok() && can_repeat
    }
}

/// Runs the plan on every subject, until all are done or a deferred signal comes.
///
/// The threads are not joined, so that a card that hangs cannot hold back the report on the others.
pub fn run(subjects: Vec<Subject>, plan: &Plan, global: &Global) -> Result<Vec<Record>> {
    let (sender, receiver) = mpsc::channel();
    let start = Instant::now();
    let mut records: Vec<_> = subjects.iter().map(Record::new).collect();
    for (index, subject) in subjects.into_iter().enumerate() {
        let timer = match subject {
            Subject::Cpu => Timer::new(Device::cpu(), None),
            Subject::Card(device, gpu) => Timer::new(device, Sensor::of(&gpu.uuid)),
            Subject::Broken(..) => continue,
        };
        let bench = Bench::new(timer, plan.extras.clone());
        let plan = plan.clone();
        let sender = sender.clone();
        let worker = Worker { index, bench, plan, start, sender };
        thread::Builder::new().spawn(|| worker.run()).context("cannot start a thread")?;
    }
    drop(sender);

    let bar = match plan.soak {
        Some(soak) => global.progress(Some(soak.as_secs()), Unit::Seconds),
        None => global.progress(Some((plan.cases.len() * records.len()) as u64), Unit::Items),
    };
    let mut last_note = start;
    let mut interruption = None;
    while interruption.is_none_or(|time: Instant| time.elapsed() < GRACE) {
        match receiver.recv_timeout(TICK) {
            Ok((index, Message::Turn { case, seen, outcome })) => {
                records[index].add(&plan.cases[case], seen, *outcome, start.elapsed());
                bar.inc(plan.soak.is_none().into());
                bar.set_message(status(&records));
            }
            Ok((index, Message::Done)) => records[index].is_done = true,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
        interruption = interruption.or_else(|| signals::is_waiting().then(Instant::now));
        if let Some(soak) = plan.soak {
            bar.set_position(start.elapsed().as_secs());
            if !io::stderr().is_terminal() && last_note.elapsed() > NOTE_INTERVAL.max(soak / 100) {
                global.note(format_args!(
                    "{} of {} s: {}",
                    start.elapsed().as_secs(),
                    soak.as_secs(),
                    status(&records)
                ));
                last_note = Instant::now();
            }
        }
    }
    for record in &mut records {
        record.finish();
    }
    Ok(records)
}

/// How all the devices are doing, in a few words.
fn status(records: &[Record]) -> String {
    let sum = |count: fn(&Record) -> u64| records.iter().map(count).sum::<u64>();
    let mut status = format!("{} runs, {} wrong", sum(|record| record.runs), sum(|record| record.wrong_runs));
    if let failed @ 1.. = sum(|record| (!record.failures.is_empty()).into()) {
        status += &format!(", {failed} failed");
    }
    if let Some(hottest) = records.iter().filter_map(|record| record.readings.last()?.celsius).max() {
        status += &format!(", up to {hottest} °C");
    }
    status
}
