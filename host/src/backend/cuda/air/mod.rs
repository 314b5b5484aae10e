//! Evaluating constraints, a batch of points at a time.
//!
//! Matrices are best stored by rows, but the interpreter wants adjacent points side by side. So the cells of a batch
//! are first copied into tiles, which also finds the next rows and repeats the periodic ones.

mod compiled;
mod running_sum;

use std::ops::Range;

use hashgrove_kernels::abi::{
    CombineArgs, InterpretArgs, PATCH_SIDE, PATCH_THREADS, SelectorArgs, Span, TILE_VECTORS, TileArgs,
};
use hashgrove_kernels::air::{INVERSE_VANISHING, SELECTOR_COLUMNS};
use hashgrove_kernels::field::Field as _;
use hashgrove_kernels::with_field;

use super::runtime::launch::LaunchConfig;
use super::runtime::stream::{part, rest};
use super::{Job, module_for};
use crate::backend::{
    COLUMN_BYTES, CellSource, Code, Constraints, Copies, MatrixShape, Memory, Run, Summation, Tiling, VECTOR_BYTES,
};
use crate::{Encoding, Layout, Major, Result, RowOrder};

impl Constraints for Job<'_> {
    fn quotient(&mut self, job: &Run) -> Result<Memory> {
        let field = job.on.field();
        let points = job.on.size();
        let degree = job.code.extension.degree();
        let size = field.element_len();
        let tiling = Tiling::to_sum(job.code, points, self.gpu.multiprocessors());
        let memory = self.allocate(points.saturating_mul(degree * size))?;
        let out = self.span(memory.view())?;
        let selectors = self.selectors(job)?;
        self.run_program(job, selectors, tiling, |this, batch, sums, groups| {
            let arguments = CombineArgs {
                sums,
                groups: groups as u64,
                degree: degree as u64,
                factors: part(selectors, (INVERSE_VANISHING * points + batch.start) * size, batch.len() * size),
                out: part(out, batch.start * degree * size, batch.len() * degree * size),
            };
            // SAFETY: each span has the batch's points.
            unsafe {
                this.launch(module_for("air", field), &arguments, LaunchConfig::of((batch.len() * degree) as u64))
            }
        })?;
        Ok(memory)
    }

    fn running_sum(&mut self, job: &Summation) -> Result<[Memory; 2]> {
        self.sum_fractions(job)
    }

    fn runs(&self) -> [u64; 2] {
        [self.stats.interpreted_runs, self.stats.compiled_runs]
    }
}

impl Job<'_> {
    /// Runs the program on each batch of points, and gives `finish` the points, the sums of their groups, and the number of
    /// groups.
    fn run_program(
        &mut self,
        job: &Run,
        selectors: Span,
        tiling: Tiling,
        mut finish: impl FnMut(&mut Self, Range<usize>, Span, usize) -> Result<()>,
    ) -> Result<()> {
        let Tiling { tiles, groups } = tiling;
        let code = job.code;
        let field = job.on.field();
        let points = job.on.size();
        let module = module_for("air", field);
        let program = self.program(code)?;
        let vector_points = VECTOR_BYTES / field.element_len();
        let tile_width = code.columns().len();
        let copies = self.tile_copies(job, selectors, rest(program, 4 * code.position_words.end))?;
        let run = InterpretArgs {
            instructions: part(program, 0, 4 * code.position_words.start),
            chunks: part(program, 4 * code.position_words.start, 4 * code.position_words.len()),
            groups: groups as u64,
            weights: self.scratch(size_of_val(&job.weights[..]))?,
            scalars: self.scratch(size_of_val(&job.scalars[..]))?,
            vectors: 0,
            tiles: self.scratch(tiles * tile_width * COLUMN_BYTES)?,
            tile_width: tile_width as u64,
            spills: self.scratch(tiles * groups * code.spill_count * COLUMN_BYTES)?,
            spill_count: code.spill_count as u64,
            sums: self.scratch(tiles * tiling.sum_columns(code) * COLUMN_BYTES)?,
        };
        let compiled = self.compiled(job, &run)?;
        *if compiled.is_some() { &mut self.stats.compiled_runs } else { &mut self.stats.interpreted_runs } += 1;
        self.put(bytemuck::cast_slice(&job.weights), run.weights)?;
        self.put(bytemuck::cast_slice(&job.scalars), run.scalars)?;

        let batch_points = tiles * TILE_VECTORS as usize * vector_points;
        for first in self.passes((0..points).step_by(batch_points)) {
            let batch = first..points.min(first + batch_points);
            let vectors = batch.len().div_ceil(vector_points) as u64;
            for &(first_cell, copy) in &copies {
                let tiles = rest(run.tiles, first_cell * COLUMN_BYTES);
                let patches = [vectors, copy.columns.len_bytes / 4].map(|len| len.div_ceil(PATCH_SIDE.into()));
                let config = LaunchConfig { blocks: patches[0] * patches[1], threads: PATCH_THREADS, shared_bytes: 0 };
                let copy = TileArgs { first_point: batch.start as u64, vectors, tiles, ..copy };
                // SAFETY: the matrix is aligned and has these rows and columns, and the tiles have room for the batch.
                unsafe { self.launch(module, &copy, config) }?;
            }
            // SAFETY: the tiles hold the batch, and the sums have room for the groups of either kernel.
            unsafe {
                match &compiled {
                    Some(compiled) => self.launch_compiled(compiled, &run, batch.len()),
                    None => self.launch_interpreter(code, &InterpretArgs { vectors, ..run }),
                }
            }?;
            finish(self, batch, run.sums, if compiled.is_some() { code.compiled_groups() } else { groups })?;
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The spans of `run` are those of `code`, with room for its vectors and its groups.
    unsafe fn launch_interpreter(&mut self, code: &Code, run: &InterpretArgs) -> Result<()> {
        let blocks = run.vectors.div_ceil(TILE_VECTORS.into()) * run.groups;
        let config = LaunchConfig { blocks, threads: TILE_VECTORS, shared_bytes: 0 }
            .sharing((code.slot_count * VECTOR_BYTES) as u64);
        let name = format!("interpret_{}", code.extension.degree());
        // SAFETY: the compiler keeps the instructions within these slots, places, cells, weights and scalars, and each
        // block has its own spills and sums.
        unsafe { self.launch_named(module_for("air", code.extension.field()), &name, run, config) }
    }

    /// The cached words of a program.
    fn program(&mut self, code: &Code) -> Result<Span> {
        let bytes = bytemuck::cast_slice(&code.words);
        self.table(("program", code.digest), bytes.len(), |job, table| job.put(bytes, table))
    }

    /// The cached selectors at each point, as a column-major matrix in bit-reversed order.
    fn selectors(&mut self, job: &Run) -> Result<Span> {
        let on = job.on;
        let log_n = job.trace_domain.log_size().into();
        let key = ("selectors", [on.field().id().code(), on.generator(), on.shift(), log_n]);
        self.table(key, SELECTOR_COLUMNS * on.size() * on.field().element_len(), |this, out| {
            let constants = with_field!(on.field().id(), |F| job.selector_constants::<F>().map(F::raw));
            let arguments = SelectorArgs { log_points: on.log_size().into(), log_n, constants, out };
            // SAFETY: the table has room for every selector at every point.
            unsafe { this.launch(module_for("air", on.field()), &arguments, LaunchConfig::of(on.size() as u64)) }
        })
    }

    /// For each source of cells, the first of them and the arguments that do not depend on the batch.
    fn tile_copies(&mut self, job: &Run, selectors: Span, columns: Span) -> Result<Vec<(usize, TileArgs)>> {
        let layout = Layout::default().major(Major::Column).order(RowOrder::BitReversed).encoding(Encoding::Montgomery);
        let table = MatrixShape { field: job.on.field(), height: job.on.size(), width: SELECTOR_COLUMNS, layout };
        let mut copies = Vec::new();
        for (source, cells) in &job.code.sources {
            let (matrix, shape, is_next) = match *source {
                CellSource::Matrix { index, is_next } => {
                    (self.span(job.matrices[index].0)?, job.matrices[index].1, is_next)
                }
                CellSource::Selectors => (selectors, table, false),
            };
            let (row_stride, column_stride) = shape.steps(shape.runs().1);
            let copy = TileArgs {
                matrix,
                row_stride: row_stride as u64,
                column_stride: column_stride as u64,
                encoding: shape.layout.encoding.id() as u64,
                rows: job.rows(&shape, is_next),
                columns: part(columns, 4 * cells.start, 4 * cells.len()),
                tile_width: job.code.columns().len() as u64,
                ..TileArgs::default()
            };
            copies.push((cells.start, copy));
        }
        Ok(copies)
    }
}
