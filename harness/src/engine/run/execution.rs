//! The stage that runs the cases, and turns the executor's events into the run's records.
//!
//! A warm outcome comes from a reused process of a tool. If there is anything to report, the
//! executor replaces it with a cold one, from a new process.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use crate::analysis::judge::stderr::is_repeat;
use crate::base::progress;
use crate::base::system::files::read_start;
use crate::base::system::process::interrupted;
use crate::base::text::saved::Form;
use crate::engine::cases::Case;
use crate::engine::execute::{
    Event, Executor, Expected, Job, REPEATS_WHEN_FLAKY, Repeats, Role, Trial,
};
use crate::engine::history::FlakyCase;
use crate::engine::prepare::{Prepared, Ready, Request};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::model::record::{CaseRecord, Outcome, Rerun, Run, TestResult, Variation};
use crate::project::config::Config;
use crate::store::golden::Goldens;
use crate::store::run::RunFolder;

/// Records without outcomes. A case from `pipelines:` has goldens (expected outputs), which are
/// copied into the run as they are now.
pub fn new_records(
    cases: &[Case<'_>],
    goldens: Option<&Goldens>,
    folder: &RunFolder,
) -> Result<Vec<CaseRecord>> {
    let mut records = Vec::new();
    for case in cases {
        let mut record = CaseRecord {
            id: case.id.clone(),
            file: case.file.clone(),
            is_pipeline: case.is_pipeline(),
            pass: case.pass().map(str::to_owned),
            timeout_seconds: case.timeout.as_secs_f64(),
            ..CaseRecord::default()
        };
        if let Some(goldens) = goldens
            && case.is_pipeline()
        {
            record.goldens = Some(goldens.record(&case.id, &folder.store)?);
        }
        records.push(record);
    }
    Ok(records)
}

/// Runs `cases` on the targets that are ready, and fills in the outcomes, targets and problems of
/// `run`.
pub fn execute(
    request: &Request<'_>,
    prepared: &mut Prepared<'_>,
    cases: &[Case<'_>],
    repeats: Repeats,
    flaky: &HashMap<String, FlakyCase>,
    folder: &RunFolder,
    run: &mut Run,
) -> Result<()> {
    run.targets = std::mem::take(&mut prepared.records);
    run.findings = std::mem::take(&mut prepared.findings);
    run.policy.ops.definitions = std::mem::take(&mut prepared.op_definitions);
    if !prepared.ready.is_empty() {
        progress::report(progress::Run::Started {
            cases: cases.len(),
            targets: prepared.ready.len(),
        });
        let mut executor = Executor::new(
            request.config,
            cases,
            &prepared.ready,
            &prepared.helpers,
            &folder.store,
            request.jobs,
        )?;
        let expected = expectations(run, flaky, &prepared.ready);
        let flaky_cases = expected
            .iter()
            .filter(|case| !case.flaky_on.is_empty())
            .count();
        if flaky_cases > 0 {
            progress::report(progress::Run::FlakyCasesRepeated {
                cases: flaky_cases,
                times: REPEATS_WHEN_FLAKY,
            });
        }
        let mut recorder = Recorder {
            run,
            targets: &prepared.ready,
            warm_results: 0,
            moving_addresses: HashSet::new(),
            withheld: HashMap::new(),
        };
        let ended = executor.run_all(request.cache, repeats, expected, &mut |event| {
            recorder.receive(event)
        });
        progress::report(progress::Run::JobsEnded);
        match ended {
            Ok(()) => recorder.finish(request.config),
            // Only building the library that --shake preloads can fail.
            Err(error) => {
                run.findings
                    .push(Problem::from_error(error, Kind::Dependency, "--shake"))
            }
        }
    }
    if interrupted() {
        run.findings.push(Problem::error(
            Kind::Harness,
            "interrupted",
            "the run was interrupted",
        ));
    }
    Ok(())
}

fn expectations(
    run: &Run,
    flaky: &HashMap<String, FlakyCase>,
    targets: &[Ready<'_>],
) -> Vec<Expected> {
    let flaky_on = |case: &FlakyCase| {
        let has_flaked = |index: &usize| case.targets.contains(&targets[*index].target.name);
        let indexes = Vec::from_iter((0..targets.len()).filter(has_flaked));
        // Chance decides on which target a flake is caught, so any other will do.
        if indexes.is_empty() { vec![0] } else { indexes }
    };
    let known: HashSet<&String> = run.policy.known.iter().map(|known| &known.case).collect();
    let expectation = |case: &CaseRecord| Expected {
        id: case.id.clone(),
        goldens: case
            .goldens
            .iter()
            .flatten()
            .map(|golden| golden.sha256)
            .collect(),
        is_known: known.contains(&case.id),
        flaky_on: flaky.get(&case.id).map(flaky_on).unwrap_or_default(),
    };
    run.cases.iter().map(expectation).collect()
}

struct Recorder<'r, 'a> {
    run: &'r mut Run,
    targets: &'r [Ready<'a>],
    /// How many outcomes came from a warm start, including those that a cold one has since
    /// replaced.
    warm_results: usize,
    /// The targets on which `--shake` cannot hold the addresses still.
    moving_addresses: HashSet<usize>,
    /// By case and target: the first warm repeat that did not agree.
    withheld: HashMap<(usize, usize), Outcome>,
}

impl Recorder<'_, '_> {
    fn receive(&mut self, event: Event) {
        match event {
            Event::Planned { jobs } => progress::report(progress::Run::JobsPlanned { jobs }),
            Event::AddressesMove { target } => {
                self.moving_addresses.insert(target);
                let target = &self.targets[target].target.name;
                progress::report(progress::Run::AddressesMove { target });
            }
            Event::Found(problem) => self.run.findings.push(*problem),
            Event::Finished { job, outcome, role } => self.add_outcome(job, *outcome, role),
        }
    }

    fn add_outcome(&mut self, job: Job, outcome: Outcome, role: Role) {
        let case = &mut self.run.cases[job.case];
        let target = &self.targets[job.target].target.name;
        if role == Role::First && has_run_warm(&outcome) {
            self.warm_results += 1;
        }
        let failure = failure_to_announce(&outcome, role);
        progress::report(progress::Run::JobFinished {
            case: &case.id,
            target,
            failure: failure.as_deref(),
        });
        match role {
            Role::First => {
                case.outcomes.insert(target.clone(), outcome);
            }
            Role::Rerun => self.add_rerun(job, outcome),
            Role::Withheld => {
                self.withheld
                    .entry((job.case, job.target))
                    .or_insert(outcome);
            }
            Role::RerunWithWithheld => {
                if let Some(withheld) = self.withheld.remove(&(job.case, job.target)) {
                    self.add_rerun(job, withheld);
                }
                self.add_rerun(job, outcome);
            }
        }
    }

    fn add_rerun(&mut self, job: Job, outcome: Outcome) {
        let case = &mut self.run.cases[job.case];
        let target = &self.targets[job.target].target.name;
        let mut rerun = rerun_of(case.outcomes.get(target), job.trial, outcome);
        rerun.has_moving_addresses = rerun.is_shaken && self.moving_addresses.contains(&job.target);
        case.reruns.entry(target.clone()).or_default().push(rerun);
    }

    /// Jobs end in any order, and the record must not show which.
    fn finish(self, config: &Config) {
        let Run { cases, targets, .. } = self.run;
        let mut still_warm = 0;
        let mut reused = 0;
        for case in cases {
            case.outcomes.sort_by_cached_key(|name, _| {
                targets.iter().position(|target| target.name == *name)
            });
            for reruns in case.reruns.values_mut() {
                reruns.sort_by_key(|rerun| rerun.variation);
            }
            if has_failed_or_missed_its_golden(case) {
                // The file's encoding or line endings may be the reason.
                case.saved_as = Form::of(&read_start(&config.root.join(&case.file)));
            }
            for outcome in case.outcomes.values() {
                still_warm += usize::from(has_run_warm(outcome));
                reused += usize::from(outcome.is_reused);
            }
        }
        if reused > 0 {
            progress::report(progress::Run::Reused { results: reused });
        }
        if still_warm < self.warm_results {
            progress::report(progress::Run::WarmResultsChecked {
                checked: self.warm_results - still_warm,
                warm: self.warm_results,
            });
        }
    }
}

fn has_run_warm(outcome: &Outcome) -> bool {
    !outcome.warm.is_empty() && !outcome.is_reused
}

/// The failure to show at once, if it is final. A warm one is yet to be confirmed. And if a pass
/// rejects an input, that is no failure when every target does so alike.
fn failure_to_announce(outcome: &Outcome, role: Role) -> Option<String> {
    let is_final = role == Role::First && outcome.warm.is_empty() && outcome.rejection.is_none();
    let has_failed = outcome.result.is_failure() || outcome.result == TestResult::Error;
    (is_final && has_failed).then(|| outcome.result.to_string())
}

fn rerun_of(first: Option<&Outcome>, trial: Trial, outcome: Outcome) -> Rerun {
    let variation = match trial {
        Trial::Shaken(variation) => Some(variation),
        Trial::MovedHeap | Trial::Shifted(_) | Trial::Layout(_) => Some(Variation::HeapLayout),
        Trial::First | Trial::Reused | Trial::Cold { .. } | Trial::Again | Trial::WarmAgain => None,
    };
    let is_shaken = matches!(trial, Trial::Shaken(_));
    let differs = first.is_some_and(|first| {
        // The standard error of a shaken run is not looked at.
        if is_shaken {
            !first.agrees_with(&outcome)
        } else {
            !is_repeat(first, &outcome)
        }
    });
    Rerun {
        variation,
        is_shaken,
        has_moving_addresses: false,
        differently: differs.then(|| Box::new(outcome)),
    }
}

fn has_failed_or_missed_its_golden(case: &CaseRecord) -> bool {
    let goldens = case.goldens.as_deref().unwrap_or_default();
    case.outcomes.values().any(|outcome| {
        let matches_a_golden = goldens
            .iter()
            .any(|golden| Some(golden.sha256) == outcome.sha256);
        outcome.result.is_failure() || (!goldens.is_empty() && !matches_a_golden)
    })
}
