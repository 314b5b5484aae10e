//! Drawing the masks of a hiding proof, and adding them.

use hashgrove_kernels::field::Field;
use hashgrove_kernels::hash::chacha::{VECTOR_BYTES, vector};
use hashgrove_kernels::with_field;

use super::matrix::{read_word, write_word};
use super::parallel::each_piece;
use super::{Cpu, PIECE, bytes_mut};
use crate::Result;
use crate::backend::{Copies, Hiding, Memory, Mixture, RandomStream};

impl Hiding for Cpu {
    fn draw(&mut self, stream: &RandomStream) -> Result<Memory> {
        let mut memory = self.allocate(stream.len)?;
        each_piece(bytes_mut(&mut memory)?, VECTOR_BYTES, PIECE / VECTOR_BYTES, &|index, out| {
            let words = with_field!(stream.field.id(), |F| vector::<F>(*stream.key, stream.number, index as u64));
            out.copy_from_slice(&bytemuck::bytes_of(&words)[..out.len()]);
        });
        Ok(memory)
    }

    fn mix(&mut self, job: &Mixture) -> Result<Memory> {
        let mut memory = self.zeros(job.len * job.sums.len())?;
        for (out, sum) in bytes_mut(&mut memory)?.chunks_mut(job.len).zip(&job.sums) {
            for &(elements, factor) in sum {
                let elements = elements.on_host()?;
                with_field!(job.field.id(), |F| add_multiple(out, elements, F::new(factor)));
            }
        }
        Ok(memory)
    }
}

fn add_multiple<F: Field>(sums: &mut [u8], terms: &[u8], factor: F) {
    each_piece(sums, PIECE, 1, &|piece, sums| {
        let terms = terms[piece * PIECE..].chunks_exact(size_of::<F>());
        for (sum, term) in sums.chunks_exact_mut(size_of::<F>()).zip(terms) {
            let total = F::from_raw(read_word::<F>(sum)) + F::from_raw(read_word::<F>(term)) * factor;
            write_word::<F>(sum, total.raw());
        }
    });
}
