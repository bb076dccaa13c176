//! Checks the manual's links, commands, defaults, messages and promises against the program.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::compatibility::command_line;
use super::{shell, with_cat};
use crate::support::REPOSITORY;

fn read(file: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(REPOSITORY).join(file)).unwrap()
}

fn files_in(folder: &str, suffix: &str) -> Vec<String> {
    let entries = walkdir::WalkDir::new(Path::new(REPOSITORY).join(folder))
        .into_iter()
        .flatten();
    let names = entries.map(|entry| {
        entry
            .path()
            .strip_prefix(REPOSITORY)
            .unwrap()
            .display()
            .to_string()
    });
    names.filter(|name| name.ends_with(suffix)).collect()
}

/// The text of all the Rust files under `folder`.
fn rust_source(folder: &str) -> String {
    files_in(folder, ".rs").iter().map(read).collect()
}

fn pages() -> Vec<String> {
    [
        files_in("docs", ".md"),
        vec![
            "README.md".into(),
            "CONTRIBUTING.md".into(),
            "compiler/README.md".into(),
        ],
    ]
    .concat()
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let anchor = |heading: &str| {
        let kept = heading
            .trim_start_matches(['#', ' '])
            .chars()
            .filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    for page in pages() {
        assert!(
            page == "README.md" || read("README.md").contains(&format!("]({page}) |")),
            "{page}"
        );
        for event in Parser::new_ext(&read(&page), Options::ENABLE_TABLES) {
            let Event::Start(Tag::Link { dest_url: link, .. } | Tag::Image { dest_url: link, .. }) =
                event
            else {
                continue;
            };
            let (file, part) = link.split_once('#').unwrap_or((&link, ""));
            let file = if file.is_empty() {
                page.clone().into()
            } else {
                Path::new(&page).with_file_name(file)
            };
            assert!(
                link.starts_with("https:") || Path::new(REPOSITORY).join(&file).exists(),
                "{link} in {page}"
            );
            let has_part = || {
                read(&file)
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == part)
            };
            assert!(
                part.is_empty() || link.starts_with("https:") || has_part(),
                "{link} in {page}"
            );
        }
    }
}

#[test]
fn every_command_and_option_in_the_manual_exists_and_every_one_is_in_it() {
    let commands: HashMap<String, Vec<String>> = command_line(&[]).into_iter().collect();
    let (example, flag) = (
        Regex::new(r"(?m)(?:^|`|\$\()samebits ([a-z][^`#|>)\n]*)").unwrap(),
        Regex::new(r"--[a-z-]+").unwrap(),
    );
    let mut examples = 0;
    for page in pages() {
        let text = read(&page);
        let in_code = text.split("```").enumerate().flat_map(|(index, part)| {
            example
                .captures_iter(part)
                .filter(move |found| index % 2 == 1 || found[0].starts_with('`'))
        });
        for found in in_code {
            let line = found[1].split(" -- ").next().unwrap();
            let words: Vec<&str> = line.split_whitespace().collect();
            let options = (1..=words.len().min(2))
                .rev()
                .find_map(|length| commands.get(&words[..length].join(" ")));
            let options = options
                .unwrap_or_else(|| panic!("`{line}` in {page}"))
                .join(" ")
                + " ";
            for flag in flag.find_iter(line) {
                assert!(
                    options.contains(&format!("{} ", flag.as_str())),
                    "`{line}` in {page}"
                );
            }
            examples += 1;
        }
    }
    assert!(examples > 30, "{examples}");
    let manual: String = pages().iter().map(read).collect();
    let named = commands.iter().flat_map(|(command, options)| {
        options
            .iter()
            .filter_map(|option| flag.find(option))
            .map(|flag| flag.as_str())
            .chain(command.split(' '))
    });
    let absent: Vec<&str> = named
        .filter(|word| {
            !manual.contains(word) && !["--version", "--jobs", "--config"].contains(word)
        })
        .collect();
    assert_eq!(absent, [""; 0]);
}

#[test]
fn the_defaults_in_the_manual_are_the_programs() {
    let commands: HashMap<String, Vec<String>> = command_line(&[]).into_iter().collect();
    let default = |command: &str, flag: &str| {
        let option = commands[command]
            .iter()
            .find(|option| option.starts_with(flag))
            .unwrap();
        option
            .split("[default: ")
            .nth(1)
            .unwrap()
            .split(']')
            .next()
            .unwrap()
            .to_owned()
    };
    let project = with_cat("pipelines: { p: 'cat {input}' }");
    project.run(&["--repeat", "1", "--out", "../run"]).exits(0);
    let run: serde_json::Value = serde_json::from_str(&project.read("../run/run.json")).unwrap();
    shell(
        &project,
        &[],
        "for i in {1..25}; do $SAMEBITS run --repeat 1; done",
    )
    .exits(0);
    let recent = std::fs::read_dir(project.cached("projects", "project").join("runs"))
        .unwrap()
        .count();
    project.unseal("../run");
    let copies = "for i in {100..320}; do cp -r ../run ../r$i; sed -i \"s/\\\"milliseconds\\\":/&$i/\" ../r$i/run.json; done";
    shell(
        &project,
        &[],
        &format!("{copies}; $SAMEBITS history import ../r[0-9]*"),
    )
    .exits(0);
    let kept = project
        .samebits(&["history", "list"])
        .stdout
        .lines()
        .count();
    for (page, words) in [
        (
            "why",
            format!("run; {} by default", default("why", "--budget")),
        ),
        (
            "why",
            format!("{} seconds by default", default("run", "--why-budget")),
        ),
        (
            "dashboard",
            format!("{} MB by default", default("dashboard", "--max-size")),
        ),
        (
            "history",
            format!("`{}`", default("history push", "--branch")),
        ),
        ("history", format!("stay; {kept} by default")),
        (
            "configuration",
            format!(
                "target; {} by default",
                run["cases"][0]["timeout_seconds"].as_f64().unwrap()
            ),
        ),
        ("commands", format!("last {recent} runs")),
    ] {
        assert!(
            read(format!("docs/{page}.md")).contains(&words),
            "no `{words}` in {page}"
        );
    }
}

/// Each item of a list on that page is a promise, and names its tests in an HTML comment.
#[test]
fn every_promise_names_a_test_that_exists() {
    let source = rust_source("harness");
    let test_function = Regex::new(r"#\[test\]\s+fn (\w+)\(").unwrap();
    let existing: HashSet<&str> = test_function
        .captures_iter(&source)
        .map(|found| found.get(1).unwrap().as_str())
        .collect();

    let page = read("docs/reliability.md");
    let comment = Regex::new(r"<!-- tests:\s+(\w[\w\s]*)-->").unwrap();
    let mut promises = 0;
    for (event, range) in Parser::new(&page).into_offset_iter() {
        if event != Event::Start(Tag::Item) {
            continue;
        }
        let promise = &page[range];
        let tests = comment
            .captures(promise)
            .unwrap_or_else(|| panic!("this promise names no test:\n{promise}"));
        for test in tests[1].split_whitespace() {
            assert!(existing.contains(test), "there is no test `{test}`");
        }
        promises += 1;
    }
    assert!(promises > 30, "{promises}");
}

/// Readers search that page for what they saw. `…` stands for the part of a message that varies.
#[test]
fn every_message_under_troubleshooting_is_in_the_program() {
    let line_continuation = Regex::new(r"\\\n\s*").unwrap();
    let source = rust_source("harness/src");
    let source = line_continuation.replace_all(&source, "");

    let page = read("docs/troubleshooting.md");
    let mut in_first_column = false;
    let mut messages = 0;
    for event in Parser::new_ext(&page, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::TableRow) => in_first_column = true,
            Event::End(TagEnd::TableCell) => in_first_column = false,
            Event::Code(message) if in_first_column => {
                for part in message.split('…').map(str::trim) {
                    assert!(source.contains(part), "no `{part}`, of `{message}`");
                }
                messages += 1;
            }
            _ => {}
        }
    }
    assert!(messages > 30, "{messages}");
}

/// `docs/architecture.md` says that the analysis layer does no I/O.
#[test]
fn comparing_diagnosing_and_judging_touch_no_file_and_start_no_program() {
    let io = Regex::new(
        r"std::fs|fs::|\bprocess::|std::env|system::|\.exists\(\)|\.is_(file|dir)\(\)|progress::",
    )
    .unwrap();
    for file in files_in("harness/src/analysis", ".rs") {
        assert!(
            file.contains("tests") || !io.is_match(&read(&file)),
            "{file}"
        );
    }
}
