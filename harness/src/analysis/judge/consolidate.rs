//! Makes one finding of a problem that several targets, or several checks, have noticed.
//!
//! These findings are about the whole run, such as a missing library, and not about one test. A
//! target is one build of the compiler under test, such as that for aarch64. A finding whose
//! `targets` is empty concerns them all.

use crate::analysis::diagnose::catalog::identity;
use crate::model::kind::Kind;
use crate::model::run_finding::{RunDetail, RunFinding};

/// Joins the findings that say the same, and those about one missing dependency. The result has the
/// gravest first.
pub fn consolidate(findings: impl IntoIterator<Item = impl Into<RunFinding>>) -> Vec<RunFinding> {
    let mut joined: Vec<RunFinding> = Vec::new();
    for finding in findings {
        let finding = finding.into();
        match joined.iter_mut().find(|other| is_repeat(other, &finding)) {
            Some(earlier) => absorb(earlier, &finding, &finding.targets),
            None => joined.push(finding),
        }
    }
    // Severities sort gravest first. Among equals, the one that says where it searched is the more
    // useful.
    joined.sort_by_key(|finding| (finding.severity, !says_where_it_searched(finding)));

    let mut kept: Vec<RunFinding> = Vec::new();
    for finding in joined {
        let remainder = yield_to_earlier(finding, &mut kept);
        kept.extend(remainder);
    }
    kept
}

/// Whether two findings say the same, though perhaps of different targets.
fn is_repeat(a: &RunFinding, b: &RunFinding) -> bool {
    // A `Recorded` problem was written down during the run; the other details are worked out
    // afterwards. Its identity is its name, message and fix, without what may vary by target, such
    // as the folders searched and the line in the log.
    let state_the_same = match (&a.detail, &b.detail) {
        (RunDetail::Recorded(a), RunDetail::Recorded(b)) => a.identity() == b.identity(),
        (a, b) => a == b,
    };
    // A missing dependency is the same whichever program's complaint `output` quotes.
    state_the_same
        && a.severity == b.severity
        && (a.output == b.output || b.kind() == Kind::Dependency)
}

fn says_where_it_searched(finding: &RunFinding) -> bool {
    matches!(&finding.detail, RunDetail::Recorded(statement) if !statement.searched.is_empty())
}

/// Where a finding in `kept`, which is at least as grave, is about the same
/// dependency on the same target, it speaks for both. Returns `finding` with the targets that
/// remain, unless none does.
fn yield_to_earlier(mut finding: RunFinding, kept: &mut [RunFinding]) -> Option<RunFinding> {
    // A finding for all targets has no list from which to strike some.
    if finding.kind() != Kind::Dependency || finding.targets.is_empty() {
        return Some(finding);
    }
    // This identity is equal for the aliases of one dependency, such as `ZLIB` and `libz.so`.
    let dependency = identity(finding.name());
    let mut remaining = finding.targets.clone();
    for earlier in kept {
        let is_same_dependency =
            earlier.kind() == Kind::Dependency && identity(earlier.name()) == dependency;
        if is_same_dependency && remaining.iter().any(|target| earlier.concerns(target)) {
            remaining.retain(|target| !earlier.concerns(target));
            absorb(earlier, &finding, &[]);
        }
    }
    if remaining.is_empty() {
        return None;
    }
    finding.targets = remaining;
    Some(finding)
}

/// Adds the evidence of `other`, and `targets`, to `kept`.
fn absorb(kept: &mut RunFinding, other: &RunFinding, targets: &[String]) {
    add_new(&mut kept.targets, targets);
    add_new(&mut kept.logs, &other.logs);
    // What was found in the dependency's place and would not do, such as another version.
    add_new(&mut kept.instead, &other.instead);
    // No case could run on its targets.
    kept.blocks_target |= other.blocks_target;
    if kept.location.is_none() {
        kept.location.clone_from(&other.location);
    }
}

fn add_new(list: &mut Vec<String>, more: &[String]) {
    for item in more {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}
