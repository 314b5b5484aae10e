//! Constraints that the driver compiles at run time.

use super::checker::{Checker, numbers};
use super::constraints;
use crate::air::{Expr, Graph, Program, Row, Selector};
use crate::{Compiling, Device, Domain, Encoding, Error, Extension, Field, Layout, Result, Rows};

const WIDTH: usize = 4;
const PARAMETERS: usize = 3;

/// Runs each program both ways. The interpreter's running sums run again too, with their fractions compiled.
pub fn check(checker: &mut Checker, field: Field) -> Result<()> {
    for compiling in [Compiling::Never, Compiling::Always] {
        checker.choosing(|choices| choices.compiling = compiling, |checker| check_random(checker, field, compiling))?;
    }
    checker.choosing(
        |choices| choices.compiling = Compiling::Always,
        |checker| extensions(field).try_for_each(|extension| constraints::check_running_sum(checker, extension)),
    )
}

fn extensions(field: Field) -> impl Iterator<Item = Extension> {
    Extension::ALL.into_iter().filter(move |extension| extension.field() == field)
}

fn check_random(checker: &mut Checker, field: Field, compiling: Compiling) -> Result<()> {
    // The driver takes seconds over the longest programs, so longer ones are left to the check at first use.
    let cases = checker.quick_or_full(&[(60, 7)][..], &[(3, 1), (3, 12), (40, 5), (40, 12), (160, 12)]);
    for extension in extensions(field) {
        for &(len, log_points) in cases {
            let program = random_program(extension, len)?;
            let words = edge_rows(field, 1 << log_points);
            let what = format!("random constraints of {len} operations in {extension}, compiling {compiling:?}");
            checker.compare(format!("{what}, at 2^{log_points} points"), |device| {
                let before = device.stats();
                let quotient = quotient(device, &program, &words, log_points)?;
                let after = device.stats();
                let should_compile = compiling == Compiling::Always && after.gpu_jobs > before.gpu_jobs;
                if should_compile && after.compiled_runs == before.compiled_runs {
                    return Err(Error::Mismatch(format!("{what} were left to the interpreter")));
                }
                Ok(quotient)
            })?;
        }
    }
    Ok(())
}

fn quotient(device: &Device, program: &Program, words: &[u8], log_points: u32) -> Result<Vec<u8>> {
    let extension = program.extension();
    let field = extension.field();
    let trace = Domain::plonky3(field, log_points - 1)?;
    let on = Domain::plonky3(field, log_points)?.shifted(7)?;
    let weights = numbers(field, program.constraint_count() * extension.degree());
    let quotient = device.pipeline(|pipeline| {
        let rows = Rows::row_major(field, words, on.size(), WIDTH).encoding(Encoding::Montgomery);
        let matrix = pipeline.upload(rows, Layout::default().encoding(Encoding::Montgomery))?;
        pipeline.quotient(program, trace, on, &[&matrix], &numbers(field, PARAMETERS), &weights)
    })?;
    quotient.to_vec(quotient.layout())
}

/// Rows with every combination of the words at which carries happen. One operation that read its neighbour's carry flag
/// would show on these.
fn edge_rows(field: Field, height: usize) -> Vec<u8> {
    let modulus = field.modulus();
    let edges = [0, modulus - 1, 1, (1 << 32) - 1, 1 << 32, 1 << 48, modulus - 2, modulus / 2].map(|it| it % modulus);
    let word = |index: usize| edges[((index / WIDTH) >> (3 * (index % WIDTH))) & 7].to_le_bytes();
    (0..height * WIDTH).flat_map(|index| word(index).into_iter().take(field.element_len())).collect()
}

/// `len` operations, each on a recent value and any other. One in four is asserted.
fn random_program(extension: Extension, len: usize) -> Result<Program> {
    let mut bytes = blake3::Hasher::new().update(&len.to_le_bytes()).finalize_xof();
    let mut below = |bound: usize| {
        let mut word = [0; 2];
        bytes.fill(&mut word);
        usize::from(u16::from_le_bytes(word)) % bound
    };
    let mut graph = Graph::new(extension);
    let mut values: Vec<Expr> = Vec::new();
    values.extend([1, 2, extension.field().modulus() - 1, 12_345].map(|number| graph.constant(number)));
    values.extend((0..PARAMETERS).map(|index| graph.parameter(index)));
    values.push(graph.extension(&values[values.len() - extension.degree()..]));
    values.extend([graph.selector(Selector::Transition), graph.cell(0, 0, Row::Next)]);
    values.extend((0..WIDTH).map(|column| graph.cell(0, column, Row::Current)));
    let leaves = values.len();
    for step in 0..len {
        let recent = values[values.len() - 1 - below(WIDTH)];
        let pool = if below(2) == 0 { leaves } else { values.len() };
        let other = values[below(pool)];
        let value = [Graph::add, Graph::sub, Graph::mul, Graph::mul][below(4)](&mut graph, other, recent);
        if below(4) == 0 || step + 1 == len {
            graph.assert_zero(value);
        }
        // Starting again from the cells now and then lets the program be cut.
        values.push(if step % 50 == 49 { values[leaves - 1] } else { value });
        values.drain(leaves..if step % 50 == 49 { values.len() } else { leaves });
    }
    graph.compile()
}
