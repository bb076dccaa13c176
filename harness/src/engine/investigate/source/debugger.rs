//! Runs a replay under gdb: directly if its target is native, and through QEMU's stub if not.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use crate::analysis::diagnose::first_errors;
use crate::base::system::files::{read, text_of, write_unsynced};
use crate::base::system::process::supervise;
use crate::base::system::programs;
use crate::base::system::temporary::Temporary;
use crate::engine::investigate::ir::Module;
use crate::engine::investigate::lab::Lab;
use crate::engine::investigate::replay::Replay;
use crate::engine::prepare::Ready;
use crate::project::config::Target;

const SCRIPT: &str = include_str!("trace.py");
/// Relative, as a socket's path may not be long.
const SOCKET: &str = "samebits-gdb";
/// `$0` is the tool's standard input. `$1` words start QEMU, and the rest gdb.
const WITH_QEMU: &str = r#""${@:2:$1}" <"$0" & until [[ -S samebits-gdb ]]; do kill -0 $! || exit; sleep 0.05; done
"${@:$1+2}""#;
const NATIVELY: &str = r#"exec "$@" <"$0""#;

#[derive(Deserialize)]
pub struct Frame {
    pub function: String,
    pub file: Option<PathBuf>,
    pub line: u32,
    /// Where this copy of the function starts.
    pub instance: u64,
    /// The address to return to; `None` for an inlined call.
    pub call: Option<u64>,
}

/// An op entering a block, or moving.
#[derive(Deserialize)]
pub struct Placement {
    pub time: u64,
    /// The innermost first.
    pub stack: Vec<Frame>,
}

/// Ops are addresses.
#[derive(Deserialize)]
pub struct Trace {
    placed: HashMap<u64, Vec<Placement>>,
    begun: Vec<u64>,
    ended: Vec<u64>,
    /// Where a signal stopped it.
    pub stopped: Vec<Frame>,
}

impl Trace {
    /// For each op of `printed`, in its order. `None` if the printer was not seen at work.
    pub fn placements(&self, printed: &Module) -> Option<Vec<&[Placement]>> {
        let (all, by_ends) = (printed.top.all(), printed.top.all_by_their_ends());
        // Others call these functions too, and the printer comes last.
        let addresses = [(&self.ended, &by_ends), (&self.begun, &all)]
            .into_iter()
            .find_map(|(calls, ops)| {
                let calls = &calls[calls.len().checked_sub(ops.len())?..];
                Some(
                    ops.iter()
                        .map(|op| op.id)
                        .zip(calls)
                        .collect::<HashMap<_, _>>(),
                )
            })?;
        let of = |id| {
            self.placed
                .get(addresses[&id])
                .map_or(&[][..], Vec::as_slice)
        };
        (!self.placed.is_empty()).then(|| all.iter().map(|op| of(op.id)).collect())
    }
}

/// Debian's package has the same name.
pub fn program_for(target: &Target) -> &'static str {
    if target.is_host_architecture() {
        "gdb"
    } else {
        "gdb-multiarch"
    }
}

pub fn find(ready: &Ready<'_>) -> Result<PathBuf> {
    let wanted = program_for(ready.target);
    let found = programs::find(wanted).or_else(|| programs::find("gdb-multiarch"));
    found.with_context(|| {
        format!(
            "{}; pass --install, or install the package {wanted}",
            programs::absence_of(wanted)
        )
    })
}

/// If it `follows_ops`, the tool is like `mlir-opt`, and what it printed is returned too.
pub fn trace(
    gdb: &Path,
    lab: &Lab<'_, '_>,
    ready: &Ready<'_>,
    replay: &Replay,
    follows_ops: bool,
) -> Result<(Trace, String)> {
    let top = Temporary::new()?;
    let own = |name: &str| top.path().join(name);
    let folder = replay.stage(&own("work"))?;
    write_unsynced(&own("trace.py"), SCRIPT.as_bytes())?;
    let invocation = &ready.tools[&replay.tool];
    let tool = invocation.command_in(&ready.env);
    let words = [tool.get_program()]
        .into_iter()
        .chain(tool.get_args())
        .map(|word| word.to_string_lossy().into_owned());
    let mut words: Vec<String> = words
        .chain(
            ["-o".into(), text_of(&own("printed"))]
                .into_iter()
                .filter(|_| follows_ops),
        )
        .collect();
    words.extend(replay.args(Some(&ready.places)));
    let variables = tool
        .get_envs()
        .filter_map(|(name, value)| Some(format!("{}={}", name.display(), value?.display())));

    let input = if replay.reads_stdin {
        &replay.input_name
    } else {
        "/dev/null"
    };
    let mut debugger = vec![
        text_of(gdb),
        "-nx".into(),
        "-batch".into(),
        "-iex".into(),
        "set auto-load off".into(),
    ];
    debugger.extend(["-x".into(), text_of(&own("trace.py"))]);
    let (commands, mut command): (Vec<String>, _) = if invocation.is_emulated {
        words.splice(1..1, ["-g".into(), SOCKET.into()]);
        let emulator: Vec<String> = ["env".into(), "-i".into()]
            .into_iter()
            .chain(variables)
            .chain(words)
            .collect();
        let mut command = Command::new("bash");
        command
            .args(["-c", WITH_QEMU, input, &emulator.len().to_string()])
            .args(emulator);
        command.args(debugger).arg(&invocation.program);
        let root = format!("set sysroot {}/", ready.places.sysroot);
        (
            vec![
                root,
                format!("target remote {SOCKET}"),
                "tbreak __libc_start_main".into(),
                "continue".into(),
            ],
            command,
        )
    } else {
        let mut command = Command::new("bash");
        command
            .args(["-c", NATIVELY, input])
            .args(&debugger)
            .arg("--args")
            .args(words);
        let environment = ["unset environment".into()]
            .into_iter()
            .chain(variables.map(|each| format!("set environment {each}")));
        (
            environment
                .chain(["tbreak __libc_start_main".into(), "run".into()])
                .collect(),
            command,
        )
    };
    let is_hidden = !invocation.is_emulated && invocation.executable != invocation.program;
    let hidden = is_hidden
        .then(|| invocation.program.canonicalize())
        .transpose()?;
    let settings = serde_json::json!({
        "commands": commands, "hidden_program": hidden, "follows_ops": follows_ops, "result": own("result"),
    });
    command
        .env("SAMEBITS_TRACE", settings.to_string())
        .env("SHELL", "/bin/sh")
        .env_remove("DEBUGINFOD_URLS");

    let log = std::fs::File::create(own("log"))?;
    supervise(
        command
            .current_dir(folder)
            .stdout(log.try_clone()?)
            .stderr(log),
        Some(lab.time_left()?),
    )?;
    lab.time_left()?;
    let Ok(result) = read(&own("result")) else {
        let said = first_errors(&String::from_utf8_lossy(&read(&own("log"))?));
        bail!(
            "gdb, which needs Python and the right to trace, failed: {}",
            said.last().map_or("", String::as_str)
        );
    };
    Ok((
        serde_json::from_slice(&result)?,
        String::from_utf8_lossy(&read(&own("printed")).unwrap_or_default()).into_owned(),
    ))
}
