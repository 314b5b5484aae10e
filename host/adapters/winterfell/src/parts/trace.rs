//! The commitments to the execution trace.

use std::fmt;

use winter_air::PartitionOptions;
use winter_air::proof::Queries;
use winter_prover::math::FieldElement;
use winter_prover::matrix::ColMatrix;
use winter_prover::{EvaluationFrame, StarkDomain, TraceInfo, TraceLde, TracePolyTable};

use super::lde::Lde;
use super::opening::Committed;
use crate::{GpuHasher, GpuTree};

/// Replaces `DefaultTraceLde`. The extension is computed and kept on the host, where the constraints read it. Its rows
/// are hashed on the device.
pub struct GpuTraceLde<E: FieldElement, H> {
    main: Committed<Lde<E::BaseField, H>>,
    aux: Option<Committed<Lde<E, H>>>,
    info: TraceInfo,
    blowup: usize,
    partitions: PartitionOptions,
}

impl<E: FieldElement, H: GpuHasher<BaseField = E::BaseField>> GpuTraceLde<E, H> {
    /// Extends the main segment and commits to it. This is the body of `Prover::new_trace_lde`.
    ///
    /// ```
    /// use hashgrove_winterfell::GpuTraceLde;
    /// use winter_prover::crypto::{MerkleTree, hashers::Rp64_256};
    /// use winter_prover::math::{StarkField, fft, fields::f64::BaseElement as F};
    /// use winter_prover::{DefaultTraceLde, StarkDomain, TraceInfo, TraceLde, matrix::ColMatrix};
    ///
    /// let info = TraceInfo::new(1, 8);
    /// let trace = ColMatrix::new(vec![(0..8).map(F::new).collect()]);
    /// let domain = StarkDomain::from_twiddles(fft::get_twiddles(8), 4, F::GENERATOR);
    /// let (ours, _) = GpuTraceLde::<F, Rp64_256>::new(&info, &trace, &domain, Default::default());
    /// let (stock, _) = DefaultTraceLde::<F, Rp64_256, MerkleTree<_>>::new(&info, &trace, &domain, Default::default());
    /// assert_eq!(ours.get_main_trace_commitment(), stock.get_main_trace_commitment());
    /// ```
    ///
    /// # Panics
    ///
    /// Where `DefaultTraceLde::new` does, and if the commitment fails on the CPU too, for lack of memory.
    pub fn new(
        info: &TraceInfo,
        main_trace: &ColMatrix<E::BaseField>,
        domain: &StarkDomain<E::BaseField>,
        partitions: PartitionOptions,
    ) -> (Self, TracePolyTable<E>) {
        let polys = main_trace.interpolate_columns();
        let main = Committed::new(Lde::new(&polys, domain, partitions));
        let lde = Self { main, aux: None, info: info.clone(), blowup: domain.trace_to_lde_blowup(), partitions };
        (lde, TracePolyTable::new(polys))
    }

    fn read_frame<F>(&self, lde: &Lde<F, H>, step: usize, frame: &mut EvaluationFrame<F>)
    where
        F: FieldElement<BaseField = E::BaseField>,
    {
        lde.read_row(step, frame.current_mut());
        lde.read_row((step + self.blowup) % (self.info.length() * self.blowup), frame.next_mut());
    }
}

impl<E: FieldElement, H: GpuHasher<BaseField = E::BaseField>> TraceLde<E> for GpuTraceLde<E, H> {
    type HashFn = H;
    type VC = GpuTree<H>;

    fn get_main_trace_commitment(&self) -> H::Digest {
        self.main.root()
    }

    fn set_aux_trace(&mut self, trace: &ColMatrix<E>, domain: &StarkDomain<E::BaseField>) -> (ColMatrix<E>, H::Digest) {
        assert!(self.info.is_multi_segment(), "the trace has no auxiliary segment");
        assert!(self.aux.is_none(), "the auxiliary segment has been set already");
        let rows = trace.num_rows();
        let main_rows = self.info.length();
        assert!(rows == main_rows, "the auxiliary segment has {rows} rows, but the main one has {main_rows}");
        let polys = trace.interpolate_columns();
        let root = self.aux.insert(Committed::new(Lde::new(&polys, domain, self.partitions))).root();
        (polys, root)
    }

    fn read_main_trace_frame_into(&self, step: usize, frame: &mut EvaluationFrame<E::BaseField>) {
        self.read_frame(&self.main.leaves, step, frame);
    }

    fn read_aux_trace_frame_into(&self, step: usize, frame: &mut EvaluationFrame<E>) {
        self.read_frame(&self.aux.as_ref().expect("the auxiliary segment has not been set").leaves, step, frame);
    }

    fn query(&self, positions: &[usize]) -> Vec<Queries> {
        std::iter::once(self.main.query(positions)).chain(self.aux.iter().map(|aux| aux.query(positions))).collect()
    }

    fn trace_len(&self) -> usize {
        self.main.leaf_count()
    }

    fn blowup(&self) -> usize {
        self.blowup
    }

    fn trace_info(&self) -> &TraceInfo {
        &self.info
    }
}

impl<E: FieldElement, H: GpuHasher<BaseField = E::BaseField>> fmt::Debug for GpuTraceLde<E, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GpuTraceLde")
            .field("info", &self.info)
            .field("main_root", &self.main.root())
            .finish_non_exhaustive()
    }
}
