//! Which findings are new, existing or fixed against an earlier run.
//!
//! A row is what it shows, the earlier run, the present one, and the answer. A case's outcomes are
//! given for x86_64, aarch64 and s390x, in that order.

use nix::libc::SIGSEGV;

use crate::analysis::judge::baseline::{Age, Baseline};
use crate::analysis::judge::fixtures::*;
use crate::base::text::saved::Form;
use crate::model::kind::Kind;
use crate::model::record::{Outcome, Run, TestResult};

fn on_s390x(outcome: Outcome) -> Run {
    run([case(
        "test::a.mlir",
        [prints("x 1"), prints("x 1"), outcome],
    )])
}

fn differs() -> Run {
    on_s390x(prints("x 2"))
}

fn allowed() -> Run {
    changed(differs(), |run| run.policy.allow = vec![Kind::Value])
}

#[test]
fn a_finding_exists_only_if_it_is_no_worse_than_before() {
    let flaky = |other| {
        run([with_reruns(
            everywhere("p::a.mlir", prints("1")),
            vec![(None, Some(prints(other)))],
        )])
    };
    let stale_golden = || {
        run([with_golden(
            everywhere("p::a.mlir", prints("a\n")),
            Some("b\n"),
        )])
    };
    let two_lines = |on_s390x| {
        run([case(
            "p::a.mlir",
            ["a = 1\nb = 2\n", "a = 1\nb = 2\n", on_s390x].map(prints),
        )])
    };
    let check_on_line = |line| on_s390x(fails_check("x 1", line));
    for (what, before, now, expected) in [
        ("the same", differs(), differs(), Age::Existing),
        ("it passed", on_s390x(prints("x 1")), differs(), Age::New),
        ("a new case", run([]), differs(), Age::New),
        (
            "another value",
            differs(),
            on_s390x(prints("x 3")),
            Age::New,
        ),
        (
            "one more line differs",
            two_lines("a = 9\nb = 2\n"),
            two_lines("a = 9\nb = 7\n"),
            Age::New,
        ),
        (
            "more targets",
            differs(),
            run([case(
                "test::a.mlir",
                [prints("x 1"), prints("x 2"), prints("x 2")],
            )]),
            Age::New,
        ),
        ("no longer allowed", allowed(), differs(), Age::New),
        ("now allowed", differs(), allowed(), Age::Existing),
        (
            "the same crash",
            on_s390x(crashes("f")),
            on_s390x(crashes("f")),
            Age::Existing,
        ),
        (
            "another crash",
            on_s390x(crashes("f")),
            on_s390x(crashes("g")),
            Age::New,
        ),
        (
            "a CHECK that edits pushed down",
            check_on_line(5),
            check_on_line(9),
            Age::Existing,
        ),
        (
            "an earlier CHECK",
            check_on_line(5),
            check_on_line(2),
            Age::New,
        ),
        (
            "flaky in another way",
            flaky("2"),
            flaky("3"),
            Age::Existing,
        ),
        // A caveat is no part of what a finding is.
        (
            "first seen in a merge",
            differs(),
            changed(differs(), |run| {
                run.cases[0].differs_only_when_merged = true
            }),
            Age::Existing,
        ),
        (
            "the base was merged",
            changed(differs(), |run| {
                run.cases[0].differs_only_when_merged = true
            }),
            differs(),
            Age::Existing,
        ),
        (
            "not confirmed cold",
            differs(),
            changed(differs(), |run| {
                run.cases[0].outcomes[2].warm = names(&["opt"])
            }),
            Age::Existing,
        ),
        (
            "checked out with CRLF",
            stale_golden(),
            changed(stale_golden(), |run| {
                run.cases[0].saved_as = Some(Form::Crlf)
            }),
            Age::Existing,
        ),
    ] {
        let (before, now) = (judged(&before), judged(&now));
        let (case, finding) = now.case_findings().next().unwrap();
        assert_eq!(
            Baseline::new(&before).age(case, finding),
            expected,
            "{what}"
        );
    }
}

#[test]
fn a_finding_is_fixed_only_if_it_could_have_shown() {
    let xfail = script(TestResult::Xfail, vec![crashing_step(SIGSEGV, "f")], "");
    for (what, before, now, is_fixed) in [
        ("it passes", differs(), on_s390x(prints("x 1")), true),
        ("it is still there", differs(), differs(), false),
        (
            "it was only allowed",
            allowed(),
            on_s390x(prints("x 1")),
            false,
        ),
        ("the case is gone", differs(), run([]), false),
        (
            "the target skips it",
            differs(),
            on_s390x(unsupported(&[])),
            false,
        ),
        (
            "the target cannot run it",
            differs(),
            on_s390x(cannot_import("numpy")),
            false,
        ),
        (
            "a new crash comes first",
            differs(),
            on_s390x(crashes("f")),
            false,
        ),
        (
            "it was marked XFAIL",
            on_s390x(fails("no")),
            on_s390x(xfail),
            false,
        ),
    ] {
        let (before, now) = (judged(&before), judged(&now));
        assert_eq!(
            Baseline::new(&before).fixed(&now).len(),
            usize::from(is_fixed),
            "{what}"
        );
    }
}

#[test]
fn a_finding_about_the_run_is_followed_by_its_name() {
    let with = |outcome| {
        judged(&run([
            case("test::a.mlir", [prints("a"), prints("a"), outcome]),
            everywhere("test::b.mlir", prints("b")),
        ]))
    };
    let before = with(unsupported(&["gpu"]));
    let baseline = Baseline::new(&before);
    assert_eq!(
        baseline.age_of_run_finding(&with(unsupported(&["gpu"])).findings[0]),
        Age::Existing
    );
    assert_eq!(
        baseline.age_of_run_finding(&with(unsupported(&["fpga"])).findings[0]),
        Age::New
    );
    assert_eq!(baseline.fixed_run_findings(&with(prints("a"))).len(), 1);
    assert_eq!(
        baseline
            .fixed_run_findings(&with(cannot_import("numpy")))
            .len(),
        0
    );
}
