//! Reading the file that `verify` is given.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail};
use hashgrove::{AbiRow, AuditPath, Consistency, Proof, Scheme};

use crate::files::{label, open};

/// Enough to show that a proof is past its limit of 64 MiB, even in UTF-16.
const MAX_BYTES: u64 = 129 << 20;

/// A proof of some leaves.
pub enum ProofFile {
    /// Our own format, with the row's values if it is an airdrop's line.
    Own(Proof, Option<AbiRow>),
    /// A log's path, which lacks its leaf.
    Log(AuditPath),
}

impl ProofFile {
    pub fn read(path: &Path, scheme: &Scheme) -> Result<Self> {
        let mut text = Vec::new();
        open(path)?.take(MAX_BYTES).read_to_end(&mut text).with_context(|| label(path))?;
        Self::parse(&text, scheme).with_context(|| label(path))
    }

    fn parse(text: &[u8], scheme: &Scheme) -> Result<Self> {
        let error = match Proof::read_json(text) {
            Ok(proof) if *scheme == Scheme::OPENZEPPELIN => return Ok(Self::Own(proof, AbiRow::read_json(text)?)),
            Ok(proof) => return Ok(Self::Own(proof, None)),
            Err(error) => error,
        };
        match AuditPath::read_json(text) {
            Ok(path) if *scheme == Scheme::RFC6962 => Ok(Self::Log(path)),
            Ok(_) => bail!("this is a log's audit path; give --scheme rfc6962"),
            _ if Consistency::read_json(text).is_ok() => {
                bail!("this is a consistency proof; give --since and --old-root")
            }
            Err(other) if *scheme == Scheme::RFC6962 => bail!("{error}. Also, {other}"),
            Err(_) => Err(error.into()),
        }
    }

    /// The number of leaves that it is about.
    pub fn opened_count(&self) -> usize {
        if let Self::Own(proof, _) = self { proof.indices().len() } else { 1 }
    }
}
