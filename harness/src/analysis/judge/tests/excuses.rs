//! An accepted finding, or one that a base run had, covers only what it names. The rows read as in
//! `cases`.

use nix::libc::SIGSEGV;

use super::check;
use crate::analysis::judge::baseline::{Age, Baseline};
use crate::analysis::judge::fixtures::*;
use crate::model::kind::Kind;
use crate::model::record::{Exit, Golden, Outcome, Run, Step, TestResult};

fn knowing(kind: Kind, run: Run) -> Run {
    changed(run, |run| run.policy.known.push(known("p::a.mlir", kind)))
}

fn printing(outcome: Outcome, stdout: &str) -> Outcome {
    edited(outcome, |observed| observed.stdout = stored(stdout))
}

fn exiting(code: i32, step: Step) -> Step {
    Step {
        exit: Some(Exit::Code(code)),
        ..step
    }
}

fn on_line(line: u32, step: Step) -> Step {
    Step { line, ..step }
}

/// A host command on line 2 fails after `steps`.
fn stopped(steps: Vec<Step>) -> Outcome {
    edited(script(TestResult::Fail, steps, ""), |observed| {
        observed.line = 2
    })
}

#[test]
fn an_accepted_difference_hides_no_later_one() {
    let piped = || apart(pipe(IN_ORDER, "x 1"), pipe(REORDERED, "x 2"));
    let echoing = |module: &str, own: &str| {
        printing(
            passes([tool("opt", module)]),
            &format!("start\n{module}{own}"),
        )
    };
    let with_file = |text| passes([observed(tool("opt", "a"), &[("f", text)])]);
    check(vec![
        (
            "while it fails, it stands for what follows",
            piped(),
            &["fail", "op-order Failing s390x"],
        ),
        (
            "allowed",
            changed(piped(), |run| run.policy.allow = vec![Kind::OpOrder]),
            &["fail", "op-order Allowed s390x", "value Failing s390x"],
        ),
        (
            "known",
            knowing(Kind::OpOrder, piped()),
            &["fail", "op-order Known s390x", "value Failing s390x"],
        ),
        (
            "the script's own output",
            knowing(
                Kind::OpOrder,
                apart(echoing(IN_ORDER, "x 1"), echoing(REORDERED, "x 2")),
            ),
            &["fail", "op-order Known s390x", "value Failing s390x"],
        ),
        (
            "the script only passes the step's output on",
            knowing(
                Kind::OpOrder,
                apart(echoing(IN_ORDER, "x 1"), echoing(REORDERED, "x 1")),
            ),
            &["pass", "op-order Known s390x"],
        ),
        (
            "a file that the reference lacks",
            knowing(
                Kind::Structure,
                run([case(
                    "p::a.mlir",
                    [
                        passes([tool("opt", "a")]),
                        with_file("x 1"),
                        with_file("x 2"),
                    ],
                )]),
            ),
            &[
                "fail",
                "structure Known aarch64,s390x",
                "value Failing s390x",
            ],
        ),
    ]);
}

#[test]
fn an_accepted_failure_hides_only_what_it_cut_short() {
    let crash = || crashing_step(SIGSEGV, "f");
    let writer = |text| observed(tool("emit", "a"), &[("f", text)]);
    let later = |text| passes([tool("opt", "a"), on_line(3, tool("emit", text))]);
    let reading = |input, output| Step {
        stdin: stored(input),
        ..tool("count", output)
    };
    let failed = |steps| script(TestResult::Fail, steps, "");
    check(vec![
        (
            "a file of an earlier step",
            knowing(
                Kind::Crash,
                apart(
                    passes([writer("x 1"), tool("opt", "a")]),
                    failed(vec![writer("x 2"), crash()]),
                ),
            ),
            &["fail", "crash Known s390x", "value Failing s390x"],
        ),
        (
            "what the crashed step fed",
            knowing(
                Kind::Crash,
                apart(
                    passes([tool("opt", "a"), reading("a", "1")]),
                    failed(vec![crash(), reading("", "0")]),
                ),
            ),
            &["pass", "crash Known s390x"],
        ),
        (
            "the script's output before a crash",
            knowing(
                Kind::Crash,
                apart(
                    printing(passes([tool("opt", "a")]), "x 1\na"),
                    printing(failed(vec![crash()]), "x 2\n"),
                ),
            ),
            &["fail", "crash Known s390x", "value Failing s390x"],
        ),
        (
            "an exit status before a failed check",
            knowing(
                Kind::Diagnostic,
                apart(
                    stopped(vec![tool("opt", "a")]),
                    stopped(vec![exiting(3, tool("opt", "a"))]),
                ),
            ),
            &["fail", "diagnostic Known all", "structure Failing s390x"],
        ),
        (
            "a swallowed crash before a failure",
            knowing(
                Kind::Crash,
                apart(stopped(vec![crash()]), stopped(vec![crash()])),
            ),
            &["fail", "diagnostic Failing all", "crash Known all"],
        ),
        (
            "a step that the reference never reached",
            knowing(
                Kind::Diagnostic,
                run([case(
                    "p::a.mlir",
                    [stopped(vec![tool("opt", "a")]), later("x 1"), later("x 2")],
                )]),
            ),
            &["fail", "diagnostic Known x86_64", "value Failing s390x"],
        ),
        (
            "a step that ended before a timeout",
            knowing(
                Kind::Timeout,
                apart(
                    passes([tool("emit", "x 1"), tool("opt", "a")]),
                    script(
                        TestResult::Timeout,
                        vec![tool("emit", "x 2"), step("", "", None)],
                        "",
                    ),
                ),
            ),
            &["fail", "timeout Known s390x", "value Failing s390x"],
        ),
    ]);
}

#[test]
fn two_diagnostics_differ_in_their_words_only_once_they_are_accepted() {
    let rejecting = |text| {
        edited(fails(text), |observed| {
            observed.steps[0].compared_stderr = Some(stored(text))
        })
    };
    let two = || {
        apart(
            rejecting("a:1:1: error: x 1"),
            rejecting("a:1:1: error: x 2"),
        )
    };
    check(vec![
        (
            "failing",
            two(),
            &[
                "fail",
                "diagnostic Failing x86_64,aarch64",
                "diagnostic Failing s390x",
            ],
        ),
        (
            "known",
            knowing(Kind::Diagnostic, two()),
            &[
                "fail",
                "diagnostic Known x86_64,aarch64",
                "diagnostic Known s390x",
                "value Failing s390x",
            ],
        ),
    ]);
}

#[test]
fn an_accepted_instability_hides_only_what_varies() {
    let flaky = |outcome: &dyn Fn(&str, bool) -> Outcome| {
        let outcomes = [outcome("1", false), outcome("2", false), outcome("3", true)];
        let case = with_reruns(
            case("p::a.mlir", outcomes),
            vec![(None, Some(outcome("4", false)))],
        );
        knowing(Kind::Unstable, run([case]))
    };
    let value = |differs| if differs { "x 2" } else { "x 1" };
    let expected = &["fail", "value Failing s390x", "unstable Known x86_64"];
    let only_unstable = &["pass", "unstable Known x86_64"];
    let given = |argument: &str, output| Step {
        args: vec![format!("--seed={argument}")],
        ..tool("emit", output)
    };
    check(vec![
        (
            "another line of the output",
            flaky(&|noise, differs| prints(&format!("9{noise}\n{}\n", value(differs)))),
            expected,
        ),
        (
            "a step that is given what varies",
            flaky(&|noise, differs| passes([tool("opt", noise), given(noise, value(differs))])),
            expected,
        ),
        (
            "only an argument varies",
            flaky(&|noise, _| passes([tool("opt", "a"), given(noise, "x 1")])),
            only_unstable,
        ),
        (
            "an order that varies",
            flaky(&|noise, _| {
                prints(match noise {
                    "1" => "a\nb\nc\nd\n",
                    "4" => "b\na\nc\nd\n",
                    _ => "a\nb\nd\nc\n",
                })
            }),
            only_unstable,
        ),
        (
            "the next step",
            flaky(&|noise, differs| pipe(noise, value(differs))),
            expected,
        ),
        (
            "the same command on another line",
            flaky(&|noise, differs| {
                passes([tool("opt", noise), on_line(2, tool("opt", value(differs)))])
            }),
            expected,
        ),
        (
            "the script's own output",
            flaky(&|noise, differs| {
                printing(
                    passes([tool("opt", noise)]),
                    &format!("{noise}\n{}", value(differs)),
                )
            }),
            expected,
        ),
        (
            "the step's exit status",
            flaky(&|noise, differs| passes([exiting(differs.into(), tool("opt", noise))])),
            &["fail", "structure Failing s390x", "unstable Known x86_64"],
        ),
    ]);
}

#[test]
fn a_golden_pins_a_known_difference_while_another_fails() {
    let both = |first, second| passes([tool("opt", first), tool("emit", second)]);
    let run = knowing(
        Kind::Value,
        apart(both(IN_ORDER, "x 1"), both(REORDERED, "x 3")),
    );
    let run = changed(run, |run| {
        let case = &mut run.cases[0];
        let golden = |targets: &[&str], text: String| Golden {
            path: "golden/a.golden".into(),
            targets: names(targets),
            sha256: stored(&text),
        };
        let transcript = |first, second| {
            format!(
                "#### line 1: $ opt in.mlir\n{first}#### line 1: $ emit in.mlir\n{second}\n#### no final newline\n#### stdout\n"
            )
        };
        case.goldens = Some(vec![
            golden(&[], transcript(IN_ORDER, "x 1")),
            golden(&["s390x"], transcript(REORDERED, "x 2")),
        ]);
    });
    assert_eq!(
        outline(&judged(&run)),
        [
            "fail",
            "op-order Failing s390x",
            "value Known s390x",
            "golden Failing s390x"
        ]
    );
}

#[test]
fn a_base_run_excuses_only_the_differences_that_it_had() {
    let piped = |second| apart(pipe(IN_ORDER, "x 1"), pipe(REORDERED, second));
    let twice = |first, second| passes([tool("opt", first), on_line(2, tool("opt", second))]);
    let repeated = |second| apart(twice("x 1", "x 1"), twice("x 2", second));
    let both = |first, second| passes([tool("opt", first), tool("emit", second)]);
    let flaky = |second| {
        let again = vec![(None, Some(both("2", second)))];
        run([with_reruns(everywhere("p::a.mlir", both("1", "1")), again)])
    };
    for (what, before, now, expected) in [
        ("a later step", piped("x 1"), piped("x 2"), Age::New),
        (
            "a later step as before",
            piped("x 2"),
            piped("x 2"),
            Age::Existing,
        ),
        (
            "a later step mended",
            piped("x 2"),
            piped("x 1"),
            Age::Existing,
        ),
        (
            "the same on another line",
            repeated("x 1"),
            repeated("x 2"),
            Age::New,
        ),
        (
            "another step is unstable too",
            flaky("1"),
            flaky("2"),
            Age::New,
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
