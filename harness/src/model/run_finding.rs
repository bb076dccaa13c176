//! Something wrong with a run as a whole: a problem that it recorded, or what judging it showed.

use crate::model::kind::Kind;
use crate::model::location::Location;
use crate::model::problem::{DependencyKind, Problem, Severity};
use crate::model::record::Unseen;

#[derive(Clone, Debug)]
pub struct RunFinding {
    pub detail: RunDetail,
    pub severity: Severity,
    /// Empty if it is about no target in particular.
    pub targets: Vec<String>,
    /// The cases that could not be tested because of it.
    pub cases: Vec<String>,
    /// Lines to show as they are: what a program printed, directives, or ids.
    pub output: Vec<String>,
    /// What was there and would not do: another version, or another architecture's.
    pub instead: Vec<String>,
    pub location: Option<Location>,
    pub logs: Vec<String>,
    /// No case could run on its targets because of it.
    pub blocks_target: bool,
    pub found_elsewhere: Option<FoundElsewhere>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RunDetail {
    /// What the run recorded while it prepared, ran or merged.
    Recorded(Statement),
    /// The builds for these targets did not find what the builds for others did.
    NotFound {
        dependency: String,
        targets: Vec<String>,
        fix: Option<String>,
    },
    /// These programs and libraries are built only for other targets.
    BuiltOnlyElsewhere {
        products: Vec<String>,
    },
    VersionsDiffer {
        package: String,
        versions: Vec<VersionInUse>,
    },
    Skipped(SkipReason),
    /// Every test of the suite is unsupported.
    SuiteDidNotRun {
        suite: String,
    },
    /// No case ran a tool under test.
    NothingTested,
    NothingCompared(NothingToCompare),
    /// These tools started a program of the host, which is the same on every target.
    HostProgramStarted {
        program: String,
        tools: Vec<String>,
    },
    /// Sorted, and never empty.
    NotObserved(Vec<Unseen>),
    /// Some cases print other lines on standard error in each run.
    StderrVaries,
    /// An entry under `known:`, the accepted findings, whose case no longer has one of that kind.
    KnownFindingGone {
        case: String,
        kind: Kind,
    },
    /// An entry under `known:` that names no case.
    KnownCaseGone {
        case: String,
    },
    /// Of the compiler passes that a pipeline tries one by one, those that reject every input, and
    /// the `inert` ones, which change none.
    PassesNotExercised {
        pipeline: String,
        rejecting: Vec<String>,
        inert: Vec<String>,
    },
    /// The pipeline rejects some inputs even without a pass.
    InputsRejected {
        pipeline: String,
    },
    /// A verdict was asked for the whole configuration, and only a part of it ran.
    PartialRun,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NothingToCompare {
    /// The case started no tool under test.
    NoTool,
    /// Its tools succeeded, and neither printed nor wrote anything that is compared.
    NoOutput,
}

/// The parts of a recorded [`Problem`] that judging leaves as they are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    pub kind: Kind,
    pub name: String,
    pub message: String,
    pub fix: Option<String>,
    /// What sort of thing is missing.
    pub sought: Option<DependencyKind>,
    /// Where it was looked for.
    pub searched: Vec<String>,
    pub log_line: Option<u64>,
}

/// Compares recorded problems. They are stored as sentences, so those are compared whole, and never
/// parsed.
#[derive(PartialEq, Eq)]
pub struct StatementIdentity<'a> {
    name: &'a str,
    message: &'a str,
    fix: Option<&'a str>,
}

impl Statement {
    pub fn identity(&self) -> StatementIdentity<'_> {
        StatementIdentity {
            name: &self.name,
            message: &self.message,
            fix: self.fix.as_deref(),
        }
    }
}

/// Where a missing dependency was found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FoundElsewhere {
    pub targets: Vec<String>,
    /// What is built only there.
    pub products: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VersionInUse {
    pub version: String,
    pub targets: Vec<String>,
}

/// Why some tests did not run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SkipReason {
    /// They require a feature that no target has.
    FeatureUndefined(String),
    FeatureOnlyElsewhere(String),
    /// Only other targets have the test or the pass.
    Absent,
    NotShellTests,
    /// Their own directives name other targets.
    MeantForOtherTargets,
    /// Their own directives rule out every target.
    MeantForNoTarget,
}

impl RunFinding {
    pub fn new(detail: RunDetail, severity: Severity) -> Self {
        Self {
            detail,
            severity,
            targets: Vec::new(),
            cases: Vec::new(),
            output: Vec::new(),
            instead: Vec::new(),
            location: None,
            logs: Vec::new(),
            blocks_target: false,
            found_elsewhere: None,
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn concerns(&self, target: &str) -> bool {
        self.targets.is_empty() || self.targets.iter().any(|own| own == target)
    }

    pub fn kind(&self) -> Kind {
        match &self.detail {
            RunDetail::Recorded(statement) => statement.kind,
            RunDetail::NotFound { .. }
            | RunDetail::VersionsDiffer { .. }
            | RunDetail::SuiteDidNotRun { .. }
            | RunDetail::Skipped(
                SkipReason::FeatureUndefined(_) | SkipReason::FeatureOnlyElsewhere(_),
            ) => Kind::Dependency,
            RunDetail::BuiltOnlyElsewhere { .. } => Kind::Build,
            RunDetail::Skipped(_)
            | RunDetail::NothingTested
            | RunDetail::NothingCompared(_)
            | RunDetail::HostProgramStarted { .. }
            | RunDetail::StderrVaries
            | RunDetail::KnownFindingGone { .. }
            | RunDetail::KnownCaseGone { .. }
            | RunDetail::PassesNotExercised { .. }
            | RunDetail::InputsRejected { .. } => Kind::Configuration,
            RunDetail::PartialRun | RunDetail::NotObserved(_) => Kind::Harness,
        }
    }

    /// Together with the kind, this identifies the finding from run to run. The JSON has it as
    /// `name`, so these strings never change.
    pub fn name(&self) -> &str {
        match &self.detail {
            RunDetail::Recorded(statement) => &statement.name,
            RunDetail::NotFound { dependency, .. } => dependency,
            RunDetail::BuiltOnlyElsewhere { products } => {
                products.first().map_or("", String::as_str)
            }
            RunDetail::VersionsDiffer { package, .. } => package,
            RunDetail::Skipped(reason) => match reason {
                SkipReason::FeatureUndefined(feature)
                | SkipReason::FeatureOnlyElsewhere(feature) => feature,
                SkipReason::Absent => "absent",
                SkipReason::NotShellTests => "lit format",
                SkipReason::MeantForOtherTargets => "on-some-targets",
                SkipReason::MeantForNoTarget => "on-no-target",
            },
            RunDetail::SuiteDidNotRun { suite } => suite,
            RunDetail::NothingTested => "untested",
            RunDetail::NothingCompared(_) => "not-compared",
            RunDetail::HostProgramStarted { program, .. } => program,
            RunDetail::NotObserved(_) => "not-observed",
            RunDetail::StderrVaries => "varying-stderr",
            RunDetail::KnownFindingGone { case, .. } | RunDetail::KnownCaseGone { case } => case,
            RunDetail::PassesNotExercised { .. } => "unexercised",
            RunDetail::InputsRejected { .. } => "rejected inputs",
            RunDetail::PartialRun => "partial run",
        }
    }
}

impl From<Problem> for RunFinding {
    fn from(problem: Problem) -> Self {
        let Problem {
            kind,
            name,
            severity,
            targets,
            message,
            output,
            fix,
            sought,
            searched,
            instead,
            cases,
            location,
            logs,
            log_line,
            blocks_target,
        } = problem;
        let statement = Statement {
            kind,
            name,
            message,
            fix,
            sought,
            searched,
            log_line,
        };
        Self {
            detail: RunDetail::Recorded(statement),
            severity,
            targets,
            cases,
            output,
            instead,
            location,
            logs,
            blocks_target,
            found_elsewhere: None,
        }
    }
}
