//! Finds a target's tools under test, and proves that each starts, so that a missing library or a
//! wrong architecture is reported once and not as a failure of every case.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use indexmap::IndexMap;
use walkdir::{DirEntry, WalkDir};

use super::builds::Products;
use super::{Provisioned, Ready};
use crate::base::system::files::text_of;
use crate::base::system::process::first_line;
use crate::base::system::programs;
use crate::base::text::list;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{Config, Target};
use crate::toolchain::environment::fixed_environment;
use crate::toolchain::launch;
use crate::toolchain::provision::sysroot::Sysroot;
use crate::toolchain::shell::Places;

/// The target is ready once every tool under `tools:` has been seen to start on it.
pub fn prove_all<'a>(
    config: &Config,
    provisioned: &Provisioned<'a>,
    products: Products,
    features: Vec<String>,
) -> Result<Ready<'a>> {
    let target = provisioned.target;
    let mut sysroot = provisioned.sysroot.clone();
    let build_folder = products.built.as_ref().map(|built| built.folder.as_path());
    let places = Places::new(&target.name, &sysroot, build_folder);
    // Tools from an archive look for their libraries in the folders of the machine that built them.
    if let Some(build_time_paths) = &products.build_time_paths
        && let Some(folders) = build_time_paths.moved_libraries(&places)
    {
        search_first(&mut sysroot, folders);
    }

    let env = fixed_environment(config, &places);
    let mut tools = IndexMap::new();
    for (name, configured_path) in &config.tools {
        let path = locate(name, configured_path, &config.root, &places)?;
        let program = launch::inspect(name, &path, target)?;
        let invocation = launch::prove(name, &program, target, &sysroot, &env)?;
        tools.insert(name.clone(), invocation);
    }
    let launcher = launch::command_prefix(target, &sysroot)?;
    Ok(Ready {
        target,
        audience: sysroot.audience(),
        sysroot,
        places,
        env,
        tools,
        features,
        build_time_paths: products.build_time_paths,
        archived_shim: products.archived_shim,
        host_llvm: provisioned.host_llvm.clone(),
        built_llvm: provisioned.built_llvm.clone(),
        launcher,
        built: products.built,
    })
}

/// Puts `folders`, a list separated by `:`, first among the sysroot's extra folders of libraries.
fn search_first(sysroot: &mut Sysroot, folders: String) {
    sysroot.moved_libraries = Some(match &sysroot.moved_libraries {
        Some(others) => format!("{folders}:{others}"),
        None => folders,
    });
}

pub fn qemu_version(target: &Target) -> Option<String> {
    let qemu = programs::find(target.qemu.as_deref()?)?;
    first_line(Command::new(qemu).arg("--version"))
}

/// The file that a tool's configured `path` means. `FOLDER/**/NAME` is the one program of that name
/// below the folder.
fn locate(tool: &str, path: &str, root: &Path, places: &Places) -> Result<PathBuf> {
    let failure = |complaint: &str, fix: &str| {
        let message = format!("tool `{tool}`: {path} {complaint}");
        Err(Problem::error(Kind::Build, tool, message)
            .with_fix(fix)
            .into())
    };
    if path.contains("{llvm}") && places.llvm.is_none() {
        return failure(
            "needs an LLVM, and the target has none",
            "add one to `packages:`, or name your own with `llvm:`",
        );
    }
    let Some((folder, name)) = path.split_once("/**/") else {
        return Ok(root.join(places.fill(path)));
    };
    match programs_below(&root.join(places.fill(folder)), name).as_slice() {
        [program] => Ok(program.clone()),
        [] => failure(
            "matches no program",
            "check its name under `tools:`, and that the build makes it",
        ),
        several => {
            let paths = list(several.iter().map(|path| places.abbreviate(&text_of(path))));
            failure(
                &format!("matches several programs: {paths}"),
                "give the whole path of one",
            )
        }
    }
}

/// The executable files called `name`. Several links to one file count once.
fn programs_below(folder: &Path, name: &str) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "CMakeFiles")
        .flatten()
        .map(DirEntry::into_path)
        .filter(|path| path.ends_with(name) && which::which(path).is_ok())
        .filter(|path| seen.insert(path.canonicalize().ok()))
        .collect()
}
