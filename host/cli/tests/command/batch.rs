//! `batch`, against the hashes' own crates.

use sha2::{Digest, Sha256};
use winter_crypto::hashers::Rp64_256;
use winter_crypto::{Digest as _, ElementHasher};
use winter_math::fields::f64::BaseElement;

use crate::process::{BACKENDS, Folder};
use common::random_bytes;

fn sha256_lines<'a>(messages: impl IntoIterator<Item = &'a [u8]>) -> String {
    messages.into_iter().map(|message| hex::encode(Sha256::digest(message))).collect::<Vec<_>>().join("\n")
}

#[test]
fn blocks_from_small_files_large_files_and_pipes() {
    let folder = Folder::new();
    let data = random_bytes(2, (2 << 20) + 3);
    for (len, block) in [(0, 64), (1, 64), (640, 64), (1 << 20, 4096), (data.len(), 1000), (data.len(), (1 << 20) + 1)]
    {
        let expected = sha256_lines(data[..len].chunks(block));
        let flags = format!("--hash sha256 --input blocks:{block}");
        folder.write("a", &data[..len]);
        for backend in BACKENDS {
            assert_eq!(folder.run(&format!("batch a {flags} --backend {backend}")).ok(), expected);
        }
        assert_eq!(folder.pipe(&format!("batch - {flags}"), &data[..len]).ok(), expected);
    }
}

#[test]
fn lines_and_hex_lines() {
    let folder = Folder::new();
    let expected = sha256_lines([&b"ab"[..], b"", b"c"]);
    for backend in BACKENDS {
        let run = |kind, text| folder.pipe(&format!("batch - --hash sha256 --input {kind} --backend {backend}"), text);
        assert_eq!(run("lines", "ab\n\nc\n").ok(), expected);
        assert_eq!(run("hex-lines", "6162\n0x\n0x63").ok(), expected);
        assert_eq!(run("entries", "\0\x02ab\0\0\0\x01c").ok(), expected);
    }
    let json = folder.pipe("batch - --hash sha256 --input lines --json", "ab\n\nc").json();
    assert_eq!((&json["count"], &json["digests"]), (&3.into(), &expected.lines().collect()));
    assert_eq!(folder.run("batch - --json").json()["digests"], serde_json::json!([]));
}

#[test]
fn csv_and_rows_of_field_elements() {
    let digest = |row: [u64; 3]| hex::encode(Rp64_256::hash_elements(&row.map(BaseElement::new)).as_bytes());
    let folder = Folder::new();
    let expected = [digest([1, 2, 3]), digest([4, 5, 6])].join("\n");
    let csv = folder.pipe("batch - --hash rp64-256", "Trace\na,b,c\n1,2,3\n4,5,6\n");
    assert_eq!(csv.ok(), expected);
    assert!(csv.stderr.contains("skipped line 2 as a title or header: \"a,b,c\""), "{csv:?}");
    let rows: Vec<u8> = (1..=6u64).flat_map(u64::to_le_bytes).collect();
    assert_eq!(folder.pipe("batch - --hash rp64-256 --input rows:3 --encoding canonical", rows).ok(), expected);
}

#[test]
fn a_hash_with_no_padding_takes_messages_of_one_length() {
    let folder = Folder::new();
    let run = |arguments: &str, text: &str| folder.pipe(&format!("batch - --hash {arguments}"), text);
    assert_eq!(run("plonky3-keccak --input hex-lines", "6100\n6200\n").ok().lines().count(), 2);
    run("plonky3-keccak --input hex-lines", "61\n62\n6100\n").fails(2, "message 2 is not as long");
    run("plonky3-keccak --input blocks:2", "abc").fails(2, "message 1 is not as long");
}

#[test]
fn a_keyed_batch() {
    let expected = blake2b_simd::Params::new().hash_length(20).key(b"k").hash(b"abc").to_hex();
    let folder = Folder::new().with("key", "k");
    assert_eq!(folder.pipe("batch - --hash blake2b-512 --length 20 --key-file key", "abc").ok(), expected.as_str());
}
