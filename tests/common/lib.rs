//! What the integration tests share: the devices to test, seeded input, and the public vectors.

pub mod crates;
pub mod ergo;
pub mod fillers;
pub mod matrices;
pub mod programs;
pub mod transforms;

use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use hashgrove::{Device, Error, Field, Hash, Result};
use proptest::test_runner::{Config, RngSeed};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};

/// The CPU, and then GPU 0 under the `cuda` feature: the mock driver's, or a real one.
///
/// Tests share these devices, and so their statistics. Open another to read those.
pub fn devices() -> Vec<Device> {
    static DEVICES: LazyLock<Vec<Device>> = LazyLock::new(|| match Device::cuda(0) {
        Ok(gpu) => vec![Device::cpu(), gpu],
        Err(Error::NoGpu(reason)) if reason.contains("this build has no CUDA back end") => vec![Device::cpu()],
        Err(error) => panic!("tests with `cuda` need a GPU, or `scripts/with-mock`: {error}"),
    });
    DEVICES.clone()
}

pub fn byte_hashes() -> impl Iterator<Item = Hash> {
    Hash::all().filter(|hash| hash.field().is_none())
}

/// `len` bytes, of which byte `i` is `i mod 251`.
pub fn pat(len: usize) -> Vec<u8> {
    let mut bytes = (0..251).collect::<Vec<u8>>().repeat(len.div_ceil(251));
    bytes.truncate(len);
    bytes
}

/// `len` bytes that depend on `seed` alone.
pub fn random_bytes(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    Xoshiro256PlusPlus::seed_from_u64(seed).fill_bytes(&mut bytes);
    bytes
}

/// `count` canonical little-endian elements that depend on `seed` alone.
pub fn random_elements(field: Field, seed: u64, count: usize) -> Vec<u8> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let len = field.element_len();
    (0..count).flat_map(|_| rng.random_range(0..field.modulus()).to_le_bytes().into_iter().take(len)).collect()
}

#[track_caller]
pub fn assert_invalid<T: Debug>(result: Result<T>, words: &str) {
    match result {
        Err(Error::Invalid(message)) => assert!(message.contains(words), "{message:?} lacks {words:?}"),
        other => panic!("expected an error about {words:?}, found {other:?}"),
    }
}

/// A file of public vectors, named with or without `.json`. They are not in the repository:
/// `HASHGROVE_VECTORS` names their folder.
pub fn vectors(name: &str) -> serde_json::Value {
    let folder = env::var_os("HASHGROVE_VECTORS").map(PathBuf::from);
    let path = folder.expect("set HASHGROVE_VECTORS to the folder of public vectors").join(name).with_extension("json");
    let text = fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    serde_json::from_str(&text).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The settings of a property test that tries the same `cases` on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(6962), failure_persistence: None, ..Config::default() }
}
