//! The schemes that sort their pairs, against what the JavaScript libraries gave.

use std::sync::LazyLock;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::process::{BACKENDS, Folder};

static VECTORS: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("fixtures/openzeppelin.json")).unwrap());

fn leaf(i: usize) -> String {
    hex::encode(Sha256::digest(i.to_string()))
}

fn row(i: usize) -> String {
    format!("0x{},{}", &leaf(i)[..40], i as u128 * 10u128.pow(18))
}

fn lines(count: usize, line: fn(usize) -> String) -> String {
    (0..count).map(|i| line(i) + "\n").collect()
}

#[test]
fn roots_are_those_of_the_libraries() {
    let folder = Folder::new();
    for (key, flags, line) in [
        ("standard_roots", "openzeppelin", row as fn(_) -> _),
        ("sorted_pairs_roots", "sorted-pairs --input hex", leaf),
    ] {
        for (count, root) in VECTORS[key].as_object().unwrap() {
            for backend in BACKENDS {
                let ours = folder
                    .pipe(&format!("root - --scheme {flags} --backend {backend}"), lines(count.parse().unwrap(), line));
                assert_eq!(format!("0x{}", ours.silent()), *root, "{flags}, {count} leaves");
            }
        }
    }
    let digits = lines(5, |i| format!("0x{},{}", (i + 1).to_string().repeat(40), (i as u64 + 1) * 10u64.pow(18)));
    let root = folder.pipe("root - --scheme openzeppelin", digits);
    assert_eq!(root.ok(), "cd2bc7262ffb6d412e83324914e605c9fa1857d8a239effd5e62011a99055358");
    let root = folder.pipe("root - --scheme sorted-pairs --input lines", "a\nb\nc\nd\ne\n");
    assert_eq!(root.ok(), "1dd0d2a6ae466d665cb26e1a31f07c57ae5df7d2bc559cd5826d417be9141a5d");
    folder.run("root - --scheme openzeppelin").fails(2, "no leaves");
    folder.run("root - --scheme openzeppelin --hash sha256").fails(2, "keccak256 by definition");
    folder.run("root - --scheme sorted-pairs --hash rpo256").fails(2, "byte hash");
}

#[test]
fn each_proof_is_that_of_the_library_and_verifies() {
    for (key, scheme, kind, line) in [
        ("standard_proofs", "openzeppelin", "abi:address,uint256", row as fn(_) -> _),
        ("sorted_pairs_proofs", "sorted-pairs", "hex", leaf),
    ] {
        let theirs = VECTORS[key].as_array().unwrap();
        let folder = Folder::new().with("a", lines(theirs.len(), line));
        let flags = format!("--scheme {scheme} --input {kind}");
        let root = folder.run(&format!("root a {flags} --save tree"));
        let each = folder.run(&format!("prove a {flags} --each"));
        assert_eq!(each.silent().lines().count(), theirs.len());
        let from_saved = folder.run("prove --tree tree --each");
        let verify = format!("verify - {flags} --root {} --leaf-count {} --data data", root.ok(), theirs.len());
        for (i, ((ours, saved), theirs)) in each.ok().lines().zip(from_saved.ok().lines()).zip(theirs).enumerate() {
            let alone = folder.run(&format!("prove a {flags} --index {i}"));
            for (text, has_0x) in
                [(ours, scheme == "openzeppelin"), (saved, scheme == "openzeppelin"), (alone.ok(), false)]
            {
                let proof: Value = serde_json::from_str(text).unwrap();
                let nodes = if has_0x { theirs.to_string() } else { theirs.to_string().replace("0x", "") };
                assert_eq!((&proof["indices"], proof["nodes"].to_string()), (&json!([i]), nodes));
            }
            folder.write("data", line(i));
            folder.pipe(&verify, ours).silent();
            folder.write("data", line(i + 1));
            folder.pipe(&verify, ours).fails(1, "rejected");
        }
        folder.write("data", lines(4, line));
        folder.pipe(&verify, folder.run("prove --tree tree --index 0-3").ok()).ok();
    }
}

#[test]
fn an_airdrops_line_has_its_values_and_verify_checks_them() {
    let folder = Folder::new().with("a", format!("address,amount\n{}", lines(4100, row)));
    let root = folder.run("root a --scheme openzeppelin --backend cpu");
    let each = folder.run("prove a --scheme openzeppelin --each --backend cpu");
    let lines: Vec<Value> = each.ok().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.len(), 4100);
    for (i, line) in lines.iter().enumerate() {
        assert_eq!(line["values"], json!(Vec::from_iter(row(i).split(','))));
    }
    let verify = |flags: &str, line: &Value| {
        let arguments = format!("verify - --scheme openzeppelin --root 0x{} --leaf-count 4100 {flags}", root.ok());
        folder.pipe(&arguments, format!("{line:#}"))
    };
    let line = &lines[4099];
    assert!(verify("", line).silent().ends_with(&format!(" (address,uint256) {}", line["values"])));
    let json = verify("--json", line).json();
    assert_eq!((&json["values"], &json["types"], json.get("indices")), (&line["values"], &line["types"], None));
    for (key, value, code, cause) in [
        ("values", lines[0]["values"].clone(), 1, "not the row of its leaf"),
        ("values", json!([line["values"][0], "1"]), 1, "not the row of its leaf"),
        ("values", json!([line["values"][0]]), 2, "`values`"),
        ("types", json!(["address", "money"]), 2, "`values`"),
        ("types", Value::Null, 2, "only one of"),
    ] {
        let mut forged = line.clone();
        forged[key] = value;
        verify("", &forged).fails(code, cause);
    }
}

#[test]
fn dumps_are_those_of_the_library() {
    let table = r#"who,delta,flag,note,data,tag,small,pairs,words
        A,-32768,TRUE,"a, ""b"" é",0x,deadbeef,[],"[(A,1),(B,0x2)]","[x, ""y z""]"
        B,7,false," padded ",0x00ff,0x00000000,"[1,255]","[(B,0),(B,MAX)]",[]
        B,-0,False,,01,0x00000001,[0],"[(A,3),(A,4)]","[""a,b""]""#;
    let table =
        table.replace("MAX", &format!("0x{}", "f".repeat(64))).replace("B,", &format!("0x{},", "ab".repeat(20)));
    let folder = Folder::new().with("a", table.replace("A,", "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed,"));
    let dump = || serde_json::from_slice::<Value>(&folder.read("dump")).unwrap();
    let types = "address,int16,bool,string,bytes,bytes4,uint8[],(address,uint256)[2],string[]";
    folder.run(&format!("root a --scheme openzeppelin --input abi:{types} --dump dump")).ok();
    assert_eq!(dump(), VECTORS["standard_dump"]);
    let verify =
        format!("verify - --scheme openzeppelin --leaf-count 3 --root {}", dump()["tree"][0].as_str().unwrap());
    let each = folder.run(&format!("prove a --scheme openzeppelin --input abi:{types} --each"));
    let values = each.ok().lines().map(|line| folder.pipe(&format!("{verify} --json"), line).json()["values"].take());
    assert!(values.eq((0..3).map(|i| dump()["values"][i]["value"].take())));
    folder.write("dump", format!("{:#}", json!({"format": "standard-v1", "tree": []})));
    folder.pipe("root - --scheme openzeppelin --input hex --dump dump", [0, 1, 2, 1, 4].map(leaf).join("\n")).ok();
    assert_eq!(dump(), VECTORS["simple_dump"]);

    for (flags, cause) in [
        ("--scheme openzeppelin --dump dump", "line 2"),
        ("--dump dump", "only the openzeppelin"),
        ("--scheme openzeppelin --dump a", "replace the input"),
        ("--scheme openzeppelin --dump new --save ./new", "a file each"),
    ] {
        folder.run(&format!("root a {flags}")).fails(2, cause);
    }
    assert_eq!((folder.names(), dump()), (vec!["a".into(), "dump".into()], VECTORS["simple_dump"].clone()));
}
