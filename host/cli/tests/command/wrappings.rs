//! Files whose wrapping must not be hashed as data, and files that cannot show what they mean.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use hashgrove::input::{Kind, Reader, Source};
use hashgrove::{Hash, Scheme};
use proptest::collection::vec;
use proptest::prelude::*;
use sha2::{Digest, Sha256};

use crate::inputs::{assert_refused, digests, digests_of, read, saved_forms};
use crate::process::{BACKENDS, Folder};
use common::{pat, seeded};

#[test]
fn a_transaction_is_hashed_without_its_witness() {
    let body = format!("01 {} 00000000 00 ffffffff 01 e803000000000000 0151", "22".repeat(32));
    let [segwit, legacy] = [format!("02000000 0001 {body} 0101aa 00000000"), format!("02000000 {body} 00000000")];
    let folder = Folder::new();
    let bytes = hex::decode(segwit.replace(' ', "")).unwrap();
    let root = |kind: &str, input: &[u8]| folder.pipe(&format!("root - --scheme bitcoin --input {kind}"), input);
    for (kind, text) in [("hex-lines", &segwit), ("hex-lines", &legacy), ("base64-lines", &STANDARD.encode(&bytes))] {
        assert_eq!(
            root(kind, text.as_bytes()).silent(),
            "d17252d9c098b3dc7ec37a599c44f90b4ecf5f99634ba2df9dd08a306bbe5dab"
        );
    }
    for (line, cause) in [
        (format!("{segwit} 00"), "1 bytes follow"),
        (format!("{legacy} {legacy}"), "bytes follow"),
        (legacy[..legacy.len() - 2].into(), "ends too soon"),
        (format!("02000000 0001 {body} 00 00000000"), "not exactly one transaction"),
        ("02000000 ffffffffffffffffff".into(), "not exactly one transaction"),
        ("11".repeat(32), "--input hex"),
    ] {
        root("hex-lines", format!("{legacy}\n{line}").as_bytes()).fails(2, cause);
    }
    root("blocks:1000", &bytes).fails(2, "witness");
    root("entries", &bytes).fails(2, "hex-lines");
    // No transaction is empty, so a blank line is none.
    assert!(root("hex-lines", format!("\n{legacy}").as_bytes()).silent().starts_with("d17252d9"));
}

#[test]
fn json_is_named_with_its_cure() {
    let ids = ["11", "22", "33"].map(|byte| byte.repeat(31) + "00");
    let folder = Folder::new();
    let array = serde_json::json!(ids);
    let block = serde_json::json!({"hash": ids[0], "tx": ids});
    for text in [format!("{array}"), format!("{array:#}"), format!("{block}"), format!("{block:#}")] {
        let outcome = folder.pipe("root - --scheme bitcoin", text);
        outcome.fails(2, "JSON");
        outcome.fails(2, "jq -r '.tx[]'");
    }
    folder.pipe("root - --scheme bitcoin", format!("{:?}", ids[0])).fails(2, "jq -r");
    let root = folder.pipe("root - --scheme bitcoin", ids.join("\n"));
    assert_eq!(root.silent(), "78eb38d83ed35b74e711c17a1b8a60f7606c25cc1dfb3e53590cab451ae6fa50");
}

#[test]
fn hex_text_is_no_ssz_chunks() {
    let folder = Folder::new();
    let [a, b] = ["11", "22"].map(|byte| byte.repeat(32));
    let spellings = [
        format!("{a}{b}"),
        format!("0x{}\n0X{}\n", "AB".repeat(32), "cd".repeat(30)),
        "ab ".repeat(32),
        format!(r#"["0x{a}","0x{b}"]"#),
        format!("{a}  a file whose name makes 96 bytes\n"),
    ];
    for text in spellings.iter().flat_map(|text| saved_forms(text)) {
        folder.pipe("root - --scheme ssz", text).fails(2, "--input hex");
    }
    let root = "5189c77d29fe5d546a045ec46986852785fea5c13ac7da9c115ff5fb6edf817c";
    assert_eq!(folder.pipe("root - --scheme ssz --input hex", format!("{a}\n{b}")).silent(), root);
    assert_eq!(folder.pipe("root - --scheme ssz", [[0x11; 32], [0x22; 32]].concat()).silent(), root);
    assert!(folder.pipe("root - --scheme ssz --input digests", &spellings[0]).silent().starts_with("03d2fcc3"));
    folder.pipe("root - --scheme ssz --input digests", format!("{a}\n").repeat(32)).fails(2, "--input hex");
    let letters = "a byte list with 32 letters, sir";
    assert_eq!(folder.pipe("root - --scheme ssz", letters).silent(), hex::encode(letters));
    folder.pipe("root - --hash rp64-256 --input rows:1 --encoding canonical", "1,2\n3,4\n").fails(2, "--input csv");
}

#[test]
fn a_signature_can_be_overruled() {
    let chunk = [&559_903u64.to_le_bytes()[..], &[0; 24]].concat();
    let folder = Folder::new().with("a", &chunk);
    folder.run("root a --scheme ssz").fails(2, "gzip");
    folder.run("root a --scheme ssz").fails(2, "--as-is");
    assert_eq!(folder.run("root a --scheme ssz --as-is").silent(), hex::encode(&chunk));
    let reader = || Reader::with_default_kind(Source::from_reader(&chunk[..]), Scheme::SSZ).unwrap();
    assert!(digests_of(reader(), &Hash::SHA256).is_err());
    assert_eq!(digests_of(reader().as_is(), &Hash::SHA256).unwrap(), chunk);
}

#[test]
fn lines_are_the_default_only_for_plain_text() {
    let folder = Folder::new();
    let root = |flags: &str, text: &[u8]| folder.pipe(&format!("root - --scheme rfc6962 {flags}"), text);
    let expected = "36642e73c2540ab121e3a6bf9545b0a24982cd830eb13d3cd19de3ce6c021ec1";
    for (flags, text) in [
        ("", "a\nb\nc\n"),
        ("--skip-lines 1 --quiet", "letter\r\na\r\nb\r\nc"),
        ("--input base64-lines", "YQ==\nYg==\nYw==\n"),
        ("--input entries", "\0\x01a\0\x01b\0\x01c"),
    ] {
        assert_eq!(root(flags, text.as_bytes()).silent(), expected);
    }
    let of_one_line = |line: &[u8]| hex::encode(Sha256::digest([b"\0", line].concat()));
    let long_hex = format!("0x{}", "ab".repeat(40_000));
    let long_json = format!("[{}1]", "1,".repeat(40_000));
    for (line, other) in [
        (&b"0x61"[..], "hex-lines"),
        (b"616263", "hex-lines"),
        (long_hex.as_bytes(), "hex-lines"),
        (b"YQ==", "base64-lines"),
        (b"YWJj", "base64-lines"),
        (br#"["a","b"]"#, "JSON"),
        (br#"{"leaves": []}"#, "JSON"),
        (br#""YQ==""#, "JSON"),
        (long_json.as_bytes(), "JSON"),
        (b"\0\x01a\0\x01b", "entries"),
        (b"caf\xe9", "UTF-8"),
        (b"a\rb", "CRLF"),
        (b"\x1f\x8b\x08\x00", "gzip"),
    ] {
        root("", line).fails(2, other);
        root("", line).fails(2, "--input lines");
        assert_eq!(root("--input lines", line).silent(), of_one_line(line));
    }
    for line in ["test", "Anna", "7", "[12:00] up", "{a}", "\"a\" said b", "café\t\x1b[0m"] {
        assert_eq!(root("", line.as_bytes()).silent(), of_one_line(line.as_bytes()));
    }
    root("", format!("{}\0", "an entry\n".repeat(10_000)).as_bytes()).fails(2, "line 10001");
    root("--skip-lines 1", b"entry\nYQ==\n").fails(2, "base64-lines");
    folder.pipe("root - --scheme sorted-pairs", "a\nb\n").fails(2, "--input lines");
    folder.pipe("root - --scheme plain", "ab".repeat(32)).noted("--input hex");
    for (text, cause) in
        [("YQ==\nY", "line 2"), ("YQ==YQ==", "not base64"), ("YR==", "not base64"), ("\"YQ==\"", "jq -r")]
    {
        assert_refused(text.as_bytes(), Kind::Base64Lines, &Hash::SHA1, &[cause]);
    }
}

#[test]
fn archives_are_refused_unless_they_are_plain_bytes() {
    let folder = Folder::new().with("log", pat(64));
    folder.shell("gzip -k log && gzip <log >piped.gz").ok();
    folder.write("a.npz", [&b"PK\x03\x04"[..], &[0; 28]].concat());
    for (name, format) in [("log.gz", "gzip"), ("piped.gz", "gzip"), ("a.npz", "ZIP")] {
        for flags in [
            "--scheme rfc6962",
            "--scheme ssz",
            "--hash rpo256",
            "--hash rpo256 --input rows:1 --encoding canonical",
            "--input npy",
        ] {
            folder.run(&format!("root {name} {flags}")).fails(2, format);
        }
        assert_eq!(
            folder.run(&format!("root {name} --scheme plain")).silent(),
            blake3::hash(&folder.read(name)).to_string()
        );
    }
}

#[test]
fn bittorrent_has_one_root_at_every_piece_length() {
    let file = pat(150_000);
    let expected = "d3485b7076b3a15292ec9f42aa58d0326cad8e77b9cac58b0f4fe4644f2e3f8b";
    let folder = Folder::new().with("file", &file);
    let root = |flags: &str| folder.run(&format!("root --scheme bittorrent-v2 {flags}"));
    assert_eq!(root("file").silent(), expected);
    assert_eq!(root("file --piece-length 65536").noted("every piece length"), expected);
    root("file --input blocks:65536").fails(2, "16384");
    let mut layer: Vec<_> = file.chunks(16 << 10).map(|block| Sha256::digest(block).to_vec()).collect();
    layer.resize(16, vec![0; 32]);
    for length in [16usize << 10, 32 << 10, 64 << 10, 128 << 10] {
        folder.write("layer", layer[..file.len().div_ceil(length)].concat());
        for backend in BACKENDS {
            let flags = format!("layer --input digests --piece-length {length} --backend {backend} --save tree");
            assert_eq!(root(&flags).silent(), expected);
        }
        let proof = folder.run(&format!("prove --tree tree --index {}", (file.len() - 1) / length));
        let count = file.len().div_ceil(length);
        let verify =
            format!("verify - --scheme bittorrent-v2 --root {expected} --leaf-count {count} --piece-length {length}");
        folder.pipe(&verify, proof.ok()).ok();
        layer = layer.chunks(2).map(|pair| Sha256::digest(pair.concat()).to_vec()).collect();
    }
    for length in [0, 8192, 49152] {
        root(&format!("layer --input digests --piece-length {length}")).fails(2, "power of two");
    }
    folder.run("root file --piece-length 65536").fails(2, "only the bittorrent-v2");
    for (block, is_right) in [(16 << 10, true), (8 << 10, false), (32 << 10, false)] {
        folder.write("text", file.chunks(block).map(|block| hex::encode(block) + "\n").collect::<String>());
        match is_right {
            true => assert_eq!(root("text --input hex-lines").ok(), expected),
            false => root("text --input hex-lines").fails(2, "not a block"),
        }
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn base64_lines_give_their_messages_back(messages in vec(vec(any::<u8>(), 1..40), 0..6), is_url_safe: bool, form: prop::sample::Index) {
        let engine = if is_url_safe { URL_SAFE_NO_PAD } else { STANDARD };
        let forms = saved_forms(&messages.iter().map(|message| engine.encode(message) + "\n").collect::<String>());
        prop_assert_eq!(read(&form.get(&forms)[..], Kind::Base64Lines, &Hash::SHA1)?, digests(&Hash::SHA1, messages));
    }
}
