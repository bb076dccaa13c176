//! The command line of `samebits github`.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand, ValueEnum};

use super::container::ContainerArgs;
use crate::present::github::{Patience, PublishOptions, Route};

#[derive(Subcommand)]
pub enum Github {
    /// Publish a run as check runs, annotations and the job summary
    #[command(after_help = "The token comes from GITHUB_TOKEN or GH_TOKEN, \
        and the server from GITHUB_API_URL.")]
    Publish(PublishArgs),
    /// Print the targets and shards as lines for GITHUB_OUTPUT
    Matrix {
        /// How many shards
        #[arg(long, value_name = "N", default_value = "1")]
        shards: NonZeroUsize,
    },
    /// Print what to cache, and under which keys, as lines for GITHUB_OUTPUT
    Caches {
        /// Only for this target; repeat it for more
        #[arg(short, long = "target", value_name = "TARGET", value_delimiter = ',')]
        targets: Vec<String>,
        /// Pull the image, if the build will run in a container
        #[arg(long)]
        install: bool,
        #[command(flatten)]
        container: ContainerArgs,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FailOn {
    /// Every failing finding
    Any,
    /// Only those that the base run does not have. An incomplete run still fails
    New,
}

#[derive(Args)]
pub struct PublishArgs {
    /// The run's folder
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// Mark findings as new, existing or fixed against this run
    #[arg(long, value_name = "DIR")]
    pub base: Option<PathBuf>,
    /// Mark them against the run's nearest ancestors in this history, and say since when each is there. --base then counts only where the ancestry does not tell
    #[arg(long, value_name = "DIR")]
    pub history: Option<PathBuf>,
    /// What fails a check
    #[arg(long, value_name = "WHAT", default_value = "any")]
    pub fail_on: FailOn,
    /// The overall check's name; a target's is NAME (TARGET)
    #[arg(long, default_value = "samebits")]
    pub name: String,
    /// The repository [default: GITHUB_REPOSITORY]
    #[arg(long, value_name = "OWNER/NAME")]
    pub repo: Option<String>,
    /// The commit [default: the event's]
    #[arg(long, value_name = "COMMIT")]
    pub sha: Option<String>,
    /// Annotate at most this many findings. Each 50 cost a request and a second
    #[arg(long, value_name = "N", default_value_t = 500)]
    pub max_annotations: usize,
    /// How long one request may take
    #[arg(long, value_name = "SECONDS", default_value = "30")]
    pub timeout: NonZeroU64,
    /// How long to wait, in all, for rate limits and failures to pass
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    pub max_wait: u64,
    /// Print the requests as JSON, and send none
    #[arg(long)]
    pub dry_run: bool,
}

impl PublishArgs {
    pub fn options(&self) -> PublishOptions<'_> {
        let patience = Patience {
            timeout: Duration::from_secs(self.timeout.get()),
            longest_wait: Duration::from_secs(self.max_wait),
        };
        PublishOptions {
            run: &self.folder,
            base: self.base.as_deref(),
            history: self.history.as_deref(),
            fails_only_on_new: self.fail_on == FailOn::New,
            name: &self.name,
            repository: self.repo.clone(),
            commit: self.sha.clone(),
            most_annotations: self.max_annotations,
            route: if self.dry_run {
                Route::DryRun
            } else {
                Route::Api(patience)
            },
        }
    }
}
