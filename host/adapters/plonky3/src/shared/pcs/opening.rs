//! Opening commitments, in the order of `TwoAdicFriPcs::open`. Plonky3's own transcripts run on the host.

use std::collections::{BTreeSet, HashMap};
use std::mem::ManuallyDrop;

use hashgrove::Result;
use hashgrove::stark::{Answer, Attempt, Claim, Commitment, Deep, FriRules, Opened, Weights};

use super::challenger::{Absorb, Absorber};
use super::convert::element::{elements, row_elements, scalars};
use super::p3::commit::OpenedValues;
use super::p3::field::ExtensionField;
use super::p3::fri::{
    BatchMultiOpening, CommitPhaseMultiStep, FriProof, FriShape, PcsProverTranscript, PcsShape, ProverTranscript,
};
use super::stock::{BinaryMmcs, Cap, FriChallenger, OpeningProof};
use super::{Element, PcsRules, p3};

/// A commitment, and the points to open each of its matrices at.
pub type Request<'a, EF> = (&'a Commitment, Vec<Vec<EF>>);

/// The opened matrices, and their values as Plonky3 nests them: by commitment, matrix, point and column.
#[derive(Debug)]
pub struct Evaluated<'a, EF> {
    opened: Opened<'a>,
    all_values: OpenedValues<EF>,
    /// For each commitment, how many of its last columns are random.
    random_columns: Vec<usize>,
}

impl<EF: Clone> Evaluated<'_, EF> {
    /// The values of the columns that the prover has asked to commit to.
    pub fn values(&self) -> OpenedValues<EF> {
        self.part(|values, random| &values[..values.len() - random])
    }

    /// The values of the random columns, which travel in the proof of a hiding opening.
    pub fn random_values(&self) -> OpenedValues<EF> {
        self.part(|values, random| &values[values.len() - random..])
    }

    fn part(&self, choose: impl Fn(&[EF], usize) -> &[EF]) -> OpenedValues<EF> {
        let of_commitment = |(matrices, &random): (&Vec<Vec<Vec<EF>>>, _)| {
            matrices.iter().map(|points| points.iter().map(|values| choose(values, random).into()).collect()).collect()
        };
        self.all_values.iter().zip(&self.random_columns).map(of_commitment).collect()
    }
}

/// Evaluates each matrix at its points.
pub fn evaluate<'a, F: Element, EF: ExtensionField<F>>(
    attempt: &mut Attempt,
    requests: &[Request<'a, EF>],
) -> Result<Evaluated<'a, EF>> {
    let extension = attempt.spec().extension;
    let claim = |(commitment, points): &Request<'a, EF>| Claim {
        commitment,
        points: points.iter().map(|points| scalars(extension, points)).collect(),
    };
    let opened = attempt.evaluate(requests.iter().map(claim).collect())?;
    let mut matrices = opened.values().map(|points| points.iter().map(|values| elements(values.numbers())).collect());
    let all_values = requests.iter().map(|(_, points)| matrices.by_ref().take(points.len()).collect()).collect();
    drop(matrices);
    let random_columns = requests.iter().map(|(commitment, _)| commitment.random_columns()).collect();
    Ok(Evaluated { opened, all_values, random_columns })
}

/// Proves the values, those of any random columns too.
pub fn prove<F, EF, InputMmcs, FriMmcs, C>(
    attempt: &mut Attempt,
    rules: &PcsRules,
    Evaluated { opened, all_values: values, .. }: Evaluated<EF>,
    challenger: &mut C,
    absorb: Absorb<C, F>,
) -> Result<OpeningProof<F, EF, InputMmcs, FriMmcs>>
where
    F: Element,
    EF: ExtensionField<F>,
    InputMmcs: BinaryMmcs<F>,
    FriMmcs: BinaryMmcs<F>,
    C: FriChallenger<F, FriMmcs>,
{
    let mut absorber = Absorber { challenger, absorb };
    let shape = PcsShape::from_opened_values(&rules.fri, &values);
    let mut transcript = PcsProverTranscript::<_, F, EF>::new(&mut absorber, shape);
    tracing::info_span!("absorb the opened values").in_scope(|| transcript.claimed_openings(&values));
    let (alpha, batch_witness) = transcript.batch_phase();

    let shape = fri_shape(rules, &opened);
    let weights = deep_weights(rules, &opened, alpha);
    let proof = attempt.deep(opened, weights).and_then(|deep| {
        transcript.delegate(|absorber| prove_low_degree(attempt, rules, deep, shape, absorber.challenger))
    });
    // A transcript panics if it is dropped unfinished.
    let proof = proof.inspect_err(|_| transcript.abort())?;
    transcript.finish();
    Ok(FriProof { batch_pow_witness: batch_witness.unwrap_or(F::ZERO), ..proof })
}

fn fri_shape(rules: &PcsRules, opened: &Opened) -> FriShape {
    let log_heights: BTreeSet<_> = opened.log_lens().map(|log_len| log_len as usize + rules.fri.log_blowup).collect();
    let tallest_first: Vec<_> = log_heights.into_iter().rev().collect();
    FriShape::new(&rules.fri, &tallest_first, tallest_first[0])
}

/// Each value takes the next power of `alpha`, counted separately for each height.
fn deep_weights<F: Element, EF: ExtensionField<F>>(rules: &PcsRules, opened: &Opened, alpha: EF) -> Vec<Weights> {
    let widths: Vec<_> = opened.values().map(|points| points.first().map_or(0, |values| values.len())).collect();
    let powers = alpha.powers().take(widths.iter().max().unwrap_or(&0) + 1).collect();
    let mut next_power = HashMap::new();
    let mut weights = Vec::new();
    for ((points, log_len), width) in opened.values().zip(opened.log_lens()).zip(widths) {
        let power = next_power.entry(log_len).or_insert(EF::ONE);
        let mut factors = Vec::new();
        for _ in points {
            factors.push(*power);
            *power *= powers[width];
        }
        let extension = rules.spec.extension;
        weights.push(Weights { columns: scalars(extension, &powers[..width]), points: scalars(extension, &factors) });
    }
    weights
}

/// FRI's rounds and queries. The proof lacks only the witness of the batching.
fn prove_low_degree<F: Element, EF: ExtensionField<F>, InputMmcs: BinaryMmcs<F>, FriMmcs: BinaryMmcs<F>>(
    attempt: &mut Attempt,
    rules: &PcsRules,
    deep: Deep,
    shape: FriShape,
    challenger: &mut impl FriChallenger<F, FriMmcs>,
) -> Result<OpeningProof<F, EF, InputMmcs, FriMmcs>> {
    let log_arities = shape.log_arities.iter().map(|&log_arity| log_arity as u32).collect();
    // Plonky3 folds as if each coset were a subgroup.
    let fri_rules = FriRules { trees: rules.fri_trees.clone(), shift: 1, log_arities, degree: EF::DIMENSION };
    // This transcript panics if it is dropped unfinished, and it cannot be aborted.
    let mut transcript = ManuallyDrop::new(ProverTranscript::<_, F, EF>::new(challenger, shape));

    let mut commit_pow_witnesses = Vec::new();
    let fri = attempt.fri(&fri_rules, deep, |cap| {
        let (beta, witness) = transcript.commit_round(FriMmcs::Commitment::of(cap));
        commit_pow_witnesses.push(witness.unwrap_or(F::ZERO));
        Ok(scalars(rules.spec.extension, &[beta]))
    })?;
    let final_poly = elements(fri.final_polynomial().numbers());
    let (queries, query_witness) = transcript.query_phase(&final_poly);
    ManuallyDrop::into_inner(transcript).finish();

    attempt.answer(&fri, &queries, |inputs, layers| {
        // Each layer's leaf is a place in the column that it folds to.
        let places = [&queries[..]].into_iter().chain(layers.iter().map(Answer::leaves));
        FriProof {
            batch_pow_witness: F::ZERO,
            commit_phase_commits: fri.caps().map(Cap::of).collect(),
            commit_pow_witnesses,
            input_openings: inputs.iter().map(input_opening).collect(),
            commit_phase_openings: layers
                .iter()
                .zip(places)
                .map(|(layer, places)| layer_opening(layer, places))
                .collect(),
            final_poly,
            query_pow_witness: query_witness.unwrap_or(F::ZERO),
        }
    })
}

fn input_opening<F: Element, Mmcs: BinaryMmcs<F>>(answer: &Answer) -> BatchMultiOpening<F, Mmcs> {
    let rows_of = |query| answer.rows(query).map(row_elements).collect();
    BatchMultiOpening {
        opened_values: (0..answer.leaves().len()).map(rows_of).collect(),
        opening_proof: Mmcs::proof(answer),
    }
}

/// `places` is where each query lies in the layer's column. The verifier computes that value, so the proof leaves it out.
fn layer_opening<F: Element, EF: ExtensionField<F>, Mmcs: BinaryMmcs<F>>(
    answer: &Answer,
    places: &[usize],
) -> CommitPhaseMultiStep<EF, p3::commit::ExtensionMmcs<F, EF, Mmcs>> {
    let siblings_of = |(query, place): (usize, &usize)| {
        let mut row = EF::reconstitute_from_base(answer.rows(query).flat_map(row_elements).collect());
        row.remove(place % row.len());
        row
    };
    CommitPhaseMultiStep {
        sibling_values: places.iter().enumerate().map(siblings_of).collect(),
        opening_proof: Mmcs::proof(answer),
    }
}
