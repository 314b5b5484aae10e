//! Ergo headers as JSON.

use std::io;

use hashgrove::Error;
use hashgrove::autolykos::Header;
use serde_json::{Value, json};

use crate::oracle::{assert_refused, autolykos_hit, blake2b};
use common::ergo::easy_header;
use common::{random_bytes, vectors};

fn parse(json: &Value) -> hashgrove::Result<Header> {
    Header::read_json(json.to_string().as_bytes())
}

fn changed(mut json: Value, pointer: &str, value: impl Into<Value>) -> hashgrove::Result<Header> {
    *json.pointer_mut(pointer).unwrap() = value.into();
    parse(&json)
}

#[test]
fn fields_are_hashed_in_their_binary_order() {
    let fields: [&[u8]; 10] = [
        &[3],
        &[1; 32],
        &[2; 32],
        &[3; 32],
        &[4; 33],
        &[0x80, 1],
        &[8; 32],
        &[1, 1, 0, 0],
        &[0xac, 2],
        &[5, 6, 7, 2, 0xaa, 0xbb],
    ];
    let bytes = fields.concat();
    let header = parse(&easy_header()).unwrap();
    assert_eq!(header.message().as_bytes(), blake2b(32, &bytes));
    assert_eq!(header.id().as_bytes(), blake2b(32, &[&bytes[..], &[9; 33], &0x102_u64.to_be_bytes()].concat()));
    assert_eq!(header.hit().as_bytes(), autolykos_hit(&blake2b(32, &bytes), 300, 1 << 26, 0x102));
    assert_eq!(Header::read_json(format!("\u{feff}{:#}\r\n", easy_header()).as_bytes()).unwrap(), header);
    header.verify().unwrap();
}

#[test]
fn too_little_work_or_a_wrong_id_is_rejected() {
    let rejection = |header: hashgrove::Result<Header>| match header.unwrap().verify() {
        Err(Error::Rejected(reason)) => reason,
        other => panic!("{other:?}"),
    };
    assert!(rejection(changed(easy_header(), "/nBits", 0x0801_0000)).contains("is not below the target"));
    let mut json = easy_header();
    json["id"] = parse(&json).unwrap().id().to_string().into();
    parse(&json).unwrap().verify().unwrap();
    assert!(rejection(changed(json, "/powSolutions/pk", "03".repeat(33))).contains("the header's id is"));
}

#[test]
fn a_stated_difficulty_must_be_that_of_n_bits() {
    let with = |n_bits: u32, difficulty: Value| {
        let mut json = easy_header();
        json["difficulty"] = difficulty;
        changed(json, "/nBits", n_bits)
    };
    for same in [json!("1"), json!(1), json!(1.0), json!(null)] {
        with(0x0101_0000, same).unwrap().verify().unwrap();
    }
    for other in [json!("1500000000000000"), json!(1.5e15), json!(2), json!("0"), json!(-1)] {
        let outcome = with(0x0101_0000, other).unwrap().verify();
        assert!(matches!(&outcome, Err(Error::Rejected(reason)) if reason.contains("nBits means")), "{outcome:?}");
    }
    for nonsense in [json!("hard"), json!("NaN"), json!(1.5), json!([1])] {
        assert_refused(with(0x0101_0000, nonsense), "`difficulty` is not a whole number");
    }
    for (n_bits, difficulty) in
        [(0x0212_3456, 0x1234), (0x0412_3456, 0x1234_5600), (0x107f_ffff, 0x7f_ffff_u128 << 104)]
    {
        let header = with(n_bits, difficulty.to_string().into()).unwrap();
        assert_eq!(format!("{:.0}", header.difficulty()), difficulty.to_string());
        assert!(header.verify().unwrap_err().to_string().contains("is not below the target"));
    }
}

#[test]
fn what_is_no_header_is_refused() {
    for (pointer, value, words) in [
        ("/version", json!(1), "has version 1"),
        ("/height", json!(-1), "expected u32"),
        ("/height", json!(1u64 << 32), "expected u32"),
        ("/nBits", json!(0), "difficulty of zero"),
        ("/parentId", json!("abcd"), "`parentId` has 2 bytes, not 32"),
        ("/votes", json!("zzzzzz"), "`votes` is not hex"),
        ("/unparsedBytes", json!("00".repeat(256)), "has 256 bytes"),
        ("/powSolutions/n", json!("3105"), "`powSolutions.n` has 2 bytes, not 8"),
        ("/powSolutions", json!({}), "missing field `pk`"),
        ("", json!("header"), "expected one header object"),
        ("", json!([easy_header()]), "no Ergo header"),
    ] {
        assert_refused(changed(easy_header(), pointer, value), words);
    }
    assert_refused(Header::read_json(io::empty()), "line 1");
    assert_refused(Header::read_json(io::repeat(b' ')), "over 1048576 bytes");
}

#[test]
fn seeded_damage_is_refused_or_read_without_a_panic() {
    let json = easy_header().to_string().into_bytes();
    let refused = (0..2000).filter(|&seed| {
        let [low, high, byte] = random_bytes(seed, 3).try_into().unwrap();
        let mut json = json.clone();
        let at = usize::from(u16::from_le_bytes([low, high])) % json.len();
        json[at] = byte;
        assert!(Header::read_json(&json[..at]).is_err());
        Header::read_json(&json[..]).is_err()
    });
    assert!((1000..2000).contains(&refused.count()));
}

#[test]
#[ignore = "needs the public vectors"]
fn mainnet_vectors_verify_and_fail_when_changed() {
    let cases = vectors("autolykos-v2-mainnet")["vectors"].as_array().unwrap().clone();
    assert!(!cases.is_empty());
    for case in cases {
        let header = parse(&case["header"]).unwrap();
        assert_eq!(header.message().to_string(), case["msg"]);
        assert_eq!(header.id().to_string(), case["block_id"]);
        assert_eq!(header.hit().to_string(), case["hit"]);
        assert_eq!(header.verify().is_ok(), case["valid"]);
        assert!(changed(case["header"].clone(), "/timestamp", 1).unwrap().verify().is_err());
    }
}

#[test]
fn an_explorer_may_wrap_the_header_and_list_its_votes() {
    let expected = changed(easy_header(), "/votes", "05ff80").unwrap();
    for votes in [json!([5, -1, -128]), json!([5, 255, 128])] {
        let mut header = easy_header();
        header["votes"] = votes;
        for json in [json!({"header": header}), json!({"block": {"header": header, "adProofs": null}}), header] {
            assert_eq!(parse(&json).unwrap(), expected);
            let utf16: Vec<_> = format!("\u{feff}{json:#}").encode_utf16().flat_map(u16::to_le_bytes).collect();
            assert_eq!(Header::read_json(&utf16[..]).unwrap(), expected);
        }
    }
    for votes in [json!([0, 0]), json!([0, 0, 256]), json!([0, -129, 0])] {
        assert!(changed(easy_header(), "/votes", votes).unwrap_err().to_string().contains("votes"));
    }
}
