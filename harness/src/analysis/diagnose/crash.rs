//! Finds where a tool crashed: the first frame in the compiler's own code, or the place of a panic.
//!
//! That place is the failure's signature, by which crashes in different cases and on different
//! targets are recognised as one bug. So it must not hold addresses or a machine's own paths.

use nix::libc::SIGABRT;

use super::first_errors;
use crate::base::text::shorten;
use crate::model::failure::{Crash, CrashedIn, Failure, FailureMode, FailureSignature};
use crate::model::location::Location;
use crate::model::record::{Exit, Frame, Step};

const FRAMES_SHOWN: usize = 6;
/// How many of the frames shown may be callees of the frame that is blamed.
const INNER_FRAMES_SHOWN: usize = 2;
const RUST_PANIC_STATUS: i32 = 101;
/// The length to which a panic's text, or the reason for a crash, is cut.
const LONGEST_TEXT: usize = 200;
const LONGEST_FUNCTION_NAME: usize = 120;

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

/// What the program or its runtime printed as it went down.
pub fn reason(stderr: &str) -> Option<String> {
    let reason = pattern!(
        r"(?m)Assertion `.*' failed|Assertion failed: .*|^LLVM ERROR: .*|UNREACHABLE executed.*|^ +what\(\): .*|^terminate called.*|panicked at .*|ERROR: [A-Za-z]+Sanitizer: [\w-]+"
    );
    let last = reason.find_iter(stderr).last()?;
    Some(shorten(last.as_str().trim(), LONGEST_TEXT))
}

/// The failure for a crash with these `frames`, innermost first. `tool` and `signal` are optional
/// because a log need not name them.
pub fn describe(
    tool: Option<&str>,
    signal: Option<Exit>,
    frames: &[Frame],
    stderr: &str,
) -> Failure {
    let blamed_index = blamed_frame(frames);
    let blamed = blamed_index.map(|index| &frames[index]);
    let crash = Crash {
        tool: tool.map(str::to_owned),
        signal,

        function: blamed_index.and_then(|index| nearest_named(&frames[index..])),
        reason: reason(stderr),
    };
    let signature = match (blamed, &crash.reason) {
        (Some(frame), _) => FailureSignature::CrashPlace(bare_name(&frame.function)),
        (None, Some(reason)) => FailureSignature::CrashReason(reason.clone()),
        (None, None) => FailureSignature::Signal {
            signal,
            tool: crash.tool.clone(),
        },
    };
    let output = if frames.is_empty() {
        first_errors(stderr)
    } else {
        let first_shown = blamed_index.unwrap_or(0).saturating_sub(INNER_FRAMES_SHOWN);
        frames[first_shown..]
            .iter()
            .take(FRAMES_SHOWN)
            .map(frame_line)
            .collect()
    };
    Failure {
        mode: FailureMode::Crash(crash),
        signature: Some(signature),
        location: blamed.filter(|frame| frame.is_own).and_then(location_of),
        output,
    }
}

/// The innermost frame of the compiler's own code, or else the innermost that is not just reporting
/// the crash.
fn blamed_frame(frames: &[Frame]) -> Option<usize> {
    let runtime = pattern!(
        r"^(lib\S+\+0x|_|raise|abort|gsignal|pthread_kill|llvm::(sys::|report_fatal|llvm_unreachable))"
    );
    let own = frames
        .iter()
        .position(|frame| frame.is_own && frame.function != "main");
    own.or_else(|| {
        frames
            .iter()
            .position(|frame| !runtime.is_match(&frame.function))
    })
}

/// The first of the `outward` frames that has a symbol. Any other is only an offset, which differs
/// between targets and tells the reader nothing.
fn nearest_named(outward: &[Frame]) -> Option<CrashedIn> {
    let depth = outward
        .iter()
        .position(|frame| !frame.function.contains("+0x"))?;
    let name = bare_name(&outward[depth].function);
    Some(if depth == 0 {
        CrashedIn::Function(name)
    } else {
        CrashedIn::CalleeOf(name)
    })
}

fn location_of(frame: &Frame) -> Option<Location> {
    Some(Location {
        file: frame.file.clone()?,
        line: frame.line?,
    })
}

fn frame_line(frame: &Frame) -> String {
    let function = shorten(&bare_name(&frame.function), LONGEST_FUNCTION_NAME);
    match location_of(frame) {
        Some(location) => format!("{function}  {location}"),
        None => function,
    }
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
