//! Finds the programs that a tool started (its helpers), and has the shell functions with which
//! `reproduce.sh` makes them start on the tool's own target.
//!
//! Without samebits, the kernel cannot start a foreign helper, and gives a native one the host's
//! libraries. So the script builds a tree of links that looks like the real folders, in which each
//! helper is a script that puts QEMU or the loader before it. A copy of the tool runs from there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::launcher::has_loader;
use crate::engine::investigate::capabilities::Family;
use crate::engine::investigate::replay::Replay;
use crate::engine::prepare::Ready;
use crate::model::record::{Observation, Side, StartedProgram};
use crate::toolchain::launch::{self, Invocation, Starter};

pub const FUNCTIONS: &str = r#"# The tool finds files or programs of its target by its own path. So it runs from $tree, which has links
# to the real files, and for each such program a script that starts it as the tool itself is started.

# usage: copy_in PROGRAM [LOADER]
# Sets $copy. A program that its loader starts finds the loader's path as its own, so the two stay together.
copy_in() {
  [ -x "$1" ] || cannot "there is no $1, which the tool starts"
  real=$(readlink -f "$1") from= to=$tree
  rest=${real#/}
  while :; do
    if [ -L "$to" ] || [ ! -d "$to" ]; then
      rm -f "$to" && mkdir "$to" && ln -s "$from"/* "$to" || exit 2
    fi
    case $rest in */*) ;; *) break ;; esac
    from=$from/${rest%%/*} to=$to/${rest%%/*} rest=${rest#*/}
  done
  copy=$tree$real.copy
  rm -f "$copy" "$copy.loader" && cp "$real" "$copy" || exit 2
  [ $# = 1 ] || cp "$2" "$copy.loader" || exit 2
}

# usage: wrap NAME COMMAND...
# Puts a script that runs COMMAND in the place of the program that was copied last, and on PATH as NAME.
wrap() {
  name=$1 script=${copy%.copy}
  shift
  rm -f "$script" && mkdir -p "$tree.bin" || exit 2
  {
    printf '#!/bin/sh\nexec'
    for word; do printf " '%s'" "$(printf %s "$word" | sed "s/'/'\\\\''/g")"; done
    echo ' "$@"'
  } >"$script" && chmod +x "$script" && ln -sf "$script" "$tree.bin/$name" || exit 2
  # NAME may be a link to the program.
  for link in "${script%/*}/$name" "$tool_folder/$name"; do
    [ ! -L "$link" ] || ln -sfn "$script" "$link" || exit 2
  done
}

"#;

#[derive(Default)]
pub struct Helpers {
    /// How to start each one that is a program of the target, or another tool under test.
    pub of_target: Vec<Invocation>,
    /// The paths of the host's programs, apart from its shell and coreutils.
    pub of_host: BTreeSet<String>,
    /// The tool has to run from the tree of links.
    pub needs_tree: bool,
}

impl Helpers {
    /// `run` is one of `replay`, on the target `ready`. A helper in the case's folder is left out, as
    /// it is among the report's files.
    pub fn started_in(run: &Observation, replay: &Replay, ready: &Ready<'_>) -> Result<Self> {
        let mut helpers = Self::default();
        for step in &run.steps {
            // A tool under test that is started by its name is a step of its own.
            if step.tool != replay.tool {
                helpers
                    .of_target
                    .extend(ready.tools.get(&step.tool).cloned());
            }
            for program in step.activity.iter().flat_map(|activity| &activity.started) {
                match program.side {
                    Side::Target => helpers.of_target.extend(invocation(program, ready)?),
                    Side::Host if program.path.starts_with('/') => {
                        helpers.of_host.insert(program.path.clone());
                    }
                    Side::Host | Side::HostBasics => {}
                }
            }
        }
        let mut seen = BTreeSet::new();
        let is_new = |it: &Invocation| seen.insert((it.program.clone(), it.name().to_owned()));
        helpers.of_target.retain(is_new);
        // These find their headers or cell libraries by their own path, which a loader hides.
        let needs_own_path = matches!(replay.pipeline.family, Family::Clang | Family::Yosys);
        helpers.needs_tree = !helpers.of_target.is_empty()
            || (needs_own_path && has_loader(&ready.tools[&replay.tool]));
        Ok(helpers)
    }
}

/// `None` for a script, which starts as it is, and for a program that was only in the case's folder.
fn invocation(started: &StartedProgram, ready: &Ready<'_>) -> Result<Option<Invocation>> {
    let Some(path) = unmasked_path(&started.path, ready) else {
        return Ok(None);
    };
    match launch::inspect(&started.name, &path, ready.target) {
        Ok(program) if program.kind.is_some() => {
            let starter = Starter::new(ready.target, &ready.sysroot)?;
            Ok(Some(starter.invocation(&started.name, &program)))
        }
        _ => Ok(None),
    }
}

fn unmasked_path(masked: &str, ready: &Ready<'_>) -> Option<PathBuf> {
    if let Some(below) = masked.strip_prefix("<build>/") {
        return Some(Path::new(ready.places.build.as_ref()?).join(below));
    }
    if !masked.starts_with('/') {
        return None;
    }
    // The record has a file of the sysroot by its path within that.
    let inside = ready.sysroot.inside(masked);
    Some(if inside.exists() {
        inside
    } else {
        masked.into()
    })
}
