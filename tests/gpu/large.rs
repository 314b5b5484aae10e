//! Buffers past 4 GiB, where a 32-bit offset would wrap, and input at every alignment.

use hashgrove::{Buffer, Data, Device, Field, Hash, Hasher, Messages, Result, Rows};
use rayon::prelude::*;

use crate::{MIB, assert_same_tree, gpu};
use common::{random_bytes, random_elements};

const FOUR_GIB: usize = 1 << 32;

/// Bytes that never repeat, so that a wrapped offset shows, and that are elements of every field.
fn distinct(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    bytes.par_chunks_mut(MIB).enumerate().for_each(|(i, piece)| {
        blake3::Hasher::new().update(&i.to_le_bytes()).finalize_xof().fill(piece);
        // Words below 2^30, set wide so that a debug build is quick about it.
        let (_, words, _) = bytemuck::pod_align_to_mut::<u8, u128>(piece);
        words.iter_mut().for_each(|word| *word &= 0x3fff_ffff_3fff_ffff_3fff_ffff_3fff_ffff);
    });
    bytes
}

/// The ends, and the neighbours of the items at 2 and 4 GiB.
fn telling_indices(count: usize, item_len: usize) -> Vec<usize> {
    let edges = [FOUR_GIB / 2 / item_len, FOUR_GIB / item_len];
    edges.into_iter().flat_map(|i| [i - 1, i, i + 1]).chain([0, count - 1]).filter(|&i| i < count).collect()
}

#[test]
#[ignore = "needs a GPU"]
fn real_gpu_hashes_one_blake3_input_past_4_gib() -> Result<()> {
    let (gpu, _turn) = gpu();
    let mut input = vec![0; FOUR_GIB + 1025];
    let period = common::pat(251 << 12);
    input.par_chunks_mut(period.len()).for_each(|piece| piece.copy_from_slice(&period[..piece.len()]));
    let buffer = gpu.upload(&input)?;
    for data in [(&buffer).into(), Data::from(&input)] {
        let mut hasher = Hasher::new(Hash::BLAKE3)?;
        gpu.absorb(&mut hasher, data)?;
        assert_eq!(hasher.finalize().to_string(), "e69b97531aa6dc83ee75f407b1d9fcccb86d1f75a16b5b78eb0fcd7911f819ff");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn real_gpu_runs_every_hash_past_4_gib() -> Result<()> {
    let (gpu, _turn) = gpu();
    let count = (1 << 26) + 1;
    let input = distinct(64 * count + 256);
    let buffer = gpu.upload(&input)?;
    for hash in Hash::all() {
        let digests = gpu.hash_batch(&hash, Messages::strided(&buffer, count, 64, 64))?;
        for i in telling_indices(count, 64) {
            assert_eq!(digests.get(i)?, hash.hash(&input[64 * i..][..64])?, "{hash}, message {i}");
        }
        drop(digests);
        check_tree(&gpu, &hash, &buffer, &input)?;
    }

    // The same offsets in the other layouts.
    let offsets = [0, 70, 1000].map(|offset| (FOUR_GIB - 700 + offset) as u64);
    let ragged = |device: &Device, data| device.hash_batch(Hash::SHA256, Messages::ragged(data, &offsets))?.to_bytes();
    assert_eq!(ragged(&gpu, Data::from(&buffer))?, ragged(&Device::cpu(), (&input).into())?);
    let columns = |device: &Device, data: Data| {
        let rows = Rows::column_major(Field::BabyBear, data, 50, 9).stride(FOUR_GIB / 4 / 8);
        device.commit_matrices(Hash::POSEIDON2_BABYBEAR_16, &[rows.clone(), rows])
    };
    assert_same_tree(&columns(&gpu, (&buffer).into())?, &columns(&Device::cpu(), (&input).into())?)?;
    let streamed = gpu.hash_batch(Hash::BLAKE3, Messages::strided(&input, count, 64, 64))?;
    assert_eq!(streamed.get(count - 1)?.as_bytes(), blake3::hash(&input[FOUR_GIB..][..64]).as_bytes());
    Ok(())
}

/// Leaves and inner nodes both pass 4 GiB. At each level, the nodes above the telling leaves are checked.
fn check_tree(gpu: &Device, hash: &Hash, buffer: &Buffer, input: &[u8]) -> Result<()> {
    let size = hash.digest_len();
    let count = buffer.len() / (2 * size) * 2;
    let tree = gpu.tree(hash, buffer.slice(0..count * size)?)?;
    for i in telling_indices(count, size) {
        assert_eq!(tree.nodes(&[(0, i as u64)])?[0].as_bytes(), &input[i * size..][..size], "{hash}, leaf {i}");
    }
    for level in 1..=tree.depth() {
        let child_count = count.div_ceil(1 << (level - 1));
        for i in telling_indices(count, size).into_iter().map(|leaf| leaf >> level) {
            let sibling = (2 * i + 1).min(child_count - 1);
            let nodes = tree.nodes(&[(level, i as u64), (level - 1, 2 * i as u64), (level - 1, sibling as u64)])?;
            let expected = if sibling == 2 * i { nodes[1] } else { hash.merge(&nodes[1], &nodes[2])? };
            assert_eq!(nodes[0], expected, "{hash}, node {i} of level {level}");
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn real_gpu_reads_input_at_every_alignment() -> Result<()> {
    let (gpu, _turn) = gpu();
    let cpu = Device::cpu();
    for hash in Hash::all() {
        let len = 1001 * 8 * hash.digest_len();
        let input = hash.field().map_or_else(|| random_bytes(1, len), |f| random_elements(f, 1, len / f.element_len()));
        let rows = |device: &Device, data: Data| device.commit(&hash, Messages::blocks(data, 208));
        let committed = rows(&cpu, (&input).into())?;
        let tree = cpu.tree(&hash, &input)?;
        for offset in 1..=16 {
            let buffer = gpu.upload(&[&vec![0xff; offset], &input[..]].concat())?;
            let data = buffer.slice(offset..buffer.len())?;
            assert_same_tree(&rows(&gpu, data)?, &committed)?;
            assert_eq!(gpu.tree(&hash, data)?.root(), tree.root(), "{hash} at offset {offset}");
        }
    }
    Ok(())
}
