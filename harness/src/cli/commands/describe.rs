//! `samebits completions`, `man` and `schema`: descriptions of samebits for shells, people and
//! editors.

use std::path::Path;

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;

use crate::base::system::files::create_folder;
use crate::cli::args::Cli;
use crate::cli::status::Status;
use crate::present::output::print_verbatim;
use crate::project::config::json_schema;

pub fn completions(shell: Shell) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "samebits", &mut script);
    print_verbatim(script)?;
    Ok(Status::Success)
}

pub fn man(folder: Option<&Path>) -> Result<Status> {
    let command = Cli::command().disable_help_subcommand(true);
    if let Some(folder) = folder {
        create_folder(folder)?;
        clap_mangen::generate_to(command, folder)
            .with_context(|| format!("cannot write to {}", folder.display()))?;
    } else {
        let mut page = Vec::new();
        clap_mangen::Man::new(command).render(&mut page)?;
        print_verbatim(page)?;
    }
    Ok(Status::Success)
}

pub fn schema() -> Result<Status> {
    print_verbatim(json_schema())?;
    Ok(Status::Success)
}
