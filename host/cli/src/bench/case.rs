//! The operations that can be timed. A case is one operation with a size, and a hash or a field.

use std::fmt;
use std::ops::RangeInclusive;

use clap::ValueEnum;
use hashgrove::{Field, Hash};
use serde::{Deserialize, Serialize};

/// With at most 2^40 rows, the size of the input then fits in 64 bits twice over.
const MAX_WIDTH: usize = 1 << 19;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Op {
    /// n ready leaves to the root, every node stored
    Tree,
    /// n 2-to-1 merges
    Merge,
    /// n messages of 64 bytes or 8 elements
    Batch,
    /// n rows of 256 bytes or --width words, hashed, then the tree
    Commit,
    /// `commit` from host memory until the root is on the host, by the wall clock
    CommitHost,
    /// One BLAKE3 message of n bytes
    Whole,
    /// n nonces over a 76-byte template, against a target that none meets
    Nonce,
    /// An Autolykos table of n elements
    AutolykosTable,
    /// n Autolykos nonces at height 614,399
    AutolykosSearch,
    /// `hashgrove root --scheme plain` of a cached file of n bytes, with start-up
    RootFile,
    /// `hashgrove root --scheme plain` of n lines of hex, with start-up
    RootHex,
    /// The NTT of --width columns of n values, row-major, to bit-reversed order
    Ntt,
    /// The low-degree extension of the same values, to bit-reversed order on a coset
    Lde,
    /// n bytes from ordinary host memory to the card, by the wall clock
    Upload,
}

/// An operation with a hash.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub op: Op,
    pub hash: Hash,
    pub log_size: u32,
    /// The words in a row of a commitment, if they were chosen.
    pub width: Option<usize>,
}

/// An NTT or an LDE.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    pub field: FieldName,
    pub log_size: u32,
    pub width: usize,
    /// Only an LDE has one.
    pub blowup: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum AnyCase {
    Hashing(Case),
    Transform(Transform),
    Upload { log_size: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[value(rename_all = "lower")]
pub enum FieldName {
    BabyBear,
    KoalaBear,
    Goldilocks,
}

impl FieldName {
    pub fn field(self) -> Field {
        match self {
            Self::BabyBear => Field::BabyBear,
            Self::KoalaBear => Field::KoalaBear,
            Self::Goldilocks => Field::Goldilocks,
        }
    }
}

impl fmt::Display for FieldName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().unwrap_or_default().get_name())
    }
}

impl Op {
    /// The unit of the operation's size.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Tree => "leaves",
            Self::Merge => "merges",
            Self::Batch => "messages",
            Self::Commit | Self::CommitHost | Self::Ntt | Self::Lde => "rows",
            Self::Whole | Self::RootFile | Self::Upload => "bytes",
            Self::Nonce | Self::AutolykosSearch => "nonces",
            Self::AutolykosTable => "elements",
            Self::RootHex => "lines",
        }
    }

    /// Whether the operation is timed by the wall clock, because the host takes part in it.
    pub fn involves_host(self) -> bool {
        matches!(self, Self::CommitHost | Self::RootFile | Self::RootHex | Self::Upload)
    }

    /// The valid sizes, as log2.
    pub fn log_sizes(self) -> RangeInclusive<u32> {
        match self {
            // The host hashes the last chunk, so the GPU has work only if there are at least two.
            Self::Whole => 11..=40,
            Self::AutolykosTable => 1..=30,
            _ => 1..=40,
        }
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().unwrap_or_default().get_name())
    }
}

impl Case {
    pub fn new(op: Op, hash: Hash, log_size: u32) -> Self {
        Self { op, hash, log_size, width: None }
    }

    /// The size, in the operation's unit.
    pub fn count(&self) -> usize {
        1 << self.log_size
    }

    /// The reason why this case cannot run, if there is one.
    fn objection(&self) -> Option<String> {
        let Self { op, hash, .. } = self;
        Some(match op {
            Op::Whole if *hash != Hash::BLAKE3 => "whole is for blake3; every other hash is serial".into(),
            Op::Nonce | Op::RootFile | Op::RootHex if hash.field().is_some() => format!("{op} is for byte hashes"),
            Op::AutolykosTable | Op::AutolykosSearch if *hash != Hash::BLAKE2B_256 => {
                format!("{op} is for blake2b-256")
            }
            _ => return None,
        })
    }
}

impl Transform {
    pub fn op(&self) -> Op {
        if self.blowup.is_some() { Op::Lde } else { Op::Ntt }
    }

    pub fn log_blowup(&self) -> u32 {
        self.blowup.map_or(0, usize::ilog2)
    }

    fn objection(&self) -> Option<String> {
        if self.blowup.is_some_and(|blowup| !blowup.is_power_of_two()) {
            return Some("--blowup takes a power of two".into());
        }
        hashgrove::Domain::plonky3(self.field.field(), self.log_size + self.log_blowup())
            .err()
            .map(|error| error.to_string())
    }
}

impl AnyCase {
    pub fn key(&self) -> Key {
        match *self {
            Self::Hashing(Case { op, ref hash, log_size, width }) => {
                Key { op, hash: hash.name().into(), field: None, width, blowup: None, log_size }
            }
            Self::Transform(transform @ Transform { field, log_size, width, blowup }) => Key {
                op: transform.op(),
                hash: "none".into(),
                field: Some(field),
                width: Some(width),
                blowup,
                log_size,
            },
            Self::Upload { log_size } => {
                Key { op: Op::Upload, hash: "none".into(), field: None, width: None, blowup: None, log_size }
            }
        }
    }

    /// The reason why this case cannot run, if there is one.
    pub fn objection(&self) -> Option<String> {
        let Key { op, log_size, width, .. } = self.key();
        let (least, most) = op.log_sizes().into_inner();
        match self {
            _ if !op.log_sizes().contains(&log_size) => Some(format!("{op} takes a --log-size of {least} to {most}")),
            _ if width.is_some_and(|width| !(1..=MAX_WIDTH).contains(&width)) => {
                Some(format!("--width is from 1 to {MAX_WIDTH}"))
            }
            Self::Hashing(case) => case.objection(),
            Self::Transform(transform) => transform.objection(),
            Self::Upload { .. } => None,
        }
    }
}

/// A case as results name it.
#[derive(Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(Deserialize))]
pub struct Key {
    pub op: Op,
    pub hash: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<FieldName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub width: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blowup: Option<usize>,
    pub log_size: u32,
}

impl Key {
    /// The case, unless this release lacks its hash.
    pub fn case(&self) -> Option<AnyCase> {
        let Self { op, width, blowup, log_size, .. } = *self;
        Some(match op {
            Op::Ntt | Op::Lde => AnyCase::Transform(Transform { field: self.field?, log_size, width: width?, blowup }),
            Op::Upload => AnyCase::Upload { log_size },
            _ => AnyCase::Hashing(Case { op, hash: self.hash.parse().ok()?, log_size, width }),
        })
    }

    /// All but the operation and the size, such as `blake3` or `babybear width 64 blowup 2`.
    pub fn subject(&self) -> String {
        let numbers = [("width", self.width), ("blowup", self.blowup)];
        let numbers = numbers.into_iter().filter_map(|(name, number)| Some(format!(" {name} {}", number?)));
        self.field.map_or(self.hash.clone(), |field| field.to_string()) + &numbers.collect::<String>()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} 2^{}", self.op, self.subject(), self.log_size)
    }
}
