//! What one case printed and left behind on one target, as one document. Its SHA-256 is the
//! outcome's hash, and its bytes are the golden (the saved expected output). Standard error, and the
//! files as each step left them, are compared besides.
//!
//! Goldens in users' repositories depend on every byte of this format.

use std::collections::BTreeMap;
use std::io::{BufRead, Read, Write};

use anyhow::Result;

use super::{Blobs, Exit, Observation, TestResult};
use crate::base::digest::{Digest, Hashing};
use crate::base::text::{has_binary_part, is_binary, printable};

const HEADING: &str = "#### ";
/// A line of output that starts with this gets one more `#`, so that it cannot pass for a heading.
const NEEDS_ESCAPING: &str = "####";
const BYTES_IN_A_HEX_ROW: u64 = 32;
/// How much of an output is in memory at a time.
const LONGEST_PART: u64 = 1 << 20;

pub fn transcript(
    result: TestResult,
    observed: &Observation,
    blobs: &dyn Blobs,
) -> Result<Vec<u8>> {
    if let Some(output) = sole_output(result, observed) {
        return blobs.get(output);
    }
    let mut document = Vec::new();
    write_sections(&mut document, result, observed, blobs)?;
    Ok(document)
}

/// The transcript's hash, without ever holding it whole.
pub fn hash(result: TestResult, observed: &Observation, blobs: &dyn Blobs) -> Result<Digest> {
    if let Some(output) = sole_output(result, observed) {
        return Ok(output);
    }
    let mut document = Hashing::new(std::io::sink());
    write_sections(&mut document, result, observed, blobs)?;
    Ok(document.digest())
}

/// A test is `not-run` if FileCheck is missing. Its tools still ran, and must hash as they would in
/// a pass.
fn has_passed(result: TestResult) -> bool {
    matches!(result, TestResult::Pass | TestResult::NotRun)
}

/// A case with one successful step (a start of a tool under test) and nothing else has that step's
/// output as its whole transcript, so that its golden is a plain copy of the output.
fn sole_output(result: TestResult, observed: &Observation) -> Option<Digest> {
    let [step] = observed.steps.as_slice() else {
        return None;
    };
    let script_adds_nothing = step.stdout == observed.stdout || observed.stdout.is_of_nothing();
    let has_succeeded =
        has_passed(result) && observed.exit.is_some() && step.exit == Some(Exit::SUCCESS);
    let has_no_files = observed.files.is_empty() && observed.ignored_files.is_empty();
    if has_succeeded && script_adds_nothing && has_no_files {
        Some(step.stdout)
    } else {
        None
    }
}

fn write_sections(
    document: &mut impl Write,
    result: TestResult,
    observed: &Observation,
    blobs: &dyn Blobs,
) -> Result<()> {
    let Some(exit) = observed.exit else {
        // How far it got is a matter of timing.
        return Ok(writeln!(document, "{HEADING}timeout")?);
    };
    for step in &observed.steps {
        let place = if step.line == 0 {
            String::new()
        } else {
            format!("line {}: ", step.line)
        };
        section(document, &format!("{place}$ {}", step.command()), || {
            blobs.open(step.stdout)
        })?;
        if let Some(exit) = step.exit.filter(|exit| *exit != Exit::SUCCESS) {
            writeln!(document, "{HEADING}{exit}")?;
        }
    }
    for (name, contents) in
        BTreeMap::from_iter(observed.files.iter().chain(&observed.ignored_files))
    {
        section(document, &format!("file {name}"), || blobs.open(*contents))?;
    }
    let last_step = observed.steps.last();
    let repeats_last_step = last_step.is_some_and(|step| step.stdout == observed.stdout);
    if !repeats_last_step {
        section(document, "stdout", || blobs.open(observed.stdout))?;
    }
    if !has_passed(result) {
        writeln!(
            document,
            "{HEADING}{result}: {exit} on line {}",
            observed.line
        )?;
    }
    Ok(())
}

/// `open` gives the contents from their start, each time that it is called.
fn section<R: BufRead>(
    document: &mut impl Write,
    heading: &str,
    open: impl Fn() -> Result<R>,
) -> Result<()> {
    writeln!(document, "{HEADING}{}", printable(heading))?;
    let mut contents = open()?;
    let mut part = Vec::new();
    contents
        .by_ref()
        .take(LONGEST_PART)
        .read_to_end(&mut part)?;
    let is_whole = contents.fill_buf()?.is_empty();
    match (is_binary(&part) || has_binary_part(contents)?, is_whole) {
        (true, true) => write_in_hexadecimal(document, &part[..]),
        (true, false) => write_in_hexadecimal(document, open()?),
        (false, true) => write_lines(document, &part[..]),
        (false, false) => write_lines(document, open()?),
    }
}

fn write_in_hexadecimal(document: &mut impl Write, mut contents: impl Read) -> Result<()> {
    writeln!(document, "{HEADING}in hexadecimal")?;
    let mut row = Vec::new();
    while contents
        .by_ref()
        .take(BYTES_IN_A_HEX_ROW)
        .read_to_end(&mut row)?
        > 0
    {
        writeln!(document, "{}", hex::encode(&row))?;
        row.clear();
    }
    Ok(())
}

fn write_lines(document: &mut impl Write, mut contents: impl BufRead) -> Result<()> {
    let mut is_at_start_of_line = true;
    let mut part = Vec::new();
    while contents
        .by_ref()
        .take(LONGEST_PART)
        .read_until(b'\n', &mut part)?
        > 0
    {
        if is_at_start_of_line && part.starts_with(NEEDS_ESCAPING.as_bytes()) {
            document.write_all(b"#")?;
        }
        document.write_all(&part)?;
        is_at_start_of_line = part.ends_with(b"\n");
        part.clear();
    }
    if !is_at_start_of_line {
        writeln!(document, "\n{HEADING}no final newline")?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn a_long_output_reads_as_if_it_were_held_whole() {
        let filler = "x".repeat(LONGEST_PART as usize);
        let render = |contents: String| {
            let mut document = Vec::new();
            section(&mut document, "out", || Ok(contents.as_bytes())).unwrap();
            String::from_utf8(document).unwrap()
        };
        let text = render(format!("{filler}#### a\n#### b")).replace(&filler, "…");
        assert_eq!(text, "#### out\n…#### a\n##### b\n#### no final newline\n");
        let binary = render(format!("{filler}\0")).replace(&("78".repeat(32) + "\n"), "");
        assert_eq!(binary, "#### out\n#### in hexadecimal\n00\n");
    }

    #[test]
    fn different_contents_never_read_the_same() {
        let contents: [&[u8]; 8] = [
            b"",
            b"\n",
            b"a",
            b"a\n",
            b"a\n#### no final newline\n",
            b"\0",
            b"00\n",
            b"#### in hexadecimal\n00\n",
        ];
        let render = |contents: &&[u8]| {
            let mut document = Vec::new();
            section(&mut document, "stdout", || Ok(*contents)).unwrap();
            document
        };
        assert_eq!(
            contents.iter().map(render).collect::<HashSet<_>>().len(),
            contents.len()
        );
    }
}
