//! The command replaces only a file that is empty or of the kind that it writes, and finds out before it works.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::process::Folder;

const ROOT: &str = "root leaves --scheme openzeppelin --input hex";
const TREE_FLAGS: [&str; 2] = ["--save", "--dump"];
const BENCH: &str = "bench --backend cpu --cpu-up-to 0 --op merge --hash sha1,sha256 --log-size 2";
const REPORT: [&str; 5] = ["merge-sha1.svg", "merge-sha256.svg", "merge.svg", "report.md", "results.json"];

fn folder() -> Folder {
    Folder::new().with("leaves", "ab".repeat(32)).with("precious", "data")
}

#[test]
fn a_tree_replaces_only_an_empty_file_or_its_own_kind() {
    for (flag, other_flag) in [("--save", "--dump"), ("--dump", "--save")] {
        let folder = folder().with("empty", "");
        folder.run(&format!("{ROOT} {flag} own {other_flag} other")).ok();
        for name in ["precious", "other"] {
            let before = folder.read(name);
            folder.run(&format!("{ROOT} {flag} {name}")).fails(2, "--force");
            assert_eq!(folder.read(name), before);
        }
        let expected = folder.read("own");
        folder.write("own", &expected[..expected.len() - 1]);
        for (name, force) in [("own", ""), ("empty", ""), ("precious", "--force")] {
            folder.run(&format!("{ROOT} {flag} {name} {force}")).ok();
            assert_eq!(folder.read(name), expected);
        }
    }
}

#[test]
fn a_glob_or_a_pipe_does_not_cost_a_file() {
    let folder = Folder::new().with("a.bin", "a").with("b.bin", "b");
    folder.shell("$0 root --save *.bin").fails(2, "--force");
    folder.shell("cat a.bin | $0 root - --save a.bin").fails(2, "--force");
    assert_eq!(folder.read("a.bin"), b"a");
}

#[test]
fn force_replaces_no_file_that_is_in_use_or_read_only() {
    let folder = folder().with("log", "before\n");
    fs::hard_link(folder.path("leaves"), folder.path("twin")).unwrap();
    fs::set_permissions(folder.path("precious"), Permissions::from_mode(0o444)).unwrap();
    symlink("loop", folder.path("loop")).unwrap();
    let names = folder.names();
    for flag in TREE_FLAGS {
        for (rest, cause) in [
            ("./leaves", "replace the input"),
            ("twin", "replace the input"),
            ("/dev/stdout >>log", "replace standard output"),
            ("log >>log", "replace standard output"),
            ("/dev/stdout", "not a regular file"),
            (".", "not a regular file"),
            ("new/", "names a folder"),
            ("-", "standard output"),
            ("precious", "read-only"),
            ("loop", "symbolic links"),
        ] {
            folder.shell(&format!("$0 {ROOT} --force {flag} {rest}")).fails(2, cause);
        }
        folder
            .shell(&format!("$0 {} --force {flag} leaves <leaves", ROOT.replace("leaves", "-")))
            .fails(2, "the input");
    }
    assert_eq!(folder.names(), names);
    assert_eq!([folder.read("log"), folder.read("precious")], [&b"before\n"[..], b"data"]);
}

#[test]
fn every_path_is_checked_before_the_input_is_read() {
    let folder = Folder::new().with("leaves", "no hex");
    symlink("tree", folder.path("link")).unwrap();
    folder.run(&format!("{ROOT} --save tree --dump nowhere/dump")).fails(2, "nowhere/dump: its folder");
    for other_name in ["tree", "./tree", "link"] {
        folder.run(&format!("{ROOT} --save tree --dump {other_name}")).fails(2, "the file of --save");
    }
    assert_eq!(folder.names(), ["leaves", "link"]);
}

#[test]
fn a_link_is_followed_whether_or_not_its_file_exists() {
    for flag in TREE_FLAGS {
        let folder = folder();
        fs::create_dir(folder.path("inner")).unwrap();
        symlink("inner/hop", folder.path("link")).unwrap();
        symlink("target", folder.path("inner/hop")).unwrap();
        folder.run(&format!("{ROOT} {flag} direct")).ok();
        for _ in 0..2 {
            folder.run(&format!("{ROOT} {flag} link")).ok();
            assert!(folder.path("link").is_symlink() && folder.path("inner/hop").is_symlink());
            assert_eq!(folder.read("inner/target"), folder.read("direct"));
        }
    }
}

#[test]
fn a_report_replaces_only_a_report() {
    for name in REPORT {
        let folder = Folder::new().with(name, "{\n  \"format\": \"mine\"\n}");
        // This would take a week if the check came after the work.
        folder.run(&format!("{BENCH} --report . --seconds 604800")).fails(2, name);
        assert_eq!(folder.names(), [name]);
    }
    let folder = Folder::new().with("report.md", "# My thesis");
    folder.run(&format!("{BENCH} --report .")).fails(2, "--force");
    assert_eq!(folder.read("report.md"), b"# My thesis");
    for flags in ["--force", ""] {
        folder.run(&format!("{BENCH} --report . {flags}")).ok();
        assert_eq!(folder.names(), REPORT);
    }
    folder.run(&format!("{BENCH} --report . --compare .")).fails(2, "results.json: that would replace the input");
}

#[test]
fn a_soak_checks_its_own_plots() {
    for name in ["rate-merge-sha1-2.svg", "clock.svg"] {
        let folder = Folder::new().with(name, "<svg/>");
        folder.run(&format!("{BENCH} --report . --seconds 604800")).fails(2, name);
    }
}

#[test]
fn a_report_follows_links_and_replaces_the_results_of_any_release() {
    let folder = Folder::new().with("kept.json", include_str!("fixtures/results-1.json"));
    symlink("made", folder.path("out")).unwrap();
    folder.run(&format!("{BENCH} --report out/")).ok();
    for (name, target) in [("made/results.json", "../kept.json"), ("made/report.md", "../new.md")] {
        fs::remove_file(folder.path(name)).unwrap();
        symlink(target, folder.path(name)).unwrap();
    }
    let printed = folder.run(&format!("{BENCH} --report out --json"));
    assert_eq!(folder.read("kept.json"), printed.stdout.as_bytes());
    assert!(folder.read("new.md").starts_with(b"# hashgrove benchmark"));
}
