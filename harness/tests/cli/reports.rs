//! Run folders, the report formats, and selecting cases.

use std::process::Stdio;

use crate::support::{NATIVE, Project, Ran, THREE, sha256};

const MIXED: &str = "pipelines: { good: 'tool cat {input}', bad: tool word }";

#[test]
fn a_run_never_overwrites_a_folder() {
    let project = Project::with_tool(NATIVE, MIXED);
    project
        .run(&["--out", "in"])
        .exits(2)
        .says("not an empty folder");
    assert_eq!(project.files("in"), ["a.txt"]);
}

#[test]
fn a_terminal_gets_a_progress_bar_and_a_log_does_not() {
    let project = Project::with_tool(NATIVE, "pipelines: { p: tool echo; sleep 1 }");
    project
        .samebits(&["run"])
        .exits(0)
        .never_says("\r")
        .never_says("\x1b");
    let mut script = std::process::Command::new("script");
    script.args([
        "-qec",
        "stty cols 100 rows 30; \"$BINARY\" run",
        "/dev/null",
    ]);
    script.env("BINARY", env!("CARGO_BIN_EXE_samebits"));
    script
        .current_dir(&project.root)
        .env("SAMEBITS_CACHE", project.outside("cache"))
        .env("TERM", "xterm");
    Ran::from(script.stdin(Stdio::null()).output().unwrap())
        .exits(0)
        .says("] 0/")
        .says(" left");
}

mod needs_cross {
    use super::*;

    #[test]
    fn a_report_needs_only_its_run_folder() {
        let project = Project::with_tool(THREE, &format!("{MIXED}\ngolden: golden"));
        project.write("golden/good/in/a.txt.golden", "before\n");
        let ran = project
            .run(&["--out", "../out", "--junit", "../first.xml"])
            .exits(1);
        std::fs::remove_dir_all(&project.root).unwrap();
        std::fs::create_dir(&project.root).unwrap();
        std::fs::rename(project.outside("out"), project.outside("moved")).unwrap();
        assert_eq!(
            project
                .samebits(&["report", "../moved", "--json", "--junit", "../again.xml"])
                .exits(1)
                .stdout,
            ran.stdout
        );
        assert_eq!(project.read("../again.xml"), project.read("../first.xml"));
        project
            .samebits(&["report", "../moved"])
            .exits(1)
            .says("1 │ before");

        project.write(
            &format!("../moved/objects/{}", sha256("alpha\n")),
            "tampered",
        );
        project
            .samebits(&["report", "../moved"])
            .exits(2)
            .says("is damaged");
        project.edit("../moved/run.json", "\"format\":1", "\"format\":99");
        project
            .samebits(&["report", "../moved"])
            .exits(2)
            .says("upgrade");
    }

    #[test]
    fn the_printed_command_reproduces_the_finding() {
        let project = Project::with_tool(THREE, MIXED);
        std::fs::rename(
            project.root.join("samebits.yaml"),
            project.root.join("other name.yaml"),
        )
        .unwrap();
        let command = project
            .run(&["-c", "other name.yaml"])
            .exits(1)
            .detail("bad", "reproduce");
        let words = shlex::split(&command).unwrap();
        let again = project
            .samebits(&words[1..].iter().map(String::as_str).collect::<Vec<_>>())
            .exits(1);
        again
            .says("bad::in/a.txt   x86_64 ≠ s390x")
            .says("1 │ width = 320")
            .says("1 case on 2 targets");
    }

    #[test]
    fn junit_has_a_suite_for_each_target_and_escapes_what_tools_print() {
        let project = Project::with_tool(
            THREE,
            &format!("{MIXED}\nsuites: {{ t: {{ path: test }} }}"),
        );
        project.write(
            "test/<a>.test",
            "REQUIRES: native\nRUN: tool reject \"$(printf ']]><b>\\033[2J')\"",
        );
        project
            .samebits(&["run", "--junit", "out/junit.xml"])
            .exits(1)
            .never_says("\x1b");
        let xml = project.read("out/junit.xml");
        assert!(
            xml.contains(r#"<testsuites name="samebits" tests="9" "#)
                && xml.contains(r#" failures="2" errors="0""#),
            "{xml}"
        );
        assert_eq!(
            (
                xml.matches("<testsuite ").count(),
                xml.matches("<skipped").count()
            ),
            (3, 2)
        );
        assert!(
            !xml.contains("<b>") && !xml.contains("<a>") && !xml.contains('\x1b'),
            "{xml}"
        );

        project.write("samebits.yaml", "version: 1");
        project
            .samebits(&["run", "--junit", "out/junit.xml"])
            .exits(2);
        assert!(project.read("out/junit.xml").contains(r#"errors="1""#));
    }

    #[test]
    fn failed_selects_a_case_until_it_passes_where_it_failed() {
        let project = Project::with_tool(THREE, MIXED);
        project
            .run(&["--failed"])
            .exits(2)
            .says("has not been run yet");
        project.run(&[]).exits(1);
        assert_eq!(project.run(&["good"]).exits(0).json()["partial"], true);
        project.run(&["--failed", "--target", "x86_64"]).exits(0);
        assert_eq!(project.run(&["--failed"]).exits(1).ids(), ["bad::in/a.txt"]);
        project.edit("samebits.yaml", "tool word", "tool echo");
        project.run(&["--failed"]).exits(0);
        project.run(&["--failed"]).exits(2).says("selects nothing");
    }
}
