//! What the queries ask of one tree, and what it reveals.

use super::TreeRules;
use super::gather::Gather;
use super::spec::index_in;
use crate::ops::merkle::{self, Position};
use crate::{Digest, Encoding, Field, Matrix, RowOrder, Tree};

/// The nodes that a proof of these leaves needs in its lowest `levels` levels, as a level and an index each. They go level
/// by level from the leaves up, and from left to right. The leaves may be in any order and repeat.
pub fn siblings(leaves: &[usize], levels: u32) -> Vec<(u32, u64)> {
    let mut leaves: Vec<_> = leaves.iter().map(|&leaf| leaf as u64).collect();
    leaves.sort_unstable();
    leaves.dedup();
    merkle::siblings(&leaves, levels)
}

/// The queries of one proof.
pub(super) struct Queries {
    /// The place of each in the tallest domain, in bit-reversed order. That domain has `2^log_size` points.
    pub places: Vec<usize>,
    pub log_size: u32,
    /// The queries that the host checks.
    pub checked: [usize; 2],
}

impl Queries {
    /// The place of a query in a smaller domain.
    pub fn place_in(&self, query: usize, log_size: u32) -> usize {
        self.places[query] >> (self.log_size - log_size)
    }
}

/// One row of a matrix, as the device stores it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Row<'a> {
    /// A little-endian word for each column.
    pub words: &'a [u8],
    /// The field of the elements.
    pub field: Field,
    /// How the words stand for elements.
    pub encoding: Encoding,
}

impl Row<'_> {
    /// The canonical number in each column.
    pub fn numbers(&self) -> Vec<u64> {
        self.field.numbers(self.words, self.encoding)
    }
}

/// Where a row is in the buffer of a [`Gather`].
#[derive(Clone, Copy, Debug)]
pub(super) struct RowPlace {
    start: usize,
    len: usize,
    field: Field,
    encoding: Encoding,
}

impl RowPlace {
    pub fn read<'a>(&self, bytes: &'a [u8]) -> Row<'a> {
        Row { words: &bytes[self.start..][..self.len], field: self.field, encoding: self.encoding }
    }
}

/// The rows and nodes that are wanted of one tree, and where they will be in the buffer of a [`Gather`].
///
/// Every request to the device is padded to the most that any queries could need. So the memory of a proof does not
/// depend on its queries, and a dry run finds it exactly.
pub(super) struct Request<'a> {
    queries: &'a Queries,
    leaves: Vec<usize>,
    /// The levels below the cap.
    levels: u32,
    /// The siblings of the proof, and then the whole path of each checked query.
    nodes: Vec<Position>,
    sibling_count: usize,
    most_nodes: usize,
    digest_len: usize,
    is_salted: bool,
    /// For each query, the row of each matrix, followed by its salts if it has any.
    row_places: Vec<Vec<RowPlace>>,
    node_places: Vec<usize>,
}

impl<'a> Request<'a> {
    /// The request to a tree of `2^log_height` leaves, with a cap of `cap_len` nodes.
    pub fn new(queries: &'a Queries, rules: &TreeRules, log_height: u32, cap_len: usize) -> Self {
        let count = queries.places.len();
        let leaves: Vec<_> =
            (0..count).map(|query| rules.leaf_of(queries.place_in(query, log_height), log_height)).collect();
        let levels = log_height - cap_len.ilog2();
        let mut nodes = siblings(&leaves, levels);
        let sibling_count = nodes.len();
        for query in queries.checked {
            nodes.extend((0..levels).map(|level| (level, (leaves[query] as u64 >> level) ^ 1)));
        }
        let most_at = |level: u32| count.min(1_usize << (log_height - level - 1)) + queries.checked.len();
        Self {
            queries,
            leaves,
            levels,
            sibling_count,
            most_nodes: (0..levels).map(most_at).sum(),
            digest_len: rules.hash.digest_len(),
            is_salted: rules.salt_len > 0,
            row_places: vec![Vec::new(); count],
            node_places: vec![0; nodes.len()],
            nodes,
        }
    }

    pub fn leaves(&self) -> &[usize] {
        &self.leaves
    }

    /// Asks one part of each LDE for its rows. Also gives, for every query, the rows at the same place within this part.
    pub fn ask_rows(
        &mut self,
        gather: &mut Gather,
        matrices: Vec<Matrix>,
        part: usize,
        log_parts: u32,
    ) -> Vec<Vec<RowPlace>> {
        let count = self.leaves.len();
        let mut places = vec![Vec::new(); count];
        for matrix in matrices {
            let log_size = matrix.height().ilog2() + log_parts;
            let rows = (0..count).map(|query| self.queries.place_in(query, log_size) % matrix.height()).collect();
            for (of_query, place) in places.iter_mut().zip(ask_for(gather, matrix, rows)) {
                of_query.push(place);
            }
        }
        for query in (0..count).filter(|&query| self.queries.place_in(query, log_parts) == part) {
            self.row_places[query].clone_from(&places[query]);
        }
        places
    }

    /// Asks for the rows of a matrix that has one for each leaf, and is stored in `order`.
    pub fn ask_leaf_rows(&mut self, gather: &mut Gather, matrix: Matrix, order: RowOrder) {
        let log_height = matrix.height().ilog2();
        let places = (0..self.leaves.len()).map(|query| self.queries.place_in(query, log_height));
        let rows = places.map(|place| index_in(order, place, log_height)).collect();
        for (of_query, place) in self.row_places.iter_mut().zip(ask_for(gather, matrix, rows)) {
            of_query.push(place);
        }
    }

    /// Asks `tree` for each node that `position_in_tree` finds there.
    pub fn ask_nodes(
        &mut self,
        gather: &mut Gather,
        tree: Tree,
        position_in_tree: impl Fn(Position) -> Option<Position>,
    ) {
        let found = self.nodes.iter().enumerate().filter_map(|(index, &node)| Some((index, position_in_tree(node)?)));
        let (indices, mut positions): (Vec<_>, Vec<_>) = found.unzip();
        positions.resize(self.most_nodes, (0, 0));
        let start = gather.nodes(tree, positions);
        for (rank, index) in indices.into_iter().enumerate() {
            self.node_places[index] = start + rank * self.digest_len;
        }
    }

    /// Adds each node that `on_host` has.
    pub fn add_nodes(&mut self, gather: &mut Gather, on_host: impl Fn(Position) -> Option<Digest>) {
        for (place, &node) in self.node_places.iter_mut().zip(&self.nodes) {
            if let Some(digest) = on_host(node) {
                *place = gather.add(digest.as_bytes());
            }
        }
    }

    /// The answer, once everything has arrived in `bytes`.
    pub fn answer(self, bytes: &'a [u8]) -> Answer<'a> {
        Answer { request: self, bytes }
    }
}

fn ask_for(gather: &mut Gather, matrix: Matrix, rows: Vec<usize>) -> impl Iterator<Item = RowPlace> + use<> {
    let field = matrix.field();
    let encoding = matrix.layout().encoding;
    let len = matrix.width() * field.element_len();
    let count = rows.len();
    let first = gather.rows(matrix, rows);
    (0..count).map(move |index| RowPlace { start: first + index * len, len, field, encoding })
}

/// What one commitment, or one layer of FRI, reveals to the queries.
pub struct Answer<'a> {
    request: Request<'a>,
    bytes: &'a [u8],
}

impl<'a> Answer<'a> {
    /// The leaf that each query reaches in this tree.
    pub fn leaves(&self) -> &[usize] {
        &self.request.leaves
    }

    /// The number of levels below the cap.
    pub fn levels(&self) -> u32 {
        self.request.levels
    }

    /// The row of each matrix for one query.
    pub fn rows(&self, query: usize) -> impl Iterator<Item = Row<'a>> {
        self.hashed_rows(query).step_by(self.rows_per_matrix())
    }

    /// The salts of each of those rows, if the tree is salted.
    pub fn salts(&self, query: usize) -> impl Iterator<Item = Row<'a>> {
        self.hashed_rows(query).skip(1).step_by(2).filter(|_| self.request.is_salted)
    }

    /// The rows and their salts, in the order that they are hashed.
    pub(super) fn hashed_rows(&self, query: usize) -> impl Iterator<Item = Row<'a>> {
        self.request.row_places[query].iter().map(|place| place.read(self.bytes))
    }

    pub(super) fn rows_per_matrix(&self) -> usize {
        1 + usize::from(self.request.is_salted)
    }

    /// The bytes of each node that the proof needs, in the order of [`siblings`].
    pub fn siblings(&self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.request.sibling_count).map(|index| self.node(index))
    }

    /// The siblings on the path of one of the two checked queries. Where the proof has a sibling, this is that very copy.
    pub(super) fn path(&self, checked: usize) -> impl Iterator<Item = Digest> {
        let Request { nodes, sibling_count, levels, .. } = &self.request;
        let first = sibling_count + checked * *levels as usize;
        (first..first + *levels as usize).map(move |index| {
            let in_proof = nodes[..*sibling_count].binary_search(&nodes[index]);
            Digest::copy_of(self.node(in_proof.unwrap_or(index)))
        })
    }

    fn node(&self, index: usize) -> &'a [u8] {
        &self.bytes[self.request.node_places[index]..][..self.request.digest_len]
    }
}

impl std::fmt::Debug for Answer<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Answer").field("leaves", &self.leaves()).finish_non_exhaustive()
    }
}
