//! `verify` says no more than a proof shows.

use bitcoin::consensus::serialize;
use bitcoin::{Amount, ScriptBuf, Transaction, TxIn, TxOut, Witness, absolute, transaction};
use serde_json::{Value, json};

use crate::process::{Folder, Outcome};

/// A folder with the input `list` and a `proof` of its leaf `index`, and a function that verifies that proof.
fn proved(rules: &str, input: &str, list: &str, index: u64) -> (Folder, impl Fn(&Folder, &str) -> Outcome + use<>) {
    let folder = Folder::new().with("list", list);
    folder.write("proof", folder.run(&format!("prove list {rules} {input} --index {index}")).ok());
    let verify = format!("verify proof {rules} --root {}", folder.run(&format!("root list {rules} {input}")).ok());
    (folder, move |folder: &Folder, flags: &str| folder.run(&format!("{verify} {flags}")))
}

fn edit_proof(folder: &Folder, edit: impl FnOnce(&mut Value)) {
    let mut proof = serde_json::from_slice(&folder.read("proof")).unwrap();
    edit(&mut proof);
    folder.write("proof", proof.to_string());
}

#[test]
fn a_plain_proof_of_format_1_verifies_once_its_scheme_is_named() {
    let fixture = include_str!("fixtures/plain-1.json");
    let (folder, verify) = proved("--scheme plain --hash sha256", "--input lines", "a\nb\nc\n", 2);
    assert_eq!(folder.read("proof"), fixture.trim().as_bytes());
    assert!(verify(&folder, "--leaf-count 3").silent().starts_with("2 2e7d2c03"));
    verify(&folder, "").fails(2, "--leaf-count");
    let root = "7075152d03a5cd92104887b476862778ec0c87be5c2fa1c0a90f87c49fad6eff";
    for count in ["", "--leaf-count 3"] {
        folder.run(&format!("verify proof --hash sha256 --root {root} {count}")).fails(1, "add --scheme plain");
    }
}

#[test]
fn a_longer_row_with_the_same_digest_does_not_verify() {
    for (hash, input, list, row, longer) in [
        ("poseidon2-babybear-16", "--input csv", "1,2,3\n4,5,6\n", "4,5,6", "4,5,6,0"),
        ("plonky3-keccak", "--input hex-lines", "010203\n040506\n", "040506", "04050600"),
    ] {
        for scheme in ["sealed", "plain", "plonky3"] {
            let (folder, verify) = proved(&format!("--scheme {scheme} --hash {hash}"), input, list, 1);
            let folder = folder.with("row", row).with("longer", longer);
            let verify = |flags: &str| verify(&folder, &format!("--leaf-count 2 {input} --data {flags}"));
            verify("row --width 3").silent();
            verify("row --width 4").fails(1, "rejected");
            verify("longer --width 3").fails(1, "width of 3");
            if scheme == "sealed" {
                verify("row").silent();
                verify("longer").fails(1, "width of 3");
            } else {
                verify("longer").fails(2, "--width");
            }
        }
    }
}

#[test]
fn a_sealed_poseidon2_proof_needs_its_data() {
    let (folder, verify) = proved("--hash poseidon2-goldilocks-8", "", "1,2\n3,4\n", 1);
    folder.write("row", "3,4");
    let leaf = verify(&folder, "--data row --input csv --json").json()["leaves"][0].as_str().unwrap().to_owned();
    folder.write("leaf", &leaf);
    for flags in ["", "--index 1", &format!("--leaf {leaf}"), "--data leaf --input hex"] {
        verify(&folder, flags).fails(2, "--data");
    }
    let (folder, verify) = proved("--hash poseidon2-goldilocks-8 --scheme plain", "", "1,2\n3,4\n", 1);
    verify(&folder, "--leaf-count 2").noted("to prove a row, give --data");
}

#[test]
fn two_nodes_do_not_pass_for_a_row_of_sorted_pairs() {
    let table = "--input abi:uint256,uint256";
    let folder = Folder::new().with("rows", "1,2\n3,4\n5,6\n");
    for command in ["root", "prove --index 0"] {
        let refused = folder.run(&format!("{command} rows --scheme sorted-pairs {table}"));
        refused.fails(2, "openzeppelin");
        refused.fails(2, "ready leaves");
    }
    let leaves = folder.run(&format!("batch rows --hash keccak256 {table}"));
    let (folder, verify) = proved("--scheme sorted-pairs", "--input hex", leaves.ok(), 2);
    edit_proof(&folder, |proof| {
        let inner_node = proof["nodes"].take();
        proof["nodes"] = std::mem::replace(&mut proof["leaves"], inner_node);
    });
    let mut pair: Vec<_> = leaves.ok().lines().take(2).collect();
    pair.sort();
    let folder =
        folder.with("row", format!("0x{},0x{}", pair[0], pair[1])).with("raw", hex::decode(pair.concat()).unwrap());
    verify(&folder, &format!("--leaf-count 3 --data row {table}")).fails(2, "openzeppelin");
    verify(&folder, "--leaf-count 3 --data raw").fails(2, "openzeppelin");
    assert!(verify(&folder, "--leaf-count 3").silent().ends_with("is a node of the tree, which may be no leaf"));
}

#[test]
fn the_sorted_schemes_neither_take_nor_report_an_index() {
    for scheme in ["sorted-pairs", "openzeppelin"] {
        let (folder, verify) = proved(&format!("--scheme {scheme}"), "--input lines", "a\nb\nc\n", 1);
        let folder = folder.with("row", "b").with("indices", "1");
        let verify = |flags: &str| verify(&folder, &format!("--leaf-count 3 {flags}"));
        for flags in ["--index 1", "--index 0-2 --data row --input lines", "--index-file indices"] {
            verify(flags).fails(2, "--index");
        }
        let leaf = verify("--data row --input lines").silent().to_owned();
        let json = verify("--data row --input lines --json").json();
        assert_eq!((&json["leaves"], json.get("indices")), (&json!([leaf]), None));
        assert!(verify(&format!("--leaf {leaf}")).silent().starts_with(&format!("{leaf} is a node")));
        let json = verify(&format!("--leaf {leaf} --json")).json();
        assert_eq!((&json["nodes"], json.get("leaves"), json.get("indices")), (&json!([leaf]), None, None));
    }
}

#[test]
fn bitcoin_has_no_fourth_of_three_transactions() {
    let (folder, verify) = proved("--scheme bitcoin", "--input lines", "a\nb\nc\n", 2);
    verify(&folder, "--leaf-count 3").silent();
    edit_proof(&folder, |proof| {
        proof["indices"] = json!([3]);
        proof["leaf_count"] = json!(4);
    });
    verify(&folder, "--leaf-count 4 --index 3").fails(1, "equals its sibling");
}

#[test]
fn a_txid_does_not_cover_the_witness() {
    let spending = |witness: &[&[u8]]| Transaction {
        version: transaction::Version::TWO,
        lock_time: absolute::LockTime::ZERO,
        input: vec![TxIn { witness: Witness::from_slice(witness), ..TxIn::default() }],
        output: vec![TxOut { value: Amount::ONE_SAT, script_pubkey: ScriptBuf::new() }],
    };
    let txid = spending(&[b"true"]).compute_txid();
    let (folder, verify) = proved("--scheme bitcoin", "", &format!("{txid}\n{:064}\n", 1), 0);
    folder.write("other", hex::encode(serialize(&spending(&[b"other"]))));
    folder.write("raw", serialize(&spending(&[b"true"])));
    folder.write("stripped", serialize(&spending(&[])));
    let verify = |flags: &str| verify(&folder, &format!("--leaf-count 2 --data {flags}"));
    assert_eq!(verify("other --input hex-lines").noted("does not cover"), format!("0 {txid}"));
    assert_eq!(verify("stripped --json").json()["witness_checked"], false);
    verify("raw").fails(2, "SegWit transaction with its witness");
}

#[test]
fn the_flags_of_an_input_need_data() {
    let (folder, verify) = proved("--hash rpo256", "", "1,2\n", 0);
    verify(&folder, "").silent();
    for flags in ["--input csv", "--encoding canonical", "--skip-lines 1", "--width 2"] {
        verify(&folder, flags).fails(2, "--data");
    }
}

#[test]
fn a_huge_file_of_data_is_refused_before_it_is_read() {
    let (folder, verify) = proved("", "", "a", 0);
    std::fs::File::create(folder.path("huge")).unwrap().set_len(1 << 40).unwrap();
    verify(&folder, "--data huge").fails(2, "at most");
    verify(&folder, "--data huge --input blocks:2^20").fails(2, "too long");
    verify(&folder, "--data /dev/zero --input blocks:2^20").fails(2, "too long");
}
