//! A chain of Rescue hashes: the result is the seed, merged with the zero digest again and again by `Rp64_256`.
//!
//! A row is the permutation's state, and a hash takes eight rows. The first seven steps are its rounds, whose constants
//! are periodic columns. The eighth starts the next hash from the digest.

use winter_prover::crypto::hashers::Rp64_256 as Rescue;
use winter_prover::math::{FieldElement, ToElements};
use winter_prover::matrix::ColMatrix;
use winter_prover::{
    Air, AirContext, Assertion, EvaluationFrame, ProofOptions, Trace, TraceInfo, TransitionConstraintDegree,
};

use crate::air::F;
use crate::provers::Witness;

pub const WIDTH: usize = Rescue::STATE_WIDTH;
const CYCLE: usize = Rescue::NUM_ROUNDS + 1;
const POWER: u32 = 7;

/// The state in which `Rp64_256::merge` starts: the capacity holds the input's length, 8.
fn start<E: FieldElement>(digest: &[E]) -> [E; WIDTH] {
    let mut state = [E::ZERO; WIDTH];
    state[0] = E::from(8u8);
    state[Rescue::DIGEST_RANGE].copy_from_slice(digest);
    state
}

fn times<E: FieldElement<BaseField = F>>(matrix: &[[F; WIDTH]; WIDTH], vector: [E; WIDTH]) -> [E; WIDTH] {
    matrix.map(|row| row.into_iter().zip(vector).fold(E::ZERO, |sum, (factor, value)| sum + value.mul_base(factor)))
}

#[derive(Clone)]
pub struct ChainTrace {
    info: TraceInfo,
    states: ColMatrix<F>,
}

impl ChainTrace {
    pub fn new(seed: [F; 4], log_rows: usize) -> Self {
        let mut state = start(&seed);
        let mut states = ColMatrix::new(vec![vec![F::ZERO; 1 << log_rows]; WIDTH]);
        for step in 0..1 << log_rows {
            states.update_row(step, &state);
            match step % CYCLE {
                Rescue::NUM_ROUNDS => state = start(&state[Rescue::DIGEST_RANGE]),
                round => Rescue::apply_round(&mut state, round),
            }
        }
        Self { info: TraceInfo::new(WIDTH, 1 << log_rows), states }
    }
}

impl Witness for ChainTrace {
    type Air = ChainAir;

    fn public_inputs(&self) -> Ends {
        let digest = |step| std::array::from_fn(|i| self.states.get(Rescue::DIGEST_RANGE.start + i, step));
        Ends { seed: digest(0), result: digest(self.length() - 1) }
    }
}

impl Trace for ChainTrace {
    type BaseField = F;

    fn info(&self) -> &TraceInfo {
        &self.info
    }

    fn main_segment(&self) -> &ColMatrix<F> {
        &self.states
    }

    fn read_main_frame(&self, step: usize, frame: &mut EvaluationFrame<F>) {
        self.states.read_row_into(step, frame.current_mut());
        self.states.read_row_into((step + 1) % self.length(), frame.next_mut());
    }
}

pub struct Ends {
    pub seed: [F; 4],
    pub result: [F; 4],
}

impl ToElements<F> for Ends {
    fn to_elements(&self) -> Vec<F> {
        [self.seed, self.result].concat()
    }
}

pub struct ChainAir {
    context: AirContext<F>,
    ends: Ends,
}

impl Air for ChainAir {
    type BaseField = F;
    type PublicInputs = Ends;

    fn new(info: TraceInfo, ends: Ends, options: ProofOptions) -> Self {
        let degrees = vec![TransitionConstraintDegree::with_cycles(POWER as usize, vec![CYCLE]); WIDTH];
        Self { context: AirContext::new(info, degrees, WIDTH + ends.result.len(), options), ends }
    }

    fn context(&self) -> &AirContext<F> {
        &self.context
    }

    /// A flag that is 1 in a round, and then the constants of the round's two halves.
    fn get_periodic_column_values(&self) -> Vec<Vec<F>> {
        let columns = |rounds: [[F; WIDTH]; Rescue::NUM_ROUNDS]| (0..WIDTH).map(move |i| rounds.map(|round| round[i]));
        let in_rounds =
            [[F::ONE; Rescue::NUM_ROUNDS]].into_iter().chain(columns(Rescue::ARK1)).chain(columns(Rescue::ARK2));
        in_rounds.map(|column| [&column[..], &[F::ZERO]].concat()).collect()
    }

    /// The second half of a round takes a seventh root. So the first half is computed forward and the second backward,
    /// and the two must meet.
    fn evaluate_transition<E: FieldElement<BaseField = F>>(
        &self,
        frame: &EvaluationFrame<E>,
        periodic: &[E],
        out: &mut [E],
    ) {
        let now = frame.current();
        let next = frame.next();
        let is_round = periodic[0];
        let (first, second) = periodic[1..].split_at(WIDTH);
        let forward = times(&Rescue::MDS, std::array::from_fn(|i| now[i].exp(POWER.into())));
        let backward = times(&Rescue::INV_MDS, std::array::from_fn(|i| next[i] - second[i]));
        let restart = start(&now[Rescue::DIGEST_RANGE]);
        for i in 0..WIDTH {
            let round = forward[i] + first[i] - backward[i].exp(POWER.into());
            out[i] = is_round * round + (E::ONE - is_round) * (next[i] - restart[i]);
        }
    }

    fn get_assertions(&self) -> Vec<Assertion<F>> {
        let first =
            start(&self.ends.seed).into_iter().enumerate().map(|(column, value)| Assertion::single(column, 0, value));
        let last = Rescue::DIGEST_RANGE.zip(self.ends.result);
        first.chain(last.map(|(column, value)| Assertion::single(column, self.trace_length() - 1, value))).collect()
    }
}
