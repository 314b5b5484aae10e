//! Changing the layout of a matrix, and reading and writing its words.

use hashgrove_kernels::field::Field;
use hashgrove_kernels::with_field;

use super::parallel::lowest_fault;
use super::{Cpu, PIECE, bytes_mut};
use crate::backend::{Copies, Matrices, Memory, Operand, Rearrangement, reverse_bits};
use crate::{Encoding, Error, Major, Result};

/// The word at the start of `bytes`, which need not be aligned.
pub(super) fn read_word<F: Field>(bytes: &[u8]) -> u64 {
    let mut word = [0; 8];
    word[..size_of::<F>()].copy_from_slice(&bytes[..size_of::<F>()]);
    u64::from_le_bytes(word)
}

pub(super) fn write_word<F: Field>(bytes: &mut [u8], word: u64) {
    bytes[..size_of::<F>()].copy_from_slice(&word.to_le_bytes()[..size_of::<F>()]);
}

impl Matrices for Cpu {
    fn rearrange(&mut self, job: &Rearrangement, from: Operand) -> Result<Memory> {
        let field = job.from.field;
        let mut memory = self.allocate(job.to.len_bytes()?)?;
        let from = from.view().on_host()?;
        let to = bytes_mut(&mut memory)?;
        match with_field!(field.id(), |F| rearrange::<F>(job, from, to)) {
            Some(index) => Err(Error::NotCanonical { index, field }),
            None => Ok(memory),
        }
    }
}

/// Fills `to`, and gives the first stored row of `from` that should be canonical and is not.
fn rearrange<F: Field>(job: &Rearrangement, from: &[u8], to: &mut [u8]) -> Option<u64> {
    let source = job.from.layout;
    let target = job.to.layout;
    let size = size_of::<F>();
    let (row_step, column_step) = job.from.steps(job.stride);
    let run_len = job.to.runs().1 / size;
    let convert_piece = |piece: usize, to: &mut [u8]| {
        let mut run = piece * PIECE / size / run_len;
        let mut at = piece * PIECE / size % run_len;
        let convert = |to: &mut [u8]| {
            let (row, column) = if target.major == Major::Row { (run, at) } else { (at, run) };
            (run, at) = if at + 1 == run_len { (run + 1, 0) } else { (run, at + 1) };
            let row = if job.reverses_bits() { reverse_bits(row, job.from.height.ilog2()) } else { row };
            let word = read_word::<F>(&from[row * row_step + column * column_step..]);
            let element = F::decode(word, source.encoding.id());
            write_word::<F>(
                to,
                if target.encoding == Encoding::Montgomery { element.raw() } else { element.canonical() },
            );
            (source.encoding == Encoding::Canonical && word >= F::ID.modulus()).then_some(row as u64)
        };
        to.chunks_exact_mut(size).filter_map(convert).min()
    };
    lowest_fault(to, PIECE, &convert_piece)
}
