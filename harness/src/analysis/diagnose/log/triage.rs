//! The real cause of one failed lit test. FileCheck's complaint of empty input is never it.

use super::{dump, missing_in};
use crate::analysis::diagnose::catalog::Audience;
use crate::analysis::diagnose::{first_errors, source_error};
use crate::model::kind::Kind;
use crate::model::problem::Problem;

/// The last RUN line's output, which is the one that failed.
#[derive(Default)]
pub struct Output {
    printed: String,
    /// What FileCheck was given. After `2>&1`, a tool's last words are only there.
    pub checked: String,
}

pub fn last_command(output: &str) -> Output {
    let last_run = memchr::memmem::rfind(output.as_bytes(), b"RUN: at line ");
    // bash's standard output has no such marks, and lit prints it first.
    let rest = last_run.map_or(output, |at| {
        output[at..].split_once('\n').map_or("", |(_, rest)| rest)
    });
    let mut kept = Output::default();
    let mut is_in_dump = false;
    for line in rest.lines() {
        let line = line.strip_prefix("# | ").unwrap_or(line);
        if line.starts_with("<<<<<<") || line.starts_with(">>>>>>") {
            is_in_dump = line.starts_with('<');
        } else if is_in_dump {
            let input = line
                .trim_start()
                .split_once(": ")
                .filter(|(number, _)| number.parse::<u64>().is_ok());
            kept.checked.extend(
                input
                    .into_iter()
                    .flat_map(|(_, text)| [text.trim_end(), "\n"]),
            );
        } else if !["+ ", "$ ", "# executed", "# .---", "# `---"]
            .iter()
            .any(|echo| line.starts_with(echo))
        {
            kept.printed.extend([line, "\n"]);
        }
    }

    kept
}

pub fn cause(result: &str, output: &str, audience: Audience) -> Problem {
    match result {
        "XPASS" => {
            return Problem::error(Kind::Check, "XFAIL", "the test is marked XFAIL, and passed")
                .with_fix("remove the XFAIL, or narrow it to the targets that still fail");
        }
        "TIMEOUT" => {
            return Problem::error(Kind::Timeout, "timeout", "the test reached its time limit");
        }
        _ if output.trim().is_empty() => {
            return Problem::error(
                Kind::Check,
                "no output",
                "the log does not have the test's output",
            )
            .with_fix("run lit with -v");
        }
        _ => {}
    }
    let Output { printed, checked } = last_command(output);
    let exit_code = pattern!(r"(?m)^Exit Code: (-?[0-9]+)")
        .captures(output)
        .and_then(|code| code[1].parse().ok());
    dump::crash_in(&printed, exit_code)
        .or_else(|| missing_in(&printed, false, audience))
        .or_else(|| dump::crash_in(&checked, None))
        .or_else(|| missing_in(&checked, true, audience))
        .or_else(|| {
            Some(Problem::from(
                source_error::diagnostic(&printed)
                    .or_else(|| source_error::failed_check(&printed))?,
            ))
        })
        .unwrap_or_else(|| unrecognised(result, &printed, exit_code))
}

fn unrecognised(result: &str, printed: &str, exit_code: Option<i32>) -> Problem {
    let own: Vec<&str> = printed
        .lines()
        .filter(|line| {
            !pattern!(
                r"^(--|Exit Code: .*|Command Output.*|# error: command failed.*|FileCheck (error|command line):.*)?$"
            )
            .is_match(line)
        })
        .collect();
    let output = first_errors(&own.join("\n"));
    let (kind, message) = if result == "UNRESOLVED" {
        let reason = own.iter().rfind(|line| !line.starts_with(' '));
        (
            Kind::Configuration,
            format!(
                "lit could not run the test: {}",
                reason.unwrap_or(&"it gives no reason")
            ),
        )
    } else if let Some(prefix) = pattern!(r"no check strings found with prefix.*").find(printed) {
        (Kind::Check, prefix.as_str().to_owned())
    } else if let Some(first) = output.first() {
        (Kind::Diagnostic, first.clone())
    } else if printed.contains("is empty") {
        (
            Kind::Check,
            "the command before FileCheck printed nothing".to_owned(),
        )
    } else {
        (
            Kind::Check,
            format!(
                "a command failed without a message{}",
                exit_code.map_or(String::new(), |code| format!(", with exit status {code}"))
            ),
        )
    };
    Problem::error(
        kind,
        crate::base::text::shorten(&message, 80),
        crate::base::text::shorten(&message, 500),
    )
    .with_output(output)
}
