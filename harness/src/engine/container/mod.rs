//! Runs a command in a Debian container, where the configuration asks for that or the host cannot
//! give what it needs.
//!
//! The whole command runs there, with the same arguments and at the same paths. So nothing else in
//! samebits has to know of the container, and what it records opens on the host.

mod choice;
mod named_paths;
mod surroundings;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use self::choice::{Host, Need, Place, Reason};
use crate::analysis::diagnose::first_errors;
use crate::base::debian::images;
use crate::base::progress;
use crate::base::system::container::current_image;
use crate::base::system::environment::variable;
use crate::base::system::process::stop_if_interrupted;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{Config, Container, target};
use crate::store::cache::Cache;
use crate::toolchain::container::{Engine, Image, Session, Wanted};
use crate::toolchain::provision::host::install_git_if_needed;

pub use crate::toolchain::container::Input;

const IMAGE_VARIABLE: &str = "SAMEBITS_CONTAINER";
const ENGINE_VARIABLE: &str = "SAMEBITS_CONTAINER_ENGINE";

/// What the command line says of the container, and of the files that the command uses.
pub struct Request {
    pub container: Option<Container>,
    pub engine: Option<String>,
    pub install: bool,
    pub input: Input,
    /// Files and folders that it may read.
    pub reads: Vec<PathBuf>,
    /// Folders in which it writes.
    pub writes: Vec<PathBuf>,
    /// A tool's arguments, of which any may be a file to read or to write.
    pub tool_arguments: Vec<PathBuf>,
}

/// Runs this process's command in a container and returns its exit status, or returns `None` if
/// the command is to go on here.
pub fn run_if_needed(config: &Config, request: &Request) -> Result<Option<u8>> {
    let asked = asked_for(config, request)?;
    if let Some(current) = current_image() {
        if let Some(Container::Image(name)) = &asked {
            ensure!(
                full_name(name) == current,
                "this is a container of {current}, in which samebits starts none of {name}"
            );
        }
        if request.install {
            install_git_if_needed(config)?;
        }
        return Ok(None);
    }
    let host = Host::this();
    let (name, reason) = match asked {
        Some(Container::Never) => return Ok(None),
        Some(Container::Image(name)) => (name, Reason::Asked),
        None if host.lacks(Need::of(config, request.install)) => {
            (images::DEFAULT.to_owned(), Reason::HostLacksPackages)
        }
        None => return Ok(None),
    };
    let chosen = request.engine.clone().or_else(|| variable(ENGINE_VARIABLE));
    let place = match chosen {
        Some(_) => Place::Container,
        None => host.place_for(&name, reason),
    };
    if place != Place::Here {
        let may_install = request.install && place == Place::Container && host.is_machine();
        match find_engine(chosen.as_deref(), &name, reason, may_install) {
            Ok(engine) => return run(config, request, &engine, &name).map(Some),
            Err(error) if place == Place::Container => return Err(error),
            Err(_) => stop_if_interrupted()?,
        }
    }
    progress::report(progress::Prepare::StandingInForImage {
        image: &name,
        release: host.release.unwrap_or_default(),
        is_known_to_match: images::release_of(&name).is_some(),
    });
    Ok(None)
}

fn asked_for(config: &Config, request: &Request) -> Result<Option<Container>> {
    if request.container.is_some() {
        return Ok(request.container.clone());
    }
    match variable(IMAGE_VARIABLE).map(|value| (value.parse(), value)) {
        Some((Ok(container), _)) => Ok(Some(container)),
        Some((Err(help), value)) => bail!("{IMAGE_VARIABLE} is `{value}`; {help}"),
        None => Ok(config.container.clone()),
    }
}

fn find_engine(
    chosen: Option<&str>,
    image: &str,
    reason: Reason,
    may_install: bool,
) -> Result<Engine> {
    let why = match reason {
        Reason::Asked => format!("samebits is asked to run in {image}"),
        Reason::HostLacksPackages => {
            format!("this host cannot give Debian's packages, so samebits runs in {image}")
        }
    };
    let fix = format!(
        "{why}. Install podman, or start Docker's daemon.\n\
         `--container false` runs on this system as it is"
    );
    let wanted = Wanted {
        chosen,
        defaults: ["podman", "docker"],
        user: "samebits",
        fix: &fix,
    };
    Engine::find(&wanted, may_install)
}

fn run(config: &Config, request: &Request, engine: &Engine, name: &str) -> Result<u8> {
    ensure!(
        !config.cargo().is_some_and(|settings| settings.uses_cross),
        "the `cross` builder starts containers of its own, so it cannot run in {name}; \
         use the `cargo` builder, or `container: false`"
    );
    let cache = Cache::open()?;
    let image = require_image(engine, name, request.install)?;
    let (plan, mounts) = surroundings::gather(config, request, &cache, &full_name(name))?;
    progress::report(progress::Prepare::EnteringContainer {
        image: name,
        engine: &engine.name,
    });
    let session = Session {
        cache: &cache,
        engine,
        image: &image,
        mounts: &mounts,
        input: request.input,
        may_install: request.install,
    };
    session.run(plan)
}

fn require_image(engine: &Engine, name: &str, may_install: bool) -> Result<Image> {
    let problem = |message| Problem::error(Kind::Dependency, name, message);
    let image = match engine.image(name)? {
        Some(image) => image,
        None if may_install => pull(engine, name)?,
        None => {
            let message = format!("{} does not have the image {name}", engine.name);
            let fix = engine.pull_advice(&full_name(name));
            return Err(problem(message).with_fix(fix).into());
        }
    };
    // Debian and the engines agree on these names.
    let hosts = target::host_debian().filter(|name| matches!(name.as_str(), "amd64" | "arm64"));
    if let Some(hosts) = hosts
        && hosts != image.architecture
    {
        let message = format!(
            "the image {name} is for {}, and this host is {hosts}",
            image.architecture
        );
        let fix = format!("pull it again with --platform linux/{hosts}");
        return Err(problem(message).with_fix(fix).into());
    }
    Ok(image)
}

fn pull(engine: &Engine, name: &str) -> Result<Image> {
    let log = tempfile::NamedTempFile::new()?;
    let full_name = full_name(name);
    if engine.pull(&full_name, log.path())?
        && let Some(image) = engine.image(&full_name)?
    {
        return Ok(image);
    }
    let output = std::fs::read_to_string(log.path()).unwrap_or_default();
    let message = format!("{} could not pull {full_name}", engine.name);
    let problem = Problem::error(Kind::Dependency, name, message)
        .with_output(first_errors(output.lines().last().unwrap_or_default()))
        .with_fix("check the image's name and the network, or name another under `container:`");
    Err(problem.into())
}

/// The name with the registry that Docker assumes. podman would ask, or refuse.
fn full_name(image: &str) -> String {
    match image.split_once('/') {
        None => format!("docker.io/library/{image}"),
        Some((first, _)) if first == "localhost" || first.contains(['.', ':']) => image.to_owned(),
        Some(_) => format!("docker.io/{image}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_engines_are_given_the_same_registry() {
        for (image, expected) in [
            ("debian:13", "docker.io/library/debian:13"),
            ("acme/ci", "docker.io/acme/ci"),
            ("localhost/ci", "localhost/ci"),
            ("registry.example/a/b:1", "registry.example/a/b:1"),
            ("box:5000/ci", "box:5000/ci"),
        ] {
            assert_eq!(full_name(image), expected);
        }
    }
}
