//! What the checks say, and where their annotations land.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::server::{Server, TOKEN};
use super::{finish, in_actions, publish, run_with_findings};
use crate::support::{NATIVE, Project, THREE};

#[test]
fn a_run_that_cannot_be_trusted_is_refused_by_name_and_published_as_a_failure() {
    let (project, server) = (run_with_findings(1), Server::start());
    for object in project.files("../run/objects") {
        let path = project.outside("run/objects").join(object);
        std::fs::remove_file(&path).unwrap();
        std::os::unix::fs::symlink("/dev/zero", path).unwrap();
    }
    publish(&project, &server, &[])
        .exits(2)
        .says("is not a plain file");
    assert_eq!(server.checks(), ["samebits: failure"]);
    std::fs::remove_dir_all(project.outside("run")).unwrap();
    publish(&project, &server, &[])
        .exits(2)
        .says("is not a finished run");
    assert!(server.summary("samebits").starts_with("## Incomplete"));
}

#[test]
fn every_report_lists_each_file_that_differs() {
    let targets = "[x86_64, { name: unsigned, from: x86_64, flags: [-funsigned-char] }]";
    let pipelines = "pipelines: { p: 'tool char >one.txt; cp one.txt two.txt' }";
    let (project, server) = (Project::with_tool(targets, pipelines), Server::start());
    let ran = project.run(&["--out", "../run", "--junit", "../junit.xml"]);
    assert_eq!(
        ran.exits(1).detail("p::", "files"),
        r#"["one.txt","two.txt"]"#
    );
    assert!(project.read("../junit.xml").contains("two.txt"));
    publish(&project, &server, &[]).exits(0);
    assert!(server.summary("samebits").contains("one.txt\ntwo.txt"));
    project
        .samebits(&["dashboard", "--export", "../site"])
        .exits(0);
    let pages = project.files("../site");
    let mut cases = pages.iter().filter(|page| page.starts_with("case-"));
    assert!(cases.any(|page| project.read(&format!("../site/{page}")).contains("two.txt")));
}

#[test]
fn against_a_base_findings_are_new_existing_or_fixed() {
    let tests = [
        ("moved.test", "RUN: tool echo a | FileCheck %s\nCHECK: b"),
        ("mended.test", "RUN: tool exit 1"),
        ("removed.test", "RUN: tool exit 2"),
    ];
    let (project, server) = (Project::with_tests(NATIVE, &tests), Server::start());
    project.run(&["--out", "../base"]).exits(1);
    std::fs::remove_file(project.root.join("test/removed.test")).unwrap();
    project.write("test/mended.test", "RUN: tool echo a").edit(
        "test/moved.test",
        "CHECK",
        "\nCHECK",
    );
    project.run(&["--out", "../run"]).exits(1);
    let title = |args: &[&str]| {
        publish(&project, &server, args).exits(0);
        let check = server.check("samebits");
        format!("{} {}", check["conclusion"], check["output"]["title"]).replace('"', "")
    };
    let only_new = ["--base", "../base", "--fail-on", "new"];
    assert_eq!(
        title(&only_new),
        "success Passed: nothing new in 2 cases on 1 target (0 new, 1 existing, 1 fixed)"
    );
    assert_eq!(server.annotations(), ["warning test/moved.test:3"]);
    assert!(
        server
            .summary("samebits")
            .contains("### diagnostic (fixed): `t::mended.test`")
    );
    assert_eq!(
        title(&only_new[..2]),
        "failure Failed: 1 check (0 new, 1 existing, 1 fixed)"
    );
    assert_eq!(
        title(&["--base", "../absent", "--fail-on", "new"]),
        "failure Failed: 1 check"
    );
    assert!(
        server
            .summary("samebits")
            .contains("every finding counts as new")
    );

    // Another failure in a test that already failed is new.
    std::fs::remove_dir_all(project.outside("run")).unwrap();
    project.edit("test/moved.test", "CHECK: b", "CHECK: c");
    project.run(&["--out", "../run"]).exits(1);
    assert_eq!(
        title(&only_new),
        "failure Failed: 1 check (1 new, 0 existing, 1 fixed)"
    );
}

#[test]
fn what_a_compiler_prints_and_what_a_file_is_called_stay_text() {
    let hostile = "::error::@octocat #1 <img src=x> [a](b) ``` <details> ##[error]x";
    let (project, server) = (
        Project::with_tool(
            NATIVE,
            "pipelines: { p: 'tool reject {input}', q: 'tool echo && cat {input} >&2 && false' }",
        ),
        Server::start(),
    );
    project.write(
        &format!("in/{hostile}"),
        format!("{hostile}\n```\n</details>\n@octocat\n  ::warning::x {TOKEN}\n"),
    );
    project
        .write("::error::b.txt", "")
        .edit("samebits.yaml", "in/*", "in/*, '*.txt'");
    let is_command = |line: &&str| line.trim_start().starts_with("::") || line.contains("##[");
    for args in [
        &["run", "--out", "../run"][..],
        &["run", "--json"],
        &["list"],
        &["report", "../run"],
        &["explain", &format!("in/{hostile}")],
    ] {
        let output = in_actions(&project, &server, args).output().unwrap();
        let log = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(log.lines().find(is_command), None, "{args:?}");
    }
    assert!(project.run(&[]).ids().contains(&format!("p::in/{hostile}")));

    publish(&project, &server, &[]).exits(0);
    assert!(
        server
            .annotations()
            .contains(&format!("failure in/{hostile}:3"))
    );
    let own_html =
        regex::Regex::new(r"^(<details><summary>[\w ]+</summary>|</details>)\n$").unwrap();
    for summary in [server.summary("samebits"), project.read("../summary")] {
        assert!(summary.contains("@octocat") && !summary.contains(TOKEN));
        let mut is_in_block = false;
        for event in Parser::new(&summary) {
            match event {
                Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => {
                    is_in_block = !is_in_block
                }
                Event::Text(text) => assert!(
                    is_in_block || !text.contains(['@', '#', '<']),
                    "{text} in {summary}"
                ),
                Event::Html(html) => assert!(own_html.is_match(&html), "{html}"),
                Event::InlineHtml(_) | Event::Start(Tag::Link { .. } | Tag::Image { .. }) => {
                    panic!("{event:?} in {summary}")
                }
                _ => {}
            }
        }
    }
    assert!(
        !serde_json::to_string(&server.state().runs)
            .unwrap()
            .contains(TOKEN)
    );

    let fallback = finish(
        in_actions(&project, &server, &["github", "publish", "../run"])
            .env_remove("GITHUB_TOKEN")
            .arg("--max-annotations=2"),
    )
    .exits(0);
    let own =
        regex::Regex::new(r"^::(error file=[^:,]+,line=\d+,title=[^:,]+|warning title=samebits)::")
            .unwrap();
    assert!(
        fallback.stdout.lines().count() == 3
            && fallback
                .stdout
                .lines()
                .all(|line| own.is_match(line) && !line.contains("##[")),
        "{fallback}"
    );
}

mod needs_cross {
    use super::*;

    #[test]
    fn checks_and_annotations_lead_to_where_the_user_can_act() {
        let (mut project, server) = (Project::with_tool(THREE, ""), Server::start());
        project
            .write(
                "CMakeLists.txt",
                "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_executable(tool tool.c)\nfind_package(Acme)",
            )
            .write("test/a.test", "RUN: tool char | FileCheck %s\n\nCHECK: weight = -63")
            .write("ci/hls/in/a.txt", "")
            .write(
                "ci/hls/samebits.yaml",
                "version: 1\ntargets: [x86_64, s390x]\nbuild: { cmake: { source: ../.. } }\ntools: { tool: '{build}/tool' }
pipelines: { p: { run: tool word, corpus: [in/*] } }\nsuites: { t: { path: ../../test } }",
            );
        project.commit(".");
        project.root.push("ci");
        project
            .run(&["-c", "hls/samebits.yaml", "--out", "../../run"])
            .exits(1);
        project.root.pop();
        publish(&project, &server, &[]).exits(0);

        assert_eq!(
            server.checks(),
            [
                "samebits: failure",
                "samebits (x86_64): success",
                "samebits (s390x): failure"
            ]
        );
        let mut annotations = server.annotations();
        assert_eq!(annotations.pop().unwrap(), "warning CMakeLists.txt:4");
        annotations.sort();
        assert_eq!(
            annotations,
            [
                "failure ci/hls/in/a.txt:1",
                "failure test/a.test:1",
                "failure test/a.test:3"
            ]
        );
        let summary = server.summary("samebits");
        let in_order = [
            "## Failed: 1 byte-order",
            "| `s390x` | 1 | 1 | 0 | 0 | 3 |",
            "recorded at another commit",
            "### byte-order: `p::in/a.txt`, `x86_64 ≠ s390x`",
            "<details><summary>Diff</summary>\n\n```diff\n--- x86_64\n+++ s390x\n-    1 | width = 320\n+    1 | width = 1073807360",
            "```sh\nsamebits run -c hls/samebits.yaml p::in/a.txt --target x86_64 --target s390x\nsamebits why -c hls/samebits.yaml p::in/a.txt\n```",
            "### dependency (warning): `Acme`",
        ];
        assert!(
            in_order
                .map(|part| summary
                    .find(part)
                    .unwrap_or_else(|| panic!("no {part} in {summary}")))
                .is_sorted(),
            "{summary}"
        );
        assert!(!server.summary("samebits (x86_64)").contains("byte-order"));
    }

    #[test]
    fn whatever_was_not_tested_is_a_failure() {
        let (mut project, server) = (
            Project::with_tool("[x86_64, s390x]", "pipelines: { p: tool echo }"),
            Server::start(),
        );
        let conclusions = |project: &Project, args: &[&str]| {
            let _ = std::fs::remove_dir_all(project.outside("run"));
            project.run(&[&["--out", "../run"], args].concat());
            let ran = publish(
                project,
                &server,
                &["--dry-run", "--base", "../run", "--fail-on", "new"],
            )
            .exits(0);
            let requests = ran.json()["requests"].clone();
            requests
                .as_array()
                .unwrap()
                .iter()
                .filter_map(|each| each["body"]["conclusion"].as_str())
                .collect::<Vec<_>>()
                .join(" ")
        };
        assert_eq!(conclusions(&project, &[]), "success success success");
        assert_eq!(
            conclusions(&project, &["--target", "x86_64"]),
            "failure failure failure"
        );
        assert_eq!(
            conclusions(&project, &["--shard", "1/2"]),
            "failure failure failure"
        );
        project.hide(&["qemu"]);
        assert_eq!(conclusions(&project, &[]), "failure success failure");
    }

    #[test]
    fn an_existing_finding_hides_no_new_one_and_an_xfail_fixes_nothing() {
        let project = Project::with_tool("[x86_64, s390x]", "suites: { t: { path: test } }");
        let on_s390x = |big: &str, little: &str| {
            format!(
                "RUN: cp %if native %{{ %S/Inputs/{little} %}} %else %{{ %S/Inputs/{big} %}} %t && tool cat %t"
            )
        };
        let record = |out: &str, big: &str, checked: &str, excuse: &str| {
            project
                .write("test/Inputs/big", big)
                .write("test/Inputs/checked", checked)
                .write("test/excused.test", format!("{excuse}RUN: tool exit 1"))
                .run(&["--out", out])
                .exits(1);
        };
        project.write("test/Inputs/little", "a = 1\nb = 2\n").write("test/value.test", on_s390x("big", "little")).write(
            "test/check.test",
            "RUN: tool cat %S/Inputs/checked | FileCheck %s\nCHECK: f\nCHECK: ret\nCHECK: g\nCHECK: ret",
        );
        record("../base", "a = 9\nb = 2\n", "f ret g", "");
        record("../run", "a = 9\nb = 7\n", "f g", "XFAIL: *\n");
        let title = |base| {
            let ran = publish(&project, &Server::start(), &["--dry-run", "--base", base]).exits(0);
            ran.json()["requests"][0]["body"]["output"]["title"]
                .as_str()
                .unwrap()
                .to_owned()
        };
        assert!(
            title("../base").ends_with("(2 new, 0 existing, 0 fixed)"),
            "{}",
            title("../base")
        );
        assert!(title("../run").ends_with("(0 new, 2 existing, 0 fixed)"));
    }
}
