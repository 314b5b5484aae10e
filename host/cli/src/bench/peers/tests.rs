use hashgrove::Device;

use super::super::case::AnyCase;
use super::super::checked::Timer;
use super::super::hashing::run;
use super::super::input::Pool;
use super::*;

/// Our result for `case`, and the input that gave it.
fn ours(case: &Case) -> Result<(Vec<u8>, Vec<u8>)> {
    let input = Pool::default().random(case.hash.field(), item_len(case) * case.count(), 0)?.to_vec();
    Ok((run(&Device::cpu(), case, (&input).into())?.computed(case)?, input))
}

#[test]
fn every_peer_agrees_with_us() -> Result<()> {
    for hash in Hash::all() {
        // A commitment both hashes rows and merges, and its levels fill whole vectors and partial ones.
        let case = Case::new(Op::Commit, hash, 5);
        let (ours, input) = ours(&case)?;
        let agrees = hashing(&case, &input, &ours)?.map(|outcome| outcome.agrees);
        assert_eq!(agrees, (![Hash::RPO256, Hash::EIDOS].contains(&case.hash)).then_some(true), "{case:?}");
    }
    for hash in [Hash::BLAKE2B_512, Hash::PLONKY3_KECCAK] {
        let case = Case::new(Op::Nonce, hash, 9);
        assert!(search(&case)?.is_some_and(|outcome| outcome.agrees), "{case:?}");
    }
    Ok(())
}

#[test]
fn one_wrong_bit_in_any_level_is_caught() -> Result<()> {
    for op in [Op::Tree, Op::Merge, Op::Batch, Op::Commit] {
        let case = Case::new(op, Hash::SHA1, 10);
        let (ours, input) = ours(&case)?;
        for at in [0, ours.len() - 1] {
            let mut wrong = ours.clone();
            wrong[at] ^= 1;
            assert!(hashing(&case, &input, &wrong)?.is_some_and(|outcome| !outcome.agrees), "{case:?}, byte {at}");
        }
    }
    Ok(())
}

#[test]
fn the_peer_of_another_hash_is_not_verified() -> Result<()> {
    let case = Case::new(Op::Nonce, Hash::BLAKE3, 4);
    let peer = bytes::peer(&Hash::SHA256).unwrap();
    let outcome = peer.search(&case)?;
    let ours = searches::measure(&mut Timer::new(Device::cpu(), None), &case, 0)?;
    let mut row = Row::new(AnyCase::Hashing(case).key(), &ours);
    assert!(row.verified);
    row.add_peer(Some(outcome));
    assert!(!row.verified);
    Ok(())
}
