//! Just past each limit, under a cap on memory and on processor time.

use super::{shell, with_cat};
use crate::support::{Project, Ran, sha256};

/// The caps are for each process, and end it where the work has no bound.
fn capped(project: &Project, megabytes: u32, line: &str) -> Ran {
    shell(
        project,
        &[],
        &format!("ulimit -d {} -t 120 && $SAMEBITS {line}", megabytes << 10),
    )
}

#[test]
fn a_flood_is_stopped_and_is_no_expected_failure() {
    let project = with_cat("suites: { t: { path: test } }");
    project.edit(
        "samebits.yaml",
        "{ cat:",
        "{ truncate: /usr/bin/truncate, cat:",
    );
    project.write("test/stream.test", "RUN: ! cat /dev/zero > %t");
    project.write("test/file.test", "XFAIL: *\nRUN: truncate -s 2G %t");
    project.write("test/sparse.test", "RUN: truncate -s 1G %t");
    let ran = capped(&project, 300, "run --json --out ../run").exits(2);
    for id in ["t::stream", "t::file", "t::sparse"] {
        assert!(
            ran.results(id) == "error" && ran.detail(id, "message").contains("more than 1 GiB"),
            "{ran}"
        );
    }
    let length = |name: &String| {
        project
            .outside("run/objects")
            .join(name)
            .metadata()
            .unwrap()
            .len()
    };
    assert!(
        project
            .files("../run/objects")
            .iter()
            .map(length)
            .max()
            .unwrap()
            < 17 << 20
    );
}

#[test]
fn a_large_output_is_masked_and_hashed_as_if_it_were_held_whole() {
    let project = with_cat(
        "pipelines: { p: 'yes \"$(pwd -P)/a\" | head -n 400000 >out || :; cat out; printf \"\\0\" | cat out - >binary' }",
    );
    let streamed = project
        .run(&["--repeat", "1", "--out", "../run"])
        .exits(0)
        .hash("p", "x86_64");
    let masked = "<scratch>/work/a\n".repeat(400_000);
    assert!(project.outside("run/objects").join(sha256(masked)).exists());
    // A mask of the user's may span lines, so with one every text is read whole.
    project.edit(
        "samebits.yaml",
        "pipelines:",
        "mask: [{ pattern: 'never\\nthere', with: '' }]\npipelines:",
    );
    assert_eq!(
        project.run(&["--repeat", "1"]).exits(0).hash("p", "x86_64"),
        streamed
    );
}

#[test]
fn of_a_flood_that_is_not_compared_the_two_ends_are_kept() {
    let project = with_cat(
        "pipelines: { p: 'cat {input} && { echo first; yes ......... | head -c 400M || :; echo last; } >&2' }",
    );
    capped(&project, 300, "run --repeat 1 --out ../run").exits(0);
    let objects = project
        .files("../run/objects")
        .into_iter()
        .map(|name| project.read(&format!("../run/objects/{name}")));
    let kept = objects.max_by_key(String::len).unwrap();
    assert!(
        kept.starts_with("first\n") && kept.ends_with("last\n") && kept.contains("bytes left out")
    );
    assert!(kept.len() < 17 << 20);
}

#[test]
fn too_many_files_or_steps_are_refused() {
    let project = with_cat("suites: { t: { path: test } }");
    project.write("test/files.test", "RUN: cat %s && seq 50001 | xargs touch");
    // Notes like those that steps leave, as so many real ones would take minutes.
    project.write(
        "test/steps.test",
        "RUN: cat %s && cd -P .. && seq -f %%g.step 50001 | xargs touch",
    );
    capped(&project, 300, "run")
        .exits(2)
        .says("more than 50,000 files")
        .says("more than 50,000 steps");
}

#[test]
fn an_output_too_large_to_classify_is_still_hashed_and_compared() {
    let project =
        with_cat("pipelines: { p: '{ yes \"\" | head -n 8000001 || :; echo {target}; } | cat' }");
    project.edit(
        "samebits.yaml",
        "[x86_64]",
        "[x86_64, { name: other, from: x86_64 }]",
    );
    let ran = capped(&project, 300, "run --json")
        .exits(1)
        .says("too large to classify")
        .says("\"8000002\"");
    assert_eq!(
        ran.hash("p", "other"),
        sha256("\n".repeat(8_000_001) + "other\n")
    );
    assert_eq!(ran.findings("p"), ["structure other"]);
}

/// Compares `text` with itself, but for the digit that takes the place of `«»`.
#[track_caller]
fn assert_diff_says(text: &str, words: &str) {
    let project = Project::empty();
    project
        .write("a", text.replace("«»", "0"))
        .write("b", text.replace("«»", "1"));
    let ran = capped(&project, 600, "diff a b").exits(1).says(words);
    assert!(ran.stdout.len() < 10_000);
}

fn nested(depth: usize) -> String {
    "module {\n".repeat(depth) + "%«» = a.b\n" + &"}\n".repeat(depth)
}

/// Nesting, open brackets and a single line that grow with `size`.
fn assert_diff_copes_with(size: usize) {
    for text in [
        nested(size / 10),
        "(".repeat(size) + "«»",
        format!("a.b {{x = \"{}«»\"}}\n", "long".repeat(size)),
    ] {
        assert_diff_says(&text, "not known to be equivalent");
    }
}

#[test]
fn diff_is_bounded_for_any_size_depth_and_line() {
    assert_diff_says(&nested(100), "the programs are equivalent");
    assert_diff_says(&nested(101), "not known to be equivalent");
    assert_diff_copes_with(200_000);

    let project = Project::empty();
    shell(&project, &[], "truncate -s 2G a && touch b").exits(0);
    capped(&project, 100, "diff a b")
        .exits(2)
        .says("cannot read a: it is over 1 GiB");
}

#[test]
fn a_test_past_a_limit_is_refused_by_its_line() {
    let project = with_cat("suites: { t: { path: test } }");
    let doubling: String = (1..40)
        .map(|level| format!("DEFINE: %{{d{level}}} = %{{d{0}}}%{{d{0}}}\n", level - 1))
        .collect();
    let defined = |number| {
        (0..number)
            .map(|name| format!("DEFINE: %{{d{name}}} = x\n"))
            .collect::<String>()
    };
    let tests = [
        (
            format!("RUN: cat {}", "x".repeat(1 << 20)),
            "line 1 is over 1 MiB",
        ),
        (
            "REQUIRES: shell, \\\n".repeat(400_000) + "RUN: cat",
            "is over 1 MiB",
        ),
        ("RUN: cat\n".repeat(10_001), "more than 10,000 directives"),
        (
            format!("{}{doubling}RUN: cat %{{d39}}", defined(1)),
            "line 41: the command grows past 1 MiB",
        ),
        (
            format!(
                "{}{doubling}{}",
                defined(1),
                "RUN: cat %{d16}\n".repeat(300)
            ),
            "the commands grow past 16 MiB",
        ),
        (
            defined(1001) + "RUN: cat",
            "line 1001: there are more than 1,000 definitions",
        ),
        (
            format!("RUN: cat {}", "%if shell %{a%} ".repeat(1001)),
            "more than 1,000 `%if`s",
        ),
        (
            format!("RUN: cat {}", "%s ".repeat(1001)),
            "more than 1,000 paths",
        ),
        (
            format!("REQUIRES: {}\nRUN: cat", "(".repeat(100_000)),
            "more than 64 levels",
        ),
    ];
    for (number, (text, _)) in tests.iter().enumerate() {
        project.write(&format!("test/{number}.test"), text);
    }
    let ran = capped(&project, 300, "run --json").exits(2);
    for (number, (_, words)) in tests.iter().enumerate() {
        let message = ran.detail(&format!("t::{number}"), "message");
        assert!(
            message.contains(words) && message.len() < 400,
            "{number}: {message}"
        );
    }
}

/// `engine/cases/mod.rs` has the short version.
#[test]
#[ignore = "lists 250,000 cases, and reads 50,000 known findings"]
fn the_largest_configurations_are_read_and_one_case_more_is_refused() {
    let pipelines = |number| {
        (0..number)
            .map(|name| format!("  p{name}: cat {{input}}\n"))
            .collect::<String>()
    };
    let project = with_cat(&format!("pipelines:\n{}", pipelines(500)));
    for number in 1..500 {
        project.write(&format!("in/{number}"), "");
    }
    assert_eq!(
        capped(&project, 300, "list")
            .exits(0)
            .stdout
            .lines()
            .count(),
        250_000
    );
    project.write("in/one-more", "");
    capped(&project, 300, "run")
        .exits(2)
        .says("more than 250,000 cases");

    let start = "pipelines: { p: cat }\n";
    let known: String = (0..50_000)
        .map(|case| format!("- {{ case: 'p::in/{case}', kind: float, reason: the last place }}\n"))
        .collect();
    capped(&with_cat(&format!("{start}known:\n{known}")), 600, "list").exits(0);
}

#[test]
fn a_configuration_past_a_limit_is_refused() {
    let start = "pipelines: { p: cat }\n";
    let aliases: String = (1..30)
        .map(|level| format!("  a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1))
        .collect();
    for (rest, words) in [
        ("# comment\n".repeat(430_000), "is over 4 MiB"),
        (format!("env:\n  a0: &a0 [x]\n{aliases}"), "samebits.yaml:"),
        (format!("env: {}", "[".repeat(1_000_000)), "samebits.yaml:"),
        (
            "mask: [{ pattern: '((a{1000}){1000}){1000}', with: x }]".into(),
            "size limit",
        ),
    ] {
        let ran = capped(&with_cat(&format!("{start}{rest}")), 300, "list")
            .exits(2)
            .says(words);
        assert!(ran.stderr.len() < 2000, "{ran}");
    }
    capped(&with_cat(start), 300, "list -c /dev/zero")
        .exits(2)
        .says("is over 4 MiB");
}

#[test]
fn the_largest_number_for_an_option_is_no_trouble() {
    let project = with_cat("pipelines: { p: 'cat {input}' }\ntimeout: 1e18");
    let most = u64::MAX.to_string();
    project
        .run(&[
            "-j",
            &most,
            "--why",
            "--why-budget",
            &most,
            "--shard",
            &format!("{most}/{most}"),
        ])
        .exits(0);
    project
        .samebits(&["why", "p", "-j", &most, "--budget", &most])
        .exits(0);
    project
        .samebits(&["history", "prune", "--keep", &most])
        .exits(0);
    project
        .samebits(&["dashboard", "--export", "../site", "--max-size", &most])
        .exits(0);
}

mod long {
    use super::*;

    #[test]
    #[ignore = "compares files of up to 64 MB"]
    fn diff_is_bounded_for_any_size_depth_and_line() {
        assert_diff_copes_with(2_000_000);
        assert_diff_says(&(",".repeat(64_000_001) + "«»"), "too large to classify");
    }
}
