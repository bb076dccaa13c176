//! Makes a replay of a captured step: finds its input, and gathers the other files that it names.
//!
//! A step is one start of a tool in a case. Its replay is the same command, made to stand alone, so
//! that `samebits why` can run it with other passes and smaller inputs. The step was captured by
//! running the case again and keeping its real arguments, input and files.

use std::path::Path;

use super::Replay;
use super::named_files::{self, Files, Mention};
use crate::engine::execute::Captured;
use crate::engine::investigate::capabilities::{Capabilities, Family};
use crate::engine::investigate::pipeline::{Pipeline, yosys};
use crate::toolchain::shell::Places;

const MLIR_INPUT: &str = "input.mlir";
const LLVM_INPUT: &str = "input.ll";
const OTHER_INPUT: &str = "input.txt";

/// `places` are the folders (build, LLVM, sysroot) of the target on which `step` was captured.
/// `case_file` is the case's input file or test.
pub fn from_step(
    tool: &str,
    mut step: Captured,
    capabilities: &Capabilities,
    places: &Places,
    case_file: &str,
) -> Replay {
    let family = capabilities.family;
    // These tools read one input, in any of its forms and by any name, and print one output.
    let standard_name = match family {
        _ if capabilities.is_mlir_opt => Some(MLIR_INPUT),
        Family::LlvmOpt => Some(LLVM_INPUT),
        _ => None,
    };
    if standard_name.is_some() {
        use_standard_streams(&mut step.args);
    }
    let mut obstacle = None;
    if family == Family::Yosys {
        obstacle = inline_scripts(&mut step, places).err();
    }

    let mut input = std::mem::take(&mut step.stdin);
    let mut input_name = standard_name.unwrap_or(OTHER_INPUT).to_owned();
    let mut reads_stdin = true;
    let mut mentions = named_files::whole_arguments(&step.args);
    if standard_name.is_none() {
        mentions.extend(named_files::inside_arguments(&step.args));
    }
    if input.is_empty()
        && let Some((path, contents)) = find_input(&step, &mentions, places, case_file)
    {
        input = contents;
        reads_stdin = false;
        input_name = standard_name.map_or_else(|| local_name(&path), str::to_owned);
        let relative = named_files::relative_name(&path);
        step.files.retain(|(name, _)| name != relative);
        named_files::rename(&mut step.args, &mentions, &path, &input_name);
    }

    step.files.retain(|(name, _)| *name != input_name);
    drop_needless_files(&mut step, capabilities);
    let (mut args, mut files) = (step.args, step.files);
    copy_absolute_files(&mut args, &mut files, places, family);
    let mut pipeline = Pipeline::from_args(&args, capabilities);
    pipeline.obstacle = obstacle.or(pipeline.obstacle);
    Replay {
        tool: tool.to_owned(),
        is_mlir_opt: capabilities.is_mlir_opt,
        pipeline,
        places: places.clone(),
        input_name,
        input: input.into(),
        reads_stdin,
        merges_stderr: step.is_merged,
        files: files.into(),
        has_lost_file: step.has_lost_file,
    }
}

/// Puts the commands of yosys's script files among its arguments, where the files that they name
/// can be found. An error says why that cannot be done.
fn inline_scripts(step: &mut Captured, places: &Places) -> Result<(), String> {
    let read = |path: &str| {
        // Each target has its own, which may be where they differ.
        if places.abbreviate(path) != path {
            return None;
        }
        String::from_utf8(named_files::read(path, &step.files)?).ok()
    };
    let (args, here_documents) = yosys::with_scripts_inlined(&step.args, &read)?;
    step.args = args;
    step.files.extend(here_documents);
    Ok(())
}

fn drop_needless_files(step: &mut Captured, capabilities: &Capabilities) {
    let has_file = |path: &String| step.files.iter().any(|(name, _)| name == path);
    if capabilities.is_mlir_opt && !step.started.iter().any(has_file) {
        // Such a tool reads only the files that its arguments name. A helper may read any.
        let is_named = |name: &String| step.args.iter().any(|arg| arg.contains(name));
        step.files.retain(|(name, _)| is_named(name));
    }
    if capabilities.family != Family::Other {
        // These tools update no file, so what they wrote is only an output.
        step.files.retain(|(name, _)| !step.written.contains(name));
    }
}

/// Removes `-o FILE` and `-`. The tool then prints the same on standard output, where every other
/// run has it.
fn use_standard_streams(args: &mut Vec<String>) {
    if let Some(index) = args.iter().position(|arg| arg == "-o" || arg == "--o") {
        args.drain(index..args.len().min(index + 2));
    }
    args.retain(|arg| !arg.starts_with("-o=") && !arg.starts_with("--o=") && arg != "-");
}

/// The input's path as the arguments have it, and its contents. It is the case's own file if that
/// is named, and otherwise the first file that is neither an output nor a helper.
fn find_input(
    step: &Captured,
    mentions: &[Mention],
    places: &Places,
    case_file: &str,
) -> Option<(String, Vec<u8>)> {
    let mut first = None;
    for mention in mentions {
        if mention.index > 0 && step.args[mention.index - 1] == "-o" {
            continue;
        }
        let Some(contents) = named_files::read(&mention.path, &step.files) else {
            continue;
        };
        if Path::new(&mention.path).ends_with(case_file) {
            return Some((mention.path.clone(), contents));
        }
        let name = named_files::relative_name(&mention.path);
        let is_output_or_helper = step
            .written
            .iter()
            .chain(&step.started)
            .any(|it| it == name);
        let is_setting = !mention.is_whole && is_installed(&mention.path, places);
        if !is_output_or_helper && !is_setting {
            first.get_or_insert((mention.path.clone(), contents));
        }
    }
    first
}

/// Whether `path` is a file of the target or of the host's system, such as a plugin or a library
/// of cells.
fn is_installed(path: &str, places: &Places) -> bool {
    places.abbreviate(path) != path
        || pattern!("^/(usr|bin|sbin|lib|lib64|etc|proc|sys)/").is_match(path)
}

/// The name for a copy of the input. A relative name stays, as the input may refer to files beside
/// itself.
fn local_name(input: &str) -> String {
    let path = Path::new(input);
    if !path.is_absolute() {
        return input.to_owned();
    }
    match path.extension() {
        Some(extension) => format!("input.{}", extension.display()),
        None => "input".to_owned(),
    }
}

/// Replaces each absolute path of a file by that of a copy, so that a bug report stands alone.
/// Files in the target's own folders stay where they are, as each target has its own.
fn copy_absolute_files(args: &mut [String], files: &mut Files, places: &Places, family: Family) {
    for (index, arg) in args.iter_mut().enumerate() {
        let is_targets_own = places.abbreviate(arg) != *arg;
        if !is_targets_own
            && let Some(name) = Path::new(arg).file_name()
            && let Some(contents) = named_files::read_absolute(arg)
        {
            // The argument's index keeps files of the same name apart.
            *arg = format!("{index}/{}", name.display());
            files.push((arg.clone(), contents));
        }
    }
    if family != Family::Yosys {
        return;
    }
    for (number, Mention { path, .. }) in named_files::inside_arguments(args).iter().enumerate() {
        if !is_installed(path, places)
            && let Some(name) = Path::new(path).file_name()
            && let Some(contents) = named_files::read_absolute(path)
        {
            let copy = format!("script-{number}/{}", name.display());
            let mentions = named_files::inside_arguments(args);
            named_files::rename(args, &mentions, path, &copy);
            files.push((copy, contents));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The command and the files of a step that ran among `lib.mlir` and the case's `case.mlir`.
    fn summary(capabilities: &Capabilities, args: &str, stdin: &str) -> String {
        summary_among(&[], capabilities, args, stdin)
    }

    /// With `more` files. The step wrote `out.v`.
    fn summary_among(
        more: &[(&str, &str)],
        capabilities: &Capabilities,
        args: &str,
        stdin: &str,
    ) -> String {
        let mut step = Captured {
            args: shlex::split(args).unwrap(),
            stdin: stdin.into(),
            is_merged: false,
            has_lost_file: false,
            written: vec!["out.v".into()],
            started: Vec::new(),
            files: vec![
                ("lib.mlir".into(), "L".into()),
                ("case.mlir".into(), "C".into()),
            ],
        };
        for (name, text) in more {
            step.files.push(((*name).into(), (*text).into()));
        }
        let places = Places {
            target: "s390x".into(),
            sysroot: String::new(),
            llvm: None,
            build: None,
        };
        let replay = from_step("t", step, capabilities, &places, "case.mlir");
        let others: Vec<&str> = replay.files.iter().map(|(name, _)| &**name).collect();
        let input = String::from_utf8_lossy(&replay.input);
        format!("{}: {input} {others:?}", replay.display_command())
    }

    #[test]
    fn a_tool_like_mlir_opt_gets_one_input_and_no_output_file() {
        let mlir_opt = Capabilities {
            is_mlir_opt: true,
            ..Capabilities::default()
        };
        for (args, stdin, expected) in [
            ("./case.mlir -o out", "", "t input.mlir: C []"),
            (
                "lib.mlir case.mlir",
                "",
                r#"t lib.mlir input.mlir: C ["lib.mlir"]"#,
            ),
            ("- -o=out", "S", "t <input.mlir: S []"),
        ] {
            assert_eq!(summary(&mlir_opt, args, stdin), expected);
        }
    }

    #[test]
    fn another_tool_keeps_its_files_and_their_names() {
        for (args, stdin, expected) in [
            (
                "-o case.mlir lib.mlir",
                "",
                r#"t -o case.mlir lib.mlir: L ["case.mlir"]"#,
            ),
            (
                "case.mlir",
                "S",
                r#"t case.mlir <input.txt: S ["lib.mlir", "case.mlir"]"#,
            ),
        ] {
            assert_eq!(summary(&Capabilities::default(), args, stdin), expected);
        }
    }

    #[test]
    fn an_input_is_found_inside_an_argument_and_is_never_an_output() {
        for (args, input) in [
            ("lib.mlir --in=case.mlir", "C"),
            ("-e 'load ./case.mlir; run'", "C"),
            ("--out=out.v --in=lib.mlir", "L"),
            ("out.v lib.mlir", "L"),
            (r#"-e 'load "a b.v"'"#, "A"),
            ("--in=showcase.mlir --shell=/bin/sh", ""),
        ] {
            let more = [("out.v", "O"), ("a b.v", "A")];
            let summary = summary_among(&more, &Capabilities::default(), args, "");
            assert!(summary.contains(&format!(": {input} [")), "{summary}");
        }
    }

    #[test]
    fn yosys_gets_the_commands_of_its_script_and_copies_of_the_files_that_they_name() {
        let yosys = Capabilities {
            family: Family::Yosys,
            ..Capabilities::default()
        };
        let folder = tempfile::tempdir().unwrap();
        for name in ["top.v", "cells.v"] {
            std::fs::write(folder.path().join(name), name).unwrap();
        }
        let script = "read_verilog DIR/top.v DIR/cells.v\nproc\nwrite_verilog out.v\n"
            .replace("DIR", &folder.path().to_string_lossy());
        assert_eq!(
            summary_among(&[("s.ys", &script), ("out.v", "O")], &yosys, "-s s.ys", ""),
            "t -p 'read_verilog input.v script-2/cells.v; proc; write_verilog out.v': top.v \
             [\"lib.mlir\", \"case.mlir\", \"s.ys\", \"script-2/cells.v\"]"
        );
    }
}
