//! Time limits, interrupts and parallelism.

use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{NATIVE, Project, Ran, apt, eventually, sha256};

/// How many processes have `marker` among their arguments.
fn running(marker: &str) -> usize {
    let commands = std::fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|entry| std::fs::read(entry.path().join("cmdline")).ok());
    commands
        .filter(|command| String::from_utf8_lossy(command).contains(marker))
        .count()
}

fn marker_of(project: &Project) -> String {
    format!("marker{}", project.outside("").display()).replace('/', "-")
}

/// Its tools ignore SIGTERM. One is a daemon, one has no variables, and one is in a group of its own.
fn hanging_project(targets: &str, rest: &str) -> (Project, String) {
    let project = Project::with_tool(targets, "");
    let marker = marker_of(&project);
    let hang = format!("tool hang {marker}");
    let stuck = format!(
        "setsid -f {hang}; setsid -f env -i $(which tool) hang {marker}; timeout 999 {hang} & {hang}"
    );
    project.configure(
        targets,
        &format!("pipelines: {{ quick: tool echo, stuck: '{stuck}' }}\n{rest}"),
    );
    (project, marker)
}

#[test]
fn xfail_does_not_excuse_a_timeout() {
    let project = Project::with_tool(NATIVE, "suites: { t: { path: test, timeout: 0.5 } }");
    project.write("test/a.test", "XFAIL: *\nRUN: tool hang");
    assert_eq!(project.run(&[]).exits(1).results("t::"), "timeout");
}

#[test]
fn a_signal_leaves_nothing_running_and_keeps_the_finished_cases() {
    for signal in [
        Signal::SIGINT,
        Signal::SIGTERM,
        Signal::SIGHUP,
        Signal::SIGKILL,
    ] {
        let (project, marker) = hanging_project(NATIVE, "");
        std::fs::create_dir(project.outside("tmp")).unwrap();
        let mut command = project.command(&["run", "-j1", "--json", "--out", "out"]);
        let child = command
            .env("TMPDIR", project.outside("tmp"))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        eventually("the tools start", || running(&marker) == 9);
        kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
        if signal == Signal::SIGHUP {
            // As a closing terminal does, while the tools have their second to end in.
            std::thread::sleep(std::time::Duration::from_millis(100));
            kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
        }
        let ran = Ran::from(child.wait_with_output().unwrap());
        eventually("the tools end", || running(&marker) == 0);
        eventually("the scratch folder goes", || {
            std::fs::read_dir(project.outside("tmp")).unwrap().count() == 0
        });
        let again = project.samebits(&["report", "out", "--json"]).exits(2);
        if signal != Signal::SIGKILL {
            assert_eq!(
                (ran.exits(2).results("quick"), again.results("stuck")),
                ("pass".into(), "not-run".into())
            );
        }
    }
}

#[test]
fn a_kill_while_a_tool_is_asked_for_its_passes_leaves_no_scratch_folder() {
    let mut project = Project::empty();
    let pipeline =
        "pipelines: { p: { run: 'opt {input} --{pass}', passes: ['*'], corpus: [opt] } }";
    project.write(
        "samebits.yaml",
        format!("version: 1\ntargets: [x86_64]\ntools: {{ opt: ./opt }}\n{pipeline}"),
    );
    let asked = project.outside("asked");
    project.write_script(
        "opt",
        &format!(
            "case $1 in --help*|--list*) touch {}; sleep 999;; esac",
            asked.display()
        ),
    );
    std::fs::create_dir(project.outside("tmp")).unwrap();
    project.set_env("TMPDIR", project.outside("tmp"));
    let left = || std::fs::read_dir(project.outside("tmp")).unwrap().count();
    let mut child = project
        .command(&["run"])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    eventually("it is asked", || asked.exists() && left() > 0);
    child.kill().and_then(|()| child.wait()).unwrap();
    eventually("the scratch folder goes", || left() == 0);
}

#[test]
fn a_signal_during_provisioning_or_building_leaves_nothing_running_and_the_next_run_works() {
    for (is_fetching, signal) in [true, false].into_iter().flat_map(|stage| {
        [Signal::SIGINT, Signal::SIGTERM, Signal::SIGKILL].map(|signal| (stage, signal))
    }) {
        let mut project = Project::empty();
        let (marker, gate) = (marker_of(&project), project.outside("gate"));
        let hang = format!(
            "sh -c 'trap \"\" TERM; touch {0}-reached; while sleep 0.1; do :; done' {marker}",
            gate.display()
        );
        project.write_script(
            "hang",
            &format!("[ -e {} ] || timeout 999 {hang}", gate.display()),
        );
        project.write_script("show", "echo shown");
        let stage = if is_fetching {
            apt::offer(&mut project, &[("tiny", 1, String::new())]);
            // apt gets its packages through this program.
            project.write_script(
                "method",
                &format!(
                    "{}/hang; exec /usr/lib/apt/methods/copy",
                    project.root.display()
                ),
            );
            let settings = format!(
                "Dir::Bin::Methods::copy \"{}/method\";\nAPT::Sandbox::User root;\n",
                project.root.display()
            );
            project.write("../apt.conf", project.read("../apt.conf") + &settings);
            "packages: [tiny]"
        } else {
            let target = "add_custom_target(slow ALL ${CMAKE_SOURCE_DIR}/hang)";
            project.write(
                "CMakeLists.txt",
                format!("cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\n{target}"),
            );
            "build: { cmake: {} }"
        };
        let rest = "tools: { show: show }\npipelines: { p: { run: show, corpus: [show] } }";
        project.write(
            "samebits.yaml",
            format!("version: 1\ntargets: [x86_64]\n{stage}\n{rest}"),
        );

        let child = project
            .command(&["run", "--json"])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        eventually("it hangs", || project.outside("gate-reached").exists());
        assert!(running(&marker) > 0);
        kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
        let ran = Ran::from(child.wait_with_output().unwrap());
        if signal != Signal::SIGKILL {
            assert_eq!(
                ran.exits(2).says("the run was interrupted").results("p"),
                "not-run"
            );
        }
        eventually("all of it ends", || running(&marker) == 0);
        project
            .write("../gate", "")
            .run(&["--repeat", "1"])
            .exits(0);
    }
}

#[test]
fn a_tool_that_is_killed_from_outside_is_no_expected_failure() {
    let project = Project::with_tool(
        NATIVE,
        "suites: { t: { path: test } }\nallow: [crash, diagnostic, check]",
    );
    project.edit("samebits.yaml", "tools: {", "tools: { sh: /bin/sh,");
    let tests = [
        "RUN: not --crash tool kill",
        "XFAIL: *\nRUN: tool kill",
        "RUN: tool kill",
        "RUN: not sh -c '/bin/sh -c \"kill -9 \\$\\$\"; exit'",
        "XFAIL: *\nRUN: tool echo | /bin/sh -c 'kill -9 $$'",
        "XFAIL: *\nRUN: tool echo; kill -9 $$",
        "RUN: not --crash sh -c 'kill $$'",
    ];
    for (number, test) in tests.iter().enumerate() {
        project.write(&format!("test/{number}.test"), test);
    }
    let ran = project.run(&[]).exits(2);
    for (number, test) in tests.iter().enumerate() {
        let (id, cause) = (
            format!("t::{number}"),
            if test.contains("kill $$") {
                "SIGTERM"
            } else {
                "memory runs out"
            },
        );
        assert!(
            ran.results(&id) == "error" && ran.detail(&id, "message").contains(cause),
            "{test}: {ran}"
        );
    }
}

mod needs_cross {
    use super::*;

    #[test]
    fn a_time_limit_ends_the_whole_case() {
        let (project, marker) = hanging_project("[x86_64, s390x]", "timeout: 1");
        let ran = project.run(&["stuck"]).exits(1);
        assert_eq!(
            (ran.results("stuck"), ran.findings("stuck")),
            (
                "timeout timeout".into(),
                vec!["timeout x86_64,s390x".to_owned()]
            )
        );
        eventually("the tools end", || running(&marker) == 0);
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

    #[test]
    fn a_daemon_holds_up_no_case_and_does_not_outlive_it() {
        let project = Project::with_tool("[x86_64, s390x]", "");
        let marker = marker_of(&project);
        // The second case ends only once the daemons of the first are gone.
        let pipelines = format!(
            "pipelines:\n  a: tool daemon {marker} | cat\n  b: tool echo; while grep -qsa '[d]aemon.{marker}' /proc/*/cmdline; do sleep 0.1; done"
        );
        project.configure("[x86_64, s390x]", &pipelines);
        let ran = project.run(&["--repeat", "1"]).exits(0);
        assert_eq!(
            (ran.results("a"), ran.results("b"), running(&marker)),
            ("pass pass".into(), "pass pass".into(), 0)
        );
    }

    #[test]
    fn a_tool_that_reads_its_input_gets_none_of_the_users() {
        let project = Project::with_tool("[x86_64, s390x]", "pipelines: { p: tool cat }");
        let (reader, mut writer) = std::io::pipe().unwrap();
        std::io::Write::write_all(&mut writer, b"typed\n").unwrap();
        let ran = Ran::from(
            project
                .command(&["run", "--json"])
                .stdin(reader)
                .output()
                .unwrap(),
        )
        .exits(0);
        assert_eq!(ran.hash("p", "s390x"), sha256(""));
    }
}
