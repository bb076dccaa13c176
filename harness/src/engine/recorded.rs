//! Works on runs that are already recorded: judges one again, or merges several.
//!
//! To judge a run is to derive its findings and verdict from its stored outputs. A piece is a
//! partial run, of one shard or of some targets, as from one CI job.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::analysis::judge::judge;
use crate::analysis::merge::{Piece, join, remove_foreign_pieces};
use crate::base::progress;
use crate::base::system::files::text_of;
use crate::model::piece::PieceProblem;
use crate::model::record::Run;
use crate::model::report::Report;
use crate::store::run::RunFolder;

/// Reads the run in `path`, checks that it is undamaged, and judges it.
pub fn load(path: &Path) -> Result<(Run, Report)> {
    let folder = RunFolder::at(path);
    let run = folder.read_verified()?;
    let report = judge(&run, &folder.store)?;
    Ok((run, report))
}

/// Joins the pieces in `paths` into one run that is recorded in `out`. A piece that is unreadable,
/// or belongs to another run, makes the merged run incomplete.
pub fn merge(paths: &[PathBuf], out: &Path) -> Result<Report> {
    RunFolder::check_is_free(out)?;
    let mut pieces = Vec::new();
    let mut problems = Vec::new();
    for path in paths {
        match RunFolder::at(path).read_verified() {
            Ok(run) => pieces.push(Piece {
                name: text_of(path),
                run,
            }),
            Err(error) => {
                problems.push(PieceProblem::Unreadable.with_message(format!("{error:#}")))
            }
        }
    }
    problems.extend(remove_foreign_pieces(&mut pieces));
    if pieces.is_empty()
        && let Some(first) = problems.first()
    {
        bail!("there is nothing to merge: {first}");
    }

    let merged = RunFolder::create(out)?;
    for (index, piece) in pieces.iter_mut().enumerate() {
        copy_files(piece, &merged, &format!("piece-{}", index + 1))?;
    }
    let used = pieces.len();
    let run = join(pieces, problems).context("there is nothing to merge")?;
    merged.finish(&run)?;
    progress::report(progress::Run::Merged {
        merged: used,
        given: paths.len(),
        folder: &merged.path,
    });
    judge(&run, &merged.store)
}

/// Copies the piece's outputs, and its logs into a folder called `label`, and points its problems
/// there.
fn copy_files(piece: &mut Piece, merged: &RunFolder, label: &str) -> Result<()> {
    merged.take_from(
        &RunFolder::at(Path::new(&piece.name)),
        &piece.run.digests(),
        label,
    )?;
    let old_logs = piece
        .run
        .logs
        .replace(text_of(&merged.logs()))
        .unwrap_or_default();
    let new_logs = text_of(&merged.logs().join(label));
    for problem in &mut piece.run.findings {
        problem.move_logs(&old_logs, &new_logs);
    }
    Ok(())
}
