//! The container engine that cross uses: Docker or podman.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;

use crate::analysis::diagnose::first_errors;
use crate::base::progress;
use crate::base::system::process::{ask, run_logged};
use crate::base::system::programs;
use crate::base::text::command_line;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::toolchain::provision::host::{self, Missing};

const NAME: &str = "container engine";

pub struct Engine {
    pub name: String,
    pub path: PathBuf,
}

impl Engine {
    /// The first that answers. cross would take a Docker client that has no daemon.
    pub fn find(configured: Option<&str>, install: bool) -> Result<Self> {
        let chosen = configured
            .map(str::to_owned)
            .or_else(|| std::env::var("CROSS_CONTAINER_ENGINE").ok());
        let names = chosen
            .as_deref()
            .map_or(vec!["docker", "podman"], |name| vec![name]);
        if install
            && names.contains(&"podman")
            && names.iter().all(|name| programs::find(name).is_none())
        {
            host::install(&[Missing {
                program: "podman".into(),
                package: Some("podman".into()),
                targets: Vec::new(),
            }])?;
        }
        let mut silent = None;
        for (name, path) in names
            .iter()
            .filter_map(|name| Some((name, programs::find(name)?)))
        {
            let answer = ask(Command::new(&path).arg("info"))?;
            if answer.success {
                return Ok(Self {
                    name: (*name).to_owned(),
                    path,
                });
            }
            let finding = Problem::error(
                Kind::Dependency,
                NAME,
                format!("`{name} info` fails, so cross cannot use it"),
            );
            let reason = answer
                .text
                .lines()
                .rfind(|line| pattern!(r"(?i)cannot|error|denied|failed").is_match(line));
            silent.get_or_insert(finding.with_output(first_errors(reason.unwrap_or(&answer.text))));
        }
        let absent = || {
            let message = chosen.as_deref().map_or(
                "neither `docker` nor `podman` is on PATH".into(),
                programs::absence_of,
            );
            Problem::error(Kind::Dependency, NAME, message)
        };
        let fix = "start Docker's daemon, or install podman; `engine:` chooses. The `cargo` builder needs neither";
        Err(silent.unwrap_or_else(absent).with_fix(fix).into())
    }

    /// `None` if the engine does not have the image.
    pub fn image_id(&self, image: &str) -> Result<Option<String>> {
        let answer =
            ask(Command::new(&self.path)
                .args(["image", "inspect", "--format", "{{.Id}}", "--", image]))?;
        let id = pattern!(r"(?m)^(sha256:)?[0-9a-f]{64}$")
            .find(&answer.text)
            .filter(|_| answer.success);
        Ok(id.map(|id| id.as_str().to_owned()))
    }

    /// An image is large and stays in the engine, so only `--install` pulls one.
    pub fn require_image(
        &self,
        image: &str,
        triple: &str,
        install: bool,
        log: &Path,
    ) -> Result<()> {
        if self.image_id(image)?.is_some() {
            return Ok(());
        }
        let mut finding = Problem::error(
            Kind::Dependency,
            image,
            format!(
                "cross needs the image {image} for {triple}, and {} does not have it",
                self.name
            ),
        );
        let other = format!("name another in Cross.toml, as `image` under [target.{triple}]");
        if !install {
            let pull = command_line([&self.name, "pull", image]);
            return Err(finding
                .with_fix(format!("pass --install, or run: {pull}\nor {other}"))
                .into());
        }
        progress::report(progress::Prepare::InstallingImage { image: &image });
        if run_logged(Command::new(&self.path).args(["pull", "--", image]), log)? {
            return Ok(());
        }
        finding.logs.push(log.display().to_string());
        Err(finding
            .with_fix(format!("it could not be pulled; build it, or {other}"))
            .into())
    }

    /// A container outlives its client. This also works after an interrupt.
    pub fn end(&self, container: &str) {
        for words in [["kill", "--"], ["rm", "--force"]] {
            let mut command = Command::new(&self.path);
            command
                .args(words)
                .arg(container)
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            let _ = command.status();
        }
    }
}
