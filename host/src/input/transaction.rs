//! Raw Bitcoin transactions. A block's tree is over their ids, which leave out the witness (BIP 141).

use bitcoin::Transaction;
use bitcoin::consensus::encode::{self, deserialize_partial, serialize};

use super::text::Reason;

/// Replaces the transaction in `bytes[start..]` with the bytes that its id is the hash of.
pub fn drop_witness(bytes: &mut Vec<u8>, start: usize) -> Result<(), Reason> {
    let refusal =
        |cause: &str| format!("this is not exactly one transaction: {cause}; for transaction ids use --input hex");
    let (transaction, len) = deserialize_partial::<Transaction>(&bytes[start..]).map_err(|error| match error {
        encode::Error::Io(_) => refusal("it ends too soon"),
        error => refusal(&error.to_string()),
    })?;
    if start + len < bytes.len() {
        return Err(refusal(&format!("{} bytes follow its end", bytes.len() - start - len)));
    }
    if has_marker(&bytes[start..]) {
        let Transaction { version, input, output, lock_time } = &transaction;
        bytes.truncate(start);
        bytes.extend([serialize(version), serialize(input), serialize(output), serialize(lock_time)].concat());
    }
    Ok(())
}

/// Whether `bytes` start with a transaction that has a witness.
pub fn starts_with_witness(bytes: &[u8]) -> bool {
    has_marker(bytes) && deserialize_partial::<Transaction>(bytes).is_ok()
}

fn has_marker(transaction: &[u8]) -> bool {
    matches!(transaction, [_, _, _, _, 0, 1, ..])
}
