//! Checking the constraints at the point outside the domain, as the verifier does.

use hashgrove::{Digest, Error, Result};
use p3_field::{BasedVectorSpace, Field, PrimeCharacteristicRing, TwoAdicField, batch_multiplicative_inverse};
use p3_matrix::Matrix;

use super::super::air::MultiAir;
use super::super::convert::extension_elements;
use super::super::frame::{Frame, known};
use super::super::instance::Instance;
use super::super::release::public_values;
use super::super::symbol::Symbol;
use super::super::transcript::parts_of;
use super::super::{Felt, QuadFelt};

/// The values of one matrix at the point, and at the point of the next row.
type Opened<'a> = [&'a [QuadFelt]; 2];

/// What a proof says before FRI begins, and the challenges that it was given.
pub struct Claims {
    pub challenges: Vec<QuadFelt>,
    /// Those of each table, in the order of the AIRs.
    pub aux_values: Vec<Vec<QuadFelt>>,
    /// Its powers weigh the constraints of a table.
    pub alpha: QuadFelt,
    /// Its powers weigh the tables.
    pub beta: QuadFelt,
    pub point: QuadFelt,
    /// For the point and for that of the next row, the value of every column. Each matrix is aligned.
    pub values: [Vec<QuadFelt>; 2],
}

impl Claims {
    /// The claims of an encoded proof, for which the challenges are drawn again.
    pub fn of_proof<MA: MultiAir<Felt, QuadFelt>>(
        instance: &Instance<MA>,
        preprocessed_root: Option<&Digest>,
        proof: &[u8],
    ) -> Result<Self> {
        let too_short = || Error::Invalid("the stock prover's proof is too short".into());
        let (numbers, digests) = parts_of(proof, instance.tables.len()).ok_or_else(too_short)?;
        let elements = extension_elements(&numbers);
        let mut rest = &elements[..];
        let mut take = |count| rest.split_off(..count).map(Vec::from).ok_or_else(too_short);
        let root = |index: usize| Digest::from_bytes(digests.get(index).ok_or_else(too_short)?);

        let mut transcript = instance.transcript(preprocessed_root)?;
        transcript.send_root(&root(0)?);
        let challenges = instance.sample_challenges(&mut transcript);
        transcript.send_root(&root(1)?);
        let mut aux_values = vec![Vec::new(); instance.tables.len()];
        for &index in &instance.order {
            aux_values[index] = take(instance.tables[index].layout.num_permutation_values)?;
            transcript.send(&aux_values[index]);
        }
        let alpha = transcript.sample();
        let beta = transcript.sample();
        transcript.send_root(&root(2)?);
        let point = instance.sample_point(&mut transcript)?;
        let width = widths(instance).map(|width| instance.config.aligned(width)).sum();
        Ok(Self { challenges, aux_values, alpha, beta, point, values: [take(width)?, take(width)?] })
    }

    /// Gives [`Error::Mismatch`] unless the tables' buses balance, and their constraints agree with the quotient.
    pub fn check<MA: MultiAir<Felt, QuadFelt>>(&self, instance: &Instance<MA>) -> Result<()> {
        let aux_values = Vec::from_iter(self.aux_values.iter().map(Vec::as_slice));
        if super::rows::failed_assertion(instance, &self.challenges, &aux_values)?.is_some() {
            return Err(Error::Mismatch("the auxiliary values of the tables do not balance".into()));
        }

        let mut start = 0;
        let opened = widths(instance).map(|width| {
            let own = self.values.each_ref().map(|values| &values[start..][..width]);
            start += instance.config.aligned(width);
            own
        });
        let opened = Vec::from_iter(opened);
        let count = instance.order.len();
        let mut total = Symbol::ZERO;
        for (rank, &index) in instance.order.iter().enumerate() {
            let frame = self.frame(instance, index, [0, 1, 2].map(|tree| opened[tree * count + rank]));
            let constraints = frame.constraints(&instance.statement.airs()[index]);
            total = total * self.beta + constraints.into_iter().fold(Symbol::ZERO, |sum, term| sum * self.alpha + term);
        }

        // Chunk `t` equals the quotient where `x^height` is `shift^height` times the `t`th root of unity.
        let log_height = instance.log_tallest();
        let shift = Felt::new_unchecked(instance.config.spec()?.lde_domain(log_height)?.shift());
        let weights =
            lagrange_weights((self.point * shift.inverse()).exp_power_of_2(log_height as usize), instance.log_chunks());
        let chunks = from_coefficients(opened[3 * count][0]);
        let quotient: QuadFelt = chunks.into_iter().zip(weights).map(|(chunk, weight)| chunk * weight).sum();
        let vanishing = self.point.exp_power_of_2(log_height as usize) - QuadFelt::ONE;
        if total != Symbol::Known(quotient * vanishing) {
            return Err(Error::Mismatch("the constraints do not agree with the quotient at the opened point".into()));
        }
        Ok(())
    }

    /// What one table's AIR reads. It is lifted, so its own point is a power of the tallest table's.
    fn frame<MA: MultiAir<Felt, QuadFelt>>(
        &self,
        instance: &Instance<MA>,
        index: usize,
        [preprocessed, main, aux]: [Opened; 3],
    ) -> Frame {
        let table = &instance.tables[index];
        let lifted_to = |log_rows: u32| self.point.exp_power_of_2((instance.log_tallest() - log_rows) as usize);
        let log_height = instance.log_height(index);
        let point = lifted_to(log_height);
        let vanishing = lifted_to(0) - QuadFelt::ONE;
        let from_last = point - Felt::two_adic_generator(log_height as usize).inverse();
        let periodic = table.periodic.as_ref().map(|period| {
            let log_period = period.height().ilog2();
            let weights = lagrange_weights(lifted_to(log_period), log_period);
            let column = |column| period.row_slices().zip(&weights).map(|(row, &weight)| weight * row[column]).sum();
            (0..period.width).map(column).map(Symbol::Known).collect()
        });
        Frame {
            main: main.map(known),
            preprocessed: preprocessed.map(known),
            aux: aux.map(|values| known(&from_coefficients(values))),
            periodic: periodic.unwrap_or_default(),
            public_values: known(public_values(instance.statement, index)),
            challenges: known(&self.challenges[..table.layout.num_permutation_challenges]),
            aux_values: known(&self.aux_values[index]),
            is_first_row: (vanishing / (point - QuadFelt::ONE)).into(),
            is_last_row: (vanishing / from_last).into(),
            is_transition: from_last.into(),
        }
    }
}

/// The width of each table's preprocessed columns, then of each main trace, of each auxiliary trace, and of the quotient.
fn widths<MA: MultiAir<Felt, QuadFelt>>(instance: &Instance<MA>) -> impl Iterator<Item = usize> {
    let layouts = || instance.order.iter().map(|&index| instance.tables[index].layout);
    let preprocessed = layouts().map(|layout| layout.preprocessed_width);
    let main = layouts().map(|layout| layout.main_width);
    let aux = layouts().map(|layout| 2 * layout.permutation_width);
    preprocessed.chain(main).chain(aux).chain([2 << instance.log_chunks()])
}

/// The values of columns of the extension, given those of their coefficients.
fn from_coefficients(values: &[QuadFelt]) -> Vec<QuadFelt> {
    let x = QuadFelt::from_basis_coefficients_fn(|index| Felt::from_bool(index == 1));
    values.chunks_exact(2).map(|pair| pair[0] + pair[1] * x).collect()
}

/// The weights that give a polynomial's value at `point` from its values on the subgroup of `2^log_size` points.
fn lagrange_weights(point: QuadFelt, log_size: u32) -> Vec<QuadFelt> {
    let roots = Felt::two_adic_generator(log_size as usize).powers().collect_n(1 << log_size);
    let scale = (point.exp_power_of_2(log_size as usize) - QuadFelt::ONE).div_2exp_u64(log_size.into());
    let distances = Vec::from_iter(roots.iter().map(|&root| point - root));
    batch_multiplicative_inverse(&distances)
        .into_iter()
        .zip(roots)
        .map(|(inverse, root)| inverse * root * scale)
        .collect()
}
