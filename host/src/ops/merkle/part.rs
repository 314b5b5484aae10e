//! Joining trees that were built apart.

use super::Scheme;
use super::geometry::{TreeGeometry, depth_of};
use super::peaks::Peaks;
use crate::types::error::require;
use crate::{Digest, Error, Result};

/// All that joining needs of a tree that is one run of a longer list, perhaps built on another card or machine.
///
/// ```
/// use hashgrove::{Device, Hash, Messages, Part, Scheme};
///
/// let tree = |data: &[u8]| Device::auto().commit(Scheme::sealed(Hash::BLAKE3), Messages::fixed(data, 1));
/// let parts = [tree(b"abcd")?.part()?, tree(b"efgh")?.part()?, tree(b"ij")?.part()?];
/// assert_eq!(Part::join(&parts)?.root(), tree(b"abcdefghij")?.root());
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    scheme: Scheme,
    leaf_count: u64,
    width: u64,
    top: Digest,
    root: Digest,
}

impl Part {
    pub(super) fn new(geometry: TreeGeometry, top: Digest) -> Result<Self> {
        let TreeGeometry { scheme, leaf_count, row_width: width } = geometry;
        scheme.check_keeps_order("parts to join")?;
        scheme.hash().check_digest(&top, 0)?;
        require!(leaf_count > 0, "a part has at least one leaf");
        require!(
            scheme.limit().is_none() && scheme.length().is_none(),
            "an SSZ limit or length is that of a whole list; build each part without them"
        );
        Ok(Self { scheme: scheme.clone(), leaf_count, width, top, root: geometry.root(top)? })
    }

    /// The part that covers all of `parts`, in order.
    ///
    /// Every part except the last must have a power of two of leaves. Every part must start at a multiple of its own
    /// count, rounded up to a power of two.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if a part breaks those rules or differs from the first in its scheme, hash or width, if there
    /// are too many leaves, or if the scheme refuses the list. [`Error::NoLeaves`] if there are no parts.
    pub fn join(parts: &[Self]) -> Result<Self> {
        let first = parts.first().ok_or(Error::NoLeaves)?;
        for (i, part) in parts.iter().enumerate() {
            require!(
                part.scheme == first.scheme && part.width == first.width,
                "part {i} is {}, but part 0 is {}; build them all alike",
                part.describe(),
                first.describe()
            );
        }
        let tops: Vec<_> = parts.iter().map(|part| (part.top, part.leaf_count)).collect();
        let (top, leaf_count) = join_tops(&first.scheme, &tops)?;
        Self::new(TreeGeometry { scheme: &first.scheme, leaf_count, row_width: first.width }, top)
    }

    /// The root of the tree over this part alone.
    pub fn root(&self) -> Digest {
        self.root
    }

    /// The highest node. It is the root, before any seal.
    pub fn top(&self) -> Digest {
        self.top
    }

    /// The scheme that it was built with.
    pub fn scheme(&self) -> &Scheme {
        &self.scheme
    }

    /// The number of leaves.
    pub fn leaf_count(&self) -> u64 {
        self.leaf_count
    }

    /// The width that the root seals, as [`Proof::width`](crate::Proof::width) gives it.
    pub fn width(&self) -> u64 {
        self.width
    }

    fn describe(&self) -> String {
        let Self { scheme, width, .. } = self;
        let detail = match scheme.piece_length() {
            Some(bytes) => format!(" over pieces of {bytes} bytes"),
            None if *width > 0 => format!(" over rows of {width} {}", scheme.width_unit()),
            None => String::new(),
        };
        format!("a {scheme} tree of {}{detail}", scheme.hash())
    }
}

impl Scheme {
    /// The root of a tree from the root and the leaf count of each of its parts, in order, under the rules of
    /// [`Part::join`].
    ///
    /// It is for parts that another program built, and for an SSZ list, whose parts have no limit and no length. Nothing
    /// in a bare root shows its hash, so prefer [`Part::join`].
    ///
    /// ```
    /// use hashgrove::{Device, Messages, Scheme};
    ///
    /// let root = |data: &[u8]| Device::auto().commit(Scheme::BITCOIN, Messages::fixed(data, 1)).map(|tree| tree.root());
    /// let parts = [(root(b"abcd")?, 4), (root(b"efgh")?, 4), (root(b"ij")?, 2)];
    /// assert_eq!(Scheme::BITCOIN.join(&parts)?, root(b"abcdefghij")?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] as for [`Part::join`], if a part is empty or its root has the wrong length, and for the sealed
    /// and OpenZeppelin schemes. [`Error::NotCanonical`] if a root holds an element out of range. [`Error::NoLeaves`] if
    /// there are no parts and the scheme has no empty tree.
    pub fn join(&self, parts: &[(Digest, u64)]) -> Result<Digest> {
        require!(!self.is_sealed(), "sealed roots cannot be joined; give each tree's `part` to `Part::join`");
        self.check_keeps_order("parts to join")?;
        let (top, leaf_count) = join_tops(self, parts)?;
        self.check_length(leaf_count, None)?;
        TreeGeometry::new(self, leaf_count).root(top)
    }
}

/// The top node and the leaf count of a whole tree, from those of its parts.
fn join_tops(scheme: &Scheme, parts: &[(Digest, u64)]) -> Result<(Digest, u64)> {
    let mut peaks = Peaks::default();
    let mut leaf_count = 0;
    for (i, &(top, count)) in parts.iter().enumerate() {
        scheme.hash().check_digest(&top, i)?;
        require!(count > 0, "part {i} has no leaves; leave it out");
        require!(
            count.is_power_of_two() || i == parts.len() - 1,
            "part {i} has {count} leaves, but every part before the last must have a power of two"
        );
        let first = peaks.leaf_count;
        let Some(room) = count.checked_next_power_of_two().filter(|&room| first.checked_add(room).is_some()) else {
            return Err(Error::Invalid(format!("with part {i}, the tree is too large for a 64-bit leaf count")));
        };
        require!(
            first.is_multiple_of(room),
            "part {i} has {count} leaves, so it must start at a multiple of {room}, not at leaf {first}"
        );
        leaf_count += count;
        scheme.check_limit(leaf_count)?;
        // A short last part is pushed as if it were complete, because the levels above its top are the same.
        peaks.push(scheme, depth_of(count), top, |_, _| Ok(()))?;
    }
    Ok((peaks.top(scheme)?, leaf_count))
}
