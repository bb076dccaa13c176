//! Tests of the history, and the notation in which they write one.
//!
//! A history is its runs with spaces between them, the oldest first. Every run has the same single
//! case, and is written as the case's state on each of the targets `a`, `b` and so on:
//!
//! | Sign | State |
//! |---|---|
//! | `.` | good |
//! | `F` `V` `U` `C` | failing, with the kind float, value, unstable or check |
//! | `f` `u` `c` | the same, but accepted |
//! | `?` `~` `-` `_` | untested, uncompared, skipped, absent |
//!
//! Options follow, each after a colon: `partial`, `dirty`, `ci`, `incomplete`, `same` for runs with
//! the same inputs, `@BRANCH`, `#COMMIT` and `!WORKFLOW_RUN`. Expected results name a run by its index.
//!
//! A graph of commits may come first, and ends with `|`. A commit is a letter, followed by its
//! parents: in `a ba ca dbc`, `d` merges `c` into `b`. Each run then records its commit's ancestry.

mod ancestry;
mod marks;
mod model;
mod on_disk;
mod references;
mod states;
mod trends;

use std::collections::BTreeMap;

use super::changes::{Change, Comparison};
use super::entry::Entry;
use super::state::State;
use super::summary::{CaseSummary, CellSummary, Head, Summary};
use super::timeline::Timeline;
use super::version::FORMAT;
use crate::base::digest::Digest;
use crate::base::text::list;
use crate::model::kind::Kind;
use crate::model::record::TestResult;
use crate::model::report::Verdict;

const TARGETS: [&str; 3] = ["a", "b", "c"];

fn state(sign: char) -> State {
    match sign {
        '.' => State::Good,
        'F' => State::Bad(Kind::Float),
        'V' => State::Bad(Kind::Value),
        'U' => State::Bad(Kind::Unstable),
        'C' => State::Bad(Kind::Check),
        'f' => State::Accepted(Kind::Float),
        'u' => State::Accepted(Kind::Unstable),
        'c' => State::Accepted(Kind::Check),
        '?' => State::Untested,
        '~' => State::Uncompared,
        '-' => State::Skipped,
        '_' => State::Absent,
        _ => panic!("{sign} is no state"),
    }
}

/// A commit of the graph gets a full hash.
fn hash(name: &str) -> String {
    match name.as_bytes() {
        [letter] => format!("{letter:02x}").repeat(20),
        _ => name.to_owned(),
    }
}

fn head(index: usize, targets: usize, options: &[&str]) -> Head {
    let value_after = |sign| options.iter().find_map(|option| option.strip_prefix(sign));
    let verdict = if options.contains(&"incomplete") {
        Verdict::Incomplete
    } else {
        Verdict::Pass
    };
    Head {
        id: format!("20260101-{index:06}-0123456789"),
        started: index as i64,
        position: [index as i64; 2],
        milliseconds: 0,
        branch: value_after('@').unwrap_or("main").to_owned(),
        commit: value_after('#').map(hash),
        subject: None,
        is_dirty: options.contains(&"dirty"),
        is_from_ci: options.contains(&"ci"),
        inputs: options.contains(&"same").then(|| Digest::of(b"same")),
        verdict,
        partial: options.contains(&"partial"),
        targets: TARGETS[..targets].iter().map(ToString::to_string).collect(),
        cases: 1,
        failing: 0,
        kinds: BTreeMap::new(),
        default_branch: None,
        workflow_run: value_after('!').map(|id| id.parse().unwrap()),
        config: None,
    }
}

fn summary(index: usize, run: &str) -> Summary {
    let words: Vec<&str> = run.split(':').collect();
    let cell = |sign| CellSummary {
        result: TestResult::Pass,
        group: 1,
        state: state(sign),
        milliseconds: 0,
    };
    Summary {
        format: FORMAT,
        head: head(index, words[0].len(), &words[1..]),
        samebits: String::new(),
        targets: Vec::new(),
        findings: Vec::new(),
        cases: vec![CaseSummary {
            id: "case".to_owned(),
            cells: words[0].chars().map(cell).collect(),
            evidence: None,
            reason: None,
            marks: Default::default(),
        }],
        has_marks: false,
        ancestry: Vec::new(),
    }
}

fn timeline(history: &str) -> Timeline {
    let (graph, runs) = history.split_once('|').unwrap_or(("", history));
    let line =
        |commit: &str| Vec::from_iter(commit.chars().map(|name| hash(&name.to_string()))).join(" ");
    let mut timeline = Timeline::default();
    for (index, run) in runs.split_whitespace().enumerate() {
        let mut summary = summary(index, run);
        summary.ancestry = graph.split_whitespace().map(line).collect();
        timeline.insert(summary);
    }
    timeline.arrange();
    timeline
}

/// Each change in the history's last run, in the words of `describe`.
fn last_changes(history: &str, describe: impl Fn(&Timeline, &Change<'_>) -> String) -> String {
    let timeline = timeline(history);
    let changes = Comparison::with_ancestors(&timeline, timeline.entries.last().unwrap()).changes();
    list(changes.iter().map(|change| describe(&timeline, change)))
}

fn trend(_: &Timeline, change: &Change<'_>) -> String {
    format!(
        "{} {} on {}",
        change.trend,
        change.kind,
        change.targets.join("+")
    )
}

/// As `LAST_GOOD..FIRST_BAD`.
fn range(_: &Timeline, change: &Change<'_>) -> String {
    let first_bad = index_of(change.onset.first_bad);
    match change.onset.last_good {
        Some(good) => format!("{}..{first_bad}", index_of(good)),
        None => format!("..{first_bad}"),
    }
}

fn index_of(run: &Entry) -> i64 {
    run.head.started
}
