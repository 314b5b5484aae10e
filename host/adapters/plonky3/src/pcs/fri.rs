//! FRI: committing to a column and folding it, round by round, and then answering the queries.

use std::mem::ManuallyDrop;

use hashgrove::{Matrix, Pipeline, Result, RowOrder};
use p3_field::ExtensionField;
use p3_fri::{BatchMultiOpening, CommitPhaseMultiStep, FriProof, FriShape, ProverTranscript};
use tracing::info_span;

use super::queries::{Answer, answer};
use super::stock::{BinaryMmcs, OpeningProof, Transcribes};
use super::{Columns, Committed, MemoryPlan, Scheme};
use crate::Element;
use crate::element::{elements, numbers};

/// Proves that the columns in `reduced`, which came from `inputs`, are of low degree. They are in descending height.
pub fn prove<F: Element, EF: ExtensionField<F>, InputMmcs: BinaryMmcs<F>, FriMmcs: BinaryMmcs<F>>(
    pipeline: &mut Pipeline,
    scheme: &Scheme,
    reduced: Vec<Matrix>,
    inputs: &[&Committed],
    batch_witness: Option<F>,
    challenger: &mut impl Transcribes<F, FriMmcs>,
) -> Result<OpeningProof<F, EF, InputMmcs, FriMmcs>> {
    let span = info_span!("FRI rounds").entered();
    let log_heights: Vec<_> = reduced.iter().map(|column| column.height().ilog2() as usize).collect();
    let (shape, bits) = (FriShape::new(&scheme.fri, &log_heights, log_heights[0]), log_heights[0] as u32);
    let log_arities = shape.log_arities.clone();
    // This transcript panics if it is dropped unfinished, and it cannot be aborted.
    let mut transcript = ManuallyDrop::new(ProverTranscript::<_, F, EF>::new(challenger, shape));

    let (mut rounds, mut witnesses, mut reduced) = (Vec::new(), Vec::new(), reduced.into_iter().peekable());
    let mut values = reduced.next().expect("there is a height");
    for &log_arity in &log_arities {
        let rows = Columns::from_extension(scheme, values.reshape(EF::DIMENSION << log_arity)?);
        let round = Committed::new(pipeline, scheme, &scheme.fri_trees, MemoryPlan::Fastest, vec![rows])?;
        let (beta, witness) = transcript.commit_round(FriMmcs::cap(&round.cap));
        // Plonky3 folds as if the coset were a subgroup.
        let on = scheme.subgroup(values.height().ilog2())?;
        let (joining, factor) =
            (reduced.next_if(|next| next.height() == on.size() >> log_arity), beta.exp_power_of_2(log_arity));
        let [beta, factor] = [beta, factor].map(|scalar| numbers(&[scalar]));
        let plus = joining.as_ref().map(|column| (column, &factor[..]));
        values = pipeline.fold(&values, on, scheme.extension, log_arity as u32, &beta, plus)?;
        rounds.push(round);
        witnesses.push(witness.unwrap_or(F::ZERO));
    }
    let final_poly = elements(&final_polynomial(pipeline, scheme, &values)?);
    drop(span);
    let (queries, query_witness) = transcript.query_phase(&final_poly);
    ManuallyDrop::into_inner(transcript).finish();

    let _span = info_span!("answer the queries").entered();
    let commitments: Vec<_> = inputs.iter().copied().chain(&rounds).collect();
    let mut answers = answer(pipeline, scheme, &commitments, &queries, bits)?.into_iter();
    let input_opening =
        |Answer { rows, nodes }| BatchMultiOpening { opened_values: rows, opening_proof: InputMmcs::paths(&nodes) };
    let input_openings = answers.by_ref().take(inputs.len()).map(input_opening).collect();
    let step = |(Answer { rows, nodes }, round): (Answer<F>, &Committed)| {
        // The verifier computes the queried element of each row itself.
        let siblings = |(mut rows, &index): (Vec<Vec<F>>, &usize)| {
            let mut row = EF::reconstitute_from_base(rows.remove(0));
            row.remove((index >> (bits - round.log_height - row.len().ilog2())) % row.len());
            row
        };
        CommitPhaseMultiStep {
            sibling_values: rows.into_iter().zip(&queries).map(siblings).collect(),
            opening_proof: FriMmcs::paths(&nodes),
        }
    };
    Ok(FriProof {
        batch_pow_witness: batch_witness.unwrap_or(F::ZERO),
        commit_phase_commits: rounds.iter().map(|round| FriMmcs::cap(&round.cap)).collect(),
        commit_pow_witnesses: witnesses,
        input_openings,
        commit_phase_openings: answers.zip(&rounds).map(step).collect(),
        final_poly,
        query_pow_witness: query_witness.unwrap_or(F::ZERO),
    })
}

/// The coefficients of the last column. Its first rows are the values on a subgroup that is just large enough.
fn final_polynomial(pipeline: &mut Pipeline, scheme: &Scheme, values: &Matrix) -> Result<Vec<u64>> {
    let on = scheme.subgroup(scheme.fri.log_final_poly_len as u32)?;
    let coefficients = pipeline.interpolate(values.slice(0..on.size())?, on, RowOrder::Natural)?;
    let rows = pipeline.gather(&[(&coefficients, &Vec::from_iter(0..on.size()))], &[])?;
    Ok(pipeline.wait(rows)?.rows.concat())
}
