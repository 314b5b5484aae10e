//! Raw Bitcoin transactions. A block's tree is over their ids, which leave out the witness (BIP 141).

use bitcoin_slices::bsl::Transaction;
use bitcoin_slices::{Error, Parse};

use super::text::Reason;

/// Replaces the transaction in `bytes[start..]` with the bytes that its id is the hash of.
pub fn drop_witness(bytes: &mut Vec<u8>, start: usize) -> Result<(), Reason> {
    let refusal =
        |cause: &str| format!("this is not exactly one transaction: {cause}; for transaction ids use --input hex");
    let transaction = Transaction::parse(&bytes[start..]).map_err(|error| match error {
        Error::MoreBytesNeeded => refusal("it ends too soon"),
        Error::UnknownSegwitFlag(flag) => refusal(&format!("its witness flag is {flag}, not 1")),
        Error::SegwitFlagWithoutWitnesses => refusal("it has the witness flag, but no witness"),
        Error::NonMinimalVarInt => refusal("a length is not in its shortest form"),
        error => refusal(&format!("{error:?}")),
    })?;
    if !transaction.remaining().is_empty() {
        return Err(refusal(&format!("{} bytes follow its end", transaction.remaining().len())));
    }
    if has_marker(&bytes[start..]) {
        let (version, inputs_and_outputs, lock_time) = transaction.parsed().txid_preimage();
        let without_witness = [version, inputs_and_outputs, lock_time].concat();
        bytes.truncate(start);
        bytes.extend(without_witness);
    }
    Ok(())
}

/// Whether `bytes` start with a transaction that has a witness.
pub fn starts_with_witness(bytes: &[u8]) -> bool {
    has_marker(bytes) && Transaction::parse(bytes).is_ok()
}

fn has_marker(transaction: &[u8]) -> bool {
    matches!(transaction, [_, _, _, _, 0, 1, ..])
}

#[cfg(test)]
mod tests {
    use bitcoin::consensus::deserialize;
    use bitcoin::hashes::{Hash as _, sha256d};

    use super::*;

    /// Damages each byte in turn, and also puts the longest length there.
    #[test]
    fn the_bitcoin_crate_takes_the_same_transactions_and_gives_the_same_ids() {
        let body = format!("01 {} 00000000 0151 ffffffff 01 e803000000000000 026a00", "11".repeat(32));
        for text in [format!("02000000 {body} 07000000"), format!("02000000 0001 {body} 02 01aa 00 07000000")] {
            let whole = hex::decode(text.replace(' ', "")).unwrap();
            let changes: [&[u8]; 7] = [&[], &[0], &[1], &[2], &[0xfd, 1, 0], &[0xfe, 0, 0, 0, 0x80], &[0xff; 9]];
            for (at, change) in (0..whole.len()).flat_map(|at| changes.map(|change| (at, change))) {
                let mut bytes = [&whole[..at], change, &whole[at + 1..]].concat();
                let expected = deserialize::<bitcoin::Transaction>(&bytes).map(|it| it.compute_txid().to_raw_hash());
                let id = drop_witness(&mut bytes, 0).map(|()| sha256d::Hash::hash(&bytes));
                assert_eq!(id.ok(), expected.ok(), "{change:?} at {at} of {text}");
            }
        }
    }
}
