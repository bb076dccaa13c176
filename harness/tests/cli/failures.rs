//! What a failure is called, and whose fault it is.

use crate::support::{Project, THREE};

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
    fn a_driver_starts_its_own_kind_by_path_or_by_name() {
        let project = Project::with_tool(
            "[x86_64, s390x]",
            "pipelines: { by-path: 'tool spawn {build}/tool', by-name: 'tool spawn $(command -v tool)' }",
        );
        let ran = project.run(&[]).exits(0);
        assert_eq!(
            ran.hash("by-path", "s390x"),
            crate::support::sha256("child\n")
        );
        assert_eq!(ran.results("by-name"), "pass pass");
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
