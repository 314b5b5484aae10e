//! Text from outside reaches the terminal and the report as text.

use std::fs::File;
use std::io::Read;
use std::os::fd::{FromRawFd, OwnedFd};
use std::ptr;

use crate::process::{Folder, Outcome};

/// Clears the screen in two ways, rings the bell, reverses what follows, and starts a new item of a list.
const NASTY: &str = "a\x1b[2J\u{9b}2J\x07\u{202e}\n- b";

#[track_caller]
fn assert_is_text(shown: &str) {
    assert!(shown.contains("2J"), "the text is missing: {shown:?}");
    assert!(!shown.contains(['\x1b', '\u{9b}', '\x07', '\u{202e}']) && !shown.contains("\n- b"), "{shown:?}");
}

/// What the command shows on a terminal that is its standard output and standard error.
fn on_terminal(folder: &Folder, arguments: &str, last: &str) -> String {
    let mut ends = [0; 2];
    let [screen, terminal] = &mut ends;
    // SAFETY: the call writes the two numbers, and the other arguments may be null.
    assert_eq!(unsafe { libc::openpty(screen, terminal, ptr::null_mut(), ptr::null_mut(), ptr::null_mut()) }, 0);
    // SAFETY: both descriptors are open, and nothing else owns them.
    let [screen, terminal] = ends.map(|end| unsafe { OwnedFd::from_raw_fd(end) });
    let mut command = folder.command(arguments);
    command.arg(last).env("CLICOLOR_FORCE", "1");
    command.stdout(terminal.try_clone().unwrap()).stderr(terminal).status().unwrap();
    // With the terminal's last descriptor closed, the read ends, with an error, once it has had everything.
    drop(command);
    let mut shown = Vec::new();
    let _ = File::from(screen).read_to_end(&mut shown);
    String::from_utf8(shown).unwrap()
}

#[test]
fn a_name_is_escaped_in_verdicts_messages_and_json() {
    let folder = Folder::new().with(NASTY, "a");
    let run = |arguments: &str| Outcome::from(folder.command(arguments).arg(NASTY).output().unwrap());
    let list = run("hash").stdout;
    assert!(list.contains('\x1b'), "a list keeps the name's own bytes");
    assert_is_text(&on_terminal(&folder, "hash --quiet", NASTY));
    assert_is_text(folder.pipe("hash --check", &list).ok());
    for outcome in [run("hash --json"), folder.pipe("hash --check --json", &list)] {
        assert_is_text(outcome.ok());
        assert_eq!(outcome.json()["files"][0]["name"], NASTY);
    }
    let missing = folder.pipe("hash --check", list.replace("- b", "- bc"));
    assert_is_text(&missing.stdout);
    assert_is_text(&missing.stderr);
    for arguments in ["root a --scheme", "root a --save", "bench --hash", "bench --compare", "autolykos verify"] {
        assert_is_text(&run(arguments).stderr);
    }
}

#[test]
fn a_bad_argument_is_escaped() {
    for arguments in ["", "info", "info --backend", "hash --hash", "root a --input", "nonce --count"] {
        let shown = on_terminal(&Folder::new(), arguments, NASTY);
        assert!(shown.contains(r"a\u{1b}[2J\u{9b}2J") && !shown.contains("\x1b[2J"), "{shown:?}");
    }
}

#[test]
fn the_strings_of_earlier_results_are_escaped() {
    let nasty = serde_json::to_string(NASTY).unwrap();
    for value in ["\"AMD EPYC\"", "\"tree\"", "\"blake3\"", "0.005538"] {
        let folder = Folder::new().with("old", include_str!("fixtures/results-1.json").replace(value, &nasty));
        let outcome = folder.run("bench --backend cpu --cpu-up-to 0 --compare old");
        assert_is_text(&(outcome.stdout + &outcome.stderr));
    }
}
