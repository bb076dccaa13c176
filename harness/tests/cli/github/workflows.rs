//! The reusable workflows and the action, from the release's download to the checks.

use super::release::{
    dashboard_job, generated_workflow, job_with_action, release_path, server_with_release,
};
use super::runner::{Event, Mishap, Runner};
use crate::scan::HAZARD;
use crate::support::{NATIVE, Project, Ran};

const NO_LLVM: &str = "host-llvm: skipped";

#[test]
fn the_jobs_that_build_and_test_get_the_image_that_the_project_needs() {
    let server = server_with_release();
    let debian = "buildpack-deps:bookworm";
    let with_podman = "rust:1-bookworm --privileged --volume /var/lib/containers";
    let (cross, own) = ("cross: {}", "script: 'true'\ncontainer: debian:13");
    let released_inputs = "repository: tools/samebits, ref: v1, container: ''";
    for (build, inputs, expected) in [
        (cross, "", [with_podman, "rust:1-bookworm", debian]),
        (
            "cargo: {}\ncontainer: debian:13",
            "",
            ["", "debian:13", debian],
        ),
        (own, "", ["debian:13", "debian:13", debian]),
        (own, "container: mine", ["mine"; 3]),
        (own, released_inputs, [""; 3]),
    ] {
        let project = Project::with_crate(NATIVE, build, &["sorted"]);
        let workflow = generated_workflow(&project, &format!("shards: 1, {inputs}"));
        let mut runner = Runner::new(&project, &server);
        let jobs = ["build (x86_64)", "shard (1)", "report"];
        runner.mishaps = Vec::from(jobs.map(|job| (job, Mishap::MachineLost)));
        runner.run(Event::Push, &workflow);
        assert_eq!(jobs.map(|job| &runner.job(job).container), expected);
    }
}

#[test]
fn the_dashboard_installs_its_own_samebits_if_the_tests_ran_on_another_architecture() {
    let project = Project::with_tool(NATIVE, "pipelines: { p: tool echo }");
    let server = server_with_release();
    // 0xffff in the ELF header's `e_machine` is no processor that anything here could emulate.
    let other_architecture = r"  foreign:
    needs: determinism
    steps:
      - run: mkdir bin && (head -c 18 /bin/true && printf '\377\377' && tail -c +21 /bin/true) >bin/samebits
      - { uses: actions/upload-artifact@v7, with: { name: samebits-bin, path: bin } }
";
    let workflow =
        generated_workflow(&project, "shards: 1") + other_architecture + &dashboard_job(&project);
    let mut runner = Runner::new(&project, &server);
    runner.run(Event::Push, &workflow).passed_except(&[NO_LLVM]);
    assert!(runner.job("keep").log.contains("== Install samebits"));
    assert!(
        project
            .read("../pages/index.html")
            .contains(&runner.sha[..7])
    );
}

#[test]
fn a_shard_learns_from_the_historys_branch_which_cases_are_flaky() {
    let project = Project::with_tool("[x86_64]", "pipelines: { p: tool time }");
    let server = server_with_release();
    let workflow = generated_workflow(&project, "shards: 1, fail-on: new, why: false")
        + &dashboard_job(&project);
    let mut runner = Runner::new(&project, &server);
    runner
        .run(Event::Push, &workflow)
        .passed_except(&[NO_LLVM, "report: failure"]);
    runner.run(Event::Push, &workflow).passed_except(&[NO_LLVM]);
    let log = &runner.job("shard (1)").log;
    assert!(
        log.contains("1 case that the history knows as flaky"),
        "{log}"
    );
    assert!(server.summary("samebits").contains("flaky; first bad"));
}

#[test]
fn a_project_in_a_subfolder_gets_its_repositorys_submodules_and_theirs() {
    let project = Project::with_tool(NATIVE, "pipelines: { p: 'tool cat {input}' }");
    project.write("../inner/b.txt", "beta\n").commit("../inner");
    project.write("../outer/README", "").commit("../outer");
    project.git(&["-C", "../outer", "submodule", "add", "../inner"]);
    project.commit("../outer");
    project.commit(".");
    project.git(&["submodule", "add", "../outer"]);
    project.edit("samebits.yaml", "in/*", "../outer/inner/*.txt");
    project.write("compiler/README", "");
    project.git(&["mv", "samebits.yaml", "tool.c", "compiler"]);

    let mut init = project.command(&["init", "--workflow", "tools/samebits"]);
    Ran::from(
        init.current_dir(project.root.join("compiler"))
            .output()
            .unwrap(),
    )
    .exits(0);
    let server = server_with_release();
    Runner::new(&project, &server)
        .run(Event::Push, &project.read(".github/workflows/samebits.yml"))
        .passed_except(&[NO_LLVM]);
    assert!(server.summary("samebits").starts_with("## Passed: 1 case"));
}

#[test]
fn the_scan_job_annotates_the_hazards_that_a_push_adds() {
    let project = Project::with_tool(NATIVE, "pipelines: { p: tool echo }");
    project.write("lib/old.cpp", HAZARD).commit(".");
    let server = server_with_release();
    let mut runner = Runner::new(&project, &server);
    let workflow = generated_workflow(&project, "shards: 1");
    let mut scan_job = |inputs: &str| {
        runner.mishaps = vec![
            ("build (x86_64)", Mishap::MachineLost),
            ("shard (1)", Mishap::MachineLost),
        ];
        let job = runner
            .run(Event::Push, &workflow.replace("shards: 1", inputs))
            .job("scan");
        let annotations = job.log.lines().filter(|line| line.starts_with("::error"));
        let places: Vec<&str> = annotations
            .map(|line| line.split("::").nth(1).unwrap())
            .collect();
        format!("{} {}", job.result, places.join(" "))
    };
    assert_eq!(scan_job("shards: 1"), "success ");
    assert_eq!(
        scan_job("shards: 1, scan: all"),
        "failure error file=lib/old.cpp,line=2,title=argument-order"
    );
    project.write("lib/a, b.cpp", HAZARD.replace("void f", "void copy"));
    assert_eq!(
        scan_job("shards: 1"),
        "failure error file=lib/a%2C b.cpp,line=2,title=argument-order"
    );
}

mod needs_cross {
    use super::*;

    #[test]
    fn the_workflow_builds_once_runs_in_shards_and_publishes_what_one_run_would() {
        // The jobs are in this image already, so samebits must not start it again.
        let rest = "container: localhost/absent\npipelines: { p: 'tool cat {input}' }";
        let project = Project::with_tool("[x86_64, s390x]", rest);
        for number in 0..8 {
            project.write(&format!("in/{number}.txt"), "text\n");
        }
        let server = server_with_release();
        let workflow = generated_workflow(&project, "shards: 2");
        let mut runner = Runner::new(&project, &server);
        runner.run(Event::Push, &workflow).passed_except(&[NO_LLVM]);
        for job in &runner.statuses {
            assert_eq!(job.log.contains("Building"), job.name.contains("build"));
        }
        assert_eq!(server.check("samebits")["head_sha"], runner.sha);
        assert!(
            server
                .summary("samebits")
                .starts_with("## Passed: 9 cases on 2 targets")
        );
        assert_eq!(
            server.checks(),
            [
                "samebits: success",
                "samebits (x86_64): success",
                "samebits (s390x): success"
            ]
        );

        runner.mishaps = vec![("shard (2)", Mishap::MachineLost)];
        runner.run(Event::Push, &workflow).passed_except(&[
            NO_LLVM,
            "shard (2): failure",
            "report: failure",
        ]);
        assert!(server.summary("samebits").contains("of shard `2/2`"));

        project.edit(
            "tool.c",
            "static int copy",
            "#ifdef __s390x__\n#include <acme.h>\n#endif\nstatic int copy",
        );
        runner.run(Event::Push, &workflow).passed_except(&[
            NO_LLVM,
            "build (s390x): failure",
            "shard (1): failure",
            "shard (2): failure",
            "report: failure",
        ]);
        assert!(
            server
                .summary("samebits")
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
        let project = Project::with_tool("[x86_64, s390x]", "pipelines: { p: tool echo }");
        let server = server_with_release();
        let workflow = generated_workflow(&project, "shards: 1, fail-on: new, why: false")
            + &dashboard_job(&project);
        let mut runner = Runner::new(&project, &server);
        runner.run(Event::Push, &workflow).passed_except(&[NO_LLVM]);
        assert!(!runner.job("keep").log.contains("== Install samebits"));

        project.edit("samebits.yaml", "tool echo", "tool word");
        runner
            .run(Event::Push, &workflow)
            .passed_except(&[NO_LLVM, "report: failure"]);
        assert!(server.summary("samebits").contains("(new)"));
        let bad = runner.sha.clone();
        runner.run(Event::Push, &workflow).passed_except(&[NO_LLVM]);
        assert!(server.summary("samebits").contains("existing"));

        let overview = project.read("../pages/index.html");
        assert!(
            overview.contains("1 of 1 case fails") && overview.contains("still failing"),
            "{overview}"
        );
        let first_bad = overview.split("first-bad").nth(1).unwrap();
        assert!(first_bad.split("</td>").next().unwrap().contains(&bad[..7]));
        let pages = project.files("../pages");
        assert_eq!(
            pages.iter().filter(|name| name.starts_with("run-")).count(),
            3
        );
    }

    #[test]
    fn the_action_alone_runs_publishes_and_ends_as_the_check_did() {
        let project = Project::with_tool("[x86_64, s390x]", "pipelines: { p: tool echo }");
        let server = server_with_release();
        let (workflow, failed) = (job_with_action(""), ["determinism: failure"]);
        let mut runner = Runner::new(&project, &server);
        runner.run(Event::Push, &workflow).passed_except(&[]);
        assert_eq!(server.check("samebits")["conclusion"], "success");

        project.edit("samebits.yaml", "tool echo", "tool word");
        runner
            .run(Event::Push, &job_with_action("name: 'a b; $(c)'"))
            .passed_except(&failed);
        assert_eq!(
            server.check("a b; $(c) (s390x)")["output"]["title"],
            "Failed: 1 byte-order"
        );

        let published = server.checks().len();
        server
            .state()
            .files
            .get_mut(&release_path())
            .unwrap()
            .push(0);
        runner.run(Event::Push, &workflow).passed_except(&failed);
        assert!(runner.job("determinism").log.contains("FAILED"));
        server.state().files.clear();
        runner.run(Event::Push, &workflow).passed_except(&failed);
        assert!(runner.job("determinism").log.contains("from-source: true"));
        assert_eq!(server.checks().len(), published);
    }
}
