//! Removes from a CMake build folder the products that nothing keeps up to date any more.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};

use super::goals::Output;
use super::{has_no_work, ninja};
use crate::base::system::process::ask;
use crate::toolchain::build::builder::BuildDir;
use crate::toolchain::build::products::ToolPath;
use crate::toolchain::build::receipt::Receipt;

/// Those of `outputs` that are programs or libraries of the last build.
pub fn earlier_products<'a>(dir: &BuildDir<'_>, outputs: &'a [Output]) -> Vec<&'a Output> {
    let products = Receipt::load(dir).unwrap_or_default().products;
    let is_product = |output: &&Output| products.contains_key(&output.path) && output.path.exists();
    outputs.iter().filter(is_product).collect()
}

/// Removes the earlier products that are out of date, and that `goals` no longer include.
pub fn remove_unbuilt(dir: &BuildDir<'_>, outputs: &[Output], goals: &[&str]) -> Result<()> {
    let earlier = earlier_products(dir, outputs);
    if earlier.is_empty() {
        return Ok(());
    }
    // A dry run of cleaning is Ninja's list of the files that belong to some goals.
    let listing = ask(ninja(dir)
        .args(["-n", "-v", "-t", "clean", "--"])
        .args(goals))?;
    let lines = listing.text.lines();
    let built: HashSet<&str> = lines
        .filter_map(|line| line.strip_prefix("Remove "))
        .collect();
    for output in earlier {
        if listing.success && !built.contains(&*output.name) && !has_no_work(dir, &[&output.name])?
        {
            remove_file(dir, &output.path)?;
        }
    }
    Ok(())
}

/// Removes the tools that Ninja knows nothing of, such as copies and configured scripts, because
/// the project may no longer make them. A copy's original goes too, so that linking it copies it
/// again.
pub fn remove_untracked_tools(dir: &BuildDir<'_>, outputs: &[Output]) -> Result<()> {
    let size = |path: &Path| Some(path.metadata().ok()?.len());
    for tool in dir.tools.iter().flat_map(ToolPath::files) {
        if !tool.starts_with(dir.products()) || outputs.iter().any(|output| output.path == tool) {
            continue;
        }
        for output in outputs
            .iter()
            .filter(|output| size(&output.path) == size(&tool))
        {
            remove_file(dir, &output.path)?;
        }
        remove_file(dir, &tool)?;
    }
    Ok(())
}

/// Removes `path` if it is there, unless it is outside the cache and so the user's.
pub fn remove_file(dir: &BuildDir<'_>, path: &Path) -> Result<()> {
    if !path.starts_with(&dir.entry.folder) || path.is_dir() {
        return Ok(());
    }
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result.with_context(|| format!("cannot remove {}", path.display())),
    }
}
