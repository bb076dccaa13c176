//! The container engine, Docker or podman, and its images.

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

/// Which engine to look for, and what to say if there is none.
pub struct Wanted<'a> {
    /// The user's choice, as a name or a path.
    pub chosen: Option<&'a str>,
    /// Those to try without a choice, in order.
    pub defaults: [&'a str; 2],
    /// What needs the engine.
    pub user: &'a str,
    pub fix: &'a str,
}

pub struct Image {
    pub id: String,
    /// As Debian and Go name it, such as `arm64`.
    pub architecture: String,
}

impl Engine {
    /// The first engine that answers. A Docker client may well have no daemon.
    pub fn find(wanted: &Wanted<'_>, may_install: bool) -> Result<Self> {
        let candidates = match wanted.chosen {
            Some(name) => vec![name],
            None => wanted.defaults.to_vec(),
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
            first_failure.get_or_insert_with(|| wanted.info_failed(name, &info.text));
        }
        let problem = match (first_failure, wanted.chosen) {
            (Some(failure), _) => failure,
            (None, Some(name)) => wanted.missing(programs::absence_of(name)),
            (None, None) => wanted.missing("neither `docker` nor `podman` is on PATH".into()),
        };
        Err(problem.into())
    }

    pub fn command(&self) -> Command {
        Command::new(&self.path)
    }

    /// Its name does not tell, as podman can be installed under Docker's.
    pub fn is_podman(&self) -> bool {
        ask(self.command().arg("--version")).is_ok_and(|answer| answer.text.contains("podman"))
    }

    /// `None` if the engine does not have the image.
    pub fn image(&self, name: &str) -> Result<Option<Image>> {
        let format = "{{.Id}} {{.Architecture}}";
        let inspect = ["image", "inspect", "--format", format, "--", name];
        let answer = ask(self.command().args(inspect))?;
        let line = pattern!(r"(?m)^((?:sha256:)?[0-9a-f]{64}) (\w*)$").captures(&answer.text);
        match line {
            Some(parts) if answer.success => Ok(Some(Image {
                id: parts[1].to_owned(),
                architecture: parts[2].to_owned(),
            })),
            _ => Ok(None),
        }
    }

    /// An image is large and stays in the engine, so only `--install` pulls one.
    pub fn require_cross_image(
        &self,
        image: &str,
        triple: &str,
        may_install: bool,
        log: &Path,
    ) -> Result<()> {
        if self.image(image)?.is_some() {
            return Ok(());
        }
        let engine = &self.name;
        let message =
            format!("cross needs the image {image} for {triple}, and {engine} does not have it");
        let mut problem = Problem::error(Kind::Dependency, image, message);
        let alternative = format!("name another in Cross.toml, as `image` under [target.{triple}]");
        if !may_install {
            let fix = format!("{}\nor {alternative}", self.pull_advice(image));
            return Err(problem.with_fix(fix).into());
        }
        if self.pull(image, log)? {
            return Ok(());
        }
        problem.logs.push(text_of(log));
        let fix = format!("it could not be pulled; build it, or {alternative}");
        Err(problem.with_fix(fix).into())
    }

    pub fn pull_advice(&self, image: &str) -> String {
        let pull = command_line([&self.name, "pull", image]);
        format!("pass --install, or run: {pull}")
    }

    /// `Ok(false)` if it failed, as `log` then tells.
    pub fn pull(&self, image: &str, log: &Path) -> Result<bool> {
        progress::report(progress::Prepare::InstallingImage { image });
        run_logged(self.command().args(["pull", "--", image]), log)
    }

    /// A container outlives the client that started it. The commands here are not supervised, so
    /// that they also run after an interrupt.
    pub fn remove_container(&self, container: &str) {
        for words in self.removal_of(container) {
            // It fails if there is no such container.
            let _ = Command::new(&words[0])
                .args(&words[1..])
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .status();
        }
    }

    /// The commands that remove a container. Alone, podman's second would first wait ten seconds.
    pub fn removal_of(&self, container: &str) -> Vec<Vec<String>> {
        let path = text_of(&self.path);
        [["kill", "--"], ["rm", "--force"]]
            .iter()
            .map(|[verb, option]| [&path, *verb, *option, container].map(str::to_owned).into())
            .collect()
    }
}

impl Wanted<'_> {
    fn info_failed(&self, name: &str, output: &str) -> Problem {
        let looks_like_error = pattern!(r"(?i)cannot|error|denied|failed");
        let last_error = output.lines().rfind(|line| looks_like_error.is_match(line));
        self.missing(format!(
            "`{name} info` fails, so {} cannot use it",
            self.user
        ))
        .with_output(first_errors(last_error.unwrap_or(output)))
    }

    fn missing(&self, message: String) -> Problem {
        Problem::error(Kind::Dependency, "container engine", message).with_fix(self.fix)
    }
}

fn install_podman_if_needed(candidates: &[&str]) -> Result<()> {
    if candidates.contains(&"podman")
        && candidates.iter().all(|name| programs::find(name).is_none())
        && debian::host::has_package_manager()
    {
        debian::host::install(&debian::packages::PODMAN)?;
    }
    Ok(())
}
