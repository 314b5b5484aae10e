//! Cards and drivers that describe themselves in ways of their own.

use hashgrove::{Device, Error, Hash};

use common::pat;
use mock::Mock;

#[test]
fn slices_of_a_mig_card_have_their_own_uuids_where_the_driver_can_tell() {
    let mock = Mock::take("");
    let uuids = |settings: &str| {
        mock.configure(&format!("cards=2 {settings}"));
        [0, 1].map(|ordinal| Device::cuda(ordinal).unwrap().gpu_info().unwrap().uuid)
    };
    let card = |last| format!("GPU-01234567-89ab-cdef-0123-456789abcd0{last}");
    assert_eq!(uuids(""), [0, 1].map(card));
    assert_eq!(uuids("mig"), [0, 1].map(|last| format!("MIG-fedcba98-7654-3210-fedc-ba987654320{last}")));
    assert_eq!(uuids("mig fail=cuDeviceGetUuid_v2:500"), [0, 0].map(card));
}

#[test]
fn only_a_card_with_fast_doubles_runs_poseidon2_in_them() {
    let mock = Mock::take("");
    let root = |device: Device| device.tree(Hash::POSEIDON2_BABYBEAR_16, &[5u32; 8 * 512]).unwrap().root();
    for (settings, uses_doubles) in [
        ("name=NVIDIA-H100", true),
        ("name=NVIDIA-H200", true),
        ("name=NVIDIA-H800-PCIe", false),
        ("name=NVIDIA-H20-3e", false),
        ("arch=80", false),
        ("arch=120", false),
    ] {
        mock.configure(settings);
        assert_eq!(root(Device::cuda(0).unwrap()), root(Device::cpu()));
        assert_eq!(mock.count("f64_launches") > 0, uses_doubles, "{settings}");
    }
}

#[test]
fn memory_that_the_driver_does_not_report_as_free_is_still_asked_for() {
    let _mock = Mock::take("memory=8000000 cached=7000000");
    let device = Device::cuda(0).unwrap();
    assert!(matches!(device.upload(&pat(9_000_000)), Err(Error::OutOfMemory { free: Some(..=1_000_000), .. })));
    assert!(device.upload(&pat(3_000_000)).unwrap().is_on_gpu());
}
