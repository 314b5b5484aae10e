//! `TreeBuilder` and `TreeTop`, compared with trees that are built whole.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{fs, io};

use hashgrove::{Device, Error, Field, Hash, Messages, Rows, Scheme};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::*;
use common::{devices, pat, random_bytes};

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn any_batches_under_any_cap_give_the_whole_tree(
        which in any::<Index>(),
        batches in vec(0..60u64, 0..6),
        memory in 256..5000u64,
        level in 0..10u32,
        picks in vec(any::<u64>(), 1..6),
    ) {
        let count = batches.iter().sum::<u64>() + 1;
        let scheme = which.get(&varied_schemes(count)).clone();
        let size = scheme.hash().digest_len();
        let leaves = leaves(&scheme, 1, count);
        let indices = picks.iter().map(|pick| pick % count).collect::<Vec<_>>();
        let whole = Device::cpu().tree(&scheme, &leaves)?;
        let folder = tempfile::tempdir()?;
        let [whole_file, streamed_file] = ["whole", "streamed"].map(|name| folder.path().join(name));
        whole.save(&whole_file)?;
        for device in devices() {
            let builder = device.tree_builder(&scheme).max_memory(memory)?.keep_from_level(level)?;
            let mut builder = builder.keep_proof_of(&indices)?.save_to(&streamed_file)?;
            let mut rest = &leaves[..];
            for batch in batches.iter().chain(&[1]) {
                builder.push_leaves(rest.split_off(..*batch as usize * size).unwrap())?;
            }
            prop_assert_eq!(builder.leaf_count(), count);
            let top = builder.finish()?;
            prop_assert_eq!((top.root(), top.leaf_count()), (whole.root(), count));
            prop_assert_eq!(fs::read(&streamed_file)?, fs::read(&whole_file)?);
            for some in indices.chunks(1).chain([&indices[..]]) {
                prop_assert_eq!(top.open(some)?, whole.open(some)?);
            }
            let others = [0, count / 2, count - 1];
            prop_assert_eq!(top.open_with_leaves(&others, &leaves)?, whole.open(&others)?);
        }
    }
}

#[test]
fn every_kind_of_batch_can_be_cut_into_subtrees() {
    let bytes = pat(1001);
    let words = (0..111).collect::<Vec<u64>>();
    let offsets: Vec<_> = (0..44).map(|i| i * i / 2).collect();
    for device in devices() {
        let buffer = device.upload(&bytes).unwrap();
        let batches: [(Scheme, Messages); 7] = [
            (Scheme::sealed(Hash::SHA256), Messages::blocks(&bytes, 25)),
            (Scheme::plonky3(Hash::SHA256), Messages::blocks(&buffer, 25)),
            (Scheme::RFC6962, Messages::ragged(&bytes, &offsets)),
            (Scheme::RFC6962, Messages::ragged(&buffer, &offsets)),
            (Scheme::BITCOIN, Messages::strided(&bytes, 30, 7, 33)),
            (Scheme::sealed(Hash::POSEIDON2_GOLDILOCKS_8), Rows::column_major(Field::Goldilocks, &words, 37, 3).into()),
            (Hash::BLAKE3.into(), Rows::row_major(Field::Goldilocks, &words, 37, 3).partitioned(2).into()),
        ];
        for (scheme, messages) in batches {
            let whole = device.commit(&scheme, messages.clone()).unwrap();
            let mut builder = device.tree_builder(&scheme).max_memory(512).unwrap().keep_from_level(2).unwrap();
            builder.push(messages.clone()).unwrap();
            let top = builder.finish().unwrap();
            let indices = [5, whole.leaf_count() - 1];
            assert_eq!(top.root(), whole.root(), "{scheme:?}");
            assert_eq!(top.open_with(&indices, messages).unwrap(), whole.open(&indices).unwrap(), "{scheme:?}");
        }
        let mut builder = device.tree_builder(Hash::SHA1).max_memory(512).unwrap();
        builder.push_leaves(buffer.slice(1..1001).unwrap()).unwrap();
        assert_eq!(builder.finish().unwrap().root(), device.tree(Hash::SHA1, &bytes[1..]).unwrap().root());
    }
}

#[test]
fn large_batches_are_one_job_and_small_ones_share_theirs() {
    let device = Device::cpu();
    let leaves = random_bytes(1, 32 * ((4 << 16) + 5));
    let mut builder = device.tree_builder(Scheme::RFC6962);
    let (large, rest) = leaves.split_at(32 << 17);
    builder.push_leaves(large).unwrap();
    assert_eq!(device.take_stats().cpu_jobs, 1);
    rest.chunks(32 * 1000).try_for_each(|small| builder.push_leaves(small)).unwrap();
    assert_eq!(device.take_stats().cpu_jobs, 2);
    assert_eq!(builder.finish().unwrap().root(), device.tree(Scheme::RFC6962, &leaves).unwrap().root());
}

#[test]
fn an_opening_reads_only_its_own_part_of_the_data_and_checks_it() {
    let data = random_bytes(3, 1000);
    let read = AtomicUsize::new(0);
    let counted = Messages::from_fn(1000, 1, |range, out| {
        read.fetch_add(range.len(), Relaxed);
        out.copy_from_slice(&data[range]);
        Ok(())
    });
    for device in devices() {
        let mut builder = device.tree_builder(Scheme::RFC6962).keep_from_level(4).unwrap();
        builder.push(counted.clone()).unwrap();
        let top = builder.finish().unwrap();
        assert_eq!(read.swap(0, Relaxed), 1000);
        let proof = top.open_with(&[33, 47, 999], counted.clone()).unwrap();
        assert_eq!(read.swap(0, Relaxed), 16 + 8);

        for (at, outcome) in [(40, Some("32 to 47")), (992, Some("992 to 999")), (48, None)] {
            let mut changed = data.clone();
            changed[at] ^= 1;
            let opened = top.open_with(&[33, 47, 999], Messages::fixed(&changed, 1));
            match outcome {
                Some(leaves) => assert_invalid(opened, leaves),
                None => assert_eq!(opened.unwrap(), proof),
            }
        }
        assert_invalid(top.open_with(&[33], Messages::fixed(&data[1..], 1)), "999 leaves, but the tree has 1000");
        assert_invalid(top.open(&[33]), "was not kept");
    }
}

#[test]
fn a_bad_element_is_counted_from_the_first_leaf() {
    for (device, bad) in devices().iter().flat_map(|device| [2, 5, 11, 22].map(|bad| (device, bad))) {
        let mut words = [0u64; 4 * 23];
        words[4 * bad + 1] = u64::MAX;
        for are_ready in [false, true] {
            let mut builder = device.tree_builder(Hash::RP64_256).max_memory(256).unwrap();
            let push =
                |part| if are_ready { builder.push_leaves(part) } else { builder.push(Messages::fixed(part, 32)) };
            let error = [&words[..12], &words[12..]].into_iter().try_for_each(push).and_then(|()| builder.finish());
            assert!(matches!(error, Err(Error::NotCanonical { index, .. }) if index == bad as u64), "{bad}: {error:?}");
        }
    }
}

#[test]
fn a_builder_that_lost_leaves_gives_no_root() {
    let mut builder = Device::cpu().tree_builder(Hash::BLAKE3);
    assert_invalid(builder.push_leaves(&[0u8; 33]), "inside a digest");
    builder.push_leaves(&[0u8; 32]).unwrap();
    let failing = Messages::from_fn(10, 1, |_, _| Err(io::Error::other("the disk is gone")));
    assert!(matches!(builder.push(failing), Err(Error::Io(_))));
    assert_invalid(builder.push_leaves(&[0u8; 32]), "an earlier push failed");
    assert_invalid(builder.finish(), "an earlier push failed");
}

#[test]
fn options_come_first() {
    let started = || {
        let mut builder = Device::cpu().tree_builder(Hash::BLAKE3);
        builder.push_leaves(&[0u8; 32]).map(|()| builder).unwrap()
    };
    let path = tempfile::tempdir().unwrap().path().join("tree");
    for late in [
        started().save_to(path),
        started().keep_proof_of(&[0]),
        started().keep_from_level(1),
        started().max_memory(999),
    ] {
        assert_invalid(late, "before its first leaf");
    }
    assert_invalid(Device::cpu().tree_builder(Hash::BLAKE3).max_memory(0), "at least 256");
}
