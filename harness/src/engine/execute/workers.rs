//! The threads that run a batch of jobs, each of which is one run of one case on one target.

use std::sync::mpsc;
use std::time::Instant;

use super::job::Job;
use super::queue::{Finished, Queue};
use crate::model::record::Outcome;

/// Runs the jobs in `queue` on `threads` threads, and gives each outcome to `on_outcome` on the
/// calling thread. A worker stops early if `run_job` returns `None`.
pub fn drain(
    queue: &Queue<'_>,
    threads: usize,
    run_started: Instant,
    run_job: &(impl Fn(Job) -> Option<Outcome> + Sync),
    mut on_outcome: impl FnMut(Job, Box<Outcome>),
) {
    let (sender, outcomes) = mpsc::channel();
    std::thread::scope(|scope| {
        for sender in std::iter::repeat_n(sender, threads) {
            scope.spawn(move || {
                let mut finished = None;
                while let Some(job) = queue.next(finished, run_started.elapsed()) {
                    if let Some(time) = job.not_before {
                        std::thread::sleep(time.saturating_sub(run_started.elapsed()));
                    }
                    let Some(outcome) = run_job(job) else {
                        break;
                    };
                    let milliseconds = outcome.milliseconds;
                    finished = Some(Finished { job, milliseconds });
                    let _ = sender.send((job, Box::new(outcome)));
                }
            });
        }
        for (job, outcome) in outcomes {
            on_outcome(job, outcome);
        }
    });
}
