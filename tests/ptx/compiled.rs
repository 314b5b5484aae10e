//! The kernels that are written at run time must assemble too. The mock driver saves them.

#![cfg(all(feature = "cuda", target_os = "linux"))]

use std::fs;

use common::fillers::{Operators, Walk, walks};
use common::matrices::Plain;
use hashgrove::air::{Graph, Row};
use hashgrove::fill::Filler;
use hashgrove::{Compiling, Device, Domain, Extension, Field, Layout};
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
        // The number of cells that a sum starts from decides how its products are grouped.
        let mut sum = cells[..1 + index % 3].iter().copied().reduce(|sum, cell| graph.sub(sum, cell)).unwrap();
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

/// Runs two fillers, which take every kind of step between them.
fn fill(device: &Device, field: Field) {
    let inputs = walks(1);
    let fillings = [
        Filler::new(field, Operators).unwrap().trace(&[[1, 2]]),
        Filler::new(field, Walk(Walk::SHAPE)).unwrap().trace(&inputs),
    ];
    device.pipeline(|it| fillings.iter().try_for_each(|filling| it.fill(filling).map(drop))).unwrap();
}

#[test]
#[ignore = "needs ptxas"]
fn compiled_constraints_and_fillers_assemble_with_every_call_inlined() {
    for extension in [Extension::BabyBear4, Extension::KoalaBear5, Extension::Goldilocks2] {
        let folder = tempfile::tempdir().unwrap();
        let _mock = Mock::take(&format!("save={}", folder.path().display()));
        let device = Device::cuda(0).unwrap();
        device.set_compiling(Compiling::Always);
        run(&device, extension);
        fill(&device, extension.field());

        let files = Vec::from_iter(fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path()));
        let all = String::from_iter(files.iter().map(|file| fs::read_to_string(file).unwrap()));
        assert_eq!((files.len(), all.matches(".func part_1(").count()), (3, 2));
        assert!(!all.contains("\ncall"));
        for (_, symbol) in Function::SYMBOLS {
            assert!(all.contains(&format!(", {symbol}, (")), "nothing over {extension:?} calls {symbol}");
        }
        for (file, arch) in files.iter().flat_map(|file| [(file, 70), (file, 90)]) {
            let report = assemble(file, arch);
            assert!(report.contains("Compiling entry function 'ARITHMETIC_") && !report.contains("field_"), "{report}");
        }
    }
}
