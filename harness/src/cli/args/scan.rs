//! The arguments of `samebits scan`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use crate::model::hazard::ArgumentOrder;

#[derive(Args)]
pub struct ScanArgs {
    /// Files and folders. The rest of their project is read for its declarations
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Also list the hazards that are only possible
    #[arg(long)]
    pub all: bool,
    /// List only the hazards that were added since this commit or branch
    #[arg(long, value_name = "REV")]
    pub since: Option<String>,
    /// Rewrite the listed hazards, where the rewrite is certain
    #[arg(long)]
    pub fix: bool,
    /// Print the changes as a patch, and write nothing
    #[arg(long, requires = "fix")]
    pub dry_run: bool,
    /// The order that arguments get [default: the reference target's, or else left-to-right]
    #[arg(long, requires = "fix")]
    pub order: Option<Order>,
    /// Print JSON in place of text
    #[arg(long)]
    pub json: bool,
    /// Also write the hazards to this file as SARIF
    #[arg(long, value_name = "FILE")]
    pub sarif: Option<PathBuf>,
    /// Also print them as annotations for GitHub Actions
    #[arg(long, conflicts_with_all = ["json", "dry_run"])]
    pub annotate: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Order {
    /// As clang, and GCC on aarch64 and s390x
    LeftToRight,
    /// As GCC on x86_64
    RightToLeft,
}

impl From<Order> for ArgumentOrder {
    fn from(order: Order) -> Self {
        match order {
            Order::LeftToRight => Self::LeftToRight,
            Order::RightToLeft => Self::RightToLeft,
        }
    }
}
