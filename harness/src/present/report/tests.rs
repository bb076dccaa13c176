//! Snapshots of the terminal report. After a deliberate change,
//! `INSTA_UPDATE=always cargo test --lib` renews them.

use anstream::adapter::strip_str;
use insta::assert_snapshot;
use nix::libc::SIGSEGV;

use super::{Terminal, render};
use crate::analysis::judge::fixtures::*;
use crate::base::text::saved::Form;
use crate::model::kind::Kind;
use crate::model::location::Location;
use crate::model::problem::Problem;
use crate::model::record::{
    CaseRecord, Exit, Explanation, Mistake, Outcome, Run, SourceLine, TestResult, Variation,
};

fn terminal(run: &Run) -> String {
    let text = String::from_utf8(render(&judged(run), &Terminal).unwrap()).unwrap();
    strip_str(&text).to_string()
}

fn reordered(id: &str) -> CaseRecord {
    case(id, [prints(IN_ORDER), prints(REORDERED), prints(REORDERED)])
}

#[test]
fn written_files_and_standard_error() {
    let writing = |files| passes([observed(tool("opt", "a"), files)]);
    let warning = |text| passes([complaining(tool("opt", "a"), text)]);
    let differing = |id, usual: Outcome, other| case(id, [usual.clone(), usual, other]);
    let run = run([
        differing(
            "p::files",
            writing(&[("a.v", "x 1"), ("b.v", "x 1")]),
            writing(&[("a.v", "x 2"), ("b.v", "x 2")]),
        ),
        differing(
            "p::names",
            writing(&[("top_1.v", "x")]),
            writing(&[("top_2.v", "x")]),
        ),
        differing(
            "p::stderr",
            warning("warning: 3 unused"),
            warning("warning: 4 unused"),
        ),
        differing("p::pipe", pipe(IN_ORDER, "x 1"), pipe(REORDERED, "x 2")),
    ]);
    assert_snapshot!(terminal(&run));
}

#[test]
fn passing() {
    assert_snapshot!(terminal(&run([everywhere("p::a.mlir", prints("a"))])));
}

#[test]
fn differences() {
    let undeclared = |text: &str| prints(&text.replace("arith.constant", "my.constant"));
    let long = |end: &str| prints(&format!("{} {end}\n", "word ".repeat(16)));
    assert_snapshot!(terminal(&run([
        case(
            "test::check.mlir",
            [
                prints(IN_ORDER),
                fails_check(REORDERED, 3),
                fails_check(REORDERED, 3)
            ]
        ),
        case(
            "p::undeclared.mlir",
            [IN_ORDER, REORDERED, REORDERED].map(undeclared)
        ),
        case("p::wide.mlir", ["1", "1", "7"].map(long)),
        case(
            "p::file.mlir",
            [prints(""), writes("out.h", ""), prints("")]
        ),
    ])));
}

#[test]
fn failures() {
    let swallowed = script(TestResult::Pass, vec![crashing_step(SIGSEGV, "emit")], "");
    let unexpected_pass = script(
        TestResult::Xpass,
        vec![step("a", "", Some(Exit::SUCCESS))],
        "",
    );
    let run = run([
        case(
            "p::crash.mlir",
            [prints("a"), prints("a"), crashes("lower")],
        ),
        everywhere(
            "p::verifier.mlir",
            fails("verifier.mlir:3:8: error: 'hls.pipe' op needs 2 operands\n  hls.pipe %a\n"),
        ),
        case(
            "p::with space.mlir",
            [fails("cannot open \x1b[2J\n"), prints("a"), prints("a")],
        ),
        case("p::slow.mlir", [prints("a"), prints("a"), times_out()]),
        everywhere("test::swallowed.mlir", swallowed),
        everywhere("test::xpass.mlir", unexpected_pass),
    ]);
    assert_snapshot!(terminal(
        &changed(run, |run| run.config = "ci/hls.yaml".into())
    ));
}

#[test]
fn instabilities() {
    let shaken = vec![
        (Some(Variation::Steady), None),
        (Some(Variation::HeapLayout), Some(prints(REORDERED))),
    ];
    assert_snapshot!(terminal(&run([
        with_reruns(
            everywhere("plain::a.mlir", prints("x 1")),
            vec![(None, Some(prints("x 2")))]
        ),
        with_reruns(everywhere("shaken::a.mlir", prints(IN_ORDER)), shaken),
    ])));
}

#[test]
fn goldens() {
    let pinned = |id, output, golden| with_golden(everywhere(id, prints(output)), golden);
    let from_crlf_input = CaseRecord {
        saved_as: Some(Form::Crlf),
        ..pinned("p::crlf-output.mlir", "a\r\n", Some("a\n"))
    };
    assert_snapshot!(terminal(&run([
        pinned("p::changed.mlir", "new\n", Some("old\n")),
        pinned("p::none.mlir", "a\n", None),
        pinned("p::crlf-golden.mlir", "a\n", Some("a\r\n")),
        from_crlf_input,
        pinned("p::trimmed.mlir", "a \n", Some("a\n")),
    ])));
}

#[test]
fn one_entry_for_each_cause_with_the_accepted_first() {
    let mut cases: Vec<CaseRecord> = (0..200)
        .map(|number| {
            case(
                &format!("p::{number}.mlir"),
                [prints("a"), prints("a"), crashes("lower")],
            )
        })
        .collect();
    cases.extend((0..200).map(|number| {
        everywhere(
            &format!("q::{number}.mlir"),
            fails(&format!(
                "{number}.mlir:1:1: error: rank {number} is too high\n"
            )),
        )
    }));
    let expected_crash = script(TestResult::Xfail, vec![crashing_step(SIGSEGV, "emit")], "");
    cases.push(everywhere("test::xfail.mlir", expected_crash));
    cases.extend([reordered("p::known.mlir"), reordered("p::allowed.mlir")]);
    let run = changed(run(cases), |run| {
        run.policy.allow = vec![Kind::OpOrder];
        run.policy.known = vec![
            known("p::known.mlir", Kind::OpOrder),
            known("p::gone.mlir", Kind::Crash),
        ];
    });
    assert_snapshot!(terminal(&run));
}

#[test]
fn likely_causes() {
    let on_s390x = |id, usual, other| case(id, [prints(usual), prints(usual), prints(other)]);
    assert_snapshot!(terminal(&run([
        on_s390x("p::order.mlir", IN_ORDER, REORDERED),
        on_s390x("p::word.mlir", "0x01020304", "0x04030201"),
        case("p::char.mlir", ["x -63", "x 193", "x 193"].map(prints)),
    ])));
}

#[test]
fn what_why_found() {
    let source = SourceLine {
        file: "lib/Lower.cpp".into(),
        line: 12,
        function: "lower".into(),
        mistake: Mistake::Arguments,
        loop_line: None,
        declared: None,
        cause: "both are created in the arguments of this call.".into(),
        fix: Some("create each in a statement of its own".into()),
        lines: vec![
            (11, "void lower() {".into()),
            (12, "\tsub(one(), two());".into()),
        ],
    };
    let mut case = reordered("p::a.mlir");
    case.explanations = vec![Explanation {
        kind: Some(Kind::OpOrder),
        course: names(&["it starts in --lower"]),
        source: Some(source),
        ..Explanation::default()
    }];
    assert_snapshot!(terminal(&run([case])));
}

#[test]
fn findings_about_the_run() {
    let mut run = run([
        case("test::python.mlir", [prints("a"), cannot_import("hls")]),
        case(
            "test::gpu.mlir",
            [unsupported(&["gpu"]), unsupported(&["gpu"])],
        ),
        case("p=::a.mlir", [prints("a"), prints("a")]),
    ]);
    run.targets[0].dependencies = vec![
        dependency("pybind11", Some("2.10")),
        dependency("ZLIB", Some("1.2")),
    ];
    run.targets[0].products = names(&["opt", "hls"]);
    run.targets[1].dependencies = vec![
        dependency("pybind11", None),
        dependency("ZLIB", Some("1.3")),
    ];
    run.targets[1].products = names(&["opt"]);
    run.findings = vec![Problem {
        blocks_target: true,
        location: Some(Location {
            file: "lib/Lower.cpp".into(),
            line: 3,
        }),
        output: names(&["error: expected ';'"]),
        logs: names(&["logs/s390x.log"]),
        ..Problem::error(Kind::Build, "build", "the build failed").on("s390x")
    }];
    assert_snapshot!(terminal(&run));
}
