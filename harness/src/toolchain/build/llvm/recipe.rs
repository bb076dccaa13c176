//! Builds an LLVM from `llvm: { source: … }`: once the programs that run on the host, and then each
//! target's libraries, for which those programs generate the tables.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::arguments::{self, GENERATORS, define};
use super::checkout;
use super::workshop::Workshop;
use crate::base::digest::Digest;
use crate::base::system::files::{create_folder, read, text_of, write_atomically};
use crate::base::system::process::ask;
use crate::base::text::{closest, command_line};
use crate::model::kind::Kind;
use crate::model::lit_helpers::helper_names;
use crate::model::problem::Problem;
use crate::project::config::{
    Config, LLVM_CONFIG, LlvmSource, Placement, Target, external_projects,
};
use crate::toolchain::build::cmake::write_plain_toolchain_file;
use crate::toolchain::build::named_files;
use crate::toolchain::compilers::Toolchain;
use crate::toolchain::shell::Places;

/// Lists the libraries that `libraries:` stands for.
const LIBRARIES_SCRIPT: &str = include_str!("libraries.cmake");
const UNINSTALLED_SCRIPT: &str = include_str!("uninstalled.cmake");
const COMPONENTS: &str = "LLVM_DISTRIBUTION_COMPONENTS";
/// Where lit is, both below the `llvm` folder of the sources and below the prefix.
const LIT: &str = "utils/lit";

pub fn host_settings(source: &LlvmSource) -> Value {
    json!([
        "host",
        arguments::for_host(source),
        source.programs_for_host()
    ])
}

pub fn target_settings(config: &Config, target: &Target, source: &LlvmSource) -> Value {
    if source.placement == Placement::InTree {
        return json!("only lit");
    }
    // An argument may name the target, or a library in its sysroot.
    let mut named = Vec::new();
    if source.args.iter().any(|arg| arg.contains("{target}")) {
        named.push(&target.name);
    }
    if source.args.iter().any(|arg| arg.contains("{sysroot}")) {
        named.extend(&target.packages);
    }
    json!([
        "target",
        source.args,
        named,
        source.libraries,
        programs_for_target(config, source)
    ])
}

/// Hashes what `args` name outside LLVM: external projects, and files such as an initial cache.
pub fn other_sources(config: &Config, source: &LlvmSource) -> Result<Vec<Digest>> {
    let mut digests = Vec::new();
    if source.placement == Placement::InTree {
        return Ok(digests);
    }
    for folder in external_projects(&config.root, &source.args) {
        digests.push(checkout::of_folder(&folder)?);
    }
    let words = source
        .args
        .iter()
        .map(|arg| arg.strip_prefix("-C").unwrap_or(arg));
    for file in named_files::arguments(&config.root, &command_line(words)) {
        digests.extend(Digest::of_file(&file).ok());
    }
    Ok(digests)
}

/// What is added to the project's own CMake arguments, if it is built as a part of LLVM.
pub fn in_tree_arguments(toolchain: &Toolchain<'_>) -> Vec<String> {
    let Some(source) = toolchain.target.llvm_tree() else {
        return Vec::new();
    };
    let host = toolchain.host_llvm.as_deref();
    [
        arguments::in_tree(source, toolchain.target, host),
        source.args.clone(),
    ]
    .concat()
}

pub fn build_for_host(workshop: &Workshop<'_>, source: &LlvmSource, prefix: &Path) -> Result<()> {
    configure(workshop, source, &arguments::for_host(source))?;
    let offered = goals_on_offer(workshop)?;
    check_names(&source.programs, &offered, "programs")?;
    let named = source.programs_for_host();
    let usual = GENERATORS.iter().map(|(program, _)| *program);
    // Which of these exist depends on LLVM's version and projects.
    let mut programs = Vec::from_iter(usual.chain(helper_names()));
    programs.retain(|program| offered.contains(*program));
    programs.extend(named.iter().map(String::as_str));
    if !programs.is_empty() {
        build(workshop, &programs)?;
    }
    copy_programs(workshop, &programs, prefix)
}

pub fn build_for_target(workshop: &Workshop<'_>, source: &LlvmSource, prefix: &Path) -> Result<()> {
    let toolchain = workshop.toolchain;
    let tools = programs_for_target(workshop.config, source);
    let mut args =
        arguments::for_libraries(source, toolchain.target, toolchain.host_llvm.as_deref());
    args.push(define(COMPONENTS, ""));
    args.extend_from_slice(&source.args);
    args.push(define("CMAKE_INSTALL_PREFIX", prefix.display()));
    if source.libraries.is_empty() {
        args.push(including(workshop, UNINSTALLED_SCRIPT)?);
    } else {
        let components = components_for_libraries(workshop, source, &args, &tools)?;
        args.push(define(COMPONENTS, components));
    }
    configure(workshop, source, &args)?;
    check_names(&tools, &goals_on_offer(workshop)?, "tools")?;

    let cmake_cache = read(&workshop.build_folder().join("CMakeCache.txt"))?;
    let has_components = pattern!(r"(?m)^LLVM_DISTRIBUTION_COMPONENTS:\w+=.");
    let install = if has_components.is_match(&String::from_utf8_lossy(&cmake_cache)) {
        "install-distribution"
    } else {
        "install"
    };
    let tools = Vec::from_iter(tools.iter().map(String::as_str));
    build(workshop, &[&[install], &tools[..]].concat())?;
    copy_programs(workshop, &tools, prefix)?;
    add_lit(source, prefix)
}

/// Configures once only to ask CMake what the wanted libraries and `tools` link.
fn components_for_libraries(
    workshop: &Workshop<'_>,
    source: &LlvmSource,
    args: &[String],
    tools: &[String],
) -> Result<String> {
    let asking = [
        including(workshop, LIBRARIES_SCRIPT)?,
        define(
            "SAMEBITS_WANTED",
            [&source.libraries, tools].concat().join(";"),
        ),
    ];
    configure(workshop, source, &[args, &asking].concat())?;
    check_names(&source.libraries, &goals_on_offer(workshop)?, "libraries")?;
    let listing = read(&workshop.build_folder().join("samebits-components"))?;
    Ok(String::from_utf8_lossy(&listing).into_owned())
}

/// The argument that makes LLVM's top CMakeLists.txt run `script`.
fn including(workshop: &Workshop<'_>, script: &str) -> Result<String> {
    let file = workshop.folder.join("recipe.cmake");
    write_atomically(&file, script.as_bytes())?;
    Ok(define("CMAKE_PROJECT_LLVM_INCLUDE", file.display()))
}

/// LLVM's programs of which each target needs its own: those under test, and llvm-config.
fn programs_for_target(config: &Config, source: &LlvmSource) -> Vec<String> {
    let paths = config.tools.values();
    let mut names = BTreeSet::from_iter(paths.filter_map(|path| path.strip_prefix("{llvm}/bin/")));
    if source.programs.iter().any(|program| program == LLVM_CONFIG) {
        names.insert(LLVM_CONFIG);
    }
    names.into_iter().map(str::to_owned).collect()
}

fn configure(workshop: &Workshop<'_>, source: &LlvmSource, args: &[String]) -> Result<()> {
    let toolchain = workshop.toolchain;
    let toolchain_file = write_plain_toolchain_file(toolchain, &workshop.folder)?;
    let places = Places::new(&toolchain.target.name, toolchain.sysroot, None);
    let mut command = toolchain.command("cmake");
    command.arg("-S").arg(source.cmake_source());
    command.arg("-B").arg(workshop.build_folder());
    command.args(["-G", "Ninja", "--no-warn-unused-cli"]);
    command.arg(define("CMAKE_TOOLCHAIN_FILE", text_of(&toolchain_file)));
    command.args(args.iter().map(|arg| places.fill(arg)));
    let result = workshop.run(&mut command, "CMake could not configure LLVM");
    if result.is_err() {
        // It holds what was not found, and the user may be about to install that.
        let _ = fs::remove_file(workshop.build_folder().join("CMakeCache.txt"));
    }
    result
}

fn build(workshop: &Workshop<'_>, goals: &[&str]) -> Result<()> {
    let mut command = ninja(workshop);
    command
        .arg(format!("-j{}", workshop.jobs))
        .arg("--")
        .args(goals);
    // Either would change where the files go, or the status lines that tell the progress.
    command.env_remove("DESTDIR").env_remove("NINJA_STATUS");
    workshop.run(&mut command, "LLVM did not build")
}

fn goals_on_offer(workshop: &Workshop<'_>) -> Result<BTreeSet<String>> {
    let listing = ask(ninja(workshop).args(["-t", "targets", "all"]))?.text;
    let goals = pattern!(r"(?m)^([^/\s]+): ").captures_iter(&listing);
    Ok(goals.map(|goal| goal[1].to_owned()).collect())
}

/// `key` is the one in the configuration that lists `names`.
fn check_names(names: &[String], offered: &BTreeSet<String>, key: &str) -> Result<()> {
    let Some(name) = names.iter().find(|name| !offered.contains(*name)) else {
        return Ok(());
    };
    let message = format!("`{key}:` names {name}, which this LLVM does not build");
    let fix = match closest(name, offered.iter().map(String::as_str)) {
        Some(near) => format!("did you mean `{near}`?"),
        None => "correct it, or switch it on with `args:` under `llvm:`".to_owned(),
    };
    Err(Problem::error(Kind::Configuration, "LLVM", message)
        .with_fix(fix)
        .into())
}

fn ninja(workshop: &Workshop<'_>) -> Command {
    let mut command = workshop.toolchain.command("ninja");
    command.arg("-C").arg(workshop.build_folder());
    command
}

/// LLVM installs its programs only all together, so single ones are taken from the build folder.
fn copy_programs(workshop: &Workshop<'_>, programs: &[&str], prefix: &Path) -> Result<()> {
    create_folder(&prefix.join("bin"))?;
    for program in programs {
        let installed = prefix.join("bin").join(program);
        if !installed.exists() {
            let built = workshop.build_folder().join("bin").join(program);
            fs::copy(built, installed)
                .with_context(|| format!("LLVM's build made no program bin/{program}"))?;
        }
    }
    Ok(())
}

/// LLVM never installs lit. The copy lets a machine without the sources read the tests.
pub fn add_lit(source: &LlvmSource, prefix: &Path) -> Result<()> {
    // samebits knows an installation by this folder, even if it is empty.
    create_folder(&prefix.join("bin"))?;
    let original = source.cmake_source().join(LIT);
    for part in ["lit.py", "lit"] {
        for entry in WalkDir::new(original.join(part)).into_iter().flatten() {
            if entry.path().is_file() {
                let copy = prefix.join(LIT).join(entry.path().strip_prefix(&original)?);
                create_folder(copy.parent().unwrap_or(prefix))?;
                fs::copy(entry.path(), &copy)
                    .with_context(|| format!("cannot write {}", copy.display()))?;
            }
        }
    }
    Ok(())
}
