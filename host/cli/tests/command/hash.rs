//! `hash`, against coreutils and the hashes' own crates.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::process::{BACKENDS, Folder, Outcome};
use common::{pat, random_bytes};

const AWKWARD_NAMES: [&[u8]; 7] =
    [b"plain", b" two  spaces ", b"back\\slash", b"new\nline", b"*star", b"a (b) = c", b"caf\xe9"];

#[test]
fn lines_are_interchangeable_with_coreutils() {
    let folder = Folder::new();
    let names = AWKWARD_NAMES.map(OsStr::from_bytes);
    for (i, name) in names.iter().enumerate() {
        folder.write(name, pat(56 * i));
    }
    for (tool, hash) in
        [("sha1sum", "sha1"), ("sha256sum", "SHA-256"), ("sha384sum", "sha384"), ("b2sum", "blake2b_512")]
    {
        let theirs = |flag: &str| folder.program(tool, flag).args(names).output().unwrap().stdout;
        let ours = folder.command(&format!("hash --hash {hash}")).args(names).output().unwrap().stdout;
        assert_eq!(ours.escape_ascii().to_string(), theirs("").escape_ascii().to_string());
        for (flag, arguments) in [("", hash), ("--binary", hash), ("--tag", hash)] {
            let checked = folder.pipe(&format!("hash --check --hash {arguments}"), theirs(flag));
            assert_eq!(checked.ok().lines().filter(|line| line.ends_with(": OK")).count(), names.len());
        }
        assert_eq!(folder.pipe("hash -c --quiet", theirs("--tag")).ok(), "");
    }
}

#[test]
fn blake2b_takes_its_length_from_the_line() {
    let folder = Folder::new().with("a", "abc");
    let line = Outcome::from(folder.program("b2sum", "--length 160 a").output().unwrap());
    assert_eq!(folder.run("hash a --hash blake2b-512 --length 20").ok(), line.ok());
    assert_eq!(folder.pipe("hash -c --hash blake2b-512", line.ok()).ok(), "a: OK");
}

#[test]
fn keys_contexts_and_lengths() {
    let data = pat(5000);
    let key = [7; 32];
    let folder = Folder::new().with("a", &data).with("key", key).with("short", "k");
    let mut extended = [0; 131];
    blake3::Hasher::new_keyed(&key).update(&data).finalize_xof().fill(&mut extended);
    let blake2b = blake2b_simd::Params::new().hash_length(32).key(b"k").hash(&data);
    for (flags, digest) in [
        ("--key-file key --length 131", &extended[..]),
        ("--key-file key --length 5", &extended[..5]),
        ("--derive-key context", &blake3::derive_key("context", &data)),
        ("--hash blake2b-256 --key-file short", blake2b.as_bytes()),
    ] {
        for backend in BACKENDS {
            let line = folder.run(&format!("hash a {flags} --backend {backend}"));
            assert_eq!(line.ok(), format!("{}  a", hex::encode(digest)));
            assert_eq!(folder.pipe(&format!("hash -c {flags}"), line.ok()).ok(), "a: OK");
        }
    }
    for (flags, cause) in [
        ("--key-file short", "32 bytes, not 1"),
        ("--length 0", "--length is 1 to"),
        ("--length 2^40", "--length is 1 to"),
        ("--hash sha256 --length 32", "takes no --length"),
        ("--hash sha256 --key-file short", "takes no --key-file"),
        ("--hash blake2b-256 --derive-key c", "takes no --derive-key"),
        ("--hash blake2b-512 --length 65", "1 to 64 bytes"),
    ] {
        folder.run(&format!("hash a {flags}")).fails(2, cause);
    }
}

#[test]
fn large_files_and_pipes_agree_round_the_segment_size() {
    let folder = Folder::new();
    let data = random_bytes(1, (64 << 20) + 1);
    for len in [0, 1 << 20, 32 << 20, (32 << 20) + 1, data.len()] {
        let digest = blake3::hash(&data[..len]);
        folder.write("a", &data[..len]);
        assert_eq!(folder.run("hash a --backend cpu").ok(), format!("{digest}  a"));
        assert_eq!(folder.shell("cat a | $0 hash --backend cpu").ok(), format!("{digest}  -"));
    }
    let rest = folder.shell("{ dd bs=5 count=1 >/dev/null; $0 hash --backend cpu; wc -c; } <a");
    assert_eq!(rest.ok(), format!("{}  -\n0", blake3::hash(&data[5..])));
}

#[test]
fn an_unreadable_file_does_not_stop_the_others() {
    let folder = Folder::new().with("a", "a");
    let outcome = folder.run("hash missing a");
    assert_eq!((outcome.code, outcome.stdout), (2, format!("{}  a\n", blake3::hash(b"a"))));
    assert!(outcome.stderr.contains("missing"));
    assert_eq!(folder.run("hash a --json").json()["files"][0]["digest"], blake3::hash(b"a").to_string());
}

#[test]
fn whole_files_refuse_a_hash_with_no_padding() {
    let folder = Folder::new().with("a", "abc\0");
    let digest = hashgrove::Hash::PLONKY3_KECCAK.hash(b"abc").unwrap();
    for backend in BACKENDS {
        folder.run(&format!("hash a --hash plonky3-keccak --backend {backend}")).fails(2, "no padding");
    }
    folder.pipe("hash --check --hash plonky3-keccak", format!("{digest}  a")).fails(2, "no padding");
    folder.pipe("hash --check", format!("PLONKY3-KECCAK (a) = {digest}")).fails(2, "no padding");
}

#[test]
fn a_check_passes_only_if_every_line_does() {
    let folder = Folder::new().with("a", "a").with("b", "b");
    let digest = blake3::hash(b"a").to_string();
    let good = format!("{digest}  a\n");
    for (list, code, stdout, cause) in [
        (format!("\u{feff}# comment\r\n\r\n{}  a\r\n", digest.to_uppercase()), 0, "a: OK\n", ""),
        (format!("{digest}  b\n{good}"), 1, "b: FAILED\na: OK\n", "1 of 2 files did NOT match"),
        (format!("{digest}  c\n{good}"), 1, "c: FAILED open or read\na: OK\n", "cannot open c"),
        (format!("{good}nonsense\n{good}"), 2, "a: OK\na: OK\n", "line 2"),
        (format!("{}  a\n", &digest[..8]), 2, "", "has 4 bytes"),
        (format!("\\{digest}  a\\q\n"), 2, "", "backslash"),
        (format!("{digest}  -\n"), 2, "", "standard input is the list"),
        ("nonsense\n".repeat(1000), 2, "", "giving up"),
        ("\n".into(), 2, "", "no `HEX  NAME` lines"),
    ] {
        let outcome = folder.pipe("hash --check", &list);
        assert!(outcome.code == code && outcome.stdout == stdout && outcome.stderr.contains(cause), "{outcome:?}");
    }
    assert_eq!(folder.pipe("hash -c --ignore-missing", format!("{digest}  c\n{good}")).ok(), "a: OK");
    folder.pipe("hash -c --ignore-missing", format!("{digest}  c\n")).fails(1, "nothing was checked");
    folder.pipe("hash -c --hash sha1", format!("BLAKE3 (a) = {digest}")).fails(2, "is for blake3");
    assert_eq!(folder.pipe("hash -c --json", good).json()["ok"], true);
}
