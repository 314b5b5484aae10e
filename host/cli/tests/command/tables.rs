//! Titles, headers, separators and indices of tables, and words that are not canonical.

use hashgrove::input::{Kind, Reader, Source};
use hashgrove::{Field, Hash};
use serde_json::json;

use crate::inputs::{assert_reads, assert_refused, digests_of, row_digests};
use crate::process::{BACKENDS, Folder, Outcome};

/// The plain `rp64-256` root of the numbers 1 to 12 in three rows.
pub const ROOT: &str = "2bcd66e32305d5cd723053e69d3029886495bc85039dbde7564359801d7004d6";
const ROWS: [&str; 3] = ["1,2,3,4", "5,6,7,8", "9,10,11,12"];

fn root(text: &str) -> Outcome {
    root_with("", text)
}

fn root_with(flags: &str, text: &str) -> Outcome {
    Folder::new().pipe(&format!("root - --scheme plain --hash rp64-256 {flags}"), text)
}

fn indexed(header: &str, names: [&str; 3]) -> String {
    names.iter().zip(ROWS).fold(format!("{header}\n"), |text, (name, row)| format!("{text}{name},{row}\n"))
}

#[test]
fn an_index_column_is_dropped_or_refused() {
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
    let numbered = format!("0,1,2,3\n{}", ROWS.join("\n"));
    assert!(root(&numbered).noted("--skip-lines 1").starts_with("4362d18c"));
    assert!(root_with("--skip-lines 0", &numbered).silent().starts_with("4362d18c"));
    assert_eq!(root_with("--skip-lines 1", &numbered).ok(), ROOT);
    assert_eq!(root(&ROWS.join("\n")).silent(), ROOT);
}

#[test]
fn a_line_above_the_data_is_a_title_the_header_or_an_error() {
    let rows = ROWS.join("\n");
    let json = root_with("--json", &format!("Run 7,,,\n\na,b,c,d\n{rows}")).json();
    assert_eq!(json["root"], ROOT);
    assert_eq!(json["skipped_lines"], json!([{"line": 1, "text": "Run 7,,,"}, {"line": 3, "text": "a,b,c,d"}]));
    assert_eq!(root_with("--json", &rows).json()["skipped_lines"], json!([]));
    for (above, line) in [
        ("Exported,2024", 1),
        ("2024", 1),
        ("a,b,c,d,e", 1),
        ("a,b,c,4", 1),
        ("1.5,-2,0xg,1e3", 1),
        ("1 2 3 4", 1),
        ("\"Run 7", 1),
        (",,,", 1),
        ("a,b,c,d\nw,x,y,z", 2),
        ("a,b,c,d\n,,,", 2),
    ] {
        let text = format!("{above}\n{rows}");
        root(&text).fails(2, &format!("line {line}"));
        root(&text).fails(2, &format!("--skip-lines {line}"));
        assert_eq!(root_with(&format!("--skip-lines {line}"), &text).noted(&format!("skipped line {line}")), ROOT);
    }
    assert_eq!(root_with("--skip-lines 1", &format!("2024\na,b,c,d\n{rows}")).noted("skipped line 2"), ROOT);
    root_with("--skip-lines 4", &rows).fails(2, "no line 4");
    root_with("--skip-lines 1001", &rows).fails(2, "at most 1000");
    root_with("--skip-lines 1 --input npy", &rows).fails(2, "no lines to skip");
}

#[test]
fn a_single_column_has_one_plain_header() {
    for header in ["Größe der_Zelle", &"a".repeat(24)] {
        assert_reads(&format!("{header}\n7\n"), Kind::Csv, &Hash::RP64_256, &row_digests(&[[7]]));
    }
    for (above, line) in [(&"a".repeat(25)[..], "line 1"), ("a.b", "line 1"), ("nan", "line 1"), ("a\nb", "line 2")] {
        assert_refused(format!("{above}\n7").as_bytes(), Kind::Csv, &Hash::RP64_256, &[line, "--skip-lines"]);
    }
}

#[test]
fn any_separator_can_be_named() {
    let rows = ROWS.join("\n");
    for (name, separator) in [("|", "|"), ("tab", "\t"), (";", ";")] {
        assert_eq!(root_with(&format!("--separator {name}"), &rows.replace(',', separator)).silent(), ROOT);
    }
    root(&rows.replace(',', "|")).fails(2, "--separator");
    root_with("--separator ;", &rows).fails(2, "line 1");
    for (flags, cause) in [("1", "cannot separate"), (",,", "one character"), (", --input npy", "no table")] {
        root_with(&format!("--separator {flags}"), &rows).fails(2, cause);
    }
    let reader = Reader::new(Source::from_reader(&b"1 2\n3 4\n"[..]), Kind::Csv, Hash::RP64_256).unwrap();
    assert_eq!(digests_of(reader.separator(' ').unwrap(), &Hash::RP64_256).unwrap(), row_digests(&[[1, 2], [3, 4]]));
}

#[test]
fn no_row_is_lost_in_silence() {
    for text in
        ["1\n\"\"\n10", "a\tb\n\t\n1\t2", "1,2\n,\n3,4", "1;2\n;;\n\n3;4", "1\t2\n\t\n3\t4", "1,2\n\"\",\" \"\n3,4"]
    {
        assert_refused(text.as_bytes(), Kind::Csv, &Hash::RP64_256, &["line 2", "empty"]);
    }
    // The empty row and the next row fall to different threads.
    let far = format!("1,2\n,\n{}3,4", "\n".repeat(200_000));
    assert_refused(far.as_bytes(), Kind::Csv, &Hash::RP64_256, &["line 2", "empty"]);
    assert_reads("1,2\n,\n\"\"\n", Kind::Csv, &Hash::RP64_256, &row_digests(&[[1, 2]]));

    root("1\n\n10").fails(2, "line 2: the line is blank");
    root("value\n\n10").fails(2, "line 2: the line is blank");
    root("\"\"\n1\n10").fails(2, "line 1");
    assert_reads("\n1\n10\n\n", Kind::Csv, &Hash::RP64_256, &row_digests(&[[1], [10]]));
    assert_reads("a,b\n\n1,2\n\n3,4\n", Kind::Csv, &Hash::RP64_256, &row_digests(&[[1, 2], [3, 4]]));
    assert_refused(&b"1,2\n\"3\"4,5"[..], Kind::Csv, &Hash::RP64_256, &["line 2", "quote"]);
}

#[test]
fn raw_words_need_their_encoding() {
    let words: Vec<_> = (1..=12u64).flat_map(u64::to_le_bytes).collect();
    let folder = Folder::new().with("a", &words);
    for command in ["root --scheme plain", "batch", "prove --index 0"] {
        folder.run(&format!("{command} a --hash rp64-256 --input rows:4")).fails(2, "--encoding");
    }
    let json = |encoding: &str| {
        folder.run(&format!("root a --scheme plain --hash rp64-256 --input rows:4 --json --encoding {encoding}")).json()
    };
    assert_eq!(json("canonical")["root"], ROOT);
    for encoding in ["canonical", "montgomery", "unreduced"] {
        assert_eq!(json(encoding)["encoding"], encoding);
    }
    let mut reader = Reader::new(Source::from_reader(&words[..]), Kind::Rows(4), Hash::RP64_256).unwrap();
    assert!(reader.next_batch().unwrap_err().to_string().contains("encoding"));
}

#[test]
fn montgomery_words_give_the_root_of_their_elements() {
    for (hash, field) in [("rp64-256", Field::Goldilocks), ("poseidon2-koalabear-16", Field::KoalaBear)] {
        let size = field.element_len();
        let modulus = u128::from(field.modulus());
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

#[test]
fn an_index_file_has_no_grouped_digits() {
    let folder = Folder::new().with("a", [7; 1300]);
    let prove = |text: &str| folder.pipe("prove a --scheme plain --input blocks:1 --index-file -", text);
    assert_eq!(prove("\"1\",\"200\"\r\n3;\"5-6\",,\n").json()["indices"], json!([1, 3, 5, 6, 200]));
    for (item, cause) in
        [("\"1,200\"", "whole number"), ("\"1 200\"", "whole number"), ("1,000", "leading zero"), ("\"1,200", "quote")]
    {
        let outcome = prove(&format!("7\n{item}\n"));
        outcome.fails(2, "line 2");
        outcome.fails(2, cause);
    }
    // The input does not exist, so the refusal comes before any work.
    for range in ["0-2097151", "0-524288"] {
        folder.run(&format!("prove missing --index {range}")).fails(2, "at most 524288");
    }
}
