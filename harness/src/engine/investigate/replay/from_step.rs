//! Makes a replay of a captured step: finds its input, and gathers the other files that it names.
//!
//! A step is one start of a tool in a case. Its replay is the same command, made to stand alone, so
//! that `samebits why` can run it with other passes and smaller inputs. The step was captured by
//! running the case again and keeping its real arguments, input and files.

use std::path::Path;

use super::Replay;
use crate::engine::execute::Captured;
use crate::engine::investigate::capabilities::Capabilities;
use crate::engine::investigate::pipeline::Pipeline;
use crate::toolchain::shell::Places;

/// Relative names, and contents.
type Files = Vec<(String, Vec<u8>)>;

const MLIR_INPUT: &str = "input.mlir";
const OTHER_INPUT: &str = "input.txt";

/// `places` are the folders (build, LLVM, sysroot) of the target on which `step` was captured.
/// `case_file` is the case's input file or test.
pub fn from_step(
    tool: &str,
    step: Captured,
    capabilities: &Capabilities,
    places: &Places,
    case_file: &str,
) -> Replay {
    let is_mlir_opt = capabilities.is_mlir_opt;
    let mut args = step.args;
    let mut files = step.files;
    if is_mlir_opt {
        use_standard_streams(&mut args);
    }

    let mut input = step.stdin;
    let mut input_name = if is_mlir_opt { MLIR_INPUT } else { OTHER_INPUT }.to_owned();
    let mut reads_stdin = true;
    if input.is_empty()
        && let Some((index, contents)) = find_input(&args, &files, case_file)
    {
        input = contents;
        reads_stdin = false;
        if !is_mlir_opt {
            input_name = local_name(&args[index]);
        }
        files.retain(|(name, _)| name != args[index].trim_start_matches("./"));
        args[index] = input_name.clone();
    }

    files.retain(|(name, _)| *name != input_name);
    if is_mlir_opt {
        // Such a tool reads only the files that its arguments name.
        files.retain(|(name, _)| args.iter().any(|arg| arg.contains(name)));
    }
    copy_absolute_files(&mut args, &mut files, places);
    Replay {
        tool: tool.to_owned(),
        is_mlir_opt,
        pipeline: Pipeline::from_args(&args, &capabilities.passes),
        places: places.clone(),
        input_name,
        input: input.into(),
        reads_stdin,
        merges_stderr: step.is_merged,
        files: files.into(),
        has_lost_file: step.has_lost_file,
    }
}

/// Removes `-o FILE` and `-`. `mlir-opt` then prints the same on standard output, where every other
/// run has it.
fn use_standard_streams(args: &mut Vec<String>) {
    if let Some(index) = args.iter().position(|arg| arg == "-o" || arg == "--o") {
        args.drain(index..args.len().min(index + 2));
    }
    args.retain(|arg| !arg.starts_with("-o=") && !arg.starts_with("--o=") && arg != "-");
}

/// The index of the argument that names the input, and that file's contents. It is the case's own
/// file if that is named, and otherwise the first file that is not an output.
fn find_input(args: &[String], files: &Files, case_file: &str) -> Option<(usize, Vec<u8>)> {
    let mut first = None;
    for (index, arg) in args.iter().enumerate() {
        if index > 0 && args[index - 1] == "-o" {
            continue;
        }
        let Some(contents) = read_named_file(arg, files) else {
            continue;
        };
        if Path::new(arg).ends_with(case_file) {
            return Some((index, contents));
        }
        first.get_or_insert((index, contents));
    }
    first
}

fn read_named_file(arg: &str, files: &Files) -> Option<Vec<u8>> {
    let relative = arg.trim_start_matches("./");
    match files.iter().find(|(name, _)| name == relative) {
        Some((_, contents)) => Some(contents.clone()),
        None => read_absolute_file(arg),
    }
}

fn read_absolute_file(arg: &str) -> Option<Vec<u8>> {
    if arg.starts_with('/') && Path::new(arg).is_file() {
        std::fs::read(arg).ok()
    } else {
        None
    }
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
fn copy_absolute_files(args: &mut [String], files: &mut Files, places: &Places) {
    for (index, arg) in args.iter_mut().enumerate() {
        let is_targets_own = places.abbreviate(arg) != *arg;
        if !is_targets_own
            && let Some(name) = Path::new(arg).file_name()
            && let Some(contents) = read_absolute_file(arg)
        {
            // The argument's index keeps files of the same name apart.
            *arg = format!("{index}/{}", name.display());
            files.push((arg.clone(), contents));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The command and the files of a step that ran among `lib.mlir` and the case's `case.mlir`.
    fn summary(capabilities: &Capabilities, args: &str, stdin: &str) -> String {
        let step = Captured {
            args: shlex::split(args).unwrap(),
            stdin: stdin.into(),
            is_merged: false,
            has_lost_file: false,
            files: vec![
                ("lib.mlir".into(), "L".into()),
                ("case.mlir".into(), "C".into()),
            ],
        };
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
}
