//! Puts what Cargo built at `bin/NAME` and `lib/NAME` in `{build}`, the target's build folder, so
//! that a tool has one path whatever the triple and the profile.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::TARGET_FOLDER;
use crate::base::system::files::create_folder;
use crate::model::problem::Problem;
use crate::toolchain::build::builder::BuildDir;

/// Cargo's `compiler-artifact` message.
#[derive(Deserialize)]
struct Artifact {
    executable: Option<PathBuf>,
    filenames: Vec<PathBuf>,
}

impl Artifact {
    /// Its program and shared libraries, each with its folder in `{build}`.
    fn products(self) -> Vec<(&'static str, PathBuf)> {
        let mut products = Vec::new();
        if let Some(program) = self.executable {
            products.push(("bin", program));
        }
        for file in self.filenames {
            if file.extension().is_some_and(|extension| extension == "so") {
                products.push(("lib", file));
            }
        }
        products
    }
}

/// `messages` are Cargo's lines of JSON. Their paths start with `target_folder_as_seen`, which in a
/// container is not the host's path.
pub(super) fn collect(
    messages: &[u8],
    dir: &BuildDir<'_>,
    target_folder_as_seen: &Path,
) -> Result<()> {
    let triple = &dir.toolchain.target.triple;
    let folder_as_seen = target_folder_as_seen.join(triple);
    let folder_on_host = dir.state(TARGET_FOLDER).join(triple);
    for line in messages.split(|byte| *byte == b'\n') {
        let Ok(artifact) = serde_json::from_slice::<Artifact>(line) else {
            continue;
        };
        for (subfolder, file) in artifact.products() {
            // Build scripts and macros are for the host, and lie outside the triple's folder.
            if let Ok(relative) = file.strip_prefix(&folder_as_seen) {
                link_into(
                    &folder_on_host.join(relative),
                    &dir.products().join(subfolder),
                )?;
            }
        }
    }
    Ok(())
}

fn link_into(file: &Path, folder: &Path) -> Result<()> {
    let Some(name) = file.file_name() else {
        return Ok(());
    };
    create_folder(folder)?;
    let link = folder.join(name);
    if link.exists() {
        let message = format!("the build makes two files called {}", name.display());
        let fix = "rename one, or build only one of their packages with `packages:`";
        return Err(Problem::of_whole_build(message).with_fix(fix).into());
    }
    if fs::hard_link(file, &link).is_err() {
        fs::copy(file, &link)
            .with_context(|| format!("cannot take {} from the build", file.display()))?;
    }
    Ok(())
}
