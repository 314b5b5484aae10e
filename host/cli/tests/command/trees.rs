//! `root`, `prove` and `verify`.

use bitcoin::hashes::Hash as _;
use bitcoin::{Txid, merkle_tree};
use sha2::{Digest, Sha256};

use crate::process::{BACKENDS, Folder};
use common::{pat, random_bytes};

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
    let top = plain_root(leaves);
    assert_eq!(folder.run("root hex --hash sha256 --input hex --scheme plain").ok(), top);
    let root = hex::encode(sha256(&[&hex::decode(top).unwrap()[..], &1026u64.to_le_bytes(), &[0; 8]].concat()));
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
fn the_default_root_is_sealed() {
    let folder = Folder::new();
    for (flags, input, start) in [
        ("--input lines", "a\nb\nc\n", "9acd1f63466bfdc7e1c0fee63e7a2a86"),
        ("--input lines --hash sha256", "a\nb\nc\n", "affa82a793f91332ac06b8085f6aa00e"),
        ("--hash rp64-256", "1,2\n3,4\n5,6\n", "3fdc91bd9c4ab29d9cb22298aa8e2499"),
        ("--hash poseidon2-babybear-16", "1,2\n3,4\n5,6\n", "ed1819217e0bab671c640865d1c4ab20"),
    ] {
        assert_eq!(&folder.pipe(&format!("root - {flags}"), input).silent()[..32], start);
    }
    folder.write("a", pat(2048));
    folder.write("b", hex::decode(folder.run("batch a").ok().replace('\n', "")).unwrap());
    assert_eq!(folder.run("root a --scheme plain").ok(), folder.run("root b --scheme plain").ok());
    assert_ne!(folder.run("root a").ok(), folder.run("root b").ok());
    folder.pipe("root - --hash plonky3-keccak", pat(1025)).fails(2, "one length");
    folder.pipe("root - --hash poseidon2-koalabear-24 --input digests", [0; 64]).fails(2, "no ready leaves");
}

#[test]
fn a_list_that_its_format_does_not_have_gives_no_root() {
    let folder = Folder::new();
    for (flags, input, cause) in [
        ("bittorrent-v2 --input digests", pat(96), "--piece-length"),
        ("ssz --limit 4 --mix-in-length 1000", pat(32), "does not fill"),
        ("ssz --limit 4 --mix-in-length 2", pat(96), "does not fill"),
        ("ssz --limit 4 --mix-in-length 255", vec![0xff; 32], "end marker"),
        ("ssz --mix-in-length 4", pat(32), "--limit"),
    ] {
        folder.pipe(&format!("root - --save tree --scheme {flags}"), &input).fails(2, cause);
        folder.pipe(&format!("prove - --index 0 --scheme {flags}"), &input).fails(2, cause);
    }
    assert!(folder.names().is_empty());
    let file = pat(40_000);
    let blocks: Vec<_> = file.chunks(16384).flat_map(sha256).collect();
    let from_blocks = folder.pipe("root - --scheme bittorrent-v2 --input digests --piece-length 16384", blocks);
    assert_eq!(from_blocks.silent(), folder.pipe("root - --scheme bittorrent-v2", file).ok());
}

#[test]
fn the_json_records_how_the_file_was_read() {
    let json = Folder::new().pipe("root - --hash rp64-256 --encoding montgomery --json", "a,b\n1,2\n").json();
    assert_eq!((&json["scheme"], &json["encoding"]), (&"sealed".into(), &"montgomery".into()));
    assert_eq!(json["skipped_lines"], serde_json::json!([{"line": 1, "text": "a,b"}]));
}

#[test]
fn the_most_leaves_that_can_be_chosen_fit_in_a_proof() {
    let folder = Folder::new();
    std::fs::File::create(folder.path("huge")).unwrap().set_len(1 << 40).unwrap();
    for (flags, most) in [("", 1 << 19), ("--hash sha512", 1 << 18), ("--scheme openzeppelin", 1 << 15)] {
        let refused = folder.run(&format!("prove huge --input blocks:1 {flags} --index 0-{most}"));
        refused.fails(2, &format!("at most {most}"));
    }
    let proof = folder.pipe("prove - --input blocks:1 --backend cpu --index 0-524287", pat(600_000));
    assert!(proof.ok().contains(",524287],"));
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
    for mutated in ["a\nb\nc\nc", "a\na\nb"] {
        folder.pipe("root - --scheme bitcoin --input lines", mutated).fails(2, "mutated");
        folder.pipe("prove - --scheme bitcoin --input lines --index 0", mutated).fails(2, "mutated");
    }

    let list = tree_hash::mix_in_length(&tree_hash::merkle_root(&pat(96), 16), 12);
    assert_eq!(root("ssz --limit 2^4 --mix-in-length 12", &pat(96)), hex::encode(list));

    let file = pat(40_000);
    assert_eq!(root("bittorrent-v2", &file), plain_root(file.chunks(16384).map(sha256).chain([vec![0; 32]]).collect()));

    for (flags, cause) in [
        ("sealed", "no leaves"),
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
    for rules in [
        "",
        "--scheme plain",
        "--hash rpo256",
        "--scheme rfc6962",
        "--scheme bitcoin",
        "--scheme ssz --limit 32 --mix-in-length 7",
    ] {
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
    assert_eq!(verify("proof --json").json()["leaf_count"], 5);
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
        "proof --data /dev/null --input lines",
        "proof --data one --width 1000",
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
