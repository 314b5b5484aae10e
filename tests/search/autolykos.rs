//! Autolykos v2: hits, tables and searches.

use std::ops::ControlFlow::{Break, Continue};

use hashgrove::autolykos::{self, Puzzle, Table};
use hashgrove::{Device, Error, Nonces, Target};
use num_bigint::BigUint;
use serde_json::Value;

use crate::oracle::{assert_refused, autolykos_element, autolykos_hit, bytes_of_number, nonces, pairs, successor};
use common::{devices, ergo, pat, random_bytes, vectors};

fn small(height: u32, size: u32) -> Puzzle {
    Puzzle::at(height).with_table_size(size).unwrap()
}

fn table(device: &Device, puzzle: Puzzle) -> Table {
    device.autolykos_table(puzzle, |_| Continue(())).unwrap()
}

#[test]
fn the_table_grows_at_its_heights() {
    for (heights, size) in [
        ([0, 614_399], 67_108_864),
        ([614_400, 665_599], 70_464_240),
        ([665_600, 716_799], 73_987_410),
        ([1_331_200, 1_382_399], 139_513_395),
        ([4_198_400, u32::MAX], 2_143_944_600),
    ] {
        assert_eq!(heights.map(|height| Puzzle::at(height).table_size()), [size; 2]);
    }
    assert!(Puzzle::at(4_198_399).table_size() < 2_143_944_600);
    assert_eq!(Puzzle::at(4_198_400).table_bytes(), 68_606_227_200);
}

#[test]
fn known_hits_need_all_64_bits_of_the_nonce() {
    for (nonce, start) in [
        (0x3105, "0002fcb113fe65e5754959872dfdbffe"),
        (1 << 32, "7bdde586ec4c3acfbdff3038a4755da4"),
        (u64::MAX, "7022a558ee1b6c42c7a2b29cc988d54e"),
    ] {
        assert_eq!(ergo::puzzle().hit(&ergo::message(), nonce).to_string()[..32], *start);
    }
}

#[test]
fn seeded_hits_match_the_oracle() {
    for seed in 0..40 {
        let [height, size, high, low]: [u32; 4] = bytemuck::pod_read_unaligned(&random_bytes(seed, 16));
        let size = (size >> (seed % 32)).max(1);
        let nonce = u64::from(high) << 32 | u64::from(low);
        let message = random_bytes(!seed, 7 * seed as usize);
        assert_eq!(small(height, size).hit(&message, nonce).as_bytes(), autolykos_hit(&message, height, size, nonce));
    }
}

#[test]
fn whole_tables_match_the_oracle() {
    for (height, size) in [(0, 1), (614_400, 129), (u32::MAX, 700)] {
        let puzzle = small(height, size);
        for device in devices() {
            let table = table(&device, puzzle);
            for index in 0..size {
                assert_eq!(table.element(index).unwrap()[..], autolykos_element(height, index), "{index} of {size}");
            }
            assert_eq!(table.element(size - 1).unwrap(), puzzle.element(size - 1).unwrap());
            assert_refused(table.element(size), "there is no element");
        }
    }
}

#[test]
fn checksums_agree_between_devices_and_differ_between_tables() {
    let checksum = |device: &Device, height, size| table(device, small(height, size)).checksum().unwrap();
    let expected = checksum(&Device::cpu(), 7, 40);
    for device in devices() {
        assert_eq!(checksum(&device, 7, 40), expected);
        assert!(checksum(&device, 8, 40) != expected && checksum(&device, 7, 41) != expected);
    }
}

#[test]
fn searches_match_the_oracle_at_any_table_size_and_message_length() {
    // A message of 89 bytes makes the seed's input exactly one BLAKE2b block. One of 120 does that for the first hash.
    for (size, len) in [(1, 32), (2, 0), (97, 32), (256, 89), (300, 90), (301, 120), (64, 200)] {
        let puzzle = small(800_000, size);
        let message = pat(len);
        let target = Target::leading_zeros(2);
        let range = u64::MAX - 130..=u64::MAX;
        let all = range.clone().map(|nonce| (nonce, autolykos_hit(&message, 800_000, size, nonce)));
        let expected: Vec<_> = all.filter(|(_, hit)| hit[0] < 64).collect();
        for device in devices() {
            let table = table(&device, puzzle);
            let hits = device.find_all(table.search(800_000, &message, &target).nonces(range.clone()));
            assert_eq!(pairs(hits.unwrap()), expected, "{size} elements, {len} bytes on {device:?}");
            let lowest = device.find_lowest(puzzle.search(&message, &target).nonces(range.clone()));
            assert_eq!(pairs(lowest.unwrap()).first(), expected.first());
        }
    }
}

#[test]
fn a_hit_equal_to_the_target_loses_and_masks_apply() {
    let puzzle = small(1, 50);
    let nonce = (1 << 32) + 5;
    let hit = puzzle.hit(b"m", nonce);
    let zeros: Vec<u8> = hit.as_bytes().iter().map(|byte| !byte).collect();
    for device in devices() {
        let find = |target: Target| nonces(device.find_all(puzzle.search(b"m", &target).nonces(nonce - 9..=nonce)));
        assert!(!find(Target::below(hit.as_bytes())).contains(&nonce));
        assert!(find(Target::below(&successor(&hit))).contains(&nonce));
        assert_eq!(find(Target::zero_mask(&zeros)), [nonce]);
    }
}

#[test]
fn a_table_serves_only_its_own_height_and_device() {
    let all = devices();
    let target = Target::leading_zeros(0);
    for (i, device) in all.iter().enumerate() {
        let table = table(device, small(5, 10));
        assert_refused(device.find_lowest(table.search(6, b"", &target)), "the table is for height 5, not 6");
        for other in all.iter().enumerate().filter(|&(j, _)| j != i).map(|(_, other)| other) {
            assert_refused(other.find_lowest(table.search(5, b"", &target)), "on another device");
        }
        assert_refused(
            device.find_all(table.search(5, b"", &target).nonces(Nonces::counted(u64::MAX, 2))),
            "the last is",
        );
    }
    assert_refused(Puzzle::at(5).with_table_size(0), "at least one element");
}

#[test]
fn building_a_table_reports_progress_and_can_be_cancelled() {
    for device in devices() {
        let puzzle = small(5, 500);
        let mut reports = Vec::new();
        let search = puzzle.search(b"", &Target::below(&[0])).nonces(0..100).on_progress(|progress| {
            reports.push((progress.stage == "nonces", progress.done, progress.total));
            Continue(())
        });
        assert_eq!(device.find_lowest(search).unwrap(), None);
        assert!(reports.is_sorted() && reports.contains(&(false, 500, 500)) && reports.contains(&(true, 100, 100)));
        let stop = |progress: hashgrove::Progress| if progress.done > 0 { Break(()) } else { Continue(()) };
        assert!(matches!(device.autolykos_table(small(5, 1 << 20), stop), Err(Error::Cancelled)));
    }
}

#[test]
fn short_searches_need_no_table_under_auto() {
    let device = Device::auto();
    let _ = device.gpu_info();
    let hits = device.find_all(ergo::puzzle().search(&ergo::message(), &ergo::target()).nonces(0x3100..0x3110));
    assert_eq!((nonces(hits), device.stats().gpu_jobs), (vec![0x3105], 0));
}

#[test]
fn targets_match_long_division() {
    let order = BigUint::parse_bytes(b"FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141", 16).unwrap();
    for size in (0..40u32).chain([255]) {
        for mantissa in [0, 1, 0xff, 0x100, 0x1_0000, 0x12_3456, 0x7f_ffff] {
            let difficulty = (BigUint::from(mantissa) << (8 * size)) >> 24u8;
            match autolykos::target(size << 24 | mantissa) {
                zero if difficulty == BigUint::ZERO => assert_refused(zero, "difficulty of zero"),
                target => assert_eq!(target.unwrap()[..], bytes_of_number(&(&order / difficulty))),
            }
        }
        assert_refused(autolykos::target(size << 24 | 0x80_0001), "negative difficulty");
    }
}

#[test]
#[ignore = "needs the public vectors"]
fn public_vectors_give_their_sizes_hits_and_targets() {
    let number = |value: &Value| value.as_u64().unwrap() as u32;
    let bytes = |value: &Value| hex::decode(value.as_str().unwrap()).unwrap();
    let published = vectors("autolykos-v2");
    let mainnet = vectors("autolykos-v2-mainnet");
    let lists = [&published["table_sizes"], &published["vectors"], &mainnet["vectors"]].map(|v| v.as_array().unwrap());
    assert!(lists.iter().all(|list| !list.is_empty()));
    for case in lists.into_iter().flatten() {
        let puzzle = Puzzle::at(number(&case["height"]));
        assert_eq!(puzzle.table_size(), number(&case["N"]));
        if case.get("hit").is_some() {
            let hit = puzzle.hit(&bytes(&case["msg"]), u64::from_be_bytes(bytes(&case["nonce"]).try_into().unwrap()));
            let target = autolykos::target(number(&case["n_bits"])).unwrap();
            assert_eq!((hit.as_bytes(), &target[..]), (&bytes(&case["hit"])[..], &bytes(&case["target"])[..]));
            assert_eq!(Target::below(&target).is_met_by(&hit).unwrap(), case["valid"]);
        }
        if let Some(steps) = case.get("steps") {
            assert_eq!(puzzle.element(number(&steps["first_index"])).unwrap()[..], bytes(&steps["first_element"]));
        }
    }
}

#[test]
#[ignore = "slow, so it runs with the public vectors"]
fn the_published_range_of_the_vectors_has_three_hits() {
    ergo::check_range(|target, range| {
        nonces(Device::cpu().find_all(ergo::puzzle().search(&ergo::message(), target).nonces(range)))
    });
}
