//! Reads a crash's stack: which frame is to blame, and what a reader is shown of it.

use super::crash::bare_name;
use crate::base::text::shorten;
use crate::model::failure::CrashedIn;
use crate::model::location::Location;
use crate::model::record::Frame;

const FRAMES_SHOWN: usize = 6;
/// How many of the frames shown may be callees of the frame that is blamed.
const INNER_FRAMES_SHOWN: usize = 2;
/// The end of the signal handler is looked for among this many frames.
const DEEPEST_HANDLER: usize = 5;
const LONGEST_FUNCTION_NAME: usize = 120;

/// A stack that shows where a program crashed.
pub struct Stack<'a> {
    /// Innermost first.
    frames: &'a [Frame],
    /// The innermost frame that is not just reporting the crash.
    fault: usize,
    /// The innermost frame of the project's own code if it has a name, or else the fault.
    blamed: usize,
}

impl<'a> Stack<'a> {
    /// `None` if no frame tells anything. LLVM 16 cannot unwind through a signal on s390x, so its
    /// whole stack there is `PrintStackTrace`.
    pub fn of(frames: &'a [Frame]) -> Option<Self> {
        let frames = &frames[handler_depth(frames)..];
        let fault = frames.iter().position(|frame| !is_runtime(frame))?;
        // LLVM may be linked into the tool, so only a line proves that a caller of the pass manager
        // is the project's. A frame without a name may be `main`, which is on every stack.
        let passes = frames.iter().position(runs_every_pass);
        let own = (0..frames.len())
            .filter(|&index| {
                passes.is_none_or(|passes| index < passes) || frames[index].line.is_some()
            })
            .find(|&index| is_own_besides_main(&frames[index]))
            .filter(|&index| has_name(&frames[index]));
        Some(Self {
            frames,
            fault,
            blamed: own.unwrap_or(fault),
        })
    }

    /// The blamed function, or its offset.
    pub fn place(&self) -> String {
        bare_name(&self.frames[self.blamed].function)
    }

    /// What else tells this crash from others in the same place.
    pub fn distinction(&self) -> Option<String> {
        let blamed = &self.frames[self.blamed];
        let telling = if !blamed.is_own {
            // A library was misused by the nearest code of a stripped tool.
            let callers = self.frames[self.blamed..].iter();
            callers
                .take_while(|frame| !runs_every_pass(frame))
                .find(|frame| is_own_besides_main(frame))?
        } else if self.frames[..self.blamed].iter().any(runs_every_pass) {
            // The project's code only started the passes.
            &self.frames[self.fault]
        } else {
            // Generated code is shared by many callers, and the mistake is usually theirs.
            let caller = self.innermost_in_sources();
            &self.frames[caller.filter(|index| *index > self.blamed)?]
        };
        Some(bare_name(&telling.function))
    }

    pub fn crashed_in(&self) -> CrashedIn {
        let outward = &self.frames[self.blamed..];
        match outward.iter().position(has_name) {
            Some(0) => CrashedIn::Function(self.place()),
            Some(depth) if !runs_every_pass(&outward[depth]) && !is_runtime(&outward[depth]) => {
                CrashedIn::CalleeOf(bare_name(&outward[depth].function))
            }
            _ => CrashedIn::Offset(self.place()),
        }
    }

    /// The blamed line, if it is the project's.
    pub fn location(&self) -> Option<Location> {
        let blamed = &self.frames[self.blamed];
        location_of(blamed).filter(|_| blamed.is_own)
    }

    /// The line of the project's sources that called the blamed frame, if that is generated.
    pub fn caller_of_generated_code(&self) -> Option<Location> {
        if !self.location()?.is_generated() {
            return None;
        }
        // `main` is on every stack, so it counts only as the direct caller.
        let index = self.innermost_in_sources().unwrap_or(self.blamed + 1);
        let caller = self.frames.get(index).filter(|frame| frame.is_own)?;
        location_of(caller).filter(|location| !location.is_generated())
    }

    /// The functions from the fault to the innermost one in the project's sources.
    pub fn functions(&self) -> Vec<String> {
        let last = self.innermost_in_sources().unwrap_or(self.blamed);
        let frames = &self.frames[self.fault.min(last)..=last];
        Vec::from_iter(frames.iter().map(|frame| bare_name(&frame.function)))
    }

    fn innermost_in_sources(&self) -> Option<usize> {
        if !self.frames[self.blamed].is_own {
            return None;
        }
        (self.blamed..self.frames.len()).find(|&index| {
            let frame = &self.frames[index];
            is_own_besides_main(frame)
                && !location_of(frame).is_some_and(|location| location.is_generated())
        })
    }

    pub fn has_one_frame(&self) -> bool {
        self.frames
            .iter()
            .filter(|frame| !is_runtime(frame))
            .count()
            == 1
    }

    pub fn lines(&self) -> Vec<String> {
        let shown = &self.frames[self.blamed.saturating_sub(INNER_FRAMES_SHOWN)..];
        shown.iter().take(FRAMES_SHOWN).map(frame_line).collect()
    }
}

/// How many of the innermost frames are LLVM's signal handler, where that has no symbols to be
/// known by.
fn handler_depth(frames: &[Frame]) -> usize {
    let is_in = |frame: &Frame, start| frame.function.starts_with(start);
    // The handler returns into a stub of the C library's or the kernel's. So does `main`.
    let inner = frames.iter().take(DEEPEST_HANDLER);
    let stub = inner
        .take_while(|frame| !has_name(frame) || is_in(frame, "llvm::sys::"))
        .position(|frame| is_in(frame, "libc.so") || is_in(frame, "linux-vdso"));
    if let Some(stub) = stub
        && let Some(next) = frames[stub..]
            .iter()
            .find(|frame| !is_runtime(frame) || is_in(frame, "__libc_start"))
        && !is_runtime(next)
    {
        return stub;
    }
    // On s390x the stub is not on the stack.
    match frames {
        [first, second, ..] if is_in(first, "llvm::sys::Print") && is_in(second, "libLLVM") => 2,
        _ => 0,
    }
}

fn is_own_besides_main(frame: &Frame) -> bool {
    frame.is_own && frame.function != "main"
}

/// Without a symbol, a frame is `MODULE+0xOFFSET`, which differs between targets.
fn has_name(frame: &Frame) -> bool {
    !frame.function.contains("+0x")
}

/// The C and C++ runtimes, and what LLVM calls to report a crash.
fn is_runtime(frame: &Frame) -> bool {
    let runtime = pattern!(concat!(
        r"^((lib(c|m|stdc\+\+|c\+\+|c\+\+abi|gcc_s|pthread)|ld|ld64|linux-vdso\d*)[.-]\S*\+0x|_",
        r"|(raise|abort|gsignal|pthread_kill|c?free|[mc]alloc|realloc)\b",
        r"|std::terminate|llvm::(sys::|report_fatal|llvm_unreachable))",
    ));
    let is_in_sources = frame.is_own && frame.line.is_some();
    runtime.is_match(&frame.function) && !is_in_sources
}

/// A pass manager is on the stack of every crash in a pass, so it is the cause of none.
fn runs_every_pass(frame: &Frame) -> bool {
    pattern!(r"^(mlir|llvm)::.*(PassAdaptor|PassManager|PassModel)\w*::run")
        .is_match(&bare_name(&frame.function))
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
