//! Nothing untested passes, not even through `not` or XFAIL.

use std::fs;

use crate::support::{NATIVE, Project, THREE};

/// Tests that a tool which never starts would pass.
const NEGATIVE: [(&str, &str); 3] = [
    ("not.test", "RUN: not tool exit 1"),
    ("crash.test", "RUN: not --crash tool crash"),
    ("xfail.test", "XFAIL: *\nRUN: tool exit 1"),
];

mod needs_cross {
    use super::*;

    #[test]
    fn without_qemu_the_run_is_incomplete_and_gives_the_install_line() {
        let mut project = Project::with_tests(THREE, &NEGATIVE);
        project.run(&[]).exits(0);
        project.hide(&["qemu"]);
        let ran = project
            .run(&[])
            .exits(2)
            .says("apt-get install -y --no-install-recommends qemu-user\"");
        assert_eq!(ran.json()["verdict"], "incomplete");
        assert_eq!(
            ran.run_findings(),
            ["dependency aarch64", "dependency s390x"]
        );
        assert_eq!(ran.results("t::xfail"), "xfail not-run not-run");
    }

    #[test]
    fn an_emulator_that_runs_nothing_is_found_out() {
        for linking in ["", "-static"] {
            for body in ["exit 0", "exit 1", "kill -SEGV $$"] {
                let project = Project::with_tests("[{ name: s390x, qemu: bin/qemu }]", &NEGATIVE);
                project.edit("samebits.yaml", "-Wall", linking);
                project.write_script("bin/qemu", body);
                assert_eq!(
                    project.run(&[]).exits(2).run_findings(),
                    ["emulator s390x"],
                    "{linking} {body}"
                );
            }
        }
        let project = Project::with_tests("[{ name: s390x, cpu: no-such-cpu }]", &NEGATIVE);
        assert_eq!(
            project.run(&[]).exits(2).says("no-such-cpu").run_findings(),
            ["emulator s390x"]
        );
    }

    #[test]
    fn a_sysroot_without_its_loader_or_a_library_is_incomplete() {
        let project = Project::with_tests("[x86_64, s390x]", &NEGATIVE);
        project.edit("samebits.yaml", "corpus:", "packages: [libc6]\ncorpus:");
        project.borrow_sysroots();
        project.run(&[]).exits(0);
        for (label, file, finding) in [
            ("s390x", "lib/ld64.so.1", "emulator s390x"),
            ("amd64", "lib64/ld-linux-x86-64.so.2", "dependency x86_64"),
            ("s390x", "lib/s390x-linux-gnu/libc.so.6", "dependency s390x"),
            (
                "amd64",
                "lib/x86_64-linux-gnu/libc.so.6",
                "dependency x86_64",
            ),
        ] {
            let path = project.cached("sysroots", label).join("root").join(file);
            fs::rename(&path, project.outside("aside")).unwrap();
            assert_eq!(
                project.run(&[]).exits(2).run_findings(),
                [finding],
                "{file}"
            );
            fs::rename(project.outside("aside"), &path).unwrap();
        }

        // The same when it goes missing after the proof.
        project.write(
            "test/late.test",
            "RUN: rm %{sysroot}/lib/ld64.so.1\nRUN: not tool exit 1",
        );
        assert_eq!(
            project
                .run(&["late", "--target", "s390x"])
                .exits(2)
                .findings("t::late"),
            ["emulator s390x"]
        );
    }

    #[test]
    fn a_test_that_cannot_run_is_never_an_expected_failure() {
        let tests = [
            ("missing.test", "XFAIL: *\nRUN: tool echo | no-such-program"),
            (
                "negated.test",
                "RUN: tool echo && not no-such-program 2>/dev/null",
            ),
            ("path.test", "XFAIL: *\nRUN: tool echo && ./no-such-script"),
            (
                "piped.test",
                "XFAIL: *\nRUN: tool echo | ./no-such-script | FileCheck %s",
            ),
            (
                "wrapped.test",
                "RUN: tool echo && not env A=1 no-such-program",
            ),
            ("negated-bypass.test", "RUN: not --crash %{build}/tool echo"),
            ("syntax.test", "XFAIL: *\nRUN: tool echo 'unclosed"),
            ("dangling.test", "XFAIL: *\nRUN: tool echo \\"),
            ("condition.test", "REQUIRES: a &&\nRUN: tool echo"),
            ("no-run-line.test", "RUN : tool echo"),
            ("bypass.test", "XFAIL: *\nRUN: %{build}/tool echo"),
        ];
        let ran = Project::with_tests("[s390x]", &tests).run(&[]).exits(2);
        for (name, _) in tests {
            assert_eq!(ran.results(&format!("t::{name}")), "error", "{name}");
        }
    }

    #[test]
    fn a_run_that_tests_nothing_is_incomplete() {
        Project::with_tests(NATIVE, &[("a.test", "REQUIRES: typo\nRUN: tool echo")])
            .run(&[])
            .exits(2)
            .says("no case ran a tool");
        Project::with_tests(NATIVE, &[("a.test", "RUN: true")])
            .run(&[])
            .exits(2)
            .says("no case ran a tool");
        Project::with_tests(THREE, &[("a.test", "REQUIRES: native\nRUN: tool echo")])
            .run(&[])
            .exits(2)
            .says("no case ran a tool");
        Project::with_tool(NATIVE, "pipelines: { p: 'cat {input}' }")
            .run(&[])
            .exits(2)
            .says("ran none of the programs");
        Project::with_tool(NATIVE, "pipelines: { p: tool echo }")
            .run(&["typo"])
            .exits(2)
            .says("no case's id contains `typo`");
    }

    #[test]
    fn a_requirement_is_checked_in_each_sysroot() {
        let targets = "[{ name: x86_64, packages: [zlib1g-dev] }, s390x]";
        let rest = "pipelines: { p: tool echo }\nrequires: [FileCheck, cmake, zlib]";
        let project = Project::with_tool(targets, rest);
        project.borrow_sysroots();
        let ran = project.run(&[]).exits(2);
        assert_eq!(ran.run_findings(), ["dependency s390x"]);
        assert_eq!(ran.json()["findings"][0]["name"], "zlib");
    }
}
