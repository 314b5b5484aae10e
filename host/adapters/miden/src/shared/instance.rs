//! What a proof is about, apart from its traces, and the parts of the transcript that depend only on that.

use hashgrove::{Digest, Error, Result};
use p3_challenger::CanObserve;
use p3_field::{Field, PrimeCharacteristicRing, TwoAdicField};
use p3_matrix::Matrix;

use super::air::{LiftedAir, MultiAir};
use super::config::Config;
use super::table::Table;
use super::transcript::Transcript;
use super::{Felt, QuadFelt, Statement};

pub struct Instance<'a, MA: MultiAir<Felt, QuadFelt>> {
    pub config: &'a Config,
    pub statement: &'a Statement<MA>,
    /// These two lists are in the order of the statement's AIRs.
    pub tables: &'a [Table],
    pub log_heights: Vec<u8>,
    /// The tables in the proof's order, which is by height and then by index.
    pub order: Vec<usize>,
}

impl<'a, MA: MultiAir<Felt, QuadFelt>> Instance<'a, MA> {
    pub fn new(
        config: &'a Config,
        statement: &'a Statement<MA>,
        tables: &'a [Table],
        heights: &[usize],
    ) -> Result<Self> {
        let invalid = |message| Err(Error::Invalid(message));
        if heights.len() != tables.len() || statement.airs().len() != tables.len() {
            return invalid(format!("the prover has {} tables, but the proof has {}", tables.len(), heights.len()));
        }
        let log_blowup = u32::from(config.params.log_blowup());
        let most_rows = 1 << (Felt::TWO_ADICITY as u32).saturating_sub(log_blowup);
        for (index, ((table, air), &height)) in tables.iter().zip(statement.airs()).zip(heights).enumerate() {
            let fewest_rows = table.periodic.as_ref().map_or(2, |period| period.height().max(2));
            let fixed_rows = table.preprocessed.as_ref().map_or(height, Matrix::height);
            if !table.has_layout(air.air_layout()) {
                return invalid(format!("table {index} has other columns than the AIR that the prover was made for"));
            } else if !height.is_power_of_two() || !(fewest_rows..=most_rows).contains(&height) {
                return invalid(format!(
                    "table {index} has {height} rows, which is not a power of two from {fewest_rows} to {most_rows}"
                ));
            } else if height != fixed_rows {
                return invalid(format!("table {index} has {height} rows, but its preprocessed columns {fixed_rows}"));
            } else if table.log_degree > log_blowup {
                return invalid(format!("the degree of table {index} needs a blowup of 2^{}", table.log_degree));
            }
        }
        let mut order = Vec::from_iter(0..tables.len());
        order.sort_by_key(|&index| heights[index]);
        let log_heights = heights.iter().map(|height| height.ilog2() as u8).collect();
        Ok(Self { config, statement, tables, log_heights, order })
    }

    pub fn log_height(&self, table: usize) -> u32 {
        self.log_heights[table].into()
    }

    pub fn log_tallest(&self) -> u32 {
        self.log_heights.iter().copied().max().unwrap_or(0).into()
    }

    /// The quotient is committed to as `2^log_chunks` chunks.
    pub fn log_chunks(&self) -> u32 {
        self.tables.iter().map(|table| table.log_degree).max().unwrap_or(0)
    }

    /// The transcript before its first message.
    pub fn transcript(&self, preprocessed_root: Option<&Digest>) -> Result<Transcript> {
        let mut transcript = Transcript::new(self.config)?;
        if let Some(root) = preprocessed_root {
            transcript.observe_root(root);
        }
        self.statement.observe(&mut transcript, &self.log_heights);
        transcript.observe(Felt::from_usize(self.tables.len()));
        for &log_height in &self.log_heights {
            transcript.observe(Felt::from_u8(log_height));
        }
        Ok(transcript)
    }

    /// The challenges of the auxiliary columns. Each table takes as many of the first as it needs.
    pub fn sample_challenges(&self, transcript: &mut Transcript) -> Vec<QuadFelt> {
        let count = self.tables.iter().map(|table| table.layout.num_permutation_challenges).max().unwrap_or(0);
        (0..count).map(|_| transcript.sample()).collect()
    }

    /// The point that every column is opened at. It is not zero, and lies on neither the trace's domain nor the LDE's.
    pub fn sample_point(&self, transcript: &mut Transcript) -> Result<QuadFelt> {
        let lde = self.config.spec()?.lde_domain(self.log_tallest())?;
        let over_shift = Felt::new_unchecked(lde.shift()).inverse();
        loop {
            let point = transcript.sample();
            let is_on_trace = point.exp_power_of_2(self.log_tallest() as usize).is_one();
            let is_on_lde = (point * over_shift).exp_power_of_2(lde.log_size() as usize).is_one();
            if !point.is_zero() && !is_on_trace && !is_on_lde {
                return Ok(point);
            }
        }
    }
}

/// `base^(count - 1)` down to 1, which are the weights of Horner's rule.
pub fn falling_powers(base: QuadFelt, count: usize) -> Vec<QuadFelt> {
    let mut powers = base.powers().collect_n(count);
    powers.reverse();
    powers
}
