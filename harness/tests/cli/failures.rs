//! What a failure is called, and whose fault it is.

use crate::support::{NATIVE, Project, THREE};

#[test]
fn two_hundred_cases_with_one_cause_are_one_entry() {
    let project = Project::with_tool(
        NATIVE,
        "pipelines: { crashes: 'tool crash {input}', rejects: 'tool reject {input}' }",
    );
    for number in 1..200 {
        project.write(&format!("in/{number}.txt"), "");
    }
    let shown = project.samebits(&["run"]).exits(1).stdout;
    assert_eq!(
        (
            shown.matches("reproduce:").count(),
            shown.matches("199 other cases").count()
        ),
        (2, 2),
        "{shown}"
    );
}

mod needs_cross {
    use super::*;

    #[test]
    fn the_failed_step_is_reported_and_not_filechecks_empty_input() {
        let tests = [
            (
                "crash.test",
                "RUN: tool crash | tool cat | FileCheck %s\nCHECK: a",
            ),
            (
                "reject.test",
                "RUN: tool reject %s 2>&1 | FileCheck %s\nCHECK: module",
            ),
            (
                "negated.test",
                "RUN: not tool reject %s 2>&1 | FileCheck %s\nCHECK-LABEL: another error",
            ),
        ];
        let ran = Project::with_tests(THREE, &tests)
            .run(&[])
            .exits(1)
            .never_says("is empty");
        assert_eq!(ran.findings("t::crash"), ["crash x86_64,aarch64,s390x"]);
        assert!(ran.detail("t::crash", "message").contains("SIGSEGV"));
        assert_eq!(
            ran.findings("t::reject"),
            ["diagnostic x86_64,aarch64,s390x"]
        );
        assert_eq!(
            ran.detail("t::reject", "location"),
            r#"{"file":"test/reject.test","line":3}"#
        );
        assert!(
            ran.detail("t::reject", "message")
                .starts_with("'acme.op' op is not valid")
        );
        assert!(
            ran.detail("t::negated", "message")
                .starts_with("CHECK-LABEL: expected string")
        );
    }

    #[test]
    fn a_crash_on_one_target_is_one_finding() {
        let ran = Project::with_tool(
            THREE,
            "pipelines: { p: tool if-big crash; tool echo after }",
        )
        .run(&[])
        .exits(1);
        assert_eq!(ran.findings("p"), ["crash s390x"]);
    }

    #[test]
    fn a_crash_behind_xfail_is_shown_and_does_not_fail() {
        let project = Project::with_tests(THREE, &[("a.test", "XFAIL: *\nRUN: tool crash")]);
        assert_eq!(
            project.run(&[]).exits(0).findings("t::"),
            ["crash x86_64,aarch64,s390x known"]
        );
        project
            .samebits(&["run"])
            .exits(0)
            .says("SIGSEGV")
            .says("marked XFAIL");
    }

    #[test]
    fn a_driver_that_cannot_start_its_own_kind_is_the_emulators_fault() {
        let project = Project::with_tool(
            "[x86_64, s390x]",
            "pipelines: { silent: 'tool spawn {build}/tool', by-name: 'tool spawn $(command -v tool)' }",
        );
        let ran = project.run(&[]).exits(2);
        assert_eq!(
            (ran.results("silent"), ran.findings("silent")),
            ("pass error".into(), vec!["emulator s390x".to_owned()])
        );
        assert!(
            ran.detail("silent", "message")
                .contains("not the compiler's fault")
        );
        assert_eq!(
            (ran.results("by-name"), ran.findings("by-name")),
            ("pass pass".into(), vec![])
        );
    }

    #[test]
    fn a_crash_that_the_shell_swallows_still_fails() {
        let pipelines =
            "pipelines: { ignored: tool crash || true, nested: 'echo $(tool if-big crash)' }";
        let ran = Project::with_tool(THREE, pipelines).run(&[]).exits(1);
        assert_eq!(ran.findings("ignored"), ["crash x86_64,aarch64,s390x"]);
        assert_eq!(ran.findings("nested"), ["crash s390x"]);
    }

    #[test]
    fn an_expected_crash_does_not_blind_the_other_steps() {
        let test = "RUN: not --crash tool crash\nRUN: echo 1 symbol 0x00000000 $(echo %{sysroot} | wc -c) | tool cat";
        assert_eq!(
            Project::with_tests(THREE, &[("a.test", test)])
                .run(&[])
                .exits(1)
                .case("t::")["findings"][0]["kind"],
            "value"
        );
    }
}
