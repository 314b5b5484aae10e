//! The proofs of transparency logs, consistency proofs, and the ways to choose leaves.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ct_merkle::mem_backed_tree::MemoryBackedTree;
use serde_json::{Value, json};

use crate::inputs::saved_forms;
use crate::process::Folder;

const ROOT: &str = "NmQuc8JUCrEh46a/lUWwokmCzYMOsT080Z3jzmwCHsE=";
const SIBLING: &str = "sTeYX/SE+2ANuTEHx3sDZcgNePW0Kd7Q/Zc2HQd5mes=";

#[test]
fn audit_paths_of_other_programs_verify() {
    let folder = Folder::new().with("c", "c").with("b", "b");
    let in_hex = hex::encode(STANDARD.decode(SIBLING).unwrap());
    let verify =
        |flags: &str, json: &[u8]| folder.pipe(&format!("verify - --leaf-count 3 --root {ROOT} {flags}"), json);
    let rekor = json!({"logIndex": 2, "hashes": [in_hex], "treeSize": 3, "rootHash": "00"});
    let ours = folder.pipe("prove - --scheme rfc6962 --index 2", "a\nb\nc").json();
    let transparency = json!({"leaf_index": 2, "audit_path": [SIBLING]});
    for proof in [
        &transparency,
        &rekor,
        &json!({"24296fb": {"logIndex": 9000, "verification": {"inclusionProof": rekor}}}),
        &json!({"tlogEntries": [{"inclusionProof": {"logIndex": "2", "treeSize": "3", "hashes": [SIBLING]}}]}),
        &ours,
    ] {
        // A no-break space is not JSON.
        for form in saved_forms(&format!("{proof:#}\n")).into_iter().filter(|form| !form.contains(&0xa0)) {
            assert!(verify("--scheme rfc6962 --data c", &form).silent().starts_with("2 597fcb31"));
        }
        for flags in ["--data b", "--data c --index 1"] {
            verify(&format!("--scheme rfc6962 {flags}"), proof.to_string().as_bytes()).fails(1, "rejected");
        }
    }
    for (flags, proof, code, cause) in [
        ("--scheme rfc6962", transparency.clone(), 2, "--data or --leaf"),
        ("--data c", transparency.clone(), 2, "--scheme rfc6962"),
        ("--scheme rfc6962 --data c", json!([transparency, rekor]), 2, "2 proofs"),
        ("--scheme rfc6962 --data c", json!({"leaf_index": -2, "audit_path": []}), 2, "whole number"),
        ("--scheme rfc6962 --data c", json!({"leaf_index": 2, "audit_path": ["?"]}), 2, "entry 0"),
        ("--scheme rfc6962 --data c", json!({"leaf_index": 2, "audit_path": null}), 1, "run out"),
        ("--scheme rfc6962 --data c", json!({"logIndex": 2, "hashes": [SIBLING], "treeSize": 4}), 1, "4 leaves"),
        ("--scheme rfc6962 --data c", json!({"leaf_index": 2, "audit_path": [], "x": "x".repeat(4 << 20)}), 2, "limit"),
    ] {
        verify(flags, proof.to_string().as_bytes()).fails(code, cause);
    }
}

#[test]
fn consistency_proofs_are_those_of_ct_merkle() {
    let folder = Folder::new().with("log", "a\nb\nc\nd\ne\nf\ng\n");
    let mut theirs = MemoryBackedTree::<sha2::Sha256, _>::new();
    let roots = b"abcdefg".map(|entry| {
        theirs.push([entry]);
        hex::encode(theirs.root().as_bytes())
    });
    folder.run("root log --scheme rfc6962 --save tree").ok();
    let verify = |old: usize, root: usize, proof: &Value| {
        let flags = format!("--root {} --leaf-count 7 --since {old} --old-root {}", roots[6], roots[root - 1]);
        folder.pipe(&format!("verify - --scheme rfc6962 {flags}"), proof.to_string())
    };
    for old in 1..=7 {
        let proof = folder.run(&format!("prove log --scheme rfc6962 --since {old}")).json();
        assert_eq!(folder.run(&format!("prove --tree tree --since {old}")).json(), proof);
        let nodes: Vec<_> = theirs.prove_consistency(7 - old).as_bytes().chunks(32).map(<[u8]>::to_vec).collect();
        assert_eq!(proof["nodes"], json!(nodes.iter().map(hex::encode).collect::<Vec<_>>()));
        let transparency = json!({"consistency": nodes.iter().map(|node| STANDARD.encode(node)).collect::<Vec<_>>()});
        for proof in [&proof, &transparency, &json!({"rootHash": roots[6], "hashes": proof["nodes"]})] {
            assert!(verify(old, old, proof).silent().starts_with("OK"));
            verify(old, old % 7 + 1, proof).fails(1, "rejected");
            verify(old % 7 + 1, old, proof).fails(1, "rejected");
        }
    }
    verify(3, 3, &folder.run("prove --tree tree --index 2").json()).fails(2, "not a consistency proof");
    for (flags, cause) in [
        ("--scheme rfc6962 --since 8", "cannot extend"),
        ("--scheme rfc6962 --since 0", "nothing"),
        ("--since 1", "rfc6962"),
    ] {
        folder.run(&format!("prove log {flags}")).fails(2, cause);
    }
}

#[test]
fn a_consistency_proof_of_format_1_still_verifies() {
    let proof = include_str!("fixtures/consistency-1.json");
    let flags = format!(
        "--since 3 --old-root {ROOT} --leaf-count 5 --root fe14a5426fbd70c0fa73f52342afed0da0bd23c4838662ccf6b88a3070ead97b"
    );
    Folder::new().pipe(&format!("verify - --scheme rfc6962 {flags}"), proof).ok();
    Folder::new()
        .pipe(&format!("verify - --scheme rfc6962 {flags}"), proof.replace(":1,", ":2,"))
        .fails(2, "format is 2");
}

#[test]
fn ranges_and_files_choose_the_same_leaves() {
    let folder = Folder::new().with("a", vec![7; 30_000]);
    let prove = |flags: &str| folder.run(&format!("prove a --input blocks:1 --backend cpu {flags}"));
    let expected = prove("--index 2,5,6,7,16");
    assert_eq!(prove("--index 5-7,2^4 --index 2-2").ok(), expected.ok());
    for form in saved_forms("2\n5-7, 0x10\n") {
        folder.write("indices", form);
        assert_eq!(prove("--index-file indices").ok(), expected.ok());
    }
    folder.write("indices", (0..20_000).map(|i| format!("{i}\n")).collect::<String>());
    let proof = prove("--index-file indices");
    let root = folder.run("root a --input blocks:1 --backend cpu");
    let verify =
        |flags: &str| folder.pipe(&format!("verify - --root {} --leaf-count 30000 {flags}", root.ok()), proof.ok());
    assert_eq!(verify("--index 0-19999").ok(), verify("--index-file indices").ok());
    verify("--index 0-19998").fails(1, "rejected");
    for (flags, cause) in [
        ("--index 7-5", "backwards"),
        ("--index 0-2^63", "at most"),
        ("--index 5-", "whole number"),
        ("--each --index 1", "cannot be used"),
    ] {
        prove(flags).fails(2, cause);
    }
    for (text, cause) in [("1\nindex\n", "line 2"), ("\n", "no index"), ("1.5", "whole number")] {
        folder.write("indices", text);
        prove("--index-file indices").fails(2, cause);
    }
}

#[test]
fn an_index_past_the_end_is_refused_before_hashing() {
    let folder = Folder::new();
    std::fs::File::create(folder.path("a")).unwrap().set_len(1 << 40).unwrap();
    folder.run("prove a --index 2^30").fails(2, "no leaf 1073741824");
}
