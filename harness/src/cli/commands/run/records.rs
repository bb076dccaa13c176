//! Turns the events of execution into the cases' records.

use std::collections::HashSet;

use anyhow::Result;

use crate::base::progress;
use crate::base::system::files::read_start;

use crate::base::text::saved::Form;
use crate::engine::cases::Case;
use crate::engine::execute::{Event, Executor, Expected, Repeats, Role, Trial};
use crate::engine::prepare::Prepared;
use crate::model::problem::Problem;
use crate::model::record::{CaseRecord, Outcome, Rerun, Variation};

use crate::project::config::Config;
use crate::store::cache::Cache;
use crate::store::golden::Goldens;
use crate::store::objects::Store;

pub fn new_record(case: &Case<'_>, goldens: Option<&Goldens>, store: &Store) -> Result<CaseRecord> {
    Ok(CaseRecord {
        id: case.id.clone(),
        file: case.file.clone(),
        is_pipeline: case.is_pipeline(),
        pass: case.pass().map(str::to_owned),
        timeout_seconds: case.timeout.as_secs_f64(),

        goldens: goldens
            .filter(|_| case.is_pipeline())
            .map(|goldens| goldens.record(&case.id, store))
            .transpose()?,
        ..CaseRecord::default()
    })
}

/// Fills in `records`, and returns what it found of the run as a whole.
pub fn execute(
    mut executor: Executor<'_>,
    config: &Config,
    cache: &Cache,
    repeats: Repeats,
    prepared: &Prepared<'_>,
    records: &mut [CaseRecord],
) -> Result<Vec<Problem>> {
    let known: HashSet<&String> = config
        .policy
        .known
        .iter()
        .map(|known| &known.case)
        .collect();
    let expected = records.iter().map(|record| Expected {
        id: record.id.clone(),
        goldens: record
            .goldens
            .iter()
            .flatten()
            .map(|golden| golden.sha256)
            .collect(),
        is_known: known.contains(&record.id),
    });
    let (mut findings, mut warm) = (Vec::new(), 0);
    executor.run_all(
        cache,
        repeats,
        expected.collect(),
        &mut |event| match event {
            Event::Planned { jobs } => progress::report(progress::Run::JobsPlanned { jobs }),
            Event::Found(finding) => findings.push(*finding),
            Event::Finished { job, outcome, role } => {
                let (record, target) = (
                    &mut records[job.case],
                    &prepared.ready[job.target].target.name,
                );
                warm += usize::from(!outcome.warm.is_empty());
                let is_news =
                    role == Role::First && outcome.warm.is_empty() && outcome.rejection.is_none();
                let has_failed = outcome.result.is_failure()
                    || outcome.result == crate::model::record::TestResult::Error;
                let failure = (is_news && has_failed).then(|| outcome.result.to_string());
                progress::report(progress::Run::JobFinished {
                    case: &record.id,
                    target,
                    failure: failure.as_deref(),
                });
                match role {
                    Role::First => drop(record.outcomes.insert(target.clone(), *outcome)),
                    Role::Rerun => add_rerun(record, target, job.trial, outcome),
                }
            }
        },
    )?;
    progress::report(progress::Run::JobsEnded);
    let position = |name: &String| {
        prepared
            .records
            .iter()
            .position(|target| target.name == *name)
    };
    for record in &mut *records {
        record
            .outcomes
            .sort_by_cached_key(|target, _| position(target));
        record
            .reruns
            .values_mut()
            .for_each(|reruns| reruns.sort_by_key(|rerun| rerun.variation));
        record.saved_as = saved_as(config, record);
    }
    let outcomes = records.iter().flat_map(|record| record.outcomes.values());
    let checked = warm - outcomes.filter(|outcome| !outcome.warm.is_empty()).count();
    if checked > 0 {
        progress::report(progress::Run::WarmResultsChecked { checked, warm });
    }
    Ok(findings)
}

fn add_rerun(record: &mut CaseRecord, target: &str, trial: Trial, outcome: Box<Outcome>) {
    let variation = match trial {
        Trial::Shaken(variation) => Some(variation),
        Trial::MovedHeap | Trial::Shifted(_) | Trial::Layout(_) => Some(Variation::HeapLayout),
        Trial::First | Trial::Cold { .. } | Trial::Again | Trial::Traced => None,
    };
    let differently = record
        .outcomes
        .get(target)
        .is_some_and(|first| first.sha256 != outcome.sha256)
        .then_some(outcome);
    let rerun = Rerun {
        variation,
        is_shaken: matches!(trial, Trial::Shaken(_)),
        differently,
    };
    record
        .reruns
        .entry(target.to_owned())
        .or_default()
        .push(rerun);
}

/// How its file was saved, if that may be why it failed or strayed from its golden.
fn saved_as(config: &Config, record: &CaseRecord) -> Option<Form> {
    let strays = |outcome: &Outcome| {
        let goldens = record.goldens.as_deref().unwrap_or_default();
        !goldens.is_empty()
            && goldens
                .iter()
                .all(|golden| Some(golden.sha256) != outcome.sha256)
    };
    record
        .outcomes
        .values()
        .any(|outcome| outcome.result.is_failure() || strays(outcome))
        .then_some(())?;
    Form::of(&read_start(&config.root.join(&record.file)))
}
