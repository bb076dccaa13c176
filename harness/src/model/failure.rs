//! How a case failed on one target, as read from its exit status and from what it printed.

use std::fmt;
use std::time::Duration;

use crate::model::kind::Kind;
use crate::model::location::Location;
use crate::model::record::{Exit, Expects};

#[derive(Clone, Debug)]
pub struct Failure {
    pub mode: FailureMode,
    /// `None` where an exit status or the clock is all there is to go by.
    pub signature: Option<FailureSignature>,
    /// The line of the input, the test or the compiler at which it happened.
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
    /// What the program printed as it went down, such as a failed assertion.
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CrashedIn {
    Function(String),
    /// The function has no symbol, and this one called it.
    CalleeOf(String),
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

    pub fn kind(&self) -> Kind {
        match self.mode {
            FailureMode::Crash(_) | FailureMode::Panic { .. } => Kind::Crash,
            FailureMode::Diagnostic(_)
            | FailureMode::ToolFailed { .. }
            | FailureMode::PipelineCommandFailed { .. } => Kind::Diagnostic,
            FailureMode::FailedCheck { .. }
            | FailureMode::ToolDidNotFail { .. }
            | FailureMode::TestCommandFailed { .. }
            | FailureMode::UnexpectedPass => Kind::Check,
            FailureMode::Timeout { .. } => Kind::Timeout,
        }
    }
}
