//! The workflow and the action compile nothing twice, by the count of the compiler's real starts,
//! and carry results from run to run.

use super::release::{generated_workflow, job_with_action, server_with_release};
use super::runner::{Event, Mishap, Runner};
use crate::support::{NATIVE, Project};

/// The second name begins with the first, so a careless prefix would restore the wrong cache.
const TWO_TARGETS: &str = "[x86_64, { name: x86_64-wrap, from: x86_64, flags: [-fwrapv] }]";
const HOST_LLVM: [&str; 1] = ["tablegen.c"];
const LLVM: [&str; 3] = ["core.c", "support.c", "unused.c"];
const PROJECT: [&str; 2] = ["main.c", "name.c"];

/// A project whose jobs get a compiler that notes each source that it has compiled. Before that it
/// runs `../before-SOURCE`, if there is one.
fn project_with_watched_compiler(targets: &str) -> Project {
    let project = Project::with_pinned_llvm(targets, "");
    let outside = project.outside("");
    let script = format!(
        r#"for word; do
  case $word in
    -E) source= && break ;;
    *.c) source=${{word##*/}} ;;
  esac
done
outside={outside:?}
if [ -e "$outside/before-$source" ]; then . "$outside/before-$source"; fi
/usr/bin/x86_64-linux-gnu-gcc "$@" && echo "$source" >>"$outside/compiled""#
    );
    project.write_script("../bin/x86_64-linux-gnu-gcc", &script);
    project
}

/// Asserts that, since the last call, each group of sources was compiled that many times.
#[track_caller]
fn assert_compiled(project: &Project, expected: &[(&[&str], usize)]) {
    let compiled = project.read("../compiled");
    for (sources, times) in expected {
        for source in *sources {
            let found = compiled.lines().filter(|line| line == source).count();
            assert_eq!(found, *times, "{source} in {compiled:?}");
        }
    }
    project.write("../compiled", "");
}

fn second_push_compiles_only_the_changed_file(project: &Project, workflow: &str) {
    let server = server_with_release();
    let mut runner = Runner::new(project, &server);
    runner.run(Event::Push, workflow).passed_except(&[]);
    assert_compiled(project, &[(&HOST_LLVM, 1), (&LLVM, 2), (&PROJECT, 2)]);

    project.edit("name.c", "first", "second");
    runner.run(Event::Push, workflow).passed_except(&[]);
    let unchanged = [&HOST_LLVM[..], &LLVM, &["helper.c", "main.c"]].concat();
    assert_compiled(project, &[(&unchanged, 0), (&["name.c"], 2)]);
    assert!(
        server
            .summary("samebits")
            .starts_with("## Passed: 1 case on 2 targets")
    );
    let keys = runner.cache.keys();
    assert!(!keys.iter().any(|key| key.contains("progress")), "{keys:?}");
}

#[test]
fn two_pushes_through_the_workflow_build_llvm_once_for_each_target() {
    let project = project_with_watched_compiler(TWO_TARGETS);
    let workflow = generated_workflow(&project, "shards: 2");
    second_push_compiles_only_the_changed_file(&project, &workflow);
}

#[test]
fn two_pushes_through_the_action_build_llvm_once_for_each_target() {
    let project = project_with_watched_compiler(TWO_TARGETS);
    second_push_compiles_only_the_changed_file(&project, &job_with_action(""));
}

#[test]
fn a_build_that_fails_or_runs_out_of_time_says_so_and_the_next_run_goes_on() {
    let project = project_with_watched_compiler(NATIVE);
    let server = server_with_release();
    let workflow = generated_workflow(&project, "shards: 1");
    let mut runner = Runner::new(&project, &server);
    let failed = [
        "build (x86_64): failure",
        "shard (1): failure",
        "report: failure",
    ];
    let before = |source: &str, script: &str| project.write(&format!("../before-{source}"), script);
    let check_says = |words: &str| {
        let summary = server.summary("samebits");
        assert!(summary.contains(words), "{summary}");
    };

    before(
        "tablegen.c",
        "echo 'tablegen.c:1:1: error: broken' >&2; exit 1",
    );
    let host_failed = [&["host-llvm (x86_64): failure"], &failed[..]].concat();
    runner
        .run(Event::Push, &workflow)
        .passed_except(&host_failed);
    check_says("error: broken");
    assert!(
        runner
            .job("build (x86_64)")
            .log
            .contains("goes on for 900 s")
    );

    // The host's part gets a run without a short limit, which a busy machine might not meet.
    before("tablegen.c", "");
    runner.mishaps = vec![("build (x86_64)", Mishap::RunCancelled)];
    runner.run(Event::Push, &workflow);
    assert!(
        runner
            .job("host-llvm (x86_64)")
            .log
            .contains("-progress-1-1")
    );

    before("support.c", "exec sleep 1000");
    let hurried = workflow.replace("shards: 1", "shards: 1, stop-after: 4");
    runner.run(Event::Push, &hurried).passed_except(&failed);
    check_says("the time ran out for building LLVM for");
    check_says("run the workflow or the command again");

    before("support.c", "");
    before("name.c", "exit 1");
    runner.run(Event::Push, &workflow).passed_except(&failed);
    assert!(runner.job("build (x86_64)").log.contains("-progress-3-1"));

    before("name.c", "");
    runner.run(Event::Push, &workflow).passed_except(&[]);
    assert_compiled(&project, &[(&HOST_LLVM, 1), (&LLVM, 1), (&PROJECT, 1)]);
}

mod needs_cross {
    use super::*;

    /// One result is always audited, so of the base's two, one is reused. With `fresh`, none is.
    fn only_the_bases_results_are_reused(workflow_of: fn(&Project) -> String, events: &[Event]) {
        let project = Project::with_tool("[x86_64, s390x]", "pipelines: { p: 'tool cat {input}' }");
        project.write("in/b.txt", "b");
        let server = server_with_release();
        let workflow = workflow_of(&project);
        let mut runner = Runner::new(&project, &server);
        runner.run(Event::Push, &workflow);
        assert!(!server.summary("samebits").contains("Reused"));
        project.write("in/c.txt", "c");
        for event in events {
            runner.run(*event, &workflow);
            let summary = server.summary("samebits");
            assert!(summary.starts_with("## Passed: 3 cases"), "{summary}");
            assert!(summary.contains("inputs: 1 emulated result."), "{summary}");
        }
        runner.run(
            Event::Push,
            &workflow.replace("fresh: false", "fresh: true"),
        );
        let summary = server.summary("samebits");
        assert!(summary.starts_with("## Passed: 3 cases"), "{summary}");
        assert!(!summary.contains("Reused"), "{summary}");
    }

    #[test]
    fn a_push_reuses_the_results_of_pushes_and_none_of_a_pull_request() {
        only_the_bases_results_are_reused(
            |project| generated_workflow(project, "shards: 1, why: false, fresh: false"),
            &[Event::PullRequest, Event::PullRequestTarget, Event::Push],
        );
    }

    #[test]
    fn the_action_saves_no_results_of_a_forks_code_either() {
        only_the_bases_results_are_reused(
            |_| job_with_action("fresh: false"),
            &[Event::PullRequestTarget, Event::Push],
        );
    }

    /// Keys hold the Debian release, so on a bare Ubuntu runner the host's would never be built.
    #[test]
    fn the_caches_are_named_in_the_container_that_will_build() {
        let mut project = Project::with_tool(NATIVE, "pipelines: { p: tool echo }");
        let image = "localhost/samebits-test-debian";
        project.set_env("SAMEBITS_CONTAINER", image);
        project.set_env("SAMEBITS_CONTAINER_ENGINE", "podman");
        project.set_env("SAMEBITS_CONTAINER_OPTIONS", "--runtime=runc");
        let ran = project
            .samebits(&["github", "caches", "--install"])
            .exits(0);
        assert!(ran.stdout.starts_with("host-llvm-key=\n"), "{}", ran.stdout);
        ran.says(&format!("Entering {image}"));
    }
}
