//! How much one run of a case reads, writes and hashes.

use super::case::{AnyCase, Case, Op};
use super::hashing::item_len;

/// The bytes of an element of an Autolykos table, as it is stored.
const ELEMENT_BYTES: f64 = 32.0;

pub struct Work {
    pub input_bytes: f64,
    pub output_bytes: f64,
    /// Messages, merges or nonces, where those are what the case is made of.
    pub hashes: Option<f64>,
}

impl Work {
    pub fn of(case: &AnyCase) -> Self {
        let count = f64::from(case.key().log_size).exp2();
        match case {
            AnyCase::Hashing(case) => Self::of_hashing(case, count),
            AnyCase::Transform(case) => {
                let input_bytes = count * (case.width * case.field.field().element_len()) as f64;
                Self { input_bytes, output_bytes: input_bytes * case.blowup.unwrap_or(1) as f64, hashes: None }
            }
            AnyCase::Upload { .. } => Self { input_bytes: count, output_bytes: 0.0, hashes: None },
        }
    }

    fn of_hashing(case: &Case, count: f64) -> Self {
        let input_bytes = count * item_len(case) as f64;
        let digest_len = case.hash.digest_len() as f64;
        let stored = |hashes: f64| (input_bytes, hashes * digest_len, Some(hashes));
        let (input_bytes, output_bytes, hashes) = match case.op {
            Op::Tree => stored(count - 1.0),
            Op::Merge | Op::Batch => stored(count),
            Op::Commit | Op::CommitHost => stored(2.0 * count - 1.0),
            Op::Nonce | Op::AutolykosSearch => (0.0, 0.0, Some(count)),
            Op::AutolykosTable => (0.0, count * ELEMENT_BYTES, Some(count)),
            Op::RootHex => (count * (2.0 * digest_len + 1.0), 0.0, None),
            _ => (count, 0.0, None),
        };
        Self { input_bytes, output_bytes, hashes }
    }
}
