//! A second run, which is offered the emulated results of a first.

use super::*;

const THREE_CASES: Setup = Setup { cases: 3, ..WARM };
const NATIVE_ROUNDS: [&str; 2] = [
    "0n First, 1n First, 2n First",
    "0n WarmAgain, 1n WarmAgain, 2n WarmAgain",
];

/// What a run keeps. The last case ran longest ago.
fn kept_by(setup: Setup, behaviour: Behaviour) -> Earlier {
    let (history, rounds) = simulate(setup, behaviour);
    let mut earlier = Earlier::new();
    for Observed { job, role, outcome } in history.into_iter().flatten() {
        if job.target > 0
            && role == Role::First
            && let Some(backing) = rounds.backing_of(job.cell())
        {
            earlier.insert(job.cell(), (outcome, backing, -(job.case as i64)));
        }
    }
    earlier
}

fn second_run(first: Behaviour, second: Behaviour) -> (Vec<String>, Rounds<'static>) {
    let (history, rounds) = simulate_after(&kept_by(THREE_CASES, first), THREE_CASES, second);
    let line = |round: &Vec<Observed>| {
        let jobs = round.iter().map(|run| describe(&run.job, THREE_CASES));
        Vec::from_iter(jobs).join(", ")
    };
    let lines = Vec::from_iter(history.iter().map(line));
    assert_eq!(lines[..2], NATIVE_ROUNDS);
    (lines[2..].to_vec(), rounds)
}

#[test]
fn the_oldest_result_is_audited_and_the_rest_are_reused() {
    let (rounds, _) = second_run(|_| prints("same"), |_| prints("same"));
    assert_eq!(rounds, ["2q First", "0q Reused, 1q Reused"]);
}

#[test]
fn a_case_whose_native_output_has_changed_runs_again() {
    let (rounds, _) = second_run(|_| prints(false), |run| prints(run.case == 2));
    // The reused result is the one that was audited, and so is cold. It vouches for no server.
    assert_eq!(rounds, ["1q First, 2q First", "0q Reused", "2q Audit"]);

    fn saying(has_changed: bool) -> Outcome {
        changing_step(|step| complaining(step, &format!("{has_changed}\n")))
    }
    let (rounds, _) = second_run(|_| saying(false), |run| saying(run.case == 0));
    assert_eq!(rounds, ["0q First, 2q First", "1q Reused"]);
}

#[test]
fn an_unstable_case_is_neither_kept_nor_reused() {
    let flaky: Behaviour = |run| prints(run.case == 0 && run.target == 'n' && run.round > 0);
    let kept = kept_by(THREE_CASES, flaky);
    assert_eq!(Vec::from_iter(kept.keys().map(|cell| cell.case)), [1, 2]);

    let (lines, rounds) = second_run(|_| prints(false), flaky);
    assert_eq!(
        lines,
        [
            "0n Again",
            "0q First, 2q First",
            "1q Reused",
            "0q ColdRepeat"
        ]
    );
    assert_eq!(Vec::from_iter(rounds.unreliable_cases()), [0]);
}

#[test]
fn nothing_is_kept_without_a_native_run() {
    let emulated_only = Setup {
        targets: "qr",
        ..THREE_CASES
    };
    assert!(kept_by(emulated_only, |_| prints("same")).is_empty());
}

#[test]
fn one_audit_that_differs_has_everything_run_anew() {
    let (lines, rounds) = second_run(
        |_| prints(false),
        |run| prints(run.case == 2 && run.target == 'q'),
    );
    assert_eq!(lines[..3], ["2q First", "2q Cold", "0q First, 1q First"]);
    assert_eq!(Vec::from_iter(rounds.unreliable_cases()), [2]);

    fn saying(text: &str) -> Outcome {
        changing_step(|step| complaining(step, text))
    }
    let (_, rounds) = second_run(
        |_| saying("old\n"),
        |run| either(run.target == 'q', saying("new\n"), saying("old\n")),
    );
    assert_eq!(Vec::from_iter(rounds.unreliable_cases()), [2]);
}

#[test]
fn an_audit_that_differs_only_warm_blames_no_earlier_result() {
    let (lines, rounds) = second_run(
        |_| prints(false),
        |run| prints(run.target == 'q' && run.is_warm),
    );
    assert_eq!(lines[..3], ["2q First", "2q Cold", "0q Reused, 1q Reused"]);
    assert_eq!(rounds.unreliable_cases().count(), 0);
}

#[test]
fn a_difference_is_reused_only_if_it_was_confirmed() {
    let differs: Behaviour = |run| prints(run.case == 0 && run.target == 'q');
    let (rounds, _) = second_run(differs, differs);
    assert_eq!(rounds, ["2q First", "0q Reused, 1q Reused", "0n Again"]);

    let mut earlier = kept_by(THREE_CASES, differs);
    for (_, backing, _) in earlier.values_mut() {
        backing.is_confirmed = false;
    }
    let (history, _) = simulate_after(&earlier, THREE_CASES, differs);
    let jobs = history
        .iter()
        .flatten()
        .map(|run| describe(&run.job, THREE_CASES));
    let of_difference = Vec::from_iter(jobs.filter(|job| job.starts_with("0q")));
    assert_eq!(of_difference, ["0q Reused", "0q First", "0q Again"]);
}
