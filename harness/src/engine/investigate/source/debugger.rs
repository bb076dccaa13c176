//! Runs a tool's command (a replay) under gdb with the script `trace.py`: directly if its target is
//! native, and through QEMU's stub if not.
//!
//! The script records call stacks, such as that of a crash, or where an op is put into a block. From these,
//! `samebits why` finds the line of the compiler that is at fault.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::trace::{Trace, file_name};
use crate::analysis::diagnose::first_errors;
use crate::base::debian;
use crate::base::debian::packages::{self, Architecture};
use crate::base::progress;
use crate::base::system::files::{read, text_of, write_unsynced};
use crate::base::system::process::supervise;
use crate::base::system::programs;
use crate::base::system::temporary::Temporary;
use crate::engine::investigate::replay::Replay;
use crate::engine::investigate::replayer::Replayer;
use crate::engine::investigate::runner::Runner;
use crate::engine::investigate::tool_command::ToolCommand;
use crate::engine::prepare::Ready;
use crate::model::location::Location;
use crate::project::config::Target;
use crate::toolchain::build::DebugCopy;
use crate::toolchain::launch::Invocation;
use crate::toolchain::provision::host::architecture_of;

const SCRIPT: &str = include_str!("trace.py");
/// The socket of QEMU's gdb stub. It is relative, as a socket's path may not be long.
const SOCKET: &str = "samebits-gdb";
/// Stops the tool once its libraries are loaded, so that `trace.py` can find their symbols.
const BREAK_AT_START: &str = "tbreak __libc_start_main";

/// Which call stacks are recorded, besides the one at which a signal stops the tool.
#[derive(Default)]
pub struct Watch {
    /// Where each op is placed. The tool has to be built like `mlir-opt`.
    pub ops: bool,
    /// Also where ops are changed, and the first error on one.
    pub changes: bool,
    /// Where the tool writes its output.
    pub writes: bool,
    /// Whenever one of these runs.
    pub lines: Vec<Location>,
    /// Each frame comes with its arguments.
    pub arguments: bool,
}

pub struct Traced {
    pub trace: Trace,
    /// The tool's output, if its ops are watched.
    pub printed: String,
}

/// The name of the gdb that can debug `target`. Its package has the same name.
fn program_for(target: &Target) -> &'static str {
    packages::debugger(architecture_of(target))
}

/// Installs a gdb for each target. A failure is only reported, as
/// `samebits why` needs gdb only for the source line.
pub fn install(targets: &[Ready<'_>]) {
    let mut missing: Vec<&str> = targets
        .iter()
        .map(|ready| program_for(ready.target))
        .collect();
    missing.sort_unstable();
    missing.dedup();
    missing.retain(|name| programs::find(name).is_none());
    if missing.is_empty() {
        return;
    }
    if let Err(error) = debian::host::install(&missing) {
        progress::report(progress::Event::Skipped {
            step: progress::OptionalStep::InstallDebugger,
            error: &error,
        });
    }
}

fn find(target: &Target) -> Result<PathBuf> {
    let wanted = program_for(target);
    let found = programs::find(wanted)
        .or_else(|| programs::find(packages::debugger(Architecture::Foreign)));
    found.with_context(|| {
        format!(
            "{}; pass --install, or install the package {wanted}",
            programs::absence_of(wanted)
        )
    })
}

/// Runs `replay` on the first of the targets that differ, or the one that fails.
pub fn trace_first_side(replayer: &Replayer<'_>, replay: &Replay, watch: &Watch) -> Result<Traced> {
    trace(
        &replayer.runner,
        replayer.first_target(),
        None,
        replay,
        watch,
    )
}

/// With a `copy`, that takes the place of the target's tool.
pub fn trace(
    runner: &Runner<'_>,
    ready: &Ready<'_>,
    copy: Option<&DebugCopy>,
    replay: &Replay,
    watch: &Watch,
) -> Result<Traced> {
    let gdb = find(ready.target)?;
    progress::report(progress::Why::Debugging {
        tool: &replay.tool,
        target: &ready.target.name,
    });
    let temporary = Temporary::new()?;
    let [work, script, printed, result, log] =
        ["work", "trace.py", "printed", "result", "log"].map(|name| temporary.path().join(name));
    let folder = replay.stage(&work)?;
    write_unsynced(&script, SCRIPT.as_bytes())?;

    let mut invocation = ready.tools[&replay.tool].clone();
    if let Some(copy) = copy {
        invocation = invocation.with_program(&copy.program, &copy.libraries);
    }
    let mut tool = ToolCommand::of(&invocation, ready);
    if watch.ops {
        tool.words.extend(["-o".into(), text_of(&printed)]);
    }
    tool.words.extend(replay.args_for(&ready.places));
    let mut launch = Launch::new(&gdb, &script, tool, &invocation, replay, ready)?;
    let settings = serde_json::json!({
        "commands": launch.gdb_commands,
        "hidden_program": launch.hidden_program,
        "ops": watch.ops,
        "changes": watch.changes,
        "writes": watch.writes,
        "lines": Vec::from_iter(watch.lines.iter().map(|place| (file_name(place), place.line))),
        "arguments": watch.arguments,
        "result": result,
    });
    let log_file = File::create(&log)?;
    launch
        .shell
        .env("SAMEBITS_TRACE", settings.to_string())
        .env("SHELL", "/bin/sh")
        .env_remove("DEBUGINFOD_URLS")
        .current_dir(folder)
        .stdout(log_file.try_clone()?)
        .stderr(log_file);
    supervise(&mut launch.shell, Some(runner.time_left()?))?;
    runner.check_deadline()?;

    let Ok(result) = read(&result) else {
        let errors = first_errors(&String::from_utf8_lossy(&read(&log)?));
        bail!(
            "gdb, which needs Python and the right to trace, failed: {}",
            errors.last().map_or("", String::as_str)
        );
    };
    Ok(Traced {
        trace: serde_json::from_slice(&result)?,
        printed: String::from_utf8_lossy(&read(&printed).unwrap_or_default()).into_owned(),
    })
}

/// How gdb and the tool are started.
struct Launch {
    shell: Command,
    /// The commands that bring the tool to `BREAK_AT_START`.
    gdb_commands: Vec<String>,
    /// A program that is started by way of its loader, where gdb does not see it.
    hidden_program: Option<PathBuf>,
}

impl Launch {
    fn new(
        gdb: &Path,
        script: &Path,
        tool: ToolCommand,
        invocation: &Invocation,
        replay: &Replay,
        ready: &Ready<'_>,
    ) -> Result<Self> {
        let (gdb, script) = (text_of(gdb), text_of(script));
        let gdb = [
            &gdb,
            "-nx",
            "-batch",
            "-iex",
            "set auto-load off",
            "-x",
            &script,
        ];
        let stdin = if replay.reads_stdin {
            &replay.input_name
        } else {
            "/dev/null"
        };
        if invocation.is_emulated {
            let sysroot = &ready.places.sysroot;
            return Ok(Self::emulated(
                &gdb,
                tool,
                stdin,
                &invocation.program,
                sysroot,
            ));
        }
        let mut launch = Self::native(&gdb, tool, stdin);
        if invocation.executable != invocation.program {
            launch.hidden_program = Some(invocation.program.canonicalize()?);
        }
        Ok(launch)
    }

    fn native(gdb: &[&str], tool: ToolCommand, stdin: &str) -> Self {
        let mut shell = Command::new("bash");
        shell.args(["-c", r#"exec "$@" <"$0""#, stdin]);
        shell.args(gdb).arg("--args").args(tool.words);

        let mut gdb_commands = vec!["unset environment".to_owned()];
        for assignment in tool.assignments {
            gdb_commands.push(format!("set environment {assignment}"));
        }
        gdb_commands.extend([BREAK_AT_START.into(), "run".into()]);
        Self {
            shell,
            gdb_commands,
            hidden_program: None,
        }
    }

    /// The first of the tool's words is QEMU.
    fn emulated(
        gdb: &[&str],
        mut tool: ToolCommand,
        stdin: &str,
        program: &Path,
        sysroot: &str,
    ) -> Self {
        tool.words.splice(1..1, ["-g".into(), SOCKET.into()]);
        let qemu = [
            vec!["env".into(), "-i".into()],
            tool.assignments,
            tool.words,
        ]
        .concat();
        // `$0` is the tool's standard input. The `$1` words after `$1` start QEMU, and the rest
        // start gdb once the socket is there.
        let script = format!(
            r#""${{@:2:$1}}" <"$0" & until [[ -S {SOCKET} ]]; do kill -0 $! || exit; sleep 0.05; done
"${{@:$1+2}}""#
        );
        let mut shell = Command::new("bash");
        shell.args(["-c", &script, stdin, &qemu.len().to_string()]);
        shell.args(qemu).args(gdb).arg(program);
        Self {
            shell,
            gdb_commands: vec![
                format!("set sysroot {sysroot}/"),
                format!("target remote {SOCKET}"),
                BREAK_AT_START.into(),
                "continue".into(),
            ],
            hidden_program: None,
        }
    }
}
