//! Plain folders of RUN-line tests.

use crate::support::{NATIVE, Project, THREE};

#[test]
fn a_failure_anywhere_in_a_pipe_stops_the_test() {
    let tests = [(
        "a.test",
        "RUN: tool echo\nRUN: tool reject %s | cat\nRUN: tool crash",
    )];
    let ran = Project::with_tests(NATIVE, &tests).run(&[]).exits(1);
    assert_eq!(ran.findings("t::"), ["diagnostic x86_64"]);
}

#[test]
fn only_tests_are_cases() {
    let files = [
        ("a.mlir", "RUN: tool echo"),
        ("Inputs/b.mlir", "RUN: false"),
        ("README.md", "RUN: is how"),
        ("data.bin", ""),
        ("lit.cfg.py", "# RUN: x"),
    ];
    assert_eq!(
        Project::with_tests(NATIVE, &files)
            .samebits(&["list"])
            .exits(0)
            .stdout,
        "t::a.mlir\n"
    );
}

mod needs_cross {
    use super::*;

    #[test]
    fn substitutions_and_continuations_work_as_in_lit() {
        let test = "// RUN: rm -rf %t && mkdir %t && cd %t\r
// RUN: tool echo %s %S %p 100%% %%s %(line) \\\r
// RUN:   > %t/out\r
// DEFINE: %{check} = FileCheck %s\r
// RUN: %{check} --match-full-lines < out\r
// CHECK: /{{.*}}/test/deep/a.mlir\r
// CHECK-COUNT-2: /{{.*}}/test/deep\r
// CHECK-NEXT: 100%\r
// CHECK-NEXT: %s\r
// CHECK-NEXT: 2\r
";
        let ran = Project::with_tests(THREE, &[("deep/a.mlir", test)])
            .run(&[])
            .exits(0);
        assert_eq!(ran.results("t::deep/a.mlir"), "pass pass pass");
    }

    #[test]
    fn each_target_has_its_own_features() {
        let tests = [
            (
                "requires.test",
                "REQUIRES: system-linux, target={{s390x.*}} || native\nRUN: tool echo",
            ),
            (
                "unsupported.test",
                "UNSUPPORTED: nothing, !target={{(x86_64|s390x)-.*}}\nRUN: tool echo",
            ),
            (
                "xfail.test",
                "XFAIL: target=s390x{{.*}}\nRUN: tool if-big exit 1",
            ),
            ("always.test", "XFAIL: *\nRUN: tool exit 1"),
            ("xpass.test", "XFAIL: target-aarch64\nRUN: tool echo"),
        ];
        let ran = Project::with_tests(THREE, &tests).run(&[]).exits(1);
        assert_eq!(ran.results("t::requires"), "pass unsupported pass");
        assert_eq!(ran.results("t::unsupported"), "pass unsupported pass");
        assert_eq!(ran.results("t::xfail"), "pass pass xfail");
        assert_eq!(ran.results("t::always"), "xfail xfail xfail");
        assert_eq!(ran.results("t::xpass"), "pass xpass pass");
        assert!(ran.findings("t::requires").is_empty() && ran.findings("t::always").is_empty());
        assert_eq!(ran.findings("t::xfail"), ["structure s390x"]);
        assert_eq!(ran.findings("t::xpass"), ["check aarch64"]);
        assert!(ran.case("t::requires")["targets"]["aarch64"]["sha256"].is_null());
    }

    #[test]
    fn not_sees_the_tools_true_status_and_signal() {
        let tests = [
            (
                "good.test",
                "RUN: not tool exit 3\nRUN: not --crash tool crash 2>&1 | cat > %t",
            ),
            ("crash-is-no-failure.test", "RUN: not tool crash"),
            ("failure-is-no-crash.test", "RUN: not --crash tool exit 139"),
        ];
        let ran = Project::with_tests(THREE, &tests).run(&[]).exits(1);
        assert_eq!(
            (ran.results("t::good"), ran.findings("t::good")),
            ("pass pass pass".into(), vec![])
        );
        assert_eq!(ran.findings("t::crash"), ["crash x86_64,aarch64,s390x"]);
        assert_eq!(ran.findings("t::failure"), ["check x86_64,aarch64,s390x"]);
    }

    #[test]
    fn the_trampoline_is_invisible_to_the_script() {
        let tests = [
            (
                "order.test",
                "RUN: tool both 2>&1 | tr -d '\\n' | grep -x 0123",
            ),
            ("closed.test", "RUN: tool many | head -n 1"),
            (
                "large.test",
                "RUN: tool many | tool cat | tool cat | count 100000",
            ),
            (
                "unread-pipe.test",
                "RUN: seq 3 | while read n; do tool echo $n; done | count 3",
            ),
            (
                "unread-file.test",
                "RUN: seq 3 > %t; while read n; do tool echo $n; done < %t | count 3",
            ),
            ("no-input.test", "RUN: tool cat | count 0"),
            (
                "bare-environment.test",
                "RUN: env -i $(command -v tool) echo a | count 1",
            ),
            (
                "closed-descriptors.test",
                "RUN: echo a > %t; tool cat %t 200<&- | count 1",
            ),
            (
                "substituted.test",
                "RUN: cmp <(tool echo a) <(tool cat <(echo a))",
            ),
        ];
        assert_eq!(
            Project::with_tests(THREE, &tests)
                .run(&[])
                .exits(0)
                .ids()
                .len(),
            tests.len()
        );
    }
}
