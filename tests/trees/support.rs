//! What the tests of trees share.

use std::fmt::Debug;
use std::ops::Range;
use std::process::Command;
use std::{env, thread};

use hashgrove::{Device, Digest, Error, Hash, Messages, Result, Scheme, Tree, Verifier};
use proptest::prelude::{Just, Strategy};
use proptest::sample::select;

pub use common::{assert_invalid, seeded};
use common::{random_bytes, random_elements};

/// Every scheme over SHA-256, and SSZ in each of its forms, for `count` ready leaves. The limits leave room for 1000.
pub fn schemes(count: u64) -> Vec<Scheme> {
    vec![
        Scheme::sealed(Hash::SHA256),
        Scheme::plain(Hash::SHA256),
        Scheme::plonky3(Hash::SHA256),
        Scheme::RFC6962,
        Scheme::BITCOIN,
        Scheme::SSZ,
        Scheme::SSZ.with_limit(1000).unwrap(),
        Scheme::SSZ.with_limit(1 << 40).unwrap().with_length(4 * count).unwrap(),
        Scheme::BITTORRENT_V2.with_piece_length(16 << 10).unwrap(),
    ]
}

/// [`schemes`], plus schemes with short, long and field digests.
pub fn varied_schemes(count: u64) -> Vec<Scheme> {
    let others = [Hash::SHA1.into(), Scheme::sealed(Hash::SHA512), Scheme::plonky3(Hash::POSEIDON2_BABYBEAR_16)];
    schemes(count).into_iter().chain(others).collect()
}

/// One of the [`varied_schemes`], and the leaf count that it is for.
pub fn scheme_and_count(counts: Range<u64>) -> impl Strategy<Value = (Scheme, u64)> {
    counts.prop_flat_map(|count| (select(varied_schemes(count)), Just(count)))
}

/// `count` ready leaves, back to back.
pub fn leaves(scheme: &Scheme, seed: u64, count: u64) -> Vec<u8> {
    let len = count as usize * scheme.hash().digest_len();
    match scheme.hash().field() {
        Some(field) => random_elements(field, seed, len / field.element_len()),
        None => random_bytes(seed, len),
    }
}

/// The tree that has one letter for each message.
pub fn letters(device: &Device, scheme: impl Into<Scheme>, text: &str) -> Tree {
    device.commit(scheme, Messages::fixed(text.as_bytes(), 1)).unwrap()
}

/// The sealed Poseidon2 tree of the rows `1,2`, `3,4` and `5,6`, which the fixtures of sealed formats hold.
pub fn sealed_rows() -> Tree {
    let rows = Messages::fixed(&[1u32, 2, 3, 4, 5, 6], 8);
    Device::cpu().commit(Scheme::sealed(Hash::POSEIDON2_BABYBEAR_16), rows).unwrap()
}

pub fn verifier(tree: &Tree) -> Verifier {
    Verifier::new(tree.scheme(), tree.root(), tree.leaf_count()).unwrap()
}

pub fn digest(bytes: impl AsRef<[u8]>) -> Digest {
    Digest::from_bytes(bytes.as_ref()).unwrap()
}

pub fn joined(digests: &[Digest]) -> Vec<u8> {
    digests.iter().flat_map(Digest::as_bytes).copied().collect()
}

/// `digest` with one bit changed.
pub fn flipped(original: Digest, bit: usize) -> Digest {
    let mut bytes = original.as_bytes().to_vec();
    bytes[bit / 8 % original.as_bytes().len()] ^= 1 << (bit % 8);
    digest(bytes)
}

pub fn from_hex(value: &serde_json::Value) -> Digest {
    value.as_str().unwrap().parse().unwrap()
}

pub fn all_from_hex(values: &serde_json::Value) -> Vec<Digest> {
    values.as_array().unwrap().iter().map(from_hex).collect()
}

#[track_caller]
pub fn assert_rejected(result: Result<()>) {
    assert!(matches!(result, Err(Error::Rejected(_))), "{result:?}");
}

#[track_caller]
pub fn assert_malformed(result: Result<impl Debug>, words: &str) {
    assert!(matches!(&result, Err(Error::Malformed(message)) if message.contains(words)), "{result:?}");
}

/// Runs the calling test alone in a process of its own, which the shell line `setup` prepares.
pub fn in_own_process(setup: &str, test: impl FnOnce()) {
    const MARK: &str = "HASHGROVE_TEST_IS_ALONE";
    if env::var_os(MARK).is_some() {
        return test();
    }
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("{setup}\nexec \"$@\"")).arg("sh").arg(env::current_exe().unwrap());
    let output = shell.args(["--exact", thread::current().name().unwrap()]).env(MARK, "1").output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("1 passed"), "{report}{}", String::from_utf8_lossy(&output.stderr));
}
