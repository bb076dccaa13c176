//! Completions, the man page, the JSON Schema and NO_COLOR, each in the program that reads it.

use std::process::Command;

use serde_json::Value;

use crate::support::{NATIVE, Project, REPOSITORY, Ran};

fn bash(project: &Project, script: &str) -> Ran {
    let samebits = project.command(&[]);
    let mut command = Command::new("bash");
    command
        .args(["-c", script])
        .current_dir(&project.root)
        .env("SAMEBITS", samebits.get_program());
    command
        .env("SAMEBITS_CACHE", project.outside("cache"))
        .env("TERM", "xterm")
        .env("SHELL", "/bin/sh");
    Ran::from(
        command
            .env_remove("NO_COLOR")
            .env_remove("CLICOLOR")
            .env_remove("CLICOLOR_FORCE")
            .output()
            .unwrap(),
    )
}

#[test]
fn bash_completes_an_option() {
    let project = Project::empty();
    let script = r#"source <("$SAMEBITS" completions bash); COMP_WORDS=(samebits run --sha) COMP_CWORD=2
        _samebits samebits --sha run; echo "${COMPREPLY[*]}""#;
    assert_eq!(bash(&project, script).exits(0).stdout, "--shard --shake\n");
    project
        .samebits(&["completions", "zsh"])
        .exits(0)
        .says("#compdef samebits");
    project
        .samebits(&["completions", "csh"])
        .exits(2)
        .says("fish");
}

#[test]
fn man_shows_every_command() {
    let project = Project::empty();
    let page = bash(&project, r#""$SAMEBITS" man | man --warnings --nj -l -"#)
        .exits(0)
        .says("samebits-run(1)")
        .says("Exit status");
    assert_eq!(page.stderr, "");
    project.samebits(&["man", "--out", "pages/man1"]).exits(0);
    bash(&project, "man -M pages samebits github-publish")
        .exits(0)
        .says("--fail-on");
}

#[test]
fn the_schema_accepts_the_manuals_examples_and_refuses_mistakes() {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler
        .add_resource(
            "/schema.json",
            Project::empty().samebits(&["schema"]).exits(0).json(),
        )
        .unwrap();
    let schema = compiler.compile("/schema.json", &mut schemas).unwrap();
    // An example may show only some keys.
    let check = |text: &str| {
        let mut whole =
            serde_json::json!({ "version": 1, "targets": ["x86_64"], "tools": { "a": "b" } });
        whole
            .as_object_mut()
            .unwrap()
            .extend(serde_saphyr::from_str::<serde_json::Map<String, Value>>(text).unwrap());
        schemas
            .validate(&whole, schema)
            .map_err(|error| format!("{error:#}\nin {text}"))
    };
    let read = |file: &str| std::fs::read_to_string(format!("{REPOSITORY}/{file}")).unwrap();
    for file in ["samebits.yaml", "faults.yaml"] {
        check(&read(file)).unwrap();
    }
    for page in [
        "configuration",
        "building",
        "rust",
        "cases",
        "lit",
        "dependencies",
        "guide",
        "history",
    ] {
        let text = read(&format!("docs/{page}.md"));
        let examples: Vec<&str> = text
            .split("```")
            .filter_map(|block| block.strip_prefix("yaml\n"))
            .collect();
        assert!(!examples.is_empty(), "{page}");
        for example in examples {
            check(example).unwrap();
        }
    }
    for mistake in [
        "pipeline: {}",
        "targets: [s390]",
        "allow: [build]",
        "build: {}",
        "suites: { a: { pth: t } }",
    ] {
        assert!(check(mistake).is_err(), "{mistake}");
    }
}

#[test]
fn no_color_takes_the_colour_from_a_terminal() {
    let project = Project::with_tool(NATIVE, "pipelines: { p: 'tool echo; sleep 0.6; false' }");
    let colour = regex::Regex::new(r"\x1b\[[0-9;]*m").unwrap();
    for words in ["run", "--help", "run --no-such-option"] {
        for (setting, is_coloured) in [("NO_COLOR=", true), ("NO_COLOR=1", false)] {
            let ran = bash(
                &project,
                &format!("{setting} script --quiet --command '\"$SAMEBITS\" {words}' /dev/null"),
            );
            assert_eq!(
                colour.is_match(&ran.stdout),
                is_coloured,
                "{setting} {words}: {:?}",
                ran.stdout
            );
        }
    }
}
