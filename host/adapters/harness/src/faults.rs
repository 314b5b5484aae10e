//! Repeats a test with the mock driver failing at each successive call.

use std::collections::BTreeSet;
use std::process::Command;
use std::{env, thread};

use hashgrove::{Device, Hash, Messages};

const SETTINGS: &str = "HASHGROVE_MOCK";
const SURVIVED: &str = "the fault came after the end";
/// `CUDA_ERROR_ILLEGAL_ADDRESS`, after which every call fails.
const STICKY: i32 = 700;

/// Asserts that `work` passes whichever driver call fails first. Also asserts that each of its `jobs` is, in some run,
/// the first to fall back to the CPU with a warning. Each run is a new process.
pub fn survives_every_fault(jobs: usize, work: impl FnOnce(&Device)) {
    if env::var_os(SETTINGS).is_some() {
        let Ok(device) = Device::cuda(0) else { return };
        work(&device);
        if device.commit(Hash::BLAKE3, Messages::fixed(&[0u8; 4], 2)).is_ok() {
            eprintln!("{SURVIVED}");
        }
        return;
    }
    let mut warnings = BTreeSet::new();
    for call in 1.. {
        let mut test = Command::new(env::current_exe().unwrap());
        test.args(["--exact", "--nocapture", thread::current().name().unwrap()]);
        let output = test.env(SETTINGS, format!("fail={call}:{STICKY}")).output().unwrap();
        let messages = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "when call {call} fails: {messages}");
        warnings.insert(messages.matches("finishing on the CPU").count());
        if messages.contains(SURVIVED) {
            break;
        }
    }
    assert_eq!(warnings, (0..=jobs).collect(), "this test needs the mock driver: run it by scripts/with-mock");
}
