//! The command, built with `cuda`, where the driver is missing or fails.

use std::fs;
use std::process::Command;

use hashgrove::{Device, Hash, Messages, Scheme};

use common::pat;

const COMMAND: &str = env!("CARGO_BIN_EXE_hashgrove");

/// The exit code, the output and the messages of the command, with this variable set.
fn run(arguments: &[&str], (variable, value): (&str, &str)) -> (i32, String, String) {
    let output = Command::new(COMMAND).args(arguments).env(variable, value).output().unwrap();
    let [out, messages] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().expect("no signal ends the command"), out, messages)
}

/// What `root` prints for a file of these bytes.
fn root_line(data: &[u8]) -> String {
    format!("{}\n", Device::cpu().commit(Scheme::sealed(Hash::BLAKE3), Messages::blocks(data, 1024)).unwrap().root())
}

/// `cuda` is refused with `words`, `info` gives them, and the other back ends give the root.
fn assert_falls_back(setting: (&str, &str), words: &[&str]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let data = pat(5000);
    fs::write(&file, &data).unwrap();
    let root = |backend| run(&["root", file.path().to_str().unwrap(), "--backend", backend], setting);
    let says_why = |text: &str| words.iter().all(|word| text.contains(word));

    let (code, out, messages) = root("cuda");
    assert!(code == 2 && out.is_empty() && says_why(&messages), "{code}: {out}{messages}");
    let (code, out, messages) = run(&["info"], setting);
    assert!(code == 0 && says_why(&out), "{code}: {out}{messages}");
    for backend in ["auto", "cpu"] {
        let (code, out, messages) = root(backend);
        assert_eq!((code, out), (0, root_line(&data)), "{messages}");
    }
}

#[test]
fn it_is_not_linked_to_the_driver() {
    // The loader lists what it would load, and runs nothing.
    let (_, libraries, _) = run(&[], ("LD_TRACE_LOADED_OBJECTS", "1"));
    assert!(libraries.contains("libc.so") && !libraries.contains("libcuda"), "a call is not forwarded:\n{libraries}");
}

#[test]
fn it_starts_with_no_driver_and_says_why() {
    // A file that is no library ends the loader's search, and so hides any driver that this machine has.
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("libcuda.so.1"), "").unwrap();
    assert_falls_back(("LD_LIBRARY_PATH", folder.path().to_str().unwrap()), &["302", "no NVIDIA driver"]);
}

#[test]
fn it_names_a_driver_that_cannot_start() {
    assert_falls_back(("HASHGROVE_MOCK", "fail=cuInit:34"), &["34", "stub"]);
    assert_falls_back(("HASHGROVE_MOCK", "fail=cuInit:803"), &["803", "reboot"]);
    assert_falls_back(("HASHGROVE_MOCK", "fail=cuDevicePrimaryCtxRetain:46"), &["46", "busy"]);
}

#[test]
fn a_small_job_does_not_start_the_driver() {
    // The mock refuses this setting as soon as it is called.
    for command in ["hash", "root", "batch"] {
        let (code, _, messages) = run(&[command, file!()], ("HASHGROVE_MOCK", "no-such-setting"));
        assert_eq!((code, &messages[..]), (0, ""));
    }
}

#[test]
fn a_long_serial_hash_takes_no_gpu_thread_even_on_the_cuda_back_end() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(1 << 20).unwrap();
    let arguments = ["hash", "--hash", "sha256", "--backend", "cuda", file.path().to_str().unwrap()];
    let (code, out, messages) = run(&arguments, ("HASHGROVE_MOCK", "fail=cuLaunchKernel:700"));
    assert_eq!((code, &messages[..]), (0, ""));
    assert!(out.starts_with(&hex::encode(<sha2::Sha256 as sha2::Digest>::digest(vec![0; 1 << 20]))), "{out}");
}

#[test]
fn a_fault_in_mid_job_prints_no_root() {
    let arguments = ["root", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/command/driver.rs"), "--backend", "cuda"];
    let (code, out, messages) = run(&arguments, ("HASHGROVE_MOCK", ""));
    assert_eq!((code, out), (0, root_line(include_bytes!("driver.rs"))));
    assert_eq!(messages, "");
    for (setting, words) in [
        ("fail=cuModuleLoadDataEx:222", "too old"),
        ("fail=cuLaunchKernel:700", "restart the process"),
        ("memory=1000", "out of GPU memory"),
    ] {
        let (code, out, messages) = run(&arguments, ("HASHGROVE_MOCK", setting));
        assert!(code == 2 && out.is_empty() && messages.contains(words), "{setting}: {code}: {out}{messages}");
    }
}

#[test]
fn a_faulty_card_gives_no_proof_that_leads_nowhere() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, (0..300).map(|i| format!("{i}\n")).collect::<String>()).unwrap();
    for rules in [
        "--input lines",
        "--input lines --scheme plain",
        "--input lines --scheme openzeppelin",
        "--hash poseidon2-babybear-16",
    ] {
        for subject in ["--each", "--index 0-299"] {
            let flags = format!("--backend cuda {rules} {subject}");
            let arguments: Vec<_> =
                ["prove", file.path().to_str().unwrap()].into_iter().chain(flags.split(' ')).collect();
            assert_eq!(run(&arguments, ("HASHGROVE_MOCK", "")).0, 0);
            let (code, out, messages) = run(&arguments, ("HASHGROVE_MOCK", "flaky=0:1"));
            assert!(code == 2 && out.is_empty() && messages.contains("wrong result"), "{flags}: {code}: {messages}");
        }
    }
}
