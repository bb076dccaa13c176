//! What editors and checkouts do to a text file that the eye does not see.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Utf16,
    ByteOrderMark,
    Crlf,
    Cr,
}

impl Form {
    /// `None` for plain text, and for binary data.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let has = |byte| memchr::memchr(byte, bytes).is_some();
        match Encoding::for_bom(bytes) {
            Some((encoding, _)) if encoding == UTF_8 => Some(Self::ByteOrderMark),
            Some(_) => Some(Self::Utf16),
            None if has(0) => None,
            None if memchr::memmem::find(bytes, b"\r\n").is_some() => Some(Self::Crlf),
            None => (has(b'\r') && !has(b'\n')).then_some(Self::Cr),
        }
    }

    /// What follows a file's name in a sentence.
    pub fn description(self) -> &'static str {
        match self {
            Self::Utf16 => "is saved as UTF-16",
            Self::ByteOrderMark => "starts with a byte-order mark",
            Self::Crlf => "has CRLF line endings",
            Self::Cr => "has CR line endings",
        }
    }
}

/// Names the first character that a web page or a word processor puts where a space, or nothing, seems to be.
pub fn false_space(text: &str) -> Option<String> {
    let found = text
        .chars()
        .find(|c| (c.is_whitespace() && !c.is_ascii()) || *c == '\u{200b}')?;
    Some(format!(
        "a no-break or other special space (U+{:04X})",
        u32::from(found)
    ))
}

/// The same text in UTF-8, with no mark and with LF.
pub fn plain(bytes: &[u8]) -> Cow<'_, [u8]> {
    let with_lf = |text: &[u8]| {
        Cow::Owned(
            pattern!(regex::bytes::Regex, "\r\n?")
                .replace_all(text, b"\n")
                .into_owned(),
        )
    };
    match Form::of(bytes) {
        None => Cow::Borrowed(bytes),
        Some(Form::Crlf | Form::Cr) => with_lf(bytes),
        Some(Form::Utf16 | Form::ByteOrderMark) => with_lf(UTF_8.decode(bytes).0.as_bytes()),
    }
}
