//! Finds the fewest CHECK lines that, as CHECK-DAG, let a test pass on every target.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::lab::{Lab, Side};
use crate::execute::Trial;
use crate::finding::{Finding, Kind};
use crate::record::TestResult;
use crate::report::progress::announce;
use crate::system::files::{read, text_of, write_script, write_unsynced};
use crate::text::quote;

/// Above this many lines, only the whole run of directives is tried.
const LONGEST_SEARCHED: usize = 10;

/// The failed CHECK, if it is a matter of order alone. An error says why that order must not be let go.
pub fn candidate(findings: &[Finding]) -> Result<Option<&Finding>> {
    let check = findings.iter().find(|finding| finding.kind == Kind::Check && !finding.excerpts.is_empty());
    match findings.iter().find(|finding| !finding.groups.is_empty() && !finding.kind.is_equivalent()) {
        Some(grave) if check.is_some() => {
            bail!("the programs are not equivalent ({}), and CHECK-DAG would hide that", grave.kind)
        }
        _ => Ok(check),
    }
}

/// A unified diff. The whole test is run with it, through the real FileCheck.
pub fn patch(lab: &Lab<'_, '_>, check: &Finding, mut targets: Vec<usize>) -> Result<String> {
    let place = check.location.as_ref().context("FileCheck named no line")?;
    let path = lab.config.root.join(&place.file);
    let text = String::from_utf8(read(&path)?).context("the test is not UTF-8")?;
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let directive = check.message.split(':').next().unwrap_or("");
    let prefix = regex::escape(pattern!("-(NEXT|SAME|DAG)$").replace(directive, "").as_ref());
    let (any, plain) = (
        format!(r"(^|[^\w-]){prefix}(-[\w-]+)?(\{{LITERAL\}})?:"),
        format!(r"(^|[^\w-])({prefix})(-NEXT|-DAG)?(\{{LITERAL\}})?:"),
    );
    let (any, plain) = (regex::Regex::new(&any)?, regex::Regex::new(&plain)?);

    // Labels, NOT and the like are fences.
    let directives: Vec<usize> = (0..lines.len()).filter(|index| any.is_match(lines[*index])).collect();
    let mut runs = directives.split(|index| !plain.is_match(lines[*index]));
    let failed = (place.line as usize).saturating_sub(1);
    let run = runs.find(|run| run.contains(&failed)).context("the failed line cannot become CHECK-DAG")?;

    announce("Checking", &format!("CHECK-DAG for {}:{} on every target", place.file, place.line));
    targets.sort_by_key(|target| !check.targets.contains(&lab.targets[*target].target.name));
    let folder = tempfile::tempdir()?;
    let (copy, wrapper) = (folder.path().join("checks"), folder.path().join("with-copy"));
    write_wrapper(&wrapper, &path, &copy)?;
    'windows: for window in windows(run.len(), run.partition_point(|index| *index < failed)) {
        let relax = |(index, line): (usize, &&str)| match run[window.clone()].contains(&index) {
            true => plain.replace(line, "$1$2-DAG$4:").into_owned(),
            false => (*line).to_owned(),
        };
        let relaxed: String = lines.iter().enumerate().map(relax).collect();
        write_unsynced(&copy, relaxed.as_bytes())?;
        for &target in &targets {
            let mut script = lab.executor.script_of(lab.case, target).context("the test does not run")?;
            let wrapped = format!("${{1}}{} FileCheck", quote(&text_of(&wrapper)).replace('$', "$$"));
            for line in &mut script.lines {
                line.command = pattern!(r"(^|[\s|;&({])FileCheck\b").replace_all(&line.command, &wrapped).into_owned();
            }
            if lab.run_script(&script, Side { target, trial: Trial::First })?.result != TestResult::Pass {
                continue 'windows;
            }
        }
        let diff = similar::TextDiff::from_lines(&text, &relaxed);
        return Ok(diff.unified_diff().header(&format!("a/{}", place.file), &format!("b/{}", place.file)).to_string());
    }
    bail!("no choice of CHECK-DAG lines passes on every target")
}

/// The shortest first; each holds the line `failed` or ends just before it.
fn windows(length: usize, failed: usize) -> Vec<Range<usize>> {
    let of_size = |size: usize| {
        let starts = (failed.saturating_sub(size)..=failed).rev();
        starts.map(move |start| start..start + size).filter(move |window| window.end <= length)
    };
    (1..=LONGEST_SEARCHED).flat_map(of_size).chain((length > LONGEST_SEARCHED).then_some(0..length)).collect()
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
