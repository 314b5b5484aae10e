//! The methods of [`Device`] that build a whole tree.

use super::{Scheme, Tree, build};
use crate::{Data, Device, Hash, Messages, Result, Rows};

impl Device {
    /// Builds the tree over ready leaves: digests, back to back.
    ///
    /// A whole [`Buffer`](crate::Buffer) on the device is shared with the tree, not copied.
    ///
    /// ```
    /// use hashgrove::{Device, Hash};
    ///
    /// let [a, b, c] = [b"a", b"b", b"c"].map(|message| Hash::SHA256.hash(message).unwrap());
    /// let tree = Device::auto().tree(Hash::SHA256, &[a.as_bytes(), b.as_bytes(), c.as_bytes()].concat())?;
    /// assert_eq!(tree.root(), Hash::SHA256.merge(&Hash::SHA256.merge(&a, &b)?, &c)?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) unless the data is whole digests that the [`Scheme`] takes,
    /// [`NoLeaves`](crate::Error::NoLeaves) if there are none and the scheme has no empty tree, and
    /// [`NotCanonical`](crate::Error::NotCanonical) for a leaf that is out of a field hash's range. Any [error of the
    /// device](crate#errors).
    pub fn tree<'a>(&self, scheme: impl Into<Scheme>, leaves: impl Into<Data<'a>>) -> Result<Tree> {
        let scheme = scheme.into();
        scheme.check_takes_leaves()?;
        let tree = build::over_leaves(self, &scheme, leaves.into())?;
        tree.check_siblings(0)?;
        if scheme.length().is_some() {
            scheme.check_length(tree.leaf_count(), tree.last_leaf()?)?;
        }
        Ok(tree)
    }

    /// Hashes each message, or each row of a matrix, to a leaf, and builds the tree over them.
    ///
    /// Input on the host is hashed as it is uploaded. At most 1 GiB of it is on the device at once.
    ///
    /// ```
    /// use hashgrove::{Device, Field, Hash, Rows};
    ///
    /// let columns: Vec<u32> = (0..1024 * 10).collect();
    /// let rows = Rows::column_major(Field::BabyBear, &columns, 1024, 10);
    /// let tree = Device::auto().commit(Hash::POSEIDON2_BABYBEAR_16, rows)?;
    /// assert_eq!(tree.cap(3)?.len(), 8);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Self::hash_batch`] and [`Self::tree`]. Messages that the [`Scheme`] does not take are refused.
    pub fn commit<'a>(&self, scheme: impl Into<Scheme>, messages: impl Into<Messages<'a>>) -> Result<Tree> {
        let tree = build::over_matrices(self, &scheme.into(), vec![messages.into().0])?;
        tree.check_siblings(0)?;
        Ok(tree)
    }

    /// Commits to several matrices in one tree, by Plonky3's rules.
    ///
    /// Rows of matrices of one height are joined, in the order given, and hashed as one message. The
    /// tallest make the leaves. Every other height must be the width of some level, where a node
    /// becomes the merge of what it would have been and the hash of its rows. The scheme is
    /// [`Scheme::plonky3`].
    ///
    /// ```
    /// use hashgrove::{Device, Field, Hash, Rows};
    ///
    /// let words = [3u32; 64];
    /// let tall = Rows::row_major(Field::KoalaBear, &words, 16, 4);
    /// let short = Rows::row_major(Field::KoalaBear, &words, 4, 9);
    /// let tree = Device::auto().commit_matrices(Hash::POSEIDON2_KOALABEAR_16, &[short, tall])?;
    /// assert_eq!(tree.leaf_count(), 16);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Self::commit`]. A height that is not the width of a level is refused.
    pub fn commit_matrices(&self, hash: impl Into<Hash>, matrices: &[Rows]) -> Result<Tree> {
        build::over_matrices(self, &Scheme::plonky3(hash), matrices.iter().map(|rows| rows.0.clone()).collect())
    }
}
