//! Reading any kind of input as batches.

use std::fmt;
use std::thread::JoinHandle;

use super::binary::Records;
use super::entries::Entries;
use super::format::Format;
use super::lines::Lines;
use super::pace::Pace;
use super::{Batch, Kind, MAX_BATCH_COUNT, MAX_SKIPPED_LINES, Note, Source, npy, sniff};
use crate::types::error::require;
use crate::{AbiRows, Device, Encoding, Error, Result, Scheme};

/// Reads a [`Source`] in batches. Set the options before the first batch.
///
/// Do not use a result until [`Self::next_batch`] has returned `None`. Until then a later line may be refused, or the
/// file may turn out to have changed. Then show the user any [`notes`](Self::notes).
///
/// ```
/// use hashgrove::Hash;
/// use hashgrove::input::{Batch, Kind, Reader, Source};
///
/// let line = "0x".to_owned() + &"ab".repeat(20);
/// let mut reader = Reader::new(Source::from_reader(line.as_bytes()), Kind::Hex, Hash::SHA1)?;
/// assert!(matches!(reader.next_batch()?, Some(Batch::Leaves(leaves)) if leaves == [0xab; 20]));
/// assert!(reader.next_batch()?.is_none());
/// # Ok::<(), hashgrove::Error>(())
/// ```
pub struct Reader<'a> {
    format: Format,
    state: State<'a>,
    pace: Option<Pace>,
    /// What the start of the file suggested.
    note: Option<Note>,
}

enum State<'a> {
    Unread(Source<'a>),
    /// The start of the file was refused.
    Refused,
    Binary(Box<Records<'a>>),
    Entries(Box<Entries<'a>>),
    Text(Box<Lines<'a>>),
}

impl<'a> Reader<'a> {
    /// Reads `source` as `kind`, for a tree of this scheme or for this hash.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the size in `kind` is out of range, or if the scheme or its hash cannot take this kind of
    /// input.
    pub fn new(source: Source<'a>, kind: Kind, scheme: impl Into<Scheme>) -> Result<Self> {
        let scheme = scheme.into();
        kind.check(&scheme)?;
        let format = Format {
            kind,
            scheme,
            is_default: false,
            is_as_is: false,
            encoding: None,
            separator: None,
            skip_lines: None,
            keeps_rows: false,
        };
        Ok(Self { format, state: State::Unread(source), pace: None, note: None })
    }

    /// Reads `source` as [`Kind::default_for`] says. Since nobody chose that kind, a file that looks like another kind
    /// is refused, such as hex where lines of text or raw digests are expected.
    ///
    /// ```
    /// use hashgrove::Scheme;
    /// use hashgrove::input::{Reader, Source};
    ///
    /// let mut reader = Reader::with_default_kind(Source::from_reader(&b"YQ==\nYg==\n"[..]), Scheme::RFC6962)?;
    /// assert!(reader.next_batch().unwrap_err().to_string().contains("base64-lines"));
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Self::new`].
    pub fn with_default_kind(source: Source<'a>, scheme: impl Into<Scheme>) -> Result<Self> {
        let scheme = scheme.into();
        let mut reader = Self::new(source, Kind::default_for(&scheme), scheme)?;
        reader.format.is_default = true;
        Ok(reader)
    }

    /// Says how the numbers of the file stand for field elements. Nothing in a file shows that, so [`Kind::Rows`] has
    /// no default. The other kinds are canonical unless this says otherwise.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for any encoding but the canonical one, unless the input is messages for a field hash.
    pub fn encoding(mut self, encoding: Encoding) -> Result<Self> {
        let Format { kind, scheme, .. } = &self.format;
        if encoding != Encoding::Canonical {
            require!(
                scheme.hash().field().is_some(),
                "{} hashes bytes, which have no encoding; leave it out",
                scheme.hash()
            );
            require!(
                !kind.holds_leaves(),
                "the input {kind} holds digests, which are always canonical; leave the encoding out"
            );
        }
        self.format.encoding = Some(encoding);
        Ok(self)
    }

    /// Says what stands between the cells of a table. By default it is a tab, a semicolon or a comma, whichever fits.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless the input is a table, and the separator a tab, a space or ASCII punctuation other
    /// than `"`.
    pub fn separator(mut self, separator: char) -> Result<Self> {
        let kind = &self.format.kind;
        require!(kind.is_table(), "the input {kind} is no table, so it has no separator; leave it out");
        require!(
            matches!(separator, '\t' | ' ') || separator.is_ascii_punctuation() && separator != '"',
            "{separator:?} cannot separate cells; give a tab, a space, or a sign such as | or ;"
        );
        self.format.separator = Some(separator as u8);
        Ok(self)
    }

    /// Skips the first `count` lines of a text, whatever they hold. Each gets a [`Note::Skipped`].
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless the input is text and `count` is at most 1,000.
    pub fn skip_lines(mut self, count: usize) -> Result<Self> {
        let kind = &self.format.kind;
        require!(kind.is_text(), "the input {kind} has no lines to skip; choose a kind of text with --input");
        require!(count <= MAX_SKIPPED_LINES, "at most {MAX_SKIPPED_LINES} lines can be skipped, not {count}");
        self.format.skip_lines = Some(count);
        Ok(self)
    }

    /// Reads the file as its kind even if it starts like another format, such as gzip.
    #[must_use]
    pub fn as_is(mut self) -> Self {
        self.format.is_as_is = true;
        self
    }

    /// Keeps the values of a [`Kind::Abi`] or [`Kind::Packed`] input for [`Self::take_rows`].
    #[must_use]
    pub fn keep_rows(mut self) -> Self {
        self.format.keeps_rows = true;
        self
    }

    /// Suits the batches to an [automatic](Device::auto) device that will hash them.
    ///
    /// If the GPU would repay its start over the whole input, it is started on another thread. Until it is ready, the
    /// batches are short and the CPU hashes them. Dropping the reader waits for that thread, and [`Self::close`]
    /// does not.
    #[must_use]
    pub fn paced_for(mut self, device: &Device) -> Self {
        self.pace = device.is_auto().then(|| Pace::new(device, &self.format.scheme, self.format.kind.holds_leaves()));
        self
    }

    /// The number of messages or leaves, if the size of a large file shows it and no batch has been read yet.
    pub fn count(&self) -> Option<u64> {
        let State::Unread(source) = &self.state else { return None };
        let len = Some(source.remaining_in_regions()).filter(|&len| len > 0)?;
        Some(len.div_ceil(self.format.record_len()? as u64))
    }

    /// The next batch, or `None` at the end.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] for a bad line of text. In a binary file, [`Error::Invalid`] for a truncated record and
    /// [`Error::NotCanonical`] for an element out of range, which in `.npy` is invalid too. [`Error::Invalid`] if the file starts
    /// like another format, whose wrapping would be hashed as data, or if [`Kind::Rows`] has no encoding.
    /// [`Error::Io`] if reading fails or the file has changed, and
    /// [`Error::OutOfMemory`] if there is no room for a batch.
    pub fn next_batch(&mut self) -> Result<Option<Batch<'_>>> {
        if let Some(pace) = &mut self.pace {
            pace.end_batch();
        }
        if let State::Unread(_) = self.state {
            self.start()?;
        }
        let pace = &mut self.pace;
        let mut limit = |remaining| pace.as_mut().map_or(MAX_BATCH_COUNT, |pace| pace.limit(remaining));
        let batch = match &mut self.state {
            State::Binary(records) => records.next_batch(limit(records.remaining())),
            State::Entries(entries) => entries.next_batch(limit),
            State::Text(lines) => lines.next_batch(limit),
            _ => Err(Error::Invalid("the start of the input was refused, so it has no batches".into())),
        }?;
        if let Some(pace) = &mut self.pace
            && let Some(batch) = &batch
        {
            pace.begin_batch(batch);
        }
        Ok(batch)
    }

    /// What the user should know of how the input was read, such as the lines that were skipped.
    pub fn notes(&self) -> Vec<Note> {
        let of_lines = if let State::Text(lines) = &self.state { &lines.notes[..] } else { &[] };
        self.note.iter().chain(of_lines).cloned().collect()
    }

    /// The values of the rows so far, after [`Self::keep_rows`]. `None` for other kinds of input.
    ///
    /// ```
    /// use hashgrove::input::{Batch, Reader, Source};
    /// use hashgrove::{Device, Scheme};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("tree.json");
    /// let table = format!("address,amount\n0x{},5\n", "1".repeat(40));
    /// let mut reader = Reader::with_default_kind(Source::from_reader(table.as_bytes()), Scheme::OPENZEPPELIN)?.keep_rows();
    /// let mut builder = Device::auto().tree_builder(Scheme::OPENZEPPELIN);
    /// while let Some(Batch::Messages(rows)) = reader.next_batch()? {
    ///     builder.push(rows)?;
    /// }
    /// builder.finish()?.dump(&path, reader.take_rows().as_ref())?;
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn take_rows(&mut self) -> Option<AbiRows> {
        match (&mut self.state, &self.format.kind) {
            (State::Text(lines), Kind::Abi(types) | Kind::Packed(types)) if self.format.keeps_rows => {
                Some(AbiRows { types: types.names(), json: lines.take_json() })
            }
            _ => None,
        }
    }

    /// Closes the input at once. If [`Self::paced_for`] has begun to start the GPU, returns that thread, which can take
    /// seconds if the driver must compile kernels. Join it before the program ends.
    #[must_use]
    pub fn close(self) -> Option<JoinHandle<()>> {
        self.pace?.starter.take()
    }

    fn start(&mut self) -> Result<()> {
        let State::Unread(mut source) = std::mem::replace(&mut self.state, State::Refused) else { return Ok(()) };
        let format = &self.format;
        require!(
            format.encoding.is_some() || !matches!(format.kind, Kind::Rows(_)),
            "nothing in a file shows how its words stand for field elements; give --encoding canonical for the elements \
             themselves, montgomery for the memory of Winterfell or of Plonky3's 31-bit fields, or unreduced for that of \
             Plonky3's Goldilocks"
        );
        if !format.is_as_is {
            self.note = sniff::inspect(&source.peek(sniff::HEAD_BYTES)?, format)?;
        }
        self.state = match (format.record_len(), &format.kind) {
            (Some(len), _) => State::Binary(Box::new(Records::new(source, format, len))),
            (_, Kind::Npy) => State::Binary(Box::new(npy::open(source, format)?)),
            (_, Kind::Entries) => State::Entries(Box::new(Entries::new(source))),
            _ => State::Text(Box::new(Lines::new(source, format)?)),
        };
        Ok(())
    }
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("kind", &self.format.kind).finish_non_exhaustive()
    }
}
