//! samebits builds a compiler for several architectures, runs its pipelines and tests on each,
//! and compares the results. The product is the command; `docs/architecture.md` maps the code.

/// A regular expression that is written in the source, compiled on first use.
macro_rules! pattern {
    ($text:expr) => {
        pattern!(regex::Regex, $text)
    };
    ($flavour:ty, $text:expr) => {{
        static COMPILED: std::sync::LazyLock<$flavour> =
            std::sync::LazyLock::new(|| <$flavour>::new($text).expect("a literal pattern"));
        &*COMPILED
    }};
}

mod build;
mod cases;
mod cli;
mod commands;
mod compare;
mod config;
mod dashboard;
mod diagnose;
mod doctor;
mod execute;
mod finding;
mod github;
mod golden;
mod history;
mod init;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
mod investigate;
mod judge;
mod launch;
mod limits;
mod prepare;
mod provision;
mod record;
mod report;
mod require;
#[cfg(test)]
mod seeded;
mod system;
mod text;

use std::process::ExitCode;

/// Runs the command line and returns its exit status.
///
/// The calling program starts copies of itself as helpers, so call this first in `main`.
pub fn main() -> ExitCode {
    execute::trampoline::run_if_invoked()
        .or_else(system::reaper::run_if_invoked)
        .or_else(launch::warm::pool::run_if_invoked)
        .unwrap_or_else(|| commands::dispatch(clap::Parser::parse()))
}
