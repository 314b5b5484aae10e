//! A hash function as a value.

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use hashgrove_kernels::cpu::{LiftedRoutines, Routines};
use hashgrove_kernels::registry::{Module, modules, routines};

use crate::types::error::require;
use crate::{Digest, Encoding, Error, Field, Result};

/// A hash function: one of the constants below, or one parsed from its name.
///
/// Names ignore case, `-` and `_`. The methods here run on the calling thread and need no device.
/// Whatever takes a hash takes it by value or by reference.
///
/// ```
/// use hashgrove::Hash;
///
/// let hash: Hash = "SHA-256".parse()?;
/// assert_eq!(hash, Hash::SHA256);
/// let leaf = hash.hash(b"abc")?;
/// assert!(leaf.to_string().starts_with("ba7816bf"));
/// assert_eq!(hash.merge(&leaf, &leaf)?, hash.hash(&leaf.as_bytes().repeat(2))?);
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Hash {
    id: Id,
    /// Round constants that replace the standard ones.
    constants: Option<Arc<[u64]>>,
}

/// A thread hashes a whole lifted leaf, and BLAKE3 takes a little over this many elements in one call.
const MAX_LIFTED_WIDTH: usize = 1 << 18;

struct Entry {
    id: Id,
    is_public: bool,
    module: &'static Module,
    routines: &'static Routines,
    standard: OnceLock<Vec<u64>>,
}

macro_rules! hashes {
    ($($(#[$doc:meta])* $vis:vis $id:ident: $cpu:expr;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Id { $($id),* }

        static ENTRIES: [Entry; [$(Id::$id),*].len()] = [$(Entry {
            id: Id::$id,
            is_public: stringify!($vis).trim_ascii().len() == "pub".len(),
            module: &modules::$id,
            routines: &routines::$id,
            standard: OnceLock::new(),
        }),*];

        impl Hash {
            $($(#[$doc])* $vis const $id: Self = Self { id: Id::$id, constants: None };)*
        }
    };
}
hashgrove_kernels::with_hashes!(hashes);

impl Hash {
    /// Every hash.
    ///
    /// ```
    /// let over_fields = hashgrove::Hash::all().filter(|hash| hash.field().is_some());
    /// assert!(over_fields.map(|hash| hash.name()).any(|name| name == "rpo256"));
    /// ```
    pub fn all() -> impl Iterator<Item = Self> {
        Self::with_internal().filter(|hash| hash.entry().is_public)
    }

    /// The name, as the command and stored formats spell it.
    pub fn name(&self) -> &'static str {
        self.module().name
    }

    /// The size of a digest in bytes.
    pub fn digest_len(&self) -> usize {
        self.routines().digest_bytes
    }

    /// The field that messages and digests are made of, or `None` for a hash of bytes.
    pub fn field(&self) -> Option<Field> {
        self.routines().field.map(Field::of)
    }

    /// Whether the hash pads its messages. If not, a message with zeros appended can have the same digest.
    ///
    /// ```
    /// use hashgrove::Hash;
    ///
    /// assert!(Hash::RPO256.has_padding() && !Hash::POSEIDON2_BABYBEAR_16.has_padding());
    /// ```
    pub fn has_padding(&self) -> bool {
        !self.name().starts_with("poseidon2") && self.id != Id::PLONKY3_KECCAK
    }

    /// If the hash can make a [lifted tree](crate::Pipeline::commit_lifted), the elements in one of its blocks. Appending
    /// zeros to a row, up to a multiple of that, changes no leaf.
    ///
    /// ```
    /// use hashgrove::Hash;
    ///
    /// assert_eq!([Hash::EIDOS, Hash::SHA256].map(|hash| hash.lifted_alignment()), [Some(8), None]);
    /// ```
    pub fn lifted_alignment(&self) -> Option<usize> {
        self.routines().lifted.as_ref().map(|routines| routines.alignment)
    }

    /// The elements in a lifted leaf whose rows have these widths, once each row is aligned.
    pub(crate) fn aligned_width(&self, widths: impl Iterator<Item = usize>) -> Result<u32> {
        let Some(alignment) = self.lifted_alignment() else {
            let names: Vec<_> = Self::all().filter(|it| it.lifted_alignment().is_some()).map(|it| it.name()).collect();
            return Err(Error::Unsupported(format!("{self} makes no lifted tree; choose from {}", names.join(", "))));
        };
        let width: usize = widths.map(|width| width.next_multiple_of(alignment)).sum();
        require!(width <= MAX_LIFTED_WIDTH, "a lifted leaf has at most {MAX_LIFTED_WIDTH} elements, not {width}");
        Ok(width as u32)
    }

    /// Whether the hash is broken, and here only for formats that demand it.
    pub fn is_legacy(&self) -> bool {
        self.id == Id::SHA1
    }

    /// A Poseidon2 hash with other round constants, as canonical numbers: those of the first four
    /// full rounds, the partial rounds, and the last four full rounds. A hash of width 24 takes the
    /// constants of its parents' permutation of width 16 after its own.
    ///
    /// ```
    /// use hashgrove::Hash;
    ///
    /// let constants: Vec<u64> = (0..8 * 16 + 13).collect();
    /// let custom = Hash::POSEIDON2_BABYBEAR_16.with_round_constants(&constants)?;
    /// assert_ne!(custom.hash(&[0; 4])?, Hash::POSEIDON2_BABYBEAR_16.hash(&[0; 4])?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) for another hash, the wrong number of constants, or one that is not
    /// canonical.
    pub fn with_round_constants(&self, constants: &[u64]) -> Result<Self> {
        let permutation = self.routines().permutation.as_ref().filter(|permutation| permutation.constant_count > 0);
        let Some((field, permutation)) = self.field().zip(permutation) else {
            return Err(Error::Invalid(format!("{self} takes no round constants; only Poseidon2 does")));
        };
        let count = permutation.constant_count;
        require!(constants.len() == count, "{self} takes {count} round constants, not {}", constants.len());
        for (i, &constant) in constants.iter().enumerate() {
            require!(constant < field.modulus(), "round constant {i} is {constant}, which is no {field} element");
        }
        let params = (permutation.with_constants)(constants);
        Ok(Self { id: self.id, constants: (params != self.standard_params()).then(|| params.into()) })
    }

    /// The digest of one message: bytes, or canonical little-endian field elements.
    ///
    /// Rescue and Poseidon2 run no permutation on the empty message, and give zeros.
    ///
    /// # Errors
    ///
    /// For a field hash, [`Invalid`](crate::Error::Invalid) unless the message is whole elements, and
    /// [`NotCanonical`](crate::Error::NotCanonical) if one is out of range.
    pub fn hash(&self, message: &[u8]) -> Result<Digest> {
        self.check_elements(message, 0)?;
        let hash = |digest: &mut [u8]| (self.routines().hash)(self.params(), message, Encoding::Canonical.id(), digest);
        Ok(Digest::written_by(self.digest_len(), hash))
    }

    /// The parent of two nodes of a tree.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) for a digest of another size, and
    /// [`NotCanonical`](crate::Error::NotCanonical) for one that is out of a field hash's range.
    pub fn merge(&self, left: &Digest, right: &Digest) -> Result<Digest> {
        let size = self.digest_len();
        let mut pair = [0; 2 * Digest::MAX_LEN];
        for (side, child) in [left, right].into_iter().enumerate() {
            self.check_digest(child, side)?;
            pair[side * size..][..size].copy_from_slice(child.as_bytes());
        }
        Ok(Digest::written_by(size, |parent| (self.routines().merge)(self.params(), &pair[..2 * size], parent)))
    }

    /// Refuses what is not a digest of this hash. `index` is for the message.
    pub(crate) fn check_digest(&self, digest: &Digest, index: usize) -> Result<()> {
        let len = digest.as_bytes().len();
        let size = self.digest_len();
        require!(len == size, "a {self} digest has {size} bytes, not {len}");
        self.check_elements(digest.as_bytes(), index)
    }

    /// For a field hash, refuses what is not whole canonical elements. `index` is for the message.
    pub(crate) fn check_elements(&self, bytes: &[u8], index: usize) -> Result<()> {
        let Some(field) = self.field() else { return Ok(()) };
        self.check_whole_elements(bytes.len())?;
        field.first_out_of_range(bytes).map_or(Ok(()), |_| Err(Error::NotCanonical { index: index as u64, field }))
    }

    pub(crate) fn check_whole_elements(&self, len: usize) -> Result<()> {
        let size = self.field().map_or(1, Field::element_len);
        require!(
            len.is_multiple_of(size),
            "{self} hashes field elements of {size} bytes, and {len} bytes are not a whole number of them; for bytes use a byte hash"
        );
        Ok(())
    }

    /// Every hash, with those that only schemes and long BLAKE3 inputs use.
    pub(crate) fn with_internal() -> impl Iterator<Item = Self> {
        ENTRIES.iter().map(|entry| Self { id: entry.id, constants: None })
    }

    /// The hash that has this name, internal or not.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::with_internal().find(|hash| same_name(hash.name(), name))
    }

    fn entry(&self) -> &'static Entry {
        &ENTRIES[self.id as usize]
    }

    pub(crate) fn module(&self) -> &'static Module {
        self.entry().module
    }

    pub(crate) fn routines(&self) -> &'static Routines {
        self.entry().routines
    }

    /// What the kernels and routines read beside their input.
    pub(crate) fn params(&self) -> &[u64] {
        self.constants.as_deref().unwrap_or_else(|| self.standard_params())
    }

    pub(crate) fn standard_params(&self) -> &'static [u64] {
        self.entry().standard.get_or_init(self.routines().standard)
    }

    /// The hash, with its own parameters.
    pub(crate) fn instance(&self) -> Instance<'_> {
        Instance { hash: self, params: self.params(), digest_len: self.digest_len() }
    }
}

/// A hash as a back end runs it: under its own parameters, or a midstate.
#[derive(Clone, Copy)]
pub(crate) struct Instance<'a> {
    pub hash: &'a Hash,
    pub params: &'a [u64],
    pub digest_len: usize,
}

impl Instance<'_> {
    /// The routines for lifted leaves, of a hash that has passed [`Hash::aligned_width`].
    pub fn lifted(&self) -> &'static LiftedRoutines {
        self.hash.routines().lifted.as_ref().expect("the hash was checked")
    }
}

/// Whether two names are the same but for case, `-` and `_`.
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    let [a, b] =
        [a, b].map(|name| name.bytes().filter(|byte| !b"-_".contains(byte)).map(|byte| byte.to_ascii_lowercase()));
    a.eq(b)
}

impl From<&Hash> for Hash {
    fn from(hash: &Hash) -> Self {
        hash.clone()
    }
}

impl FromStr for Hash {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::named(name).filter(|hash| hash.entry().is_public).ok_or_else(|| {
            let names: Vec<_> = Self::all().map(|hash| hash.name()).collect();
            Error::Invalid(format!("there is no hash called {name:?}; choose from {}", names.join(", ")))
        })
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Hash({self}{})", if self.constants.is_some() { ", other round constants" } else { "" })
    }
}
