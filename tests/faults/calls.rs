//! Each driver call fails in turn. The outcome is an error or the right answer, and nothing leaks.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use hashgrove::autolykos::Puzzle;
use hashgrove::{
    Device, Domain, Encoding, Error, Field, Hash, Hasher, Hit, Layout, Messages, Result, RowOrder, Rows, Search,
    Target, Template,
};

use crate::{assert_works, on_threads, root};
use common::{pat, random_elements};
use mock::{Mock, current_context};

type Job = fn(&Device) -> Result<Vec<u8>>;

const OUT_OF_MEMORY: i32 = 2;
const ILLEGAL_ADDRESS: i32 = 700;
const UNKNOWN: i32 = 999;

/// Makes each call that `job` causes fail, from opening the device to dropping it, with each kind of error.
fn fail_each_call(job: Job) -> BTreeSet<String> {
    let mock = Mock::take("");
    let expected = job(&Device::cpu()).unwrap();
    let run = |code: i32| {
        let device = Device::cuda(0)?;
        let first = job(&device);
        let had_failed = mock.report()["failed_call"] != "";
        if had_failed && first.is_err() {
            match job(&device) {
                Err(Error::Unusable { code: ILLEGAL_ADDRESS, .. }) if code == ILLEGAL_ADDRESS => {}
                Ok(second) if code != ILLEGAL_ADDRESS => assert!(second == expected, "a wrong result after {first:?}"),
                second => panic!("after {first:?} the next job gave {:?}", second.err()),
            }
        }
        first
    };
    // On one thread the calls come in the same order each time.
    assert!(on_threads(1, || run(0)).unwrap() == expected);
    let calls = mock.count("calls");
    let mut failed = BTreeSet::new();
    for (number, code) in (1..=calls).flat_map(|n| [UNKNOWN, OUT_OF_MEMORY, ILLEGAL_ADDRESS].map(|code| (n, code))) {
        mock.configure(&format!("quiet fail={number}:{code}"));
        let (outcome, is_context_left) = on_threads(1, || (run(code), !current_context().is_null()));
        let call = mock.report()["failed_call"].as_str().unwrap().to_owned();
        let case = format!("call {number} of {calls}, {call}, failing with {code}");
        // A `Drop` that cannot enter the context cannot free its object, which then ends with the context.
        let was_shut_out = call == "cuCtxPushCurrent_v2" && outcome.is_ok();
        match outcome {
            Ok(found) => assert!(found == expected, "{case}: a wrong result"),
            Err(Error::Driver { code: found, .. } | Error::Unusable { code: found, .. }) if found == code => {}
            Err(Error::OutOfMemory { .. }) if code == OUT_OF_MEMORY => {}
            Err(error) => panic!("{case}: {error}"),
        }
        if was_shut_out {
            assert_eq!(mock.held(), [0, 0], "{case}");
        } else {
            mock.assert_clean(&case);
        }
        assert!(!is_context_left, "{case}: a context was left current");
        assert!(!call.is_empty(), "{case}: the call was not reached");
        failed.insert(call);
    }
    failed
}

#[test]
fn while_committing_from_the_host() {
    let failed = fail_each_call(|device| {
        let tree = device.commit(Hash::SHA1, Messages::blocks(&pat(9000), 10))?;
        Ok([tree.level(1)?, tree.nodes(&[(0, 3), (4, 1)])?[1].as_bytes().to_vec()].concat())
    });
    for call in ["cuInit", "cuModuleLoadDataEx", "cuMemAlloc_v2", "cuLaunchKernel", "cuMemFree_v2"] {
        assert!(failed.contains(call), "{call} is not among {failed:?}");
    }
}

/// The second tree reuses the stream of the first, with other leaves and a tip.
#[test]
fn while_building_two_trees() {
    fail_each_call(|device| {
        let leaves = pat(1024 * 32);
        Ok([device.tree(Hash::BLAKE3, &leaves[..128])?.level(1)?, device.tree(Hash::BLAKE3, &leaves)?.level(10)?]
            .concat())
    });
}

/// The mock finds a copy that outlives the buffer.
#[test]
fn while_uploading_from_pinned_memory() {
    fail_each_call(|device| {
        let words = random_elements(Field::BabyBear, 0, 70_000);
        let mut buffer = device.pinned_buffer(words.len())?;
        buffer.copy_from_slice(&words);
        let rows = Rows::row_major(Field::BabyBear, &buffer[..], 700, 100);
        device.pipeline(|pipeline| pipeline.upload(rows, Layout::default()))?.to_vec(Layout::default())
    });
}

#[test]
fn while_hashing_long_messages_in_bands() {
    fail_each_call(|device| {
        // The first message makes a band pay, and is still too short for the host.
        let offsets = Vec::from_iter((0..=100).map(|i| if i == 0 { 0 } else { 40_000 + 21_000 * i }));
        device.hash_batch(Hash::SHA1, Messages::ragged(&pat(2_140_000), &offsets))?.to_bytes()
    });
}

#[test]
fn while_hashing_long_messages_on_the_host_and_in_tiles() {
    fail_each_call(|device| {
        let buffer = device.upload(&pat(270_000))?;
        let digests = |hash| device.hash_batch(hash, Messages::blocks(&buffer, 265_000))?.to_bytes();
        Ok([digests(Hash::SHA256)?, digests(Hash::BLAKE3)?].concat())
    });
}

#[test]
fn while_committing_to_matrices_on_the_device() {
    fail_each_call(|device| {
        let field = Field::BabyBear;
        let hash = Hash::POSEIDON2_BABYBEAR_16;
        let words = device.upload(&random_elements(field, 1, 64))?;
        let tall = Rows::column_major(field, &words, 8, 8);
        let matrices = [tall.clone(), tall.encoding(Encoding::Montgomery), Rows::row_major(field, &words, 2, 5)];
        device.commit_matrices(&hash, &matrices)?.level(2)
    });
}

#[test]
fn while_extending_and_committing_in_a_pipeline() {
    fail_each_call(|device| {
        let field = Field::BabyBear;
        let words = random_elements(Field::BabyBear, 1, 128);
        let from = Domain::plonky3(field, 7)?;
        let to = Domain::plonky3(field, 8)?.shifted(31)?;
        let (matrix, tree) = device.pipeline(|pipeline| {
            let trace = pipeline.upload(Rows::row_major(field, &words, 128, 1), Layout::default())?;
            let matrix = pipeline.lde(trace, from, to, RowOrder::Natural)?;
            let tree = pipeline.commit(Hash::SHA1, &[matrix.rows()])?;
            Ok((matrix, pipeline.wait(tree)?))
        })?;
        Ok([matrix.to_vec(Layout::default())?, tree.root().as_bytes().to_vec()].concat())
    });
}

#[test]
fn while_streaming_a_long_input() {
    fail_each_call(|device| {
        let mut hasher = Hasher::blake3_keyed(&[7; 32])?;
        device.absorb(&mut hasher, &pat((2 << 20) + 5000))?;
        Ok(hasher.finalize().as_bytes().to_vec())
    });
}

#[test]
fn while_copying_there_and_back() {
    fail_each_call(|device| device.upload(&pat(5 << 20))?.to_vec());
}

#[test]
fn while_building_a_tree_in_batches() {
    fail_each_call(|device| {
        let mut builder = device.tree_builder(Hash::BLAKE3).keep_proof_of(&[5])?;
        for len in [1000, 370] {
            builder.push(Messages::blocks(&pat(len), 10))?;
        }
        let top = builder.finish()?;
        Ok(format!("{} {:?}", top.root(), top.open(&[5])?.nodes()).into())
    });
}

fn describe(hits: Vec<Hit>) -> Vec<u8> {
    assert!(!hits.is_empty(), "the target is easy enough for hits");
    format!("{hits:?}").into()
}

#[test]
fn while_searching() {
    fail_each_call(|device| {
        let template = Template::new(Hash::BLAKE3, &pat(76), 39, 4)?;
        let target = Target::leading_zeros(5);
        let mut hits = device.find_all(template.search(&target).nonces(0..200))?;
        let grind = Search::permutation(Hash::POSEIDON2_BABYBEAR_16, &[1; 16], 3, 7, 4);
        hits.extend(device.find_lowest(grind.nonces(0..200))?);
        Ok([describe(hits), device.hash_nonces(&template, 0..9)?.to_bytes()?].concat())
    });
}

#[test]
fn while_searching_an_autolykos_table() {
    fail_each_call(|device| {
        let table = device.autolykos_table(Puzzle::at(700_000).with_table_size(16)?, |_| ControlFlow::Continue(()))?;
        Ok(describe(device.find_all(table.search(700_000, b"header", &Target::leading_zeros(1)).nonces(0..8))?))
    });
}

#[test]
fn after_a_sticky_error_the_device_says_that_it_is_unusable() {
    let mock = Mock::take("");
    for code in [214, 226, 700, 702, 710, 716, 719, 721, 810, 911] {
        mock.configure("");
        let device = Device::cuda(0).unwrap();
        let tree = device.tree(Hash::BLAKE3, &pat(320)).unwrap();
        mock.configure(&format!("fail=cuStreamSynchronize:{code}"));
        let error = root(&device, b"data").unwrap_err();
        assert!(matches!(error, Error::Driver { code: found, .. } if found == code), "{error:?}");

        let calls = mock.count("calls");
        for error in [root(&device.clone(), b"data").err(), tree.level(0).err(), device.gpu_info().err()] {
            let message = error.expect("the context is ruined").to_string();
            assert!(message.contains(&format!("unusable since CUDA error {code}; restart")), "{message}");
        }
        assert_eq!(mock.count("calls"), calls, "a ruined context is left alone");
    }
}

#[test]
fn a_sticky_error_in_a_drop_is_reported_by_the_next_job() {
    let mock = Mock::take("");
    let device = Device::cuda(0).unwrap();
    device.keep_memory(0);
    let buffer = device.upload(&pat(100)).unwrap();
    mock.configure("fail=cuMemFree_v2:700");
    drop(buffer);
    assert!(matches!(root(&device, b"data"), Err(Error::Unusable { code: 700, .. })));
}

#[test]
fn a_driver_that_cannot_start_is_named_and_auto_uses_the_cpu() {
    let mock = Mock::take("");
    for (call, code, remedy) in [
        ("cuInit", 34, "stub"),
        ("cuInit", 100, "finds no GPU"),
        ("cuInit", 803, "reboot"),
        ("cuInit", 36, "update the NVIDIA driver"),
        ("cuDevicePrimaryCtxRetain", 46, "busy"),
        ("cuDevicePrimaryCtxRetain", 12_345, "driver manual"),
    ] {
        mock.configure(&format!("fail={call}:{code}"));
        let message = Device::cuda(0).unwrap_err().to_string();
        assert!(message.starts_with(&format!("{call} failed with CUDA error {code}")), "{message}");
        assert!(message.contains(remedy), "{message}");

        let device = Device::auto();
        assert!(!device.upload(b"this starts the driver").unwrap().is_on_gpu());
        assert_works(&device);
        assert_eq!(device.fallback_reason().unwrap().to_string(), message);
    }
    mock.configure("");
    assert!(Device::cuda(1).unwrap_err().to_string().contains("there is no GPU 1"));
}

#[test]
fn ptx_that_the_driver_cannot_compile_is_named() {
    let mock = Mock::take("");
    for (code, remedy) in [(222, "too old"), (221, "compiler is missing"), (218, "cannot run these kernels")] {
        mock.configure(&format!("fail=cuModuleLoadDataEx:{code}"));
        let message = root(&Device::cuda(0).unwrap(), b"data").unwrap_err().to_string();
        assert!(message.contains(&format!("CUDA error {code}")) && message.contains(remedy), "{message}");
    }
}
