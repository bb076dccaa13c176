//! What is new, still failing, flaky or fixed, and since when.

use super::{index_of, timeline};
use crate::base::text::list;
use crate::store::history::changes::{self, Change};
use crate::store::history::flakes;
use crate::store::history::timeline::Entry;

/// Each change in the history's last run, in the words of `describe`.
fn last_changes(history: &str, describe: fn(&Change<'_>) -> String) -> String {
    let timeline = timeline(history);
    let runs = timeline.comparable_runs(timeline.entries.last().unwrap());
    list(changes::of_last(&runs).iter().map(describe))
}

fn trend(change: &Change<'_>) -> String {
    format!(
        "{} {} on {}",
        change.trend,
        change.kind,
        change.targets.join("+")
    )
}

/// As `LAST_GOOD..FIRST_BAD`.
fn range(change: &Change<'_>) -> String {
    let first_bad = index_of(change.first_bad);
    match change.last_good {
        Some(good) => format!("{}..{first_bad}", index_of(good)),
        None => format!("..{first_bad}"),
    }
}

#[test]
fn a_trend_compares_with_the_last_run_that_decided_the_case() {
    for (history, expected) in [
        (". .", ""),
        ("F", "new float on a"),
        (". F", "new float on a"),
        ("V F", "new float on a"),
        ("f F", "new float on a"),
        ("F F", "still-failing float on a"),
        ("F ? ~ - _ F", "still-failing float on a"),
        ("F .", "fixed float on a"),
        ("F ? .", "fixed float on a"),
        ("F . .", ""),
        ("F f", "accepted float on a"),
        ("f .", ""),
        ("F ?", ""),
        ("F ~", ""),
        ("F -", "dropped float on a"),
        ("F _", "dropped float on a"),
        (".F .", "dropped float on b"),
        ("F - -", ""),
        (".. FF", "new float on a+b"),
        (".. FV", "new float on a, new value on b"),
        ("F. .F", "new float on b, fixed float on a"),
    ] {
        assert_eq!(last_changes(history, trend), expected, "{history}");
    }
}

#[test]
fn a_case_is_flaky_if_it_is_unstable_or_contradicts_a_run_with_the_same_inputs() {
    for (history, expected) in [
        (". U", "flaky unstable on a"),
        ("U U", "flaky unstable on a"),
        (".:same F:same", "flaky float on a"),
        ("F:same .:same", "flaky float on a"),
        (".:same F F:same", "flaky float on a"),
        ("F:same F:same", "still-failing float on a"),
        ("?:same F:same", "new float on a"),
        (".:same F", "new float on a"),
    ] {
        assert_eq!(last_changes(history, trend), expected, "{history}");
    }
}

#[test]
fn partial_dirty_and_incomplete_runs_hide_nothing_and_drop_nothing() {
    for (history, expected) in [
        (". F:partial F", "new float on a"),
        (". F:dirty F", "new float on a"),
        (". F:@topic F", "new float on a"),
        ("F:partial F:partial", "still-failing float on a"),
        ("F F:dirty", "still-failing float on a"),
        ("F _:partial", ""),
        (".F .:partial", ""),
        ("F _:incomplete", ""),
        ("F .:incomplete", "fixed float on a"),
    ] {
        assert_eq!(last_changes(history, trend), expected, "{history}");
    }
}

#[test]
fn a_failure_begins_after_the_last_run_in_which_nothing_was_wrong() {
    for (history, expected) in [
        ("F", "..0"),
        ("F F", "..0"),
        (". . F F", "1..2"),
        (". ? F ? F", "0..2"),
        ("F . F", "1..2"),
        (". F F .", "0..1"),
        (". V F", "0..2"),
        (". f F", "0..1"),
        (". c C", "1..2"),
        (".. F. FF FF", "0..1, 1..2"),
    ] {
        assert_eq!(last_changes(history, range), expected, "{history}");
    }
}

#[test]
fn a_regression_is_a_failure_that_was_not_there_before() {
    let is_regression = |change: &Change<'_>| change.is_regression.to_string();
    for (history, expected) in [
        (". F", "true"),
        (". U", "true"),
        ("V F", "true"),
        ("F F", "false"),
        ("U U", "false"),
        ("F .", "false"),
    ] {
        assert_eq!(last_changes(history, is_regression), expected, "{history}");
    }
}

#[test]
fn the_runs_between_two_that_are_compared_only_tell_where_a_failure_began() {
    let timeline = timeline(". . F F");
    let runs: Vec<&Entry> = timeline.entries.iter().collect();
    for (earlier, expected) in [(1, "new float on a"), (3, "still-failing float on a")] {
        let changes = changes::against(&runs, earlier);
        assert_eq!(list(changes.iter().map(trend)), expected);
        assert_eq!(range(&changes[0]), "1..2");
    }
    assert!(changes::of_last(&[]).is_empty());
}

#[test]
fn flakes_are_counted_in_the_runs_in_which_they_failed() {
    for (history, expected) in [
        (". F .", ""),
        ("F:same F:same", ""),
        ("f:same .:same", ""),
        ("U . u", "a in {0, 2}"),
        (".F:same .. ..:same .F:same", "b in {0, 3}"),
    ] {
        let timeline = timeline(history);
        let runs: Vec<&Entry> = timeline.entries.iter().collect();
        let found = flakes::find(&runs);
        let described = found
            .values()
            .map(|flakes| format!("{} in {:?}", list(&flakes.targets), flakes.runs));
        assert_eq!(list(described), expected, "{history}");
    }
}
