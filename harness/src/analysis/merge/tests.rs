//! Tables of pieces, and of the runs that they join into.
//!
//! A piece is what `run --target` or `run --shard` records. `outline` gives a report's verdict, then
//! each finding of a case as `KIND STATUS TARGETS`, then each of the run as `NAME SEVERITY TARGETS`.

use super::{Piece, join, remove_foreign_pieces};
use crate::analysis::judge::baseline::{Age, Baseline};
use crate::analysis::judge::fixtures::*;
use crate::base::digest::Digest;
use crate::model::finding::Caveat;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::model::record::{Outcome, Run};
use crate::model::shard::Shard;

/// Enough cases that each of two shards has some. One of them differs.
fn whole() -> Run {
    let agreeing = (0..6).map(|number| everywhere(&format!("p::{number}.mlir"), prints("a")));
    let differing = case(
        "p::order.mlir",
        [prints(IN_ORDER), prints(REORDERED), prints(REORDERED)],
    );
    run(agreeing.chain([differing]))
}

/// What `run --target` records.
fn on_target(mut run: Run, target: &str) -> Run {
    run.partial = true;
    run.targets.retain(|record| record.name == target);
    for case in &mut run.cases {
        case.outcomes.retain(|name, _| name == target);
    }
    run
}

/// What `run --shard NUMBER/2` records.
fn shard(mut run: Run, number: u64) -> Run {
    let shard = Shard { number, of: 2 };
    let selection = run.selection.as_mut().unwrap();
    selection.shard = Some(shard);
    selection.cases = run.cases.iter().map(|case| case.id.clone()).collect();
    run.cases.retain(|case| shard.has(&case.id));
    run.partial = true;
    run
}

fn by_target() -> Vec<Run> {
    TARGETS.map(|target| on_target(whole(), target)).into()
}

fn merged(runs: Vec<Run>) -> Run {
    let mut pieces: Vec<Piece> = runs
        .into_iter()
        .map(|run| Piece {
            name: "piece".into(),
            run,
        })
        .collect();
    let problems = remove_foreign_pieces(&mut pieces);
    join(pieces, problems).unwrap()
}

const DIFFERENCE: &str = "op-order Failing aarch64,s390x";

#[test]
fn all_the_pieces_in_any_order_give_the_whole_run() {
    let by_both = by_target()
        .into_iter()
        .map(|run| shard(run, 1))
        .chain([shard(whole(), 2)])
        .collect();
    let in_two_merges = vec![
        merged(by_target().drain(..2).collect()),
        on_target(whole(), "s390x"),
    ];
    for (what, pieces) in [
        ("by shard", vec![shard(whole(), 2), shard(whole(), 1)]),
        ("by target", by_target().into_iter().rev().collect()),
        ("by both", by_both),
        ("in two merges", in_two_merges),
        (
            "with one twice",
            vec![shard(whole(), 1), shard(whole(), 2), shard(whole(), 2)],
        ),
    ] {
        let run = merged(pieces);
        assert!(!run.partial, "{what}");
        assert_eq!(run.all_cases(), whole().all_cases(), "{what}");
        assert_eq!(outline(&judged(&run)), ["fail", DIFFERENCE], "{what}");
    }
}

#[test]
fn a_difference_that_a_merge_sees_first_is_the_same_finding() {
    let (base, now) = (judged(&whole()), judged(&merged(by_target())));
    let (case, finding) = now.case_findings().next().unwrap();
    assert_eq!(finding.caveats, [Caveat::FirstSeenInMerge]);
    assert_eq!(Baseline::new(&base).age(case, finding), Age::Existing);
}

#[test]
fn a_missing_piece_is_named_with_its_cases() {
    let without_s390x = merged(by_target().drain(..2).collect());
    assert!(without_s390x.partial);
    assert_eq!(
        outline(&judged(&without_s390x)),
        [
            "incomplete",
            "op-order Failing aarch64",
            "missing piece Error s390x"
        ]
    );

    let without_a_shard = merged(vec![shard(whole(), 1)]);
    let lost: Vec<String> = shard(whole(), 2)
        .cases
        .into_iter()
        .map(|case| case.id)
        .collect();
    assert!(!lost.is_empty());
    assert_eq!(without_a_shard.findings[0].cases, lost);
    assert!(
        without_a_shard.findings[0]
            .message
            .contains("(of shard 2/2)")
    );
}

#[test]
fn a_piece_of_another_run_is_left_out() {
    let changes: [fn(&mut Run); 5] = [
        |run| run.commit = Some("other".into()),
        |run| run.config_sha256 = Digest::of(b"other"),
        |run| run.samebits = "9.9.9".into(),
        |run| run.selection.as_mut().unwrap().sources = Some(Digest::of(b"other")),
        |run| run.cases.truncate(3),
    ];
    for change in changes {
        let mut pieces = by_target();
        for piece in &mut pieces {
            piece.selection.as_mut().unwrap().sources = Some(Digest::of(b"sources"));
        }
        change(&mut pieces[0]);
        assert_eq!(
            outline(&judged(&merged(pieces))),
            [
                "incomplete",
                "foreign piece Error",
                "missing piece Error x86_64"
            ]
        );
    }
}

#[test]
fn a_target_that_could_not_be_built_is_told_once_and_is_not_missing() {
    let unbuilt = |number| {
        changed(shard(on_target(whole(), "s390x"), number), |run| {
            run.cases.iter_mut().for_each(|case| case.outcomes.clear());
            run.findings = vec![Problem::error(Kind::Build, "build", "it failed").on("s390x")];
        })
    };
    let pieces = by_target()
        .into_iter()
        .take(2)
        .chain([unbuilt(1), unbuilt(2)]);
    assert_eq!(
        outline(&judged(&merged(pieces.collect()))),
        [
            "incomplete",
            "op-order Failing aarch64",
            "build Error s390x"
        ]
    );
}

#[test]
fn a_pass_that_one_targets_tool_lacks_is_absent_there() {
    let mut pieces = by_target();
    for piece in &mut pieces {
        piece.selection.as_mut().unwrap().discovered = names(&["p"]);
    }
    pieces[2].cases.remove(0);
    assert_eq!(
        outline(&judged(&merged(pieces))),
        ["fail", DIFFERENCE, "absent Warning s390x"]
    );
}

#[test]
fn pieces_that_overlap_give_one_verdict_in_either_order() {
    let piece = |outcome: &Outcome| {
        run([case(
            "p::a.mlir",
            [prints("a"), prints("a"), outcome.clone()],
        )])
    };
    for (other, expected) in [
        (prints("a"), &["pass"][..]),
        (prints("b"), &["fail", "unstable Failing s390x"]),
        (times_out(), &["fail", "unstable Failing s390x"]),
        (
            cannot_import("numpy"),
            &["incomplete", "dependency Failing s390x"],
        ),
    ] {
        for pair in [[&prints("a"), &other], [&other, &prints("a")]] {
            assert_eq!(outline(&judged(&merged(pair.map(piece).into()))), expected);
        }
    }
}

#[test]
fn pieces_with_different_sysroots_get_a_note() {
    let with_libc = |number, version: &str| {
        changed(shard(whole(), number), |run| {
            run.targets[2]
                .packages
                .insert("libc6".into(), version.into());
        })
    };
    let run = merged(vec![with_libc(1, "2.36-9"), with_libc(2, "2.36-10")]);
    assert_eq!(
        outline(&judged(&run)),
        ["fail", DIFFERENCE, "sysroot Note s390x"]
    );
}
