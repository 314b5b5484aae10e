//! The shipped fillers against Plonky3's generators, cell for cell.

use hashgrove::fill::{Filler, Filling};
use hashgrove::{Compiling, Layout, Result};
use hashgrove_plonky3::{Element, fill_on_host, fillers};
use p3_baby_bear::{BabyBear, GenericPoseidon2LinearLayersBabyBear};
use p3_goldilocks::{GenericPoseidon2LinearLayersGoldilocks, Goldilocks};
use p3_koala_bear::{GenericPoseidon2LinearLayersKoalaBear, KoalaBear};
use p3_matrix::dense::RowMajorMatrix;
use p3_poseidon2_air::{Poseidon2Air, RoundConstants, VectorizedPoseidon2Air, generate_vectorized_trace_rows};
use rand::distr::{Distribution, StandardUniform};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::{device, elements, refusal};

/// Checks the CPU's trace of each of `counts` inputs, and under `cuda` the compiled filler's trace of the last.
#[track_caller]
fn assert_same<F: Element, I: Clone>(
    filler: &Filler<I>,
    inputs: &[I],
    counts: &[usize],
    generate: impl Fn(Vec<I>) -> RowMajorMatrix<F>,
) -> Result<()> {
    for &count in counts {
        let found = fill_on_host::<F>([filler.trace(&inputs[..count])])?;
        assert!(found[0] == generate(inputs[..count].into()), "{count} inputs of {filler:?}");
    }
    let inputs = &inputs[..counts[counts.len() - 1]];
    let expected = generate(inputs.into());
    let expected =
        expected.values.iter().flat_map(|cell| cell.as_canonical_u64().to_le_bytes().into_iter().take(size_of::<F>()));
    assert!(compiled_trace(&filler.trace(inputs))?.into_iter().eq(expected), "{filler:?}");
    Ok(())
}

fn compiled_trace(filling: &Filling) -> Result<Vec<u8>> {
    let device = device();
    device.set_compiling(Compiling::Always);
    let filled = device.pipeline(|pipeline| pipeline.fill(filling))?;
    assert_eq!(device.stats().gpu_fills, u64::from(cfg!(feature = "cuda")));
    filled.trace.to_vec(Layout::default())
}

fn random<I>(count: usize) -> Vec<I>
where
    StandardUniform: Distribution<I>,
{
    SmallRng::seed_from_u64(7).random_iter().take(count).collect()
}

/// Plonky3 takes only a power of two of inputs, and at least `least`.
fn padded<I: Clone>(mut inputs: Vec<I>, least: usize, zeros: I) -> Vec<I> {
    inputs.resize(inputs.len().next_power_of_two().max(least), zeros);
    inputs
}

#[test]
fn keccak() -> Result<()> {
    let inputs = [vec![[u64::MAX; 25]], random(10)].concat();
    let generate = |inputs| p3_keccak_air::generate_trace_rows::<BabyBear>(inputs, 0);
    assert_same(&fillers::keccak::<BabyBear>()?, &inputs, &[0, 1, 5, 11, 2], generate)?;
    let generate = |inputs| p3_keccak_air::generate_trace_rows::<Goldilocks>(inputs, 0);
    assert_same(&fillers::keccak::<Goldilocks>()?, &inputs, &[1], generate)
}

#[test]
fn blake3() -> Result<()> {
    let inputs = [vec![[u32::MAX; 24]], random(32)].concat();
    let generate = |inputs| p3_blake3_air::generate_trace_rows::<KoalaBear>(padded(inputs, 1, [0; 24]), 0);
    assert_same(&fillers::blake3::<KoalaBear>()?, &inputs, &[0, 1, 32, 33, 7], generate)
}

/// Compares the filler of the vectorized AIR with these parameters, and with a vector of 1 that of the plain AIR too.
macro_rules! compare_poseidon2 {
    ($field:ty, $layers:ty, $width:tt, $degree:tt, $registers:tt, $partial:tt, $vector:tt, $counts:expr) => {{
        let constants = RoundConstants::<$field, $width, 4, $partial>::from_rng(&mut SmallRng::seed_from_u64(1));
        let inputs = elements::<$field>(3, 1025 * $width);
        let generate = |inputs| {
            let inputs = padded(inputs, $vector, [<$field>::default(); $width]);
            generate_vectorized_trace_rows::<_, $layers, $width, $degree, $registers, 4, $partial, $vector>(
                inputs, &constants, 0,
            )
        };
        let filler = if $vector == 1 {
            fillers::poseidon2(
                &Poseidon2Air::<_, $layers, $width, $degree, $registers, 4, $partial>::new(constants.clone()),
                &constants,
            )
        } else {
            type Air = VectorizedPoseidon2Air<$field, $layers, $width, $degree, $registers, 4, $partial, $vector>;
            fillers::vectorized_poseidon2(&Air::new(constants.clone()), &constants)
        };
        filler.and_then(|filler| assert_same(&filler, inputs.as_chunks().0, &$counts, generate))
    }};
}

#[test]
fn poseidon2_with_each_sbox() -> Result<()> {
    compare_poseidon2!(KoalaBear, GenericPoseidon2LinearLayersKoalaBear, 16, 3, 0, 20, 8, [0, 1, 1024, 1025, 9])?;
    compare_poseidon2!(BabyBear, GenericPoseidon2LinearLayersBabyBear, 24, 7, 1, 21, 1, [0, 4, 3])?;
    compare_poseidon2!(Goldilocks, GenericPoseidon2LinearLayersGoldilocks, 8, 7, 0, 22, 1, [5])?;
    compare_poseidon2!(Goldilocks, GenericPoseidon2LinearLayersGoldilocks, 8, 11, 2, 2, 2, [3])?;
    compare_poseidon2!(Goldilocks, GenericPoseidon2LinearLayersGoldilocks, 8, 5, 1, 2, 1, [2])?;
    let unknown = compare_poseidon2!(Goldilocks, GenericPoseidon2LinearLayersGoldilocks, 8, 7, 2, 2, 1, [2]);
    assert!(refusal(unknown).contains("no S-box of degree 7 with 2 registers"));
    Ok(())
}

#[test]
fn a_filler_over_another_field_is_refused() -> Result<()> {
    let filler = fillers::keccak::<BabyBear>()?;
    assert!(refusal(fill_on_host::<KoalaBear>([filler.trace(&[])])).contains("a trace is over BabyBear"));
    Ok(())
}
