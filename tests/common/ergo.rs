//! The test header of Ergo's `AutolykosPowSchemeSpec` (CC0).

use hashgrove::autolykos::{self, Puzzle};
use hashgrove::{Nonces, Target};

pub fn puzzle() -> Puzzle {
    Puzzle::at(614_400)
}

pub fn message() -> Vec<u8> {
    hex::decode("548c3e602a8f36f8f2738f5f643b02425038044d98543a51cabaa9785e7e864f").unwrap()
}

pub fn target() -> Target {
    Target::below(&autolykos::target(37_748_736).unwrap())
}

/// Has `find` search the first 2^15 nonces, whole and in two parts.
pub fn check_range(find: impl Fn(&Target, Nonces) -> Vec<u64>) {
    let [whole, low, high] = [0..0x8000, 0..0x3105, 0x3105..0x8000].map(|range| find(&target(), range.into()));
    assert_eq!(whole, [0x3105, 0x36e3, 0x37e5]);
    assert_eq!((low, high), (vec![], whole));
}
