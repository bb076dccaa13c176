//! The arguments that choose a container, and what each command takes into one.

use std::path::{Path, PathBuf};

use clap::Args;

use super::build::BuildArgs;
use super::{Command, Github};
use crate::engine::container::{Input, Request};
use crate::project::config::Container;

#[derive(Args)]
pub struct ContainerArgs {
    /// Run in this Debian image, or with false in none [default: SAMEBITS_CONTAINER, then `container:`]
    #[arg(long, value_name = "IMAGE")]
    container: Option<Container>,
    /// podman, docker or a path [default: SAMEBITS_CONTAINER_ENGINE, then the first that answers]
    #[arg(long, value_name = "PROGRAM")]
    container_engine: Option<String>,
}

impl ContainerArgs {
    fn request(&self, install: bool) -> Request {
        Request {
            container: self.container.clone(),
            engine: self.container_engine.clone(),
            install,
            input: Input::Unused,
            reads: Vec::new(),
            writes: Vec::new(),
            tool_arguments: Vec::new(),
        }
    }
}

impl Command {
    /// `None` for a command that neither builds nor runs the project, and so stays on the host.
    pub fn container_request(&self) -> Option<Request> {
        let with = |build: &BuildArgs, read: &Option<PathBuf>, written: &Option<PathBuf>| Request {
            reads: Vec::from_iter(read.clone()),
            writes: Vec::from_iter(written.clone()),
            ..build.container.request(build.install)
        };
        Some(match self {
            Command::Run(args) => {
                let mut request = with(&args.run.build, &args.run.archive, &args.run.out);
                request.reads.extend(existing(&args.run.flaky_from));
                let junit = args.output.junit.as_deref();
                request.writes.extend(junit.and_then(folder_of_output));
                request
            }
            Command::Bless(args) => {
                let mut request = with(&args.build, &args.archive, &args.out);
                request.reads.extend(existing(&args.flaky_from));
                request
            }
            Command::Why(args) => with(&args.build, &args.archive, &args.out),
            Command::Build(args) => with(&args.build, &None, &args.archive),
            Command::Bisect(args) => with(&args.build, &None, &None),
            Command::List(args) => with(&args.build, &None, &None),
            Command::Doctor(args) => with(&args.build, &None, &None),
            Command::Exec(args) => {
                // A path may also follow an option's `=`.
                let words = args.words.iter().filter_map(|word| word.to_str());
                let paths = words.flat_map(|word| [word, word.rsplit('=').next().unwrap_or(word)]);
                let mut request = args.container.request(args.install);
                request.input = Input::Read;
                request.tool_arguments = paths.map(PathBuf::from).collect();
                request
            }
            // Keys and paths depend on the system that builds.
            Command::Github(Github::Caches {
                install, container, ..
            }) => container.request(*install),
            _ => return None,
        })
    }
}

/// A history that is not there counts as empty.
fn existing(history: &Option<PathBuf>) -> Option<PathBuf> {
    history.clone().filter(|folder| folder.exists())
}

/// `None` for a stream, which the container has too.
fn folder_of_output(file: &Path) -> Option<PathBuf> {
    if matches!(
        file.to_str(),
        Some("/dev/stdout" | "/dev/stderr" | "/dev/null")
    ) {
        return None;
    }
    file.parent().map(Path::to_owned)
}
