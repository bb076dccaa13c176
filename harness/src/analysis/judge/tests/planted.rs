//! Plants one difference in a random channel and step of a generated case, among random excuses for
//! other things. The run must never pass, and must pass without the plant.

use std::collections::HashMap;

use fastrand::Rng;
use nix::libc::SIGSEGV;

use crate::analysis::judge::baseline::{Age, Baseline};
use crate::analysis::judge::fixtures::*;
use crate::model::kind::Kind;
use crate::model::record::{Exit, Outcome, Rerun, Run};

const SEEDS: u64 = 1500;
const WORK_FILE: &str = "out.txt";
/// Every step writes each of these anew, and only the first outlasts the script.
const FILES: [&str; 5] = [
    WORK_FILE,
    "removed.txt",
    "<temporary 1>",
    "<root>/a.h",
    "<build>/b.txt",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Slot {
    Stdout(usize),
    Exit(usize),
    Stderr(usize),
    File(usize, &'static str),
    ScriptStdout,
    ScriptStderr,
}

/// What one target does differently in a slot.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Planted,
    /// Like the planted one, but the base has it too.
    InBase,
    Reorder,
    Rounding,
    Unstable,
    Crash,
}

#[derive(Clone, Debug)]
struct Plan {
    /// For each step, whether it reads the output of the one before.
    reads_pipe: Vec<bool>,
    /// Each with the index of its target.
    faults: HashMap<Slot, (Fault, usize)>,
    has_varying_stderr: bool,
    uses_allow: bool,
}

impl Plan {
    /// The plan, and a slot that is free for the plant.
    fn generate(random: &mut Rng) -> (Self, Slot) {
        let steps = random.usize(1..=4);
        let mut plan = Self {
            reads_pipe: (0..steps).map(|step| step > 0 && random.bool()).collect(),
            faults: HashMap::new(),
            has_varying_stderr: random.bool(),
            uses_allow: random.bool(),
        };
        let mut slots = vec![Slot::ScriptStdout, Slot::ScriptStderr];
        for step in 0..steps {
            slots.extend([Slot::Stdout(step), Slot::Exit(step), Slot::Stderr(step)]);
            slots.extend(FILES.map(|name| Slot::File(step, name)));
        }
        random.shuffle(&mut slots);
        let planted = slots.pop().unwrap();
        for slot in slots {
            let fault = match slot {
                Slot::Stdout(_) if random.bool() => random.choice([
                    Fault::InBase,
                    Fault::Reorder,
                    Fault::Rounding,
                    Fault::Unstable,
                ]),
                Slot::Exit(step) if plan.may_crash(step, planted) => Some(Fault::Crash),
                Slot::Exit(_) => Some(Fault::InBase),
                _ => random.choice([Fault::InBase, Fault::Rounding]),
            };
            if let Some(fault) = fault
                && (matches!(slot, Slot::Stdout(_)) || random.usize(..6) == 0)
            {
                plan.faults
                    .insert(slot, (fault, random.usize(..TARGETS.len())));
            }
        }
        (plan, planted)
    }

    /// A crash does account for its own step, and for the steps that it feeds.
    fn may_crash(&self, step: usize, planted: Slot) -> bool {
        let feeds_pipe = self.reads_pipe.get(step + 1) == Some(&true);
        match planted {
            Slot::Stdout(own) | Slot::Exit(own) | Slot::Stderr(own) | Slot::File(own, _) => {
                own != step && !feeds_pipe
            }
            Slot::ScriptStdout | Slot::ScriptStderr => false,
        }
    }

    fn fault(&self, slot: Slot, target: usize) -> Option<Fault> {
        let (fault, own) = *self.faults.get(&slot)?;
        (own == target).then_some(fault)
    }

    /// `time` counts the runs on `target`.
    fn text(&self, slot: Slot, target: usize, time: usize) -> String {
        let is_faulty = self.fault(slot, target).is_some();
        let (usual, faulty) = match self.faults.get(&slot) {
            Some((Fault::Reorder, _)) => (IN_ORDER, REORDERED),
            Some((Fault::Rounding, _)) => ("f 0.1\n", "f 0.10000000000000002\n"),
            Some((Fault::Unstable, _)) => return format!("seed {target}{time}\n"),
            _ => ("x 1\n", "x 2\n"),
        };
        let text = if is_faulty { faulty } else { usual };
        match slot {
            // Two files must not seem to have changed names.
            Slot::File(_, name) => format!("{name}\n{text}"),
            _ => text.to_owned(),
        }
    }

    fn outcome(&self, target: usize, time: usize) -> Outcome {
        let text = |slot| self.text(slot, target, time);
        let mut steps = Vec::new();
        let mut line = 0;
        let mut printed = String::new();
        for (index, &reads_pipe) in self.reads_pipe.iter().enumerate() {
            let contents = FILES.map(|name| text(Slot::File(index, name)));
            let files: Vec<_> = FILES
                .into_iter()
                .zip(contents.iter().map(String::as_str))
                .collect();
            let mut stderr = text(Slot::Stderr(index));
            if self.has_varying_stderr {
                stderr += &format!("after {target}{time} ticks\n");
            }
            let stdout = text(Slot::Stdout(index));
            let mut step = complaining(observed(tool("opt", &stdout), &files), &stderr);
            if reads_pipe {
                step.stdin = stored(&text(Slot::Stdout(index - 1)));
            } else {
                line += 1;
            }
            step.line = line;
            step.exit = Some(match self.fault(Slot::Exit(index), target) {
                None => Exit::SUCCESS,
                Some(Fault::Crash) => Exit::Signal(SIGSEGV),
                Some(_) => Exit::Code(3),
            });
            if self.reads_pipe.get(index + 1) != Some(&true) {
                printed += &stdout;
            }
            steps.push(step);
        }
        let last_file = text(Slot::File(steps.len() - 1, WORK_FILE));
        edited(passes(steps), |observed| {
            observed.stdout = stored(&(printed + "own " + &text(Slot::ScriptStdout)));
            observed.compared_stderr = Some(stored(&text(Slot::ScriptStderr)));
            observed.files.insert(WORK_FILE.into(), stored(&last_file));
        })
    }

    fn run(&self) -> Run {
        let mut case = case(
            "p::a",
            (0..TARGETS.len()).map(|target| self.outcome(target, 0)),
        );
        let again = Rerun {
            variation: None,
            is_shaken: false,
            has_moving_addresses: false,
            differently: Some(Box::new(self.outcome(0, 1))),
        };
        case.reruns.insert(TARGETS[0].into(), vec![again]);
        let excused = [Kind::OpOrder, Kind::Float, Kind::Unstable, Kind::Crash];
        changed(run([case]), |run| {
            if self.uses_allow {
                run.policy.allow = excused.into();
            } else {
                run.policy.known = excused.map(|kind| known("p::a", kind)).into();
            }
        })
    }

    fn needs_base(&self) -> bool {
        self.faults
            .values()
            .any(|(fault, _)| *fault == Fault::InBase)
    }
}

fn passes_against(base: Option<&Run>, run: &Run) -> bool {
    let base = base.map(judged);
    let baseline = base.as_ref().map(Baseline::new);
    judged(run).case_findings().all(|(case, finding)| {
        let age = baseline
            .as_ref()
            .map(|baseline| baseline.age(case, finding));
        !finding.is_failing() || age == Some(Age::Existing)
    })
}

#[test]
fn a_planted_difference_never_passes() {
    for seed in 0..SEEDS {
        let mut random = Rng::with_seed(seed);
        let (mut plan, slot) = Plan::generate(&mut random);
        let control = plan.run();
        let base = plan.needs_base().then_some(&control);
        assert!(passes_against(base, &control), "seed {seed}: {plan:?}");

        plan.faults
            .insert(slot, (Fault::Planted, random.usize(..TARGETS.len())));
        assert!(!passes_against(base, &plan.run()), "seed {seed}: {plan:?}");
    }
}
