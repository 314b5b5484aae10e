//! The proofs of RFC 6962 logs as JSON: those of Certificate Transparency and of Rekor, and our consistency proofs.

use std::io::Read;

use serde_json::{Map, Value, json};

use crate::ops::merkle::verify::reject_unless;
use crate::util::read_text;
use crate::{Digest, Error, Proof, Result, Scheme, Verifier};

const FORMAT: u64 = 1;
/// The longest JSON that is read. A proof has a few KiB, but a log may send it inside a whole entry.
const MAX_BYTES: usize = 4 << 20;

type Object = Map<String, Value>;

/// The path of one entry of a log, as Certificate Transparency or Rekor returns it. It does not hold the entry's leaf.
///
/// ```
/// use hashgrove::{AuditPath, Digest, Scheme, Verifier};
///
/// let json = r#"{"leaf_index": 2, "audit_path": ["sTeYX/SE+2ANuTEHx3sDZcgNePW0Kd7Q/Zc2HQd5mes="]}"#;
/// let root = Digest::from_hex_or_base64("NmQuc8JUCrEh46a/lUWwokmCzYMOsT080Z3jzmwCHsE=")?;
/// let proof = AuditPath::read_json(json.as_bytes())?.into_proof(3, Scheme::RFC6962.leaf(b"c")?);
/// Verifier::new(Scheme::RFC6962, root, 3)?.verify(&proof)?;
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AuditPath {
    index: u64,
    leaf_count: Option<u64>,
    nodes: Vec<Digest>,
}

impl AuditPath {
    /// Reads the one object, at any depth, that has `leaf_index` and `audit_path`, or `logIndex` and `hashes`.
    ///
    /// # Errors
    ///
    /// [`Error::Malformed`] if there is not exactly one such object, a value has the wrong form, or the text is over
    /// 4 MiB. [`Error::Io`] if reading fails.
    pub fn read_json(reader: impl Read) -> Result<Self> {
        read(reader, "an audit path", &[&["leaf_index", "audit_path"], &["logIndex", "hashes"]], |object, keys| {
            let index = number(object, keys[0])?.ok_or("its index is null")?;
            Ok(Self { index, leaf_count: number(object, "treeSize")?, nodes: digests(object, keys[1])? })
        })
    }

    /// The proof that `leaf` is at the path's index. `leaf_count` is used unless the JSON had its own.
    pub fn into_proof(self, leaf_count: u64, leaf: Digest) -> Proof {
        Proof::new(Scheme::RFC6962, self.leaf_count.unwrap_or(leaf_count), vec![self.index], vec![leaf], self.nodes)
    }
}

/// A proof that an RFC 6962 tree extends an older one, as it is stored.
///
/// ```
/// use hashgrove::{Consistency, Device, Messages, Scheme, Verifier};
///
/// let log = |entries: &[u8]| Device::auto().commit(Scheme::RFC6962, Messages::fixed(entries, 1));
/// let old = log(b"abc")?;
/// let new = log(b"abcdefg")?;
/// let json = Consistency::new(3, 7, new.prove_consistency(3)?).to_json();
/// Consistency::read_json(json.as_bytes())?.verify(&Verifier::new(Scheme::RFC6962, new.root(), 7)?, old.root(), 3)?;
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Consistency {
    /// The old and the new leaf count, which a log's own JSON leaves out.
    counts: Option<[u64; 2]>,
    nodes: Vec<Digest>,
}

impl Consistency {
    /// The proof whose nodes [`Tree::prove_consistency`](crate::Tree::prove_consistency) gave.
    pub fn new(old_count: u64, leaf_count: u64, nodes: Vec<Digest>) -> Self {
        Self { counts: Some([old_count, leaf_count]), nodes }
    }

    /// The proof as one line of JSON.
    pub fn to_json(&self) -> String {
        let nodes = Value::from_iter(self.nodes.iter().map(Digest::to_string));
        match self.counts {
            Some([old, new]) => format!(
                r#"{{"format":{FORMAT},"hash":"sha256","scheme":"rfc6962","old_leaf_count":{old},"leaf_count":{new},"nodes":{nodes}}}"#
            ),
            None => json!({"consistency": nodes}).to_string(),
        }
    }

    /// Reads what [`Self::to_json`] wrote, Certificate Transparency's `consistency`, or Rekor's `hashes`.
    ///
    /// # Errors
    ///
    /// [`Error::Malformed`] if the text is anything else, or is over 4 MiB. [`Error::Io`] if reading fails.
    pub fn read_json(reader: impl Read) -> Result<Self> {
        read(
            reader,
            "a consistency proof",
            &[&["nodes", "old_leaf_count"], &["consistency"], &["hashes"]],
            |object, keys| {
                let nodes = digests(object, keys[0])?;
                if object.contains_key("logIndex") {
                    return Err("it has a `logIndex`, so it proves one entry".into());
                }
                if keys[0] != "nodes" {
                    return Ok(Self { counts: None, nodes });
                }
                let required = |key: &str| number(object, key)?.ok_or_else(|| format!("it has no `{key}`"));
                let name = |key: &str| object.get(key).and_then(Value::as_str).unwrap_or_default();
                match required("format")? {
                    FORMAT
                        if name("hash").parse().and_then(|hash| Scheme::named(name("scheme"), Some(hash))).ok()
                            == Some(Scheme::RFC6962) =>
                    {
                        Ok(Self::new(required("old_leaf_count")?, required("leaf_count")?, nodes))
                    }
                    FORMAT => Err("its `scheme` and `hash` are not rfc6962 and sha256".into()),
                    format => Err(format!("its format is {format}, and this release reads only format {FORMAT}")),
                }
            },
        )
    }

    /// As [`Verifier::verify_consistency`].
    ///
    /// # Errors
    ///
    /// As that. [`Error::Rejected`] also if the proof names other leaf counts.
    pub fn verify(&self, verifier: &Verifier, old_root: Digest, old_count: u64) -> Result<()> {
        if let Some(([old, new], count)) = self.counts.zip(verifier.leaf_count) {
            reject_unless!(
                [old, new] == [old_count, count],
                "it leads from {old} leaves to {new}, not from {old_count} to {count}"
            );
        }
        verifier.verify_consistency(&self.nodes, old_root, old_count)
    }
}

/// Calls `parse` with the one object that has all the keys of one of `forms`, and with those keys.
fn read<T>(
    reader: impl Read,
    what: &str,
    forms: &[&[&str]],
    parse: impl FnOnce(&Object, &[&str]) -> Result<T, String>,
) -> Result<T> {
    let malformed = |reason: String| Error::Malformed(format!("this is not {what}: {reason}"));
    let text =
        read_text(reader, MAX_BYTES)?.ok_or_else(|| malformed(format!("it is past the limit of {MAX_BYTES} bytes")))?;
    let json: Value = serde_json::from_slice(&text).map_err(|error| malformed(error.to_string()))?;
    let mut unseen = vec![&json];
    let mut found = Vec::new();
    while let Some(value) = unseen.pop() {
        unseen.extend(value.as_array().into_iter().flatten());
        if let Some(object) = value.as_object() {
            found.extend(
                forms.iter().find(|keys| keys.iter().all(|&key| object.contains_key(key))).map(|keys| (object, keys)),
            );
            unseen.extend(object.values());
        }
    }
    match found[..] {
        [(object, keys)] => parse(object, keys),
        [] => Err(format!(
            "no object has `{}`",
            forms.iter().map(|keys| keys.join("` and `")).collect::<Vec<_>>().join("`, or `")
        )),
        _ => Err(format!("it holds {} proofs; give one at a time", found.len())),
    }
    .map_err(malformed)
}

/// JSON that is made from Protocol Buffers has its 64-bit numbers in strings.
fn number(object: &Object, key: &str) -> Result<Option<u64>, String> {
    let Some(value) = object.get(key).filter(|value| !value.is_null()) else { return Ok(None) };
    let number = value.as_u64().or_else(|| value.as_str()?.parse().ok());
    number.map(Some).ok_or_else(|| format!("`{key}` is not a whole number"))
}

/// Logs that are written in Go give `null` for an empty list.
fn digests(object: &Object, key: &str) -> Result<Vec<Digest>, String> {
    let list: Option<Vec<String>> =
        serde_json::from_value(object[key].clone()).map_err(|_| format!("`{key}` is not a list of strings"))?;
    let digest = |(i, text): (usize, &String)| {
        Digest::from_hex_or_base64(text).map_err(|error| format!("entry {i} of `{key}`: {error}"))
    };
    list.iter().flatten().enumerate().map(digest).collect()
}
