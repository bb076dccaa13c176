//! A log's bytes to the lines that its programs printed, in constant memory: the encoding, colours,
//! a CI system's prefixes and a terminal's wrapping are undone.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Cursor, Read};

use anyhow::{Result, bail};
use encoding_rs::{UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::wrapping::Unwrapper;
use crate::base::limits::LONGEST_LOG_LINE;

const SAMPLE: u64 = 256 << 10;
const ARCHIVES: [(&[u8], &str); 5] = [
    (b"PK\x03\x04", "unzip -p"),
    (b"\x1f\x8b", "zcat"),
    (b"\xfd7zXZ", "xzcat"),
    (b"\x28\xb5\x2f\xfd", "zstdcat"),
    (b"BZh9", "bzcat"),
];

/// Calls `visit` with each line and its number in the file, and returns the number of lines.
pub fn for_each(input: impl Read, mut visit: impl FnMut(u64, &str)) -> Result<u64> {
    let (sample, rest) = peek(decode(input)?)?;
    let mut sampled = Vec::new();
    split(sample.as_slice(), |_, raw| {
        sampled.push(uncolour(raw).into_owned())
    })?;
    let mut unwrapper = Unwrapper::for_sample(
        sampled
            .iter()
            .map(|whole| (whole.as_str(), without_prefix(whole))),
    );
    let lines = split(Cursor::new(sample).chain(rest), |number, raw| {
        let whole = uncolour(raw);
        unwrapper.push(number, &whole, without_prefix(&whole), &mut visit);
    })?;
    unwrapper.flush(&mut visit);
    Ok(lines)
}

fn peek<R: Read>(mut input: R) -> Result<(Vec<u8>, R)> {
    let mut sample = Vec::new();
    input.by_ref().take(SAMPLE).read_to_end(&mut sample)?;
    Ok((sample, input))
}

fn decode<'a>(input: impl Read + 'a) -> Result<Box<dyn Read + 'a>> {
    let (sample, rest) = peek(input)?;
    if let Some((_, unpack)) = ARCHIVES.iter().find(|(magic, _)| sample.starts_with(magic)) {
        bail!("it is compressed; run `{unpack} FILE | samebits explain -`");
    }
    if sample.starts_with(b"\x7fELF") {
        bail!("it is a program, not a log");
    }
    let is_mostly_nul = |first: usize| {
        sample
            .iter()
            .skip(first)
            .step_by(2)
            .filter(|byte| **byte == 0)
            .count()
            * 3
            > sample.len()
    };
    let encoding = match sample.as_slice() {
        [0xff, 0xfe, ..] => Some(UTF_16LE),
        [0xfe, 0xff, ..] => Some(UTF_16BE),
        _ if is_mostly_nul(1) && !is_mostly_nul(0) => Some(UTF_16LE),
        _ if is_mostly_nul(0) && !is_mostly_nul(1) => Some(UTF_16BE),
        _ => None,
    };
    let whole = Cursor::new(sample).chain(rest);
    Ok(match encoding {
        Some(_) => Box::new(
            DecodeReaderBytesBuilder::new()
                .encoding(encoding)
                .build(whole),
        ),
        None => Box::new(whole),
    })
}

/// A lone CR ends a line too, as progress bars use it, but only LF counts as one in the numbering.
fn split(input: impl Read, mut visit: impl FnMut(u64, &[u8])) -> Result<u64> {
    let mut input = BufReader::with_capacity(256 << 10, input);
    let (mut number, mut partial, mut after_cr) = (1, Vec::new(), false);
    loop {
        let buffer = input.fill_buf()?;
        if buffer.is_empty() {
            break;
        }
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', buffer) {
            let piece = &buffer[start..end.min(start + LONGEST_LOG_LINE - partial.len())];
            if !partial.is_empty() {
                partial.extend(piece);
                visit(number, &partial);
                partial.clear();
            } else if !(after_cr && piece.is_empty()) {
                visit(number, piece);
            }
            after_cr = buffer[end] == b'\r';
            number += u64::from(!after_cr);
            start = end + 1;
        }
        let length = buffer.len();
        partial.extend(&buffer[start..length.min(start + LONGEST_LOG_LINE - partial.len())]);
        input.consume(length);
    }
    if partial.is_empty() {
        return Ok(number - u64::from(!after_cr));
    }
    visit(number, &partial);
    Ok(number)
}

/// NULs go too, so that UTF-16 appended to a UTF-8 log still reads.
fn uncolour(raw: &[u8]) -> Cow<'_, str> {
    let text = str::from_utf8(raw).map_or_else(|_| String::from_utf8_lossy(raw), Cow::Borrowed);
    if memchr::memchr2(0x1b, 0, raw).is_none()
        && !memchr::memchr_iter(b'^', raw).any(|at| raw.get(at + 1) == Some(&b'['))
    {
        return text;
    }
    let escape =
        pattern!(r"(?:\x1b|\^\[)(?:\[[0-9;:?]*[A-Za-z]|\(B|\][^\x07\x1b]*(?:\x07|\x1b\\))|\x00");
    Cow::Owned(escape.replace_all(&text, "").into_owned())
}

/// Whether `line` starts as any prefix does. Most do not, and this is much quicker than the pattern.
fn may_have_a_prefix(line: &str) -> bool {
    match line.as_bytes() {
        [b'0'..=b'9' | b'#', ..] | [b'[', _, _, b':', ..] | [b'[', _, _, _, _, b'-', ..] => true,
        bytes => memchr::memchr(b'>', &bytes[..bytes.len().min(41)]).is_some(),
    }
}

fn without_prefix(line: &str) -> &str {
    // `gh run view --log` puts the job and the step first.
    let mut tabs = memchr::memchr_iter(b'\t', line.as_bytes());
    let stamped = tabs
        .nth(1)
        .map(|tab| line[tab + 1..].trim_start_matches('\u{feff}'));
    let stamped = stamped.filter(|rest| pattern!(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T").is_match(rest));
    let line = stamped.unwrap_or(line.trim_start_matches('\u{feff}'));
    let is_githubs =
        |stamp: &[u8; 29]| [stamp[4], stamp[10], stamp[19], stamp[27], stamp[28]] == *b"-T.Z ";
    let line = if line.as_bytes().first_chunk().is_some_and(is_githubs) {
        &line[29..]
    } else {
        line
    };
    if !may_have_a_prefix(line) {
        return line;
    }
    let prefix = pattern!(
        r"(?x-u)^
        (?: \[? \d{4}-\d\d-\d\d [T\ ] \d\d:\d\d:\d\d (?:[.,]\d+)? (?:Z|[+-]\d\d:?\d\d)? \]? (?:\ \d\d[OE]\+?)? (?:\ |$)
          | \[? \d\d:\d\d:\d\d (?:\.\d+)? \]? (?:\ |$) )?
        (?: (?:\#\d+\ )? \d+\.\d{1,3} (?:\ |$)    # docker build
          | \d+: (?:\ |$)                         # ctest -V
          | [\w.+-]{2,40}> (?:\ |$) )?            # nix build
        (?: \#\#\[(?:error|warning)\] )?"
    );
    prefix.find(line).map_or(line, |found| &line[found.end()..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(log: &[u8]) -> Vec<(u64, String)> {
        let mut lines = Vec::new();
        for_each(log, |number, line| lines.push((number, line.to_owned()))).unwrap();
        lines
    }

    #[test]
    fn progress_that_overwrites_itself_keeps_the_numbering() {
        let expected =
            [(1, "a"), (1, "b"), (2, ""), (3, "c")].map(|(number, line)| (number, line.to_owned()));
        assert_eq!(lines(b"a\r\x1b[Kb\r\r\n\r\nc"), expected);
    }

    #[test]
    fn the_last_line_counts_however_it_ends() {
        for (log, count) in [
            ("", 0),
            ("a", 1),
            ("a\n", 1),
            ("a\r\n", 1),
            ("a\r", 1),
            ("a\rb\r", 1),
            ("a\nb\r", 2),
        ] {
            assert_eq!(
                for_each(log.as_bytes(), |_, _| {}).unwrap(),
                count,
                "{log:?}"
            );
        }
    }

    #[test]
    fn an_endless_line_is_cut_and_the_next_is_whole() {
        let read = lines(&[&vec![b'x'; 3 << 20][..], b"\nnext\n"].concat());
        assert_eq!(
            (read[0].1.len(), read[1].1.as_str(), read.len()),
            (LONGEST_LOG_LINE, "next", 2)
        );
    }
}
