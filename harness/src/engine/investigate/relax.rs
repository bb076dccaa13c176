//! Finds the fewest CHECK lines that, as CHECK-DAG, let a test pass on every target.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::lab::{Lab, Side};
use crate::analysis::diagnose::source_error::failed_check;
use crate::base::progress;
use crate::base::system::files::{read, text_of, write_script, write_unsynced};
use crate::base::system::temporary::Temporary;
use crate::base::text::quote;
use crate::engine::execute::Trial;
use crate::model::failure::{self, FailureMode};
use crate::model::finding::Finding;
use crate::model::kind::Kind;
use crate::model::record::{Blobs, TestResult};

/// Above this many lines, only the whole run of directives is tried.
const LONGEST_SEARCHED: usize = 10;

/// The failed CHECK, if it is a matter of order alone. An error says why that order must not be let go.
pub fn candidate(findings: &[Finding]) -> Result<Option<&Finding>> {
    let check = findings
        .iter()
        .find(|finding| finding.kind() == Kind::Check && !finding.excerpts().is_empty());
    match findings
        .iter()
        .find(|finding| finding.is_difference() && !finding.kind().is_equivalent())
    {
        Some(grave) if check.is_some() => {
            bail!(
                "the programs are not equivalent ({}), and CHECK-DAG would hide that",
                grave.kind()
            )
        }
        _ => Ok(check),
    }
}

/// A unified diff. The whole test is run with it, through the real FileCheck.
pub fn patch(lab: &Lab<'_, '_>, check: &Finding, mut targets: Vec<usize>) -> Result<String> {
    let place = check.location().context("FileCheck named no line")?;
    let path = lab.config.root.join(&place.file);
    let text = String::from_utf8(read(&path)?).context("the test is not UTF-8")?;
    progress::report(progress::Why::CheckingPatch {
        file: &place.file,
        line: place.line,
    });
    targets.sort_by_key(|target| !check.targets.contains(&lab.targets[*target].target.name));
    let folder = Temporary::new()?;
    let trial = Trials {
        lab,
        targets,
        copy: folder.path().join("checks"),
        wrapper: folder.path().join("with-copy"),
    };
    write_wrapper(&trial.wrapper, &path, &trial.copy)?;

    let mut lines: Vec<String> = text.split_inclusive('\n').map(str::to_owned).collect();
    let (mut failure, mut mended) = (check.failure().and_then(Failure::of), Vec::new());
    // FileCheck stops at a test's first failure, so each mended run of directives may uncover another.
    'failures: while let Some(Failure { index, prefix }) = failure.take() {
        let prefix = regex::escape(&prefix);
        let any = regex::Regex::new(&format!(r"(^|[^\w-]){prefix}(-[\w-]+)?(\{{LITERAL\}})?:"))?;
        let plain = regex::Regex::new(&format!(
            r"(^|[^\w-])({prefix})(-NEXT|-DAG)?(\{{LITERAL\}})?:"
        ))?;
        // Labels, NOT and the like are fences.
        let directives: Vec<usize> = (0..lines.len())
            .filter(|at| any.is_match(&lines[*at]))
            .collect();
        let run = directives
            .split(|at| !plain.is_match(&lines[*at]))
            .find(|run| run.contains(&index));
        let run = run.context("the failed line cannot become CHECK-DAG")?;
        for window in windows(run.len(), run.partition_point(|at| *at < index)) {
            let mut relaxed = lines.clone();
            run[window.clone()].iter().for_each(|at| {
                relaxed[*at] = plain.replace(&lines[*at], "$1$2-DAG$4:").into_owned()
            });
            let is_further = |next: &Failure| {
                !mended.contains(&next.index)
                    && !(run[0]..=run[(window.end + 1).min(run.len() - 1)]).contains(&next.index)
            };
            match trial.run(&relaxed.concat())? {
                Ok(()) => return Ok(diff(&place.file, &text, &relaxed.concat())),
                Err(Some(next)) if is_further(&next) => {
                    mended.push(index);
                    (lines, failure) = (relaxed, Some(next));
                    continue 'failures;
                }
                Err(_) => {}
            }
        }
    }
    bail!("no choice of CHECK-DAG lines passes on every target")
}

fn diff(file: &str, old: &str, new: &str) -> String {
    // `patch` reads a name with a space as far as a tab.
    let [before, after] = ["a", "b"].map(|side| {
        format!(
            "{side}/{file}{}",
            if file.contains(' ') { "\t" } else { "" }
        )
    });
    similar::TextDiff::from_lines(old, new)
        .unified_diff()
        .header(&before, &after)
        .to_string()
}

/// A directive that did not hold.
struct Failure {
    /// Its line, from 0.
    index: usize,
    prefix: String,
}

impl Failure {
    fn of(check: &failure::Failure) -> Option<Self> {
        let FailureMode::FailedCheck { prefix, .. } = &check.mode else {
            return None;
        };
        let prefix = prefix.clone();
        Some(Self {
            index: (check.location.as_ref()?.line as usize).checked_sub(1)?,
            prefix,
        })
    }
}

struct Trials<'t, 'a, 'e> {
    lab: &'t Lab<'a, 'e>,
    targets: Vec<usize>,
    copy: PathBuf,
    wrapper: PathBuf,
}

impl Trials<'_, '_, '_> {
    /// Runs the test with `checks` for its directives, until a target fails.
    fn run(&self, checks: &str) -> Result<Result<(), Option<Failure>>> {
        write_unsynced(&self.copy, checks.as_bytes())?;
        let wrapped = format!(
            "${{1}}{} FileCheck",
            quote(&text_of(&self.wrapper)).replace('$', "$$")
        );
        for &target in &self.targets {
            let mut script = self
                .lab
                .executor
                .script_of(self.lab.case, target)
                .context("the test does not run")?;
            for line in &mut script.lines {
                line.command = pattern!(r"(^|[\s|;&({])FileCheck\b")
                    .replace_all(&line.command, &wrapped)
                    .into_owned();
            }
            let outcome = self.lab.run_script(
                &script,
                Side {
                    target,
                    trial: Trial::First,
                },
            )?;
            if outcome.result != TestResult::Pass {
                let errors = outcome.observation.map_or(Ok(String::new()), |observed| {
                    self.lab.store.text(observed.stderr)
                })?;
                return Ok(Err(failed_check(&errors).as_ref().and_then(Failure::of)));
            }
        }
        Ok(Ok(()))
    }
}

/// The shortest first; each holds the line `failed` or ends just before it.
fn windows(length: usize, failed: usize) -> Vec<Range<usize>> {
    let of_size = |size: usize| {
        let starts = (failed.saturating_sub(size)..=failed).rev();
        starts
            .map(move |start| start..start + size)
            .filter(move |window| window.end <= length)
    };
    (1..=LONGEST_SEARCHED)
        .flat_map(of_size)
        .chain((length > LONGEST_SEARCHED).then_some(0..length))
        .collect()
}

/// It runs its arguments with `copy` in place of `original`.
fn write_wrapper(wrapper: &Path, original: &Path, copy: &Path) -> Result<()> {
    let [original, copy] = [original, copy].map(|path| quote(&text_of(path)).into_owned());
    write_script(
        wrapper,
        &format!(
            "for word; do shift; [ \"$word\" -ef {original} ] && word={copy}; set -- \"$@\" \"$word\"; done\nexec \"$@\""
        ),
    )
}
