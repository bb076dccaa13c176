//! The status that users require is right, whatever befalls the jobs before it, and for forks too.

use super::release::{dashboard_job, example, generated_workflow, server_with_release};
use super::runner::{Event, Mishap, Runner};
use super::server::Fault;
use crate::support::{NATIVE, Project};

const REQUIRED: &str = "determinism / report";

#[test]
fn the_last_job_fails_and_is_never_skipped_if_any_before_it_did_not_pass() {
    let project = Project::with_tool(NATIVE, "pipelines: { p: tool echo }");
    let server = server_with_release();
    let workflow = generated_workflow(&project, "shards: 1");
    let mut runner = Runner::new(&project, &server);
    for (job, mishap, complaint) in [
        ("plan", Mishap::MachineLost, "plan did not pass (failure)"),
        (
            "plan",
            Mishap::RunCancelled,
            "plan did not pass (cancelled)",
        ),
        (
            "build (x86_64)",
            Mishap::RunCancelled,
            "build did not pass (cancelled)",
        ),
    ] {
        runner.mishaps = vec![(job, mishap)];
        let last = runner.run(Event::Push, &workflow).job(REQUIRED);
        assert_eq!(last.result, "failure");
        assert!(last.log.contains(complaint), "{}", last.log);
    }

    // This step comes after the build, so the archive is good and so is the check.
    project.write_script("../bin/find", "exit 1");
    assert_eq!(
        runner.run(Event::Push, &workflow).job(REQUIRED).result,
        "failure"
    );
    assert_eq!(server.check("samebits")["conclusion"], "success");
}

#[test]
fn a_forks_status_is_right_without_a_check_and_the_second_workflow_agrees() {
    let project = Project::with_tool(NATIVE, "pipelines: { p: 'tool reject {input}' }");
    let server = server_with_release();
    let workflow = generated_workflow(&project, "shards: 1, fail-on: new, why: false");
    let for_forks = example("workflow_run").replace("--fail-on any", "--fail-on new");
    let mut runner = Runner::new(&project, &server);
    runner.run(Event::Push, &(workflow.clone() + &dashboard_job(&project)));

    let mut from_fork = |expected: &str| {
        let published = server.checks().len();
        let refusal = "Resource not accessible by integration";
        server.inject(move |request| {
            (request.method != "GET").then(|| Fault::Refuse(403, String::new(), refusal))
        });
        let last = runner.run(Event::PullRequest, &workflow).job(REQUIRED);
        assert_eq!(last.result, expected, "{}", last.log);
        assert!(last.log.contains("The token cannot write checks"));
        assert_eq!(server.checks().len(), published);

        server.inject(|_| None);
        runner
            .run(Event::ForksRunEnded, &for_forks)
            .passed_except(&[]);
        assert_eq!(server.checks()[published], format!("samebits: {expected}"));
        assert_eq!(server.check("samebits")["head_sha"], runner.sha);
    };
    from_fork("success");
    project.write("in/b.txt", "beta\n");
    from_fork("failure");
}

#[test]
fn init_and_the_manual_name_that_status() {
    let project = Project::with_tool(NATIVE, "pipelines: { p: tool echo }");
    project
        .samebits(&["init", "--workflow", "tools/samebits"])
        .exits(0)
        .says(REQUIRED);
    assert_eq!(
        project.read(".github/workflows/samebits.yml"),
        example("workflows/samebits.yml")
    );
    assert!(include_str!("../../../../docs/github.md").contains(&format!("`{REQUIRED}`")));
}
