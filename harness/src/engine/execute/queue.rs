//! The order in which worker threads take a round's jobs. A job is one run of one case on one
//! target, and a round is a batch of jobs that all end before the next batch is chosen.
//!
//! The longest go first, so that none is left to run alone at the end. A worker keeps to one target
//! while it can, because each further worker on a target needs another warm server (a reused
//! process of the tool), in which QEMU has to translate the same code again. And cases with a
//! seldom used tool run together, or its server would be evicted between them.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::job::{Job, Trial};

/// What is known of how long a case takes.
#[derive(Clone, Copy)]
pub struct Estimate {
    /// On whichever target ran it first.
    milliseconds: Option<u64>,
    /// The size of its file, which decides until there is a time.
    bytes: u64,
    /// How many cases use the least used of its tools.
    tool_uses: usize,
}

impl Estimate {
    pub fn new(file: &Path, tool_uses: usize) -> Self {
        Self {
            tool_uses,
            milliseconds: None,
            bytes: file.metadata().map_or(0, |file| file.len()),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Finished {
    pub job: Job,
    pub milliseconds: u64,
}

/// The jobs of one target.
struct Lane {
    /// Taken from the end. They are sorted when the first worker joins.
    jobs: Vec<Job>,
    /// How many workers have joined it.
    workers: usize,
    /// A free worker joins such a lane before any other.
    has_priority: bool,
    is_grouped_by_tool: bool,
}

pub struct Queue<'a> {
    /// For each target.
    lanes: Mutex<Vec<Lane>>,
    /// For each target, the index of the lane that has its jobs.
    lane_of: Vec<usize>,
    /// For each case. They last from round to round.
    estimates: &'a Mutex<Vec<Estimate>>,
}

impl<'a> Queue<'a> {
    /// `emulated` says of each target whether it runs under QEMU.
    pub fn new(jobs: &[Job], emulated: &[bool], estimates: &'a Mutex<Vec<Estimate>>) -> Self {
        // Native runs are quick. In the first round they go first, to tell how long each case is.
        // Later they go last, to fill the gaps.
        let is_first_round = jobs.iter().all(|job| job.trial == Trial::First);
        let mut lanes = Vec::new();
        for &is_emulated in emulated {
            lanes.push(Lane {
                jobs: Vec::new(),
                workers: 0,
                is_grouped_by_tool: is_first_round && is_emulated,
                has_priority: if is_first_round {
                    !is_emulated
                } else {
                    is_emulated
                },
            });
        }
        // Cold jobs gain nothing from keeping to a target, so the longest of all go first.
        let mut lane_of = Vec::from_iter(0..emulated.len());
        if !is_first_round && let Some(first) = emulated.iter().position(|is_emulated| *is_emulated)
        {
            for target in (0..emulated.len()).filter(|&target| emulated[target]) {
                lane_of[target] = first;
            }
        }
        for job in jobs {
            lanes[lane_of[job.target]].jobs.push(*job);
        }
        Self {
            lane_of,
            lanes: Mutex::new(lanes),
            estimates,
        }
    }

    /// The next job for a worker that has just `finished` one. `now` is counted from the run's
    /// start.
    pub fn next(&self, finished: Option<Finished>, now: Duration) -> Option<Job> {
        let mut lanes = lock(&self.lanes);
        let mut estimates = lock(self.estimates);
        if let Some(Finished { job, milliseconds }) = finished {
            estimates[job.case].milliseconds.get_or_insert(milliseconds);
            let own = &mut lanes[self.lane_of[job.target]];
            if !own.jobs.is_empty() && own.wait(now).is_zero() {
                return own.jobs.pop();
            }
            own.workers -= 1;
        }
        // Of equal lanes, `min_by_key` picks the first.
        let lane = lanes
            .iter_mut()
            .filter(|lane| !lane.jobs.is_empty())
            .min_by_key(|lane| {
                let need = (lane.has_priority, lane.share_of_a_new_worker());
                (lane.wait(now), Reverse(need))
            })?;
        // Sort as late as possible, when the most cases have been timed.
        if lane.workers == 0 {
            lane.sort(&estimates, now);
        }
        lane.workers += 1;
        lane.jobs.pop()
    }
}

impl Lane {
    /// How long a worker would have to sleep before it could start a job here.
    fn wait(&self, now: Duration) -> Duration {
        let wait_of = |job: &Job| job.not_before.unwrap_or_default().saturating_sub(now);
        let wait = if self.workers == 0 {
            self.jobs.iter().map(wait_of).min()
        } else {
            self.jobs.last().map(wait_of)
        };
        wait.unwrap_or_default()
    }

    fn share_of_a_new_worker(&self) -> usize {
        self.jobs.len().div_ceil(self.workers + 1)
    }

    /// Jobs that need not wait are taken first, and of those the longest.
    fn sort(&mut self, estimates: &[Estimate], now: Duration) {
        self.jobs.sort_by_key(|job| {
            let estimate = estimates[job.case];
            let wait = job.not_before.and_then(|time| time.checked_sub(now));
            // A case that is still running elsewhere is among the longest.
            let milliseconds = estimate.milliseconds.unwrap_or(u64::MAX);
            let group = if self.is_grouped_by_tool {
                estimate.tool_uses
            } else {
                0
            };
            (
                Reverse(wait),
                Reverse(group),
                milliseconds,
                estimate.bytes,
                Reverse(job.case),
            )
        });
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For three cases, of which the second has the largest file and the first the smallest.
    fn estimates() -> Mutex<Vec<Estimate>> {
        let estimate = |bytes| Estimate {
            milliseconds: None,
            bytes,
            tool_uses: 3,
        };
        Mutex::new([10, 30, 20].map(estimate).to_vec())
    }

    #[test]
    fn native_times_order_the_emulated_jobs_and_workers_keep_to_a_target() {
        let jobs: Vec<Job> = (0..3)
            .flat_map(|case| (0..3).map(move |target| Job::new(case, target, Trial::First)))
            .collect();
        let estimates = estimates();
        let queue = Queue::new(&jobs, &[false, true, true], &estimates);
        let mut finished = [None, None];
        for (worker, target_and_case) in [
            (0, Some((0, 1))),
            (1, Some((0, 2))),
            (0, Some((0, 0))),
            (0, Some((1, 2))),
            (1, Some((2, 0))),
            (0, Some((1, 0))),
            (1, Some((2, 2))),
            (1, Some((2, 1))),
            (1, Some((1, 1))),
            (0, None),
        ] {
            let job = queue.next(finished[worker], Duration::ZERO);
            assert_eq!(job.map(|job| (job.target, job.case)), target_and_case);
            finished[worker] = job.map(|job| Finished {
                job,
                milliseconds: [900, 5, 7][job.case],
            });
        }
    }

    #[test]
    fn a_seldom_used_tool_goes_first_where_it_may_start_warm() {
        for (is_emulated, expected) in [(true, [0, 1, 2]), (false, [1, 2, 0])] {
            let jobs = [0, 1, 2].map(|case| Job::new(case, 0, Trial::First));
            let estimates = estimates();
            lock(&estimates)[0].tool_uses = 1;
            let queue = Queue::new(&jobs, &[is_emulated], &estimates);
            let taken = std::iter::from_fn(|| queue.next(None, Duration::ZERO));
            assert_eq!(taken.map(|job| job.case).collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn the_longest_cold_jobs_go_first_on_whichever_target() {
        let cold = Trial::Cold { is_repeat: false };
        let jobs =
            [(0, 0), (1, 1), (2, 0), (0, 1)].map(|(case, target)| Job::new(case, target, cold));
        let estimates = estimates();
        let queue = Queue::new(&jobs, &[true, true], &estimates);
        let taken = std::iter::from_fn(|| queue.next(None, Duration::ZERO));
        assert_eq!(taken.map(|job| job.case).collect::<Vec<_>>(), [1, 2, 0, 0]);
    }

    #[test]
    fn a_worker_changes_its_target_rather_than_wait() {
        let jobs = [(0, 1, 0), (1, 1, 9), (2, 0, 0)].map(|(case, target, second)| Job {
            not_before: Some(Duration::from_secs(second)),
            ..Job::new(case, target, Trial::Again)
        });
        let estimates = estimates();
        let queue = Queue::new(&jobs, &[false, true], &estimates);
        let now = Duration::from_secs(5);
        let after = |job: &Job| {
            let (job, milliseconds) = (*job, 1);
            queue.next(Some(Finished { job, milliseconds }), now)
        };
        let taken = std::iter::successors(queue.next(None, now), after);
        assert_eq!(taken.map(|job| job.case).collect::<Vec<_>>(), [0, 2, 1]);
    }

    #[test]
    fn jobs_that_have_to_wait_go_last() {
        let jobs = [(0, 4), (1, 7), (2, 6)].map(|(case, second)| Job {
            not_before: Some(Duration::from_secs(second)),
            ..Job::new(case, 0, Trial::Again)
        });
        let estimates = estimates();
        let queue = Queue::new(&jobs, &[false], &estimates);
        let taken = std::iter::from_fn(|| queue.next(None, Duration::from_secs(5)));
        assert_eq!(taken.map(|job| job.case).collect::<Vec<_>>(), [0, 2, 1]);
    }
}
