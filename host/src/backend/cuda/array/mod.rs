//! Copying arrays into C order, and hashing them. One launch serves any number of arrays.

mod blake3;

use std::iter;

use hashgrove_kernels::abi::{ConvertArgs, CopyTask, CopyTilesArgs, Span, TASK_THREADS};
use hashgrove_kernels::registry::modules;

use super::Job;
use super::runtime::launch::LaunchConfig;
use super::runtime::stream::part;
use super::runtime::transfer::After;
use crate::backend::{ArrayView, Arrays, Conversion, Copies, CopyPlan, Cpu, Hashes, Joined, Memory};
use crate::backend::{MessageLayout, MessageView, Output, Source, View};
use crate::{Hash, Result};

impl Arrays for Job<'_> {
    fn pack(&mut self, arrays: &[ArrayView]) -> Result<Memory> {
        let memory = self.allocate(arrays.iter().map(ArrayView::len).sum())?;
        let out = self.span(memory.view())?;
        self.copy_arrays(&arrays.iter().cloned().zip(starts(arrays)).collect::<Vec<_>>(), out)?;
        Ok(memory)
    }

    fn hash_arrays(&mut self, hash: &Hash, arrays: &[ArrayView]) -> Result<Vec<u8>> {
        if *hash == Hash::BLAKE3 {
            return self.blake3_of_arrays(arrays);
        }
        let packed = self.pack(arrays)?;
        let size = hash.digest_len();
        let offsets: Vec<_> = starts(arrays).map(|start| start as u64).collect();
        let messages =
            MessageView::new(Source::Memory(packed.view()), MessageLayout::Ragged(&offsets), arrays.len(), 0, 0);
        let mut digests = self.allocate(arrays.len() * size)?;
        self.hash(hash.instance(), &Joined::new(hash, &[messages]), Output::packed(&mut digests, size))?;
        self.to_vec(digests.view())
    }

    fn convert(&mut self, Conversion { field, integer_len, bound }: Conversion, integers: View) -> Result<Memory> {
        let copy = (!self.owns(integers)).then(|| self.copy_of(integers)).transpose()?;
        let count = integers.len() / integer_len;
        let elements = self.allocate(count * field.element_len())?;
        let convert = ConvertArgs {
            data: self.span(copy.as_ref().map_or(integers, Memory::view))?,
            count: count as u64,
            integer_bytes: integer_len as u64,
            bound,
            out: self.span(elements.view())?,
            element_bytes: field.element_len() as u64,
            fault: self.fault(Some(field)),
        };
        // SAFETY: both spans are aligned, and hold `count` items.
        unsafe { self.launch(&modules::ARRAY, &convert, LaunchConfig::of(convert.count)) }?;
        Ok(elements)
    }
}

/// Where each array starts when they lie back to back, and then where the last ends.
fn starts(arrays: &[ArrayView]) -> impl Iterator<Item = usize> {
    iter::once(0).chain(arrays.iter().scan(0, |end, array| {
        *end += array.len();
        Some(*end)
    }))
}

impl Job<'_> {
    /// Queues a copy of each array to its offset in `out`.
    fn copy_arrays(&mut self, copies: &[(ArrayView, usize)], out: Span) -> Result<()> {
        let mut tasks = Vec::new();
        let mut axes = Vec::new();
        let mut blocks = 0;
        let mut words = 1;
        for (array, offset) in copies.iter().filter(|(array, _)| array.len() > 0) {
            let out = part(out, *offset, array.len());
            if !array.view.is_on_gpu() {
                self.upload(Cpu.pack(std::slice::from_ref(array))?.view().on_host()?, out, After::Queued)?;
                continue;
            }
            let data = self.span(array.view)?;
            let start = array.start as u64;
            let CopyPlan { unit, x, y, others } = array.plan((data.address + start) | out.address);
            let reads_along_y = y.len > 1 && (y.stride as i64).unsigned_abs() < (x.stride as i64).unsigned_abs();
            let log_tile = CopyTask::TILE.ilog2();
            let log = |len: u64| len.next_power_of_two().ilog2();
            // A transposition wants square tiles. Either side gives way to the other where the array is narrow.
            let wanted = if reads_along_y { log_tile / 2 } else { log_tile };
            let log_tile_x = log(x.len).min(wanted.max(log_tile.saturating_sub(log(y.len))));
            tasks.push(CopyTask {
                first_block: blocks,
                data,
                start,
                out,
                unit: unit as u64,
                x,
                y,
                log_tile_x: log_tile_x.into(),
                reads_along_y: reads_along_y.into(),
                first_axis: axes.len() as u64,
                axis_count: others.len() as u64,
            });
            let in_plane = x.len.div_ceil(1 << log_tile_x) * y.len.div_ceil(1 << (log_tile - log_tile_x));
            blocks += in_plane * others.iter().map(|axis| axis.len).product::<u64>();
            words = words.max(unit.div_ceil(4) as u32);
            axes.extend(others);
        }
        if tasks.is_empty() {
            return Ok(());
        }
        let tasks = self.upload_small(bytemuck::cast_slice(&tasks))?;
        let axes = self.upload_small(bytemuck::cast_slice(&axes))?;
        let config = LaunchConfig { blocks, threads: TASK_THREADS, shared_bytes: words * CopyTask::SHARED_BYTES };
        // SAFETY: an array's bytes lie in its view, its output is as long as it is, and its unit divides both addresses.
        unsafe { self.launch(&modules::ARRAY, &CopyTilesArgs { tasks, axes }, config) }
    }
}
