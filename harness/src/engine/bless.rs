//! `samebits bless`: runs the pipelines (the configuration's shell commands over corpus files), and
//! saves what they printed as goldens, the expected outputs that later runs are compared with.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};

use crate::analysis::compare::excerpt::first_differences;
use crate::analysis::judge::judge;
use crate::base::system::lock::Mode;
use crate::engine::cases::{self, Case};
use crate::engine::execute::REPEATS_WHEN_FLAKY;
use crate::engine::history::FlakyCase;
use crate::engine::run::{self, Recorded, RunOptions};
use crate::model::excerpt::Excerpt;
use crate::model::finding::Finding;
use crate::model::kind::Kind;
use crate::model::policy::Policy;
use crate::model::record::{Blobs, CaseRecord, transcript};
use crate::model::report::{CaseReport, Report, Verdict};
use crate::project::config::Config;
use crate::store::cache::{Area, Cache};
use crate::store::golden::{Goldens, file_name, targets_of};
use crate::store::history::flakes::STEADY_RUNS;

/// As many runs as the history would want before it trusts a flaky case again.
pub const REPEATS_TO_TRUST: usize = STEADY_RUNS * REPEATS_WHEN_FLAKY;

/// What `bless` does. Each event is sent at once, so that the user knows what has changed even if a
/// later step fails.
pub enum Event<'a> {
    /// The run's report. It is sent before any golden changes.
    Judged(&'a Report),
    Refused {
        id: &'a str,
        objection: Objection,
    },
    /// The case's output varies from run to run and the configuration accepts that, so no golden
    /// can pin it.
    Skipped {
        id: &'a str,
    },
    Added {
        path: String,
    },
    Changed {
        path: String,
        excerpt: Excerpt,
    },
    Removed {
        path: String,
    },
}

/// Why a case's goldens are not written.
pub enum Objection {
    Fails(Kind),
    TargetsDisagree(Kind),
    /// The case's output differs between targets, so it has a golden for each group of targets that
    /// agree, and not every target ran.
    NeedsEveryTarget,
    /// The history knows it as flaky, until it has been steady in so many more whole runs.
    Flaky {
        runs_needed: usize,
    },
}

/// `refused` counts cases, and the others count golden files.
#[derive(Default)]
pub struct Tally {
    pub added: usize,
    pub changed: usize,
    pub removed: usize,
    pub unchanged: usize,
    pub refused: usize,
}

type Listener<'l> = &'l dyn Fn(Event<'_>) -> Result<()>;

/// Whether `finding` is a failure that a new golden would not cure.
pub fn prevents_blessing(finding: &Finding) -> bool {
    finding.is_failing() && finding.kind() != Kind::Golden
}

pub fn bless(mut config: Config, options: &RunOptions, listener: Listener<'_>) -> Result<Tally> {
    config.lit_suites.clear();
    let Some(golden_folder) = &config.golden else {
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
    cases.retain(Case::is_pipeline);

    let cache = Cache::open()?;
    let Recorded {
        mut run,
        folder,
        mut flaky,
    } = run::record(&config, &cache, cases, options)?;
    if options.repeats.count >= Some(REPEATS_TO_TRUST) {
        flaky.clear();
    }
    for case in &mut run.cases {
        drop_ignored_files(case, &folder.store)?;
    }
    let report = judge(&run, &folder.store)?;
    listener(Event::Judged(&report))?;
    ensure!(
        report.verdict != Verdict::Incomplete,
        "the run is incomplete, so no golden was changed"
    );

    let _lock = cache
        .entry(Area::Projects, "goldens", golden_folder)?
        .lock(Mode::Exclusive, "the folder of goldens")?;
    let mut writer = GoldenWriter {
        goldens: Goldens::open(golden_folder, &config.root)?,
        blobs: &folder.store,
        every_target_ran: run.targets.len() == config.targets.len(),
        flaky,
        policy: &run.policy,
        listener,
        tally: Tally::default(),
    };
    writer.goldens.remove_leftovers()?;
    for (case, judged) in run.cases.iter().zip(&report.cases) {
        writer.bless(case, judged)?;
    }
    // Only a run of everything can tell that a golden has no case.
    if !run.partial && !options.cases.is_filtered() {
        for orphan in writer
            .goldens
            .orphans(run.cases.iter().map(|case| case.id.as_str()))
        {
            writer.remove(&orphan)?;
        }
    }
    Ok(writer.tally)
}

/// An old golden may pin files that are now ignored, and a new one does not.
fn drop_ignored_files(case: &mut CaseRecord, blobs: &dyn Blobs) -> Result<()> {
    let reruns = case.reruns.values_mut().flatten();
    let differing = reruns.filter_map(|rerun| rerun.differently.as_deref_mut());
    for outcome in case.outcomes.values_mut().chain(differing) {
        if let Some(observed) = &mut outcome.observation
            && !observed.ignored_files.is_empty()
            && outcome.sha256.is_some()
        {
            observed.ignored_files.clear();
            outcome.sha256 = Some(transcript::hash(outcome.result, observed, blobs)?);
        }
    }
    Ok(())
}

struct GoldenWriter<'w> {
    goldens: Goldens,
    blobs: &'w dyn Blobs,
    every_target_ran: bool,
    flaky: HashMap<String, FlakyCase>,
    policy: &'w Policy,
    listener: Listener<'w>,
    tally: Tally,
}

impl GoldenWriter<'_> {
    fn bless(&mut self, case: &CaseRecord, judged: &CaseReport) -> Result<()> {
        if let Some(objection) = self.objection(case, judged) {
            self.tally.refused += 1;
            (self.listener)(Event::Refused {
                id: &case.id,
                objection,
            })
        } else if self.flaky.contains_key(&case.id)
            && !judged
                .findings
                .iter()
                .any(|finding| finding.kind() == Kind::Unstable)
        {
            // It was steady by luck, and the configuration accepts that it is not.
            (self.listener)(Event::Skipped { id: &case.id })
        } else if judged
            .findings
            .iter()
            .any(|finding| finding.kind() == Kind::Unstable && finding.is_in_transcript())
        {
            (self.listener)(Event::Skipped { id: &case.id })
        } else {
            self.replace_goldens(case)
        }
    }

    fn objection(&self, case: &CaseRecord, judged: &CaseReport) -> Option<Objection> {
        if let Some(finding) = judged
            .findings
            .iter()
            .find(|finding| prevents_blessing(finding))
        {
            return Some(if finding.is_difference() {
                Objection::TargetsDisagree(finding.kind())
            } else {
                Objection::Fails(finding.kind())
            });
        }
        if let Some(flaky) = self.flaky.get(&case.id)
            && !self.policy.accepts(&case.id, Kind::Unstable)
        {
            return Some(Objection::Flaky {
                runs_needed: STEADY_RUNS - flaky.steady_runs,
            });
        }
        let had_groups = self
            .goldens
            .files_of(&case.id)
            .iter()
            .any(|file| !targets_of(file).is_empty());
        if (had_groups || case.groups().len() > 1) && !self.every_target_ran {
            return Some(Objection::NeedsEveryTarget);
        }
        None
    }

    /// New files are written before old ones are removed, so that a kill in between loses nothing.
    fn replace_goldens(&mut self, case: &CaseRecord) -> Result<()> {
        // Targets with the same output form a group, and share a golden.
        let groups = case.groups();
        // A case that ran nowhere keeps what it has.
        if groups.is_empty() {
            return Ok(());
        }
        let mut stale = self.goldens.files_of(&case.id).to_vec();
        if !case.is_not_applicable() {
            for group in &groups {
                let targets: &[String] = if groups.len() == 1 {
                    &[]
                } else {
                    &group.targets
                };
                let file = file_name(&case.id, targets);
                let old = if stale.contains(&file) {
                    Some(self.goldens.read(&file)?)
                } else {
                    None
                };
                let new = transcript(group.outcome.result, group.observed, self.blobs)?;
                self.write(&file, old.as_deref(), &new)?;
                stale.retain(|other| *other != file);
            }
        }
        for file in stale {
            self.remove(&file)?;
        }
        Ok(())
    }

    fn write(&mut self, file: &str, old: Option<&[u8]>, new: &[u8]) -> Result<()> {
        if old == Some(new) {
            self.tally.unchanged += 1;
            return Ok(());
        }
        self.goldens.write(file, new)?;
        let path = self.goldens.shown(file);
        if let Some(old) = old {
            self.tally.changed += 1;
            (self.listener)(Event::Changed {
                path,
                excerpt: first_differences(old, new),
            })
        } else {
            self.tally.added += 1;
            (self.listener)(Event::Added { path })
        }
    }

    fn remove(&mut self, file: &str) -> Result<()> {
        self.goldens.remove(file)?;
        self.tally.removed += 1;
        (self.listener)(Event::Removed {
            path: self.goldens.shown(file),
        })
    }
}
