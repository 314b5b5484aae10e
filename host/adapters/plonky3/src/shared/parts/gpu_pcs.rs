//! The polynomial commitment scheme by itself, for a prover that evaluates its own constraints.

use std::fmt;
use std::sync::OnceLock;

use hashgrove::stark::{Attempt, Commitment, Polynomials, Source, Trace, finish};
use hashgrove::{Device, Domain, Error, Hash, Result, RowOrder};

use super::Element;
use super::challenger::Absorb;
use super::convert::element::{dense_rows, download, upload, upload_in};
use super::p3::commit::{
    CommitmentOpening, ExtensionMmcs, Mmcs, OpenedValues, OpeningRequest, Pcs, PeriodicLdeTable, PolynomialSpace,
    UnivariateStarkPcs,
};
use super::p3::dft::TwoAdicSubgroupDft;
use super::p3::field::coset::TwoAdicMultiplicativeCoset as Coset;
use super::p3::field::{ExtensionField, TwoAdicField};
use super::p3::fri::{FriParameters, FriProverError, TwoAdicFriPcs};
use super::p3::matrix::Matrix;
use super::p3::matrix::dense::RowMajorMatrix;
use super::pcs::stock::{BinaryMmcs, Cap, FriChallenger};
use super::pcs::{PcsRules, opening, probe};
use crate::get_or_make;

type StockPcs<F, EF, Dft, InputMmcs, FriMmcs> = TwoAdicFriPcs<F, Dft, InputMmcs, ExtensionMmcs<F, EF, FriMmcs>>;

/// A `Pcs` that works on a device, around the `TwoAdicFriPcs` that it replaces. It has that one's commitments, proofs
/// and bytes, and leaves the verifying to it.
///
/// LDEs and trees stay on the device from `commit` to `open`. The challenger does the grinding, so wrap it in a
/// [`GpuChallenger`](super::super::GpuChallenger) to move that too. Without a GPU the stock scheme does all the work. If the
/// GPU fails or runs out of memory, or the device is cancelled, the stock scheme commits again and finishes, after a warning.
///
/// ```
/// # use p3_baby_bear::BabyBear;
/// # use p3_symmetric::{CompressionFunctionFromHasher, SerializingHasher};
/// # type Challenge = p3_field::extension::BinomialExtensionField<BabyBear, 4>;
/// # let (leaves, compress) = (SerializingHasher::new(p3_blake3::Blake3), CompressionFunctionFromHasher::<_, 2, 32>::new(p3_blake3::Blake3));
/// # let mmcs = p3_merkle_tree::MerkleTreeMmcs::<BabyBear, u8, _, _, 2, 32>::new(leaves, compress, 0);
/// # let fri = p3_fri::FriParameters::new_testing(p3_commit::ExtensionMmcs::<_, Challenge, _>::new(mmcs.clone()), 0);
/// # let dft = p3_dft::Radix2Dit::<BabyBear>::default();
/// use hashgrove_plonky3::GpuPcs;
/// use hashgrove_plonky3::hashgrove::{Device, Hash};
///
/// let stock = p3_fri::TwoAdicFriPcs::new(dft, mmcs, fri.clone());
/// let pcs = GpuPcs::new(&Device::auto(), stock, &fri, Hash::BLAKE3)?;
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct GpuPcs<Stock> {
    stock: Stock,
    device: Device,
    rules: PcsRules,
}

/// The prover data of a [`GpuPcs`]. It keeps what was committed to on the host, in case the device fails.
pub struct GpuPcsData<F: TwoAdicField, StockData> {
    inputs: Inputs<F>,
    on_gpu: Option<Commitment>,
    stock: OnceLock<StockData>,
}

/// Matrices, each with the domain of its values. One without a domain is an LDE already, in bit-reversed order.
type Inputs<F> = Vec<(Option<Coset<F>>, RowMajorMatrix<F>)>;

impl<F, EF, Dft, InputMmcs, FriMmcs> GpuPcs<StockPcs<F, EF, Dft, InputMmcs, FriMmcs>>
where
    F: Element,
    EF: ExtensionField<F>,
    Dft: TwoAdicSubgroupDft<F> + Sync,
    InputMmcs: BinaryMmcs<F>,
    FriMmcs: BinaryMmcs<F>,
{
    /// Wraps `stock`, which was built with `fri` and whose trees compute `hash`.
    ///
    /// # Errors
    ///
    /// As for [`Prover::new`](super::super::Prover::new). [`Unsupported`](Error::Unsupported) for salted trees.
    pub fn new<M>(
        device: &Device,
        stock: StockPcs<F, EF, Dft, InputMmcs, FriMmcs>,
        fri: &FriParameters<M>,
        hash: impl Into<Hash>,
    ) -> Result<Self> {
        if InputMmcs::SALT_LEN + FriMmcs::SALT_LEN > 0 {
            return Err(Error::Unsupported("GpuPcs takes no salted trees; Prover and BatchProver do".into()));
        }
        Ok(Self { rules: probe::rules(&stock, fri, hash.into())?, stock, device: device.clone() })
    }

    /// `None` leaves the work to the stock scheme: there is no GPU, it failed, or it does not take these arguments.
    fn on_gpu<T>(&self, work: impl Fn(&mut Attempt) -> Result<T>) -> Option<T> {
        let if_on_gpu = |attempt: &mut Attempt| attempt.pipeline().is_on_gpu().then(|| work(attempt)).transpose();
        finish(&self.device, |device| Attempt::run(device, self.rules.spec, if_on_gpu)).ok()?
    }

    fn domain(&self, coset: Coset<F>) -> Result<Domain> {
        self.rules.spec.subgroup(coset.log_size() as u32)?.shifted(coset.shift().as_canonical_u64())
    }

    fn commit_to<C: FriChallenger<F, FriMmcs>>(
        &self,
        inputs: Inputs<F>,
    ) -> Result<(InputMmcs::Commitment, Data<F, InputMmcs>), FriProverError> {
        let on_gpu = self.on_gpu(|attempt| {
            let mut sources = Vec::new();
            for (domain, matrix) in &inputs {
                sources.push(match *domain {
                    Some(domain) => Source::Values(Trace::Rows(dense_rows(matrix)), self.domain(domain)?),
                    None => Source::Lde(upload_in(attempt.pipeline(), matrix, RowOrder::BitReversed)?),
                });
            }
            attempt.commit(&self.rules.input_trees, sources)
        });
        if let Some(commitment) = on_gpu {
            return Ok((
                Cap::of(commitment.cap()),
                GpuPcsData { inputs, on_gpu: Some(commitment), stock: OnceLock::new() },
            ));
        }
        let (cap, data) = self.commit_with_stock::<C>(inputs)?;
        Ok((cap, GpuPcsData { inputs: Vec::new(), on_gpu: None, stock: data.into() }))
    }

    fn commit_with_stock<C: FriChallenger<F, FriMmcs>>(
        &self,
        inputs: Inputs<F>,
    ) -> Result<(InputMmcs::Commitment, StockData<F, InputMmcs>), FriProverError> {
        let lde = |(domain, matrix)| match domain {
            Some(domain) => UnivariateStarkPcs::<EF, C>::get_quotient_ldes(&self.stock, [(domain, matrix)], 1),
            None => Ok(vec![matrix]),
        };
        let ldes = inputs.into_iter().map(lde).collect::<Result<Vec<_>, _>>()?;
        UnivariateStarkPcs::<EF, C>::commit_ldes(&self.stock, ldes.into_iter().flatten().collect())
    }

    fn stock_data<'a, C: FriChallenger<F, FriMmcs>>(
        &self,
        data: &'a Data<F, InputMmcs>,
    ) -> Result<&'a StockData<F, InputMmcs>, FriProverError> {
        get_or_make(&data.stock, || Ok(self.commit_with_stock::<C>(data.inputs.clone())?.1))
    }
}

type StockData<F, InputMmcs> = <InputMmcs as Mmcs<F>>::ProverData<RowMajorMatrix<F>>;
type Data<F, InputMmcs> = GpuPcsData<F, StockData<F, InputMmcs>>;

impl<F, EF, Dft, InputMmcs, FriMmcs, C> Pcs<EF, C> for GpuPcs<StockPcs<F, EF, Dft, InputMmcs, FriMmcs>>
where
    F: Element,
    EF: ExtensionField<F>,
    Dft: TwoAdicSubgroupDft<F> + Sync,
    InputMmcs: BinaryMmcs<F>,
    FriMmcs: BinaryMmcs<F>,
    C: FriChallenger<F, FriMmcs> + Clone,
{
    type Domain = Coset<F>;
    type Commitment = InputMmcs::Commitment;
    type ProverData = Data<F, InputMmcs>;
    type Proof = <StockPcs<F, EF, Dft, InputMmcs, FriMmcs> as Pcs<EF, C>>::Proof;
    type Error = <StockPcs<F, EF, Dft, InputMmcs, FriMmcs> as Pcs<EF, C>>::Error;
    type ProverError = FriProverError;

    fn natural_domain_for_degree(&self, degree: usize) -> Coset<F> {
        Pcs::<EF, C>::natural_domain_for_degree(&self.stock, degree)
    }

    fn commit(
        &self,
        evaluations: impl IntoIterator<Item = (Coset<F>, RowMajorMatrix<F>)>,
    ) -> Result<(Self::Commitment, Self::ProverData), FriProverError> {
        self.commit_to::<C>(evaluations.into_iter().map(|(domain, matrix)| (Some(domain), matrix)).collect())
    }

    fn open(
        &self,
        requests: Vec<OpeningRequest<'_, Self::ProverData, EF>>,
        challenger: &mut C,
    ) -> Result<(OpenedValues<EF>, Self::Proof), FriProverError> {
        let final_len = self.rules.fri.final_poly_len();
        let suits = |polynomials: &Polynomials| final_len == 1 || 1 << polynomials.log_len() > final_len;
        let ours = requests.iter().map(|OpeningRequest { prover_data, points }| {
            let commitment = prover_data.on_gpu.as_ref().filter(|it| it.polynomials().iter().all(suits))?;
            Some((commitment, points.clone()))
        });
        let opened = ours.collect::<Option<Vec<_>>>().and_then(|ours| {
            self.on_gpu(|attempt| {
                // A failed attempt must leave the challenger as it was.
                let mut challenger = challenger.clone();
                let evaluated = opening::evaluate(attempt, &ours)?;
                let values = evaluated.values();
                let proof = opening::prove(attempt, &self.rules, evaluated, &mut challenger, Absorb::plainly())?;
                Ok(((values, proof), challenger))
            })
        });
        if let Some((opened, advanced)) = opened {
            *challenger = advanced;
            return Ok(opened);
        }
        let stock =
            requests.into_iter().map(|request| Ok((self.stock_data::<C>(request.prover_data)?, request.points).into()));
        self.stock.open(stock.collect::<Result<_, FriProverError>>()?, challenger)
    }

    fn verify(
        &self,
        claims: Vec<CommitmentOpening<EF, Self::Commitment, Coset<F>>>,
        proof: &Self::Proof,
        challenger: &mut C,
    ) -> Result<(), Self::Error> {
        self.stock.verify(claims, proof, challenger)
    }
}

impl<F, EF, Dft, InputMmcs, FriMmcs, C> UnivariateStarkPcs<EF, C> for GpuPcs<StockPcs<F, EF, Dft, InputMmcs, FriMmcs>>
where
    F: Element,
    EF: ExtensionField<F>,
    Dft: TwoAdicSubgroupDft<F> + Sync,
    InputMmcs: BinaryMmcs<F>,
    FriMmcs: BinaryMmcs<F>,
    C: FriChallenger<F, FriMmcs> + Clone,
{
    type EvaluationsOnDomain<'a> = RowMajorMatrix<F>;

    const ZK: bool = false;

    fn log_max_trace_height(&self) -> usize {
        UnivariateStarkPcs::<EF, C>::log_max_trace_height(&self.stock)
    }

    fn log_min_trace_height(&self) -> usize {
        UnivariateStarkPcs::<EF, C>::log_min_trace_height(&self.stock)
    }

    /// The chunks' LDEs never reach the host, as they would by `get_quotient_ldes`.
    fn commit_quotient(
        &self,
        domain: Coset<F>,
        values: RowMajorMatrix<F>,
        count: usize,
    ) -> Result<(Self::Commitment, Self::ProverData), FriProverError> {
        Pcs::<EF, C>::commit(self, domain.split_domains(count).into_iter().zip(domain.split_evals(count, values)))
    }

    fn get_quotient_ldes(
        &self,
        chunks: impl IntoIterator<Item = (Coset<F>, RowMajorMatrix<F>)>,
        count: usize,
    ) -> Result<Vec<RowMajorMatrix<F>>, FriProverError> {
        let chunks: Vec<_> = chunks.into_iter().collect();
        let ldes = self.on_gpu(|attempt| {
            let pipeline = attempt.pipeline();
            let extend = |(domain, matrix): &(Coset<F>, _)| {
                let from = self.domain(*domain)?;
                let values = upload(pipeline, matrix)?;
                let lde =
                    pipeline.lde(values, from, self.rules.spec.lde_domain(from.log_size())?, RowOrder::BitReversed)?;
                download(pipeline, lde)
            };
            chunks.iter().map(extend).collect()
        });
        ldes.map_or_else(|| UnivariateStarkPcs::<EF, C>::get_quotient_ldes(&self.stock, chunks, count), Ok)
    }

    fn commit_ldes(
        &self,
        ldes: Vec<RowMajorMatrix<F>>,
    ) -> Result<(Self::Commitment, Self::ProverData), FriProverError> {
        self.commit_to::<C>(ldes.into_iter().map(|matrix| (None, matrix)).collect())
    }

    /// Only these rows come down, in natural order.
    fn get_evaluations_on_domain(&self, data: &Self::ProverData, index: usize, domain: Coset<F>) -> RowMajorMatrix<F> {
        let values = data.on_gpu.as_ref().and_then(|commitment| {
            self.on_gpu(|attempt| {
                let values =
                    attempt.values_on(&commitment.polynomials()[index], self.domain(domain)?, RowOrder::Natural)?;
                download(attempt.pipeline(), values)
            })
        });
        values.unwrap_or_else(|| {
            let data = self.stock_data::<C>(data).unwrap_or_else(|error| panic!("cannot commit on the CPU: {error}"));
            UnivariateStarkPcs::<EF, C>::get_evaluations_on_domain(&self.stock, data, index, domain)
                .to_row_major_matrix()
        })
    }

    fn build_periodic_lde_table(&self, columns: &[Vec<F>], trace: Coset<F>, quotient: Coset<F>) -> PeriodicLdeTable<F> {
        UnivariateStarkPcs::<EF, C>::build_periodic_lde_table(&self.stock, columns, trace, quotient)
    }
}

impl<F: TwoAdicField, StockData> fmt::Debug for GpuPcsData<F, StockData> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GpuPcsData").field("on_gpu", &self.on_gpu).finish_non_exhaustive()
    }
}
