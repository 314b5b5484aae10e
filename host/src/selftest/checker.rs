//! Running a job on the GPU and on the CPU, and reporting the first difference.

use std::fmt::Display;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};
use rayon::prelude::*;

use super::SelftestScope;
use crate::backend::Choices;
use crate::{Data, Device, Encoding, Error, Field, Layout, Matrix, Pipeline, Result, Rows};

/// Offsets from an aligned address, which together misalign every width of load. Each check uses the next one.
const MISALIGNMENTS: [usize; 5] = [1, 4, 8, 2, 7];

/// The two devices, and the number of checks so far.
pub struct Checker {
    pub gpu: Device,
    pub cpu: Device,
    scope: SelftestScope,
    module: &'static str,
    count: u64,
    iteration: usize,
}

impl Checker {
    pub fn new(gpu: Device, scope: SelftestScope) -> Self {
        Self { gpu, cpu: Device::cpu(), scope, module: "", count: 0, iteration: 0 }
    }

    /// Names the module that the following checks are about.
    pub fn enter(&mut self, module: &'static str) {
        self.module = module;
    }

    /// Runs `checks` with the launches that another card would get.
    pub fn choosing(
        &mut self,
        change: impl FnOnce(&mut Choices),
        checks: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.gpu.clone().require_gpu()?.with_choices(change, || checks(self))
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// Returns `quick` or `full`, according to the scope.
    pub fn quick_or_full<T>(&self, quick: T, full: T) -> T {
        if self.scope == SelftestScope::Quick { quick } else { full }
    }

    /// Checks that the GPU's bytes are the expected ones, and counts the check.
    pub fn same(&mut self, what: &dyn Display, got: &[u8], expected: &[u8]) -> Result<()> {
        self.count += 1;
        if got == expected {
            return Ok(());
        }
        let at = got.iter().zip(expected).take_while(|(a, b)| a == b).count();
        let from_there = |bytes: &[u8]| match &bytes[at..bytes.len().min(at + 8)] {
            [] => "nothing".into(),
            bytes => hex::encode(bytes),
        };
        let module = self.module;
        let len = expected.len();
        let got = from_there(got);
        let expected = from_there(expected);
        Err(Error::Mismatch(format!("{module}, {what}: at byte {at} of {len} is {got} in place of {expected}")))
    }

    /// Runs `job` on both devices.
    pub fn compare(&mut self, what: impl Display, job: impl Fn(&Device) -> Result<Vec<u8>>) -> Result<()> {
        let expected = job(&self.cpu)?;
        let got = self.on_gpu(&what, &job)?;
        self.same(&what, &got, &expected)
    }

    /// Runs `job` on both devices. The GPU runs it three times: with `input` on the host, on the device, and on the
    /// device at a misaligned address.
    pub fn compare_placed(
        &mut self,
        what: impl Display,
        input: &[u8],
        job: impl Fn(&Device, Data) -> Result<Vec<u8>>,
    ) -> Result<()> {
        self.compare_in_each_place(&what, input, &job)
    }

    /// This takes trait objects, so that it is compiled once and not for each check.
    fn compare_in_each_place(
        &mut self,
        what: &dyn Display,
        input: &[u8],
        job: &dyn Fn(&Device, Data) -> Result<Vec<u8>>,
    ) -> Result<()> {
        let expected = job(&self.cpu, input.into())?;
        self.iteration += 1;
        for offset in [None, Some(0), Some(MISALIGNMENTS[self.iteration % MISALIGNMENTS.len()])] {
            let what = match offset {
                None => format!("{what}, from the host"),
                Some(offset) => format!("{what}, on the device at offset {offset}"),
            };
            let got = self.on_gpu(&what, &|gpu| {
                let Some(offset) = offset else { return job(gpu, input.into()) };
                let buffer = gpu.upload(&[&vec![0xff; offset], input].concat())?;
                job(gpu, buffer.slice(offset..buffer.len())?)
            })?;
            self.same(&what, &got, &expected)?;
        }
        Ok(())
    }

    /// Runs `job` on the GPU. The CPU has accepted the same input, so an error about the input is a wrong result.
    fn on_gpu(&self, what: &dyn Display, job: &dyn Fn(&Device) -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        job(&self.gpu).map_err(|mut error| match &mut error {
            Error::NotCanonical { .. } | Error::Invalid(_) | Error::Mismatch(_) => {
                Error::Mismatch(format!("{}, {what}: {error}", self.module))
            }
            Error::Driver { log, .. } if log.is_empty() => {
                *log = format!("in the check of {}, {what}", self.module);
                error
            }
            _ => error,
        })
    }
}

/// `len` bytes that are the same on every run: canonical elements of `field`, or any bytes.
pub fn noise(field: Option<Field>, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    bytes.par_chunks_mut(1 << 16).enumerate().for_each(|(i, piece)| {
        Xoshiro256PlusPlus::seed_from_u64((len as u64) << 32 | i as u64).fill_bytes(piece);
        if let Some(field) = field {
            field.make_canonical(piece, Encoding::Unreduced);
        }
    });
    bytes
}

/// `count` canonical numbers that are the same on every run.
pub fn numbers(field: Field, count: usize) -> Vec<u64> {
    field.numbers(&noise(Some(field), count * field.element_len()), Encoding::Canonical)
}

/// Uploads a matrix of such numbers.
pub fn matrix(pipeline: &mut Pipeline, field: Field, [height, width]: [usize; 2], layout: Layout) -> Result<Matrix> {
    let words = noise(Some(field), height * width * field.element_len());
    pipeline.upload(Rows::row_major(field, &words, height, width), layout)
}

/// Overwrites the element at byte `at` with the modulus, the smallest word that is not canonical.
pub fn spoil(field: Field, bytes: &mut [u8], at: usize) {
    let size = field.element_len();
    bytes[at..at + size].copy_from_slice(&field.modulus().to_le_bytes()[..size]);
}

/// The index that a job refused as out of range, or nothing if it refused none.
pub fn refused_index<T>(result: Result<T>) -> Result<Vec<u8>> {
    match result {
        Err(Error::NotCanonical { index, .. }) => Ok(index.to_le_bytes().into()),
        other => other.map(|_| Vec::new()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_is_caught_and_named() {
        let mut checker = Checker::new(Device::cpu(), SelftestScope::Quick);
        checker.enter("sha1");
        checker.same(&"equal", &[1, 2], &[1, 2]).unwrap();
        let mut message = |got| checker.same(&"a job", got, &[1, 2, 3]).unwrap_err().to_string();
        assert!(message(&[1, 9, 3]).contains("sha1, a job: at byte 1 of 3 is 0903 in place of 0203"));
        assert!(message(&[1, 2]).contains("at byte 2 of 3 is nothing in place of 03"));
        assert!(message(&[1, 2, 3, 4]).contains("is 04 in place of nothing"));
    }
}
