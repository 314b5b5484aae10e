//! A filler, and a filler with its inputs.

use std::fmt;
use std::sync::Arc;

use hashgrove_kernels::field;
use hashgrove_kernels::with_field;

use super::generate::generate;
use super::native::{Counts, fill_input};
use super::recorder::record;
use super::{Builder, Multiplicities, Row, Shape};
use crate::backend::{FillCode, FillJob};
use crate::types::error::require;
use crate::{Data, Field, Result};

/// A row's number must fit a [`U32`](super::U32), and so must the height.
const MAX_ROWS: usize = 1 << 31;
/// Recording takes some memory for every column.
const MAX_WIDTH: usize = 1 << 20;

/// How an input becomes its rows. The [module's page](super) has an example.
pub trait Fill: Send + Sync + 'static {
    /// One input, such as `[u64; 25]`. It is made of words of 32 or 64 bits.
    type Input;

    /// The words of all the inputs, as they lie in memory. For arrays, that is `inputs.as_flattened().into()`.
    fn words(inputs: &[Self::Input]) -> Data<'_>;

    /// The columns and the rows of each input.
    fn shape(&self) -> Shape;

    /// Fills one row. It must take the same steps in every call, since it is recorded only once.
    fn fill<B: Builder>(&self, row: &mut Row<B>);
}

/// A [`Fill`] over one field, ready for any device and any number of inputs of type `I`. Clones share the memory.
pub struct Filler<I> {
    prepared: Arc<Prepared>,
    words: fn(&[I]) -> Data<'_>,
}

struct Prepared {
    code: FillCode,
    side_by_side: usize,
    counted: Vec<Multiplicities>,
}

impl<I> Filler<I> {
    /// Records `definition`. A GPU compiles it on first use.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) for a shape with no cell or with over 2^20 columns, an input that is not whole words,
    /// a column or a word of the input that does not exist, or an empty table.
    pub fn new<D: Fill<Input = I>>(field: Field, definition: D) -> Result<Self> {
        let prepared = with_field!(field.id(), |F| prepare::<F, D>(definition))?;
        Ok(Self { prepared: prepared.into(), words: D::words })
    }

    /// The trace of these inputs, for a prover or [`Pipeline::fill`](crate::Pipeline::fill) to make. It is padded to the next
    /// power of two of rows.
    pub fn trace<'a>(&self, inputs: &'a [I]) -> Filling<'a> {
        let Prepared { code, side_by_side, .. } = &*self.prepared;
        let rows = inputs.len().saturating_mul(code.rows_per_input).div_ceil(*side_by_side);
        let height = rows.checked_next_power_of_two().unwrap_or(rows);
        Filling { prepared: self.prepared.clone(), words: (self.words)(inputs), input_count: inputs.len(), height }
    }
}

fn prepare<F: field::Field, D: Fill>(definition: D) -> Result<Prepared> {
    let _span = tracing::info_span!("record a filler").entered();
    let field = Field::of(F::ID);
    let shape = definition.shape();
    let Shape { width, rows_per_input, side_by_side, fills_padding } = shape;
    let input_bytes = size_of::<D::Input>();
    let trace_width = width.saturating_mul(side_by_side);
    require!((1..=MAX_WIDTH).contains(&trace_width), "a filler has from 1 to 2^20 columns, not {trace_width}");
    require!((1..=MAX_ROWS).contains(&rows_per_input), "an input has from 1 to 2^31 rows, not {rows_per_input}");
    require!(input_bytes.is_multiple_of(4), "an input has {input_bytes} bytes, which are not whole words of 32 bits");

    let recording = record::<F>(&definition, shape, input_bytes / 4)?;
    let columns = recording.counted.clone();
    let code = FillCode {
        field,
        width,
        rows_per_input,
        fills_padding,
        input_bytes,
        state_words: recording.state_effects.len(),
        count_words: columns.iter().map(|column| column.height).sum(),
        listing: generate(field, &recording, rows_per_input).map(Arc::new),
        constants: recording.constants,
        on_host: Box::new(move |job, input, rows, words| {
            fill_input::<F>(&definition, job, input, rows, Counts { columns: &columns, words })
        }),
    };
    Ok(Prepared { code, side_by_side, counted: recording.counted })
}

/// A filler with its inputs: a trace that has not been made yet.
#[derive(Clone)]
#[must_use = "a filling is only described until a prover or a pipeline makes it"]
pub struct Filling<'a> {
    prepared: Arc<Prepared>,
    words: Data<'a>,
    input_count: usize,
    height: usize,
}

impl Filling<'_> {
    /// Pads the trace to this many rows instead.
    pub fn with_height(self, height: usize) -> Self {
        Self { height, ..self }
    }

    /// The field of the cells.
    pub fn field(&self) -> Field {
        self.prepared.code.field
    }

    /// The rows of the trace, with its padding.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The columns of the trace.
    pub fn width(&self) -> usize {
        self.prepared.code.width * self.prepared.side_by_side
    }

    /// The columns that it counts into.
    pub fn counted(&self) -> &[Multiplicities] {
        &self.prepared.counted
    }

    /// Numbers that are equal for two fillings of one height and width if they take the same memory.
    pub(crate) fn memory_shape(&self) -> Vec<usize> {
        let Prepared { code, side_by_side, counted } = &*self.prepared;
        let sizes = [code.rows_per_input, code.input_bytes, code.state_words, code.constants.len(), counted.len()];
        let columns = counted.iter().flat_map(|column| [column.table, column.column, column.height]);
        sizes.into_iter().chain([*side_by_side]).chain(columns).collect()
    }

    pub(super) fn job(&self) -> Result<FillJob<'_>> {
        let Prepared { code, side_by_side, .. } = &*self.prepared;
        let input_count = self.input_count;
        let inputs = self.words.view.on_host()?;
        let height = self.height.saturating_mul(*side_by_side);
        let rows = input_count.saturating_mul(code.rows_per_input);
        require!((1..=MAX_ROWS).contains(&height), "a filler makes from 1 to 2^31 rows, not {height}");
        require!(rows <= height, "{input_count} inputs need {rows} rows, but the trace has room for {height}");
        require!(
            inputs.len() == input_count * code.input_bytes,
            "{input_count} inputs have {} bytes, but the filler's `words` gave {}",
            input_count * code.input_bytes,
            inputs.len()
        );
        Ok(FillJob { code, inputs, input_count, height })
    }
}

impl<I> Clone for Filler<I> {
    fn clone(&self) -> Self {
        Self { prepared: self.prepared.clone(), words: self.words }
    }
}

impl<I> fmt::Debug for Filler<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let code = &self.prepared.code;
        f.debug_struct("Filler")
            .field("field", &code.field)
            .field("width", &code.width)
            .field("rows_per_input", &code.rows_per_input)
            .field("can_be_compiled", &code.listing.is_some())
            .finish_non_exhaustive()
    }
}

/// The inputs may be a witness, so they are not printed.
impl fmt::Debug for Filling<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Filling").field("height", &self.height).field("width", &self.width()).finish_non_exhaustive()
    }
}
