//! `samebits bless`: run the pipelines, and write what they printed as the goldens.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::{Status, run};
use crate::analysis::judge::judge;
use crate::base::system::lock::Mode;
use crate::base::text::printable;
use crate::cli::args::RunArgs;
use crate::engine::cases;
use crate::model::excerpt::Excerpt;
use crate::model::kind::Kind;
use crate::model::record::{Blobs, CaseRecord, transcript};
use crate::model::report::{CaseReport, Verdict};
use crate::present::report::{excerpt, print, terminal};
use crate::project::config::Config;
use crate::store::cache::{Area, Cache};
use crate::store::golden::{Goldens, file_name, targets_of};

pub fn command(config: Option<&Path>, options: &RunArgs) -> Result<Status> {
    let mut config = Config::load(config)?;
    config.lit_suites.clear();
    let Some(folder) = &config.golden else {
        bail!(
            "{} names no folder for goldens; add `golden: golden`",
            config.source.name
        );
    };
    ensure!(
        !config.pipelines.is_empty(),
        "there is no pipeline to bless; a test has its CHECK lines in place of a golden"
    );
    let mut cases = cases::discover(&config)?;
    cases.retain(|case| case.is_pipeline());

    let cache = Cache::open()?;
    let (run, recorded) = run::record(&config, &cache, cases, options, None)?;
    let report = judge(&run, &recorded.store)?;
    print(terminal::findings(&report, |finding| {
        finding.kind() != Kind::Golden && finding.is_failing()
    }))?;
    if report.verdict == Verdict::Incomplete {
        bail!("the run is incomplete, so no golden was changed");
    }

    let _alone = cache
        .entry(Area::Projects, "goldens", folder)?
        .lock(Mode::Exclusive, "the folder of goldens")?;
    let mut blessing = Blessing {
        goldens: Goldens::open(folder, &config.root)?,
        tally: Tally::default(),
    };
    blessing.goldens.remove_leftovers()?;
    let on_every_target = run.targets.len() == config.targets.len();
    for (case, judged) in run.cases.iter().zip(&report.cases) {
        match blessing.objection(case, judged, on_every_target) {
            Some(reason) => blessing.refuse(&case.id, reason)?,
            None if judged
                .findings
                .iter()
                .any(|finding| finding.kind() == Kind::Unstable) =>
            {
                print(format!(
                    "skipped  {}: it is accepted as unstable, so no golden can pin it\n",
                    printable(&case.id)
                ))?;
            }
            None => blessing.accept(case, &recorded.store)?,
        }
    }
    if !run.partial && options.filters.is_empty() && !options.failed {
        for orphan in blessing
            .goldens
            .orphans(run.cases.iter().map(|case| case.id.as_str()))
        {
            blessing.remove(&orphan)?;
        }
    }
    let Tally {
        added,
        changed,
        removed,
        unchanged,
        refused,
    } = blessing.tally;
    print(format!(
        "{added} added, {changed} changed, {removed} removed, {unchanged} unchanged, {refused} refused\n"
    ))?;
    Ok(if refused > 0 {
        Status::Findings
    } else {
        Status::Success
    })
}

#[derive(Default)]
struct Tally {
    added: usize,
    changed: usize,
    removed: usize,
    unchanged: usize,
    refused: usize,
}

struct Blessing {
    goldens: Goldens,
    tally: Tally,
}

impl Blessing {
    fn objection(
        &self,
        case: &CaseRecord,
        judged: &CaseReport,
        on_every_target: bool,
    ) -> Option<String> {
        let failing = judged
            .findings
            .iter()
            .find(|each| each.is_failing() && each.kind() != Kind::Golden);
        if let Some(finding) = failing {
            let problem = if finding.groups().is_empty() {
                "it fails"
            } else {
                "the targets disagree"
            };
            return Some(format!(
                "{problem} ({}); fix that, or list it under `known:` or `allow:`",
                finding.kind()
            ));
        }
        let has_groups = case.groups().len() > 1
            || self
                .goldens
                .files_of(&case.id)
                .iter()
                .any(|file| !targets_of(file).is_empty());
        (has_groups && !on_every_target).then(|| {
            "it has a golden for each group of targets; bless it without --target".to_owned()
        })
    }

    fn refuse(&mut self, id: &str, reason: String) -> Result<()> {
        self.tally.refused += 1;
        print(format!("refused  {}: {reason}\n", printable(id)))
    }

    /// New files come before old ones go, so that a kill in between loses nothing.
    fn accept(&mut self, case: &CaseRecord, blobs: &dyn Blobs) -> Result<()> {
        let groups = case.groups();
        let mut stale = self.goldens.files_of(&case.id).to_vec();
        for group in groups.iter().filter(|_| !case.is_not_applicable()) {
            let file = file_name(
                &case.id,
                if groups.len() == 1 {
                    &[]
                } else {
                    &group.targets
                },
            );
            let new = transcript(group.outcome.result, group.observed, blobs)?;
            let old = stale
                .contains(&file)
                .then(|| self.goldens.read(&file))
                .transpose()?;
            stale.retain(|other| *other != file);
            if old.as_ref() == Some(&new) {
                self.tally.unchanged += 1;
                continue;
            }
            self.goldens.write(&file, &new)?;
            let shown = printable(&self.goldens.shown(&file));
            *if old.is_some() {
                &mut self.tally.changed
            } else {
                &mut self.tally.added
            } += 1;
            print(match old {
                Some(old) => {
                    format!(
                        "changed  {shown}\n{}",
                        excerpt::draw(&Excerpt::of(&old, &new).between("before", "now"))
                    )
                }
                None => format!("added    {shown}\n"),
            })?;
        }
        stale
            .iter()
            .filter(|_| !groups.is_empty())
            .try_for_each(|file| self.remove(file))
    }

    fn remove(&mut self, file: &str) -> Result<()> {
        self.goldens.remove(file)?;
        self.tally.removed += 1;
        print(format!(
            "removed  {}\n",
            printable(&self.goldens.shown(file))
        ))
    }
}
