//! How a case failed on one target, as read from its exit status and from what it printed.

use std::fmt;
use std::time::Duration;

use nix::libc::{SIGBUS, SIGSEGV};

use crate::model::kind::Kind;
use crate::model::location::Location;
use crate::model::record::{Exit, Expects};

#[derive(Clone, Debug)]
pub struct Failure {
    pub mode: FailureMode,
    /// `None` where an exit status or the clock is all there is to go by.
    pub signature: Option<FailureSignature>,
    /// The line of the input, the test or the compiler at which it happened. For a crash, it may
    /// be in a generated file.
    pub location: Option<Location>,
    /// A crash's frames, or the lines of standard error that are worth showing.
    pub output: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FailureMode {
    Crash(Crash),
    /// A Rust program panicked. `place` is `FILE:LINE`, the same on every machine.
    Panic {
        tool: String,
        place: String,
        text: String,
    },
    /// A tool printed `FILE:LINE: error: TEXT`.
    Diagnostic(Diagnostic),
    /// A FileCheck directive did not hold. `text` is FileCheck's own.
    FailedCheck {
        text: String,
        prefix: String,
    },
    /// FileCheck could not use a directive, as when its variable is undefined.
    InvalidCheck {
        text: String,
    },
    /// A tool failed, and named no line.
    ToolFailed {
        tool: String,
        exit: Exit,
    },
    /// A tool under `not` or `not --crash` did not end that way.
    ToolDidNotFail {
        tool: String,
        expected: Expects,
        exit: Exit,
    },
    /// A command that is no tool under test failed in a pipeline: a shell command from the
    /// configuration, which runs on each input file.
    PipelineCommandFailed {
        command: String,
        exit: Exit,
    },
    /// The same in a test, where such a command is what checks the output.
    TestCommandFailed {
        command: String,
        exit: Exit,
    },
    /// The test is marked XFAIL, and passed.
    UnexpectedPass,
    /// `tool` is `None` if only the script itself was still running.
    Timeout {
        tool: Option<String>,
        limit: Duration,
    },
}

/// A crash of a tool. One that is read from a log may lack the tool and the signal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Crash {
    pub tool: Option<String>,
    pub signal: Option<Exit>,
    /// The innermost function of the compiler's own code.
    pub function: Option<CrashedIn>,
    pub reason: Option<Reason>,
    /// False if it left none, or only the frame that an assertion names.
    pub has_stack: bool,
    /// The functions from the fault outward, up to the innermost one in the project's sources.
    pub functions: Vec<String>,
    /// If it crashed in generated code: the line of the sources that called it.
    pub called_from: Option<Location>,
}

impl Crash {
    /// One bad pointer is SIGSEGV on one architecture and SIGBUS on another.
    pub fn is_bad_access(&self) -> bool {
        matches!(self.signal, Some(Exit::Signal(SIGSEGV | SIGBUS)))
    }

    pub fn assertion_line(&self) -> Option<&Location> {
        match &self.reason {
            Some(Reason::Assertion { printed_at, .. }) => printed_at.as_ref(),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CrashedIn {
    Function(String),
    /// The function has no symbol, and this one called it.
    CalleeOf(String),
    /// `MODULE+0xOFFSET`. Neither the function nor a telling caller has a symbol.
    Offset(String),
}

/// What a program printed as it went down.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    Assertion {
        text: String,
        /// The line that it names, which may be a library's.
        printed_at: Option<Location>,
    },
    /// Such as `LLVM ERROR: …` or an uncaught exception. Its text may depend on the input.
    Fatal(String),
    /// Such as glibc's `realloc(): invalid old size`. One bug can trip several such checks.
    Runtime(String),
}

impl Reason {
    pub fn text(&self) -> &str {
        match self {
            Self::Assertion { text, .. } | Self::Fatal(text) | Self::Runtime(text) => text,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub text: Clipped,
    /// The op that it is about.
    pub op: Option<String>,
    /// MLIR's verifier refused an op, so the bug is in whatever made that op.
    pub is_from_verifier: bool,
}

/// The start of a text that may be too long to keep.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Clipped {
    pub start: String,
    pub has_more: bool,
}

impl Clipped {
    pub fn new(text: &str, most_characters: usize) -> Self {
        let start: String = text.chars().take(most_characters).collect();
        Self {
            has_more: start.len() < text.len(),
            start,
        }
    }
}

impl fmt::Display for Clipped {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ellipsis = if self.has_more { "…" } else { "" };
        write!(formatter, "{}{ellipsis}", self.start)
    }
}

/// What failures with one cause have in common, whatever the input and the target.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FailureSignature {
    /// The function, or the file and line, at which a tool crashed.
    CrashPlace(String),
    /// One of several crashes that a place may have, with what tells it from the others.
    CrashWithin {
        place: String,
        distinction: String,
    },
    /// For a crash without a stack.
    CrashReason(String),
    /// For a crash that left nothing else.
    Signal {
        signal: Option<Exit>,
        tool: Option<String>,
    },
    /// A diagnostic without its numbers and types, which vary from input to input.
    DiagnosticPattern(String),
    CheckDirective(Location),
}

impl Failure {
    pub fn new(mode: FailureMode) -> Self {
        Self {
            mode,
            signature: None,
            location: None,
            output: Vec::new(),
        }
    }

    pub fn crash(&self) -> Option<&Crash> {
        match &self.mode {
            FailureMode::Crash(crash) => Some(crash),
            _ => None,
        }
    }

    pub fn kind(&self) -> Kind {
        match self.mode {
            FailureMode::Crash(_) | FailureMode::Panic { .. } => Kind::Crash,
            FailureMode::Diagnostic(_)
            | FailureMode::ToolFailed { .. }
            | FailureMode::PipelineCommandFailed { .. } => Kind::Diagnostic,
            FailureMode::FailedCheck { .. }
            | FailureMode::InvalidCheck { .. }
            | FailureMode::ToolDidNotFail { .. }
            | FailureMode::TestCommandFailed { .. }
            | FailureMode::UnexpectedPass => Kind::Check,
            FailureMode::Timeout { .. } => Kind::Timeout,
        }
    }
}
