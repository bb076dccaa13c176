//! `samebits merge`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::finding::{Kind, RunFinding};
use crate::judge::{Report, judge};
use crate::record::folder::RunFolder;
use crate::record::merge::{Piece, join, set_strangers_aside};
use crate::report::progress::announce;
use crate::system::files::text_of;

pub fn command(folders: &[PathBuf], out: &Path) -> Result<Report> {
    RunFolder::check_is_free(out)?;
    let (mut pieces, mut findings) = (Vec::new(), Vec::new());
    for path in folders {
        let folder = RunFolder::at(path);
        match folder.read().and_then(|run| folder.store.verify(&run.digests()).map(|()| run)) {
            Ok(run) => pieces.push(Piece { name: text_of(path), run }),
            Err(error) => findings.push(RunFinding::error(Kind::Harness, "unreadable piece", format!("{error:#}"))),
        }
    }
    findings.extend(set_strangers_aside(&mut pieces));
    let sources: Vec<_> =
        pieces.iter().map(|piece| (RunFolder::at(Path::new(&piece.name)), piece.run.digests())).collect();
    let first_problem = findings.first().map_or(String::new(), |finding| finding.message.clone());
    let run = join(pieces, findings).with_context(|| format!("there is nothing to merge: {first_problem}"))?;

    let merged = RunFolder::create(out)?;
    for (index, (piece, digests)) in sources.iter().enumerate() {
        merged.take_from(piece, digests, &format!("piece-{}", index + 1))?;
    }
    merged.finish(&run)?;
    announce(
        "Merged",
        &format!("{} of {} into {}", sources.len(), crate::text::count(folders.len(), "run"), merged.path.display()),
    );
    judge(&run, &merged.store)
}
