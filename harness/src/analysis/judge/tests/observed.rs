//! The findings that come from a step's written files and standard error, and from what was seen to
//! start. The rows read as in `cases`.

use super::check;
use crate::analysis::judge::baseline::{Age, Baseline};
use crate::analysis::judge::fixtures::*;
use crate::model::finding::{Course, Detail, Discrepancy, Place};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::model::record::{Outcome, Refusal, Run, Side, StartedProgram, Unseen};

fn warns(text: &str) -> Outcome {
    passes([complaining(tool("opt", "a"), text)])
}

fn writing(files: &[(&str, &str)]) -> Outcome {
    passes([observed(tool("opt", "a"), files)])
}

/// The files are still there when the script ends.
fn leaving(files: &[(&str, &str)]) -> Outcome {
    edited(writing(files), |observed| {
        let left = files
            .iter()
            .map(|(name, text)| (name.to_string(), stored(text)));
        observed.files.extend(left);
    })
}

fn rerun(run: Run, again: Outcome) -> Run {
    changed(run, |run| {
        let case = std::mem::take(&mut run.cases[0]);
        run.cases[0] = with_reruns(case, vec![(None, Some(again))]);
    })
}

#[test]
fn standard_error_differs_only_in_lines_that_do_not_vary() {
    let rejected = |text: &str| {
        edited(rejects("no"), |observed| {
            observed.steps[0].compared_stderr = Some(stored(text))
        })
    };
    let beside_a_good_case =
        |run| changed(run, |run| run.cases.push(everywhere("p::b", prints("b"))));
    check(vec![
        (
            "steady",
            apart(warns("x 1\n"), warns("x 2\n")),
            &["fail", "value Failing s390x"],
        ),
        (
            "it varies on another target",
            rerun(apart(warns("t 1\n"), warns("t 2\n")), warns("t 3\n")),
            &["pass", "varying-stderr Warning"],
        ),
        (
            "beside a varying line",
            rerun(
                apart(warns("t 1\nx 1\n"), warns("t 2\nx 2\n")),
                warns("t 3\nx 1\n"),
            ),
            &["fail", "value Failing s390x", "varying-stderr Warning"],
        ),
        (
            "a rejection stays one",
            beside_a_good_case(rerun(
                apart(rejected("t 1"), rejected("t 2")),
                rejected("t 3"),
            )),
            &["pass", "varying-stderr Warning"],
        ),
        (
            "the script's own",
            apart(
                edited(warns(""), |observed| {
                    observed.compared_stderr = Some(stored("x 1"))
                }),
                edited(warns(""), |observed| {
                    observed.compared_stderr = Some(stored("x 2"))
                }),
            ),
            &["fail", "value Failing s390x"],
        ),
    ]);
}

#[test]
fn written_files_are_compared_where_both_sides_were_observed() {
    let temporary = |text| writing(&[("<temporary 1>", text)]);
    let pinned = |run| {
        changed(run, |run| {
            run.cases[0] = with_golden(std::mem::take(&mut run.cases[0]), Some("old"))
        })
    };
    check(vec![
        (
            "removed again",
            apart(temporary("x 1"), temporary("x 2")),
            &["fail", "value Failing s390x"],
        ),
        (
            "one side unobserved",
            apart(temporary("x 1"), prints("a")),
            &["pass"],
        ),
        (
            "the reference unobserved",
            run([case(
                "p::a.mlir",
                [prints("a"), temporary("x 1"), temporary("x 2")],
            )]),
            &["fail", "value Failing s390x"],
        ),
        (
            "it varies, and the golden still holds for the rest",
            changed(
                pinned(rerun(
                    apart(temporary("x 1"), temporary("x 2")),
                    temporary("x 3"),
                )),
                |run| run.policy.allow = vec![Kind::Unstable],
            ),
            &["fail", "unstable Allowed x86_64", "golden Failing all"],
        ),
    ]);
}

#[test]
fn a_finding_names_the_step_and_every_file() {
    let renamed = || {
        Some(Course::FileRenamed {
            names: ["a".into(), "b".into()],
        })
    };
    let table: [(&[_], &[_], _, &[&str]); 4] = [
        (
            &[("a", "x 1"), ("b", "x 1"), ("c", "x 1")],
            &[("a", "x 2"), ("b", "x 1"), ("c", "x 2")],
            None,
            &["a", "c"],
        ),
        (&[("a", "x")], &[("b", "x")], renamed(), &["a", "b"]),
        (
            &[("a", "x"), ("b", "y")],
            &[("a", "y"), ("b", "x")],
            renamed(),
            &["a", "b"],
        ),
        (
            &[("a", "x")],
            &[("b", "y")],
            Some(Course::FileOnOneSide { name: "a".into() }),
            &["a", "b"],
        ),
    ];
    for (left, right, expected, files) in table {
        let report = judged(&apart(leaving(left), leaving(right)));
        let [finding] = report.cases[0].findings.as_slice() else {
            panic!("{:?}", outline(&report));
        };
        let Detail::TargetsDiffer(disagreement) = &finding.detail else {
            panic!("{finding:?}");
        };
        let course = match &disagreement.discrepancy {
            Discrepancy::Course(course) => Some(course),
            Discrepancy::Output { .. } => None,
        };
        assert_eq!(course, expected.as_ref());
        assert_eq!(finding.files(), files);
        assert!(finding.is_in_transcript());
        assert!(matches!(finding.place, Some(Place::Written { .. })));
    }
}

#[test]
fn what_the_base_did_not_record_is_not_new() {
    let file = |text| apart(writing(&[("a", "x 1")]), writing(&[("a", text)]));
    let left = |text| apart(leaving(&[("a", "x 1")]), leaving(&[("a", text)]));
    let stderr = |text| apart(warns("x 1"), warns(text));
    for (what, before, now, expected) in [
        (
            "a file",
            unobserved(file("x 2")),
            file("x 2"),
            Age::Existing,
        ),
        (
            "stderr",
            unobserved(stderr("x 2")),
            stderr("x 2"),
            Age::Existing,
        ),
        ("a recorded file", file("x 1"), file("x 2"), Age::New),
        ("recorded stderr", stderr("x 1"), stderr("x 2"), Age::New),
        (
            "a file in the transcript",
            unobserved(left("x 1")),
            left("x 2"),
            Age::New,
        ),
        (
            "the same, and it differed",
            unobserved(left("x 2")),
            left("x 2"),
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
    let before = judged(&stderr("x 2"));
    let now = judged(&unobserved(stderr("x 2")));
    assert!(Baseline::new(&before).fixed(&now).is_empty());
}

#[test]
fn the_run_says_once_what_was_started_unseen_or_not_compared() {
    let mut step = tool("yosys", "a");
    for (name, side) in [
        ("abc", Side::Target),
        ("perl", Side::Host),
        ("sh", Side::HostBasics),
    ] {
        step.activity
            .as_mut()
            .unwrap()
            .started
            .push(StartedProgram {
                name: name.into(),
                path: format!("/usr/bin/{name}"),
                side,
            });
    }
    let refused = Outcome {
        unseen: vec![Unseen::Everything(Refusal::Kernel)],
        ..prints("a")
    };
    let report = judged(&run([
        everywhere("p::a", passes([step.clone()])),
        everywhere("p::b", passes([step])),
        case("p::c", [refused.clone(), prints("a"), refused]),
        everywhere("p::d", passes([tool("opt", "")])),
        everywhere("p::e", passes([observed(tool("opt", ""), &[("a", "")])])),
    ]));
    assert_eq!(
        outline(&report),
        [
            "pass",
            "not-compared Warning",
            "perl Note all",
            "not-observed Warning x86_64,s390x"
        ]
    );
    let problems: Vec<Problem> = report.findings.iter().map(Problem::from).collect();
    assert_eq!(problems[0].output, ["p::d"]);
    assert!(
        problems[1]
            .message
            .starts_with("`yosys` started the host's `perl`")
    );
    assert!(problems[2].message.contains("not listed under `tools:`"));
    assert_eq!(
        problems[2].fix.as_deref(),
        Some("run on Linux 5.14 or later")
    );
}
