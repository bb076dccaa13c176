//! `--shard`, `merge`, and builds that travel as archives.

use serde_json::json;

use crate::support::{Project, Ran, THREE, sha256};

fn mixed_project(targets: &str) -> Project {
    let rest =
        "pipelines: { same: 'tool cat {input}', word: tool word, bad: 'tool reject {input}' }
suites: { t: { path: test } }\nknown: [{ case: 'gone::a', kind: float, reason: old }]";
    let project = Project::with_tool(targets, rest);
    project
        .write("in/b.txt", "")
        .write("in/c.txt", "")
        .write("test/typo.test", "REQUIRES: typo\nRUN: tool echo");
    project.write(
        "test/char.test",
        "RUN: tool char | FileCheck %s\nCHECK: -63",
    );
    project
}

fn merge(project: &Project, folders: &[&str]) -> Ran {
    let _ = std::fs::remove_dir_all(project.outside("merged"));
    project.samebits(&[&["merge", "--json", "--out", "../merged"], folders].concat())
}

#[test]
fn an_empty_shard_passes_and_a_merged_run_that_tested_nothing_does_not() {
    let project = Project::with_tests("[x86_64]", &[("a.test", "REQUIRES: typo\nRUN: tool echo")]);
    for number in ["1", "2"] {
        project
            .run(&[
                "--shard",
                &format!("{number}/2"),
                "--out",
                &format!("../{number}"),
            ])
            .exits(0);
    }
    merge(&project, &["../1", "../2"])
        .exits(2)
        .says("no case ran a tool");
    for shard in ["0/2", "3/2", "1", "1/0", "a/b"] {
        project
            .samebits(&["run", "--shard", shard])
            .exits(2)
            .says("write K/N");
    }
}

#[test]
fn pieces_that_overlap_and_disagree_are_unstable() {
    let project = Project::with_tool("[x86_64]", "");
    project.configure(
        "[x86_64]",
        &format!(
            "pipelines: {{ p: 'tool cat {}' }}",
            project.outside("mood").display()
        ),
    );
    for mood in ["a", "b"] {
        project
            .write("../mood", mood)
            .run(&["--out", &format!("../{mood}")])
            .exits(0);
    }
    assert_eq!(
        merge(&project, &["../a", "../b"]).exits(1).findings("p"),
        ["unstable x86_64"]
    );

    // Nothing writes to the pipe, so this one times out.
    project.edit("samebits.yaml", "pipelines:", "timeout: 2\npipelines:");
    project.run(&["--out", "../passes"]).exits(0);
    std::fs::remove_file(project.outside("mood")).unwrap();
    nix::unistd::mkfifo(&project.outside("mood"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    project.run(&["--out", "../hangs"]).exits(1);
    for order in [["../hangs", "../passes"], ["../passes", "../hangs"]] {
        assert_eq!(
            merge(&project, &order).exits(1).findings("p"),
            ["unstable x86_64"]
        );
    }
}

/// A tool that needs its own shared library, by an absolute RUNPATH, and prints where it was built.
fn relocatable_project() -> Project {
    let project = Project::empty();
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_library(own SHARED own.c)\nadd_executable(tool main.c)
target_link_libraries(tool own)\ntarget_compile_definitions(own PRIVATE BUILT=\"${CMAKE_BINARY_DIR}\")\nfind_package(Acme)";
    let rest = "tools: { tool: '{build}/tool' }\npipelines: { p: { run: tool, corpus: [own.c] } }\nrequires: [{ library: m }]";
    project
        .write("CMakeLists.txt", lists)
        .write("own.c", "#include <stdio.h>\nint own(void) { return puts(BUILT \" \" __FILE__) < 0; }")
        .write("main.c", "int own(void);\nint main(void) { return own(); }")
        .write("samebits.yaml", format!("version: 1\ntargets: [x86_64, aarch64, {{ name: s390x, packages: [libc6] }}]\nbuild: {{ cmake: {{}} }}\n{rest}"));
    project
}

#[test]
fn an_archives_lit_configuration_gets_only_its_own_folders_moved() {
    let builder = Project::with_tool("[x86_64]", "suites: { t: { lit: '{build}' } }");
    let old = builder.root.display();
    let site = format!(
        r#"import lit.formats
config.name, config.suffixes, config.test_format = "t", [".test"], lit.formats.ShTest()
config.test_source_root = "{old}/test"
config.substitutions += [("%built", "BUILD"), ("%neighbours", "{old}-data:/mnt{old}"), ("%flag", "-I{old}/test")]
"#
    );
    let test = format!(
        "RUN: tool echo; test -e %built/lit.site.cfg.py
RUN: test %neighbours = {old}-data:/mnt{old}
RUN: test %flag = -I%S"
    );
    builder.write("site", site).write("test/a.test", test);
    let configure = r#"sed "s|BUILD|$BUILD_DIR|" site >"$BUILD_DIR/lit.site.cfg.py"; "$CC""#;
    builder.edit("samebits.yaml", "\"$CC\"", configure);
    builder
        .samebits(&["build", "--archive", "../archives"])
        .exits(0);

    let mut runner = Project::empty();
    std::fs::rename(&builder.root, &runner.root).unwrap();
    std::fs::remove_dir_all(builder.outside("cache")).unwrap();
    // A path that has been moved must not be moved again.
    runner.set_env("SAMEBITS_CACHE", builder.root.join("cache"));
    let archives = builder.outside("archives").display().to_string();
    let ran = runner.run(&["--archive", &archives]).exits(0);
    assert_eq!(ran.results("t::a"), "pass");
}

#[test]
fn an_archive_of_another_commit_is_refused_and_a_failed_builds_log_travels() {
    let project = Project::with_tool("[x86_64]", "pipelines: { p: tool echo }");
    project.commit(".");
    project
        .samebits(&["build", "--archive", "../archives"])
        .exits(0);
    project.run(&["--archive", "../archives"]).exits(0);
    project.edit("tool.c", "static int copy", "broken");
    project
        .run(&["--archive", "../archives"])
        .exits(2)
        .says("it was built from other sources");

    // A failed build's log goes with it, into the run and then into the merged run.
    project
        .samebits(&["build", "--archive", "../failed"])
        .exits(2);
    project
        .run(&["--archive", "../failed", "--out", "../piece"])
        .exits(2)
        .says("piece/logs/build-x86_64.log");
    merge(&project, &["../piece"])
        .exits(2)
        .says("merged/logs/piece-1/build-x86_64.log");
    assert!(
        project
            .read("../merged/logs/piece-1/build-x86_64.log")
            .contains("broken")
    );
    project.commit(".");
    project
        .run(&["--archive", "../archives"])
        .exits(2)
        .says("it was built at the commit");
}

mod needs_cross {
    use super::*;

    #[test]
    fn three_shards_merged_are_the_whole_run_and_two_are_incomplete() {
        let project = mixed_project(THREE);
        let whole = project.run(&[]).exits(1);
        let shards = [1, 2, 3].map(|number| {
            project.run(&[
                "--shard",
                &format!("{number}/3"),
                "--out",
                &format!("../{number}"),
            ])
        });
        assert!(
            shards
                .iter()
                .all(|shard| shard.json()["partial"] == true && !shard.ids().is_empty())
        );
        assert_eq!(
            shards.iter().map(|shard| shard.ids().len()).sum::<usize>(),
            whole.ids().len()
        );

        assert_eq!(
            merge(&project, &["../3", "../1", "../2"]).exits(1).json(),
            whole.json()
        );
        assert_eq!(
            merge(&project, &["../1", "../2", "../3", "../2"]).json(),
            whole.json()
        );
        assert_eq!(
            project.samebits(&["report", "../merged", "--json"]).json(),
            whole.json()
        );

        let short = merge(&project, &["../1", "../absent", "../3"])
            .exits(2)
            .says("of shard 2/3");
        assert_eq!(
            (&short.json()["verdict"], &short.json()["partial"]),
            (&json!("incomplete"), &json!(true))
        );
        assert_eq!(
            short.named("missing piece")["cases"],
            json!(shards[1].ids())
        );
        std::fs::rename(project.outside("merged"), project.outside("short")).unwrap();
        assert_eq!(
            merge(&project, &["../short", "../2"]).exits(1).json(),
            whole.json()
        );
        merge(&project, &["../1", "../absent", "../2", "../3"])
            .exits(2)
            .says("../absent is not a finished run");
        merge(&project, &["../absent"])
            .exits(2)
            .says("there is nothing to merge");

        // Another case moves none.
        project.write("in/d.txt", "");
        let ids = project.run(&["--shard", "2/3", "--target", "x86_64"]).ids();
        assert_eq!(
            ids.into_iter()
                .filter(|id| !id.ends_with("d.txt"))
                .collect::<Vec<_>>(),
            shards[1].ids()
        );
    }

    #[test]
    fn runs_split_by_target_are_compared_and_a_difference_says_that_it_was_not_confirmed() {
        let project = Project::with_tool(THREE, "pipelines: { same: tool echo, word: tool word }");
        for target in ["x86_64", "aarch64", "s390x"] {
            project
                .run(&["--target", target, "--out", &format!("../{target}")])
                .exits(0);
        }
        let ran = merge(&project, &["../s390x", "../aarch64", "../x86_64"]).exits(1);
        assert_eq!(
            (
                ran.findings("word"),
                ran.findings("same").len(),
                &ran.json()["partial"]
            ),
            (vec!["byte-order s390x".into()], 0, &json!(false))
        );
        assert!(
            ran.detail("word", "message")
                .contains("could not be run again")
        );
        let ran = merge(&project, &["../aarch64", "../x86_64"]).exits(2);
        assert_eq!(
            (ran.run_findings(), ran.results("same").as_str()),
            (vec!["harness s390x".into()], "pass pass not-run")
        );
    }

    #[test]
    fn a_piece_of_another_commit_configuration_or_corpus_is_left_out_by_name() {
        let project = Project::with_tool("[x86_64, s390x]", "pipelines: { p: 'tool cat {input}' }");
        let piece =
            |target: &str, out: &str| project.run(&["--target", target, "--out", out]).exits(0);
        project.commit(".");
        project.run(&["--out", "../whole"]).exits(0);
        piece("x86_64", "../first");
        project.edit("tool.c", "weight", "bias");
        piece("s390x", "../uncommitted");
        project.edit("samebits.yaml", "version: 1", "version: 1\ntimeout: 99");
        piece("s390x", "../configured");
        project.commit(".");
        piece("s390x", "../committed");
        for (other, reason) in [
            ("../uncommitted", "was run on other files"),
            ("../configured", "is of another configuration"),
            ("../committed", "is of the commit"),
        ] {
            assert_eq!(
                merge(&project, &["../first", other])
                    .exits(2)
                    .says(&format!("{other} {reason}"))
                    .results("p"),
                "pass not-run"
            );
        }
        merge(&project, &["../whole", "../uncommitted"])
            .exits(2)
            .says("was run on other files");
        let object = format!("../first/objects/{}", sha256("alpha\n"));
        merge(
            project.write(&object, "beta\n"),
            &["../first", "../committed"],
        )
        .exits(2)
        .says("is damaged");
    }

    #[test]
    fn an_archived_build_runs_in_another_checkout_and_cache_without_its_compilers() {
        let builder = relocatable_project();
        builder.borrow_sysroots();
        let archives = builder.outside("archives").display().to_string();
        builder
            .samebits(&["build", "--archive", &archives])
            .exits(0);
        let built_here = builder.run(&[]).exits(0);
        builder.samebits(&["clean"]).exits(0);

        let mut runner = relocatable_project();
        runner.hide(&["cmake", "ninja", "s390x-", "x86_64-linux-gnu-g"]);
        let ran = runner
            .run(&["--archive", &archives])
            .exits(0)
            .never_says("Building");
        assert_eq!(ran.hash("p", "s390x"), sha256("<build> <root>/own.c\n"));
        assert_eq!(ran.json(), built_here.json());

        let file = |target: &str| builder.outside("archives").join(format!("{target}.tar.gz"));
        let mut bytes = std::fs::read(file("aarch64")).unwrap();
        std::fs::write(file("x86_64"), &bytes).unwrap();
        bytes.truncate(bytes.len() - 4);
        std::fs::write(file("aarch64"), bytes).unwrap();
        std::fs::remove_file(file("s390x")).unwrap();
        let ran = runner
            .run(&["--archive", &archives])
            .exits(2)
            .says("it is for aarch64")
            .says("it is damaged")
            .says("No such file");
        assert_eq!(
            ran.run_findings(),
            ["build x86_64", "build aarch64", "build s390x"]
        );
    }
}
