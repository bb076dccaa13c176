//! The command line, as clap types. Their doc comments are the help text.

mod bisect;
mod build;
mod container;
mod github;
mod history;
mod run;
mod scan;

use std::path::{Path, PathBuf};

use clap::{Args, Parser, Subcommand};

pub use bisect::BisectArgs;
pub use build::{BuildCommandArgs, DoctorArgs, ExecArgs, ListArgs, jobs};
pub use github::{Github, PublishArgs};
pub use history::{CompareArgs, DashboardArgs, HistoryCommand, HistoryPlace};
pub use run::{MergeArgs, OutputArgs, ReportArgs, RunArgs, RunCommandArgs, WhyArgs};
pub use scan::ScanArgs;

const EXIT_STATUS: &str = "\
    Exit status: 0 nothing failed or differs; 1 failing findings; 2 could not decide.\n\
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
    /// Find order hazards in C++ source; needs no configuration and no build
    Scan(ScanArgs),
    /// Look at the project in this folder, and write a configuration for it
    Init(InitArgs),
    /// Provision, build, run every case on every target, and compare
    Run(RunCommandArgs),
    /// Trace a case's difference or crash to the pass, the smallest input and the source line
    Why(WhyArgs),
    /// Run the pipelines and accept their outputs as goldens
    Bless(RunArgs),
    /// List the last run's findings under `known:` in the configuration
    Accept(AcceptArgs),
    /// Find the first commit at which a case has its finding
    Bisect(BisectArgs),
    /// Print the ids of the cases. With lit suites or registered passes, this builds first
    List(ListArgs),
    /// Provision and build, and prove that each tool starts
    Build(BuildCommandArgs),
    /// Check every dependency on every target, before anything is built
    Doctor(DoctorArgs),
    /// Start one tool on one target, as a run would
    Exec(ExecArgs),
    /// Classify the difference between two files or folders; needs no configuration
    Diff(DiffArgs),
    /// Say what was missing and what failed in a configure, build or lit log from any machine
    Explain(ExplainArgs),
    /// Render a recorded run again
    Report(ReportArgs),
    /// Join runs that were split by shard or by target, and judge the whole
    Merge(MergeArgs),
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
    /// Free the cache: sysroots, downloads, builds and the packages installed in images
    Clean(CleanArgs),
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

#[derive(Args)]
pub struct InitArgs {
    /// Also write a GitHub workflow. It takes samebits from the repository that released this binary, or from the one named
    #[arg(long, value_name = "OWNER/NAME")]
    pub workflow: Option<Option<String>>,
    /// Replace files that are there already
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct AcceptArgs {
    /// Only cases whose id contains one of these
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    /// Why they are accepted, such as a link to a ticket
    #[arg(long, value_name = "TEXT")]
    pub reason: String,
}

#[derive(Args)]
pub struct DiffArgs {
    /// A file, a folder, or - for standard input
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
pub struct ExplainArgs {
    /// The log; - or nothing for standard input
    pub log: Option<PathBuf>,
    /// Print JSON in place of text
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct CleanArgs {
    /// Remove only the builds
    #[arg(long)]
    pub builds: bool,
    /// Remove the recorded runs and the histories as well
    #[arg(long, conflicts_with = "builds")]
    pub all: bool,
}

pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}
