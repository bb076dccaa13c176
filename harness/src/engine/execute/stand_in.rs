//! Takes the place of a missing FileCheck, `not` or `count`, so that a test's tools still run and
//! their outputs can be compared. It checks nothing, and leaves a mark that says so.

use std::path::Path;
use std::process::{Command, ExitCode};

/// In a case's folder: a link for each missing helper.
pub const FOLDER: &str = "stand-ins";
/// In a case's folder: the name of a helper whose check was not made.
pub const UNCHECKED: &str = "unchecked";

pub fn run(case: &Path, name: &str) -> ExitCode {
    // Without split-file's output there is nothing to go on with.
    let can_go_on = name != "split-file";
    if std::fs::write(
        case.join(if can_go_on { UNCHECKED } else { "missing" }),
        name,
    )
    .is_err()
        || !can_go_on
    {
        return ExitCode::from(127);
    }
    let mut words = std::env::args_os()
        .skip(1)
        .skip_while(|word| word == "--crash");
    match words.next().filter(|_| name == "not") {
        Some(program) => drop(Command::new(program).args(words).status()),
        None => drop(std::io::copy(&mut std::io::stdin(), &mut std::io::sink())),
    }
    ExitCode::SUCCESS
}
