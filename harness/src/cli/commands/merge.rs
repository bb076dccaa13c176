//! `samebits merge`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::analysis::judge::judge;
use crate::analysis::merge::{Piece, UNREADABLE_PIECE, join, set_strangers_aside};
use crate::base::progress;
use crate::base::system::files::text_of;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::model::report::Report;
use crate::store::run::RunFolder;

/// The folder for a piece's logs.
fn label(index: usize) -> String {
    format!("piece-{}", index + 1)
}

pub fn command(folders: &[PathBuf], out: &Path) -> Result<Report> {
    RunFolder::check_is_free(out)?;
    let (mut pieces, mut findings) = (Vec::new(), Vec::new());
    for path in folders {
        let folder = RunFolder::at(path);
        match folder.read_verified() {
            Ok(run) => pieces.push(Piece {
                name: text_of(path),
                run,
            }),
            Err(error) => findings.push(Problem::error(
                Kind::Harness,
                UNREADABLE_PIECE,
                format!("{error:#}"),
            )),
        }
    }
    findings.extend(set_strangers_aside(&mut pieces));
    let logs = std::path::absolute(RunFolder::at(out).logs())?;
    for (index, Piece { run, .. }) in pieces.iter_mut().enumerate() {
        let old = run.logs.replace(text_of(&logs)).unwrap_or_default();
        run.findings
            .iter_mut()
            .for_each(|finding| finding.move_logs(&old, &text_of(&logs.join(label(index)))));
    }
    let sources: Vec<_> = pieces
        .iter()
        .map(|piece| (RunFolder::at(Path::new(&piece.name)), piece.run.digests()))
        .collect();
    let first_problem = findings
        .first()
        .map_or(String::new(), |finding| finding.message.clone());
    let run = join(pieces, findings)
        .with_context(|| format!("there is nothing to merge: {first_problem}"))?;

    let merged = RunFolder::create(out)?;
    for (index, (piece, digests)) in sources.iter().enumerate() {
        merged.take_from(piece, digests, &label(index))?;
    }
    merged.finish(&run)?;
    progress::report(progress::Run::Merged {
        merged: sources.len(),
        given: folders.len(),
        folder: &merged.path,
    });
    judge(&run, &merged.store)
}
