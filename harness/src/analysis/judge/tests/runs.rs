//! The findings about a run as a whole.
//!
//! A case's outcomes are given for x86_64, aarch64 and s390x, in that order. A row of `check`
//! expects the verdict, and then each finding of the run as `NAME SEVERITY TARGETS`.

use super::check;
use crate::analysis::judge::fixtures::*;
use crate::model::kind::Kind;
use crate::model::location::Location;
use crate::model::problem::{Problem, Severity};
use crate::model::record::{CaseRecord, Outcome, Run, Skip, TestResult};
use crate::model::report::Summary;
use crate::model::shard::Shard;

fn passing() -> CaseRecord {
    everywhere("test::passes.mlir", prints("a"))
}

fn beside_a_good_case(outcomes: [Outcome; 3]) -> Run {
    run([case("test::a.mlir", outcomes), passing()])
}

#[test]
fn a_run_that_tested_nothing_on_a_target_is_not_green() {
    let no_tool = || script(TestResult::Pass, Vec::new(), "");
    let not_on_s390x = || {
        run([case(
            "p::a.mlir",
            [prints("a"), prints("a"), unsupported(&[])],
        )])
    };
    let empty_shard = changed(run([]), |run| {
        run.partial = true;
        run.selection.as_mut().unwrap().shard = Some(Shard { number: 1, of: 2 });
    });
    check(vec![
        ("no case", run([]), &["incomplete", "untested Error all"]),
        (
            "no tool",
            run([everywhere("test::a.mlir", no_tool())]),
            &["incomplete", "untested Error all"],
        ),
        (
            "only rejections",
            run([everywhere("p::a.mlir", rejects("no"))]),
            &["incomplete", "untested Error all"],
        ),
        (
            "one idle target",
            not_on_s390x(),
            &[
                "incomplete",
                "on-some-targets Note s390x",
                "untested Error s390x",
            ],
        ),
        (
            "the same under a filter",
            changed(not_on_s390x(), |run| run.partial = true),
            &[
                "pass",
                "on-some-targets Note s390x",
                "untested Warning s390x",
            ],
        ),
        (
            "an empty shard is left to the merge",
            empty_shard,
            &["pass"],
        ),
        (
            "one test without a tool",
            run([everywhere("test::a.mlir", no_tool()), passing()]),
            &["pass", "not-compared Warning"],
        ),
    ]);
}

#[test]
fn skipped_tests_are_told_by_their_reason() {
    let skipped = |skip| Outcome {
        skip,
        ..unsupported(&[])
    };
    let idle_suite = run([everywhere("tests2::a.mlir", unsupported(&[])), passing()]);
    check(vec![
        (
            "a feature on no target",
            beside_a_good_case([(); 3].map(|()| unsupported(&["gpu"]))),
            &["pass", "gpu Warning all"],
        ),
        (
            "a feature on some",
            beside_a_good_case([prints("a"), prints("a"), unsupported(&["gpu"])]),
            &["pass", "gpu Warning s390x"],
        ),
        (
            "absent",
            beside_a_good_case([prints("a"), prints("a"), skipped(Skip::Absent)]),
            &["pass", "absent Warning s390x"],
        ),
        (
            "no shell test",
            beside_a_good_case([Skip::Format; 3].map(skipped)),
            &["pass", "lit format Warning all"],
        ),
        (
            "a whole suite",
            idle_suite,
            &["pass", "on-no-target Note all", "tests2 Warning all"],
        ),
    ]);
}

#[test]
fn passes_that_nothing_exercised_are_named() {
    let plain = || everywhere("p=::a.mlir", prints("a"));
    let passes = run([
        plain(),
        everywhere("p=changes::a.mlir", prints("b")),
        everywhere("p=inert::a.mlir", prints("a")),
        everywhere("p=picky::a.mlir", rejects("no")),
    ]);
    assert_eq!(
        judged(&passes).summary,
        Summary {
            passing: 3,
            not_applicable: 1,
            unexercised: names(&["picky", "inert"]),
            ..Summary::default()
        }
    );
    let unreadable = || everywhere("p=::b.mlir", rejects("no"));
    check(vec![
        ("idle passes", passes, &["pass", "unexercised Warning"]),
        (
            "one unreadable input",
            run([plain(), unreadable()]),
            &["pass", "rejected inputs Warning"],
        ),
        (
            "only unreadable inputs",
            run([unreadable(), passing()]),
            &["incomplete", "rejected inputs Error"],
        ),
    ]);
}

/// pybind11 is found, and the module `hls` is built, everywhere but on s390x.
fn without_pybind11_on_s390x(run: Run) -> Run {
    changed(run, |run| {
        for target in &mut run.targets {
            let has_it = target.name != "s390x";
            target.dependencies = vec![dependency("pybind11", has_it.then_some("2.10"))];
            target.products = names(if has_it { &["opt", "hls"] } else { &["opt"] });
        }
    })
}

#[test]
fn a_missing_dependency_is_one_finding_that_names_what_it_cost() {
    let run = without_pybind11_on_s390x(beside_a_good_case([
        prints("a"),
        prints("a"),
        cannot_import("hls"),
    ]));
    let report = judged(&run);
    assert_eq!(outline(&report), ["incomplete", "pybind11 Error s390x"]);
    assert_eq!(report.findings[0].cases, ["test::a.mlir"]);
    assert_eq!(
        report.cases[0].targets["s390x"].missing.as_deref(),
        Some("pybind11")
    );
}

#[test]
fn a_failure_is_suspected_of_a_missing_dependency_only_where_that_is_missing() {
    for (outcomes, expected) in [
        ([prints("a"), prints("a"), fails("no")], Some("pybind11")),
        ([prints("a"), fails("no"), fails("no")], None),
    ] {
        let report = judged(&without_pybind11_on_s390x(beside_a_good_case(outcomes)));
        assert_eq!(
            report.cases[0].findings[0].missing_dependency.as_deref(),
            expected
        );
    }
}

#[test]
fn targets_builds_are_compared() {
    let built = |change: fn(&mut Run)| changed(run([passing()]), change);
    let unused = |run: &mut Run| {
        run.targets[0].dependencies = vec![dependency("ZLIB", Some("1.2"))];
        run.targets[1].dependencies = vec![dependency("ZLIB", None)];
    };
    let asked_for = changed(built(unused), |run| {
        run.targets[1].dependencies[0].location = Some(Location {
            file: "CMakeLists.txt".into(),
            line: 3,
        })
    });
    let with_libc = |versions: [&str; 3]| {
        changed(run([passing()]), |run| {
            for (target, version) in run.targets.iter_mut().zip(versions) {
                target.packages.insert("libc6".into(), version.into());
            }
        })
    };
    let uneven = built(|run| {
        run.targets[0].products = names(&["opt", "sim"]);
        run.targets[1].products = names(&["opt"]);
    });
    check(vec![
        (
            "something that only LLVM looks for",
            built(unused),
            &["pass", "ZLIB Note aarch64"],
        ),
        (
            "something that the project asks for",
            asked_for,
            &["pass", "ZLIB Warning aarch64"],
        ),
        (
            "a lost product",
            without_pybind11_on_s390x(run([passing()])),
            &["pass", "pybind11 Warning s390x"],
        ),
        (
            "a lost product with no known reason",
            uneven,
            &["pass", "sim Warning aarch64"],
        ),
        (
            "another release",
            with_libc(["2.36-9", "2.36-9", "2.41-1"]),
            &["pass", "libc6 Note s390x"],
        ),
        (
            "another revision",
            with_libc(["2.36-9", "2.36-9", "2.36-10"]),
            &["pass"],
        ),
    ]);
}

#[test]
fn a_problem_that_was_recorded_several_times_is_one_finding() {
    let missing =
        |message: &str, target| Problem::error(Kind::Dependency, "FileCheck", message).on(target);
    let note = |target| missing("not here", target).with_severity(Severity::Note);
    let recording = |problems| changed(run([passing()]), |run| run.findings = problems);
    check(vec![
        (
            "on two targets",
            recording(vec![missing("gone", "x86_64"), missing("gone", "s390x")]),
            &["incomplete", "FileCheck Error x86_64,s390x"],
        ),
        (
            "the gravest speaks",
            recording(vec![note("s390x"), missing("gone", "s390x")]),
            &["incomplete", "FileCheck Error s390x"],
        ),
        (
            "but only for its own targets",
            recording(vec![
                note("x86_64"),
                note("s390x"),
                missing("gone", "s390x"),
            ]),
            &[
                "incomplete",
                "FileCheck Error s390x",
                "FileCheck Note x86_64",
            ],
        ),
    ]);
}

#[test]
fn a_verdict_for_the_whole_configuration_needs_a_whole_run() {
    let mut report = judged(&changed(run([passing()]), |run| run.partial = true));
    assert_eq!(outline(&report), ["pass"]);
    report.require_whole();
    assert_eq!(outline(&report), ["incomplete", "partial run Error"]);
}
