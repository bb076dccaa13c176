//! A stub for a helper that the host lacks, such as FileCheck, `not` or `count`.
//!
//! samebits runs as this stub under the helper's name. That lets a test's tools run, so that their
//! outputs can still be compared. The stub checks nothing, and leaves a file that says so, which
//! keeps the test from counting as passed.

use std::path::Path;
use std::process::{Command, ExitCode};
use std::{fs, io};

use crate::engine::execute::layout::{MISSING_COMMANDS, UNCHECKED};

/// The shell's status for a command that does not exist.
const NOT_FOUND: u8 = 127;

pub fn run(case_folder: &Path, helper: &str) -> ExitCode {
    // No stub can do for `split-file`: the rest of the test needs the files that it would have
    // written.
    if helper == "split-file" {
        let _ = fs::write(case_folder.join(MISSING_COMMANDS), helper);
        return ExitCode::from(NOT_FOUND);
    }
    if fs::write(case_folder.join(UNCHECKED), helper).is_err() {
        return ExitCode::from(NOT_FOUND);
    }
    let mut words = std::env::args_os()
        .skip(1)
        .skip_while(|word| word == "--crash");
    if helper == "not"
        && let Some(program) = words.next()
    {
        let _ = Command::new(program).args(words).status();
    } else {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
    }
    ExitCode::SUCCESS
}
