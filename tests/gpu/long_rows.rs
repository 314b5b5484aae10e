//! A few long rows, on every route that they can take.

use hashgrove::{Device, Field, Hash, Hasher, Messages, Result, Rows};

use crate::{MIB, gpu};
use common::random_elements;

#[test]
#[ignore = "needs a GPU"]
fn real_gpu_hashes_few_long_rows_as_the_cpu_does() -> Result<()> {
    let (gpu, _turn) = gpu();
    let cpu = Device::cpu();
    for hash in Hash::all() {
        let field = hash.field().unwrap_or(Field::BabyBear);
        let total = if hash.field().is_some() { 2 * MIB } else { 32 * MIB };
        let elements = total / field.element_len();
        let data = random_elements(field, 1, elements);
        let buffer = gpu.upload(&data)?;
        for count in [1, 2, 64, 1024] {
            let expected = cpu.hash_batch(&hash, Messages::blocks(&data, total / count - 8))?.to_bytes()?;
            for messages in [Messages::blocks(&buffer, total / count - 8), Messages::blocks(&data, total / count - 8)] {
                assert!(gpu.hash_batch(&hash, messages)?.to_bytes()? == expected, "{hash}, {count} rows");
            }
            let on_host = Rows::column_major(field, &data, count, elements / count);
            let on_card = Rows::column_major(field, &buffer, count, elements / count);
            let root = cpu.commit_matrices(&hash, &[on_host.clone(), on_host.clone()])?.root();
            assert_eq!(gpu.commit_matrices(&hash, &[on_card, on_host])?.root(), root, "{hash}, {count} joined rows");
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn real_gpu_leaves_two_rows_of_64_mib_to_the_host_but_for_blake3() -> Result<()> {
    let (gpu, _turn) = gpu();
    let data = random_elements(Field::Goldilocks, 2, 16 * MIB);
    let buffer = gpu.upload(&data)?;
    for (hasher, is_on_host) in [(Hasher::new(Hash::SHA256)?, true), (Hasher::blake3_keyed(&[7; 32])?, false)] {
        gpu.take_stats();
        let digests = gpu.finish_batch(&hasher, Messages::fixed(&buffer, 64 * MIB))?;
        assert_eq!(gpu.take_stats().downloaded_bytes, if is_on_host { data.len() as u64 } else { 0 });
        assert_eq!(digests.get(1)?, hasher.clone().update(&data[64 * MIB..]).finalize());
    }
    Ok(())
}
