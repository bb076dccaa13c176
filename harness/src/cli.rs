//! The command line.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

const EXIT_STATUS: &str = "Exit status: 0 nothing failed or differs; 1 failing findings; 2 could not decide.\n\
                           SAMEBITS_CACHE moves the cache.";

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
    /// Provision, build, run every case on every target, and compare
    Run {
        #[command(flatten)]
        run: RunOptions,
        #[command(flatten)]
        output: OutputOptions,
    },
    /// Run the pipelines and accept their outputs as goldens
    Bless(RunOptions),
    /// Print the ids of the cases
    List {
        /// Only cases whose id contains one of these
        #[arg(value_name = "FILTER")]
        filters: Vec<String>,
        /// Print JSON in place of text
        #[arg(long)]
        json: bool,
    },
    /// Provision and build, and prove that each tool starts
    Build(BuildOptions),
    /// Check every dependency on every target, before anything is built
    Doctor {
        #[command(flatten)]
        build: BuildOptions,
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
    Diff(DiffOptions),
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
        output: OutputOptions,
    },
    /// Free the cache: sysroots, downloads and builds
    Clean {
        /// Remove only the builds
        #[arg(long)]
        builds: bool,
        /// Remove the recorded runs as well
        #[arg(long, conflicts_with = "builds")]
        all: bool,
    },
}

#[derive(Args, Default)]
pub struct BuildOptions {
    /// Only this target; repeat it for more. The first is the reference
    #[arg(short, long = "target", value_name = "TARGET", value_delimiter = ',')]
    pub targets: Vec<String>,
    /// How many things to do at once [default: the number of processors]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Install missing host programs with apt, through sudo when not root
    #[arg(long)]
    pub install: bool,
}

impl BuildOptions {
    pub fn for_one(target: String, install: bool) -> Self {
        Self { targets: vec![target], jobs: None, install }
    }

    pub fn jobs(&self) -> usize {
        self.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }
}

#[derive(Args)]
pub struct RunOptions {
    /// Only cases whose id contains one of these
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    #[command(flatten)]
    pub build: BuildOptions,
    /// Only cases that did not pass when they last ran
    #[arg(long)]
    pub failed: bool,
    /// Record the run in this new or empty folder [default: one in the cache]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Run each case N times on every target [default: twice natively, once emulated]
    #[arg(long, value_name = "N")]
    pub repeat: Option<NonZeroUsize>,
    /// Also vary heap layout, memory contents, clock, thread count, locale and working folder, one at a time
    #[arg(long)]
    pub shake: bool,
    /// Start QEMU afresh for every step, as this version always does
    #[arg(long)]
    pub cold: bool,
}

#[derive(Args)]
pub struct DiffOptions {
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
pub struct OutputOptions {
    /// Print JSON in place of text
    #[arg(long)]
    pub json: bool,
    /// Also write a JUnit report
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
}
