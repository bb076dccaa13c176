//! `samebits bisect`, in real repositories.

use std::collections::BTreeSet;
use std::fs;

use serde_json::json;

use crate::support::scripted::{DIFFERS, SAME};
use crate::support::{Project, sha256};

/// Every file of the checkout, git's own too, with its contents and its time.
fn snapshot(project: &Project) -> Vec<String> {
    let describe = |name: &String| {
        let path = project.root.join(name);
        format!(
            "{name} {} {:?}",
            sha256(fs::read(&path).unwrap()),
            path.metadata().unwrap().modified()
        )
    };
    project.files(".").iter().map(describe).collect()
}

#[test]
fn a_planted_commit_among_64_is_found_in_10_builds_of_two_targets_and_the_checkout_is_untouched() {
    let project = Project::scripted("");
    let log = project.outside("builds.log");
    project.write("CMakeLists.txt", format!(
        "cmake_minimum_required(VERSION 3.20)
project(tool C)
add_executable(tool tool.c steady.c)
add_custom_target(log ALL sh -c \"echo `git -C ${{CMAKE_SOURCE_DIR}} rev-parse HEAD` ${{CMAKE_BINARY_DIR}} >>{}\" VERBATIM)\n",
        log.display()
    ));
    project.write(
        "samebits.yaml",
        "version: 1
targets:
  - x86_64
  - { name: twin, from: x86_64, flags: [-O1] }
  - { name: unsigned, from: x86_64, flags: [-funsigned-char] }
build: { cmake: { source: . } }
tools: { tool: '{build}/tool' }
corpus: [in/*]
pipelines: { p: 'tool {input}' }
history: { path: ../history }\n",
    );
    project.write("steady.c", "int steady(void) { return 0; }\n");
    let mut commits = Vec::new();
    for number in 0..=64 {
        let weight = if number >= 21 { "char" } else { "signed char" };
        let end = if number == 32 { "" } else { "}" };
        project.write("tool.c", format!("#include <stdio.h>\nint main(void) {{ printf(\"weight = %d\\n\", ({weight})200); {end} // {number}\n"));
        project.change(&format!("Change {number}"), &[("a", "")]);
        commits.push(project.git(&["rev-parse", "HEAD"]).stdout.trim().to_owned());
        if number == 0 {
            project.run(&["--repeat", "1"]).exits(0);
        }
    }
    project.run(&[]).exits(1);
    let advice = project
        .samebits(&["compare", "main~1", "main"])
        .exits(1)
        .says("63 commits between them had no run: ")
        .stdout;
    let command = advice
        .lines()
        .find_map(|line| line.split_once(": samebits "))
        .unwrap()
        .1;

    project
        .write("tool.c", "an unfinished edit")
        .write("notes.txt", "untracked");
    let before = snapshot(&project);
    fs::remove_file(&log).unwrap();
    let ran = project
        .samebits(&Vec::from_iter(command.split(' ').chain(["--json"])))
        .exits(0);
    let answer = ran.json();
    assert_eq!(
        json!([
            answer["schema"],
            answer["case"],
            answer["first_bad"],
            answer["untestable"],
            answer["targets"]
        ]),
        json!([
            1,
            "p::in/a",
            commits[21],
            [commits[32]],
            ["x86_64", "unsigned"]
        ])
    );
    assert_eq!(snapshot(&project), before);
    let builds = fs::read_to_string(&log).unwrap();
    let column = |index| {
        BTreeSet::from_iter(
            builds
                .lines()
                .map(|line| line.split(' ').nth(index).unwrap()),
        )
    };
    assert!(
        (7..=10).contains(&column(0).len()) && answer["tried"].as_u64().unwrap() <= 10,
        "{builds}"
    );
    assert_eq!(column(1).len(), 2, "{builds}");

    // The answer is recorded, and travels with the history.
    project.git(&["init", "-q", "--bare", "../remote"]);
    project.samebits(&["history", "push", "../remote"]).exits(0);
    project
        .samebits(&["history", "pull", "../remote", "--history", "../pulled"])
        .exits(0);
    let compared = project
        .samebits(&["compare", "main~1", "main", "--history", "../pulled"])
        .exits(1);
    compared
        .says(&format!("by bisection: {} (Change 21)", &commits[21][..7]))
        .never_says("samebits bisect");
}

#[test]
fn no_commit_is_named_unless_the_evidence_fits_it() {
    let project = Project::scripted("");
    let bisect = |args: &[&str]| project.samebits(&[&["bisect"], args].concat());
    let start = project.change("Start", &[("a", SAME), ("steady", SAME)]);
    project.write("broken", "");
    let broken = project.change("Break the build", &[]);
    fs::remove_file(project.root.join("broken")).unwrap();
    let bad = project.change("Mend it, and break a", &[("a", DIFFERS)]);
    let added = project.change("Add b", &[("b", DIFFERS)]);

    let answer = bisect(&["in/a", "--good", &start, "--json"])
        .exits(2)
        .json();
    let candidates = answer["candidates"]
        .as_array()
        .unwrap()
        .iter()
        .map(|hash| &hash.as_str().unwrap()[..7]);
    assert!(
        answer["first_bad"].is_null() && candidates.eq([&broken, &bad]),
        "{answer}"
    );
    bisect(&["in/b", "--good", &start])
        .exits(0)
        .says(&format!("first bad: {added}"))
        .says("adds the case");
    bisect(&["in/a", "--good", &bad])
        .exits(2)
        .says("has its finding at")
        .says("name an older commit");
    bisect(&["in/a", "--good", &broken])
        .exits(2)
        .says("that one cannot be");
    bisect(&["in/a", "--good", "HEAD", "--bad", &start])
        .exits(2)
        .says("the wrong way round");
    bisect(&["in/a", "--good", "nothing"])
        .exits(2)
        .says("`nothing` is no commit");
    bisect(&["in/a", "--good", &start, "--bad", &broken])
        .exits(2)
        .says("cannot be tested");
    bisect(&["steady", "--good", &start, "--repeat", "1"])
        .exits(2)
        .says("has no finding");
    let error = bisect(&["typo", "--good", &start, "--json"])
        .exits(2)
        .json();
    assert!(
        error["error"]
            .as_str()
            .unwrap()
            .contains("no case's id contains"),
        "{error}"
    );
}

#[test]
fn the_suggested_command_finds_where_an_old_failure_grew() {
    let project = Project::scripted("");
    project.change_and_run("Start", &[("a", DIFFERS)], 1);
    project.change("Before", &[]);
    let worse = project.change(
        "A further line differs",
        &[(
            "a",
            &format!("{DIFFERS}; {}", DIFFERS.replace("width", "depth")),
        )],
    );
    project.change_and_run("After", &[], 1);
    let advice = project
        .samebits(&["compare", "main~1", "main"])
        .exits(1)
        .stdout;
    let command = advice
        .lines()
        .find_map(|line| line.split_once(": samebits "))
        .unwrap()
        .1;
    project
        .samebits(&Vec::from_iter(command.split(' ')))
        .exits(0)
        .says(&format!("first bad: {worse}"));
}

#[test]
fn a_case_that_seldom_varies_is_repeated_and_a_submodule_follows_its_commit() {
    let project = Project::scripted("");
    // Every eighth run, so that two runs alone would mostly agree.
    let counter = project.outside("counter").display().to_string();
    let seldom = format!(
        "n=$(flock {counter} sh -c 'echo >>{counter}; wc -l <{counter}'); echo width = $((n % 8 / 7))"
    );
    project.edit(
        "samebits.yaml",
        "'sh {input} {target} | cat'",
        "'sh lib/script | cat'",
    );
    project.git(&["init", "-q", "lib"]);
    let change_library = |script: &str| {
        project.write("lib/script", script).commit("lib");
        project.change("Update the library", &[("a", "")])
    };
    let commits = [SAME, SAME, &seldom, &seldom].map(change_library);
    let ran = project
        .samebits(&["bisect", "in/a", "--good", &commits[0], "-t", "x86_64"])
        .exits(0);
    ran.says(&format!("first bad: {}", commits[2]))
        .says("`unstable` on x86_64, with ");
}
