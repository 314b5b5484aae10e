//! What a hiding proof needs of a pipeline: random matrices, linear combinations, and memory that is cleared.

use crate::backend::{MatrixShape, Mixture, RandomStream};
use crate::types::error::require;
use crate::{Matrix, Pipeline, Result};

impl Pipeline<'_> {
    /// From here on, a pipeline on a GPU fills its device memory and its staging buffers with zeros before another job
    /// or the driver can have them. That includes the matrices and trees that it returns, so download what you need.
    ///
    /// The CPU back end's memory is not cleared.
    pub fn keep_secret(&mut self) {
        if let Some(job) = self.job() {
            job.keep_secret();
        }
    }

    /// A matrix of uniform elements. Each pair of a key and a stream may be used only once.
    pub(crate) fn random(&mut self, key: &[u32; 8], stream: u32, shape: MatrixShape) -> Result<Matrix> {
        let stream = RandomStream { field: shape.field, key, number: stream, len: shape.len_bytes()? };
        let memory = self.step(|backend| backend.draw(&stream))?;
        Ok(self.matrix(memory, shape))
    }

    /// Linear combinations of row-major matrices of one shape and layout, each below the one before.
    pub(crate) fn mix(&mut self, sums: &[&[(&Matrix, u64)]]) -> Result<Matrix> {
        let shape = sums[0][0].0.shape();
        let mut job = Mixture { field: shape.field, len: shape.len_bytes()?, sums: Vec::new() };
        for terms in sums {
            require!(terms.iter().all(|(matrix, _)| matrix.shape() == shape), "the matrices of a sum differ in shape");
            let views = terms.iter().map(|&(matrix, factor)| Ok((self.view(matrix)?, factor)));
            job.sums.push(views.collect::<Result<_>>()?);
        }
        let memory = self.step(|backend| backend.mix(&job))?;
        Ok(self.matrix(memory, MatrixShape { height: shape.height * sums.len(), ..shape }))
    }
}

#[cfg(test)]
mod tests {
    use chacha20::ChaCha12Rng;
    use chacha20::rand_core::{Rng, SeedableRng};
    use hashgrove_kernels::hash::chacha::block;

    use super::*;
    use crate::{Device, Encoding, Field, Layout};

    const KEY: [u32; 8] = [1, 2, 3, 0x8000_0000, 5, 6, 7, u32::MAX];

    fn drawn(device: &Device, field: Field, stream: u32, count: usize) -> Vec<u64> {
        let shape = MatrixShape { field, height: count, width: 1, layout: Layout::default() };
        let matrix = device.pipeline(|pipeline| pipeline.random(&KEY, stream, shape)).unwrap();
        field.numbers(&matrix.to_vec(shape.layout).unwrap(), Encoding::Canonical)
    }

    /// An element by RustCrypto's cipher, and the number of candidates that were refused before it.
    fn model(field: Field, stream: u32, index: usize) -> (u64, usize) {
        let lanes = 16 / field.element_len();
        let candidates = (0..).flat_map(|tries: u64| {
            let mut cipher = ChaCha12Rng::from_seed(bytemuck::cast(KEY));
            cipher.set_stream(tries << 32 | u64::from(stream));
            cipher.set_word_pos(16 * (index / lanes) as u128);
            let word = move || if lanes == 4 { u64::from(cipher.next_u32() >> 1) } else { cipher.next_u64() };
            std::iter::repeat_with(word).take(4 * lanes).skip(index % lanes).step_by(lanes)
        });
        candidates.zip(0..).find(|&(word, _)| word < field.modulus()).unwrap()
    }

    /// The first case of Strömbergson's "Test Vectors for the Stream Cipher ChaCha", with 12 rounds and a key of 256 bits.
    #[test]
    fn the_block_of_zeros_is_the_published_one() {
        let expected = "9bf49a6a0755f953811fce125f2683d50429c3bb49e074147e0089a52eae155f\
                        0564f879d27ae3c02ce82834acfa8c793a629f2ca0de6919610be82f411326be";
        assert_eq!(hex::encode(bytemuck::bytes_of(&block([0; 8], [0; 4]))), expected);
    }

    #[test]
    fn every_back_end_draws_the_elements_of_the_model() {
        for device in [Device::cpu()].into_iter().chain(cfg!(feature = "cuda").then(|| Device::cuda(0).unwrap())) {
            for field in Field::ALL {
                for (stream, count) in [(0, 1), (1, 3), (2, 4), (u32::MAX, 1027)] {
                    let expected = Vec::from_iter((0..count).map(|index| model(field, stream, index).0));
                    assert_eq!(drawn(&device, field, stream, count), expected, "{field}, stream {stream}");
                }
            }
        }
    }

    #[test]
    fn an_element_whose_whole_block_is_refused_comes_from_the_next() {
        let field = Field::BabyBear;
        let index = (0..).find(|&index| model(field, 0, index).1 >= 4).unwrap();
        assert_eq!(drawn(&Device::cpu(), field, 0, index + 1)[index], model(field, 0, index).0);
    }

    /// Reducing 32 bits would put 9.4% of the elements there, and reducing 31 bits 12.5%.
    #[test]
    fn one_babybear_element_in_15_lies_below_2_to_the_27() {
        let elements = drawn(&Device::cpu(), Field::BabyBear, 3, 150_000);
        let low = elements.iter().filter(|&&element| element < 1 << 27).count();
        assert!((9_600..10_400).contains(&low), "{low} of 150,000");
    }
}
