//! Finding the memory that work takes by running it on a card that only counts.

use std::sync::OnceLock;

use super::pipeline::Pipeline;
use super::{Choice, Device};
use crate::Result;
use crate::backend::{Footprint, Gpu};

impl Device {
    /// Runs `work` through the CUDA back end's planning, with no card, and gives its footprint.
    ///
    /// Launches and uploads do nothing, downloads give zeros, and no search finds a nonce. The pipeline's device is a new
    /// one, on which other jobs count too. It plans for this device's card once started, and otherwise for an
    /// H100. Matrices and trees of any card or dry run may be inputs, and are not counted.
    pub(crate) fn dry_run<T>(&self, work: impl FnOnce(&mut Pipeline<'_>) -> Result<T>) -> Result<(T, Footprint)> {
        let (output, recorder) = self.dry()?.pipeline(|pipeline| {
            let recorder = pipeline.job().expect("a dry device has a card").record()?;
            Ok((work(pipeline)?, recorder))
        })?;
        Ok((output, recorder.finish()))
    }

    fn dry(&self) -> Result<Self> {
        let gpu = Gpu::dry_like(self.running_gpu())?;
        let mut device = Self::new(Choice::Cuda(0), OnceLock::from(Ok(gpu)));
        device.cancellation = self.cancellation.clone();
        device.keep_memory(u64::MAX);
        Ok(device)
    }

    /// Whether this is the device of a [dry run](Self::dry_run).
    pub(crate) fn is_dry_run(&self) -> bool {
        self.running_gpu().is_some_and(Gpu::is_dry)
    }

    /// As [`Self::pipeline`], for work whose dry run gave `footprint`.
    ///
    /// Its allocations share one block, so under a lease of [`Footprint::kept_bytes`] it needs nothing of the driver
    /// after the first time. Afterwards the cached tables count against the leases too.
    pub(crate) fn pipeline_in<T>(
        &self,
        footprint: &Footprint,
        work: impl FnOnce(&mut Pipeline<'_>) -> Result<T>,
    ) -> Result<T> {
        let result = self.pipeline(|pipeline| {
            if let Some(job) = pipeline.job() {
                job.follow(footprint)?;
            }
            work(pipeline)
        });
        self.trim_to_leases();
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::air::{Fractions, Graph, Program, Row};
    use crate::{
        Domain, Encoding, Error, Extension, Field, Hash, Layout, Major, Matrix, Opening, RowOrder, Rows, Search, Tree,
    };

    const FIELD: Field = Field::BabyBear;
    const EXTENSION: Extension = Extension::BabyBear4;
    const POINT: [u64; 4] = [1, 2, 3, 4];

    /// The steps of a STARK proof, with the lifetimes that a prover gives their memory.
    struct Proof {
        hash: Hash,
        log_height: u32,
        width: usize,
        major: Major,
        band_width: Option<usize>,
        program: Program,
        fractions: Fractions,
    }

    impl Proof {
        fn new(hash: Hash, log_height: u32, width: usize) -> Self {
            let mut constraints = Graph::new(EXTENSION);
            let cell = constraints.cell(0, width - 1, Row::Next);
            constraints.assert_zero(cell);
            let mut lookups = Graph::new(EXTENSION);
            let fraction = [lookups.cell(0, 0, Row::Current), lookups.constant(1)];
            Self {
                hash,
                log_height,
                width,
                major: Major::Row,
                band_width: None,
                program: constraints.compile().unwrap(),
                fractions: lookups.compile_fractions(&[vec![fraction]]).unwrap(),
            }
        }

        /// Calls `after` at the end of each kind of step. Without `words` the trace is blank.
        fn run(
            &self,
            pipeline: &mut Pipeline,
            words: Option<&[u32]>,
            queries: &[usize],
            after: &mut dyn FnMut(&Device),
        ) -> Result<()> {
            let height = 1 << self.log_height;
            let rows = match (words, self.major) {
                (None, major) => Rows::blank(FIELD, height, self.width, major),
                (Some(words), Major::Row) => Rows::row_major(FIELD, words, height, self.width),
                (Some(words), Major::Column) => Rows::column_major(FIELD, words, height, self.width),
            };
            let layout = Layout::default().encoding(Encoding::Montgomery);
            let from = Domain::plonky3(FIELD, self.log_height)?;
            let mut on = Domain::plonky3(FIELD, self.log_height + 1)?.shifted(31)?;
            let (trace, tree) = pipeline.commit_lde_in_bands(&self.hash, rows, layout, [from, on], self.band_width)?;
            let mut trees = vec![pipeline.wait(tree)?];
            trees[0].cap(0)?;
            after(pipeline.device());

            let (sums, total) = pipeline.running_sum(&self.fractions, &[&trace.slice(0..height)?], &[])?;
            pipeline.wait(total)?;
            let sums = pipeline.lde(sums, from, on, RowOrder::BitReversed)?;
            trees.push(self.commit(pipeline, &sums)?);
            after(pipeline.device());

            let quotient = pipeline.quotient(&self.program, from, on, &[&trace], &[], &POINT)?;
            let chunk = pipeline.rearrange(quotient.slice(0..height)?, layout)?;
            drop(quotient);
            let chunk = pipeline.lde(chunk, from, on, RowOrder::BitReversed)?;
            trees.push(self.commit(pipeline, &chunk)?);
            after(pipeline.device());

            let mut matrices = vec![trace, sums, chunk];
            let values = pipeline.evaluate_at(&Vec::from_iter(&matrices), on, EXTENSION, &POINT)?;
            let values = pipeline.wait(values)?;
            let openings: Vec<_> = matrices
                .iter()
                .zip(&values)
                .map(|(matrix, values)| Opening::new(matrix, values).at(&POINT, values, &POINT))
                .collect();
            let mut column = pipeline.reduce_openings(&openings, on, EXTENSION)?;
            after(pipeline.device());

            while on.log_size() > 2 {
                let pairs = column.reshape(8)?;
                trees.push(self.commit(pipeline, &pairs)?);
                matrices.push(pairs);
                column = pipeline.fold(&column, on, EXTENSION, 1, &POINT, None)?;
                on = Domain::plonky3(FIELD, on.log_size() - 1)?;
            }
            pipeline.download(&column, &mut [0; 64])?;
            after(pipeline.device());

            let grinding = Search::permutation(Hash::POSEIDON2_BABYBEAR_16, &[1; 16], 3, 7, 2);
            pipeline.device().find_lowest(grinding.nonces(0..if pipeline.is_dry_run() { 1 } else { 100 }))?;
            after(pipeline.device());

            let rows: Vec<_> = matrices.iter().map(|matrix| (matrix, queries)).collect();
            let nodes: Vec<_> = trees.iter().map(|tree| (tree, &[(0, 1)][..])).collect();
            let answer = pipeline.gather(&rows, &nodes)?;
            pipeline.wait(answer).map(drop)
        }

        fn commit(&self, pipeline: &mut Pipeline, matrix: &Matrix) -> Result<Tree> {
            let tree = pipeline.commit(&self.hash, &[matrix.rows()])?;
            pipeline.wait(tree)
        }

        fn blank(&self, pipeline: &mut Pipeline) -> Result<()> {
            self.run(pipeline, None, &[1], &mut |_| {})
        }

        fn footprint(&self, device: &Device) -> Footprint {
            device.dry_run(|pipeline| self.blank(pipeline)).unwrap().1
        }
    }

    /// How many blocks have come from the driver, and the bytes that are held.
    fn blocks(device: &Device) -> (usize, usize) {
        device.running_gpu().unwrap().blocks()
    }

    /// A card with the pool of a real one, on which proofs of any size take no time.
    fn counting_card() -> Device {
        Device::new(Choice::Cuda(0), OnceLock::from(Gpu::dry_like(None)))
    }

    fn shapes() -> [Proof; 5] {
        let hash = Hash::POSEIDON2_BABYBEAR_16;
        let banded = Proof { band_width: Some(384), ..Proof::new(hash.clone(), 16, 2633) };
        let by_columns = Proof { major: Major::Column, ..Proof::new(Hash::BLAKE3, 20, 30) };
        [
            banded,
            by_columns,
            Proof::new(hash.clone(), 22, 2),
            Proof::new(hash.clone(), 18, 300),
            Proof::new(hash, 26, 20),
        ]
    }

    #[test]
    fn a_dry_run_of_any_height_starts_no_driver_and_leaves_no_trace() {
        for device in [Device::cpu(), Device::auto()] {
            let proof = Proof::new(Hash::SHA256, 26, 1000);
            let lde_bytes = 2 * (4000 << 26);
            assert!((lde_bytes..2 * lde_bytes).contains(&proof.footprint(&device).peak()));
            assert!(device.running_gpu().is_none() && !device.is_dry_run());
            assert_eq!((device.take_peak_memory(), device.stats().gpu_jobs), (0, 0));
        }
    }

    #[test]
    fn a_dry_run_gives_zeros_and_takes_the_matrices_of_another_uncounted() {
        let device = Device::cpu();
        let upload = |pipeline: &mut Pipeline| {
            pipeline.upload(Rows::row_major(FIELD, &[u32::MAX; 1 << 17], 1 << 17, 1), Layout::default())
        };
        let (matrix, footprint) = device.dry_run(upload).unwrap();
        assert_eq!(footprint.peak(), 4 << 17);
        let mut bytes = vec![1; 4 << 17];
        let ((), footprint) = device.dry_run(|pipeline| pipeline.download(&matrix, &mut bytes)).unwrap();
        assert!(footprint.peak() == 0 && bytes.iter().all(|&byte| byte == 0));
        let cancelled = device.cancelled_by(std::sync::Arc::new(true.into()));
        assert!(matches!(cancelled.dry_run(upload), Err(Error::Cancelled)));
    }

    #[test]
    fn under_a_lease_of_about_its_peak_a_proof_allocates_only_the_first_time() {
        for proof in shapes() {
            let device = counting_card();
            let footprint = proof.footprint(&device);
            let case = format!(
                "2^{} by {}: {} of {}",
                proof.log_height,
                proof.width,
                footprint.kept_bytes(),
                footprint.peak()
            );
            assert!(footprint.kept_bytes() <= footprint.peak() + footprint.peak() / 50, "{case}");
            let lease = device.lease_memory(footprint.kept_bytes());
            let prove = || {
                device.pipeline_in(&footprint, |pipeline| proof.blank(pipeline)).unwrap();
                blocks(&device)
            };
            let first = prove();
            assert_eq!([prove(), prove()], [first; 2], "{case}");
            assert!(first.1 as u64 <= lease.bytes(), "{case}");
            drop(lease);
            assert_eq!(blocks(&device).1, 0, "{case}");
        }
    }

    #[test]
    fn mixed_heights_grow_nothing_and_a_result_pins_no_workspace() {
        let device = counting_card();
        let proofs = [20, 12, 19, 16, 18].map(|log_height| Proof::new(Hash::BLAKE3, log_height, 50));
        let footprints = proofs.each_ref().map(|proof| proof.footprint(&device));
        let lease = device.lease_memory(footprints[0].kept_bytes());
        for i in (0..40).map(|i| i * i / 3 % proofs.len()) {
            device.pipeline_in(&footprints[i], |pipeline| proofs[i].blank(pipeline)).unwrap();
            assert!(blocks(&device).1 as u64 <= lease.bytes());
        }
        let work = |pipeline: &mut Pipeline| {
            proofs[1].blank(pipeline)?;
            pipeline.zeros(FIELD, 128, 1, Layout::default())
        };
        let result = device.pipeline_in(&device.dry_run(work).unwrap().1, work).unwrap();
        drop(lease);
        assert_eq!(blocks(&device).1, 4 * result.height());
    }

    #[test]
    fn work_fits_under_a_limit_of_exactly_its_peak() {
        for proof in shapes() {
            let device = counting_card();
            let footprint = proof.footprint(&device);
            let _lease = device.lease_memory(footprint.kept_bytes());
            let prove = || device.pipeline_in(&footprint, |pipeline| proof.blank(pipeline));
            // The first proof leaves a workspace and tables behind.
            prove().unwrap();
            device.limit_memory(footprint.peak());
            prove().and_then(|()| prove()).unwrap();
            device.limit_memory(footprint.peak() / 2);
            assert!(device.has_memory_limit() && matches!(prove(), Err(Error::OutOfMemory { .. })));
        }
    }

    #[cfg(feature = "cuda")]
    mod on_a_card {
        use super::*;

        fn card() -> Device {
            Device::cuda(0).expect("this test needs a GPU, or `scripts/with-mock`")
        }

        #[test]
        fn the_dry_run_has_the_real_peak_in_every_step() {
            let banded = Proof { band_width: Some(16), ..Proof::new(Hash::POSEIDON2_BABYBEAR_16, 6, 40) };
            let by_columns = Proof { major: Major::Column, ..Proof::new(Hash::SHA256, 8, 3) };
            // The last two have a block that is not rounded, and rows that go to tiles or to the host.
            for proof in [banded, by_columns, Proof::new(Hash::BLAKE3, 4, 20_001), Proof::new(Hash::SHA1, 1, 100_000)] {
                let device = card();
                let words = Vec::from_iter(0..(proof.width as u32) << proof.log_height);
                let mut real = Vec::new();
                let mut dry = Vec::new();
                let peaks = |pipeline: &mut Pipeline, words, peaks: &mut Vec<u64>| {
                    proof.run(pipeline, words, &[1], &mut |device| peaks.push(device.take_peak_memory()))
                };
                device.pipeline(|pipeline| peaks(pipeline, Some(&words), &mut real)).unwrap();
                device.dry_run(|pipeline| peaks(pipeline, None, &mut dry)).unwrap();
                assert_eq!(real, dry, "{}", proof.hash);

                let footprint = proof.footprint(&device);
                device.release_memory();
                device.take_peak_memory();
                device
                    .pipeline_in(&footprint, |pipeline| proof.run(pipeline, Some(&words), &[1], &mut |_| {}))
                    .unwrap();
                assert_eq!(device.take_peak_memory(), footprint.peak(), "{}, in a workspace", proof.hash);
            }
        }

        /// The mock runs each kernel as late as it may, so an upload that overtook the last use of its part would show.
        #[test]
        fn parts_of_a_workspace_are_reused_in_stream_order_even_by_work_that_strays() {
            let words = Vec::from_iter(0..300_000u32);
            let roots = |pipeline: &mut Pipeline, heights: &[usize]| {
                let mut trees = Vec::new();
                for (i, &height) in heights.iter().enumerate() {
                    let matrix =
                        pipeline.upload(Rows::row_major(FIELD, &words[i..], height, 1000), Layout::default())?;
                    trees.push(pipeline.commit(Hash::BLAKE3, &[matrix.rows()])?);
                }
                Ok(Vec::from_iter(pipeline.wait_all(trees)?.iter().map(Tree::root)))
            };
            let device = card();
            let planned = [200, 100, 70, 130];
            let (_, footprint) = device.dry_run(|pipeline| roots(pipeline, &planned)).unwrap();
            for heights in [&planned[..], &[70, 290, 100, 100, 200]] {
                let expected = Device::cpu().pipeline(|pipeline| roots(pipeline, heights)).unwrap();
                assert_eq!(device.pipeline_in(&footprint, |pipeline| roots(pipeline, heights)).unwrap(), expected);
            }
        }
    }
}
