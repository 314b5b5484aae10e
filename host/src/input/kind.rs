//! The kinds of input file.

use std::fmt;
use std::str::FromStr;

use super::abi::Encoder;
use super::{AbiTypes, MAX_BLOCK_BYTES, MAX_ROW_ELEMENTS, parse_number};
use crate::ops::merkle::BITTORRENT_BLOCK;
use crate::types::error::require;
use crate::types::hash::same_name;
use crate::{Error, Result, Scheme};

/// The format of an input file. It parses from and prints as the values of the command's `--input`.
///
/// ```
/// use hashgrove::input::Kind;
///
/// assert_eq!("blocks:2^10".parse::<Kind>()?, Kind::default_for(hashgrove::Hash::BLAKE3));
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// Any bytes, split into messages of this many bytes. The last message may be shorter.
    Blocks(usize),
    /// Text. Each line is a message, without its LF or CRLF.
    Lines,
    /// One message per line, in hex.
    HexLines,
    /// Little-endian field elements, split into messages of this many elements. The reader must be given their
    /// [encoding](super::Reader::encoding).
    Rows(usize),
    /// One message per line: field elements in decimal or `0x` hex, as spreadsheets save them.
    Csv,
    /// Leaf digests, raw and back to back.
    Digests,
    /// Leaf digests in hex, one per line. The output of `sha256sum` and similar tools is accepted too.
    Hex,
    /// One message per line, in base64.
    Base64Lines,
    /// A NumPy array. Each index of its first axis is a message: integers for a field hash, and bytes for any other.
    Npy,
    /// A table like [`Self::Csv`], of Solidity values. Each row is a message: what `abi.encode` makes of it.
    Abi(AbiTypes),
    /// The same table, where a row's message is what `abi.encodePacked` makes of it.
    Packed(AbiTypes),
    /// A log's entry bundle: each message follows its length, which is 16 bits and big-endian.
    Entries,
}

impl Kind {
    /// The usual kind of input for this scheme or hash.
    pub fn default_for(scheme: impl Into<Scheme>) -> Self {
        let scheme = scheme.into();
        match scheme.name() {
            "rfc6962" => Self::Lines,
            "bitcoin" => Self::Hex,
            "ssz" => Self::Digests,
            "bittorrent-v2" => Self::Blocks(BITTORRENT_BLOCK),
            "openzeppelin" => Self::Abi(AbiTypes::address_and_amount()),
            _ if scheme.hash().field().is_some() => Self::Csv,
            _ => Self::Blocks(1 << 10),
        }
    }

    /// Whether the file holds leaf digests, which are not hashed again.
    pub fn holds_leaves(&self) -> bool {
        matches!(self, Self::Digests | Self::Hex)
    }

    /// The message of one row of [`Self::Abi`] or [`Self::Packed`], from a JSON array of its values.
    ///
    /// ```
    /// let kind: hashgrove::input::Kind = "packed:uint16,bool,string".parse()?;
    /// assert_eq!(kind.encode_row(r#"["258", true, "a"]"#)?, [1, 2, 1, b'a']);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for another kind, for types that pack ambiguously, or unless there is one valid value for each type.
    pub fn encode_row(&self, json: &str) -> Result<Vec<u8>> {
        if let Self::Packed(types) = self {
            types.check_packs()?;
        }
        let no_values = || Error::Invalid(format!("the input {self} has no Solidity values; use abi:TYPES"));
        Encoder::new(self).ok_or_else(no_values)?.encode_json(json).map_err(Error::Invalid)
    }

    pub(super) fn is_table(&self) -> bool {
        matches!(self, Self::Csv | Self::Abi(_) | Self::Packed(_))
    }

    pub(super) fn is_text(&self) -> bool {
        self.is_table() || matches!(self, Self::Lines | Self::HexLines | Self::Base64Lines | Self::Hex)
    }

    /// Refuses a size out of range, and a kind that the scheme or its hash cannot take.
    pub(super) fn check(&self, scheme: &Scheme) -> Result<()> {
        let hash = scheme.hash();
        match self {
            Self::Blocks(len) => {
                require!((1..=MAX_BLOCK_BYTES).contains(len), "a block has 1 to {MAX_BLOCK_BYTES} bytes, not {len}")
            }
            Self::Rows(width) => require!(
                (1..=MAX_ROW_ELEMENTS).contains(width),
                "a row has 1 to {MAX_ROW_ELEMENTS} elements, not {width}"
            ),
            Self::Packed(types) => {
                types.check_packs()?;
                require!(
                    *scheme != Scheme::OPENZEPPELIN,
                    "the {scheme} scheme hashes abi.encode, not {self}; use abi:{types}, or the sorted-pairs scheme"
                );
            }
            Self::Entries => {
                require!(
                    *scheme != Scheme::BITCOIN,
                    "the {scheme} scheme takes no {self}; give transactions as hex-lines"
                )
            }
            _ => {}
        }
        match self {
            Self::Digests | Self::Hex => return Ok(()),
            Self::Npy => {}
            Self::Rows(_) | Self::Csv => require!(
                hash.field().is_some(),
                "the input {self} holds field elements, but {hash} hashes bytes; use blocks:N, lines or hex-lines, \
                 or a field hash"
            ),
            _ => require!(
                hash.field().is_none(),
                "the input {self} holds bytes, but {hash} hashes field elements; use csv, npy or rows:N, or a byte hash"
            ),
        }
        require!(
            scheme.takes_messages(),
            "the {scheme} scheme takes ready {} only, not the messages of {self}; use digests or hex",
            if scheme.piece_length().is_some() { "hashes of pieces" } else { "chunks" }
        );
        require!(
            *scheme != Scheme::BITTORRENT_V2
                || matches!(self, Self::Blocks(BITTORRENT_BLOCK) | Self::HexLines | Self::Base64Lines),
            "the leaves of {scheme} are blocks of {BITTORRENT_BLOCK} bytes at every piece length, not {self}; leave \
             --input out, or give a piece layer as digests with --piece-length"
        );
        Ok(())
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let kind = match text.split_once(':') {
            Some((name, len)) if same_name(name, "blocks") => Some(Self::Blocks(parse_number(len)?)),
            Some((name, width)) if same_name(name, "rows") => Some(Self::Rows(parse_number(width)?)),
            Some((name, types)) if same_name(name, "abi") => Some(Self::Abi(types.parse()?)),
            Some((name, types)) if same_name(name, "packed") => Some(Self::Packed(types.parse()?)),
            _ => [
                Self::Lines,
                Self::HexLines,
                Self::Base64Lines,
                Self::Entries,
                Self::Csv,
                Self::Npy,
                Self::Digests,
                Self::Hex,
            ]
            .into_iter()
            .find(|kind| same_name(&kind.to_string(), text)),
        };
        kind.ok_or_else(|| {
            Error::Invalid(format!(
                "there is no input called {text:?}; choose from blocks:N, lines, hex-lines, base64-lines, \
                 entries, abi:TYPES, packed:TYPES, rows:N, csv, npy, digests, hex"
            ))
        })
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Blocks(len) => write!(f, "blocks:{len}"),
            Self::Lines => f.write_str("lines"),
            Self::HexLines => f.write_str("hex-lines"),
            Self::Rows(width) => write!(f, "rows:{width}"),
            Self::Csv => f.write_str("csv"),
            Self::Digests => f.write_str("digests"),
            Self::Hex => f.write_str("hex"),
            Self::Base64Lines => f.write_str("base64-lines"),
            Self::Npy => f.write_str("npy"),
            Self::Abi(types) => write!(f, "abi:{types}"),
            Self::Packed(types) => write!(f, "packed:{types}"),
            Self::Entries => f.write_str("entries"),
        }
    }
}
