//! A case's state on each target, from its report.

use super::{TARGETS, state};
use crate::model::finding::{Acceptance, Detail, Finding};
use crate::model::kind::Kind;
use crate::model::record::Obstacle;
use crate::model::record::TestResult::{
    self, Error, Fail, NotApplicable, NotRun, Pass, Unsupported, Xfail,
};
use crate::model::report::{CaseReport, TargetReport};
use crate::store::history::state::{State, TargetCoverage};

/// On target `a`. Only its kind matters here, and an obstacle can have any.
fn failing(kind: Kind) -> Finding {
    let detail = Detail::Untested(Obstacle::new(kind, String::new()));
    Finding::new(detail, vec!["a".to_owned()])
}

fn allowed(kind: Kind) -> Finding {
    Finding {
        acceptance: Some(Acceptance::Allowed),
        ..failing(kind)
    }
}

fn states(
    results: [TestResult; 2],
    findings: Vec<Finding>,
    coverage: TargetCoverage,
) -> Vec<State> {
    let mut case = CaseReport {
        id: String::new(),
        file: String::new(),
        config: String::new(),
        not_compared: None,
        has_varying_stderr: false,
        unrecorded: Vec::new(),
        targets: Default::default(),
        findings,
    };
    for (target, result) in TARGETS.into_iter().zip(results) {
        let on_target = TargetReport {
            result,
            sha256: None,
            skipped_by: None,
            missing: None,
            milliseconds: 0,
            is_reused: false,
        };
        case.targets.insert(target.to_owned(), on_target);
    }
    let targets = case.targets.keys();
    targets
        .map(|target| State::of(&case, target, coverage))
        .collect()
}

#[test]
fn a_pass_is_good_only_if_a_difference_could_have_shown() {
    use Kind::{Float, Unstable, Value};
    use TargetCoverage::{All, Subset};

    for (results, findings, coverage, expected) in [
        ([Pass, Pass], vec![], All, ".."),
        ([Xfail, Pass], vec![], All, "c."),
        ([Unsupported, Pass], vec![], All, "-."),
        ([NotApplicable, NotApplicable], vec![], All, "--"),
        ([Pass, Pass], vec![failing(Float)], All, "F."),
        ([Pass, Pass], vec![allowed(Float)], All, "f."),
        (
            [Pass, Pass],
            vec![allowed(Value), failing(Float)],
            All,
            "F.",
        ),
        ([Pass, Pass], vec![allowed(Unstable)], All, "u~"),
        ([Error, Pass], vec![failing(Float)], All, "?~"),
        ([Xfail, NotRun], vec![], All, "~?"),
        ([Pass, Unsupported], vec![], Subset, "~-"),
        ([Pass, Pass], vec![failing(Float)], Subset, "F~"),
    ] {
        let expected: Vec<State> = expected.chars().map(state).collect();
        assert_eq!(states(results, findings, coverage), expected, "{results:?}");
    }
}

#[test]
fn the_gravest_finding_gives_the_state_its_kind() {
    let gravest_first = [
        Kind::Crash,
        Kind::Unstable,
        Kind::Timeout,
        Kind::Structure,
        Kind::Rename,
        Kind::Check,
        Kind::Golden,
    ];
    for pair in gravest_first.windows(2) {
        let findings = vec![failing(pair[1]), failing(pair[0])];
        let states = states([Fail, Pass], findings, TargetCoverage::All);
        assert_eq!(states[0], State::Bad(pair[0]));
    }
}
