//! The command under a shell's limits and signals.

use std::fs::File;
use std::io::Write;
use std::os::unix::process::{CommandExt, ExitStatusExt};

use crate::process::{Folder, HASHGROVE, Outcome};

#[test]
fn ctrl_c_stops_a_shell_loop() {
    let folder = Folder::new();
    let mut shell = folder.program("bash", "-c");
    let mut child =
        shell.args(["for i in 1 2; do $0 hash -; echo after; done", HASHGROVE]).process_group(0).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    // This is more than a pipe holds, so the command is running when the write returns.
    stdin.write_all(&vec![1; 2 << 20]).unwrap();
    folder.program("bash", "-c").arg(format!("kill -INT -- -{}", child.id())).status().unwrap();
    drop(stdin);
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.signal(), &output.stdout[..]), (Some(libc::SIGINT), &b""[..]));
}

#[test]
fn threads_that_cannot_start_are_an_error() {
    let folder = Folder::new().with("a", "a");
    folder.shell("RUST_MIN_STACK=1000000000000000 $0 hash a").fails(2, "RAYON_NUM_THREADS");
}

#[test]
fn a_file_past_its_limit_is_refused_before_it_is_read() {
    let folder = Folder::new().with("small", "a");
    File::create(folder.path("huge")).unwrap().set_len((1 << 30) + 1).unwrap();
    let root = folder.run("root small --scheme plain");
    folder.write("proof", folder.run("prove small --scheme plain --index 0").ok());
    let verify = format!("verify proof --scheme plain --root {} --leaf-count 1 --data huge", root.ok());
    for arguments in [&verify, "bench --compare huge"] {
        within(&folder, 50, arguments).fails(2, "has at most");
    }
}

#[test]
fn earlier_results_take_a_few_times_their_size_in_memory() {
    let padding = format!("\"padding\": [{}0], \"runs\"", "{\"\":0},".repeat(1 << 20));
    let folder = Folder::new().with("old", include_str!("fixtures/results-1.json").replace("\"runs\"", &padding));
    assert!(within(&folder, 50, "bench --compare old --cpu-up-to 0").ok().contains("of the 1 cases in both runs"));
}

/// Runs the command on the CPU with this much memory for its data.
fn within(folder: &Folder, megabytes: u32, arguments: &str) -> Outcome {
    folder.shell(&format!("ulimit -d {megabytes}000; RAYON_NUM_THREADS=1 $0 {arguments} --backend cpu"))
}
