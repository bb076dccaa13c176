//! Keeps idle servers within a memory budget: which one a step gets, when to keep a spare, and
//! which to evict.
//!
//! A step is one start of a tool by a test. A server is a process that runs one tool's steps again
//! and again, so that QEMU need not translate its code each time. A spare is a forked copy of one.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use nix::unistd::Pid;
use procfs::FromBufRead;
use procfs::process::{SmapsRollup, Status};

use super::attributes::read_proc;
use super::server::Server;
use crate::base::digest::Digest;

/// Bytes for idle servers, for each test that may run at once (a job). The rest of a job's 500 MB
/// is for what its step uses while it runs.
const MEMORY_PER_JOB: u64 = 350 << 20;
/// Each idle server takes a file descriptor, and those of a small tool never reach the limit on
/// memory.
const MOST_IDLE: usize = 256;
const MEASURE_EVERY: Duration = Duration::from_secs(1);
/// A spare is evicted once the best server has run this many times as many steps.
const STALE_RATIO: u32 = 4;
/// A tool whose steps end this many servers, and leave none alive, gains nothing from them.
const MOST_LOSSES: u32 = 5;
const ALWAYS_LOST: &str = "it cannot be rewound: it crashes, calls `exec`, leaves threads or children running, or changes its limits";

/// A hash of the tool's command line and environment. Servers with the same key are
/// interchangeable.
pub type Key = Digest;

pub struct ServerCache {
    /// In bytes.
    budget: u64,
    /// The least recently used first.
    idle: Vec<IdleServer>,
    /// Each server's memory when it was last seen idle. Busy servers count too.
    sizes: HashMap<Pid, Measurement>,
    histories: HashMap<Key, History>,
}

struct IdleServer {
    key: Key,
    server: Server,
    /// It has run no step of its own.
    is_spare: bool,
}

struct Measurement {
    bytes: u64,
    taken: Instant,
}

/// How the servers with one key have fared.
#[derive(Default)]
struct History {
    /// Why no more of them are started.
    refusal: Option<String>,
    /// How many of them did not survive a step.
    losses: u32,
    has_survived_a_step: bool,
    /// A rehearsal for a late start has failed, so none is tried again.
    starts_early: bool,
}

pub struct Taken {
    pub server: Server,
    /// It should fork a spare before its step. The spare serves a step that comes meanwhile, and
    /// takes over if this step ends the server.
    pub needs_spare: bool,
}

impl ServerCache {
    pub fn new(jobs: u64) -> Self {
        Self {
            budget: MEMORY_PER_JOB.saturating_mul(jobs),
            idle: Vec::new(),
            sizes: HashMap::new(),
            histories: HashMap::new(),
        }
    }

    /// Why steps with this key get no server and have to start a new process, if they do.
    pub fn refusal(&self, key: Key) -> Option<String> {
        self.histories.get(&key)?.refusal.clone()
    }

    pub fn refuse(&mut self, key: Key, reason: String) {
        self.histories.entry(key).or_default().refusal = Some(reason);
    }

    pub fn starts_early(&self, key: Key) -> bool {
        let history = self.histories.get(&key);
        history.is_some_and(|history| history.starts_early)
    }

    pub fn start_early(&mut self, key: Key) {
        self.histories.entry(key).or_default().starts_early = true;
    }

    /// Takes the idle server that has run the most steps, and so has translated the most code.
    pub fn take(&mut self, key: Key) -> Option<Taken> {
        let best = (0..self.idle.len())
            .filter(|&index| self.idle[index].key == key)
            .max_by_key(|&index| self.idle[index].server.steps_run)?;
        let server = self.idle.remove(best).server;

        let is_stale = |spare: &mut IdleServer| {
            spare.key == key && spare.server.steps_run * STALE_RATIO < server.steps_run
        };
        for stale in self.idle.extract_if(.., is_stale) {
            self.sizes.remove(&stale.server.id());
        }
        let has_spare = self.idle.iter().any(|spare| spare.key == key);
        // A spare counts for half of what it shares. With less room it would be evicted at once, and
        // forked again for every step.
        let own_size = self.sizes.get(&server.id()).map_or(0, |size| size.bytes);
        let has_room = self.total_size() + own_size / 2 + server.saved_bytes() < self.budget;
        Some(Taken {
            server,
            needs_spare: !has_spare && has_room,
        })
    }

    /// Takes back a server that has survived its step.
    pub fn put_back(&mut self, key: Key, server: Server) {
        self.histories.entry(key).or_default().has_survived_a_step = true;
        self.add(IdleServer {
            key,
            server,
            is_spare: false,
        });
    }

    /// Notes that a step ended the server `id`.
    pub fn record_loss(&mut self, key: Key, id: Pid) {
        let history = self.histories.entry(key).or_default();
        history.losses += 1;
        if history.losses >= MOST_LOSSES && !history.has_survived_a_step {
            history.refusal = Some(ALWAYS_LOST.into());
        }
        self.forget(id);
    }

    /// Stops counting the memory of a server that has gone.
    pub fn forget(&mut self, id: Pid) {
        self.sizes.remove(&id);
    }

    pub fn add_spare(&mut self, key: Key, server: Server) {
        self.add(IdleServer {
            key,
            server,
            is_spare: true,
        });
    }

    /// Adds an idle server, and evicts others until the rest fit: first the spares, and then the
    /// least recently used.
    fn add(&mut self, idle: IdleServer) {
        self.idle.push(idle);
        self.measure_idle_servers();
        while self.idle.len() > MOST_IDLE
            || (self.total_size() > self.budget && !self.idle.is_empty())
        {
            let spare = self.idle.iter().position(|idle| idle.is_spare);
            let evicted = self.idle.remove(spare.unwrap_or(0));
            self.forget(evicted.server.id());
        }
    }

    fn measure_idle_servers(&mut self) {
        for idle in &self.idle {
            let id = idle.server.id();
            let last = self.sizes.get(&id);
            if last.is_none_or(|last| last.taken.elapsed() > MEASURE_EVERY) {
                let bytes = memory_of(&idle.server).unwrap_or(0);
                let taken = Instant::now();
                self.sizes.insert(id, Measurement { bytes, taken });
            }
        }
    }

    fn total_size(&self) -> u64 {
        self.sizes.values().map(|size| size.bytes).sum()
    }
}

/// A server's memory in bytes, including the saved copy from which it is rewound.
fn memory_of(server: &Server) -> Option<u64> {
    let id = server.id();
    Some(server.saved_bytes() + proportional_set_size(id).or_else(|| resident_set_size(id))?)
}

/// Shared pages are divided among the processes that share them. Old kernels do not tell.
fn proportional_set_size(process: Pid) -> Option<u64> {
    let rollup = SmapsRollup::from_buf_read(read_proc(process, "smaps_rollup")?.as_bytes()).ok()?;
    let total = rollup.memory_map_rollup.0.first()?;
    total.extension.map.get("Pss").copied()
}

fn resident_set_size(process: Pid) -> Option<u64> {
    let status = Status::from_buf_read(read_proc(process, "status")?.as_bytes()).ok()?;
    Some(status.vmrss? * 1024)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_measured_in_bytes() {
        for measure in [proportional_set_size, resident_set_size] {
            let bytes = measure(Pid::this()).unwrap();
            assert!((1 << 20..1 << 34).contains(&bytes), "{bytes}");
        }
    }
}
