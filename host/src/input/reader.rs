//! Reading any kind of input as batches.

use std::fmt;

use super::binary::Records;
use super::format::Format;
use super::lines::Lines;
use super::pace::Pace;
use super::{Batch, Kind, MAX_BATCH_COUNT, Source, npy, sniff};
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
    doubt: Option<String>,
}

enum State<'a> {
    Unread(Source<'a>),
    /// The start of the file was refused.
    Refused,
    Binary(Box<Records<'a>>),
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
        let format = Format { kind, scheme, is_default: false, encoding: Encoding::Canonical, keeps_rows: false };
        Ok(Self { format, state: State::Unread(source), pace: None, doubt: None })
    }

    /// Reads `source` as [`Kind::default_for`] says. Since nobody chose that kind, a file that looks like another kind
    /// gets a note, and hex text is refused where raw digests are expected.
    ///
    /// ```
    /// use hashgrove::Scheme;
    /// use hashgrove::input::{Reader, Source};
    ///
    /// let mut reader = Reader::with_default_kind(Source::from_reader(&b"YQ==\nYg==\n"[..]), Scheme::RFC6962)?;
    /// while reader.next_batch()?.is_some() {}
    /// assert!(reader.notes()[0].contains("base64-lines"));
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

    /// Says how the numbers of the file stand for field elements. Nothing in a file shows that.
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
        self.format.encoding = encoding;
        Ok(self)
    }

    /// Keeps the values of a [`Kind::Abi`] input for [`Self::take_rows`].
    #[must_use]
    pub fn keep_rows(mut self) -> Self {
        self.format.keeps_rows = true;
        self
    }

    /// Suits the batches to an [automatic](Device::auto) device that will hash them.
    ///
    /// If the GPU would repay its start over the whole input, it is started on another thread. Until it is ready, the
    /// batches are short and the CPU hashes them. That thread is not waited for, since the driver can take seconds to
    /// compile kernels. A program that ends while it runs should use `_exit`, which skips the driver's clean-up.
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
    /// like another format, whose wrapping would be hashed as data. [`Error::Io`] if reading fails or the file has changed, and
    /// [`Error::OutOfMemory`] if there is no room for a batch.
    pub fn next_batch(&mut self) -> Result<Option<Batch<'_>>> {
        self.pace.iter_mut().for_each(Pace::end_batch);
        if let State::Unread(_) = self.state {
            self.start()?;
        }
        let pace = &mut self.pace;
        let mut limit = |outlook| pace.as_mut().map_or(MAX_BATCH_COUNT, |pace| pace.limit(outlook));
        let batch = match &mut self.state {
            State::Binary(records) => records.next_batch(limit(records.outlook())),
            State::Text(lines) => lines.next_batch(limit),
            _ => Err(Error::Invalid("the start of the input was refused, so it has no batches".into())),
        }?;
        self.pace.iter_mut().zip(&batch).for_each(|(pace, batch)| pace.begin_batch(batch));
        Ok(batch)
    }

    /// The lines of a table that were skipped as titles or headers. Each has its line number, from 1, and the start of
    /// its text, quoted and safe to print.
    pub fn skipped_lines(&self) -> &[(u64, String)] {
        if let State::Text(lines) = &self.state { &lines.preamble.skipped } else { &[] }
    }

    /// The other ways in which the input so far could have been read, as sentences for the user.
    pub fn notes(&self) -> Vec<String> {
        let of_lines = if let State::Text(lines) = &self.state { lines.notes() } else { Vec::new() };
        self.doubt.iter().cloned().chain(of_lines).collect()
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
        match (&mut self.state, self.format.kind) {
            (State::Text(lines), Kind::Abi(types)) if self.format.keeps_rows => {
                Some(AbiRows { types: types.names(), json: lines.take_json() })
            }
            _ => None,
        }
    }

    fn start(&mut self) -> Result<()> {
        let State::Unread(mut source) = std::mem::replace(&mut self.state, State::Refused) else { return Ok(()) };
        let (format, head) = (&self.format, source.peek(sniff::HEAD_BYTES)?);
        self.doubt = sniff::inspect(&head, format)?;
        self.state = match format.record_len() {
            Some(len) => State::Binary(Box::new(Records::new(source, format, len))),
            None if format.kind == Kind::Npy => State::Binary(Box::new(npy::open(source, &head, format)?)),
            None => State::Text(Box::new(Lines::new(source, format))),
        };
        Ok(())
    }
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("kind", &self.format.kind).finish_non_exhaustive()
    }
}
