//! An Autolykos table that the caller keeps for many searches.

use std::ops::ControlFlow;

#[cfg(doc)]
use crate::Error;
use crate::backend::{Autolykos, Problem};
use crate::types::nonce::autolykos::{ENTRY_BYTES, Puzzle, element_of};
use crate::{Buffer, Device, Digest, Hash, Hasher, Progress, Result, Search, Target};

/// The table of one height, on the device that built it. Clones share it.
///
/// ```
/// use std::ops::ControlFlow;
///
/// use hashgrove::autolykos::Puzzle;
/// use hashgrove::{Device, Target};
///
/// let device = Device::auto();
/// let target = Target::leading_zeros(8);
/// let puzzle = Puzzle::at(700_000).with_table_size(256)?;
/// let table = device.autolykos_table(puzzle, |_| ControlFlow::Continue(()))?;
/// assert_eq!(table.element(255)?, puzzle.element(255)?);
/// for message in [b"one", b"two"] {
///     let hit = device.find_lowest(table.search(700_000, message, &target))?.unwrap();
///     assert_eq!(hit.digest, puzzle.hit(message, hit.nonce));
/// }
/// assert!(device.find_lowest(table.search(700_001, b"three", &target)).is_err());
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Table {
    puzzle: Puzzle,
    entries: Buffer,
}

impl Table {
    /// The height and size that it was built for.
    pub fn puzzle(&self) -> Puzzle {
        self.puzzle
    }

    /// Copies one element to the host, big-endian.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `index` is past the end of the table. [`Error::Driver`] or [`Error::Unusable`] if the GPU
    /// fails.
    pub fn element(&self, index: u32) -> Result<[u8; 31]> {
        self.puzzle.check_index(index)?;
        let at = index as usize * ENTRY_BYTES;
        Ok(element_of(bytemuck::from_bytes(&self.entries.read(at..at + ENTRY_BYTES)?)))
    }

    /// A digest of the whole table, computed where it lies, to tell whether two tables or cards agree. It covers the
    /// table as it is stored, so compare only those of one release.
    ///
    /// # Errors
    ///
    /// Any [error of the device](crate#errors).
    pub fn checksum(&self) -> Result<Digest> {
        let mut hasher = Hasher::new(Hash::BLAKE3)?;
        self.entries.device().absorb(&mut hasher, &self.entries)?;
        Ok(hasher.finalize())
    }

    /// A search for the nonces whose hits meet `target`. Running it fails unless the table was built for `height`.
    pub fn search<'a>(&'a self, height: u32, message: &'a [u8], target: &Target) -> Search<'a> {
        let mut puzzle = self.puzzle;
        let table = Some((self.entries.view(), self.puzzle));
        puzzle.height = height;
        Search::new(Problem::Autolykos(Autolykos { puzzle, message, table }), target.clone())
    }
}

impl Device {
    /// Builds the [`Table`] of `puzzle`, which takes [`Puzzle::table_bytes`] of memory.
    ///
    /// `observer` is called about every 50 ms.
    ///
    /// ```
    /// use std::ops::ControlFlow;
    ///
    /// use hashgrove::autolykos::Puzzle;
    ///
    /// let table = hashgrove::Device::auto().autolykos_table(Puzzle::at(700_000).with_table_size(64)?, |progress| {
    ///     println!("{} of {} elements", progress.done, progress.total);
    ///     ControlFlow::Continue(())
    /// })?;
    /// assert_eq!(table.puzzle().table_bytes(), 64 * 32);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Cancelled`] if `observer` breaks. [`Error::Mismatch`] if an element that the CPU spot-checks is wrong.
    /// [`Error::OutOfMemory`] if memory runs out, and [`Error::Driver`] or [`Error::Unusable`] if the GPU fails.
    pub fn autolykos_table(
        &self,
        puzzle: Puzzle,
        mut observer: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Table> {
        let _span = tracing::info_span!("autolykos_table", ?puzzle).entered();
        // A table is kept for long searches, so it goes to the GPU however small it is.
        let entries = self.run_on(self.gpu(), |backend| puzzle.build(backend, &mut observer))?;
        Ok(Table { puzzle, entries: Buffer::new(self, entries) })
    }
}
