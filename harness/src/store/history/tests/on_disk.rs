//! A history's files: what a released samebits wrote, the index, and the removal of outputs.

use std::collections::BTreeSet;
use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;

use rusqlite::Connection;
use serde_json::to_value;
use tempfile::TempDir;

use super::{index_of, state, summary};
use crate::base::system::files::write_atomically;
use crate::base::system::gzip;
use crate::store::format;
use crate::store::history::summary::Summary;
use crate::store::history::version::NewerFormat;
use crate::store::history::{FINDINGS, History, SUMMARY, index};
use crate::store::run::{KEPT_MANIFEST, RunFolder};

/// Only to be read: loading its timeline would write an index into the repository.
fn released_history() -> History {
    let folder = "harness/tests/cli/fixtures/stored/format-1/history";
    History::open(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap()
}

fn new_history() -> (TempDir, History) {
    let folder = TempDir::new().unwrap();
    let history = History::open(folder.path()).unwrap();
    (folder, history)
}

/// Adds a run whose record is empty, as the index takes everything from the summary.
fn add_summary(history: &History, summary: &Summary) {
    let folder = history.path_of(&summary.head.id);
    let json = serde_json::to_vec(summary).unwrap();
    write_atomically(&folder.join(SUMMARY), &gzip::pack(&json).unwrap()).unwrap();
    write_atomically(&folder.join(KEPT_MANIFEST), &gzip::pack(b"").unwrap()).unwrap();
}

#[track_caller]
fn assert_states(history: &History, signs: &str) {
    let timeline = history.timeline().unwrap();
    let states: Vec<_> = timeline
        .entries
        .iter()
        .map(|run| run.state(0, "a"))
        .collect();
    assert_eq!(states, Vec::from_iter(signs.chars().map(state)));
    assert_eq!(Vec::from_iter(timeline.cases), ["case"]);
}

#[test]
fn released_summaries_and_findings_keep_their_bytes() {
    let history = released_history();
    assert_eq!(history.ids().len(), 2);
    for id in history.ids() {
        let stored = |name| gzip::read(&history.path_of(&id).join(name)).unwrap();
        let summary = history.summary(&id).unwrap();
        assert_eq!(serde_json::to_vec(&summary).unwrap(), stored(SUMMARY));
        let findings = history.findings(&id).unwrap();
        let findings = format::Run::from(&findings);
        assert_eq!(serde_json::to_vec(&findings).unwrap(), stored(FINDINGS));
    }
}

#[test]
fn a_released_run_gets_the_id_the_inputs_and_the_cells_that_it_had() {
    let history = released_history();
    for id in history.ids() {
        let then = history.summary(&id).unwrap();
        let now = history.summarise_again(&id).unwrap();
        assert!(then.head.inputs.is_some());
        assert_eq!(to_value(now.head).unwrap(), to_value(then.head).unwrap());
        for (now, then) in now.cases.iter().zip(&then.cases) {
            assert_eq!(
                to_value(&now.cells).unwrap(),
                to_value(&then.cells).unwrap()
            );
        }
    }
}

#[test]
fn the_index_follows_the_runs_that_come_and_go() {
    let (_folder, history) = new_history();
    add_summary(&history, &summary(1, "F"));
    assert_states(&history, "F");
    add_summary(&history, &summary(2, "V"));
    add_summary(&history, &summary(0, "."));
    assert_states(&history, ".FV");
    fs::remove_dir_all(history.path_of(&summary(1, "F").head.id)).unwrap();
    assert_states(&history, ".V");
}

#[test]
fn a_run_that_is_damaged_after_it_was_indexed_is_left_out_until_it_is_mended() {
    let (_folder, history) = new_history();
    let second = summary(1, "F");
    add_summary(&history, &summary(0, "."));
    add_summary(&history, &second);
    assert_states(&history, ".F");
    for file in [SUMMARY, KEPT_MANIFEST] {
        fs::write(history.path_of(&second.head.id).join(file), "damage").unwrap();
        assert_states(&history, ".");
        assert_eq!(history.timeline().unwrap().problems.len(), 1);
        add_summary(&history, &second);
        assert_states(&history, ".F");
    }
}

#[test]
fn a_damaged_index_is_made_again() {
    let (_folder, history) = new_history();
    add_summary(&history, &summary(0, "F"));
    assert_states(&history, "F");
    let path = history.folder.join(index::FILE);
    for damage in [
        "UPDATE runs SET cells = x'00'",
        "UPDATE runs SET entry = replace(entry, 'float', 'value')",
        "UPDATE cases SET id = 'other'",
        "DELETE FROM cases",
        "ALTER TABLE runs DROP COLUMN checksum",
    ] {
        Connection::open(&path)
            .unwrap()
            .execute(damage, [])
            .unwrap();
        assert_states(&history, "F");
    }
    fs::write(&path, "no database").unwrap();
    assert_states(&history, "F");
}

#[test]
fn a_damaged_run_is_left_out_and_a_newer_one_stops_everything() {
    let (_folder, history) = new_history();
    let mut second = summary(1, "F");
    add_summary(&history, &summary(0, "."));
    fs::create_dir(history.path_of(&second.head.id)).unwrap();
    let timeline = history.timeline().unwrap();
    assert_eq!(Vec::from_iter(timeline.entries.iter().map(index_of)), [0]);
    assert_eq!(timeline.problems.len(), 1);

    second.format += 1;
    add_summary(&history, &second);
    assert!(
        history
            .timeline()
            .is_err_and(|error| error.is::<NewerFormat>())
    );
}

#[test]
fn pruning_leaves_just_the_outputs_of_the_runs_that_stay() {
    let (_folder, history) = new_history();
    assert_eq!(history.absorb(&released_history()).unwrap(), 2);
    let outputs_before = history.store.list().len();
    let mut timeline = history.timeline().unwrap();
    let newest = timeline.entries[1].head.id.clone();

    assert_eq!(history.prune(&mut timeline, NonZeroUsize::MIN).unwrap(), 1);

    let run = RunFolder::at(&history.path_of(&newest))
        .read_verified()
        .unwrap();
    let mut needed = run.digests();
    needed.retain(|digest| !digest.is_of_nothing());
    let stored: BTreeSet<_> = history
        .store
        .list()
        .into_iter()
        .map(|(digest, _)| digest)
        .collect();
    assert_eq!(stored, needed);
    assert!(stored.len() < outputs_before);
    assert_eq!(Vec::from_iter(history.ids()), [newest]);
}
