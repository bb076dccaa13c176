//! What one case printed and left behind on one target, as one document. Its SHA-256 is the
//! outcome's hash, and its bytes are the golden (the saved expected output). Standard error, and the
//! files as each step left them, are compared besides.
//!
//! Goldens in users' repositories depend on every byte of this format.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;

use super::{Blobs, Exit, Observation, TestResult};
use crate::base::digest::{Digest, Hashing};
use crate::base::text::{is_binary, printable};

const HEADING: &str = "#### ";
/// A line of output that starts with this gets one more `#`, so that it cannot pass for a heading.
const NEEDS_ESCAPING: &str = "####";
const BYTES_IN_A_HEX_ROW: usize = 32;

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
        section(
            document,
            &format!("{place}$ {}", step.command()),
            &blobs.get(step.stdout)?,
        )?;
        if let Some(exit) = step.exit.filter(|exit| *exit != Exit::SUCCESS) {
            writeln!(document, "{HEADING}{exit}")?;
        }
    }
    for (name, contents) in
        BTreeMap::from_iter(observed.files.iter().chain(&observed.ignored_files))
    {
        section(document, &format!("file {name}"), &blobs.get(*contents)?)?;
    }
    let last_step = observed.steps.last();
    let repeats_last_step = last_step.is_some_and(|step| step.stdout == observed.stdout);
    if !repeats_last_step {
        section(document, "stdout", &blobs.get(observed.stdout)?)?;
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

fn section(document: &mut impl Write, heading: &str, contents: &[u8]) -> Result<()> {
    if is_binary(contents) {
        writeln!(
            document,
            "{HEADING}{}\n{HEADING}in hexadecimal",
            printable(heading)
        )?;
        for row in contents.chunks(BYTES_IN_A_HEX_ROW) {
            writeln!(document, "{}", hex::encode(row))?;
        }
        return Ok(());
    }
    writeln!(document, "{HEADING}{}", printable(heading))?;
    for line in contents.split_inclusive(|byte| *byte == b'\n') {
        if line.starts_with(NEEDS_ESCAPING.as_bytes()) {
            document.write_all(b"#")?;
        }
        document.write_all(line)?;
    }
    if contents.last().is_some_and(|byte| *byte != b'\n') {
        writeln!(document, "\n{HEADING}no final newline")?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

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
            section(&mut document, "stdout", contents).unwrap();
            document
        };
        assert_eq!(
            contents.iter().map(render).collect::<HashSet<_>>().len(),
            contents.len()
        );
    }
}
