//! Answering queries: rows of matrices and nodes of trees, in one copy.

use crate::backend::{Memory, Pieces, View};
use crate::types::error::require;
use crate::{Digest, Major, Matrix, Pending, Pipeline, Result, Tree};

/// What [`Pipeline::gather`] read. Everything is in the order that it was asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gathered {
    /// For each matrix, the chosen rows back to back, as canonical numbers.
    pub rows: Vec<Vec<u64>>,
    /// For each tree, the chosen nodes.
    pub nodes: Vec<Vec<Digest>>,
}

impl<'p> Pipeline<'p> {
    /// Reads rows of any matrices and nodes of any trees, with one launch and one copy to the host.
    ///
    /// A row is named by its stored position, which is also its leaf in [`Self::commit`]. A node is named by its
    /// level and index, as in [`Tree::nodes`]. Both may come in any order and repeat.
    ///
    /// ```
    /// use hashgrove::{Device, Field, Hash, Layout, Rows};
    ///
    /// let rows = Rows::row_major(Field::BabyBear, &[1u32, 2, 3, 4, 5, 6, 7, 8], 4, 2);
    /// let (tree, answer) = Device::auto().pipeline(|pipeline| {
    ///     let matrix = pipeline.upload(rows, Layout::default())?;
    ///     let tree = pipeline.commit(Hash::BLAKE3, &[matrix.rows()])?;
    ///     let tree = pipeline.wait(tree)?;
    ///     let answer = pipeline.gather(&[(&matrix, &[2])], &[(&tree, &[(0, 3), (1, 0)])])?;
    ///     Ok((tree, pipeline.wait(answer)?))
    /// })?;
    /// assert_eq!(answer.rows[0], [5, 6]);
    /// assert_eq!(answer.nodes[0], tree.open(&[2])?.nodes());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) for a row or a node that does not exist, or that is on another GPU. See also
    /// [when errors appear](Pipeline#when-errors-appear).
    pub fn gather(
        &mut self,
        rows: &[(&Matrix, &[usize])],
        nodes: &[(&Tree, &[(u32, u64)])],
    ) -> Result<Pending<'p, Gathered>> {
        let row_list = |&(matrix, indices): &(&Matrix, &[usize])| {
            (indices.len() * matrix.width() * matrix.field().element_len(), matrix.field(), matrix.layout().encoding)
        };
        let row_lists: Vec<_> = rows.iter().map(row_list).collect();
        let node_lists: Vec<_> = nodes.iter().map(|(tree, list)| (list.len(), tree.root().as_bytes().len())).collect();
        let memory = self.concatenate(rows, nodes)?;
        Ok(self.pending(memory, Memory::view, move |_, mut rest| {
            #[expect(clippy::missing_panics_doc, reason = "the lengths are those of the pieces")]
            let mut take = |len| rest.split_off(..len).expect("every piece was copied");
            let rows = row_lists.into_iter().map(|(len, field, encoding)| field.numbers(take(len), encoding)).collect();
            let digests = |(count, size)| take(count * size).chunks(size).map(Digest::copy_of).collect();
            Ok(Gathered { rows, nodes: node_lists.into_iter().map(digests).collect() })
        }))
    }

    /// Where these stored rows are, unless the list is empty. Each of them exists.
    pub(crate) fn row_pieces<'a>(&self, matrix: &'a Matrix, indices: &[usize]) -> Result<Option<Pieces<'a>>> {
        let memory = self.view(matrix)?;
        let shape = matrix.shape();
        let (row_step, column_step) = shape.steps(shape.runs().1);
        let is_row_major = shape.layout.major == Major::Row;
        let pieces_per_row = if is_row_major { 1 } else { shape.width };
        let len = if is_row_major { row_step } else { shape.field.element_len() };
        let mut starts = Vec::new();
        for &row in indices {
            starts.extend((0..pieces_per_row).map(|column| row * row_step + column * column_step));
        }
        Ok((!starts.is_empty()).then_some(Pieces { memory, len, starts }))
    }

    fn concatenate(&mut self, rows: &[(&Matrix, &[usize])], nodes: &[(&Tree, &[(u32, u64)])]) -> Result<Memory> {
        let mut runs = Vec::new();
        for (i, &(matrix, indices)) in rows.iter().enumerate() {
            let height = matrix.height();
            for &row in indices {
                require!(row < height, "there is no row {row} in matrix {i}, which has {height}");
            }
            runs.extend(self.row_pieces(matrix, indices)?);
        }
        for &(tree, positions) in nodes {
            runs.extend(tree.pieces(positions)?);
        }
        if runs.is_empty() {
            // A copy of no bytes would not wait for the device, as `wait` promises to.
            runs.push(Pieces::whole(View::Host(&[0; 4])));
        }
        self.step(|backend| backend.concatenate(&runs))
    }
}
