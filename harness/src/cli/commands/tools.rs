//! The commands that prepare the tools and run no case: `build`, `exec` and `list`.
//!
//! The tools are the programs of the compiler under test. `list` needs them too if they say which
//! passes or lit tests there are. A failed build leaves everything untested, so it is `Undecided`
//! (exit status 2); `list` then fails with an error.

use anyhow::{Context, Result};

use super::Project;
use crate::base::system::streams::write_error_line;
use crate::cli::args::{BuildCommandArgs, ExecArgs, ListArgs};
use crate::cli::status::Status;
use crate::engine::tools;
use crate::model::run_finding::RunFinding;
use crate::present::json;
use crate::present::output::{print_json, print_line};
use crate::present::report::entry;

pub fn build(project: &Project<'_>, args: &BuildCommandArgs) -> Result<Status> {
    let config = project.enter()?;
    let options = args.build.options();
    let build = if args.host_llvm_only {
        tools::build_host_llvm(&config, &options)?
    } else {
        tools::build(&config, &options, args.archive.as_deref())?
    };
    for finding in &build.findings {
        show_finding(finding);
    }
    for tool in &build.tools {
        print_line(&format!(
            "{} {} {}",
            tool.target,
            tool.name,
            tool.program.display()
        ))?;
    }
    if build.findings.iter().any(RunFinding::is_error) {
        Ok(Status::Undecided)
    } else {
        Ok(Status::Success)
    }
}

pub fn exec(project: &Project<'_>, args: &ExecArgs) -> Result<Status> {
    let config = project.enter()?;
    let (tool, tool_args) = args.words.split_first().context("name a tool")?;
    tools::exec(
        config,
        &args.options(),
        &tool.to_string_lossy(),
        tool_args,
        show_finding,
    )?;
    // On success the tool has replaced this process, so `exec` does not return.
    Ok(Status::ToolDidNotStart)
}

pub fn list(project: &Project<'_>, args: &ListArgs) -> Result<Status> {
    let config = project.enter_if(|config| config.discovered_groups().next().is_some())?;
    let cases = tools::list(&config, &args.filters, &args.build.options(), show_finding)?;
    if args.json {
        print_json(&json::commands::list(&cases))?;
    } else {
        for case in &cases {
            print_line(&case.id)?;
        }
    }
    Ok(Status::Success)
}

/// On standard error, as these commands' output is for scripts.
fn show_finding(finding: &RunFinding) {
    write_error_line(&entry::of_problem(&finding.into()));
}
