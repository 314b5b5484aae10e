//! Evaluating constraints.

use super::checker::{Checker, matrix, numbers};
use crate::air::{Expr, Graph, Program, Row, Selector};
use crate::{Domain, Encoding, Extension, Field, Layout, Major, Result, RowOrder};

/// More values than a program has slots, so that some are spilled.
const WIDTH: usize = 70;

pub fn check(checker: &mut Checker, field: Field) -> Result<()> {
    let sizes = checker.quick_or_full(&[(7, 2)][..], &[(0, 0), (1, 1), (5, 3), (9, 0), (13, 1)]);
    for extension in Extension::ALL.into_iter().filter(|extension| extension.field() == field) {
        let program = program(extension)?;
        let weights = numbers(field, program.constraint_count() * extension.degree());
        for &(log_n, log_cosets) in sizes {
            let trace = Domain::plonky3(field, log_n)?;
            let on = Domain::plonky3(field, log_n + log_cosets)?.shifted(7)?;
            checker.compare(format!("the quotient in {extension} at 2^{} points", on.log_size()), |device| {
                let quotient = device.pipeline(|pipeline| {
                    let layout = Layout::default().order(RowOrder::BitReversed).encoding(Encoding::Montgomery);
                    let main = matrix(pipeline, field, [on.size(), WIDTH], layout)?;
                    let periodic =
                        matrix(pipeline, field, [on.size().min(4), 2], Layout::default().major(Major::Column))?;
                    pipeline.quotient(&program, trace, on, &[&main, &periodic], &numbers(field, 1), &weights)
                })?;
                quotient.to_vec(quotient.layout())
            })?;
        }
    }
    Ok(())
}

/// Each of these sums also runs the `scan` kernel of its field.
pub fn check_running_sum(checker: &mut Checker, extension: Extension) -> Result<()> {
    let field = extension.field();
    let mut graph = Graph::new(extension);
    let [a, b, c] =
        [(0, Row::Current), (1, Row::Next), (2, Row::Current)].map(|(column, row)| graph.cell(0, column, row));
    let coefficients: Vec<_> = (0..extension.degree()).map(|index| graph.parameter(index)).collect();
    let challenge = graph.extension(&coefficients);
    let zero = graph.constant(0);
    let first = graph.sub(challenge, a);
    let second = graph.mul(challenge, b);
    let fractions =
        graph.compile_fractions(&[vec![[c, first], [zero, zero], [first, second]], vec![[a, c], [b, zero]]])?;
    for &log_height in checker.quick_or_full(&[7][..], &[0, 1, 5, 6, 11, 16]) {
        checker.compare(format!("a running sum over 2^{log_height} rows"), |device| {
            let (columns, sum) = device.pipeline(|pipeline| {
                let trace = matrix(pipeline, field, [1 << log_height, 3], Layout::default())?;
                let (columns, sum) =
                    pipeline.running_sum(&fractions, &[&trace], &numbers(field, extension.degree()))?;
                Ok((columns, pipeline.wait(sum)?))
            })?;
            Ok([columns.to_vec(columns.layout())?, format!("{sum:?}").into_bytes()].concat())
        })?;
    }
    Ok(())
}

/// A program with every instruction, every source of cells, and several chunks.
fn program(extension: Extension) -> Result<Program> {
    let mut graph = Graph::new(extension);
    let cells: Vec<_> = (0..WIDTH).map(|column| graph.cell(0, column, Row::Current)).collect();
    let mut others =
        [Selector::FirstRow, Selector::LastRow, Selector::Transition].map(|it| graph.selector(it)).to_vec();
    others.extend([graph.cell(0, 3, Row::Next), graph.cell(1, 1, Row::Current), graph.parameter(0), graph.constant(5)]);

    for (i, window) in cells.windows(4).cycle().take(200).enumerate() {
        let sum = window[..1 + i % 4].iter().fold(others[i % 7], |sum, &cell| graph.sub(cell, sum));
        let product = (0..i % 3).fold(sum, |product, j| graph.mul(product, others[(i / 7 + j) % 7]));
        graph.assert_zero(product);
    }
    graph.assert_zero(cells[0]);

    // Each of these is costly, and is needed again after all the others.
    let powers: Vec<_> = cells.iter().map(|&cell| (0..4).fold(cell, |power, _| graph.mul(power, power))).collect();
    for list in [powers.clone(), powers.into_iter().rev().collect()] {
        let chain = |value: Expr, &power: &Expr| {
            let sum = graph.add(value, cells[1]);
            graph.mul(sum, power)
        };
        let value = list.iter().fold(cells[0], chain);
        graph.assert_zero(value);
    }
    graph.compile()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_program_spills_and_has_chunks() {
        let description = format!("{:?}", program(Extension::BabyBear4).unwrap());
        assert!(!description.contains("spills: 0") && !description.contains("chunks: 1,"), "{description}");
    }
}
