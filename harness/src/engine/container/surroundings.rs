//! Gathers what a command takes with it into the container: files and variables.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Request, named_paths};
use crate::base::system::container::IMAGE_VARIABLE;
use crate::base::system::environment::variable;
use crate::base::system::files::text_of;
use crate::project::config::{Config, RustChoice};
use crate::store::cache::Cache;
use crate::toolchain::build::named_files;
use crate::toolchain::container::Plan;
use crate::toolchain::container::mounts::Mounts;

pub fn gather(
    config: &Config,
    request: &Request,
    cache: &Cache,
    image: &str,
) -> Result<(Plan, Mounts)> {
    let mut plan = Plan {
        args: env::args_os().skip(1).collect(),
        current_folder: env::current_dir().context("cannot read the current folder")?,
        home: env::home_dir().filter(|home| home.is_absolute()),
        ..Plan::default()
    };
    let mut mounts = Mounts::default();
    mounts.require(&config.root)?;
    mounts.require(&cache.root)?;
    mounts.require(&plan.current_folder.join(&config.source.name))?;
    let outputs = request.writes.iter().chain(&config.golden);
    for folder in outputs.chain(&config.history.folder) {
        mounts.require_output(&plan.current_folder.join(folder))?;
    }
    mounts.offer_with_links(&config.root, &cache.root);
    let named_variables = add_named_paths(config, cache, &mut mounts)?;
    for path in &request.reads {
        mounts.offer(&plan.current_folder.join(path));
    }
    for word in &request.tool_arguments {
        let path = plan.current_folder.join(word);
        if let Some(folder) = path.ancestors().take(2).find(|folder| folder.is_dir()) {
            // If that is one of the image's folders, the word means the image's file.
            let _ = mounts.require(folder);
        }
        mounts.offer(&path);
    }
    for folder in named_paths::repository(&config.root) {
        mounts.offer_with_links(&folder, &cache.root);
    }

    for (name, value) in env::vars_os() {
        if let (Some(name), Some(value)) = (name.to_str(), value.to_str())
            && is_passed_on(name, &named_variables)
        {
            if value.starts_with('/') {
                mounts.offer(Path::new(value));
            }
            plan.variables.push((name.to_owned(), value.to_owned()));
        }
    }
    plan.variables.extend([
        (IMAGE_VARIABLE.to_owned(), image.to_owned()),
        ("SAMEBITS_CACHE".to_owned(), text_of(&cache.root)),
    ]);
    if let Some(settings) = config.cargo()
        && !matches!(settings.toolchain, RustChoice::Debian)
    {
        lend_rustup(&mut plan, &mut mounts);
    }
    Ok((plan, mounts))
}

/// Mounts what the configuration and its scripts name. Returns the variables that they expand.
fn add_named_paths(
    config: &Config,
    cache: &Cache,
    mounts: &mut Mounts,
) -> Result<BTreeSet<String>> {
    let targets = Vec::from_iter(config.targets.iter().map(|target| target.name.as_str()));
    let value_of = |name: &str| {
        if name == "HOME" || !describes_the_host(name) {
            variable(name)
        } else {
            None
        }
    };
    let texts = config.texts_with_paths()?;
    let named = named_files::find(&config.root, &texts.join("\n"));
    let scripts = named.scripts.iter().flat_map(std::fs::read_to_string);
    for text in texts.iter().cloned().chain(scripts) {
        for word in named_paths::words(&text, value_of) {
            for path in named_paths::whole(&word, &targets) {
                mounts.offer(&config.root.join(path));
            }
        }
    }
    for text in &texts {
        for path in named_paths::whole(text, &targets) {
            mounts.offer_with_links(&config.root.join(path), &cache.root);
        }
    }
    Ok(named.variables)
}

/// Only the variables that are known to be wanted go in, so that a secret of the host's stays out.
fn is_passed_on(name: &str, named: &BTreeSet<String>) -> bool {
    let usual = pattern!(
        r"(?x)^(TERM|COLORTERM|NO_COLOR|CLICOLOR(_FORCE)?|TZ|USER|LOGNAME|CI|SOURCE_DATE_EPOCH
            |RUST_BACKTRACE|RUSTUP_TOOLCHAIN|GITHUB_\w+|CCACHE_DISABLE|SAMEBITS_CONTAINER
            |(?i:(https?|all|no)_proxy))$"
    );
    let looks_secret = pattern!(r"TOKEN|SECRET|PASSWORD|KEY").is_match(name);
    (usual.is_match(name) && !looks_secret) || (named.contains(name) && !describes_the_host(name))
}

/// Whether the variable's value would be wrong in another system.
fn describes_the_host(name: &str) -> bool {
    pattern!(r"^(PATH|HOME|PWD|OLDPWD|SHELL|TMPDIR|LANG|CC|CXX|(LD|LC|XDG)_\w+)$").is_match(name)
}

/// rustup's toolchains run on any distribution, so the host's serve an image that has none.
fn lend_rustup(plan: &mut Plan, mounts: &mut Mounts) {
    for (name, usual) in [("RUSTUP_HOME", ".rustup"), ("CARGO_HOME", ".cargo")] {
        let in_home = plan.home.as_ref().map(|home| home.join(usual));
        let Some(folder) = variable(name).map(PathBuf::from).or(in_home) else {
            continue;
        };
        if mounts.offer(&folder).is_none() {
            continue;
        }
        if name == "CARGO_HOME" {
            plan.more_programs = Some(folder.join("bin"));
        }
        plan.fallback_variables
            .push((name.to_owned(), text_of(&folder)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_goes_in_if_it_is_usual_or_the_project_names_it() {
        let named = ["Z_ROOT", "PATH", "LD_PRELOAD"].map(str::to_owned).into();
        for (name, expected) in [
            ("NO_COLOR", true),
            ("https_proxy", true),
            ("GITHUB_SHA", true),
            ("Z_ROOT", true),
            ("GITHUB_APP_KEY", false),
            ("AWS_SECRET_ACCESS_KEY", false),
            ("SSH_AUTH_SOCK", false),
            ("PATH", false),
            ("LD_PRELOAD", false),
        ] {
            assert_eq!(is_passed_on(name, &named), expected, "{name}");
        }
    }
}
