//! The mock driver itself sees what the other tests rely on it to see.

use mock::{
    Mock, cuCtxPopCurrent_v2, cuCtxPushCurrent_v2, cuDevicePrimaryCtxRelease_v2, cuDevicePrimaryCtxRetain,
    cuMemAlloc_v2, current_context,
};

#[test]
fn a_leak_and_a_call_without_a_context_are_seen() {
    let mock = Mock::take("quiet");
    let mut context = current_context();
    let mut address = 0;
    assert_eq!(cuMemAlloc_v2(&mut address, 100), 201);
    assert_eq!(mock.count("misuses"), 1);
    mock.configure("quiet");
    // SAFETY: each handle is used between the call that makes it and the one that ends it.
    unsafe {
        assert_eq!(cuDevicePrimaryCtxRetain(&mut context, 0) | cuCtxPushCurrent_v2(context), 0);
        assert_eq!(cuMemAlloc_v2(&mut address, 100), 0);
        assert_eq!(mock.held(), [1, 1]);
        assert_eq!((cuCtxPopCurrent_v2(&mut context), cuDevicePrimaryCtxRelease_v2(0)), (0, 201));
    }
    assert_eq!(mock.count("misuses"), 1);
    mock.configure("");
}
