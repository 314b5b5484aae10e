//! How a file is read.

use super::Kind;
use super::element::Elements;
use crate::{Encoding, Scheme};

pub struct Format {
    pub kind: Kind,
    pub scheme: Scheme,
    /// Whether the user left the kind to the scheme, and so may not have thought about it.
    pub is_default: bool,
    pub encoding: Encoding,
    pub keeps_rows: bool,
}

impl Format {
    /// The words of a message, if the hash takes field elements.
    pub fn elements(&self) -> Option<Elements> {
        self.scheme.hash().field().map(|field| Elements { field, encoding: self.encoding })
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
