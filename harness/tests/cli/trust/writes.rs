//! Commands that are killed, or find the disk full, at one of their writes.
//!
//! Each test spoils a sample of the writes. Its namesake in `long` spoils every write in every way.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::with_cat;
use crate::support::sabotage::{Fault, count_writes, sabotage};
use crate::support::{Project, Ran, apt, sha256};

const FAULTS: [Fault; 3] = [Fault::Kill, Fault::Fail, Fault::Fill];
const MOST_IN_A_SAMPLE: usize = 15;
/// Many at once, because a run waits a second before it confirms a finding.
const THREADS: usize = 6;

#[derive(Clone, Copy)]
enum Coverage {
    /// Writes at even distances, which take the faults in turn.
    Sample,
    Exhaustive,
}

impl Coverage {
    /// Which of so many `writes` to spoil, and how.
    fn attempts(self, writes: usize) -> Vec<(usize, Fault)> {
        match self {
            Coverage::Sample => {
                let victims = (0..writes).step_by(writes.div_ceil(MOST_IN_A_SAMPLE));
                victims.zip(FAULTS.into_iter().cycle()).collect()
            }
            Coverage::Exhaustive => (0..writes)
                .flat_map(|victim| FAULTS.map(|fault| (victim, fault)))
                .collect(),
        }
    }
}

/// Each attempt has a new project. There must be at least `fewest` writes below `watched`, which is beside it.
fn spoil_writes(
    coverage: Coverage,
    make: impl Fn() -> Project + Sync,
    args: &[&str],
    (watched, fewest): (&str, usize),
    check: impl Fn(&Project, &Ran) + Sync,
) {
    let unspoiled = make();
    let writes = count_writes(unspoiled.command(args), &unspoiled.outside(watched));
    assert!(writes >= fewest, "only {writes} writes were seen");

    let spoiled = AtomicUsize::new(0);
    let attempt = |victim, fault| {
        let project = make();
        let (ran, struck) = sabotage(
            project.command(args),
            &project.outside(watched),
            victim,
            fault,
        );
        // The number of writes can vary a little from run to run.
        let Some(file) = struck else { return };
        spoiled.fetch_add(1, Ordering::Relaxed);
        let checked = catch_unwind(AssertUnwindSafe(|| {
            assert!(
                fault == Fault::Kill
                    || matches!(ran.status, Some(0..=2)) && !ran.stderr.contains("panicked")
            );
            check(&project, &ran);
        }));
        assert!(
            checked.is_ok(),
            "after {fault:?} at write {victim}, to {}: {ran}",
            file.display()
        );
    };
    let attempts = coverage.attempts(writes);
    let planned = attempts.len();
    let queue = Mutex::new(attempts);
    let next = || queue.lock().unwrap().pop();
    std::thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                while let Some((victim, fault)) = next() {
                    attempt(victim, fault);
                }
            });
        }
    });
    let spoiled = spoiled.into_inner();
    assert!(
        spoiled >= planned * 3 / 4,
        "only {spoiled} of {planned} attempts reached their write"
    );
}

const ONCE: [&str; 2] = ["--repeat", "1"];
const COPY: &str = "pipelines: { p: 'cat {input}' }\nhistory: { record: false }";

#[test]
fn bless_leaves_each_golden_old_or_new() {
    spoil_bless(Coverage::Sample);
}

fn spoil_bless(coverage: Coverage) {
    let make = || {
        let project = with_cat(&format!("{COPY}\ngolden: golden"));
        project
            .write("in/added.txt", "added\n")
            .write("in/same.txt", "same\n");
        for (file, text) in [
            ("a.txt", "old\n"),
            ("same.txt", "same\n"),
            ("orphan/b.txt", "orphan\n"),
        ] {
            project.write(&format!("golden/p/in/{file}.golden"), text);
        }
        project
    };
    let bless = [&["bless"][..], &ONCE].concat();
    spoil_writes(
        coverage,
        make,
        &bless,
        ("project/golden", 10),
        |project, ran| {
            let golden = |file: &str| {
                std::fs::read_to_string(project.root.join(format!("golden/p/in/{file}.golden")))
                    .ok()
            };
            let all = || ["a.txt", "added.txt", "same.txt", "orphan/b.txt"].map(golden);
            let old = [Some("old\n"), None, Some("same\n"), Some("orphan\n")]
                .map(|text| text.map(str::to_owned));
            let new = [Some("alpha\n"), Some("added\n"), Some("same\n"), None]
                .map(|text| text.map(str::to_owned));
            assert!(
                all()
                    .iter()
                    .enumerate()
                    .all(|(at, text)| [&old[at], &new[at]].contains(&text)),
                "{:?}",
                all()
            );
            assert!(ran.status != Some(0) || all() == new);
            project.samebits(&bless).exits(0);
            assert_eq!((all(), project.files("golden").len()), (new, 3));
        },
    );
}

#[test]
fn a_case_whose_scratch_folder_fails_never_passes_by_it() {
    spoil_scratch_folder(Coverage::Sample);
}

fn spoil_scratch_folder(coverage: Coverage) {
    let make = || {
        let project = with_cat("suites: { t: { path: test } }\nhistory: { record: false }");
        // Were a write to fail unnoticed, `!` would succeed.
        project.write(
            "test/negated.test",
            "XFAIL: *\nRUN: cat %S/../in/a.txt > %t\nRUN: ! cat %t | grep alpha",
        );
        project
    };
    let expected = make().run(&ONCE).exits(0).hash("t::", "x86_64");
    spoil_writes(
        coverage,
        make,
        &[&["run", "--json"][..], &ONCE].concat(),
        ("tmp", 20),
        |project, ran| match ran.status {
            Some(0) => assert_eq!(
                (ran.results("t::"), &ran.hash("t::", "x86_64")),
                ("xfail".into(), &expected)
            ),
            Some(_) => assert_eq!(ran.json()["verdict"], "incomplete"),
            None => assert_eq!(project.files("../tmp"), [""; 0]),
        },
    );
}

#[test]
fn a_run_folder_is_whole_or_is_no_run_and_can_be_used_again() {
    spoil_run_folder(Coverage::Sample);
}

fn spoil_run_folder(coverage: Coverage) {
    let run = [&["run", "--json", "--out", "../out"][..], &ONCE].concat();
    spoil_writes(
        coverage,
        || with_cat(COPY),
        &run,
        ("out", 10),
        |project, ran| check_out(project, ran, &run),
    );
}

/// `../out` has the whole passing run, or a run that says it is incomplete, or else `again` makes it.
fn check_out(project: &Project, ran: &Ran, again: &[&str]) {
    let mut report = project.samebits(&["report", "../out", "--json"]);
    if !project.outside("out/run.json").exists() {
        assert_ne!(ran.status, Some(0));
        report.exits(2).says("out is not a finished run");
        project.samebits(again).exits(0);
        report = project.samebits(&["report", "../out", "--json"]);
    }
    match report.status {
        Some(0) => assert_eq!(report.hash("p", "x86_64"), sha256("alpha\n")),
        _ => assert_eq!((report.exits(2).says("No space left").status), ran.status),
    }
}

#[test]
fn merge_writes_a_whole_run_or_none_and_never_harms_a_piece() {
    spoil_merge(Coverage::Sample);
}

fn spoil_merge(coverage: Coverage) {
    let pieces = with_cat(COPY);
    pieces.write("in/b.txt", "beta\n");
    let folders = [1, 2].map(|shard| {
        pieces
            .outside(&format!("piece-{shard}"))
            .display()
            .to_string()
    });
    for (shard, folder) in ["1/2", "2/2"].iter().zip(&folders) {
        pieces
            .run(&["--repeat", "1", "--shard", shard, "--out", folder])
            .exits(0);
        std::fs::write(format!("{folder}/logs/build.log"), "a log\n").unwrap();
    }
    let merge = ["merge", &folders[0], &folders[1], "--out", "../out"];
    spoil_writes(
        coverage,
        Project::empty,
        &merge,
        ("", 15),
        |project, ran| check_out(project, ran, &merge),
    );
}

#[test]
fn the_history_has_the_old_run_or_the_new_one_whole() {
    spoil_history(Coverage::Sample);
}

fn spoil_history(coverage: Coverage) {
    let run = [&["run", "--json"][..], &ONCE].concat();
    let make = || {
        let project = with_cat("pipelines: { p: 'cat {input}' }\nhistory: { keep: 1 }");
        project.samebits(&run).exits(0);
        project.write("in/a.txt", "changed\n");
        project
    };
    spoil_writes(coverage, make, &run, ("cache", 40), |project, _| {
        let listed = project
            .samebits(&["history", "list", "--json"])
            .exits(0)
            .never_says("left out")
            .json();
        let runs = listed["runs"].as_array().unwrap();
        assert!(!runs.is_empty());
        for id in runs.iter().map(|run| run["id"].as_str().unwrap()) {
            let folder = project
                .cached("projects", "project")
                .join("history/runs")
                .join(id);
            project
                .samebits(&["report", folder.to_str().unwrap()])
                .never_says("damaged")
                .never_says("cannot read");
        }
        let ran = project
            .samebits(&run)
            .exits(0)
            .says("to see this run")
            .never_says("Note");
        assert_eq!(ran.hash("p", "x86_64"), sha256("changed\n"));
    });
}

#[test]
fn a_sysroot_and_a_build_are_whole_or_are_made_again() {
    spoil_sysroot_and_build(Coverage::Sample);
}

fn spoil_sysroot_and_build(coverage: Coverage) {
    let mut repository = Project::empty();
    apt::offer(&mut repository, &[("tiny", 7, String::new())]);
    let fetching = || {
        let mut project =
            with_cat(&format!("{COPY}\npackages: [tiny]").replace("{input}", "{sysroot}/version"));
        project.write_script("show", "exec /bin/cat \"$@\"");
        project.edit("samebits.yaml", "/bin/cat", "show");
        project.set_env("APT_CONFIG", repository.outside("apt.conf"));
        project
    };
    let building = || {
        let script = "echo '#!/bin/sh' > $BUILD_DIR/cat; echo 'echo 7' >> $BUILD_DIR/cat; chmod +x $BUILD_DIR/cat";
        let project = with_cat(&format!(
            "{COPY}\nbuild: {{ script: \"{script}\", inputs: [in/a.txt] }}"
        ));
        project.edit("samebits.yaml", "/bin/cat", "'{build}/cat'");
        project
    };
    let run = [&["run", "--json"][..], &ONCE].concat();
    let check = |project: &Project, ran: &Ran| {
        assert!(ran.status != Some(0) || ran.hash("p", "x86_64") == sha256("7\n"));
        assert_ne!(ran.status, Some(1));
        assert_eq!(
            project.samebits(&run).exits(0).hash("p", "x86_64"),
            sha256("7\n")
        );
    };
    spoil_writes(coverage, fetching, &run, ("cache/sysroots", 10), check);
    spoil_writes(coverage, fetching, &run, ("cache/downloads", 30), check);
    spoil_writes(coverage, building, &run, ("cache/builds", 15), check);
}

mod long {
    use super::*;

    #[test]
    #[ignore = "spoils every write in every way"]
    fn bless_leaves_each_golden_old_or_new() {
        spoil_bless(Coverage::Exhaustive);
    }

    #[test]
    #[ignore = "spoils every write in every way"]
    fn a_case_whose_scratch_folder_fails_never_passes_by_it() {
        spoil_scratch_folder(Coverage::Exhaustive);
    }

    #[test]
    #[ignore = "spoils every write in every way"]
    fn a_run_folder_is_whole_or_is_no_run_and_can_be_used_again() {
        spoil_run_folder(Coverage::Exhaustive);
    }

    #[test]
    #[ignore = "spoils every write in every way"]
    fn merge_writes_a_whole_run_or_none_and_never_harms_a_piece() {
        spoil_merge(Coverage::Exhaustive);
    }

    #[test]
    #[ignore = "spoils every write in every way"]
    fn the_history_has_the_old_run_or_the_new_one_whole() {
        spoil_history(Coverage::Exhaustive);
    }

    #[test]
    #[ignore = "spoils every write in every way"]
    fn a_sysroot_and_a_build_are_whole_or_are_made_again() {
        spoil_sysroot_and_build(Coverage::Exhaustive);
    }
}
