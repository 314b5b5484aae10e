//! Timing the provers of one case.

use std::io::Write;
use std::time::Duration;

use hashgrove::Device;
use serde_json::{Map, Value};

use crate::phases::with_phases;
use crate::timing::PATIENCE;
use crate::{Contest, Prove, Result, Variant};

/// If the stock prover's first run takes this long, it is the only one. Cold caches and tracing add little to such a time.
const ONLY_RUN: Duration = Duration::from_secs(8);

/// One prover, and its times so far.
struct Entrant<'a> {
    name: &'static str,
    contest: &'a Contest,
    prove: &'a Prove,
    /// The first proof, which each of its own is checked against. The stock prover's depend on the timing of its threads.
    proof: Option<&'a [u8]>,
    times: Vec<Duration>,
    /// The phases of its only run.
    phases: Option<String>,
}

/// Times each prover `runs` times, and reports its median and its phases. Returns a result for each of the adapter's
/// provers, with the suffix of its `op`. Their proofs are checked against `proof`, if there is one.
pub fn race(
    contest: &Contest,
    proof: Option<&[u8]>,
    runs: usize,
    device: &Device,
    report: &mut dyn Write,
) -> Result<Vec<(&'static str, Map<String, Value>)>> {
    let entrant = |name, prove, proof| Entrant { name, contest, prove, proof, times: Vec::new(), phases: None };
    let mut stock = entrant("stock", &contest.stock, None);
    let mut ours = vec![("", entrant("hashgrove", &contest.adapter, proof), Vec::new())];
    for Variant { suffix, name, prove, rivals } in &contest.variants {
        let rivals = rivals.iter().map(|(name, prove)| entrant(name, prove, None)).collect();
        ours.push((suffix, entrant(name, prove, proof), rivals));
    }

    // The stock prover's first run fills its caches. After that the runs alternate, so that changes in the machine's
    // load affect all provers equally.
    stock.warm_up()?;
    for _ in 0..runs {
        let others = ours.iter_mut().flat_map(|(_, entrant, rivals)| rivals.iter_mut().chain([entrant]));
        for entrant in [&mut stock].into_iter().chain(others) {
            if entrant.times.iter().sum::<Duration>() < PATIENCE {
                let time = entrant.run()?;
                entrant.times.push(time);
            }
        }
    }

    let stock_ms = stock.describe(report)?;
    let mut results = Vec::new();
    for (suffix, entrant, rivals) in &mut ours {
        let rivals_ms = rivals.iter_mut().map(|rival| rival.describe(report)).collect::<Result<Vec<_>>>()?;
        let stock_ms = rivals_ms.into_iter().reduce(f64::min).unwrap_or(stock_ms);
        let ms = entrant.describe(report)?;
        device.take_stats();
        entrant.run()?;
        writeln!(report, "{}\nstock / hashgrove = {:.2}", device.stats(), stock_ms / ms)?;
        let keys = [("ms", ms.into()), ("stock_ms", stock_ms.into()), ("on_gpu", (device.stats().gpu_jobs > 0).into())];
        results.push((*suffix, keys.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()));
    }
    Ok(results)
}

impl Entrant<'_> {
    fn run(&self) -> Result<Duration> {
        let (bytes, time) = (self.prove)()?;
        self.proof.map_or(Ok(()), |first| self.contest.check_another(&bytes, first))?;
        Ok(time)
    }

    fn warm_up(&mut self) -> Result<()> {
        let (time, phases) = self.watch()?;
        if time >= ONLY_RUN {
            self.times.push(time);
            self.phases = Some(phases);
        }
        Ok(())
    }

    /// The time and the phases of one run.
    fn watch(&self) -> Result<(Duration, String)> {
        let (time, phases) = with_phases(|| self.run());
        Ok((time?, phases))
    }

    /// Reports the times, and returns their median in milliseconds. The phases come from a run of their own, because
    /// watching them slows a prover down.
    fn describe(&mut self, report: &mut dyn Write) -> Result<f64> {
        self.times.sort_unstable();
        let name = self.name;
        let count = self.times.len();
        let best = self.times[0];
        let median = self.times[count / 2];
        let phases = match self.phases.take() {
            Some(phases) => phases,
            None => self.watch()?.1,
        };
        write!(report, "\n{name}: {median:.2?}, the median of {count} runs; the best took {best:.2?}\n{phases}")?;
        Ok(median.as_secs_f64() * 1e3)
    }
}
