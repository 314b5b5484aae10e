//! Where the random values of a hiding proof come from.

use std::fmt;

use zeroize::Zeroizing;

use crate::backend::MatrixShape;
use crate::{Encoding, Error, Field, Layout, Matrix, Pipeline, Result};

/// What some random values are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mask {
    /// The rows between those of a trace, and the columns beside it.
    Trace,
    /// The columns beside the chunks of one quotient, and then the multiples of their vanishing polynomials.
    Quotient,
    /// The polynomials that mask the input of FRI.
    Polynomials,
    /// The salts of a commitment.
    Salts,
    /// The salts of a layer of FRI.
    LayerSalts,
}

/// A request for a matrix of uniform elements, row-major and in natural order.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Draw {
    /// What it is for.
    pub mask: Mask,
    /// How many such matrices the same step has drawn before it.
    pub part: usize,
    /// The field of the elements.
    pub field: Field,
    /// The number of rows.
    pub height: usize,
    /// The number of columns.
    pub width: usize,
    /// The encoding of the words.
    pub encoding: Encoding,
}

/// The source of one attempt's masks. Only a test has a reason to use any but [`FreshMasks`].
pub trait Masks: fmt::Debug {
    /// Queues the matrix.
    fn draw(&mut self, pipeline: &mut Pipeline, draw: Draw) -> Result<Matrix>;
}

/// ChaCha12 on the device, under a key from the operating system. Nothing sets or shows the key, and it is cleared when
/// this is dropped. Each matrix has a stream of its own.
pub struct FreshMasks {
    /// It is boxed so that a move leaves no copy behind.
    key: Box<Zeroizing<[u32; 8]>>,
    streams: std::ops::Range<u32>,
}

impl FreshMasks {
    /// Takes a new key. It gives [`Io`](Error::Io) if the operating system has none.
    pub fn new() -> Result<Self> {
        let mut key = Box::<Zeroizing<[u32; 8]>>::default();
        let no_key =
            |error| std::io::Error::other(format!("the system gave no random key for a hiding proof: {error}"));
        getrandom::fill(bytemuck::cast_slice_mut(&mut key[..])).map_err(no_key)?;
        Ok(Self { key, streams: 0..u32::MAX })
    }
}

impl Masks for FreshMasks {
    fn draw(&mut self, pipeline: &mut Pipeline, draw: Draw) -> Result<Matrix> {
        let Draw { field, height, width, encoding, .. } = draw;
        let stream = self.streams.next().ok_or_else(|| Error::Invalid("a proof has too many masks".into()))?;
        // Uniform words are uniform elements in either encoding.
        pipeline.random(
            &self.key,
            stream,
            MatrixShape { field, height, width, layout: Layout::default().encoding(encoding) },
        )
    }
}

impl fmt::Debug for FreshMasks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FreshMasks").finish_non_exhaustive()
    }
}
