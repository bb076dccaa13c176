//! What is compared between targets, and what is not.

use crate::support::{NATIVE, Project, THREE, sha256};

#[test]
fn a_pipeline_reads_the_files_that_it_names_and_cannot_change_the_project() {
    let pipelines = "pipelines:
  named: tool cat data/table.txt | ./filter.sh
  listed: { run: 'tool cat $(echo data)/t*', files: [data/*] }
  vandal: tool echo gone > {input}; tool echo new > data/new.txt
  above: { run: 'tool cat {input}', corpus: [../beside/*] }";
    let project = Project::with_tool(NATIVE, pipelines);
    project
        .write("data/table.txt", "table\n")
        .write("../beside/b.txt", "beside\n")
        .write_script("filter.sh", "cat");
    let before = project.files(".");
    let ran = project.run(&["named", "listed", "above"]).exits(0);
    assert_eq!(ran.hash("named", "x86_64"), sha256("table\n"));
    assert_eq!(ran.hash("listed", "x86_64"), sha256("table\n"));
    assert_eq!(
        ran.hash("above::../beside/b.txt", "x86_64"),
        sha256("beside\n")
    );
    project.edit(
        "samebits.yaml",
        "tool echo new > data/new.txt",
        "tool echo new > data/table.txt",
    );
    project.run(&["vandal"]).exits(0);
    assert_eq!(
        (
            project.files("."),
            project.read("in/a.txt"),
            project.read("data/table.txt")
        ),
        (before, "alpha\n".into(), "table\n".into())
    );
}

#[test]
fn a_file_name_never_becomes_shell_code() {
    let pipelines = r#"pipelines: { bare: 'tool cat {input}', double: 'tool cat "{input}"', single: "tool cat '{input}'" }"#;
    let project = Project::with_tool(
        NATIVE,
        &format!("{pipelines}\nsuites: {{ t: {{ path: in }} }}"),
    );
    std::fs::remove_file(project.root.join("in/a.txt")).unwrap();
    let text = "RUN: tool cat %s > %t && cmp \"%s\" '%t' && rm %t\n";
    project.write("in/a b'c\"$(exit 1);`exit 1`é*.txt", text);
    let ran = project.run(&[]).exits(0);
    for case in ["bare", "double", "single", "t::"] {
        assert_eq!(ran.hash(case, "x86_64"), sha256(text), "{case}");
    }
}

#[test]
fn the_users_environment_does_not_reach_a_case() {
    let mut project = Project::with_tool(
        NATIVE,
        "pipelines: { p: 'tool echo \"$SECRET\" $LC_ALL $TZ $MINE' }\nenv: { MINE: 'on-{target}' }",
    );
    project.set_env("SECRET", "token");
    project.set_env("TZ", "Asia/Tokyo");
    assert_eq!(
        project.run(&[]).exits(0).hash("p", "x86_64"),
        sha256("\nC\nUTC\non-x86_64\n")
    );
}

#[test]
fn a_plain_command_runs_as_it_would_in_the_shell() {
    let project = Project::empty();
    let show = "printf '<%s>' \"$@\"; tr '\\0' '\\n' </proc/$$/environ | sort; umask; ulimit -c; ulimit -f; pwd\n\
                ls /proc/self/fd/200/; grep -E 'Sig(Ign|Blk)' /proc/self/status; cat; kill -s \"$1\" $$";
    project.write_script("show", show);
    project.write_script(
        "parent",
        "cat /proc/$(awk '/PPid/ { print $2 }' /proc/$PPID/status)/comm",
    );
    project.write("../in.txt", "");
    project.write(
        "samebits.yaml",
        "version: 1\ntargets: [x86_64]\ntools: { show: show, parent: parent }\ncorpus: [../in.txt]\npipelines:
  plain-0: show 0 'a b' \"\" {input}
  shell-0: show 0 'a b' \"\" {input};
  plain-segv: show SEGV
  shell-segv: show SEGV;
  plain-parent: parent
  shell-parent: parent;",
    );
    let ran = project.run(&[]).exits(1);
    for (case, result) in [("0", "pass"), ("segv", "fail")] {
        let [plain, shell] = ["plain", "shell"].map(|kind| format!("{kind}-{case}"));
        assert_eq!(
            ran.hash(&plain, "x86_64"),
            ran.hash(&shell, "x86_64"),
            "{ran}"
        );
        assert_eq!(
            (ran.results(&plain), ran.findings(&plain)),
            (result.into(), ran.findings(&shell))
        );
    }
    let parents = ["plain-parent", "shell-parent"].map(|case| ran.hash(case, "x86_64"));
    assert_eq!(parents, ["samebits\n", "bash\n"].map(sha256));
}

mod needs_cross {
    use super::*;

    #[test]
    fn one_step_hashes_to_the_sha256_of_its_output_on_every_shipped_target() {
        let project = Project::with_tool(
            "[amd64, arm64, s390x, ppc64le]",
            "pipelines: { copy: 'tool cat {input}' }",
        );
        let ran = project.run(&[]).exits(0);
        for target in ["x86_64", "aarch64", "s390x", "ppc64le"] {
            assert_eq!(ran.hash("copy::in/a.txt", target), sha256("alpha\n"));
        }
        assert_eq!(
            (&ran.json()["verdict"], &ran.json()["partial"]),
            (&"pass".into(), &false.into())
        );
    }

    #[test]
    fn stdout_status_and_files_are_compared_and_stderr_is_not() {
        let pipelines = "pipelines:
  stdout: tool char
  hidden: tool word | wc -l
  status: tool if-big exit 3 || true
  file: tool echo same; uname >out; [ {target} != s390x ] || echo more >>out
  extra: tool echo same; [ {target} != s390x ] || touch out
  stderr: tool echo same; echo {target} >&2";
        let ran = Project::with_tool(THREE, pipelines).run(&[]).exits(1);
        assert_eq!(ran.findings("stdout"), ["value aarch64,s390x"]);
        assert_eq!(ran.findings("hidden"), ["byte-order s390x"]);
        for case in ["status", "file", "extra"] {
            assert_eq!(ran.findings(case), ["structure s390x"], "{case}");
            assert_ne!(ran.hash(case, "x86_64"), ran.hash(case, "s390x"), "{case}");
        }
        assert!(ran.findings("stderr").is_empty());
    }

    #[test]
    fn in_a_pipe_only_the_first_differing_step_is_reported() {
        let ran = Project::with_tool(
            THREE,
            "pipelines: { p: 'tool word | tool cat | rev | tool cat' }",
        )
        .run(&[])
        .exits(1);
        assert_eq!(ran.findings("p"), ["byte-order s390x"]);
        assert_eq!(ran.detail("p", "step"), "tool word");
    }

    #[test]
    fn the_first_selected_target_is_the_reference() {
        let ran = Project::with_tool(THREE, "pipelines: { p: tool word }")
            .run(&["--target", "s390x", "--target", "aarch64"])
            .exits(1);
        assert_eq!(ran.findings("p"), ["byte-order aarch64"]);
        assert_eq!(ran.json()["partial"], true);
    }

    #[test]
    fn outputs_that_differ_are_a_finding_although_every_check_passes() {
        let ran = Project::with_tests(
            THREE,
            &[("a.test", "RUN: tool char | FileCheck %s\nCHECK: weight")],
        )
        .run(&[])
        .exits(1);
        assert_eq!(ran.results("t::"), "pass pass pass");
        assert_eq!(ran.findings("t::"), ["value aarch64,s390x"]);
    }

    #[test]
    fn failing_everywhere_is_told_apart_from_failing_somewhere() {
        let tests = [
            ("all.test", "RUN: tool echo a | FileCheck %s\nCHECK: b"),
            ("some.test", "RUN: tool char | FileCheck %s\n\nCHECK: -63"),
        ];
        let ran = Project::with_tests(THREE, &tests).run(&[]).exits(1);
        assert_eq!(ran.findings("t::all"), ["check x86_64,aarch64,s390x"]);
        assert!(ran.detail("t::all", "message").contains("on every target"));
        assert_eq!(ran.results("t::some"), "pass fail fail");
        assert_eq!(
            ran.findings("t::some"),
            ["check aarch64,s390x", "value aarch64,s390x"]
        );
        assert!(ran.detail("t::some", "message").contains("not on x86_64"));
        assert_eq!(
            ran.detail("t::some", "location"),
            r#"{"file":"test/some.test","line":3}"#
        );
    }

    #[test]
    fn every_target_sees_the_same_paths_even_in_binary_output() {
        let project = Project::with_tool(
            THREE,
            "pipelines: { p: 'tool binary {input} $PWD' }\nsuites: { t: { path: test } }",
        );
        project.write(
            "test/a.test",
            "RUN: tool binary %s %S %t > %t\nRUN: tool echo %{build} $HOME $(mktemp) $(pwd -P)",
        );
        let first = project.run(&[]).exits(0);
        let second = project.run(&["-j", "1"]).exits(0);
        assert_eq!(first.json()["cases"], second.json()["cases"]);
    }

    #[test]
    fn masks_remove_volatile_text() {
        let project = Project::with_tool(
            THREE,
            "pipelines: { p: tool char }\nmask: [{ pattern: '-?[0-9]+$', with: '$N' }]",
        );
        assert_eq!(
            project.run(&[]).exits(0).hash("p", "s390x"),
            sha256("weight = $N\n")
        );
    }

    #[test]
    fn an_accepted_finding_hides_no_other() {
        let rest = "pipelines:
  piped: tool word | tool char
  crashed: tool word; tool if-big crash
allow: [byte-order]
known: [{ case: 'crashed::in/a.txt', kind: crash, reason: reported }]";
        let project = Project::with_tool("[x86_64, s390x]", rest);
        let ran = project.run(&[]).exits(1);
        assert_eq!(
            ran.findings("piped"),
            ["byte-order s390x allowed", "value s390x"]
        );
        assert_eq!(
            ran.findings("crashed"),
            ["crash s390x known", "byte-order s390x allowed"]
        );
        assert_eq!(
            (
                &ran.json()["summary"]["known"],
                &ran.json()["summary"]["allowed"]
            ),
            (&1.into(), &2.into())
        );

        project.configure(
            "[x86_64, s390x]",
            "pipelines: { p: tool word | tool cat | sed s/10/x/ | tool cat }\nallow: [byte-order]",
        );
        assert_eq!(
            project.run(&[]).exits(1).findings("p"),
            ["byte-order s390x allowed", "structure s390x"]
        );
    }

    #[test]
    fn files_outside_the_working_folder_are_compared_and_placeholders_are_not() {
        let pipelines = "pipelines:
  temporary: echo {sysroot} | wc -c | tool save $(mktemp)
  home: echo {sysroot} | wc -c | tool save ~/out
  same: echo a | tool save out-{target} --march=s390x {sysroot}/usr $(mktemp)";
        let ran = Project::with_tool("[x86_64, s390x]", pipelines)
            .run(&[])
            .exits(1);
        assert_eq!(
            [ran.findings("temporary"), ran.findings("home")],
            [["value s390x"], ["value s390x"]]
        );
        assert!(ran.findings("same").is_empty());
    }
}
