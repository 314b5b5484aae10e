//! Copying many pieces of memory together in one launch.

use hashgrove_kernels::abi::{ConcatenateArgs, PieceRun};
use hashgrove_kernels::registry::modules;

use crate::Result;
use crate::backend::cuda::runtime::launch::LaunchConfig;
use crate::backend::cuda::runtime::stream::part;
use crate::backend::{Copies, Job, Memory, Pieces};

impl Job<'_> {
    pub(super) fn concatenate_pieces(&mut self, pieces: &[Pieces]) -> Result<Memory> {
        let mut runs = Vec::new();
        let mut first_word = 0;
        let mut first_piece = 0;
        for run in pieces.chunk_by(|a, b| a.len == b.len) {
            let piece_words = run[0].len as u64 / 4;
            let count = run.iter().map(|it| it.starts.len() as u64).sum::<u64>();
            runs.push(PieceRun { first_word, first_piece, piece_words });
            first_word += count * piece_words;
            first_piece += count;
        }
        let addresses = self.addresses(pieces)?;
        let memory = self.allocate(4 * first_word as usize)?;
        let arguments = ConcatenateArgs {
            addresses: self.upload_small(bytemuck::cast_slice(&addresses))?,
            runs: self.upload_small(bytemuck::cast_slice(&runs))?,
            out: self.span(memory.view())?,
        };
        // SAFETY: the job holds each piece, which is aligned and as long as its run says, and there is room for all.
        unsafe { self.launch(&modules::FRI_COMMON, &arguments, LaunchConfig::of(first_word)) }?;
        Ok(memory)
    }

    /// Where each piece is on the device. The pieces on the host go there in one copy.
    fn addresses(&mut self, runs: &[Pieces]) -> Result<Vec<u64>> {
        let mut on_host = Vec::new();
        for run in runs.iter().filter(|run| !run.memory.is_on_gpu()) {
            on_host.extend(run.on_host()?.flatten());
        }
        let mut uploaded = self.upload_small(&on_host)?.address;
        let mut addresses = Vec::with_capacity(runs.iter().map(|run| run.starts.len()).sum());
        for run in runs {
            if run.memory.is_on_gpu() {
                let memory = self.span(run.memory)?;
                addresses.extend(run.starts.iter().map(|&start| part(memory, start, run.len).address));
            } else {
                addresses.extend((0..run.starts.len()).map(|i| uploaded + (i * run.len) as u64));
                uploaded += run.total_len() as u64;
            }
        }
        let sizes = runs.iter().map(|run| run.len as u64);
        assert!(sizes.chain(addresses.iter().copied()).all(|it| it % 4 == 0), "a piece is not made of aligned words");
        Ok(addresses)
    }
}
