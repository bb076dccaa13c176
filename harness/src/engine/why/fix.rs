//! `why --fix`: takes the scan's rewrite for the line that was found, and proves it in a copy of the
//! project. The finding has to be gone, and nothing may break but CHECK lines and goldens.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::verdict;
use crate::analysis::judge::judge;
use crate::analysis::scan::statement_at;
use crate::base::progress;
use crate::base::system::files::rewrite_in_place;
use crate::base::system::lock::Mode;
use crate::base::system::process::stop_if_interrupted;
use crate::engine::cases;
use crate::engine::execute::Repeats;
use crate::engine::prepare::BuildOptions;
use crate::engine::run::{self, CaseChoice, Filter, Recorded, RunOptions};
use crate::engine::scan::{Rewritten, Scan};
use crate::model::hazard::{Hazard, Rule};
use crate::model::kind::Kind;
use crate::model::record::{Explanation, Mistake, ProvedFix, SourceLine};
use crate::model::report::{CaseReport, Report};
use crate::project::config::Config;
use crate::project::copy::copy_checkout;
use crate::store::cache::{Area, Cache};
use crate::toolchain::build::top_folder;

pub struct Proof<'a> {
    pub config: &'a Config,
    pub cache: &'a Cache,
    pub build: &'a BuildOptions,
    /// As it was found without the patch.
    pub case: &'a CaseReport,
}

#[derive(Clone, Copy, PartialEq)]
enum Runs {
    Plain,
    Shaken,
}

impl Proof<'_> {
    /// An error says why there is no patch.
    pub fn prove(&self, explanation: &Explanation) -> Result<(ProvedFix, Rewritten)> {
        let source = explanation
            .source
            .as_ref()
            .context("that takes a source line")?;
        let kind = explanation
            .kind
            .context("the case has no finding that could go away")?;
        ensure!(
            self.config.build.is_some(),
            "the configuration has no `build:` to try one with"
        );
        let rewritten = self.rewrite(source)?;
        progress::report(progress::Why::ProvingFix { file: &source.file });

        let entry = self
            .cache
            .entry(Area::Builds, "patched", &self.config.root)?;
        let _lock = entry.lock(Mode::Exclusive, "the patched copy of the project")?;
        let patched = self.patched_copy(&entry.folder, &rewritten)?;
        let runs = if kind == Kind::Unstable {
            Runs::Shaken
        } else {
            Runs::Plain
        };
        let own = self.run(&patched, Filter::One(self.case.id.clone()), runs)?;
        let mut changes = verdict::of_own_case(self.case, kind, &own)?;
        changes.extend(self.changes_to_other_cases(&patched)?);
        let fix = ProvedFix {
            patch: rewritten.patch(),
            proved_on: verdict::tested_targets(&own),
            changes,
            is_applied: false,
        };
        Ok((fix, rewritten))
    }

    fn rewrite(&self, source: &SourceLine) -> Result<Rewritten> {
        let rule = match source.mistake {
            Mistake::Arguments => Rule::ArgumentOrder,
            Mistake::Loop => Rule::AddressOrder,
            _ => bail!("only the order of arguments and of containers can be rewritten"),
        };
        let mut scan = Scan::of_project(self.config, self.build.jobs)?;
        let statement = scan
            .file(&source.file)
            .and_then(|file| statement_at(file, source.line));
        let lines = statement
            .filter(|_| rule == Rule::ArgumentOrder)
            .unwrap_or(source.line..=source.line);
        let is_the_site = |hazard: &Hazard| {
            hazard.file == source.file
                && hazard.detail.rule() == rule
                && lines.contains(&hazard.line)
        };
        ensure!(
            scan.outcome().hazards.iter().any(is_the_site),
            "the scan has no site at that line"
        );
        let rewritten = scan.rewrite_only(is_the_site)?;
        ensure!(
            !rewritten.changes.is_empty(),
            "the scan is not sure how to rewrite that line; `samebits scan --all --fix --dry-run` says why"
        );
        Ok(rewritten)
    }

    fn patched_copy(&self, copy: &Path, rewritten: &Rewritten) -> Result<Config> {
        let top = top_folder(self.config);
        copy_checkout(&top, copy, &self.cache.root)?;
        let in_copy = |path: &Path| {
            let inside = path
                .strip_prefix(&top)
                .with_context(|| format!("{} is outside the checkout", path.display()))?;
            anyhow::Ok(copy.join(inside))
        };
        for change in &rewritten.changes {
            rewrite_in_place(&in_copy(&change.path)?, change.after.as_bytes())?;
        }
        let name = Path::new(&self.config.source.name)
            .file_name()
            .unwrap_or_default();
        let loaded = Config::load(Some(&in_copy(&self.config.root)?.join(name)));
        loaded.context("the copy, which has no file that git ignores, is not a whole project")
    }

    /// Only the cases that fail with the patch are run without it.
    fn changes_to_other_cases(&self, patched: &Config) -> Result<Vec<String>> {
        let after = self.run(patched, Filter::AnyOf(Vec::new()), Runs::Plain)?;
        let others = after.cases.iter().filter(|case| case.id != self.case.id);
        let failing: Vec<&CaseReport> = others.filter(|case| verdict::has_trouble(case)).collect();
        if failing.is_empty() {
            return Ok(Vec::new());
        }
        let ids = |cases: &[&CaseReport]| {
            Filter::AnyOf(cases.iter().map(|case| case.id.clone()).collect())
        };
        let mut before = self.run(self.config, ids(&failing), Runs::Plain)?.cases;
        // A case that was unstable already may have passed by chance.
        let doubtful: Vec<&CaseReport> = failing
            .iter()
            .copied()
            .filter(|case| verdict::became_unstable(case, &before))
            .collect();
        if !doubtful.is_empty() {
            before.extend(self.run(self.config, ids(&doubtful), Runs::Shaken)?.cases);
        }
        let mut changes = Vec::new();
        for case in failing {
            changes.extend(verdict::of_other_case(case, &before)?);
        }
        Ok(changes)
    }

    fn run(&self, config: &Config, filter: Filter, runs: Runs) -> Result<Report> {
        let options = RunOptions {
            cases: CaseChoice {
                filter,
                only_failed: false,
                shard: None,
            },
            build: self.build.clone(),
            archive: None,
            out: None,
            flaky_from: None,
            repeats: Repeats {
                count: None,
                extra: 0,
                shake: runs == Runs::Shaken,
                is_cold: false,
                is_fresh: true,
            },
            why: None,
        };
        let Recorded { run, folder, .. } =
            run::record(config, self.cache, cases::discover(config)?, &options)?;
        stop_if_interrupted()?;
        if let Some(problem) = run.findings.iter().find(|problem| problem.blocks_target) {
            bail!(
                "it could not be tried: {}. The logs are in {}",
                problem.message,
                folder.logs().display()
            );
        }
        judge(&run, &folder.store)
    }
}
