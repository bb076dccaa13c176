//! What is new, still failing, flaky or fixed, and since when.

use super::{last_changes, range, timeline, trend};
use crate::base::text::list;
use crate::store::history::changes::{Change, Comparison};
use crate::store::history::timeline::Timeline;

#[test]
fn a_trend_compares_with_the_last_run_that_decided_the_case() {
    for (history, expected) in [
        (". .", ""),
        ("F", "new float on a"),
        (". F", "new float on a"),
        ("V F", "new float on a"),
        ("f F", "new float on a"),
        ("F F", "still-failing float on a"),
        ("F ? ~ _:incomplete F", "still-failing float on a"),
        ("F _ F", "new float on a"),
        ("F - F", "new float on a"),
        ("F .", "fixed float on a"),
        ("F ? .", "fixed float on a"),
        ("F . .", ""),
        ("F _:incomplete _", "dropped float on a"),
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
        ("U .", "flaky unstable on a"),
        ("U . . ? . .", "flaky unstable on a"),
        ("U . . . . .", "fixed unstable on a"),
        ("U . . . . . .", ""),
        (
            "U . .:partial .:partial .:partial .:partial .",
            "flaky unstable on a",
        ),
        (".:same F:same . F", "flaky float on a"),
        ("U V", "new value on a"),
        ("u .", ""),
        (". U:partial .", ""),
        (". U:partial .:dirty:partial", "flaky unstable on a"),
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
        (". U . . U .", "0..1"),
        (".:same F:same . V", "2..3"),
        (".. F. FF FF", "0..1, 1..2"),
    ] {
        assert_eq!(last_changes(history, range), expected, "{history}");
    }
}

#[test]
fn a_regression_is_a_failure_that_was_not_there_before() {
    let is_regression = |_: &Timeline, change: &Change<'_>| change.is_regression.to_string();
    for (history, expected) in [
        (". F", "true"),
        (". U", "true"),
        ("V F", "true"),
        ("F F", "false"),
        ("U U", "false"),
        ("F .", "false"),
        ("U . . U", "false"),
        ("U . . . . . U", "true"),
        ("U . F", "true"),
    ] {
        assert_eq!(last_changes(history, is_regression), expected, "{history}");
    }
}

#[test]
fn the_runs_between_two_that_are_compared_only_tell_where_a_failure_began() {
    let timeline = timeline(". . F F");
    let runs = &timeline.entries;
    for (before, expected) in [(0, "new float on a"), (2, "still-failing float on a")] {
        let changes = Comparison::between(&timeline, &runs[before], &runs[3]).changes();
        assert_eq!(
            list(changes.iter().map(|change| trend(&timeline, change))),
            expected
        );
        assert_eq!(range(&timeline, &changes[0]), "1..2");
    }
}

#[test]
fn a_flake_is_an_unstable_run_or_one_that_contradicts_an_earlier_one() {
    for (history, expected) in [
        (". F .", ""),
        ("F:same F:same", ""),
        ("f:same .:same", ""),
        ("U . u", "a in 0, a in 2"),
        (".F:same .. ..:same .F:same", "b in 2, b in 3"),
    ] {
        let timeline = timeline(history);
        let flakes = timeline.flakes().flat_map(|(_, flakes)| flakes);
        let described = flakes.map(|flake| format!("{} in {}", list(&flake.targets), flake.run));
        assert_eq!(list(described), expected, "{history}");
    }
}
