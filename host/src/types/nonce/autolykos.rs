//! Autolykos v2 on the CPU. This code checks the kernels' hits, so it shares only BLAKE2b with them.

use std::array::from_fn;
use std::sync::LazyLock;

use hashgrove_kernels::hash::autolykos::{DRAWS, ELEMENT_BYTES};

#[cfg(doc)]
use crate::Error;
use crate::types::error::require;
use crate::{Digest, Encoding, Hash, Result};

/// The size of an entry: an element as a table stores it, which is a little-endian number.
pub(crate) const ENTRY_BYTES: usize = 32;
pub(crate) type Entry = [u8; ENTRY_BYTES];

/// The BLAKE2b compressions needed for one element.
pub(crate) const MERGES_PER_ELEMENT: f64 = 65.0;
/// The compressions needed for one hit, if its elements are read from a table.
pub(crate) const MERGES_WITH_TABLE: f64 = 3.0;
/// The compressions needed for one hit, if its elements are computed.
pub(crate) const MERGES_WITHOUT_TABLE: f64 = MERGES_WITH_TABLE + (1 + DRAWS) as f64 * MERGES_PER_ELEMENT;

/// The table grows by 5% every `GROWTH_PERIOD` blocks, from height `FIRST_GROWTH` to `LAST_GROWTH`.
const FIRST_GROWTH: u32 = 614_400;
const GROWTH_PERIOD: usize = 51_200;
const LAST_GROWTH: u32 = 4_198_400;

/// What the paper calls M: the numbers 0 to 1023.
static PADDING: LazyLock<Vec<u8>> = LazyLock::new(|| (0..1024).flat_map(u64::to_be_bytes).collect());

/// The proof of work at one height.
///
/// ```
/// let puzzle = hashgrove::autolykos::Puzzle::at(614_400);
/// assert_eq!(puzzle.table_size(), 70_464_240);
/// assert_ne!(puzzle.hit(b"message", 1), puzzle.hit(b"message", 2));
/// assert_eq!(puzzle.element(5)?, puzzle.with_table_size(6)?.element(5)?);
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Puzzle {
    pub(crate) height: u32,
    table_size: u32,
}

impl Puzzle {
    /// The puzzle at `height`, with the size of table that Ergo's rules give.
    pub fn at(height: u32) -> Self {
        let growths = (FIRST_GROWTH..=height.min(LAST_GROWTH)).step_by(GROWTH_PERIOD);
        Self { height, table_size: growths.fold(1 << 26, |size, _| size / 100 * 105) }
    }

    /// This puzzle with a table of `size` elements, as ErgoScript's `powHit` allows. Its hits differ from the chain's.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `size` is 0.
    pub fn with_table_size(self, size: u32) -> Result<Self> {
        require!(size > 0, "an Autolykos table needs at least one element, not 0");
        Ok(Self { table_size: size, ..self })
    }

    /// The block's height.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// The number of elements in the table.
    pub fn table_size(&self) -> u32 {
        self.table_size
    }

    /// The memory that the table takes.
    pub fn table_bytes(&self) -> u64 {
        u64::from(self.table_size) * ENTRY_BYTES as u64
    }

    /// Computes one element of the table, big-endian, on the calling thread.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `index` is past the end of the table.
    pub fn element(&self, index: u32) -> Result<[u8; 31]> {
        self.check_index(index)?;
        Ok(element_of(&self.entries()(index)))
    }

    /// Computes the hit of a nonce, big-endian, on the calling thread and without a table. The nonce solves a block if
    /// its hit is below the target.
    #[must_use]
    pub fn hit(&self, message: &[u8], nonce: u64) -> Digest {
        self.hits(message, None)(nonce)
    }

    /// Refuses the table of another puzzle.
    pub(crate) fn check_table(&self, built_for: Self) -> Result<()> {
        let height = self.height;
        let other = built_for.height;
        require!(*self == built_for, "the table is for height {other}, not {height}; build one for each height");
        Ok(())
    }

    pub(crate) fn check_index(&self, index: u32) -> Result<()> {
        require!(index < self.table_size, "there is no element {index} in a table of {}", self.table_size);
        Ok(())
    }

    /// A function from an index to the table's entry there.
    pub(crate) fn entries(&self) -> impl FnMut(u32) -> Entry + use<> {
        let mut input = [&[0; 4], &self.height.to_be_bytes(), PADDING.as_slice()].concat();
        move |index| {
            input[..4].copy_from_slice(&index.to_be_bytes());
            let mut entry = blake2b(&input);
            entry[0] = 0;
            entry.reverse();
            entry
        }
    }

    /// A function from a nonce to its hit. It reads elements from `table`, or else computes them.
    pub(crate) fn hits<'a>(&self, message: &[u8], table: Option<&'a [u8]>) -> impl FnMut(u64) -> Digest + use<'a> {
        let size = self.table_size;
        let mut compute = self.entries();
        let mut entry = move |index: u32| table.map_or_else(|| compute(index), |t| t.as_chunks().0[index as usize]);
        let mut input = [&[0; ELEMENT_BYTES], message, &[0; 8]].concat();
        move |nonce| {
            let nonce_at = input.len() - 8;
            input[nonce_at..].copy_from_slice(&nonce.to_be_bytes());
            let [.., tail]: [u64; 4] = bytemuck::must_cast(blake2b(&input[ELEMENT_BYTES..]));
            let first = entry((u64::from_be(tail) % u64::from(size)) as u32);
            input[..ELEMENT_BYTES].copy_from_slice(&element_of(&first));
            let seed = blake2b(&input);
            // An element is below 2^248, so the sum of 32 cannot overflow.
            let mut low = 0u128;
            let mut high = 0u128;
            for k in 0..DRAWS {
                let index = u32::from_be_bytes(from_fn(|i| seed[(k + i) % seed.len()])) % size;
                let element: [u128; 2] = bytemuck::must_cast(entry(index));
                let (sum, carry) = low.overflowing_add(element[0]);
                low = sum;
                high = high + element[1] + u128::from(carry);
            }
            Digest::copy_of(&blake2b([high.to_be_bytes(), low.to_be_bytes()].as_flattened()))
        }
    }
}

/// Converts a table's entry to the big-endian element that the paper defines.
pub(crate) fn element_of(entry: &Entry) -> [u8; ELEMENT_BYTES] {
    from_fn(|i| entry[ELEMENT_BYTES - 1 - i])
}

pub(crate) fn blake2b(bytes: &[u8]) -> [u8; 32] {
    let hash = Hash::BLAKE2B_256;
    let mut digest = [0; 32];
    (hash.routines().hash)(hash.params(), bytes, Encoding::Canonical.id(), &mut digest);
    digest
}
