//! The results of earlier runs, which a later one may reuse. All projects and commands share them.
//!
//! It is a SQLite file of items that are found by a hash. Each run adds its items in one
//! transaction, so a kill leaves the file as it was. An item that is damaged counts as absent, and
//! a file that is damaged is replaced. `entry` has what the items hold.

pub mod entry;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use flate2::Crc;
use jiff::Timestamp;
use rusqlite::{Connection, ErrorCode, TransactionBehavior, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::digest::Digest;
use crate::base::limits::{LARGEST_RESULT_STORE, UNUSED_RESULT_DAYS};
use crate::base::system::files::{create_folder, remove_tree};
use crate::store::cache::{Area, Cache};

/// The number is the version of the tables. That of the items needs none: samebits's own hash is
/// part of every result's key.
const FILE: &str = "results-1.sqlite";
const TABLES: &str = "
    PRAGMA auto_vacuum = FULL;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS items (key TEXT PRIMARY KEY, used INTEGER NOT NULL, \
        checksum INTEGER NOT NULL, body BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS unreliable (id TEXT PRIMARY KEY);";
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);
const SECONDS_PER_DAY: i64 = 86_400;

pub struct Results {
    folder: PathBuf,
    state: Mutex<State>,
}

struct State {
    connection: Connection,
    added: HashMap<Digest, Vec<u8>>,
    used: HashSet<Digest>,
}

pub fn folder(cache: &Cache) -> PathBuf {
    cache.sole_entry(Area::Results, "results").folder
}

impl Results {
    pub fn open(folder: PathBuf) -> Result<Self> {
        let mut connection = connect(&folder);
        if connection.as_ref().is_err_and(is_damage) {
            remove_tree(&folder)?;
            connection = connect(&folder);
        }
        let state = State {
            connection: connection.with_context(|| format!("cannot use {}", folder.display()))?,
            added: HashMap::new(),
            used: HashSet::new(),
        };
        Ok(Self {
            folder,
            state: Mutex::new(state),
        })
    }

    pub fn get(&self, key: Digest) -> Option<Vec<u8>> {
        let mut state = self.state();
        let (stored_checksum, body): (u32, Vec<u8>) = state
            .connection
            .prepare_cached("SELECT checksum, body FROM items WHERE key = ?")
            .ok()?
            .query_row([key.to_string()], |row| row.try_into())
            .ok()?;
        if stored_checksum != checksum(key, &body) {
            return None;
        }
        state.used.insert(key);
        Some(body)
    }

    pub fn get_json<T: DeserializeOwned>(&self, key: Digest) -> Option<T> {
        serde_json::from_slice(&self.get(key)?).ok()
    }

    /// Nothing is written, and `get` does not see it, before `save`.
    pub fn put(&self, key: Digest, body: Vec<u8>) {
        self.state().added.insert(key, body);
    }

    pub fn put_json(&self, key: Digest, value: &impl Serialize) -> Result<()> {
        self.put(key, serde_json::to_vec(value)?);
        Ok(())
    }

    /// The ids of the cases that have ever given two results for the same inputs.
    pub fn unreliable_cases(&self) -> Result<HashSet<String>> {
        let state = self.state();
        let mut query = state.connection.prepare("SELECT id FROM unreliable")?;
        let ids = query.query_map([], |row| row.get(0))?;
        self.discard_if_damaged(ids.collect())
    }

    /// Writes what was put, and removes the items that were used longest ago.
    pub fn save(&self, unreliable: &[&str]) -> Result<()> {
        let now = Timestamp::now().as_second();
        self.discard_if_damaged(self.state().save(unreliable, now, LARGEST_RESULT_STORE))
    }

    fn discard_if_damaged<T>(&self, result: rusqlite::Result<T>) -> Result<T> {
        let result = result.with_context(|| format!("cannot use {}", self.folder.display()));
        if result.as_ref().is_err_and(is_damage) {
            remove_tree(&self.folder)?;
        }
        result
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn save(&mut self, unreliable: &[&str], now: i64, most_bytes: i64) -> rusqlite::Result<()> {
        let transaction = self
            .connection
            .transaction_with_behavior(TransactionBehavior::Immediate)?;
        for id in unreliable {
            transaction.execute("INSERT OR IGNORE INTO unreliable VALUES (?)", [id])?;
        }
        for key in self.used.drain() {
            transaction
                .prepare_cached("UPDATE items SET used = ? WHERE key = ?")?
                .execute(params![now, key.to_string()])?;
        }
        for (key, body) in self.added.drain() {
            transaction
                .prepare_cached("INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?)")?
                .execute(params![key.to_string(), now, checksum(key, &body), body])?;
        }
        transaction.execute(
            "DELETE FROM items WHERE rowid IN (SELECT rowid FROM \
                (SELECT rowid, used, sum(length(body)) OVER (ORDER BY used DESC, rowid DESC) AS bytes FROM items) \
                WHERE used < ? OR bytes > ?)",
            [now - UNUSED_RESULT_DAYS * SECONDS_PER_DAY, most_bytes],
        )?;
        transaction.commit()
    }
}

fn connect(folder: &Path) -> Result<Connection> {
    create_folder(folder)?;
    let connection = Connection::open(folder.join(FILE))?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.execute_batch(TABLES)?;
    Ok(connection)
}

fn is_damage(error: &anyhow::Error) -> bool {
    let code = error
        .downcast_ref()
        .and_then(rusqlite::Error::sqlite_error_code);
    matches!(
        code,
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
    )
}

/// SQLite does not notice damage inside a value.
fn checksum(key: Digest, body: &[u8]) -> u32 {
    let mut crc = Crc::new();
    crc.update(key.to_string().as_bytes());
    crc.update(body);
    crc.sum()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn key(number: u8) -> Digest {
        Digest::of(&[number])
    }

    fn present(results: &Results) -> Vec<u8> {
        let numbers = (0..4).filter(|number| results.get(key(*number)).is_some());
        numbers.collect()
    }

    #[test]
    fn what_was_used_longest_ago_goes_when_the_store_is_full_or_time_has_passed() {
        let folder = tempfile::tempdir().unwrap();
        let results = Results::open(folder.path().into()).unwrap();
        for number in 0..4 {
            results.put(key(number), vec![number; 100]);
            results.get(key(0));
            results.state().save(&["a"], number.into(), 300).unwrap();
        }
        assert_eq!(present(&results), [0, 2, 3]);

        let results = Results::open(folder.path().into()).unwrap();
        results.get(key(2));
        let later = (UNUSED_RESULT_DAYS + 1) * SECONDS_PER_DAY;
        results.state().save(&[], later, 300).unwrap();
        assert_eq!(present(&results), [2]);
        assert_eq!(results.unreliable_cases().unwrap(), ["a".into()].into());
    }

    #[test]
    fn a_damaged_item_is_absent_and_a_damaged_file_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let open = || Results::open(folder.path().join("store")).unwrap();
        let results = open();
        results.put(key(0), b"first".to_vec());
        results.put(key(1), b"second".to_vec());
        results.save(&[]).unwrap();

        let file = folder.path().join("store").join(FILE);
        let mut bytes = fs::read(&file).unwrap();
        let place = memchr::memmem::find(&bytes, b"first").unwrap();
        bytes[place] = b'w';
        fs::write(&file, bytes).unwrap();
        assert_eq!(present(&open()), [1]);

        fs::write(&file, "no database at all").unwrap();
        let results = open();
        results.put(key(2), b"third".to_vec());
        results.save(&[]).unwrap();
        assert_eq!(present(&results), [2]);
    }
}
