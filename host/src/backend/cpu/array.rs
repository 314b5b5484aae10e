//! Copying arrays into C order, and hashing them.

use hashgrove_kernels::abi::CopyAxis;
use rayon::prelude::*;

use super::{Cpu, bytes_mut};
use crate::backend::{ArrayView, Arrays, Conversion, Copies, CopyPlan, Memory, View};
use crate::{Error, Hash, Result};

/// The bytes that one task writes. A task has several rows of most matrices, so a transposition uses whole cache lines.
const PIECE: usize = 1 << 20;
/// The units along `x` that are read for one `y` before the next, so that their cache lines stay.
const RUN_UNITS: u64 = 64;

impl Arrays for Cpu {
    fn pack(&mut self, arrays: &[ArrayView]) -> Result<Memory> {
        let mut memory = self.allocate(arrays.iter().map(ArrayView::len).sum())?;
        let mut rest = bytes_mut(&mut memory)?;
        let mut pieces = Vec::new();
        for array in arrays {
            let ranges = (0..array.len()).step_by(PIECE).map(|start| start..array.len().min(start + PIECE));
            for part in ranges.flat_map(|range| array.parts(range)) {
                pieces.push((rest.split_off_mut(..part.len()).unwrap_or_default(), part));
            }
        }
        pieces.into_par_iter().try_for_each(|(out, part)| {
            let plan = part.plan(0);
            let data = part.view.on_host()?;
            copy(&plan, &plan.others, data, part.start as u64, out);
            Ok::<_, Error>(())
        })?;
        Ok(memory)
    }

    fn hash_arrays(&mut self, hash: &Hash, arrays: &[ArrayView]) -> Result<Vec<u8>> {
        let digest = |(index, array): (usize, &ArrayView)| {
            let packed;
            let bytes = match array.contiguous() {
                Some(view) => view.on_host()?,
                None => {
                    packed = Cpu.pack(std::slice::from_ref(array))?;
                    packed.view().on_host()?
                }
            };
            hash.check_elements(bytes, index).and_then(|()| hash.hash(bytes))
        };
        let digests: Vec<_> = arrays.par_iter().enumerate().map(digest).collect();
        digests.into_iter().try_fold(Vec::new(), |mut bytes, digest| {
            bytes.extend(digest?.as_bytes());
            Ok(bytes)
        })
    }

    fn convert(&mut self, Conversion { field, integer_len, bound }: Conversion, integers: View) -> Result<Memory> {
        let mut memory = self.allocate(integers.len() / integer_len * field.element_len())?;
        let pairs = integers
            .on_host()?
            .par_chunks(integer_len)
            .zip(bytes_mut(&mut memory)?.par_chunks_mut(field.element_len()));
        let fault = pairs.position_first(|(integer, element)| {
            let mut word = [0; 8];
            word[..integer.len()].copy_from_slice(integer);
            element.copy_from_slice(&word[..element.len()]);
            u64::from_le_bytes(word) >= bound
        });
        fault.map_or(Ok(memory), |index| Err(Error::NotCanonical { index: index as u64, field }))
    }
}

/// Copies the planes that `others` span, from byte `from` of `data` on.
fn copy(plan: &CopyPlan, others: &[CopyAxis], data: &[u8], from: u64, out: &mut [u8]) {
    match (others, plan.unit) {
        ([inner @ .., axis], _) => (0..axis.len).for_each(|i| {
            copy(plan, inner, data, step(from, i, axis), &mut out[(i * axis.out_stride) as usize..]);
        }),
        ([], 1) => copy_plane::<1>(plan, data, from, out),
        ([], 2) => copy_plane::<2>(plan, data, from, out),
        ([], 4) => copy_plane::<4>(plan, data, from, out),
        ([], _) => copy_plane::<8>(plan, data, from, out),
    }
}

fn copy_plane<const UNIT: usize>(CopyPlan { x, y, .. }: &CopyPlan, data: &[u8], from: u64, out: &mut [u8]) {
    let is_dense = x.stride == UNIT as u64;
    let run = if is_dense { x.len } else { RUN_UNITS };
    for first in (0..x.len).step_by(run as usize) {
        for row in 0..y.len {
            let from = step(step(from, row, y), first, x);
            let len = run.min(x.len - first) as usize * UNIT;
            let out = &mut out[(row * y.out_stride) as usize + first as usize * UNIT..][..len];
            if is_dense {
                out.copy_from_slice(&data[from as usize..][..len]);
                continue;
            }
            for (i, unit) in (0..).zip(out.as_chunks_mut::<UNIT>().0) {
                unit.copy_from_slice(&data[step(from, i, x) as usize..][..UNIT]);
            }
        }
    }
}

fn step(from: u64, count: u64, axis: &CopyAxis) -> u64 {
    from.wrapping_add(count.wrapping_mul(axis.stride))
}
