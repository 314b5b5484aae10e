//! What is proved: a trace with its public values, and for Plonky3's AIRs of hashes the inputs that it is made from.

use std::time::Duration;

use hashgrove::fill::{Filler, Filling};
use hashgrove_plonky3::{Element, fillers};
use p3_koala_bear::{GenericPoseidon2LinearLayersKoalaBear as Layers, KoalaBear};
use p3_matrix::dense::RowMajorMatrix;
use p3_poseidon2_air::{RoundConstants, VectorizedPoseidon2Air, generate_vectorized_trace_rows};
use rand::distr::{Distribution, StandardUniform};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use harness::{Result, timed};

const PERMUTATIONS_PER_ROW: usize = 8;
/// Width 16, S-box x^3 with no registers, 4 + 4 full rounds and 20 partial ones.
pub type Poseidon2Air = VectorizedPoseidon2Air<KoalaBear, Layers, 16, 3, 0, 4, 20, PERMUTATIONS_PER_ROW>;

pub struct Claim<F: 'static> {
    pub trace: RowMajorMatrix<F>,
    pub public_values: Vec<F>,
    pub inputs: Option<Inputs<F>>,
}

/// Plonky3's generator. Given its `extra_capacity_bits`, it makes the trace and tells how long that took.
pub type Generate<F> = &'static (dyn Fn(usize) -> (RowMajorMatrix<F>, Duration) + Sync);

/// The two ways from some inputs to their trace. What they borrow lives until the process ends.
pub struct Inputs<F: 'static> {
    pub filling: Filling<'static>,
    pub generate: Generate<F>,
}

impl<F: Element> Claim<F> {
    /// A trace whose only public value is its result.
    pub fn of_result((trace, result): (RowMajorMatrix<F>, F)) -> Self {
        Self { trace, public_values: vec![result], inputs: None }
    }

    /// As many permutations as fit these rows.
    pub fn keccak(rows: usize) -> Result<Self> {
        Ok(Self::of_random(
            rows / p3_keccak_air::NUM_ROUNDS,
            &fillers::keccak::<F>()?,
            p3_keccak_air::generate_trace_rows,
        ))
    }

    pub fn blake3(rows: usize) -> Result<Self> {
        Ok(Self::of_random(rows, &fillers::blake3::<F>()?, p3_blake3_air::generate_trace_rows))
    }

    fn of_random<I: Clone + Sync + 'static>(
        count: usize,
        filler: &Filler<I>,
        generate: impl Fn(Vec<I>, usize) -> RowMajorMatrix<F> + Sync + 'static,
    ) -> Self
    where
        StandardUniform: Distribution<I>,
    {
        let inputs = &*Vec::from_iter(SmallRng::seed_from_u64(1).random_iter().take(count)).leak();
        let generate: Generate<F> = Box::leak(Box::new(move |extra_capacity_bits| {
            let inputs = inputs.to_vec();
            timed(|| generate(inputs, extra_capacity_bits))
        }));
        let inputs = Inputs { filling: filler.trace(inputs), generate };
        Self { trace: generate(0).0, public_values: Vec::new(), inputs: Some(inputs) }
    }
}

pub fn poseidon2(rows: usize) -> Result<(Poseidon2Air, Claim<KoalaBear>)> {
    let constants = RoundConstants::from_rng(&mut SmallRng::seed_from_u64(1));
    let air = Poseidon2Air::new(constants.clone());
    let filler = fillers::vectorized_poseidon2(&air, &constants)?;
    let generate = move |inputs, extra_capacity_bits| {
        generate_vectorized_trace_rows::<_, Layers, 16, 3, 0, 4, 20, PERMUTATIONS_PER_ROW>(
            inputs,
            &constants,
            extra_capacity_bits,
        )
    };
    Ok((air, Claim::of_random(rows * PERMUTATIONS_PER_ROW, &filler, generate)))
}
