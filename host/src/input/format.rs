//! How a file is read.

use super::Kind;
use super::element::Elements;
use crate::{Encoding, Scheme};

pub struct Format {
    pub kind: Kind,
    pub scheme: Scheme,
    /// Whether the user left the kind to the scheme, and so may not have thought about it.
    pub is_default: bool,
    /// Whether the start of the file is taken as data even if it looks like another format.
    pub is_as_is: bool,
    pub encoding: Option<Encoding>,
    pub separator: Option<u8>,
    pub skip_lines: Option<usize>,
    pub keeps_rows: bool,
}

impl Format {
    /// The words of a message, if the hash takes field elements.
    pub fn elements(&self) -> Option<Elements> {
        let encoding = self.encoding.unwrap_or(Encoding::Canonical);
        self.scheme.hash().field().map(|field| Elements { field, encoding })
    }

    /// The bytes of each record, if the kind alone fixes them.
    pub fn record_len(&self) -> Option<usize> {
        match self.kind {
            Kind::Blocks(len) => Some(len),
            Kind::Rows(width) => Some(width * self.scheme.hash().field()?.element_len()),
            Kind::Digests => Some(self.scheme.hash().digest_len()),
            _ => None,
        }
    }
}
