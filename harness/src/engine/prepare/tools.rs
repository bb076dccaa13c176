//! Finds a target's tools, and proves that each starts.

use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexMap;

use super::Ready;
use crate::base::system::files::text_of;
use crate::base::text::list;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{Config, Target};
use crate::toolchain::build::Built;
use crate::toolchain::build::archive::Formerly;
use crate::toolchain::environment::fixed_environment;
use crate::toolchain::launch;
use crate::toolchain::provision::sysroot::Sysroot;
use crate::toolchain::shell::Places;

pub(super) fn prove_tools<'a>(
    config: &Config,
    target: &'a Target,
    sysroot: &Sysroot,
    built: Option<Built>,
    formerly: Option<Formerly>,
) -> Result<Ready<'a>> {
    let places = Places::new(
        &target.name,
        sysroot,
        built.as_ref().map(|built| built.folder.as_path()),
    );
    let moved = formerly
        .as_ref()
        .and_then(|old| old.moved_libraries(&places));
    let moved_libraries = moved
        .into_iter()
        .chain(sysroot.moved_libraries.clone())
        .reduce(|all, more| all + ":" + &more);
    let sysroot = &Sysroot {
        moved_libraries,
        ..sysroot.clone()
    };
    let env = fixed_environment(config, &places);
    let mut tools = IndexMap::new();
    for (name, path) in &config.tools {
        let program = launch::inspect(name, &locate(name, &config.root, path, &places)?, target)?;
        tools.insert(
            name.clone(),
            launch::prove(name, &program, target, sysroot, &env)?,
        );
    }
    Ok(Ready {
        target,
        sysroot: sysroot.clone(),
        places,
        env,
        tools,
        features: Vec::new(),
        audience: sysroot.audience(),
        formerly,
        archived_shim: None,
        host_llvm: None,
        launcher: launch::launcher(target, sysroot)?.prefix(),
        _built: built,
    })
}

/// `FOLDER/**/NAME` is the one program of that name below the folder.
fn locate(tool: &str, root: &Path, path: &str, places: &Places) -> Result<PathBuf> {
    let refuse = |problem: &str, fix: &str| {
        Err(Problem::error(
            Kind::Build,
            tool,
            format!("tool `{tool}`: {path} {problem}"),
        )
        .with_fix(fix)
        .into())
    };
    if path.contains("{llvm}") && places.llvm.is_none() {
        return refuse(
            "needs an LLVM, and the target has none",
            "add one to `packages:`, or name your own with `llvm:`",
        );
    }
    let Some((folder, name)) = path.split_once("/**/") else {
        return Ok(root.join(places.fill(path)));
    };
    let entries = walkdir::WalkDir::new(root.join(places.fill(folder)))
        .sort_by_file_name()
        .into_iter();
    let paths = entries
        .filter_entry(|entry| entry.file_name() != "CMakeFiles")
        .flatten()
        .map(walkdir::DirEntry::into_path);
    let mut found: Vec<PathBuf> = paths
        .filter(|path| path.ends_with(name) && which::which(path).is_ok())
        .collect();
    let mut files = std::collections::HashSet::new();
    found.retain(|path| files.insert(path.canonicalize().ok()));
    match found.as_slice() {
        [] => refuse(
            "matches no program",
            "check its name under `tools:`, and that the build makes it",
        ),
        [program] => Ok(program.clone()),
        several => {
            let paths = list(several.iter().map(|path| places.abbreviate(&text_of(path))));
            refuse(
                &format!("matches several programs: {paths}"),
                "give the whole path of one",
            )
        }
    }
}
