//! Recognises and undoes the invisible changes that editors and checkouts make to a text file.
//!
//! They make a test or an expected output fail for no reason that the user can see, so reports name
//! them.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use memchr::{memchr, memmem};
use serde::{Deserialize, Serialize};

use super::is_binary;

/// How a text file differs from UTF-8 with LF line endings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
        if let Some((encoding, _)) = Encoding::for_bom(bytes) {
            let form = if encoding == UTF_8 {
                Self::ByteOrderMark
            } else {
                Self::Utf16
            };
            return Some(form);
        }
        if is_binary(bytes) {
            None
        } else if memmem::find(bytes, b"\r\n").is_some() {
            Some(Self::Crlf)
        } else if memchr(b'\r', bytes).is_some() && memchr(b'\n', bytes).is_none() {
            Some(Self::Cr)
        } else {
            None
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

/// Describes the first character in `text` that looks like a space, or like nothing, and is not
/// ASCII. Web pages and word processors put them in.
pub fn false_space(text: &str) -> Option<String> {
    const ZERO_WIDTH_SPACE: char = '\u{200b}';
    let found = text
        .chars()
        .find(|c| (c.is_whitespace() && !c.is_ascii()) || *c == ZERO_WIDTH_SPACE)?;
    let code = u32::from(found);
    Some(format!("a no-break or other special space (U+{code:04X})"))
}

/// The same text in UTF-8, with no byte-order mark and with LF line endings.
pub fn plain(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Form::of(bytes) {
        None => Cow::Borrowed(bytes),
        Some(Form::Crlf | Form::Cr) => Cow::Owned(with_lf(bytes)),
        Some(Form::Utf16 | Form::ByteOrderMark) => {
            // The mark overrides the encoding that is named here.
            let (text, ..) = UTF_8.decode(bytes);
            Cow::Owned(with_lf(text.as_bytes()))
        }
    }
}

fn with_lf(text: &[u8]) -> Vec<u8> {
    let line_ending = pattern!(regex::bytes::Regex, "\r\n?");
    line_ending.replace_all(text, b"\n").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_is_recognised_and_undone() {
        for (saved, form, undone) in [
            (&b"a\n"[..], None, &b"a\n"[..]),
            (b"a\r\n", Some(Form::Crlf), b"a\n"),
            (b"a\r", Some(Form::Cr), b"a\n"),
            (b"\xef\xbb\xbfa\r\n", Some(Form::ByteOrderMark), b"a\n"),
            (b"\xff\xfea\0\n\0", Some(Form::Utf16), b"a\n"),
            (b"\xfe\xff\0a\0\n", Some(Form::Utf16), b"a\n"),
            (b"a\rb\n", None, b"a\rb\n"),
            (b"\0\r\n", None, b"\0\r\n"),
        ] {
            assert_eq!(Form::of(saved), form, "{saved:?}");
            assert_eq!(plain(saved), undone, "{saved:?}");
        }
    }
}
