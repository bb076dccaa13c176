//! Which run a name refers to, which branch comes first, and which runs are kept.

use std::num::NonZeroUsize;

use super::{index_of, timeline};
use crate::store::history::reference::resolve;
use crate::store::history::retention::surplus_runs;

#[test]
fn a_reference_names_a_whole_run_unless_it_is_an_id() {
    let timeline = timeline(".:#aaaa11 .:#bbbb22 .:partial:#cccc33 . .:@topic .:partial");
    for (reference, expected) in [
        ("main", Ok(3)),
        ("main~", Ok(1)),
        ("main~0", Ok(3)),
        ("main~2", Ok(0)),
        ("latest", Ok(4)),
        ("topic", Ok(4)),
        ("bbbb", Ok(1)),
        ("bbbb22~1", Ok(0)),
        ("20260101-000002", Ok(2)),
        ("20260101-000005~1", Ok(3)),
        ("main~3", Err("does not go back")),
        ("topic~1", Err("does not go back")),
        ("main~x", Err("no number")),
        ("bbb", Err("is no run's")),
        ("cccc33", Err("is no run's")),
        ("20260101", Err("is no run's")),
    ] {
        match (resolve(&timeline, reference), expected) {
            (Ok(run), Ok(index)) => assert_eq!(index_of(run), index, "{reference}"),
            (Err(error), Err(words)) => assert!(error.to_string().contains(words), "{error}"),
            _ => panic!("{reference} should give {expected:?}"),
        }
    }
}

#[test]
fn a_commit_means_its_clean_run_then_the_one_from_ci_then_the_newest() {
    for (history, expected) in [
        (".:#abcd .:#abcd", 1),
        (".:#abcd .:#abcd:dirty", 0),
        (".:#abcd:ci .:#abcd", 0),
        (".:#abcd .:#abcd:ci:dirty", 0),
    ] {
        let timeline = timeline(history);
        assert_eq!(
            index_of(resolve(&timeline, "abcd").unwrap()),
            expected,
            "{history}"
        );
    }
}

#[test]
fn the_default_branch_comes_first_and_then_the_newest() {
    for (history, expected) in [
        (". .:@topic", &["main", "topic"][..]),
        (".:@develop .:@topic", &["develop", "topic"]),
        (".:ci .:@old:ci .:@new:ci", &["main", "new", "old"]),
        (".:ci .", &["main", "main (local)"]),
    ] {
        assert_eq!(timeline(history).branches(), expected, "{history}");
    }
}

#[test]
fn each_sort_of_run_is_kept_apart_from_the_others() {
    for (history, keep, expected) in [
        (". . .", 3, &[][..]),
        (". . .", 1, &[1, 0]),
        (". .:partial .:partial", 1, &[1]),
        (". .:dirty .:dirty", 1, &[1]),
        (". .:@one .:@two", 1, &[1]),
        (".:@master .", 1, &[0]),
        (". .:partial .:@one .:@one:partial", 1, &[]),
    ] {
        let timeline = timeline(history);
        let surplus: Vec<i64> = surplus_runs(&timeline, NonZeroUsize::new(keep).unwrap())
            .iter()
            .map(|id| index_of(timeline.get(id).unwrap()))
            .collect();
        assert_eq!(surplus, expected, "{history}");
    }
}
