//! Each kind of input in every form that people save it, and what is refused.

use std::io::{self, Read};

use hashgrove::input::{Batch, Kind, Reader, Source};
use hashgrove::{Device, Encoding, Field, Hash, Result};

const P: u64 = Field::Goldilocks.modulus();

/// The digests of an input's messages, or its leaves, back to back.
pub fn read(source: impl Read + Send, kind: Kind, hash: &Hash) -> Result<Vec<u8>> {
    digests_of(Reader::new(Source::from_reader(source), kind, hash)?.encoding(Encoding::Canonical)?, hash)
}

pub fn digests_of(mut reader: Reader, hash: &Hash) -> Result<Vec<u8>> {
    let mut digests = Vec::new();
    while let Some(batch) = reader.next_batch()? {
        match batch {
            Batch::Messages(messages) => digests.extend(Device::cpu().hash_batch(hash, messages)?.to_bytes()?),
            Batch::Leaves(leaves) => digests.extend(leaves),
        }
    }
    Ok(digests)
}

pub fn digests(hash: &Hash, messages: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    messages.into_iter().flat_map(|message| hash.hash(message.as_ref()).unwrap().as_bytes().to_vec()).collect()
}

pub fn row_digests(rows: &[impl AsRef<[u64]>]) -> Vec<u8> {
    digests(&Hash::RP64_256, rows.iter().map(|row| bytemuck::cast_slice::<u64, u8>(row.as_ref())))
}

/// `text`, which has LF line ends, in each encoding and line ending that other systems and editors use.
pub fn saved_forms(text: &str) -> Vec<Vec<u8>> {
    let crlf = text.replace('\n', "\r\n");
    let marked = format!("\u{feff}{text}");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
    let spaced = format!("{}\n \n\t\n", text.replace('\n', " \n  "));
    let texts = [text, text.trim_end(), &crlf, &text.replace('\n', "\r"), &marked, &spaced];
    texts.map(Vec::from).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]).collect()
}

#[track_caller]
pub fn assert_reads(text: &str, kind: Kind, hash: &Hash, expected: &[u8]) {
    for form in saved_forms(text) {
        let read =
            read(&form[..], kind.clone(), hash).unwrap_or_else(|error| panic!("{}: {error}", form.escape_ascii()));
        assert_eq!(read, expected, "{}", form.escape_ascii());
    }
}

#[track_caller]
pub fn assert_refused(source: impl Read + Send, kind: Kind, hash: &Hash, causes: &[&str]) {
    let message = read(source, kind, hash).map(|_| causes).unwrap_err().to_string();
    assert!(causes.iter().all(|cause| message.contains(cause)), "{causes:?}: {message}");
}

#[test]
fn an_empty_file_holds_nothing() {
    for kind in [Kind::Blocks(8), Kind::Lines, Kind::HexLines, Kind::Entries, Kind::Digests, Kind::Hex] {
        assert_eq!(read(io::empty(), kind, &Hash::SHA1).unwrap(), b"");
    }
    assert_eq!(read(io::empty(), Kind::Rows(2), &Hash::RPO256).unwrap(), b"");
    assert_reads("\n", Kind::Csv, &Hash::RPO256, b"");
}

#[test]
fn lines_are_their_bytes() {
    let cases: [(&[u8], &[&[u8]]); 6] = [
        (b"\n", &[b""]),
        (b"\xef\xbb\xbf", &[]),
        (b"\xef\xbb\xbfa\r\n\r\n\xef\xbb\xbfb", &[b"a", b"", b"\xef\xbb\xbfb"]),
        (b" a \n\n", &[b" a ", b""]),
        (b"a\rb\r\r\nc\r", &[b"a\rb\r", b"c\r"]),
        (b"caf\xe9\0\n", &[b"caf\xe9\0"]),
    ];
    for (text, lines) in cases {
        assert_eq!(read(text, Kind::Lines, &Hash::SHA1).unwrap(), digests(&Hash::SHA1, lines));
    }
    assert_refused(&b"\xff\xfea\0\n\0"[..], Kind::Lines, &Hash::SHA1, &["line 1", "UTF-16"]);
}

#[test]
fn hex_lines() {
    let expected = digests(&Hash::SHA1, [&b"\xab\xcd"[..], b"", b"\x01\xef"]);
    for text in ["abcd\n0x\n01ef\n", "0xABCD\n0X\n01 EF\n"] {
        assert_reads(text, Kind::HexLines, &Hash::SHA1, &expected);
    }
    for (text, cause) in [
        ("ab\ncd\nabc", "odd number"),
        ("ab\r\ncd\r\nag", "\"g\" is not hex"),
        ("ab\rcd\ra b", "odd number"),
        ("ab\ncd\n0x0xef", "is not hex"),
        ("ab\ncd\n0xef 0x01", "is not hex"),
        ("ab\ncd\n\u{feff}ef", "is not hex"),
    ] {
        assert_refused(text.as_bytes(), Kind::HexLines, &Hash::SHA1, &["line 3", cause]);
    }
    assert_refused(&b"message\nab"[..], Kind::HexLines, &Hash::SHA1, &["line 1", "--skip-lines 1"]);
}

#[test]
fn a_blank_line_may_be_an_empty_message() {
    // The last blank line and its record fall to different threads.
    let far = format!("abcd\n{}abcd", "\n".repeat(200_000));
    for kind in [Kind::HexLines, Kind::Base64Lines] {
        for (text, line) in [("\nabcd\n", "line 1"), ("abcd\r\n \r\nabcd", "line 2"), (&far, "line 2")] {
            assert_refused(text.as_bytes(), kind.clone(), &Hash::SHA1, &[line, "remove it", "0x"]);
        }
    }
    assert_reads("61\n\n\n", Kind::HexLines, &Hash::SHA1, &digests(&Hash::SHA1, ["a"]));
    assert_reads("YQ==\n\n\n", Kind::Base64Lines, &Hash::SHA1, &digests(&Hash::SHA1, ["a"]));
}

#[test]
fn entries_follow_their_lengths() {
    let bundle = |entries: &[Vec<u8>]| -> Vec<u8> {
        entries.iter().flat_map(|entry| [&(entry.len() as u16).to_be_bytes()[..], entry].concat()).collect()
    };
    let short: Vec<_> = [0, 1, 255, 256, 65_535, 0].map(|len| vec![7; len]).into();
    let several_batches: Vec<_> = (0..130).map(|byte| vec![byte; 65_535]).collect();
    for entries in [&short[..1], &short, &several_batches] {
        assert!(read(&bundle(entries)[..], Kind::Entries, &Hash::BLAKE3).unwrap() == digests(&Hash::BLAKE3, entries));
    }
    for cut in [&b"\0\x01a\0"[..], b"\0\x01a\0\x01", b"\0\x01a\0\x02b"] {
        assert_refused(cut, Kind::Entries, &Hash::SHA1, &["inside entry 1"]);
    }
}

#[test]
fn hex_leaves() {
    let [a, b] = ["ab", "01"].map(|byte| byte.repeat(20));
    let expected = [[0xab; 20], [1; 20]].concat();
    for text in [
        format!("{a}\n{b}\n"),
        format!("\n0x{}\n\n0X{b}\n", a.to_uppercase()),
        format!("{a}  a file\n\\{b} *new\\nline\n"),
        format!("SHA1 ({b}) = {a}\n{b}  blobs/{a}\n"),
    ] {
        assert_reads(&text, Kind::Hex, &Hash::SHA1, &expected);
    }
    for (line, cause) in [
        (a[2..].to_owned(), "40 hex digits, not 38"),
        (a[1..].to_owned(), "odd number"),
        (format!("{a}00  name"), "not 42"),
        (format!("{a} {b}"), "is not hex"),
        (format!("{a}  {b}"), "second digest"),
        (format!("0x{a}    0x{b}"), "second digest"),
        (format!("{a}  {b},{a}"), "second digest"),
        (format!("{a}  name {}", &b[1..]), "second digest"),
        (format!("{a},{b}"), "is not hex"),
        ("0x".into(), "not 0"),
    ] {
        assert_refused(format!("{a}\n{line}\n").as_bytes(), Kind::Hex, &Hash::SHA1, &["line 2", cause]);
    }
    let digest = hex::encode(bytemuck::cast_slice::<u64, u8>(&[0, 0, 0, P]));
    assert_refused(digest.as_bytes(), Kind::Hex, &Hash::RP64_256, &["line 1", "no Goldilocks element"]);
}

#[test]
fn csv_as_spreadsheets_save_it() {
    let expected = row_digests(&[[1, 255, P - 1], [0, 5, 6]]);
    for text in [
        "1,255,18446744069414584320\n0,5,6\n",
        "0x1; 0XFF ;0xffffffff00000000\n0;005;+6\n",
        "1\t255\t18446744069414584320\t\t\n0\t5\t6\n\t\t\n",
        "\"1\", \"255\",\"18446744069414584320\",,\n\"0\",\"5\",\"6\",\"\"\n,,,,\n\"\",\"\"\n",
        "x1,x12,x123\n1,255,18446744069414584320\n0,5,6\n",
        "sep=,\n2024 trace; run 7,,\nExported,2024-01-31\n,,\n\n\"a, b\",c,d\n1,255,18446744069414584320\n0,5,6\n",
    ] {
        assert_reads(text, Kind::Csv, &Hash::RP64_256, &expected);
    }
    assert_reads("value\n7\n8\n", Kind::Csv, &Hash::RP64_256, &row_digests(&[[7], [8]]));
    let hash = Hash::POSEIDON2_BABYBEAR_16;
    assert_reads("2013265920,1\n", Kind::Csv, &hash, &digests(&hash, [b"\0\0\0\x78\x01\0\0\0"]));
    assert_refused(&b"2013265921"[..], Kind::Csv, &hash, &["no BabyBear element"]);
}

#[test]
fn csv_that_is_ambiguous_is_refused() {
    for (text, line, cause) in [
        ("1,2\n3,18446744069414584321", "line 2", "no Goldilocks element"),
        ("1,2\n3,18446744073709551617", "line 2", "no Goldilocks element"),
        ("1.8E+19,2\n3,4", "line 1", "rounded by a spreadsheet"),
        ("1,84467E+19;2", "line 1", "rounded by a spreadsheet"),
        ("1,5;2,5\n3;4", "line 1", "not a whole number"),
        ("1;2\n3,4", "line 2", "not a whole number"),
        ("\"1,234\",5", "line 1", "not a whole number"),
        ("1.000\n2", "line 1", "not a whole number"),
        ("1 2 3\n4", "line 1", "not a whole number"),
        ("-1\n2", "line 1", "negative"),
        ("1,,3\n4,5,6", "line 1", "cell 2 is empty"),
        ("a,b\n,2\n3,4", "line 2", "cell 1 is empty"),
        ("1,2\n,3", "line 2", "cell 1 is empty"),
        ("1,000,000\n2,500,100", "line 1", "thousands"),
        ("1,500\n2,050", "line 2", "thousands"),
        ("7\n\"1,200\"", "line 2", "not a whole number"),
        ("\"1,200\"\n7", "line 1", "not a whole number"),
        ("1,2\n\u{feff}3,4", "line 2", "BOM"),
        ("1,2\n\n3", "line 3", "length is 1"),
        ("1,2\n3,4,5", "line 2", "length is 3"),
        ("1,2\na,b\n3,4", "line 2", "not a number"),
        ("1,\"2\n3,4", "line 1", "not a number"),
        ("ab,cd\nef,ff", "line 1", "no row of values"),
    ] {
        assert_refused(text.as_bytes(), Kind::Csv, &Hash::RP64_256, &[line, cause]);
    }
}

#[test]
fn a_mistyped_first_row_is_no_header() {
    for text in [
        "1,2x,3\n4,5,6",
        "x,2,3\n4,5,6",
        "x,2\n4,5",
        "1,two\n3,4",
        "x1\n5",
        "12x\n5",
        "1O0\n5",
        "l23\n5",
        "0xfg\n5",
        "#N/A\n5",
        "inf\n5",
        "#DIV/0!\n5",
        "１２\n5",
    ] {
        assert_refused(text.as_bytes(), Kind::Csv, &Hash::RP64_256, &["line 1", "not a number"]);
    }
}

#[test]
fn binary_faults_are_placed_in_the_whole_file() {
    let zeros = |len: u64| io::repeat(0).take(len);
    assert_refused(zeros(70), Kind::Digests, &Hash::SHA256, &["inside digest 2", "6 of its 32"]);
    assert_refused(zeros(40), Kind::Rows(3), &Hash::RPO256, &["inside row 1", "16 of its 24"]);
    let late = zeros((32 << 20) + 40).chain(io::repeat(0xff).take(24));
    assert_refused(late, Kind::Digests, &Hash::RPO256, &["index 1048577"]);
}

#[test]
fn lines_keep_their_numbers_across_chunks() {
    // The first chunk of 8 MiB ends between a CR and its LF.
    let line = format!("{}\r\n", "ab".repeat(2047));
    let text = format!(" {}", line.repeat(2050));
    assert_eq!(text.as_bytes()[(8 << 20) - 1], b'\r');
    assert_refused(format!("{text}zz").as_bytes(), Kind::HexLines, &Hash::BLAKE3, &["line 2051"]);
    let expected = digests(&Hash::BLAKE3, text.lines());
    assert!(read(text.as_bytes(), Kind::Lines, &Hash::BLAKE3).unwrap() == expected);
}

#[test]
fn limits_are_met_and_endless_input_is_refused() {
    let longest = io::repeat(b'a').take(64 << 20).chain(&b"\r\nb"[..]);
    assert_eq!(read(longest, Kind::Lines, &Hash::BLAKE3).unwrap().len(), 64);
    assert_refused(b"ab\n".chain(io::repeat(b'a')), Kind::HexLines, &Hash::BLAKE3, &["line 2", "longer than"]);
    assert_refused("0,".repeat((1 << 20) + 1).as_bytes(), Kind::Csv, &Hash::RPO256, &["at most 1048576 cells"]);
    assert_refused(("a\n".repeat(1001) + "1").as_bytes(), Kind::Csv, &Hash::RPO256, &["no row of values"]);
}

#[test]
fn a_batch_is_bounded() {
    let source = Source::from_reader(io::repeat(b'\n').take((1 << 20) + 5));
    let mut reader = Reader::new(source, Kind::Lines, Hash::BLAKE3).unwrap();
    let mut counts = Vec::new();
    while let Some(Batch::Messages(messages)) = reader.next_batch().unwrap() {
        counts.push(messages.count());
    }
    assert_eq!(counts, [1 << 20, 5]);
}
