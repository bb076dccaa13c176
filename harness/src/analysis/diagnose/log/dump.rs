//! Reads a stack dump from a log. The binary is elsewhere, so names and paths must tell whose a frame is.

use crate::analysis::diagnose::crash;
use crate::model::problem::Problem;
use crate::model::record::{Exit, Frame};

const MOST_FRAMES: usize = 256;

/// Whether `line` is part of a crash report, or opens one.
pub fn is_part(line: &str) -> bool {
    let could_be = matches!(
        line.trim_ascii_start().as_bytes(),
        [b'#' | b'0'..=b'9' | b'S' | b'P' | b'q', ..]
    );
    could_be && pattern!(
        r"(?-u)^(?: *#\d+ +0x[0-9a-f]{6}|\d+ +[!-~]+ +0x[0-9a-f]{8}|\d+\.\t|Stack dump|PLEASE submit a bug|qemu: uncaught target signal)"
    )
    .is_match(line)
}

/// The crash that `text` reports. lit gives a signal as a negative `exit_code`, and bash as one above 128.
pub fn crash_in(text: &str, exit_code: Option<i32>) -> Option<Problem> {
    let frames = frames(text);
    let died = pattern!(
        r"uncaught target signal ([0-9]+)|exit status: -([0-9]+)|(Segmentation fault|Aborted|Bus error|Illegal instruction)(?: +\(core dumped\))?(?: {2}|\n)"
    );
    let told = died.captures(text).and_then(|found| {
        match found.iter().skip(1).flatten().next()?.as_str() {
            "Segmentation fault" => Some(11),
            "Aborted" => Some(6),
            "Bus error" => Some(7),
            "Illegal instruction" => Some(4),
            number => number.parse().ok(),
        }
    });
    let from_status = exit_code.and_then(|code| {
        if code < 0 {
            code.checked_neg()
        } else {
            code.checked_sub(128)
        }
    });
    let signal = told
        .or(from_status)
        .filter(|signal| [4, 5, 6, 7, 8, 11].contains(signal));
    if frames.is_empty()
        && signal.is_none()
        && !text.contains("Stack dump")
        && crash::reason(text).is_none()
    {
        return None;
    }
    let program = pattern!(r"Program arguments: (?:\S*/)?(\S+)").captures(text);
    let tool = program.as_ref().map(|program| &program[1]);
    Some(Problem::from(crash::describe(
        tool,
        signal.map(Exit::Signal),
        &frames,
        text,
    )))
}

fn frames(text: &str) -> Vec<Frame> {
    let numbered =
        pattern!(r"^(?: *#([0-9]+) +0x[0-9a-f]+ *(?:in )?|([0-9]+) +(\S+) +0x[0-9a-f]{8,} *)");
    let mut frames = Vec::new();
    for line in text.lines().filter(|line| is_part(line)) {
        let Some(start) = numbered.captures(line) else {
            continue;
        };
        // A sanitizer goes on to tell where the memory was allocated and freed.
        let is_another_stack = !frames.is_empty()
            && start
                .get(1)
                .or(start.get(2))
                .is_some_and(|number| number.as_str() == "0");
        if is_another_stack || frames.len() == MOST_FRAMES {
            break;
        }
        frames.extend(frame(
            line[start[0].len()..].trim(),
            start.get(3).map(|module| module.as_str()),
        ));
    }
    // Above the signal handler there is only LLVM printing the stack.
    let is_handler = |frame: &Frame| {
        pattern!(r"SignalHandler|PrintStackTrace|CrashRecoverySignal|__restore_rt|_sigtramp")
            .is_match(&frame.function)
    };
    frames.drain(
        ..frames
            .iter()
            .take(8)
            .rposition(is_handler)
            .map_or(0, |handler| handler + 1),
    );
    frames
}

/// `text` is a function, then a place in a source file or an offset into a module.
fn frame(text: &str, module: Option<&str>) -> Option<Frame> {
    let text = text.split(" (BuildId:").next().unwrap_or(text);
    let (before, last) = text.rsplit_once(' ').unwrap_or(("", text));
    let in_module = last
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'))
        .filter(|place| place.contains("+0x"));
    let in_file = pattern!(r"^([^()]+\.[\w+]+):([0-9]+)(?::[0-9]+)?$").captures(last);
    let function = if in_module.is_some() || in_file.is_some() {
        before
    } else {
        text.split(" + ").next().unwrap_or(text)
    };
    let module = in_module
        .or(module)
        .map(|path| path.rsplit('/').next().unwrap_or(path));
    let function = match function {
        "" => module.filter(|module| module.contains("+0x"))?.to_owned(),
        name => addr2line::demangle_auto(name.into(), None).into_owned(),
    };
    let file = in_file.as_ref().map(|place| place[1].to_owned());
    Some(Frame {
        is_own: is_own(&function, file.as_deref(), module),
        line: in_file
            .and_then(|place| place[2].parse().ok())
            .filter(|line| *line > 0),
        function,
        file,
    })
}

fn is_own(function: &str, file: Option<&str>, module: Option<&str>) -> bool {
    let name = crash::bare_name(function);
    let is_runtime = pattern!(
        r"^(_|std::|llvm::|abort$|raise$|gsignal$|pthread_kill|(mem|str)[a-z]+$|free$|malloc$|operator )|\+0x"
    )
    .is_match(&name);
    // Projects put their own code in `mlir::` too, so a path decides where there is one.
    let is_upstream = match file.filter(|file| file.contains('/')) {
        Some(path) => pattern!(r"/(llvm|mlir|clang)/(lib|include/(llvm|mlir|clang))/|^/usr/(include|lib)/|/include/c\+\+/|/(compiler-rt|glibc[^/]*|sysdeps|nptl|csu)/|\.inc$").is_match(path),
        None => pattern!(
            r"(?x)^(mlir::(detail|impl|affine|arith|func|linalg|memref|scf|tensor|vector|cf|LLVM)::
            | mlir::[A-Z] | mlir::\w+$ | (GreedyPatternRewriteDriver|Operation(Verifier|Legalizer|Printer|Parser)|Canonicalizer)::
            | performActions$ | processBuffer$ )"
        )
        .is_match(&name),
    };
    !is_runtime
        && !is_upstream
        && !module.is_some_and(|module| {
            pattern!(r"^lib(c|m|stdc\+\+|c\+\+|pthread|LLVM\w*|MLIR)[.-]").is_match(module)
        })
}
