//! `GpuPcs`: by itself, and under the stock provers.

use hashgrove_plonky3::GpuPcs;
use p3_baby_bear::BabyBear;
use p3_batch_stark::{ProverData, StarkInstance, prove_batch};
use p3_challenger::CanSample;
use p3_commit::{Pcs, UnivariateStarkPcs};
use p3_field::coset::TwoAdicMultiplicativeCoset as Coset;
use p3_field::{BasedVectorSpace, Field, PrimeCharacteristicRing};
use p3_fri::FriParameters;
use p3_matrix::Matrix;
use p3_matrix::dense::RowMajorMatrix;
use p3_uni_stark::{
    StarkConfig, StarkGenericConfig, prove_with_preprocessed, setup_preprocessed, verify_with_preprocessed,
};

use super::{Challenger, FRI, HASH, Usual, on_one_thread, stock_bytes, usual};
use crate::random_air::{NextRow, RandomAir};
use crate::{device, elements, machine_run};

type Challenge = <Usual as StarkGenericConfig>::Challenge;
type Ours = StarkConfig<GpuPcs<<Usual as StarkGenericConfig>::Pcs>, Challenge, Challenger>;

fn ours(device: &hashgrove::Device, fri: &FriParameters<()>) -> Ours {
    Ours::new(GpuPcs::new(device, usual(fri).pcs().clone(), fri, HASH).unwrap(), usual(fri).initialise_challenger())
}

/// Commits to matrices of several heights and shifts, reads them on other domains, and opens them at 0 to 3 points.
fn transcript<P: UnivariateStarkPcs<Challenge, Challenger, Domain = Coset<BabyBear>>>(pcs: &P) -> Vec<u8> {
    let coset = |log_size, shift| Coset::new(shift, log_size).unwrap();
    let input = |(log_height, width, shift): (usize, usize, u8)| {
        (
            coset(log_height, BabyBear::from_u8(shift)),
            RowMajorMatrix::new(elements(shift.into(), width << log_height), width),
        )
    };
    let (first, first_data) = pcs.commit([(3, 2, 1), (7, 33, 5), (3, 1, 31), (5, 4, 1)].map(input)).unwrap();
    let (second, second_data) =
        pcs.commit_ldes(pcs.get_quotient_ldes([(2, 4, 7), (6, 4, 9)].map(input), 2).unwrap()).unwrap();
    let domains = [
        (2, BabyBear::GENERATOR),
        (4, BabyBear::GENERATOR),
        (6, BabyBear::GENERATOR),
        (3, BabyBear::ONE),
        (5, BabyBear::TWO),
    ];
    let values = domains.map(|(log_size, shift)| {
        pcs.get_evaluations_on_domain(&first_data, 0, coset(log_size, shift)).to_row_major_matrix().values
    });

    let [a, b, c] =
        [1, 2, 3].map(|seed| Challenge::from_basis_coefficients_slice(&elements::<BabyBear>(seed, 4)).unwrap());
    let requests = vec![
        (&first_data, vec![vec![b], vec![a, b, c], vec![a, b], vec![]]).into(),
        (&second_data, vec![vec![c, c], vec![a]]).into(),
    ];
    let mut challenger = usual(&FRI).initialise_challenger();
    let opened = pcs.open(requests, &mut challenger).unwrap();
    postcard::to_allocvec(&(first, second, values, opened, CanSample::<BabyBear>::sample(&mut challenger))).unwrap()
}

#[test]
fn every_method_gives_the_stock_result() {
    for (log_blowup, max_log_arity, log_final_poly_len) in [(1, 1, 0), (2, 3, 1), (3, 2, 0)] {
        let fri = FriParameters { log_blowup, max_log_arity, log_final_poly_len, ..FRI };
        let device = device();
        let config = ours(&device, &fri);
        assert!(on_one_thread(|| transcript(config.pcs()) == transcript(usual(&fri).pcs())), "{fri:?}");
        assert_eq!(
            (device.stats().gpu_jobs, device.fallback_reason().is_none()),
            (if cfg!(feature = "cuda") { 9 } else { 0 }, true)
        );
    }
}

#[test]
fn a_matrix_that_is_too_short_gets_the_stock_error() {
    let config = ours(&device(), &FriParameters { log_final_poly_len: 2, ..FRI });
    let input = (Coset::new(BabyBear::ONE, 2).unwrap(), RowMajorMatrix::new_col(elements(1, 4)));
    let (_, data) = Pcs::<Challenge, Challenger>::commit(config.pcs(), [input]).unwrap();
    let outcome =
        config.pcs().open(vec![(&data, vec![vec![Challenge::TWO]]).into()], &mut config.initialise_challenger());
    assert!(matches!(outcome.map(drop), Err(p3_fri::FriProverError::InputHeightTooSmall { .. })));
}

#[test]
fn the_stock_provers_give_their_own_bytes_over_it() {
    let config = ours(&device(), &FRI);
    let stock = usual(&FRI);
    let air = RandomAir { degree: 5, preprocessed: Some((32, NextRow::All)), periods: vec![8], ..RandomAir::default() };
    let expected = stock_bytes(&stock, &air, 5, 0);
    on_one_thread(|| {
        let (trace, public_values) = air.trace(5, 0);
        let (data, key) = setup_preprocessed(&config, &air, 5).unwrap().unwrap();
        let proof = prove_with_preprocessed(&config, &air, trace, &public_values, Some(&data)).unwrap();
        assert!(postcard::to_allocvec(&proof).unwrap() == expected);
        verify_with_preprocessed(&config, &air, &proof, &public_values, Some(&key)).unwrap();

        let (airs, traces, public_values) = machine_run(&[6]);
        macro_rules! prove {
            ($config:expr) => {{
                let traces = Vec::from_iter(&traces);
                let instances = StarkInstance::new_multiple(&airs, &traces, &public_values);
                postcard::to_allocvec(
                    &prove_batch($config, &instances, &ProverData::from_instances($config, &instances).unwrap())
                        .unwrap(),
                )
            }};
        }
        assert!(prove!(&config) == prove!(&stock));
    });
}
