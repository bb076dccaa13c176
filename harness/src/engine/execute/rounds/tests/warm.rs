//! Warm runs that do not agree with cold ones.

use super::*;

#[test]
fn a_warm_run_that_differs_is_put_down_to_the_case_or_the_launcher() {
    const PROBES: &str = "q MovedHeap, q Shifted(1), q Shifted(43)";
    let one_target = Setup {
        targets: "q",
        ..WARM
    };
    check(&[
        Row {
            name: "the case reads the clock",
            setup: one_target,
            behaviour: |run| prints(run.round),
            rounds: &["q Audit", "q Again"],
        },
        Row {
            name: "the case depends on addresses",
            setup: one_target,
            behaviour: |run| prints(run.is_warm || run.trial == Trial::Shifted(43)),
            rounds: &["q Audit", "q Again", PROBES],
        },
        Row {
            name: "the launcher changes the output",
            setup: one_target,
            behaviour: |run| prints(run.is_warm),
            rounds: &[
                "q Audit",
                "q Again",
                PROBES,
                "fault: `opt` prints something else",
            ],
        },
        Row {
            name: "the launcher makes it fail",
            setup: one_target,
            behaviour: |run| either(run.is_warm, fails(), prints("same")),
            rounds: &[
                "q ColdRepeat",
                "q Again",
                PROBES,
                "fault: `opt` has exit status 1 warm and exit status 0 cold",
            ],
        },
        Row {
            name: "a cold failure is confirmed, which is its plain repeat",
            setup: one_target,
            behaviour: |run| either(run.is_warm, prints("same"), fails()),
            rounds: &[
                "q Audit",
                "q Again",
                PROBES,
                "fault: `opt` has exit status 0 warm and exit status 1 cold",
            ],
        },
        Row {
            name: "one fault has every warm case of its tool redone",
            setup: Setup {
                cases: 5,
                ..one_target
            },
            behaviour: |run| either(run.is_warm && run.case == 4, fails(), prints("same")),
            rounds: &[
                "0q Audit, 1q Audit, 2q Audit, 4q ColdRepeat",
                "4q Again",
                "4q MovedHeap, 4q Shifted(1), 4q Shifted(43)",
                "3q First",
                "fault: `opt` has exit status 1 warm and exit status 0 cold",
            ],
        },
    ]);
}

#[test]
fn one_fault_explains_the_other_mismatches_of_its_tool() {
    let setup = Setup {
        targets: "q",
        cases: 40,
        ..WARM
    };
    let (history, rounds) = simulate(setup, |run| either(run.is_warm, fails(), prints("same")));
    let sizes: Vec<usize> = history.iter().map(Vec::len).collect();
    // Two are repeated; then they get three probes each, while two more are repeated.
    assert_eq!(sizes, [40, 40, 2, 8]);
    assert_eq!(rounds.launcher_faults().len(), 1);
}

#[test]
fn a_run_that_does_not_finish_is_not_repeated() {
    let one_target = Setup {
        targets: "q",
        ..WARM
    };
    check(&[
        Row {
            name: "a cold timeout",
            setup: COLD,
            behaviour: |_| times_out(),
            rounds: &[],
        },
        Row {
            name: "a warm timeout is still replaced",
            setup: WARM,
            behaviour: |_| times_out(),
            rounds: &["q Cold"],
        },
        Row {
            name: "so is a warm obstacle",
            setup: WARM,
            behaviour: |_| is_obstructed(),
            rounds: &["q Cold"],
        },
        Row {
            name: "a cold run may be too slow for the case's limit",
            setup: one_target,
            behaviour: |run| either(run.is_warm, fails(), times_out()),
            rounds: &["q ColdRepeat"],
        },
        Row {
            name: "an audit may not",
            setup: one_target,
            behaviour: |run| either(run.is_warm, prints("same"), times_out()),
            rounds: &[
                "q Audit",
                "fault: `opt` has exit status 0 warm and no end cold",
            ],
        },
        Row {
            name: "the warm run hid an obstacle",
            setup: Setup {
                is_known: true,
                ..one_target
            },
            behaviour: |run| either(run.is_warm, prints("same"), is_obstructed()),
            rounds: &[
                "q Cold",
                "fault: its steps agree as far as they go, and the rest does not",
            ],
        },
        Row {
            name: "an obstacle in a repeat ends the confirming there",
            setup: COLD,
            behaviour: |run| either(run.round == 1, is_obstructed(), fails()),
            rounds: &["n Again", "q Again"],
        },
    ]);
}

#[test]
fn a_warm_native_repeat_that_differs_is_a_flake_unless_warm_and_cold_runs_keep_apart() {
    const SEVEN: &str = "n Again, n Again, n Again, n Again, n WarmAgain, n WarmAgain, n WarmAgain";
    fn is_warm_repeat(run: &Run) -> bool {
        run.trial == Trial::WarmAgain
    }
    check(&[
        Row {
            name: "the next cold run differs too",
            setup: WARM,
            behaviour: |run| prints(run.target == 'n' && run.round > 0),
            rounds: &["n WarmAgain", "n Again", "q ColdRepeat"],
        },
        Row {
            name: "a later one does",
            setup: WARM,
            behaviour: |run| prints(is_warm_repeat(run) || run.round == 4),
            rounds: &[
                "n WarmAgain",
                "n Again",
                "n WarmAgain",
                SEVEN,
                "q ColdRepeat",
            ],
        },
        Row {
            name: "the next warm run is as the cold ones",
            setup: WARM,
            behaviour: |run| prints(run.round == 1),
            rounds: &["n WarmAgain", "n Again", "n WarmAgain", "q ColdRepeat"],
        },
        Row {
            name: "only its standard error differs",
            setup: WARM,
            behaviour: |run| {
                let text = format!("{}\n", is_warm_repeat(run));
                changing_step(|step| complaining(step, &text))
            },
            rounds: &["n WarmAgain", "n Again", "q Audit"],
        },
    ]);

    let (history, rounds) = simulate(WARM, |run| prints(is_warm_repeat(run)));
    assert_eq!(
        Vec::from_iter(history.iter().map(Vec::len)),
        [2, 1, 1, 1, 7, 1]
    );
    assert_eq!(history[1][0].role, Role::Withheld);
    assert_eq!(Vec::from_iter(rounds.cases_with_unexplained_repeat(0)), [0]);
    assert!(rounds.backing_of(Cell { case: 0, target: 1 }).is_none());
}

#[test]
fn a_target_that_does_what_a_cold_native_run_does_needs_no_confirming() {
    let three = Setup {
        targets: "nqr",
        ..WARM
    };
    check(&[
        Row {
            name: "it fails everywhere",
            setup: three,
            behaviour: |_| fails(),
            rounds: &["n WarmAgain", "n Again", "q Audit, r Audit"],
        },
        Row {
            name: "one target differs",
            setup: three,
            behaviour: |run| prints(run.target == 'r'),
            rounds: &["n WarmAgain", "n Again", "q Audit, r ColdRepeat"],
        },
        Row {
            name: "the cold run of a finding serves as its target's audit",
            setup: Setup { cases: 2, ..three },
            behaviour: |run| prints(run.target == 'r' && run.case == 0),
            rounds: &[
                "0n WarmAgain, 1n WarmAgain",
                "0n Again",
                "0q Audit, 0r ColdRepeat",
            ],
        },
        Row {
            name: "the native target turns out to vary",
            setup: Setup {
                cases: 2,
                golden: Some("old"),
                ..WARM
            },
            behaviour: |run| prints(run.target == 'n' && run.round == 2),
            rounds: &[
                "0n WarmAgain, 1n WarmAgain",
                "0n Again, 1n Again",
                "0q ColdRepeat, 1q ColdRepeat",
            ],
        },
    ]);
}
