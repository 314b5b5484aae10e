//! Opening commitments: their values at points, and for each height the one column that FRI then tests.
//!
//! Both steps read only the first block of each matrix, since that determines its polynomials.

use std::collections::BTreeMap;

use hashgrove::{Matrix, Opening, Pipeline, Result, RowOrder};
use p3_commit::{OpenedValues, OpenedValuesForMatrix};
use p3_field::ExtensionField;
use p3_fri::{PcsProverTranscript, PcsShape};
use tracing::info_span;

use super::absorber::Absorber;
use super::stock::{BinaryMmcs, OpeningProof, Transcribes};
use super::{Committed, Scheme, fri};
use crate::Element;
use crate::element::{elements, numbers, zeros};

/// A commitment, and the points to open each of its matrices at.
pub type Request<'a, EF> = (&'a Committed, Vec<Vec<EF>>);

type Opened<F, EF, InputMmcs, FriMmcs> = (OpenedValues<EF>, OpeningProof<F, EF, InputMmcs, FriMmcs>);

/// The first block of one matrix, and its points.
struct Claim<'a, EF> {
    block: Matrix,
    points: &'a [EF],
}

/// A claim, and its values at each of its points.
type Evaluated<'a, EF> = (Claim<'a, EF>, &'a OpenedValuesForMatrix<EF>);

/// As `Pcs::open`. There is a request, and each has a list of points for every matrix. `absorb` observes one element.
pub fn open<
    F: Element,
    EF: ExtensionField<F>,
    InputMmcs: BinaryMmcs<F>,
    FriMmcs: BinaryMmcs<F>,
    C: Transcribes<F, FriMmcs>,
>(
    pipeline: &mut Pipeline,
    scheme: &Scheme,
    requests: &[Request<EF>],
    challenger: &mut C,
    absorb: fn(&mut C, F),
) -> Result<Opened<F, EF, InputMmcs, FriMmcs>> {
    let matrices = requests.iter().flat_map(|(committed, points)| committed.columns.iter().zip(points));
    let claims = matrices.map(|(columns, points)| Ok(Claim { block: columns.block(pipeline, scheme, 0)?, points }));
    let claims = claims.collect::<Result<Vec<_>>>()?;
    let mut flat = evaluate(pipeline, scheme, &claims)?.into_iter();
    let values: OpenedValues<EF> =
        requests.iter().map(|(_, points)| flat.by_ref().take(points.len()).collect()).collect();

    let mut absorber = Absorber { challenger, absorb };
    let mut transcript =
        PcsProverTranscript::<_, F, EF>::new(&mut absorber, PcsShape::from_opened_values(&scheme.fri, &values));
    info_span!("absorb the opened values").in_scope(|| transcript.claimed_openings(&values));
    let (alpha, witness) = transcript.batch_phase();

    let inputs: Vec<_> = requests.iter().map(|&(committed, _)| committed).collect();
    let proof = reduce(pipeline, scheme, claims, &values, alpha).and_then(|reduced| {
        transcript.delegate(|it| fri::prove(pipeline, scheme, reduced, &inputs, witness, it.challenger))
    });
    let proof = proof.inspect_err(|_| transcript.abort())?;
    transcript.finish();
    Ok((values, proof))
}

/// The values of each claim, point and column, nested in that order.
fn evaluate<F: Element, EF: ExtensionField<F>>(
    pipeline: &mut Pipeline,
    scheme: &Scheme,
    claims: &[Claim<EF>],
) -> Result<Vec<OpenedValuesForMatrix<EF>>> {
    let _span = info_span!("evaluate at the points").entered();
    // The kernels take two points at the price of one, so a claim joins any of its height that has its points.
    let (mut groups, mut order) = (Vec::<Vec<usize>>::new(), Vec::from_iter(0..claims.len()));
    order.retain(|&i| !claims[i].points.is_empty());
    order.sort_by_key(|&i| claims[i].points.len() != 2);
    for i in order {
        let takes = |first: &Claim<EF>| {
            first.block.height() == claims[i].block.height() && first.points.starts_with(claims[i].points)
        };
        match groups.iter_mut().find(|group| takes(&claims[group[0]])) {
            Some(group) => group.push(i),
            None => groups.push(vec![i]),
        }
    }

    let mut pending = Vec::new();
    for group in &groups {
        let (Claim { block, points }, blocks) = (&claims[group[0]], group.iter().map(|&i| &claims[i].block));
        let on = scheme.coset(block.height().ilog2())?;
        pending.push(pipeline.evaluate_at(&Vec::from_iter(blocks), on, scheme.extension, &numbers(points))?);
    }
    let mut values = vec![Vec::new(); claims.len()];
    for (&i, found) in groups.iter().flatten().zip(pipeline.wait_all(pending)?.into_iter().flatten()) {
        let at_points = found.chunks(claims[i].block.width() * EF::DIMENSION);
        values[i] = at_points.take(claims[i].points.len()).map(elements).collect();
    }
    Ok(values)
}

/// One extended column for each height, the tallest first. Each value of a height takes the next power of `alpha`.
fn reduce<F: Element, EF: ExtensionField<F>>(
    pipeline: &mut Pipeline,
    scheme: &Scheme,
    claims: Vec<Claim<EF>>,
    values: &OpenedValues<EF>,
    alpha: EF,
) -> Result<Vec<Matrix>> {
    let _span = info_span!("reduce the openings").entered();
    let powers = alpha.powers().take(claims.iter().map(|claim| claim.block.width()).max().unwrap_or(0) + 1).collect();
    let (weights, mut by_height) = (numbers(&powers), BTreeMap::<_, Vec<_>>::new());
    for (claim, values) in claims.into_iter().zip(values.iter().flatten()) {
        by_height.entry(claim.block.height().ilog2()).or_default().push((claim, values));
    }

    let of_height = |(log_len, mut claims): (u32, Vec<Evaluated<EF>>)| {
        let (from, to) = (scheme.coset(log_len)?, scheme.coset(log_len + scheme.log_blowup())?);
        claims.retain(|(claim, _)| !claim.points.is_empty());
        if claims.is_empty() {
            return zeros::<F>(pipeline, to.size(), EF::DIMENSION, RowOrder::BitReversed);
        }
        let mut factor = EF::ONE;
        let mut at_point = |(&point, values): (&EF, &Vec<EF>)| {
            let lists = [&[point][..], values, &[factor]].map(numbers);
            factor *= powers[values.len()];
            lists
        };
        let lists: Vec<Vec<_>> = claims
            .iter()
            .map(|(claim, values)| claim.points.iter().zip(*values).map(&mut at_point).collect())
            .collect();
        let openings = claims.iter().zip(&lists).map(|((claim, _), lists)| {
            let opening = Opening::new(&claim.block, &weights[..claim.block.width() * EF::DIMENSION]);
            lists.iter().fold(opening, |opening, [point, values, factor]| opening.at(point, values, factor))
        });
        let reduced = pipeline.reduce_openings(&Vec::from_iter(openings), from, scheme.extension)?;
        drop(claims);
        // The claimed values are true, so the column is of low degree, and its other blocks follow from this one.
        pipeline.lde(reduced, from, to, RowOrder::BitReversed)
    };
    by_height.into_iter().rev().map(of_height).collect()
}
