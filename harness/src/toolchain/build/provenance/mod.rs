//! Establishes that the code which a target would test was compiled for that target.
//!
//! During a build, the `recorder` writes each compile and link into a `journal`. Afterwards that
//! goes into the project's `ledger`, along with the origin of any `strangers`. The `verdict` then
//! looks up every file within the cases' `reach`, and lists the `unfit` code that a step may
//! still come to by a path that is computed.

mod arguments;
mod journal;
mod ledger;
mod reach;
mod recorder;
mod stand_ins;
mod strangers;
mod unfit;
mod verdict;

use std::fs;

use anyhow::{Context, Result};

use self::journal::{Event, Piece};
use self::ledger::Ledger;
use self::reach::Reach;
use self::strangers::Inquiry;
use self::verdict::Finished;
use super::builder::{BuildDir, Builder};
use crate::base::system::files::write_atomically;
use crate::base::system::lock::Mode;
use crate::model::problem::Problem;
use crate::project::config::Config;
use crate::store::cache::{Area, Cache, Entry};

pub use self::arguments::is_source;
pub use self::journal::{Activity, Journal};
pub use self::recorder::{Recording, run_if_invoked};
pub use self::stand_ins::path_with_stand_ins;
pub use self::unfit::{UnfitCode, Usage};

const LEDGER: &str = "ledger.json";

/// Whether a build in `dir` has left a journal that is not yet in the ledger.
pub fn is_pending(dir: &BuildDir<'_>) -> bool {
    dir.state(journal::FILE).exists()
}

pub struct Verdict {
    /// Why the build must not be tested, or else a warning.
    pub problem: Option<Problem>,
    pub unfit: UnfitCode,
}

pub struct Provenance<'a> {
    config: &'a Config,
    entry: Entry,
}

impl<'a> Provenance<'a> {
    pub fn open(config: &'a Config, cache: &Cache) -> Result<Self> {
        // This is no build: it is about the files of one checkout, such as objects in its tree.
        let entry = cache.shared_entry(Area::Builds, "ledger", &config.root)?;
        Ok(Self { config, entry })
    }

    fn load(&self) -> Ledger {
        let bytes = fs::read(self.entry.folder.join(LEDGER)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// Moves the journals of `dirs`, whose builds are over, into the ledger.
    pub fn settle(&self, builder: &dyn Builder, dirs: &[&BuildDir<'_>]) -> Result<()> {
        if dirs.is_empty() {
            return Ok(());
        }
        let _lock = self
            .entry
            .lock(Mode::Exclusive, "the record of what was compiled")?;
        let mut ledger = self.load();
        let journals: Vec<_> = dirs
            .iter()
            .map(|dir| Journal::whole(dir).events())
            .collect();
        let mut inquiries = Vec::new();
        for (dir, events) in dirs.iter().zip(&journals) {
            let Some(Event::Started(started)) = events.first() else {
                continue;
            };
            let (mut calls, mut make_calls) = (Vec::new(), Vec::new());
            for event in events {
                match event {
                    Event::Started(_) => {}
                    Event::Compiler(call) => calls.push(call),
                    Event::Make(call) => make_calls.push(call),
                }
            }
            ledger.add_calls(&calls, *started);
            let mut pieces = self.products(dir);
            pieces.extend(calls.iter().flat_map(|call| call.inputs.iter().cloned()));
            let inquiry = Inquiry {
                builder,
                dir,
                root: &self.config.root,
                started: *started,
                make_calls,
            };
            inquiries.push((inquiry, pieces));
        }
        // Only now, as one of several builds that ran at once may have used another's files.
        for (inquiry, pieces) in inquiries {
            ledger.add(inquiry.records(&pieces, &ledger));
        }
        write_atomically(
            &self.entry.folder.join(LEDGER),
            &serde_json::to_vec(&ledger)?,
        )?;
        for path in dirs.iter().map(|dir| dir.state(journal::FILE)) {
            if path.exists() {
                fs::remove_file(&path)
                    .with_context(|| format!("cannot remove {}", path.display()))?;
            }
        }
        Ok(())
    }

    fn products(&self, dir: &BuildDir<'_>) -> Vec<Piece> {
        let reach = Reach::new(self.config, dir);
        let units = reach.tools().into_iter().chain(reach.built);
        units
            .filter_map(|(path, unit)| Piece::new(&path, unit))
            .collect()
    }

    /// A verdict for each of `dirs`, whose builds succeeded.
    pub fn judge(&self, dirs: &[&BuildDir<'_>]) -> Vec<Verdict> {
        let ledger = self.load();
        let index = ledger.index();
        let builds: Vec<_> = dirs
            .iter()
            .map(|dir| Finished::new(self.config, dir, &ledger))
            .collect();
        let mut sound = Vec::new();
        let mut verdicts = Vec::new();
        for build in &builds {
            let mut problem = build.error(&builds, &index);
            if problem.is_none() {
                problem = build.warning(&sound, &index);
                sound.push(build);
            }
            verdicts.push(Verdict {
                problem,
                unfit: build.unfit(&index),
            });
        }
        verdicts
    }
}
