//! Trees in files: a header, then the complete nodes in post-order. `docs/formats.md` describes it.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use bytemuck::{Pod, Zeroable, bytes_of};

use super::atomic::{Draft, failed};
use crate::backend::zeros;
use crate::ops::merkle::climb::leads_to;
use crate::ops::merkle::geometry::{Position, TreeGeometry, peak_positions, post_order_rank};
use crate::ops::merkle::peaks::Peaks;
use crate::types::error::require;
use crate::util::lock;
use crate::{Device, Digest, Error, Part, Proof, Result, Scheme, Tree};

/// The version of a sealed tree, whose field `limit` holds its width. Every other tree has version 1.
const SEALED_VERSION: u32 = 2;
const HAS_LIMIT: u32 = 1;
const HAS_LENGTH: u32 = 2;
/// The field `length` holds a piece length.
const HAS_PIECE_LENGTH: u32 = 4;
const HEADER_LEN: usize = size_of::<Header>();
/// How many nodes are gathered for one write.
const NODES_PER_WRITE: usize = 1 << 18;

/// Numbers are little-endian. Names and the root are padded with zeros.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 16],
    version: u32,
    flags: u32,
    leaf_count: u64,
    limit: u64,
    length: u64,
    scheme: [u8; 16],
    hash: [u8; 32],
    root: [u8; Digest::MAX_LEN],
    /// BLAKE3 of all the above.
    checksum: [u8; 32],
}

impl Header {
    fn new(TreeGeometry { scheme, leaf_count, row_width }: TreeGeometry, root: Digest) -> Self {
        let header = Self {
            magic: *SavedTree::SIGNATURE,
            version: if scheme.is_sealed() { SEALED_VERSION } else { 1 },
            flags: scheme.limit().map_or(0, |_| HAS_LIMIT)
                | scheme.length().map_or(0, |_| HAS_LENGTH)
                | scheme.piece_length().map_or(0, |_| HAS_PIECE_LENGTH),
            leaf_count,
            limit: scheme.limit().unwrap_or(row_width),
            length: scheme.length().or(scheme.piece_length()).unwrap_or(0),
            scheme: padded(scheme.name().as_bytes()),
            hash: padded(scheme.hash().name().as_bytes()),
            root: padded(root.as_bytes()),
            checksum: [0; 32],
        };
        Self { checksum: header.checksum(), ..header }
    }

    fn checksum(&self) -> [u8; 32] {
        blake3::hash(&bytes_of(self)[..std::mem::offset_of!(Self, checksum)]).into()
    }

    fn scheme(&self) -> Result<Scheme> {
        let name = |field: &[u8]| String::from_utf8_lossy(field).trim_end_matches('\0').to_owned();
        let mut scheme = Scheme::named(&name(&self.scheme), Some(name(&self.hash).parse()?))?;
        if self.flags & HAS_LIMIT != 0 {
            scheme = scheme.with_limit(self.limit)?;
        }
        if self.flags & HAS_LENGTH != 0 {
            scheme = scheme.with_length(self.length)?;
        }
        if self.flags & HAS_PIECE_LENGTH != 0 {
            scheme = scheme.with_piece_length(self.length)?;
        }
        scheme.check_limit(self.leaf_count)?;
        require!(
            scheme.is_sealed() == (self.version == SEALED_VERSION),
            "format version {} holds no {scheme} tree",
            self.version
        );
        Ok(scheme)
    }
}

fn padded<const LEN: usize>(bytes: &[u8]) -> [u8; LEN] {
    std::array::from_fn(|i| bytes.get(i).copied().unwrap_or(0))
}

fn damaged(path: &Path, reason: impl std::fmt::Display) -> Error {
    Error::Malformed(format!("the saved tree {path:?} is damaged: {reason}; build and save it again"))
}

/// Writes a saved tree: the nodes as they are completed, and the header last.
#[derive(Debug)]
pub struct Writer {
    draft: Draft,
    path: PathBuf,
}

impl Writer {
    pub fn create(path: &Path, scheme: &Scheme) -> Result<Self> {
        scheme.check_standard_hash("tree")?;
        let mut writer = Self { draft: Draft::create(path).map_err(failed("save to", path))?, path: path.into() };
        writer.append(&[0; HEADER_LEN])?;
        Ok(writer)
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.draft.file.as_file().write_all(bytes).map_err(failed("save to", &self.path))
    }

    /// Appends the nodes of `tree` that a file holds.
    pub fn append_tree(&mut self, tree: &Tree) -> Result<()> {
        let mut positions = tree.geometry().stored_positions().peekable();
        while positions.peek().is_some() {
            self.append(&tree.gather(positions.by_ref().take(NODES_PER_WRITE))?)?;
        }
        Ok(())
    }

    pub fn finish(mut self, geometry: TreeGeometry, root: Digest) -> Result<()> {
        self.draft.file.as_file().rewind().map_err(failed("save to", &self.path))?;
        self.append(bytes_of(&Header::new(geometry, root)))?;
        self.draft.publish().map_err(failed("save to", &self.path))
    }
}

impl Tree {
    /// Writes the tree to a file for [`SavedTree`]. It replaces any file at `path`, which is unchanged if saving fails.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, SavedTree};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("letters.tree");
    /// let tree = Device::auto().tree(Hash::BLAKE3, &[7u8; 96])?;
    /// tree.save(&path)?;
    /// assert_eq!(SavedTree::load(&path)?.root(), tree.root());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for a tree over matrices of mixed heights, or with custom round constants. [`Error::Io`] if
    /// the file cannot be written. [`Error::OutOfMemory`] if memory runs out, and [`Error::Driver`] or
    /// [`Error::Unusable`] if the GPU fails.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        require!(!self.has_mixed_heights, "a tree over matrices of mixed heights cannot be saved");
        let mut writer = Writer::create(path.as_ref(), self.scheme())?;
        writer.append_tree(self)?;
        writer.finish(self.geometry(), self.root())
    }
}

/// A tree in a file, which [`Tree::save`] or [`TreeBuilder::save_to`] wrote. It needs no device.
///
/// Opening leaves reads only their paths, and verifies the proof before returning it. Damage to any node that was read
/// gives [`Error::Malformed`]. An OpenZeppelin tree is stored as its leaves, and loading builds it again on the CPU.
///
/// ```
/// use hashgrove::{Device, Messages, SavedTree, Scheme};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("letters.tree");
/// let tree = Device::auto().commit(Scheme::RFC6962, Messages::fixed(b"abcde", 1))?;
/// tree.save(&path)?;
///
/// let saved = SavedTree::load(&path)?;
/// assert_eq!(saved.open(&[3])?, tree.open(&[3])?);
/// assert_eq!(saved.prove_consistency(3)?, tree.prove_consistency(3)?);
/// # Ok::<(), hashgrove::Error>(())
/// ```
///
/// [`TreeBuilder::save_to`]: crate::TreeBuilder::save_to
#[derive(Debug)]
pub struct SavedTree {
    file: Mutex<File>,
    path: PathBuf,
    scheme: Scheme,
    root: Digest,
    row_width: u64,
    peaks: Peaks,
    /// An OpenZeppelin tree, which has no peaks.
    whole: Option<Tree>,
}

impl SavedTree {
    /// The bytes that every saved tree starts with.
    pub const SIGNATURE: &[u8; 16] = b"hashgrove tree\n\0";

    /// Opens a saved tree, and checks its header, its length and the few nodes that determine the root.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `path` is not a regular file, and [`Error::Io`] if it cannot be read. [`Error::Malformed`]
    /// if it is not a saved tree, is damaged, or needs a newer release.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let unreadable = failed("read", path);
        let is_file = fs::metadata(path).map_err(&unreadable)?.is_file();
        require!(is_file, "{path:?} is not a regular file, which a saved tree must be");
        let file = File::open(path).map_err(&unreadable)?;
        let header = read_header(&file, path)?;
        let scheme = header.scheme().map_err(|error| Error::Malformed(format!("cannot use {path:?}: {error}")))?;
        let leaf_count = header.leaf_count;
        let size = scheme.digest_len();
        let len = file.metadata().map_err(&unreadable)?.len();
        let expected = HEADER_LEN as u128 + TreeGeometry::new(&scheme, leaf_count).stored_count() * size as u128;
        if u128::from(len) != expected {
            return Err(damaged(path, format_args!("it has {len} bytes, where {leaf_count} leaves take {expected}")));
        }
        let root = Digest::copy_of(&header.root[..size]);
        let row_width = if scheme.is_sealed() { header.limit } else { 0 };
        let peaks = Peaks { leaf_count, nodes: Vec::new() };
        let mut tree = Self { file: file.into(), path: path.into(), scheme, root, row_width, peaks, whole: None };
        let found = if tree.geometry().is_heap() && leaf_count > 0 {
            let mut leaves = zeros::<u8>(len as usize - HEADER_LEN)?;
            lock(&tree.file).read_exact(&mut leaves).map_err(&unreadable)?;
            Some(tree.whole.insert(Device::cpu().tree(&tree.scheme, &leaves)?).root())
        } else {
            tree.peaks.nodes = peak_positions(leaf_count).map(|peak| tree.read(peak)).collect::<Result<_>>()?;
            tree.peaks.top(&tree.scheme).and_then(|top| tree.geometry().root(top)).ok()
        };
        if found != Some(root) {
            return Err(damaged(path, "its nodes do not lead to its root"));
        }
        Ok(tree)
    }

    /// The root.
    pub fn root(&self) -> Digest {
        self.root
    }

    /// The scheme that it was built with.
    pub fn scheme(&self) -> &Scheme {
        &self.scheme
    }

    /// The number of leaves.
    pub fn leaf_count(&self) -> u64 {
        self.peaks.leaf_count
    }

    /// As [`Tree::part`].
    ///
    /// # Errors
    ///
    /// As [`Tree::part`].
    pub fn part(&self) -> Result<Part> {
        match &self.whole {
            Some(tree) => tree.part(),
            None => Part::new(self.geometry(), self.peaks.top(&self.scheme)?),
        }
    }

    /// As [`Tree::open`].
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `indices` is empty or has one past the last leaf. [`Error::Malformed`] if a node that was
    /// read is damaged, and [`Error::Io`] if reading fails.
    pub fn open(&self, indices: &[u64]) -> Result<Proof> {
        if let Some(tree) = &self.whole {
            return tree.open(indices);
        }
        let fetch = |positions: &[Position]| self.peaks.fetch(&self.scheme, positions, |position| self.read(position));
        let proof = Proof::gather(self.geometry(), indices, self.geometry().padded_depth(), fetch)?;
        if !leads_to(&proof, self.geometry(), self.root) {
            return Err(damaged(&self.path, "the paths of the chosen leaves do not lead to its root"));
        }
        Ok(proof)
    }

    pub(crate) fn geometry(&self) -> TreeGeometry<'_> {
        TreeGeometry { scheme: &self.scheme, leaf_count: self.leaf_count(), row_width: self.row_width }
    }

    fn read(&self, position: Position) -> Result<Digest> {
        let size = self.scheme.digest_len();
        let mut bytes = [0; Digest::MAX_LEN];
        // The file's length was checked, so the offset fits.
        let offset = HEADER_LEN as u64 + post_order_rank(position) as u64 * size as u64;
        let mut file = lock(&self.file);
        match file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut bytes[..size])) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(damaged(&self.path, "it was cut short")),
            read => read.map_err(failed("read", &self.path)),
        }?;
        let node = Digest::copy_of(&bytes[..size]);
        let checked = self.scheme.hash().check_digest(&node, 0);
        checked.map_err(|_| damaged(&self.path, format_args!("what lies at byte {offset} is no digest")))?;
        Ok(node)
    }
}

fn read_header(file: &File, path: &Path) -> Result<Header> {
    let mut bytes = Vec::new();
    file.take(HEADER_LEN as u64).read_to_end(&mut bytes).map_err(failed("read", path))?;
    if !bytes.starts_with(SavedTree::SIGNATURE) {
        return Err(Error::Malformed(format!("{path:?} is not a saved tree; `hashgrove root --save` writes one")));
    }
    let header: Header =
        bytemuck::try_pod_read_unaligned(&bytes).map_err(|_| damaged(path, "it ends in its header"))?;
    if !(1..=SEALED_VERSION).contains(&header.version) {
        return Err(Error::Malformed(format!(
            "{path:?} has format version {}, and this release reads versions 1 to {SEALED_VERSION}; it is damaged, or needs a newer release",
            header.version
        )));
    }
    if header.checksum != header.checksum() {
        return Err(damaged(path, "its header fails its checksum"));
    }
    Ok(header)
}
