//! Drawing the masks of a hiding proof, and adding them.

use hashgrove_kernels::field::Field;
use hashgrove_kernels::hash::chacha::{VECTOR_BYTES, vector};
use hashgrove_kernels::with_field;
use rayon::prelude::*;

use super::matrix::{read_word, write_word};
use super::{Cpu, PIECE, bytes_mut};
use crate::Result;
use crate::backend::{Copies, Hiding, Memory, Mixture, RandomStream};

impl Hiding for Cpu {
    fn draw(&mut self, stream: &RandomStream) -> Result<Memory> {
        let mut memory = self.allocate(stream.len)?;
        let vectors = bytes_mut(&mut memory)?.par_chunks_mut(VECTOR_BYTES).with_min_len(PIECE / VECTOR_BYTES);
        vectors.enumerate().for_each(|(index, out)| {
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
    let pairs = sums.par_chunks_mut(size_of::<F>()).zip(terms.par_chunks(size_of::<F>()));
    pairs.with_min_len(PIECE / size_of::<F>()).for_each(|(sum, term)| {
        let total = F::from_raw(read_word::<F>(sum)) + F::from_raw(read_word::<F>(term)) * factor;
        write_word::<F>(sum, total.raw());
    });
}
