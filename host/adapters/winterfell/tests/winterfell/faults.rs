//! Results do not change when the device fails.

use hashgrove_winterfell::{GpuCoin, GpuTree};
use winter_prover::crypto::hashers::Blake3_256;
use winter_prover::crypto::{DefaultRandomCoin, MerkleTree, RandomCoin, VectorCommitment};

use crate::proofs::{admitted, context};
use crate::trees::{leaves, opened};

type H = Blake3_256<crate::air::F>;

#[test]
fn grinding_commitments_and_openings_finish_on_the_cpu() {
    harness::survives_every_fault(2, |device| {
        hashgrove_winterfell::set_device(device.clone());
        let seed = context::<H>(7, &[]);
        assert_eq!(admitted(&GpuCoin::<H>::new(&seed), 7), admitted(&DefaultRandomCoin::<H>::new(&seed), 7)[..1]);
        let ours = GpuTree::<H>::new(leaves::<H>(16)).unwrap();
        let stock = MerkleTree::<H>::new(leaves::<H>(16)).unwrap();
        assert_eq!(ours.commitment(), stock.commitment());
        assert_eq!(opened(&ours, &[3, 9]), opened(&stock, &[3, 9]));
        assert_eq!(ours.open(5), stock.open(5));
    });
}
