//! A device that fails changes no result.

use hashgrove::Hash;
use hashgrove_plonky3::{GpuChallenger, GpuMmcs};
use p3_baby_bear::{BabyBear, default_babybear_poseidon2_16};
use p3_challenger::{DuplexChallenger, GrindingChallenger};

use crate::stock;
use crate::trees::assert_same;

#[test]
fn the_check_grinding_commitments_and_openings_finish_on_the_cpu() {
    harness::survives_every_fault(3, |device| {
        let hash = Hash::POSEIDON2_BABYBEAR_16;
        let ours = GpuMmcs::new(device, stock::babybear_16(1), &hash).unwrap();
        let mut challenger = DuplexChallenger::<BabyBear, _, 16, 8>::new(default_babybear_poseidon2_16());
        let witness = GpuChallenger::new(device, challenger.clone(), hash).unwrap().grind(7);
        assert!(challenger.check_witness(7, witness));
        assert_same::<BabyBear, _>(&ours, &stock::babybear_16(1), &[(8, 3)], &[2, 7]);
    });
}
