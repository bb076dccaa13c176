//! Masks one stream or file of a case, and puts it in the run's store. A large one is read in parts,
//! as most only need hashing.

use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::path::Path;

use anyhow::Result;

use super::read::{checked_length, read_abridged, read_whole};
use super::{Collector, StreamRules};
use crate::base::digest::Digest;
use crate::base::text::has_binary_part;

/// In bytes. A part is longer only if one line is.
const PART: u64 = 4 << 20;

pub fn store(collector: &Collector<'_>, path: &Path, rules: StreamRules) -> Result<Digest> {
    let Collector { masker, store, .. } = collector;
    let mask = |bytes| masker.compared(bytes, rules.crash_reports);
    if !rules.is_compared {
        return store.put(&mask(read_abridged(path)?));
    }
    if checked_length(path)? > PART {
        if has_binary_part(BufReader::new(File::open(path)?))? {
            return store.put_streamed(|out| {
                copy_in_parts(File::open(path)?, 0, out, |part| masker.binary(part))
            });
        }
        if masker.works_by_lines(rules.crash_reports) {
            return store.put_streamed(|out| copy_in_parts(File::open(path)?, b'\n', out, mask));
        }
    }
    store.put(&mask(read_whole(path)?))
}

/// Each part but the last ends with `separator`, which nothing that is masked contains.
fn copy_in_parts(
    mut source: impl Read,
    separator: u8,
    destination: &mut dyn Write,
    mask: impl Fn(Vec<u8>) -> Vec<u8>,
) -> Result<()> {
    let mut pending = Vec::new();
    loop {
        let old_length = pending.len();
        if source.by_ref().take(PART).read_to_end(&mut pending)? == 0 {
            return Ok(destination.write_all(&mask(pending))?);
        }
        if let Some(last) = memchr::memrchr(separator, &pending[old_length..]) {
            let rest = pending.split_off(old_length + last + 1);
            destination.write_all(&mask(std::mem::replace(&mut pending, rest)))?;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_line_is_cut_even_if_it_is_longer_than_a_part() {
        let long = "x".repeat(2 * PART as usize);
        let text = format!("a\n{long}\nb\nend");
        let mut copied = Vec::new();
        copy_in_parts(text.as_bytes(), b'\n', &mut copied, |part| {
            [&part[..], b"|"].concat()
        })
        .unwrap();
        assert_eq!(
            String::from_utf8(copied).unwrap().replace(&long, "…"),
            "a\n|…\nb\n|end|"
        );
    }
}
