//! Warm starts: a step cannot tell, and nothing is reported on their word alone.

use std::collections::HashSet;
use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{Project, Ran, eventually, sha256};

const FOREIGN: &str = "[aarch64, s390x]";
const ONE: &str = "[s390x]";

/// Builds `fixtures/restless.c` as `tool`, with a corpus of so many `files`.
fn project(targets: &str, files: usize, rest: &str) -> Project {
    let project = Project::empty();
    project.write("tool.c", include_str!("fixtures/restless.c"));
    for file in 0..files {
        project.write(&format!("in/{file:03}.txt"), format!("file {file}\n"));
    }
    let build =
        r#"{ script: '"$CC" -Wall -Werror tool.c -lm -o "$BUILD_DIR/tool"', inputs: [tool.c] }"#;
    let (tools, log) = ("{ tool: '{build}/tool' }", project.outside("log"));
    let start = format!(
        "version: 1\ntargets: {targets}\nbuild: {build}\ntools: {tools}\nenv: {{ LOG: {log:?} }}\nignore: [log]"
    );
    project.write(
        "samebits.yaml",
        format!("{start}\ncorpus: [in/*]\n{rest}\n"),
    );
    project
}

/// A project with a suite of `tests`, which run in this order with one job.
fn suite(targets: &str, tests: &[&str]) -> Project {
    let project = project(targets, 1, "suites: { t: { path: test } }\ntimeout: 5");
    let longest = tests.iter().map(|test| test.len()).max().unwrap();
    for (number, test) in tests.iter().enumerate() {
        project.write(
            &format!("test/{number:02}.test"),
            format!("RUN: {test:longest$}\n"),
        );
    }
    project
}

/// Links the tool with a library that does `action` as it loads. It has `bye` to call.
fn link_library(project: &Project, action: &str) {
    let headers = ["pthread", "stdio", "stdlib", "unistd"]
        .map(|name| format!("#include <{name}.h>\n"))
        .concat();
    let start = "int __cxa_atexit(void *, void *, void *);\nvoid bye(void) { puts(\"bye\"); }";
    project.write(
        "early.c",
        format!("{headers}{start}\n__attribute__((constructor)) void early(void) {{ {action}; }}"),
    );
    let library = r#""$CC" -shared -fPIC early.c -o "$BUILD_DIR/early.so" && "$CC" -Wl,--no-as-needed "$BUILD_DIR/early.so""#;
    project.edit("samebits.yaml", "\"$CC\"", library);
}

/// The process of each time that the tool has run in `mode`.
fn processes(project: &Project, mode: &str) -> Vec<i32> {
    let log = std::fs::read_to_string(project.outside("log")).unwrap_or_default();
    log.lines()
        .filter_map(|line| line.strip_prefix(mode)?.trim().parse().ok())
        .collect()
}

fn distinct(processes: &[i32]) -> usize {
    processes.iter().collect::<HashSet<_>>().len()
}

fn is_alive(process: i32) -> bool {
    std::fs::read_to_string(format!("/proc/{process}/stat"))
        .is_ok_and(|stat| !stat.contains(") Z "))
}

/// Runs warm and cold, and returns the warm run if the launcher is not at fault and the reports are equal.
#[track_caller]
fn same_as_cold(project: &Project) -> Ran {
    let cold = project.run(&["--cold", "--repeat", "1"]).never_says("warm");
    std::fs::remove_file(project.outside("log")).unwrap();
    let warm = project
        .run(&["-j1", "--repeat", "1"])
        .says(" by running ")
        .never_says("warm launcher");
    assert_eq!(warm.json(), cold.json());
    warm
}

/// Each step has an environment of its own, and so needs a server of its own.
fn start_servers(count: usize) {
    let many = format!("for note in $(seq {count}); do NOTE=$note tool exit 0 || exit; done");
    let project = suite(
        "[x86_64]",
        &[["tool show"; 8].as_slice(), &[&many]].concat(),
    );
    project.edit("samebits.yaml", "timeout: 5", "timeout: 600");
    project
        .run(&["-j8", "--repeat", "1"])
        .exits(0)
        .says("warm results")
        .never_says("Cold");
}

#[test]
fn a_hundred_servers_are_no_trouble() {
    start_servers(100);
}

mod long {
    use super::*;

    #[test]
    #[ignore = "starts 1,100 servers"]
    fn more_servers_than_descriptors_are_no_trouble() {
        start_servers(1100);
    }
}

mod needs_cross {
    use super::*;

    #[test]
    fn each_step_has_its_own_start_and_nothing_of_the_last() {
        let tests = [
            "tool show",
            "tool show '' 'two words' é,= $'a\\nb'",
            "mkdir here && cd here && umask 027 && tool show",
            "tool show 5</dev/null && tool show && tool to-7 7>%t && grep seven %t",
            "echo piped | tool cat | tool cat | grep piped",
            "echo file >%t && tool cat <%t | grep file",
            "for note in a b a; do NOTE=$note tool show | grep \"NOTE $note\" || exit; done",
            "tool exit 3; test $? = 3",
            "tool _exit 4 >%t; test $? = 4 -a ! -s %t",
            "tool allocate 1 && tool heap",
            "tool show",
            "tool recurse && tool recurse",
        ];
        let project = suite("[x86_64, aarch64, s390x]", &tests);
        let ran = same_as_cold(&project).exits(0).never_says("Cold");
        assert_eq!(ran.hash("t::00", "s390x"), ran.hash("t::10", "s390x"));
        let (first, ended) = (
            processes(&project, "show")[0],
            processes(&project, "exit")[0],
        );
        assert!(
            processes(&project, "_exit").contains(&ended),
            "`exit` ends the server"
        );
        assert!(
            processes(&project, "show")
                .iter()
                .filter(|process| **process == first)
                .count()
                > 2
        );
    }

    #[test]
    fn a_step_that_cannot_be_undone_costs_only_its_server() {
        let messes = [
            "tool signal 11; test $? = 139",
            "tool signal 6; test $? = 134",
            "tool signal 9",
            "tool thread",
            "tool child",
            "tool close-all",
            "tool limit",
            "timeout 1 tool hang; test $? = 124",
            "tool hang",
        ];
        let tests: Vec<&str> = messes
            .into_iter()
            .flat_map(|mess| ["tool show", mess])
            .chain(["tool show"])
            .collect();
        let project = suite(ONE, &tests);
        let ran = same_as_cold(&project).exits(2).never_says("Cold");
        for (number, test) in tests.iter().enumerate() {
            let expected = match *test {
                "tool hang" => "timeout",
                "tool signal 9" => "error",
                _ => "pass",
            };
            assert_eq!(ran.results(&format!("t::{number:02}")), expected, "{test}");
        }
        for mode in ["signal", "thread", "child", "hang"] {
            assert!(
                !processes(&project, mode).into_iter().any(is_alive),
                "{mode}"
            );
        }
    }

    #[test]
    fn a_case_runs_once_unless_it_is_audited_or_has_a_finding() {
        let project = project(ONE, 200, "pipelines: { p: 'tool cat <{input}' }");
        let ran = project.run(&["-j1"]).exits(0).says("4 of 200 warm results");
        assert_eq!(ran.hash("p::in/199", "s390x"), sha256("file 199\n"));
        let all = processes(&project, "cat");
        assert_eq!(
            (all.len(), distinct(&all[..200]), distinct(&all)),
            (204, 1, 5)
        );

        let project = suite(
            ONE,
            &[["tool show"; 8].as_slice(), &["tool exit 1"]].concat(),
        );
        assert_eq!(
            project
                .run(&["-j1"])
                .exits(1)
                .says("4 of 9 warm results")
                .results("t::08"),
            "fail"
        );
        let (failing, server) = (processes(&project, "exit"), processes(&project, "show")[0]);
        assert!(failing[0] == server && failing[1] != server, "{failing:?}");
    }

    #[test]
    fn a_flake_that_only_the_warm_native_repeat_has_is_reported() {
        let counter = "%S/../../starts.$(tool word | tr -dc 0-9)";
        let flaky = format!(
            "RUN: echo >>{counter}; case $(wc -l {counter}) in 2*.320) echo rare ;; *) echo usual ;; esac | tool cat"
        );
        let tests = ["a.test", "b.test", "c.test"].map(|name| (name, "RUN: tool echo a"));
        let tests = [&tests[..], &[("flaky.test", flaky.as_str())]].concat();
        let project = Project::with_tests("[x86_64, s390x]", &tests);
        let ran = project.run(&[]).exits(1).never_says("warm repeat");
        let findings = ran.findings("t::flaky");
        assert!(
            findings
                .iter()
                .any(|finding| finding.starts_with("unstable")),
            "{findings:?}"
        );
        ran.says("rare");
    }

    #[test]
    fn a_native_tool_starts_warm_only_if_its_cases_run_once() {
        for targets in ["[x86_64]", "[{ name: x86_64, packages: [libc6] }]"] {
            let project = project(targets, 10, "pipelines: { p: tool show }");
            project.borrow_sysroots();
            let twice = project
                .run(&["-j1"])
                .exits(0)
                .never_says("warm")
                .never_says("Cold");
            assert_eq!(distinct(&processes(&project, "show")), 20);
            let once = project
                .run(&["-j1", "--repeat", "1"])
                .exits(0)
                .says("3 of 10 warm results");
            assert_eq!(distinct(&processes(&project, "show")[20..]), 4);
            assert_eq!(once.json(), twice.json());
        }
    }

    #[test]
    fn a_fault_of_the_launcher_is_reported_and_every_case_is_redone_cold() {
        // Only an audit can see this one: the targets agree with each other.
        let project = project(FOREIGN, 10, "pipelines: { p: 'tool command-line {input}' }");
        let cold = project.run(&["--cold"]).exits(0);
        let ran = project
            .run(&[])
            .exits(0)
            .says("the warm launcher is at fault");
        assert_eq!(ran.by_name(), ["warning emulator warm launcher"]);
        assert_eq!(ran.json()["cases"], cold.json()["cases"]);
    }

    #[test]
    fn a_case_that_depends_on_addresses_is_unstable() {
        let project = project(ONE, 1, "suites: { t: { path: test } }");
        for number in 0..8 {
            project.write(&format!("test/{number}.test"), "RUN: tool address\n");
        }
        let ran = project.run(&[]).exits(1).never_says("warm launcher");
        let findings: Vec<String> = ran.ids().iter().flat_map(|id| ran.findings(id)).collect();
        assert_eq!(findings, ["unstable s390x"; 3]);
    }

    #[test]
    fn where_it_cannot_work_or_would_not_pay_it_says_so_once() {
        let starts_cold = |project: &Project, args: &[&str], reason: &str| {
            let _ = std::fs::remove_file(project.outside("log"));
            let ran = project.run(args).exits(0).never_says(" by running ");
            assert_eq!(
                (
                    ran.stderr.matches("Cold").count(),
                    ran.stderr.matches(reason).count()
                ),
                (1, 1),
                "{ran}"
            );
            let all = processes(project, "show");
            assert!(!all.is_empty() && distinct(&all) == all.len());
        };
        let project = project(FOREIGN, 8, "pipelines: { p: tool show }");
        starts_cold(
            &project,
            &["000"],
            "`tool` on aarch64, s390x: fewer than 8 cases",
        );
        let with_native = self::project("[x86_64, s390x]", 4, "pipelines: { p: tool show }");
        with_native.run(&[]).says("1 of 4 warm results");
        starts_cold(&with_native, &["000"], "fewer than 4 cases");
        starts_cold(&project, &["--repeat", "2"], "--repeat");
        project.edit(
            "samebits.yaml",
            "p: tool show",
            "p: ulimit -n 500; tool show",
        );
        starts_cold(&project, &[], "changed a resource limit");

        project.write(
            "tool.c",
            "#include <stdio.h>\nint main(void) { return puts(\"static\") < 0; }",
        );
        project.edit("samebits.yaml", "-lm", "-static");
        let ran = project.run(&[]).exits(0).never_says(" by running ");
        assert_eq!(
            ran.stderr.matches("it is linked statically").count(),
            1,
            "{ran}"
        );
    }

    #[test]
    fn without_a_cross_compiler_only_an_archive_starts_warm() {
        let mut project = project(
            "[{ name: s390x, packages: [libc6] }]",
            8,
            "pipelines: { p: tool show }",
        );
        let built = project
            .samebits(&["build", "--archive", "../archives"])
            .exits(0)
            .stdout;
        std::fs::copy(
            built.trim().rsplit(' ').next().unwrap(),
            project.root.join("tool"),
        )
        .unwrap();
        std::fs::remove_dir_all(project.cached("builds", "warm")).unwrap();
        project.hide(&["s390x-"]);
        project
            .run(&["--archive", "../archives"])
            .exits(0)
            .says("3 of 8 warm results");

        let config = project.read("samebits.yaml").replace("{build}/", "");
        let lines: Vec<&str> = config
            .lines()
            .filter(|line| !line.starts_with("build:"))
            .collect();
        project.write("samebits.yaml", lines.join("\n"));
        project
            .run(&[])
            .exits(0)
            .says("there is no s390x-linux-gnu-gcc")
            .never_says(" by running ");
    }

    #[test]
    fn a_library_that_acts_as_it_loads_makes_its_tool_start_cold() {
        for (action, reason) in [
            (
                "puts(\"hello\"), fflush(stdout)",
                "it prints as it loads: hello",
            ),
            (
                "fopen(\"/dev/null\", \"r\")",
                "a library leaves a file open as it loads",
            ),
            (
                "on_exit((void *)bye, 0)",
                "a library calls on_exit as it loads",
            ),
            (
                "setenv(\"NOTE\", \"early\", 1)",
                "a library sets a variable as it loads",
            ),
            (
                "access(\"settings.cfg\", R_OK)",
                "a library uses `settings.cfg` as it loads",
            ),
        ] {
            let project = project(ONE, 8, "pipelines: { p: tool show }");
            link_library(&project, action);
            let ran = project.run(&[]).exits(0);
            assert_eq!(ran.stderr.matches(reason).count(), 1, "{ran}");
            assert_eq!(ran.json(), project.run(&["--cold"]).json());
        }
    }

    #[test]
    fn a_librarys_handlers_run_as_often_as_they_do_cold() {
        let project = suite(ONE, &["echo 0 0 0 0 | xargs -P4 -n1 tool exit"; 8]);
        link_library(
            &project,
            "__cxa_atexit(bye, 0, 0), pthread_atfork(0, 0, bye)",
        );
        same_as_cold(&project).exits(0).never_says("Cold");
    }

    #[test]
    fn a_heap_that_grows_in_a_spare_is_put_back() {
        let project = suite(
            FOREIGN,
            &["tool grow 1 && tool limit && tool grow 2 && tool grow 2"; 8],
        );
        same_as_cold(&project).exits(0).says("6 of 16 warm results");
    }

    #[test]
    fn a_tool_that_hangs_only_when_cold_does_not_pass() {
        let project = suite(ONE, &["tool show"; 8]);
        project.edit("samebits.yaml", "timeout: 5", "timeout: 4");
        // Only a server has that variable as it loads.
        link_library(&project, "while (!getenv(\"SAMEBITS_ORDER_1\")) pause()");
        // An audit waits 50 times as long as its warm run took, and more jobs make that run slower.
        let ran = project
            .run(&["-j2"])
            .exits(1)
            .says("8 of 8 warm results")
            .says("the warm launcher is at fault");
        assert!(
            ran.ids().iter().all(|id| ran.results(id) == "timeout"),
            "{ran}"
        );
    }

    #[test]
    fn a_step_waits_for_no_other_program_and_has_its_own_libraries() {
        let own = [
            "{ until test -e done; do sleep 0.1; done; } | { timeout 1.9 tool exit 5; echo $? >done; }; grep 5 done",
            "echo broken >$TMPDIR/libm.so.6; LD_LIBRARY_PATH=$TMPDIR tool show 2>&1 | grep 'too short'; test ${PIPESTATUS[1]} = 0",
        ];
        let project = suite(ONE, &[["tool show"; 8].as_slice(), &own].concat());
        let ran = same_as_cold(&project);
        assert_eq!([ran.results("t::08"), ran.results("t::09")], ["pass"; 2]);
    }

    #[test]
    fn no_server_outlives_a_run_that_is_killed() {
        for signal in [Signal::SIGINT, Signal::SIGKILL] {
            // The second leaves an idle server of its own, and the last a busy one in a group of its own.
            let tests = [
                ["tool show", "NOTE=a tool show"].as_slice(),
                &["tool show"; 6],
                &["timeout 600 tool hang"],
            ]
            .concat();
            let project = suite(ONE, &tests);
            project.edit("samebits.yaml", "timeout: 5", "timeout: 600");
            let mut command = project.command(&["run", "-j1"]);
            command
                .env("TMPDIR", project.outside(""))
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            let mut child = command.spawn().unwrap();
            eventually("the last test starts", || {
                processes(&project, "hang").len() == 1
            });
            let servers = [
                processes(&project, "show")[1],
                processes(&project, "hang")[0],
            ];
            assert!(servers.into_iter().all(is_alive) && servers[0] != servers[1]);
            kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
            child.wait().unwrap();
            eventually("the servers end", || !servers.into_iter().any(is_alive));
        }
    }
}
