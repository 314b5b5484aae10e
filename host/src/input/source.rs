//! The source of the bytes: a large file that all threads read in parallel, or any reader.

use std::fmt;
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
#[cfg(unix)]
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::time::SystemTime;

use rayon::prelude::*;

/// A smaller file is read sequentially. That includes files in `/proc` and `/sys`, whose reported sizes are wrong.
const LARGE_FILE_BYTES: u64 = 1 << 20;
/// What one thread reads at a time.
const PIECE_BYTES: usize = 256 << 10;

/// The bytes of a file or a stream.
///
/// A large regular file is read by all of rayon's threads. Reading fails at the end of a regular file if its size, its
/// modification time or its inode's change time is not what it was when it was opened.
///
/// ```
/// use hashgrove::input::Source;
/// use hashgrove::{Device, Hash, Hasher};
///
/// let source = Source::open("Cargo.toml")?.on_read(|bytes| eprintln!("read {bytes} more"));
/// let size = source.remaining();
/// let mut hasher = Hasher::new(Hash::BLAKE3)?;
/// assert_eq!(size, Some(Device::auto().absorb_reader(&mut hasher, source)?));
/// # Ok::<(), hashgrove::Error>(())
/// ```
pub struct Source<'a> {
    origin: Origin<'a>,
    progress: Box<dyn Fn(u64) + Send + Sync + 'a>,
}

enum Origin<'a> {
    Regular(Regular),
    Stream(Box<dyn Read + Send + 'a>),
}

struct Regular {
    file: File,
    position: u64,
    stamp: Stamp,
}

/// What shows that a file has been written to.
#[derive(PartialEq)]
struct Stamp {
    len: u64,
    modified: Option<SystemTime>,
    /// The ctime, which a writer cannot put back.
    #[cfg(unix)]
    changed: (i64, i64),
}

impl Stamp {
    fn of(file: &Metadata) -> Self {
        Self {
            len: file.len(),
            modified: file.modified().ok(),
            #[cfg(unix)]
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }
}

/// A range of a large file, which any thread may read in any order.
pub(super) struct Region<'a> {
    file: &'a File,
    start: u64,
    progress: &'a (dyn Fn(u64) + Send + Sync),
}

impl<'a> Source<'a> {
    /// The file at `path`.
    ///
    /// # Errors
    ///
    /// The I/O error if the file cannot be opened, or `IsADirectory`.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        Self::from_file(File::open(path)?)
    }

    /// An open file, pipe or device, from its current position on.
    ///
    /// ```
    /// use std::io::{Seek, SeekFrom};
    ///
    /// let mut file = std::fs::File::open("Cargo.toml")?;
    /// file.seek(SeekFrom::End(-5))?;
    /// assert_eq!(hashgrove::input::Source::from_file(file)?.remaining(), Some(5));
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The I/O error if the file's metadata cannot be read, or `IsADirectory`.
    pub fn from_file(mut file: File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Err(io::Error::new(io::ErrorKind::IsADirectory, "it is a directory; name a file"));
        }
        Ok(match file.stream_position().ok().filter(|_| metadata.is_file()) {
            Some(position) => Self::new(Origin::Regular(Regular { file, position, stamp: Stamp::of(&metadata) })),
            None => Self::from_reader(file),
        })
    }

    /// Whatever `reader` yields.
    ///
    /// ```
    /// assert_eq!(std::io::read_to_string(hashgrove::input::Source::from_reader(&b"abc"[..]))?, "abc");
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn from_reader(reader: impl Read + Send + 'a) -> Self {
        Self::new(Origin::Stream(Box::new(reader)))
    }

    fn new(origin: Origin<'a>) -> Self {
        Self { origin, progress: Box::new(|_| ()) }
    }

    /// Calls `observer`, from any thread, with the number of bytes in each read.
    #[must_use]
    pub fn on_read(self, observer: impl Fn(u64) + Send + Sync + 'a) -> Self {
        Self { progress: Box::new(observer), ..self }
    }

    /// The bytes that are left, if this is a regular file.
    pub fn remaining(&self) -> Option<u64> {
        match &self.origin {
            Origin::Regular(regular) => Some(regular.stamp.len.saturating_sub(regular.position)),
            Origin::Stream(_) => None,
        }
    }

    /// Up to `len` of the next bytes, which are still read afterwards.
    pub(super) fn peek(&mut self, len: usize) -> io::Result<Vec<u8>> {
        let mut head = Vec::new();
        match &mut self.origin {
            Origin::Regular(Regular { file, position, .. }) => {
                Read::by_ref(file).take(len as u64).read_to_end(&mut head)?;
                file.seek(SeekFrom::Start(*position))?;
            }
            Origin::Stream(reader) => {
                let is_whole = reader.take(len as u64).read_to_end(&mut head)? < len;
                // A terminal would wait for more after it has signalled the end once.
                let rest = std::mem::replace(reader, Box::new(io::empty())).take(if is_whole { 0 } else { u64::MAX });
                *reader = Box::new(io::Cursor::new(head.clone()).chain(rest));
            }
        }
        Ok(head)
    }

    /// How many bytes [`Self::take_region`] can still return. It is 0 unless this is a large regular file.
    pub(super) fn remaining_in_regions(&self) -> u64 {
        match &self.origin {
            Origin::Regular(regular) if cfg!(unix) && regular.stamp.len >= LARGE_FILE_BYTES => {
                self.remaining().unwrap_or(0)
            }
            _ => 0,
        }
    }

    /// Advances by `len` bytes, and returns them as a region for the caller to read.
    pub(super) fn take_region(&mut self, len: u64) -> io::Result<Region<'_>> {
        let Origin::Regular(Regular { file, position, .. }) = &mut self.origin else {
            return Err(io::ErrorKind::NotSeekable.into());
        };
        let start = *position;
        *position = file.seek(SeekFrom::Start(start + len))?;
        Ok(Region { file, start, progress: &*self.progress })
    }
}

impl Region<'_> {
    pub fn read_at(&self, offset: usize, bytes: &mut [u8]) -> io::Result<()> {
        read_exact_at(self.file, bytes, self.start + offset as u64)
            .map_err(|error| if error.kind() == io::ErrorKind::UnexpectedEof { changed() } else { error })?;
        (self.progress)(bytes.len() as u64);
        Ok(())
    }
}

impl Read for Source<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let len = self.remaining_in_regions().min(bytes.len() as u64) as usize;
        if len > PIECE_BYTES {
            let region = self.take_region(len as u64)?;
            let pieces = bytes[..len].par_chunks_mut(PIECE_BYTES).enumerate();
            pieces.try_for_each(|(i, piece)| region.read_at(i * PIECE_BYTES, piece))?;
            return Ok(len);
        }
        let len = match &mut self.origin {
            Origin::Regular(regular) => regular.read(bytes)?,
            Origin::Stream(reader) => reader.read(bytes)?,
        };
        (self.progress)(len as u64);
        Ok(len)
    }
}

impl Read for Regular {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let len = self.file.read(bytes)?;
        self.position += len as u64;
        let is_at_end = len == 0 || self.position > self.stamp.len;
        if is_at_end && Stamp::of(&self.file.metadata()?) != self.stamp {
            return Err(changed());
        }
        Ok(len)
    }
}

impl fmt::Debug for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("remaining", &self.remaining()).finish_non_exhaustive()
    }
}

fn changed() -> io::Error {
    io::Error::other("the file changed while it was read; try again when nothing is writing to it")
}

#[cfg(unix)]
fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(bytes, offset)
}

#[cfg(not(unix))]
fn read_exact_at(_: &File, _: &mut [u8], _: u64) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
