//! Constraints that the driver compiles: when it does, and what happens if it fails.

use common::programs::{program, runs_compiled};
use hashgrove::{Compiling, Device};
use mock::Mock;

pub fn card(compiling: Compiling) -> Device {
    let device = Device::cuda(0).unwrap();
    device.set_compiling(compiling);
    device
}

#[test]
fn a_long_run_starts_the_compiler_and_its_kernel_then_serves_every_height() {
    let mock = Mock::take("");
    let device = card(Compiling::InBackground);
    let program = program(5, 2048);
    for _ in 0..2 {
        assert!(!runs_compiled(&device, &program, 3), "a short run compiles nothing");
        device.wait_for_compiler();
    }
    runs_compiled(&device, &program, 12);
    device.wait_for_compiler();
    assert!(runs_compiled(&device, &program, 3));
    mock.configure("");
    assert!(runs_compiled(&device, &program, 0));
    assert_eq!(mock.calls("cuModuleLoadDataEx"), 0);
    device.set_compiling(Compiling::Never);
    assert!(!runs_compiled(&device, &program, 3));
}

#[test]
fn programs_that_differ_in_one_constant_keep_their_own_kernels() {
    let _mock = Mock::take("");
    let device = card(Compiling::Always);
    for constant in [5, 6, 5, 6] {
        assert!(runs_compiled(&device, &program(constant, 3), 4));
    }
}

#[test]
fn the_interpreter_stays_in_charge_if_the_driver_refuses_or_miscompiles() {
    for settings in ["refuses", "miscompiles"] {
        let mock = Mock::take(settings);
        let device = card(Compiling::Always);
        assert!(!runs_compiled(&device, &program(5, 3), 4), "{settings}");
        mock.configure("");
        assert!(!runs_compiled(&device, &program(5, 3), 4), "{settings}: the program is not tried again");
        assert!(runs_compiled(&device, &program(6, 3), 4), "{settings}");
    }
}

#[test]
fn a_run_takes_the_same_memory_either_way() {
    let _mock = Mock::take("");
    let peaks = [Compiling::Never, Compiling::Always].map(|compiling| {
        let device = card(compiling);
        runs_compiled(&device, &program(5, 3), 9);
        device.take_peak_memory()
    });
    assert_eq!(peaks[0], peaks[1]);
}

#[test]
fn a_card_keeps_the_kernels_of_64_programs() {
    let mock = Mock::take("");
    let device = card(Compiling::Always);
    for constant in 1..=70 {
        assert!(runs_compiled(&device, &program(constant, 1), 0));
    }
    assert_eq!(mock.calls("cuModuleUnload"), 6);
}

/// The test runs itself again, as the process that ends.
#[test]
fn a_process_that_ends_while_the_driver_compiles_keeps_its_status_and_its_exit_handlers() {
    const IS_CHILD: &str = "ENDS_WHILE_COMPILING";
    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> i32;
    }
    extern "C" fn own_handler() {
        println!("the program's own handler ran");
    }

    if std::env::var_os(IS_CHILD).is_some() {
        atexit(own_handler);
        let mock = Mock::take("stalls");
        let device = card(Compiling::InBackground);
        assert!(!runs_compiled(&device, &program(5, 2048), 12));
        while mock.calls("cuLinkAddData_v2") == 0 {
            std::thread::yield_now();
        }
        drop(device);
        std::process::exit(7);
    }
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    let output = child.args(["--nocapture", "a_process_that_ends_while"]).env(IS_CHILD, "1").output().unwrap();
    assert_eq!(output.status.code(), Some(7), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stdout).contains("the program's own handler ran"), "{output:?}");
}
