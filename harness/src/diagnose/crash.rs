//! Gives a crash its signature: the first frame in the compiler's own code.

use crate::finding::{Finding, Kind, Location};
use crate::record::{Exit, Frame, Step};
use crate::text::shorten;

const FRAMES_SHOWN: usize = 6;

pub fn explain(step: &Step, errors: &str) -> Finding {
    let signal = step.exit.unwrap_or(Exit::SUCCESS);
    let reason = pattern!(
        r"(?m)Assertion `.*' failed|^LLVM ERROR: .*|UNREACHABLE executed.*|^ +what\(\): .*|^terminate called.*|panicked at .*|ERROR: \w+Sanitizer: [\w-]+"
    );
    let reason = reason.find_iter(errors).last().map(|found| shorten(found.as_str().trim(), 200));
    let is_telling = |frame: &Frame| {
        !pattern!(r"^(lib\S+\+0x|_|raise|abort|gsignal|pthread_kill|llvm::(sys::|report_fatal|llvm_unreachable))")
            .is_match(&frame.function)
    };
    let first = step
        .frames
        .iter()
        .position(|frame| frame.is_own && frame.function != "main")
        .or_else(|| step.frames.iter().position(is_telling));
    let frame = first.map(|index| &step.frames[index]);

    let mut message = format!("`{}` crashed with {signal}", step.tool);
    // An offset tells one crash from another, but differs between targets, so the message goes without.
    let outward = step.frames.iter().skip(first.unwrap_or(usize::MAX));
    message += &match outward.enumerate().find(|(_, frame)| !frame.function.contains("+0x")) {
        Some((0, named)) => format!(" in {}", bare_name(&named.function)),
        Some((_, caller)) => format!(" in a function without a symbol, called from {}", bare_name(&caller.function)),
        None => String::new(),
    };
    message.extend(reason.as_ref().map(|reason| format!(": {reason}")));
    let shown = step.frames.iter().skip(first.unwrap_or(0).saturating_sub(2)).take(FRAMES_SHOWN);
    let line = |frame: &Frame| {
        let place =
            frame.file.as_ref().zip(frame.line).map_or(String::new(), |(file, line)| format!("  {file}:{line}"));
        shorten(&bare_name(&frame.function), 120) + &place
    };
    Finding {
        signature: Some(
            frame
                .map(|frame| bare_name(&frame.function))
                .or(reason)
                .unwrap_or_else(|| format!("{signal} in {}", step.tool)),
        ),
        location: frame
            .filter(|frame| frame.is_own)
            .and_then(|frame| Some(Location { file: frame.file.clone()?, line: frame.line? })),
        output: if step.frames.is_empty() { super::first_errors(errors) } else { shown.map(line).collect() },
        ..Finding::new(Kind::Crash, Vec::new(), message)
    }
}

/// A function's name without its arguments, which optimisers and targets spell differently.
fn bare_name(function: &str) -> String {
    let mut depth = 0usize;
    let outside = |c: &char| {
        let was = depth;
        depth = (depth + usize::from("(<[".contains(*c))).saturating_sub(usize::from(")>]".contains(*c)));
        was == 0 && depth == 0
    };
    let name: String = function.replace("(anonymous namespace)::", "").chars().filter(outside).collect();
    name.trim().trim_end_matches(" const").to_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_signature_has_no_arguments_or_clone_marks() {
        assert_eq!(
            super::bare_name("(anonymous namespace)::Lower<int>::run(std::vector<int>&) const [clone .cold]"),
            "Lower::run"
        );
    }
}
