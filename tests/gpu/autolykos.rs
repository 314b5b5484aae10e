//! Autolykos at the sizes of the real chain.

use std::ops::ControlFlow::Continue;

use hashgrove::autolykos::Puzzle;
use hashgrove::{Device, Result, Target};

use crate::gpu;
use common::ergo;

#[test]
#[ignore = "needs a GPU"]
fn real_gpu_finds_the_hits_of_the_published_header() -> Result<()> {
    let (gpu, _turn) = gpu();
    let puzzle = ergo::puzzle();
    let message = ergo::message();
    let table = gpu.autolykos_table(puzzle, |_| Continue(()))?;
    let find = |target: &Target, nonces| gpu.find_all(table.search(puzzle.height(), &message, target).nonces(nonces));
    ergo::check_range(|target, nonces| find(target, nonces).unwrap().iter().map(|hit| hit.nonce).collect());

    // Half the nonces are hits, so a kernel that cut a nonce to 32 bits would miss some.
    for (last, start) in [(1 << 32, "7bdde586ec4c3acfbdff3038a4755da4"), (u64::MAX, "7022a558ee1b6c42c7a2b29cc988d54e")]
    {
        let half = Target::leading_zeros(1);
        let nonces = (last - 200..=last).into();
        let hits = find(&half, nonces)?;
        assert_eq!(hits, Device::cpu().find_all(puzzle.search(&message, &half).nonces(nonces))?);
        assert!(hits.last().is_some_and(|hit| hit.nonce == last && hit.digest.to_string().starts_with(start)));
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn real_gpu_searches_a_table_past_4_gib() -> Result<()> {
    let (gpu, _turn) = gpu();
    let puzzle = Puzzle::at(1_750_000);
    let target = Target::leading_zeros(3);
    let table = gpu.autolykos_table(puzzle, |_| Continue(()))?;
    for index in [0, (1 << 27) - 1, 1 << 27, puzzle.table_size() - 1] {
        assert_eq!(table.element(index)?, puzzle.element(index)?);
    }
    let hits = gpu.find_all(table.search(puzzle.height(), b"m", &target).nonces(0..2000))?;
    assert_eq!(hits, Device::cpu().find_all(puzzle.search(b"m", &target).nonces(0..2000))?);
    assert!(hits.len() > 100);
    Ok(())
}
