//! Tables as data frames write them, and words that are not canonical.

use hashgrove::input::Kind;
use hashgrove::{Field, Hash};

use crate::inputs::{assert_reads, assert_refused, row_digests};
use crate::process::{BACKENDS, Folder};

/// The `rp64-256` root of the numbers 1 to 12 in three rows.
pub const ROOT: &str = "2bcd66e32305d5cd723053e69d3029886495bc85039dbde7564359801d7004d6";
const ROWS: [&str; 3] = ["1,2,3,4", "5,6,7,8", "9,10,11,12"];

fn indexed(header: &str, names: [&str; 3]) -> String {
    names.iter().zip(ROWS).fold(format!("{header}\n"), |text, (name, row)| format!("{text}{name},{row}\n"))
}

#[test]
fn an_index_column_is_dropped_or_refused() {
    let root = |text: &str| Folder::new().pipe("root - --hash rp64-256", text);
    let pandas = indexed(",a,b,c,d", ["0", "1", "2"]);
    let r = indexed(r#""","a","b","c","d""#, [r#""1""#, r#""2""#, r#""3""#]);
    for text in [&pandas, &r, &pandas.replace(',', "\t"), &indexed("Title\n,a,b,c,d", ["2024-01-01", "x", ""])] {
        assert_eq!(root(text).noted("index"), ROOT, "{text}");
    }
    assert_reads(",a\nx,7\ny,8\n", Kind::Csv, &Hash::RP64_256, &row_digests(&[[7], [8]]));
    // A title in the middle of the table's width is no header.
    assert_reads(",,Title\n1,2,3\n", Kind::Csv, &Hash::RP64_256, &row_digests(&[[1, 2, 3]]));

    let unnamed = root(&indexed(",0,1,2,3", ["0", "1", "2"]));
    unnamed.fails(2, "index=False, header=False");
    assert!(!unnamed.stderr.contains("fill"));
    assert!(root(&format!("0,1,2,3\n{}", ROWS.join("\n"))).noted("header=False").starts_with("4362d18c"));
    assert_eq!(root(&ROWS.join("\n")).silent(), ROOT);
}

#[test]
fn no_row_is_lost_in_silence() {
    for text in ["1\n\"\"\n10", "1,2\n,\n3,4", "1;2\n;;\n\n3;4", "1\t2\n\t\n3\t4", "1,2\n\"\",\" \"\n3,4"] {
        assert_refused(text.as_bytes(), Kind::Csv, &Hash::RP64_256, &["line 2", "empty"]);
    }
    // The empty row and the next row fall to different threads.
    let far = format!("1,2\n,\n{}3,4", "\n".repeat(200_000));
    assert_refused(far.as_bytes(), Kind::Csv, &Hash::RP64_256, &["line 2", "empty"]);
    assert_reads("1,2\n,\n\"\"\n", Kind::Csv, &Hash::RP64_256, &row_digests(&[[1, 2]]));

    let root = |text: &str| Folder::new().pipe("root - --hash rp64-256", text);
    root("1\n\n10").noted("line 2 is blank");
    root("\"\"\n1\n10").noted("skipped line 1");
    root("\n1\n10\n\n").silent();
    root("value\n1,234\n5,678").noted("width of 1, but the rows were read with a width of 2");
    assert_refused(&b"1,2\n\"3\"4,5"[..], Kind::Csv, &Hash::RP64_256, &["line 2", "quote"]);
}

#[test]
fn montgomery_words_give_the_root_of_their_elements() {
    for (hash, field) in [("rp64-256", Field::Goldilocks), ("poseidon2-koalabear-16", Field::KoalaBear)] {
        let (size, modulus) = (field.element_len(), u128::from(field.modulus()));
        let canonical = Folder::new().pipe(&format!("root - --hash {hash}"), ROWS.join("\n"));
        for (encoding, word) in [
            ("montgomery", &(|x| (x << (8 * size)) % modulus) as &dyn Fn(u128) -> u128),
            ("unreduced", &|x| x + modulus),
        ] {
            let words: Vec<_> = (1..=12).map(word).collect();
            let raw: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()[..size].to_vec()).collect();
            let text: String = words.chunks(4).map(|row| format!("{row:?}\n").replace(['[', ']'], "")).collect();
            let folder = Folder::new().with("rows:4", raw).with("csv", text);
            for (kind, backend) in folder.names().iter().zip(BACKENDS.iter().cycle()) {
                let flags = format!("--input {kind} --hash {hash} --encoding {encoding} --backend {backend}");
                assert_eq!(folder.run(&format!("root {kind} {flags}")).silent(), canonical.ok());
            }
        }
    }
    let folder = Folder::new();
    folder.run("root - --encoding montgomery").fails(2, "hashes bytes");
    folder.run("root - --encoding montgomery --hash rpo256 --input hex").fails(2, "always canonical");
}
