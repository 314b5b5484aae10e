//! The rules that turn messages into a root.

use crate::Hash;
use crate::backend::Odd;

/// How a tree is built: its hash, and what becomes of an odd node. A [`Hash`](struct@Hash) converts
/// into its plain scheme.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scheme {
    hash: Hash,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Plain,
    Plonky3,
}

impl Scheme {
    /// An odd node moves up unchanged, and one leaf is its own root.
    pub fn plain(hash: Hash) -> Self {
        Self { hash, kind: Kind::Plain }
    }

    /// Plonky3's rule: at every level an odd node is paired with the digest of all zeros.
    pub fn plonky3(hash: Hash) -> Self {
        Self { hash, kind: Kind::Plonky3 }
    }

    /// The hash.
    pub fn hash(&self) -> &Hash {
        &self.hash
    }

    /// The hash whose `hash` makes leaves and whose `merge` makes parents.
    pub(crate) fn node_hash(&self) -> &Hash {
        &self.hash
    }

    /// The rule for odd nodes from `level` up.
    pub(crate) fn odd(&self, _level: u32) -> Odd<'_> {
        match self.kind {
            Kind::Plain => Odd::Promote,
            Kind::Plonky3 => Odd::Pad(&[0; 64 * 64]),
        }
    }
}

impl From<Hash> for Scheme {
    fn from(hash: Hash) -> Self {
        Self::plain(hash)
    }
}

impl From<&Hash> for Scheme {
    fn from(hash: &Hash) -> Self {
        Self::plain(hash.clone())
    }
}

impl From<&Scheme> for Scheme {
    fn from(scheme: &Scheme) -> Self {
        scheme.clone()
    }
}
