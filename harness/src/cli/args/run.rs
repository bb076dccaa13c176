//! The arguments of the commands that run cases or report a run, and the engine's options for them.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::build::BuildArgs;
use crate::engine::execute::Repeats;
use crate::engine::investigate::{Scope, WhyOptions};
use crate::engine::run::{CaseChoice, Filter, RunOptions};
use crate::engine::why::{Fix, Question};
use crate::model::shard::Shard;

// What `run` and `bless` share. A doc comment here would replace their help.
#[derive(Args)]
pub struct RunArgs {
    /// Only cases whose id contains one of these
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    #[command(flatten)]
    pub build: BuildArgs,
    /// Only cases that did not pass when they last ran
    #[arg(long)]
    pub failed: bool,
    /// Only the Kth of N parts of the cases. A case's id alone decides its part
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
    /// Build nothing, and take the tools from what `build --archive` wrote there
    #[arg(long, value_name = "DIR")]
    pub archive: Option<PathBuf>,
    /// Record the run in this new or empty folder [default: one in the cache]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Run each case N times on every target [default: twice natively, once emulated]
    #[arg(long, value_name = "N")]
    pub repeat: Option<NonZeroUsize>,
    /// Ask this history which cases are flaky and need extra runs [default: the configuration's]
    #[arg(long, value_name = "DIR")]
    pub flaky_from: Option<PathBuf>,
    /// Also vary heap layout, memory contents, clock, thread count, locale, working folder and random bytes, one at a time
    #[arg(long)]
    pub shake: bool,
    /// Start every step afresh, in place of reusing warm servers
    #[arg(long)]
    pub cold: bool,
    /// Run every case on every target, and reuse no result of an earlier run
    #[arg(long)]
    pub fresh: bool,
}

impl RunArgs {
    pub fn options(&self) -> RunOptions {
        RunOptions {
            cases: CaseChoice {
                filter: Filter::AnyOf(self.filters.clone()),
                only_failed: self.failed,
                shard: self.shard,
            },
            build: self.build.options(),
            archive: self.archive.clone(),
            out: self.out.clone(),
            flaky_from: self.flaky_from.clone(),
            repeats: Repeats {
                count: self.repeat.map(NonZeroUsize::get),
                extra: 0,
                shake: self.shake,
                is_cold: self.cold,
                is_fresh: self.fresh,
            },
            why: None,
        }
    }
}

#[derive(Args)]
pub struct RunCommandArgs {
    #[command(flatten)]
    pub run: RunArgs,
    /// Trace one case of each cause to its pass and its source line, for every report
    #[arg(long)]
    pub why: bool,
    /// The time for that, in all
    #[arg(long, value_name = "SECONDS", default_value = "180", requires = "why")]
    pub why_budget: NonZeroU64,
    #[command(flatten)]
    pub output: OutputArgs,
}

impl RunCommandArgs {
    pub fn options(&self) -> RunOptions {
        let mut options = self.run.options();
        if self.why {
            options.why = Some(WhyOptions {
                budget: Duration::from_secs(self.why_budget.get()),
                is_cold: self.run.cold,
                scope: Scope::EachCause,
            });
        }
        options
    }
}

#[derive(Args)]
pub struct WhyArgs {
    /// A case's id, or a part of it that no other has
    pub case: String,
    #[command(flatten)]
    pub build: BuildArgs,
    /// The time to spend after the case has run
    #[arg(long, value_name = "SECONDS", default_value = "300")]
    pub budget: NonZeroU64,
    /// Follow the difference that this pass starts, in place of the first
    #[arg(long, value_name = "NAME[:NUMBER]")]
    pub pass: Option<String>,
    /// Write the bug report to this new or empty folder [default: one in the cache]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Build nothing, and take the tools from what `build --archive` wrote there
    #[arg(long, value_name = "DIR")]
    pub archive: Option<PathBuf>,
    /// Rewrite the faulty line in a copy of the project, and offer the patch if it proves right
    #[arg(long, conflicts_with = "archive")]
    pub fix: bool,
    /// As --fix, and apply a proved patch to your files
    #[arg(long, conflicts_with = "archive")]
    pub apply: bool,
    /// For a case that is unstable only under `run --shake`
    #[arg(long)]
    pub shake: bool,
    /// Start every step afresh, in place of reusing warm servers
    #[arg(long)]
    pub cold: bool,
    /// Run the case on every target, and reuse no result of an earlier run
    #[arg(long)]
    pub fresh: bool,
    /// Print JSON in place of text
    #[arg(long)]
    pub json: bool,
}

impl WhyArgs {
    pub fn question(&self) -> Question {
        Question {
            case: self.case.clone(),
            build: self.build.options(),
            archive: self.archive.clone(),
            budget: Duration::from_secs(self.budget.get()),
            pass: self.pass.clone(),
            out: self.out.clone(),
            shake: self.shake,
            is_cold: self.cold,
            is_fresh: self.fresh,
            fix: if self.apply {
                Some(Fix::Apply)
            } else {
                self.fix.then_some(Fix::Offer)
            },
        }
    }
}

#[derive(Args)]
pub struct ReportArgs {
    /// The run's folder
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Args)]
pub struct MergeArgs {
    /// The runs' folders
    #[arg(value_name = "DIR", required = true)]
    pub folders: Vec<PathBuf>,
    /// Record the whole run in this new or empty folder
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Args)]
pub struct OutputArgs {
    /// Print JSON in place of text
    #[arg(long)]
    pub json: bool,
    /// Also write a JUnit report
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
}
