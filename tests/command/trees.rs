//! `root`, `prove` and `verify`.

use bitcoin::hashes::Hash as _;
use bitcoin::{Txid, merkle_tree};
use sha2::{Digest, Sha256};

use crate::common::{pat, random_bytes};
use crate::process::{BACKENDS, Folder};

fn sha256(bytes: &[u8]) -> Vec<u8> {
    Sha256::digest(bytes).to_vec()
}

fn plain_root(mut level: Vec<Vec<u8>>) -> String {
    while level.len() > 1 {
        level =
            level.chunks(2).map(|pair| if let [odd] = pair { odd.clone() } else { sha256(&pair.concat()) }).collect();
    }
    hex::encode(&level[0])
}

#[test]
fn every_way_to_give_the_leaves_gives_one_root() {
    let data = random_bytes(3, (1 << 20) + 1500);
    let leaves: Vec<_> = data.chunks(1024).map(sha256).collect();
    let in_hex =
        |items: &mut dyn Iterator<Item = &[u8]>| items.map(|item| hex::encode(item) + "\n").collect::<String>();
    let folder = Folder::new().with("blocks:1024", &data).with("digests", leaves.concat());
    folder.write("hex-lines", in_hex(&mut data.chunks(1024)));
    folder.write("hex", in_hex(&mut leaves.iter().map(Vec::as_slice)));
    let root = plain_root(leaves);
    for kind in folder.names() {
        let flags = format!("--hash sha256 --input {kind}");
        for backend in BACKENDS {
            assert_eq!(folder.run(&format!("root {kind} {flags} --backend {backend}")).ok(), root);
        }
        assert_eq!(folder.pipe(&format!("root - {flags} --max-memory 2^12"), folder.read(&kind)).ok(), root);
    }
    for backend in BACKENDS {
        let json = folder.run(&format!("root blocks:1024 --hash sha256 --json --backend {backend}")).json();
        assert!(json["root"] == root && json["leaf_count"] == 1026 && json["backend"] == *backend, "{json}");
    }
}

#[test]
fn each_scheme_has_its_default_input() {
    let folder = Folder::new();
    let root = |flags: &str, input: &[u8]| folder.pipe(&format!("root - --scheme {flags}"), input).ok().to_owned();
    assert!(root("RFC_6962", b"a\nb\nc\nd\ne\n").starts_with("fe14a5426fbd70c0fa73f52342afed0d"));
    assert_eq!(root("rfc6962", b""), hex::encode(sha256(b"")));

    let txids = [b"a", b"b", b"c"].map(|raw| Txid::hash(raw));
    let expected = merkle_tree::calculate_root(txids.into_iter()).unwrap().to_string();
    assert_eq!(root("bitcoin", txids.map(|txid| format!("{txid}\n")).concat().as_bytes()), expected);
    assert_eq!(root("bitcoin --input digests", &txids.map(Txid::to_byte_array).concat()), expected);
    assert_eq!(root("bitcoin --input lines", b"a\nb\nc"), expected);
    let mutated = folder.pipe("root - --scheme bitcoin --input lines", "a\nb\nc\nc");
    assert!(mutated.ok() == expected && mutated.stderr.contains("repeats its tail"));

    let list = tree_hash::mix_in_length(&tree_hash::merkle_root(&pat(96), 16), 12);
    assert_eq!(root("ssz --limit 2^4 --mix-in-length 12", &pat(96)), hex::encode(list));

    let file = pat(40_000);
    assert_eq!(root("bittorrent-v2", &file), plain_root(file.chunks(16384).map(sha256).chain([vec![0; 32]]).collect()));

    for (flags, cause) in [
        ("plain", "no leaves"),
        ("bitcoin", "no leaves"),
        ("bittorrent-v2", "no leaves"),
        ("rfc6962 --hash blake3", "by definition"),
        ("ssz --input lines", "ready chunks"),
        ("plain --limit 4", "only the ssz"),
        ("patricia", "choose from"),
    ] {
        folder.run(&format!("root - --scheme {flags}")).fails(2, cause);
    }
}

#[test]
fn proofs_from_files_pipes_and_saved_trees_are_the_same_and_verify() {
    let folder = Folder::new().with("a", (1..=7).map(|i| format!("{i:064}\n")).collect::<String>());
    for rules in
        ["", "--hash rpo256", "--scheme rfc6962", "--scheme bitcoin", "--scheme ssz --limit 32 --mix-in-length 7"]
    {
        let root = folder.run(&format!("root a --input hex {rules} --save tree"));
        let proof = folder.run("prove --tree tree --index 6,0x2,2");
        for backend in BACKENDS {
            let prove = format!("prove - --input hex {rules} --index 2,6 --backend {backend}");
            assert_eq!(folder.pipe(&prove, folder.read("a")).ok(), proof.ok());
        }
        let verify = format!("verify - --root {} --leaf-count 7 {rules} --index 6,2", root.ok());
        let proved = folder.pipe(&format!("{verify} --leaf {:064},{:064}", 7, 3), proof.ok());
        assert_eq!(proved.ok(), format!("2 {:064}\n6 {:064}", 3, 7));
    }
    folder.run("prove --tree tree --index 7").fails(2, "7");
    folder.run("prove a --input hex --index 7").fails(2, "7");
    folder.run("prove --tree tree --index 0 --hash sha1").fails(2, "ssz tree of sha256");
    folder.run("prove --tree a --index 0").fails(2, "tree");
}

#[test]
fn the_verifier_trusts_only_its_arguments() {
    let data = pat(5000);
    let folder = Folder::new().with("a", &data).with("one", &data[1024..2048]).with("two", &data[1024..3072]);
    let root = folder.run("root a").ok().to_owned();
    folder.write("proof", folder.run("prove a --index 1").ok());
    folder.write("both", folder.run("prove a --index 1,2").ok());
    let verify = |flags: &str| folder.run(&format!("verify --root {root} {flags}"));
    let leaf = blake3::hash(&data[1024..2048]);
    for flags in ["", "--index 1", "--data one", "--data one --input blocks:1024", &format!("--leaf {leaf}")] {
        assert_eq!(verify(&format!("proof --leaf-count 5 {flags} --device 999")).ok(), format!("1 {leaf}"));
    }
    assert_eq!(
        verify("both --leaf-count 5 --index 1,2 --data two --json").json()["indices"],
        serde_json::json!([1, 2])
    );
    for flags in [
        "proof --leaf-count 6",
        "proof --leaf-count 0",
        "proof --leaf-count 0xffffffffffffffff",
        "proof --leaf-count 5 --hash sha256",
        "proof --leaf-count 5 --index 2",
        "proof --leaf-count 5 --data two",
        "both --leaf-count 5 --data one",
        "both --leaf-count 5 --index 2,1 --data two",
        &format!("proof --leaf-count 5 --leaf {root}"),
    ] {
        verify(flags).fails(1, "rejected");
    }
    folder.run(&format!("verify proof --leaf-count 5 --root {leaf}")).fails(1, "rejected");
    folder.run("verify proof --leaf-count 5 --root abcd").fails(2, "--root");
    verify("a --leaf-count 5").fails(2, "not a proof");
    verify("/dev/zero --leaf-count 5").fails(2, "limit");
}
