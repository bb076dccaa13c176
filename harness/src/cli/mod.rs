//! Turns arguments into one call of the engine, and its result into an exit status.

mod args;
mod commands;
mod status;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::base::system::process::catch_interrupts;
use crate::base::{progress, secrets};
use crate::present::output::show_error;
use crate::present::progress::StandardError;
use args::{Cli, Command};
use status::Status;

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    progress::send_to(StandardError::default());
    let status_on_error = match cli.command {
        Command::Exec(_) => Status::ToolDidNotStart,
        _ => Status::Undecided,
    };
    match run(cli) {
        Ok(status) => status.into(),
        Err(error) => {
            show_error(&error);
            status_on_error.into()
        }
    }
}

fn run(cli: Cli) -> Result<Status> {
    if starts_the_projects_programs(&cli.command) {
        secrets::restart_without_tokens()?;
        catch_interrupts()?;
    }
    commands::dispatch(cli.config.as_deref(), cli.command)
}

/// Whether `command` builds or runs the project under test. Its programs must not see a GitHub
/// token, and must be stopped on an interrupt.
fn starts_the_projects_programs(command: &Command) -> bool {
    matches!(
        command,
        Command::Run(_)
            | Command::Why(_)
            | Command::Bisect(_)
            | Command::List(_)
            | Command::Bless(_)
            | Command::Build(_)
            | Command::Doctor(_)
            | Command::Exec(_)
    )
}
