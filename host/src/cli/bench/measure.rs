//! From a case to its row of results.

use anyhow::Result;
use hashgrove::{Device, Hash};

use super::case::{Case, Op};
use super::input::Pool;
use super::results::Row;
use super::timing::{Clock, time};
use super::{files, hashing, searches};
use crate::global::Global;

pub struct Bench<'a> {
    device: Device,
    has_gpu: bool,
    global: &'a Global,
    cpu_up_to: u32,
    times_copies: bool,
    pool: Pool,
}

impl<'a> Bench<'a> {
    pub fn new(device: Device, global: &'a Global, cpu_up_to: u32, times_copies: bool) -> Self {
        Self { has_gpu: device.gpu_info().is_ok(), device, global, cpu_up_to, times_copies, pool: Pool::default() }
    }

    pub fn measure(&mut self, case: &Case) -> Result<Row> {
        let mut row = match case.op {
            Op::RootFile | Op::RootHex => {
                let (timing, verified) = files::measure(case, self.global)?;
                return Ok(Row::new(case, &timing, verified));
            }
            Op::Nonce | Op::AutolykosTable | Op::AutolykosSearch => self.measure_search(case)?,
            _ => self.measure_hashing(case)?,
        };
        row.cpu_code = (row.cpu_ms.is_some() || !self.has_gpu).then(|| cpu_code(&case.hash).into());
        Ok(row)
    }

    /// Whether the CPU is timed beside the GPU.
    fn has_cpu_beside(&self, case: &Case) -> bool {
        let log_work = match case.op {
            // The work is counted in chunks of 1 KiB.
            Op::Whole => case.log_size - 10,
            // An element is 65 compressions.
            Op::AutolykosTable => case.log_size + 6,
            // The CPU would need the table of 2 GiB, whatever the number of nonces.
            Op::AutolykosSearch => return false,
            _ => case.log_size,
        };
        self.has_gpu && log_work <= self.cpu_up_to
    }

    fn measure_search(&self, case: &Case) -> Result<Row> {
        let (timing, verified) = searches::measure(&self.device, case)?;
        let mut row = Row::new(case, &timing, verified);
        if self.has_cpu_beside(case) {
            let (timing, verified) = searches::measure(&Device::cpu(), case)?;
            (row.cpu_ms, row.verified) = (Some(timing.median()), row.verified && verified);
        }
        Ok(row)
    }

    fn measure_hashing(&mut self, case: &Case) -> Result<Row> {
        let (device, has_cpu_beside, starts_on_host) =
            (&self.device, self.has_cpu_beside(case), case.op == Op::CommitHost);
        let input = self.pool.random(case.hash.field(), hashing::item_len(case) * case.count())?;
        let from_host = || hashing::run(device, case, input.into());
        let on_device = |device: &Device| {
            let buffer = device.upload(input)?;
            time(device, Clock::Kernels, || hashing::run(device, case, (&buffer).into()))
        };

        let (timing, output) = if starts_on_host { time(device, Clock::Wall, from_host)? } else { on_device(device)? };
        let mut row = Row::new(case, &timing, output.holds(case, input)?);
        if has_cpu_beside {
            let (timing, expected) = on_device(&Device::cpu())?;
            (row.cpu_ms, row.verified) = (Some(timing.median()), row.verified && output.equals(&expected)?);
        }
        if self.has_gpu && self.times_copies && !starts_on_host {
            let expected = output.fetch()?;
            drop(output);
            let (timing, fetched) = time(device, Clock::Wall, || from_host()?.fetch())?;
            (row.with_copies_ms, row.verified) = (Some(timing.median()), row.verified && fetched == expected);
        }
        Ok(row)
    }
}

/// Whose code the CPU back end runs for `hash`.
fn cpu_code(hash: &Hash) -> &'static str {
    match hash.name() {
        "blake3" => "the blake3 crate, and hashgrove's own merges, with AVX2 where there is that",
        "rescue-prime-2021" | "rp64-256" | "rpo256" => "hashgrove's own Rust, with AVX2 where there is that",
        "sha1" => "the sha1 crate",
        name if name.contains("sha") && !name.starts_with("sha3-") => "the sha2 crate",
        _ => "hashgrove's own portable Rust, without hand-written SIMD",
    }
}
