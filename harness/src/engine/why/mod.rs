//! `samebits why`: runs one case, investigates what fails or differs in it, and writes a bug
//! report.

mod fix;
mod verdict;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::analysis::judge::judge;
use crate::base::system::files::{create_folder, write_atomically};
use crate::base::system::process::interrupted;
use crate::engine::cases;
use crate::engine::execute::Repeats;
use crate::engine::history::{self, News};
use crate::engine::investigate::{Scope, WhyOptions};
use crate::engine::prepare::BuildOptions;
use crate::engine::run::{self, CaseChoice, Filter, Recorded, RunOptions};
use crate::model::record::Explanation;
use crate::model::report::{Report, Verdict};
use crate::project::config::Config;
use crate::store::cache::Cache;
use crate::store::project::Project;
use fix::Proof;

pub struct Question {
    /// A case's id, or a part of it that no other has.
    pub case: String,
    pub build: BuildOptions,
    /// A folder that `samebits build --archive` wrote, to use in place of building.
    pub archive: Option<PathBuf>,
    /// The time that the investigation may take.
    pub budget: Duration,
    /// Follow the difference that this pass starts, in place of the first.
    pub pass: Option<String>,
    /// Where to write the bug report; without it, in the cache.
    pub out: Option<PathBuf>,
    /// Also vary the clock, the heap and so on, one at a time, to see what the output depends on.
    pub shake: bool,
    /// The investigation starts a new process for every run of a tool, and reuses none.
    pub is_cold: bool,
    /// No result of an earlier run is reused.
    pub is_fresh: bool,
    pub fix: Option<Fix>,
}

/// What to do with a patch to the compiler, once it is proved.
#[derive(Clone, Copy, PartialEq)]
pub enum Fix {
    Offer,
    Apply,
}

pub struct Answer {
    pub case: String,
    pub report: Report,
    pub explanation: Option<Explanation>,
    /// The folder of the bug report, if there was enough to make one.
    pub bug_report: Option<PathBuf>,
    /// How the run differs from earlier ones, if it was added to the history.
    pub news: Option<News>,
}

pub fn ask(config: &Config, question: Question) -> Result<Answer> {
    let cache = Cache::open()?;
    let bug_report = match &question.out {
        Some(folder) => empty_folder(folder)?,
        None => Project::of(&cache, config)?.new_bug_report(),
    };
    let (asked, fix) = (question.case.clone(), question.fix);
    let options = run_options(question, bug_report.clone());
    let Recorded {
        mut run, folder, ..
    } = run::record(config, &cache, cases::discover(config)?, &options)?;
    if let Some(fix) = fix
        && let Some(case) = judge(&run, &folder.store)?.cases.last()
        && let Some(explanation) = run
            .cases
            .last_mut()
            .and_then(|case| case.explanations.last_mut())
        && !interrupted()
    {
        let proof = Proof {
            config,
            cache: &cache,
            build: &options.build,
            case,
        };
        add_fix(&proof, fix, explanation);
        folder.finish(&run)?;
    }
    let mut answer = Answer {
        case: asked,
        report: judge(&run, &folder.store)?,
        explanation: None,
        bug_report: None,
        news: None,
    };
    if let Some(case) = run.cases.last() {
        answer.case.clone_from(&case.id);
        answer.explanation = case.explanations.last().cloned();
    }
    let has_reproducer = answer
        .explanation
        .as_ref()
        .is_some_and(|explanation| explanation.command.is_some());
    if has_reproducer && bug_report.exists() {
        answer.bug_report = Some(bug_report);
    }
    if interrupted() {
        answer.report.verdict = Verdict::Incomplete;
    } else if !run.cases.is_empty() {
        answer.news = history::record(config, &cache, &folder, run, &answer.report);
    }
    Ok(answer)
}

fn add_fix(proof: &Proof<'_>, wanted: Fix, explanation: &mut Explanation) {
    let (mut fix, rewritten) = match proof.prove(explanation) {
        Ok(proved) => proved,
        Err(error) => return explanation.notes.push(format!("no patch: {error:#}")),
    };
    if wanted == Fix::Apply {
        match rewritten.write() {
            Ok(()) => fix.is_applied = true,
            Err(error) => explanation
                .notes
                .push(format!("the patch was not applied: {error:#}")),
        }
    }
    explanation.fix = Some(fix);
    // It would only hide what is now mended.
    explanation.patch = None;
}

impl Answer {
    /// Adds `text`, which is the explanation in words, to the bug report, and any patches.
    pub fn complete_bug_report(&self, text: &str) -> Result<()> {
        let (Some(folder), Some(explanation)) = (&self.bug_report, &self.explanation) else {
            return Ok(());
        };
        write_atomically(&folder.join("report.txt"), text.as_bytes())?;
        if let Some(fix) = &explanation.fix {
            write_atomically(&folder.join("fix.patch"), fix.patch.as_bytes())?;
        }
        if let Some(patch) = &explanation.patch {
            write_atomically(&folder.join("check-dag.patch"), patch.as_bytes())?;
        }
        Ok(())
    }
}

fn empty_folder(folder: &Path) -> Result<PathBuf> {
    create_folder(folder)?;
    let is_empty = std::fs::read_dir(folder)?.next().is_none();
    ensure!(
        is_empty,
        "{} is not an empty folder; remove it, or give --out a new one",
        folder.display()
    );
    Ok(std::path::absolute(folder)?)
}

fn run_options(question: Question, bug_report: PathBuf) -> RunOptions {
    RunOptions {
        cases: CaseChoice {
            filter: Filter::One(question.case),
            only_failed: false,
            shard: None,
        },
        build: question.build,
        archive: question.archive,
        out: None,
        flaky_from: None,
        // One case is too little to repay setting up a reused process. The investigation's many
        // runs do repay it.
        repeats: Repeats {
            count: None,
            extra: 0,
            shake: question.shake,
            is_cold: true,
            is_fresh: question.is_fresh,
        },
        why: Some(WhyOptions {
            budget: question.budget,
            is_cold: question.is_cold,
            scope: Scope::OnlyCase {
                folder: bug_report,
                pass: question.pass,
            },
        }),
    }
}
