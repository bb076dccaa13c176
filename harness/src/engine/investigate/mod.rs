//! `why`: from a finding to the pass, the smallest input and the line of the compiler.
//!
//! It drives `execute` and `compare` again for one case, and changes no verdict.

mod brackets;
mod bundle;
mod inquiry;
mod ir;
mod lab;
mod lead;
mod parting;
mod pipeline;
mod reduce;
mod relax;
mod replay;
mod session;
mod source;
mod upstream;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::analysis::causes;
use crate::analysis::judge::judge;
use crate::base::progress;
use crate::base::system::process::interrupted;
use crate::base::system::programs;
use crate::base::system::temporary::Temporary;
use crate::engine::cases::Case;
use crate::engine::execute::Executor;
use crate::engine::prepare::{Prepared, Request};
use crate::model::finding::Finding;
use crate::model::kind::Kind;
use crate::model::record::{Blobs, Explanation, Run};
use crate::model::report::Report;
use crate::store::objects::Store;
use crate::toolchain::provision::host::{self, Missing};
use parting::Aim;
#[cfg(feature = "internals")]
pub use reduce::reduce_blindly;
use session::Session;

/// With less than this for a cause, `run --why` takes fewer causes.
const LEAST_SHARE: Duration = Duration::from_secs(30);
/// A clock cannot count much further.
const FOREVER: Duration = Duration::from_secs(1 << 30);

pub struct WhyOptions {
    pub budget: Duration,
    pub is_cold: bool,
    pub scope: Scope,
}

pub enum Scope {
    /// One case of each group of failing findings.
    EachCause,
    /// The run's only case, with a folder for a bug report.
    OnlyCase {
        folder: PathBuf,
        pass: Option<String>,
    },
}

/// Adds what it finds to `run`'s cases, which are `cases`.
pub fn explain<'a>(
    brief: &WhyOptions,
    request: &Request<'a>,
    prepared: &mut Prepared<'a>,
    cases: &[Case<'a>],
    run: &mut Run,
    blobs: &dyn Blobs,
) -> Result<()> {
    let report = judge(run, blobs)?;
    let subjects = subjects(&brief.scope, &report);
    if subjects.is_empty() || prepared.ready.is_empty() || interrupted() {
        return Ok(());
    }
    if request.install {
        install_debugger(prepared);
    }
    let deadline = Instant::now() + brief.budget.min(FOREVER);
    prepared.ready.iter_mut().for_each(upstream::add_stock_tool);
    let scratch = Temporary::new()?;
    let store = Store::in_run(scratch.path());
    let mut executor = Executor::new(
        request.config,
        cases,
        &prepared.ready,
        &prepared.helpers,
        &store,
        request.jobs,
    )?;
    if !brief.is_cold {
        let steps = subjects
            .iter()
            .flat_map(|(case, _)| run.cases[*case].outcomes.values())
            .flat_map(|outcome| outcome.steps());
        executor.warm_up(request.cache, steps.map(|step| step.tool.as_str()));
    }
    let mut session = Session::new(request, executor, &prepared.ready, &store);

    for (done, &(case, finding)) in subjects.iter().enumerate() {
        let left = deadline.saturating_duration_since(Instant::now());
        if (left.is_zero() && done > 0) || interrupted() {
            progress::report(progress::Why::OutOfTime {
                left: subjects.len() - done,
                causes: subjects.len(),
            });
            break;
        }
        let share = (left / (subjects.len() - done) as u32)
            .max(LEAST_SHARE)
            .min(left);
        let findings = &report.cases[case].findings;
        progress::report(progress::Why::Started {
            case: &run.cases[case].id,
        });
        session.begin(case, share);
        let mut explanation = Explanation {
            kind: finding.map(|finding| finding.kind()),
            ..Explanation::default()
        };
        match &brief.scope {
            Scope::EachCause if finding.is_some_and(|finding| !finding.can_be_traced()) => {
                session.relax(run, findings, &mut explanation)
            }
            Scope::EachCause => session.trace(run, finding, Aim::Lasting, None, &mut explanation),
            Scope::OnlyCase { folder, pass } => {
                session.trace(
                    run,
                    finding,
                    pass.as_deref().map_or(Aim::First, Aim::At),
                    Some(folder),
                    &mut explanation,
                );
                session.relax(run, findings, &mut explanation);
            }
        }
        explanation
            .notes
            .extend(interrupted().then(|| "it was interrupted".to_owned()));
        // Of several differences in one case, it explains the one that it found at the start.
        let is_found = |finding: &&Finding| {
            explanation
                .first
                .as_ref()
                .is_some_and(|sign| sign.kind == finding.kind())
        };
        if finding.is_some_and(|finding| finding.is_difference()) {
            explanation.kind = findings
                .iter()
                .find(is_found)
                .map(|finding| finding.kind())
                .or(explanation.kind);
        }
        run.cases[case].explanations.push(explanation);
    }
    Ok(())
}

/// Each case's index, with the finding to explain.
fn subjects<'r>(scope: &Scope, report: &'r Report) -> Vec<(usize, Option<&'r Finding>)> {
    let urgency = |finding: &&Finding| match finding.kind() {
        Kind::Crash => 0,
        Kind::Unstable => 1,
        Kind::Diagnostic => 3,
        Kind::Check => 4,
        _ => 2,
    };
    if let Scope::OnlyCase { .. } = scope {
        let chosen = report.cases.iter().map(|case| {
            case.findings
                .iter()
                .filter(|each| each.can_be_traced())
                .min_by_key(urgency)
        });
        return chosen.enumerate().collect();
    }
    let failing = report
        .case_findings()
        .filter(|(_, finding)| finding.is_failing());
    let mut firsts: Vec<_> = causes::group(failing.map(|(case, finding)| ((), (case, finding))))
        .into_iter()
        .map(|(_, all)| all[0])
        .collect();
    firsts.retain(|(case, finding)| {
        finding.can_be_traced()
            || matches!(relax::candidate(&case.findings), Ok(Some(check)) if std::ptr::eq(check, *finding))
    });
    firsts.sort_by_key(|(_, finding)| urgency(finding));
    // A case's differences have one start.
    let mut seen = HashSet::new();
    firsts.retain(|(case, finding)| seen.insert((&case.id, urgency(finding))));
    let index = |id: &String| report.cases.iter().position(|case| case.id == *id);
    firsts
        .into_iter()
        .filter_map(|(case, finding)| Some((index(&case.id)?, Some(finding))))
        .collect()
}

/// The one for the cheapest target. Without it, the other answers still come.
fn install_debugger(prepared: &Prepared<'_>) {
    let cheapest = prepared
        .ready
        .iter()
        .map(|ready| ready.target)
        .min_by_key(|target| target.qemu.is_some());
    let Some(name) = cheapest
        .map(source::program_for)
        .filter(|name| programs::find(name).is_none())
    else {
        return;
    };
    if let Err(error) = host::install(&[Missing {
        program: name.into(),
        package: Some(name.into()),
        targets: Vec::new(),
    }]) {
        progress::report(progress::Event::Skipped {
            step: progress::OptionalStep::InstallDebugger,
            error: &error,
        });
    }
}
