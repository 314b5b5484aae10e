//! What a caller wants a proof to show, and the check that it shows no less.

use std::collections::BTreeSet;

use super::intake::lengths;
use super::proof::ascending;
use super::verify::reject_unless;
use super::{Proof, Scheme, Verifier};
use crate::backend::{MessageLayout, MessageView};
use crate::types::error::require;
use crate::{Digest, Messages, Result};

/// What a proof must be about: any of its indices, its leaves or their data. [`Verifier::claim`] starts one.
///
/// Leaves and messages go with the indices in order. Without indices they go with the proof's, ascending, or in any
/// order under a scheme that sorts its pairs.
///
/// ```
/// use hashgrove::{Device, Hash, Messages, Scheme, Verifier};
///
/// let scheme = Scheme::sealed(Hash::BLAKE3);
/// let tree = Device::auto().commit(&scheme, Messages::fixed(b"abcde", 1))?;
///
/// let verifier = Verifier::from_root(&scheme, tree.root())?;
/// let mut claim = verifier.claim();
/// claim.set_indices(&[4, 1])?;
/// claim.push(Messages::fixed(b"e", 1))?;
/// claim.push(Messages::fixed(b"b", 1))?;
/// claim.verify(&tree.open(&[1, 4])?)?;
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a claim is not checked until `verify`"]
pub struct Claim<'a> {
    verifier: &'a Verifier,
    indices: Option<Vec<u64>>,
    leaves: Option<Vec<Digest>>,
    /// How many of the leaves were hashed from messages.
    message_count: usize,
    /// The widths that those messages have.
    widths: BTreeSet<u64>,
    /// Whether one of them is a Bitcoin transaction with its witness.
    has_witness: bool,
}

impl<'a> Claim<'a> {
    pub(super) fn new(verifier: &'a Verifier) -> Self {
        Self { verifier, indices: None, leaves: None, message_count: 0, widths: BTreeSet::new(), has_witness: false }
    }

    /// The proof must open exactly these leaves. They may be in any order, and may repeat.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) under a scheme that sorts its pairs, whose proofs cannot show an index.
    pub fn set_indices(&mut self, indices: &[u64]) -> Result<()> {
        self.verifier.scheme.check_binds_indices()?;
        self.indices = Some(indices.to_vec());
        Ok(())
    }

    /// The next leaves must be the hashes of these messages.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) unless the messages are on the host, and the scheme takes them.
    /// [`NotCanonical`](crate::Error::NotCanonical) if one holds an element out of range.
    pub fn push<'m>(&mut self, messages: impl Into<Messages<'m>>) -> Result<()> {
        let scheme = &self.verifier.scheme;
        let Messages(messages) = messages.into();
        scheme.check_takes_messages()?;
        messages.check(scheme.node_hash())?;
        for (index, len) in lengths(&messages) {
            scheme.check_unlike_parent((self.leaves().len() + index) as u64, len)?;
        }
        self.push_digests(&self.verifier.hash_rows(std::slice::from_ref(&messages))?);
        self.message_count += messages.count;
        self.widths.extend(lengths(&messages).map(|(_, len)| scheme.width_of(len)));
        self.has_witness |= *scheme == Scheme::BITCOIN && any_has_witness(&messages);
        Ok(())
    }

    /// The next leaves must be these digests, given back to back.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) if the bytes end inside a digest.
    pub fn push_leaves(&mut self, leaves: &[u8]) -> Result<()> {
        let scheme = &self.verifier.scheme;
        scheme.count_leaves(leaves.len())?;
        self.leaves.get_or_insert_default().extend(leaves.chunks(scheme.digest_len()).map(Digest::copy_of));
        Ok(())
    }

    /// The next leaves must be these digests.
    pub fn push_digests(&mut self, leaves: &[Digest]) {
        self.leaves.get_or_insert_default().extend(leaves);
    }

    /// The leaves so far.
    pub fn leaves(&self) -> &[Digest] {
        self.leaves.as_deref().unwrap_or_default()
    }

    /// Whether there are leaves, and each was hashed from a message. If not, a proof under sorted pairs shows only
    /// that the tree has these nodes, which may be no leaves.
    pub fn has_data(&self) -> bool {
        self.message_count > 0 && self.message_count == self.leaves().len()
    }

    /// Checks that the proof leads to the verifier's root or cap, and is about all that was claimed.
    ///
    /// # Errors
    ///
    /// [`Rejected`](crate::Error::Rejected) if it does not, is for another tree, or is malformed.
    /// [`Invalid`](crate::Error::Invalid) if there are indices and not one leaf for each, or if no proof can show this
    /// claim: it lacks the data that a sealed Poseidon2 tree needs, or the [width](Verifier::with_width) that data needs,
    /// or it has a transaction with its witness.
    pub fn verify(&self, proof: &Proof) -> Result<()> {
        let scheme = &self.verifier.scheme;
        if let Some((indices, leaves)) = self.indices.as_ref().zip(self.leaves.as_ref()) {
            check_one_each(indices, leaves.len(), if self.has_data() { "messages or rows" } else { "leaves" })?;
        }
        self.verifier.check_form(proof)?.run(proof, &[])?;
        if let Some(indices) = &self.indices {
            check_indices(proof, indices)?;
        }
        require!(
            self.has_data() || !scheme.needs_data(),
            "the parents of {} can be inverted, so anyone can find a path for some digest; only the rows themselves \
             can be proved, so give them (--data)",
            scheme.hash()
        );
        self.check_widths(proof)?;
        let Some(leaves) = &self.leaves else { return Ok(()) };
        let outcome = self.compare(proof, leaves);
        require!(
            outcome.is_ok() || !self.has_witness,
            "the data is a SegWit transaction with its witness, which a txid does not cover; give it without the \
             witness, or to the command in hex with --input hex-lines"
        );
        outcome
    }

    /// Checks the messages against the width that the root seals, and the one that the caller trusts.
    fn check_widths(&self, proof: &Proof) -> Result<()> {
        let scheme = &self.verifier.scheme;
        let unit = scheme.width_unit();
        let widths = &self.verifier.widths;
        require!(widths.len() <= 1, "the verifier has {} widths, which only matrices can have", widths.len());
        let trusted = widths.first().copied();
        let sealed = Some(proof.width).filter(|&width| width > 0);
        if let Some((sealed, trusted)) = sealed.zip(trusted) {
            reject_unless!(sealed == trusted, "it is for rows of {sealed} {unit}, not {trusted}");
        }
        let Some(expected) = sealed.or(trusted) else {
            require!(
                self.widths.is_empty() || scheme.hash().has_padding(),
                "{} has no padding, so rows of several lengths have one digest, and this root binds none; give the \
                 width that you trust the rows to have (--width), in {unit}",
                scheme.hash()
            );
            return Ok(());
        };
        for &width in &self.widths {
            reject_unless!(width == expected, "the tree's rows have a width of {expected} {unit}, not {width}");
        }
        Ok(())
    }

    fn compare(&self, proof: &Proof, leaves: &[Digest]) -> Result<()> {
        if let Some(indices) = &self.indices {
            return check_leaves(proof, indices, leaves);
        }
        let count = proof.leaves.len();
        reject_unless!(leaves.len() == count, "it is about {count} leaves, and {} were given", leaves.len());
        if self.verifier.scheme.binds_indices() {
            return check_leaves(proof, &proof.indices, leaves);
        }
        let [proved, given] = [&proof.leaves[..], leaves].map(BTreeSet::from_iter);
        reject_unless!(proved == given, "its leaves are not the ones that were given");
        Ok(())
    }
}

/// Whether a message has the marker and flag of BIP 144 after its version. No transaction without a witness does.
fn any_has_witness(messages: &MessageView) -> bool {
    let in_rows = messages.view().filter(|_| !matches!(messages.shape, MessageLayout::Columns));
    let Some(bytes) = in_rows.and_then(|view| view.on_host().ok()) else { return false };
    (0..messages.count).any(|index| matches!(bytes[messages.range_of(index)], [_, _, _, _, 0, 1, ..]))
}

pub fn check_one_each(indices: &[u64], count: usize, what: &str) -> Result<()> {
    require!(count == indices.len(), "there are {count} {what} for {} indices; give one for each", indices.len());
    Ok(())
}

/// Checks that the proof opens exactly `indices`. Its own indices must already be known to ascend.
pub fn check_indices(proof: &Proof, indices: &[u64]) -> Result<()> {
    let wanted = ascending(indices);
    for index in &wanted {
        reject_unless!(proof.indices.binary_search(index).is_ok(), "it does not open leaf {index}");
    }
    for index in &proof.indices {
        reject_unless!(wanted.binary_search(index).is_ok(), "it also opens leaf {index}, which was not asked for");
    }
    Ok(())
}

/// Checks that the proof has `leaves` at `indices`. It must already have passed `check_form`.
pub fn check_leaves(proof: &Proof, indices: &[u64], leaves: &[Digest]) -> Result<()> {
    for (index, leaf) in indices.iter().zip(leaves) {
        let is_proved = proof.indices.binary_search(index).is_ok_and(|i| proof.leaves[i] == *leaf);
        reject_unless!(is_proved, "its leaf {index} is not the one that was given");
    }
    Ok(())
}
