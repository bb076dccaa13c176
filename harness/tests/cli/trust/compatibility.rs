//! What users have stored, and what their scripts call and read. The files in `fixtures/stored` are never
//! made again: a new format adds a folder. A snapshot may only gain lines.

use std::collections::BTreeSet;

use serde_json::Value;

use super::shell;
use crate::support::{Project, REPOSITORY};

fn stored() -> Project {
    let project = Project::empty();
    shell(
        &project,
        &[],
        &format!("cp -r '{REPOSITORY}'/harness/tests/cli/fixtures/stored/format-1/. .."),
    )
    .exits(0);
    project
}

/// Whether `now` has all that `then` had. Wording may improve, and fields may be added.
fn keeps(then: &Value, now: &Value) -> bool {
    match (then, now) {
        (Value::Object(then), _) => then.iter().all(|(key, then)| match key.as_str() {
            "message" | "cause" | "fix" | "signature" => now[key].is_string(),
            _ => keeps(then, &now[key]),
        }),
        (Value::Array(then), Value::Array(now)) => {
            then.len() == now.len() && then.iter().zip(now).all(|(then, now)| keeps(then, now))
        }
        _ => then == now,
    }
}

#[track_caller]
fn assert_prints(project: &Project, line: &str, status: i32, file: &str) {
    let ran = project
        .samebits(&Vec::from_iter(line.split(' ')))
        .exits(status);
    assert!(
        keeps(
            &serde_json::from_str(&project.read(file)).unwrap(),
            &ran.json()
        ),
        "{line}: {ran}"
    );
}

#[test]
fn stored_runs_give_their_reports() {
    let project = stored();
    for run in ["run", "run-without-checksum"] {
        let expected = format!("../{run}.report.json");
        assert_prints(&project, &format!("report ../{run} --json"), 1, &expected);
        assert_prints(
            &project,
            &format!("merge ../{run} --out ../{run}-merged --json"),
            1,
            &expected,
        );
        project
            .samebits(&["history", "import", &format!("../{run}")])
            .exits(0)
            .says("Imported");
        project
            .samebits(&["github", "publish", &format!("../{run}"), "--dry-run"])
            .exits(0)
            .says("byte-order");
    }
}

#[test]
fn a_stored_history_opens_whole_and_takes_a_new_run() {
    let project = stored();
    assert_prints(
        &project,
        "history list --history ../history --json",
        0,
        "../history.list.json",
    );
    assert_prints(
        &project,
        "compare main~1 main --history ../history --json",
        1,
        "../history.compare.json",
    );
    for run in std::fs::read_dir(project.outside("history/runs")).unwrap() {
        project
            .samebits(&["report", run.unwrap().path().to_str().unwrap()])
            .exits(1)
            .says("byte-order");
    }
    project
        .samebits(&[
            "history",
            "import",
            "../run-without-checksum",
            "--history",
            "../history",
        ])
        .exits(0);
    project
        .samebits(&[
            "dashboard",
            "--history",
            "../history",
            "--export",
            "../site",
        ])
        .exits(0)
        .never_says("left out");
    assert_eq!(
        project
            .files("../site")
            .iter()
            .filter(|page| page.starts_with("run-"))
            .count(),
        3
    );
}

#[test]
fn an_archive_without_a_hash_opens_and_newer_formats_are_refused() {
    let project = Project::with_tool("[x86_64]", "pipelines: { p: tool echo }");
    project
        .samebits(&["build", "--archive", "../archives"])
        .exits(0);
    let run_edited = |edit: &str| {
        let repack = "tar -czf ../archives/* samebits-build.json build";
        let script = format!(
            "mkdir -p ../x && cd ../x && tar -xf ../archives/* && sed -i '{edit}' *.json && {repack}"
        );
        shell(&project, &[], &script).exits(0);
        project.run(&["--archive", "../archives"])
    };
    run_edited(r#"s/"is_sealed":true,//"#).exits(0);
    run_edited(r#"s/"format":1/"format":2/"#)
        .exits(2)
        .says("its format is not 1");

    project.run(&["--out", "../run"]).exits(0);
    project.edit("../run/run.json", r#""format":1"#, r#""format":2"#);
    project
        .samebits(&["report", "../run"])
        .exits(2)
        .says("has format 2")
        .says("upgrade");
    project.edit("samebits.yaml", "version: 1", "version: 2");
    project.run(&[]).exits(2).says("upgrade");
}

/// Each command with its usage and options, and their values and defaults.
pub fn command_line(words: &[&str]) -> Vec<(String, Vec<String>)> {
    let output = Project::empty()
        .command(&[words, &["-h"]].concat())
        .env("COLUMNS", "1000")
        .output()
        .unwrap();
    let help = String::from_utf8(output.stdout).unwrap();
    let (mut own, mut inner, mut section) = (Vec::new(), Vec::new(), "");
    for line in help.lines().filter(|line| !line.is_empty()) {
        let (name, about) = line.trim().split_once("  ").unwrap_or((line.trim(), ""));
        let notes = about
            .find("[default")
            .or(about.find("[possible"))
            .map_or("", |start| &about[start..]);
        match section {
            _ if !line.starts_with(' ') => section = line,
            "Commands:" if name != "help" => inner.extend(command_line(&[words, &[name]].concat())),
            "Arguments:" | "Options:" => own.push(format!("{name} {notes}").trim_end().to_owned()),
            _ => {}
        }
    }
    std::iter::once((words.join(" "), own))
        .chain(inner)
        .collect()
}

#[test]
fn the_command_line_is_as_it_was() {
    let lines = |(command, options): (String, Vec<String>)| {
        options
            .into_iter()
            .map(move |option| format!("{} {option}\n", format!("samebits {command}").trim_end()))
    };
    insta::assert_snapshot!(
        "command-line",
        command_line(&[])
            .into_iter()
            .flat_map(lines)
            .collect::<String>()
    );
}

/// Adds a line for each field below `value`: its path with its type, or with its word if it holds one of a fixed set.
fn shape(value: &Value, path: String, lines: &mut BTreeSet<String>) {
    const MAPS: [&str; 3] = [".targets", ".packages", ".counts"];
    const WORDS: [&str; 7] = [
        "kind", "kinds[]", "status", "result", "verdict", "severity", "trend",
    ];
    let ends_with_any = |keys: &[&str]| keys.iter().any(|key| path.ends_with(key));
    let line = match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                let key = if ends_with_any(&MAPS) { "NAME" } else { key };
                shape(field, format!("{path}.{key}"), lines);
            }
            return;
        }
        Value::Array(items) if items.is_empty() => format!("{path}[]\n"),
        Value::Array(items) => {
            for item in items {
                shape(item, format!("{path}[]"), lines);
            }
            return;
        }
        Value::String(word) if ends_with_any(&WORDS) => format!("{path} = {word}\n"),
        Value::String(_) => format!("{path}: string\n"),
        Value::Number(_) => format!("{path}: number\n"),
        Value::Bool(_) => format!("{path}: boolean\n"),
        Value::Null => format!("{path}: null\n"),
    };
    lines.insert(line);
}

/// insta names a snapshot's file after the module that holds the assertion, so it stays in this one.
fn assert_json_snapshot(lines: BTreeSet<String>) {
    insta::assert_snapshot!("json", lines.into_iter().collect::<String>());
}

mod needs_cross {
    use super::*;

    #[test]
    fn a_stored_configuration_and_its_goldens_still_pass() {
        let project = stored();
        let ran = project.run(&["pinned"]).exits(0);
        assert_eq!(
            (ran.ids().len(), ran.findings("pinned-word")),
            (4, vec!["byte-order s390x known".to_owned()])
        );
        project
            .samebits(&["bless", "pinned"])
            .exits(0)
            .says("0 added, 0 changed, 0 removed, 5 unchanged");
    }

    #[test]
    fn the_json_is_as_it_was() {
        let (project, mut lines) = (stored(), BTreeSet::new());
        project
            .write("a.mlir", "%a = x.y\n%b = x.z\n")
            .write("b.mlir", "%b = x.z\n%a = x.y\n");
        let hazards = "void f(OpBuilder &b, DenseSet<Value> all) { srand(time(0)); for (Value v : all) b.clone(v); }";
        project.write("a.cpp", hazards);
        project.write(
            "log",
            "FAIL: T :: a.mlir (1 of 1)\n/bin/sh: 1: FileCheck: not found\n\nTesting Time: 1s\n  Failed: 1\n",
        );
        for line in [
            "run",
            "run -c absent.yaml",
            "list",
            "doctor",
            "why changing",
            "diff a.mlir b.mlir",
            "explain log",
            "scan --fix --dry-run a.cpp",
            "history list --history ../history",
            "compare main~1 main --history ../history",
        ] {
            let words = Vec::from_iter(line.split(' ').chain(["--json"]));
            shape(
                &project.samebits(&words).json(),
                format!("{} ", words[0]),
                &mut lines,
            );
        }
        assert_json_snapshot(lines);
    }
}
