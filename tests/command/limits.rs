//! The command under a shell's limits and signals.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};

use crate::common::pat;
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
fn fewer_threads_are_used_where_there_is_no_room_for_them() {
    let folder = Folder::new().with("a", pat(3 << 20));
    let root = folder.run("root a --backend cpu");
    for setup in ["ulimit -v 1000000", "ulimit -d 300000", "export RUST_MIN_STACK=1000000000000000"] {
        assert_eq!(folder.shell(&format!("{setup}; RAYON_NUM_THREADS=64 $0 root a --backend cpu")).silent(), root.ok());
    }
    // The limit on processes does not bind root.
    fs::set_permissions(folder.path(""), Permissions::from_mode(0o755)).unwrap();
    let mut shell = folder.program("bash", "-c");
    shell.arg("ulimit -u 8; RAYON_NUM_THREADS=64 exec ./hashgrove root a --backend cpu");
    folder.shell("cp $0 hashgrove").ok();
    if folder.shell("id -u").ok() == "0" {
        shell.uid(65_534);
    }
    assert_eq!(Outcome::from(shell.output().unwrap()).silent(), root.ok());
}

#[test]
fn running_out_of_memory_is_an_error_like_any_other() {
    let folder = Folder::new();
    fs::File::create(folder.path("a")).unwrap().set_len(1 << 30).unwrap();
    for arguments in ["root a --input blocks:2^30", "verify a --root $(printf %064d 0) --leaf-count 1 --data a"] {
        folder.shell(&format!("ulimit -d 200000; $0 {arguments} --backend cpu")).fails(2, "out of host memory");
    }
}

#[test]
fn a_read_only_file_is_not_replaced() {
    let folder = Folder::new().with("a", "ab".repeat(32)).with("kept", "old");
    fs::set_permissions(folder.path("kept"), Permissions::from_mode(0o444)).unwrap();
    for flag in ["--save", "--dump"] {
        folder.run(&format!("root a --scheme openzeppelin --input hex {flag} kept")).fails(2, "read-only");
    }
    assert_eq!(folder.read("kept"), b"old");
}
