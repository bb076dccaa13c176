//! The programs that a step starts: the target's helpers, wrapper scripts, and the host's programs.

use super::{TWO, project, suite};
use crate::support::{Project, sha256};

/// Puts a script called `name` first on the project's PATH.
fn install_on_host(project: &mut Project, name: &str) {
    project.write_script(&format!("../host/{name}"), "echo from the host");
    let path = std::env::var("PATH").unwrap();
    project.set_env(
        "PATH",
        format!("{}:{path}", project.outside("host").display()),
    );
}

#[test]
fn a_host_program_is_mentioned_once_unless_it_is_a_shell_or_of_coreutils() {
    let mut project = suite(
        TWO,
        &[
            ("a", "driver shell 'formatter | sort'"),
            ("b", "driver shell formatter | sed 1q"),
        ],
    );
    install_on_host(&mut project, "formatter");
    let ran = project.run(&[]).exits(0);
    assert_eq!(ran.by_name().len(), 1, "{ran}");
    assert_eq!(ran.stdout.matches("`formatter`").count(), 1, "{ran}");
}

#[test]
fn the_hosts_copy_of_a_targets_program_tests_nothing() {
    let mut project = suite(
        TWO,
        &[
            ("tool", "driver shell 'helper value'"),
            ("script", "driver same | helper"),
            ("coreutils", "driver same | fmt"),
            ("negated", "driver same; ! helper | false"),
        ],
    );
    install_on_host(&mut project, "helper");
    project.edit(
        "samebits.yaml",
        "libexec/helper;",
        "libexec/helper bin/fmt;",
    );
    let ran = project
        .run(&[])
        .exits(2)
        .says("`driver` ran the host's `helper`")
        .says("the script ran the host's `helper`")
        .says("{build}/libexec/helper");
    for name in ["tool", "script", "coreutils", "negated"] {
        assert_eq!(ran.results(&format!("t::{name}")), "error error");
    }
}

mod needs_cross {
    use super::*;
    use crate::support::THREE;

    #[test]
    fn a_helper_runs_on_its_tools_target_however_it_is_started() {
        let ways = ["exec", "spawn", "system", "popen", "self", "memory"];
        let pipelines = ways.map(|way| format!("  {way}: driver helper {way} value\n"));
        let project = project(
            THREE,
            &format!(
                "pipelines:\n{}  path: driver helper spawn self\n  wrapped: wrapper {{build}} value",
                pipelines.concat()
            ),
        );
        project.edit("samebits.yaml", "tools: {", "tools: { wrapper: wrapper.sh,");
        project.write_script("wrapper.sh", r#"exec "$1/libexec/helper" "$2""#);
        let ran = project.run(&[]).exits(1);
        for way in ways.into_iter().chain(["wrapped"]) {
            assert_eq!(ran.findings(way), ["value aarch64,s390x"], "{way}: {ran}");
        }
        assert_eq!(
            ran.hash("path", "s390x"),
            sha256("<build>/libexec/helper\nhelper\n")
        );
        assert!(ran.by_name().is_empty(), "{ran}");
    }

    #[test]
    fn a_warm_step_is_observed_as_a_cold_one_is() {
        let project = project(
            "[s390x]",
            "pipelines: { p: \"driver shell 'cat {input}.opts; sed -n 1q {input}; {build}/libexec/helper value'\" }",
        );
        project.write("in/a.txt.opts", "fold\n");
        for number in 0..8 {
            project.write(&format!("in/k{number}.txt"), "");
            project.write(&format!("in/k{number}.txt.opts"), "fold\n");
        }
        let warm = project.run(&[]).exits(0).says(" by running ");
        assert_eq!(warm.hash("p::in/k7", "s390x"), sha256("fold\nvalue 244\n"));
        assert_eq!(warm.json(), project.run(&["--cold"]).json());
        warm.says("`sed`").never_says("warm launcher");
    }

    #[test]
    fn a_script_that_starts_nothing_of_an_emulated_target_has_not_tested_it() {
        let project = project("[x86_64, s390x]", "pipelines: { p: wrapper }");
        project.edit("samebits.yaml", "tools: {", "tools: { wrapper: wrapper.sh,");
        project.write_script("wrapper.sh", "echo same");
        let ran = project.run(&[]).exits(2).says("`wrapper` is a script");
        assert_eq!(ran.results("p::"), "pass error");
    }

    #[test]
    fn a_packaged_driver_finds_its_helpers_in_the_sysroot() {
        let mut project = Project::empty();
        project.share_cache();
        project.write(
            "top.v",
            "module top; initial $display(\"%0d\", 6 * 7); endmodule\n",
        );
        project.write(
            "samebits.yaml",
            "version: 1\ntargets: [x86_64, s390x]\npackages: [iverilog]\n\
             tools: { iverilog: '{sysroot}/usr/bin/iverilog', vvp: '{sysroot}/usr/bin/vvp' }\n\
             pipelines:\n  p: { run: 'iverilog -o top.vvp {input} && vvp top.vvp | grep 42', corpus: [top.v], ignore: ['*.vvp'] }\n",
        );
        assert!(project.run(&[]).exits(0).by_name().is_empty());
    }
}
