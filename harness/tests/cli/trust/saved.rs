//! Files as people, their editors and their checkouts save them.

use super::with_cat;
use crate::support::{Project, sha256};

const ONCE: [&str; 2] = ["--repeat", "1"];

/// Each form of `text`, with what a message has to call it.
fn forms(text: &str) -> [(&'static str, Vec<u8>); 7] {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("CR line", text.replace('\n', "\r").into()),
        ("byte-order mark", format!("\u{feff}{text}").into()),
        (
            "UTF-16",
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
        (
            "UTF-16",
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ),
        ("white space", text.trim_end().into()),
        ("white space", text.replace('\n', " \n").into()),
    ]
}

#[test]
fn a_configuration_means_the_same_in_every_form() {
    let project = with_cat("");
    let text = "version: 1\ntargets: [amd64]\ntools:\n  cat: /bin/cat\npipelines:\n  größe:\n    corpus: [in/*]\n    run: |\n      cat {input} |\n        cat - {input}\n";
    project.write("samebits.yaml", text);
    let clean = project.run(&ONCE).exits(0).json();
    std::fs::remove_file(project.root.join("samebits.yaml")).unwrap();
    for (_, bytes) in forms(text) {
        assert_eq!(
            project
                .write("samebits.yml", bytes)
                .run(&ONCE)
                .exits(0)
                .json(),
            clean
        );
    }
    project
        .write("samebits.yml", b"version: 1 # gr\xf6\xdfe\n")
        .run(&[])
        .exits(2)
        .says("save it as UTF-8");
}

#[test]
fn a_test_has_its_result_in_every_form_or_is_refused_for_it() {
    let text = "REQUIRES: shell\nRUN: cat %S/../in/a.txt | \\\nRUN: FileCheck %s\nCHECK: alpha\n";
    let project = with_cat("suites: { t: { path: test } }");
    for (number, (_, bytes)) in forms(text).into_iter().enumerate() {
        // With no neighbour of its suffix, nothing else would say that it is a test.
        project.write(&format!("test/{number}.t{number}"), bytes);
    }
    project.write(
        "test/failing.test",
        text.replace("alpha", "beta").replace('\n', "\r\n"),
    );
    project
        .write("test/mixed.a", "RUN: ! cat a\rRUN: false\r\n")
        .write("test/marked.b", "\u{feff}XFAIL: *\rRUN: cat\n");
    let ran = project.run(&ONCE).exits(2);
    assert!(
        ["t::mixed", "t::marked"]
            .iter()
            .all(|id| ran.detail(id, "message").contains("CR line")),
        "{ran}"
    );
    for (number, (name, _)) in forms(text).into_iter().enumerate() {
        let id = format!("t::{number}");
        match name {
            "UTF-16" | "CR line" => assert!(ran.detail(&id, "message").contains(name), "{ran}"),
            _ => assert_eq!(ran.results(&id), "pass", "{name}"),
        }
    }
    assert_eq!(ran.findings("t::failing"), ["check x86_64"]);
}

#[test]
fn a_golden_or_an_input_in_another_form_is_no_mystery() {
    let (project, text) = (
        with_cat("pipelines: { p: 'cat {input}' }\ngolden: golden"),
        "one\ntwo\n",
    );
    let write = |name: &str, input: &[u8], golden: &[u8]| {
        project
            .write(&format!("in/{name}"), input)
            .write(&format!("golden/p/in/{name}.golden"), golden);
    };
    for (number, (_, bytes)) in forms(text).iter().enumerate() {
        write(&format!("golden-{number}"), text.as_bytes(), bytes);
        write(&format!("input-{number}"), bytes, text.as_bytes());
    }
    write("both", b"one\nthree\n", b"one\r\ntwo\r\n");
    let ran = project.run(&ONCE).exits(1);
    for (number, (name, _)) in forms(text).into_iter().enumerate() {
        for id in ["golden", "input"].map(|side| format!("p::in/{side}-{number}")) {
            assert!(
                ran.detail(&id, "message").contains(name),
                "{id}: {}",
                ran.detail(&id, "message")
            );
        }
    }
    // Only the line that really changed.
    assert_eq!(
        ran.case("p::in/both")["findings"][0]["excerpts"][0]["rows"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    project
        .write("golden/.samebits-ignore", "kept")
        .samebits(&["bless"])
        .exits(0);
    project.run(&ONCE).exits(0);
    assert_eq!(project.read("golden/.samebits-ignore"), "kept");
}

#[test]
fn a_pasted_space_and_an_empty_log_are_named() {
    let project = with_cat("pipelines: { p: 'cat\u{a0}{input}' }\nsuites: { t: { path: test } }");
    project
        .write("test/a.test", "RUN: cat\u{200b} %s")
        .write("empty.log", "");
    let ran = project.run(&ONCE).exits(2);
    assert!(
        ran.detail("p::", "message").contains("U+00A0")
            && ran.detail("t::", "message").contains("U+200B"),
        "{ran}"
    );
    project
        .samebits(&["explain", "empty.log"])
        .exits(0)
        .says("The log is empty")
        .never_says("Nothing");
}

#[test]
fn the_form_is_named_whichever_piece_of_a_run_met_it() {
    let project = with_cat("pipelines: { p: 'cat {input} && test {target} = x86_64' }");
    project.edit(
        "samebits.yaml",
        "[x86_64]",
        "[x86_64, { name: other, from: x86_64 }]",
    );
    project
        .write("in/a.txt", "alpha\r\n")
        .run(&["--target", "x86_64", "--out", "../1"])
        .exits(0);
    project
        .run(&["--target", "other", "--out", "../2"])
        .exits(1)
        .says("CRLF");
    project
        .samebits(&["merge", "../1", "../2", "--out", "../merged"])
        .exits(1)
        .says("CRLF");
}

#[test]
fn a_tool_that_rejects_an_input_for_its_form_is_explained() {
    let project = with_cat("pipelines: { p: 'grep -x alpha {input}' }");
    project.edit("samebits.yaml", "{ cat: /bin/cat", "{ grep: /bin/grep");
    for (name, bytes) in &forms("alpha\nbeta\n")[..4] {
        project.write(&format!("in/{name}"), bytes);
    }
    let ran = project.run(&ONCE).exits(1);
    for (name, _) in &forms("")[..4] {
        let message = ran.detail(&format!("p::in/{name}"), "message");
        assert_eq!(message.matches(name).count(), 2, "{message}");
    }
}

#[test]
fn a_script_with_crlf_is_named_as_the_cause() {
    let project = with_cat("pipelines: { p: 'cat {input}' }\nbuild: { script: ./build.sh }");
    project.write_script("build.sh", "true");
    project.edit("build.sh", "\n", "\r\n");
    project.run(&[]).exits(2).says("CRLF");
    project.edit("samebits.yaml", "./build.sh", "'true'");
    project.edit("samebits.yaml", "/bin/cat", "build.sh");
    project.run(&[]).exits(2).says("CRLF");
}

#[test]
fn a_log_gives_its_findings_in_every_form() {
    let (project, log) = (
        Project::empty(),
        "[1/2] Größe\n/bin/sh: 1: FileCheck: not found\nninja: build stopped: subcommand failed.\n",
    );
    for (name, bytes) in forms(log) {
        let ran = project
            .write("a log.txt", bytes)
            .samebits(&["explain", "a log.txt", "--json"])
            .exits(1);
        assert_eq!(ran.by_name(), ["error dependency FileCheck"], "{name}");
    }
}

mod needs_cross {
    use super::*;

    #[test]
    fn debians_and_dockers_names_for_a_target_are_that_target() {
        let project = Project::with_tool("[amd64, arm64]", "pipelines: { p: tool char }");
        let ran = project
            .run(&["--target", "arm64", "--target", "x86_64"])
            .exits(1);
        assert_eq!(ran.findings("p"), ["value x86_64"]);
        assert_eq!(ran.hash("p", "aarch64"), sha256("weight = 193\n"));
    }

    #[test]
    fn any_name_of_a_folder_or_a_file_is_only_a_name() {
        let hostile = "a b'c\"d größe $(touch planted)`touch planted`&*";
        let mut project = Project::empty();
        project.root = project.outside(hostile);
        for (variable, name) in [("SAMEBITS_CACHE", "cache"), ("TMPDIR", "tmp")] {
            let folder = project.outside(&format!("{name} {hostile}"));
            std::fs::create_dir(&folder).unwrap();
            project.set_env(variable, folder);
        }
        project.write("tool.c", include_str!("../fixtures/tool.c"));
        for file in [format!("{hostile};\n"), "-n".into(), "{input}%s".into()] {
            project.write(&format!("in/{file}"), "alpha\n");
            project.write(
                &format!("test/{file}.test"),
                "RUN: tool cat %s > %t && FileCheck %s < '%t'\nCHECK: RUN",
            );
        }
        let cases =
            "pipelines: { p: 'tool cat {input}' }\nsuites: { t: { path: test } }\ngolden: golden";
        project.configure("[x86_64, s390x]", cases);
        project.samebits(&["bless"]).exits(0).says("3 added");
        let ran = project.run(&[]).exits(0);
        assert_eq!(
            (ran.ids().len(), ran.hash("p::in/a b", "s390x")),
            (6, sha256("alpha\n"))
        );
        project
            .samebits(&["dashboard", "--export", "../site"])
            .exits(0);
        assert!(
            !project
                .files("..")
                .iter()
                .any(|file| file.ends_with("/planted"))
        );
    }
}
