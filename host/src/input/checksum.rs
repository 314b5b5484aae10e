//! The lines that `sha256sum`, `b2sum` and `b3sum` print and check.

use super::digits::{decode, without_0x};
use super::excerpt;
use super::text::Reason;
use crate::Hash;
use crate::types::digest::decode_base64;

/// The bytes that are escaped in a file name, each with the letter that follows its backslash.
const ESCAPES: [(u8, u8); 3] = [(b'\\', b'\\'), (b'\n', b'n'), (b'\r', b'r')];

/// A line of a list that is neither blank nor a comment.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Listed {
    /// A digest to check.
    Checksum(Checksum),
    /// A line such as `MD5 (NAME) = HEX`, whose hash this library lacks.
    #[non_exhaustive]
    OtherHash {
        /// The hash's name, which is a few letters and digits.
        tag: String,
        /// The file's name.
        name: Vec<u8>,
    },
    /// Words in the signed part of a list, quoted and safe to print.
    Prose(String),
}

/// A digest and the name of its file.
///
/// ```
/// use hashgrove::input::Checksum;
///
/// let checksum = Checksum::new(&[0xab], b"two\nlines");
/// assert_eq!(checksum.to_line(), br"\ab  two\nlines");
/// assert_eq!(checksum.to_verdict_line("OK"), br"\two\nlines: OK");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checksum {
    pub(super) digest: Vec<u8>,
    name: Vec<u8>,
    hash: Option<Hash>,
    /// Whether one space or tab preceded the name, in place of the standard two spaces or ` *`.
    pub(super) is_loose: bool,
}

impl Checksum {
    /// The checksum of the file whose name has these bytes.
    pub fn new(digest: &[u8], name: &[u8]) -> Self {
        Self { digest: digest.to_vec(), name: name.to_vec(), hash: None, is_loose: false }
    }

    /// The digest.
    pub fn digest(&self) -> &[u8] {
        &self.digest
    }

    /// The file's name, unescaped.
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// The hash, if the line named it as `SHA256 (NAME) = HEX` does. BLAKE2b of any length is
    /// [`Hash::BLAKE2B_512`], and the digest has the length that the line named.
    pub fn hash(&self) -> Option<&Hash> {
        self.hash.as_ref()
    }

    /// The line `HEX  NAME`, without its newline.
    pub fn to_line(&self) -> Vec<u8> {
        self.line_with(&format!("{}  ", hex::encode(&self.digest)), "")
    }

    /// The line `TAG (NAME) = HEX` for a digest of `hash`, as `--tag` prints it, without its newline.
    ///
    /// ```
    /// use hashgrove::Hash;
    /// use hashgrove::input::Checksum;
    ///
    /// assert_eq!(Checksum::new(&[0xab], b"a").to_tagged_line(&Hash::BLAKE2B_512), b"BLAKE2b-8 (a) = ab");
    /// ```
    pub fn to_tagged_line(&self, hash: &Hash) -> Vec<u8> {
        let tag = match (hash.name(), 8 * self.digest.len()) {
            ("blake2b-256" | "blake2b-512", 512) => "BLAKE2b".into(),
            ("blake2b-256" | "blake2b-512", bits) => format!("BLAKE2b-{bits}"),
            (name, _) => name.to_ascii_uppercase().replace("SHA512-", "SHA512/"),
        };
        self.line_with(&format!("{tag} ("), &format!(") = {}", hex::encode(&self.digest)))
    }

    /// The line `NAME: VERDICT` that a check prints, without its newline.
    pub fn to_verdict_line(&self, verdict: &str) -> Vec<u8> {
        self.line_with("", &format!(": {verdict}"))
    }

    /// The escaped name between `before` and `after`. If anything was escaped, the line starts with a backslash.
    fn line_with(&self, before: &str, after: &str) -> Vec<u8> {
        let mut name = Vec::with_capacity(self.name.len());
        for &byte in &self.name {
            match ESCAPES.iter().find(|(raw, _)| *raw == byte) {
                Some(&(_, letter)) => name.extend([b'\\', letter]),
                None => name.push(byte),
            }
        }
        let mark = if name.len() > self.name.len() { "\\" } else { "" };
        [mark.as_bytes(), before.as_bytes(), &name, after.as_bytes()].concat()
    }

    pub(super) fn parse(line: &[u8]) -> Result<Listed, Reason> {
        let line = line.trim_ascii_start();
        let (is_escaped, rest) = line.strip_prefix(b"\\").map_or((false, line), |rest| (true, rest));
        let (mut checksum, tag) =
            (Self::parse_plain(rest).map(|checksum| (checksum, None)).or_else(|| Self::parse_tagged(rest)))
                .filter(|(checksum, _)| !checksum.digest.is_empty() && !checksum.name.is_empty())
                .ok_or_else(|| format!("{} is no checksum line; write `HEX  NAME`", excerpt(line)))?;
        if is_escaped {
            checksum.name = unescape(&checksum.name).ok_or("in a name, a backslash is followed by \\, n or r")?;
        }
        let Some(tag) = tag else { return Ok(Listed::Checksum(checksum)) };
        let bits = 8 * checksum.digest.len();
        checksum.hash = match tag.to_ascii_lowercase().strip_prefix("blake2b") {
            Some("") if bits == 512 => Some(Hash::BLAKE2B_512),
            Some(named) if named.trim_start_matches('-') == bits.to_string() => Some(Hash::BLAKE2B_512),
            Some(_) => {
                return Err(format!(
                    "the digest has {bits} bits, which is not the length of {tag}; the list is damaged"
                ));
            }
            None => tag.replace("SHA2-", "SHA").replace("SHA512t", "SHA512-").replace('/', "-").parse().ok(),
        };
        Ok(match checksum.hash {
            Some(_) => Listed::Checksum(checksum),
            None => Listed::OtherHash { tag: tag.into(), name: checksum.name },
        })
    }

    fn parse_plain(line: &[u8]) -> Option<Self> {
        let (digits, rest) = line.split_at(line.iter().position(|byte| b" \t".contains(byte))?);
        Some(match rest {
            [b' ', b' ' | b'*', name @ ..] => Self::new(&digest_of(digits)?, name),
            _ => Self { is_loose: true, ..Self::new(&digest_of(digits)?, &rest[1..]) },
        })
    }

    /// `TAG (NAME) = DIGEST`, and its tag. `cksum --base64` writes the digest in base64.
    fn parse_tagged(line: &[u8]) -> Option<(Self, Option<&str>)> {
        let open = memchr::memchr(b'(', line)?;
        let close = memchr::memrchr(b')', line)?;
        let is_tag = |tag: &&str| {
            (1..=32).contains(&tag.len())
                && tag.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_/".contains(&byte))
        };
        let tag = str::from_utf8(line[..open].trim_ascii()).ok().filter(is_tag)?;
        let text = line[close + 1..].trim_ascii().strip_prefix(b"=")?.trim_ascii();
        let digest = digest_of(text).or_else(|| {
            let mut digest = Vec::new();
            (text.ends_with(b"=") || text.len() == 64 && tag.contains("384"))
                .then(|| decode_base64(text, &mut digest))?
                .ok()
                .map(|()| digest)
        })?;
        Some((Self::new(&digest, line.get(open + 1..close)?), Some(tag)))
    }
}

fn digest_of(digits: &[u8]) -> Option<Vec<u8>> {
    let mut digest = Vec::new();
    decode(without_0x(digits), &mut digest).then_some(digest)
}

fn unescape(name: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = name.iter();
    let mut raw = Vec::with_capacity(name.len());
    while let Some(&byte) = bytes.next() {
        raw.push(match byte {
            b'\\' => bytes.next().and_then(|next| ESCAPES.iter().find(|(_, letter)| letter == next))?.0,
            _ => byte,
        });
    }
    Some(raw)
}
