//! Proofs as JSON. `docs/formats.md` describes the format.

use std::io::Read;

use serde::{Deserialize, Serialize};

use super::{Proof, Scheme};
use crate::types::error::require;
use crate::util::read_text;
use crate::{Digest, Error, Result};

const FORMAT: u64 = 1;
const MAX_BYTES: usize = 64 << 20;
/// This limit and the next three bound the memory and time that a hostile proof costs, and the length of its error. A
/// real proof of [`MAX_BYTES`] has fewer values.
const MAX_VALUES: usize = 1 << 22;
const MIN_DIGEST_LEN: usize = 20;
const MAX_NAME_LEN: usize = 64;
const MAX_REASON_CHARS: usize = 200;

#[derive(Deserialize)]
struct Version {
    format: u64,
}

#[derive(Serialize, Deserialize)]
struct Document {
    format: u64,
    hash: String,
    scheme: String,
    leaf_count: u64,
    indices: Vec<u64>,
    leaves: Vec<Hex>,
    nodes: Vec<Hex>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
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

impl From<Hex> for String {
    fn from(hex: Hex) -> Self {
        hex.0.to_string()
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
        let Self { hash, scheme, leaf_count, indices, leaves, nodes } = self.clone();
        let order = display_order(&scheme);
        let [leaves, nodes] = [leaves, nodes].map(|digests| digests.into_iter().map(&order).map(Hex).collect());
        let document = Document { format: FORMAT, hash, scheme, leaf_count, indices, leaves, nodes };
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
        let text = read_text(reader, MAX_BYTES)?;
        let Document { hash, scheme, leaf_count, indices, leaves, nodes, .. } =
            parse(text.as_deref()).map_err(|reason| {
                Error::Malformed(format!("this is not a proof: {reason}; `hashgrove prove` writes one"))
            })?;
        let order = display_order(&scheme);
        let [leaves, nodes] = [leaves, nodes].map(|digests| digests.into_iter().map(|hex| order(hex.0)).collect());
        Ok(Self { hash, scheme, leaf_count, indices, leaves, nodes })
    }
}

/// The display order of the named scheme. For an unknown name it changes nothing, and the verifier rejects the proof.
fn display_order(scheme: &str) -> impl Fn(Digest) -> Digest + use<> {
    let scheme = Scheme::named(scheme, None).ok();
    move |digest| scheme.as_ref().map_or(digest, |scheme| scheme.display_order(digest))
}

fn parse(text: Option<&[u8]>) -> Result<Document, String> {
    let Some(json) = text.filter(|json| memchr::memchr_iter(b',', json).count() <= MAX_VALUES) else {
        return Err(format!("it is past the limit of {MAX_BYTES} bytes or {MAX_VALUES} values"));
    };
    if !json.trim_ascii_start().starts_with(b"{") {
        return Err("it is no JSON object in UTF-8, or in UTF-16 with a BOM".into());
    }
    let Version { format } = serde_json::from_slice(json).map_err(reason)?;
    if format != FORMAT {
        return Err(format!("its format is {format}, and this release reads only format {FORMAT}"));
    }
    let document: Document = serde_json::from_slice(json).map_err(reason)?;
    if document.hash.len().max(document.scheme.len()) > MAX_NAME_LEN {
        return Err(format!("the name of its hash or scheme is longer than {MAX_NAME_LEN} bytes"));
    }
    Ok(document)
}

/// The parser's message, truncated because it can quote a value of any length.
fn reason(error: serde_json::Error) -> String {
    let message = error.to_string();
    match message.char_indices().nth(MAX_REASON_CHARS) {
        Some((end, _)) => format!("{}... at line {} column {}", &message[..end], error.line(), error.column()),
        None => message,
    }
}
