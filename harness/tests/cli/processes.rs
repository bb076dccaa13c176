//! Time limits, interrupts and parallelism.

use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{NATIVE, Project, Ran, eventually};

/// How many processes have `marker` among their arguments.
fn running(marker: &str) -> usize {
    let commands = std::fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|entry| std::fs::read(entry.path().join("cmdline")).ok());
    commands.filter(|command| String::from_utf8_lossy(command).contains(marker)).count()
}

fn hanging_project(targets: &str, rest: &str) -> (Project, String) {
    let project = Project::with_tool(targets, "");
    let marker = format!("marker{}", project.outside("").display()).replace('/', "-");
    project.configure(
        targets,
        &format!("pipelines: {{ quick: tool echo, stuck: 'tool hang {marker} & tool hang {marker}' }}\n{rest}"),
    );
    (project, marker)
}

#[test]
fn a_time_limit_ends_the_whole_case() {
    let (project, marker) = hanging_project("[x86_64, s390x]", "timeout: 1");
    let ran = project.run(&["stuck"]).exits(1);
    assert_eq!(
        (ran.results("stuck"), ran.findings("stuck")),
        ("timeout timeout".into(), vec!["timeout x86_64,s390x".to_owned()])
    );
    eventually("the tools end", || running(&marker) == 0);
}

#[test]
fn xfail_does_not_excuse_a_timeout() {
    let project = Project::with_tool(NATIVE, "suites: { t: { path: test, timeout: 0.5 } }");
    project.write("test/a.test", "XFAIL: *\nRUN: tool hang");
    assert_eq!(project.run(&[]).exits(1).results("t::"), "timeout");
}

#[test]
fn a_signal_leaves_nothing_running_and_keeps_the_finished_cases() {
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGKILL] {
        let (project, marker) = hanging_project(NATIVE, "");
        let mut command = project.command(&["run", "-j1", "--json", "--out", "out"]);
        let child =
            command.env("TMPDIR", project.outside("")).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        eventually("the tools start", || running(&marker) == 4);
        kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
        let ran = Ran::from(child.wait_with_output().unwrap());
        eventually("the tools end", || running(&marker) == 0);
        let again = project.samebits(&["report", "out", "--json"]).exits(2);
        if signal != Signal::SIGKILL {
            assert_eq!((ran.exits(2).results("quick"), again.results("stuck")), ("pass".into(), "not-run".into()));
        }
    }
}

#[test]
fn targets_of_one_case_run_at_the_same_time_in_folders_of_their_own() {
    // Each waits for the other, so one after the other they would time out.
    let test = "RUN: tool echo a > %t && touch %S/%{target}
RUN: until [ -e %S/x86_64 -a -e %S/s390x ]; do sleep 0.01; done
RUN: tool echo b >> %t && count 2 < %t";
    let project = Project::with_tests("[x86_64, s390x]", &[("a.test", test)]);
    assert_eq!(project.run(&["-j2"]).exits(0).results("t::"), "pass pass");
}
