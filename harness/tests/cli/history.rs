//! The history: recording, importing, comparing, retention, damage, and several writers.

use std::fs;
use std::process::{Command, Stdio};

use crate::support::{NATIVE, Project, Ran, sha256};

/// What `p` and `q` do is in files, so that commits can change it.
fn project(targets: &str, rest: &str) -> Project {
    let pipelines = "pipelines: { p: 'tool $(cat p)', q: 'tool $(cat q)' }";
    let project = Project::with_tool(
        targets,
        &format!("{pipelines}\nhistory: {{ path: ../history }}\n{rest}"),
    );
    project.write("p", "echo").write("q", "echo shared");
    project
}

impl Project {
    /// Commits and runs, and returns the commit.
    fn advance(&self, file: &str, mode: &str) -> String {
        let commit = self.write(file, mode).commit(".");
        assert_ne!(self.run(&[]).status, Some(2));
        commit
    }

    fn kept(&self, history: &str) -> Vec<String> {
        let runs = self
            .samebits(&["history", "list", "--json", "--history", history])
            .exits(0)
            .json()["runs"]
            .take();
        runs.as_array()
            .unwrap()
            .iter()
            .map(|run| run["id"].as_str().unwrap().to_owned())
            .collect()
    }

    /// Each change as `STATUS KIND CASE TARGETS LAST_GOOD..FIRST_BAD`, with the commits' places in `commits`.
    fn changes(&self, before: &str, after: &str, status: i32, commits: &[&String]) -> Vec<String> {
        let changes = self
            .samebits(&["compare", before, after, "--json"])
            .exits(status)
            .json()["changes"]
            .take();
        let line = |change: &serde_json::Value| {
            let [good, bad] = ["last_good", "first_bad"].map(|key| {
                commits
                    .iter()
                    .position(|commit| change[key]["commit"] == **commit)
                    .map_or("-".into(), |at| at.to_string())
            });
            let words = format!(
                "{} {} {} {}",
                change["status"], change["kind"], change["case"], change["targets"]
            );
            format!(
                "{} {good}..{bad}",
                words.replace(['"', '[', ']'], "").replace("::in/a.txt", "")
            )
        };
        changes.as_array().unwrap().iter().map(line).collect()
    }

    /// Runs that are in no history, each with an output of its own.
    fn loose_runs(&self, count: usize) -> Vec<String> {
        self.edit(
            "samebits.yaml",
            "path: ../history",
            "path: ../history, record: false",
        );
        let run = |number| {
            let folder = format!("../run-{number}");
            self.write("p", format!("echo {number}"))
                .run(&["--out", &folder, "--repeat", "1"])
                .exits(0);
            folder
        };
        (0..count).map(run).collect()
    }
}

#[test]
fn a_case_is_flaky_if_it_is_unstable_or_one_commit_both_passes_and_fails() {
    let project = project(
        NATIVE,
        "known: [{ case: 'r::in/a.txt', kind: diagnostic, reason: 'on purpose' }]",
    );
    let switch = project.outside("switch");
    project.edit(
        "samebits.yaml",
        "q: 'tool $(cat q)'",
        &format!(
            "q: 'tool echo; test ! -e {}', r: tool reject",
            switch.display()
        ),
    );
    let first = project.advance("p", "echo");
    fs::write(&switch, "").unwrap();
    project.run(&[]).exits(1);
    assert_eq!(
        project.changes("main~1", "main", 1, &[&first]),
        ["flaky diagnostic q x86_64 0..0"]
    );
    fs::remove_file(&switch).unwrap();
    project
        .run(&[])
        .exits(0)
        .says("1 flaky")
        .never_says("fixed");
    project.edit("samebits.yaml", "$(cat p)", "echo; date +%N");
    let second = project.advance("p", "");
    assert_eq!(
        project.changes("main~1", "main", 1, &[&first, &second]),
        [
            "flaky unstable p x86_64 0..1",
            "flaky diagnostic q x86_64 0..0"
        ]
    );

    project
        .samebits(&["dashboard", "--export", "../site"])
        .exits(0);
    let page = |tab| {
        project.read(&format!(
            "../site/{}",
            project
                .files("../site")
                .iter()
                .find(|name| name.starts_with(tab))
                .unwrap()
        ))
    };
    assert!(
        ["p::in/a.txt", "q::in/a.txt", "1 of 4 runs"]
            .iter()
            .all(|text| page("flaky-").contains(text)),
        "{}",
        page("flaky-")
    );
    assert!(
        ["on purpose", "at least 0 days", &first[..7]]
            .iter()
            .all(|text| page("known-").contains(text)),
        "{}",
        page("known-")
    );
}

#[test]
fn a_base_is_older_complete_and_cis_own_and_a_push_removes_nothing_unasked() {
    let mut project = project(NATIVE, "");
    project.set_env("GITHUB_WORKSPACE", project.root.clone());
    project.set_env("GITHUB_REF_NAME", "main");
    project.advance("p", "echo");
    let good = project.kept("../history").remove(0);
    project.edit("samebits.yaml", "tool $(cat q)", "no-such-program");
    let incomplete = project.commit(".");
    project.run(&[]).exits(2);
    project.edit("samebits.yaml", "no-such-program", "tool echo");
    project.write("p", "reject").commit(".");
    project.run(&["--out", "../own"]).exits(1);
    project.advance("q", "later");
    project
        .samebits(&[
            "history",
            "path",
            "--base-for",
            "../own",
            &incomplete,
            "main",
        ])
        .exits(0)
        .says(&good);

    project.set_env("GITHUB_REF_NAME", "");
    project.edit("samebits.yaml", "../history", "../history, keep: 4");
    project.write("p", "echo").run(&[]).exits(0);
    project
        .samebits(&["history", "list"])
        .exits(0)
        .says("main (local)");
    project
        .samebits(&["dashboard", "--export", "../site"])
        .exits(0);
    assert!(
        project
            .read("../site/index.html")
            .contains("1 of 2 cases fails")
    );

    assert!(
        Command::new("git")
            .args(["init", "-q", "--bare"])
            .arg(project.outside("remote"))
            .status()
            .unwrap()
            .success()
    );
    project.edit("samebits.yaml", "keep: 4", "keep: 1");
    project
        .samebits(&["history", "push", "../remote"])
        .exits(0)
        .says("Pushed 5 new runs, and removed 0");
    project
        .samebits(&["history", "push", "../remote", "--keep", "1"])
        .exits(0)
        .says("removed 3 old ones");
    project
        .samebits(&["dashboard", "--history", "../typo", "--export", "../site"])
        .exits(2)
        .says("no history at");
}

#[test]
fn importing_twice_changes_nothing_and_outputs_are_stored_once_until_no_run_needs_them() {
    let project = project(NATIVE, "");
    let runs = project.loose_runs(3);
    assert!(!project.outside("history").exists());
    let import = |more: &[&str]| {
        project.samebits(&[&["history", "import", &runs[0], &runs[1], &runs[2]], more].concat())
    };
    import(&["absent"])
        .exits(2)
        .says("absent is not a finished run");
    let files = project.files("../history");
    import(&[]).exits(0).never_says("Imported");
    assert_eq!(
        (
            project.files("../history"),
            project.files("../history/objects").len()
        ),
        // Three outputs, the empty one, and the list of what the step read.
        (files, 5)
    );

    let newest = project.kept("../history").remove(0);
    project
        .samebits(&["history", "prune", "--keep", "1"])
        .exits(0)
        .says("Removed 2 runs");
    assert_eq!(
        (
            project.kept("../history"),
            project.files("../history/objects").len()
        ),
        (vec![newest.clone()], 3)
    );
    let whole = format!("../history/runs/{newest}");
    project
        .samebits(&["merge", &whole, "--out", "../whole"])
        .exits(0);

    // Work on one case does not push whole runs out.
    project.edit("samebits.yaml", "record: false", "keep: 1");
    for number in 0..2 {
        project
            .write("p", format!("echo x{number}"))
            .run(&["p::", "--repeat", "1"])
            .exits(0);
    }
    assert!(project.kept("../history").len() == 2 && project.kept("../history").contains(&newest));

    project.write(
        &format!("{}/objects/{}", runs[0], sha256("0\n")),
        "tampered",
    );
    project
        .samebits(&["history", "import", &runs[0], "--history", "../other"])
        .exits(2)
        .says("is damaged");
    assert!(!project.outside("other").exists());
    project
        .samebits(&["history", "import", &runs[1], "--history", "in"])
        .exits(2)
        .says("name a history or a new folder");
}

#[test]
fn a_newer_format_is_refused_untouched_and_the_run_stands() {
    let project = project(NATIVE, "");
    project.advance("p", "echo");
    let contents = || {
        project
            .files("../history")
            .iter()
            .map(|name| fs::read(project.outside("history").join(name)).unwrap())
            .collect::<Vec<_>>()
    };
    let check = || {
        let before = contents();
        project
            .run(&["--repeat", "1"])
            .exits(0)
            .says("the run is not in the history")
            .says("upgrade it");
        for command in [
            &["history", "prune", "--keep", "1"][..],
            &["compare", "main", "main"],
            &["dashboard", "--export", "../site"],
        ] {
            project
                .samebits(command)
                .exits(2)
                .says("has format 2")
                .says("upgrade it");
        }
        assert!(contents() == before);
    };
    project.edit("../history/samebits-history.json", "1", "2");
    check();
    project.edit("../history/samebits-history.json", "2", "1");
    let mut newer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut newer, br#"{"format":2}"#).unwrap();
    project.write(
        "../history/runs/20990101-000000-0123456789/summary.json.gz",
        newer.finish().unwrap(),
    );
    check();
}

fn at_once(commands: impl Iterator<Item = Command>) {
    let children: Vec<_> = commands
        .map(|mut command| {
            command
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap()
        })
        .collect();
    for child in children {
        Ran::from(child.wait_with_output().unwrap()).exits(0);
    }
}

#[test]
fn writers_at_once_lose_nothing_in_a_folder_or_on_a_git_branch() {
    let project = project(NATIVE, "");
    let runs = project.loose_runs(6);
    at_once(
        runs.iter()
            .chain(&runs)
            .map(|run| project.command(&["history", "import", run])),
    );
    let all = project.kept("../history");
    assert_eq!(all.len(), 6);

    let git = |args: &[&str]| {
        Ran::from(
            Command::new("git")
                .args(args)
                .current_dir(&project.root)
                .output()
                .unwrap(),
        )
        .exits(0)
        .stdout
    };
    project.commit(".");
    git(&["init", "-q", "--bare", "../remote.git"]);
    git(&[
        "remote",
        "add",
        "origin",
        project.outside("remote.git").to_str().unwrap(),
    ]);
    let own = |run: &String| format!("{run}-history");
    for run in &runs {
        project
            .samebits(&["history", "import", run, "--history", &own(run)])
            .exits(0);
    }
    at_once(
        runs.iter()
            .map(|run| project.command(&["history", "push", "origin", "--history", &own(run)])),
    );
    project
        .samebits(&["history", "pull", "../remote.git", "--history", "../pulled"])
        .exits(0)
        .says("Pulled 6 new runs");
    assert_eq!(project.kept("../pulled"), all);
    for (number, id) in all.iter().enumerate() {
        project
            .samebits(&[
                "merge",
                &format!("../pulled/runs/{id}"),
                "--out",
                &format!("../whole-{number}"),
            ])
            .exits(0);
    }
    assert_eq!(
        git(&[
            "-C",
            "../remote.git",
            "rev-list",
            "--count",
            "samebits-history"
        ]),
        "1\n"
    );

    git(&["push", "-q", "origin", "main"]);
    project
        .samebits(&["history", "push", "origin", "--branch", "main"])
        .exits(2)
        .says("something other than a history");
    project
        .samebits(&["history", "pull", "../nowhere.git"])
        .exits(2)
        .says("nowhere.git");
}

mod needs_cross {
    use super::*;

    #[test]
    fn each_case_and_target_is_new_still_failing_or_fixed_with_its_first_bad_and_last_good_commit()
    {
        let project = project("[x86_64, aarch64, s390x]", "");
        let start = project.advance("p", "echo");
        let broken = project.advance("p", "word");
        let both = project.advance("q", "char");
        // One target alone cannot show a difference, so this fixes nothing.
        project
            .run(&["--target", "s390x"])
            .exits(0)
            .never_says("fixed");
        project.write("p", "echo").commit(".");
        project
            .run(&[])
            .exits(1)
            .says("1 still failing, 1 fixed; to see this run: samebits dashboard");
        let other = project.advance("q", "word");

        let commits = [&start, &broken, &both, &other];
        assert_eq!(
            project.changes(&start, &broken[..8], 1, &commits),
            ["new byte-order p s390x 0..1"]
        );
        assert_eq!(
            project.changes("main~3", "main~2", 1, &commits),
            [
                "new value q aarch64,s390x 1..2",
                "still-failing byte-order p s390x 0..1"
            ]
        );
        assert_eq!(
            project.changes(&both, "latest~", 0, &commits),
            [
                "still-failing value q aarch64,s390x 1..2",
                "fixed byte-order p s390x 0..1"
            ]
        );
        assert_eq!(
            project.changes(&start, "main~1", 1, &commits),
            ["new value q aarch64,s390x 1..2"]
        );
        assert_eq!(
            project.changes("main~1", "main", 1, &commits),
            ["new byte-order q s390x 1..3", "fixed value q aarch64 1..2"]
        );
        project
            .samebits(&["compare", &start, &broken])
            .exits(1)
            .says(&format!(
                "first bad: {} (test); last good: {}",
                &broken[..7],
                &start[..7]
            ));
        project
            .samebits(&["compare", "main~9", "main"])
            .exits(2)
            .says("does not go back");
        project
            .samebits(&["compare", "nothing", "main"])
            .exits(2)
            .says("history list");

        // A kept run is a run's folder like any other.
        let folder = project
            .samebits(&["history", "path", "nothing", &broken])
            .exits(0)
            .stdout;
        project
            .samebits(&["report", folder.trim()])
            .exits(1)
            .says("width = 320");
    }

    #[test]
    fn in_ci_a_late_run_takes_its_commits_place_and_a_changed_version_is_shown() {
        let mut project = project("[x86_64, s390x]", "");
        project.set_env("GITHUB_WORKSPACE", project.root.clone());
        project.set_env("GITHUB_REF_NAME", "trunk");
        let good = project.write("p", "echo").commit(".");
        std::thread::sleep(std::time::Duration::from_secs(1));
        project.write("p", "word").commit(".");
        let bad = project.samebits(&["run", "--out", "../bad"]).exits(1);
        assert!(
            Command::new("git")
                .args(["checkout", "-q", &good])
                .current_dir(&project.root)
                .status()
                .unwrap()
                .success()
        );
        project.run(&[]).exits(0).never_says("fixed");
        assert_eq!(
            project.changes("trunk~1", "trunk", 1, &[&good]),
            ["new byte-order p s390x 0..-"],
            "{bad}"
        );

        project.unseal("../bad");
        project.edit(
            "../bad/run.json",
            "qemu-s390x version ",
            "qemu-s390x version 99+",
        );
        project.edit("../bad/run.json", "\"started\":\"2", "\"started\":\"3");
        let id = project
            .samebits(&["history", "import", "../bad"])
            .exits(0)
            .stdout
            .replace("Imported", "")
            .trim()
            .to_owned();
        project
            .samebits(&["dashboard", "--export", "../site"])
            .exits(0);
        let page = project.read(&format!("../site/run-{id}.html"));
        assert!(
            page.contains("1 changed since") && page.contains("was qemu-s390x version"),
            "{page}"
        );
    }

    #[test]
    fn an_uncommitted_change_takes_no_blame_from_its_commit_and_a_failure_that_is_dropped_is_told()
    {
        let project = project("[x86_64, s390x]", "");
        let good = project.advance("p", "echo");
        project.write("p", "word").run(&[]).exits(1);
        let bad = project.advance("p", "word");
        assert_eq!(
            project.changes("main~1", "main", 1, &[&good, &bad]),
            ["new byte-order p s390x 0..1"]
        );
        project.edit("samebits.yaml", ", s390x", "");
        project.advance("p", "word");
        assert_eq!(
            project.changes("main~1", "main", 0, &[&good, &bad]),
            ["dropped byte-order p s390x 0..1"]
        );
    }

    #[test]
    fn deleting_or_corrupting_the_index_or_a_summary_loses_nothing() {
        let project = project("[x86_64, s390x]", "");
        for mode in ["echo", "word", "char"] {
            project.advance("p", mode);
        }
        let pages = || {
            project
                .samebits(&["dashboard", "--export", "../site"])
                .exits(0);
            project
                .files("../site")
                .iter()
                .map(|name| project.read(&format!("../site/{name}")))
                .collect::<Vec<_>>()
        };
        let (expected, index) = (pages(), project.outside("history/index-2.sqlite"));
        let whole = fs::read(&index).unwrap();
        let swap = |old: &[u8], new: &[u8]| {
            regex::bytes::Regex::new(&regex::escape(str::from_utf8(old).unwrap()))
                .unwrap()
                .replace_all(&whole, new)
                .into_owned()
        };
        let mut random = fastrand::Rng::with_seed(1);
        let mut speckled = || {
            whole
                .iter()
                .map(|byte| if random.u8(..) == 0 { !byte } else { *byte })
                .collect::<Vec<u8>>()
        };
        // The last two are still good databases.
        for damaged in [
            Vec::new(),
            b"not a database".to_vec(),
            whole[..whole.len() / 2].to_vec(),
            speckled(),
            speckled(),
            swap(b"\"fail\"", b"\"pass\""),
            swap(b"p::", b"z::"),
        ] {
            assert_ne!(damaged, whole);
            fs::write(&index, damaged).unwrap();
            assert!(pages() == expected);
        }
        let newest = format!("../history/runs/{}", project.kept("../history")[0]);
        fs::remove_file(&index).unwrap();
        project
            .write(&format!("{newest}/summary.json.gz"), "")
            .write(&format!("{newest}/findings.json.gz"), "");
        assert!(pages() == expected);

        project.write(&format!("{newest}/run.json.gz"), "");
        project
            .samebits(&["dashboard", "--export", "../site"])
            .exits(0)
            .never_says("cannot be made");
        project
            .samebits(&["history", "reindex"])
            .exits(0)
            .says("a run is left out")
            .says("Indexed 2 runs");
        assert!(
            pages()
                .iter()
                .any(|page| page.contains("may be the newest"))
        );
        project
            .samebits(&["compare", "main~1", "main"])
            .exits(2)
            .says("left out");
        let recent = fs::read_dir(project.cached("projects", "project").join("runs"))
            .unwrap()
            .map(|run| run.unwrap().path())
            .max();
        project
            .samebits(&["history", "import", recent.unwrap().to_str().unwrap()])
            .exits(0)
            .says("Imported");
        assert!(pages() == expected);
    }
}
