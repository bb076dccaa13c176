//! Runs replays on targets within a time budget, and says whether they show the symptom.

use std::fmt;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::replay::Replay;
use crate::analysis::compare::classify;
use crate::analysis::diagnose::failure;
use crate::analysis::judge::divergence::{How, divergences};
use crate::base::system::process::stop_if_interrupted;
use crate::base::system::temporary::Temporary;
use crate::engine::cases::{Script, ScriptLine};
use crate::engine::execute::{Executor, Trial};
use crate::engine::prepare::Ready;
use crate::model::failure::{Failure, FailureSignature};
use crate::model::kind::Kind;
use crate::model::record::{Blobs, Exit, Observation, Outcome, Sign, Variation};
use crate::project::config::Config;
use crate::store::objects::Store;

#[derive(Debug)]
pub struct OutOfTime;

impl fmt::Display for OutOfTime {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the time ran out")
    }
}

impl std::error::Error for OutOfTime {}

/// A target, and how it is run. `Trial::First` is warm where it can be.
#[derive(Clone, Copy)]
pub struct Side {
    pub target: usize,
    pub trial: Trial,
}

#[derive(Clone)]
pub enum Symptom {
    /// The first side is the cheaper. Sides that differ by chance get several `tries`.
    Differs { sides: [Side; 2], tries: u8 },
    Fails {
        side: Side,
        kind: Kind,
        signature: Option<FailureSignature>,
        /// Every target fails so, which a wrong input or argument would explain.
        is_everywhere: bool,
    },
}

impl Symptom {
    pub fn sides(&self) -> &[Side] {
        match self {
            Self::Differs { sides, .. } => sides,
            Self::Fails { side, .. } => std::slice::from_ref(side),
        }
    }

    /// The ways to run the second side, of which any may differ from the first.
    pub fn second_sides(&self) -> Vec<Side> {
        let Self::Differs {
            sides: [_, side],
            tries,
        } = self
        else {
            return Vec::new();
        };
        let has_layouts = side.trial == Trial::Shaken(Variation::HeapLayout);
        (0..*tries)
            .map(|number| {
                if has_layouts && number > 0 {
                    Side {
                        trial: Trial::Layout(number),
                        ..*side
                    }
                } else {
                    *side
                }
            })
            .collect()
    }

    pub fn is_instability(&self) -> bool {
        matches!(self, Self::Differs { sides: [a, b], .. } if a.target == b.target)
    }
}

/// A symptom as one replay showed it.
#[derive(Clone)]
pub struct Evidence {
    /// One for each kind, the gravest last.
    pub signs: Vec<Sign>,
    /// For each side.
    pub runs: Vec<Observation>,
    pub failure: Option<Failure>,
}

impl Evidence {
    pub fn kinds(&self) -> Vec<Kind> {
        self.signs.iter().map(|sign| sign.kind).collect()
    }

    /// The sign of `kind`, or else the gravest.
    pub fn sign(&self, kind: Option<Kind>) -> Option<&Sign> {
        self.signs
            .iter()
            .find(|sign| Some(sign.kind) == kind)
            .or(self.signs.last())
    }
}

#[derive(Clone)]
pub struct Lab<'a, 'e> {
    pub config: &'a Config,
    pub executor: &'a Executor<'e>,
    pub targets: &'a [Ready<'e>],
    pub store: &'a Store,
    pub case: usize,
    pub symptom: Symptom,
    pub deadline: Instant,
    /// For one run. A smaller input can make a pass loop.
    pub limit: Duration,
    pub is_cold: bool,
}

impl Lab<'_, '_> {
    pub fn time_left(&self) -> Result<Duration> {
        stop_if_interrupted()?;
        let left = self.deadline.saturating_duration_since(Instant::now());
        ensure!(!left.is_zero(), OutOfTime);
        Ok(left)
    }

    pub fn labels(&self) -> Vec<String> {
        let label = |(index, side): (usize, &Side)| match side.trial {
            Trial::Shaken(variation) if index > 0 => format!("varying {}", variation.description()),
            Trial::MovedHeap => "with another heap layout".to_owned(),
            _ if index > 0 && self.symptom.is_instability() => "again".to_owned(),
            _ => self.targets[side.target].target.name.clone(),
        };
        self.symptom.sides().iter().enumerate().map(label).collect()
    }

    pub fn first_side(&self) -> Side {
        self.symptom.sides()[0]
    }

    pub fn run_script(&self, script: &Script, Side { target, trial }: Side) -> Result<Outcome> {
        let trial = if trial == Trial::First && self.is_cold {
            Trial::Again
        } else {
            trial
        };
        let outcome = self.executor.probe(
            self.case,
            target,
            trial,
            script,
            self.limit.min(self.time_left()?),
        )?;
        self.time_left().map(|_| outcome)
    }

    /// `None` if it did not end, or could not be tested.
    pub fn run(&self, replay: &Replay, side: Side) -> Result<Option<Observation>> {
        let folder = Temporary::new()?;
        // The case's own script has the variables that its suite sets.
        let own = self
            .executor
            .script_of(self.case, side.target)
            .unwrap_or_default();
        let script = Script {
            lines: vec![ScriptLine {
                number: 0,
                command: replay.command(Some(&self.targets[side.target].places)),
            }],
            copies: Some((
                replay.stage(folder.path())?,
                replay.file_names().cloned().collect(),
            )),
            expects_failure: false,
            ..own
        };
        Ok(self.run_script(&script, side)?.finished().cloned())
    }

    /// What `replay` prints on the first side, if it succeeds or prints anything.
    pub fn output(&self, replay: &Replay) -> Result<Option<Vec<u8>>> {
        let is_usable =
            |run: &Observation| run.exit == Some(Exit::SUCCESS) || !run.stdout.is_of_nothing();
        let printed = self
            .run(replay, self.first_side())?
            .filter(is_usable)
            .map(|run| self.store.get(run.stdout))
            .transpose()?;
        // A first chunk that was rejected leaves a marker at the top, which MLIR cannot read again.
        Ok(printed.map(|bytes| {
            pattern!(regex::bytes::Regex, r"\A(\s*// -----\n)+")
                .replace(&bytes, b"")
                .into_owned()
        }))
    }

    pub fn observe(&self, replay: &Replay) -> Result<Option<Evidence>> {
        self.observe_if(replay, |_| true)
    }

    /// The dearer side runs only if the first one's run `is_valid`.
    pub fn observe_if(
        &self,
        replay: &Replay,
        is_valid: impl Fn(&Observation) -> bool,
    ) -> Result<Option<Evidence>> {
        let Some(first) = self.run(replay, self.first_side())?.filter(is_valid) else {
            return Ok(None);
        };
        match &self.symptom {
            Symptom::Differs { .. } => {
                for other in self.symptom.second_sides() {
                    let Some(second) = self.run(replay, other)? else {
                        continue;
                    };
                    let signs = self.differences(&first, &second)?;
                    if !signs.is_empty() {
                        return Ok(Some(Evidence {
                            signs,
                            runs: vec![first, second],
                            failure: None,
                        }));
                    }
                }
                Ok(None)
            }
            Symptom::Fails {
                kind, signature, ..
            } => {
                let Some(step) = failure::culprit(&first) else {
                    return Ok(None);
                };
                let found = failure::failed_step(step, &self.store.text(step.stderr)?);
                let is_it =
                    found.kind() == *kind && (signature.is_none() || found.signature == *signature);
                let sign = Sign {
                    kind: *kind,
                    message: found.mode.to_string(),
                    excerpt: None,
                    output: found.output.clone(),
                };
                Ok(is_it.then(|| Evidence {
                    signs: vec![sign],
                    runs: vec![first],
                    failure: Some(found),
                }))
            }
        }
    }

    fn differences(&self, left: &Observation, right: &Observation) -> Result<Vec<Sign>> {
        let labels = self.labels();
        let sign = |kind, message, excerpt| Sign {
            kind,
            message,
            excerpt,
            output: Vec::new(),
        };
        // A tool that ends differently also prints something else.
        let ends_alike = |how: &How| !matches!(how, How::Course(_)) || left.exit == right.exit;
        Ok(
            match divergences(left, right)
                .into_iter()
                .map(|each| each.how)
                .min_by_key(ends_alike)
            {
                None => Vec::new(),
                Some(How::Course(course)) => vec![sign(Kind::Structure, course.to_string(), None)],
                Some(How::Contents(a, b)) => classify(
                    &self.store.get(a)?,
                    &self.store.get(b)?,
                    &self.config.policy.ops,
                )
                .into_iter()
                .map(|each| {
                    sign(
                        each.kind,
                        each.description.to_string(),
                        Some(each.excerpt.between(&labels[0], &labels[1])),
                    )
                })
                .collect(),
            },
        )
    }
}
