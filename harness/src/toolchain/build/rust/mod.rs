//! What the `cargo` and `cross` builders share: a toolchain, a workspace, and what becomes of the products.

mod cargo;
mod cross;
mod engine;
mod workspace;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{Builder, Site, Survey};
use crate::base::system::files::{create_folder, read, remove_tree};
use crate::base::system::process::run_logged_into;
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::model::record::Dependency;
use crate::project::config::{self, Config, Target};
use crate::store::cache::Cache;
use crate::toolchain::provision::rust::Rust;
pub use cross::Cross;
pub use engine::Engine;
pub use workspace::MIRROR;
use workspace::Workspace;

/// Cargo's own folder. It lies beside `{build}`, so that an archive holds the products alone.
const TARGET_FOLDER: &str = "target";
const MESSAGES: &str = "messages.json";

pub struct Project<'a> {
    root: &'a Path,
    settings: &'a config::Cargo,
    pub rust: Rust,
    workspace: Workspace,
    install: bool,
}

impl<'a> Project<'a> {
    pub fn open(
        config: &'a Config,
        settings: &'a config::Cargo,
        cache: &Cache,
        targets: &[&Target],
        install: bool,
        logs: &Path,
    ) -> Result<Self> {
        let log = logs.join("rust.log");
        let rust = Rust::provide(config, settings, cache, install, &log)?;
        if install {
            rust.install_standard_libraries(targets, &log)?;
        }
        let workspace = Workspace::open(&rust, &settings.source, cache, &log)?;
        Ok(Self {
            root: &config.root,
            settings,
            rust,
            workspace,
            install,
        })
    }

    pub(super) fn into_builder(self) -> Result<Box<dyn Builder + 'a>> {
        Ok(match self.settings.uses_cross {
            true => Box::new(Cross::new(self.engine()?, self)?),
            false => Box::new(cargo::Cargo { project: self }),
        })
    }

    pub fn engine(&self) -> Result<Engine> {
        Engine::find(self.settings.engine.as_deref(), self.install)
    }

    /// Cargo itself keeps features and profiles apart.
    fn identity(&self, builder: &str) -> serde_json::Value {
        serde_json::json!([builder, self.root, self.settings.source, self.rust.version])
    }

    /// Runs `command`, Cargo or cross, as a build. `folder_as_seen` is Cargo's folder as the compiler sees it.
    fn build(
        &self,
        command: &mut Command,
        site: &Site<'_>,
        jobs: usize,
        manifest: Option<&Path>,
        folder_as_seen: &Path,
    ) -> Result<bool> {
        command.args([
            "build",
            "--locked",
            "--message-format=json-render-diagnostics",
            &format!("--jobs={jobs}"),
        ]);
        command
            .args(["--target", &site.toolchain.target.triple])
            .arg("--target-dir")
            .arg(site.own(TARGET_FOLDER));
        command.args(
            manifest
                .iter()
                .flat_map(|manifest| [Path::new("--manifest-path"), manifest]),
        );
        // A project may have sent the intermediate files into its own tree.
        command
            .args(&self.settings.args)
            .env("CARGO_BUILD_BUILD_DIR", folder_as_seen);
        let built = run_logged_into(command, File::create(site.own(MESSAGES))?, &site.log)?;
        // A program that the project no longer makes must not be tested as if it did.
        remove_tree(&site.products())?;
        create_folder(&site.products())?;
        if built {
            collect_products(site, folder_as_seen)?;
        }
        Ok(built)
    }

    fn survey(&self, site: &Site<'_>) -> Result<Survey> {
        let version = self.rust.version.split(' ').nth(1).map(str::to_owned);
        let rustc = Dependency {
            name: "rustc".into(),
            found: true,
            version,
            ..Dependency::default()
        };
        let survey = Survey::new(Vec::from_iter(self.caveat()), vec![rustc], Vec::new());
        Ok(Survey {
            compiler: Some(self.rust.version.clone()),
            ..survey.with_log(site, &site.log, self.root, self.source())?
        })
    }

    fn caveat(&self) -> Option<Problem> {
        self.workspace.mirror.is_some().then(|| {
            let message = "the project has no Cargo.lock, so its dependencies were chosen in the cache";
            Problem::error(Kind::Dependency, "Cargo.lock", message)
                .with_fix("run `cargo generate-lockfile` and commit the file, so that every machine builds the same")
                .with_severity(Severity::Note)
        })
    }

    fn source(&self) -> &Path {
        &self.workspace.root
    }
}

#[derive(Deserialize)]
struct Artifact {
    executable: Option<PathBuf>,
    filenames: Vec<PathBuf>,
}

/// Gives every target's programs one path, `{build}/bin/NAME`, whatever the triple and the profile.
fn collect_products(site: &Site<'_>, folder_as_seen: &Path) -> Result<()> {
    let messages = read(&site.own(MESSAGES))?;
    // Build scripts and macros are the host's, and lie outside the triple's folder.
    let triple = &site.toolchain.target.triple;
    let (seen, real) = (
        folder_as_seen.join(triple),
        site.own(TARGET_FOLDER).join(triple),
    );
    for artifact in messages
        .split(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
    {
        let Artifact {
            executable,
            filenames,
        } = artifact;
        let libraries = filenames
            .iter()
            .filter(|file| file.extension().is_some_and(|suffix| suffix == "so"));
        for (folder, file) in executable
            .iter()
            .map(|file| ("bin", file))
            .chain(libraries.map(|file| ("lib", file)))
        {
            let Some((below, name)) = file.strip_prefix(&seen).ok().zip(file.file_name()) else {
                continue;
            };
            let (from, to) = (real.join(below), site.products().join(folder).join(name));
            create_folder(&site.products().join(folder))?;
            if to.exists() {
                let message = format!("the build makes two files called {}", name.display());
                let fix = "rename one, or build only one of their packages with `packages:`";
                return Err(Problem::error(Kind::Build, "build", message)
                    .with_fix(fix)
                    .into());
            }
            let placed = fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop));
            placed.with_context(|| format!("cannot take {} from the build", from.display()))?;
        }
    }
    Ok(())
}
