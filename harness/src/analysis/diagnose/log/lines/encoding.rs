//! Turns a log's bytes into UTF-8, and refuses input that cannot be read as a log.

use std::io::{Cursor, Read};

use anyhow::{Result, bail};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::read_sample;

/// The first bytes of each format, and the command that unpacks it.
const ARCHIVES: [(&[u8], &str); 5] = [
    (b"PK\x03\x04", "unzip -p"),
    (b"\x1f\x8b", "zcat"),
    (b"\xfd7zXZ", "xzcat"),
    (b"\x28\xb5\x2f\xfd", "zstdcat"),
    (b"BZh9", "bzcat"),
];

/// A byte-order mark chooses the encoding. Without one the bytes pass unchanged, valid or not.
pub fn decode(mut input: impl Read) -> Result<impl Read> {
    let sample = read_sample(&mut input)?;
    refuse_unreadable(&sample)?;
    Ok(DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(Cursor::new(sample).chain(input)))
}

/// Refuses an archive, a program, or UTF-16 without a byte-order mark. No pattern matches such
/// input, so it would otherwise pass for a log in which nothing went wrong.
fn refuse_unreadable(sample: &[u8]) -> Result<()> {
    if let Some((_, unpack)) = ARCHIVES.iter().find(|(magic, _)| sample.starts_with(magic)) {
        bail!("it is compressed; run `{unpack} FILE | samebits explain -`");
    }
    if sample.starts_with(b"\x7fELF") {
        bail!("it is a program, not a log");
    }
    if let Some(encoding) = unmarked_utf16(sample) {
        bail!(
            "it looks like UTF-16 without a byte-order mark; run `iconv -f {encoding} -t UTF-8 FILE | samebits explain -`"
        );
    }
    Ok(())
}

/// The name of the encoding, if `sample` looks like UTF-16 without a byte-order mark.
///
/// In UTF-16, every other byte of ASCII text is NUL. Stray NULs in UTF-8 are too few to look like
/// that, and a run of them fills the even and the odd places alike.
fn unmarked_utf16(sample: &[u8]) -> Option<&'static str> {
    if Encoding::for_bom(sample).is_some() {
        return None;
    }
    let is_mostly_nul_from = |first: usize| {
        let every_other = sample.iter().skip(first).step_by(2);
        // More than a third of the sample, and so more than two thirds of these bytes.
        every_other.filter(|byte| **byte == 0).count() * 3 > sample.len()
    };
    match (is_mostly_nul_from(0), is_mostly_nul_from(1)) {
        (false, true) => Some("UTF-16LE"),
        (true, false) => Some("UTF-16BE"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_is_honoured_and_other_bytes_pass() {
        for (saved, expected) in [
            (&b"\xef\xbb\xbfa\n"[..], &b"a\n"[..]),
            (b"\xff\xfe\xe9\0\n\0", "é\n".as_bytes()),
            (b"\xfe\xff\0\xe9\0\n", "é\n".as_bytes()),
            (b"\xff\xfe", b""),
            (b"one\0 caf\xe9\0\n", b"one\0 caf\xe9\0\n"),
            (b"\0\0\0\0\0\0\0\0\0\0a\n", b"\0\0\0\0\0\0\0\0\0\0a\n"),
        ] {
            let mut text = Vec::new();
            decode(saved).unwrap().read_to_end(&mut text).unwrap();
            assert_eq!(text, expected, "{saved:?}");
        }
    }

    #[test]
    fn what_cannot_be_read_is_refused_with_its_remedy() {
        for (saved, remedy) in [
            (&b"l\0d\0\n\0"[..], "mark; run `iconv -f UTF-16LE -t UTF-8"),
            (b"\0l\0d\0\n", "mark; run `iconv -f UTF-16BE -t UTF-8"),
            (b"\x1f\x8b\x08\0", "run `zcat"),
            (b"\x7fELF\x02", "not a log"),
        ] {
            let error = decode(saved).err().unwrap().to_string();
            assert!(error.contains(remedy), "{error}");
        }
    }
}
