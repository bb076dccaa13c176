//! The command line.

mod github;
mod history;

use std::ffi::OsString;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::base::limits::MOST_JOBS;
use crate::engine::prepare::BuildOptions;
use crate::model::shard::Shard;
pub use github::{FailOn, Github, PublishArgs};
pub use history::{CompareArgs, DashboardArgs, HistoryCommand, HistoryPlace, RemoteArgs};

const EXIT_STATUS: &str = "Exit status: 0 nothing failed or differs; 1 failing findings; 2 could not decide.\n\
                           SAMEBITS_CACHE moves the cache, and NO_COLOR turns colour off.";

/// Does your compiler give the same output on every architecture?
#[derive(Parser)]
#[command(name = "samebits", version, after_help = EXIT_STATUS)]
pub struct Cli {
    /// The configuration [default: the nearest samebits.yaml]
    #[arg(short, long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Look at the project in this folder, and write a configuration for it
    Init(InitArgs),
    /// Provision, build, run every case on every target, and compare
    Run {
        #[command(flatten)]
        run: RunArgs,
        /// Trace one case of each cause to its pass and its source line, for every report
        #[arg(long)]
        why: bool,
        /// The time for that, in all
        #[arg(long, value_name = "SECONDS", default_value = "180", requires = "why")]
        why_budget: NonZeroU64,
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Trace a case's difference or crash to the pass, the smallest input and the source line
    Why(WhyArgs),
    /// Run the pipelines and accept their outputs as goldens
    Bless(RunArgs),
    /// Print the ids of the cases. With lit suites or registered passes, this builds first
    List {
        /// Only cases whose id contains one of these
        #[arg(value_name = "FILTER")]
        filters: Vec<String>,
        #[command(flatten)]
        build: BuildArgs,
        /// Print JSON in place of text
        #[arg(long)]
        json: bool,
    },
    /// Provision and build, and prove that each tool starts
    Build {
        #[command(flatten)]
        build: BuildArgs,
        /// Also write each target's build, or why there is none, to DIR/TARGET.tar.gz
        #[arg(long, value_name = "DIR")]
        archive: Option<PathBuf>,
    },
    /// Check every dependency on every target, before anything is built
    Doctor {
        #[command(flatten)]
        build: BuildArgs,
        /// Print JSON in place of text
        #[arg(long)]
        json: bool,
    },
    /// Start one tool on one target, as a run would
    Exec {
        /// The target
        #[arg(short, long)]
        target: String,
        /// Install missing host programs with apt
        #[arg(long)]
        install: bool,
        /// A name from `tools:`, then its arguments
        #[arg(required = true, trailing_var_arg = true, value_name = "TOOL")]
        words: Vec<OsString>,
    },
    /// Classify the difference between two files; needs no configuration
    Diff(DiffArgs),
    /// Say what was missing and what failed in a configure, build or lit log from any machine
    Explain {
        /// The log; - or nothing for standard input
        log: Option<PathBuf>,
        /// Print JSON in place of text
        #[arg(long)]
        json: bool,
    },
    /// Render a recorded run again
    Report {
        /// The run's folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Join runs that were split by shard or by target, and judge the whole
    Merge {
        /// The runs' folders
        #[arg(value_name = "DIR", required = true)]
        folders: Vec<PathBuf>,
        /// Record the whole run in this new or empty folder
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Serve the history of runs as pages, or export them
    Dashboard(DashboardArgs),
    /// Say what is new, still failing, flaky and fixed between two runs
    Compare(CompareArgs),
    /// Import, list, share and prune the runs that the dashboard shows
    History {
        #[command(flatten)]
        place: HistoryPlace,
        #[command(subcommand)]
        command: HistoryCommand,
    },
    /// Work with GitHub Actions
    #[command(subcommand)]
    Github(Github),
    /// Free the cache: sysroots, downloads and builds
    Clean {
        /// Remove only the builds
        #[arg(long)]
        builds: bool,
        /// Remove the recorded runs and the histories as well
        #[arg(long, conflicts_with = "builds")]
        all: bool,
    },
    /// Print a script that completes samebits's commands and options in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man {
        /// Write it to this folder instead, with a page for each command
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Print the JSON Schema of the configuration, for an editor
    Schema,
}

#[derive(Args, Default)]
pub struct BuildArgs {
    /// Only this target; repeat it for more. The first is the reference
    #[arg(short, long = "target", value_name = "TARGET", value_delimiter = ',')]
    pub targets: Vec<String>,
    /// How many things to do at once [default: the number of processors]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Install missing host programs with apt, through sudo when not root; also Rust targets and images
    #[arg(long)]
    pub install: bool,
}

impl BuildArgs {
    pub fn for_one(target: String, install: bool) -> Self {
        Self {
            targets: vec![target],
            jobs: None,
            install,
        }
    }

    pub fn options(&self) -> BuildOptions {
        BuildOptions {
            targets: self.targets.clone(),
            jobs: self.jobs(),
            install: self.install,
        }
    }

    pub fn jobs(&self) -> usize {
        self.jobs
            .or_else(|| std::thread::available_parallelism().ok())
            .map_or(1, NonZeroUsize::get)
            .min(MOST_JOBS)
    }
}

#[derive(Args, Default)]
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
    /// Also vary heap layout, memory contents, clock, thread count, locale, working folder and random bytes, one at a time
    #[arg(long)]
    pub shake: bool,
    /// Start every step afresh, in place of reusing warm servers
    #[arg(long)]
    pub cold: bool,
    /// The one filter is a case's id, or part of only one.
    #[arg(skip)]
    pub is_for_one_case: bool,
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
    /// For a case that is unstable only under `run --shake`
    #[arg(long)]
    pub shake: bool,
    /// Start every step afresh, in place of reusing warm servers
    #[arg(long)]
    pub cold: bool,
    /// Print JSON in place of text
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct InitArgs {
    /// Also write a GitHub workflow, which takes samebits from this repository
    #[arg(long, value_name = "OWNER/NAME", num_args = 0..=1, default_missing_value = "OWNER/samebits")]
    pub workflow: Option<String>,
    /// Replace files that are there already
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct DiffArgs {
    /// A file, or - for standard input
    #[arg(value_name = "A")]
    pub left: PathBuf,
    #[arg(value_name = "B")]
    pub right: PathBuf,
    /// An op, `dialect.*` or C++ function that has no effects; repeat it for more
    #[arg(long, value_name = "OP", value_delimiter = ',')]
    pub pure: Vec<String>,
    /// An op whose operands may swap; repeat it for more
    #[arg(long, value_name = "OP", value_delimiter = ',')]
    pub commutative: Vec<String>,
    /// Print JSON in place of text
    #[arg(long)]
    pub json: bool,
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
