//! Ending the process while the real driver is compiling. The test runs itself again, as the process that ends.

use std::process::{self, Command};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{env, thread};

use common::programs::{program, runs_compiled};

use crate::gpu;

/// In the child, the milliseconds from the start of the compilation to the end of the process.
const DELAY: &str = "ENDS_AFTER_MS";
const STATUS: i32 = 7;

#[test]
#[ignore = "needs a GPU"]
fn real_gpu_lets_a_process_end_while_it_compiles() {
    let (device, _turn) = gpu();
    if let Ok(delay) = env::var(DELAY) {
        // A new constant keeps the program out of the driver's cache.
        let constant = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_micros() as u64;
        let program = program(constant, 4096);
        runs_compiled(&device, &program, 12);
        thread::sleep(Duration::from_millis(delay.parse().unwrap()));
        assert!(!runs_compiled(&device, &program, 0), "the compiler is done already");
        process::exit(STATUS);
    }
    for delay in ["0", "10", "100", "500"] {
        let mut child = Command::new(env::current_exe().unwrap());
        let output = child.args(["--ignored", "real_gpu_lets_a_process_end"]).env(DELAY, delay).output().unwrap();
        assert_eq!(output.status.code(), Some(STATUS), "after {delay} ms: {output:?}");
    }
}
