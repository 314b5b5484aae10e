//! The commitment to the preprocessed columns, which all proofs of one prover share.

use hashgrove::stark::{self, Attempt, Commitment, Source, blank_rows};
use hashgrove::{Error, Result};
use rand::Rng;

use super::Config;
use super::air::CompiledAir;
use super::convert::element::{dense_rows, random_matrix};
use super::engine::Engine;
use super::p3::air::BaseAir;
use super::p3::matrix::Matrix;
use super::p3::matrix::dense::RowMajorMatrix;
use super::p3::uni_stark::{Com, Val};
use super::table::Table;
use crate::require;

/// What it takes to repeat the stock set-up's commitment.
pub struct Preprocessed<SC: Config> {
    /// That commitment, if the user has given it.
    stock_cap: Option<Com<SC>>,
    /// For salted trees, the salts of each table that has such columns.
    salts: Vec<RowMajorMatrix<Val<SC>>>,
}

impl<SC: Config> Preprocessed<SC> {
    /// `rng` is in the state that the generator of the input trees had at the set-up.
    pub fn new(
        engine: &Engine<SC>,
        airs: &[CompiledAir],
        stock_cap: Option<Com<SC>>,
        mut rng: Option<&mut dyn Rng>,
    ) -> Result<Self> {
        let rules = &engine.rules;
        let salt_len = rules.input_trees.salt_len;
        let mut salts = Vec::new();
        for height in airs.iter().filter_map(|air| air.preprocessed_height).filter(|_| salt_len > 0) {
            let rng = rng.as_deref_mut().ok_or_else(|| Error::Invalid(NEEDS_SALTS.into()))?;
            salts.push(random_matrix(rng, height << rules.log_padding() << rules.spec.log_blowup, salt_len));
        }
        Ok(Self { stock_cap, salts })
    }

    /// The commitment for a proof of these tables, if any has such columns.
    pub fn of_proof(
        &self,
        engine: &Engine<SC>,
        attempt: &mut Attempt,
        airs: &[impl BaseAir<Val<SC>>],
        tables: &[Table<Val<SC>>],
    ) -> Result<Option<Commitment>> {
        let with_columns: Vec<_> = tables.iter().filter(|table| table.air.preprocessed_height.is_some()).collect();
        let Some(first) = with_columns.first() else { return Ok(None) };
        if !first.is_warm_up {
            return attempt.shared_commitment(|attempt| self.commit(engine, attempt, airs)).map(Some);
        }
        let field = attempt.spec().field();
        let blank = |table: &&Table<_>| blank_rows(field, 1 << table.log_height, table.air.layout.preprocessed_width);
        let sources = with_columns.iter().map(blank).map(|rows| Source::Trace(stark::Trace::Rows(rows)));
        engine.commit(attempt, sources.collect()).map(Some)
    }

    /// Commits to the columns of those `airs` that have some.
    pub fn commit(
        &self,
        engine: &Engine<SC>,
        attempt: &mut Attempt,
        airs: &[impl BaseAir<Val<SC>>],
    ) -> Result<Commitment> {
        let matrices = airs.iter().filter_map(BaseAir::preprocessed_trace).filter(|matrix| matrix.width > 0);
        // The columns are public, so a hiding proof has zeros where it puts random rows into a trace.
        let padded = |matrix: RowMajorMatrix<_>| match engine.rules.log_padding() {
            0 => matrix,
            _ => RowMajorMatrix::new(matrix.with_zero_cols(matrix.width()).values, matrix.width()),
        };
        let matrices: Vec<_> = matrices.map(padded).collect();
        let sources = matrices.iter().map(|matrix| Source::Trace(stark::Trace::Rows(dense_rows(matrix))));
        let salts: Vec<_> = self.salts.iter().map(dense_rows).collect();
        let ours = attempt.commit_with_salts(&engine.rules.input_trees, sources.collect(), &salts)?;

        let is_same = self.stock_cap.as_ref().is_none_or(|theirs| *theirs == Engine::<SC>::cap(&ours));
        let or_salts = if salts.is_empty() { "" } else { ", or its salts came from a generator in another state" };
        require!(
            is_same || attempt.is_dry_run(),
            "the prover data has other preprocessed columns than the AIRs{or_salts}"
        );
        Ok(ours)
    }
}

const NEEDS_SALTS: &str = "the preprocessed columns are in a salted tree, whose salts only the set-up knows; give its data and \
                           its generator to GpuConfig::salted_prover or GpuConfig::salted_batch_prover";
