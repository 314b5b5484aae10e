//! Tables of Solidity values.

use hashgrove::Hash;
use hashgrove::input::Kind;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::common::seeded;
use crate::inputs::{assert_reads, assert_refused, digests, read, saved_forms};

/// An example of EIP-55.
const CHECKSUMMED: &str = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed";

fn kind(types: &str) -> Kind {
    format!("abi:{types}").parse().unwrap()
}

/// The encoding of an address and an amount, by the ABI's specification.
fn encoded(address: &[u8], amount: u128) -> Vec<u8> {
    [&[0; 12], address, &[0; 16], &amount.to_be_bytes()].concat()
}

#[test]
fn a_table_is_read_as_spreadsheets_save_it() {
    let address = hex::decode(&CHECKSUMMED[2..]).unwrap();
    let expected = digests(&Hash::SHA1, [encoded(&address, 255), encoded(&address, 0)]);
    let (lower, upper) = (CHECKSUMMED.to_lowercase(), CHECKSUMMED.to_uppercase());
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
        ("string", "\"a\"\"b\"", "\"a", "line break"),
    ] {
        assert_refused(format!("{good}\n{bad}").as_bytes(), kind(types), &Hash::SHA1, &["line 2", cause]);
    }
    let long = format!("[1]\n\"[{}1]\"", "1,".repeat(1 << 19));
    assert_refused(long.as_bytes(), kind("uint8[]"), &Hash::SHA1, &["at most 1048576 bytes"]);
}

#[test]
fn only_types_that_hold_data_are_taken() {
    for types in ["", "adress", "uint7", "()", "function", "uint8)(", "uint8[0]", &"bool,".repeat(101)] {
        assert!(format!("abi:{types}").parse::<Kind>().is_err(), "{types}");
    }
    assert_eq!(kind("address, uint").to_string(), "abi:address,uint256");
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn rows_give_their_encoding(rows in vec(any::<([u8; 20], u128)>(), 1..5), separator in select(&[",", ";", "\t"][..]), form: Index) {
        let text: String = rows.iter().map(|(address, amount)| format!("0x{}{separator}{amount}\n", hex::encode(address))).collect();
        let expected = digests(&Hash::SHA1, rows.iter().map(|(address, amount)| encoded(address, *amount)));
        prop_assert_eq!(read(&form.get(&saved_forms(&text))[..], kind("address,uint256"), &Hash::SHA1)?, expected);
    }
}
