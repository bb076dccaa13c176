//! The pool's idle servers: which to use, when to keep a spare, and which to let go.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use nix::unistd::Pid;

use super::attributes::memory;
use super::server::Server;
use crate::base::digest::Digest;

/// For servers at rest. The rest of a job's 500 MB is for what its step uses while it runs.
const MEMORY_PER_JOB: u64 = 350 << 20;
/// Each holds a descriptor of the pool's, and a small tool would never reach the limit on memory.
const MOST_IDLE: usize = 256;
const MEASURED_EVERY: Duration = Duration::from_millis(500);
/// A tool that ends this many servers and leaves none alive gains nothing from them.
const MOST_LOSSES: u32 = 5;
const ALWAYS_LOST: &str = "it cannot be rewound: it crashes, calls `exec`, leaves threads or children running, or changes its limits";

/// Servers with the same key are interchangeable.
pub type Key = Digest;

#[derive(Default)]
struct Record {
    refusal: Option<String>,
    losses: u32,
    has_survivor: bool,
}

pub struct Roster {
    budget: u64,
    /// The least recently used first.
    idle: Vec<(Key, Server)>,
    /// Each server's memory when it was last seen idle.
    sizes: HashMap<Pid, (u64, Instant)>,
    records: HashMap<Key, Record>,
}

impl Roster {
    pub fn new(jobs: u64) -> Self {
        Self {
            budget: MEMORY_PER_JOB.saturating_mul(jobs),
            idle: Vec::new(),
            sizes: HashMap::new(),
            records: HashMap::new(),
        }
    }

    pub fn refusal(&self, key: Key) -> Option<String> {
        self.records.get(&key)?.refusal.clone()
    }

    pub fn refuse(&mut self, key: Key, reason: String) {
        self.records.entry(key).or_default().refusal = Some(reason);
    }

    /// The most experienced idle server, and whether it should fork a spare first. The spare
    /// serves a step that comes meanwhile, and takes over if this step ends the server.
    pub fn take(&mut self, key: Key) -> Option<(Server, bool)> {
        let own = self
            .idle
            .iter()
            .enumerate()
            .filter(|(_, (other, _))| *other == key);
        let (best, _) = own.max_by_key(|(_, (_, server))| server.experience)?;
        let (_, server) = self.idle.remove(best);
        let is_stale = |(other, spare): &mut (Key, Server)| {
            *other == key && spare.experience * 4 < server.experience
        };
        for (_, stale) in self.idle.extract_if(.., is_stale) {
            self.sizes.remove(&stale.id());
        }
        let has_spare = self.idle.iter().any(|(other, _)| *other == key);
        // A spare shares nearly all its memory, and only a pool at its limit would drop it at once.
        Some((server, !has_spare && self.size() < self.budget / 10 * 9))
    }

    /// Takes back the server `id` after a step, or notes that the step ended it.
    pub fn after_step(&mut self, key: Key, id: Pid, server: Option<Server>) {
        let record = self.records.entry(key).or_default();
        record.has_survivor |= server.is_some();
        record.losses += u32::from(server.is_none());
        if record.losses >= MOST_LOSSES && !record.has_survivor {
            record.refusal = Some(ALWAYS_LOST.into());
        }
        match server {
            Some(server) => self.add(key, server),
            None => self.forget(id),
        }
    }

    pub fn forget(&mut self, id: Pid) {
        self.sizes.remove(&id);
    }

    pub fn add(&mut self, key: Key, server: Server) {
        self.idle.push((key, server));
        for id in self.idle.iter().map(|(_, server)| server.id()) {
            if self
                .sizes
                .get(&id)
                .is_none_or(|(_, when)| when.elapsed() > MEASURED_EVERY)
            {
                self.sizes
                    .insert(id, (memory(id).unwrap_or(0), Instant::now()));
            }
        }
        while self.idle.len() > MOST_IDLE || (self.size() > self.budget && !self.idle.is_empty()) {
            let (_, oldest) = self.idle.remove(0);
            self.forget(oldest.id());
        }
    }

    fn size(&self) -> u64 {
        self.sizes.values().map(|(size, _)| size).sum()
    }
}
