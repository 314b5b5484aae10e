//! A constraint program of any length, and whether a card runs it compiled.

use hashgrove::air::{Graph, Program, Row};
use hashgrove::{Device, Domain, Extension, Field, Layout};

use crate::matrices::Plain;

const FIELD: Field = Field::Goldilocks;

/// `(cell - constant)` is squared, `len` times over.
pub fn program(constant: u64, len: usize) -> Program {
    let mut graph = Graph::new(Extension::Goldilocks2);
    let constant = graph.constant(constant);
    let mut value = graph.cell(0, 0, Row::Current);
    for _ in 0..len {
        let difference = graph.sub(value, constant);
        value = graph.mul(difference, difference);
    }
    graph.assert_zero(value);
    graph.compile().unwrap()
}

/// Checks a run at `2^log_points` points against the CPU's, and tells whether it was compiled.
#[track_caller]
pub fn runs_compiled(device: &Device, program: &Program, log_points: u32) -> bool {
    let trace = Domain::plonky3(FIELD, log_points).unwrap();
    let quotient_on = |device: &Device| {
        let matrix = Plain::random(FIELD, trace.size(), 1, 0).upload(device, Layout::default());
        let quotient = device.pipeline(|it| it.quotient(program, trace, trace.shifted(7)?, &[&matrix], &[], &[3, 4]));
        quotient.unwrap().to_vec(Layout::default()).unwrap()
    };
    device.take_stats();
    assert!(quotient_on(device) == quotient_on(&Device::cpu()));
    let stats = device.stats();
    assert_eq!(stats.compiled_runs + stats.interpreted_runs, 1);
    stats.compiled_runs == 1
}
