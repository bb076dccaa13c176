//! The arguments of the commands that build and run no case: `build`, `doctor`, `exec` and `list`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;

use super::container::ContainerArgs;
use crate::base::limits::MOST_JOBS;
use crate::engine::prepare::BuildOptions;

#[derive(Args)]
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
    /// Stop building after this long, and keep the progress for the next time
    #[arg(long, value_name = "SECONDS")]
    stop_after: Option<u32>,
    #[command(flatten)]
    pub container: ContainerArgs,
}

impl BuildArgs {
    pub fn options(&self) -> BuildOptions {
        BuildOptions {
            targets: self.targets.clone(),
            jobs: jobs(self.jobs),
            install: self.install,
            deadline: self
                .stop_after
                .map(|seconds| Instant::now() + Duration::from_secs(seconds.into())),
        }
    }
}

pub fn jobs(asked: Option<NonZeroUsize>) -> usize {
    let jobs = asked.or_else(|| std::thread::available_parallelism().ok());
    jobs.map_or(1, NonZeroUsize::get).min(MOST_JOBS)
}

#[derive(Args)]
pub struct BuildCommandArgs {
    #[command(flatten)]
    pub build: BuildArgs,
    /// Also write each target's build, or why there is none, to DIR/TARGET.tar.gz
    #[arg(long, value_name = "DIR")]
    pub archive: Option<PathBuf>,
    /// Build only the programs of your LLVM that run on the host, which all targets share
    #[arg(long, conflicts_with = "archive")]
    pub host_llvm_only: bool,
}

#[derive(Args)]
pub struct DoctorArgs {
    #[command(flatten)]
    pub build: BuildArgs,
    /// Print JSON in place of text
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct ListArgs {
    /// Only cases whose id contains one of these
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    #[command(flatten)]
    pub build: BuildArgs,
    /// Print JSON in place of text
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct ExecArgs {
    /// The target
    #[arg(short, long)]
    pub target: String,
    /// Install missing host programs with apt
    #[arg(long)]
    pub install: bool,
    #[command(flatten)]
    pub container: ContainerArgs,
    /// A name from `tools:`, then its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "TOOL")]
    pub words: Vec<OsString>,
}

impl ExecArgs {
    pub fn options(&self) -> BuildOptions {
        BuildOptions {
            targets: vec![self.target.clone()],
            jobs: jobs(None),
            install: self.install,
            deadline: None,
        }
    }
}
