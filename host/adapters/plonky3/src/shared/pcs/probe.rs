//! Finding out what a commitment scheme computes. It has no getters, so it opens two small matrices, and its parameters are
//! read from the proof. It must then accept our own opening of those, which shows that the hashes agree.

use hashgrove::stark::{Attempt, FreshMasks, Source, Spec, Trace, TreeRules};
use hashgrove::{Device, Domain, Error, Extension, Field, Hash, Result, RowOrder};

use super::challenger::Absorb;
use super::convert::element::{dense_rows, scalars};
use super::p3::commit::OpenedValues;
use super::p3::field::ExtensionField;
use super::p3::fri::verifier::FriError;
use super::p3::fri::{FriParameters, FriShape};
use super::p3::matrix::Matrix;
use super::p3::matrix::dense::RowMajorMatrix;
use super::recorder::Recorder;
use super::scheme::Scheme;
use super::stock::{BinaryMmcs, Cap, OpeningProof};
use super::{Element, PcsRules, opening, p3, rows_to_hide};
use crate::require;

/// A row of this many elements spans blocks of the widest sponge, and ends inside one.
const WIDTH: usize = 37;
/// The probe is tall enough to show a fold of this arity. A larger one shows only in the transcript.
const MOST_LOG_ARITY: usize = 4;

/// The rules of `pcs`, unless `fri` or `hash` is not what that was built with.
pub fn rules<F, EF, InputMmcs, FriMmcs, M>(
    pcs: &impl Scheme<F, EF, InputMmcs, FriMmcs>,
    fri: &FriParameters<M>,
    hash: Hash,
) -> Result<PcsRules>
where
    F: Element,
    EF: ExtensionField<F>,
    InputMmcs: BinaryMmcs<F>,
    FriMmcs: BinaryMmcs<F>,
{
    let extension = extension::<F, EF>()?;
    let ours = hash.digest_len();
    let theirs = InputMmcs::Commitment::DIGEST_LEN;
    require!(ours == theirs, "{hash} has digests of {ours} bytes, but the config's trees have {theirs}");
    require!(hash.field().is_none_or(|field| field == F::FIELD), "{hash} is not over {}, the config's field", F::FIELD);
    let fri = without_mmcs(fri);
    check_ranges(&fri, F::FIELD)?;
    let stock = Probe::of_stock(pcs, &fri)?;
    stock.check_parameters(&fri)?;

    let trees = |cap_height, salt_len| {
        let mut trees = TreeRules::new(hash.clone(), RowOrder::BitReversed);
        trees.cap_height = cap_height;
        trees.salt_len = salt_len;
        trees.words = F::UNIQUE;
        trees
    };
    let spec = Spec {
        is_lifted: false,
        extension,
        roots: Domain::plonky3(F::FIELD, F::TWO_ADICITY as u32)?,
        shift: F::GENERATOR.as_canonical_u64(),
        log_blowup: fri.log_blowup as u32,
        encoding: F::UNIQUE,
    };
    let [input_cap, fri_cap] = stock.cap_heights();
    let mut rules = PcsRules {
        spec,
        fri,
        input_trees: trees(input_cap, InputMmcs::SALT_LEN),
        fri_trees: trees(fri_cap, FriMmcs::SALT_LEN),
        random_columns: stock.random_values.iter().flatten().flatten().next().map_or(0, Vec::len),
    };
    // FRI has an `Mmcs` of its own, which may have another hash.
    let fits = |hash: &Hash| {
        hash.digest_len() == FriMmcs::Commitment::DIGEST_LEN && hash.field().is_none_or(|field| field == F::FIELD)
    };
    for candidate in [hash.clone()].into_iter().chain(Hash::all()).filter(fits) {
        rules.fri_trees.hash = candidate;
        if accepts_fri_trees(pcs, &rules, stock.log_height)? {
            return Ok(rules);
        }
    }
    Err(Error::Unsupported(format!(
        "the config's FRI trees use neither {hash}, as its other trees do, nor any standard hash"
    )))
}

/// Puts our opening to the stock verifier. Any other difference than the hash of FRI's trees is an error.
fn accepts_fri_trees<F, EF, InputMmcs, FriMmcs, P>(pcs: &P, rules: &PcsRules, log_height: usize) -> Result<bool>
where
    F: Element,
    EF: ExtensionField<F>,
    InputMmcs: BinaryMmcs<F>,
    FriMmcs: BinaryMmcs<F>,
    P: Scheme<F, EF, InputMmcs, FriMmcs>,
{
    let matrices = matrices::<F>(log_height);
    let mut prover = Recorder::default();
    let (cap, mut values, proof) = Attempt::run(&Device::cpu(), rules.spec, |attempt| {
        if rules.is_random() {
            attempt.hide(FreshMasks::new()?, rules.random_columns);
        }
        let sources = matrices.iter().map(|matrix| Source::Trace(Trace::Rows(dense_rows(matrix))));
        let commitment = attempt.commit(&rules.input_trees, sources.collect())?;
        let evaluated = opening::evaluate(attempt, &[(&commitment, vec![vec![point::<F, EF>()]; 2])])?;
        let values = evaluated.values();
        let random_values = evaluated.random_values();
        let proof = opening::prove(attempt, rules, evaluated, &mut prover, Absorb::plainly())?;
        Ok((Cap::of(commitment.cap()), values, P::join((random_values, proof))))
    })?;

    let claim = |(matrix, mut values): (&RowMajorMatrix<F>, Vec<_>)| {
        (pcs.natural_domain_for_degree(matrix.height() << rules.log_padding()), vec![(point(), values.remove(0))])
    };
    let claims: Vec<_> = matrices.iter().zip(values.remove(0)).map(claim).collect();
    let mut verifier = Recorder::default();
    let hash = &rules.input_trees.hash;
    match pcs.verify(vec![(cap, claims).into()], &proof, &mut verifier) {
        Ok(()) if verifier.observed == prover.observed => Ok(true),
        // The proof has shown every other number.
        Ok(()) => Err(Error::Invalid(format!(
            "the FRI parameters have max_log_arity = {}, but the config's transcript has another",
            rules.fri.max_log_arity
        ))),
        Err(FriError::CommitPhaseMmcsError(_)) => Ok(false),
        Err(FriError::InputError(_)) => Err(Error::Invalid(format!(
            "{hash} and the config's trees give different roots; choose the hash that has their sponge and compression, and \
             pass other round constants through constants_from_rng or Hash::with_round_constants. Poseidon1 is not \
             supported; Poseidon2, Keccak, BLAKE3 and SHA-256 are"
        ))),
        Err(error) => Err(Error::Unsupported(format!("the config rejects a small opening of hashgrove's: {error:?}"))),
    }
}

/// A matrix with `2^log_height` rows, and one that is twice as tall. So FRI first folds by 2, and has a tall tree whatever its
/// arity. It then folds as far as it may.
fn matrices<F: Element>(log_height: usize) -> [RowMajorMatrix<F>; 2] {
    [(WIDTH, log_height), (1, log_height + 1)].map(|(width, log_height)| {
        RowMajorMatrix::new((0..width << log_height).map(|i| F::from_usize(i + 2).cube().cube()).collect(), width)
    })
}

fn point<F: Element, EF: ExtensionField<F>>() -> EF {
    EF::from_basis_coefficients_fn(|i| F::from_usize(i + 3))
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

/// Our name for the field of the challenges.
pub fn extension<F: Element, EF: ExtensionField<F>>() -> Result<Extension> {
    let field = F::FIELD;
    let degree = EF::DIMENSION;
    let extension = match (field, degree) {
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
    };
    let element = point::<F, EF>();
    require!(
        scalars(extension, &[element]).squared(2) == scalars(extension, &[element.exp_power_of_2(2)]),
        "the config's challenges are not in {extension}: the polynomials differ"
    );
    Ok(extension)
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

/// The stock scheme's opening of [`matrices`].
struct Probe<F: Element, EF: ExtensionField<F>, InputMmcs: BinaryMmcs<F>, FriMmcs: BinaryMmcs<F>> {
    log_height: usize,
    /// The taller matrix has `2^log_len` coefficients.
    log_len: usize,
    cap: InputMmcs::Commitment,
    random_values: OpenedValues<EF>,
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
    /// The shortest opening that shows the arity and both whole caps.
    fn of_stock<P: Scheme<F, EF, InputMmcs, FriMmcs>>(pcs: &P, fri: &FriParameters<()>) -> Result<Self> {
        let log_padding = usize::from(P::ZK);
        let most = F::TWO_ADICITY.saturating_sub(fri.log_blowup).saturating_sub(1 + log_padding);
        let rows_to_hide = if P::ZK { rows_to_hide(fri, EF::DIMENSION, 1) } else { 1 };
        let least = fri.log_final_poly_len.saturating_add(1).max(p3::util::log2_ceil_usize(rows_to_hide));
        require!(least <= most, "no trace over {} is tall enough for these FRI parameters", F::FIELD);
        let mut log_height = (fri.log_final_poly_len + 1 + fri.max_log_arity.min(MOST_LOG_ARITY)).clamp(least, most);
        loop {
            let with_domain =
                |matrix: RowMajorMatrix<F>| (pcs.natural_domain_for_degree(matrix.height() << log_padding), matrix);
            let (cap, data) = pcs.commit(matrices(log_height).map(with_domain)).map_err(P::refusal)?;
            let mut recorder = Recorder::default();
            let opened = pcs.open(vec![(&data, vec![vec![point()]; 2]).into()], &mut recorder);
            let (random_values, proof) = P::split(opened.map_err(P::refusal)?.1);
            let log_len = log_height + 1 + log_padding;
            let probe = Self { log_height, log_len, cap, random_values, proof, index_bits: recorder.index_bits };
            let [input_cap, fri_cap] = probe.cap_heights();
            if log_height == most || (input_cap.max(fri_cap + 1) as usize) < probe.index_bits {
                return Ok(probe);
            }
            log_height += 1;
        }
    }

    /// The cap heights of the input's tree and of the first FRI tree.
    fn cap_heights(&self) -> [u32; 2] {
        [self.cap.height(), self.proof.commit_phase_commits[0].height()]
    }

    fn check_parameters(&self, fri: &FriParameters<()>) -> Result<()> {
        let proof = &self.proof;
        let bits = |witness: F| witness.as_canonical_u64() as usize;
        for (name, given, found) in [
            ("log_blowup", fri.log_blowup, self.index_bits - self.log_len),
            ("log_final_poly_len", fri.log_final_poly_len, proof.final_poly.len().ilog2() as usize),
            ("num_queries", fri.num_queries, proof.input_openings[0].opened_values.len()),
            ("batch_proof_of_work_bits", fri.batch_proof_of_work_bits, bits(proof.batch_pow_witness)),
            ("commit_proof_of_work_bits", fri.commit_proof_of_work_bits, bits(proof.commit_pow_witnesses[0])),
            ("query_proof_of_work_bits", fri.query_proof_of_work_bits, bits(proof.query_pow_witness)),
        ] {
            require!(given == found, "the FRI parameters have {name} = {given}, but the config has {found}");
        }
        let given = fri.max_log_arity;
        let found = (proof.commit_phase_openings[1].sibling_values[0].len() + 1).ilog2() as usize;
        require!(
            FriShape::new(fri, &[self.index_bits, self.index_bits - 1], self.index_bits).log_arities[1] == found,
            "the FRI parameters have max_log_arity = {given}, but the config folds by 2^{found}"
        );
        Ok(())
    }
}
