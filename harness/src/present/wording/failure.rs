//! The words for how a case failed on one target.

use std::fmt;

use crate::base::text::shorten;
use crate::model::failure::{Crash, CrashedIn, Failure, FailureMode, FailureSignature};
use crate::model::problem::Problem;
use crate::model::record::Expects;

const LONGEST_NAME: usize = 80;

impl fmt::Display for FailureMode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Crash(crash) => write!(out, "{crash}"),
            Self::Panic { tool, place, text } => {
                write!(out, "`{tool}` panicked at {place}: {text}")
            }
            Self::Diagnostic(diagnostic) => write!(out, "{}", diagnostic.text),
            Self::FailedCheck { text, .. } | Self::InvalidCheck { text } => write!(out, "{text}"),
            Self::ToolFailed {
                tool: command,
                exit,
            }
            | Self::PipelineCommandFailed { command, exit }
            | Self::TestCommandFailed { command, exit } => {
                write!(out, "`{command}` failed with {exit}")
            }
            Self::ToolDidNotFail {
                tool,
                expected,
                exit,
            } => {
                let verb = if *expected == Expects::Crash {
                    "crash"
                } else {
                    "fail"
                };
                write!(out, "`{tool}` should {verb}, and ended with {exit}")
            }
            Self::UnexpectedPass => write!(out, "the test is marked XFAIL, and passed"),
            Self::Timeout { tool, limit } => {
                match tool {
                    Some(tool) => write!(out, "`{tool}`")?,
                    None => write!(out, "the script")?,
                }
                write!(out, " was still running after {} s", limit.as_secs_f64())
            }
        }
    }
}

impl fmt::Display for Crash {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.tool {
            Some(tool) => write!(out, "`{tool}` crashed")?,
            None => write!(out, "a tool crashed")?,
        }
        if let Some(signal) = self.signal {
            write!(out, " with {signal}")?;
        }
        match &self.function {
            Some(CrashedIn::Function(function)) => write!(out, " in {function}")?,
            Some(CrashedIn::CalleeOf(caller)) => {
                write!(out, " in a function without a symbol, called from {caller}")?
            }
            Some(CrashedIn::Offset(offset)) => write!(out, " at {offset}, which has no symbol")?,
            None => {}
        }
        if let Some(caller) = &self.called_from {
            write!(out, " (generated code, called from {caller})")?;
        }
        if let Some(reason) = &self.reason {
            write!(out, ": {}", reason.text())?;
        }
        Ok(())
    }
}

/// A signature is the part of a failure by which test cases with one cause are grouped.
impl fmt::Display for FailureSignature {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CrashPlace(text)
            | Self::CrashWithin { place: text, .. }
            | Self::CrashReason(text)
            | Self::DiagnosticPattern(text) => {
                write!(out, "{text}")
            }
            Self::CheckDirective(location) => write!(out, "{location}"),
            Self::Signal { signal, tool } => {
                match signal {
                    Some(signal) => write!(out, "{signal}")?,
                    None => write!(out, "a crash")?,
                }
                match tool {
                    Some(tool) => write!(out, " in {tool}"),
                    None => Ok(()),
                }
            }
        }
    }
}

/// A short name: a diagnostic's op, or else the signature.
pub fn name(failure: &Failure) -> Option<String> {
    let signature = failure.signature.as_ref()?.to_string();
    match &failure.mode {
        FailureMode::Diagnostic(diagnostic) => Some(
            diagnostic
                .op
                .clone()
                .unwrap_or_else(|| shorten(&signature, LONGEST_NAME)),
        ),
        _ => Some(signature),
    }
}

pub fn fix(failure: &Failure) -> Option<&'static str> {
    match failure.mode {
        FailureMode::UnexpectedPass => {
            Some("remove the XFAIL, or narrow it to the targets that still fail")
        }
        FailureMode::Timeout { .. } => Some("if it is only slow, raise `timeout:`"),
        _ => None,
    }
}

/// For a failure that was read from a log, where there is no case to carry it.
impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        let kind = failure.kind();
        let name = name(&failure).unwrap_or_else(|| kind.to_string());
        Self {
            fix: fix(&failure).map(str::to_owned),
            output: failure.output,
            location: failure.location,
            ..Self::error(kind, name, failure.mode.to_string())
        }
    }
}
