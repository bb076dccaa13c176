//! Gives a crash its signature: the first frame in the compiler's own code.

use crate::base::text::shorten;
use crate::model::finding::Finding;
use crate::model::kind::Kind;
use crate::model::location::Location;
use crate::model::record::{Exit, Frame, Step};

const FRAMES_SHOWN: usize = 6;

pub fn explain(step: &Step, errors: &str) -> Finding {
    of_panic(step, errors)
        .unwrap_or_else(|| describe(Some(&step.tool), step.exit, &step.frames, errors))
}

/// Where a Rust program first panicked, and with what words, if that is how it ended.
pub fn panic_in(exit: Option<Exit>, errors: &str) -> Option<(Location, &str)> {
    let is_panic = matches!(
        exit,
        Some(Exit::Code(101) | Exit::Signal(nix::libc::SIGABRT))
    );
    let found = is_panic.then(|| {
        pattern!(r"(?m)^thread '.*'(?: \(\d+\))? panicked at (.+):(\d+):\d+:\n(.*)")
            .captures(errors)
    })??;
    let [file, line, words] = found.extract().1;
    Some((
        Location {
            file: file.to_owned(),
            line: line.parse().ok()?,
        },
        words,
    ))
}

fn of_panic(step: &Step, errors: &str) -> Option<Finding> {
    let (Location { file, line }, words) = panic_in(step.exit, errors)?;
    let own = step
        .frames
        .first()
        .filter(|frame| frame.is_own)
        .and_then(|frame| frame.file.clone());
    // A crate from a registry lies somewhere else on every machine.
    let place = format!(
        "{}:{line}",
        pattern!(r"^/.*/registry/src/[^/]+/").replace(own.as_ref().unwrap_or(&file), "")
    );
    Some(Finding {
        name: Some(place.clone()),
        location: own.map(|file| Location { file, line }),
        signature: Some(place.clone()),
        ..Finding::new(
            Kind::Crash,
            Vec::new(),
            format!(
                "`{}` panicked at {place}: {}",
                step.tool,
                shorten(words, 200)
            ),
        )
    })
}

/// What the program or its runtime said as it went down.
pub fn reason(errors: &str) -> Option<String> {
    let reason = pattern!(
        r"(?m)Assertion `.*' failed|Assertion failed: .*|^LLVM ERROR: .*|UNREACHABLE executed.*|^ +what\(\): .*|^terminate called.*|panicked at .*|ERROR: [A-Za-z]+Sanitizer: [\w-]+"
    );
    reason
        .find_iter(errors)
        .last()
        .map(|found| shorten(found.as_str().trim(), 200))
}

/// A log need not say which `tool` it was, or how it ended.
pub fn describe(
    tool: Option<&str>,
    signal: Option<Exit>,
    frames: &[Frame],
    errors: &str,
) -> Finding {
    let reason = reason(errors);
    let is_telling = |frame: &Frame| {
        !pattern!(r"^(lib\S+\+0x|_|raise|abort|gsignal|pthread_kill|llvm::(sys::|report_fatal|llvm_unreachable))")
            .is_match(&frame.function)
    };
    let first = frames
        .iter()
        .position(|frame| frame.is_own && frame.function != "main")
        .or_else(|| frames.iter().position(is_telling));
    let frame = first.map(|index| &frames[index]);

    let mut message = tool.map_or("a tool crashed".to_owned(), |tool| {
        format!("`{tool}` crashed")
    });
    message.extend(signal.map(|signal| format!(" with {signal}")));
    // An offset tells one crash from another, but differs between targets, so the message goes without.
    let outward = frames.iter().skip(first.unwrap_or(usize::MAX));
    message += &match outward
        .enumerate()
        .find(|(_, frame)| !frame.function.contains("+0x"))
    {
        Some((0, named)) => format!(" in {}", bare_name(&named.function)),
        Some((_, caller)) => format!(
            " in a function without a symbol, called from {}",
            bare_name(&caller.function)
        ),
        None => String::new(),
    };
    message.extend(reason.as_ref().map(|reason| format!(": {reason}")));
    let shown = frames
        .iter()
        .skip(first.unwrap_or(0).saturating_sub(2))
        .take(FRAMES_SHOWN);
    let line = |frame: &Frame| {
        let place = frame
            .file
            .as_ref()
            .zip(frame.line)
            .map_or(String::new(), |(file, line)| format!("  {file}:{line}"));
        shorten(&bare_name(&frame.function), 120) + &place
    };
    let bare_signal = || match (
        signal.map_or("a crash".to_owned(), |signal| signal.to_string()),
        tool,
    ) {
        (signal, Some(tool)) => format!("{signal} in {tool}"),
        (signal, None) => signal,
    };
    let signature = frame
        .map(|frame| bare_name(&frame.function))
        .or(reason)
        .unwrap_or_else(bare_signal);
    Finding {
        name: Some(signature.clone()),
        signature: Some(signature),
        location: frame.filter(|frame| frame.is_own).and_then(|frame| {
            Some(Location {
                file: frame.file.clone()?,
                line: frame.line?,
            })
        }),
        output: if frames.is_empty() {
            super::first_errors(errors)
        } else {
            shown.map(line).collect()
        },
        ..Finding::new(Kind::Crash, Vec::new(), message)
    }
}

/// A function's name without its arguments, which optimisers and targets spell differently.
pub fn bare_name(function: &str) -> String {
    let mut depth = 0usize;
    let outside = |c: &char| {
        let was = depth;
        depth = (depth + usize::from("(<[".contains(*c)))
            .saturating_sub(usize::from(")>]".contains(*c)));
        was == 0 && depth == 0
    };
    let name: String = function
        .replace("(anonymous namespace)::", "")
        .chars()
        .filter(outside)
        .collect();
    let name = name.trim().trim_end_matches(" const");
    // A template's name starts with its return type.
    name.rsplit_once(' ')
        .filter(|_| !name.contains("operator") && !name.contains(" const::"))
        .map_or(name, |(_, name)| name)
        .to_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_signature_has_no_arguments_or_clone_marks() {
        assert_eq!(
            super::bare_name(
                "(anonymous namespace)::Lower<int>::run(std::vector<int>&) const [clone .cold]"
            ),
            "Lower::run"
        );
    }
}
