//! `hashgrove bench` as a process: what it prints and writes. Its times are not judged.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

const BACKEND: &str = if cfg!(feature = "cuda") { "cuda" } else { "cpu" };

fn bench(folder: &Path, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hashgrove"));
    command.current_dir(folder).args(["bench", "--backend", BACKEND]).args(arguments.split(' ')).output().unwrap()
}

fn json(folder: &Path, arguments: &str) -> Value {
    let output = bench(folder, &format!("--json {arguments}"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The cases of a run, each of which must be verified and have a time.
fn cases(results: &Value) -> Vec<String> {
    assert!(results["format"] == 2 && results["cards"][0]["name"].is_string() && results["results"].is_null());
    let case = |row: &Value| {
        assert!(row["verified"] == true && row["ms"].as_f64().unwrap() > 0.0, "{row}");
        format!("{} {} {}", row["op"].as_str().unwrap(), row["hash"].as_str().unwrap(), row["log_size"])
    };
    results["cards"][0]["results"].as_array().unwrap().iter().map(case).collect()
}

#[test]
fn each_case_that_makes_sense_has_one_verified_result() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &str| cases(&json(folder.path(), arguments));
    for op in ["tree", "merge", "batch", "commit", "commit-host"] {
        let expected = [format!("{op} sha1 4"), format!("{op} poseidon2-koalabear-16 4")];
        assert_eq!(run(&format!("--op {op} --hash SHA-1,poseidon2-koalabear-16,sha1 --log-size 4,0x4")), expected);
    }
    assert_eq!(run("--op whole,nonce --hash blake3,rpo256 --log-size 12"), ["whole blake3 12", "nonce blake3 12"]);
    assert_eq!(run("--op autolykos-table --log-size 3"), ["autolykos-table blake2b-256 3"]);
    assert_eq!(run("--op root-file,root-hex --log-size 11"), ["root-file blake3 11", "root-hex blake3 11"]);
    // On a GPU this builds a table of 2 GiB, which the mock driver would take hours over.
    if BACKEND == "cpu" {
        assert_eq!(run("--op autolykos-search --log-size 3"), ["autolykos-search blake2b-256 3"]);
    }
}

#[test]
fn transforms_and_wide_rows_name_their_shapes() {
    let folder = tempfile::tempdir().unwrap();
    let shapes = |arguments| {
        let results = json(folder.path(), arguments);
        let rows = results["cards"][0]["results"].as_array().unwrap().iter().zip(cases(&results));
        rows.map(|(row, case)| format!("{case} {} {} {}", row["field"], row["width"], row["blowup"]))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        shapes("--op ntt,lde --field BabyBear,goldilocks --width 3 --log-size 6 --copies"),
        [
            r#"ntt none 6 "babybear" 3 null"#,
            r#"ntt none 6 "goldilocks" 3 null"#,
            r#"lde none 6 "babybear" 3 2"#,
            r#"lde none 6 "goldilocks" 3 8"#
        ]
    );
    assert_eq!(shapes("--field koalabear --blowup 4,3 --log-size 2,23"), [r#"lde none 2 "koalabear" 64 4"#]);
    assert_eq!(shapes("--op commit-host --hash sha1 --width 0,5 --log-size 3"), ["commit-host sha1 3 null 5 null"]);

    let earlier = json(folder.path(), "--op lde --field babybear --width 2,3 --log-size 4 --report report");
    assert!(folder.path().join("report/lde-babybear-width-3-blowup-2.svg").exists());
    let again = json(folder.path(), "--compare report/results.json");
    assert_eq!((cases(&again), again["changes"][1]["width"].as_u64()), (cases(&earlier), Some(3)));
}

#[test]
#[cfg(feature = "peers")]
fn the_gpu_is_measured_against_the_faster_of_our_cpu_and_the_peer() {
    let folder = tempfile::tempdir().unwrap();
    let results = json(folder.path(), "--op tree --hash keccak256,rpo256 --log-size 4,5 --cpu-up-to 4");
    let [keccak, too_large, rpo, _] = &results["cards"][0]["results"].as_array().unwrap()[..] else {
        panic!("{results}")
    };
    assert!(keccak["peer"]["name"] == "p3-keccak" && keccak["peer"]["lanes"].is_u64(), "{keccak}");
    assert!(too_large["peer"].is_null() && too_large["cpu_ms"].is_null(), "{too_large}");
    assert!(rpo["peer"].is_null() && rpo["cpu_code"] == "hashgrove" && rpo["cpu_ms"] == rpo["own_cpu_ms"], "{rpo}");
    if BACKEND == "cuda" {
        let own = keccak["own_cpu_ms"].as_f64().unwrap();
        let peer = keccak["peer"]["ms"].as_f64().unwrap();
        let (ms, code) = if peer < own { (peer, "p3-keccak") } else { (own, "hashgrove") };
        assert!(keccak["cpu_ms"] == ms && keccak["cpu_code"] == code, "{keccak}");
    }
}

#[test]
fn a_build_without_peers_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = "--op tree --hash sha1 --log-size 4";
    let table = bench(folder.path(), arguments);
    let json = bench(folder.path(), &format!("{arguments} --json"));
    for text in [table.stdout, json.stderr] {
        assert_eq!(String::from_utf8(text).unwrap().contains("lacks the `peers` feature"), !cfg!(feature = "peers"));
    }
}

#[test]
fn a_report_is_written_and_can_be_compared_with() {
    let folder = tempfile::tempdir().unwrap();
    let mut old = json(folder.path(), "--op tree --hash blake3,sha256 --log-size 4,6 --report out");
    let read = |name: &str| fs::read_to_string(folder.path().join("out").join(name)).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&read("results.json")).unwrap(), old);
    for plot in ["tree.svg", "tree-blake3.svg", "tree-sha256.svg"] {
        assert!(read(plot).contains("<polyline") && read("report.md").contains(&format!("({plot})")), "{plot}");
    }
    assert_eq!(fs::read_dir(folder.path().join("out")).unwrap().count(), 5);

    old["cards"][0]["results"][1]["ms"] = 1e12.into();
    fs::write(folder.path().join("old.json"), old.to_string()).unwrap();
    let new = json(folder.path(), "--compare old.json");
    assert_eq!(cases(&new), cases(&old));
    assert!(new["changes"][1]["old_ms"] == 1e12 && new["changes"][1]["beyond_noise"] == true, "{new}");
}

#[test]
fn every_time_in_results_of_the_first_format_is_compared_with() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/command/fixtures");
    for name in ["results-1.json", "results-1-cpu.json", "results-1-cards.json"] {
        let old: Value = serde_json::from_slice(&fs::read(folder.join(name)).unwrap()).unwrap();
        let new = json(&folder, &format!("--compare {name} --cpu-up-to 0"));
        let times = |rows: &Value, ms: &str| {
            let time =
                |row: &Value| ["op", "hash", "field", "width", "blowup", "log_size", ms].map(|key| row[key].clone());
            rows.as_array().unwrap().iter().map(time).collect::<Vec<_>>()
        };
        assert_eq!(times(&new["changes"], "old_ms"), times(&old["results"], "ms"), "{name}");
    }
}

#[test]
fn a_limit_on_slowdown_passes_only_what_it_compared() {
    let folder = tempfile::tempdir().unwrap();
    let mut own = json(folder.path(), "--op merge --hash sha1,sha256 --log-size 2 --cpu-up-to 0");
    for row in own["cards"][0]["results"].as_array_mut().unwrap() {
        row["ms"] = 1e9.into();
    }
    let own = own.to_string();
    let of_cpu = include_str!("fixtures/results-1.json");
    let of_gpu = of_cpu.replace(r#""gpu": null"#, r#""gpu": {}"#);
    let of_other_device = if BACKEND == "cpu" { &of_gpu } else { of_cpu };
    for (old, flags, cause) in [
        (&own[..], "", ""),
        (&own, " --op merge --hash sha1 --log-size 2", ""),
        (&own, " --op merge --hash sha1,blake3 --log-size 2", "nothing to compare merge blake3 2^2"),
        (&own.replace("sha256", "md5"), "", "no case merge md5 2^2"),
        (&own.replacen(r#""merge""#, r#""whole""#, 1), "", "no case whole sha1 2^2"),
        (&own.replacen(r#""merge""#, r#""sort""#, 1), "", "unknown variant `sort`"),
        (&own.replacen("1000000000.0", "0", 1), "", "not above 0"),
        (of_other_device, "", "the earlier results are of"),
    ] {
        fs::write(folder.path().join("old"), old).unwrap();
        let output = bench(folder.path(), &format!("--compare old --max-slowdown 10 --cpu-up-to 0{flags}"));
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(if cause.is_empty() { 0 } else { 2 }) && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn results_that_windows_saved_can_be_compared_with() {
    let folder = tempfile::tempdir().unwrap();
    let text = format!("\u{feff}{}", include_str!("fixtures/results-1.json"));
    for bytes in [text.encode_utf16().flat_map(u16::to_le_bytes).collect(), text.into_bytes()] {
        fs::write(folder.path().join("old.json"), bytes).unwrap();
        assert_eq!(cases(&json(folder.path(), "--compare old.json")), ["tree blake3 4"]);
    }
}

#[test]
fn bad_requests_are_refused_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("other.json"), "[1]").unwrap();
    fs::write(folder.path().join("newer.json"), r#"{"format": 3}"#).unwrap();
    for (arguments, cause) in [
        ("--op nonce --hash rpo256", "nonce is for byte hashes"),
        ("--log-size 64", "a --log-size of 1 to 40"),
        ("--op commit --hash blake3 --log-size 40", "lower --log-size"),
        ("--hash md5", "no hash called"),
        ("--suite full --op root-hex", "no case of the list"),
        ("--compare missing.json", "cannot open missing.json"),
        ("--compare other.json", "holds no results"),
        ("--compare newer.json", "format 3"),
        ("--report other.json/out", "cannot write the report"),
    ] {
        let output = bench(folder.path(), arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && output.stdout.is_empty() && message.contains(cause), "{message}");
    }
}
