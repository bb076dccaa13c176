//! Builds one commit in the bisection's work tree, and runs the case there.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::Question;
use crate::analysis::judge::judge;
use crate::base::system::lock::{Lock, Mode};
use crate::base::system::process::stop_if_interrupted;
use crate::engine::cases;
use crate::engine::execute::Repeats;
use crate::engine::prepare::BuildOptions;
use crate::engine::run::{self, CaseChoice, Filter, Recorded, RunOptions};
use crate::model::record::CaseRecord;
use crate::model::report::CaseReport;
use crate::project::config::Config;
use crate::project::work_tree::WorkTree;
use crate::store::cache::{Area, Cache};

pub struct Bench<'a> {
    cache: &'a Cache,
    build: &'a BuildOptions,
    is_fresh: bool,
    work_tree: WorkTree,
    /// From the top of the checkout, as are `borrowed`.
    config: PathBuf,
    /// The files that every commit gets if it lacks them: the configuration, and what is untracked.
    borrowed: Vec<PathBuf>,
    _lock: Lock,
}

/// How the case is run at a commit.
#[derive(Clone, Default)]
pub struct Method {
    /// Every target if it is empty.
    pub targets: Vec<String>,
    pub repeats: Repeats,
}

pub struct Observed {
    pub record: CaseRecord,
    pub judged: CaseReport,
}

impl<'a> Bench<'a> {
    pub fn open(
        config: &Config,
        top: &Path,
        cache: &'a Cache,
        question: &'a Question<'_>,
    ) -> Result<Self> {
        let entry = cache.entry(Area::Builds, "bisected", &config.root)?;
        let lock = entry.lock(Mode::Exclusive, "the work tree for bisecting")?;
        let work_tree = WorkTree::open(top, &entry.folder)?;
        let name = Path::new(&config.source.name)
            .file_name()
            .unwrap_or_default();
        let own_config = config.root.strip_prefix(top)?.join(name);
        let own_folders = [Some(&cache.root), config.history.folder.as_ref()];
        let mut borrowed = work_tree.untracked_files()?;
        borrowed.retain(|file| {
            !own_folders
                .iter()
                .flatten()
                .any(|folder| top.join(file).starts_with(folder))
        });
        borrowed.push(own_config.clone());
        Ok(Self {
            cache,
            build: &question.build,
            is_fresh: question.is_fresh,
            work_tree,
            config: own_config,
            borrowed,
            _lock: lock,
        })
    }

    /// `None` if the commit does not have the case. An error says why it cannot be tested.
    pub fn run(&self, commit: &str, filter: Filter, method: &Method) -> Result<Option<Observed>> {
        self.work_tree.check_out(commit)?;
        for file in &self.borrowed {
            self.work_tree.borrow(file)?;
        }
        let config = Config::load(Some(&self.work_tree.folder.join(&self.config)))?;
        let cases = cases::discover(&config)?;
        if let Filter::Exactly(id) = &filter
            && config.discovered_groups().next().is_none()
            && cases.iter().all(|case| case.id != *id)
        {
            return Ok(None);
        }
        let options = RunOptions {
            cases: CaseChoice {
                filter,
                only_failed: false,
                shard: None,
            },
            build: BuildOptions {
                targets: method.targets.clone(),
                ..self.build.clone()
            },
            archive: None,
            out: None,
            flaky_from: None,
            repeats: Repeats {
                is_cold: true,
                is_fresh: self.is_fresh,
                ..method.repeats
            },
            why: None,
        };
        let Recorded {
            mut run, folder, ..
        } = run::record(&config, self.cache, cases, &options)?;
        stop_if_interrupted()?;
        if let Some(problem) = run.findings.iter().find(|problem| problem.is_error()) {
            bail!("{problem} (the logs are in {})", folder.logs().display());
        }
        let Some(judged) = judge(&run, &folder.store)?.cases.pop() else {
            return Ok(None);
        };
        if judged.is_undecided() {
            bail!(
                "the case could not be tested; `samebits report {}` says why",
                folder.path.display()
            );
        }
        let record = run.cases.pop().context("the run has lost its case")?;
        Ok(Some(Observed { record, judged }))
    }
}
