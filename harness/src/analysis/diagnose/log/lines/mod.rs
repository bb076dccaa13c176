//! Turns a log's bytes into the lines that its programs printed, in constant memory. The encoding,
//! colours, a CI system's prefixes and a terminal's wrapping are undone.

mod decoration;
mod encoding;
mod prefix;

use std::io::{self, BufRead, BufReader, Cursor, Read};

use anyhow::Result;

use super::wrapping::{Line, Unwrapper};
use crate::base::limits::LONGEST_LOG_LINE;
use decoration::{without_escapes, without_prefix};
use prefix::LearntPrefix;

/// How much of a log's start is examined: by `encoding::decode`, to refuse an archive or a program,
/// and to see whether lines have a prefix, or were wrapped.
const SAMPLE_LENGTH: u64 = 256 << 10;
const BUFFER_LENGTH: usize = 256 << 10;

/// Calls `visit` with each line and its number in the file, from 1. A wrapped line is joined again,
/// and gets the number of its first piece. Returns the number of the file's lines, not of the
/// calls.
pub fn for_each(input: impl Read, mut visit: impl FnMut(u64, &str)) -> Result<u64> {
    let mut input = encoding::decode(input)?;
    let sample = read_sample(&mut input)?;
    let sample_lines = lines_of(&sample)?;
    let mut prefix = LearntPrefix::of_sample(sample_lines.iter().map(|line| without_prefix(line)));
    let mut unwrapper = unwrapper_for(&sample_lines, prefix.clone());
    let line_count = split(Cursor::new(sample).chain(input), |number, raw| {
        unwrapper.push(
            number,
            line_of(&without_escapes(raw), &mut prefix),
            &mut visit,
        );
    })?;
    unwrapper.flush(&mut visit);
    Ok(line_count)
}

fn read_sample(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut sample = Vec::new();
    input.take(SAMPLE_LENGTH).read_to_end(&mut sample)?;
    Ok(sample)
}

fn lines_of(sample: &[u8]) -> io::Result<Vec<String>> {
    let mut texts = Vec::new();
    split(sample, |_, raw| {
        texts.push(without_escapes(raw).into_owned())
    })?;
    Ok(texts)
}

fn unwrapper_for(sample: &[String], mut prefix: LearntPrefix) -> Unwrapper {
    let lines: Vec<Line<'_>> = sample
        .iter()
        .map(|text| line_of(text, &mut prefix))
        .collect();
    Unwrapper::for_sample(&lines)
}

/// The unwrapper needs both forms: a prefix, such as a timestamp, counted towards the width at
/// which the line was broken, but only the text is joined and passed on.
fn line_of<'a>(with_prefix: &'a str, learnt: &mut LearntPrefix) -> Line<'a> {
    Line {
        with_prefix,
        text: learnt.strip(without_prefix(with_prefix)),
    }
}

/// Calls `visit` with each line, cut to `LONGEST_LOG_LINE`, and returns the number of lines.
///
/// A lone CR ends a line too, as progress bars use it, but only LF advances the line number.
fn split(input: impl Read, mut visit: impl FnMut(u64, &[u8])) -> io::Result<u64> {
    let mut input = BufReader::with_capacity(BUFFER_LENGTH, input);
    let mut number = 1;
    let mut last_ending_was_cr = false;
    // The start of a line that began in an earlier buffer.
    let mut carried = Vec::new();
    loop {
        let buffer = input.fill_buf()?;
        if buffer.is_empty() {
            break;
        }
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', buffer) {
            let piece = within_limit(&buffer[start..end], carried.len());
            // No empty line follows a CR, so CR LF, CR CR and CR CR LF are each one ending.
            let is_inside_ending = last_ending_was_cr && piece.is_empty();
            if !carried.is_empty() {
                carried.extend(piece);
                visit(number, &carried);
                carried.clear();
            } else if !is_inside_ending {
                visit(number, piece);
            }
            last_ending_was_cr = buffer[end] == b'\r';
            if !last_ending_was_cr {
                number += 1;
            }
            start = end + 1;
        }
        carried.extend(within_limit(&buffer[start..], carried.len()));
        let length = buffer.len();
        input.consume(length);
    }
    if !carried.is_empty() {
        visit(number, &carried);
        Ok(number)
    } else if last_ending_was_cr {
        Ok(number)
    } else {
        Ok(number - 1)
    }
}

/// As much of `piece` as fits on a line that has `length_so_far` bytes.
fn within_limit(piece: &[u8], length_so_far: usize) -> &[u8] {
    &piece[..piece.len().min(LONGEST_LOG_LINE - length_so_far)]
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
