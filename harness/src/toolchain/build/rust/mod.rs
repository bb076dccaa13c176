//! What the `cargo` and `cross` builders share: a toolchain, a workspace and the `build` command.

mod artifacts;
mod cargo;
mod cross;
mod workspace;

use std::fs::File;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use self::workspace::Workspace;
use super::Survey;
use super::builder::{BuildDir, Builder};
use super::checkout::project_name;
use crate::base::system::files::read;
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::model::record::Dependency;
use crate::project::config::{self, Config, Target};
use crate::store::cache::Cache;
use crate::toolchain::container::{Engine, Wanted};
use crate::toolchain::provision::rust::Rust;

pub use self::cross::Cross;
pub use self::workspace::MIRROR;

/// Cargo's target folder. It lies beside `{build}`, the folder of the finished programs and
/// libraries, so that an archive of the build holds only those.
const TARGET_FOLDER: &str = "target";
/// Cargo's JSON messages from the last build.
const MESSAGES: &str = "messages.json";

/// A Cargo project, and the toolchain that builds it.
pub struct Project<'a> {
    /// The configuration's folder.
    root: &'a Path,
    settings: &'a config::Cargo,
    pub rust: Rust,
    workspace: Workspace,
    /// Whether `--install` was given.
    may_install: bool,
}

impl<'a> Project<'a> {
    pub fn open(
        config: &'a Config,
        settings: &'a config::Cargo,
        cache: &Cache,
        targets: &[&Target],
        may_install: bool,
        logs: &Path,
    ) -> Result<Self> {
        let log = logs.join("rust.log");
        let rust = Rust::provide(config, settings, cache, may_install, &log)?;
        if may_install {
            rust.install_standard_libraries(targets, &log)?;
        }
        let workspace =
            Workspace::open(&rust, &project_name(config), &settings.source, cache, &log)?;
        Ok(Self {
            root: &config.root,
            settings,
            rust,
            workspace,
            may_install,
        })
    }

    pub(super) fn into_builder(self) -> Result<Box<dyn Builder + 'a>> {
        if self.settings.uses_cross {
            Ok(Box::new(Cross::new(self.engine()?, self)?))
        } else {
            Ok(Box::new(cargo::Cargo { project: self }))
        }
    }

    pub fn engine(&self) -> Result<Engine> {
        let from_environment = std::env::var("CROSS_CONTAINER_ENGINE").ok();
        let wanted = Wanted {
            chosen: self
                .settings
                .engine
                .as_deref()
                .or(from_environment.as_deref()),
            defaults: ["docker", "podman"],
            user: "cross",
            fix: "start Docker's daemon, or install podman; `engine:` chooses. \
                  The `cargo` builder needs neither",
        };
        Engine::find(&wanted, self.may_install)
    }

    /// Features and profiles are left out, because Cargo itself keeps them apart.
    fn identity(&self, builder: &str) -> serde_json::Value {
        serde_json::json!([builder, self.root, self.settings.source, self.rust.version])
    }

    /// The package's folder, in a workspace that has a Cargo.lock. If the project has none, that is
    /// its mirror: a tree of links in the cache, with a generated lock file.
    fn locked_package(&self) -> &Path {
        self.workspace
            .mirror
            .as_ref()
            .unwrap_or(&self.settings.source)
    }

    /// Adds the arguments of a build to `command`, which is Cargo or cross, and runs it.
    /// `target_folder_as_seen` is the path under which the compiler sees Cargo's target folder.
    fn build(
        &self,
        command: &mut Command,
        dir: &BuildDir<'_>,
        jobs: usize,
        manifest: Option<&Path>,
        target_folder_as_seen: &Path,
    ) -> Result<bool> {
        command
            .args([
                "build",
                "--locked",
                "--message-format=json-render-diagnostics",
            ])
            .arg(format!("--jobs={jobs}"))
            .args(["--target", &dir.toolchain.target.triple])
            .arg("--target-dir")
            .arg(dir.state(TARGET_FOLDER));
        if let Some(manifest) = manifest {
            command.arg("--manifest-path").arg(manifest);
        }
        command.args(&self.settings.args);
        // The project's Cargo configuration may send intermediate files into its own tree.
        command.env("CARGO_BUILD_BUILD_DIR", target_folder_as_seen);
        let succeeded = dir.run_into(command, Some(File::create(dir.state(MESSAGES))?))?;
        // A program that the project no longer makes must not be tested as if it did.
        dir.empty_products()?;
        if succeeded {
            artifacts::collect(&read(&dir.state(MESSAGES))?, dir, target_folder_as_seen)?;
        }
        Ok(succeeded)
    }

    fn survey(&self, dir: &BuildDir<'_>) -> Result<Survey> {
        let rustc = Dependency {
            name: "rustc".into(),
            found: true,
            // The number in `rustc 1.85.0 (…)`.
            version: self.rust.version.split(' ').nth(1).map(str::to_owned),
            ..Dependency::default()
        };
        let survey = Survey {
            findings: Vec::from_iter(self.caveat()),
            dependencies: vec![rustc],
            compiler: Some(self.rust.version.clone()),
            ..Survey::default()
        };
        survey.with_log(dir, &dir.log, self.root, self.source())
    }

    fn caveat(&self) -> Option<Problem> {
        self.workspace
            .mirror
            .is_some()
            .then(note_on_missing_lock_file)
    }

    fn source(&self) -> &Path {
        &self.workspace.root
    }
}

fn note_on_missing_lock_file() -> Problem {
    let message = "the project has no Cargo.lock, so its dependencies were chosen in the cache";
    let fix =
        "run `cargo generate-lockfile` and commit the file, so that every machine builds the same";
    Problem::error(Kind::Dependency, "Cargo.lock", message)
        .with_fix(fix)
        .with_severity(Severity::Note)
}
