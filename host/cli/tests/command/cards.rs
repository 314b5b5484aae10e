//! `hashgrove bench` on cards that are sound, slow, flaky or dying. The mock's clock is simulated, so no test
//! depends on how fast the host is.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

/// A case of one launch a run.
const CASE: &str = "--op merge --hash sha256 --log-size 4";

fn command(folder: &Path, mock: &str, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hashgrove"));
    command.current_dir(folder).env("HASHGROVE_MOCK", mock).args(arguments.split(' '));
    command
}

#[derive(Debug)]
struct Run {
    code: i32,
    out: String,
    messages: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [out, messages] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let by_sigterm = output.status.signal().filter(|&signal| signal == libc::SIGTERM).map(|signal| 128 + signal);
        Self { code: output.status.code().or(by_sigterm).expect("no other signal ends the command"), out, messages }
    }
}

impl Run {
    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    fn cards(&self) -> Vec<Value> {
        self.json()["cards"].as_array().unwrap().clone()
    }

    /// The exit status, and each card's verdict.
    fn outcome(&self) -> String {
        let verdicts: Vec<_> = self.cards().iter().map(|card| card["verdict"].as_str().unwrap().to_owned()).collect();
        format!("{}: {}", self.code, verdicts.join(" "))
    }
}

fn bench_in(folder: &Path, mock: &str, arguments: &str) -> Run {
    command(folder, mock, &format!("bench {arguments}")).output().unwrap().into()
}

fn bench(mock: &str, arguments: &str) -> Run {
    bench_in(Path::new("."), mock, arguments)
}

#[test]
fn each_card_gets_its_own_verdict_and_the_worst_sets_the_status() {
    for (defects, outcome) in [
        ("", "0: ok ok ok"),
        ("slows=2:1", "0: ok ok slow"),
        ("flaky=1:3", "1: ok wrong ok"),
        ("flaky=1:1", "1: ok wrong ok"),
        ("dies=0:3", "2: failed ok ok"),
        ("dies=0:1 flaky=2:4", "1: failed ok wrong"),
    ] {
        let run = bench(&format!("cards=3 {defects}"), &format!("--device all --json {CASE}"));
        assert_eq!(run.outcome(), outcome, "{defects}: {run:?}");
        for card in run.cards() {
            let verdict = card["verdict"].as_str().unwrap();
            let reason = card["reason"].as_str().unwrap();
            assert_eq!(card["wrong_runs"] != 0, verdict == "wrong", "{card}");
            assert_eq!(reason.contains("CUDA error 719"), verdict == "failed", "{card}");
            assert_eq!(run.messages.contains(&format!("GPU {}", card["ordinal"])), verdict != "ok", "{run:?}");
        }
    }
}

#[test]
fn the_text_ends_in_a_line_for_each_card_of_the_list() {
    let run = bench("cards=4 flaky=3:2", &format!("--device 3,0 {CASE}"));
    let [wrong, ok] = run.out.lines().rev().take(2).collect::<Vec<_>>()[..] else { panic!("{run:?}") };
    assert!(ok.starts_with("GPU 0 (") && ok.contains(", GPU-") && ok.contains("ffff:10:00.0): ok: "), "{ok}");
    assert!(wrong.starts_with("GPU 3 (") && wrong.contains("ffff:13:00.0): wrong: "), "{wrong}");
}

#[test]
fn a_flipped_bit_is_seen_in_every_operation() {
    for case in [
        "--op tree --hash blake3 --log-size 11",
        "--op merge --hash sha1 --log-size 11",
        "--op batch --hash poseidon2-babybear-16 --log-size 11",
        "--op commit --hash sha1 --log-size 5",
        "--op commit-host --hash sha1 --log-size 5",
        "--op whole --log-size 12",
        "--op autolykos-table --log-size 3",
        "--op ntt --field babybear --width 8 --log-size 6",
        "--op lde --field goldilocks --width 8 --log-size 4",
    ] {
        // The CPU computes only samples here, so the checksums must catch what those miss.
        let run = bench("flaky=0:3", &format!("--json --cpu-up-to 0 {case}"));
        assert_eq!(run.outcome(), "1: wrong", "{case}: {run:?}");
        assert!(run.cards()[0]["results"].as_array().unwrap().iter().all(|row| row["verified"] == false), "{run:?}");
    }
}

#[test]
fn a_fault_is_in_the_report() {
    for (mock, code, words) in [("flaky=0:3", 1, "runs gave a wrong result"), ("dies=0:1", 2, "CUDA error 719")] {
        let folder = tempfile::tempdir().unwrap();
        let run = bench_in(folder.path(), mock, &format!("--report out {CASE}"));
        assert_eq!(run.code, code, "{run:?}");
        for name in ["out/report.md", "out/results.json"] {
            assert!(fs::read_to_string(folder.path().join(name)).unwrap().contains(words), "{mock}: {name}");
        }
    }
}

#[test]
fn only_a_machine_with_no_card_times_the_cpu() {
    for (mock, device, words) in [
        ("", "--device 7 ", "there is no GPU 7"),
        ("cards=2", "--device 0,2 ", "there is no GPU 2"),
        ("fail=cuInit:803", "", "803"),
        ("fail=cuDevicePrimaryCtxRetain:46", "", "busy"),
        ("cards=0", "--device 0 ", "100"),
        ("cards=0", "--device all ", "100"),
    ] {
        let run = bench(mock, &format!("{device}{CASE}"));
        assert!(run.code == 2 && run.out.is_empty() && run.messages.contains(words), "{mock}: {run:?}");
    }
    let run = bench("cards=0", &format!("--json {CASE}"));
    assert!(run.outcome() == "0: ok" && run.cards()[0]["gpu"].is_null() && run.messages.contains("timing the CPU"));
}

#[test]
fn other_commands_take_one_card() {
    let run = Run::from(command(Path::new("."), "cards=2", "selftest --device all").output().unwrap());
    assert!(run.code == 2 && run.messages.contains("only bench takes several cards"), "{run:?}");
}

#[test]
fn a_slowdown_past_the_limit_fails_the_comparison_with_a_report() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(bench_in(folder.path(), "", &format!("--report old {CASE}")).code, 0);
    for (mock, limit, code) in [("", "0", 0), ("slows=0:1", "101", 0), ("slows=0:1", "99%", 1)] {
        let run = bench_in(folder.path(), mock, &format!("--compare old --max-slowdown {limit}"));
        assert_eq!((run.code, run.messages.contains("takes 100.0% longer")), (code, code == 1), "{run:?}");
    }
    let run = bench_in(folder.path(), "", "--compare old --max-slowdown 5 --op tree --hash sha1 --log-size 4");
    assert!(run.code == 2 && run.messages.contains("nothing to compare"), "{run:?}");
    let run = bench_in(folder.path(), "cards=0", "--compare old --max-slowdown 1000000");
    assert!(run.code == 2 && run.messages.contains("are of a GPU, and this run has none"), "{run:?}");
}

#[test]
fn each_card_is_compared_with_itself_or_else_with_the_first() {
    let arguments = "--device all --json --cpu-up-to 0 --compare results-1-cards.json";
    let changes = &bench_in(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/command/fixtures"),
        "cards=3",
        arguments,
    )
    .json()["changes"];
    let old: Value = serde_json::from_str(include_str!("fixtures/results-1-cards.json")).unwrap();
    let [first, second] = [0, 1].map(|ordinal| &old["cards"][ordinal]["results"][0]["ms"]);
    assert_ne!(first, second);
    assert_eq!([0, 1, 2].map(|ordinal| &changes[ordinal]["old_ms"]), [first, second, first]);
}

#[test]
fn results_name_their_card_and_every_kind_has_a_ceiling() {
    for arch in [70, 75, 80, 86, 89, 90, 100, 120] {
        let results = bench(&format!("arch={arch} nvml"), &format!("--json --cpu-up-to 0 {CASE}")).json();
        let card = &results["cards"][0];
        let row = &card["results"][0];
        assert!(row["ceiling_share"].as_f64() > Some(0.0) && row["ceiling_estimated"] == (arch != 90), "{row}");
        // 16 merges read 1,024 bytes, and a launch takes about 0.1 ms.
        assert!((row["gb_per_second"].as_f64().unwrap() / 0.01024 - 1.0).abs() < 0.01, "{row}");
        assert!(card["uuid"].is_string() && card["pci_address"] == "ffff:10:00.0", "{results}");
        assert!(card["gpu"]["driver"] == "580.0.0" && results["host"] != "" && results["date"].as_str() > Some("2025"));
    }
}

#[test]
fn an_upload_has_a_rate_and_no_hash() {
    let row = &bench("", "--json --op upload --log-size 12").cards()[0]["results"][0];
    assert!(row["hash"] == "none" && row["verified"] == true && row["gb_per_second"].as_f64() > Some(0.0), "{row}");
}

#[test]
fn a_soak_repeats_its_cases_and_reports_what_nvml_reads() {
    let folder = tempfile::tempdir().unwrap();
    let run = bench_in(folder.path(), "cards=2 nvml slows=1:1", &format!("--device all --seconds 4 --report . {CASE}"));
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    let results: Value = serde_json::from_str(&read("results.json")).unwrap();
    assert!(run.code == 0 && results["seconds"].as_f64() >= Some(4.0), "{run:?}");

    let [cool, hot] = [0, 1].map(|ordinal| &results["cards"][ordinal]);
    assert!(cool["verdict"] == "ok" && cool["results"][0]["turns"].as_array().unwrap().len() > 1, "{cool}");
    assert!(hot["reason"].as_str().unwrap().ends_with("throttled by heat"), "{hot}");
    let [cool_reading, hot_reading] = [cool, hot].map(|card| &card["readings"][0]);
    assert!(cool_reading["celsius"] == 60 && cool_reading["new_ecc_errors"]["corrected"] == 0, "{cool_reading}");
    assert!(hot_reading["clock_mhz"] == 500 && hot_reading["new_ecc_errors"]["corrected"] != 0, "{hot_reading}");
    let [cool_yield, hot_yield] = [cool, hot].map(|card| card["results"][0]["hashes_per_joule"].as_f64().unwrap());
    assert!(cool_yield > 1.5 * hot_yield, "{cool_yield} and {hot_yield}");
    assert!(run.out.contains("gen 4, 8 of 16 lanes"), "{}", run.out);
    for plot in ["rate-merge-sha256-4.svg", "clock.svg"] {
        assert!(read(plot).contains("<polyline") && read("report.md").contains(plot), "{plot}");
    }
}

#[test]
fn ctrl_c_ends_a_soak_and_still_prints_what_was_seen() {
    let mut command = command(Path::new("."), "flaky=0:3", &format!("bench --json --seconds 600 {CASE}"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = String::new();
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut progress).unwrap();
    assert!(progress.contains(" of 600 s: "), "{progress}");
    // A shell starts background jobs with SIGINT ignored. The command treats SIGTERM in the same way.
    assert!(Command::new("sh").args(["-c", &format!("kill -TERM {}", child.id())]).status().unwrap().success());
    let run = Run::from(child.wait_with_output().unwrap());
    assert!(run.outcome() == "143: wrong" && run.json()["interrupted"] == true, "{run:?}");
}

#[test]
fn a_t4_passes_the_self_test() {
    let output = command(Path::new("."), "arch=75", "selftest --quick --backend cuda").output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
