//! The test header of Ergo's `AutolykosPowSchemeSpec` (CC0), and a made-up one.

use hashgrove::autolykos::{self, Puzzle};
use hashgrove::{Nonces, Target};
use serde_json::{Value, json};

pub fn puzzle() -> Puzzle {
    Puzzle::at(614_400)
}

pub fn message() -> Vec<u8> {
    hex::decode("548c3e602a8f36f8f2738f5f643b02425038044d98543a51cabaa9785e7e864f").unwrap()
}

pub fn target() -> Target {
    Target::below(&autolykos::target(37_748_736).unwrap())
}

/// A made-up header of difficulty 1.
pub fn easy_header() -> Value {
    json!({
        "version": 3, "height": 300, "timestamp": 128, "nBits": 0x0101_0000, "votes": "050607", "unparsedBytes": "aabb",
        "parentId": "01".repeat(32), "adProofsRoot": "02".repeat(32), "transactionsRoot": "03".repeat(32),
        "stateRoot": "04".repeat(33), "extensionHash": "08".repeat(32),
        "powSolutions": { "pk": "09".repeat(33), "n": "0000000000000102", "d": 1.2e93 },
    })
}

/// Has `find` search the first 2^15 nonces, whole and in two parts.
pub fn check_range(find: impl Fn(&Target, Nonces) -> Vec<u64>) {
    let [whole, low, high] = [0..0x8000, 0..0x3105, 0x3105..0x8000].map(|range| find(&target(), range.into()));
    assert_eq!(whole, [0x3105, 0x36e3, 0x37e5]);
    assert_eq!((low, high), (vec![], whole));
}
