//! A trace that has no proof is an error that names its first bad row, wherever the proof is made.

use hashgrove::{Device, Error, Result};
use hashgrove_plonky3::{BatchProver, Prover};
use p3_baby_bear::BabyBear;
use p3_batch_stark::ProverData;
use p3_field::PrimeCharacteristicRing;

use super::batches::with_traces;
use super::refusals::assert_says;
use super::{FRI, HASH, usual};
use crate::random_air::{NextRow, RandomAir};
use crate::random_batch::{Kind, LookupAir};
use crate::{device, machine_run};

#[track_caller]
fn assert_false<T>(result: Result<T>, expected_row: usize, words: &str) {
    match result.err().expect("a false trace has no proof") {
        Error::FalseTrace { row, reason } => assert!(row == expected_row && reason.contains(words), "{row}: {reason}"),
        error => panic!("{error}"),
    }
}

#[test]
fn one_wrong_cell_is_found_on_every_route() -> Result<()> {
    let config = usual(&FRI);
    let air = RandomAir { periods: vec![4], preprocessed: Some((32, NextRow::All)), ..RandomAir::default() };
    let (trace, public_values) = air.trace::<BabyBear>(5, 0);
    let new = |device| Prover::new(&device, &config, &FRI, &air, HASH);
    for prover in [new(device())?, new(Device::cpu())?, new(Device::cpu())?.with_own_steps(), new(Device::auto())?] {
        // Nothing reads a derived column but its own constraint, which for column 2 is in the extension.
        for (row, column, words) in
            [(0, 3, "constraint 1 of the AIR"), (13, 2, "extension constraint 0"), (31, 5, "of the AIR")]
        {
            let mut false_trace = trace.clone();
            false_trace.values[row * trace.width + column] += BabyBear::ONE;
            false_trace.values[31 * trace.width + 5] += BabyBear::ONE;
            assert_false(prover.prove(&false_trace, &public_values), row, words);
        }
        // The derived columns of every row depend on the public values.
        assert_false(prover.prove(&trace, &[public_values[0], BabyBear::TWO]), 0, "of the AIR");
        prover.prove(&trace, &public_values)?;
    }
    Ok(())
}

#[test]
fn a_batch_names_the_table_and_the_lookup_that_does_not_balance() -> Result<()> {
    let config = usual(&FRI);
    let (airs, traces, public_values) = machine_run(&[4]);
    let heights: Vec<_> = traces.iter().map(|trace| (trace.values.len() / trace.width).ilog2() as usize).collect();
    let data = ProverData::from_airs_and_degrees(&config, &airs, &heights).unwrap();
    for device in [device(), Device::cpu()] {
        let prover = BatchProver::new(&device, &config, &FRI, &airs, &data, HASH)?;
        let prove = |traces: &[_]| prover.prove(&Vec::from_iter(traces), &public_values);
        // The last table counts how often each byte is looked up, and no constraint of its own reads the counts.
        let unused = traces[2].values.iter().position(|&count| count == BabyBear::ZERO).unwrap();
        let mut false_traces = traces.clone();
        false_traces[2].values[unused] = BabyBear::TWO;
        assert_false(prove(&false_traces), unused, "lookup 0 of table 2, on the bus");
        prove(&traces)?;
    }

    let (airs, mut traces, public_values) = with_traces(&[LookupAir::new(2, &[]), LookupAir::new(3, &[Kind::Local])]);
    let data = ProverData::from_airs_and_degrees(&config, &airs, &[2, 3]).unwrap();
    traces[1].values[6 * 6 + 3] += BabyBear::ONE;
    let prover = BatchProver::new(&device(), &config, &FRI, &airs, &data, HASH)?;
    assert_false(prover.prove(&Vec::from_iter(&traces), &public_values), 6, "of table 1 is not zero");
    Ok(())
}

/// The stock prover makes a proof of this, which the stock verifier rejects.
#[test]
fn a_lookup_that_reads_a_selector_is_named() -> Result<()> {
    let config = usual(&FRI);
    let (airs, traces, public_values) = with_traces(&[LookupAir::new(3, &[]), LookupAir::new(2, &[Kind::Selected])]);
    let data = ProverData::from_airs_and_degrees(&config, &airs, &[3, 2]).unwrap();
    for device in [device(), Device::cpu()] {
        let prover = BatchProver::new(&device, &config, &FRI, &airs, &data, HASH)?;
        assert_says(prover.prove(&Vec::from_iter(&traces), &public_values), "a lookup of table 1 reads a row selector");
    }
    Ok(())
}
