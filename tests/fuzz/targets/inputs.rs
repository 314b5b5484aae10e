//! Any bytes, as any kind of input, are read or refused. Text means the same with CRLF line ends.

#![no_main]

use hashgrove::input::{Batch, Kind, Reader, Source};
use hashgrove::{Device, Hash, Result};

const CASES: [(Kind, Hash); 12] = [
    (Kind::Blocks(3), Hash::SHA1),
    (Kind::Rows(2), Hash::POSEIDON2_BABYBEAR_16),
    (Kind::Digests, Hash::RP64_256),
    (Kind::Lines, Hash::SHA1),
    (Kind::HexLines, Hash::SHA1),
    (Kind::Base64Lines, Hash::SHA1),
    (Kind::Npy, Hash::SHA1),
    (Kind::Npy, Hash::POSEIDON2_BABYBEAR_16),
    (Kind::Hex, Hash::SHA1),
    (Kind::Hex, Hash::RP64_256),
    (Kind::Csv, Hash::POSEIDON2_BABYBEAR_16),
    (Kind::Csv, Hash::POSEIDON2_GOLDILOCKS_8),
];

fn leaves(bytes: &[u8], kind: Kind, hash: &Hash) -> Result<Vec<u8>> {
    let (mut reader, mut all) = (Reader::new(Source::from_reader(bytes), kind, hash)?, Vec::new());
    while let Some(batch) = reader.next_batch()? {
        let tree = match batch {
            Batch::Messages(messages) => Device::cpu().commit(hash, messages),
            Batch::Leaves(leaves) => Device::cpu().tree(hash, leaves),
        };
        all.extend(tree.expect("a batch that was handed out is valid").level(0)?);
    }
    Ok(all)
}

libfuzzer_sys::fuzz_target!(|case: (u8, &[u8])| {
    let ((kind, hash), bytes) = (&CASES[usize::from(case.0) % CASES.len()], case.1);
    let read = leaves(bytes, *kind, hash).map_err(|error| error.to_string());
    if matches!(kind, Kind::Lines | Kind::HexLines | Kind::Hex | Kind::Csv)
        && let Ok(text) = str::from_utf8(bytes)
        && !text.contains('\r')
    {
        let crlf = text.replace('\n', "\r\n");
        assert_eq!(read, leaves(crlf.as_bytes(), *kind, hash).map_err(|error| error.to_string()));
    }
});
