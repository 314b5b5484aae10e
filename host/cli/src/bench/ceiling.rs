//! The ceiling on a job's speed: the least time in which a card can issue its instructions, or move its data.

use hashgrove::{GpuInfo, Hash};

use super::case::{AnyCase, Case, FieldName, Op, Transform};
use super::work::Work;

/// The issue slots were counted on this compute capability. The machine code for another is much the same.
const COUNTED_ON: (u32, u32) = (9, 0);
/// The issue slots per clock of each of an SM's pipes. A slot is one instruction of one thread.
///
/// NVIDIA's table of instruction throughput gives this rate for shifts and multiply-adds on every compute capability
/// from 7.0 to 12.0.
const PIPE_WIDTH: f64 = 64.0;
/// No card's L2 cache is larger. Data that could fit in one is not limited by the memory's rate.
const LARGEST_CACHE_BYTES: f64 = (128 << 20) as f64;
/// Lines of `op,hash,issue_slots,ptx`: the slots that one item takes on the busiest pipe, as measured by
/// `scripts/count-issue-slots`, and the fingerprint of the family of kernels in which they were counted.
const ISSUE_SLOTS: &str = include_str!("issue_slots.csv");
/// The bytes that a thread of `whole` hashes.
const CHUNK_LEN: f64 = 1024.0;

/// The case's time if the busiest pipe never stalled, or that of reading its input and writing its result once if that
/// is longer. `None` for work that is limited by the host, or whose instructions were not counted in this PTX.
pub fn floor_ms(gpu: &GpuInfo, case: &AnyCase) -> Option<f64> {
    let issue_slots = match case {
        AnyCase::Hashing(case) => issue_slots(case)?,
        AnyCase::Transform(case) => butterfly_slots(case)?,
        AnyCase::Upload { .. } => return None,
    };
    let pipe_ms = issue_slots / (PIPE_WIDTH * f64::from(gpu.multiprocessors) * f64::from(gpu.clock_khz));
    let Work { input_bytes, output_bytes, .. } = Work::of(case);
    let bytes = Some(input_bytes + output_bytes).filter(|&bytes| bytes > LARGEST_CACHE_BYTES);
    let memory_ms = bytes.map(|bytes| 1e3 * bytes / gpu.memory_bytes_per_second as f64).filter(|ms| ms.is_finite());
    Some(pipe_ms.max(memory_ms.unwrap_or(0.0)))
}

/// Whether no run on this kind of card has confirmed its ceilings.
pub fn is_estimated(gpu: &GpuInfo) -> bool {
    gpu.compute_capability != COUNTED_ON
}

/// A count holds only for the PTX in which it was taken.
fn if_current(slots: f64, fingerprint: &str) -> Option<f64> {
    GpuInfo::family_fingerprints().any(|current| current == fingerprint).then_some(slots)
}

fn butterfly_slots(case: &Transform) -> Option<f64> {
    // Counted in the machine code of a tile, by the rule of `scripts/count-issue-slots`.
    let slots_each = if_current(if case.field == FieldName::Goldilocks { 16.0 } else { 5.0 }, "d336b0aa99940cb9")?;
    let elements = case.width as f64 * f64::from(case.log_size).exp2();
    // An LDE is an inverse transform, and then a forward one for each coset.
    let transforms = 1 + case.blowup.unwrap_or(0);
    Some(slots_each * elements / 2.0 * f64::from(case.log_size) * transforms as f64)
}

/// The slots of one item, and the fingerprint of the PTX in which they were counted.
fn counted(op: Op, hash: &Hash) -> Option<(f64, &'static str)> {
    let key = format!("{op},{hash},");
    let (slots, fingerprint) = ISSUE_SLOTS.lines().find_map(|line| line.strip_prefix(&key))?.split_once(',')?;
    Some((slots.parse().ok()?, fingerprint))
}

fn issue_slots(case: &Case) -> Option<f64> {
    slots_from(case, |op| counted(op, &case.hash).and_then(|(slots, fingerprint)| if_current(slots, fingerprint)))
}

/// The slots of a whole case, from those of `each` item of an operation.
fn slots_from(case: &Case, each: impl Fn(Op) -> Option<f64>) -> Option<f64> {
    let tree = |leaves: f64| Some((leaves - 1.0) * each(Op::Merge)?);
    let count = case.count() as f64;
    match case.op {
        // Only rows of the default width were counted.
        _ if case.width.is_some() => None,
        Op::Tree => tree(count),
        Op::Commit => Some(count * each(Op::Commit)? + tree(count)?),
        Op::Whole => Some(count / CHUNK_LEN * each(Op::Whole)? + tree(count / CHUNK_LEN)?),
        op => Some(count * each(op)?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_hash_is_counted_and_a_commitment_costs_its_rows_and_its_tree() {
        for hash in Hash::all() {
            let of = |op| slots_from(&Case::new(op, hash.clone(), 1), |op| Some(counted(op, &hash)?.0));
            assert!(of(Op::Batch).is_some(), "{hash} is not counted; run scripts/count-issue-slots");
            assert_eq!(of(Op::Tree).map(|issue_slots| 2.0 * issue_slots), of(Op::Merge));
            assert!(of(Op::Commit) > of(Op::Tree).zip(of(Op::Batch)).map(|(tree, batch)| tree + batch));
            assert_eq!(of(Op::Nonce).is_some(), hash.field().is_none());
            assert_eq!(of(Op::CommitHost), None);
        }
    }

    #[test]
    fn a_count_holds_only_for_its_own_ptx() {
        let fingerprint = GpuInfo::family_fingerprints().next().unwrap();
        assert_eq!(if_current(5.0, fingerprint), Some(5.0));
        for other in ["0123456789abcdef", &fingerprint[1..], ""] {
            assert_eq!(if_current(5.0, other), None);
        }
    }
}
