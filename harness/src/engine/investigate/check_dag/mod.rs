//! Makes a patch that turns CHECK lines into CHECK-DAG, and proves it with the real FileCheck.
//!
//! `samebits why` offers it for a test that fails only because some targets print an equivalent
//! program in another order.

mod search;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::runner::Runner;
use super::symptom::Side;
use crate::analysis::diagnose::source_error::failed_check;
use crate::base::progress;
use crate::base::system::files::{read, text_of, write_script, write_unsynced};
use crate::base::system::temporary::Temporary;
use crate::base::text::quote;
use crate::model::failure::{Failure, FailureMode};
use crate::model::finding::Finding;
use crate::model::kind::Kind;
use crate::model::record::{Blobs, CaseRecord, TestResult};
use search::{FailedDirective, Verdict};

/// The failed CHECK among a case's `findings`, if it is a matter of order alone. An error says why
/// that order has to stay pinned.
pub fn candidate(findings: &[Finding]) -> Result<Option<&Finding>> {
    let check = findings
        .iter()
        .find(|finding| finding.kind() == Kind::Check && !finding.excerpts().is_empty());
    let real_difference = findings
        .iter()
        .find(|finding| finding.is_difference() && !finding.kind().is_equivalent());
    if check.is_some()
        && let Some(difference) = real_difference
    {
        bail!(
            "the programs are not equivalent ({}), and CHECK-DAG would hide that",
            difference.kind()
        );
    }
    Ok(check)
}

/// A unified diff with which the whole test has passed on every target. `None` if the case's
/// `findings` have no candidate.
pub fn patch(
    runner: &Runner<'_>,
    case: &CaseRecord,
    findings: &[Finding],
) -> Result<Option<String>> {
    let Some(check) = candidate(findings)? else {
        return Ok(None);
    };
    let location = check.location().context("FileCheck named no line")?;
    let path = runner.config.root.join(&location.file);
    let original = String::from_utf8(read(&path)?).context("the test is not UTF-8")?;
    progress::report(progress::Why::CheckingPatch {
        file: &location.file,
        line: location.line,
    });
    let folder = Temporary::new()?;
    let test = PatchedTest {
        runner,
        targets: targets_to_test(runner, case, check),
        copy: folder.path().join("checks"),
        wrapper: folder.path().join("with-copy"),
    };
    test.write_wrapper(&path)?;
    let first_failure = check.failure().and_then(failed_directive);
    let relaxed = search::relax(&original, first_failure, |checks| test.run(checks))?;
    Ok(Some(unified_diff(&location.file, &original, &relaxed)))
}

/// The targets on which the test passed or failed. Those with the failed `check` come first, as
/// they are the likeliest to reject a patch.
fn targets_to_test(runner: &Runner<'_>, case: &CaseRecord, check: &Finding) -> Vec<usize> {
    let has_run = |target: &usize| {
        let outcome = case.outcomes.get(runner.target_name(*target));
        outcome.is_some_and(|outcome| matches!(outcome.result, TestResult::Pass | TestResult::Fail))
    };
    let mut targets: Vec<usize> = (0..runner.targets.len()).filter(has_run).collect();
    targets.sort_by_key(|target| !check.targets.contains(runner.target_name(*target)));
    targets
}

fn failed_directive(failure: &Failure) -> Option<FailedDirective> {
    let FailureMode::FailedCheck { prefix, .. } = &failure.mode else {
        return None;
    };
    Some(FailedDirective {
        // The search counts lines from 0.
        line: (failure.location.as_ref()?.line as usize).checked_sub(1)?,
        prefix: prefix.clone(),
    })
}

/// Runs the test with other CHECK lines, and leaves its file as it is. Only FileCheck is given the
/// changed copy.
struct PatchedTest<'a> {
    runner: &'a Runner<'a>,
    /// Indices into the runner's targets, in the order in which they are tried.
    targets: Vec<usize>,
    copy: PathBuf,
    /// A script that runs its arguments, with `copy` in place of the original file.
    wrapper: PathBuf,
}

impl PatchedTest<'_> {
    fn write_wrapper(&self, original: &Path) -> Result<()> {
        let original = quote(&text_of(original)).into_owned();
        let copy = quote(&text_of(&self.copy)).into_owned();
        let script = format!(
            r#"for word; do shift; [ "$word" -ef {original} ] && word={copy}; set -- "$@" "$word"; done
exec "$@""#
        );
        write_script(&self.wrapper, &script)
    }

    /// Stops at the first target on which the test fails with `checks`.
    fn run(&self, checks: &str) -> Result<Verdict> {
        write_unsynced(&self.copy, checks.as_bytes())?;
        for &target in &self.targets {
            let mut script = self
                .runner
                .case_script(target)
                .context("the test does not run")?;
            for line in &mut script.lines {
                line.command = self.wrap_filecheck(&line.command);
            }
            let outcome = self.runner.run_script(&script, Side::ordinary(target))?;
            if outcome.result != TestResult::Pass {
                let stderr = match outcome.observation {
                    Some(run) => self.runner.store.text(run.stderr)?,
                    None => String::new(),
                };
                let failure = failed_check(&stderr);
                return Ok(Verdict::Fails(failure.as_ref().and_then(failed_directive)));
            }
        }
        Ok(Verdict::Passes)
    }

    fn wrap_filecheck(&self, command: &str) -> String {
        // In a regex's replacement, `$$` is a literal `$`.
        let wrapper = quote(&text_of(&self.wrapper)).replace('$', "$$");
        pattern!(r"(^|[\s|;&({])FileCheck\b")
            .replace_all(command, format!("${{1}}{wrapper} FileCheck"))
            .into_owned()
    }
}

fn unified_diff(file: &str, old: &str, new: &str) -> String {
    // `patch` reads a name that has a space as far as a tab.
    let end = if file.contains(' ') { "\t" } else { "" };
    similar::TextDiff::from_lines(old, new)
        .unified_diff()
        .header(&format!("a/{file}{end}"), &format!("b/{file}{end}"))
        .to_string()
}
