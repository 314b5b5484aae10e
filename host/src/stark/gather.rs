//! Copying the rows and nodes that the queries need to the host, with as few copies as memory allows.

use crate::backend::zeros;
use crate::ops::merkle::Position;
use crate::{Matrix, Pipeline, Result, Tree};

/// One buffer on the host. Each thing that is asked for gets its place there at once, and arrives with the next fetch.
#[derive(Default)]
pub struct Gather {
    bytes: Vec<u8>,
    /// The length of the buffer with all that has been asked for.
    len: usize,
    waiting: Vec<Source>,
}

enum Source {
    Rows(Matrix, Vec<usize>),
    Nodes(Box<Tree>, Vec<Position>),
}

impl Gather {
    /// Asks for these stored rows, back to back, and gives the place of the first.
    pub fn rows(&mut self, matrix: Matrix, rows: Vec<usize>) -> usize {
        let len = rows.len() * matrix.width() * matrix.field().element_len();
        self.ask(Source::Rows(matrix, rows), len)
    }

    /// The same for nodes.
    pub fn nodes(&mut self, tree: Tree, positions: Vec<Position>) -> usize {
        let len = positions.len() * tree.root().as_bytes().len();
        self.ask(Source::Nodes(Box::new(tree), positions), len)
    }

    /// Adds bytes that are on the host, and gives their place. Nothing may be waiting.
    pub fn add(&mut self, bytes: &[u8]) -> usize {
        assert!(self.waiting.is_empty(), "the bytes that are waiting come first");
        self.bytes.extend_from_slice(bytes);
        std::mem::replace(&mut self.len, self.bytes.len())
    }

    /// Copies all that is waiting in one launch and one transfer, and lets go of its matrices and trees.
    pub fn fetch(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        let waiting = std::mem::take(&mut self.waiting);
        let mut pieces = Vec::new();
        for source in &waiting {
            match source {
                Source::Rows(matrix, rows) => pieces.extend(pipeline.row_pieces(matrix, rows)?),
                Source::Nodes(tree, positions) => pieces.extend(tree.pieces(positions)?),
            }
        }
        if pieces.is_empty() {
            return Ok(());
        }
        let fetched = self.bytes.len();
        match fetched {
            // Fresh zeros cost no pass over the memory.
            0 => self.bytes = zeros(self.len)?,
            _ => self.bytes.resize(self.len, 0),
        }
        pipeline.step(|backend| {
            let all = backend.concatenate(&pieces)?;
            backend.read(all.view(), &mut self.bytes[fetched..])
        })
    }

    /// All that has arrived.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn ask(&mut self, source: Source, len: usize) -> usize {
        self.waiting.push(source);
        self.len += len;
        self.len - len
    }
}
