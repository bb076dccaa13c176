//! Finds the pieces of a merge that do not belong to the same run as the rest, such as a shard of
//! another commit.
//!
//! A piece is what one CI job recorded: a shard of the cases, or some of the targets. Merging a
//! foreign one would show its other sources as a difference between targets.

use super::Piece;
use crate::model::piece::PieceProblem;
use crate::model::problem::Problem;
use crate::model::record::Run;

/// Keeps the pieces of the run that most of them belong to, and returns a problem for each of the
/// others.
pub fn remove_foreign_pieces(pieces: &mut Vec<Piece>) -> Vec<Problem> {
    let matching_count = |piece: &Piece| {
        pieces
            .iter()
            .filter(|other| mismatch(&piece.run, &other.run).is_none())
            .count()
    };
    // Reversed, so that the first piece wins a tie.
    let Some(typical) = pieces
        .iter()
        .rev()
        .max_by_key(|piece| matching_count(piece))
    else {
        return Vec::new();
    };
    let mismatches: Vec<Option<String>> = pieces
        .iter()
        .map(|piece| mismatch(&piece.run, &typical.run))
        .collect();

    let mut problems = Vec::new();
    for (piece, mismatch) in std::mem::take(pieces).into_iter().zip(mismatches) {
        match mismatch {
            None => pieces.push(piece),
            Some(mismatch) => {
                let problem =
                    PieceProblem::Foreign.with_message(format!("{} {mismatch}", piece.name));
                problems.push(problem.with_fix("it was left out; run that piece again"));
            }
        }
    }
    problems
}

/// Why `run` is not a piece of the same whole as `rest`, as the end of a sentence about it.
fn mismatch(run: &Run, rest: &Run) -> Option<String> {
    if run.commit != rest.commit {
        let [ours, theirs] = [run, rest].map(|run| run.commit.as_deref().unwrap_or("none"));
        Some(format!(
            "is of the commit {ours}, and the rest are of {theirs}"
        ))
    } else if run.config_sha256 != rest.config_sha256 {
        Some("is of another configuration".into())
    } else if run.samebits != rest.samebits {
        Some(format!(
            "was run by samebits {}, and the rest by {}",
            run.samebits, rest.samebits
        ))
    } else if read_other_files(run, rest) || configured_cases(run) != configured_cases(rest) {
        Some("was run on other files: the tests, the corpus, the goldens or uncommitted changes differ".into())
    } else {
        None
    }
}

fn read_other_files(a: &Run, b: &Run) -> bool {
    let sources = |run: &Run| run.selection.as_ref()?.sources;
    matches!((sources(a), sources(b)), (Some(a), Some(b)) if a != b)
}

/// The cases that are the same for every target. Others are discovered by asking the built tools,
/// as for their passes, and so may rightly differ between pieces.
fn configured_cases(run: &Run) -> Vec<&str> {
    let mut ids = run.all_cases();
    ids.retain(|id| !run.is_discovered(id));
    ids
}
