//! The CPU back end hashes groups of messages in SIMD vectors. These tests compare each way of forming a group with the
//! single-message path, which the other tests compare with other implementations.

use hashgrove::{Device, Field, Hash, Messages, Nonces, Result, Search, Target, Template};

use common::{random_bytes, random_elements};

/// Counts on both sides of the smallest group, of each vector width, and of two whole groups.
const COUNTS: [usize; 12] = [1, 2, 3, 7, 8, 9, 15, 16, 17, 18, 19, 33];

#[test]
fn runs_of_equal_length_in_a_ragged_batch() -> Result<()> {
    for hash in Hash::all() {
        let lens = COUNTS.into_iter().zip([0, 8, 64, 1032, 1024, 136].into_iter().cycle());
        let mut offsets = vec![0];
        for len in lens.flat_map(|(count, len)| vec![len; count]) {
            offsets.push(offsets[offsets.len() - 1] + len);
        }
        let len = offsets[offsets.len() - 1] as usize;
        let elements = |field: Field| random_elements(field, 0, len / field.element_len());
        let data = hash.field().map_or_else(|| random_bytes(0, len), elements);
        let digests = Device::cpu().hash_batch(&hash, Messages::ragged(&data, &offsets))?;
        for (i, ends) in offsets.windows(2).enumerate() {
            assert_eq!(digests.get(i)?, hash.hash(&data[ends[0] as usize..ends[1] as usize])?, "{hash}, message {i}");
        }
    }
    Ok(())
}

#[test]
fn nonces_up_to_the_last() -> Result<()> {
    let hashes = [Hash::BLAKE3, Hash::BLAKE2B_512, Hash::KECCAK256, Hash::PLONKY3_KECCAK];
    // The last template is too long for the back end to copy for each lane.
    let shapes = [(76, 39, 4), (80, 76, 4), (300, 132, 8), (70_000, 0, 8)];
    for (hash, (len, offset, width)) in hashes.iter().flat_map(|hash| shapes.map(|shape| (hash, shape))) {
        let template = Template::new(hash, &random_bytes(1, len), offset, width)?;
        for count in COUNTS {
            let nonces = template.last_nonce() - (count as u64 - 1)..=template.last_nonce();
            let digests = Device::cpu().hash_nonces(&template, nonces.clone())?;
            let mut hits = Vec::new();
            for (i, nonce) in nonces.clone().enumerate() {
                let digest = template.digest(nonce)?;
                assert_eq!(digests.get(i)?, digest, "{hash}, {len} bytes, nonce {i} of {count}");
                hits.extend((digest.as_bytes()[0] < 0x80).then_some(nonce));
            }
            let search = || template.search(&Target::leading_zeros(1)).nonces(nonces.clone());
            let found: Vec<_> = Device::cpu().find_all(search())?.iter().map(|hit| hit.nonce).collect();
            assert_eq!(found, hits, "{hash}, {len} bytes, {count} nonces");
            assert_eq!(Device::cpu().find_lowest(search())?.map(|hit| hit.nonce), hits.first().copied());
        }
    }
    Ok(())
}

#[test]
fn grinding_in_the_first_and_last_lanes() -> Result<()> {
    for (hash, width) in [(Hash::POSEIDON2_KOALABEAR_24, 24), (Hash::POSEIDON2_GOLDILOCKS_12, 12)] {
        let state: Vec<u64> = (1..=width as u64).collect();
        for (nonce_lane, output_lane) in [(0, width - 1), (width - 1, 0)] {
            let search = |nonces| Search::permutation(&hash, &state, nonce_lane, output_lane, 1).nonces(nonces);
            let find = |first, count| Device::cpu().find_all(search(Nonces::counted(first, count)));
            for count in COUNTS.map(|count| count as u64) {
                let singly = (0..count).map(|nonce| find(nonce, 1)).collect::<Result<Vec<_>>>()?;
                assert_eq!(find(0, count)?, singly.concat(), "{hash}, {count} nonces in lane {nonce_lane}");
            }
        }
    }
    Ok(())
}
