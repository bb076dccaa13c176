//! Writes `reproduce.sh` for the bug report of `samebits why`. It shows the problem with nothing
//! but the tool and QEMU.
//!
//! The script has a function `target_N` that starts the tool on each target, a function `run`, and
//! one test: that the tool fails, that two targets differ, or that one target differs between runs
//! (an instability). The evidence is what samebits saw when it ran the same command.

use std::path::Path;

use anyhow::Result;
use indexmap::IndexSet;

use super::helpers::{self, Helpers};
use super::{FILES, input_name, launcher, targets};
use crate::base::system::files::text_of;
use crate::base::text::{printable, quote};
use crate::engine::execute::HEAP_VARIABLES;
use crate::engine::investigate::replayer::Replayer;
use crate::engine::investigate::symptom::{Evidence, Reproducer, Symptom};
use crate::model::failure::FailureMode;
use crate::model::record::{Exit, Observation};

/// A shell's status for a signal is this plus the signal's number.
const SIGNAL_BASE: i32 = 128;

pub fn text(replayer: &Replayer<'_>, reproducer: &Reproducer) -> Result<String> {
    let evidence = &reproducer.evidence;
    let mut text = header(evidence);
    let mut launchers = String::new();
    let mut needs_tree = false;
    for (index, (ready, run)) in targets(replayer)
        .into_iter()
        .zip(&evidence.runs)
        .enumerate()
    {
        let helpers = Helpers::started_in(run, &reproducer.replay, ready)?;
        needs_tree |= helpers.needs_tree;
        launchers += &launcher::text(ready, index, &reproducer.replay, &helpers);
    }
    if needs_tree {
        text += helpers::FUNCTIONS;
    }
    text += &launchers;
    text += &run_function(reproducer);
    let name = |target| replayer.runner.target_name(target).as_str();
    text += &match &replayer.symptom {
        Symptom::Fails { side, .. } => failure_test(name(side.target), evidence),
        symptom if symptom.is_instability() => instability_test(),
        Symptom::Differs { sides, .. } => {
            difference_test(sides.map(|side| name(side.target)), evidence)
        }
    };
    Ok(text + "echo 'It does not show.'\n")
}

fn header(evidence: &Evidence) -> String {
    let problem = match evidence.sign(None) {
        Some(sign) => printable(&format!("{}: {}", sign.kind, sign.message)),
        None => String::new(),
    };
    format!(
        r#"#!/bin/sh
# {problem}
# Exit status: 1 if that shows, 0 if it does not, 2 if the tool cannot be run.
# On another machine, set the variables below to your own builds; versions.txt says what these were.

cannot() {{ echo "$1" >&2; exit 2; }}
here=$(cd "$(dirname "$0")" && pwd) && work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT

"#
    )
}

/// The shell function that runs the tool once in a fresh folder, and leaves its output and status
/// there. Unless they are expected, 126 and 127 (from the shell or the loader) and 255 (from QEMU)
/// mean that the tool did not start.
fn run_function(Reproducer { replay, evidence }: &Reproducer) -> String {
    let statuses: IndexSet<String> = evidence
        .runs
        .iter()
        .map(|run| shell_status(run).to_string())
        .collect();
    let expected = Vec::from_iter(statuses).join(" | ");
    let folder = text_of(&Path::new(".").join(replay.working_folder()));
    let reduced = input_name(replay);
    let input = quote(&replay.input_name);
    format!(
        r#"# usage: run FOLDER FUNCTION [VARIABLE=VALUE...]
run() {{
  out=$work/$1
  shift
  rm -rf "$out" && mkdir -p "$out/{folder}" || exit 2
  [ ! -d "$here/{FILES}" ] || cp -R "$here/{FILES}/." "$out" || exit 2
  (cd "$out/{folder}" && mkdir -p -- "$(dirname -- {input})" && cp -- "$here/{reduced}" {input}) || exit 2
  (cd "$out/{folder}" && "$@" >"$out/stdout" 2>"$work/errors" </dev/null)
  status=$?
  cat "$work/errors" >&2
  echo $status >"$out/status"
  case $status in {expected}) ;; 126 | 127 | 255) cannot "the tool does not start (status $status)" ;; esac
}}

"#
    )
}

fn failure_test(target: &str, evidence: &Evidence) -> String {
    let expected = shell_status(&evidence.runs[0]);
    // One bad pointer can raise several signals, so any will do.
    let mut condition = if expected > SIGNAL_BASE {
        format!("[ $status -gt {SIGNAL_BASE} ]")
    } else {
        format!("[ $status = {expected} ]")
    };
    if let Some(failure) = &evidence.failure
        && let FailureMode::Diagnostic(diagnostic) = &failure.mode
    {
        let text = quote(&diagnostic.text.start);
        condition += &format!(r#" && cat "$work/errors" "$out/stdout" | grep -q -F -e {text}"#);
    }
    format!(
        r#"run {target} target_0
echo "status $status"
{condition} && exit 1
"#
    )
}

fn difference_test([first, second]: [&str; 2], evidence: &Evidence) -> String {
    let expected = shell_status(&evidence.runs[0]);
    // A build that rejects the input would differ too, and that is not the problem.
    let status_check = if evidence
        .runs
        .iter()
        .all(|run| shell_status(run) == expected)
    {
        format!("[ $status = {expected} ] || cannot \"the tool ends with status $status\"\n")
    } else {
        String::new()
    };
    format!(
        r#"run {first} target_0
{status_check}run {second} target_1
{status_check}cd "$work" && diff -r -u {first} {second} || exit 1
"#
    )
}

/// Runs the tool again with several allocator settings. The variable `AGAIN` means nothing to the
/// tool, and gives a plain repeat.
fn instability_test() -> String {
    let heap_changes: Vec<String> = HEAP_VARIABLES
        .iter()
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    let heap_changes = heap_changes.join(" ");
    format!(
        r#"run first target_0
# QEMU gives a guest the same addresses each time, and a clock may count in seconds.
for change in AGAIN=1 {heap_changes} MALLOC_PERTURB_=90 AGAIN=2 AGAIN=3; do
  run again target_0 "$change"
  (cd "$work" && diff -r -u first again) || exit 1
  sleep 1
done
"#
    )
}

/// What `$?` would be after `run`; -1 if it reached its time limit.
fn shell_status(run: &Observation) -> i32 {
    match run.exit {
        Some(Exit::Code(code)) => code,
        Some(Exit::Signal(signal)) => SIGNAL_BASE + signal,
        None => -1,
    }
}
