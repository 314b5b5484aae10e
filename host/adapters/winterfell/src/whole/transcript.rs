//! The prover's side of the transcript, which Winterfell keeps private.

use hashgrove::Digest;
use winter_air::proof::Commitments;
use winter_prover::crypto::RandomCoin;

use crate::convert::element::F;
use crate::convert::hasher::stock_digest;
use crate::{GpuCoin, GpuHasher};

pub struct Transcript<H: GpuHasher, R> {
    pub coin: GpuCoin<H, R>,
    pub commitments: Commitments,
}

impl<H: GpuHasher<BaseField = F>, R: RandomCoin<BaseField = F, Hasher = H>> Transcript<H, R> {
    pub fn new(seed: &[F]) -> Self {
        Self { coin: GpuCoin::new(seed), commitments: Commitments::default() }
    }

    pub fn send(&mut self, digest: H::Digest) {
        self.commitments.add::<H>(&digest);
        self.coin.reseed(digest);
    }

    /// Sends the cap of a tree, which in Winterfell is only its root.
    pub fn send_root(&mut self, cap: &[Digest]) {
        self.send(stock_digest::<H>(cap[0].as_bytes()));
    }
}
