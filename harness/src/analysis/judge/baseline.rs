//! Compares a report with an earlier one, the base, to tell new findings from existing and fixed
//! ones.
//!
//! When in doubt a finding is new, because an existing one may be allowed to pass.
//!
//! A case is one test, or one command on one input. It runs on each target, a build of the compiler
//! under test. A `Finding` is about one case, and a `RunFinding` about the whole run.

use std::collections::{HashMap, HashSet};

use super::mismatch::differing_lines;
use super::same_failure::is_same_crash_as_before;
use crate::analysis::causes::Occurrence;
use crate::model::finding::{Finding, Place, Site};
use crate::model::kind::Kind;
use crate::model::problem::Severity;
use crate::model::record::TestResult;
use crate::model::report::{CaseReport, Report, Verdict};
use crate::model::run_finding::RunFinding;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Age {
    New,
    Existing,
    Fixed,
}

pub struct Baseline<'a> {
    base: &'a Report,
    cases: HashMap<&'a str, &'a CaseReport>,
    /// The findings that are known to come and go, by case and kind, whether or not the base has them.
    flaky: HashSet<(&'a str, Kind)>,
}

impl<'a> Baseline<'a> {
    pub fn new(base: &'a Report) -> Self {
        Self {
            base,
            cases: cases_by_id(base),
            flaky: HashSet::new(),
        }
    }

    pub fn with_flaky(self, flaky: HashSet<(&'a str, Kind)>) -> Self {
        Self { flaky, ..self }
    }

    fn is_flaky(&self, case: &CaseReport, finding: &Finding) -> bool {
        self.flaky.contains(&(case.id.as_str(), finding.kind()))
    }

    pub fn age(&self, case: &CaseReport, finding: &Finding) -> Age {
        if self.is_flaky(case, finding) {
            return Age::Existing;
        }
        let Some(&old_case) = self.cases.get(case.id.as_str()) else {
            return Age::New;
        };
        let mut old_findings = old_case.findings.iter();
        let existed = has_every_site(old_case, finding)
            && (finding.consists_of_sites()
                || old_findings.any(|old| is_no_worse((case, finding), (old_case, old))));
        if existed { Age::Existing } else { Age::New }
    }

    pub fn age_of_run_finding(&self, finding: &RunFinding) -> Age {
        // Severities order gravest first, so the old one must be at least as grave.
        let existed = self.base.findings.iter().any(|old| {
            (old.kind(), old.name()) == (finding.kind(), finding.name())
                && old.severity <= finding.severity
                && finding
                    .targets
                    .iter()
                    .all(|target| old.targets.contains(target))
        });
        if existed { Age::Existing } else { Age::New }
    }

    /// The base's failing findings that `now` proves to be gone.
    pub fn fixed(&self, now: &Report) -> Vec<Occurrence<'a>> {
        let cases_now = cases_by_id(now);
        let mut fixed = Vec::new();
        for (old_case, old) in self.base.case_findings() {
            if old.is_failing()
                && !self.is_flaky(old_case, old)
                && let Some(case) = cases_now.get(old_case.id.as_str())
                && self.is_fixed_in(case, old)
            {
                fixed.push((old_case, old));
            }
        }
        fixed
    }

    /// Every target of `old` must have run the case again, with no finding that could hide it.
    fn is_fixed_in(&self, case: &CaseReport, old: &Finding) -> bool {
        let could_have_shown_it = |target: &String| {
            let Some(on_target) = case.targets.get(target) else {
                return false;
            };
            // XFAIL hides a failure, but not a difference.
            let is_hidden_by_xfail = on_target.result == TestResult::Xfail && !old.is_difference();
            on_target.sha256.is_some() && !on_target.result.is_undecided() && !is_hidden_by_xfail
        };
        let could_hide_it = |finding: &Finding| {
            finding.kind() == old.kind()
                || finding.sites.iter().any(|site| site.kind == old.kind())
                || (finding.is_failing() && self.age(case, finding) == Age::New)
        };
        let mut aspects = old.sites.iter().map(|site| site.aspect);
        !aspects.any(|aspect| old.consists_of_sites() && case.unrecorded.contains(&aspect))
            && old.involved_targets().all(could_have_shown_it)
            && !case.findings.iter().any(could_hide_it)
    }

    pub fn fixed_run_findings(&self, now: &Report) -> Vec<&'a RunFinding> {
        // Only a complete run can show that something is no longer missing.
        if now.verdict == Verdict::Incomplete {
            return Vec::new();
        }
        let is_gone = |old: &RunFinding| {
            now.findings
                .iter()
                .all(|finding| finding.name() != old.name())
        };
        self.base
            .findings
            .iter()
            .filter(|old| old.severity != Severity::Note && is_gone(old))
            .collect()
    }
}

fn cases_by_id(report: &Report) -> HashMap<&str, &CaseReport> {
    report
        .cases
        .iter()
        .map(|case| (case.id.as_str(), case))
        .collect()
}

/// A site on one target.
#[derive(PartialEq, Eq, Hash)]
struct SiteKey<'a> {
    kind: Kind,
    place: Option<&'a Place>,
    evidence: u64,
    /// `None` for an instability, as chance decides on which targets that is caught.
    target: Option<&'a String>,
}

fn keys_of(site: &Site) -> Vec<SiteKey<'_>> {
    let key = |target| SiteKey {
        kind: site.kind,
        place: site.lasting_place(),
        evidence: site.evidence,
        target,
    };
    if site.kind == Kind::Unstable {
        return vec![key(None)];
    }
    site.targets.iter().map(Some).map(key).collect()
}

/// Whether the base had each site of `new`, or did not record what shows it.
fn has_every_site(old_case: &CaseReport, new: &Finding) -> bool {
    // One command may be on several lines, so the sites are counted.
    let mut unused: HashMap<SiteKey<'_>, usize> = HashMap::new();
    // Statuses order gravest first.
    for old in old_case
        .findings
        .iter()
        .filter(|old| old.status() <= new.status())
    {
        for key in old.sites.iter().flat_map(keys_of) {
            *unused.entry(key).or_default() += 1;
        }
    }
    new.sites.iter().all(|site| {
        old_case.unrecorded.contains(&site.aspect)
            || keys_of(site).iter().all(|key| match unused.get_mut(key) {
                Some(count @ 1..) => {
                    *count -= 1;
                    true
                }
                _ => false,
            })
    })
}

/// Whether `new`, a failure or a mismatch with a golden, says nothing that `old` did not.
fn is_no_worse((case, new): Occurrence<'_>, (old_case, old): Occurrence<'_>) -> bool {
    // Statuses order gravest first.
    let is_less_accepted = old.status() > new.status();
    if old.kind() != new.kind() || old.place != new.place || is_less_accepted {
        return false;
    }
    if !new
        .targets
        .iter()
        .all(|target| old.targets.contains(target))
    {
        return false;
    }
    match new.kind() {
        Kind::Check => first_output_line(old) == first_output_line(new) && !has_moved_up(old, new),
        // A signature is what findings with one cause have in common.
        Kind::Diagnostic => {
            old.signature() == new.signature()
                && old.complaint() == new.complaint()
                && !has_moved_up(old, new)
        }
        Kind::Crash => is_same_crash_as_before(old, new),
        Kind::Timeout => true,
        // The excerpt does not show all that differs, so only equal outputs prove that it is the
        // same.
        _ if new.excerpts().iter().any(|excerpt| excerpt.omitted > 0) => {
            let hash = |case: &CaseReport, target: &String| case.targets.get(target)?.sha256;
            new.involved_targets()
                .all(|target| hash(old_case, target) == hash(case, target))
        }
        _ => old.identity() == new.identity() && lines_of(old) == lines_of(new),
    }
}

/// For a failed CHECK, this is the directive.
fn first_output_line(finding: &Finding) -> Option<&String> {
    finding.failure()?.output.first()
}

/// Whether `new` is on an earlier line. Edits above a failure push it down, so one that has moved
/// up may be a different failure, which stops the test before it reaches the old one.
fn has_moved_up(old: &Finding, new: &Finding) -> bool {
    match (old.location(), new.location()) {
        (Some(old), Some(new)) => new.line < old.line,
        _ => false,
    }
}

fn lines_of(finding: &Finding) -> Vec<String> {
    finding
        .excerpts()
        .iter()
        .flat_map(differing_lines)
        .collect()
}
