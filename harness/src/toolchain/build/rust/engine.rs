//! The container engine, Docker or podman, in which the `cross` program runs Cargo.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;

use crate::analysis::diagnose::first_errors;
use crate::base::debian;
use crate::base::progress;
use crate::base::system::files::text_of;
use crate::base::system::process::{ask, run_logged};
use crate::base::system::programs;
use crate::base::text::command_line;
use crate::model::kind::Kind;
use crate::model::problem::Problem;

pub struct Engine {
    pub name: String,
    pub path: PathBuf,
}

impl Engine {
    /// The first engine that answers. cross itself would take a Docker client that has no daemon.
    pub fn find(configured: Option<&str>, may_install: bool) -> Result<Self> {
        let from_environment = env::var("CROSS_CONTAINER_ENGINE").ok();
        let chosen = configured.or(from_environment.as_deref());
        let candidates = match chosen {
            Some(name) => vec![name],
            None => vec!["docker", "podman"],
        };
        if may_install {
            install_podman_if_needed(&candidates)?;
        }
        let mut first_failure = None;
        for name in candidates {
            let Some(path) = programs::find(name) else {
                continue;
            };
            let info = ask(Command::new(&path).arg("info"))?;
            if info.success {
                let name = name.to_owned();
                return Ok(Self { name, path });
            }
            first_failure.get_or_insert_with(|| info_failed(name, &info.text));
        }
        let problem = match (first_failure, chosen) {
            (Some(failure), _) => failure,
            (None, Some(name)) => no_engine(programs::absence_of(name)),
            (None, None) => no_engine("neither `docker` nor `podman` is on PATH".into()),
        };
        Err(problem.into())
    }

    /// `None` if the engine does not have the image.
    pub fn image_id(&self, image: &str) -> Result<Option<String>> {
        let inspect = ["image", "inspect", "--format", "{{.Id}}", "--", image];
        let answer = ask(Command::new(&self.path).args(inspect))?;
        if !answer.success {
            return Ok(None);
        }
        let id = pattern!(r"(?m)^(sha256:)?[0-9a-f]{64}$").find(&answer.text);
        Ok(id.map(|id| id.as_str().to_owned()))
    }

    /// An image is large and stays in the engine, so only `--install` pulls one.
    pub fn require_image(
        &self,
        image: &str,
        triple: &str,
        may_install: bool,
        log: &Path,
    ) -> Result<()> {
        if self.image_id(image)?.is_some() {
            return Ok(());
        }
        let engine = &self.name;
        let message =
            format!("cross needs the image {image} for {triple}, and {engine} does not have it");
        let mut problem = Problem::error(Kind::Dependency, image, message);
        let alternative = format!("name another in Cross.toml, as `image` under [target.{triple}]");
        if !may_install {
            let pull = command_line([engine, "pull", image]);
            let fix = format!("pass --install, or run: {pull}\nor {alternative}");
            return Err(problem.with_fix(fix).into());
        }
        progress::report(progress::Prepare::InstallingImage { image });
        if run_logged(Command::new(&self.path).args(["pull", "--", image]), log)? {
            return Ok(());
        }
        problem.logs.push(text_of(log));
        let fix = format!("it could not be pulled; build it, or {alternative}");
        Err(problem.with_fix(fix).into())
    }

    /// A container outlives the client that started it. The commands here are not supervised, so
    /// that they also run after an interrupt.
    pub fn remove_container(&self, container: &str) {
        for subcommand in [["kill", "--"], ["rm", "--force"]] {
            // It fails if there is no such container.
            let _ = Command::new(&self.path)
                .args(subcommand)
                .arg(container)
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .status();
        }
    }
}

fn install_podman_if_needed(candidates: &[&str]) -> Result<()> {
    if candidates.contains(&"podman")
        && candidates.iter().all(|name| programs::find(name).is_none())
    {
        debian::host::install(&[debian::packages::PODMAN])?;
    }
    Ok(())
}

fn info_failed(name: &str, output: &str) -> Problem {
    let looks_like_error = pattern!(r"(?i)cannot|error|denied|failed");
    let last_error = output.lines().rfind(|line| looks_like_error.is_match(line));
    no_engine(format!("`{name} info` fails, so cross cannot use it"))
        .with_output(first_errors(last_error.unwrap_or(output)))
}

fn no_engine(message: String) -> Problem {
    Problem::error(Kind::Dependency, "container engine", message).with_fix(
        "start Docker's daemon, or install podman; `engine:` chooses. \
         The `cargo` builder needs neither",
    )
}
