//! The arguments of the commands that use the history of runs: `dashboard`, `compare` and
//! `history`.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};

use crate::engine::history::WhichHistory;

const NAMING_A_RUN: &str =
    "A RUN is an id, a commit, a branch or `latest`; add ~N to go back N runs.";

#[derive(Args)]
pub struct HistoryPlace {
    /// The history's folder [default: the configuration's]
    #[arg(long, global = true, value_name = "DIR")]
    pub history: Option<PathBuf>,
}

impl HistoryPlace {
    pub fn which<'a>(&'a self, config: Option<&'a Path>) -> WhichHistory<'a> {
        match &self.history {
            Some(folder) => WhichHistory::Existing(folder),
            None => WhichHistory::Configuration(config),
        }
    }
}

#[derive(Args)]
pub struct DashboardArgs {
    #[command(flatten)]
    pub place: HistoryPlace,
    /// The port on 127.0.0.1 [default: 8390, or any that is free]
    #[arg(long, conflicts_with = "export")]
    pub port: Option<u16>,
    /// Write the pages as files to this new folder, or over an earlier export
    #[arg(long, value_name = "DIR")]
    pub export: Option<PathBuf>,
    /// Beyond this size, the export leaves out the oldest findings
    #[arg(long, value_name = "MB", default_value = "900", requires = "export")]
    pub max_size: NonZeroU64,
}

#[derive(Args)]
#[command(after_help = NAMING_A_RUN)]
pub struct CompareArgs {
    /// The earlier run, or its folder
    #[arg(value_name = "RUN")]
    pub before: String,
    /// The later one
    #[arg(value_name = "RUN")]
    pub after: String,
    #[command(flatten)]
    pub place: HistoryPlace,
    /// Print JSON in place of text
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct RemoteArgs {
    /// A git remote's name, a URL or a path
    pub repository: String,
    /// The branch that holds the history
    #[arg(long, default_value = "samebits-history")]
    pub branch: String,
}

#[derive(Subcommand)]
pub enum HistoryCommand {
    /// Add recorded runs. One that is there already is left as it is
    Import {
        /// The runs' folders
        #[arg(value_name = "DIR", required = true)]
        folders: Vec<PathBuf>,
        /// Their branch, in place of the one that they name
        #[arg(long)]
        branch: Option<String>,
        /// Then keep only so many runs [default: the configuration's; all with --history]
        #[arg(long, value_name = "N")]
        keep: Option<NonZeroUsize>,
    },
    /// Print the runs, the newest first
    List {
        /// Print JSON in place of text
        #[arg(long)]
        json: bool,
    },
    /// Print the folder of the first of these runs that is there, for `report` or `github publish --base`
    #[command(after_help = NAMING_A_RUN)]
    Path {
        #[arg(value_name = "RUN", required_unless_present = "base_for")]
        runs: Vec<String>,
        /// Print this run's base: its nearest complete ancestor. Where its ancestry does not tell, the first RUN that is older and complete
        #[arg(long, value_name = "DIR")]
        base_for: Option<PathBuf>,
    },
    /// Remove the oldest runs, and the outputs that only they have
    Prune {
        /// How many stay [default: the configuration's, or 200]
        #[arg(long, value_name = "N")]
        keep: Option<NonZeroUsize>,
    },
    /// Make the index again from the runs
    Reindex,
    /// Add the runs that a git branch holds
    Pull(RemoteArgs),
    /// Add this history's runs to a git branch, losing none that others push meanwhile
    Push {
        #[command(flatten)]
        remote: RemoteArgs,
        /// How many stay on the branch [default: all]
        #[arg(long, value_name = "N")]
        keep: Option<NonZeroUsize>,
    },
}
