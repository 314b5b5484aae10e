//! Measuring one case.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use hashgrove::{Device, Digest};

use super::case::{AnyCase, Case, Key, Op, Transform};
use super::checked::{Timer, checksum_of};
use super::input::Pool;
use super::row::Row;
use super::timing::Clock;
use super::{files, hashing, searches, transforms};
use crate::global::Backend;

/// The freed memory that a device keeps by default. A case that keeps more does so only for itself.
const USUAL_KEPT_BYTES: u64 = 48 << 20;

/// What is done beside timing the device.
#[derive(Clone)]
pub struct Extras {
    /// The largest log size at which the CPU does the whole job too.
    pub cpu_up_to: u32,
    /// If this is set the CPU is not timed, and only confirms.
    pub confirmations: Option<Confirmations>,
    pub times_copies: bool,
    /// For the cases that run the command.
    pub backend: Backend,
}

/// The checksum that the CPU gives for the first input of each case. All cards share it, so it is computed once.
#[derive(Clone, Default)]
pub struct Confirmations(Arc<Mutex<Vec<(Key, Digest)>>>);

impl Confirmations {
    fn get(&self, key: &Key, compute: impl FnOnce(&Device) -> Result<Digest>) -> Result<Digest> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, checksum)) = known.iter().find(|(other, _)| other == key) {
            return Ok(*checksum);
        }
        let checksum = compute(&Device::cpu())?;
        known.push((key.clone(), checksum));
        Ok(checksum)
    }
}

/// The CPU's part in a measurement.
enum CpuRole {
    Samples,
    Confirms(Confirmations),
    Races,
}

pub struct Bench {
    pub timer: Timer,
    has_gpu: bool,
    extras: Extras,
    pool: Pool,
}

impl Bench {
    pub fn new(timer: Timer, extras: Extras) -> Self {
        Self { has_gpu: timer.device.gpu_info().is_ok(), timer, extras, pool: Pool::default() }
    }

    /// Each `round` has its own input. Only the first, round 0, has the extras.
    pub fn measure(&mut self, any: &AnyCase, round: usize) -> Result<Row> {
        self.timer.device.keep_memory(USUAL_KEPT_BYTES);
        let key = any.key();
        let role = self.cpu_role(any, round);
        let times_copies = self.has_gpu && self.extras.times_copies && round == 0;
        let mut row = match any {
            AnyCase::Upload { log_size } => return self.measure_upload(key, 1 << log_size, round),
            AnyCase::Transform(case) => self.measure_transform(key, case, round, role, times_copies)?,
            AnyCase::Hashing(case) => match case.op {
                Op::RootFile | Op::RootHex => {
                    return Ok(Row::new(key, &files::measure(&mut self.timer, case, self.extras.backend, round)?));
                }
                Op::Nonce | Op::AutolykosTable | Op::AutolykosSearch => self.measure_search(key, case, round, role)?,
                _ => self.measure_hashing(key, case, round, role, times_copies)?,
            },
        };
        row.choose_cpu(self.has_gpu);
        Ok(row)
    }

    fn cpu_role(&self, case: &AnyCase, round: usize) -> CpuRole {
        let Key { op, log_size, .. } = case.key();
        let log_work = match op {
            // The work is counted in chunks of 1 KiB.
            Op::Whole => log_size - 10,
            // An element is 65 compressions.
            Op::AutolykosTable => log_size + 6,
            // The CPU would need the table of 2 GiB, whatever the number of nonces.
            Op::AutolykosSearch => return CpuRole::Samples,
            _ => log_size,
        };
        match &self.extras.confirmations {
            _ if round > 0 || log_work > self.extras.cpu_up_to => CpuRole::Samples,
            Some(confirmations) => CpuRole::Confirms(confirmations.clone()),
            None => CpuRole::Races,
        }
    }

    fn measure_upload(&mut self, key: Key, len: usize, round: usize) -> Result<Row> {
        let device = &self.timer.device.clone();
        let input = self.pool.random(None, len, round)?;
        let expected = checksum_of(&Device::cpu(), input)?;
        device.keep_memory(USUAL_KEPT_BYTES + len as u64);
        let checksum = |buffer: &_| checksum_of(device, buffer);
        let holds = |_: &_, checksum| Ok(checksum == expected);
        Ok(Row::new(key, &self.timer.time(Clock::Wall, || Ok(device.upload(input)?), checksum, holds)?))
    }

    fn measure_search(&mut self, key: Key, case: &Case, round: usize, role: CpuRole) -> Result<Row> {
        let timed = searches::measure(&mut self.timer, case, round)?;
        let mut row = Row::new(key, &timed);
        let on_cpu = || searches::measure(&mut cpu_timer(), case, round);
        match role {
            CpuRole::Samples => {}
            CpuRole::Confirms(known) => {
                row.verified &= known.get(&row.key, |_| Ok(on_cpu()?.checksum))? == timed.checksum
            }
            CpuRole::Races => {
                if self.has_gpu {
                    let own = on_cpu()?;
                    row.add_own_cpu(&own, own.checksum == timed.checksum);
                }
                #[cfg(feature = "peers")]
                row.add_peer(super::peers::search(case)?);
            }
        }
        Ok(row)
    }

    fn measure_hashing(
        &mut self,
        key: Key,
        case: &Case,
        round: usize,
        role: CpuRole,
        times_copies: bool,
    ) -> Result<Row> {
        let device = &self.timer.device.clone();
        let starts_on_host = case.op == Op::CommitHost;
        let input = self.pool.random(case.hash.field(), hashing::item_len(case) * case.count(), round)?;
        let timed = hashing::measure(&mut self.timer, case, input, starts_on_host)?;
        let mut row = Row::new(key, &timed);
        match role {
            CpuRole::Samples => {}
            CpuRole::Confirms(known) => {
                let checksum = known.get(&row.key, |cpu| hashing::run(cpu, case, input.into())?.checksum(cpu))?;
                row.verified &= checksum == timed.checksum;
            }
            CpuRole::Races => {
                let computed = timed.output.computed(case)?;
                if self.has_gpu {
                    let own = hashing::measure(&mut cpu_timer(), case, input, false)?;
                    row.add_own_cpu(&own, own.output.computed(case)? == computed);
                }
                #[cfg(feature = "peers")]
                row.add_peer(super::peers::hashing(case, input, &computed)?);
            }
        }
        if times_copies && !starts_on_host {
            let expected = timed.output.fetch()?;
            drop(timed);
            row.add_copies(&self.timer.time_bytes(|| hashing::run(device, case, input.into())?.fetch(), &expected)?);
        }
        Ok(row)
    }

    fn measure_transform(
        &mut self,
        key: Key,
        case: &Transform,
        round: usize,
        role: CpuRole,
        times_copies: bool,
    ) -> Result<Row> {
        let device = &self.timer.device.clone();
        let field = case.field.field();
        let input = self.pool.random(Some(field), (case.width * field.element_len()) << case.log_size, round)?;
        let from_host = |device: &Device| transforms::run(device, case, &transforms::upload(device, case, input)?);
        // Without this, the driver's allocations between the launches would be timed.
        device.keep_memory(USUAL_KEPT_BYTES + input.len() as u64 * (2 + (2 << case.log_blowup())));
        let timed = transforms::measure(&mut self.timer, case, input)?;
        let mut row = Row::new(key, &timed);
        let layout = timed.output.layout();
        match role {
            CpuRole::Samples => {}
            CpuRole::Confirms(known) => {
                row.verified &=
                    known.get(&row.key, |cpu| transforms::checksum(cpu, &from_host(cpu)?))? == timed.checksum;
            }
            CpuRole::Races => {
                if self.has_gpu {
                    let own = transforms::measure(&mut cpu_timer(), case, input)?;
                    row.add_own_cpu(&own, own.checksum == timed.checksum);
                }
                #[cfg(feature = "peers")]
                row.add_peer(Some(super::peers::transform(case, input, &timed.output.to_vec(layout)?)?));
            }
        }
        if times_copies {
            let expected = timed.output.to_vec(layout)?;
            row.add_copies(&self.timer.time_bytes(|| Ok(from_host(device)?.to_vec(layout)?), &expected)?);
        }
        Ok(row)
    }
}

fn cpu_timer() -> Timer {
    Timer::new(Device::cpu(), None)
}
