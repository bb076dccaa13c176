//! The `cross` builder. cross finds scripts of ours in place of rustup, Cargo and the engine. They keep
//! it from installing anything or building on the host, and record which image it chooses.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::{Engine, Project, TARGET_FOLDER};
use crate::analysis::diagnose::first_errors;
use crate::base::digest::Digest;
use crate::base::system::files::{
    read, remove_tree, text_of, write_atomically, write_script, write_wrapper,
};
use crate::base::system::process::{ask, run_logged};
use crate::base::system::programs;
use crate::base::system::temporary::Temporary;
use crate::base::text::{command_line, quote};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::Target;
use crate::toolchain::build::{Builder, Site, Survey};

/// Where cross mounts Cargo's folder.
const MOUNTED_TARGET_FOLDER: &str = "/target";
/// The image with which that folder was filled.
const IMAGE_ID: &str = "image";

pub struct Cross<'a> {
    pub project: Project<'a>,
    pub program: PathBuf,
    pub engine: Engine,
}

pub struct Image {
    pub name: String,
    /// cross builds it, from a `dockerfile` or `pre-build`.
    pub is_derived: bool,
}

/// One start of cross, and the folder in which its stand-ins take notes.
struct Session {
    notes: Temporary,
    command: Command,
}

impl<'a> Cross<'a> {
    pub fn new(engine: Engine, project: Project<'a>) -> Result<Self> {
        let refuse = |message: String, fix: &str| {
            Problem::error(Kind::Dependency, "cross", message).with_fix(fix)
        };
        let program = programs::find("cross").ok_or_else(|| {
            refuse(
                programs::absence_of("cross"),
                "cargo install cross --version 0.2.5 --locked",
            )
        })?;
        ensure!(
            std::env::consts::ARCH == "x86_64",
            refuse(
                "cross needs an x86_64 host".into(),
                "use the `cargo` builder"
            )
        );
        ensure!(
            std::env::var_os("CROSS_REMOTE").is_none(),
            refuse(
                "a remote engine cannot build into the cache".into(),
                "unset CROSS_REMOTE"
            )
        );
        Ok(Self {
            project,
            program,
            engine,
        })
    }

    /// The image that cross would use, whichever of its files and variables names it. No container starts.
    pub fn choose_image(&self, target: &Target, log: &Path) -> Result<Image> {
        let mut session = self.session(None)?;
        let folder = session.notes.path().join(TARGET_FOLDER);
        let answer = ask(session
            .command
            .args(["build", "--target", &target.triple, "--target-dir"])
            .arg(folder))?;
        let Some(image) = session.image(target, &answer.text)? else {
            let finding = Problem::error(
                Kind::Build,
                "cross",
                "cross failed before it started a container",
            );
            let said = answer
                .text
                .lines()
                .map(str::trim)
                .filter(|line| !line.is_empty());
            let output = said
                .take_while(|line| *line != "Location:")
                .take(12)
                .map(str::to_owned)
                .collect();
            return Err(finding
                .with_output(output)
                .with_fix("check Cross.toml")
                .into());
        };
        if !image.is_derived {
            self.engine
                .require_image(&image.name, &target.triple, self.project.install, log)?;
        }
        Ok(image)
    }

    /// Without a name for the `container`, the engine only takes note of what it is asked.
    fn session(&self, container: Option<&str>) -> Result<Session> {
        let notes = Temporary::new()?;
        let (
            Project {
                rust,
                workspace,
                settings,
                ..
            },
            bin,
        ) = (&self.project, notes.path().join("bin"));
        let (note, engine) = (
            command_line([text_of(notes.path())]),
            command_line([text_of(&self.engine.path)]),
        );

        // cross misreads today's rustup, and would install the toolchain anew each time.
        let toolchain = rust
            .sysroot
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let rustup = format!(
            "[ \"$1 $2\" != 'toolchain list' ] || printf '%s\\n' {}",
            quote(&toolchain)
        );
        write_script(&bin.join("rustup"), &rustup)?;
        write_wrapper(&bin.join("rustc"), &[text_of(&rust.rustc)])?;
        let cargo = format!(
            "[ \"$1\" = metadata ] || {{ : >{note}/fell-back; exit 1; }}\nexec {} \"$@\" {} 2>{note}/metadata",
            command_line([text_of(&rust.cargo)]),
            if container.is_some() {
                "--locked"
            } else {
                "--no-deps"
            }
        );
        write_script(&bin.join("cargo"), &cargo)?;

        let root = text_of(&workspace.root);
        let links = workspace
            .mirror
            .iter()
            .map(|_| format!("--volume={root}:{root}:ro,z"));
        let (run, build) = container.map_or(("exit".to_owned(), "exit"), |name| {
            (
                format!(
                    "shift; exec {engine} run --name {name} {} \"$@\"",
                    command_line(links)
                ),
                "",
            )
        });
        let script = format!(
            "case $1 in\n  run) printf '%s\\0' \"$@\" >{note}/run; {run} ;;\n  build) : >{note}/derived; {build} ;;\nesac\n\
             exec {engine} \"$@\""
        );
        write_script(&bin.join("engine"), &script)?;

        let mut command = Command::new(&self.program);
        rust.confine(command.current_dir(workspace.mirror.as_ref().unwrap_or(&settings.source)));
        let path = std::env::var_os("PATH").unwrap_or_default();
        command.env(
            "PATH",
            std::env::join_paths(
                [bin.clone()]
                    .into_iter()
                    .chain(std::env::split_paths(&path)),
            )?,
        );
        command
            .env("CARGO", bin.join("cargo"))
            .env("CROSS_CONTAINER_ENGINE", bin.join("engine"));
        command
            .env("CROSS_CUSTOM_TOOLCHAIN", "1")
            .env("XARGO_HOME", notes.path().join("xargo"))
            .env("NO_COLOR", "1");
        Ok(Session { notes, command })
    }

    /// On the host, which has the user's registries and credentials; a container may have no network.
    fn fetch(&self, site: &Site<'_>) -> Result<bool> {
        let Project {
            rust,
            workspace,
            settings,
            ..
        } = &self.project;
        let mut command = Command::new(&rust.cargo);
        rust.confine(command.current_dir(&settings.source));
        command.args(["fetch", "--locked", "--manifest-path"]);
        command.arg(
            workspace
                .mirror
                .as_ref()
                .unwrap_or(&settings.source)
                .join("Cargo.toml"),
        );
        let triples = rust
            .host()
            .into_iter()
            .chain([site.toolchain.target.triple.clone()]);
        run_logged(
            command.args(triples.map(|triple| format!("--target={triple}"))),
            &site.log,
        )
    }

    fn build_in_container(&self, site: &Site<'_>, jobs: usize) -> Result<bool> {
        let digest = Digest::of(text_of(&site.entry.folder).as_bytes()).to_string();
        let container = format!("samebits-{}", &digest[..16]);
        let mut session = self.session(Some(&container))?;
        // One may be left by a samebits that was killed.
        self.engine.end(&container);
        let built = self.project.build(
            &mut session.command,
            site,
            jobs,
            None,
            Path::new(MOUNTED_TARGET_FOLDER),
        );
        let built = built.inspect_err(|_| self.engine.end(&container))?;
        let image = session.image(
            site.toolchain.target,
            &String::from_utf8_lossy(&read(&site.log)?),
        )?;
        Ok(built && image.is_some())
    }

    /// Empties Cargo's folder if another image filled it, whose C library its build scripts need.
    /// Says whether it did.
    fn follow_image(&self, site: &Site<'_>, image: &Image) -> Result<bool> {
        let Some(id) = self.engine.image_id(&image.name)? else {
            return Ok(false);
        };
        let is_other = fs::read_to_string(site.own(IMAGE_ID)).is_ok_and(|old| old != id);
        if is_other {
            remove_tree(&site.own(TARGET_FOLDER))?;
        }
        write_atomically(&site.own(IMAGE_ID), id.as_bytes()).map(|()| is_other)
    }
}

impl Session {
    /// The image of the container that cross asked for. `said` is what cross printed.
    fn image(&self, target: &Target, said: &str) -> Result<Option<Image>> {
        let note = |name| fs::read_to_string(self.notes.path().join(name)).ok();
        if note("fell-back").is_some() {
            return Err(
                fallback(&target.triple, said, &note("metadata").unwrap_or_default()).into(),
            );
        }
        let words = note("run").unwrap_or_default();
        // The words end with `IMAGE sh -c COMMAND`.
        let name = words.split_terminator('\0').rev().nth(3);
        Ok(name.map(|name| Image {
            name: name.to_owned(),
            is_derived: note("derived").is_some(),
        }))
    }
}

fn fallback(triple: &str, said: &str, metadata_errors: &str) -> Problem {
    let finding = |kind, reason: &str| {
        let message =
            format!("cross falls back to the host's cargo, because {reason}; samebits stopped it");
        Problem::error(kind, "cross", message)
    };
    match () {
        () if said.contains("does not provide a Docker image") => finding(
            Kind::Dependency,
            &format!("it has no image for {triple}"),
        )
        .with_fix(format!(
            "name one in Cross.toml, as `image` under [target.{triple}], or use the `cargo` builder"
        )),
        () if said.contains("unable to get metadata") => {
            finding(Kind::Build, "`cargo metadata` fails")
                .with_output(first_errors(metadata_errors))
        }
        () => finding(Kind::Build, &format!("it uses no container for {triple}"))
            .with_output(first_errors(said)),
    }
}

impl Builder for Cross<'_> {
    fn identity(&self) -> serde_json::Value {
        self.project.identity("cross")
    }

    /// Only Cargo can tell, and it has no dry run.
    fn is_fresh(&self, _: &Site<'_>) -> Result<bool> {
        Ok(false)
    }

    fn build(&self, site: &Site<'_>, jobs: usize) -> Result<bool> {
        let image = self.choose_image(site.toolchain.target, &site.log)?;
        self.project.rust.standard_library(site.toolchain.target)?;
        if !self.fetch(site)? {
            return Ok(false);
        }
        self.follow_image(site, &image)?;
        let built = self.build_in_container(site, jobs)?;
        // A derived image is known only once cross has made it.
        if self.follow_image(site, &image)? {
            self.build_in_container(site, jobs)
        } else {
            Ok(built)
        }
    }

    fn survey(&self, site: &Site<'_>) -> Result<Survey> {
        self.project.survey(site)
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
