//! What keeps a warm start from deciding a verdict: whom to audit, and whom to blame.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use crate::base::digest::Digest;
use crate::base::text::{list, quote};
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::model::record::{Exit, Outcome};

const FEWEST_AUDITS: usize = 3;
const ONE_AUDIT_IN: usize = 50;
const MOST_SLOWDOWN: u64 = 50;

/// An outcome in which some step started warm.
#[derive(Clone)]
pub struct WarmRun {
    pub tools: Vec<String>,
    milliseconds: u64,
    obstacle: Option<String>,
    steps: Vec<(String, Digest, Option<Exit>)>,
}

fn steps_of(outcome: &Outcome) -> Vec<(String, Digest, Option<Exit>)> {
    outcome
        .steps()
        .iter()
        .map(|step| (step.tool.clone(), step.stdout, step.exit))
        .collect()
}

impl WarmRun {
    pub fn of(outcome: &Outcome) -> Option<Self> {
        let Outcome {
            warm, milliseconds, ..
        } = outcome;
        let obstacle = outcome
            .obstacle
            .as_ref()
            .map(|obstacle| obstacle.message.clone());
        (!warm.is_empty()).then(|| Self {
            tools: warm.clone(),
            milliseconds: *milliseconds,
            obstacle,
            steps: steps_of(outcome),
        })
    }

    /// Time enough that an audit which still does not end has found a fault, and is not just cold.
    pub fn audit_limit(&self) -> Duration {
        Duration::from_millis(self.milliseconds.max(1).saturating_mul(MOST_SLOWDOWN))
    }

    /// Where it parts from `cold`, in words.
    pub fn contrast(&self, cold: &Outcome) -> String {
        if let Some(obstacle) = &self.obstacle {
            return obstacle.clone();
        }
        let ending =
            |exit: &Option<Exit>| exit.map_or("no end".to_owned(), |exit| exit.to_string());
        match self
            .steps
            .iter()
            .zip(steps_of(cold))
            .find(|(warm, cold)| *warm != cold)
        {
            Some(((tool, _, warm), (.., cold))) if *warm != cold => {
                format!(
                    "`{tool}` has {} warm and {} cold",
                    ending(warm),
                    ending(&cold)
                )
            }
            Some(((tool, ..), _)) => format!("`{tool}` prints something else"),
            None => "its steps agree as far as they go, and the rest does not".into(),
        }
    }

    /// The tools that may have made it differ from `cold`: those up to the first step that differs.
    pub fn suspects(self, cold: &Outcome) -> Vec<String> {
        let cold = steps_of(cold);
        let agreeing = self
            .steps
            .iter()
            .zip(&cold)
            .take_while(|(warm, cold)| warm == cold)
            .count();
        let early: Vec<&String> = self
            .steps
            .iter()
            .take(agreeing + 1)
            .map(|(tool, ..)| tool)
            .collect();
        let suspects: Vec<String> = self
            .tools
            .iter()
            .filter(|tool| early.contains(tool))
            .cloned()
            .collect();
        if suspects.is_empty() {
            self.tools
        } else {
            suspects
        }
    }
}

/// A case that ran warm on a target and has no finding.
pub struct Agreeing<'a> {
    pub cell: (usize, usize),
    pub id: &'a str,
    pub hash: Digest,
    pub tools: &'a [String],
}

/// The cases and targets to run again cold. Pipelines and suites take turns. Ids and outputs decide
/// the rest, so equal runs audit the same cases and a changed compiler has others audited.
pub fn audits(mut agreeing: Vec<Agreeing<'_>>) -> HashSet<(usize, usize)> {
    agreeing.sort_by_cached_key(|each| Digest::of(format!("{} {}", each.id, each.hash).as_bytes()));
    let mut turns = HashMap::new();
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (rank, each) in agreeing.iter().enumerate() {
        for tool in each.tools {
            let turn: &mut usize = turns
                .entry((each.cell.1, tool, each.id.split("::").next()))
                .or_default();
            groups
                .entry((each.cell.1, tool))
                .or_default()
                .push((*turn, rank, each.cell));
            *turn += 1;
        }
    }
    let chosen = groups.into_values().flat_map(|mut group| {
        group.sort_unstable();
        group.truncate(group.len().div_ceil(ONE_AUDIT_IN).max(FEWEST_AUDITS));
        group
    });
    chosen.map(|(.., cell)| cell).collect()
}

/// A case that ran differently warm, for no reason that cold runs show.
pub struct Fault {
    pub case: usize,
    pub target: usize,
    pub tools: Vec<String>,
    pub contrast: String,
}

impl Fault {
    pub fn finding(&self, id: &str, target: &str) -> Problem {
        let tools = list(self.tools.iter().map(|tool| format!("`{tool}`")));
        let message = format!(
            "{id} ran differently warm and cold, and other addresses do not change it, so the warm launcher is at \
             fault. Every case of {tools} was run again cold, and only those results count"
        );
        let fix = format!(
            "pass --cold to save the wasted runs. To rule out a rare race in the tool: \
             samebits run {} --target {target} --repeat 20",
            quote(id)
        );
        Problem::error(Kind::Emulator, "warm launcher", message)
            .with_output(vec![self.contrast.clone()])
            .with_severity(Severity::Warning)
            .on(target)
            .with_fix(fix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_in_fifty_is_audited_and_at_least_three_for_each_tool_and_target() {
        let ids: Vec<String> = (0..1010)
            .map(|case| format!("{}::{case}", if case < 2 { "rare" } else { "usual" }))
            .collect();
        let (common, seldom) = (["opt".to_owned()], ["translate".to_owned()]);
        let agreeing = ids.iter().enumerate().flat_map(|(case, id)| {
            let tools: &[String] = if case < 1001 { &common } else { &seldom };
            [1, 2].map(|target| Agreeing {
                cell: (case, target),
                id,
                hash: Digest::of(b""),
                tools,
            })
        });
        let chosen = audits(agreeing.collect());
        for target in [1, 2] {
            let among = |cases: std::ops::Range<usize>| {
                cases
                    .filter(|case| chosen.contains(&(*case, target)))
                    .count()
            };
            assert_eq!([among(0..2), among(2..1001), among(1001..1010)], [2, 19, 3]);
        }
    }
}
