//! What real projects bring: their own challenger, a struct that owns its prover, and an AIR for each claim.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use hashgrove::Result;
use hashgrove_plonky3::{BatchProver, CustomChallenger, GpuConfig, Prover};
use p3_air::{Air, AirBuilder, BaseAir, WindowAccess};
use p3_baby_bear::{BabyBear, default_babybear_poseidon2_16};
use p3_batch_stark::{ProverData, verify_batch};
use p3_challenger::{CanObserve, CanSample, CanSampleBits, FieldChallenger, GrindingChallenger};
use p3_field::PrimeCharacteristicRing;
use p3_fri::FriParameters;
use p3_matrix::dense::RowMajorMatrix;
use p3_uni_stark::{prove_with_preprocessed, setup_preprocessed};

use super::batches::with_traces;
use super::refusals::assert_says;
use super::{Challenger, FRI, HASH, Usual, assert_same, bytes, on_one_thread, usual};
use crate::random_air::RandomAir;
use crate::random_batch::{Kind, LookupAir};
use crate::{device, stock};

/// Every provided method that it overrides differs from the default, and it does not find the lowest witness.
#[derive(Clone)]
struct Framing(Challenger);

impl CustomChallenger for Framing {}
impl FieldChallenger<BabyBear> for Framing {}

impl<T> CanObserve<T> for Framing
where
    Challenger: CanObserve<T> + CanObserve<BabyBear>,
{
    fn observe(&mut self, value: T) {
        self.0.observe(value);
    }

    fn observe_slice(&mut self, values: &[T])
    where
        T: Clone,
    {
        CanObserve::<BabyBear>::observe(&mut self.0, BabyBear::from_usize(values.len()));
        self.0.observe_slice(values);
    }
}

impl<T> CanSample<T> for Framing
where
    Challenger: CanSample<T>,
{
    fn sample(&mut self) -> T {
        self.0.sample()
    }

    fn sample_into_slice(&mut self, values: &mut [T]) {
        values.iter_mut().rev().for_each(|value| *value = self.0.sample());
    }
}

impl CanSampleBits<usize> for Framing {
    fn sample_bits(&mut self, bits: usize) -> usize {
        self.0.sample_bits(bits)
    }
}

impl GrindingChallenger for Framing {
    type Witness = BabyBear;

    fn grind(&mut self, bits: usize) -> BabyBear {
        let witness = (5000..).map(BabyBear::new).find(|&witness| self.clone().check_witness(bits, witness)).unwrap();
        assert!(self.check_witness(bits, witness));
        witness
    }
}

#[test]
fn a_challenger_of_the_users_own_observes_samples_and_grinds_in_its_own_way() {
    let fri = FriParameters { batch_proof_of_work_bits: 2, commit_proof_of_work_bits: 1, ..FRI };
    let challenger = Framing(Challenger::new(default_babybear_poseidon2_16()));
    let (config, _) = stock::config::<BabyBear, 4, _, _>(stock::babybear_16(0), challenger, &fri);
    assert_same(&config, &fri, &HASH, &RandomAir::default(), &[4]);
}

#[test]
fn a_struct_holds_a_batch_prover_with_its_airs_and_its_data() -> Result<()> {
    struct Service {
        data: Rc<ProverData<Usual>>,
        prover: BatchProver<'static, Usual, LookupAir, Rc<ProverData<Usual>>>,
    }
    let config = usual(&FRI);
    let (airs, traces, public_values) = with_traces(&[LookupAir::new(3, &[Kind::Preprocessed])]);
    let data = Rc::new(ProverData::from_airs_and_degrees(&config, &airs, &[3]).unwrap());
    let service = Service {
        prover: GpuConfig::new(&device(), &config, &FRI, HASH)?.batch_prover(airs.clone(), data.clone())?,
        data,
    };
    let proof = service.prover.prove(&Vec::from_iter(&traces), &public_values)?;
    verify_batch(&config, &airs, &proof, &public_values, &service.data.common).unwrap();
    Ok(())
}

/// Its one column is a periodic column times a constant, plus the last preprocessed column.
struct Claim {
    first: AtomicU8,
    factor: u8,
    /// The widths that it declares, that its matrix has, and that its constraint needs.
    preprocessed: [usize; 3],
}

impl Claim {
    const HEIGHT: usize = 8;

    fn new(first: u8, factor: u8, preprocessed: [usize; 3]) -> Self {
        Self { first: first.into(), factor, preprocessed }
    }

    fn trace(&self) -> RowMajorMatrix<BabyBear> {
        let periodic = &self.periodic_columns()[0];
        let fixed = BabyBear::from_usize(self.preprocessed[2]);
        let cell = |row: usize| periodic[row % 2] * BabyBear::from_u8(self.factor) + fixed;
        RowMajorMatrix::new_col((0..Self::HEIGHT).map(cell).collect())
    }

    fn stock_bytes(&self) -> Vec<u8> {
        let config = usual(&FRI);
        let (data, _) = setup_preprocessed(&config, self, Self::HEIGHT.ilog2() as usize).unwrap().unzip();
        bytes(&on_one_thread(|| prove_with_preprocessed(&config, self, self.trace(), &[], data.as_ref())).unwrap())
    }
}

impl BaseAir<BabyBear> for Claim {
    fn width(&self) -> usize {
        1
    }

    fn preprocessed_width(&self) -> usize {
        self.preprocessed[0]
    }

    fn preprocessed_trace(&self) -> Option<RowMajorMatrix<BabyBear>> {
        let row = Vec::from_iter((1..=self.preprocessed[1]).map(BabyBear::from_usize));
        (!row.is_empty()).then(|| RowMajorMatrix::new(row.repeat(Self::HEIGHT), row.len()))
    }

    fn num_periodic_columns(&self) -> usize {
        1
    }

    fn periodic_columns(&self) -> Cow<'_, [Vec<BabyBear>]> {
        vec![vec![BabyBear::from_u8(self.first.load(Ordering::Relaxed)), BabyBear::TWO]].into()
    }
}

impl<AB: AirBuilder<F = BabyBear>> Air<AB> for Claim {
    fn eval(&self, builder: &mut AB) {
        let periodic: AB::Expr = builder.periodic_values()[0].into();
        let last = self.preprocessed[2].checked_sub(1);
        let fixed = last.map_or(AB::Expr::ZERO, |last| builder.preprocessed().current_slice()[last].into());
        builder.assert_eq(builder.main().current_slice()[0], periodic * BabyBear::from_u8(self.factor) + fixed);
    }
}

#[test]
fn each_claim_brings_its_air_and_only_the_first_warms_the_device_up() -> Result<()> {
    let device = device();
    let gpu = GpuConfig::new(&device, &usual(&FRI), &FRI, HASH)?;
    for (index, (first, factor)) in [(1, 3), (9, 3), (9, 4), (1, 3)].into_iter().enumerate() {
        let claim = Claim::new(first, factor, [0; 3]);
        let before = device.stats().gpu_jobs;
        let prover = gpu.prover(&claim)?.with_own_steps();
        assert_eq!(device.stats().gpu_jobs > before, index == 0 && cfg!(feature = "cuda"));
        assert!(bytes(&prover.prove(&claim.trace(), &[])?) == claim.stock_bytes(), "claim {index}");
    }
    Ok(())
}

#[test]
fn each_proof_reads_the_periodic_columns_again() -> Result<()> {
    let claim = Arc::new(Claim::new(1, 3, [0; 3]));
    let prover = Prover::new(&device(), &usual(&FRI), &FRI, claim.clone(), HASH)?.with_own_steps();
    for first in [1, 5] {
        claim.first.store(first, Ordering::Relaxed);
        assert!(bytes(&prover.prove(&claim.trace(), &[])?) == claim.stock_bytes());
    }
    Ok(())
}

#[test]
fn the_preprocessed_width_is_that_of_the_matrix_unless_the_stock_prover_would_panic() -> Result<()> {
    let gpu = GpuConfig::new(&device(), &usual(&FRI), &FRI, HASH)?;
    for widths in [[0, 2, 2], [1, 3, 3], [5, 2, 1]] {
        let claim = Claim::new(1, 3, widths);
        assert!(bytes(&gpu.prover(&claim)?.with_own_steps().prove(&claim.trace(), &[])?) == claim.stock_bytes());
    }
    assert_says(gpu.prover(&Claim::new(1, 3, [3, 2, 3])), "preprocessed_width is 3, but its preprocessed trace has 2");
    assert_says(gpu.prover(&Claim::new(1, 3, [1, 0, 0])), "preprocessed_width is 1, but its preprocessed trace has 0");
    Ok(())
}

#[test]
fn a_huge_arity_is_only_a_ceiling_but_must_be_the_configs() {
    let with = |max_log_arity| FriParameters { max_log_arity, ..FRI };
    assert_same(&usual(&with(25)), &with(25), &HASH, &RandomAir::default(), &[7]);
    assert_says(
        GpuConfig::new(&device(), &usual(&with(25)), &with(24), HASH),
        "max_log_arity = 24, but the config's transcript",
    );
}
