//! The engine's command line for a container that runs samebits.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};

use super::Engine;
use super::own_copy::{self, PORTABLE};
use crate::base::debian::images::{self, HOST_SETTINGS_FILE};
use crate::base::system::container::SHARED_FOLDER;
use crate::base::system::environment::variable;
use crate::base::system::files::{require_utf8, write_unsynced};
use crate::base::system::reaper::Errand;

const OPTIONS_VARIABLE: &str = "SAMEBITS_CONTAINER_OPTIONS";

/// The container provides Debian, and is no sandbox: its programs would otherwise have run on the
/// host. So they get the host's network, and the host's system calls, which observing and `--shake`
/// need. Under SELinux, the only other way would be to relabel the user's files.
const ALWAYS: [&str; 7] = [
    "--pull=never",
    "--user=0:0",
    "--workdir=/",
    "--network=host",
    "--security-opt=seccomp=unconfined",
    "--security-opt=label=disable",
    "--log-driver=none",
];
/// podman would limit the number of threads, and would save the proxies' passwords in an image.
const FOR_PODMAN: [&str; 2] = ["--pids-limit=-1", "--http-proxy=false"];
/// Under a daemon with `userns-remap`, nobody in the container could write the user's files.
const FOR_DOCKER: [&str; 1] = ["--userns=host"];

const LIMITS: [(&str, Resource); 4] = [
    ("nofile", Resource::RLIMIT_NOFILE),
    ("nproc", Resource::RLIMIT_NPROC),
    ("stack", Resource::RLIMIT_STACK),
    ("core", Resource::RLIMIT_CORE),
];

/// What all containers of one command have in common.
pub struct Invocation<'a> {
    pub engine: &'a Engine,
    options: Vec<String>,
    users_options: Vec<String>,
}

impl<'a> Invocation<'a> {
    pub fn new(engine: &'a Engine, own_copy: &Path, shared: &Path) -> Result<Self> {
        let mut options = Vec::from(ALWAYS.map(str::to_owned));
        if engine.is_podman() {
            options.extend(FOR_PODMAN.map(str::to_owned));
        } else {
            options.extend(FOR_DOCKER.map(str::to_owned));
        }
        options.extend(LIMITS.iter().filter_map(limit_as_on_host));
        options.push(mount(own_copy, Path::new(own_copy::FOLDER))? + ",readonly");
        options.push(mount(shared, Path::new(SHARED_FOLDER))?);
        let settings = images::host_settings();
        if !settings.is_empty() {
            let file = shared.join("package-settings");
            write_unsynced(&file, settings.as_bytes())?;
            options.push(mount(&file, Path::new(HOST_SETTINGS_FILE))? + ",readonly");
        }
        let entry_point = own_copy::in_container(PORTABLE);
        options.push(format!("--entrypoint={}", entry_point.display()));
        let users_options = shlex::split(&variable(OPTIONS_VARIABLE).unwrap_or_default())
            .with_context(|| format!("{OPTIONS_VARIABLE} has a quote that is not closed"))?;
        Ok(Self {
            engine,
            options,
            users_options,
        })
    }

    /// The command up to the image's name, for a container that sees `mounts`.
    pub fn for_command<'m>(
        &self,
        container: &Container<'_>,
        mounts: impl IntoIterator<Item = &'m PathBuf>,
    ) -> Result<Command> {
        let mut command = self.start(container);
        for path in mounts {
            command.arg(mount(path, path)?);
        }
        command.arg("--rm").args(&self.users_options);
        Ok(command)
    }

    /// The command up to the image's name, for a container that is saved as an image afterwards.
    pub fn for_saving(&self, container: &Container<'_>) -> Command {
        let mut command = self.start(container);
        command.args(without_variables(&self.users_options));
        command
    }

    fn start(&self, container: &Container<'_>) -> Command {
        let mut command = self.engine.command();
        command
            .args(["run", "--name", &container.name])
            .args(&self.options);
        command
    }
}

/// A container's name. The container is removed when this is dropped, or if samebits is killed.
pub struct Container<'a> {
    pub name: String,
    engine: &'a Engine,
    _removal: Errand,
}

impl<'a> Container<'a> {
    pub fn new(engine: &'a Engine, name: String) -> Self {
        Self {
            _removal: Errand::if_killed(engine.removal_of(&name)),
            name,
            engine,
        }
    }
}

impl Drop for Container<'_> {
    fn drop(&mut self) {
        self.engine.remove_container(&self.name);
    }
}

/// The option's value is a line of CSV. `--volume` could not take a path with a colon.
fn mount(source: &Path, target: &Path) -> Result<String> {
    let field = |key: &str, path: &str| {
        if path.contains([',', '"', '\n']) {
            format!("\"{key}={}\"", path.replace('"', "\"\""))
        } else {
            format!("{key}={path}")
        }
    };
    Ok(format!(
        "--mount=type=bind,{},{}",
        field("source", require_utf8(source)?),
        field("target", require_utf8(target)?)
    ))
}

fn limit_as_on_host((name, resource): &(&str, Resource)) -> Option<String> {
    let number = |limit| match limit {
        RLIM_INFINITY => "-1".to_owned(),
        _ => limit.to_string(),
    };
    let (mut soft, mut hard) = getrlimit(*resource).ok()?;
    // There can be no more processes than this. podman lowers its own limit to it, and may lack the
    // right to raise it again.
    if *resource == Resource::RLIMIT_NPROC {
        let most = u64::try_from(procfs::sys::kernel::pid_max().ok()?).ok()?;
        (soft, hard) = (soft.min(most), hard.min(most));
    }
    Some(format!("--ulimit={name}={}:{}", number(soft), number(hard)))
}

/// An image keeps the variables of the container that it is made of, and they may be secret.
fn without_variables(options: &[String]) -> Vec<&String> {
    let mut kept = Vec::new();
    let mut options = options.iter();
    while let Some(option) = options.next() {
        if matches!(option.as_str(), "-e" | "--env" | "--env-file") {
            options.next();
        } else if !option.starts_with("-e") && !option.starts_with("--env") {
            kept.push(option);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mounted_path_stays_one_field() {
        for (path, expected) in [
            ("/a b:c", "source=/a b:c"),
            ("/a,readonly", r#""source=/a,readonly""#),
            ("/a\"b", r#""source=/a""b""#),
        ] {
            let option = mount(Path::new(path), Path::new("/t")).unwrap();
            assert_eq!(option, format!("--mount=type=bind,{expected},target=/t"));
        }
    }

    #[test]
    fn no_variable_reaches_a_saved_image() {
        let options = "-e A -eB=1 --cpus 2 --env C=1 --env=D --env-file f --env-host -v a:b";
        let options = shlex::split(options).unwrap();
        assert_eq!(without_variables(&options), ["--cpus", "2", "-v", "a:b"]);
    }
}
