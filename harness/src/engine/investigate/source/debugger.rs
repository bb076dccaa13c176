//! Runs a tool's command (a replay) under gdb with the script `trace.py`: directly if its target is
//! native, and through QEMU's stub if not.
//!
//! The script records the call stack at a crash, or wherever an op is put into a block. From these,
//! `samebits why` finds the line of the compiler that is at fault.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::trace::Trace;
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
use crate::engine::investigate::tool_command::ToolCommand;
use crate::engine::prepare::Ready;
use crate::project::config::Target;
use crate::toolchain::provision::host::architecture_of;

const SCRIPT: &str = include_str!("trace.py");
/// The socket of QEMU's gdb stub. It is relative, as a socket's path may not be long.
const SOCKET: &str = "samebits-gdb";
/// Stops the tool once its libraries are loaded, so that `trace.py` can find their symbols.
const BREAK_AT_START: &str = "tbreak __libc_start_main";

/// Which call stacks are recorded.
#[derive(Clone, Copy, PartialEq)]
pub enum Watch {
    /// Only where a signal stops the tool.
    Signal,
    /// Also where each op is placed. The tool has to be built like `mlir-opt`.
    Ops,
}

pub struct Traced {
    pub trace: Trace,
    /// The tool's output, with `Watch::Ops`.
    pub printed: String,
}

/// The name of the gdb that can debug `target`. Its package has the same name.
fn program_for(target: &Target) -> &'static str {
    packages::debugger(architecture_of(target))
}

/// Installs the gdb for a native target, or else for the first. A failure is only reported, as
/// `samebits why` needs gdb only for the source line.
pub fn install(targets: &[Ready<'_>]) {
    let Some(cheapest) = targets
        .iter()
        .min_by_key(|ready| ready.target.qemu.is_some())
    else {
        return;
    };
    let name = program_for(cheapest.target);
    if programs::find(name).is_some() {
        return;
    }
    if let Err(error) = debian::host::install(&[name]) {
        progress::report(progress::Event::Skipped {
            step: progress::OptionalStep::InstallDebugger,
            error: &error,
        });
    }
}

pub fn find(target: &Target) -> Result<PathBuf> {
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
pub fn trace(gdb: &Path, replayer: &Replayer<'_>, replay: &Replay, watch: Watch) -> Result<Traced> {
    let temporary = Temporary::new()?;
    let [work, script, printed, result, log] =
        ["work", "trace.py", "printed", "result", "log"].map(|name| temporary.path().join(name));
    let folder = replay.stage(&work)?;
    write_unsynced(&script, SCRIPT.as_bytes())?;

    let ready = replayer.first_target();
    let mut tool = ToolCommand::new(ready, &replay.tool);
    if watch == Watch::Ops {
        tool.words.extend(["-o".into(), text_of(&printed)]);
    }
    tool.words.extend(replay.args_for(&ready.places));
    let mut launch = Launch::new(gdb, &script, tool, replay, ready)?;
    let settings = serde_json::json!({
        "commands": launch.gdb_commands,
        "hidden_program": launch.hidden_program,
        "follows_ops": watch == Watch::Ops,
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
    supervise(&mut launch.shell, Some(replayer.runner.time_left()?))?;
    replayer.runner.check_deadline()?;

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
        let invocation = &ready.tools[&replay.tool];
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
