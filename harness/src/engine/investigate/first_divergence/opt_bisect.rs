//! Names the pass at fault in a tool that builds LLVM's pipeline itself, such as clang or `llc`.
//!
//! `-opt-bisect-limit=N` runs only the first N optional passes, counted once for each function or
//! loop. A bisection finds the N at which the symptom starts to show. That pass may only have given
//! a later stage something to get wrong, so it is named only if the IR differs right after it.

use std::fmt;

use anyhow::{Context, Result, ensure};

use super::prefixes::bisect;
use crate::base::progress;
use crate::engine::investigate::capabilities::Family;
use crate::engine::investigate::replay::Replay;
use crate::engine::investigate::replayer::Replayer;
use crate::engine::investigate::symptom::Side;
use crate::model::record::{Blobs, Exit};

const NO_LIMIT: &str = "-opt-bisect-limit=-1";

/// One run of a pass, on one part of the program.
pub struct PassRun {
    pub name: String,
    /// What it ran on, in LLVM's words.
    unit: String,
    number: usize,
    total: usize,
}

impl fmt::Display for PassRun {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            name,
            unit,
            number,
            total,
        } = self;
        write!(
            formatter,
            "`{name}` on {unit} (pass {number} of {total}, as -opt-bisect-limit counts)"
        )
    }
}

pub fn is_possible(step: &Replay) -> bool {
    matches!(
        step.pipeline.family,
        Family::Clang | Family::Llc | Family::LlvmOpt
    )
}

/// An error says why no pass can be named.
pub fn find_pass(replayer: &Replayer<'_>, step: &Replay) -> Result<PassRun> {
    let log = log_of(replayer, step, &[NO_LIMIT], replayer.symptom.first_side())?;
    let mut runs = pass_runs(&log.text).context(
        "the step compiles more than once, and LLVM counts its passes anew each time; give it \
         one input",
    )?;
    ensure!(!runs.is_empty(), "LLVM runs no optional pass in this step");
    progress::report(progress::Why::Tracing {
        passes: runs.len(),
        tool: &step.tool,
        sides: &replayer.side_labels(),
    });
    let found = bisect(runs.len(), |number| {
        let mut limited = with_options(step, &[&limit(number)]);
        // The list of passes is no part of the symptom.
        limited.merges_stderr = false;
        replayer.observe(&limited)
    })?;
    let (number, _) = found.context("it does not show under -opt-bisect-limit")?;
    ensure!(
        number > 0,
        "it shows with every optional pass turned off, so it starts in reading the input, in a \
         pass that always runs, or in writing the output"
    );
    let run = runs.swap_remove(number - 1);
    ensure!(
        starts_in(replayer, step, &run)?,
        "it needs {run}, but was not seen to start there. It may start in a stage that cannot be \
         turned off"
    );
    Ok(run)
}

/// Whether the tool fails during `run`, or the IR is the same before it and differs after it.
fn starts_in(replayer: &Replayer<'_>, step: &Replay, run: &PassRun) -> Result<bool> {
    let limit = limit(run.number);
    let filter = function_in(&run.unit).map(|name| format!("-filter-print-funcs={name}"));
    let mut options = vec![limit.as_str(), "-print-after-all"];
    // A pass on a function may change a global. The module is too much to print for every function.
    if let Some(filter) = &filter {
        options.extend([filter.as_str(), "-print-module-scope"]);
    }
    let ours = log_of(replayer, step, &options, replayer.symptom.first_side())?;
    let has_failed = ours.has_failed;
    let Some(ours) = Dumps::around(&ours.text, run.number) else {
        return Ok(false);
    };
    // A crash of clang also shows as an instability, since its report names random files.
    if has_failed && ours.after.is_none() && ours.is_last {
        return Ok(true);
    }
    for side in replayer.symptom.second_sides() {
        let theirs = log_of(replayer, step, &options, side)?;
        if let Some(theirs) = Dumps::around(&theirs.text, run.number)
            && theirs.before == ours.before
            && theirs.after != ours.after
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// What a log under `-print-after-all` has about one run of a pass.
#[derive(Debug, PartialEq)]
struct Dumps<'l> {
    /// All that was printed before it began.
    before: &'l str,
    /// The IR that it left. `None` if it did not end.
    after: Option<&'l str>,
    /// No other optional pass was run or skipped after it.
    is_last: bool,
}

impl<'l> Dumps<'l> {
    fn around(log: &'l str, number: usize) -> Option<Self> {
        let (before, rest) = log.split_once(&format!("BISECT: running pass ({number}) "))?;
        let mut sections = rest.split("BISECT: ");
        Some(Self {
            before,
            after: sections.next()?.split("*** IR Dump After ").nth(1),
            is_last: sections.next().is_none(),
        })
    }
}

struct Log {
    /// Both streams, because the record keeps only a part of a long standard error.
    text: String,
    has_failed: bool,
}

fn log_of(replayer: &Replayer<'_>, step: &Replay, options: &[&str], side: Side) -> Result<Log> {
    let mut logging = with_options(step, options);
    logging.merges_stderr = true;
    let run = replayer.runner.run(&logging, side)?;
    let run = run.context("the tool did not finish when it was asked to print its passes")?;
    let log = replayer.runner.store.get(run.stdout)?;
    // Metadata that has no number is printed by its address.
    let log = String::from_utf8_lossy(&log);
    Ok(Log {
        text: pattern!("<0x[0-9a-f]+>")
            .replace_all(&log, "<>")
            .into_owned(),
        has_failed: run.exit != Some(Exit::SUCCESS),
    })
}

fn limit(number: usize) -> String {
    format!("-opt-bisect-limit={number}")
}

fn with_options(step: &Replay, options: &[&str]) -> Replay {
    let mut words = Vec::new();
    for option in options {
        if step.pipeline.family == Family::Clang {
            words.push("-mllvm".to_owned());
        }
        words.push((*option).to_owned());
    }
    let mut step = step.clone();
    let args = &mut step.pipeline.other_args;
    // Not at the start, where `-cc1` has to be.
    let end = args
        .iter()
        .position(|arg| arg == "--")
        .unwrap_or(args.len());
    args.splice(end..end, words);
    step
}

/// `None` unless they are numbered from 1 to the last.
fn pass_runs(log: &str) -> Option<Vec<PassRun>> {
    let line = pattern!(r"BISECT: running pass \((\d+)\) (.+?) on (.*)");
    let total = line.find_iter(log).count();
    let mut runs = Vec::new();
    for parts in line.captures_iter(log) {
        let number = runs.len() + 1;
        if parts[1] != number.to_string() {
            return None;
        }
        runs.push(PassRun {
            name: parts[2].to_owned(),
            unit: parts[3].to_owned(),
            number,
            total,
        });
    }
    Some(runs)
}

/// The function that `unit` is or is in, or the first of a cycle of functions.
fn function_in(unit: &str) -> Option<&str> {
    let form = pattern!(r"^(?:(?:function )?\(([^,()]+).*\)|.* in function (.+)|([^\s\[]+))$");
    let parts = form.captures(unit)?;
    Some(parts.iter().skip(1).flatten().next()?.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOG: &str = "BISECT: running pass (1) SROAPass on f
; *** IR Dump After SROAPass on f ***
one
; *** IR Dump After AlwaysInlinerPass on [module] ***
two
BISECT: running pass (2) Expand memcmp() to load/stores on function (f)
";

    #[test]
    fn the_passes_of_one_compilation_are_listed() {
        assert_eq!(
            pass_runs(LOG).unwrap()[1].to_string(),
            "`Expand memcmp() to load/stores` on function (f) (pass 2 of 2, as -opt-bisect-limit counts)"
        );
        assert!(pass_runs(&LOG.repeat(2)).is_none());
    }

    #[test]
    fn a_pass_has_only_its_own_dump_and_none_if_it_did_not_end() {
        let first = Dumps::around(LOG, 1).unwrap();
        assert_eq!(first.after, Some("SROAPass on f ***\none\n; "));
        assert!(first.before.is_empty() && !first.is_last);
        let second = Dumps::around(LOG, 2).unwrap();
        assert!(second.after.is_none() && second.is_last);
        assert_eq!(Dumps::around(LOG, 3), None);
    }

    #[test]
    fn the_function_is_read_from_each_kind_of_unit() {
        for (unit, expected) in [
            ("f", Some("f")),
            ("(f, g)", Some("f")),
            ("function (f)", Some("f")),
            ("loop %3 in function f", Some("f")),
            ("[module]", None),
            ("module (a.c)", None),
        ] {
            assert_eq!(function_in(unit), expected, "{unit}");
        }
    }
}
