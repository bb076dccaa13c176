//! The reusable workflow and the action, from the release's download to the checks.

use std::process::Command;

use super::runner::Runner;
use super::server::Server;
use crate::support::{Project, Ran, sha256};

/// Serves this build as the release that the action fetches, and returns its address on the server.
fn release(project: &Project, server: &Server) -> String {
    let script = "strip -o samebits \"$0\" && tar -c samebits | gzip -1 >release";
    let packed = Command::new("sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_samebits")])
        .current_dir(project.outside(""))
        .output();
    Ran::from(packed.unwrap()).exits(0);
    let (archive, file) = (
        std::fs::read(project.outside("release")).unwrap(),
        format!("samebits-{}-linux.tar.gz", std::env::consts::ARCH),
    );
    let path = format!(
        "/tools/samebits/releases/download/v{}/{file}",
        env!("CARGO_PKG_VERSION")
    );
    let checksum = format!("{}  {file}\n", sha256(&archive)).into_bytes();
    server.state().files.extend([
        (format!("{path}.sha256"), checksum),
        (path.clone(), archive),
    ]);
    path
}

fn inputs(pairs: &[(&str, &str)]) -> Vec<(String, String)> {
    pairs
        .iter()
        .map(|&(name, value)| (name.into(), value.into()))
        .collect()
}

mod needs_cross {
    use super::*;

    #[test]
    fn the_workflow_builds_once_runs_in_shards_and_publishes_what_one_run_would() {
        let (project, server) = (
            Project::with_tool("[x86_64, s390x]", "pipelines: { p: 'tool cat {input}' }"),
            Server::start(),
        );
        for number in 0..8 {
            project.write(&format!("in/{number}.txt"), "text\n");
        }
        release(&project, &server);
        let given = inputs(&[
            ("repository", "tools/samebits"),
            ("ref", "v1"),
            ("shards", "2"),
        ]);
        let call = |lost, expected: [&str; 6]| {
            let mut runner = Runner {
                project: &project,
                server: &server,
                sha: project.commit("."),
                lost,
                log: Vec::new(),
            };
            let jobs = [
                "plan",
                "build x86_64",
                "build s390x",
                "shard 1",
                "shard 2",
                "report",
            ];
            let expected: Vec<String> = jobs
                .iter()
                .zip(expected)
                .map(|(job, result)| format!("{job}: {result}"))
                .collect();
            assert_eq!(runner.call_workflow(&given), expected, "{:#?}", runner.log);
            assert!(
                runner
                    .log
                    .iter()
                    .all(|(job, log)| job.starts_with("build") || !log.contains("Building"))
            );
            assert_eq!(server.check("samebits")["head_sha"], runner.sha);
            server.summary("samebits")
        };
        let (good, bad) = ("success", "failure");
        assert!(call(&[], [good; 6]).starts_with("## Passed: 9 cases on 2 targets"));
        assert_eq!(
            server.checks(),
            [
                "samebits: success",
                "samebits (x86_64): success",
                "samebits (s390x): success"
            ]
        );

        assert!(call(&["shard 2"], [good, good, good, good, bad, bad]).contains("of shard `2/2`"));

        project.edit(
            "tool.c",
            "static int copy",
            "#ifdef __s390x__\n#include <acme.h>\n#endif\nstatic int copy",
        );
        assert!(
            call(&[], [good, good, bad, bad, bad, bad])
                .contains("### dependency: `acme.h`, `s390x`")
        );
        assert_eq!(
            server.checks()[6..],
            [
                "samebits: failure",
                "samebits (x86_64): success",
                "samebits (s390x): failure"
            ]
        );
    }

    #[test]
    fn the_workflows_keep_the_history_mark_findings_against_it_and_deploy_the_dashboard() {
        let (project, server) = (
            Project::with_tool("[x86_64, s390x]", "pipelines: { p: tool echo }"),
            Server::start(),
        );
        release(&project, &server);
        Ran::from(
            Command::new("git")
                .args(["init", "-q", "--bare"])
                .arg(project.outside("repository.git"))
                .output()
                .unwrap(),
        )
        .exits(0);
        let given = inputs(&[
            ("repository", "tools/samebits"),
            ("ref", "v1"),
            ("shards", "1"),
            ("fail-on", "new"),
            ("why", "false"),
        ]);
        let push = || {
            let mut runner = Runner {
                project: &project,
                server: &server,
                sha: project.commit("."),
                lost: &[],
                log: Vec::new(),
            };
            let report = runner.call_workflow(&given).pop().unwrap();
            assert_eq!(
                runner.call("dashboard.yml", &[]),
                ["keep: success", "pages: success"],
                "{:#?}",
                runner.log
            );
            (runner.sha, report, server.summary("samebits"))
        };
        assert_eq!(push().1, "report: success");
        project.edit("samebits.yaml", "tool echo", "tool word");
        let (bad, report, summary) = push();
        assert!(
            report == "report: failure" && summary.contains("(new)"),
            "{summary}"
        );
        let (_, report, summary) = push();
        assert!(
            report == "report: success" && summary.contains("existing"),
            "{summary}"
        );

        let overview = project.read("../pages/index.html");
        assert!(
            overview.contains("1 of 1 case fails") && overview.contains("still failing"),
            "{overview}"
        );
        assert!(
            overview
                .split("first-bad")
                .nth(1)
                .unwrap()
                .split("</td>")
                .next()
                .unwrap()
                .contains(&bad[..7])
        );
        assert_eq!(
            project
                .files("../pages")
                .iter()
                .filter(|name| name.starts_with("run-"))
                .count(),
            3
        );
    }

    #[test]
    fn the_action_alone_runs_publishes_and_ends_as_the_check_did() {
        let (project, server) = (
            Project::with_tool("[x86_64, s390x]", "pipelines: { p: tool echo }"),
            Server::start(),
        );
        let path = release(&project, &server);
        let mut runner = Runner {
            project: &project,
            server: &server,
            sha: project.commit("."),
            lost: &[],
            log: Vec::new(),
        };
        assert!(runner.use_action(&[]), "{:#?}", runner.log);
        assert_eq!(server.check("samebits")["conclusion"], "success");

        project.edit("samebits.yaml", "tool echo", "tool word");
        assert!(!runner.use_action(&inputs(&[("name", "a b; $(c)")])));
        assert_eq!(
            server.check("a b; $(c) (s390x)")["output"]["title"],
            "Failed: 1 byte-order"
        );

        let published = server.checks().len();
        server.state().files.get_mut(&path).unwrap().push(0);
        assert!(
            !runner.use_action(&[]) && runner.log[0].1.contains("FAILED"),
            "{:#?}",
            runner.log
        );
        server.state().files.clear();
        assert!(
            !runner.use_action(&[]) && runner.log[0].1.contains("from-source: true"),
            "{:#?}",
            runner.log
        );
        assert_eq!(server.checks().len(), published);
    }
}
