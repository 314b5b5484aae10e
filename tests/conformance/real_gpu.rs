//! Buffers past 4 GiB, where an offset of 32 bits would wrap. They are too slow to emulate.

use hashgrove::{Device, Hash, Hasher, Messages};

use crate::common::pat;
use crate::oracle;

#[test]
#[ignore = "needs a GPU"]
fn real_gpu_offsets_do_not_wrap_at_4_gib() {
    let (device, data) = (Device::cuda(0).unwrap(), pat((1 << 32) + 1025));
    let (buffer, mut hasher) = (device.upload(&data).unwrap(), Hasher::new(&Hash::BLAKE3).unwrap());
    device.absorb(&mut hasher, &buffer).unwrap();
    assert_eq!(hasher.finalize().to_string(), "e69b97531aa6dc83ee75f407b1d9fcccb86d1f75a16b5b78eb0fcd7911f819ff");

    // 251 does not divide 2^32, so the last message differs from the first.
    let last = 1 << 26;
    let digests = device.hash_batch(&Hash::BLAKE3, Messages::strided(&buffer, last + 1, 64, 64)).unwrap();
    for index in [0, last - 1, last] {
        assert_eq!(digests.get(index).unwrap().as_bytes(), oracle::hash(&Hash::BLAKE3, &data[64 * index..][..64]));
    }
}
