//! Explains one subject of `samebits why`, which is a case and usually one of its findings.
//!
//! Each start of a tool that may be at fault (a suspect step) is made into a command that stands
//! alone (a replay) and investigated, if it shows the symptom: the difference or failure. Then a
//! patch to the test is looked for.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::capabilities::CapabilityCache;
use super::first_divergence::Divergence;
use super::investigation::Investigation;
use super::notes::add_note;
use super::replay::{self, Replay};
use super::replayer::Replayer;
use super::runner::Runner;
use super::subjects::Subject;
use super::suspect::{self, Suspect};
use super::symptom::Symptom;
use super::{Scope, check_dag, instability};
use crate::base::system::process::interrupted;
use crate::engine::execute::Executor;
use crate::engine::prepare::{Ready, Request};
use crate::model::finding::{Finding, Place};
use crate::model::kind::Kind;
use crate::model::record::{CaseRecord, Explanation, Run, TestResult};
use crate::store::objects::Store;

/// Holds what all subjects share.
pub struct Driver<'a> {
    request: &'a Request<'a>,
    scope: &'a Scope,
    executor: Executor<'a>,
    targets: &'a [Ready<'a>],
    store: &'a Store,
    capabilities: CapabilityCache<'a>,
}

/// The case that is being explained.
struct Job<'r> {
    run: &'r Run,
    /// The index of `record` in the run.
    case: usize,
    record: &'r CaseRecord,
    deadline: Instant,
}

impl<'a> Driver<'a> {
    pub fn new(
        request: &'a Request<'a>,
        scope: &'a Scope,
        executor: Executor<'a>,
        targets: &'a [Ready<'a>],
        store: &'a Store,
    ) -> Self {
        Self {
            request,
            scope,
            executor,
            targets,
            store,
            capabilities: CapabilityCache::new(request.config),
        }
    }

    /// It cannot fail: whatever goes wrong becomes a note.
    pub fn explain(&mut self, run: &Run, subject: &Subject<'_>, budget: Duration) -> Explanation {
        let job = Job {
            run,
            case: subject.case,
            record: &run.cases[subject.case],
            deadline: Instant::now() + budget,
        };
        let mut explanation = Explanation {
            kind: subject.finding.map(Finding::kind),
            ..Explanation::default()
        };
        let should_trace = subject.finding.is_none_or(Finding::can_be_traced);
        if should_trace && let Err(error) = self.trace(&job, subject.finding, &mut explanation) {
            add_note(&mut explanation, "it was traced no further", &error);
        }
        // Under `run --why`, a failed CHECK is a subject of its own.
        if !should_trace || matches!(self.scope, Scope::OnlyCase { .. }) {
            match check_dag::patch(&self.runner(&job), job.record, subject.all_findings) {
                Ok(patch) => explanation.patch = patch,
                Err(error) => add_note(&mut explanation, "no patch for the test", &error),
            }
        }
        if interrupted() {
            explanation.notes.push("it was interrupted".to_owned());
        }
        // If the case has several kinds of difference, the explanation is of the kind that shows
        // where the outputs first diverge.
        if subject.finding.is_some_and(Finding::is_difference)
            && let Some(first) = &explanation.first
            && subject
                .all_findings
                .iter()
                .any(|finding| finding.kind() == first.kind)
        {
            explanation.kind = Some(first.kind);
        }
        explanation
    }

    /// Tries the suspect steps until one shows its symptom.
    fn trace(
        &mut self,
        job: &Job<'_>,
        finding: Option<&Finding>,
        explanation: &mut Explanation,
    ) -> Result<()> {
        let suspects = suspect::find(finding, job.record, self.targets);
        for suspect in &suspects {
            if self.investigate(job, suspect, explanation)? {
                return Ok(());
            }
        }
        explanation.step = None;
        explanation.sides.clear();
        let note = nothing_found_note(job.record, finding, &suspects, self.wanted_divergence());
        explanation.notes.push(note.to_owned());
        Ok(())
    }

    /// `Ok(false)` if the step did not show its symptom, so that the next suspect is tried. An
    /// error ends the search.
    fn investigate(
        &mut self,
        job: &Job<'_>,
        suspect: &Suspect<'_>,
        explanation: &mut Explanation,
    ) -> Result<bool> {
        explanation.step = Some(suspect.step.command());
        let target = suspect.symptom.first_side().target;
        let replay = self.capture(job, suspect)?;
        // Without a finding, there can only be a difference that a pass hides.
        if explanation.kind.is_none() && replay.pipeline.passes.is_empty() {
            return Ok(false);
        }
        let symptom = if suspect.symptom.is_instability() {
            self.make_repeatable(job, target, &replay)?
        } else {
            suspect.symptom.clone()
        };
        explanation.varies_with = symptom.variation();
        explanation.is_race = instability::is_race(&self.runner(job), &symptom, &replay)?;
        let printing_tool = if replay.is_mlir_opt {
            None
        } else {
            self.capabilities.find_mlir_opt(&self.targets[target])?
        };
        let investigation = Investigation {
            replayer: Replayer {
                runner: self.runner(job),
                symptom,
            },
            run: job.run,
            wanted: self.wanted_divergence(),
            report_folder: match self.scope {
                Scope::OnlyCase { folder, .. } => Some(folder),
                Scope::EachCause => None,
            },
            printing_tool,
            explanation,
        };
        investigation.run(replay)
    }

    /// Runs the case again, to get the step's arguments and input as they really were. The record
    /// has placeholders for paths and other text that varies.
    fn capture(&mut self, job: &Job<'_>, suspect: &Suspect<'_>) -> Result<Replay> {
        let target = suspect.symptom.first_side().target;
        let ready = &self.targets[target];
        let tool = &suspect.step.tool;
        let capabilities = self.capabilities.get(tool, ready)?.clone();
        let runner = self.runner(job);
        let timeout = runner.next_timeout()?;
        let captured = self
            .executor
            .capture(job.case, target, suspect.step, timeout);
        runner.check_deadline()?;
        let file = &job.record.file;
        let mut replay = replay::from_step(tool, captured?, &capabilities, &ready.places, file);
        replay.merges_stderr |= suspect.differs_in_stderr;
        Ok(replay)
    }

    /// For an unstable step: finds two ways to run it on `target` whose outputs differ. Shaking,
    /// which fixes the clock, addresses and so on and varies one of them, is tried before plain
    /// repeats.
    fn make_repeatable(
        &mut self,
        job: &Job<'_>,
        target: usize,
        replay: &Replay,
    ) -> Result<Symptom> {
        let can_shake = self
            .executor
            .prepare_to_shake(self.request.cache, target)
            .is_ok();
        let runner = self.runner(job);
        if can_shake && let Some(symptom) = instability::by_shaking(&runner, target, replay)? {
            return Ok(symptom);
        }
        instability::by_repeating(&runner, target, replay)
    }

    fn wanted_divergence(&self) -> Divergence<'a> {
        match self.scope {
            Scope::EachCause => Divergence::Last,
            Scope::OnlyCase { pass: None, .. } => Divergence::First,
            Scope::OnlyCase {
                pass: Some(pass), ..
            } => Divergence::AfterPass(pass),
        }
    }

    fn runner<'r>(&'r self, job: &Job<'r>) -> Runner<'r> {
        Runner {
            config: self.request.config,
            declared: &job.run.policy.ops,
            executor: &self.executor,
            targets: self.targets,
            store: self.store,
            case: job.case,
            deadline: job.deadline,
            timeout: Duration::from_secs_f64(job.record.timeout_seconds),
            is_cold: false,
        }
    }
}

/// Says why none of `suspects` showed its symptom.
fn nothing_found_note(
    record: &CaseRecord,
    finding: Option<&Finding>,
    suspects: &[Suspect<'_>],
    wanted: Divergence<'_>,
) -> &'static str {
    if finding.is_none() {
        let mut outcomes = record.outcomes.values();
        if outcomes.any(|outcome| outcome.result == TestResult::Timeout) {
            return "a timeout is not traced; `samebits exec` runs its step alone";
        }
        if record.groups().len() > 1 {
            return "the targets' results differ, and no step of a tool under test does";
        }
    }
    if suspects.is_empty() {
        if let Some(Place::Stderr { .. }) = finding.and_then(|finding| finding.place.as_ref()) {
            return "standard error that has timings, addresses or varying lines is not traced";
        }
        return match finding.map(Finding::kind) {
            None => {
                "no two targets ran a step, so nothing can differ; --shake looks for instability"
            }
            Some(Kind::Check) => "every target does the same, so there is nothing to trace",
            Some(_) => {
                "it does not start in a tool under test, but in one of the script's other commands"
            }
        };
    }
    if matches!(wanted, Divergence::AfterPass(_)) {
        "--pass names no pass here after which the targets differ; leave it out to see where they do"
    } else if finding.is_some() {
        "it showed once, and not again"
    } else {
        "the targets agree, also after every pass that could be run on its own; --shake looks harder for instability"
    }
}
