//! Stores the standard error of a case's steps and of its script, in the form that is compared.
//! That is the whole of it, where the form that is shown may be abridged.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use anyhow::Result;

use super::Collector;
use super::read::{checked_length, read_abridged, read_whole};
use crate::base::digest::{Digest, Hashing};
use crate::base::limits::LARGEST_SHOWN;
use crate::engine::execute::layout::STDERR;
use crate::engine::execute::mask::CrashReports;
use crate::engine::execute::step_files::{RecordedStep, Stream};

const MOST_KEPT: usize = 4 << 20;
const LINES_IN_A_CHUNK: usize = 20_000;

/// `None` if the configuration ignores it. It is empty if the script sent it to the standard
/// output, where it is compared.
pub fn of_step(collector: &Collector<'_>, step: &RecordedStep) -> Result<Option<Digest>> {
    if !collector.case.compares_stderr() {
        return Ok(None);
    }
    store_masked(collector, &step.files.stream(Stream::Stderr)).map(Some)
}

/// Of a flood, only the start is kept, with the hash of the rest. Only paths are masked in that.
fn store_masked(collector: &Collector<'_>, path: &Path) -> Result<Digest> {
    if checked_length(path)? == 0 {
        return collector.store.put(b"");
    }
    let masker = &collector.masker;
    let mut chunks = Chunks::new(File::open(path)?);
    let mut kept = Vec::new();
    while kept.len() < MOST_KEPT
        && let Some(chunk) = chunks.next()?
    {
        kept.extend(masker.stderr(chunk));
    }
    let mut rest = Hashing::new(io::sink());
    while let Some(chunk) = chunks.next()? {
        rest.add(&masker.compared(chunk, CrashReports::Keep));
    }
    if !rest.digest().is_of_nothing() {
        writeln!(kept, "[the rest has the hash {}]", rest.digest())?;
    }
    collector.store.put(&kept)
}

/// Reads a stream a number of lines at a time. Unlike a number of bytes, that ends at the same
/// place on targets whose paths differ in length.
struct Chunks<R> {
    source: BufReader<R>,
}

impl<R: Read> Chunks<R> {
    fn new(source: R) -> Self {
        Self {
            source: BufReader::new(source),
        }
    }

    fn next(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut chunk = Vec::new();
        let mut lines_wanted = LINES_IN_A_CHUNK;
        while lines_wanted > 0 && chunk.len() < LARGEST_SHOWN {
            let buffer = self.source.fill_buf()?;
            let lines = memchr::memchr_iter(b'\n', buffer).count();
            let mut length = buffer.len();
            if lines >= lines_wanted {
                let last = memchr::memchr_iter(b'\n', buffer).nth(lines_wanted - 1);
                length = last.map_or(length, |index| index + 1);
            }
            if length == 0 {
                break;
            }
            chunk.extend(&buffer[..length]);
            self.source.consume(length);
            lines_wanted = lines_wanted.saturating_sub(lines);
        }
        Ok(if chunk.is_empty() { None } else { Some(chunk) })
    }
}

/// What the script's other commands printed. `None` if the configuration ignores it, or if it
/// cannot be told from what the steps printed.
pub fn of_script(collector: &Collector<'_>, steps: &[RecordedStep]) -> Result<Option<Digest>> {
    if !collector.case.compares_stderr() {
        return Ok(None);
    }
    let path = collector.folder.path.join(STDERR);
    let length = checked_length(&path)?;
    let mut of_steps = Vec::new();
    if length > 0 {
        for step in steps {
            of_steps.push(read_abridged(&step.files.stream(Stream::Stderr))?);
        }
    }
    // A flood is too large to take the steps' lines out of.
    if length > LARGEST_SHOWN as u64 {
        if of_steps.iter().all(Vec::is_empty) {
            return store_masked(collector, &path).map(Some);
        }
        return Ok(None);
    }
    let whole = read_whole(&path)?;
    let Some(own) = own_lines(&whole, &of_steps) else {
        return Ok(None);
    };
    // The commands of a pipe print in any order.
    let masked = collector.masker.stderr(own);
    let mut sorted: Vec<&[u8]> = lines(&masked).collect();
    sorted.sort_unstable();
    collector.store.put(&sorted.concat()).map(Some)
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|byte| *byte == b'\n')
}

/// `whole` without the lines of the steps, some of which the script may have sent elsewhere. `None`
/// if a step's text may be mixed into other lines, as happens by chance in a pipe.
fn own_lines(whole: &[u8], of_steps: &[Vec<u8>]) -> Option<Vec<u8>> {
    let mut unclaimed: HashMap<&[u8], usize> = HashMap::new();
    for line in lines(whole) {
        *unclaimed.entry(line).or_default() += 1;
    }
    let mut take = |line: &[u8]| match unclaimed.get_mut(line) {
        Some(count @ 1..) => {
            *count -= 1;
            true
        }
        _ => false,
    };
    let mut missing = Vec::new();
    for text in of_steps {
        missing.push(
            lines(text)
                .filter(|line| !take(line))
                .collect::<Vec<_>>()
                .concat(),
        );
    }
    let own = lines(whole)
        .filter(|line| take(line))
        .collect::<Vec<_>>()
        .concat();
    let is_mixed_in = |text: &Vec<u8>| {
        let mut rest = own.iter();
        !text.is_empty() && text.iter().all(|byte| rest.any(|other| other == byte))
    };
    if missing.iter().any(is_mixed_in) {
        return None;
    }
    Some(own)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_end_after_a_number_of_lines_and_lose_nothing() {
        let text = "a line\n".repeat(LINES_IN_A_CHUNK + 1) + "no newline";
        let mut chunks = Chunks::new(text.as_bytes());
        assert_eq!(chunks.next().unwrap().unwrap().len(), 7 * LINES_IN_A_CHUNK);
        assert_eq!(chunks.next().unwrap().unwrap(), b"a line\nno newline");
        assert_eq!(chunks.next().unwrap(), None);
    }

    #[test]
    fn the_scripts_own_lines_are_those_of_no_step() {
        let table: [(&str, &[&str], Option<&str>); 5] = [
            ("a\nown\nb\n", &["a\n", "b\n"], Some("own\n")),
            ("a\nc\nb\n", &["a\nb\n", "c\n"], Some("")),
            ("own\n", &["sent to a file\n"], Some("own\n")),
            ("a\na\n", &["a\n"], Some("a\n")),
            ("one two\nthree\n", &["one three\n", "two\n"], None),
        ];
        for (whole, of_steps, expected) in table {
            let of_steps: Vec<Vec<u8>> = of_steps.iter().map(|text| Vec::from(*text)).collect();
            let own = own_lines(whole.as_bytes(), &of_steps);
            assert_eq!(own.as_deref(), expected.map(str::as_bytes), "{whole}");
        }
    }
}
