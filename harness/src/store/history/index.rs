//! The SQLite index. It only saves reading every run, so at the first doubt it is made again.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use rusqlite::{Connection, TransactionBehavior, params};

use super::timeline::{Entry, Timeline};
use super::{History, Newer};

/// The number is that of its tables, so that two versions of samebits never meet in one.
const FILE: &str = "index-1.sqlite";
const PATIENCE: Duration = Duration::from_secs(120);
const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS cases (number INTEGER PRIMARY KEY, id TEXT NOT NULL, checksum INTEGER NOT NULL);
    CREATE TABLE IF NOT EXISTS runs (id TEXT PRIMARY KEY, entry TEXT NOT NULL, cells BLOB NOT NULL, checksum INTEGER NOT NULL);";

fn path(history: &History) -> PathBuf {
    history.folder.join(FILE)
}

/// SQLite does not notice damage inside a value.
fn checksum(parts: &[&[u8]]) -> u32 {
    let mut crc = flate2::Crc::new();
    parts.iter().for_each(|part| crc.update(part));
    crc.sum()
}

pub fn discard(history: &History) {
    for file in [
        path(history),
        history.folder.join(format!("{FILE}-journal")),
    ] {
        let _ = std::fs::remove_file(file);
    }
}

pub fn load(history: &History) -> Result<Timeline> {
    if history.ids().is_empty() {
        return Ok(Timeline::default());
    }
    let on_disk = || {
        ensure!(!path(history).is_symlink(), "the index is a link");
        bring_up_to_date(history, Connection::open(path(history))?)
    };
    let or_else = |attempt: Result<Timeline>, next: &dyn Fn() -> Result<Timeline>| match attempt {
        Err(error) if !error.is::<Newer>() => next(),
        other => other,
    };
    let rebuilt = or_else(on_disk(), &|| {
        discard(history);
        on_disk()
    });
    // The history may be read-only.
    or_else(rebuilt, &|| {
        bring_up_to_date(history, Connection::open_in_memory()?)
    })
}

fn bring_up_to_date(history: &History, mut connection: Connection) -> Result<Timeline> {
    connection.busy_timeout(PATIENCE)?;
    connection.pragma_update(None, "synchronous", "OFF")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    transaction.execute_batch(TABLES)?;
    let mut timeline = read(&transaction)?;
    let (present, numbered) = (history.ids(), timeline.cases.len());
    for gone in timeline
        .entries
        .extract_if(.., |entry| !present.contains(&entry.head.id))
    {
        transaction.execute("DELETE FROM runs WHERE id = ?", [gone.head.id])?;
    }
    let known: BTreeSet<String> = timeline
        .entries
        .iter()
        .map(|entry| entry.head.id.clone())
        .collect();
    for id in present.difference(&known) {
        match history.summary(id) {
            Err(error) if error.is::<Newer>() => return Err(error),
            Err(error) => timeline.problems.push(format!("{error:#}")),
            Ok(summary) => {
                let entry = Entry::of(summary, &mut timeline.cases);
                let (text, cells) = (serde_json::to_string(&entry)?, &entry.cells);
                let row = params![
                    id,
                    text,
                    cells,
                    checksum(&[id.as_bytes(), text.as_bytes(), cells])
                ];
                transaction.execute("INSERT INTO runs VALUES (?, ?, ?, ?)", row)?;
                timeline.entries.push(entry);
            }
        }
    }
    for (number, id) in (0u32..).zip(&timeline.cases).skip(numbered) {
        let row = params![number, id, checksum(&[id.as_bytes()])];
        transaction
            .prepare_cached("INSERT INTO cases VALUES (?, ?, ?)")?
            .execute(row)?;
    }
    transaction.commit()?;
    timeline.sort();
    Ok(timeline)
}

fn read(connection: &Connection) -> Result<Timeline> {
    const DAMAGED: &str = "the index is damaged";
    let mut timeline = Timeline::default();
    let mut cases = connection.prepare("SELECT number, id, checksum FROM cases ORDER BY number")?;
    for row in cases.query_map([], |row| <(u32, String, u32)>::try_from(row))? {
        let (number, id, sum) = row?;
        ensure!(
            sum == checksum(&[id.as_bytes()])
                && timeline.cases.insert_full(id).0 == number as usize,
            DAMAGED
        );
    }
    let mut runs = connection.prepare("SELECT id, entry, cells, checksum FROM runs")?;
    for row in runs.query_map([], |row| <(String, String, Vec<u8>, u32)>::try_from(row))? {
        let (id, text, cells, sum) = row?;
        ensure!(
            sum == checksum(&[id.as_bytes(), text.as_bytes(), &cells]),
            DAMAGED
        );
        let mut entry: Entry = serde_json::from_str(&text)?;
        entry.cells = cells;
        ensure!(entry.case_limit() <= timeline.cases.len(), DAMAGED);
        timeline.entries.push(entry);
    }
    Ok(timeline)
}
