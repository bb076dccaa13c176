//! Plans the files that `samebits init` writes: a first configuration, and a GitHub Actions
//! workflow when asked.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::base::release;
use crate::base::system::files::{relative, text_of};
use crate::base::system::process::first_line;
use crate::model::record::DEFAULT_NAMES;
use crate::project::{init, submodules};

const WORKFLOW: &str = ".github/workflows/samebits.yml";
/// Only a release knows the repository that it came from.
const UNKNOWN_REPOSITORY: &str = "OWNER/samebits";

pub struct InitOptions<'a> {
    /// Where the configuration goes; without it, in the current folder.
    pub config: Option<&'a Path>,
    /// Asks for a workflow, and may name the repository from which that takes samebits.
    pub workflow: Option<Option<&'a str>>,
    /// Files that are there already may be replaced.
    pub force: bool,
}

#[derive(Default)]
pub struct Plan {
    /// The project's folder.
    pub root: PathBuf,
    /// Each file's path and contents.
    pub files: Vec<(PathBuf, String)>,
    pub warnings: Vec<String>,
}

/// Fails if any of the files is in the way, so that either all are written or none.
pub fn plan(options: &InitOptions<'_>) -> Result<Plan> {
    let existing = DEFAULT_NAMES
        .into_iter()
        .map(Path::new)
        .find(|name| name.exists());
    let config = options
        .config
        .or(existing)
        .unwrap_or(Path::new(DEFAULT_NAMES[0]));
    let root = std::path::absolute(config)?
        .parent()
        .and_then(|root| root.canonicalize().ok())
        .with_context(|| format!("{} has no folder", config.display()))?;

    let mut plan = Plan::default();
    let wants_only_workflow = options.workflow.is_some() && config.exists() && !options.force;
    if !wants_only_workflow {
        let proposal = init::propose(&root)?;
        plan.files
            .push((config.to_owned(), init::configuration(&proposal)));
        plan.warnings = proposal.warnings;
    }
    if let Some(named) = options.workflow {
        let repository = samebits_repository(named, release::REPOSITORY)?;
        if repository == UNKNOWN_REPOSITORY {
            plan.warnings.push(format!(
                "in {WORKFLOW}, replace OWNER with whoever hosts samebits"
            ));
        }
        plan.files.push(workflow(repository, &root, config)?);
    }
    for (file, _) in &plan.files {
        let is_there = file.symlink_metadata().is_ok();
        ensure!(
            options.force || !is_there,
            "{} is there already, so nothing was written; --force replaces it",
            file.display()
        );
    }
    Ok(Plan { root, ..plan })
}

fn samebits_repository<'a>(named: Option<&'a str>, built_in: Option<&'a str>) -> Result<&'a str> {
    let repository = named.or(built_in).unwrap_or(UNKNOWN_REPOSITORY);
    ensure!(
        pattern!(r"^[\w.-]+/[\w.-]+$").is_match(repository),
        "`{repository}` is not a repository; write --workflow OWNER/NAME"
    );
    Ok(repository)
}

/// The workflow's path and text. It belongs at the top of the git repository, even if the project
/// is in a subfolder.
fn workflow(repository: &str, root: &Path, config: &Path) -> Result<(PathBuf, String)> {
    let git = |args: &[&str]| first_line(Command::new("git").args(args).current_dir(root));
    let top = git(&["rev-parse", "--show-toplevel"]).map_or(root.to_owned(), PathBuf::from);
    let remote_head =
        git(&["symbolic-ref", "--short", "refs/remotes/origin/HEAD"]).unwrap_or_default();
    let default_branch = remote_head.strip_prefix("origin/").unwrap_or("main");
    let config = relative(&root.join(config.file_name().unwrap_or_default()), &top);
    let file = relative(
        &top.join(WORKFLOW),
        &std::env::current_dir()?.canonicalize()?,
    );
    let workflow = init::Workflow {
        samebits: repository,
        config: &text_of(&config),
        default_branch,
        has_submodules: !submodules::around(&top).is_empty(),
    };
    Ok((file, workflow.text()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_named_repository_comes_before_the_releases_own() {
        for (named, built_in, expected) in [
            (None, Some("tools/samebits"), Ok("tools/samebits")),
            (Some("acme/fork"), Some("tools/samebits"), Ok("acme/fork")),
            (Some("acme/fork"), None, Ok("acme/fork")),
            (None, None, Ok("OWNER/samebits")),
            (Some("a: b"), Some("tools/samebits"), Err("`a: b` is not")),
        ] {
            match (samebits_repository(named, built_in), expected) {
                (Ok(found), Ok(expected)) => assert_eq!(found, expected),
                (Err(error), Err(words)) => assert!(error.to_string().contains(words), "{error}"),
                (found, _) => panic!("{found:?} for {named:?} and {built_in:?}"),
            }
        }
    }
}
