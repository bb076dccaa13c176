//! Runs in real repositories are held against their ancestors, by `run`, `compare` and the check.

use serde_json::json;

use crate::support::Project;
use crate::support::scripted::{DIFFERS, SAME};

/// The overall check's conclusion and summary for a run of HEAD, which is not added to the history.
pub fn check(project: &Project, folder: &str) -> (String, String) {
    project.edit(
        "samebits.yaml",
        "../history }",
        "../history, record: false }",
    );
    project.git(&["update-index", "--assume-unchanged", "samebits.yaml"]);
    assert_ne!(project.run(&["--out", folder]).status, Some(2));
    project.edit("samebits.yaml", ", record: false", "");
    project.git(&["update-index", "--no-assume-unchanged", "samebits.yaml"]);
    let publish = [
        "github",
        "publish",
        folder,
        "--history",
        "../history",
        "--fail-on",
        "new",
        "--dry-run",
    ];
    let requests = project.samebits(&publish).exits(0).stdout;
    let conclusion = regex::Regex::new(r#""conclusion": ?"(\w+)""#).unwrap();
    (
        conclusion.captures(&requests).unwrap()[1].to_owned(),
        requests,
    )
}

#[test]
fn branches_rebases_merges_and_a_detached_head_are_held_against_their_ancestors() {
    let project = Project::scripted("");
    let good = project.change_and_run("Start", &[("a", SAME), ("b", SAME)], 0);
    project.change("Nobody ran this", &[]);
    let bad = project.change_and_run("Break a", &[("a", DIFFERS)], 1);

    project.git(&["checkout", "-q", "-b", "topic"]);
    project.change("Break b", &[("b", DIFFERS)]);
    project
        .run(&["--repeat", "1"])
        .exits(1)
        .says("1 new, 1 still failing");
    project
        .write("in/b", SAME)
        .write("in/a", SAME)
        .git(&["commit", "-q", "--amend", "-a", "-m", "Fix a"]);
    project
        .run(&["--repeat", "1"])
        .exits(0)
        .says("History 1 fixed;");
    project.git(&["reset", "-q", "--hard", &bad]);
    let breaks_b = project.change_and_run("Break b again", &[("b", DIFFERS)], 1);

    project.git(&["checkout", "-q", "--detach", "main"]);
    project.change("Unrelated", &[]);
    let (conclusion, summary) = check(&project, "../unrelated");
    assert_eq!(conclusion, "success");
    for text in [
        "0 new, 1 existing",
        &good,
        "1 commit between them had no run",
        "samebits bisect p::in/a --good",
    ] {
        assert!(summary.contains(text), "{text}: {summary}");
    }

    // As GitHub tests a pull request. The branch's own failing run excuses nothing.
    project.git(&["checkout", "-q", "--detach", "main"]);
    project.git(&["merge", "-q", "--no-ff", "-m", "Merge", "topic"]);
    let (conclusion, summary) = check(&project, "../merge");
    assert!(
        conclusion == "failure"
            && summary.contains("1 new, 1 existing")
            && summary.contains(&breaks_b),
        "{summary}"
    );
    let base = project
        .samebits(&["history", "path", "--base-for", "../merge", "topic"])
        .exits(0)
        .stdout;
    assert_eq!(base, project.samebits(&["history", "path", &bad]).stdout);

    let compared = project
        .samebits(&["compare", "main", "../merge", "--json"])
        .exits(1)
        .json();
    let described = compared["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|change| {
            json!([
                change["status"],
                change["first_bad"]["commit"].as_str().unwrap()[..7],
                change["commits_without_run"]
            ])
        });
    assert_eq!(
        Vec::from_iter(described),
        [
            json!(["new", breaks_b, 0]),
            json!(["still-failing", bad, 1])
        ]
    );
    assert_eq!(compared["order"], "ancestry");
}

#[test]
fn a_failing_case_that_comes_back_is_new_and_an_untracked_case_is_uncommitted() {
    let project = Project::scripted("");
    project.change_and_run("Start", &[("a", DIFFERS), ("b", SAME)], 1);
    project.git(&["rm", "-q", "in/a"]);
    project.change_and_run("Drop a", &[], 0);
    project
        .write("notes.txt", "no case reads this")
        .run(&["--repeat", "1"])
        .exits(0);
    project
        .write("in/a", DIFFERS)
        .run(&["--repeat", "1"])
        .exits(1);
    let runs = project.samebits(&["history", "list", "--json"]).json()["runs"].take();
    assert_eq!(
        json!([runs[0]["dirty"], runs[1]["dirty"]]),
        json!([true, false])
    );
    project.change("Bring it back", &[]);
    assert_eq!(check(&project, "../back").0, "failure");
}

#[test]
fn a_steady_difference_is_new_in_a_case_that_is_flaky() {
    let project = Project::scripted("");
    for script in [SAME, DIFFERS] {
        project.change("Vary", &[("a", &format!("date +%s%N; {script}"))]);
        project.run(&[]).exits(1);
    }
    project
        .samebits(&["compare", "main~1", "main"])
        .exits(1)
        .says("1 new, 0 still failing, 1 flaky");
}

#[test]
fn clones_of_one_commit_each_are_joined_and_a_gap_between_them_is_told() {
    let project = Project::scripted("");
    let mut clone = Project::empty();
    let run_in_shallow_clone = |clone: &mut Project, name: &str| {
        clone.root = project.outside(name);
        let origin = format!("file://{}", project.root.display());
        project.git(&[
            "clone",
            "-q",
            "--depth=1",
            &origin,
            clone.root.to_str().unwrap(),
        ]);
        clone.run(&["--repeat", "1"]);
        clone.samebits(&["compare", "main~1", "main"])
    };
    project.change("Start", &[("a", SAME), ("b", SAME)]);
    project.change("Go on", &[]);
    run_in_shallow_clone(&mut clone, "first");
    project.change("Break a", &[("a", DIFFERS)]);
    run_in_shallow_clone(&mut clone, "second")
        .exits(1)
        .never_says("by time");
    project.change("Nobody ran this", &[]);
    project.change("Break b", &[("b", DIFFERS)]);
    run_in_shallow_clone(&mut clone, "third")
        .exits(1)
        .says("ordered by time")
        .says("may have had no run");
}

#[test]
fn compare_lists_the_outputs_that_changed_while_their_cases_passed() {
    let function =
        |ops: &str| format!("printf 'func.func @f() {{\\n{ops}  a.use %%a, %%b\\n}}\\n'");
    let (one, two) = (
        "  %%a = arith.constant 1 : i32\\n",
        "  %%b = arith.constant 2 : i32\\n",
    );
    let project = Project::scripted("");
    let in_order = function(&format!("{one}{two}"));
    project.change_and_run(
        "Start",
        &[
            ("moved", &in_order),
            ("value", SAME),
            ("same", SAME),
            ("broken", SAME),
        ],
        0,
    );
    let swapped = function(&format!("{two}{one}"));
    project.change_and_run(
        "Upgrade",
        &[
            ("moved", &swapped),
            ("value", "echo 'width = 7'"),
            ("broken", DIFFERS),
        ],
        1,
    );
    let compared = project
        .samebits(&["compare", "main~1", "main", "--json"])
        .exits(1)
        .json();
    assert_eq!(
        compared["changed_outputs"],
        json!([
            { "case": "p::in/moved", "targets": ["x86_64", "other"], "kinds": ["op-order"] },
            { "case": "p::in/value", "targets": ["x86_64", "other"], "kinds": ["value"] },
        ])
    );

    // Other arguments do not make it another step.
    project.edit("samebits.yaml", "| cat", "| cat -u");
    project.change_and_run("Only an output changes", &[("value", SAME)], 1);
    let ran = project.samebits(&["compare", "main~1", "main"]).exits(0);
    ran.says("changed       value  p::in/value")
        .says("; 1 case changed while passing");
}
