//! A replay: one start of a tool in a case (a step), as a command that stands alone and whose
//! passes and input can be exchanged. `samebits why` runs many such variants to find the pass and
//! the smallest input.

mod from_step;
mod named_files;

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use regex::Regex;

use super::capabilities::Family;
use super::pipeline::{Pass, Pipeline, yosys};
use crate::base::system::files::{create_folder, write_executable, write_unsynced};
use crate::base::text::{command_line, quote};
use crate::toolchain::shell::Places;
pub use from_step::from_step;

#[derive(Clone)]
pub struct Replay {
    pub tool: String,
    /// The tool is built like `mlir-opt`, and takes its flags.
    pub is_mlir_opt: bool,
    /// Its arguments, with the passes set apart.
    pub pipeline: Pipeline,
    /// The folders of the target on which the step was recorded. The arguments may name them.
    pub places: Places,
    /// The file that holds `input`. Unless the tool `reads_stdin`, it is among the arguments.
    pub input_name: String,
    pub input: Arc<[u8]>,
    pub reads_stdin: bool,
    /// Standard error goes to standard output.
    pub merges_stderr: bool,
    /// The other files that it may read, by their relative names.
    pub files: Arc<[(String, Vec<u8>)]>,
    /// An argument names a temporary file that the script removed, or a pipe.
    pub has_lost_file: bool,
}

impl Replay {
    pub fn with_input(mut self, input: &[u8]) -> Self {
        self.input = input.into();
        self
    }

    pub fn with_passes(mut self, passes: &[Pass]) -> Self {
        self.pipeline.passes = passes.to_vec();
        self
    }

    pub fn with_flags(mut self, flags: &[&str]) -> Self {
        self.pipeline.add_flags(flags);
        self
    }

    pub fn without_args(mut self, unwanted: &Regex) -> Self {
        self.pipeline.remove_args(unwanted);
        self
    }

    /// Makes it print the IR after its passes and nothing else, as text that can be read again.
    pub fn printing_ir(mut self) -> Self {
        self.merges_stderr = false;
        if let Some(script) = &mut self.pipeline.script {
            script.prints_design = true;
            return self.without_args(yosys::verbosity()).with_flags(&["-q"]);
        }
        if self.pipeline.family == Family::LlvmOpt {
            let unwanted = pattern!("^--?(disable-output|thinlto-bc|module-summary|module-hash)$");
            return self.without_args(unwanted).with_flags(&["-S"]);
        }
        // These flags make the output binary, incomplete or unverified, or check diagnostics.
        self.without_args(pattern!(
            r"^--?(emit-bytecode|verify-diagnostics|mlir-elide|mlir-print-(skip|assume))"
        ))
    }

    /// Makes it start from what another replay `printed` under `printing_ir`.
    pub fn reading_ir(mut self, printed: &[u8]) -> Self {
        let Some(script) = &mut self.pipeline.script else {
            return self.with_input(printed);
        };
        // A later command may read the former input again.
        let is_named = |pass: &Pass| pass.text.contains(&self.input_name);
        if self.input_name != yosys::DESIGN && self.pipeline.passes.iter().any(is_named) {
            let former = (self.input_name.clone(), self.input.to_vec());
            self.files = self.files.iter().cloned().chain([former]).collect();
        }
        script.start_from_design();
        self.input_name = yosys::DESIGN.to_owned();
        self.reads_stdin = false;
        self.with_input(yosys::design_in(printed))
    }

    /// Its arguments on the target that has `places`, with that target's folders for the recorded
    /// ones.
    pub fn args_for(&self, places: &Places) -> Vec<String> {
        self.map_args(|text| places.fill(&self.places.abbreviate(text)))
    }

    /// Its command line for a shell, on the target that has `places`.
    pub fn command_for(&self, places: &Places) -> String {
        self.shell_command(self.args_for(places))
    }

    /// Its command line for people, with placeholders such as `{build}` for the folders of a
    /// target.
    pub fn display_command(&self) -> String {
        self.shell_command(self.map_args(|text| self.places.abbreviate(text)))
    }

    /// `rewrite` sees no brace that an argument already has, so it cannot take one for the start of
    /// a placeholder.
    fn map_args(&self, rewrite: impl Fn(&str) -> String) -> Vec<String> {
        let mut args = self.pipeline.args();
        for arg in &mut args {
            let pieces: Vec<String> = arg.split('{').map(&rewrite).collect();
            *arg = pieces.join("{");
        }
        args
    }

    fn shell_command(&self, args: Vec<String>) -> String {
        command_line(std::iter::once(self.tool.clone()).chain(args)) + &self.redirections()
    }

    /// What follows the arguments in a shell command.
    pub fn redirections(&self) -> String {
        let mut text = String::new();
        if self.reads_stdin {
            text += &format!(" <{}", quote(&self.input_name));
        }
        if self.merges_stderr {
            text += " 2>&1";
        }
        text
    }

    /// For when it does not show what the step showed. A lost file alone is no obstacle, as it may
    /// be an output.
    pub fn ensure_no_file_is_lost(&self) -> Result<()> {
        ensure!(
            !self.has_lost_file,
            "`{}` cannot run alone, because it is given a pipe, or a temporary file that the \
             script removes. Give it a file that the script keeps",
            self.display_command()
        );
        Ok(())
    }

    pub fn file_names(&self) -> impl Iterator<Item = &String> {
        let others = self.files.iter().map(|(name, _)| name);
        others.chain([&self.input_name])
    }

    /// The relative folder in which it runs. It is deep enough for every `..` in its files' names.
    pub fn working_folder(&self) -> PathBuf {
        let levels_up = |name: &String| {
            let components = Path::new(name).components();
            components
                .filter(|part| *part == Component::ParentDir)
                .count()
        };
        let depth = self.file_names().map(levels_up).max().unwrap_or(0);
        std::iter::repeat_n("_", depth).collect()
    }

    /// Writes its files below `top`, and returns the folder in which it runs.
    pub fn stage(&self, top: &Path) -> Result<PathBuf> {
        let folder = top.join(self.working_folder());
        create_folder(&folder)?;
        let write = |name: &str, bytes: &[u8]| {
            write_file(&folder.join(name), bytes).with_context(|| format!("cannot copy {name}"))
        };
        for (name, bytes) in self.files.iter() {
            write(name, bytes)?;
        }
        write(&self.input_name, &self.input)?;
        Ok(folder)
    }
}

/// Writes one of a replay's files. A script or a program can be started, as it may be a helper.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    if bytes.starts_with(b"#!") || bytes.starts_with(b"\x7fELF") {
        write_executable(path, bytes)
    } else {
        write_unsynced(path, bytes)
    }
}
