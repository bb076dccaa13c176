//! Makes one finding of each missing dependency, from every place that noticed it, and works out
//! which cases it cost.

use indexmap::{IndexMap, IndexSet};

use super::CaseReport;
use crate::analysis::diagnose::catalog::{identity, is_well_known};
use crate::base::text::list;
use crate::model::finding::Status;
use crate::model::kind::Kind;
use crate::model::lit_helpers::helper_names;
use crate::model::problem::DependencyKind;
use crate::model::problem::{Problem, Severity};
use crate::model::record::{CaseRecord, Dependency, Outcome, Run, TargetRecord};

/// Something that some targets have and others lack.
struct Gap<'a> {
    lacking: Vec<&'a str>,
    having: Vec<&'a str>,
    missed: &'a Dependency,
    /// What is built only where it is found.
    lost: Vec<&'a String>,
}

fn gaps(targets: &[TargetRecord]) -> Vec<Gap<'_>> {
    let missed = targets
        .iter()
        .flat_map(|target| &target.dependencies)
        .filter(|each| !each.found);
    let missed: IndexMap<&String, &Dependency> = missed.map(|each| (&each.name, each)).collect();
    let gap = |missed: &'_ Dependency| {
        let with = |found| {
            let has = |target: &&TargetRecord| {
                target
                    .dependencies
                    .iter()
                    .any(|each| each.name == missed.name && each.found == found)
            };
            targets.iter().filter(has).collect::<Vec<_>>()
        };
        (with(false), with(true))
    };
    let mut gaps = Vec::new();
    for missed in missed.into_values() {
        let (lacking, having) = gap(missed);
        let Some(first) = having.first() else {
            continue;
        };
        let was_built = lacking.iter().all(|target| !target.products.is_empty());
        let lost = first.products.iter().filter(|product| {
            was_built
                && lacking
                    .iter()
                    .all(|target| !target.products.contains(product))
        });
        gaps.push(Gap {
            lost: lost.collect(),
            lacking: lacking.iter().map(|target| target.name.as_str()).collect(),
            having: having.iter().map(|target| target.name.as_str()).collect(),
            missed,
        });
    }
    // What the project itself asks for is the likelier reason for a loss.
    let explained: Vec<&String> = gaps
        .iter()
        .filter(|gap| gap.missed.location.is_some())
        .flat_map(|gap| gap.lost.clone())
        .collect();
    gaps.iter_mut()
        .filter(|gap| gap.missed.location.is_none())
        .for_each(|gap| gap.lost.retain(|product| !explained.contains(product)));
    gaps
}

impl Gap<'_> {
    fn finding(&self) -> Problem {
        let Dependency {
            name,
            location,
            fix,
            ..
        } = self.missed;
        let message = format!("{name} was not found on {}", list(&self.lacking));
        let severity = if location.is_some() || !self.lost.is_empty() {
            Severity::Warning
        } else {
            Severity::Note
        };
        let targets = self
            .lacking
            .iter()
            .map(|&target| target.to_owned())
            .collect();
        Problem {
            targets,
            severity,
            location: location.clone(),
            fix: fix.clone(),
            ..Problem::error(Kind::Dependency, name, message)
        }
    }

    fn contrast(&self) -> String {
        let mut text = format!("\nIt was found on {}", list(&self.having));
        text.extend((!self.lost.is_empty()).then(|| {
            format!(
                ", and only there is {} built",
                list(self.lost.iter().take(5))
            )
        }));
        text + "."
    }
}

/// Joins findings that say the same of several targets, and lets the gravest on a name speak for the rest.
pub fn consolidate(mut findings: Vec<Problem>) -> Vec<Problem> {
    let mut joined: Vec<Problem> = Vec::new();
    for finding in findings.drain(..) {
        let is_same = |other: &&mut Problem| {
            (&other.name, other.severity, &other.message, &other.fix)
                == (
                    &finding.name,
                    finding.severity,
                    &finding.message,
                    &finding.fix,
                )
                && (other.output == finding.output || finding.kind == Kind::Dependency)
        };
        match joined.iter_mut().find(is_same) {
            Some(other) => absorb(other, finding),
            None => joined.push(finding),
        }
    }
    joined.sort_by_key(|finding| (finding.severity, finding.searched.is_empty()));
    for mut finding in joined {
        let is_on_it = |other: &&mut Problem| {
            [other.kind, finding.kind] == [Kind::Dependency; 2]
                && identity(&other.name) == identity(&finding.name)
        };
        let mut is_covered = false;
        for graver in findings
            .iter_mut()
            .filter(is_on_it)
            .filter(|_| !finding.targets.is_empty())
            .collect::<Vec<_>>()
        {
            let (shared, rest): (Vec<String>, Vec<String>) =
                finding.targets.iter().cloned().partition(|target| {
                    graver.targets.is_empty() || graver.targets.contains(target)
                });
            if !shared.is_empty() {
                absorb(
                    graver,
                    Problem {
                        targets: Vec::new(),
                        ..finding.clone()
                    },
                );
                (is_covered, finding.targets) = (rest.is_empty(), rest);
            }
        }
        findings.extend((!is_covered).then_some(finding));
    }
    findings
}

fn absorb(kept: &mut Problem, other: Problem) {
    let union = |ours: &mut Vec<String>, theirs| {
        *ours = std::mem::take(ours)
            .into_iter()
            .chain::<Vec<String>>(theirs)
            .collect::<IndexSet<_>>()
            .into_iter()
            .collect()
    };
    union(&mut kept.targets, other.targets);
    union(&mut kept.logs, other.logs);
    union(&mut kept.instead, other.instead);
    kept.blocks_target |= other.blocks_target;
    kept.location = kept.location.take().or(other.location);
}

/// The run's own findings, with those that come of comparing its targets. A case whose trouble
/// one of them accounts for gives up its own finding, and names that one.
pub fn account(run: &Run, cases: &mut [CaseReport]) -> Vec<Problem> {
    let gaps = gaps(&run.targets);
    let mut findings = consolidate(
        run.findings
            .iter()
            .cloned()
            .chain(gaps.iter().map(Gap::finding))
            .collect(),
    );
    for finding in &mut findings {
        let is_about = |gap: &&Gap<'_>| {
            identity(&gap.missed.name) == identity(&finding.name)
                && finding
                    .targets
                    .iter()
                    .any(|target| gap.lacking.contains(&target.as_str()))
        };
        let gap = gaps
            .iter()
            .find(is_about)
            .filter(|_| finding.kind == Kind::Dependency);
        finding.message.extend(gap.map(Gap::contrast));
        let gap = gap.filter(|_| finding.severity != Severity::Note);
        for (case, report) in run.cases.iter().zip(cases.iter_mut()) {
            charge(finding, gap, case, report);
        }
    }
    findings.extend(uneven_products(&run.targets, &gaps));
    findings
}

fn charge(
    finding: &mut Problem,
    gap: Option<&Gap<'_>>,
    case: &CaseRecord,
    report: &mut CaseReport,
) {
    let ran_with_it = gap.filter(|gap| {
        gap.having.iter().any(|target| {
            case.outcomes
                .get(*target)
                .is_some_and(|outcome| outcome.finished().is_some())
        })
    });
    let mut is_charged = false;
    for (target, on) in report
        .targets
        .iter_mut()
        .filter(|(target, _)| finding.targets.is_empty() || finding.targets.contains(target))
        .collect::<Vec<_>>()
    {
        let outcome = case.outcomes.get(target);
        if !outcome.map_or(finding.blocks_target, |outcome| {
            is_cost_of(finding, ran_with_it, outcome)
        }) {
            continue;
        }
        is_charged = true;
        on.missing.get_or_insert_with(|| finding.name.clone());
        finding.severity = finding.severity.min(if on.result.is_undecided() {
            Severity::Error
        } else {
            Severity::Warning
        });
        if let Some(obstacle) = outcome.and_then(|outcome| outcome.obstacle.as_ref()) {
            let is_new = finding.output.len() < 5 && !finding.output.contains(&obstacle.message);
            finding
                .output
                .extend(is_new.then(|| obstacle.message.clone()));
            report
                .findings
                .iter_mut()
                .filter(|own| own.kind == Kind::Dependency)
                .for_each(|own| own.targets.retain(|other| other != target));
            report
                .findings
                .retain(|own| own.kind != Kind::Dependency || !own.targets.is_empty());
        }
    }
    finding.cases.extend(is_charged.then(|| case.id.clone()));

    // An ordinary failure on just those targets may come of it too, but nothing shows that it does.
    let Some(gap) = ran_with_it else { return };
    let is_suspect = |own: &&mut crate::model::finding::Finding| {
        own.status == Status::Failing
            && own.cause.is_none()
            && own
                .targets
                .iter()
                .all(|target| gap.lacking.contains(&target.as_str()))
    };
    for own in report.findings.iter_mut().filter(is_suspect) {
        own.cause = Some(format!(
            "{} was built without {}.",
            list(&own.targets),
            finding.name
        ));
    }
}

/// `gap` is given if the case ran on a target that has the dependency.
fn is_cost_of(finding: &Problem, gap: Option<&Gap<'_>>, outcome: &Outcome) -> bool {
    if finding.kind != Kind::Dependency {
        return false;
    }
    let is_helper = |name: &str| helper_names().any(|helper| helper == name);
    let is_it = |name: &String| {
        identity(name) == identity(&finding.name)
            || (is_helper(name) && is_helper(&finding.name) && finding.is_error())
    };
    let obstacle = outcome
        .obstacle
        .as_ref()
        .filter(|obstacle| obstacle.kind == Kind::Dependency);
    let wanted = obstacle.and_then(|obstacle| obstacle.name.as_ref());
    if outcome
        .unchecked
        .iter()
        .chain(wanted)
        .chain(&outcome.lacks)
        .any(is_it)
    {
        return true;
    }
    // What a test misses is seldom the dependency itself, but something that is built with it.
    let Some((gap, wanted)) = gap.zip(wanted.filter(|name| !is_well_known(name))) else {
        return false;
    };
    let binds_python =
        pattern!(r"^(pybind11|nanobind|python3|swig|cython)$").is_match(&identity(&finding.name));
    let is_lost = |part: &str| {
        gap.lost
            .iter()
            .any(|product| identity(product) == identity(part))
    };
    (binds_python
        && obstacle.is_some_and(|obstacle| obstacle.sought == Some(DependencyKind::Python)))
        || is_lost(wanted)
        || wanted.split(['.', '/']).any(is_lost)
}

/// What is built only for some targets, where no missing dependency is known to be the reason.
fn uneven_products(targets: &[TargetRecord], gaps: &[Gap<'_>]) -> Vec<Problem> {
    let built = || targets.iter().filter(|target| !target.products.is_empty());
    let mut absent: IndexMap<Vec<String>, Vec<&String>> = IndexMap::new();
    for product in built()
        .flat_map(|target| &target.products)
        .collect::<IndexSet<_>>()
    {
        let lacking: Vec<String> = built()
            .filter(|target| !target.products.contains(product))
            .map(|target| target.name.clone())
            .collect();
        if !lacking.is_empty() && gaps.iter().all(|gap| !gap.lost.contains(&product)) {
            absent.entry(lacking).or_default().push(product);
        }
    }
    let finding = |(targets, products): (Vec<String>, Vec<&String>)| {
        let message = format!(
            "only other targets build {}",
            list(products.iter().take(10))
        );
        Problem {
            targets,
            ..Problem::error(Kind::Build, products[0], message).with_severity(Severity::Warning)
        }
    };
    absent.into_iter().map(finding).collect()
}
