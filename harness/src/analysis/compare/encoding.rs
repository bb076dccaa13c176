//! Decodes an output that starts with a byte-order mark, so that its text can be compared as well.

use std::borrow::Cow;

use encoding_rs::{UTF_16BE, UTF_16LE};

use crate::base::text::is_binary;
use crate::model::difference::Encoding;

pub struct Decoded<'a> {
    pub encoding: Encoding,
    /// In UTF-8 and without the mark, if there was one.
    pub bytes: Cow<'a, [u8]>,
}

/// Binary data that only starts like a mark is left as it is.
pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    if let Some((encoding, mark_length)) = encoding_rs::Encoding::for_bom(bytes)
        && let Some(text) =
            encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark_length..])
        && !is_binary(text.as_bytes())
        && (text.is_empty() || text.contains(|c: char| c.is_ascii()))
    {
        let encoding = if encoding == UTF_16LE {
            Encoding::Utf16LittleEndian
        } else if encoding == UTF_16BE {
            Encoding::Utf16BigEndian
        } else {
            Encoding::MarkedUtf8
        };
        return Decoded {
            encoding,
            bytes: Cow::Owned(text.into_owned().into_bytes()),
        };
    }
    Decoded {
        encoding: Encoding::Unmarked,
        bytes: Cow::Borrowed(bytes),
    }
}
