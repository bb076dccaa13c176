//! One step as a command that stands alone, with an input that can be exchanged.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::pipeline::Pipeline;
use crate::base::system::files::{create_folder, write_unsynced};
use crate::base::text::{command_line, quote};
use crate::engine::execute::Captured;
use crate::toolchain::shell::Places;

/// What a tool says that it can do.
#[derive(Default)]
pub struct Abilities {
    pub passes: BTreeSet<String>,
    /// It is built like `mlir-opt`.
    pub is_opt: bool,
}

#[derive(Clone)]
pub struct Replay {
    pub tool: String,
    pub is_opt: bool,
    pub pipeline: Pipeline,
    /// Those of the target whose paths are in the arguments.
    pub places: Places,
    pub input_name: String,
    pub input: Arc<[u8]>,
    pub reads_stdin: bool,
    pub is_merged: bool,
    /// What else it may read.
    pub files: Arc<[(String, Vec<u8>)]>,
}

impl Replay {
    /// `case_file` is the corpus file or the test.
    pub fn of(
        tool: &str,
        captured: Captured,
        abilities: &Abilities,
        places: &Places,
        case_file: &str,
    ) -> Self {
        let Captured {
            mut args,
            stdin,
            is_merged,
            mut files,
        } = captured;
        if abilities.is_opt {
            // Its output is the same on stdout, where every other run has it.
            let named = args.iter().position(|arg| arg == "-o" || arg == "--o");
            named
                .into_iter()
                .for_each(|at| drop(args.drain(at..args.len().min(at + 2))));
            args.retain(|arg| !arg.starts_with("-o=") && !arg.starts_with("--o=") && arg != "-");
        }
        let contents = |arg: &str| {
            let staged = files
                .iter()
                .find(|(name, _)| name == arg.trim_start_matches("./"))
                .map(|(_, bytes)| bytes.clone());
            staged.or_else(|| {
                (arg.starts_with('/') && Path::new(arg).is_file())
                    .then(|| std::fs::read(arg).ok())?
            })
        };
        let is_candidate = |at: &usize| {
            !args[..*at].ends_with(&["-o".to_owned()]) && contents(&args[*at]).is_some()
        };
        let candidates: Vec<usize> = (0..args.len()).filter(is_candidate).collect();
        let own = candidates
            .iter()
            .find(|at| Path::new(&args[**at]).ends_with(case_file));
        let named = own
            .or(candidates.first())
            .copied()
            .filter(|_| stdin.is_empty());
        let (input_name, input) = match named {
            None => (
                if abilities.is_opt {
                    "input.mlir"
                } else {
                    "input.txt"
                }
                .to_owned(),
                stdin,
            ),
            Some(at) => {
                let (path, input) = (
                    Path::new(&args[at]),
                    contents(&args[at]).unwrap_or_default(),
                );
                // Another tool's input may name files beside itself.
                let name = match path.extension().filter(|_| path.is_absolute()) {
                    _ if abilities.is_opt => "input.mlir".to_owned(),
                    Some(suffix) => format!("input.{}", suffix.display()),
                    None if path.is_absolute() => "input".to_owned(),
                    None => args[at].clone(),
                };
                let old = std::mem::replace(&mut args[at], name.clone());
                files.retain(|(file, _)| file != old.trim_start_matches("./"));
                (name, input)
            }
        };
        files.retain(|(name, _)| {
            *name != input_name && (!abilities.is_opt || args.iter().any(|arg| arg.contains(name)))
        });
        // The project's other files are copied too, so that a bug report stands alone.
        for (at, arg) in args
            .iter_mut()
            .enumerate()
            .filter(|(_, arg)| arg.starts_with('/') && places.abbreviate(arg) == **arg)
        {
            let path = Path::new(arg);
            if let Some((name, bytes)) = path
                .file_name()
                .filter(|_| path.is_file())
                .and_then(|name| Some((name, std::fs::read(path).ok()?)))
            {
                *arg = format!("{at}/{}", name.display());
                files.push((arg.clone(), bytes));
            }
        }
        Self {
            tool: tool.to_owned(),
            is_opt: abilities.is_opt,
            pipeline: Pipeline::of(&args, &abilities.passes),
            places: places.clone(),
            input_name,
            input: input.into(),
            reads_stdin: named.is_none(),
            is_merged,
            files: files.into(),
        }
    }

    pub fn with(&self, pipeline: Pipeline) -> Self {
        Self {
            pipeline,
            ..self.clone()
        }
    }

    pub fn on(&self, input: &[u8]) -> Self {
        Self {
            input: input.into(),
            ..self.clone()
        }
    }

    /// The run that prints what its passes make of the input, in a form that can be read again.
    pub fn printing(&self) -> Self {
        let unwanted =
            pattern!(r"^--?(emit-bytecode|verify-diagnostics|mlir-elide|mlir-print-(skip|assume))");
        Self {
            is_merged: false,
            ..self.with(self.pipeline.without(unwanted))
        }
    }

    pub fn without_passes(&self) -> Self {
        self.with(self.pipeline.with(&[]))
    }

    pub fn and(&self, args: &[&str]) -> Self {
        self.with(self.pipeline.clone().and(args))
    }

    pub fn redirections(&self) -> String {
        let input = if self.reads_stdin {
            format!(" <{}", quote(&self.input_name))
        } else {
            String::new()
        };
        input + if self.is_merged { " 2>&1" } else { "" }
    }

    /// With the paths of the target that has `places`, or else with placeholders.
    pub fn args(&self, places: Option<&Places>) -> Vec<String> {
        let moved = |text: &str| {
            let text = self.places.abbreviate(text);
            places.map_or(text.clone(), |places| places.fill(&text))
        };
        // Piece by piece, as a brace that was there before starts no placeholder.
        self.pipeline
            .args()
            .iter()
            .map(|arg| arg.split('{').map(moved).collect::<Vec<_>>().join("{"))
            .collect()
    }

    /// For a shell.
    pub fn command(&self, places: Option<&Places>) -> String {
        command_line([self.tool.clone()].into_iter().chain(self.args(places)))
            + &self.redirections()
    }

    pub fn file_names(&self) -> impl Iterator<Item = &String> {
        self.files
            .iter()
            .map(|(name, _)| name)
            .chain([&self.input_name])
    }

    /// The folder in which it runs, deep enough for every `..` in its files' names.
    pub fn nesting(&self) -> PathBuf {
        let climbs = |name: &String| {
            Path::new(name)
                .components()
                .filter(|part| *part == Component::ParentDir)
                .count()
        };
        std::iter::repeat_n("_", self.file_names().map(climbs).max().unwrap_or(0)).collect()
    }

    /// Writes its files below `top`, and returns the folder in which it runs.
    pub fn stage(&self, top: &Path) -> Result<PathBuf> {
        let folder = top.join(self.nesting());
        create_folder(&folder)?;
        let others = self
            .files
            .iter()
            .map(|(name, bytes)| (name, bytes.as_slice()));
        for (name, bytes) in others.chain([(&self.input_name, &*self.input)]) {
            write_unsynced(&folder.join(name), bytes)
                .with_context(|| format!("cannot copy {name}"))?;
        }
        Ok(folder)
    }
}
