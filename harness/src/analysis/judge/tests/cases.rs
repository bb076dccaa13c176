//! The findings of one case: one test, or one input of a pipeline.
//!
//! A case's outcomes are given for x86_64, aarch64 and s390x, in that order. The first is the
//! reference, with which the others are compared. A row of `check` expects the verdict, then each
//! finding of the case as `KIND STATUS TARGETS`, then each of the whole run as `NAME SEVERITY`.

use nix::libc::{SIGBUS, SIGKILL, SIGSEGV};

use super::check;
use crate::analysis::judge::fixtures::*;
use crate::base::text::saved::Form;
use crate::model::finding::{Caveat, CppCause, Detail, Finding, LikelyCause, RustCause, Twins};
use crate::model::kind::Kind;
use crate::model::record::{Exit, Expects, Outcome, Run, Step, TestResult, Variation};

fn one(outcomes: [Outcome; 3]) -> Run {
    run([case("p::a.mlir", outcomes)])
}

fn on_all(outcome: Outcome) -> Run {
    run([everywhere("p::a.mlir", outcome)])
}

fn reordered() -> Run {
    one([prints(IN_ORDER), prints(REORDERED), prints(REORDERED)])
}

/// x86_64 prints something else when it is run again, with nothing varied on purpose.
fn flaky() -> Run {
    run([with_reruns(
        case("p::a.mlir", [prints("1"), prints("2"), prints("2")]),
        vec![(None, Some(prints("3")))],
    )])
}

fn first_finding(run: &Run) -> Finding {
    judged(run).cases.remove(0).findings.remove(0)
}

#[test]
fn a_failure_is_reported_once_with_the_targets_that_have_it() {
    let one_step = |result, step| script(result, vec![step], "");
    let wanted = Step {
        expects: Expects::Crash,
        ..crashing_step(SIGSEGV, "f")
    };
    let did_not_fail = Step {
        expects: Expects::Failure,
        ..step("", "", Some(Exit::SUCCESS))
    };
    check(vec![
        ("agreement", on_all(prints("a")), &["pass"]),
        (
            "one error everywhere",
            on_all(fails("a.mlir:1:1: error: no")),
            &["fail", "diagnostic Failing all"],
        ),
        (
            "two errors",
            one([
                fails("a.mlir:1:1: error: no"),
                fails("a.mlir:2:1: error: no"),
                prints("a"),
            ]),
            &[
                "fail",
                "diagnostic Failing x86_64",
                "diagnostic Failing aarch64",
            ],
        ),
        (
            "a crash is not also a difference",
            one([crashes("f"), prints("a"), prints("a")]),
            &["fail", "crash Failing x86_64"],
        ),
        (
            "one crash with two signals",
            one([
                crashes("f"),
                one_step(TestResult::Fail, crashing_step(SIGBUS, "f")),
                prints("a"),
            ]),
            &["fail", "crash Failing x86_64,aarch64"],
        ),
        (
            "two crashes",
            one([crashes("f"), crashes("g"), prints("a")]),
            &["fail", "crash Failing x86_64", "crash Failing aarch64"],
        ),
        (
            "a crash that the script swallows",
            on_all(one_step(TestResult::Pass, crashing_step(SIGSEGV, "f"))),
            &["fail", "crash Failing all"],
        ),
        (
            "a crash under XFAIL",
            on_all(one_step(TestResult::Xfail, crashing_step(SIGSEGV, "f"))),
            &["pass", "crash Known all"],
        ),
        (
            "a crash under `not --crash`",
            on_all(one_step(TestResult::Pass, wanted)),
            &["pass"],
        ),
        (
            "SIGKILL is no fault of the tool",
            on_all(one_step(TestResult::Pass, crashing_step(SIGKILL, "f"))),
            &["pass"],
        ),
        (
            "success under `not`",
            on_all(one_step(TestResult::Fail, did_not_fail)),
            &["fail", "check Failing all"],
        ),
        (
            "an unexpected pass",
            on_all(script(
                TestResult::Xpass,
                vec![step("a", "", Some(Exit::SUCCESS))],
                "",
            )),
            &["fail", "check Failing all"],
        ),
        (
            "a timeout",
            one([prints("a"), prints("a"), times_out()]),
            &["fail", "timeout Failing s390x"],
        ),
        (
            "a missing Python module",
            one([prints("a"), prints("a"), cannot_import("numpy")]),
            &["incomplete", "dependency Failing s390x"],
        ),
        (
            "a target without an outcome",
            run([case("p::a.mlir", [prints("a"), prints("a")])]),
            &["incomplete"],
        ),
    ]);
}

#[test]
fn each_kind_of_difference_is_one_finding() {
    let exits = |code| {
        script(
            TestResult::Pass,
            vec![step("a", "", Some(Exit::Code(code)))],
            "",
        )
    };
    let xfail = script(
        TestResult::Xfail,
        vec![step("a", "", Some(Exit::SUCCESS))],
        "",
    );
    check(vec![
        (
            "order",
            reordered(),
            &["fail", "op-order Failing aarch64,s390x"],
        ),
        (
            "three sides",
            one([prints("x 1"), prints("x 2"), prints("x 3")]),
            &["fail", "value Failing aarch64,s390x"],
        ),
        (
            "a file",
            one([writes("f", "x 1"), writes("f", "x 1"), writes("f", "x 2")]),
            &["fail", "value Failing s390x"],
        ),
        (
            "a file on one side",
            one([prints(""), prints(""), writes("f", "")]),
            &["fail", "structure Failing s390x"],
        ),
        (
            "an exit status that the script ignores",
            one([exits(0), exits(0), exits(3)]),
            &["fail", "structure Failing s390x"],
        ),
        (
            "only the result",
            one([prints("a"), prints("a"), xfail]),
            &["fail", "structure Failing s390x"],
        ),
        (
            "the others are compared though the reference crashes",
            one([crashes("f"), prints("x 1"), prints("x 2")]),
            &["fail", "crash Failing x86_64", "value Failing s390x"],
        ),
        (
            "what varies is not compared",
            flaky(),
            &["fail", "unstable Failing x86_64"],
        ),
    ]);
}

/// `first` from one tool, and then `second` from another that does not read it.
fn two_steps(first: Step, second: &str) -> Outcome {
    let second = Step {
        tool: "emit".into(),
        ..step(second, "", Some(Exit::SUCCESS))
    };
    script(TestResult::Pass, vec![first, second], "")
}

#[test]
fn a_finding_in_one_step_hides_no_difference_in_another() {
    let printing = |first, second| two_steps(step(first, "", Some(Exit::SUCCESS)), second);
    let crashing = |second| two_steps(crashing_step(SIGSEGV, "f"), second);
    let flaky_first = with_reruns(
        case(
            "p::a.mlir",
            [
                printing("1", "x 1"),
                printing("2", "x 1"),
                printing("3", "x 2"),
            ],
        ),
        vec![(None, Some(printing("4", "x 1")))],
    );
    check(vec![
        (
            "an allowed instability",
            changed(run([flaky_first]), |run| {
                run.policy.allow = vec![Kind::Unstable]
            }),
            &["fail", "value Failing s390x", "unstable Allowed x86_64"],
        ),
        (
            "a crash",
            one([printing("1", "x 1"), printing("1", "x 1"), crashing("x 2")]),
            &["fail", "crash Failing s390x", "value Failing s390x"],
        ),
        (
            "a crash that ends the script is one finding",
            one([printing("1", "x 1"), printing("1", "x 1"), crashes("f")]),
            &["fail", "crash Failing s390x"],
        ),
    ]);
}

/// `allow:` accepts a kind in every case, and `known:` a kind in one case. An entry under
/// `known:` that excuses nothing is a warning, named after its case.
#[test]
fn the_policy_excuses_only_what_it_names() {
    let allowing = |run, kind| changed(run, |run| run.policy.allow = vec![kind]);
    let knowing = |run, id, kind| changed(run, |run| run.policy.known = vec![known(id, kind)]);
    check(vec![
        (
            "allowed",
            allowing(reordered(), Kind::OpOrder),
            &["pass", "op-order Allowed aarch64,s390x"],
        ),
        (
            "another kind allowed",
            allowing(reordered(), Kind::Rename),
            &["fail", "op-order Failing aarch64,s390x"],
        ),
        (
            "known",
            knowing(reordered(), "p::a.mlir", Kind::OpOrder),
            &["pass", "op-order Known aarch64,s390x"],
        ),
        (
            "another kind known",
            knowing(reordered(), "p::a.mlir", Kind::Value),
            &[
                "fail",
                "op-order Failing aarch64,s390x",
                "p::a.mlir Warning",
            ],
        ),
        (
            "another case known",
            knowing(reordered(), "p::b.mlir", Kind::OpOrder),
            &[
                "fail",
                "op-order Failing aarch64,s390x",
                "p::b.mlir Warning",
            ],
        ),
        (
            "what was not tested",
            allowing(on_all(cannot_import("numpy")), Kind::Dependency),
            &["incomplete", "dependency Failing all"],
        ),
    ]);
}

#[test]
fn a_golden_is_reported_unless_another_finding_says_it_all() {
    let pinned = |run: Run, golden| {
        changed(run, |run| {
            run.cases[0] = with_golden(std::mem::take(&mut run.cases[0]), golden)
        })
    };
    let allowed = changed(reordered(), |run| run.policy.allow = vec![Kind::OpOrder]);
    check(vec![
        (
            "it matches",
            pinned(on_all(prints("a\n")), Some("a\n")),
            &["pass"],
        ),
        (
            "it differs",
            pinned(on_all(prints("a\n")), Some("b\n")),
            &["fail", "golden Failing all"],
        ),
        (
            "it has CRLF",
            pinned(on_all(prints("a\n")), Some("a\r\n")),
            &["fail", "golden Failing all"],
        ),
        (
            "there is none",
            pinned(on_all(prints("a\n")), None),
            &["fail", "golden Failing all"],
        ),
        (
            "one side matches",
            pinned(reordered(), Some(IN_ORDER)),
            &["fail", "op-order Failing aarch64,s390x"],
        ),
        (
            "no side matches",
            pinned(reordered(), Some("b\n")),
            &[
                "fail",
                "op-order Failing aarch64,s390x",
                "golden Failing all",
            ],
        ),
        (
            "an allowed difference is pinned",
            pinned(allowed, Some(IN_ORDER)),
            &[
                "fail",
                "op-order Allowed aarch64,s390x",
                "golden Failing aarch64,s390x",
            ],
        ),
        (
            "an unstable case is not held to its golden",
            pinned(flaky(), Some("b\n")),
            &["fail", "unstable Failing x86_64"],
        ),
    ]);
}

/// A rejection is a compiler pass turning down an input that it is not meant for. Such a case is
/// `not-applicable`, and no failure. A second case keeps the run from having tested nothing.
#[test]
fn a_rejection_is_not_applicable_only_if_every_run_agrees() {
    let beside_a_good_case = |case| run([case, everywhere("p::b.mlir", prints("b"))]);
    let rejected = || everywhere("p::a.mlir", rejects("no"));
    check(vec![
        ("every target", beside_a_good_case(rejected()), &["pass"]),
        (
            "every target that has the pass",
            beside_a_good_case(case(
                "p::a.mlir",
                [rejects("no"), rejects("no"), unsupported(&[])],
            )),
            &["pass", "on-some-targets Note s390x"],
        ),
        (
            "one target",
            beside_a_good_case(case("p::a.mlir", [prints("a"), prints("a"), rejects("no")])),
            &["fail", "diagnostic Failing s390x"],
        ),
        (
            "other words",
            beside_a_good_case(case(
                "p::a.mlir",
                [rejects("no"), rejects("no"), rejects("never")],
            )),
            &[
                "fail",
                "diagnostic Failing x86_64,aarch64",
                "diagnostic Failing s390x",
            ],
        ),
        (
            "not on a rerun",
            beside_a_good_case(with_reruns(rejected(), vec![(None, Some(prints("a")))])),
            &["fail", "diagnostic Failing all", "unstable Failing x86_64"],
        ),
        (
            "it needs no golden",
            beside_a_good_case(with_golden(rejected(), None)),
            &["pass"],
        ),
        (
            "it used to have an output",
            beside_a_good_case(with_golden(rejected(), Some("a"))),
            &["fail", "golden Failing all"],
        ),
    ]);
}

/// The number given to `fails_check` is the line of the CHECK directive.
#[test]
fn a_check_is_put_down_to_order_only_if_nothing_else_divides_the_targets() {
    for (outcomes, is_order) in [
        (
            [
                prints(IN_ORDER),
                fails_check(REORDERED, 3),
                fails_check(REORDERED, 3),
            ],
            true,
        ),
        (
            [prints("x 1"), fails_check("x 2", 3), fails_check("x 2", 3)],
            false,
        ),
        (
            [
                fails_check(IN_ORDER, 3),
                fails_check(REORDERED, 3),
                fails_check(REORDERED, 3),
            ],
            false,
        ),
    ] {
        let finding = first_finding(&one(outcomes));
        assert_eq!(finding.kind(), Kind::Check);
        assert_eq!(
            matches!(finding.detail, Detail::CheckBrokenByOrder { .. }),
            is_order
        );
    }
}

/// `--shake` reruns a case with one thing varied at a time, and with nothing varied (`Steady`). Each
/// row is the variations under which the output differed, and those that are then blamed.
#[test]
fn shaking_names_only_what_was_shown_to_matter() {
    use Variation::{Clock, HeapLayout, LoadAddresses, Locale, Steady, ThreadCount};
    for (differing, expected) in [
        (&[Clock][..], &[Clock][..]),
        (&[Clock, ThreadCount], &[Clock, ThreadCount]),
        // Threads allocate, so a change with their number may be the heap's doing.
        (&[HeapLayout, ThreadCount], &[HeapLayout]),
        // A locale takes variables, which move the stack.
        (&[LoadAddresses, Locale], &[LoadAddresses]),
        // If it varies with everything held still, nothing can be blamed.
        (&[Steady, Clock], &[]),
    ] {
        let mut reruns = vec![(Some(Steady), None)];
        reruns.extend(
            differing
                .iter()
                .map(|variation| (Some(*variation), Some(prints("2")))),
        );
        let finding = first_finding(&run([with_reruns(
            everywhere("p::a.mlir", prints("1")),
            reruns,
        )]));
        let Detail::Unstable(instability) = finding.detail else {
            panic!("{finding:?}")
        };
        assert_eq!(instability.varies_with, expected);
    }
}

/// The first run prints `1`. Each row has what the steady runs print, and what those with another
/// clock do.
#[test]
fn shaking_blames_nothing_that_chance_or_moving_addresses_explain() {
    use crate::model::finding::Shaking::{AddressesMoved, DiffersWhenHeld, SteadyWhenHeld};
    use Variation::{Clock, Steady};
    let moved = || AddressesMoved {
        targets: vec![TARGETS[0].into()],
    };
    for (addresses_move, steady, clock, expected) in [
        (false, "12", "1", Err(DiffersWhenHeld)),
        (false, "22", "2", Err(SteadyWhenHeld)),
        (true, "12", "1", Err(moved())),
        (true, "111", "212", Err(moved())),
        (true, "112", "222", Err(moved())),
        (true, "111", "223", Ok(vec![Clock])),
        (true, "22", "2", Err(SteadyWhenHeld)),
    ] {
        let mut reruns = Vec::new();
        for (variation, outputs) in [(Steady, steady), (Clock, clock)] {
            let rerun = |output: char| (Some(variation), Some(prints(&output.to_string())));
            reruns.extend(outputs.chars().map(rerun));
        }
        let mut case = with_reruns(everywhere("p::a.mlir", prints("1")), reruns);
        for rerun in case.reruns.values_mut().flatten() {
            rerun.has_moving_addresses = addresses_move;
        }
        let finding = first_finding(&run([case]));
        let Detail::Unstable(instability) = finding.detail else {
            panic!("{finding:?}")
        };
        let found = if instability.varies_with.is_empty() {
            Err(instability.shaking)
        } else {
            Ok(instability.varies_with)
        };
        assert_eq!(found, expected, "{steady} {clock}");
    }
}

#[test]
fn the_likely_cause_follows_from_which_targets_agree() {
    let cpp = |cause| LikelyCause::Cpp(cause, None);
    let s390x_apart = || one([prints(IN_ORDER), prints(IN_ORDER), prints(REORDERED)]);
    let with_twins = |run| {
        changed(run, |run| {
            run.targets[2].forward_twin = Some("x86_64".into())
        })
    };
    let one_architecture = |llvm: [&str; 3]| {
        changed(reordered(), |run| {
            run.targets[1].compiler = Some("clang version 19".into());
            run.targets[2].compiler = Some("clang version 19".into());
            for (target, version) in run.targets.iter_mut().zip(llvm) {
                target.processor = "x86_64".into();
                target.llvm = Some(version.into());
            }
        })
    };
    for (run, expected) in [
        (reordered(), cpp(CppCause::ArgumentOrder)),
        (s390x_apart(), cpp(CppCause::OrderFromRawBytes)),
        (
            one([prints(IN_ORDER), prints(REORDERED), prints(IN_ORDER)]),
            cpp(CppCause::ContainerOrder),
        ),
        (
            one([prints("x 1"), prints("x 1"), prints("x 7")]),
            cpp(CppCause::AssumesLittleEndian),
        ),
        (
            one([prints("x -63"), prints("x 193"), prints("x 193")]),
            cpp(CppCause::CharSign),
        ),
        (
            one([
                prints("0x01020304"),
                prints("0x01020304"),
                prints("0x04030201"),
            ]),
            cpp(CppCause::HostByteOrder),
        ),
        (
            one_architecture(["19", "19", "19"]),
            cpp(CppCause::ArgumentOrderOrUnstableSort),
        ),
        (
            with_twins(reordered()),
            LikelyCause::ReversedContainers(Twins {
                forward: "x86_64".into(),
                reversed: "s390x".into(),
            }),
        ),
        (
            with_twins(one([prints(IN_ORDER), prints(REORDERED), prints(IN_ORDER)])),
            cpp(CppCause::ContainerOrder),
        ),
        (
            one_architecture(["19", "20", "20"]),
            LikelyCause::LlvmChanged {
                versions: names(&["19", "20"]),
            },
        ),
        (
            changed(reordered(), |run| {
                run.targets[0].compiler = Some("rustc 1.91".into())
            }),
            LikelyCause::Rust(RustCause::HashOrder, None),
        ),
    ] {
        let Detail::TargetsDiffer(disagreement) = first_finding(&run).detail else {
            panic!("{expected:?}")
        };
        assert_eq!(disagreement.cause, expected);
    }
}

/// A warm result comes from a reused process, and should have been confirmed by a fresh one. A
/// merged run is joined from pieces, of which none may have had both sides of a difference.
#[test]
fn a_finding_has_the_caveats_that_apply() {
    let last_warm = |run| changed(run, |run| run.cases[0].outcomes[2].warm = names(&["opt"]));
    let warm = |run| {
        changed(last_warm(run), |run| {
            run.cases[0].outcomes[1].warm = names(&["opt"])
        })
    };
    let saved_as = Caveat::SavedAs {
        file: "a.mlir".into(),
        form: Form::Crlf,
    };
    for (run, expected) in [
        (reordered(), vec![]),
        (
            one([prints("a"), prints("a"), crashes("f")]),
            vec![Caveat::PassesOn(names(&["x86_64", "aarch64"]))],
        ),
        (
            changed(on_all(fails("no")), |run| {
                run.cases[0].saved_as = Some(Form::Crlf)
            }),
            vec![Caveat::FailsOnEveryTarget, saved_as],
        ),
        (warm(reordered()), vec![Caveat::NotConfirmedCold]),
        (warm(on_all(fails("no"))), vec![Caveat::FailsOnEveryTarget]),
        (
            changed(warm(reordered()), |run| {
                run.cases[0].differs_only_when_merged = true
            }),
            vec![Caveat::FirstSeenInMerge],
        ),
        (
            changed(reordered(), |run| {
                run.policy.known = vec![known("p::a.mlir", Kind::OpOrder)]
            }),
            vec![Caveat::NotPinnedByGolden],
        ),
        (
            changed(flaky(), |run| run.policy.allow = vec![Kind::Unstable]),
            vec![Caveat::VaryingLinesNotCompared],
        ),
        (
            changed(
                run([with_reruns(
                    everywhere("p::a.mlir", prints(IN_ORDER)),
                    vec![(None, Some(prints(REORDERED)))],
                )]),
                |run| run.policy.allow = vec![Kind::Unstable],
            ),
            vec![Caveat::VaryingOutputNotCompared],
        ),
    ] {
        assert_eq!(first_finding(&run).caveats, expected);
    }
}
