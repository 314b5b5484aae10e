//! Keys come from a file, show in no message, and leave a list no say in how it is checked.

use crate::process::{Folder, Outcome};

const SECRET: &str = "5ec2e75ec2e75ec2e75ec2e75ec2e75ec2e75ec2e75ec2e75ec2e75ec2e75ec2";

fn folder() -> Folder {
    Folder::new().with("a", "abc").with("key", [b'\n'; 32]).with("empty", "")
}

fn blake2b(len: usize) -> String {
    blake2b_simd::Params::new().hash_length(len).key(&[b'\n'; 32]).hash(b"abc").to_hex().to_string()
}

#[test]
fn a_key_is_the_raw_bytes_of_a_file_or_a_pipe() {
    let folder = folder();
    let digest = blake3::keyed_hash(&[b'\n'; 32], b"abc").to_string();
    assert_eq!(folder.run("batch a --input lines --key-file key").ok(), digest);
    folder.write("list", format!("{digest}  a\n").repeat(2));
    for name in ["-", "/dev/stdin"] {
        let run = |arguments: &str| folder.pipe(&format!("{arguments} --key-file {name}"), folder.read("key"));
        assert_eq!(run("hash a").ok(), format!("{digest}  a"));
        assert_eq!(run("hash --check list").ok(), "a: OK\na: OK");
        for arguments in ["hash", "hash --check", "batch -"] {
            run(arguments).fails(2, "only once");
        }
    }
}

#[test]
fn an_empty_key_is_refused() {
    for command in ["hash a", "hash --check a", "batch a"] {
        for hash in ["blake3", "blake2b-256", "blake2b-512"] {
            folder().run(&format!("{command} --hash {hash} --key-file empty")).fails(2, "is empty");
        }
    }
}

#[test]
fn no_message_shows_a_key() {
    let folder = folder().with("hex", SECRET).with("line", format!("{SECRET}\n"));
    for command in ["hash a", "batch a"] {
        for (flags, cause) in [
            (format!("--key {SECRET}"), "--key-file"),
            (format!("--key={SECRET}z"), "--key-file"),
            (format!("--key-file {SECRET}"), "cannot read"),
            ("--key-file hex".into(), "raw bytes"),
            ("--key-file line --hash blake2b-512".into(), "raw bytes"),
            ("--key-file /dev/zero".into(), "over 64 bytes"),
        ] {
            let outcome = folder.run(&format!("{command} {flags}"));
            outcome.fails(2, cause);
            assert!(!outcome.stderr.contains(&SECRET[..6]), "{outcome:?}");
        }
    }
}

#[test]
fn with_a_key_only_the_flags_choose_the_hash_and_the_length() {
    let folder = folder();
    let check = |flags: &str, line: &str| folder.pipe(&format!("hash --check --key-file key {flags}"), line);
    for len in [1, 16, 32] {
        let digest = blake2b(len);
        for line in [format!("BLAKE2b-{} (a) = {digest}", 8 * len), format!("{digest}  a")] {
            assert_ne!(check("", &line).code, 0, "{line}");
            check("--hash blake2b-512", &line).fails(2, "--length");
            assert_eq!(check(&format!("--hash blake2b-512 --length {len}"), &line).ok(), "a: OK");
        }
    }
    let line = format!("BLAKE2b (a) = {}", blake2b(64));
    check("", &line).fails(2, "with a key, --hash names the hash");
    assert_eq!(check("--hash blake2b-512", &line).ok(), "a: OK");
    let unkeyed = Outcome::from(folder.program("sha256sum", "--tag a").output().unwrap());
    check("", unkeyed.ok()).fails(2, "not blake3");
    folder.pipe("hash --check --derive-key context", unkeyed.ok()).fails(2, "not blake3");
}
