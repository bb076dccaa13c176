//! `samebits init`: writes a first configuration, and a workflow when asked.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Status;
use crate::base::system::files::{relative, text_of, write_atomically};
use crate::base::system::process::first_line;
use crate::base::text::printable;
use crate::cli::args::InitArgs;
use crate::model::record::DEFAULT_NAMES;
use crate::present::progress::announce;
use crate::present::report::print;
use crate::project::init;

const WORKFLOW: &str = ".github/workflows/samebits.yml";

pub fn command(config: Option<&Path>, options: &InitArgs) -> Result<Status> {
    let existing = DEFAULT_NAMES
        .into_iter()
        .map(Path::new)
        .find(|name| name.exists());
    let config = config.or(existing).unwrap_or(Path::new(DEFAULT_NAMES[0]));
    let absolute = std::path::absolute(config)?;
    let root = absolute
        .parent()
        .and_then(|root| root.canonicalize().ok())
        .with_context(|| format!("{} has no folder", config.display()))?;

    let (mut files, mut warnings) = (Vec::new(), Vec::new());
    // With a configuration in place, the workflow is all that can be meant.
    if options.force || options.workflow.is_none() || !config.exists() {
        let proposal = init::propose(&root)?;
        files.push((config.to_owned(), init::configuration(&proposal)));
        warnings = proposal.warnings;
    }
    if let Some(samebits) = &options.workflow {
        ensure!(
            pattern!(r"^[\w.-]+/[\w.-]+$").is_match(samebits),
            "--workflow takes a repository, as OWNER/NAME"
        );
        files.push(workflow(samebits, &root, config)?);
        warnings.extend(
            samebits
                .starts_with("OWNER/")
                .then(|| format!("in {WORKFLOW}, replace OWNER with whoever hosts samebits")),
        );
    }
    for (file, _) in files.iter().filter(|_| !options.force) {
        ensure!(
            file.symlink_metadata().is_err(),
            "{} is there already, so nothing was written; --force replaces it",
            file.display()
        );
    }
    for (file, text) in &files {
        write_atomically(file, text.as_bytes())?;
        print(printable(&format!("wrote {}", file.display())) + "\n")?;
    }
    warnings
        .iter()
        .for_each(|warning| announce("Warning", warning));
    announce("Next", "samebits run --install");
    Ok(Status::Success)
}

/// It belongs at the top of the repository, wherever the project is in it.
fn workflow(samebits: &str, root: &Path, config: &Path) -> Result<(PathBuf, String)> {
    let git = |args: &[&str]| first_line(Command::new("git").args(args).current_dir(root));
    let top = git(&["rev-parse", "--show-toplevel"]).map_or(root.to_owned(), PathBuf::from);
    let default = git(&["symbolic-ref", "--short", "refs/remotes/origin/HEAD"]);
    let branch = default
        .as_deref()
        .and_then(|branch| branch.strip_prefix("origin/"))
        .unwrap_or("main");
    let config = relative(&root.join(config.file_name().unwrap_or_default()), &top);
    let file = relative(
        &top.join(WORKFLOW),
        &std::env::current_dir()?.canonicalize()?,
    );
    Ok((file, init::workflow(samebits, &text_of(&config), branch)))
}
