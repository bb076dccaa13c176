//! What investigations share, and the way from a recorded step to a replay whose symptom can be relied on.

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::inquiry::{Inquiry, describe};
use super::lab::{Lab, Side, Symptom};
use super::lead::{self, Lead};
use super::parting::Aim;
use super::relax;
use super::replay::{Abilities, Replay};
use crate::base::system::process::{ask, interrupted};
use crate::base::system::temporary::Temporary;
use crate::engine::cases::passes;
use crate::engine::execute::{Executor, Trial};
use crate::engine::prepare::{Ready, Request};
use crate::model::finding::Finding;
use crate::model::kind::Kind;
use crate::model::record::{Explanation, Run, TestResult, Variation};
use crate::store::objects::Store;

/// For an instability that nothing holds still.
const TRIES_BY_CHANCE: u8 = 4;
/// Two pointers change places in only every other layout of the heap.
const LAYOUTS: u8 = 6;

pub struct Session<'s, 'e> {
    request: &'s Request<'s>,
    executor: Executor<'e>,
    targets: &'e [Ready<'e>],
    store: &'s Store,
    abilities: HashMap<String, Abilities>,
    case: usize,
    deadline: Instant,
}

impl<'s, 'e> Session<'s, 'e> {
    pub fn new(
        request: &'s Request<'s>,
        executor: Executor<'e>,
        targets: &'e [Ready<'e>],
        store: &'s Store,
    ) -> Self {
        Self {
            request,
            executor,
            targets,
            store,
            abilities: HashMap::new(),
            case: 0,
            deadline: Instant::now(),
        }
    }

    pub fn begin(&mut self, case: usize, budget: Duration) {
        (self.case, self.deadline) = (case, Instant::now() + budget);
    }

    fn lab(&self, run: &Run, symptom: Symptom) -> Lab<'_, 'e> {
        let limit = Duration::from_secs_f64(run.cases[self.case].timeout_seconds);
        let Self {
            request,
            executor,
            targets,
            store,
            case,
            deadline,
            ..
        } = self;
        Lab {
            config: request.config,
            executor,
            targets,
            store,
            case: *case,
            symptom,
            deadline: *deadline,
            limit,
            is_cold: false,
        }
    }

    /// Without a `finding`, it looks for a difference that a later pass hides.
    pub fn trace(
        &mut self,
        run: &Run,
        finding: Option<&Finding>,
        aim: Aim<'_>,
        folder: Option<&Path>,
        explanation: &mut Explanation,
    ) {
        let record = &run.cases[self.case];
        let leads = match finding {
            Some(finding) => Vec::from_iter(lead::of_finding(finding, record, self.targets)),
            None => lead::of_agreement(record, self.targets),
        };
        let has_leads = !leads.is_empty();
        for lead in leads {
            match self.follow(run, lead, aim, folder, explanation) {
                Ok(false) => {}
                Ok(true) => return,
                Err(error) => {
                    return explanation.notes.extend(
                        (!interrupted()).then(|| describe("it was traced no further", &error)),
                    );
                }
            }
        }
        (explanation.step, explanation.sides) = (None, Vec::new());
        let has_timed_out = record
            .outcomes
            .values()
            .any(|outcome| outcome.result == TestResult::Timeout);
        let note = match (aim, finding) {
            (_, None) if has_timed_out => {
                "a timeout is not traced; `samebits exec` runs its step alone"
            }
            (_, None) if record.groups().len() > 1 => {
                "the targets' results differ, and no step of a tool under test does"
            }
            (_, None) if !has_leads => {
                "no two targets ran a step, so nothing can differ; --shake looks for instability"
            }
            (_, Some(finding)) if !has_leads && finding.kind() == Kind::Check => {
                "every target does the same, so there is nothing to trace"
            }
            _ if !has_leads => {
                "it does not start in a tool under test, but in one of the script's other commands"
            }
            (Aim::At(_), _) => {
                "--pass names no pass here after which the targets differ; leave it out to see where they do"
            }
            (_, Some(_)) => "it showed once, and not again",
            (_, None) => {
                "the targets agree, and do so after every pass; --shake looks harder for instability"
            }
        };
        explanation.notes.push(note.to_owned());
    }

    fn follow(
        &mut self,
        run: &Run,
        lead: Lead<'_>,
        aim: Aim<'_>,
        folder: Option<&Path>,
        explanation: &mut Explanation,
    ) -> Result<bool> {
        let (tool, target) = (&lead.step.tool, lead.symptom.sides()[0].target);
        explanation.step = Some(lead.step.command());
        self.learn(tool, target)?;
        let lab = self.lab(run, lead.symptom.clone());
        let captured = self.executor.capture(
            self.case,
            target,
            lead.step,
            lab.limit.min(lab.time_left()?),
        );
        let mut captured = lab.time_left().and(captured)?;
        captured.is_merged |= lead.is_in_errors;
        let replay = Replay::of(
            tool,
            captured,
            &self.abilities[tool],
            &self.targets[target].places,
            &run.cases[self.case].file,
        );
        if explanation.kind.is_none() && replay.pipeline.passes.is_empty() {
            return Ok(false);
        }
        let symptom = if lead.symptom.is_instability() {
            self.hold_still(run, lead.symptom, &replay)?
        } else {
            lead.symptom
        };
        let other_printer = if replay.is_opt {
            None
        } else {
            self.other_printer(target)?
        };
        Inquiry {
            lab: self.lab(run, symptom),
            run,
            aim,
            folder,
            other_printer,
            explanation,
        }
        .conduct(replay)
    }

    fn learn(&mut self, tool: &str, target: usize) -> Result<()> {
        if self.abilities.contains_key(tool) {
            return Ok(());
        }
        let (ready, folder) = (&self.targets[target], Temporary::new()?);
        let invocation = ready.tools.get(tool).context("the tool is not ready")?;
        let help = ask(invocation
            .command_in(&ready.env)
            .arg("--help")
            .current_dir(folder.path()))?
        .text;
        let mut abilities = Abilities {
            passes: passes::in_help(&help),
            is_opt: false,
        };
        abilities.is_opt = !abilities.passes.is_empty() && help.contains("--mlir-print-debuginfo");
        let configured = self
            .request
            .config
            .pipelines
            .iter()
            .filter_map(|pipeline| pipeline.passes.as_ref());
        for listing in
            configured.filter(|listing| listing.tool == tool && listing.listed_by.is_some())
        {
            abilities
                .passes
                .extend(passes::registered(listing, ready).unwrap_or_default());
        }
        self.abilities.insert(tool.to_owned(), abilities);
        Ok(())
    }

    fn other_printer(&mut self, target: usize) -> Result<Option<String>> {
        for tool in self.targets[target]
            .tools
            .keys()
            .filter(|tool| tool.ends_with("opt"))
        {
            self.learn(tool, target)?;
            if self.abilities[tool].is_opt {
                return Ok(Some(tool.clone()));
            }
        }
        Ok(None)
    }

    /// Turns chance into two runs that always differ: one with everything held still, and one with one thing varied.
    fn hold_still(&mut self, run: &Run, by_chance: Symptom, replay: &Replay) -> Result<Symptom> {
        let target = by_chance.sides()[0].target;
        let pair = |trials: [Trial; 2], tries| Symptom::Differs {
            sides: trials.map(|trial| Side { target, trial }),
            tries,
        };
        let mut choices = Vec::new();
        if self
            .executor
            .prepare_to_shake(self.request.cache, target)
            .is_ok()
        {
            let against = |variation| {
                let tries = if variation == Variation::HeapLayout {
                    LAYOUTS
                } else {
                    1
                };
                pair(
                    [Trial::Shaken(Variation::Steady), Trial::Shaken(variation)],
                    tries,
                )
            };
            if self
                .lab(run, against(Variation::Steady))
                .observe(replay)?
                .is_none()
            {
                choices.extend(Variation::ALL[1..].iter().copied().map(against));
            }
        }
        choices.extend(
            [Trial::Again, Trial::MovedHeap]
                .map(|other| pair([Trial::Again, other], TRIES_BY_CHANCE)),
        );
        for choice in choices {
            if self.lab(run, choice.clone()).observe(replay)?.is_some() {
                return Ok(choice);
            }
        }
        bail!("`{}` is stable when it runs alone", replay.command(None))
    }

    pub fn relax(&self, run: &Run, findings: &[Finding], explanation: &mut Explanation) {
        let outcomes = &run.cases[self.case].outcomes;
        let has_run = |ready: &Ready<'_>| {
            outcomes.get(&ready.target.name).is_some_and(|outcome| {
                matches!(outcome.result, TestResult::Pass | TestResult::Fail)
            })
        };
        let targets: Vec<usize> = (0..self.targets.len())
            .filter(|index| has_run(&self.targets[*index]))
            .collect();
        let lab = self.lab(
            run,
            Symptom::Differs {
                sides: [Side {
                    target: 0,
                    trial: Trial::First,
                }; 2],
                tries: 1,
            },
        );
        match relax::candidate(findings).and_then(|check| {
            check
                .map(|check| relax::patch(&lab, check, targets))
                .transpose()
        }) {
            Ok(patch) => explanation.patch = patch,
            Err(error) => explanation
                .notes
                .extend((!interrupted()).then(|| describe("no patch for the test", &error))),
        }
    }
}
