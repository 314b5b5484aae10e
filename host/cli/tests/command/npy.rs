//! NumPy's files, written here as its format's description says.

use hashgrove::Hash;
use hashgrove::input::Kind;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::inputs::{assert_refused, digests, read, row_digests};
use crate::process::Folder;
use crate::tables::ROOT;
use common::seeded;

fn npy(dtype: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': {dtype}, 'fortran_order': {order}, 'shape': ({shape}), }}");
    let header = format!("{header:width$}\n", width = (header.len() + 11).next_multiple_of(64) - 11);
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

fn words(numbers: impl IntoIterator<Item = u64>) -> Vec<u8> {
    numbers.into_iter().flat_map(u64::to_le_bytes).collect()
}

#[test]
fn the_header_is_obeyed_and_never_hashed() {
    let file = npy("'<u8'", false, "3, 4", &words(1..=12));
    let folder = Folder::new().with("a", &file);
    assert_eq!(folder.run("root a --scheme plain --hash rp64-256 --input npy").silent(), ROOT);
    assert_eq!(folder.pipe("root - --scheme plain --hash rp64-256 --input npy", &file).silent(), ROOT);
    for flags in
        ["--hash rp64-256 --input rows:4 --encoding canonical", "--hash rp64-256", "--input digests", "--scheme ssz"]
    {
        folder.run(&format!("root a {flags}")).fails(2, "--input npy");
    }
    folder.run("root a").noted("--input npy");
    let column = npy("'<u8'", false, "2,", &words([7, 8]));
    assert_eq!(read(&column[..], Kind::Npy, &Hash::RP64_256).unwrap(), row_digests(&[[7], [8]]));
    let floats = npy("'<f2'", true, "2, 2", b"aabbccdd");
    assert_eq!(read(&floats[..], Kind::Npy, &Hash::SHA1).unwrap(), digests(&Hash::SHA1, [b"aacc", b"bbdd"]));
    assert_eq!(read(&npy("'<u8'", true, "0, 4", b"")[..], Kind::Npy, &Hash::RP64_256).unwrap(), b"");
}

#[test]
fn every_header_that_numpy_reads_is_read() {
    let data = words([7, 8]);
    let expected = digests(&Hash::SHA1, data.chunks(8));
    for (dtype, shape) in
        [("'<i8'", "2L,"), ("'<u4'", "2L, 2L"), ("'<m8[25s]'", "2,"), ("'>M8'", "2, 1"), ("'|V8'", "2,")]
    {
        assert_eq!(read(&npy(dtype, false, shape, &data)[..], Kind::Npy, &Hash::SHA1).unwrap(), expected, "{dtype}");
    }
    let header = br#"{"shape":(2,),"fortran_order":False,"descr":"<u8"}"#;
    let version = |major: u8| [&b"\x93NUMPY"[..], &[major, 0, header.len() as u8, 0, 0, 0], header, &data].concat();
    for major in [2, 3] {
        assert_eq!(read(&version(major)[..], Kind::Npy, &Hash::SHA1).unwrap(), expected);
    }
    assert_refused(&version(4)[..], Kind::Npy, &Hash::SHA1, &["version 4.0"]);
}

#[test]
fn padding_is_never_hashed() {
    for (dtype, cause) in [("'|S16'", "--input lines"), ("'<U4'", "--input lines"), ("'<f16'", "long doubles")] {
        assert_refused(&npy(dtype, false, "1,", &[0; 16])[..], Kind::Npy, &Hash::SHA1, &["padding", cause]);
    }
}

#[test]
fn what_is_no_table_of_elements_is_refused() {
    let data = words([1, 2, 3, u64::MAX - 4]);
    for is_fortran in [false, true] {
        for (dtype, shape, data, cause) in [
            ("'<u8'", "2, 2", &data[..], "row 1, column 1"),
            ("'<i4'", "8,", &data, "row 6, column 0 is negative"),
            ("'<f8'", "2, 2", &data, "takes integers"),
            ("'<m8[25s]'", "2, 2", &data, "takes integers"),
            ("'<u3'", "2, 2", &data, "is unknown"),
            ("'<u8', 'offset': 8", "2, 2", &data, "damaged"),
            ("'|O'", "2, 2", &data, "pickled"),
            ("[('a', '<u8')]", "4,", &data, "record type"),
            ("'<u8'", "", &data[..8], "single value"),
            ("'<u8'", "2, 2", &data[..24], "ends after 24 of its array's 32 bytes"),
            ("'<u8'", "2, 2", &data[..16], "ends after 16"),
            ("'<u8'", "1, 2", &data[..17], "goes on after"),
            ("'<u8'", "2, 0", &[], "1 to 1048576 elements, not 0"),
            ("'<u8'", "1, 1048577", &[], "1 to 1048576 elements"),
            ("'<u8'", "4294967296, 4294967296", &[], "damaged"),
            ("'<u8'", &"(".repeat(3000), &[], "damaged"),
            ("'<u8'", &" ".repeat(10_000), &[], "at most 10000 bytes"),
        ] {
            assert_refused(&npy(dtype, is_fortran, shape, data)[..], Kind::Npy, &Hash::RP64_256, &[cause]);
        }
    }
    assert_refused(&data[..], Kind::Npy, &Hash::RP64_256, &["no .npy file"]);
    let large = npy("'<u8'", false, "1,", &words([1 << 32]));
    assert_refused(&large[..], Kind::Npy, &Hash::POSEIDON2_BABYBEAR_16, &["no BabyBear element"]);
}

#[test]
fn a_shape_that_overflows_is_refused_however_it_is_spelled() {
    let ones = "1, 0xffffffffffffffff, 0xffffffffffffffff";
    for shape in ["1, 274177, 67280421310721", "1, 274_177, 67_280_421_310_721", ones, "1, 0-1, 0-1"] {
        assert!(read(&npy("'<u8'", false, shape, &words(1..=1))[..], Kind::Npy, &Hash::RP64_256).is_err(), "{shape}");
    }
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn any_order_and_type_of_integer_gives_the_rows(
        shape in [1..4usize, 1..4, 1..4],
        numbers in vec(0..128u64, 27),
        size in select(&[1usize, 2, 4, 8][..]),
        [is_signed, is_big_endian, is_fortran] in any::<[bool; 3]>(),
    ) {
        let [a, b, c] = shape;
        let count = a * b * c;
        let stored = (0..count).map(|at| numbers[if is_fortran { at % a * b * c + at / a % b * c + at / a / b } else { at }]);
        let bytes = |x: u64| if is_big_endian { x.to_be_bytes()[8 - size..].to_vec() } else { x.to_le_bytes()[..size].to_vec() };
        let dtype = format!("'{}{}{size}'", if is_big_endian { '>' } else { '<' }, if is_signed { 'i' } else { 'u' });
        let file = npy(&dtype, is_fortran, &format!("{a}, {b}, {c}"), &stored.flat_map(bytes).collect::<Vec<_>>());
        prop_assert_eq!(read(&file[..], Kind::Npy, &Hash::RP64_256)?, row_digests(&numbers[..count].chunks(b * c).collect::<Vec<_>>()));
    }

    #[test]
    fn a_damaged_header_never_panics_and_a_cut_file_is_refused(place: Index, byte: u8) {
        let mut file = npy("'<u8'", false, "3, 4", &words(1..=12));
        prop_assert!(read(&file[..place.index(file.len())], Kind::Npy, &Hash::RP64_256).is_err());
        file[place.index(80)] = byte;
        let _ = read(&file[..], Kind::Npy, &Hash::RP64_256);
    }
}
