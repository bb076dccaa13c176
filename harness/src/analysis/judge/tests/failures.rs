//! Which failures are one: across the targets of a case, across cases, and across runs.
//!
//! A case's outcomes are given for x86_64, aarch64 and s390x, in that order.

use nix::libc::{SIGABRT, SIGBUS, SIGSEGV};

use crate::analysis::causes::group;
use crate::analysis::judge::baseline::{Age, Baseline};
use crate::analysis::judge::fixtures::*;
use crate::model::failure::CrashedIn;
use crate::model::finding::{Caveat, Finding};
use crate::model::record::{CaseRecord, Exit, Outcome, Run, TestResult};

/// All that LLVM 16 prints on s390x.
const NO_STACK: &str = "llvm::sys::PrintStackTrace(llvm::raw_ostream&, int)";
const PASS_MANAGER: &str = "mlir::detail::OpToOpPassAdaptor::run(mlir::Pass*)";
const ASSERTS: &str = "opt: <root>/A.cpp:12: void tile(int): Assertion `n > 3' failed.\n";
const ASSERTS_MORE: &str = "opt: <root>/A.cpp:14: void tile(int): Assertion `n < 9' failed.\n";
const MISUSES: &str = "opt: /inc/SmallVector.h:294: T& at(int): Assertion `i < size()' failed.\n";

fn dies(signal: i32, stderr: &str, stack: &[&str]) -> Outcome {
    script(
        TestResult::Fail,
        vec![dying_step(signal, stderr, stack)],
        "",
    )
}

fn findings(outcomes: impl IntoIterator<Item = Outcome>) -> Vec<Finding> {
    let mut report = judged(&run([case("p::a.mlir", outcomes)]));
    report.cases.remove(0).findings
}

fn entries(cases: impl IntoIterator<Item = CaseRecord>) -> usize {
    let report = judged(&run(cases));
    group(report.case_findings().map(|occurrence| ((), occurrence))).len()
}

/// A case of the suite `test`, which runs `opt FLAG FILE` on one target.
fn test_of(file: &str, flag: &str, outcome: Outcome) -> CaseRecord {
    case(&format!("test::{file}"), [with_flag(file, flag, outcome)])
}

fn with_flag(file: &str, flag: &str, outcome: Outcome) -> Outcome {
    edited(outcome, |observed| {
        observed.steps[0].args = names(&[flag, &format!("<root>/{file}")]);
    })
}

#[test]
fn a_failure_is_one_finding_unless_its_evidence_differs() {
    let segv = |stack| dies(SIGSEGV, "", stack);
    let abort = |stderr, stack| dies(SIGABRT, stderr, stack);
    let in_tile = &["abort", "*tile(int) @A.cpp:12", PASS_MANAGER];
    let one: &[&str] = &["x86_64,aarch64"];
    let two: &[&str] = &["x86_64", "aarch64"];
    for (what, outcomes, expected) in [
        (
            "no stack",
            [abort(ASSERTS, in_tile), abort(ASSERTS, &[NO_STACK])],
            one,
        ),
        (
            "a library's assertion",
            [abort(MISUSES, &[NO_STACK]), abort(MISUSES, in_tile)],
            one,
        ),
        (
            "other names",
            [abort(ASSERTS, in_tile), abort(ASSERTS, &["*f @A.cpp:12"])],
            one,
        ),
        (
            "one bad pointer",
            [segv(in_tile), dies(SIGBUS, "", &[NO_STACK])],
            one,
        ),
        (
            "other offsets",
            [segv(&["*opt+0x10"]), segv(&["*opt+0x24"])],
            one,
        ),
        (
            "two assertions",
            [abort(ASSERTS, in_tile), abort(ASSERTS_MORE, in_tile)],
            two,
        ),
        (
            "two misuses",
            [abort(MISUSES, in_tile), abort(MISUSES, &["*f @A.cpp:3"])],
            two,
        ),
        (
            "an assertion and a fault",
            [abort(ASSERTS, in_tile), segv(&[NO_STACK])],
            two,
        ),
        ("an abort and a fault", [abort("", &[]), segv(&[])], two),
        (
            "other words",
            [fails("out of registers"), fails("bad magic number")],
            two,
        ),
        (
            "other numbers",
            [fails("gave up after 3 s"), fails("gave up after 40 s")],
            one,
        ),
        (
            "a warning more",
            [fails("no"), fails("warning: slow\nno")],
            one,
        ),
    ] {
        let found = findings(outcomes);
        let targets = Vec::from_iter(found.iter().map(|finding| finding.targets.join(",")));
        assert_eq!(targets, expected, "{what}");
        let is_everywhere = found[0].caveats.contains(&Caveat::FailsOnEveryTarget);
        assert_eq!(is_everywhere, expected == one, "{what}");
    }
}

#[test]
fn the_target_with_a_stack_speaks_for_one_without_unless_there_are_two() {
    let silent = || dies(SIGSEGV, "", &[NO_STACK]);
    let found = findings([silent(), crashes("f"), prints("")]);
    assert_eq!(found[0].location().unwrap().to_string(), "lib/Lower.cpp:40");
    assert_eq!(found[0].caveats[0], Caveat::NoStackOn(names(&["x86_64"])));

    let found = findings([crashes("f"), crashes("g"), silent()]);
    assert_eq!(found.len(), 3);
    let others = Caveat::FailsOtherwiseOn(names(&["x86_64", "aarch64"]));
    assert_eq!(found[2].caveats, [others]);
}

#[test]
fn a_crash_without_a_symbol_is_never_blamed_on_the_pass_manager() {
    let offset = |text: &str| CrashedIn::Offset(text.into());
    let linked_in = "*mlir::PassManager::run(mlir::Operation*)";
    for (stack, expected) in [
        (
            &["*opt+0x10", PASS_MANAGER, linked_in][..],
            offset("opt+0x10"),
        ),
        (
            &[
                "libA.so+0x10",
                PASS_MANAGER,
                linked_in,
                "*mlir::MlirOptMain()",
            ],
            offset("libA.so+0x10"),
        ),
        // The signal handler has no symbols either.
        (
            &["*opt+0x1", "*opt+0x2", "libc.so.6+0x3", "*opt+0x10"],
            offset("opt+0x10"),
        ),
        (
            &[NO_STACK, "libLLVM.so.19+0x1", "*opt+0x10"],
            offset("opt+0x10"),
        ),
        (
            &[
                "*opt+0x10",
                "libc.so.6+0x3",
                "__libc_start_main",
                "*opt+0x1",
            ],
            offset("opt+0x10"),
        ),
        (
            &["libMLIR.so.19+0x10", PASS_MANAGER, "*opt+0x9"],
            offset("libMLIR.so.19+0x10"),
        ),
        (
            &["libc.so.6+0x1", "*opt+0x10", PASS_MANAGER],
            offset("opt+0x10"),
        ),
        (&["*opt+0x10", "__libc_start_main"], offset("opt+0x10")),
        (
            &["*opt+0x10", "mlir::fold()"],
            CrashedIn::CalleeOf("mlir::fold".into()),
        ),
    ] {
        let found = findings([dies(SIGSEGV, "", stack)]);
        assert_eq!(found[0].crash().unwrap().function, Some(expected));
    }
}

#[test]
fn main_is_the_caller_of_generated_code_only_if_it_made_the_call() {
    let (generated, main) = ("*verify() @<build>/Ops.inc:9", "*main @A.cpp:1");
    for (stack, expected) in [
        (&[generated, main][..], Some(1)),
        (&[generated, PASS_MANAGER, main], None),
        (
            &[generated, "mlir::verify()", "*run() @A.cpp:7", main],
            Some(7),
        ),
    ] {
        let found = findings([dies(SIGSEGV, "", stack)]);
        let caller = found[0].crash().unwrap().called_from.as_ref();
        assert_eq!(caller.map(|caller| caller.line), expected, "{stack:?}");
    }
}

#[test]
fn cases_share_an_entry_only_if_their_evidence_points_to_one_bug() {
    let segv = |stack: &[&str]| dies(SIGSEGV, "", stack);
    let in_pass = |fault, driver| segv(&[fault, PASS_MANAGER, driver]);
    let via = |caller| segv(&["mlir::Value::getType()", caller, PASS_MANAGER]);
    let abort = |stderr| dies(SIGABRT, stderr, &["*tile(int) @A.cpp:12"]);
    let (library, other) = ("libMLIR.so+0x10", "libMLIR.so+0x20");
    let (stripped, driver) = ("*opt+0x9", "*compile() @A.cpp:3");
    for (what, [a, b], flag, expected) in [
        (
            "one offset",
            [in_pass(library, stripped), in_pass(library, stripped)],
            "-b",
            1,
        ),
        (
            "two offsets",
            [in_pass(library, stripped), in_pass(other, stripped)],
            "-a",
            2,
        ),
        (
            "under one driver",
            [in_pass(library, driver), in_pass(other, driver)],
            "-a",
            2,
        ),
        (
            "generated code with two callers",
            ["*f() @A.cpp:1", "*g() @A.cpp:5"]
                .map(|caller| segv(&["*get() @<build>/A.inc:3", caller])),
            "-a",
            2,
        ),
        ("two callers", [via("*opt+0x1"), via("*opt+0x2")], "-a", 2),
        (
            "no stack, one command",
            [segv(&[NO_STACK]), segv(&[NO_STACK])],
            "-a",
            1,
        ),
        (
            "no stack, two commands",
            [segv(&[NO_STACK]), segv(&[NO_STACK])],
            "-b",
            2,
        ),
        (
            "two assertions",
            [abort(ASSERTS), abort(ASSERTS_MORE)],
            "-a",
            2,
        ),
        (
            "one heap bug",
            [abort("free(): invalid size"), abort("corrupted size vs. x")],
            "-b",
            1,
        ),
        (
            "one error",
            [fails("a.mlir has 3 loops"), fails("b.mlir has 4 loops")],
            "-b",
            1,
        ),
        (
            "two errors",
            [fails("out of registers"), fails("bad magic")],
            "-a",
            2,
        ),
    ] {
        let cases = [test_of("a.mlir", "-a", a), test_of("b.mlir", flag, b)];
        assert_eq!(entries(cases), expected, "{what}");
    }
}

#[test]
fn instabilities_of_one_suite_share_an_entry_only_if_they_look_alike() {
    let flaky = |file, flag, [first, again]: [&str; 2]| {
        let again = with_flag(file, flag, prints(again));
        with_reruns(
            test_of(file, flag, prints(first)),
            vec![(None, Some(again))],
        )
    };
    let clock = ["seed 1798717821", "seed 1798717825"];
    for (flag, runs, expected) in [
        ("-a", ["seed 5", "seed 9"], 1),
        ("-b", clock, 2),
        ("-a", [IN_ORDER, REORDERED], 2),
        ("-a", ["node 0x55d39eb322a0", "node 0x564d82b3a2a0"], 2),
        ("-a", ["node 94367388541600", "node 94891015185056"], 2),
    ] {
        let cases = [flaky("a.mlir", "-a", clock), flaky("b.mlir", flag, runs)];
        assert_eq!(entries(cases), expected, "{flag} {runs:?}");
    }
}

/// An older samebits recorded generated code as a library's, and no frame for an assertion.
#[test]
fn a_failure_is_not_new_for_being_better_recorded() {
    let only = |outcome| run([case("p::a.mlir", [outcome])]);
    let age = |base: Run, now: Run| {
        let (base, now) = (judged(&base), judged(&now));
        Baseline::new(&base).age(&now.cases[0], &now.cases[0].findings[0])
    };
    let caller = "*run() @A.cpp:25";
    let segv = |stack: &[&str]| dies(SIGSEGV, "", stack);
    let generated = || segv(&["*width() @<build>/Ops.inc:3", caller]);
    let asserts = || dies(SIGABRT, ASSERTS, &["*void tile(int) @A.cpp:12", NO_STACK]);
    for (before, now, expected) in [
        (
            segv(&["width() @Ops.inc:3", caller]),
            generated(),
            Age::Existing,
        ),
        (segv(&["depth() @Ops.inc:7", caller]), generated(), Age::New),
        (segv(&[caller]), generated(), Age::New),
        (
            segv(&["mlir::get()", "verify() @Ops.inc:9", "*main @A.cpp:1"]),
            segv(&[
                "mlir::get()",
                "*verify() @<build>/Ops.inc:9",
                "*main @A.cpp:1",
            ]),
            Age::Existing,
        ),
        (
            dies(SIGABRT, ASSERTS, &[NO_STACK]),
            asserts(),
            Age::Existing,
        ),
        (
            dies(SIGABRT, ASSERTS, &["*opt+0x10"]),
            asserts(),
            Age::Existing,
        ),
        (
            dies(SIGABRT, ASSERTS_MORE, &[NO_STACK]),
            asserts(),
            Age::New,
        ),
        (
            fails("gave up after 3 s"),
            fails("gave up after 4 s"),
            Age::Existing,
        ),
        (fails("out of registers"), fails("bad magic"), Age::New),
    ] {
        assert_eq!(age(only(before), only(now)), expected);
    }
}

#[test]
fn an_error_is_on_its_true_line() {
    let by_filecheck = |stderr| {
        let tool = step("", "", Some(Exit::SUCCESS));
        script(TestResult::Fail, vec![tool], stderr)
    };
    let undefined = "<root>/a.mlir:7:10: error: undefined variable: X";
    for (id, outcome, expected) in [
        (
            "test::a.mlir",
            fails("within split at <root>/a.mlir:3 offset :2:52: error: no"),
            "diagnostic a.mlir:4",
        ),
        (
            "p::a.mlir",
            fails("loc(\"within split at a.mlir:1 offset \":2:5): error: no"),
            "diagnostic a.mlir:2",
        ),
        ("test::a.mlir", by_filecheck(undefined), "check a.mlir:7"),
        ("p::a.mlir", by_filecheck(undefined), "diagnostic a.mlir:7"),
        (
            "test::a.mlir",
            by_filecheck(
                "a.mlir:2:1: error: expected\na.mlir:5:1: error: found 'CHECK-NEXT' without previous 'CHECK: line",
            ),
            "check a.mlir:5",
        ),
        (
            "test::a.mlir",
            by_filecheck("command line:1:22: error: CHECK-NOT: excluded string found in input"),
            "check a.mlir:1",
        ),
    ] {
        let report = judged(&run([case(id, [outcome])]));
        let finding = &report.cases[0].findings[0];
        let found = format!("{} {}", finding.kind(), finding.location().unwrap());
        assert_eq!(found, expected);
    }
}
