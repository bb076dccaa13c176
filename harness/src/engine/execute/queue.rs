//! The order in which workers take a round's jobs.
//!
//! The longest go first, so that none is left to run alone at the end. A worker keeps to one target
//! while it can: every further warm server for a target has to translate the same code again.

use std::cmp::Reverse;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use super::{Job, Trial};

/// How long a case is thought to take.
#[derive(Clone, Copy)]
pub struct Estimate {
    /// On whichever target ran it first.
    pub milliseconds: Option<u64>,
    pub bytes: u64,
}

#[derive(Default)]
struct Lane {
    /// The next one last.
    jobs: Vec<Job>,
    workers: usize,
    is_sorted: bool,
    is_urgent: bool,
}

pub struct Queue<'a> {
    lanes: Mutex<Vec<Lane>>,
    estimates: &'a Mutex<Vec<Estimate>>,
}

impl<'a> Queue<'a> {
    pub fn new(jobs: &[Job], emulated: &[bool], estimates: &'a Mutex<Vec<Estimate>>) -> Self {
        // Native runs are quick: at first they tell how long each case is, and later they fill the gaps.
        let is_first = jobs.iter().all(|job| job.trial == Trial::First);
        let lane = |(target, is_emulated): (usize, &bool)| Lane {
            jobs: jobs
                .iter()
                .filter(|job| job.target == target)
                .copied()
                .collect(),
            is_urgent: *is_emulated != is_first,
            ..Lane::default()
        };
        Self {
            lanes: Mutex::new(emulated.iter().enumerate().map(lane).collect()),
            estimates,
        }
    }

    /// The next job for a worker that has just `finished` one in so many milliseconds.
    pub fn next(&self, finished: Option<(Job, u64)>) -> Option<Job> {
        let mut lanes = self.lanes.lock().unwrap_or_else(PoisonError::into_inner);
        let mut estimates = self
            .estimates
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some((job, milliseconds)) = finished {
            estimates[job.case].milliseconds.get_or_insert(milliseconds);
            if let Some(next) = lanes[job.target].jobs.pop() {
                return Some(next);
            }
        }
        let open = lanes.iter_mut().filter(|lane| !lane.jobs.is_empty());
        let lane = open.min_by_key(|lane| {
            Reverse((lane.is_urgent, lane.jobs.len().div_ceil(lane.workers + 1)))
        })?;
        lane.workers += 1;
        if !std::mem::replace(&mut lane.is_sorted, true) {
            let now = Instant::now();
            lane.jobs.sort_by_key(|job| {
                // One that is still running elsewhere is among the longest.
                let Estimate {
                    milliseconds,
                    bytes,
                } = estimates[job.case];
                let wait = job
                    .not_before
                    .and_then(|time| time.checked_duration_since(now));
                (
                    Reverse(wait),
                    milliseconds.unwrap_or(u64::MAX),
                    bytes,
                    Reverse(job.case),
                )
            });
        }
        lane.jobs.pop()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn native_times_order_the_emulated_jobs_and_workers_keep_to_a_target() {
        let job = |case, target| Job {
            case,
            target,
            trial: Trial::First,
            not_before: None,
            least_limit: Default::default(),
        };
        let jobs: Vec<Job> = (0..3)
            .flat_map(|case| (0..3).map(move |target| job(case, target)))
            .collect();
        let estimates = Mutex::new(
            [10, 30, 20]
                .map(|bytes| Estimate {
                    milliseconds: None,
                    bytes,
                })
                .to_vec(),
        );
        let queue = Queue::new(&jobs, &[false, true, true], &estimates);
        let mut last = [None, None];
        let mut turn = |worker: usize| {
            let job = queue.next(last[worker])?;
            last[worker] = Some((job, [900, 5, 7][job.case]));
            Some((job.target, job.case))
        };
        let taken: Vec<_> = [0, 1, 0, 0, 1, 0, 1, 1, 1, 0]
            .into_iter()
            .map_while(&mut turn)
            .collect();
        assert_eq!(
            taken,
            [
                (0, 1),
                (0, 2),
                (0, 0),
                (1, 2),
                (2, 0),
                (1, 0),
                (2, 2),
                (2, 1),
                (1, 1)
            ]
        );
    }
}
