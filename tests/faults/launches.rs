//! What a launch may ask for, and when its module is loaded.

use std::ptr::{null, null_mut};

use hashgrove::{Device, Hash, Hasher, Messages};
use hashgrove_kernels::abi::{Arguments, GatherArgs};

use common::pat;
use mock::{self, Mock};

const MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: u32 = 97;
const MAX_DYNAMIC_SHARED_SIZE_BYTES: u32 = 8;

#[test]
fn the_mock_refuses_too_much_shared_memory_and_too_few_parameters() {
    for (setting, limit) in [("quiet", 227 << 10), ("quiet shared=65536", 64 << 10)] {
        let mock = Mock::take(setting);
        let mut context = mock::current_context();
        let mut module = null_mut();
        let mut function = null_mut();
        let mut stream = null_mut();
        let mut reported = 0;
        assert_eq!(mock::cuDeviceGetAttribute(&mut reported, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 0), 0);
        assert_eq!(reported, limit);
        let words = GatherArgs { digest_bytes: 32, ..GatherArgs::default() }.to_words();
        // SAFETY: each handle is used between the call that makes it and the one that ends it.
        unsafe {
            assert_eq!(mock::cuDevicePrimaryCtxRetain(&mut context, 0) | mock::cuCtxPushCurrent_v2(context), 0);
            assert_eq!(mock::cuModuleLoadData(&mut module, c".entry COMMON_gather(".as_ptr()), 0);
            assert_eq!(mock::cuModuleGetFunction(&mut function, module, c"COMMON_gather".as_ptr()), 0);
            assert_eq!(mock::cuStreamCreate(&mut stream, 0), 0);
            let launch = |shared_bytes, count: usize| {
                let parameters: Vec<_> = words[..count].iter().map(std::ptr::from_ref).chain([null()]).collect();
                mock::cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, shared_bytes, stream, parameters.as_ptr(), null_mut())
            };
            let opt_in = |bytes| mock::cuFuncSetAttribute(function, MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes);
            assert_eq!([48 << 10, (48 << 10) + 1].map(|bytes| launch(bytes, GatherArgs::WORDS)), [0, 1]);
            assert_eq!([limit + 1, limit].map(opt_in), [1, 0]);
            assert_eq!([limit, limit + 1].map(|bytes| launch(bytes, GatherArgs::WORDS)), [0, 1]);
            assert_eq!(launch(0, GatherArgs::WORDS - 1), 1);
            assert_eq!(mock::cuStreamSynchronize(stream) | mock::cuStreamDestroy_v2(stream), 0);
            assert_eq!(mock::cuModuleUnload(module), 0);
            assert_eq!(mock::cuCtxPopCurrent_v2(&mut context) | mock::cuDevicePrimaryCtxRelease_v2(0), 0);
        }
        assert_eq!(mock.count("misuses"), 4);
        mock.configure("");
    }
}

#[test]
fn a_shared_kernel_is_loaded_once_and_only_when_it_is_used() {
    let mock = Mock::take("");
    let device = Device::cuda(0).unwrap();
    let data = pat(1000);
    device.hash_batch(Hash::SHA384, Messages::fixed(&data, 100)).unwrap();
    assert_eq!(mock.calls("cuModuleLoadDataEx"), 1);
    let on_card = device.upload(&data).unwrap();
    for hash in [Hash::SHA384, Hash::SHA512_224] {
        let mut hasher = Hasher::new(&hash).unwrap();
        device.absorb(&mut hasher, &on_card).unwrap();
        assert_eq!(hasher.finalize(), hash.hash(&data).unwrap());
    }
    assert_eq!([mock.calls("cuModuleLoadDataEx"), mock.calls("cuFuncSetAttribute")], [2, 0]);
}
