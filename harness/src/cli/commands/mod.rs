//! A function for each command. It calls the engine, and has `present` show the result.

mod accept;
mod bisect;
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
mod project;
mod run;
mod scan;
mod tools;
mod why;

use std::path::Path;

use anyhow::Result;

use self::project::Project;
use crate::cli::args::{Command, Github};
use crate::cli::status::Status;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::present::output::show_error;

pub fn dispatch(config: Option<&Path>, command: Command) -> Result<Status> {
    let project = &Project {
        config,
        container: command.container_request(),
    };
    match command {
        Command::Scan(args) => scan::command(config, &args),
        Command::Init(args) => init::command(config, &args),
        Command::Run(args) => run::run(project, &args),
        Command::Why(args) => why::command(project, &args),
        Command::Bless(args) => bless::command(project, &args),
        Command::Accept(args) => accept::command(config, &args),
        Command::Bisect(args) => bisect::command(project, &args),
        Command::List(args) => tools::list(project, &args),
        Command::Build(args) => tools::build(project, &args),
        Command::Doctor(args) => doctor::command(project, &args),
        Command::Exec(args) => tools::exec(project, &args),
        Command::Diff(args) => diff::command(config, &args),
        Command::Explain(args) => explain::command(&args),
        Command::Report(args) => run::report(&args),
        Command::Merge(args) => run::merge(&args),
        Command::Dashboard(args) => dashboard::command(config, &args),
        Command::Compare(args) => compare::command(config, &args),
        Command::History { place, command } => history::command(config, &place, command),
        Command::Github(Github::Publish(args)) => github::publish(&args),
        Command::Github(Github::Matrix { shards }) => github::matrix(config, shards),
        Command::Github(Github::Caches { targets, .. }) => github::caches(project, &targets),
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
