//! `samebits scan`: reads a project's C++, finds its order hazards, and on request rewrites them.

mod clang_format;
mod files;
mod rewrite;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub use files::{Cause, Unread};
pub use rewrite::Rewritten;

use self::files::{Loaded, Sources};
use crate::analysis::scan::{File, ScanOptions, Scanned, Scanner, added};
use crate::base::system::files::{relative, text_of};
use crate::base::system::process::in_parallel;
use crate::model::hazard::{ArgumentOrder, Complaint, Hazard, Level};
use crate::model::location::Location;
use crate::project::config::{Build, Config};
use crate::project::sources::{Listing, Revision, Skipped};

pub struct Request<'a> {
    pub paths: &'a [PathBuf],
    pub since: Option<&'a str>,
    pub options: ScanOptions,
    pub jobs: usize,
}

/// A project, read and parsed.
pub struct Scan {
    sources: Sources,
    options: ScanOptions,
    jobs: usize,
    /// The hazards from before the change, with `--since`.
    old: Option<Vec<Hazard>>,
    skipped: Vec<(String, Skipped)>,
}

/// Its paths are relative to the current folder.
#[derive(Default)]
pub struct Outcome {
    pub hazards: Vec<Hazard>,
    pub files: usize,
    pub lines: usize,
    /// Of those lines.
    pub unparsed_lines: usize,
    pub unread: Vec<Unread>,
    pub skipped: Vec<(String, Skipped)>,
    pub silenced: usize,
    /// The hazards that `--since` leaves out.
    pub old: usize,
    pub complaints: Vec<(Location, Complaint)>,
}

impl Scan {
    pub fn load(request: &Request<'_>) -> Result<Self> {
        let current = std::env::current_dir().and_then(|current| current.canonicalize());
        let current = current.context("cannot read the current folder")?;
        Self::load_from(&current, request)
    }

    /// The sources of a configuration's build, with every hazard, and with paths from its folder.
    /// Fixes keep the order that the reference target has.
    pub fn of_project(config: &Config, jobs: usize) -> Result<Self> {
        let mut paths = vec![config.root.clone()];
        if let Some(Build::Cmake { source, .. }) = &config.build {
            paths.push(source.clone());
        }
        let request = Request {
            paths: &paths,
            since: None,
            options: ScanOptions {
                lowest_level: Level::Possible,
                argument_order: order_of_first_target(config),
            },
            jobs,
        };
        Self::load_from(&config.root, &request)
    }

    fn load_from(current: &Path, request: &Request<'_>) -> Result<Self> {
        let listing = Listing::of(request.paths, current)?;
        let revision = match (request.since, listing.first_named()) {
            (Some(name), Some(path)) => Some(Revision::find(path, name)?),
            _ => None,
        };
        let skipped = listing.skipped.iter();
        let mut scan = Self {
            sources: Sources::read(&listing, current, request.jobs),
            options: request.options,
            jobs: request.jobs,
            old: None,
            skipped: skipped
                .map(|(folder, reason)| (text_of(&relative(folder, current)), *reason))
                .collect(),
        };
        if let Some(revision) = revision {
            scan.old = Some(scan.hazards_at(&revision, current)?);
        }
        Ok(scan)
    }

    pub fn outcome(&self) -> Outcome {
        let all = self.files();
        let named: Vec<&File> = self.sources.named().map(|loaded| &loaded.file).collect();
        let mut outcome = Outcome {
            files: named.len(),
            lines: named.iter().map(|file| file.source.line_count()).sum(),
            unparsed_lines: named.iter().map(|file| file.source.unparsed_lines()).sum(),
            unread: self.sources.unread.clone(),
            skipped: self.skipped.clone(),
            ..Outcome::default()
        };
        for scanned in self.scan(&all, &named) {
            outcome.hazards.extend(scanned.hazards);
            outcome.silenced += scanned.silenced;
            outcome.complaints.extend(scanned.complaints);
        }
        for hazard in &mut outcome.hazards {
            self.sources.refuse_unwritable(hazard);
        }
        if let Some(old) = &self.old {
            let found = outcome.hazards.len();
            outcome.hazards = added(outcome.hazards, old);
            outcome.old = found - outcome.hazards.len();
        }
        outcome
    }

    pub fn files(&self) -> Vec<&File> {
        let loaded = self.sources.loaded.iter();
        loaded.map(|loaded| &loaded.file).collect()
    }

    /// `name` is as in a hazard.
    pub fn file(&self, name: &str) -> Option<&File> {
        self.sources.find(name).map(|loaded| &loaded.file)
    }

    /// As it was scanned. `file` is a hazard's.
    pub fn text_of(&self, file: &str) -> &str {
        self.sources
            .find(file)
            .map_or("", |loaded| &loaded.file.source.text)
    }

    fn scan(&self, all: &[&File], wanted: &[&File]) -> Vec<Scanned> {
        let scanner = Scanner::new(all);
        in_parallel(wanted, self.jobs, |file| scanner.scan(file, self.options))
    }

    /// A change to one file can add a hazard to another, so the whole project is judged as it was.
    fn hazards_at(&self, revision: &Revision, current: &Path) -> Result<Vec<Hazard>> {
        let changed: Vec<&PathBuf> = revision.changed.iter().collect();
        let mut earlier = Vec::new();
        let load =
            |path: &&PathBuf| anyhow::Ok(Loaded::of(path, current, revision.read(path)?).ok());
        for loaded in in_parallel(&changed, self.jobs, load) {
            earlier.extend(loaded?);
        }
        let is_unchanged = |loaded: &&Loaded| revision.has_unchanged(&loaded.path);
        let mut all: Vec<&Loaded> = self
            .sources
            .loaded
            .iter()
            .filter(is_unchanged)
            .chain(&earlier)
            .collect();
        all.sort_by_key(|loaded| &loaded.path);
        let all: Vec<&File> = all.into_iter().map(|loaded| &loaded.file).collect();
        let wanted: Vec<&File> = self
            .sources
            .named()
            .filter(is_unchanged)
            .chain(&earlier)
            .map(|loaded| &loaded.file)
            .collect();
        Ok(self
            .scan(&all, &wanted)
            .into_iter()
            .flat_map(|scanned| scanned.hazards)
            .collect())
    }
}

/// The order that the reference target's compiler has, so that its output stays as it is. Without
/// a configuration it is left to right.
pub fn order_of_reference(config: Option<&Path>) -> Result<ArgumentOrder> {
    if config.is_none() && !Config::is_near() {
        return Ok(ArgumentOrder::LeftToRight);
    }
    Ok(order_of_first_target(&Config::load(config)?))
}

fn order_of_first_target(config: &Config) -> ArgumentOrder {
    match config.targets.first() {
        Some(reference) if reference.evaluates_right_to_left() => ArgumentOrder::RightToLeft,
        _ => ArgumentOrder::LeftToRight,
    }
}
