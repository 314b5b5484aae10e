//! Proofs as JSON. `docs/formats.md` describes the format.

use std::io::Read;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::types::error::require;
use crate::util::read_text;
use crate::{AbiRow, Digest, Error, Proof, Result, Scheme};

/// The format of a sealed proof, which has a width. Every other proof has format 1.
const SEALED_FORMAT: u64 = 2;
const MAX_BYTES: usize = 64 << 20;
/// This limit and the next three bound the memory and time that a hostile proof costs, and the length of its error. A
/// real proof of [`MAX_BYTES`] has fewer values.
const MAX_VALUES: usize = 1 << 22;
const MIN_DIGEST_LEN: usize = 20;
const MAX_NAME_LEN: usize = 64;
const MAX_REASON_CHARS: usize = 200;

#[derive(Deserialize)]
pub struct Version {
    pub format: u64,
}

/// A proof, whose digests are written from strings and read as [`Hex`]. The keys that only some proofs have are read
/// apart, since in the others they are unknown keys, which may hold anything.
#[derive(Serialize, Deserialize)]
struct Document<D> {
    format: u64,
    hash: String,
    scheme: String,
    leaf_count: u64,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    width: Option<u64>,
    indices: Vec<u64>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    types: Option<Vec<String>>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    values: Option<Box<RawValue>>,
    leaves: Vec<D>,
    nodes: Vec<D>,
}

#[derive(Deserialize)]
struct Width {
    width: u64,
}

#[derive(Deserialize)]
struct Row {
    types: Option<Vec<String>>,
    values: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Hex(Digest);

impl TryFrom<String> for Hex {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        let digest: Digest = text.parse()?;
        let len = digest.as_bytes().len();
        require!(len >= MIN_DIGEST_LEN, "{len} bytes are too few for a digest");
        Ok(Self(digest))
    }
}

impl Proof {
    /// The proof as one line of JSON, with digests in [display order](Scheme::display_order).
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Messages, Proof};
    ///
    /// let proof = Device::auto().commit(Hash::BLAKE3, Messages::fixed(b"abc", 1))?.open(&[2])?;
    /// let json = proof.to_json()?;
    /// assert!(json.starts_with(r#"{"format":1,"hash":"blake3","scheme":"plain","leaf_count":3,"indices":[2],"#));
    /// assert_eq!(Proof::read_json(json.as_bytes())?, proof);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the JSON would be over 64 MiB, which [`Self::read_json`] refuses.
    pub fn to_json(&self) -> Result<String> {
        self.write_json("", None)
    }

    /// As [`Self::to_json`], for an airdrop's claim page: with `0x` before each digest, and with the `types` and `values`
    /// of the row. [`Self::read_json`] reads the proof back, and [`AbiRow::read_json`] the row.
    ///
    /// # Errors
    ///
    /// As [`Self::to_json`].
    pub fn to_airdrop_json(&self, row: Option<&AbiRow>) -> Result<String> {
        self.write_json("0x", row)
    }

    fn write_json(&self, prefix: &str, row: Option<&AbiRow>) -> Result<String> {
        let scheme = Scheme::named(&self.scheme, None).ok();
        let width = Some(self.width).filter(|&width| width > 0 || scheme.as_ref().is_some_and(Scheme::is_sealed));
        let in_hex = |digests: &[Digest]| {
            digests.iter().map(|&digest| format!("{prefix}{}", display_order(scheme.as_ref(), digest))).collect()
        };
        let values = row.map(|row| RawValue::from_string(row.values.clone())).transpose();
        let document = Document {
            format: if width.is_some() { SEALED_FORMAT } else { 1 },
            hash: self.hash.clone(),
            scheme: self.scheme.clone(),
            leaf_count: self.leaf_count,
            width,
            indices: self.indices.clone(),
            types: row.map(|row| row.types.clone()),
            values: values.map_err(std::io::Error::from)?,
            leaves: in_hex(&self.leaves),
            nodes: in_hex(&self.nodes),
        };
        let json = serde_json::to_string(&document).map_err(std::io::Error::from)?;
        require!(
            json.len() + "\r\n".len() <= MAX_BYTES,
            "the proof would take {} bytes of JSON, past the limit of {MAX_BYTES}; open fewer leaves at a time",
            json.len()
        );
        Ok(json)
    }

    /// Reads what [`Self::to_json`] wrote.
    ///
    /// ```
    /// use hashgrove::{Error, Proof};
    ///
    /// let leaf = "ab".repeat(32);
    /// let json = format!(r#"{{"format":1,"hash":"sha256","scheme":"plain","leaf_count":1,"indices":[0],"leaves":["{leaf}"],"nodes":[]}}"#);
    /// assert_eq!(Proof::read_json(json.as_bytes())?.leaves(), [leaf.parse()?]);
    /// assert!(matches!(Proof::read_json(&b"{}"[..]), Err(Error::Malformed(_))));
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Malformed`] if the input is anything else, or is over 64 MiB. [`Error::Io`] if reading fails.
    pub fn read_json(reader: impl Read) -> Result<Self> {
        let Document { hash, scheme, leaf_count, width, indices, leaves, nodes, .. } = read(reader, parse)?;
        let named = Scheme::named(&scheme, None).ok();
        let [leaves, nodes] = [leaves, nodes]
            .map(|digests| digests.into_iter().map(|hex| display_order(named.as_ref(), hex.0)).collect());
        Ok(Self { hash, scheme, leaf_count, width: width.unwrap_or(0), indices, leaves, nodes })
    }
}

impl AbiRow {
    /// Reads the row that [`Proof::to_airdrop_json`] wrote, if it wrote one. Nothing ties it to the proof until its
    /// encoding has been verified as the proof's data.
    ///
    /// # Errors
    ///
    /// As [`Proof::read_json`].
    pub fn read_json(reader: impl Read) -> Result<Option<Self>> {
        read(reader, |json| match serde_json::from_slice(json).map_err(reason)? {
            Row { types: Some(types), values: Some(values) } => Ok(Some(Self { types, values: values.get().into() })),
            Row { types: None, values: None } => Ok(None),
            _ => Err("it has only one of `types` and `values`".into()),
        })
    }
}

/// An unknown scheme changes nothing, and the verifier rejects its proof.
fn display_order(scheme: Option<&Scheme>, digest: Digest) -> Digest {
    scheme.map_or(digest, |scheme| scheme.display_order(digest))
}

/// Calls `parse` with the text, if it is an object within the limits.
fn read<T>(reader: impl Read, parse: impl FnOnce(&[u8]) -> Result<T, String>) -> Result<T> {
    let text = read_text(reader, MAX_BYTES)?;
    match text.filter(|json| memchr::memchr_iter(b',', json).count() <= MAX_VALUES) {
        Some(json) if json.trim_ascii_start().starts_with(b"{") => parse(&json),
        Some(_) => Err("it is no JSON object in UTF-8, or in UTF-16 with a BOM".into()),
        None => Err(format!("it is past the limit of {MAX_BYTES} bytes or {MAX_VALUES} values")),
    }
    .map_err(|reason| Error::Malformed(format!("this is not a proof: {reason}; `hashgrove prove` writes one")))
}

fn parse(json: &[u8]) -> Result<Document<Hex>, String> {
    let Version { format } = serde_json::from_slice(json).map_err(reason)?;
    let width = match format {
        1 => None,
        SEALED_FORMAT => Some(serde_json::from_slice::<Width>(json).map_err(reason)?.width),
        _ => return Err(format!("its format is {format}, and this release reads formats 1 to {SEALED_FORMAT}")),
    };
    let document: Document<Hex> = serde_json::from_slice(json).map_err(reason)?;
    if document.hash.len().max(document.scheme.len()) > MAX_NAME_LEN {
        return Err(format!("the name of its hash or scheme is longer than {MAX_NAME_LEN} bytes"));
    }
    Ok(Document { width, ..document })
}

/// The parser's message, truncated because it can quote a value of any length.
pub fn reason(error: serde_json::Error) -> String {
    let message = error.to_string();
    match message.char_indices().nth(MAX_REASON_CHARS) {
        Some((end, _)) => format!("{}... at line {} column {}", &message[..end], error.line(), error.column()),
        None => message,
    }
}
