//! The steps of a proof, in the order of Winterfell's transcript.
//!
//! The device works on base columns. A column of `E` is the sum of a few of those, weighted by the extension's basis.

use std::marker::PhantomData;

use hashgrove::stark::{Attempt, Claim, Commitment, FriRules, Opened, Source, Spec, Trace, TreeRules, Weights};
use hashgrove::{Domain, Encoding, Error, Extension, Field, Result, RowOrder, Rows};
use tracing::info_span;
use winter_air::AuxRandElements;
use winter_air::proof::{Context, OodFrame, Queries, QuotientOodFrame, TraceOodFrame, merge_ood_evaluations};
use winter_prover::crypto::{ElementHasher, RandomCoin};
use winter_prover::math::{StarkField, ToElements};
use winter_prover::{Air, Deserializable, FieldExtension, Proof, Trace as _};

use super::GpuProver;
use super::check;
use super::proof_parts::{fri_bytes, segment_queries};
use super::statement::{Statement, Witness, check_size};
use super::transcript::Transcript;
use crate::air::{Constraints, Drawn};
use crate::convert::drawn;
use crate::convert::element::{Element, F, columns_of, elements, partition, scalars};
use crate::convert::hasher::AsHash;

/// What the commitments of a proof of `air` share, unless our FRI cannot follow its options.
pub fn spec(air: &impl Air<BaseField = F>) -> Result<Spec> {
    if log_arities(air).iter().sum::<u32>() > air.trace_length().ilog2() {
        return Err(Error::Unsupported("FRI's last fold leaves no remainder; raise its degree or fold by less".into()));
    }
    let is_cubic = air.options().field_extension() == FieldExtension::Cubic;
    Ok(Spec {
        is_lifted: false,
        extension: if is_cubic { Extension::WinterfellCubic } else { Extension::WinterfellQuadratic },
        roots: Domain::winterfell(F::TWO_ADICITY)?,
        shift: air.domain_offset().as_int(),
        log_blowup: air.lde_blowup_factor().ilog2(),
        encoding: Encoding::Montgomery,
    })
}

fn log_arities(air: &impl Air) -> Vec<u32> {
    let options = air.options().to_fri_options();
    vec![options.folding_factor().ilog2(); options.num_fri_layers(air.lde_domain_size())]
}

/// The commitment to the main trace, the auxiliary trace or the composition polynomial.
struct Segment {
    commitment: Commitment,
    /// The base columns in each of Winterfell's.
    degree: usize,
}

/// The part of a proof that shows the opened values to be true.
struct Opening {
    segment_queries: Vec<Queries>,
    fri_bytes: Vec<u8>,
    unique_queries: usize,
    pow_nonce: u64,
}

/// One proof under way, with challenges in `E`.
pub struct Steps<'a, P: GpuProver, E> {
    statement: &'a Statement<'a, P>,
    air: &'a P::Air,
    transcript: Transcript<P::HashFn, P::RandomCoin>,
    extension: PhantomData<E>,
}

impl<'a, P: GpuProver<BaseField = F>, E: Element> Steps<'a, P, E> {
    pub fn prove(statement: &'a Statement<'a, P>, attempt: &mut Attempt) -> Result<Proof> {
        let air = &statement.air;
        let constraint_count = air.context().num_assertions() + air.context().num_transition_constraints();
        let context = Context::new::<F>(air.trace_info().clone(), air.options().clone(), constraint_count);
        let transcript = Transcript::new(&[context.to_elements(), statement.public_inputs.clone()].concat());
        let mut steps = Self { statement, air, transcript, extension: PhantomData };
        let constraints = Constraints::of_transitions::<E>(air, statement.last_traced)?;

        let mut segments = vec![steps.commit_to_main(attempt)?];
        let mut random = None;
        if air.trace_info().is_multi_segment() {
            let random = random.insert(drawn(air.get_aux_rand_elements::<E, _>(&mut steps.transcript.coin))?);
            segments.push(steps.commit_to_aux(attempt, random)?);
        }
        let coefficients = drawn(air.get_constraint_composition_coefficients(&mut steps.transcript.coin))?;
        let challenges = Drawn::new(air, random, &coefficients);
        segments.push(steps.commit_to_composition(attempt, constraints, &challenges, &segments)?);

        let z: E = drawn(steps.transcript.coin.draw())?;
        let points = scalars(&[z, z * air.trace_domain_generator().into()]);
        let claims =
            segments.iter().map(|segment| Claim { commitment: &segment.commitment, points: vec![points.clone()] });
        let opened = attempt.evaluate(claims.collect())?;
        let (trace, quotient) = steps.frames(&segments, &opened);
        steps.transcript.coin.reseed(P::HashFn::hash_elements(&merge_ood_evaluations(&trace, &quotient)));

        let mut opening = attempt.checking(
            || check::at_point(air, &challenges, &trace, &quotient, z),
            |attempt| steps.open(attempt, &segments, opened),
        )?;
        let mut ood_frame = OodFrame::default();
        ood_frame.set_trace_states(&trace);
        ood_frame.set_quotient_states(&quotient);
        Ok(Proof {
            context,
            num_unique_queries: opening.unique_queries as u8,
            commitments: steps.transcript.commitments,
            constraint_queries: opening.segment_queries.pop().expect("the composition is the last segment"),
            trace_queries: opening.segment_queries,
            ood_frame,
            fri_proof: Deserializable::read_from_bytes(&opening.fri_bytes).expect("these are the bytes of a FRI proof"),
            pow_nonce: opening.pow_nonce,
        })
    }

    fn commit_to_main(&mut self, attempt: &mut Attempt) -> Result<Segment> {
        let _span = info_span!("commit to the trace").entered();
        let trace = match &self.statement.witness {
            Witness::Host(trace) => Trace::Columns(columns_of(trace.main_segment().columns())?),
            Witness::Rows(rows) => Trace::Rows(rows.clone()),
        };
        self.commit_to_trace::<F>(attempt, trace, self.air.trace_info().main_trace_width())
    }

    fn commit_to_aux(&mut self, attempt: &mut Attempt, random: &AuxRandElements<E>) -> Result<Segment> {
        let _span = info_span!("build and commit to the auxiliary trace").entered();
        let Witness::Host(trace) = self.statement.witness else {
            return Err(Error::Unsupported(
                "an auxiliary segment is built from a trace on the host; use `prove`".into(),
            ));
        };
        let width = self.air.trace_info().aux_segment_width();
        if attempt.is_dry_run() {
            let blank =
                Rows::from_fn(Field::Goldilocks, self.air.trace_length(), width * E::EXTENSION_DEGREE, |_, _| Ok(()));
            return self.commit_to_trace::<E>(attempt, Trace::Rows(blank.encoding(Encoding::Montgomery)), width);
        }
        let segment = self.statement.prover.build_aux_trace(trace, random);
        self.commit_to_trace::<E>(attempt, Trace::Rows(columns_of(segment.columns())?.rows()), width)
    }

    /// The AIR declares that `trace` has `width` columns of `B`.
    fn commit_to_trace<B: Element>(&mut self, attempt: &mut Attempt, trace: Trace, width: usize) -> Result<Segment> {
        check_size(trace.width() / B::EXTENSION_DEGREE, trace.height(), width, self.air.trace_length())?;
        self.commit::<B>(attempt, Source::Trace(trace), width)
    }

    fn commit_to_composition(
        &mut self,
        attempt: &mut Attempt,
        constraints: Constraints,
        challenges: &Drawn<E>,
        segments: &[Segment],
    ) -> Result<Segment> {
        let _span = info_span!("compute and commit to the quotient").entered();
        let polynomials = segments.iter().map(|segment| &segment.commitment.polynomials()[0]);
        let columns =
            constraints.compose(attempt, self.air, challenges, &self.statement.engine.programs, polynomials)?;
        self.commit::<E>(attempt, columns, self.air.context().num_constraint_composition_columns())
    }

    /// Commits to `width` columns of `B`, and sends the root.
    fn commit<B: Element>(&mut self, attempt: &mut Attempt, source: Source, width: usize) -> Result<Segment> {
        let degree = B::EXTENSION_DEGREE;
        let mut rules = TreeRules::new(P::HashFn::HASH, RowOrder::Natural);
        let partitions = self.statement.prover.options().partition_options();
        rules.partition = partition::<B>(partitions, width).map(|columns| columns * degree);
        let commitment = attempt.commit(&rules, vec![source])?;
        self.transcript.send_root(commitment.cap());
        Ok(Segment { commitment, degree })
    }

    /// The values of the trace and of the composition at the two points.
    fn frames(&self, segments: &[Segment], opened: &Opened) -> (TraceOodFrame<E>, QuotientOodFrame<E>) {
        let [mut current, mut next] = [0, 1].map(|point| {
            let values = segments.iter().zip(opened.values());
            Vec::from_iter(values.flat_map(|(segment, at)| elements::<E>(at[point].joined(segment.degree).numbers())))
        });
        let info = self.air.trace_info();
        let quotient = QuotientOodFrame::new(current.split_off(info.width()), next.split_off(info.width()));
        (TraceOodFrame::new(current, next, info.main_trace_width()), quotient)
    }

    /// The DEEP composition, FRI, the grinding and the queries.
    fn open(&mut self, attempt: &mut Attempt, segments: &[Segment], opened: Opened) -> Result<Opening> {
        let air = self.air;
        let weights = self.deep_weights(segments)?;
        let deep = attempt.deep(opened, weights)?;

        let rules = FriRules {
            trees: TreeRules::new(P::HashFn::HASH, RowOrder::Natural),
            shift: F::GENERATOR.as_int(),
            log_arities: log_arities(air),
            degree: E::EXTENSION_DEGREE,
        };
        let fri = attempt.fri(&rules, deep, |cap| {
            self.transcript.send_root(cap);
            Ok(scalars(&[drawn(self.transcript.coin.draw::<E>())?]))
        })?;
        let mut remainder = elements::<E>(fri.final_polynomial().numbers());
        remainder.reverse();
        self.transcript.send(P::HashFn::hash_elements(&remainder));

        let coin = &mut self.transcript.coin;
        let pow_nonce = coin.lowest_nonce(&attempt.grinder(), air.options().grinding_factor());
        let mut positions = drawn(coin.draw_integers(air.options().num_queries(), air.lde_domain_size(), pow_nonce))?;
        positions.sort_unstable();
        attempt.answer(&fri, &positions, |inputs, layers| Opening {
            segment_queries: inputs.iter().map(segment_queries::<P::HashFn>).collect(),
            fri_bytes: fri_bytes::<P::HashFn, E>(layers, &remainder),
            unique_queries: positions.chunk_by(|a, b| a == b).count(),
            pow_nonce,
        })
    }

    /// The coin gives each column of `E` a weight, which is the same at both points.
    fn deep_weights(&mut self, segments: &[Segment]) -> Result<Vec<Weights>> {
        let coefficients = drawn(self.air.get_deep_composition_coefficients::<E, _>(&mut self.transcript.coin))?;
        let mut coefficients = coefficients.trace.into_iter().chain(coefficients.constraints);
        let weights_of = |segment: &Segment| {
            let own = coefficients.by_ref().take(segment.commitment.polynomials()[0].width() / segment.degree);
            Weights { columns: scalars(&Vec::from_iter(own)).spread(segment.degree), points: scalars(&[E::ONE; 2]) }
        };
        Ok(segments.iter().map(weights_of).collect())
    }
}
