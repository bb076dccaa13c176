//! Telling a flaky compiler from an architecture difference.

use crate::support::{NATIVE, Project, THREE};

fn moody(targets: &str, pipelines: &[&str]) -> Project {
    let lines: String = pipelines
        .iter()
        .map(|name| format!("\n  {name}: tool {name}"))
        .collect();
    let project = Project::with_tool(targets, &format!("pipelines:{lines}"));
    project.write("tool.c", include_str!("fixtures/moody.c"));
    project
}

#[test]
fn a_failure_that_goes_away_is_not_retried_away() {
    let project = Project::with_tests(
        NATIVE,
        &[(
            "a.test",
            "RUN: tool echo; test -e %S/ran || { touch %S/ran; false; }",
        )],
    );
    let ran = project.run(&[]).exits(1);
    assert_eq!(
        (ran.results("t::"), ran.findings("t::")),
        (
            "fail".into(),
            vec!["check x86_64".to_owned(), "unstable x86_64".to_owned()]
        )
    );
}

#[test]
fn shake_refuses_a_tool_that_it_cannot_reach() {
    let project = moody(NATIVE, &["clock"]);
    project.edit("samebits.yaml", "-Wall", "-static");
    project
        .run(&["--shake"])
        .exits(2)
        .says("dynamically linked");
}

#[test]
fn shake_reaches_the_program_behind_a_wrapper_script() {
    let project = Project::with_tool(NATIVE, "pipelines: { pair: tool pair }");
    project.write("tool.c", include_str!("fixtures/heap.c"));
    project.write("wrapper", "#!/bin/sh\n\"$0.real\" \"$@\"\n");
    project.edit(
        "samebits.yaml",
        r#"/tool"', inputs: [tool.c"#,
        r#"/tool.real" && install wrapper "$BUILD_DIR/tool"', inputs: [wrapper, tool.c"#,
    );
    let ran = project.run(&["--shake"]).exits(1);
    assert_eq!(ran.detail("pair", "varies_with"), r#"["heap-layout"]"#);
}

mod needs_cross {
    use super::*;

    #[test]
    fn shake_reverses_every_two_blocks_and_leaves_a_correct_program_alone() {
        let project = Project::with_tool(THREE, "");
        let log = project.outside("orders").display().to_string();
        let order = format!("tool order | tee -a {log}-{{target}}");
        project.configure(
            THREE,
            &format!("pipelines: {{ correct: tool correct, order: '{order}' }}"),
        );
        project.write("tool.c", include_str!("fixtures/heap.c"));
        let ran = project.run(&["--shake"]).exits(1);
        assert!(ran.findings("correct").is_empty());
        assert_eq!(ran.results("correct"), "pass pass pass");
        assert_eq!(ran.findings("order"), ["unstable x86_64,aarch64,s390x"]);
        assert_eq!(ran.detail("order", "varies_with"), r#"["heap-layout"]"#);
        for target in ["x86_64", "aarch64", "s390x"] {
            let orders = std::fs::read_to_string(format!("{log}-{target}")).unwrap();
            let is_mirror = |a: &str, b: &str| a.bytes().zip(b.bytes()).all(|(a, b)| a != b);
            let has_mirror = |a| orders.lines().any(|b| is_mirror(a, b));
            assert!(orders.lines().any(has_mirror), "{target}: {orders}");
        }
    }

    #[test]
    fn a_clock_seed_is_unstable_on_every_target_and_no_difference_between_them() {
        let project = Project::with_tool(THREE, "pipelines: { p: tool time }");
        assert_eq!(
            project.run(&[]).exits(1).findings("p"),
            ["unstable x86_64,aarch64,s390x"]
        );
        project
            .samebits(&["run", "--target", "x86_64"])
            .exits(1)
            .says("again")
            .says("│ seed ");
    }

    #[test]
    fn cases_run_as_often_as_promised() {
        let counted = |command: &str, args: &[&str]| {
            let project = Project::with_tests(
                THREE,
                &[(
                    "a.test",
                    &format!("RUN: echo %{{target}} >> %S/log; {command}"),
                )],
            );
            project.run(args);
            ["x86_64", "aarch64", "s390x"]
                .map(|target| project.read("test/log").matches(target).count())
        };
        assert_eq!(counted("tool echo", &[]), [2, 1, 1]);
        assert_eq!(counted("tool echo", &["--repeat", "3"]), [3, 3, 3]);
        assert_eq!(counted("tool word", &["--repeat", "1"]), [2, 1, 2]);
    }

    #[test]
    fn shake_names_the_one_thing_that_matters_on_each_target() {
        let things = [
            "heap-layout",
            "memory-contents",
            "clock",
            "thread-count",
            "locale",
            "working-folder",
        ];
        let project = moody(
            THREE,
            &[
                &things[..],
                &["nothing", "random", "process", "load-addresses"],
            ]
            .concat(),
        );
        project.run(&things).exits(0);
        let ran = project.run(&["--shake"]).exits(1);
        for thing in things.into_iter().chain(["load-addresses"]) {
            assert_eq!(
                ran.findings(thing),
                ["unstable x86_64,aarch64,s390x"],
                "{thing}"
            );
            assert_eq!(ran.detail(thing, "varies_with"), format!("[\"{thing}\"]"));
        }
        assert!(ran.findings("nothing").is_empty());
        assert_eq!(ran.detail("random", "varies_with"), r#"["random-bytes"]"#);
        assert_eq!(ran.detail("process", "varies_with"), "null");
        assert!(ran.detail("process", "cause").contains("cannot hold still"));
    }
}
