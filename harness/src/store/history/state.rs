//! What a run says of one case on one target, reduced to what can be compared from run to run.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::model::finding::Finding;
use crate::model::kind::Kind;
use crate::model::record::TestResult;
use crate::model::report::CaseReport;

/// Summaries and the index store it under these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// The run does not have the case, or the target.
    Absent,
    /// Unsupported, or not applicable.
    Skipped,
    /// It could not be tested, as when a dependency is missing.
    Untested,
    /// It passed, but a difference could not have shown: another target did not run, or is unstable
    /// (its output varies from run to run).
    Uncompared,
    Good,
    /// It has a finding that the configuration accepts, under `known:` or `allow:`. An XFAIL counts
    /// as an accepted `Check`, the kind of a failed FileCheck directive.
    Accepted(Kind),
    /// It has findings that fail the run. This is the kind of the gravest.
    Bad(Kind),
}

/// Which of the configuration's targets a run has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TargetCoverage {
    All,
    Subset,
}

impl State {
    pub(super) fn of(case: &CaseReport, target: &str, coverage: TargetCoverage) -> Self {
        let result = case.targets[target].result;
        if result.is_undecided() {
            return Self::Untested;
        }
        let (failing, accepted): (Vec<&Finding>, Vec<&Finding>) = case
            .findings
            .iter()
            .filter(|finding| finding.targets.iter().any(|own| own == target))
            .partition(|finding| finding.is_failing());
        if let Some(kind) = gravest_kind(&failing) {
            return Self::Bad(kind);
        }
        if let Some(kind) = gravest_kind(&accepted) {
            return Self::Accepted(kind);
        }
        match result {
            TestResult::Unsupported | TestResult::NotApplicable => Self::Skipped,
            _ if !could_show_a_difference(case, coverage) => Self::Uncompared,
            TestResult::Xfail => Self::Accepted(Kind::Check),
            _ => Self::Good,
        }
    }

    /// Whether the run shows if the case has a finding or not.
    pub fn is_decided(self) -> bool {
        matches!(self, Self::Good | Self::Accepted(_) | Self::Bad(_))
    }

    pub fn is_bad(self) -> bool {
        matches!(self, Self::Bad(_))
    }

    pub fn is_accepted(self) -> bool {
        matches!(self, Self::Accepted(_))
    }

    /// Whether nothing is wrong. An accepted difference is still a difference, but an XFAIL is how
    /// its test should end.
    pub fn is_sound(self) -> bool {
        matches!(self, Self::Good | Self::Accepted(Kind::Check))
    }

    /// The kind of its finding, accepted or not.
    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::Accepted(kind) | Self::Bad(kind) => Some(kind),
            _ => None,
        }
    }

    /// Whether its finding has this kind, accepted or not.
    pub fn shows(self, kind: Kind) -> bool {
        self.kind() == Some(kind)
    }
}

fn could_show_a_difference(case: &CaseReport, coverage: TargetCoverage) -> bool {
    let mut kinds = case.findings.iter().map(Finding::kind);
    let is_unstable = kinds.any(|kind| kind == Kind::Unstable);
    coverage == TargetCoverage::All && !case.is_undecided() && !is_unstable
}

fn gravest_kind(findings: &[&Finding]) -> Option<Kind> {
    let kinds = findings.iter().map(|finding| finding.kind());
    kinds.min_by_key(|kind| gravity(*kind))
}

/// A key that sorts the gravest kind first.
///
/// A failed CHECK or a golden that does not match often follows from another finding, so those come
/// last. Among the rest, the kind that is declared later is the graver.
pub fn gravity(kind: Kind) -> impl Ord {
    let rank = match kind {
        Kind::Crash => 0,
        Kind::Unstable => 1,
        Kind::Check => 3,
        Kind::Golden => 4,
        _ => 2,
    };
    (rank, Reverse(kind))
}
