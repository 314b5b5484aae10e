//! The polynomial commitment scheme by itself, for a prover that evaluates its own constraints.

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use hashgrove::{Device, Domain, Hash, MemoryLease, Pipeline, Result, RowOrder};
use p3_challenger::CanObserve;
use p3_commit::{
    CommitmentOpening, ExtensionMmcs, Mmcs, OpenedValues, OpeningRequest, Pcs, PeriodicLdeTable, PolynomialSpace,
    UnivariateStarkPcs,
};
use p3_dft::TwoAdicSubgroupDft;
use p3_field::coset::TwoAdicMultiplicativeCoset as Coset;
use p3_field::{ExtensionField, TwoAdicField};
use p3_fri::{FriParameters, FriProverError, TwoAdicFriPcs};
use p3_matrix::Matrix;
use p3_matrix::dense::RowMajorMatrix;

use super::open::open;
use super::stock::{BinaryMmcs, Transcribes};
use super::{Columns, Committed, MemoryPlan, Scheme, probe};
use crate::element::{download, upload, upload_in};
use crate::{Element, get_or_make, lock, require};

type StockPcs<F, EF, Dft, InputMmcs, FriMmcs> = TwoAdicFriPcs<F, Dft, InputMmcs, ExtensionMmcs<F, EF, FriMmcs>>;

/// A `Pcs` that works on a device, around the `TwoAdicFriPcs` that it replaces. It has that one's commitments, proofs
/// and bytes, and leaves the verifying to it.
///
/// Extensions and trees stay on the device from `commit` to `open`. The challenger does the grinding, so wrap it in a
/// [`GpuChallenger`](crate::GpuChallenger) to move that too. Without a GPU the stock scheme does all the work. If the
/// GPU fails or runs out of memory, the stock scheme commits again and finishes, after a warning.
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
    scheme: Scheme,
    /// Lets the device keep the memory of the largest opening for the next.
    lease: Arc<Mutex<MemoryLease>>,
}

/// The prover data of a [`GpuPcs`]. It keeps what was committed to on the host, in case the device fails.
pub struct GpuPcsData<F: TwoAdicField, StockData> {
    inputs: Inputs<F>,
    on_gpu: Option<Committed>,
    stock: OnceLock<StockData>,
}

/// Matrices, each with the domain of its values. One without a domain is an extension already, in bit-reversed order.
type Inputs<F> = Vec<(Option<Coset<F>>, RowMajorMatrix<F>)>;

impl<F, EF, Dft, InputMmcs, FriMmcs> GpuPcs<StockPcs<F, EF, Dft, InputMmcs, FriMmcs>>
where
    F: Element + TwoAdicField,
    EF: ExtensionField<F>,
    Dft: TwoAdicSubgroupDft<F>,
    InputMmcs: BinaryMmcs<F>,
    FriMmcs: BinaryMmcs<F>,
{
    /// Wraps `stock`, which was built with `fri` and whose trees compute `hash`.
    ///
    /// # Errors
    ///
    /// As for [`Prover::new`](crate::Prover::new).
    pub fn new<M>(
        device: &Device,
        stock: StockPcs<F, EF, Dft, InputMmcs, FriMmcs>,
        fri: &FriParameters<M>,
        hash: impl Into<Hash>,
    ) -> Result<Self> {
        let (scheme, lease) = (probe::scheme(&stock, fri, hash.into())?, Arc::new(Mutex::new(device.lease_memory(0))));
        Ok(Self { stock, device: device.clone(), scheme, lease })
    }

    /// `None` leaves the work to the stock scheme: there is no GPU, it failed, or it does not take these arguments.
    fn on_gpu<T>(&self, work: impl Fn(&mut Pipeline) -> Result<T>) -> Option<T> {
        let job =
            |device: &Device| device.pipeline(|pipeline| pipeline.is_on_gpu().then(|| work(pipeline)).transpose());
        self.device.with_fallback(job).ok()?
    }

    fn domain(&self, coset: Coset<F>) -> Result<Domain> {
        self.scheme.subgroup(coset.log_size() as u32)?.shifted(coset.shift().as_canonical_u64())
    }

    fn columns(
        &self,
        pipeline: &mut Pipeline,
        domain: Option<Coset<F>>,
        matrix: &RowMajorMatrix<F>,
    ) -> Result<Columns> {
        let Some(domain) = domain else {
            let (height, least) = (matrix.height(), self.scheme.fri.blowup());
            require!(height.is_power_of_two() && height >= least, "no extension has {height} rows");
            return upload_in(pipeline, matrix, RowOrder::BitReversed)
                .map(|matrix| Columns::from_extension(&self.scheme, matrix));
        };
        let values = upload(pipeline, matrix)?;
        Columns::new(pipeline, &self.scheme, MemoryPlan::Fastest, values, self.domain(domain)?)
    }

    fn commit_to<C: Transcribes<F, FriMmcs>>(
        &self,
        inputs: Inputs<F>,
    ) -> Result<(InputMmcs::Commitment, Data<F, InputMmcs>), FriProverError> {
        let on_gpu = self.on_gpu(|pipeline| {
            require!(!inputs.is_empty(), "there is no matrix");
            let columns =
                inputs.iter().map(|(domain, matrix)| self.columns(pipeline, *domain, matrix)).collect::<Result<_>>()?;
            Committed::new(pipeline, &self.scheme, &self.scheme.input_trees, MemoryPlan::Fastest, columns)
        });
        if let Some(committed) = on_gpu {
            return Ok((
                InputMmcs::cap(&committed.cap),
                GpuPcsData { inputs, on_gpu: Some(committed), stock: OnceLock::new() },
            ));
        }
        let (cap, data) = self.commit_with_stock::<C>(inputs)?;
        Ok((cap, GpuPcsData { inputs: Vec::new(), on_gpu: None, stock: data.into() }))
    }

    fn commit_with_stock<C: Transcribes<F, FriMmcs>>(
        &self,
        inputs: Inputs<F>,
    ) -> Result<(InputMmcs::Commitment, StockData<F, InputMmcs>), FriProverError> {
        let extension = |(domain, matrix)| match domain {
            Some(domain) => UnivariateStarkPcs::<EF, C>::get_quotient_ldes(&self.stock, [(domain, matrix)], 1),
            None => Ok(vec![matrix]),
        };
        let extensions = inputs.into_iter().map(extension).collect::<Result<Vec<_>, _>>()?;
        UnivariateStarkPcs::<EF, C>::commit_ldes(&self.stock, extensions.into_iter().flatten().collect())
    }

    fn stock_data<'a, C: Transcribes<F, FriMmcs>>(
        &self,
        data: &'a Data<F, InputMmcs>,
    ) -> Result<&'a StockData<F, InputMmcs>, FriProverError> {
        get_or_make(&data.stock, || Ok(self.commit_with_stock::<C>(data.inputs.clone())?.1))
    }

    /// Twice the extensions leaves room for their inputs, their trees and FRI.
    fn keep_memory_for<'a>(&self, commitments: impl Iterator<Item = &'a Committed>) {
        let bytes = |columns: &Columns| {
            ((columns.width() * size_of::<F>() + 128) as u64) << (columns.log_len + self.scheme.log_blowup())
        };
        let (bytes, mut lease) =
            (2 * commitments.flat_map(|it| &it.columns).map(bytes).sum::<u64>(), lock(&self.lease));
        if bytes > lease.bytes() {
            *lease = self.device.lease_memory(bytes);
        }
    }
}

type StockData<F, InputMmcs> = <InputMmcs as Mmcs<F>>::ProverData<RowMajorMatrix<F>>;
type Data<F, InputMmcs> = GpuPcsData<F, StockData<F, InputMmcs>>;

impl<F, EF, Dft, InputMmcs, FriMmcs, C> Pcs<EF, C> for GpuPcs<StockPcs<F, EF, Dft, InputMmcs, FriMmcs>>
where
    F: Element + TwoAdicField,
    EF: ExtensionField<F>,
    Dft: TwoAdicSubgroupDft<F>,
    InputMmcs: BinaryMmcs<F>,
    FriMmcs: BinaryMmcs<F>,
    C: Transcribes<F, FriMmcs> + Clone,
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
        let final_len = self.scheme.fri.final_poly_len();
        let suits = |columns: &Columns| final_len == 1 || 1 << columns.log_len > final_len;
        let ours = requests.iter().map(|OpeningRequest { prover_data, points }| {
            let committed = prover_data
                .on_gpu
                .as_ref()
                .filter(|it| it.columns.len() == points.len() && it.columns.iter().all(suits));
            Some((committed?, points.clone()))
        });
        let opened = ours.collect::<Option<Vec<_>>>().filter(|ours| !ours.is_empty()).and_then(|ours| {
            self.keep_memory_for(ours.iter().map(|&(committed, _)| committed));
            self.on_gpu(|pipeline| {
                // A failed attempt must leave the challenger as it was.
                let mut challenger = challenger.clone();
                let opened = open::<F, EF, InputMmcs, FriMmcs, C>(
                    pipeline,
                    &self.scheme,
                    &ours,
                    &mut challenger,
                    CanObserve::observe,
                )?;
                Ok((opened, challenger))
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
    F: Element + TwoAdicField,
    EF: ExtensionField<F>,
    Dft: TwoAdicSubgroupDft<F>,
    InputMmcs: BinaryMmcs<F>,
    FriMmcs: BinaryMmcs<F>,
    C: Transcribes<F, FriMmcs> + Clone,
{
    type EvaluationsOnDomain<'a> = RowMajorMatrix<F>;

    const ZK: bool = false;

    fn log_max_trace_height(&self) -> usize {
        UnivariateStarkPcs::<EF, C>::log_max_trace_height(&self.stock)
    }

    fn log_min_trace_height(&self) -> usize {
        UnivariateStarkPcs::<EF, C>::log_min_trace_height(&self.stock)
    }

    /// The chunks' extensions never reach the host, as they would by `get_quotient_ldes`.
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
        let extensions = self.on_gpu(|pipeline| {
            let extend = |(domain, matrix): &(Coset<F>, _)| {
                let columns = self.columns(pipeline, Some(*domain), matrix)?;
                download(pipeline, columns.extension().expect("that plan extends").clone())
            };
            chunks.iter().map(extend).collect()
        });
        extensions.map_or_else(|| UnivariateStarkPcs::<EF, C>::get_quotient_ldes(&self.stock, chunks, count), Ok)
    }

    fn commit_ldes(
        &self,
        extensions: Vec<RowMajorMatrix<F>>,
    ) -> Result<(Self::Commitment, Self::ProverData), FriProverError> {
        self.commit_to::<C>(extensions.into_iter().map(|matrix| (None, matrix)).collect())
    }

    /// Only these rows come down, in natural order.
    fn get_evaluations_on_domain(&self, data: &Self::ProverData, index: usize, domain: Coset<F>) -> RowMajorMatrix<F> {
        let values = data.on_gpu.as_ref().and_then(|committed| {
            self.on_gpu(|pipeline| {
                let (columns, on) = (&committed.columns[index], self.domain(domain)?);
                let prefix =
                    columns.extension().filter(|all| on.shift() == self.scheme.shift && on.size() <= all.height());
                let values = match prefix {
                    Some(all) => pipeline.rearrange(all.slice(0..on.size())?, all.layout().order(RowOrder::Natural))?,
                    None => columns.values_on(pipeline, &self.scheme, on, RowOrder::Natural)?,
                };
                download(pipeline, values)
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
