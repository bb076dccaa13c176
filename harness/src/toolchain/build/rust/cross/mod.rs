//! The `cross` builder: Cargo in a container, through the `cross` program.

mod session;

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use self::session::{Mode, Session};
use super::{Engine, Project, TARGET_FOLDER};
use crate::base::digest::Digest;
use crate::base::system::files::{read, remove_tree, text_of, write_atomically};
use crate::base::system::process::ask;
use crate::base::system::programs;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::Target;
use crate::toolchain::build::Survey;
use crate::toolchain::build::builder::{BuildDir, Builder};

/// Where cross mounts Cargo's target folder in the container.
const MOUNTED_TARGET_FOLDER: &str = "/target";
/// The file that holds the id of the image that filled the target folder.
const IMAGE_ID: &str = "image";
/// How much of an error of cross's own is shown.
const MOST_ERROR_LINES: usize = 12;

pub struct Cross<'a> {
    pub project: Project<'a>,
    pub program: PathBuf,
    pub engine: Engine,
}

pub struct Image {
    pub name: String,
    /// Whether cross builds the image, from a `dockerfile` or `pre-build`.
    pub is_derived: bool,
}

impl<'a> Cross<'a> {
    pub fn new(engine: Engine, project: Project<'a>) -> Result<Self> {
        let Some(program) = programs::find("cross") else {
            let fix = "cargo install cross --version 0.2.5 --locked";
            return Err(unusable(&programs::absence_of("cross"), fix));
        };
        if env::consts::ARCH != "x86_64" {
            return Err(unusable(
                "cross needs an x86_64 host",
                "use the `cargo` builder",
            ));
        }
        if env::var_os("CROSS_REMOTE").is_some() {
            let message = "a remote engine cannot build into the cache";
            return Err(unusable(message, "unset CROSS_REMOTE"));
        }
        Ok(Self {
            project,
            program,
            engine,
        })
    }

    /// The image that cross would use. Several files and variables can name it, so cross itself is
    /// asked, in a dry run that starts no container.
    pub fn choose_image(&self, target: &Target, log: &Path) -> Result<Image> {
        let mut session = Session::new(self, Mode::DryRun)?;
        let target_folder = session.folder().join(TARGET_FOLDER);
        session
            .command
            .args(["build", "--target", &target.triple, "--target-dir"])
            .arg(target_folder);
        let output = ask(&mut session.command)?.text;
        let Some(image) = session.requested_image(&target.triple, &output)? else {
            return Err(failure_before_container(&output).into());
        };
        if !image.is_derived {
            let may_install = self.project.may_install;
            self.engine
                .require_cross_image(&image.name, &target.triple, may_install, log)?;
        }
        Ok(image)
    }

    /// Fetches the dependencies on the host, which has the user's registries and credentials. A
    /// container may have no network.
    fn fetch(&self, dir: &BuildDir<'_>) -> Result<bool> {
        let rust = &self.project.rust;
        let mut command = Command::new(&rust.cargo);
        command.current_dir(&self.project.settings.source);
        rust.confine(&mut command);
        command
            .args(["fetch", "--locked", "--manifest-path"])
            .arg(self.project.locked_package().join("Cargo.toml"));
        if let Some(host) = rust.host() {
            command.arg(format!("--target={host}"));
        }
        command.arg(format!("--target={}", dir.toolchain.target.triple));
        dir.run(&mut command)
    }

    fn build_in_container(&self, dir: &BuildDir<'_>, jobs: usize) -> Result<bool> {
        // Named after the build folder, so that the next build there can find a leftover.
        let digest = Digest::of(text_of(&dir.entry.folder).as_bytes()).to_string();
        let container = format!("samebits-{}", &digest[..16]);
        let mut session = Session::new(
            self,
            Mode::Build {
                container: &container,
            },
        )?;
        // A samebits that was killed may have left a container of this name.
        self.engine.remove_container(&container);
        let target_folder = Path::new(MOUNTED_TARGET_FOLDER);
        let succeeded = self
            .project
            .build(&mut session.command, dir, jobs, None, target_folder)
            .inspect_err(|_| self.engine.remove_container(&container))?;
        let log = read(&dir.log)?;
        let triple = &dir.toolchain.target.triple;
        let image = session.requested_image(triple, &String::from_utf8_lossy(&log))?;
        Ok(succeeded && image.is_some())
    }

    /// Empties the target folder if another image filled it, because the build scripts in it need
    /// that image's C library. Returns whether it did.
    fn clean_if_image_changed(&self, dir: &BuildDir<'_>, image: &Image) -> Result<bool> {
        let Some(id) = self.engine.image(&image.name)?.map(|found| found.id) else {
            return Ok(false);
        };
        let has_changed = fs::read_to_string(dir.state(IMAGE_ID)).is_ok_and(|old| old != id);
        if has_changed {
            remove_tree(&dir.state(TARGET_FOLDER))?;
        }
        write_atomically(&dir.state(IMAGE_ID), id.as_bytes())?;
        Ok(has_changed)
    }
}

impl Builder for Cross<'_> {
    fn identity(&self) -> serde_json::Value {
        self.project.identity("cross")
    }

    /// Only Cargo can tell, and it has no dry run.
    fn is_fresh(&self, _: &BuildDir<'_>) -> Result<bool> {
        Ok(false)
    }

    fn build(&self, dir: &BuildDir<'_>, jobs: usize) -> Result<bool> {
        let image = self.choose_image(dir.toolchain.target, &dir.log)?;
        self.project.rust.standard_library(dir.toolchain.target)?;
        if !self.fetch(dir)? {
            return Ok(false);
        }
        self.clean_if_image_changed(dir, &image)?;
        let succeeded = self.build_in_container(dir, jobs)?;
        // A derived image has its id only once cross has made it, which is during the build.
        if self.clean_if_image_changed(dir, &image)? {
            return self.build_in_container(dir, jobs);
        }
        Ok(succeeded)
    }

    fn survey(&self, dir: &BuildDir<'_>) -> Result<Survey> {
        self.project.survey(dir)
    }

    fn caveat(&self) -> Option<Problem> {
        self.project.caveat()
    }

    fn source(&self) -> &Path {
        self.project.source()
    }

    fn stays_in_its_folder(&self) -> bool {
        true
    }
}

fn unusable(message: &str, fix: &str) -> anyhow::Error {
    Problem::error(Kind::Dependency, "cross", message)
        .with_fix(fix)
        .into()
}

fn failure_before_container(output: &str) -> Problem {
    // From `Location:` on, the error is about cross's own source code.
    let error_lines = output
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .take_while(|line| *line != "Location:")
        .take(MOST_ERROR_LINES);
    Problem::error(
        Kind::Build,
        "cross",
        "cross failed before it started a container",
    )
    .with_output(error_lines.map(str::to_owned).collect())
    .with_fix("check Cross.toml")
}
