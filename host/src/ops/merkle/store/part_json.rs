//! Parts as JSON.

use std::io::{self, Read};

use serde::{Deserialize, Serialize};

use super::json::{Version, reason};
use crate::ops::merkle::geometry::TreeGeometry;
use crate::types::error::require;
use crate::util::read_text;
use crate::{Error, Part, Result, Scheme};

const FORMAT: u64 = 1;
const MAX_BYTES: usize = 4 << 10;

#[derive(Serialize, Deserialize)]
struct Document {
    format: u64,
    hash: String,
    scheme: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    piece_length: Option<u64>,
    leaf_count: u64,
    width: u64,
    top: String,
}

impl Part {
    /// The part as one line of JSON, with its top in [display order](Scheme::display_order).
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Messages, Part, Scheme};
    ///
    /// let part = Device::auto().commit(Scheme::sealed(Hash::SHA256), Messages::fixed(b"abcd", 1))?.part()?;
    /// assert_eq!(Part::read_json(part.to_json()?.as_bytes())?, part);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the hash has custom round constants.
    pub fn to_json(&self) -> Result<String> {
        let scheme = self.scheme();
        scheme.check_standard_hash("part")?;
        let document = Document {
            format: FORMAT,
            hash: scheme.hash().name().into(),
            scheme: scheme.name().into(),
            piece_length: scheme.piece_length(),
            leaf_count: self.leaf_count(),
            width: self.width(),
            top: scheme.display_order(self.top()).to_string(),
        };
        Ok(serde_json::to_string(&document).map_err(io::Error::from)?)
    }

    /// Reads what [`Self::to_json`] wrote.
    ///
    /// # Errors
    ///
    /// [`Error::Malformed`] if the input is anything else, or is over 4 KiB. [`Error::Io`] if reading fails.
    pub fn read_json(reader: impl Read) -> Result<Self> {
        let text = read_text(reader, MAX_BYTES)?;
        let text = text.ok_or_else(|| Error::Invalid(format!("it is past the limit of {MAX_BYTES} bytes")));
        let part = text.and_then(|json| parse(&json));
        part.map_err(|error| Error::Malformed(format!("this is not a part of a tree: {error}")))
    }
}

fn parse(json: &[u8]) -> Result<Part> {
    let invalid = |error| Error::Invalid(reason(error));
    let Version { format } = serde_json::from_slice(json).map_err(invalid)?;
    require!(format == FORMAT, "its format is {format}, and this release reads only format {FORMAT}");
    let Document { hash, scheme, piece_length, leaf_count, width, top, .. } =
        serde_json::from_slice(json).map_err(invalid)?;
    let scheme = Scheme::named(&scheme, Some(hash.parse()?))?;
    let scheme = piece_length.into_iter().try_fold(scheme, Scheme::with_piece_length)?;
    require!(
        width == 0 || scheme.is_sealed() && !scheme.hash().has_padding(),
        "a {scheme} tree of {} seals no width",
        scheme.hash()
    );
    Part::new(TreeGeometry { scheme: &scheme, leaf_count, row_width: width }, scheme.display_order(top.parse()?))
}
