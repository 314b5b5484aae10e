//! Seeded properties of the parsers.

use hashgrove::input::{Checksum, Checksums, Kind, Listed, Source};
use hashgrove::{Error, Field, Hash};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::inputs::{digests, read, row_digests, saved_forms};

/// Random text made of the tokens that matter to the parsers.
fn noise() -> impl Strategy<Value = Vec<u8>> {
    let tokens = "0 1 9 a F x 0x \n \r \t , ; \" ' . E+ - \\ * ( ) [ ] = # \0 \u{feff} \u{a0} SHA1".split(' ');
    let tokens: Vec<&[u8]> = tokens.map(str::as_bytes).chain([&b" "[..], b"\xff\xfe", b"\xc2"]).collect();
    vec(select(tokens), 0..40).prop_map(|tokens| tokens.concat())
}

fn table() -> impl Strategy<Value = Vec<Vec<u64>>> {
    (1..6usize).prop_flat_map(|width| vec(vec(0..Field::Goldilocks.modulus(), width), 1..5))
}

fn csv(rows: &[Vec<u64>], separator: &str, cell: impl Fn(&u64) -> String) -> String {
    rows.iter().map(|row| row.iter().map(&cell).collect::<Vec<_>>().join(separator) + "\n").collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn noise_is_read_or_refused_with_its_line(text in noise()) {
        let lines = 1 + text.iter().filter(|byte| b"\r\n".contains(byte)).count() as u64;
        let is_placed = |error: &Error| matches!(error, Error::Input { line, .. } if (1..=lines).contains(line)) || error.to_string().contains("JSON");
        for (kind, hash) in [(Kind::Csv, Hash::RPO256), (Kind::Hex, Hash::SHA1), (Kind::HexLines, Hash::SHA1), (Kind::Base64Lines, Hash::SHA1), ("packed:string,int8[2]".parse()?, Hash::SHA1), ("abi:int8,string,(bool,bytes)[]".parse()?, Hash::SHA1)] {
            prop_assert!(read(&text[..], kind, &hash).err().is_none_or(|error| is_placed(&error)));
        }
        let mut checksums = Checksums::new(Source::from_reader(&text[..]));
        prop_assert!(std::iter::from_fn(|| checksums.next_listed()).filter_map(Result::err).all(|error| is_placed(&error)));
    }

    #[test]
    fn lines_are_those_of_the_standard_library(text in vec(select(&['a', 'é', ' ', '\r', '\n']), 0..30)) {
        let text = String::from_iter(text);
        prop_assert_eq!(read(text.as_bytes(), Kind::Lines, &Hash::SHA1)?, digests(&Hash::SHA1, text.lines()));
    }

    #[test]
    fn hex_lines_give_their_messages_back(messages in vec(vec(any::<u8>(), 0..40), 0..6), form: Index) {
        let text: String = messages.iter().map(|message| format!("0x{}\n", hex::encode(message))).collect();
        let forms = saved_forms(&text);
        prop_assert_eq!(read(&form.get(&forms)[..], Kind::HexLines, &Hash::SHA1)?, digests(&Hash::SHA1, messages));
    }

    #[test]
    fn tables_give_their_rows_back(
        rows in table(),
        separator in select(&[",", ";", "\t", " , "]),
        has_title: bool,
        has_header: bool,
        style in 0..3,
        form: Index,
    ) {
        let cell = |value: &u64| [format!("{value}"), format!("{value:#X}"), format!("\"{value}\"")][style as usize].clone();
        let width = rows[0].len();
        let title = if has_title && width > 1 { "Run 7\n\n" } else { "" };
        let header = if has_header { vec!["name"; width].join(separator) + "\n" } else { String::new() };
        let forms = saved_forms(&(title.to_owned() + &header + &csv(&rows, separator, cell)));
        prop_assert_eq!(read(&form.get(&forms)[..], Kind::Csv, &Hash::RP64_256)?, row_digests(&rows));
    }

    #[test]
    fn one_mistyped_digit_is_always_an_error(rows in table(), place: Index, typo in select(b"Olq.-?/_".as_slice())) {
        let mut text = csv(&rows, ",", u64::to_string).into_bytes();
        let digits: Vec<_> = (0..text.len()).filter(|&at| text[at].is_ascii_digit()).collect();
        text[*place.get(&digits)] = typo;
        prop_assert!(read(&text[..], Kind::Csv, &Hash::RP64_256).is_err());
    }

    #[test]
    fn checksum_lines_give_their_names_back(digest in vec(any::<u8>(), 1..65), name in noise()) {
        prop_assume!(!name.is_empty());
        let checksum = Checksum::new(&digest, &name);
        let line = checksum.to_line();
        let mut checksums = Checksums::new(Source::from_reader(&line[..]));
        let read: Vec<_> = std::iter::from_fn(|| checksums.next_listed()).collect::<Result<_, _>>()?;
        prop_assert_eq!(read, [(1, Listed::Checksum(checksum))]);
    }
}
