//! Reads a stack dump from a log, so that a crash can be blamed on a function. The binary is not at
//! hand, so only names and paths can tell which frames are the project's own code.

use nix::libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};

use crate::analysis::diagnose::crash;
use crate::model::problem::Problem;
use crate::model::record::{Exit, Frame};

const MOST_FRAMES: usize = 256;
/// The signal handler is looked for among this many of the innermost frames.
const HANDLER_DEPTH: usize = 8;
const CRASH_SIGNALS: [i32; 6] = [SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV];

/// Whether `line` is part of a crash report, or opens one.
pub fn is_part(line: &str) -> bool {
    // The first character rules out most lines much sooner than the pattern would.
    let first = line.trim_ascii_start().bytes().next();
    if !matches!(first, Some(b'#' | b'0'..=b'9' | b'S' | b'P' | b'q')) {
        return false;
    }
    // A frame in either form that `frames` reads, a numbered line of LLVM's context
    // (`0.<tab>Program arguments`), or a heading of LLVM's or QEMU's.
    let report_line = pattern!(
        r"(?-u)^(?: *#\d+ +0x[0-9a-f]{6}|\d+ +[!-~]+ +0x[0-9a-f]{8}|\d+\.\t|Stack dump|PLEASE submit a bug|qemu: uncaught target signal)"
    );
    report_line.is_match(line)
}

/// The crash that `text` reports, if any. `exit_code` is the one that lit printed for the test.
pub fn crash_in(text: &str, exit_code: Option<i32>) -> Option<Problem> {
    let frames = frames(text);
    let signal = signal_named_in(text)
        .or(exit_code.and_then(signal_of_exit_code))
        .filter(|signal| CRASH_SIGNALS.contains(signal));
    let is_crash = !frames.is_empty()
        || signal.is_some()
        || text.contains("Stack dump")
        || crash::reason(text).is_some();
    if !is_crash {
        return None;
    }
    let program = pattern!(r"Program arguments: (?:\S*/)?(\S+)").captures(text);
    let tool = program.as_ref().map(|program| &program[1]);
    let crash = crash::describe(tool, signal.map(Exit::Signal), &frames, text);
    Some(Problem::from(crash))
}

/// The number of the signal that QEMU, lit or a shell reports in `text`.
fn signal_named_in(text: &str) -> Option<i32> {
    let report = pattern!(
        r"uncaught target signal ([0-9]+)|exit status: -([0-9]+)|(Segmentation fault|Aborted|Bus error|Illegal instruction)(?: +\(core dumped\))?(?: {2}|\n)"
    );
    let (_, [signal]) = report.captures(text)?.extract();
    match signal {
        "Segmentation fault" => Some(SIGSEGV),
        "Aborted" => Some(SIGABRT),
        "Bus error" => Some(SIGBUS),
        "Illegal instruction" => Some(SIGILL),
        number => number.parse().ok(),
    }
}

/// lit gives a signal as a negative exit code, and bash as one above 128.
fn signal_of_exit_code(code: i32) -> Option<i32> {
    if code < 0 {
        code.checked_neg()
    } else {
        Some(code - 128)
    }
}

/// The frames of the first stack in `text`, from the one that crashed outwards.
fn frames(text: &str) -> Vec<Frame> {
    // `#3 0x55d0 ` with a symbolizer, and `3  module 0x000055d0 ` without one.
    let frame_start =
        pattern!(r"^(?: *#([0-9]+) +0x[0-9a-f]+ *(?:in )?|([0-9]+) +(\S+) +0x[0-9a-f]{8,} *)");
    let mut frames = Vec::new();
    for line in text.lines().filter(|line| is_part(line)) {
        let Some(start) = frame_start.captures(line) else {
            continue;
        };
        let number = start.get(1).or(start.get(2)).map(|number| number.as_str());
        // A sanitizer goes on to tell where the memory was allocated and freed.
        let starts_another_stack = number == Some("0") && !frames.is_empty();
        if starts_another_stack || frames.len() == MOST_FRAMES {
            break;
        }
        let module = start.get(3).map(|module| module.as_str());
        if let Some(frame) = parse_frame(line[start[0].len()..].trim(), module) {
            frames.push(frame);
        }
    }
    // Inside the signal handler there is only LLVM printing the stack.
    if let Some(handler) = frames
        .iter()
        .take(HANDLER_DEPTH)
        .rposition(is_signal_handler)
    {
        frames.drain(..=handler);
    }
    frames
}

fn is_signal_handler(frame: &Frame) -> bool {
    pattern!(r"SignalHandler|PrintStackTrace|CrashRecoverySignal|__restore_rt|_sigtramp")
        .is_match(&frame.function)
}

/// `text` is a symbol, and then `FILE:LINE:COLUMN`, `(MODULE+0xOFFSET)` or `+ OFFSET`.
fn parse_frame(text: &str, module: Option<&str>) -> Option<Frame> {
    let text = before(text, " (BuildId:");
    let (before_last_word, last_word) = text.rsplit_once(' ').unwrap_or(("", text));
    let module_offset = last_word
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'))
        .filter(|place| place.contains("+0x"));
    // `FILE:LINE`, with or without a column.
    let source = pattern!(r"^([^()]+\.[\w+]+):([0-9]+)(?::[0-9]+)?$").captures(last_word);
    let symbol = if module_offset.is_some() || source.is_some() {
        before_last_word
    } else {
        before(text, " + ")
    };

    let module = module_offset.or(module).map(file_name);
    let function = if symbol.is_empty() {
        // The offset stands in for the name, or else a library of the project's does.
        module
            .filter(|module| module.contains("+0x") || is_projects_library(module))?
            .to_owned()
    } else {
        addr2line::demangle_auto(symbol.into(), None).into_owned()
    };
    let file = source.as_ref().map(|source| source[1].to_owned());
    let line = source.and_then(|source| source[2].parse().ok());
    Some(Frame {
        is_own: is_own(&function, file.as_deref(), module),
        line: line.filter(|line| *line > 0),
        function,
        file,
    })
}

/// `text` up to `marker`, or all of it.
fn before<'a>(text: &'a str, marker: &str) -> &'a str {
    text.split_once(marker).map_or(text, |(start, _)| start)
}

fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Whether a frame is the project's own code, and not LLVM's, MLIR's or the runtime's.
fn is_own(function: &str, file: Option<&str>, module: Option<&str>) -> bool {
    let name = crash::bare_name(function);
    // Projects put their own code in `mlir::` too, so a path decides where there is one.
    let is_upstream = match file {
        Some(path) if path.contains('/') => is_upstream_path(path),
        _ => is_upstream_function(&name),
    };
    !is_upstream && !is_runtime_function(&name) && !module.is_some_and(is_upstream_library)
}

fn is_runtime_function(name: &str) -> bool {
    let runtime = pattern!(
        r"^(_|std::|llvm::|abort$|raise$|gsignal$|pthread_kill|(mem|str)[a-z]+$|free$|malloc$|operator )|\+0x"
    );
    runtime.is_match(name)
}

fn is_upstream_path(path: &str) -> bool {
    let upstream = pattern!(
        r"/(llvm|mlir|clang)/(lib|include/(llvm|mlir|clang))/|^/usr/(include|lib)/|/include/c\+\+/|/(compiler-rt|glibc[^/]*|sysdeps|nptl|csu)/|\.inc$"
    );
    upstream.is_match(path)
}

fn is_upstream_function(name: &str) -> bool {
    let upstream = pattern!(
        r"(?x)^(mlir::(detail|impl|affine|arith|func|linalg|memref|scf|tensor|vector|cf|LLVM)::
        | mlir::[A-Z] | mlir::\w+$ | (GreedyPatternRewriteDriver|Operation(Verifier|Legalizer|Printer|Parser)|Canonicalizer)::
        | performActions$ | processBuffer$ )"
    );
    upstream.is_match(name)
}

/// A project's own libraries can be named like MLIR's, but a wrong guess at those would blame upstream's.
fn is_projects_library(module: &str) -> bool {
    let is_systems =
        pattern!(r"^lib(MLIR|clang|gcc|system_|dyld|dl\.|rt\.|python)").is_match(module);
    module.starts_with("lib") && !is_systems && !is_upstream_library(module)
}

fn is_upstream_library(module: &str) -> bool {
    pattern!(r"^lib(c|m|stdc\+\+|c\+\+|pthread|LLVM\w*|MLIR)[.-]").is_match(module)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_without_symbols_is_blamed_on_the_projects_library() {
        let dump = "Stack dump:\n0  libLLVMSupport.so 0x00007f0000000010\n1  libpthread.so.0 0x00007f0000000020\n\
            2  libMLIRIR.so 0x00007f0000000030\n3  libAcmePasses.so 0x00007f0000000040\n\
            4  libMLIRPass.so 0x00007f0000000050 mlir::detail::OpToOpPassAdaptor::run() + 8\n";
        assert_eq!(crash_in(dump, None).unwrap().name, "libAcmePasses.so");
    }

    #[test]
    fn only_the_signal_of_a_fault_is_a_crash() {
        for (text, exit_code, is_crash) in [
            ("", Some(-11), true),
            ("", Some(134), true),
            ("", Some(137), false),
            ("", Some(1), false),
            ("line 1: 42 Segmentation fault (core dumped)\n", None, true),
            ("qemu: uncaught target signal 6 (Aborted)", None, true),
            ("exit status: -15", None, false),
        ] {
            assert_eq!(
                crash_in(text, exit_code).is_some(),
                is_crash,
                "{text} {exit_code:?}"
            );
        }
    }
}
