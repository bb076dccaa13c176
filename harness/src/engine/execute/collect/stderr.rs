//! Stores the standard error of a case's steps and of its script, in the form that is compared.
//! That is the whole of it, where the form that is shown may be abridged.

use std::collections::HashMap;

use anyhow::Result;

use super::Collector;
use super::read::read_whole;
use crate::base::digest::Digest;
use crate::engine::execute::layout::STDERR;
use crate::engine::execute::step_files::{RecordedStep, Stream};

/// `None` if the configuration ignores it. It is empty if the script sent it to the standard
/// output, where it is compared.
pub fn of_step(collector: &Collector<'_>, step: &RecordedStep) -> Result<Option<Digest>> {
    if !collector.case.compares_stderr() {
        return Ok(None);
    }
    let text = read_whole(&step.files.stream(Stream::Stderr))?;
    collector
        .store
        .put(&collector.masker.stderr(text))
        .map(Some)
}

/// What the script's other commands printed. `None` if the configuration ignores it, or if it
/// cannot be told from what the steps printed.
pub fn of_script(collector: &Collector<'_>, steps: &[RecordedStep]) -> Result<Option<Digest>> {
    if !collector.case.compares_stderr() {
        return Ok(None);
    }
    let whole = read_whole(&collector.folder.path.join(STDERR))?;
    let mut of_steps = Vec::new();
    if !whole.is_empty() {
        for step in steps {
            of_steps.push(read_whole(&step.files.stream(Stream::Stderr))?);
        }
    }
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
