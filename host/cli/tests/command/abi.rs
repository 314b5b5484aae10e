//! Tables of Solidity values.

use alloy_dyn_abi::DynSolType;
use hashgrove::Hash;
use hashgrove::input::Kind;
use num_bigint::BigInt;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::inputs::{assert_reads, assert_refused, digests, read, saved_forms};
use crate::process::{Folder, Outcome};
use common::seeded;

/// An example of EIP-55.
const CHECKSUMMED: &str = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed";

fn kind(types: &str) -> Kind {
    format!("abi:{types}").parse().unwrap()
}

/// The address whose forty digits are all `digit`.
fn address(digit: u8) -> String {
    format!("0x{}", digit.to_string().repeat(40))
}

fn root(flags: &str, text: &str) -> Outcome {
    Folder::new().pipe(&format!("root - --scheme openzeppelin {flags}"), text)
}

/// The encoding of a row by `alloy-dyn-abi`, which reads it in its own notation.
fn by_alloy(types: &str, values: &str) -> Vec<u8> {
    let of = DynSolType::parse(&format!("({types})")).unwrap();
    of.coerce_str(&format!("({values})")).unwrap().abi_encode_params()
}

#[track_caller]
fn assert_rows(types: &str, text: &str, rows: &[&str]) {
    let expected = digests(&Hash::SHA1, rows.iter().map(|row| by_alloy(types, row)));
    assert_eq!(read(text.as_bytes(), kind(types), &Hash::SHA1).unwrap(), expected, "{text}");
}

/// The encoding of an address and an amount, by the ABI's specification.
fn encoded(address: &[u8], amount: u128) -> Vec<u8> {
    [&[0; 12], address, &[0; 16], &amount.to_be_bytes()].concat()
}

#[test]
fn a_table_is_read_as_spreadsheets_save_it() {
    let address = hex::decode(&CHECKSUMMED[2..]).unwrap();
    let expected = digests(&Hash::SHA1, [encoded(&address, 255), encoded(&address, 0)]);
    let lower = CHECKSUMMED.to_lowercase();
    let upper = CHECKSUMMED.to_uppercase();
    for text in [
        format!("{CHECKSUMMED},255\n{lower},0\n"),
        format!("Airdrop 2024\n\nAddress;Amount (wei)\n{upper}; 0xFF;;\n\"{}\";\"0\"\n;;\n", &lower[2..]),
        format!(",address,amount\n0,{lower},255\n1,{lower},+0\n"),
        format!("{lower}\t255\n'{lower}'\t000\n"),
    ] {
        assert_reads(&text, kind("address,uint256"), &Hash::SHA1, &expected);
    }
}

#[test]
fn a_doubtful_value_is_refused_in_any_row() {
    let good = format!("{CHECKSUMMED},1");
    for (row, cause) in [
        (good.replace("Aeb", "aeb"), "wrong checksum"),
        (good.replace("5a", "5"), "40 hex digits"),
        (good.replace("5a", "5g"), "40 hex digits"),
        ("vitalik.eth,1".into(), "is no address"),
        (format!("{CHECKSUMMED},1E+18"), "rounded by a spreadsheet"),
        (format!("{CHECKSUMMED},1.5"), "not a whole number"),
        (format!("{CHECKSUMMED},1 ether"), "not a number"),
        (format!("{CHECKSUMMED},\"1,000\""), "not a whole number"),
        (format!("{CHECKSUMMED},1,000"), "3 cells for 2 types"),
        (format!("{CHECKSUMMED},-1"), "negative"),
        (format!("{CHECKSUMMED},0x1{}", "0".repeat(64)), "out of the range"),
        (format!("{CHECKSUMMED},"), "is empty"),
        (",1".into(), "is empty"),
        (CHECKSUMMED.into(), "1 cells for 2 types"),
    ] {
        for (text, line) in [(format!("{row}\n{good}"), "line 1"), (format!("{good}\n{row}"), "line 2")] {
            assert_refused(text.as_bytes(), kind("address,uint256"), &Hash::SHA1, &[line, cause]);
        }
    }
    for (types, good, bad, cause) in [
        ("int8", "-128", "-129", "range"),
        ("int8", "127", "128", "range"),
        ("uint8", "255", "256", "range"),
        ("bool", "TRUE", "1", "no bool"),
        ("bytes2", "0x0102", "0x01", "4 hex digits"),
        ("uint8[2]", "\"[1, 2]\"", "[1]", "1 values, not 2"),
        ("uint8[]", "[]", "[1e2]", "exponent"),
        ("uint16[]", "\"[1,200]\"", "\"[1,000]\"", "thousands"),
        ("(int16,uint16)[]", "[]", "\"[(-1,050)]\"", "thousands"),
        ("uint16,uint16", "1,200", "1,000", "thousands"),
        ("uint8[]", "[]", "\"[1,,2]\"", "is no uint8[]"),
        ("uint8[][]", "[]", "[[1][2]]", "is no uint8[]"),
        ("string[]", "[]", "\"['a' 'b']\"", "is no string[]"),
        ("(bool,bool)", "\"(true,true)\"", "\"(true,true,true)\"", "more than 2 values"),
        ("string", "a", " a", "space at one end"),
        ("string", "a", "a\0", "UTF-8"),
        ("string,string", "a,", ",", "empty"),
        ("string", "\"a\"\"b\"", "\"a", "line break"),
    ] {
        assert_refused(format!("{good}\n{bad}").as_bytes(), kind(types), &Hash::SHA1, &["line 2", cause]);
    }
    let half = format!("\"[{}1]\"", "1,".repeat(1 << 18));
    let long = format!("[1],[1]\n{half},{half}");
    assert_refused(long.as_bytes(), kind("uint8[],uint8[]"), &Hash::SHA1, &["at most 1048576 bytes"]);
}

#[test]
fn a_separator_in_quotes_is_data() {
    let strings = root("--input abi:string,string", "alice,\"a;b\"\nbob,\"c;d\"\n");
    assert_eq!(strings.ok(), "8b3aca0f514360179912e69715286cb6cbde06767a43c52dbd20f140d135b1b6");
    let tiers = root("--input abi:address,string", &format!("{},\"gold;early\"\n{},silver\n", address(1), address(2)));
    assert_eq!(tiers.silent(), "88ecfe6fdd03fa398dacc06443c1c0a39f0591d3b3f0f4be62380b82013c8966");
    assert_rows("uint8,string", "1, \"a, b\" \n", &["1,'a, b'"]);
    assert_rows("uint8,string", "1,a;b\n2,c\td\n", &["1,'a;b'", "2,'c\td'"]);
    assert_rows("string", "a;b\n\"\"\n\" c,\"\"\"\n\"\"\n", &["'a;b'", "''", "' c,\"'", "''"]);

    root("--input abi:string,string", "a,b;c\n").fails(2, "--separator");
    for (separator, quoted) in [(",", "a,\"b;c\""), (";", "\"a,b\",c")] {
        let chosen = root(&format!("--input abi:string,string --separator {separator}"), "a,b;c\n");
        assert_eq!(chosen.ok(), root("--input abi:string,string", quoted).ok());
    }
    assert_refused(&b"\"a\nb\",5\nc,6"[..], kind("string,uint8"), &Hash::SHA1, &["line 1", "line break"]);
}

#[test]
fn no_recipient_is_skipped_as_a_title() {
    let [one, two] = [1, 2].map(address);
    for (types, text, line) in [
        ("address", format!("address\nalice.eth\nbob.eth\n{one}\n{two}"), 2),
        ("address", format!("alice.eth\n{one}"), 1),
        ("address,string", format!("alice.eth,gold\n{one},gold"), 1),
        ("address,string", format!("address,tier\nalice.eth,\n{one},gold"), 2),
        ("address,uint256", format!("address,amount\nalice.eth,all\n{one},5"), 2),
        ("address,string", format!(",gold\n{one},gold"), 1),
        ("address,uint8,string", format!("address,amount,tier\nalice.eth,,gold\n{one},5,gold"), 2),
        ("address,uint256", format!("{two} 5\n{one},5"), 1),
        ("address,uint256", format!("{},1 ether\n{one},5", &two[..41]), 1),
        ("string,string", "a,b,c\nd,e".into(), 1),
    ] {
        let causes = [&format!("line {line}:")[..], &format!("--skip-lines {line}")];
        assert_refused(text.as_bytes(), kind(types), &Hash::SHA1, &causes);
    }
    assert_rows("address", &format!("Wallet address\n{one}\n\n{two}"), &[&one, &two]);
    assert_rows("string,string", ",name,tier\n0,a,b\n1,,\n", &["'a','b'", "'',''"]);
    assert_rows("address,string", &format!("Round 2,\naddress,2024\n{one},"), &[&format!("{one},''")]);
}

#[test]
fn a_repeated_address_gets_a_warning() {
    let lower = CHECKSUMMED[2..].to_lowercase();
    let others: String = (0..4000).map(|i| format!("0x{i:040x},1\n")).collect();
    let text = format!("address,amount\n{CHECKSUMMED},1\n\n{lower},2\n{others}\"0X{}\",1", lower.to_uppercase());
    let outcome = root("--quiet", &text);
    outcome.ok();
    let warning = format!("hashgrove: warning: standard input: lines 2, 4 and 4005 repeat the address {CHECKSUMMED}\n");
    assert_eq!(outcome.stderr, warning);
    root("", &others).silent();
    let twice = root("", &others.repeat(2)).stderr;
    assert!(twice.lines().count() == 21 && twice.contains("3980 more addresses"), "{twice}");
}

#[test]
fn lists_are_encoded_as_alloy_encodes_them() {
    for (types, cells, json, values) in [
        ("uint8[][],bytes", r#""[[1, 2],[],[3]]",0x01"#, r#"[[["1","2"],[],["3"]],"0x01"]"#, "[[1,2],[],[3]],0x01"),
        (
            "(int8,bytes2)[2],bool",
            r#""[(-1,0102),(2,0304)]",TRUE"#,
            r#"[[["-1","0x0102"],[2,"0x0304"]],true]"#,
            "[(-1,0102),(2,0304)],true",
        ),
        (
            "string[2],(string,uint8[])",
            r#""['a,]', it's]","(""b\""(é"",[])""#,
            r#"[["a,]","it's"],["b\"(\u00e9",[]]]"#,
            r#"['a,]',"it's"],('b"(é',[])"#,
        ),
    ] {
        assert_rows(types, cells, &[values]);
        assert_eq!(kind(types).encode_row(json).unwrap(), by_alloy(types, values));
    }
    for json in [r#"["1"]"#, r#"["1","2","3"]"#, r#"["1","256"]"#, r#"["1",["2"]]"#, r#"["1",2.5]"#, "1,2"] {
        assert!(kind("uint8,uint8").encode_row(json).is_err(), "{json}");
    }
}

#[test]
fn nested_arrays_take_little_memory() {
    let item = format!("{}1{}", "[".repeat(20), "]".repeat(20));
    let row = format!("\"[{}]\"\n", vec![item; 24_000].join(","));
    let folder = Folder::new().with("a", row.repeat(2));
    let command = format!("$0 batch a --input 'abi:uint8{}' --backend cpu", "[]".repeat(21));
    let digests = folder.shell(&format!("ulimit -d 250000; RAYON_NUM_THREADS=2 {command}"));
    assert_eq!(digests.ok().lines().count(), 2);
}

#[test]
fn packed_rows_are_those_of_solidity() {
    let rows: String = (1..=3).map(|i| format!("{},{},{}\n", i - 1, address(i), 100 * u32::from(i))).collect();
    let root = |flags: &str| Folder::new().pipe(&format!("root - --scheme {flags}"), &rows);
    assert!(root("sorted-pairs --input packed:uint256,address,uint256").silent().starts_with("f6b0e971"));
    for (types, row, packed) in [
        // The example in Solidity's manual.
        ("int16,bytes1,uint16,string", r#"-1,0x42,3,"Hello, world!""#, "ffff42000348656c6c6f2c20776f726c6421".into()),
        ("bool,bytes", "true,0x", "01".into()),
        ("int8[],bytes1[1]", "[-1],[0x42]", "ff".repeat(32) + "42" + &"00".repeat(31)),
    ] {
        let expected = digests(&Hash::SHA1, [hex::decode::<String>(packed).unwrap()]);
        assert_eq!(read(row.as_bytes(), format!("packed:{types}").parse().unwrap(), &Hash::SHA1).unwrap(), expected);
    }
    for types in ["string,string", "bytes,address,uint8[]"] {
        root(&format!("sorted-pairs --input packed:{types}")).fails(2, "ambiguous");
        let refusal = format!("packed:{types}").parse::<Kind>().unwrap().encode_row("[]").unwrap_err();
        assert!(refusal.to_string().contains("ambiguous"));
    }
    for types in ["string[]", "bytes[2]", "uint8[2][]", "(bool,bool)"] {
        root(&format!("sorted-pairs --input packed:{types}")).fails(2, "encodePacked takes no");
    }
    root("openzeppelin --input packed:uint256,address,uint256").fails(2, "sorted-pairs");
}

#[test]
fn only_types_that_hold_data_are_taken() {
    for types in ["", "adress", "uint7", "()", "function", "uint8)(", "uint8[0]", &"bool,".repeat(101)] {
        assert!(format!("abi:{types}").parse::<Kind>().is_err(), "{types}");
    }
    assert_eq!(kind("address, uint").to_string(), "abi:address,uint256");
}

#[test]
fn a_type_has_the_sizes_that_alloy_takes() {
    for word in ["int", "uint", "bytes", "bool", "address", "string"] {
        for size in (0..=264).map(|size| size.to_string()).chain(["", "08", "8x", "8[2][]"].map(String::from)) {
            let name = format!("{word}{size}");
            let ours = format!("abi:{name}").parse::<Kind>().ok().map(|kind| kind.to_string());
            assert_eq!(ours, DynSolType::parse(&name).ok().map(|of| format!("abi:{of}")), "{name}");
        }
    }
}

#[test]
fn an_integer_has_the_range_of_its_type() {
    let power = |bits: usize| BigInt::from(1) << bits;
    for bits in (8..=256).step_by(8) {
        for (word, range) in [("uint", 0.into()..power(bits)), ("int", -power(bits - 1)..power(bits - 1))] {
            let types = format!("{word}{bits}");
            for number in [&range.start - 1, range.start.clone(), 0.into(), &range.end - 1, range.end.clone()] {
                let ours = kind(&types).encode_row(&format!("[\"{number}\"]")).ok();
                assert_eq!(ours, range.contains(&number).then(|| by_alloy(&types, &number.to_string())), "{number}");
            }
        }
    }
    assert_rows("int8", "-0", &["0"]);
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn an_address_has_the_checksum_that_alloy_gives_it(bytes: [u8; 20]) {
        let text = DynSolType::Address.coerce_str(&hex::encode(bytes)).unwrap().as_address().unwrap().to_string();
        assert_rows("address", &text, &[&text]);
    }

    #[test]
    fn rows_give_their_encoding(rows in vec(any::<([u8; 20], u128)>(), 1..5), separator in select(&[",", ";", "\t"][..]), form: Index) {
        let text: String = rows.iter().map(|(address, amount)| format!("0x{}{separator}{amount}\n", hex::encode(address))).collect();
        let expected = digests(&Hash::SHA1, rows.iter().map(|(address, amount)| encoded(address, *amount)));
        prop_assert_eq!(read(&form.get(&saved_forms(&text))[..], kind("address,uint256"), &Hash::SHA1)?, expected);
    }
}
