//! Lists the commands that yosys's macro commands, such as `synth` or `opt`, run on this design. It
//! reads them from the log of a run under `echo on`, so a loop is unrolled as it really went.

use anyhow::Result;

use super::{Expansion, checked};
use crate::engine::investigate::pipeline::{Pass, yosys};
use crate::engine::investigate::replay::Replay;
use crate::engine::investigate::replayer::Replayer;

/// A command that does no harm, and marks where the log of each of the script's own starts.
const MARKER: &str = "log samebits-next";

pub fn expand(replayer: &Replayer<'_>, step: &Replay) -> Result<Expansion> {
    let written = &step.pipeline.passes;
    if !written.iter().any(|pass| yosys::is_macro(&pass.name)) {
        return Ok(Expansion::NotNeeded);
    }
    let mut marked = Vec::new();
    for pass in written {
        marked.extend([yosys::pass("echo on"), yosys::pass(MARKER), pass.clone()]);
    }
    // This one keeps the printing of the design out of the last section.
    marked.push(yosys::pass(MARKER));
    let echoing = step
        .clone()
        .with_passes(&marked)
        .without_args(yosys::verbosity());
    let log = replayer.output(&echoing)?;
    let log = String::from_utf8_lossy(log.as_deref().unwrap_or_default()).into_owned();
    let calls = calls_in(&log);
    let mut sections = calls.split(|call| call.command == MARKER).skip(1);

    let mut passes = Vec::new();
    for pass in written {
        // There is no section for a command that comes after a failure.
        let members = sections.next().map(leaves).unwrap_or_default();
        if members.is_empty() || !yosys::is_macro(&pass.name) {
            passes.push(pass.clone());
            continue;
        }
        passes.extend(members.into_iter().map(|command| Pass {
            within: Some(pass.name.clone()),
            ..yosys::pass(command)
        }));
    }
    checked(replayer, step, step.clone().with_passes(&passes))
}

struct Call<'l> {
    command: &'l str,
    /// How many numbers its heading has, such as 2 for `3.1. Executing…`. Some commands print none.
    depth: Option<usize>,
}

fn calls_in(log: &str) -> Vec<Call<'_>> {
    let mut calls: Vec<Call<'_>> = Vec::new();
    for line in log.lines() {
        // The prompt shows the selection, as in `yosys [top]*> `.
        if let Some(prompt) = pattern!(r"^yosys( \[.*?\])?\*?> ").find(line) {
            let command = line[prompt.end()..].trim_end();
            calls.push(Call {
                command,
                depth: None,
            });
        } else if let Some(heading) = pattern!(r"^(\d+\.)+ ").find(line)
            && let Some(call) = calls.last_mut()
        {
            call.depth
                .get_or_insert(heading.as_str().matches('.').count());
        }
    }
    calls.retain(|call| call.command != "echo on");
    calls
}

/// The commands that the macros among `calls` run, without those that such a command calls in turn.
fn leaves<'l>(calls: &[Call<'l>]) -> Vec<&'l str> {
    let mut leaves = Vec::new();
    let mut depth_of_leaf = None;
    for (index, call) in calls.iter().enumerate() {
        // A command without a heading is taken to be as deep as the next that has one.
        let depth = calls[index..].iter().find_map(|call| call.depth);
        if depth_of_leaf.is_some() && depth > depth_of_leaf {
            continue;
        }
        if yosys::is_macro(&yosys::pass(call.command).name) {
            depth_of_leaf = None;
        } else {
            depth_of_leaf = call.depth;
            leaves.push(call.command);
        }
    }
    leaves
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn macros_are_opened_and_other_commands_are_not() {
        let log = "yosys> synth -top a
2. Executing SYNTH pass.
yosys> opt -fast
2.1. Executing OPT pass.
yosys> opt_expr
2.1.1. Executing OPT_EXPR pass.
2.1.2. Finished fast OPT passes.
yosys> techmap -map x.v
2.2. Executing TECHMAP pass.
yosys [x]> select a
yosys [x]*> proc
2.2.1. Executing PROC pass.
yosys [x]> proc_clean
2.2.1.1. Executing PROC_CLEAN pass.
yosys> clean
yosys> stat
2.3. Printing statistics.
yosys> echo on
";
        let expected = ["opt_expr", "techmap -map x.v", "clean", "stat"];
        assert_eq!(leaves(&calls_in(log)), expected);
    }
}
