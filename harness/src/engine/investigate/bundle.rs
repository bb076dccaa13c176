//! The folder for a bug report: the input, the outputs, the versions, and a script that needs only QEMU.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;

use super::lab::{Evidence, Lab, Side, Symptom};
use super::replay::Replay;
use crate::base::system::files::{create_folder, text_of, write_atomically, write_executable};
use crate::base::text::{printable, quote};
use crate::engine::execute::HEAP_VARIABLES;
use crate::engine::prepare::Ready;
use crate::model::failure::FailureMode;
use crate::model::record::{Blobs, Exit, Run};

pub const SCRIPT: &str = "reproduce.sh";
const FILES: &str = "files";

pub fn input_name(replay: &Replay) -> String {
    let suffix = Path::new(&replay.input_name)
        .extension()
        .filter(|suffix| pattern!(r"^\w+$").is_match(&suffix.to_string_lossy()));
    suffix.map_or("reduced".to_owned(), |suffix| {
        format!("reduced.{}", suffix.display())
    })
}

pub fn write(
    folder: &Path,
    lab: &Lab<'_, '_>,
    run: &Run,
    replay: &Replay,
    evidence: &Evidence,
) -> Result<()> {
    write_atomically(&folder.join(input_name(replay)), &replay.input)?;
    for (name, bytes) in replay.files.iter() {
        create_folder(&folder.join(FILES).join(replay.nesting()))?;
        write_atomically(&folder.join(FILES).join(replay.nesting()).join(name), bytes)?;
    }
    for (index, (side, observed)) in lab.symptom.sides().iter().zip(&evidence.runs).enumerate() {
        let again = if index > 0 && lab.symptom.is_instability() {
            "-again"
        } else {
            ""
        };
        let outputs = folder
            .join("outputs")
            .join(format!("{}{again}", lab.targets[side.target].target.name));
        let written = observed
            .files
            .iter()
            .map(|(name, digest)| (format!("file-{}", name.replace('/', "_")), *digest));
        let streams = [
            ("stdout".to_owned(), observed.stdout),
            ("stderr".to_owned(), observed.stderr),
        ];
        for (name, digest) in streams
            .into_iter()
            .filter(|(_, digest)| !digest.is_of_nothing())
            .chain(written)
        {
            write_atomically(&outputs.join(name), &lab.store.get(digest)?)?;
        }
    }
    write_atomically(&folder.join("versions.txt"), versions(lab, run)?.as_bytes())?;
    write_executable(
        &folder.join(SCRIPT),
        script(lab, replay, evidence)?.as_bytes(),
    )
}

fn targets<'a, 'e>(lab: &Lab<'a, 'e>) -> Vec<&'a Ready<'e>> {
    let mut sides: Vec<usize> = lab.symptom.sides().iter().map(|side| side.target).collect();
    sides.dedup();
    sides.into_iter().map(|index| &lab.targets[index]).collect()
}

fn versions(lab: &Lab<'_, '_>, run: &Run) -> Result<String> {
    let mut text = format!(
        "samebits {}\ncommit {}\n",
        run.samebits,
        run.commit.as_deref().unwrap_or("unknown")
    );
    for record in run.targets.iter().filter(|record| {
        targets(lab)
            .iter()
            .any(|ready| ready.target.name == record.name)
    }) {
        writeln!(text, "\n{}", record.name)?;
        for (what, version) in [
            ("compiler", &record.compiler),
            ("LLVM", &record.llvm),
            ("emulator", &record.qemu),
        ] {
            version
                .iter()
                .try_for_each(|version| writeln!(text, "  {what}: {version}"))?;
        }
        record
            .packages
            .iter()
            .try_for_each(|(name, version)| writeln!(text, "  {name}={version}"))?;
    }
    Ok(text)
}

/// `word` for a shell, with each of `variables` in place of its value.
fn with_variables(word: &str, variables: &[(String, String)]) -> String {
    let Some(((name, value), rest)) = variables.split_first() else {
        return if word.is_empty() {
            String::new()
        } else {
            quote(word).into_owned()
        };
    };
    word.split(value.as_str())
        .map(|part| with_variables(part, rest))
        .collect::<Vec<_>>()
        .join(&format!("\"${name}\""))
}

/// A function that runs the tool on one target, after the settings that another machine has to change.
fn launcher(ready: &Ready<'_>, index: usize, replay: &Replay) -> Result<String> {
    let invocation = &ready.tools[&replay.tool];
    let suffix = ready
        .target
        .name
        .to_uppercase()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let program = invocation
        .program
        .canonicalize()
        .ok()
        .filter(|_| !invocation.is_emulated && invocation.library_path.is_some());
    let variables = [
        (
            "PROGRAM",
            text_of(program.as_ref().unwrap_or(&invocation.program)),
        ),
        ("SYSROOT", ready.places.sysroot.clone()),
    ];
    let variables: Vec<(String, String)> = variables
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| (format!("{name}_{suffix}"), value))
        .collect();
    let mut text = String::new();
    for (name, value) in &variables {
        writeln!(text, "[ -n \"${{{name}:-}}\" ] || {name}={}", quote(value))?;
    }
    writeln!(
        text,
        "[ -x \"${0}\" ] || cannot \"there is no ${0}; set {0}\"",
        variables[0].0
    )?;

    let command = invocation.command_in(&ready.env);
    let set = command
        .get_envs()
        .filter_map(|(name, value)| Some(format!("{}={}", name.display(), value?.display())));
    let emulator = ready
        .target
        .qemu
        .as_ref()
        .and(invocation.executable.file_name())
        .filter(|name| which::which(name).is_ok());
    let start = [emulator.unwrap_or(command.get_program())]
        .into_iter()
        .chain(command.get_args());

    let parts: [Vec<String>; 3] = [
        set.collect(),
        start
            .map(|word| word.to_string_lossy().into_owned())
            .collect(),
        replay.args(Some(&ready.places)),
    ];
    let word = |word: &String| {
        if word.is_empty() {
            "''".to_owned()
        } else {
            with_variables(word, &variables)
        }
    };
    let line = parts
        .map(|words| words.iter().map(word).collect::<Vec<_>>().join(" "))
        .join(" \\\n    ");
    writeln!(
        text,
        "target_{index}() {{ # {}\n  env -i PATH=\"$PATH\" \"$@\" {line}{}\n}}\n",
        ready.target.name,
        replay.redirections()
    )?;
    Ok(text)
}

fn status(exit: Option<Exit>) -> i32 {
    match exit {
        Some(Exit::Code(code)) => code,
        Some(Exit::Signal(signal)) => 128 + signal,
        None => -1,
    }
}

fn script(lab: &Lab<'_, '_>, replay: &Replay, evidence: &Evidence) -> Result<String> {
    let what = evidence.sign(None).map_or(String::new(), |sign| {
        printable(&format!("{}: {}", sign.kind, sign.message))
    });
    let mut text = format!(
        "#!/bin/sh\n# {what}\n# Exit status: 1 if that shows, 0 if it does not, 2 if the tool cannot be run.\n\
         # On another machine, set the variables below to your own builds; versions.txt says what these were.\n\n\
         cannot() {{ echo \"$1\" >&2; exit 2; }}\nhere=$(cd \"$(dirname \"$0\")\" && pwd) && work=$(mktemp -d) || exit 2\n\
         trap 'rm -rf \"$work\"' EXIT\n\n"
    );
    for (index, ready) in targets(lab).into_iter().enumerate() {
        text += &launcher(ready, index, replay)?;
    }
    let expected = evidence
        .runs
        .iter()
        .map(|run| status(run.exit).to_string())
        .collect::<indexmap::IndexSet<_>>()
        .into_iter()
        .collect::<Vec<_>>()
        .join(" | ");
    let nesting = text_of(&Path::new(".").join(replay.nesting()));
    let (input, name) = (input_name(replay), quote(&replay.input_name));
    write!(
        text,
        r#"# usage: run FOLDER FUNCTION [VARIABLE=VALUE...]
run() {{
  out=$work/$1
  shift
  rm -rf "$out" && mkdir -p "$out/{nesting}" || exit 2
  [ ! -d "$here/{FILES}" ] || cp -R "$here/{FILES}/." "$out" || exit 2
  (cd "$out/{nesting}" && mkdir -p -- "$(dirname -- {name})" && cp -- "$here/{input}" {name}) || exit 2
  (cd "$out/{nesting}" && "$@" >"$out/stdout" 2>"$work/errors" </dev/null)
  status=$?
  cat "$work/errors" >&2
  echo $status >"$out/status"
  case $status in {expected}) ;; 126 | 127 | 255) cannot "the tool does not start (status $status)" ;; esac
}}

"#
    )?;
    let name = |side: &Side| &lab.targets[side.target].target.name;
    let heap: Vec<String> = HEAP_VARIABLES
        .iter()
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    text += &match &lab.symptom {
        Symptom::Fails { side, .. } => {
            let expected = status(evidence.runs[0].exit);
            // One bad pointer can raise several signals.
            let test = if expected > 128 {
                "-gt 128".to_owned()
            } else {
                format!("= {expected}")
            };
            let words = match evidence.failure.as_ref().map(|failure| &failure.mode) {
                Some(FailureMode::Diagnostic(diagnostic)) => format!(
                    " && cat \"$work/errors\" \"$out/stdout\" | grep -q -F -e {}",
                    quote(diagnostic.text.trim_end_matches('…'))
                ),
                _ => String::new(),
            };
            format!(
                "run {} target_0\necho \"status $status\"\n[ $status {test} ]{words} && exit 1\n",
                name(side)
            )
        }
        Symptom::Differs { sides: [a, b], .. } if a.target != b.target => {
            let expected = status(evidence.runs[0].exit);
            // A build that turns the input down would differ too.
            let is_shared = evidence.runs.iter().all(|run| status(run.exit) == expected);
            let check = if is_shared {
                format!(
                    "\n[ $status = {expected} ] || cannot \"the tool ends with status $status\""
                )
            } else {
                String::new()
            };
            format!(
                "run {0} target_0{check}\nrun {1} target_1{check}\ncd \"$work\" && diff -r -u {0} {1} || exit 1\n",
                name(a),
                name(b)
            )
        }
        Symptom::Differs { .. } => format!(
            "run first target_0\n# QEMU gives a guest the same addresses each time, and a clock may count in seconds.\n\
             for change in AGAIN=1 {} MALLOC_PERTURB_=90 AGAIN=2 AGAIN=3; do\n  run again target_0 \"$change\"\n  \
             (cd \"$work\" && diff -r -u first again) || exit 1\n  sleep 1\ndone\n",
            heap.join(" ")
        ),
    };
    Ok(text + "echo 'It does not show.'\n")
}
