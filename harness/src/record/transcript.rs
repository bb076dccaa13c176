//! Everything that is compared about an outcome, as one document. Its SHA-256 is the outcome's
//! hash and its bytes are the golden, so a golden can never pin less than is compared.
//!
//! Goldens in users' repositories depend on every byte of this format.

use std::io::Write;

use anyhow::Result;

use super::{Blobs, Exit, Observation, TestResult};
use crate::text::{is_binary, printable};

const HEADING: &str = "#### ";
const ESCAPE: &str = "####";

pub fn transcript(result: TestResult, observed: &Observation, blobs: &dyn Blobs) -> Result<Vec<u8>> {
    let mut document = Vec::new();
    let Some(exit) = observed.exit else {
        // How far it got is a matter of timing.
        return Ok(format!("{HEADING}timeout\n").into_bytes());
    };
    // What the tools printed is the same whether or not FileCheck was there to read it.
    let result = if result == TestResult::NotRun { TestResult::Pass } else { result };
    let repeats_last_step = observed.steps.last().is_some_and(|step| step.stdout == observed.stdout);
    if let ([step], TestResult::Pass) = (observed.steps.as_slice(), result)
        && step.exit == Some(Exit::SUCCESS)
        && observed.files.is_empty()
        && (repeats_last_step || observed.stdout.is_of_nothing())
    {
        return blobs.get(step.stdout);
    }

    for step in &observed.steps {
        let place = if step.line == 0 { String::new() } else { format!("line {}: ", step.line) };
        section(&mut document, &format!("{place}$ {}", step.command()), &blobs.get(step.stdout)?)?;
        if let Some(exit) = step.exit.filter(|exit| *exit != Exit::SUCCESS) {
            writeln!(document, "{HEADING}{exit}")?;
        }
    }
    for (name, contents) in &observed.files {
        section(&mut document, &format!("file {name}"), &blobs.get(*contents)?)?;
    }
    if !repeats_last_step {
        section(&mut document, "stdout", &blobs.get(observed.stdout)?)?;
    }
    if result != TestResult::Pass {
        writeln!(document, "{HEADING}{result}: {exit} on line {}", observed.line)?;
    }
    Ok(document)
}

fn section(document: &mut Vec<u8>, heading: &str, contents: &[u8]) -> Result<()> {
    if is_binary(contents) {
        writeln!(document, "{HEADING}{}\n{HEADING}in hexadecimal", printable(heading))?;
        return contents.chunks(32).try_for_each(|row| Ok(writeln!(document, "{}", hex::encode(row))?));
    }
    writeln!(document, "{HEADING}{}", printable(heading))?;
    for line in contents.split_inclusive(|byte| *byte == b'\n') {
        // One more `#`, so that output can never pass for a heading.
        if line.starts_with(ESCAPE.as_bytes()) {
            document.push(b'#');
        }
        document.extend(line);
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
        let contents: [&[u8]; 8] =
            [b"", b"\n", b"a", b"a\n", b"a\n#### no final newline\n", b"\0", b"00\n", b"#### in hexadecimal\n00\n"];
        let render = |contents: &&[u8]| {
            let mut document = Vec::new();
            section(&mut document, "stdout", contents).unwrap();
            document
        };
        assert_eq!(contents.iter().map(render).collect::<HashSet<_>>().len(), contents.len());
    }
}
