//! What becomes of a case whose gravest kind of finding does not tell the whole story.

use nix::libc::SIGABRT;

use crate::analysis::judge::fixtures::*;
use crate::base::digest::Digest;
use crate::model::record::{Run, TestResult};
use crate::store::history::changes::{Change, Comparison};
use crate::store::history::entry::Entry;
use crate::store::history::summary::Summary;
use crate::store::history::timeline::Timeline;

fn summary(run: &Run, index: usize) -> Summary {
    Summary::of(&[index as u8], run, &judged(run), None)
}

/// Each change as `TREND KIND`, with `!` for a regression and `?` if no run is the last good one.
fn changes_between(before: Summary, now: &Run) -> Vec<String> {
    let mut timeline = Timeline::default();
    let mut now = summary(now, 1);
    now.head.position = [i64::MAX; 2];
    timeline.add(before);
    timeline.add(now);
    let describe = |change: &Change<'_>| {
        let regression = if change.is_regression { "!" } else { "" };
        let unknown = if change.onset.last_good.is_none() {
            "?"
        } else {
            ""
        };
        format!("{} {}{regression}{unknown}", change.trend, change.kind)
    };
    let found = Comparison::with_ancestors(&timeline, &timeline.entries[1]).changes();
    found.iter().map(describe).collect()
}

fn warning(value: &str) -> Run {
    let warns = |text| passes([complaining(tool("opt", "a"), text)]);
    apart(warns("x 1"), warns(value))
}

fn two_steps(first: &str, second: &str) -> Run {
    let both = |first, second| passes([tool("opt", first), tool("emit", second)]);
    apart(both("x 1\ny 1\n", "x 1"), both(first, second))
}

#[test]
fn an_old_failure_hides_no_new_one() {
    let piped = |second| apart(pipe(IN_ORDER, "x 1"), pipe(REORDERED, second));
    let in_first = || two_steps("x 2\ny 1\n", "x 1");
    let edited_command = changed(in_first(), |run| {
        for outcome in run.cases[0].outcomes.values_mut() {
            outcome.observation.as_mut().unwrap().steps[0]
                .args
                .push("--cse".into());
        }
    });
    for (before, now, expected) in [
        (in_first(), edited_command, "still-failing value?"),
        (piped("x 1"), piped("x 2"), "new value!?"),
        (piped("x 2"), piped("x 2"), "still-failing op-order?"),
        (in_first(), two_steps("x 2\ny 1\n", "x 2"), "new value!?"),
        (in_first(), two_steps("x 2\ny 2\n", "x 1"), "new value!?"),
        (
            in_first(),
            two_steps("x 3\ny 1\n", "x 1"),
            "still-failing value?",
        ),
        (
            two_steps("x 2\ny 1\n", "x 2"),
            in_first(),
            "still-failing value?",
        ),
    ] {
        assert_eq!(changes_between(summary(&before, 0), &now), [expected]);
    }
}

#[test]
fn a_flake_excuses_only_itself() {
    let one_line = || two_steps("x 2\ny 1\n", "x 1");
    let agrees = || two_steps("x 1\ny 1\n", "x 1");
    for (now, expected) in [
        (one_line(), "flaky false 0..1"),
        (two_steps("x 2\ny 2\n", "x 1"), "new true 2..3"),
    ] {
        let mut timeline = Timeline::default();
        for (index, run) in [agrees(), one_line(), agrees(), now].iter().enumerate() {
            let mut summary = summary(run, index);
            summary.head.position = [index as i64; 2];
            summary.head.inputs = (index < 2).then(|| Digest::of(b"same"));
            timeline.add(summary);
        }
        let change = &Comparison::with_ancestors(&timeline, &timeline.entries[3]).changes()[0];
        let [good, bad] =
            [change.onset.last_good.unwrap(), change.onset.first_bad].map(Entry::number);
        assert_eq!(
            format!("{} {} {good}..{bad}", change.trend, change.is_regression),
            expected
        );
    }
}

/// Summaries of an older samebits counted the crashes in one function, and in the generated code
/// that it calls, as one.
#[test]
fn crashes_that_are_now_told_apart_are_not_new() {
    let crashing = |stacks: &[(&str, &[&str])]| {
        let steps = stacks
            .iter()
            .map(|(stderr, stack)| dying_step(SIGABRT, stderr, stack));
        run([everywhere(
            "p::a",
            script(TestResult::Pass, steps.collect(), ""),
        )])
    };
    let tile = "*tile() @A.cpp:3";
    let before = crashing(&[("", &[tile])]);
    let told_apart = crashing(&[
        ("Assertion `a' failed", &[tile]),
        ("Assertion `b' failed", &[tile]),
        ("", &["*width() @<build>/Ops.inc:1", tile]),
    ]);
    assert_eq!(judged(&told_apart).cases[0].findings.len(), 3);
    let elsewhere = crashing(&[("", &[tile]), ("", &["*fuse() @A.cpp:9"])]);
    for (now, expected) in [
        (told_apart, "still-failing crash?"),
        (elsewhere, "new crash!?"),
    ] {
        assert_eq!(changes_between(summary(&before, 0), &now), [expected]);
    }
}

#[test]
fn what_a_run_did_not_record_is_neither_new_nor_fixed() {
    for (before, now, expected) in [
        (warning("x 1"), warning("x 2"), "new value!"),
        (
            unobserved(warning("x 2")),
            warning("x 2"),
            "newly-seen value?",
        ),
        (warning("x 2"), warning("x 1"), "fixed value?"),
        (warning("x 2"), unobserved(warning("x 2")), "dropped value?"),
    ] {
        assert_eq!(changes_between(summary(&before, 0), &now), [expected]);
    }
}

#[test]
fn a_summary_without_marks_recorded_only_transcripts() {
    let differs = || two_steps("x 2\ny 1\n", "x 1");
    for (before, now, expected) in [
        (warning("x 1"), warning("x 2"), "newly-seen value?"),
        (warning("x 1"), differs(), "new value!"),
        (differs(), differs(), "still-failing value?"),
    ] {
        let mut before = summary(&before, 0);
        before.has_marks = false;
        before.cases[0].marks = Default::default();
        assert_eq!(changes_between(before, &now), [expected]);
    }
}
