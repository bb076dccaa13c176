//! Finds a missing dependency in the output of one failed command, so that the failure is blamed on
//! the environment and not on the compiler under test.

use super::rules;
use crate::analysis::diagnose::catalog::Audience;
use crate::model::kind::Kind;
use crate::model::problem::Problem;

/// Which missing dependencies count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needed {
    AtAnyTime,
    /// Only one that kept a program from starting. This is for the output of a compiler under test,
    /// where a missing header may be just what the test is about.
    AtRunTime,
}

/// The first missing dependency in `output`, with advice that suits `audience`.
pub fn missing_in(output: &str, needed: Needed, audience: Audience) -> Option<Problem> {
    let mut previous_line = "";
    for line in output.lines() {
        if let Some(found) = rules::match_line(line)
            && (found.rule.at_run_time || needed == Needed::AtAnyTime)
            && let Some(finding) = found.findings(audience).pop()
            && finding.is_error()
            && matches!(finding.kind, Kind::Dependency | Kind::Emulator)
            // Under a diagnostic comes the source line, which can say anything.
            && !is_diagnostic(previous_line)
        {
            return Some(finding);
        }
        previous_line = line;
    }
    None
}

fn is_diagnostic(line: &str) -> bool {
    pattern!(r":[0-9]+: (error|warning|note|remark): ").is_match(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_that_a_program_said_itself_counts() {
        let header = "a.cpp:2:10: fatal error: acme.h: No such file or directory";
        let library = "acme: error while loading shared libraries: libz.so.1: cannot open shared object file: No such file or directory";
        let quoted = format!("a.mlir:1:1: error: bad\n{library}");
        for (output, needed, expected) in [
            (header, Needed::AtAnyTime, Some("acme.h")),
            (header, Needed::AtRunTime, None),
            (library, Needed::AtRunTime, Some("libz.so.1")),
            (&quoted, Needed::AtAnyTime, None),
        ] {
            let name = missing_in(output, needed, Audience::Anyone).map(|found| found.name);
            assert_eq!(name.as_deref(), expected, "{output}");
        }
    }
}
