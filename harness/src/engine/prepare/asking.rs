//! Runs a tool outside any case, to ask it something such as the names of its passes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::Ready;
use crate::base::system::process::{Answer, ask};
use crate::base::system::programs;
use crate::base::system::temporary::Temporary;
use crate::project::config::Config;
use crate::toolchain::observe::{Installation, Observer, Scene, World};

/// The tool sees what it would in a case, so it may be a wrapper, or need its sysroot's files.
pub fn ask_tool<'a>(
    config: &Config,
    ready: &Ready<'_>,
    tool: &str,
    args: impl IntoIterator<Item = &'a str>,
) -> Result<Answer> {
    let invocation = ready.tools.get(tool).context("the tool is not ready")?;
    let folder = Temporary::new()?;
    let mut command = invocation.command_in(&ready.env);
    command.args(args).current_dir(folder.path());
    let world = world_of(config, ready, PathBuf::new())?;
    let scene = Scene::bare(world, folder.path().to_owned());
    let observer = Observer::new(&programs::require("bash")?)?;
    observer.run_tool(scene, &invocation.program, &mut command, ask)
}

/// What the observer needs to know of a target. Scripts start its tools through `tool_links`.
pub fn world_of(config: &Config, ready: &Ready<'_>, tool_links: PathBuf) -> Result<Arc<World>> {
    let installed = Installation {
        target: ready.target,
        sysroot: &ready.sysroot,
        build: ready.places.build.as_deref().map(Path::new),
        tools: &ready.tools,
    };
    Ok(Arc::new(World::new(config, &installed, tool_links)?))
}
