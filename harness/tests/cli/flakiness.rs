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

mod needs_cross {
    use super::*;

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
        assert_eq!(counted("tool word", &["--repeat", "1"]), [2, 2, 2]);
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
            &[&things[..], &["nothing", "random", "process"]].concat(),
        );
        project.run(&things).exits(0);
        let ran = project.run(&["--shake"]).exits(1);
        for thing in things {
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
