//! Finding out what a `TwoAdicFriPcs` computes. It has no getters, so it is made to open a small matrix, and its
//! answer is read and then reproduced.

use std::marker::PhantomData;

use hashgrove::stark::{Attempt, Source, Spec, Trace, TreeRules};
use hashgrove::{Device, Domain, Error, Extension, Field, Hash, Result, RowOrder};
use p3_challenger::{CanObserve, CanSample, CanSampleBits, FieldChallenger, GrindingChallenger};
use p3_commit::{ExtensionMmcs, OpenedValues, Pcs};
use p3_dft::TwoAdicSubgroupDft;
use p3_field::ExtensionField;
use p3_fri::{FriParameters, FriShape, TwoAdicFriPcs};
use p3_matrix::dense::RowMajorMatrix;

use super::stock::{BinaryMmcs, OpeningProof};
use super::{PcsRules, opening};
use crate::convert::element::dense_rows;
use crate::{Element, require};

/// A row of this many elements spans blocks of the widest sponge, and ends inside one.
const WIDTH: usize = 37;

/// The rules of `pcs`, unless `fri` or `hash` is not what that was built with.
pub fn rules<F, EF, Dft, InputMmcs, FriMmcs, M>(
    pcs: &TwoAdicFriPcs<F, Dft, InputMmcs, ExtensionMmcs<F, EF, FriMmcs>>,
    fri: &FriParameters<M>,
    hash: Hash,
) -> Result<PcsRules>
where
    F: Element,
    EF: ExtensionField<F>,
    Dft: TwoAdicSubgroupDft<F>,
    InputMmcs: BinaryMmcs<F>,
    FriMmcs: BinaryMmcs<F>,
{
    let extension = extension(F::FIELD, EF::DIMENSION)?;
    let ours = hash.digest_len();
    let theirs = InputMmcs::DIGEST_LEN;
    require!(ours == theirs, "{hash} has digests of {ours} bytes, but the config's trees have {theirs}");
    require!(hash.field().is_none_or(|field| field == F::FIELD), "{hash} is not over {}, the config's field", F::FIELD);
    let fri = without_mmcs(fri);
    check_ranges(&fri, F::FIELD)?;
    let stock = Probe::of_stock(pcs, &fri)?;
    stock.check_parameters(&fri)?;

    let [input_trees, fri_trees] = stock.cap_heights().map(|cap_height| {
        let mut trees = TreeRules::new(hash.clone(), RowOrder::BitReversed);
        trees.cap_height = cap_height;
        trees.words = F::UNIQUE;
        trees
    });
    let spec = Spec {
        is_lifted: false,
        extension,
        roots: Domain::plonky3(F::FIELD, F::TWO_ADICITY as u32)?,
        shift: F::GENERATOR.as_canonical_u64(),
        log_blowup: fri.log_blowup as u32,
        encoding: F::UNIQUE,
    };
    let mut rules = PcsRules { spec, fri, input_trees, fri_trees };
    // FRI has an `Mmcs` of its own, which may have another hash.
    let fits =
        |hash: &Hash| hash.digest_len() == FriMmcs::DIGEST_LEN && hash.field().is_none_or(|field| field == F::FIELD);
    for candidate in [hash.clone()].into_iter().chain(Hash::all()).filter(fits) {
        rules.fri_trees.hash = candidate;
        let ours = stock.repeat(&rules)?;
        require!(
            InputMmcs::is_same_cap(&ours.cap, &stock.cap),
            "{hash} and the config's trees give different roots; choose the hash that has their sponge and \
             compression, and pass other round constants through constants_from_rng or Hash::with_round_constants. \
             Poseidon1 is not supported"
        );
        require!(ours.values == stock.values, "the config's challenges are not in {extension}: the polynomials differ");
        if FriMmcs::is_same_cap(&ours.proof.commit_phase_commits[0], &stock.proof.commit_phase_commits[0]) {
            return Ok(rules);
        }
    }
    Err(Error::Unsupported(format!(
        "the config's FRI trees use neither {hash}, as its other trees do, nor any standard hash"
    )))
}

fn without_mmcs<M>(fri: &FriParameters<M>) -> FriParameters<()> {
    FriParameters {
        log_blowup: fri.log_blowup,
        log_final_poly_len: fri.log_final_poly_len,
        max_log_arity: fri.max_log_arity,
        num_queries: fri.num_queries,
        batch_proof_of_work_bits: fri.batch_proof_of_work_bits,
        commit_proof_of_work_bits: fri.commit_proof_of_work_bits,
        query_proof_of_work_bits: fri.query_proof_of_work_bits,
        mmcs: (),
    }
}

fn extension(field: Field, degree: usize) -> Result<Extension> {
    Ok(match (field, degree) {
        (Field::BabyBear, 4) => Extension::BabyBear4,
        (Field::BabyBear, 5) => Extension::BabyBear5,
        (Field::KoalaBear, 4) => Extension::KoalaBear4,
        (Field::KoalaBear, 5) => Extension::KoalaBear5,
        (Field::Goldilocks, 2) => Extension::Goldilocks2,
        (Field::Goldilocks, 3) => Extension::WinterfellCubic,
        _ => {
            return Err(Error::Unsupported(format!(
                "an extension of {field} of degree {degree} is not supported; the degree is 4 or 5, or for Goldilocks 2 or 3"
            )));
        }
    })
}

/// Refuses numbers that the stock prover would panic over.
fn check_ranges(fri: &FriParameters<()>, field: Field) -> Result<()> {
    for (name, number) in
        [("log_blowup", fri.log_blowup), ("max_log_arity", fri.max_log_arity), ("num_queries", fri.num_queries)]
    {
        require!(number > 0, "the FRI parameters have {name} = 0, and Plonky3 needs at least 1");
    }
    let bits = fri.batch_proof_of_work_bits.max(fri.commit_proof_of_work_bits).max(fri.query_proof_of_work_bits);
    require!(bits <= field.modulus().ilog2() as usize, "{field} has no room for {bits} bits of grinding");
    Ok(())
}

/// A commitment to one matrix, and its opening.
struct Probe<F: Element, EF: ExtensionField<F>, InputMmcs: BinaryMmcs<F>, FriMmcs: BinaryMmcs<F>> {
    log_height: usize,
    cap: InputMmcs::Commitment,
    values: OpenedValues<EF>,
    proof: OpeningProof<F, EF, InputMmcs, FriMmcs>,
    /// The bits in a query.
    index_bits: usize,
}

impl<F, EF, InputMmcs, FriMmcs> Probe<F, EF, InputMmcs, FriMmcs>
where
    F: Element,
    EF: ExtensionField<F>,
    InputMmcs: BinaryMmcs<F>,
    FriMmcs: BinaryMmcs<F>,
{
    fn input(log_height: usize) -> (RowMajorMatrix<F>, EF) {
        let matrix = RowMajorMatrix::new(
            (0..WIDTH << log_height).map(|i| F::from_usize(i + 2).exp_u64(1 << 20)).collect(),
            WIDTH,
        );
        (matrix, EF::from_basis_coefficients_fn(|i| F::from_usize(i + 3)))
    }

    /// The stock opening of the shortest matrix that shows the largest arity and both whole caps.
    fn of_stock<Dft: TwoAdicSubgroupDft<F>>(
        pcs: &TwoAdicFriPcs<F, Dft, InputMmcs, ExtensionMmcs<F, EF, FriMmcs>>,
        fri: &FriParameters<()>,
    ) -> Result<Self> {
        let most = F::TWO_ADICITY.saturating_sub(fri.log_blowup);
        require!(
            fri.log_final_poly_len < most,
            "no trace over {} is tall enough for this blowup and final length",
            F::FIELD
        );
        let mut log_height = (fri.log_final_poly_len + 1).saturating_add(fri.max_log_arity).min(most);
        loop {
            let (matrix, point) = Self::input(log_height);
            let mut recorder = RecordingChallenger::default();
            let differs =
                |error| Error::Invalid(format!("the config has other FRI parameters than those given: {error}"));
            let domain = Pcs::<EF, RecordingChallenger<F>>::natural_domain_for_degree(pcs, 1 << log_height);
            let (cap, data) = Pcs::<EF, RecordingChallenger<F>>::commit(pcs, [(domain, matrix)]).map_err(differs)?;
            let (values, proof) = pcs.open(vec![(&data, vec![vec![point]]).into()], &mut recorder).map_err(differs)?;
            let probe = Self { log_height, cap, values, proof, index_bits: recorder.index_bits };
            let [input_cap, fri_cap] = probe.cap_heights().map(|height| height as usize);
            if log_height == most || input_cap.max(fri_cap + probe.first_log_arity()) < probe.index_bits {
                return Ok(probe);
            }
            log_height += 1;
        }
    }

    /// The same opening, made here on the CPU.
    fn repeat(&self, rules: &PcsRules) -> Result<Self> {
        let (matrix, point) = Self::input(self.log_height);
        Attempt::run(&Device::cpu(), rules.spec, |attempt| {
            let commitment =
                attempt.commit(&rules.input_trees, vec![Source::Trace(Trace::Rows(dense_rows(&matrix)))])?;
            let evaluated = opening::evaluate(attempt, &[(&commitment, vec![vec![point]])])?;
            let values = evaluated.values.clone();
            let challenger = &mut RecordingChallenger::default();
            let proof = opening::prove(attempt, rules, evaluated, challenger, CanObserve::observe)?;
            Ok(Self { cap: InputMmcs::cap(commitment.cap()), values, proof, ..*self })
        })
    }

    /// The cap heights of the input's tree and of the first FRI tree.
    fn cap_heights(&self) -> [u32; 2] {
        [InputMmcs::cap_len(&self.cap), FriMmcs::cap_len(&self.proof.commit_phase_commits[0])].map(usize::ilog2)
    }

    fn first_log_arity(&self) -> usize {
        (self.proof.commit_phase_openings[0].sibling_values[0].len() + 1).ilog2() as usize
    }

    fn check_parameters(&self, fri: &FriParameters<()>) -> Result<()> {
        let proof = &self.proof;
        let bits = |witness: F| witness.as_canonical_u64() as usize;
        for (name, given, found) in [
            ("log_blowup", fri.log_blowup, self.index_bits - self.log_height),
            ("log_final_poly_len", fri.log_final_poly_len, proof.final_poly.len().ilog2() as usize),
            ("num_queries", fri.num_queries, proof.input_openings[0].opened_values.len()),
            ("batch_proof_of_work_bits", fri.batch_proof_of_work_bits, bits(proof.batch_pow_witness)),
            ("commit_proof_of_work_bits", fri.commit_proof_of_work_bits, bits(proof.commit_pow_witnesses[0])),
            ("query_proof_of_work_bits", fri.query_proof_of_work_bits, bits(proof.query_pow_witness)),
        ] {
            require!(given == found, "the FRI parameters have {name} = {given}, but the config has {found}");
        }
        let given = fri.max_log_arity;
        let found = self.first_log_arity();
        require!(
            FriShape::new(fri, &[self.index_bits], self.index_bits).log_arities[0] == found,
            "the FRI parameters have max_log_arity = {given}, but the config folds by 2^{found}"
        );
        Ok(())
    }
}

/// A challenger that does no work. It gives the number of bits as a witness, and remembers the bits of a query.
#[derive(Clone, Default)]
struct RecordingChallenger<F> {
    samples: u64,
    index_bits: usize,
    field: PhantomData<F>,
}

impl<F, T> CanObserve<T> for RecordingChallenger<F> {
    fn observe(&mut self, _: T) {}
}

impl<F: Element> CanSample<F> for RecordingChallenger<F> {
    fn sample(&mut self) -> F {
        self.samples += 1;
        F::GENERATOR.exp_u64(self.samples)
    }
}

impl<F> CanSampleBits<usize> for RecordingChallenger<F> {
    fn sample_bits(&mut self, bits: usize) -> usize {
        self.index_bits = bits;
        0
    }
}

impl<F: Element> FieldChallenger<F> for RecordingChallenger<F> {}

impl<F: Element> GrindingChallenger for RecordingChallenger<F> {
    type Witness = F;

    fn grind(&mut self, bits: usize) -> F {
        F::from_usize(bits)
    }
}
