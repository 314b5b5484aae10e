//! The nonce is written at the right place, for every hash and in both search kernels.

use hashgrove::{Device, Hash, Nonces, Target, Template};

use crate::oracle::{assert_refused, pairs, with_nonce};
use common::{byte_hashes, devices, pat, random_bytes};

/// The fewest nonces for which a GPU uses the `search` kernel.
pub const LONG_RANGE: u64 = 1 << 14;

/// Every block size among the hashes.
const BLOCKS: [usize; 6] = [64, 72, 104, 128, 136, 144];

fn check_digests(hash: &Hash, bytes: &[u8], offset: usize, width: usize, first: u64) {
    let template = Template::new(hash, bytes, offset, width).unwrap();
    let expected: Vec<u8> = (first..=first + 2).flat_map(|n| with_nonce(hash, bytes, offset, width, n)).collect();
    let case = format!("{hash}, {} bytes, {width} at {offset}", bytes.len());
    assert_eq!(template.digest(first).unwrap().as_bytes(), &expected[..hash.digest_len()], "{case}");
    for device in devices() {
        let digests = device.hash_nonces(&template, Nonces::counted(first, 3)).unwrap();
        assert_eq!(digests.to_bytes().unwrap(), expected, "{case} on {device:?}");
    }
}

#[test]
fn a_nonce_may_cross_any_word_or_block_boundary() {
    for hash in byte_hashes() {
        for offset in BLOCKS.into_iter().flat_map(|block| block - 8..=block) {
            check_digests(&hash, &pat(300), offset, 8, 0x8877_6655_ffff_ffff);
            check_digests(&hash, &pat(offset + 4), offset, 4, 0xffff_fffd);
        }
    }
}

#[test]
fn templates_end_at_every_padding_boundary() {
    for hash in byte_hashes() {
        for len in BLOCKS.into_iter().flat_map(|block| [17, 16, 9, 8, 1, 0].map(|short| block - short)) {
            check_digests(&hash, &pat(len), 39, 4, 0x0102_0304);
            check_digests(&hash, &pat(len + 1), len - 7, 8, u64::MAX - 2);
        }
    }
}

#[test]
fn seeded_templates_match_the_oracles() {
    let hashes: Vec<_> = byte_hashes().collect();
    for seed in 0..300 {
        let [a, b, c, d]: [u64; 4] = bytemuck::pod_read_unaligned(&random_bytes(seed, 32));
        let len = 8 + a as usize % 5000;
        let width = 4 << (b % 2);
        let offset = c as usize % (len - width + 1);
        let first = d >> (65 - 8 * width);
        check_digests(&hashes[seed as usize % hashes.len()], &random_bytes(!seed, len), offset, width, first);
    }
}

#[test]
fn blake3_templates_span_chunks_up_to_the_limit() {
    for (len, offset) in [(1024, 1016), (1028, 1020), (1032, 1024), (4096, 2044), (9000, 3072), ((4 << 20) + 64, 64)] {
        check_digests(&Hash::BLAKE3, &pat(len), offset, 8, 1 << 40);
    }
    let too_long = Template::new(Hash::BLAKE3, &vec![0; (4 << 20) + 1], 0, 4);
    assert!(
        matches!(too_long, Err(hashgrove::Error::Unsupported(text)) if text.contains("limit for blake3 is 4194304"))
    );
}

#[test]
fn a_nonce_replaces_the_bytes_under_it() {
    let template = Template::new(Hash::BLAKE2B_512, &[0xff; 300], 126, 4).unwrap();
    for (nonce, start) in [
        (0, "7f3c5bd17e8ee4ef817b6696829eca6b"),
        (0x0102_0304, "ed57b9a2cd0daff357ae6392433050e0"),
        (0xffff_ffff, "3a7873b112886620e41b9b12ef8856fa"),
    ] {
        for device in devices() {
            let digest = device.hash_nonces(&template, nonce..=nonce).unwrap().get(0).unwrap();
            assert_eq!(digest.to_string()[..32], *start);
        }
    }
}

#[test]
fn many_digests_come_in_order() {
    let hash = Hash::SHA1;
    let bytes = pat(76);
    let expected: Vec<u8> = (5..3000).flat_map(|nonce| with_nonce(&hash, &bytes, 39, 4, nonce)).collect();
    for device in devices() {
        let digests = device.hash_nonces(&Template::new(&hash, &bytes, 39, 4).unwrap(), 5..3000).unwrap();
        assert_eq!(digests.to_bytes().unwrap(), expected);
    }
}

/// Compares the hits of a long range with those of its pieces, which are short enough to use the `nonce` kernel.
fn check_long_search(hash: &Hash, len: usize, offset: usize, width: usize) {
    let bytes = pat(len);
    let target = Target::leading_zeros(9);
    let template = Template::new(hash, &bytes, offset, width).unwrap();
    let first = if width == 8 { 0x1234_5678_ffff_f000 } else { (1 << 32) - LONG_RANGE - 77 };
    let search = |start, count| template.search(&target).nonces(Nonces::counted(first + start, count));
    let device = devices().pop().unwrap();
    let hits = device.find_all(search(0, LONG_RANGE + 77)).unwrap();
    let pieces = [search(0, 9000), search(9000, LONG_RANGE + 77 - 9000)].map(|piece| device.find_all(piece).unwrap());
    assert_eq!(hits, pieces.concat(), "{hash}, {len} bytes, {width} at {offset}");
    assert!(hits.len() > 10);
    for (nonce, digest) in pairs(hits) {
        assert_eq!(digest, with_nonce(hash, &bytes, offset, width, nonce));
    }
}

#[test]
fn long_searches_agree_with_short_ones_for_every_hash() {
    for (i, hash) in byte_hashes().enumerate() {
        check_long_search(&hash, 48, 37 + i % 4, 4 << (i / 4 % 2));
    }
}

#[test]
fn long_searches_take_a_nonce_at_either_end_of_the_last_block() {
    for (hash, len, offset, width) in [
        (Hash::BLAKE2B_512, 76, 39, 4),
        (Hash::BLAKE2B_512, 256, 252, 4),
        (Hash::BLAKE2B_256, 136, 128, 8),
        (Hash::BLAKE3, 64, 56, 8),
        (Hash::BLAKE3, 1024, 1020, 4),
        (Hash::BLAKE3, 1040, 1030, 4),
        (Hash::SHA256, 80, 76, 4),
        (Hash::SHA256, 55, 47, 8),
        (Hash::SHA256, 56, 0, 8),
        (Hash::SHA3_256, 135, 127, 8),
        (Hash::PLONKY3_KECCAK, 272, 268, 4),
    ] {
        check_long_search(&hash, len, offset, width);
    }
}

#[test]
fn the_lowest_hit_is_the_first_that_a_loop_finds() {
    for hash in byte_hashes() {
        let bytes = pat(76);
        let template = Template::new(&hash, &pat(76), 39, 4).unwrap();
        let first = (0..).map(|n| (n, with_nonce(&hash, &bytes, 39, 4, n))).find(|(_, digest)| digest[0] == 0);
        for device in devices() {
            let search = template.search(&Target::leading_zeros(8)).nonces(0..LONG_RANGE);
            assert_eq!(pairs(device.find_lowest(search).unwrap()).pop(), first, "{hash} on {device:?}");
        }
    }
}

#[test]
fn bad_templates_are_refused() {
    assert_refused(Template::new(Hash::SHA256, &[0; 76], 73, 4), "at offset 73 passes the end of a template of 76");
    assert_refused(Template::new(Hash::SHA256, &[0; 76], usize::MAX, 8), "passes the end");
    assert_refused(Template::new(Hash::SHA256, &[], 0, 4), "passes the end");
    assert_refused(Template::new(Hash::SHA256, &[0; 76], 0, 2), "4 or 8 bytes, not 2");
    assert_refused(Template::new(Hash::RP64_256, &[0; 64], 0, 8), "choose a byte hash");
}

#[test]
fn small_searches_stay_on_the_cpu_under_auto() {
    let device = Device::auto();
    let template = Template::new(Hash::BLAKE3, &[0; 40], 32, 8).unwrap();
    let _ = device.gpu_info();
    let hit = device.find_lowest(template.search(&Target::leading_zeros(6))).unwrap().unwrap();
    assert_eq!(hit.digest.as_bytes(), with_nonce(&Hash::BLAKE3, &[0; 40], 32, 8, hit.nonce));
    assert_eq!((device.stats().cpu_jobs, device.stats().gpu_jobs), (1, 0));
}
