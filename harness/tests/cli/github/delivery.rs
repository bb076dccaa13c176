//! Getting checks to a server that limits, refuses and loses requests.

use std::collections::HashSet;

use serde_json::json;

use super::server::{Fault, Server, TOKEN};
use super::{SHA, finish, in_actions, publish, publishing, run_with_findings};
use crate::support::{NATIVE, Project};

const BOTH_FAIL: [&str; 2] = ["samebits: failure", "samebits (x86_64): failure"];

#[track_caller]
fn distinct_annotations(server: &Server) -> usize {
    let all = server.annotations();
    assert_eq!(
        all.iter().collect::<HashSet<_>>().len(),
        all.len(),
        "some are there twice"
    );
    all.len()
}

#[test]
fn five_thousand_findings_get_through_every_kind_of_trouble_once() {
    let (project, server) = (run_with_findings(5000), Server::start());
    let reset = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() + 2;
    let mut faults = vec![
        Some(Fault::DropReply),
        Some(Fault::Refuse(
            429,
            "retry-after: 1".into(),
            "Too many requests",
        )),
        None,
        Some(Fault::DropReply),
        Some(Fault::BadGateway),
        Some(Fault::Refuse(
            403,
            format!("x-ratelimit-remaining: 0\r\nx-ratelimit-reset: {reset}"),
            "API rate limit exceeded",
        )),
        Some(Fault::Refuse(502, String::new(), "Server Error")),
        Some(Fault::Silence),
        Some(Fault::Refuse(422, String::new(), "Validation Failed")),
        Some(Fault::Refuse(
            403,
            "retry-after: 1".into(),
            "You have exceeded a secondary rate limit",
        )),
    ]
    .into_iter();
    let mut first_list = Some(Fault::BadGateway);
    server.inject(move |request| match request.method.as_str() {
        "GET" => first_list.take(),
        _ => faults.next().flatten(),
    });
    publish(&project, &server, &["--timeout", "3"])
        .exits(0)
        .says("no answer in 3 s");
    assert_eq!(server.checks(), BOTH_FAIL);
    assert_eq!(distinct_annotations(&server), 500);
    let summary = server.summary("samebits");
    let left_out: usize = regex::Regex::new(r"lack of room: (\d+) findings")
        .unwrap()
        .captures(&summary)
        .unwrap()[1]
        .parse()
        .unwrap();
    assert_eq!(summary.matches("diagnostic: `p::").count() + left_out, 5000);
    assert!(
        summary.starts_with("## Failed: 5000 diagnostic")
            && summary.contains("Left without an annotation: 4500 findings")
    );

    let (writes, job_summary) = (
        || {
            server
                .state()
                .requests
                .iter()
                .filter(|each| each.method != "GET")
                .count()
        },
        project.read("../summary"),
    );
    let before = writes();
    publish(&project, &server, &[]).exits(0).says("Unchanged");
    assert_eq!(
        (writes(), project.read("../summary")),
        (before, job_summary.clone())
    );
    assert!((100_000..1 << 20).contains(&job_summary.len()));
}

#[test]
fn one_annotation_that_github_refuses_costs_no_other() {
    let (project, server) = (run_with_findings(4), Server::start());
    server.inject(|request| {
        let is_bad = request
            .annotations()
            .iter()
            .any(|each| each["path"] == "in/2.txt");
        is_bad.then(|| Fault::Refuse(422, String::new(), "Validation Failed"))
    });
    publish(&project, &server, &[]).exits(0);
    assert_eq!(server.checks(), BOTH_FAIL);
    assert_eq!(
        server.annotations(),
        [
            "failure in/0.txt:3",
            "failure in/1.txt:3",
            "failure in/3.txt:3"
        ]
    );
    assert!(
        server
            .summary("samebits")
            .contains("GitHub refused 1 annotation")
    );
}

#[test]
fn waits_are_bounded_and_publishing_again_carries_on() {
    let (project, server) = (run_with_findings(120), Server::start());
    let mut batches = 0;
    server.inject(move |request| {
        batches += usize::from(!request.annotations().is_empty());
        (batches > 1).then(|| Fault::Refuse(429, "retry-after: 3600".into(), "Too many requests"))
    });
    publish(&project, &server, &[])
        .exits(2)
        .says("would pass --max-wait")
        .says("::error file=in/0.txt");
    assert_eq!(server.checks(), ["samebits: in progress"]);
    server.inject(|_| Some(Fault::Refuse(503, "retry-after: 0".into(), "Unavailable")));
    publish(&project, &server, &[])
        .exits(2)
        .says("after 6 attempts");
    server.inject(|_| None);
    publish(&project, &server, &[]).exits(0);
    assert_eq!(
        (server.checks(), distinct_annotations(&server)),
        (BOTH_FAIL.map(String::from).to_vec(), 120)
    );
}

#[test]
fn a_request_that_arrives_late_leaves_no_check_in_progress_and_a_late_refusal_is_an_error() {
    let (project, server) = (run_with_findings(1), Server::start());
    let mut posts = 0;
    // The first POST takes effect, and the list does not show it yet.
    let mut is_hidden = false;
    server.inject(move |request| {
        posts += usize::from(request.method == "POST");
        match request.method.as_str() {
            "POST" if posts == 1 => {
                is_hidden = true;
                Some(Fault::DropReply)
            }
            "GET" if std::mem::take(&mut is_hidden) => Some(Fault::Stale),
            _ => None,
        }
    });
    publish(&project, &server, &[]).exits(0);
    assert_eq!(
        server.checks(),
        [
            "samebits: failure",
            "samebits: failure",
            "samebits (x86_64): failure"
        ]
    );

    server.inject(|request| {
        (request.method == "PATCH").then(|| Fault::Refuse(403, String::new(), "Forbidden"))
    });
    publish(&project, &server, &["--name", "other"])
        .exits(2)
        .says("left in progress")
        .never_says("read-only");
}

#[test]
fn the_newest_check_is_always_the_one_last_published() {
    let (project, server) = (run_with_findings(1), Server::start());
    for (args, conclusion) in [
        (&["--base", "../run", "--fail-on", "new"][..], "success"),
        (&[], "failure"),
        (&["--base", "../run", "--fail-on", "new"], "success"),
    ] {
        publish(&project, &server, args).exits(0);
        assert_eq!(server.check("samebits")["conclusion"], conclusion);
    }
}

#[test]
fn a_token_that_cannot_write_falls_back_to_workflow_commands_and_says_why() {
    let (project, server) = (run_with_findings(15), Server::start());
    server.inject(|request| {
        (request.method != "GET")
            .then(|| Fault::Refuse(403, String::new(), "Resource not accessible by integration"))
    });
    let ran = publish(&project, &server, &[])
        .exits(0)
        .says("it is read-only")
        .says("leaves out 5 annotations");
    assert_eq!(
        ran.stdout
            .lines()
            .filter(|line| line.starts_with("::error file=in/"))
            .count(),
        10
    );
    assert!(
        ran.stdout.starts_with(
            "::error file=in/0.txt,line=3,title=diagnostic%3A x86_64::p::in/0.txt: the größe of a is wrong%0A"
        ),
        "{ran}"
    );
    assert!(
        project
            .read("../summary")
            .starts_with("## Failed: 15 diagnostic")
    );
    assert_eq!(
        project.read("../output"),
        "verdict=fail\nconclusion=failure\n"
    );

    finish(publishing(&project, &server, &[]).env_remove("GITHUB_TOKEN"))
        .exits(0)
        .says("there is no token")
        .says("::error ");
    finish(publishing(&project, &server, &[]).env("GITHUB_TOKEN", "ghs_expired_token\n"))
        .exits(2)
        .says("401")
        .never_says("ghs_expired_token");
    finish(publishing(&project, &server, &[]).env("GITHUB_TOKEN", "two\nlines"))
        .exits(2)
        .says("check GITHUB_TOKEN");
    assert!(server.checks().is_empty());
}

#[test]
fn each_event_gets_its_own_commit() {
    let (project, head) = (
        run_with_findings(1),
        "2222222222222222222222222222222222222222",
    );
    let server = Server::start();
    for (event, payload, expected) in [
        ("push", json!({ "after": head }), Some(SHA)),
        (
            "pull_request",
            json!({ "pull_request": { "head": { "sha": head } } }),
            Some(head),
        ),
        (
            "pull_request_target",
            json!({ "pull_request": { "head": { "sha": head } } }),
            Some(head),
        ),
        (
            "merge_group",
            json!({ "merge_group": { "head_sha": head } }),
            Some(head),
        ),
        (
            "workflow_run",
            json!({ "workflow_run": { "head_sha": head } }),
            Some(head),
        ),
        ("workflow_run", json!({}), None),
        (
            "pull_request",
            json!({ "pull_request": { "head": { "sha": "../../x" } } }),
            None,
        ),
    ] {
        project.write("../event", payload.to_string());
        let in_event = |args| {
            finish(
                publishing(&project, &server, args)
                    .env("GITHUB_EVENT_NAME", event)
                    .env("GITHUB_EVENT_PATH", project.outside("event")),
            )
        };
        match expected {
            Some(sha) => {
                assert_eq!(
                    in_event(&["--dry-run"]).exits(0).json()["requests"][0]["body"]["head_sha"],
                    sha,
                    "{event}"
                )
            }
            None => _ = in_event(&[]).exits(2).says("commit"),
        }
    }
    assert!(server.state().requests.is_empty());

    let planned = publish(&project, &server, &["--dry-run"]).json()["requests"].clone();
    publish(&project, &server, &[]).exits(0);
    let sent: Vec<_> = server
        .state()
        .requests
        .iter()
        .filter(|each| each.method != "GET")
        .map(|each| each.body.clone())
        .collect();
    assert_eq!(
        planned
            .as_array()
            .unwrap()
            .iter()
            .map(|each| each["body"].clone())
            .collect::<Vec<_>>(),
        sent
    );
}

#[test]
fn the_token_reaches_no_build_no_test_and_no_record() {
    let project = Project::with_tests(
        NATIVE,
        &[("a.test", "RUN: tool echo && env && cat /proc/$PPID/environ")],
    );
    project.edit(
        "samebits.yaml",
        "script: '",
        "script: 'env; cat /proc/$PPID/environ; ",
    );
    let mut command = in_actions(&project, &Server::start(), &["run", "--out", "../run"]);
    finish(
        command
            .env("MY_URL", format!("https://x:{TOKEN}@example.invalid"))
            .env("ACTIONS_RUNTIME_TOKEN", "runtime-secret"),
    )
    .exits(0);
    let recorded: String = project
        .files("../run")
        .iter()
        .map(|file| project.read(&format!("../run/{file}")))
        .collect();
    assert!(
        recorded.matches("GITHUB_REPOSITORY=acme/hls").count() >= 3,
        "the environments were not recorded"
    );
    assert!(!recorded.contains(TOKEN) && !recorded.contains("runtime-secret"));
}
