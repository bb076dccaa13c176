//! Findings about the run that come from watching its steps: the host's programs that tools
//! started, what could not be seen, and standard error that varies. None of them fails the run.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::problem::Severity;
use crate::model::record::{Outcome, Run, Side};
use crate::model::report::CaseReport;
use crate::model::run_finding::{RunDetail, RunFinding};

pub fn findings(run: &Run, cases: &[CaseReport]) -> Vec<RunFinding> {
    let mut findings = host_programs(run);
    findings.extend(unseen(run));
    findings.extend(varying_stderr(cases));
    findings
}

fn outcomes(run: &Run) -> impl Iterator<Item = (&String, &Outcome)> {
    run.cases.iter().flat_map(|case| &case.outcomes)
}

fn in_order_of_run(run: &Run, targets: &BTreeSet<&String>) -> Vec<String> {
    let names = run.targets.iter().map(|target| &target.name);
    names
        .filter(|name| targets.contains(name))
        .cloned()
        .collect()
}

#[derive(Default)]
struct Starters<'r> {
    tools: BTreeSet<&'r String>,
    targets: BTreeSet<&'r String>,
}

fn host_programs(run: &Run) -> Vec<RunFinding> {
    let mut by_name: BTreeMap<&String, Starters<'_>> = BTreeMap::new();
    for (target, outcome) in outcomes(run) {
        for step in outcome.steps() {
            let started = step.activity.iter().flat_map(|activity| &activity.started);
            for program in started.filter(|program| program.side == Side::Host) {
                let starters = by_name.entry(&program.name).or_default();
                starters.tools.insert(&step.tool);
                starters.targets.insert(target);
            }
        }
    }
    let finding = |(program, starters): (&String, Starters<'_>)| {
        let detail = RunDetail::HostProgramStarted {
            program: program.clone(),
            tools: starters.tools.into_iter().cloned().collect(),
        };
        RunFinding {
            targets: in_order_of_run(run, &starters.targets),
            ..RunFinding::new(detail, Severity::Note)
        }
    };
    by_name.into_iter().map(finding).collect()
}

fn unseen(run: &Run) -> Option<RunFinding> {
    let mut gaps = BTreeSet::new();
    let mut targets = BTreeSet::new();
    for (target, outcome) in outcomes(run) {
        for gap in &outcome.unseen {
            gaps.insert(gap);
            targets.insert(target);
        }
    }
    if gaps.is_empty() {
        return None;
    }
    let detail = RunDetail::NotObserved(gaps.into_iter().cloned().collect());
    Some(RunFinding {
        targets: in_order_of_run(run, &targets),
        ..RunFinding::new(detail, Severity::Warning)
    })
}

fn varying_stderr(cases: &[CaseReport]) -> Option<RunFinding> {
    let varying = cases.iter().filter(|case| case.has_varying_stderr);
    let ids: Vec<String> = varying.map(|case| case.id.clone()).collect();
    if ids.is_empty() {
        return None;
    }
    Some(RunFinding {
        output: ids,
        ..RunFinding::new(RunDetail::StderrVaries, Severity::Warning)
    })
}
