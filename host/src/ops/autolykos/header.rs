//! A block header, parsed from the JSON of an Ergo node.

use std::io::Read;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::difficulty::Difficulty;
use super::{Puzzle, target};
use crate::types::digest::decode_hex;
use crate::types::error::require;
use crate::types::nonce::autolykos::blake2b;
use crate::util::read_text;
use crate::{Digest, Error, Result};

/// The longest JSON that is read. A real header has under 2 KiB.
const MAX_BYTES: usize = 1 << 20;

/// The keys that verification needs. A node's other keys are derived from these or from the block's body.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "one header object")]
struct Json {
    id: Option<String>,
    version: u8,
    parent_id: String,
    ad_proofs_root: String,
    transactions_root: String,
    state_root: String,
    timestamp: u64,
    extension_hash: String,
    n_bits: u32,
    /// A node writes a string, and an explorer a number.
    difficulty: Option<Box<RawValue>>,
    height: u32,
    votes: Votes,
    unparsed_bytes: Option<String>,
    pow_solutions: Solution,
}

/// What an explorer, or a node's whole block, has round a header.
#[derive(Deserialize)]
#[serde(expecting = "one header object")]
struct Wrapping<'a> {
    #[serde(borrow)]
    block: Option<&'a RawValue>,
    #[serde(borrow)]
    header: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`votes` is neither hex nor a list of three bytes")]
enum Votes {
    Hex(String),
    /// As explorers write them.
    Signed([i8; 3]),
    Unsigned([u8; 3]),
}

#[derive(Deserialize)]
#[serde(expecting = "an object with the keys `pk` and `n`")]
struct Solution {
    pk: String,
    n: String,
}

/// An Ergo block header of version 2 or later.
///
/// ```
/// use hashgrove::autolykos::Header;
///
/// // A made-up header of difficulty 1, which almost any nonce solves.
/// let id = "11".repeat(32);
/// let key = "02".repeat(33);
/// let json = serde_json::json!({
///     "version": 2, "height": 500000, "timestamp": 1622000000000u64, "nBits": 0x01010000, "votes": "000000",
///     "parentId": id, "adProofsRoot": id, "transactionsRoot": id, "extensionHash": id, "stateRoot": key,
///     "powSolutions": { "pk": key, "n": "0000000000000007" },
/// });
/// let header = Header::read_json(json.to_string().as_bytes())?;
/// header.verify()?;
/// assert!(header.nonce() == 7 && header.hit().as_bytes() < &header.target()[..]);
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    height: u32,
    nonce: u64,
    message: Digest,
    difficulty: Difficulty,
    /// The bits of an `f64`.
    stated_difficulty: Option<u64>,
    target: [u8; 32],
    id: Digest,
    stated_id: Option<Digest>,
}

impl Header {
    /// Reads a header object as a node or an explorer returns it: alone, or under `header`, or under `block` and `header`.
    ///
    /// # Errors
    ///
    /// [`Error::Malformed`] if the input is not such an object, or is over 1 MiB. [`Error::Invalid`] if its version is
    /// below 2 or its difficulty is not positive. [`Error::Io`] if reading fails.
    pub fn read_json(reader: impl Read) -> Result<Self> {
        let text = read_text(reader, MAX_BYTES)?.ok_or_else(|| malformed(format!("it has over {MAX_BYTES} bytes")))?;
        let json = Json::parse(&text).map_err(|error| malformed(error.to_string()))?;
        let version = json.version;
        require!(version >= 2, "the header has version {version}; only Autolykos v2, from version 2 on, is supported");
        let bytes = json.without_solution()?;
        let nonce = bytes_of("powSolutions.n", &json.pow_solutions.n)?;
        let key = bytes_of::<33>("powSolutions.pk", &json.pow_solutions.pk)?;
        Ok(Self {
            height: json.height,
            nonce: u64::from_be_bytes(nonce),
            message: Digest::copy_of(&blake2b(&bytes)),
            difficulty: Difficulty::of(json.n_bits)?,
            stated_difficulty: json.difficulty.as_deref().map(difficulty_of).transpose()?.map(f64::to_bits),
            target: target(json.n_bits)?,
            id: Digest::copy_of(&blake2b(&[bytes.as_slice(), &key, &nonce].concat())),
            stated_id: json.id.map(|id| bytes_of::<32>("id", &id)).transpose()?.map(|id| Digest::copy_of(&id)),
        })
    }

    /// Checks that the hit is below the header's own target, and that the JSON's `difficulty` and `id`, if it had them,
    /// are the header's. Compare [`Self::difficulty`] with what the chain demands, which one header cannot show.
    ///
    /// # Errors
    ///
    /// [`Error::Rejected`] if a check fails.
    pub fn verify(&self) -> Result<()> {
        let difficulty = self.difficulty();
        if let Some(stated) = self.stated_difficulty.map(f64::from_bits).filter(|&stated| stated != difficulty) {
            let reason =
                format!("the header's nBits means a difficulty of {difficulty:.0}, not {stated:.0} as it says");
            return Err(Error::Rejected(reason));
        }
        let hit = self.hit();
        let target = Digest::copy_of(&self.target);
        if hit.as_bytes() >= target.as_bytes() {
            return Err(Error::Rejected(format!("the hit {hit} is not below the target {target}")));
        }
        match self.stated_id.filter(|&stated| stated != self.id) {
            Some(stated) => Err(Error::Rejected(format!("the header's id is {}, not {stated} as it says", self.id))),
            None => Ok(()),
        }
    }

    /// The block's height.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// The solution's nonce.
    pub fn nonce(&self) -> u64 {
        self.nonce
    }

    /// The message that is mined: the hash of the header without its solution.
    pub fn message(&self) -> Digest {
        self.message
    }

    /// The difficulty that `nBits` gives: the number of nonces that a solution takes on average. It has at most 23
    /// significant bits, so an `f64` holds it exactly.
    pub fn difficulty(&self) -> f64 {
        f64::from(self.difficulty.digits) * 256f64.powi(self.difficulty.shift.into())
    }

    /// The big-endian target that `nBits` gives.
    pub fn target(&self) -> [u8; 32] {
        self.target
    }

    /// The block's id, computed from the header.
    pub fn id(&self) -> Digest {
        self.id
    }

    /// The solution's hit.
    pub fn hit(&self) -> Digest {
        Puzzle::at(self.height).hit(self.message.as_bytes(), self.nonce)
    }
}

impl Json {
    fn parse(mut text: &[u8]) -> serde_json::Result<Self> {
        for _ in 0..2 {
            let Wrapping { block, header } = serde_json::from_slice(text)?;
            text = header.or(block).map_or(text, |inner| inner.get().as_bytes());
        }
        serde_json::from_slice(text)
    }

    /// The header's binary form, up to its solution.
    fn without_solution(&self) -> Result<Vec<u8>> {
        let further = decode("unparsedBytes", self.unparsed_bytes.as_deref().unwrap_or_default())?;
        let further_len = u8::try_from(further.len())
            .map_err(|_| malformed(format!("`unparsedBytes` has {} bytes, and 255 is the most", further.len())))?;
        let votes = match &self.votes {
            Votes::Hex(text) => bytes_of("votes", text)?,
            Votes::Signed(votes) => votes.map(i8::cast_unsigned),
            Votes::Unsigned(votes) => *votes,
        };
        let fields: [&[u8]; 12] = [
            &[self.version],
            &bytes_of::<32>("parentId", &self.parent_id)?,
            &bytes_of::<32>("adProofsRoot", &self.ad_proofs_root)?,
            &bytes_of::<32>("transactionsRoot", &self.transactions_root)?,
            &bytes_of::<33>("stateRoot", &self.state_root)?,
            &vlq(self.timestamp),
            &bytes_of::<32>("extensionHash", &self.extension_hash)?,
            &self.n_bits.to_be_bytes(),
            &vlq(self.height.into()),
            &votes,
            &[further_len],
            &further,
        ];
        Ok(fields.concat())
    }
}

/// Encodes a variable-length quantity: seven bits per byte, lowest first, with the top bit set on all but the last.
fn vlq(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

fn difficulty_of(json: &RawValue) -> Result<f64> {
    let number = json.get().trim_matches('"').parse().ok().filter(|number: &f64| number.fract() == 0.0);
    number.ok_or_else(|| malformed("`difficulty` is not a whole number".into()))
}

fn decode(key: &str, text: &str) -> Result<Vec<u8>> {
    decode_hex(text).map_err(|error| malformed(format!("`{key}` is not hex: {error}")))
}

fn bytes_of<const N: usize>(key: &str, text: &str) -> Result<[u8; N]> {
    let wrong_length = |bytes: Vec<u8>| malformed(format!("`{key}` has {} bytes, not {N}", bytes.len()));
    decode(key, text)?.try_into().map_err(wrong_length)
}

fn malformed(reason: String) -> Error {
    Error::Malformed(format!("this is no Ergo header: {reason}; give the object from a node's /blocks/ID/header"))
}
