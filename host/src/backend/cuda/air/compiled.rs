//! Choosing between the interpreter and a program's own kernel, which must first agree with it.

use std::sync::Arc;

use hashgrove_kernels::abi::{CompiledArgs, InterpretArgs, TILE_VECTORS};

use crate::backend::cuda::runtime::launch::LaunchConfig;
use crate::backend::cuda::runtime::module::Kernel;
use crate::backend::cuda::runtime::stream::part;
use crate::backend::{COLUMN_BYTES, Code, Job, Listing, Run};
use crate::{Field, Result};

/// A run of this many instructions, over all its points, takes the interpreter about 50 µs on an H100. A shorter one does
/// not start the compiler.
const LEAST_INSTRUCTIONS: usize = 1 << 23;

/// The threads in a block.
const THREADS: u32 = 128;

/// A program's own kernel.
pub struct Compiled<'a> {
    listing: &'a Listing,
    kernel: Arc<Kernel>,
}

impl Job<'_> {
    /// The program's own kernel, if it is ready. Otherwise this may start the compiler.
    ///
    /// The first use compares the kernel with the interpreter. That overwrites the spans of `run` but for the instructions,
    /// and allocates nothing, so a job takes the same memory whichever of the two runs it.
    pub(super) fn compiled<'a>(&mut self, job: &Run<'a>, run: &InterpretArgs) -> Result<Option<Compiled<'a>>> {
        let Some(listing) = &job.code.listing else { return Ok(None) };
        let pays = job.on.size().saturating_mul(job.code.end().instruction as usize) >= LEAST_INSTRUCTIONS;
        let kernel = self.trusted_kernel(listing, pays, "interpreting some constraints", |this, kernel| {
            this.agrees_with_interpreter(job.code, &Compiled { listing, kernel: kernel.clone() }, run)
        })?;
        Ok(kernel.map(|kernel| Compiled { listing, kernel }))
    }

    /// # Safety
    ///
    /// The tiles of `run` hold `points` points, and its sums have room for the listing's groups at each.
    pub(super) unsafe fn launch_compiled(
        &mut self,
        compiled: &Compiled,
        run: &InterpretArgs,
        points: usize,
    ) -> Result<()> {
        let arguments = CompiledArgs {
            tiles: run.tiles.address,
            sums: run.sums.address,
            weights: run.weights.address,
            scalars: run.scalars.address,
            points: points as u64,
        };
        let blocks = arguments.points.div_ceil(THREADS.into()) * compiled.listing.part_count as u64;
        let config = LaunchConfig { blocks, threads: THREADS, shared_bytes: 0 };
        // SAFETY: the listing reads the cells, weights and scalars that the interpreter does, and writes only its groups.
        unsafe { self.launch_kernel(&compiled.kernel, &arguments, config) }
    }

    /// Runs both on one tile of random and boundary words.
    fn agrees_with_interpreter(&mut self, code: &Code, compiled: &Compiled, run: &InterpretArgs) -> Result<bool> {
        let _span = tracing::info_span!("check the compiled constraints").entered();
        let field = code.extension.field();
        let mut random = blake3::Hasher::new_keyed(&compiled.listing.digest).finalize_xof();
        for span in [part(run.tiles, 0, run.tile_width as usize * COLUMN_BYTES), run.weights, run.scalars] {
            let mut words = vec![0; span.len_bytes as usize];
            random.fill(&mut words);
            shape_words(field, &mut words);
            self.put(&words, span)?;
        }

        // SAFETY: every run has a tile, with sums for the groups of both.
        unsafe { self.launch_interpreter(code, &InterpretArgs { vectors: TILE_VECTORS.into(), ..*run }) }?;
        let expected = self.first_results(code, run, run.groups as usize)?;
        self.clear(run.sums)?;
        // SAFETY: as above.
        unsafe { self.launch_compiled(compiled, run, COLUMN_BYTES / field.element_len()) }?;
        Ok(self.first_results(code, run, code.compiled_groups())? == expected)
    }

    /// The words of the first tile's results. Groups that are only wanted for their sum are added up.
    fn first_results(&mut self, code: &Code, run: &InterpretArgs, groups: usize) -> Result<Vec<u128>> {
        let field = code.extension.field();
        let group_len = code.extension.degree() * COLUMN_BYTES;
        let mut bytes = vec![0; groups * group_len];
        self.download(part(run.sums, 0, bytes.len()), &mut bytes)?;
        let mut results = vec![0; if code.is_separate { bytes.len() } else { group_len } / field.element_len()];
        let count = results.len();
        for (index, word) in bytes.chunks_exact(field.element_len()).enumerate() {
            results[index % count] = (results[index % count] + u128::from(number(word))) % u128::from(field.modulus());
        }
        Ok(results)
    }
}

/// Turns random bytes into words below the modulus. Of four neighbouring points, the first has only random words, the
/// second only those at which carries happen, and the others a mix.
fn shape_words(field: Field, bytes: &mut [u8]) {
    let modulus = field.modulus();
    let edges = [0, 1, 2, (1 << 32) - 1, 1 << 32, 1 << 48, modulus / 2 + 1, modulus - 1];
    for (index, word) in bytes.chunks_exact_mut(field.element_len()).enumerate() {
        let random = number(word);
        let is_edge = [false, true, word[0] < 128, word[0] < 32][index % 4];
        let shaped = if is_edge { edges[usize::from(word[1]) % edges.len()] } else { random };
        word.copy_from_slice(&(shaped % modulus).to_le_bytes()[..field.element_len()]);
    }
}

fn number(word: &[u8]) -> u64 {
    word.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}
