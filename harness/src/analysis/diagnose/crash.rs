//! Finds where a tool crashed: the first frame in the compiler's own code, or the place of a panic.
//!
//! That place is the failure's signature, by which crashes in different cases and on different
//! targets are recognised as one bug. So it must not hold addresses or a machine's own paths.

use std::borrow::Cow;

use nix::libc::SIGABRT;

use super::first_errors;
pub use super::last_words::reason;
use super::stack::Stack;
use crate::base::text::shorten;
use crate::model::failure::{Crash, Failure, FailureMode, FailureSignature, Reason};
use crate::model::location::Location;
use crate::model::record::{Exit, Frame, Step};

const RUST_PANIC_STATUS: i32 = 101;
/// The length to which a panic's text is cut.
const LONGEST_TEXT: usize = 200;

/// Describes a step (one start of a tool under test) that panicked or was ended by a signal.
pub fn of_step(step: &Step, stderr: &str) -> Failure {
    of_panic(step, stderr)
        .unwrap_or_else(|| describe(Some(&step.tool), step.exit, &step.frames, stderr))
}

/// Where a Rust program first panicked, and with what text, if that is how it ended.
pub fn panic_in(exit: Option<Exit>, stderr: &str) -> Option<(Location, &str)> {
    if !matches!(
        exit,
        Some(Exit::Code(RUST_PANIC_STATUS) | Exit::Signal(SIGABRT))
    ) {
        return None;
    }
    // `thread 'main' (123) panicked at src/a.rs:4:5:`, with the text on the next line. Older
    // versions of Rust print no thread id.
    let found = pattern!(r"(?m)^thread '.*'(?: \(\d+\))? panicked at (.+):(\d+):\d+:\n(.*)")
        .captures(stderr)?;
    let [file, line, text] = found.extract().1;
    Some((
        Location {
            file: file.to_owned(),
            line: line.parse().ok()?,
        },
        text,
    ))
}

fn of_panic(step: &Step, stderr: &str) -> Option<Failure> {
    let (Location { file, line }, text) = panic_in(step.exit, stderr)?;
    let own_file = step
        .frames
        .first()
        .filter(|frame| frame.is_own)
        .and_then(|frame| frame.file.clone());
    // A crate from a registry lies somewhere else on every machine.
    let portable_file =
        pattern!(r"^/.*/registry/src/[^/]+/").replace(own_file.as_ref().unwrap_or(&file), "");
    let place = format!("{portable_file}:{line}");
    Some(Failure {
        signature: Some(FailureSignature::CrashPlace(place.clone())),
        mode: FailureMode::Panic {
            tool: step.tool.clone(),
            place,
            text: shorten(text, LONGEST_TEXT),
        },
        location: own_file.map(|file| Location { file, line }),
        output: Vec::new(),
    })
}

/// The failure for a crash with these `frames`, innermost first. `tool` and `signal` are optional
/// because a log need not name them.
pub fn describe(
    tool: Option<&str>,
    signal: Option<Exit>,
    frames: &[Frame],
    stderr: &str,
) -> Failure {
    let stack = Stack::of(frames);
    let stack = stack.as_ref();
    let reason = reason(stderr);
    let is_assertion = matches!(reason, Some(Reason::Assertion { .. }));
    let crash = Crash {
        tool: tool.map(str::to_owned),
        signal,
        function: stack.map(Stack::crashed_in),
        reason,
        has_stack: stack.is_some_and(|stack| !is_assertion || !stack.has_one_frame()),
        functions: stack.map(Stack::functions).unwrap_or_default(),
        called_from: stack.and_then(Stack::caller_of_generated_code),
    };
    Failure {
        signature: Some(signature(&crash, stack)),
        location: stack.and_then(Stack::location),
        output: match stack {
            Some(stack) if crash.has_stack => stack.lines(),
            _ => first_errors(&without_dump(stderr)),
        },
        mode: FailureMode::Crash(crash),
    }
}

fn signature(crash: &Crash, stack: Option<&Stack<'_>>) -> FailureSignature {
    let Some(stack) = stack else {
        return match &crash.reason {
            Some(reason) => FailureSignature::CrashReason(reason.text().to_owned()),
            None => FailureSignature::Signal {
                signal: crash.signal,
                tool: crash.tool.clone(),
            },
        };
    };
    let from_reason = match &crash.reason {
        Some(Reason::Assertion { text, .. }) => Some(text.as_str()),
        // What follows a heading such as `LLVM ERROR:` may name things in the input.
        Some(Reason::Fatal(text)) => text.split(':').next(),
        Some(Reason::Runtime(_)) | None => None,
    };
    let from_stack = stack.distinction();
    let parts = Vec::from_iter(from_reason.into_iter().chain(from_stack.as_deref()));
    if parts.is_empty() {
        return FailureSignature::CrashPlace(stack.place());
    }
    FailureSignature::CrashWithin {
        place: stack.place(),
        distinction: parts.join(", "),
    }
}

/// The addresses of a stack that told nothing would only push the program's own words out.
fn without_dump(stderr: &str) -> Cow<'_, str> {
    pattern!(r"(?m)^( *#\d+ 0x[0-9a-f]+|PLEASE submit a bug|Stack dump:|0\.\tProgram arg).*")
        .replace_all(stderr, "")
}

/// A function's name without its arguments, which optimisers and targets spell differently.
pub fn bare_name(function: &str) -> String {
    let mut depth = 0usize;
    let mut outside_brackets = String::new();
    for character in function.replace("(anonymous namespace)::", "").chars() {
        if "(<[".contains(character) {
            depth += 1;
        } else if depth == 0 {
            outside_brackets.push(character);
        } else if ")>]".contains(character) {
            depth -= 1;
        }
    }
    let name = outside_brackets.trim().trim_end_matches(" const");
    let has_space_of_its_own = name.contains("operator") || name.contains(" const::");
    match name.rsplit_once(' ') {
        // A template's name starts with its return type.
        Some((_return_type, rest)) if !has_space_of_its_own => rest.to_owned(),
        _ => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_signature_has_no_arguments_or_clone_marks() {
        for (function, expected) in [
            (
                "(anonymous namespace)::Lower<int>::run(std::vector<int>&) const [clone .cold]",
                "Lower::run",
            ),
            ("mlir::Value build<int>(int)", "build"),
            ("Pass::operator bool() const", "Pass::operator bool"),
            ("Walk::operator->()", "Walk::operator->"),
        ] {
            assert_eq!(super::bare_name(function), expected);
        }
    }
}
