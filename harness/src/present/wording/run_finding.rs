//! Puts a finding about the whole run into words, as the `Problem` that reports show and histories
//! keep.
//!
//! A *pipeline* is a command of the configuration that runs over each of a set of input files, the
//! corpus, and may be tried with each of the compiler's passes. *Products* are the programs and
//! libraries that a target's build makes.

use super::unseen;
use crate::base::text::{count, list};
use crate::model::problem::Problem;
use crate::model::run_finding::{
    FoundElsewhere, NothingToCompare, RunDetail, RunFinding, SkipReason, VersionInUse,
};

const PASSES_ON_A_LINE: usize = 4;
const MOST_PRODUCTS: usize = 10;
/// Fewer, where they are only an aside to a missing dependency.
const MOST_PRODUCTS_IN_ASIDE: usize = 5;

impl From<&RunFinding> for Problem {
    fn from(finding: &RunFinding) -> Self {
        let mut problem = Self {
            severity: finding.severity,
            targets: finding.targets.clone(),
            output: finding.output.clone(),
            fix: fix(&finding.detail).map(str::to_owned),
            instead: finding.instead.clone(),
            cases: finding.cases.clone(),
            location: finding.location.clone(),
            logs: finding.logs.clone(),
            blocks_target: finding.blocks_target,
            ..Self::error(finding.kind(), finding.name(), message(finding))
        };
        if let RunDetail::Recorded(statement) = &finding.detail {
            problem.sought = statement.sought;
            problem.searched.clone_from(&statement.searched);
            problem.log_line = statement.log_line;
        }
        if let Some(elsewhere) = &finding.found_elsewhere {
            problem.message += &found_elsewhere(elsewhere);
        }
        problem
    }
}

fn message(finding: &RunFinding) -> String {
    match &finding.detail {
        RunDetail::Recorded(statement) => statement.message.clone(),
        RunDetail::NotFound {
            dependency,
            targets,
            ..
        } => format!("{dependency} was not found on {}", list(targets)),
        RunDetail::BuiltOnlyElsewhere { products } => format!(
            "only other targets build {}",
            list(products.iter().take(MOST_PRODUCTS))
        ),
        RunDetail::VersionsDiffer { package, versions } => {
            let versions: Vec<String> = versions.iter().map(version_in_use).collect();
            format!(
                "the targets have different versions of {package}: {}",
                versions.join("; ")
            )
        }
        RunDetail::Skipped(reason) => skipped(reason, finding),
        RunDetail::SuiteDidNotRun { suite } => {
            format!("nothing in the suite `{suite}` ran: every test is unsupported")
        }
        RunDetail::NothingTested => "no case ran a tool under test".to_owned(),
        RunDetail::HostProgramStarted { program, tools } => format!(
            "{} started the host's `{program}`, which is the same program on every target",
            list(tools.iter().map(|tool| format!("`{tool}`")))
        ),
        RunDetail::NotObserved(gaps) => unseen::message(gaps),
        RunDetail::StderrVaries => format!(
            "the standard error of {} varies from run to run, so the lines that vary are not compared",
            count(finding.output.len(), "case")
        ),
        RunDetail::NothingCompared(NothingToCompare::NoOutput) => format!(
            "{} printed nothing and wrote no file, and so compared nothing",
            count(finding.output.len(), "case")
        ),
        RunDetail::NothingCompared(NothingToCompare::NoTool) => format!(
            "{} ran no tool under test, and so compared nothing",
            count(finding.output.len(), "test")
        ),
        RunDetail::KnownFindingGone { case, kind } => {
            format!("the known `{kind}` finding in {case} has gone away")
        }
        RunDetail::KnownCaseGone { case } => {
            format!("`known:` lists {case}, and there is no such case")
        }
        RunDetail::PassesNotExercised {
            pipeline,
            rejecting,
            inert,
        } => format!(
            "nothing exercised {} of the passes in `{pipeline}`{}{}",
            rejecting.len() + inert.len(),
            pass_list("Every input is rejected by", rejecting),
            pass_list("No input is changed by", inert)
        ),
        RunDetail::InputsRejected { pipeline } => format!(
            "`{pipeline}` rejects {} even without a pass",
            count(finding.cases.len(), "input")
        ),
        RunDetail::PartialRun => {
            "a filter, --target or --shard left part of the configuration untested".to_owned()
        }
    }
}

fn fix(detail: &RunDetail) -> Option<&str> {
    Some(match detail {
        RunDetail::Recorded(statement) => statement.fix.as_ref()?,
        RunDetail::NotFound { fix, .. } => fix.as_ref()?,
        RunDetail::VersionsDiffer { .. } => {
            "if that is not meant, pin one version under `packages:`, as name=version"
        }
        RunDetail::Skipped(SkipReason::FeatureUndefined(_)) => {
            "correct the REQUIRES line, or add the feature to the suite's or a target's `features:`"
        }
        RunDetail::Skipped(SkipReason::NotShellTests) => "list them under the suite's `exclude:`",
        RunDetail::NothingTested => {
            "check the tests' REQUIRES and UNSUPPORTED lines, \
             that they call the names under `tools:`, and that some input is accepted"
        }
        RunDetail::KnownFindingGone { .. } | RunDetail::KnownCaseGone { .. } => {
            "remove its entry from `known:`"
        }
        RunDetail::PassesNotExercised { .. } => {
            "add inputs for them to the corpus, take your tests' with `options-from:`, or leave them out with \"!NAME\" under `passes:`"
        }
        RunDetail::InputsRejected { .. } => {
            "correct them or the command, or take them out of the corpus"
        }
        RunDetail::NothingCompared(NothingToCompare::NoOutput) => {
            "have the tool print or write its result, and check that `ignore:` does not match that"
        }
        RunDetail::NotObserved(gaps) => unseen::fix(gaps.first()?),
        RunDetail::StderrVaries => "add a `mask:` for what varies, or `stderr: ignore`",
        RunDetail::PartialRun => "run the rest, and join the pieces with `samebits merge`",
        RunDetail::BuiltOnlyElsewhere { .. }
        | RunDetail::Skipped(_)
        | RunDetail::SuiteDidNotRun { .. }
        | RunDetail::HostProgramStarted { .. }
        | RunDetail::NothingCompared(NothingToCompare::NoTool) => return None,
    })
}

fn skipped(reason: &SkipReason, finding: &RunFinding) -> String {
    let tests = count(finding.cases.len(), "test");
    match reason {
        SkipReason::FeatureUndefined(feature) => {
            format!("no target in this run defines the feature `{feature}`, so {tests} did not run")
        }
        SkipReason::FeatureOnlyElsewhere(feature) => format!(
            "the feature `{feature}` is missing on {}, so {tests} ran only on other targets",
            list(&finding.targets)
        ),
        SkipReason::Absent => format!(
            "{} ran only on other targets: here the tool lacks the pass, or the suite the test",
            count(finding.cases.len(), "case")
        ),
        SkipReason::NotShellTests => {
            format!("{tests} did not run: samebits runs lit's shell tests only")
        }
        SkipReason::MeantForOtherTargets => {
            format!("by their own directives, {tests} ran only on other targets")
        }
        SkipReason::MeantForNoTarget => {
            format!("by their own directives, {tests} ran on no target")
        }
    }
}

fn version_in_use(in_use: &VersionInUse) -> String {
    format!("{} on {}", in_use.version, list(&in_use.targets))
}

fn pass_list(heading: &str, passes: &[String]) -> String {
    if passes.is_empty() {
        return String::new();
    }
    let lines: Vec<String> = passes.chunks(PASSES_ON_A_LINE).map(list).collect();
    format!("\n{heading}:\n  {}", lines.join(",\n  "))
}

fn found_elsewhere(elsewhere: &FoundElsewhere) -> String {
    let targets = list(&elsewhere.targets);
    if elsewhere.products.is_empty() {
        format!("\nIt was found on {targets}.")
    } else {
        let products = list(elsewhere.products.iter().take(MOST_PRODUCTS_IN_ASIDE));
        format!("\nIt was found on {targets}, and only there is {products} built.")
    }
}
