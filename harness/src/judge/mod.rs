//! Turns a recorded run into findings and a verdict. Pure: the run and its outputs are all it sees.

mod difference;
mod golden;

use std::collections::HashSet;

use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;

use crate::config::{DEFAULT_NAMES, Policy};
use crate::diagnose::failure;
use crate::finding::{Finding, Kind, RunFinding, Severity, Status};
use crate::record::{Blobs, CaseRecord, Digest, Run, TargetRecord, TestResult};
use crate::text::{command_line, count, list};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Fail,
    Incomplete,
}

/// The judged run. Serialised, it is the `--json` document.
#[derive(Serialize)]
pub struct Report {
    pub schema: u32,
    pub verdict: Verdict,
    pub partial: bool,
    pub findings: Vec<RunFinding>,
    pub summary: Summary,
    pub targets: Vec<TargetRecord>,
    pub cases: Vec<CaseReport>,
}

/// Each case is counted once, under the first of these that fits it.
#[derive(Default, Serialize)]
pub struct Summary {
    pub undecided: usize,
    pub failing: usize,
    pub known: usize,
    pub allowed: usize,
    /// Unsupported on every target.
    pub skipped: usize,
    pub passing: usize,
}

#[derive(Serialize)]
pub struct CaseReport {
    pub id: String,
    pub file: String,
    pub targets: IndexMap<String, TargetReport>,
    pub findings: Vec<Finding>,
}

#[derive(Serialize)]
pub struct TargetReport {
    pub result: TestResult,
    pub sha256: Option<Digest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped_by: Option<String>,
    /// Not in the JSON, which is the same however fast the run was.
    #[serde(skip)]
    pub milliseconds: u64,
}

impl CaseReport {
    pub fn is_undecided(&self) -> bool {
        self.targets.values().any(|target| target.result.is_undecided())
    }

    pub fn has(&self, status: Status) -> bool {
        self.findings.iter().any(|finding| finding.status == status)
    }
}

impl Report {
    /// The report of a run that could not begin.
    pub fn of_error(finding: RunFinding) -> Self {
        Self::new(false, vec![finding], Vec::new(), Vec::new())
    }

    fn new(partial: bool, findings: Vec<RunFinding>, targets: Vec<TargetRecord>, cases: Vec<CaseReport>) -> Self {
        let mut summary = Summary::default();
        for case in &cases {
            *match () {
                () if case.is_undecided() => &mut summary.undecided,
                () if case.has(Status::Failing) => &mut summary.failing,
                () if case.has(Status::Known) => &mut summary.known,
                () if case.has(Status::Allowed) => &mut summary.allowed,
                () if case.targets.values().all(|target| target.result == TestResult::Unsupported) => {
                    &mut summary.skipped
                }
                () => &mut summary.passing,
            } += 1;
        }
        let stopped = findings.iter().any(|finding| finding.severity == Severity::Error);
        let verdict = match () {
            () if stopped || summary.undecided > 0 => Verdict::Incomplete,
            () if summary.failing > 0 => Verdict::Fail,
            () => Verdict::Pass,
        };
        Self { schema: 1, verdict, partial, findings, summary, targets, cases }
    }
}

pub fn judge(run: &Run, blobs: &dyn Blobs) -> Result<Report> {
    let cases = run.cases.iter().map(|case| judge_case(run, case, blobs)).collect::<Result<Vec<_>>>()?;
    let mut findings: Vec<RunFinding> = Vec::new();
    for finding in run.findings.iter().cloned().chain(untested(run, &cases)).chain(outlived(run, &cases)) {
        let same = |other: &&mut RunFinding| {
            (&other.message, &other.output, &other.fix) == (&finding.message, &finding.output, &finding.fix)
        };
        match findings.iter_mut().find(same) {
            Some(other) => other.targets.extend(finding.targets),
            None => findings.push(finding),
        }
    }
    Ok(Report::new(run.partial, findings, run.targets.clone(), cases))
}

fn judge_case(run: &Run, case: &CaseRecord, blobs: &dyn Blobs) -> Result<CaseReport> {
    let mut findings = failures(case, blobs)?;
    findings.extend(difference::findings(case, blobs)?);
    findings.iter_mut().for_each(|finding| apply_policy(&run.policy, &case.id, finding));
    let disputed = findings.iter().any(|finding| finding.status == Status::Failing);
    findings.extend(golden::finding(case, disputed, blobs)?);
    for finding in &mut findings {
        finding.targets.sort_by_key(|target| case.outcomes.get_index_of(target));
        finding.reproduce = reproduce(run, case, finding);
    }

    let outcome_on = |target: &TargetRecord| {
        let outcome = case.outcomes.get(&target.name);
        let report = TargetReport {
            result: outcome.map_or(TestResult::NotRun, |outcome| outcome.result),
            sha256: outcome.and_then(|outcome| outcome.sha256),
            skipped_by: outcome.and_then(|outcome| outcome.skipped_by.clone()),
            milliseconds: outcome.map_or(0, |outcome| outcome.milliseconds),
        };
        (target.name.clone(), report)
    };
    Ok(CaseReport {
        id: case.id.clone(),
        file: case.file.clone(),
        targets: run.targets.iter().map(outcome_on).collect(),
        findings,
    })
}

/// One finding for each distinct way in which the case failed or could not be tested.
fn failures(case: &CaseRecord, blobs: &dyn Blobs) -> Result<Vec<Finding>> {
    let mut findings: Vec<Finding> = Vec::new();
    for (target, outcome) in &case.outcomes {
        let finding = match (&outcome.obstacle, &outcome.observation) {
            (Some(obstacle), _) => Finding::new(obstacle.kind, Vec::new(), &obstacle.message),
            (None, Some(observed)) if outcome.result.is_failure() => {
                failure::explain(case, outcome.result, observed, blobs)?
            }
            _ => continue,
        };
        let same = |other: &Finding| {
            (other.kind, &other.message, &other.location) == (finding.kind, &finding.message, &finding.location)
        };
        let index = findings.iter().position(same).unwrap_or(findings.len());
        findings.extend((index == findings.len()).then_some(finding));
        findings[index].targets.push(target.clone());
    }

    let fine =
        case.outcomes.iter().filter(|(_, outcome)| matches!(outcome.result, TestResult::Pass | TestResult::Xfail));
    let fine: Vec<&String> = fine.map(|(target, _)| target).collect();
    for finding in findings.iter_mut().filter(|finding| finding.kind.can_be_accepted()) {
        if !fine.is_empty() {
            finding.message += &format!(" (not on {})", list(&fine));
        } else if finding.targets.len() > 1 && finding.targets.len() == case.outcomes.len() {
            finding.message += " (on every target, so the architecture is not the cause)";
        }
    }
    Ok(findings)
}

fn apply_policy(policy: &Policy, id: &str, finding: &mut Finding) {
    if !finding.kind.can_be_accepted() {
        return;
    }
    if let Some(known) = policy.known.iter().find(|known| known.case == id && known.kind == finding.kind) {
        finding.status = Status::Known;
        finding.reason = Some(known.reason.clone());
    } else if policy.allow.contains(&finding.kind) {
        finding.status = Status::Allowed;
    }
}

fn reproduce(run: &Run, case: &CaseRecord, finding: &Finding) -> String {
    let mut words = vec!["samebits", "run"];
    if !DEFAULT_NAMES.contains(&run.config.as_str()) {
        words.extend(["-c", &run.config]);
    }
    words.push(&case.id);
    let firsts = finding.groups.iter().filter_map(|group| group.first());
    for target in firsts.chain(finding.targets.first().filter(|_| finding.groups.is_empty())) {
        words.extend(["--target", target]);
    }
    command_line(words)
}

/// Passing has to mean that something was tested.
fn untested(run: &Run, cases: &[CaseReport]) -> Vec<RunFinding> {
    if cases.iter().any(|case| case.is_undecided() || case.has(Status::Failing)) {
        return Vec::new();
    }
    let ran_a_tool = |target: &TargetRecord| {
        run.cases.iter().filter_map(|case| case.outcomes.get(&target.name)).any(|outcome| !outcome.steps().is_empty())
    };
    let idle: Vec<String> =
        run.targets.iter().filter(|target| !ran_a_tool(target)).map(|target| target.name.clone()).collect();
    let mut findings = Vec::new();
    if !idle.is_empty() || run.targets.is_empty() {
        // A narrowed run may well hold only tests that are meant for other targets.
        let severity = if run.partial && idle.len() < run.targets.len() { Severity::Warning } else { Severity::Error };
        let finding = RunFinding::error(Kind::Configuration, "untested", "no case ran a tool under test")
            .with_fix("check the tests' REQUIRES and UNSUPPORTED lines, and that they call the names under `tools:`");
        findings.push(RunFinding { targets: idle, severity, ..finding });
    }
    let is_toolless = |case: &&CaseRecord| {
        !case.groups().is_empty() && case.outcomes.values().all(|outcome| outcome.steps().is_empty())
    };
    let toolless: Vec<String> = run.cases.iter().filter(is_toolless).map(|case| case.id.clone()).collect();
    if !toolless.is_empty() && findings.is_empty() {
        let message = format!("{} ran no tool under test, and so compared nothing", count(toolless.len(), "test"));
        let finding = RunFinding::error(Kind::Configuration, "not-compared", message).with_output(toolless);
        findings.push(RunFinding { severity: Severity::Note, ..finding });
    }
    findings
}

/// Entries under `known:` that no longer excuse anything.
fn outlived(run: &Run, cases: &[CaseReport]) -> Vec<RunFinding> {
    let mut seen = HashSet::new();
    let mut findings = Vec::new();
    for known in run.policy.known.iter().filter(|known| !run.partial && seen.insert((&known.case, known.kind))) {
        let message = match cases.iter().find(|case| case.id == known.case) {
            Some(case) if case.is_undecided() || case.findings.iter().any(|finding| finding.kind == known.kind) => {
                continue;
            }
            Some(_) => format!("the known `{}` finding in {} has gone away", known.kind, known.case),
            None => format!("`known:` lists {}, and there is no such case", known.case),
        };
        let finding =
            RunFinding::error(Kind::Configuration, &known.case, message).with_fix("remove its entry from `known:`");
        findings.push(RunFinding { severity: Severity::Warning, ..finding });
    }
    findings
}
