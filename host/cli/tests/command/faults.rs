//! A closed pipe, a full disk, a signal or a file that changes must not lose data or pass for success.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::MetadataExt;
use std::process::Child;
use std::time::SystemTime;

use hashgrove::input::{Batch, Kind, Reader, Source};
use hashgrove::{Device, Hash, Hasher, Result};

use crate::process::{Folder, HASHGROVE, Outcome};
use common::pat;

const ENDLESS_NONCES: &str = "nonce --backend cpu --template 00000000 --offset 0 --count 2^32";

type ReadAll<'a> = dyn Fn(Source) -> Result<()> + 'a;

fn interrupt(child: Child) -> Outcome {
    Folder::new().shell(&format!("kill -INT {}", child.id())).ok();
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_closed_pipe_ends_a_listing_quietly() {
    let folder = Folder::new().with("a", pat(100_000));
    for arguments in ["batch a --input blocks:1", ENDLESS_NONCES, &format!("{ENDLESS_NONCES} --zero-bits 1 --all")] {
        let mut child = folder.command(arguments).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        let outcome = Outcome::from(child.wait_with_output().unwrap());
        assert_eq!((outcome.code, &outcome.stderr[..]), (0, ""));
    }
}

#[test]
fn a_closed_pipe_does_not_turn_a_failure_into_a_pass() {
    let folder = Folder::new().with("a", "a").with("list", format!("{0}  a\n{0}  list\n", blake3::hash(b"a")));
    folder.write("proof", folder.run("prove a --scheme plain --index 0").ok());
    let zeros = "00".repeat(32);
    for (arguments, code) in [
        ("hash a", 0),
        ("hash missing a", 2),
        ("hash --check list", 1),
        (&format!("verify proof --scheme plain --leaf-count 1 --root {zeros}"), 1),
        ("nonce --template 00000000 --offset 0 --count 9 --zero-bits 200", 1),
        ("nonce --template 00000000 --offset 0 --count 9 --zero-bits 200 --all", 1),
        ("autolykos search --msg 00 --height 5 --table-size 64 --count 9 --target 1", 1),
        ("bench --op commit --hash sha1 --log-size 2,40 --cpu-up-to 0", 2),
    ] {
        for style in ["", "--json"] {
            let closed = || std::io::pipe().unwrap().1;
            let mut command = folder.command(&format!("{arguments} {style} --backend cpu"));
            let status = command.stdout(closed()).stderr(closed()).status().unwrap();
            assert_eq!(status.code(), Some(code), "{arguments} {style}");
        }
    }
}

#[test]
fn a_full_disk_is_an_error() {
    let folder = Folder::new().with("a", pat(100_000)).with("log", "before\n");
    for command in ["root a", "hash a", "batch a", "prove a --index 0", "info", "completions bash"] {
        folder.shell(&format!("$0 {command} >/dev/full")).fails(2, "cannot write to standard output");
    }
    folder.shell("ulimit -f 8; $0 batch a --input blocks:10 >>log").fails(2, "cannot write to standard output");
    assert!(folder.read("log").starts_with(b"before\n"));
}

#[test]
fn late_bad_input_prints_nothing() {
    let text = format!("{}\n", "ab".repeat(4096)).repeat(1100) + "zz\n";
    Folder::new().pipe("batch - --input hex-lines --backend cpu", text).fails(2, "standard input: line 1101");
}

#[test]
fn a_failed_save_leaves_the_old_file() {
    let folder = Folder::new().with("a", pat(100_000)).with("tree", "old");
    folder.shell("ulimit -f 8; $0 root a --input blocks:10 --save tree --force").fails(2, "tree");
    folder.run("root a --input hex --save tree --force").fails(2, "line 1");
    assert_eq!((folder.names(), folder.read("tree")), (vec!["a".into(), "tree".into()], b"old".into()));
}

#[test]
fn ctrl_c_during_a_save_leaves_the_old_file() {
    let folder = Folder::new().with("tree", "old");
    let mut child = folder.command("root - --save tree --force --backend cpu").spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    // This returns only once the command has hashed a batch and is reading the next.
    stdin.write_all(&vec![1; 33 << 20]).unwrap();
    interrupt(child).fails(130, "");
    assert_eq!(folder.read("tree"), b"old");
}

#[test]
fn a_signal_sets_the_exit_status_unless_it_was_ignored() {
    for (name, number) in [("HUP", libc::SIGHUP), ("INT", libc::SIGINT), ("TERM", libc::SIGTERM)] {
        for (trap, code) in [(":", 128 + number), ("''", 0)] {
            let folder = Folder::new();
            // `exec` resets a signal that the shell catches, and keeps one that it ignores.
            let line = format!("trap {trap} {name}; exec $0 hash - --backend cpu");
            let mut child = folder.program("sh", "-c").args([&line, HASHGROVE]).spawn().unwrap();
            // This is more than a pipe holds, so the command is running when the write returns.
            child.stdin.as_mut().unwrap().write_all(&vec![1; 2 << 20]).unwrap();
            folder.shell(&format!("kill -{name} {}", child.id())).ok();
            // A command that should die keeps its input open, so that it cannot finish first.
            let _input = child.stdin.take().filter(|_| code != 0);
            assert_eq!(Outcome::from(child.wait_with_output().unwrap()).code, code, "{line}");
        }
    }
}

#[test]
fn a_file_that_changes_is_an_error() {
    let changes: [fn(&mut File); 4] = [
        |file| file.set_len(10).unwrap(),
        |file| file.set_len(3 << 20).unwrap(),
        |file| file.write_all(b"same size").unwrap(),
        |file| {
            let ctime = |file: &File| file.metadata().map(|it| (it.ctime(), it.ctime_nsec())).unwrap();
            let before = ctime(file);
            file.write_all(b"same size and mtime").unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
            // The kernel's clock for files may tick only every few milliseconds.
            while ctime(file) == before {
                file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
            }
        },
    ];
    let batches = |source: Source, kind| -> Result<()> {
        let mut reader = Reader::new(source, kind, Hash::BLAKE3)?;
        while let Some(Batch::Messages(messages)) = reader.next_batch()? {
            Device::cpu().hash_batch(Hash::BLAKE3, messages)?;
        }
        Ok(())
    };
    let readers: [&ReadAll; 3] =
        [&|source| batches(source, Kind::Blocks(1024)), &|source| batches(source, Kind::Lines), &|source| {
            Device::cpu().absorb_reader(&mut Hasher::new(Hash::BLAKE3)?, source).map(drop)
        }];
    for (len, change) in [1000, 2 << 20].into_iter().flat_map(|len| changes.map(|change| (len, change))) {
        for read in readers {
            let folder = Folder::new().with("a", pat(len));
            let mut file = File::options().write(true).open(folder.path("a")).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
            let source = Source::open(folder.path("a")).unwrap();
            change(&mut file);
            assert!(read(source).unwrap_err().to_string().contains("changed while it was read"));
        }
    }
}
