//! Any bytes, as any kind of input, are read or refused. Text means the same with CRLF line ends.

#![no_main]

use hashgrove::input::{Batch, Reader, Source};
use hashgrove::{Device, Encoding, Hash, Result};

const CASES: [(&str, Hash); 16] = [
    ("blocks:3", Hash::SHA1),
    ("rows:2", Hash::POSEIDON2_BABYBEAR_16),
    ("digests", Hash::RP64_256),
    ("lines", Hash::SHA1),
    ("hex-lines", Hash::SHA1),
    ("base64-lines", Hash::SHA1),
    ("entries", Hash::SHA1),
    ("npy", Hash::SHA1),
    ("npy", Hash::POSEIDON2_BABYBEAR_16),
    ("hex", Hash::SHA1),
    ("hex", Hash::RP64_256),
    ("csv", Hash::POSEIDON2_BABYBEAR_16),
    ("csv", Hash::POSEIDON2_GOLDILOCKS_8),
    ("abi:string", Hash::SHA1),
    ("abi:int8,(bool,string)[],bytes", Hash::SHA1),
    ("packed:string,bytes1[2]", Hash::SHA1),
];

fn leaves(bytes: &[u8], kind: &str, hash: &Hash) -> Result<Vec<u8>> {
    let kind = kind.parse().expect("each case names a kind");
    let mut reader = Reader::new(Source::from_reader(bytes), kind, hash)?.encoding(Encoding::Canonical)?;
    let mut all = Vec::new();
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
    let (index, bytes) = case;
    let (kind, hash) = &CASES[usize::from(index) % CASES.len()];
    let read = leaves(bytes, kind, hash).map_err(|error| error.to_string());
    if !matches!(*kind, "blocks:3" | "rows:2" | "digests" | "entries" | "npy")
        && let Ok(text) = str::from_utf8(bytes)
        && !text.contains('\r')
    {
        let crlf = text.replace('\n', "\r\n");
        assert_eq!(read, leaves(crlf.as_bytes(), kind, hash).map_err(|error| error.to_string()));
    }
});
