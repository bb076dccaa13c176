//! A cache in SQLite of the timeline: the state of every test case on every target, in each of a
//! history's runs. It only saves reading every run, so on an error it is thrown away and made
//! again.
//!
//! `cases` numbers the cases' ids from 0. `runs` has each run's `Entry` as JSON, and its `cells`: a
//! byte for each case's number and target. `commits` has the ancestry of all runs, each commit once.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use flate2::Crc;
use indexmap::IndexSet;
use rusqlite::{Connection, TransactionBehavior, params};

use super::History;
use super::commits::Commits;
use super::entry::Entry;
use super::timeline::Timeline;
use super::version::NewerFormat;
use crate::model::record::Commit;
use crate::store::run::RunFolder;

/// The number in the name is the version of the tables. Releases of samebits whose tables differ
/// thus never share a file.
pub const FILE: &str = "index-2.sqlite";
const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS cases (number INTEGER PRIMARY KEY, id TEXT NOT NULL, \
        checksum INTEGER NOT NULL);
    CREATE TABLE IF NOT EXISTS runs (id TEXT PRIMARY KEY, entry TEXT NOT NULL, \
        cells BLOB NOT NULL, stamp TEXT NOT NULL, checksum INTEGER NOT NULL);
    CREATE TABLE IF NOT EXISTS commits (line TEXT NOT NULL, checksum INTEGER NOT NULL);";
/// How long to wait for another process that is updating the index.
const BUSY_TIMEOUT: Duration = Duration::from_secs(120);
/// Of the runs that are indexed at one time, so many of the newest are unpacked whole, to find damage.
/// Doing that for all would make rebuilding the index several times slower.
const MOST_CHECKED_RUNS: usize = 20;
const DAMAGED: &str = "the index is damaged";

/// Brings the index up to date with the runs on disk, and returns what it holds.
pub fn load(history: &History) -> Result<Timeline> {
    if history.ids().is_empty() {
        return Ok(Timeline::default());
    }
    let mut result = load_from_file(history);
    if is_worth_retrying(&result) {
        discard(history);
        result = load_from_file(history);
    }
    // The history may be read-only.
    if is_worth_retrying(&result) {
        result = update(history, Connection::open_in_memory()?);
    }
    result
}

pub fn discard(history: &History) {
    let _ = fs::remove_file(history.folder.join(FILE));
    let _ = fs::remove_file(history.folder.join(format!("{FILE}-journal")));
}

/// A new index would not help with a run that a later samebits wrote.
fn is_worth_retrying(result: &Result<Timeline>) -> bool {
    matches!(result, Err(error) if !error.is::<NewerFormat>())
}

fn load_from_file(history: &History) -> Result<Timeline> {
    let path = history.folder.join(FILE);
    ensure!(!path.is_symlink(), "the index is a link");
    update(history, Connection::open(path)?)
}

fn update(history: &History, mut connection: Connection) -> Result<Timeline> {
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.pragma_update(None, "synchronous", "OFF")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    transaction.execute_batch(TABLES)?;
    let cases = read_cases(&transaction)?;
    let indexed_cases = cases.len();
    let on_disk = history.stamps();
    delete_changed_runs(&transaction, &on_disk)?;
    let mut timeline = Timeline {
        entries: read_runs(&transaction, indexed_cases)?,
        commits: read_commits(&transaction)?,
        cases,
        ..Timeline::default()
    };
    insert_new_runs(&transaction, &mut timeline, history, on_disk)?;
    insert_new_cases(&transaction, &timeline.cases, indexed_cases)?;
    transaction.commit()?;
    timeline.arrange();
    Ok(timeline)
}

/// The checksum of a row's values. Each row stores one, as SQLite does not notice damage inside a
/// value.
fn checksum(values: &[&[u8]]) -> u32 {
    let mut crc = Crc::new();
    for value in values {
        crc.update(value);
    }
    crc.sum()
}

fn read_cases(index: &Connection) -> Result<IndexSet<String>> {
    let mut cases = IndexSet::new();
    let mut query = index.prepare("SELECT number, id, checksum FROM cases ORDER BY number")?;
    for row in query.query_map([], |row| <(u32, String, u32)>::try_from(row))? {
        let (number, id, stored_checksum) = row?;
        ensure!(stored_checksum == checksum(&[id.as_bytes()]), DAMAGED);
        let (position, _) = cases.insert_full(id);
        ensure!(position == number as usize, DAMAGED);
    }
    Ok(cases)
}

fn read_runs(index: &Connection, indexed_cases: usize) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    let mut query = index.prepare("SELECT id, entry, cells, checksum FROM runs")?;
    for row in query.query_map([], |row| <(String, String, Vec<u8>, u32)>::try_from(row))? {
        let (id, json, cells, stored_checksum) = row?;
        ensure!(
            stored_checksum == checksum(&[id.as_bytes(), json.as_bytes(), &cells]),
            DAMAGED
        );
        let mut entry: Entry = serde_json::from_str(&json)?;
        entry.cells = cells;
        ensure!(entry.case_limit() <= indexed_cases, DAMAGED);
        entries.push(entry);
    }
    Ok(entries)
}

fn read_commits(index: &Connection) -> Result<Commits> {
    let mut commits = Commits::default();
    let mut query = index.prepare("SELECT line, checksum FROM commits")?;
    for row in query.query_map([], |row| <(String, u32)>::try_from(row))? {
        let (line, stored_checksum) = row?;
        ensure!(stored_checksum == checksum(&[line.as_bytes()]), DAMAGED);
        commits.insert(Commit::parse(&line).context(DAMAGED)?);
    }
    Ok(commits)
}

/// `on_disk` has the stamp of each run that is there.
fn delete_changed_runs(index: &Connection, on_disk: &BTreeMap<String, String>) -> Result<()> {
    let mut query = index.prepare("SELECT id, stamp FROM runs")?;
    let rows = query.query_map([], |row| <(String, String)>::try_from(row))?;
    for (id, stamp) in rows.collect::<Result<Vec<_>, _>>()? {
        if on_disk.get(&id) != Some(&stamp) {
            index.execute("DELETE FROM runs WHERE id = ?", [id])?;
        }
    }
    Ok(())
}

/// A run that cannot be read is left out, and noted among the timeline's problems.
fn insert_new_runs(
    index: &Connection,
    timeline: &mut Timeline,
    history: &History,
    mut on_disk: BTreeMap<String, String>,
) -> Result<()> {
    for entry in &timeline.entries {
        on_disk.remove(&entry.head.id);
    }
    let mut insert_commit = index.prepare("INSERT INTO commits VALUES (?, ?)")?;
    let first_checked = on_disk.len().saturating_sub(MOST_CHECKED_RUNS);
    for (position, (id, stamp)) in on_disk.into_iter().enumerate() {
        let mut read = history.summary(&id);
        if read.is_ok() && position >= first_checked {
            read = RunFolder::at(&history.path_of(&id)).manifest().and(read);
        }
        let summary = match read {
            Ok(summary) => summary,
            Err(error) if error.is::<NewerFormat>() => return Err(error),
            Err(error) => {
                timeline.problems.push(format!("{error:#}"));
                continue;
            }
        };
        for line in timeline.insert(summary).iter().map(Commit::to_string) {
            insert_commit.execute(params![line, checksum(&[line.as_bytes()])])?;
        }
        let entry = timeline.entries.last_mut().context(DAMAGED)?;
        entry.explained = explained_cases(history, entry, &timeline.cases);
        let json = serde_json::to_string(&entry)?;
        let checksum = checksum(&[id.as_bytes(), json.as_bytes(), &entry.cells]);
        let row = params![id, json, entry.cells, stamp, checksum];
        index.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?)", row)?;
    }
    Ok(())
}

/// Summaries do not say this. If the findings cannot be read, the case's page reports that.
fn explained_cases(history: &History, run: &Entry, cases: &IndexSet<String>) -> BTreeSet<usize> {
    let Ok(findings) = history.findings(&run.head.id) else {
        return BTreeSet::new();
    };
    let explained = findings
        .cases
        .iter()
        .filter(|case| !case.explanations.is_empty());
    explained
        .filter_map(|case| cases.get_index_of(&case.id))
        .collect()
}

fn insert_new_cases(
    index: &Connection,
    cases: &IndexSet<String>,
    indexed_cases: usize,
) -> Result<()> {
    let mut insert = index.prepare("INSERT INTO cases VALUES (?, ?, ?)")?;
    for (number, id) in (0u32..).zip(cases).skip(indexed_cases) {
        insert.execute(params![number, id, checksum(&[id.as_bytes()])])?;
    }
    Ok(())
}
