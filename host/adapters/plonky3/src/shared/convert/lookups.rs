//! The lookups of one table: the columns of Plonky3's LogUp argument, made on the device.

use hashgrove::air::{Expr, Fractions, RunningSum, ZeroDenominator};
use hashgrove::{Error, Extension, Matrix, Pending, Pipeline, Result, Rows};

use super::constraints::Translator;
use super::p3::air::symbolic::{AirLayout, SymbolicExpression};
use super::p3::field::PrimeField64;
use super::p3::lookup::Lookup;
use crate::require;

pub struct Lookups {
    fractions: Fractions,
    /// For each lookup, the number of its fractions that are part of the argument. Any others check its flags.
    real_counts: Vec<usize>,
    pub reads_selectors: bool,
}

impl Lookups {
    /// There is at least one lookup.
    pub fn new<F: PrimeField64>(lookups: &[Lookup<F>], layout: AirLayout, extension: Extension) -> Result<Self> {
        let mut translator = Translator::new(layout, extension);
        translator.selector_matrix = Some(translator.next_matrix());
        let sums =
            lookups.iter().enumerate().map(|(index, lookup)| fractions_of(&mut translator, index, lookup, extension));
        let sums: Vec<_> = sums.collect();
        require!(
            !translator.has_read_periodic,
            "a lookup reads a periodic column, which p3-batch-stark does not allow"
        );
        require!(
            !translator.has_read_too_far,
            "a lookup reads a column that the AIR lacks; is the prover data that of these AIRs?"
        );
        let real_counts =
            lookups.iter().map(|lookup| if lookup.flags.is_some() { 1 } else { lookup.elements.len() }).collect();
        Ok(Self {
            reads_selectors: translator.has_read_selectors,
            fractions: translator.graph.compile_fractions(&sums)?,
            real_counts,
        })
    }

    /// Queues the columns. `matrices` is the trace, and its preprocessed columns if it has any.
    pub fn columns<'p>(
        &self,
        pipeline: &mut Pipeline<'p>,
        mut matrices: Vec<Matrix>,
        parameters: &[u64],
    ) -> Result<(Matrix, Pending<'p, RunningSum>)> {
        if self.reads_selectors {
            let field = matrices[0].field();
            let height = matrices[0].height();
            let selectors = Rows::from_fn(field, height, 3, |rows, out| {
                let bits = rows.flat_map(|row| [row == 0, row == height - 1, row < height - 1]);
                out.iter_mut().step_by(field.element_len()).zip(bits).for_each(|(byte, bit)| *byte = bit.into());
                Ok(())
            });
            matrices.push(pipeline.upload(selectors, Default::default())?);
        }
        pipeline.running_sum(&self.fractions, &Vec::from_iter(&matrices), parameters)
    }

    /// Refuses the sum of table number `table` if some row has no value.
    pub fn check_rows(&self, table: usize, sum: &RunningSum) -> Result<()> {
        let Some(ZeroDenominator { row, sum: lookup, fraction, .. }) = sum.zero_denominator else {
            return Ok(());
        };
        Err(Error::Invalid(match fraction < self.real_counts[lookup] {
            true => format!(
                "in row {row} of table {table}, tuple {fraction} of lookup {lookup} has a zero denominator: it equals the challenge"
            ),
            false => format!(
                "in row {row} of table {table}, the flags of lookup {lookup} are not exclusive: each is 0 or 1, and at most one is 1"
            ),
        }))
    }
}

/// The fractions of lookup number `index`. Its challenges `a` and `b` give a tuple the denominator `a - tuple(b)`.
fn fractions_of<F: PrimeField64>(
    translator: &mut Translator,
    index: usize,
    lookup: &Lookup<F>,
    extension: Extension,
) -> Vec<[Expr; 2]> {
    let a = translator.challenge(2 * index);
    let b = translator.challenge(2 * index + 1);
    let zero = translator.graph.constant(0);
    let one = translator.graph.constant(1);
    let fraction = |(tuple, multiplicity): (&Vec<SymbolicExpression<F>>, _)| {
        let combined = tuple.iter().fold(zero, |sum, element| {
            let shifted = translator.graph.mul(sum, b);
            let element = translator.base(element);
            translator.graph.add(shifted, element)
        });
        [translator.base(multiplicity), translator.graph.sub(a, combined)]
    };
    let fractions: Vec<_> = lookup.elements.iter().zip(&lookup.multiplicities).map(fraction).collect();
    let Some(flags) = &lookup.flags else { return if fractions.is_empty() { vec![[zero, one]] } else { fractions } };

    // The flags choose one fraction, or 0 / 0, which counts as 0.
    let mut flags: Vec<_> = flags.iter().map(|flag| translator.base(flag)).collect();
    let graph = &mut translator.graph;
    let chosen = [0, 1].map(|side| {
        fractions.iter().zip(&flags).fold(zero, |sum, (fraction, &flag)| {
            let term = graph.mul(fraction[side], flag);
            graph.add(sum, term)
        })
    });
    // A further fraction over 0 is harmless while its numerator is 0: while each flag, and their sum, is a bit.
    flags.push(flags.iter().fold(zero, |sum, &flag| graph.add(sum, flag)));
    let guards = flags.chunks(extension.degree()).map(|bits| {
        let mut faults = vec![zero; extension.degree()];
        for (fault, &bit) in faults.iter_mut().zip(bits) {
            let less_one = graph.sub(bit, one);
            *fault = graph.mul(bit, less_one);
        }
        [graph.extension(&faults), zero]
    });
    [chosen].into_iter().chain(guards).collect()
}
