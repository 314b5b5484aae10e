//! Verifying the openings of a tree over matrices of mixed heights.

use super::claim::{check_indices, check_leaves, check_one_each};
use super::climb::{Climb, Known};
use super::verify::reject_unless;
use super::{Proof, Verifier};
use crate::backend::MessageView;
use crate::types::error::require;
use crate::{Error, Result, Rows};

impl Verifier {
    /// Checks an opening of a tree from [`Device::commit_matrices`](crate::Device::commit_matrices).
    ///
    /// Give each matrix, in the order of the commitment, as its height and its opened rows: one for
    /// each index. Where a matrix is 2^k times shorter than the tallest, that is row `index >> k`.
    /// The heights are what the caller trusts, as the root is. A hash with no padding also needs [`Self::with_widths`].
    ///
    /// ```
    /// use hashgrove::{Device, Field, Hash, Rows, Scheme, Verifier};
    ///
    /// let hash = Hash::POSEIDON2_BABYBEAR_16;
    /// let words = (0..16).collect::<Vec<u32>>();
    /// let column = |range: std::ops::Range<usize>| Rows::row_major(Field::BabyBear, &words[range.clone()], range.len(), 1);
    /// let tree = Device::auto().commit_matrices(&hash, &[column(0..16), column(0..4)])?;
    ///
    /// let verifier = Verifier::with_cap(Scheme::plonky3(hash), &tree.cap(1)?, 16)?.with_widths(&[1, 1]);
    /// verifier.verify_matrices(&tree.open_to_cap(&[9], 1)?, &[9], &[(16, column(9..10)), (4, column(2..3))])?;
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Self::verify_data`]. Also [`Error::Invalid`] under the sealed scheme, if no matrix is as tall as the tree,
    /// or if a height is not the width of one of its levels. A matrix with fewer rows than the cap has nodes is refused
    /// too, since the cap does not cover it.
    pub fn verify_matrices(&self, proof: &Proof, indices: &[u64], matrices: &[(u64, Rows)]) -> Result<()> {
        self.scheme.check_unsealed("matrices of mixed heights")?;
        self.scheme.check_binds_indices()?;
        let geometry = self.geometry()?;
        let count = geometry.leaf_count;
        let levels = Climb::new(geometry, &self.anchor).levels();
        let mut groups = vec![Vec::new(); levels as usize + 1];
        for (i, (height, rows)) in matrices.iter().enumerate() {
            let Some(level) = geometry.level_of(*height).filter(|&level| level <= levels) else {
                return Err(Error::Invalid(format!(
                    "matrix {i} has {height} rows, but every height must be {count} / 2^k, rounded up, with k at most {levels}"
                )));
            };
            rows.0.check(self.scheme.node_hash())?;
            check_one_each(indices, rows.0.count, "messages or rows")?;
            groups[level as usize].push(rows.0.clone());
        }
        require!(!groups[0].is_empty(), "no matrix has {count} rows, though the tallest makes the leaves");
        self.check_widths(matrices)?;
        let climb = self.check_form(proof)?;
        check_indices(proof, indices)?;
        check_leaves(proof, indices, &self.hash_rows(&groups[0])?)?;
        let joining = (1..).zip(&groups[1..]).map(|(level, group)| self.joining(level, indices, group));
        climb.run(proof, &joining.collect::<Result<Vec<_>>>()?)
    }

    fn check_widths(&self, matrices: &[(u64, Rows)]) -> Result<()> {
        let Self { scheme, widths, .. } = self;
        let unit = scheme.width_unit();
        require!(
            widths.len() == matrices.len() || widths.is_empty() && scheme.hash().has_padding(),
            "the verifier has {} widths for {} matrices; give `with_widths` the width that you trust each to have, in {unit}",
            widths.len(),
            matrices.len()
        );
        for (i, (&trusted, (_, rows))) in widths.iter().zip(matrices).enumerate() {
            let width = scheme.width_of(rows.0.len);
            reject_unless!(width == trusted, "matrix {i} has a width of {trusted} {unit}, not {width}");
        }
        Ok(())
    }

    /// The digests of the opened rows of the matrices that join at `level`.
    fn joining(&self, level: u32, indices: &[u64], matrices: &[MessageView]) -> Result<Known> {
        if matrices.is_empty() {
            return Ok(Known::new());
        }
        let rows = indices.iter().map(|index| index.unbounded_shr(level));
        let mut known: Known = rows.zip(self.hash_rows(matrices)?).collect();
        known.sort_by_key(|&(row, _)| row);
        known.dedup();
        for pair in known.windows(2) {
            reject_unless!(pair[0].0 != pair[1].0, "row {} at level {level} is opened in two ways", pair[0].0);
        }
        Ok(known)
    }
}
