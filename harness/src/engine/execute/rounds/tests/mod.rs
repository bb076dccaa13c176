//! Tables of how a case behaves, and the rounds of jobs that this must lead to.
//!
//! A round is written as its jobs, each with its target and trial. Target `n` is native, and any
//! other is emulated. Where there are several cases, the case's number comes before the target.

mod reusing;
mod warm;

use std::collections::BTreeMap;

use super::*;
use crate::analysis::judge::fixtures::{Outputs, complaining, observed};
use crate::base::digest::Digest;
use crate::model::kind::Kind;
use crate::model::record::{Exit, Expects, Observation, Step, TestResult};

/// A job, as the imagined tool sees it.
struct Run {
    case: usize,
    target: char,
    trial: Trial,
    round: usize,
    is_warm: bool,
}

#[derive(Clone, Copy)]
struct Setup {
    targets: &'static str,
    cases: usize,
    repeats: Repeats,
    golden: Option<&'static str>,
    is_known: bool,
    flaky_on: &'static [usize],
}

const WARM: Setup = Setup {
    targets: "nq",
    cases: 1,
    repeats: Repeats {
        count: None,
        extra: 0,
        shake: false,
        is_cold: false,
        is_fresh: false,
    },
    golden: None,
    is_known: false,
    flaky_on: &[],
};
const COLD: Setup = Setup {
    repeats: Repeats {
        is_cold: true,
        ..WARM.repeats
    },
    ..WARM
};

type Behaviour = fn(&Run) -> Outcome;

struct Row {
    name: &'static str,
    setup: Setup,
    behaviour: Behaviour,
    /// Those after the first round, and then a line for each fault of the launcher.
    rounds: &'static [&'static str],
}

fn outcome(result: TestResult, output: &str, exit: Option<Exit>) -> Outcome {
    let stdout = Digest::of(output.as_bytes());
    let nothing = Digest::of(b"");
    let step = Step {
        line: 0,
        tool: "opt".into(),
        args: Vec::new(),
        expects: Expects::Success,
        exit,
        stdin: nothing,
        stdout,
        stderr: nothing,
        frames: Vec::new(),
        activity: None,
        compared_stderr: None,
    };
    let observation = Observation {
        exit,
        line: 0,
        command: String::new(),
        stdout,
        stderr: nothing,
        steps: vec![step],
        files: BTreeMap::new(),
        ignored_files: BTreeMap::new(),
        compared_stderr: None,
    };
    Outcome {
        sha256: Some(stdout),
        milliseconds: 20,
        observation: Some(observation),
        ..Outcome::without_running(result)
    }
}

fn prints(output: impl ToString) -> Outcome {
    outcome(TestResult::Pass, &output.to_string(), Some(Exit::SUCCESS))
}

fn changing_step(change: impl Fn(Step) -> Step) -> Outcome {
    let mut outcome = prints("same");
    let steps = &mut outcome.observation.as_mut().unwrap().steps;
    steps[0] = change(steps[0].clone());
    outcome
}

fn fails() -> Outcome {
    outcome(TestResult::Fail, "failure", Some(Exit::Code(1)))
}

fn rejects(diagnostic: impl ToString) -> Outcome {
    Outcome {
        rejection: Some(diagnostic.to_string()),
        ..fails()
    }
}

fn times_out() -> Outcome {
    outcome(TestResult::Timeout, "", None)
}

fn is_obstructed() -> Outcome {
    Outcome::obstructed(Kind::Emulator, "an obstacle".into())
}

fn either(condition: bool, if_true: Outcome, if_false: Outcome) -> Outcome {
    if condition { if_true } else { if_false }
}

struct Observed {
    job: Job,
    role: Role,
    outcome: Outcome,
}

/// Plays the executor's part. Round `n` ends at `n` minutes.
fn simulate(setup: Setup, behaviour: Behaviour) -> (Vec<Vec<Observed>>, Rounds<'static>) {
    simulate_after(&Earlier::new(), setup, behaviour)
}

/// The results that an earlier run has kept, and when each was made.
type Earlier = BTreeMap<Cell, (Outcome, Backing, i64)>;

fn simulate_after(
    earlier: &Earlier,
    setup: Setup,
    behaviour: Behaviour,
) -> (Vec<Vec<Observed>>, Rounds<'static>) {
    let targets: Vec<char> = setup.targets.chars().collect();
    let emulated: Vec<bool> = targets.iter().map(|target| *target != 'n').collect();
    let expected = (0..setup.cases).map(|case| Expected {
        id: format!("lower::{case}"),
        goldens: Vec::from_iter(setup.golden.map(|golden| Digest::of(golden.as_bytes()))),
        is_known: setup.is_known,
        flaky_on: setup.flaky_on.to_vec(),
    });
    let mut rounds = Rounds::new(setup.repeats, &emulated, expected.collect(), &Outputs);
    for (cell, (outcome, backing, ran_at)) in earlier {
        rounds.offer(*cell, Offer::new(outcome, *backing, *ran_at));
    }
    let mut history = Vec::new();
    while let Some(jobs) = rounds.next_round() {
        let round = history.len();
        assert!(round < 20, "the rounds do not end");
        let mut observed = Vec::new();
        for job in jobs {
            let runs_once = setup.repeats.times(emulated[job.target]) == 1;
            let is_warm = ((runs_once && job.trial == Trial::First)
                || job.trial == Trial::WarmAgain)
                && rounds.may_start_warm()
                && setup.repeats.may_start_warm();
            let mut outcome = behaviour(&Run {
                case: job.case,
                target: targets[job.target],
                trial: job.trial,
                round,
                is_warm,
            });
            if is_warm && outcome.result != TestResult::Unsupported {
                outcome.warm = vec!["opt".into()];
            }
            if job.trial == Trial::Reused {
                outcome = earlier[&job.cell()].0.clone();
                outcome.is_reused = true;
            }
            let role = rounds.observe(&job, &outcome, Duration::from_secs(60 * round as u64));
            observed.push(Observed { job, role, outcome });
        }
        history.push(observed);
    }
    (history, rounds)
}

fn describe(job: &Job, setup: Setup) -> String {
    let trial = match job.trial {
        _ if job.audit_limit.is_some() => "Audit".to_owned(),
        Trial::Cold { is_repeat: false } => "Cold".to_owned(),
        Trial::Cold { is_repeat: true } => "ColdRepeat".to_owned(),
        Trial::Shaken(variation) => format!("{variation:?}"),
        other => format!("{other:?}"),
    };
    let target = &setup.targets[job.target..=job.target];
    match setup.cases {
        1 => format!("{target} {trial}"),
        _ => format!("{}{target} {trial}", job.case),
    }
}

fn check(table: &[Row]) {
    for row in table {
        let (history, rounds) = simulate(row.setup, row.behaviour);
        assert_eq!(history[0].len(), row.setup.cases * row.setup.targets.len());
        assert!(history[0].iter().all(|run| run.job.trial == Trial::First));
        let mut lines = Vec::new();
        for round in &history[1..] {
            let jobs: Vec<_> = round
                .iter()
                .map(|run| describe(&run.job, row.setup))
                .collect();
            lines.push(jobs.join(", "));
        }
        for fault in rounds.launcher_faults() {
            lines.push(format!("fault: {}", fault.mismatch.description));
        }
        assert_eq!(lines, row.rounds, "{}", row.name);
    }
}

#[test]
fn a_case_that_agrees_runs_as_often_as_was_asked() {
    let repeating = |count| Setup {
        repeats: Repeats {
            count: Some(count),
            ..WARM.repeats
        },
        ..WARM
    };
    check(&[
        Row {
            name: "only a native target repeats",
            setup: COLD,
            behaviour: |_| prints("same"),
            rounds: &["n Again"],
        },
        Row {
            name: "a plain pass on an emulated target runs once",
            setup: Setup {
                targets: "q",
                ..COLD
            },
            behaviour: |_| prints("same"),
            rounds: &[],
        },
        Row {
            name: "it matches its golden",
            setup: Setup {
                golden: Some("same"),
                ..COLD
            },
            behaviour: |_| prints("same"),
            rounds: &["n Again"],
        },
        Row {
            name: "--repeat 3",
            setup: repeating(3),
            behaviour: |_| prints("same"),
            rounds: &["n Again, q Again", "n Again, q Again"],
        },
        Row {
            name: "--repeat 1 makes the native run warm too",
            setup: repeating(1),
            behaviour: |_| prints("same"),
            rounds: &["n Audit, q Audit"],
        },
    ]);
}

#[test]
fn a_case_that_has_been_flaky_is_repeated_there_unless_it_has_varied_already() {
    let trials = |flaky_on, behaviour: Behaviour| {
        let (history, _) = simulate(Setup { flaky_on, ..WARM }, behaviour);
        let jobs = Vec::from_iter(history.iter().flatten().map(|run| describe(&run.job, WARM)));
        ["n Again", "q Cold", "q Again"]
            .map(|trial| jobs.iter().filter(|job| *job == trial).count())
    };
    assert_eq!(trials(&[0], |_| prints("same")), [REPEATS_WHEN_FLAKY, 0, 0]);
    assert_eq!(trials(&[1], |_| prints("same")), [0, 1, REPEATS_WHEN_FLAKY]);
    assert_eq!(trials(&[0], |run| prints(run.round))[0], 1);
}

#[test]
fn a_finding_is_confirmed_by_cold_runs() {
    check(&[
        Row {
            name: "a warm difference",
            setup: WARM,
            behaviour: |run| prints(run.target),
            rounds: &["n WarmAgain", "n Again", "q ColdRepeat"],
        },
        Row {
            name: "a cold difference",
            setup: COLD,
            behaviour: |run| prints(run.target),
            rounds: &["n Again", "n Again", "q Again"],
        },
        Row {
            name: "without a native target, the heap is moved",
            setup: Setup {
                targets: "qr",
                ..WARM
            },
            behaviour: |run| prints(run.target),
            rounds: &["q ColdRepeat, r ColdRepeat", "q MovedHeap, r MovedHeap"],
        },
        Row {
            name: "but not for a failure",
            setup: Setup {
                targets: "q",
                ..WARM
            },
            behaviour: |_| fails(),
            rounds: &["q ColdRepeat"],
        },
        Row {
            name: "all agree, and miss the golden",
            setup: Setup {
                golden: Some("old"),
                ..WARM
            },
            behaviour: |_| prints("new"),
            rounds: &["n WarmAgain", "n Again", "q Audit"],
        },
        Row {
            name: "a known case that agrees",
            setup: Setup {
                is_known: true,
                ..WARM
            },
            behaviour: |_| prints("same"),
            rounds: &["n WarmAgain", "q Cold"],
        },
        Row {
            name: "a crash that XFAIL excuses",
            setup: WARM,
            behaviour: |_| outcome(TestResult::Xfail, "", Some(Exit::Signal(6))),
            rounds: &["n WarmAgain", "q Cold"],
        },
    ]);
}

#[test]
fn a_target_that_is_flaky_does_not_run_again() {
    check(&[
        Row {
            name: "natively",
            setup: WARM,
            behaviour: |run| either(run.target == 'n', prints(run.round), prints(0)),
            rounds: &["n WarmAgain", "n Again", "q ColdRepeat"],
        },
        Row {
            name: "under QEMU",
            setup: Setup {
                targets: "qr",
                ..COLD
            },
            behaviour: |run| either(run.target == 'q', prints(run.round), prints("steady")),
            rounds: &["q Again, r Again", "r MovedHeap"],
        },
    ]);
}

#[test]
fn only_standard_error_that_has_not_varied_is_confirmed() {
    fn saying(text: String) -> Outcome {
        changing_step(|step| complaining(step, &text))
    }
    check(&[
        Row {
            name: "a steady difference",
            setup: WARM,
            behaviour: |run| saying(format!("on {}\n", run.target)),
            rounds: &["n WarmAgain", "n Again", "q ColdRepeat"],
        },
        Row {
            name: "it varies natively, so there is only the audit",
            setup: WARM,
            behaviour: |run| saying(format!("{} ticks\n", run.round * 10 + run.target as usize)),
            rounds: &["n WarmAgain", "n Again", "q Audit"],
        },
        Row {
            name: "a steady difference beside a varying line",
            setup: WARM,
            behaviour: |run| saying(format!("{} ticks\non {}\n", run.round, run.target)),
            rounds: &[
                "n WarmAgain",
                "n Again",
                "n Again",
                "q ColdRepeat",
                "q Again",
            ],
        },
        Row {
            name: "it varies only under QEMU",
            setup: WARM,
            behaviour: |run| {
                let ticks = if run.target == 'n' { 0 } else { run.round + 1 };
                saying(format!("{ticks} ticks\n"))
            },
            rounds: &["n WarmAgain", "n Again", "q ColdRepeat", "q Again"],
        },
    ]);
}

#[test]
fn the_files_that_a_step_wrote_count_like_its_output() {
    fn writing(contents: impl ToString) -> Outcome {
        changing_step(|step| observed(step, &[("<temporary 1>", &contents.to_string())]))
    }
    check(&[
        Row {
            name: "a difference",
            setup: WARM,
            behaviour: |run| writing(run.target),
            rounds: &["n WarmAgain", "n Again", "q ColdRepeat"],
        },
        Row {
            name: "one side was not observed",
            setup: COLD,
            behaviour: |run| either(run.target == 'n', writing("a"), prints("same")),
            rounds: &["n Again"],
        },
        Row {
            name: "the launcher changes a file",
            setup: Setup {
                targets: "q",
                ..WARM
            },
            behaviour: |run| writing(run.is_warm),
            rounds: &[
                "q Audit",
                "q Again",
                "q MovedHeap, q Shifted(1), q Shifted(43)",
                "fault: `opt` writes something else",
            ],
        },
    ]);
}

#[test]
fn one_rejection_on_every_target_is_no_failure() {
    check(&[
        Row {
            name: "not applicable",
            setup: WARM,
            behaviour: |_| rejects("no such op"),
            rounds: &["n WarmAgain", "q Audit"],
        },
        Row {
            name: "not applicable where it is supported",
            setup: COLD,
            behaviour: |run| {
                let skipped = Outcome::without_running(TestResult::Unsupported);
                either(run.target == 'n', skipped, rejects("no such op"))
            },
            rounds: &[],
        },
        Row {
            name: "each target has its own diagnostic",
            setup: WARM,
            behaviour: |run| rejects(run.target),
            rounds: &["n WarmAgain", "n Again", "q ColdRepeat"],
        },
        Row {
            name: "one target fails in another way",
            setup: WARM,
            behaviour: |run| either(run.target == 'n', rejects("no such op"), fails()),
            rounds: &["n WarmAgain", "n Again", "q ColdRepeat"],
        },
    ]);
}

#[test]
fn shaking_comes_last_and_only_where_the_case_finished() {
    let repeats = Repeats {
        shake: true,
        ..WARM.repeats
    };
    check(&[Row {
        name: "--shake",
        setup: Setup { repeats, ..WARM },
        behaviour: |run| {
            let output = prints(matches!(run.trial, Trial::Shaken(_)));
            either(run.target == 'n', output, times_out())
        },
        rounds: &[
            "n Again",
            "n Steady, n Steady, n HeapLayout, n LoadAddresses, n MemoryContents, n Clock, \
             n ThreadCount, n Locale, n WorkingFolder, n RandomBytes",
        ],
    }]);
}

#[test]
fn where_addresses_move_a_variation_that_seems_to_matter_is_confirmed() {
    use Variation::{Clock, Locale, Steady};
    let confirming = [[Clock; 4].as_slice(), &[Steady; 8]].concat();
    for (outputs, expected) in [
        (["a", "a", "a", "a"], Vec::new()),
        (["a", "a", "b", "a"], confirming),
        (["a", "b", "b", "a"], Vec::new()),
    ] {
        let mut runs = ShakenRuns::default();
        for (variation, output) in [Steady, Steady, Clock, Locale].into_iter().zip(outputs) {
            runs.add(variation, &prints(output));
        }
        assert_eq!(runs.confirmations(), expected, "{outputs:?}");
    }
}

#[test]
fn each_job_has_its_role_and_its_earliest_start() {
    let shaking = Setup {
        repeats: Repeats {
            shake: true,
            ..WARM.repeats
        },
        ..WARM
    };
    let agrees: Behaviour = |_| prints("same");
    let differs: Behaviour = |run| prints(run.target);
    let breaks: Behaviour = |run| either(run.round == 0, prints("same"), is_obstructed());
    for (setup, behaviour, round, name, role, not_before) in [
        (WARM, agrees, 0, "q First", Role::First, None),
        (WARM, agrees, 1, "n WarmAgain", Role::Rerun, Some(1)),
        (WARM, agrees, 2, "q Audit", Role::First, None),
        (WARM, differs, 2, "n Again", Role::Rerun, Some(1)),
        (WARM, differs, 3, "q ColdRepeat", Role::First, Some(1)),
        (COLD, breaks, 1, "n Again", Role::First, Some(1)),
        (shaking, agrees, 2, "q Clock", Role::Rerun, None),
    ] {
        let (history, _) = simulate(setup, behaviour);
        let mut runs = history[round].iter();
        let run = runs.find(|run| describe(&run.job, setup) == name).unwrap();
        assert_eq!(run.role, role, "{name}");
        assert_eq!(
            run.job.not_before,
            not_before.map(Duration::from_secs),
            "{name}"
        );
    }
}

#[test]
fn three_agreeing_cases_are_audited_with_fifty_times_their_warm_time() {
    let setup = Setup {
        targets: "q",
        cases: 10,
        ..WARM
    };
    let (history, _) = simulate(setup, |_| prints("same"));
    let limits: Vec<_> = history[1].iter().map(|run| run.job.audit_limit).collect();
    assert_eq!(limits, [Some(Duration::from_secs(1)); 3]);
    assert_eq!(history.len(), 2);
}
