//! Lists of checksums as they are published, and the flags of coreutils.

use crate::process::{Folder, Outcome};

const SIGNATURE: &str =
    "-----BEGIN PGP SIGNATURE-----\nComment: a test\n\niHUEARYIAB0WIQRHDa1n\n=vy/g\n-----END PGP SIGNATURE-----\n";

fn folder() -> Folder {
    Folder::new().with("a.txt", "abc").with("b.txt", "b")
}

fn tool(folder: &Folder, line: &str) -> String {
    let (program, arguments) = line.split_once(' ').unwrap();
    Outcome::from(folder.program(program, arguments).output().unwrap()).ok().to_owned() + "\n"
}

fn signed(text: &str) -> String {
    format!("-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{text}{SIGNATURE}")
}

#[test]
fn tags_are_those_of_coreutils() {
    let folder = folder().with("back\\slash", "");
    for (theirs, ours) in [
        ("sha256sum --tag", "sha256"),
        ("cksum -a sha1", "sha1"),
        ("cksum -a sha512", "sha512"),
        ("b2sum --tag", "blake2b-512"),
        ("cksum -a blake2b -l 256", "blake2b-256"),
        ("b2sum --tag -l 8", "blake2b-512 --length 1"),
    ] {
        let list = tool(&folder, &format!("{theirs} a.txt back\\slash"));
        assert_eq!(folder.run(&format!("hash a.txt back\\slash --tag --hash {ours}")).stdout, list);
        let check =
            if ours.ends_with("--length 1") { "hash --check --strict --length 1" } else { "hash --check --strict" };
        assert!(folder.pipe(check, list).silent().starts_with("a.txt: OK"));
    }
    for hash in common::byte_hashes().filter(|hash| *hash != hashgrove::Hash::PLONKY3_KECCAK) {
        let line = folder.run(&format!("hash a.txt --tag --hash {hash}"));
        assert_eq!(folder.pipe("hash --check", line.ok()).ok(), "a.txt: OK", "{hash}");
    }
    assert_eq!(
        folder.pipe("hash -c", "SHA256 (a.txt) = ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=").ok(),
        "a.txt: OK"
    );
}

#[test]
fn a_short_digest_passes_only_if_it_was_asked_for() {
    let folder = folder();
    assert_eq!(tool(&folder, "b2sum -l 8 a.txt"), "6b  a.txt\n");
    let of_256_bits = tool(&folder, "b2sum --tag -l 256 a.txt");
    for list in
        ["BLAKE2b-512 (a.txt) = 6b", "BLAKE2b (a.txt) = 6b", "BLAKE2B-512(a.txt)= 6b", &of_256_bits.replace("-256", "")]
    {
        folder.write("list", list);
        folder.run("hash --check list").fails(2, "not the length");
        assert_ne!(folder.program("b2sum", "--check list").output().unwrap().status.code(), Some(0));
    }
    for (hash, list) in [
        ("blake2b-256", "6b  a.txt"),
        ("blake2b-512", "6b  a.txt"),
        ("blake2b-256", "BLAKE2b-8 (a.txt) = 6b"),
        ("blake2b-256", &tool(&folder, "b2sum -l 160 a.txt")),
    ] {
        folder.pipe(&format!("hash --check --hash {hash}"), list).fails(2, "the digest has");
    }
    assert_eq!(folder.pipe("hash --check --hash blake2b-512 --length 1", "6b  a.txt").ok(), "a.txt: OK");
    for (bits, code) in [(8, 2), (120, 2), (128, 0)] {
        for style in ["--tag", "--text"] {
            let list = tool(&folder, &format!("b2sum {style} -l {bits} a.txt"));
            assert_eq!(folder.pipe("hash --check --hash blake2b-512", &list).code, code, "{list}");
        }
    }
    folder.pipe("hash --check", "BLAKE2b-8 (a.txt) = 6b").fails(2, "--length");
}

#[test]
fn a_signed_list_passes_with_nothing_outside_it() {
    let folder = folder();
    let line = tool(&folder, "sha256sum a.txt");
    let check = |list: &str| folder.pipe("hash --hash sha256 --check", list);
    let with_prose = signed(&format!("Added in 2024:\n- - a list item\n- {line}"));
    let signify = format!("untrusted comment: verify with base.pub\nRWRGj1pRpprAfg==\n{line}");
    for list in [&signed(&line), &signed(&line).replace('\n', " \r\n"), &with_prose, &signify] {
        assert_eq!(check(list).noted("signature was not checked"), "a.txt: OK");
    }
    for (list, cause) in [
        (format!("{line}{}", signed(&line)), "outside the signed part"),
        (format!("{}{line}", signed(&line)), "outside the signed part"),
        (signed(&line).replace("Hash: SHA256\n", &line), "outside the signed part"),
        (signed(&line).replace("Comment: a test\n", &line), "outside the signed part"),
        (signed(&line).replace(SIGNATURE, ""), "ends before its signature"),
        (signed(&format!("{line}z{line}")), "no checksum line"),
        (signed("only prose\n"), "no `HEX  NAME` lines"),
    ] {
        let outcome = check(&list);
        assert!(outcome.code == 2 && outcome.stderr.contains(cause), "{list}: {outcome:?}");
    }
    assert_eq!(check(&signed(&line.replace("a.txt", "b.txt"))).code, 1);
}

#[test]
fn strict_fails_on_a_signature_as_coreutils_does_and_json_says_that_it_was_not_checked() {
    let folder = folder();
    let line = tool(&folder, "sha256sum a.txt");
    let signify = format!("untrusted comment: verify with base.pub\nRWRGj1pRpprAfg==\n{line}");
    for (list, is_signed) in [(signed(&line), true), (signify, true), (line, false)] {
        folder.write("list", list);
        let theirs = folder.program("sha256sum", "--check --strict list").output().unwrap();
        let ours = folder.run("hash --hash sha256 --check --strict list");
        assert_eq!(theirs.status.success(), !is_signed);
        assert_eq!(ours.code, if is_signed { 2 } else { 0 }, "{ours:?}");
        let json = folder.run("hash --hash sha256 --check --json list").json();
        assert_eq!(json["signature"].as_str(), is_signed.then_some("not checked"));
    }
}

#[test]
fn each_list_must_check_a_file_as_in_coreutils() {
    let folder = folder();
    let line = tool(&folder, "sha256sum a.txt");
    let missing = line.replace("a.txt", "gone.txt");
    let folder = folder.with("good", &line).with("mixed", line + &missing).with("void", missing);
    for (lists, code) in [("good void", 1), ("void good", 1), ("void", 1), ("mixed good", 0)] {
        let arguments = format!("--check --ignore-missing {lists}");
        assert_eq!(folder.program("sha256sum", &arguments).output().unwrap().status.code(), Some(code));
        let outcome = folder.run(&format!("hash --hash sha256 --json {arguments}"));
        assert!(outcome.code == code && outcome.stdout.contains(&format!("\n  \"ok\": {}", code == 0)), "{outcome:?}");
        assert_eq!(outcome.stderr.contains("void: none of the listed files exists"), code == 1);
    }
}

#[test]
fn a_stray_space_does_not_make_a_file_missing() {
    let folder = folder();
    let line = tool(&folder, "sha256sum a.txt");
    for name in ["b.txt ", " b.txt", "b.txt\t"] {
        for flag in ["", "--ignore-missing"] {
            let list = line.clone() + &line.replace("a.txt", name);
            let outcome = folder.pipe(&format!("hash --hash sha256 --check {flag}"), list);
            assert!(outcome.code == 2 && outcome.stderr.contains("line 2: the name \""), "{outcome:?}");
        }
    }
}

#[test]
fn a_list_of_several_hashes_passes_if_each_file_was_checked() {
    let folder = folder();
    for (flags, tag) in [("", "--tag"), ("--hash sha256", "--tag"), ("--hash sha256", "--binary")] {
        let lines = |file: &str, programs: &[&str]| {
            programs.iter().map(|program| tool(&folder, &format!("{program} {tag} {file}"))).collect::<String>()
        };
        let list = lines("a.txt", &["md5sum", "sha256sum", "sha512sum"]);
        let check = format!("hash --check {flags}");
        assert!(folder.pipe(&check, &list).noted("other hashes").starts_with("a.txt: OK"));
        assert_eq!(folder.pipe(&format!("{check} --strict"), &list).code, 2);
        let unchecked = list + &lines("b.txt", &["md5sum"]);
        let outcome = folder.pipe(&check, &unchecked);
        assert!(outcome.code == 2 && outcome.stderr.contains("line 4"), "{outcome:?}");
        assert_eq!(folder.pipe(&format!("{check} --ignore-missing"), unchecked.replace("b.txt", "c.txt")).code, 0);
    }
}

#[test]
fn status_prints_nothing_and_keeps_the_exit_code() {
    let folder = folder();
    let line = tool(&folder, "sha256sum a.txt");
    for (list, code) in
        [(signed(&line), 0), (line.replace("a.", "b."), 1), (line.replace("a.", "c."), 1), ("nonsense".into(), 2)]
    {
        let outcome = folder.pipe("hash --hash sha256 --check --status", list);
        assert_eq!((outcome.code, outcome.stdout + &outcome.stderr), (code, String::new()));
    }
}

#[test]
fn a_mismatch_suggests_another_hash_only_if_the_list_names_none() {
    let folder = folder();
    let complaint = |line: &str| folder.pipe("hash --check", tool(&folder, line).replace("a.txt", "b.txt")).stderr;
    assert!(complaint("sha256sum a.txt").contains("did NOT match; if the list is not of blake3, give --hash"));
    assert!(complaint("sha256sum --tag a.txt").ends_with("1 of 1 files did NOT match\n"));
}
