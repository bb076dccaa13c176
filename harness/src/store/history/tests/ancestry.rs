//! Which run is held against which, by the commits' ancestry.

use super::{hash, index_of, last_changes, range, summary, timeline, trend};
use crate::base::text::list;
use crate::model::kind::Kind;
use crate::store::history::bisection::Bisection;
use crate::store::history::changes::Comparison;
use crate::store::history::lineage::Basis;
use crate::store::history::onset::Culprit;
use crate::store::history::reference::resolve;
use crate::store::history::timeline::Timeline;

#[track_caller]
fn assert_last(history: &str, expected: &str) {
    let found = last_changes(history, |timeline, change| {
        format!(
            "{} {}",
            trend(timeline, change).replace(" float on a", ""),
            range(timeline, change)
        )
    });
    assert_eq!(found, expected, "{history}");
}

#[test]
fn a_branch_is_held_against_the_commit_that_it_left() {
    assert_last("a ba cb | .:#a F:#b F:#c:@topic", "still-failing 0..1");
    assert_last("a ba cb | .:#a F:#b .:#c:@topic", "fixed 0..1");
    assert_last("a ba | .:#a F:#b F:#b:@no-branch", "new 0..1");
    assert_last("a ba ca | .:#a F:#b .:#c:@topic", "");
    assert_last("a ba cb | F:#c .:#a F:#b", "new 1..2");
}

#[test]
fn a_rewritten_commit_is_no_base() {
    assert_last("a ba ca | .:#a F:#b F:#c", "new 0..2");
    assert_last("a ba ca | .:#a F:#b .:#c", "");
    assert_last("a ba ca | F:#b F:#c", "new ..1");
    assert_last("a b | F:#a .:#b", "");
}

#[test]
fn what_a_merge_brings_is_new_unless_the_default_branch_had_it() {
    // A pull request, whose own run excuses nothing.
    assert_last("a ba mab | .:#a F:#b:@topic F:#m:@7/merge", "new 0..1");
    assert_last("a ba mab | F:#b:@topic F:#m", "new ..0");
    assert_last(
        "a ba ca mcb | .:#a F:#b .:#c:@topic F:#m:@topic",
        "still-failing 0..1",
    );
    assert_last(
        "a ba ca mcb | .:#a .:#b F:#c:@topic F:#m:@topic",
        "still-failing 0..2",
    );
    assert_last("a ba ca mbc | F:#a F:#b .:#c:@topic .:#m", "fixed ..0");
    assert_last("a ba ca mbc | F:#a .:#b F:#m", "new 1..2");
}

#[test]
fn running_a_commit_again_does_not_make_its_failure_old() {
    assert_last("a ba | .:#a F:#b F:#b", "new 0..1");
    assert_last("a ba | F:#a .:#b .:#b", "fixed ..0");
    // Other versions of the tools are to blame, and not the commit.
    assert_last("a ba | .:#a .:#b F:#b", "new 1..2");
}

#[test]
fn partial_and_uncommitted_runs_change_no_commits_story() {
    assert_last(
        "a ba cb | .:#a F:#b .:#b:dirty .:#b:partial F:#c",
        "still-failing 0..1",
    );
    assert_last("a ba | .:#a F:#a:dirty F:#b:partial F:#b", "new 0..3");
    assert_last("a ba | .:#a F:#b .:#b:dirty", "fixed 0..1");
    assert_last("a | F:#a:dirty .:#a:dirty", "fixed ..0");
}

#[test]
fn ci_is_held_only_against_ci() {
    assert_last("a ba cb | .:#a:ci F:#b F:#c:ci", "new 0..2");
    assert_last("a ba cb | .:#a:ci F:#b:ci F:#c", "still-failing 0..1");
}

#[test]
fn a_branchs_verdict_is_that_of_its_last_commit() {
    for (history, expected) in [
        ("a | F:#a .:#a:dirty .:#a:partial", 0),
        ("a | F:#a:dirty .:#a:partial", 0),
        // A reset, a late job, a re-run of an old one, and a force-push back.
        ("a ba | F:#b .:#a", 1),
        ("a ba | F:#b:ci .:#a:ci", 0),
        ("a ba ca | F:#c:ci:!2 .:#b:ci:!1", 0),
        ("a ba | F:#b:ci:!1 .:#a:ci:!2", 1),
    ] {
        assert_eq!(
            index_of(timeline(history).tip("main").unwrap()),
            expected,
            "{history}"
        );
    }
}

#[test]
fn going_back_follows_the_first_parents_and_past_the_fork() {
    let timeline = timeline("a ba ca dc mbd | .:#a .:#b .:#c:@topic .:#d:@topic .:#m");
    let found = ["main~1", "main~2", "topic~1", "topic~2"]
        .map(|name| index_of(resolve(&timeline, name).unwrap()));
    assert_eq!(found, [1, 0, 2, 0]);

    // The branch merged main, which was then fast-forwarded.
    let timeline = super::timeline("a ba ca mcb | .:#a .:#b .:#c:@topic .:#m");
    assert_eq!(index_of(resolve(&timeline, "main~1").unwrap()), 1);
}

#[test]
fn without_enough_ancestry_the_order_is_by_time_and_says_so() {
    for (history, expected) in [
        (".:#a F:#b", Basis::Time),
        ("ba dc | .:#b F:#d", Basis::Time),
        ("ba cb | .:#b F:#c", Basis::Ancestry),
        // The earlier run recorded nothing, and is found by its commit.
        ("ba | .:#a F:#b", Basis::Ancestry),
    ] {
        let timeline = timeline(history);
        assert_eq!(timeline.basis(&timeline.entries[1]), expected, "{history}");
        assert_last(history, "new 0..1");
    }
}

#[test]
fn a_circle_of_commits_ends_every_walk() {
    assert_last("ab ba ca | F:#a F:#b F:#c", "still-failing ..1");
    assert_last("ab ba ca | F:#c", "new ..0");
    let mut timeline = timeline("ba | F:#b");
    let mut unplaced = summary(1, ".:#a");
    unplaced.ancestry.clear();
    timeline.add(unplaced);
    assert_eq!(
        timeline.previous(&timeline.entries[0]).map(index_of),
        Some(1)
    );
    assert!(timeline.previous(&timeline.entries[1]).is_none());
}

fn culprit(timeline: &Timeline) -> String {
    let changes = Comparison::with_ancestors(timeline, timeline.entries.last().unwrap()).changes();
    let letter = |hash: &str| char::from(u8::from_str_radix(&hash[..2], 16).unwrap()).to_string();
    match changes[0].culprit(timeline) {
        Culprit::NothingToAdd => String::new(),
        Culprit::Bisected(found) => letter(&found.first_bad),
        Culprit::Among {
            commits_without_run,
            good,
            bad,
        } => {
            format!(
                "{commits_without_run:?} from {} to {}",
                list(good.into_iter().map(letter)),
                letter(bad)
            )
        }
    }
}

#[test]
fn the_commits_without_a_run_are_counted_until_a_bisection_has_named_one() {
    for (history, expected) in [
        ("a ba | .:#a F:#b", ""),
        (
            "a ba cb dc | .:#a ?:#b F:#c:partial F:#d",
            "Some(2) from a to d",
        ),
        (
            "a ba ca dc mbd | .:#b .:#c:@topic F:#m",
            "Some(1) from b, c to m",
        ),
        ("a ba cb | _:#a F:#c", "Some(1) from a to c"),
        ("a ba cb | .:#a .:#c F:#c", ""),
        ("a ba | .:#a F:#b:dirty", ""),
        (".:#a F:#b", "None from a to b"),
    ] {
        assert_eq!(culprit(&timeline(history)), expected, "{history}");
    }
    for (kind, target, first_bad, expected) in [
        (Kind::Float, "a", "c", "c"),
        (Kind::Float, "b", "c", "Some(1) from b to d"),
        (Kind::Value, "a", "c", "Some(1) from b to d"),
        (Kind::Float, "a", "a", "Some(1) from b to d"),
    ] {
        let mut timeline = timeline("a ba cb dc ed | .:#b F:#d F:#e");
        timeline.bisections.push(Bisection {
            case: "case".to_owned(),
            kind,
            targets: vec![target.to_owned()],
            bad: hash("d"),
            first_bad: hash(first_bad),
            subject: String::new(),
        });
        assert_eq!(culprit(&timeline), expected);
    }
}
