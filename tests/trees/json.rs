//! Proofs as JSON.

use std::io;

use hashgrove::{Device, Error, Hash, Part, Proof, Scheme};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use crate::support::*;

fn sample() -> Value {
    serde_json::from_str(include_str!("fixtures/proof-1.json")).unwrap()
}

fn read_with(key: &str, value: Value) -> hashgrove::Result<Proof> {
    let mut document = sample();
    document[key] = value;
    Proof::read_json(document.to_string().as_bytes())
}

#[test]
fn a_proof_of_format_1_is_written_and_read_for_good() {
    let tree = letters(&Device::cpu(), Scheme::BITCOIN, "abcde");
    let proof = tree.open(&[4, 1]).unwrap();
    let text = include_str!("fixtures/proof-1.json");
    assert_eq!(serde_json::from_str::<Value>(&proof.to_json().unwrap()).unwrap(), sample());
    assert_eq!(Proof::read_json(text.as_bytes()).unwrap(), proof);
    assert_eq!(Proof::read_json(format!("\u{feff}{}", text.replace('\n', "\r\n")).as_bytes()).unwrap(), proof);
    let upper: Vec<_> =
        all_from_hex(&sample()["leaves"]).iter().map(|leaf| format!("0x{leaf}").to_uppercase()).collect();
    assert_eq!(read_with("leaves", json!(upper)).unwrap(), proof);
    assert_eq!(read_with("comment", json!({"unknown": ["key"]})).unwrap(), proof);
}

#[test]
fn a_sealed_proof_has_format_2_and_a_width() {
    let text = include_str!("fixtures/proof-2.json");
    let proof = sealed_rows().open(&[2]).unwrap();
    assert_eq!(proof.to_json().unwrap(), text.trim());
    assert_eq!(Proof::read_json(text.as_bytes()).unwrap(), proof);
    assert_eq!(proof.width(), 2);
    assert_malformed(Proof::read_json(text.replace(r#""width":2,"#, "").as_bytes()), "width");
    assert_eq!(read_with("width", json!("an unknown key in format 1")).unwrap().width(), 0);
}

#[test]
fn a_part_of_format_1_is_written_and_read_for_good() {
    let text = include_str!("fixtures/part-1.json");
    let part = sealed_rows().part().unwrap();
    assert_eq!(part.to_json().unwrap(), text.trim());
    assert_eq!(Part::read_json(text.as_bytes()).unwrap(), part);
    for (old, new, cause) in [
        (r#""format":1"#, r#""format":2"#, "its format is 2"),
        (r#""width":2,"#, "", "width"),
        (r#""leaf_count":3"#, r#""leaf_count":0"#, "at least one leaf"),
        ("sealed", "plain", "seals no width"),
        ("poseidon2-babybear-16", "md5", "no hash called"),
        (r#""top":""#, r#""top":"00"#, "not 33"),
        ("{", &" ".repeat(5000), "limit"),
    ] {
        assert_malformed(Part::read_json(text.replace(old, new).as_bytes()), cause);
    }
    for scheme in [Scheme::BITCOIN, Scheme::BITTORRENT_V2.with_piece_length(1 << 20).unwrap()] {
        let part = Device::cpu().tree(&scheme, &leaves(&scheme, 1, 3)).unwrap().part().unwrap();
        assert_eq!(Part::read_json(part.to_json().unwrap().as_bytes()).unwrap(), part);
    }
}

#[test]
fn what_is_no_proof_is_malformed() {
    let deep = format!("{{\"format\":1,\"x\":{}", "[".repeat(100_000));
    for text in ["", "null", "{}", r#"[1,"blake3","plain",1,[0],[],[]]"#, r#"{"format":1,"format":1}"#, &deep] {
        assert_malformed(Proof::read_json(text.as_bytes()), "not a proof");
    }
    for key in sample().as_object().unwrap().keys() {
        let mut document = sample();
        document.as_object_mut().unwrap().remove(key);
        assert_malformed(Proof::read_json(document.to_string().as_bytes()), key);
        assert_malformed(read_with(key, Value::Null), "line 1");
    }
    assert_malformed(Proof::read_json(&br#"{"format":3}"#[..]), "its format is 3");
    assert_malformed(read_with("indices", json!([-1])), "-1");
    assert_malformed(read_with("leaf_count", json!(1.5)), "1.5");
    assert_malformed(read_with("nodes", json!(["zz"])), "not hex");
    assert_malformed(read_with("nodes", json!(["00"])), "too few");
}

#[test]
fn a_proof_that_disagrees_is_rejected_rather_than_malformed() {
    let verifier = verifier(&letters(&Device::cpu(), Scheme::BITCOIN, "abcde"));
    verifier.verify(&read_with("hash", json!("SHA-256")).unwrap()).unwrap();
    for (key, value) in [
        ("hash", json!("md5")),
        ("scheme", json!("plain")),
        ("leaf_count", json!(u64::MAX)),
        ("indices", json!([4, 1])),
        ("leaves", json!([])),
        ("nodes", json!(["00".repeat(31)])),
    ] {
        assert_rejected(verifier.verify(&read_with(key, value).unwrap()));
    }
}

#[test]
fn size_is_limited_and_messages_stay_short() {
    assert_malformed(Proof::read_json(io::repeat(b' ')), "limit of 67108864 bytes");
    assert_malformed(Proof::read_json(format!("{{\"indices\":[{}0]}}", "0,".repeat(5 << 20)).as_bytes()), "limit");
    for key in ["hash", "leaf_count", "nodes"] {
        assert!(read_with(key, json!("é".repeat(100_000))).unwrap_err().to_string().len() < 600);
    }
    let huge = Proof::new(Hash::SHA512, 1, Vec::new(), Vec::new(), vec![digest([0; 64]); 1 << 19]);
    assert_invalid(huge.to_json(), "open fewer leaves");
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn changed_text_proves_nothing_new(scheme in select(varied_schemes(13)), at in any::<Index>(), byte in 0x20..0x80u8) {
        let tree = Device::cpu().tree(&scheme, &leaves(&scheme, 1, 13))?;
        let proof = tree.open(&[2, 12])?;
        let mut text = proof.to_json()?.into_bytes();
        prop_assert_eq!(&Proof::read_json(&text[..])?, &proof);
        assert_malformed(Proof::read_json(&text[..at.index(text.len())]), "not a proof");
        *at.get_mut(&mut text) = byte;
        match Proof::read_json(&text[..]).and_then(|read| verifier(&tree).verify(&read).map(|()| read)) {
            Ok(read) => prop_assert_eq!((read.indices(), read.leaves(), read.nodes()), (proof.indices(), proof.leaves(), proof.nodes())),
            Err(error) => prop_assert!(matches!(error, Error::Malformed(_) | Error::Rejected(_))),
        }
    }
}
