//! A function for each command. It calls the engine, and has `present` show the result.

mod bless;
mod clean;
mod compare;
mod dashboard;
mod describe;
mod diff;
mod doctor;
mod explain;
mod github;
mod history;
mod init;
mod run;
mod tools;
mod why;

use std::path::Path;

use anyhow::Result;

use crate::cli::args::{Command, Github};
use crate::cli::status::Status;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::present::output::show_error;

pub fn dispatch(config: Option<&Path>, command: Command) -> Result<Status> {
    match command {
        Command::Init(args) => init::command(config, &args),
        Command::Run(args) => run::run(config, &args),
        Command::Why(args) => why::command(config, &args),
        Command::Bless(args) => bless::command(config, &args),
        Command::List(args) => tools::list(config, &args),
        Command::Build(args) => tools::build(config, &args),
        Command::Doctor(args) => doctor::command(config, &args),
        Command::Exec(args) => tools::exec(config, &args),
        Command::Diff(args) => diff::command(config, &args),
        Command::Explain(args) => explain::command(&args),
        Command::Report(args) => run::report(&args),
        Command::Merge(args) => run::merge(&args),
        Command::Dashboard(args) => dashboard::command(config, &args),
        Command::Compare(args) => compare::command(config, &args),
        Command::History { place, command } => history::command(config, &place, command),
        Command::Github(Github::Publish(args)) => github::publish(&args),
        Command::Github(Github::Matrix { shards }) => github::matrix(config, shards),
        Command::Github(Github::Caches { targets }) => github::caches(config, &targets),
        Command::Clean(args) => clean::command(&args),
        Command::Completions { shell } => describe::completions(shell),
        Command::Man { out } => describe::man(out.as_deref()),
        Command::Schema => describe::schema(),
    }
}

/// Prints `error`, and returns it as a problem to put in a report. A script that asked for JSON or
/// JUnit must get it even when the command fails.
fn shown_as_problem(error: anyhow::Error) -> Problem {
    show_error(&error);
    Problem::from_error(error, Kind::Configuration, "samebits")
}
