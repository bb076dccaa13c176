//! A cache in SQLite of the timeline: the state of every test case on every target, in each of a
//! history's runs. It only saves reading every run, so on an error it is thrown away and made
//! again.
//!
//! `cases` numbers the cases' ids from 0. `runs` has each run's `Entry` as JSON, and its `cells`: a
//! byte for each case's number and target.

use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use anyhow::{Result, ensure};
use flate2::Crc;
use indexmap::IndexSet;
use rusqlite::{Connection, TransactionBehavior, params};

use super::History;
use super::timeline::{Entry, Timeline};
use super::version::NewerFormat;

/// The number in the name is the version of the tables. Releases of samebits whose tables differ
/// thus never share a file.
pub const FILE: &str = "index-1.sqlite";
const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS cases (number INTEGER PRIMARY KEY, id TEXT NOT NULL, \
        checksum INTEGER NOT NULL);
    CREATE TABLE IF NOT EXISTS runs (id TEXT PRIMARY KEY, entry TEXT NOT NULL, \
        cells BLOB NOT NULL, checksum INTEGER NOT NULL);";
/// How long to wait for another process that is updating the index.
const BUSY_TIMEOUT: Duration = Duration::from_secs(120);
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
    let mut timeline = Timeline {
        entries: read_runs(&transaction, indexed_cases)?,
        cases,
        problems: Vec::new(),
    };
    let on_disk = history.ids();
    delete_removed_runs(&transaction, &mut timeline, &on_disk)?;
    insert_new_runs(&transaction, &mut timeline, history, on_disk)?;
    insert_new_cases(&transaction, &timeline.cases, indexed_cases)?;
    transaction.commit()?;
    timeline.sort();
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

fn delete_removed_runs(
    index: &Connection,
    timeline: &mut Timeline,
    on_disk: &BTreeSet<String>,
) -> Result<()> {
    let is_removed = |entry: &mut Entry| !on_disk.contains(&entry.head.id);
    for entry in timeline.entries.extract_if(.., is_removed) {
        index.execute("DELETE FROM runs WHERE id = ?", [entry.head.id])?;
    }
    Ok(())
}

/// A run that cannot be read is left out, and noted among the timeline's problems.
fn insert_new_runs(
    index: &Connection,
    timeline: &mut Timeline,
    history: &History,
    on_disk: BTreeSet<String>,
) -> Result<()> {
    let mut new_ids = on_disk;
    for entry in &timeline.entries {
        new_ids.remove(&entry.head.id);
    }
    for id in new_ids {
        match history.summary(&id) {
            Ok(summary) => {
                let entry = Entry::of(summary, &mut timeline.cases);
                let json = serde_json::to_string(&entry)?;
                let checksum = checksum(&[id.as_bytes(), json.as_bytes(), &entry.cells]);
                let row = params![id, json, entry.cells, checksum];
                index.execute("INSERT INTO runs VALUES (?, ?, ?, ?)", row)?;
                timeline.entries.push(entry);
            }
            Err(error) if error.is::<NewerFormat>() => return Err(error),
            Err(error) => timeline.problems.push(format!("{error:#}")),
        }
    }
    Ok(())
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
