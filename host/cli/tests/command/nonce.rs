//! `nonce` and `autolykos`.

use sha2::{Digest, Sha256};

use crate::process::{BACKENDS, Folder};
use common::ergo::easy_header;
use common::vectors;

const SEARCH: &str = "nonce --hash sha256 --template ffffffffffffffffff --offset 1";

/// `NONCE HEX` for the template of [`SEARCH`].
fn line(nonce: u64, width: usize) -> String {
    let mut message = [0xff; 9];
    message[1..][..width].copy_from_slice(&nonce.to_le_bytes()[..width]);
    format!("{nonce} {}", hex::encode(Sha256::digest(message)))
}

#[test]
fn digests_and_hits_of_a_template() {
    let folder = Folder::new();
    let lines = (16..5016).map(|nonce| line(nonce, 4)).collect::<Vec<_>>();
    let hits: Vec<_> = lines.iter().filter(|line| line.contains(" 00")).cloned().collect();
    for backend in BACKENDS {
        let run = |flags: &str| folder.run(&format!("{SEARCH} --start 0x10 --count 5000 --backend {backend} {flags}"));
        assert_eq!(run("").ok(), lines.join("\n"));
        assert_eq!(run("--zero-bits 8").ok(), hits[0]);
        for target in ["--zero-bits 8", "--below 2^248", &format!("--below 0x1{}", "0".repeat(62))] {
            assert_eq!(run(&format!("{target} --all")).ok(), hits.join("\n"));
        }
        let results = run("--zero-bits 8 --all --json").json()["results"].clone();
        let as_line = |hit: &serde_json::Value| format!("{} {}", hit["nonce"], hit["digest"].as_str().unwrap());
        assert_eq!(results.as_array().unwrap().iter().map(as_line).collect::<Vec<_>>(), hits);
        run("--below ff").fails(1, "no nonce");
    }
}

#[test]
fn ranges_reach_the_last_nonce_and_no_further() {
    let folder = Folder::new();
    let run = |flags: &str| folder.run(&format!("{SEARCH} {flags}"));
    assert_eq!(run("--start 0xffffffff --count 1").ok(), line(u32::MAX.into(), 4));
    assert_eq!(run("--width 8 --start 0xffffffffffffffff --count 1").ok(), line(u64::MAX, 8));
    assert_eq!(run("--width 8 --start 0 --count 2^64 --zero-bits 0 --backend cpu").ok(), line(0, 8));
    assert_eq!(run("--count 0").ok(), "");
    for flags in
        ["--start 0xffffffff --count 2", "--start 2^32 --count 1", "--width 8 --start 1 --count 2^64 --below 1"]
    {
        run(flags).fails(2, "past the last nonce");
    }
    run("--start 010 --count 1").fails(2, "leading zero");
    run("--width 5 --count 1").fails(2, "5");
    folder.run("nonce --template 00000000 --offset 1 --count 1").fails(2, "offset");
}

#[test]
fn an_autolykos_search_agrees_with_single_hits() {
    let folder = Folder::new();
    let work = format!("--msg {} --height 5 --table-size 2^6", "ab".repeat(32));
    let hit = |nonce| format!("{nonce} {}", folder.run(&format!("autolykos hit {work} --nonce {nonce}")).ok());
    let hits: Vec<_> = (0..12).map(hit).filter(|line| line.split_once(' ').unwrap().1 < "8").collect();
    for backend in BACKENDS {
        let search = format!("autolykos search {work} --target 2^255 --start 0 --count 12 --backend {backend}");
        assert_eq!(folder.run(&search).ok(), hits[0]);
        assert_eq!(folder.run(&format!("{search} --all")).ok(), hits.join("\n"));
    }
    folder.pipe("autolykos verify -", "{}").fails(2, "standard input");
}

#[test]
fn a_decimal_target_is_not_read_as_hex() {
    let folder = Folder::new();
    let decimal = "75307257413461803527351823547190513478812054367119823451209873";
    for search in [&format!("{SEARCH} --below"), "autolykos search --msg 00 --height 5 --table-size 64 --target"] {
        let run = |target: &str| folder.run(&format!("{search} {target} --count 1 --backend cpu"));
        run(decimal).fails(2, "looks decimal");
        for hex in [format!("0x{decimal}"), format!("00{decimal}"), format!("8{}", "0".repeat(40))] {
            run(&hex).fails(1, "no nonce");
        }
    }
}

#[test]
fn a_header_shows_its_difficulty_and_must_state_it_truly() {
    let verify = |flags: &str, difficulty: &str| {
        let mut header = easy_header();
        header["difficulty"] = difficulty.into();
        Folder::new().pipe(&format!("autolykos verify - {flags}"), header.to_string())
    };
    assert!(verify("", "1").ok().contains(" difficulty 1 "));
    assert_eq!(verify("--json", "1").json()["difficulty"], "1");
    verify("", "1500000000000000").fails(1, "a difficulty of 1, not 1500000000000000");
}

#[test]
#[ignore = "needs the public vectors"]
fn autolykos_vectors() {
    let folder = Folder::new();
    for vector in vectors("autolykos-v2-mainnet")["vectors"].as_array().unwrap() {
        let text = |key: &str| vector[key].as_str().unwrap();
        let flags = format!("--msg {} --height {} --nonce 0x{}", text("msg"), vector["height"], text("nonce"));
        assert_eq!(folder.run(&format!("autolykos hit {flags}")).ok(), text("hit"));
        if let Some(header) = vector.get("header") {
            let outcome = folder.pipe("autolykos verify -", header.to_string());
            assert_eq!(outcome.code, i32::from(vector["valid"] != true), "{outcome:?}");
        }
    }
}
