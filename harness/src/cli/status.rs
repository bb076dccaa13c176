//! The exit statuses.

use std::process::ExitCode;

use crate::model::report::Verdict;

#[derive(Clone, Copy)]
pub enum Status {
    Success = 0,
    /// Something failed or differs.
    Findings = 1,
    /// samebits could not decide.
    Undecided = 2,
    /// For `exec`, whose other statuses are the tool's own.
    ToolDidNotStart = 125,
}

impl Status {
    pub fn findings_if(has_findings: bool) -> Self {
        if has_findings {
            Self::Findings
        } else {
            Self::Success
        }
    }
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Success,
            Verdict::Fail => Self::Findings,
            Verdict::Incomplete => Self::Undecided,
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}
