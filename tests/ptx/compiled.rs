//! The kernels that are written at run time must assemble too. The mock driver saves them.

#![cfg(all(feature = "cuda", target_os = "linux"))]

use std::fs;

use common::matrices::Plain;
use hashgrove::air::{Graph, Row};
use hashgrove::{Compiling, Device, Domain, Extension, Layout};
use hashgrove_kernels::abi::Function;
use mock::Mock;

use crate::assembly::assemble;

const WIDTH: usize = 24;

/// Runs constraints that are sums of every number of products, and enough of them for several parts.
fn run(device: &Device, extension: Extension) {
    let field = extension.field();
    let mut graph = Graph::new(extension);
    let cells = Vec::from_iter((0..WIDTH).map(|column| graph.cell(0, column, Row::Current)));
    for index in 0..200 {
        let mut sum = graph.sub(cells[index % WIDTH], cells[0]);
        for term in 0..1 + index % 8 {
            let shift = graph.constant((8 * index + term) as u64);
            let factor = graph.add(cells[term], shift);
            let product = graph.mul(factor, if index % 16 == 0 { factor } else { cells[WIDTH - 1 - term] });
            sum = graph.add(sum, product);
        }
        graph.assert_zero(sum);
    }
    let program = graph.compile().unwrap();
    let trace = Domain::plonky3(field, 0).unwrap();
    let matrix = Plain::random(field, 1, WIDTH, 0).upload(device, Layout::default());
    let weights = vec![1; program.constraint_count() * extension.degree()];
    device.pipeline(|it| it.quotient(&program, trace, trace.shifted(7)?, &[&matrix], &[], &weights)).unwrap();
}

#[test]
#[ignore = "needs ptxas"]
fn compiled_constraints_assemble_with_every_call_inlined() {
    let folder = tempfile::tempdir().unwrap();
    let _mock = Mock::take(&format!("save={}", folder.path().display()));
    let device = Device::cuda(0).unwrap();
    device.set_compiling(Compiling::Always);
    for extension in [Extension::BabyBear4, Extension::KoalaBear5, Extension::Goldilocks2] {
        run(&device, extension);
    }
    let files = Vec::from_iter(fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path()));
    assert_eq!(files.len(), 3);
    for file in files {
        let ptx = fs::read_to_string(&file).unwrap();
        assert!(ptx.contains(".func part_1(") && !ptx.contains("\ncall"));
        for (_, symbol) in Function::SYMBOLS {
            assert!(ptx.contains(&format!(", {symbol}, (")), "{file:?} does not call {symbol}");
        }
        for arch in [70, 90] {
            let report = assemble(&file, arch);
            assert!(report.contains("Compiling entry function 'ARITHMETIC_") && !report.contains("field_"), "{report}");
        }
    }
}
