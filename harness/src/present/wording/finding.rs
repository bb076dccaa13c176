//! A finding (one thing that is wrong with a test case) in words: what it is, its likely cause, and
//! what to do next. Every report format takes these texts from here.

use super::{cause, failure, message};
use crate::base::text::{command_line, list, printable, quote};
use crate::model::excerpt::Excerpt;
use crate::model::finding::{Detail, Deviation, Excuse, Finding, GoldenMismatch, Place};
use crate::model::kind::Kind;
use crate::model::record::{DEFAULT_NAMES, Explanation};
use crate::model::report::CaseReport;

/// Goldens are the expected outputs, which `samebits bless` saves. This stops git from changing
/// their line endings.
const KEEP_GOLDENS_AS_THEY_ARE: &str = "add `*.golden -text` to .gitattributes";

/// The texts that a report shows of `finding`. None of them is escaped.
pub struct FindingText<'a> {
    pub finding: &'a Finding,
    pub message: String,
    /// The tool's command, or the written file, in which the finding showed.
    pub step: Option<String>,
    /// The lines that differ.
    pub excerpts: Vec<Excerpt>,
    pub cause: Option<String>,
    pub fix: Option<String>,
    /// Why the finding is accepted, and so does not fail the run.
    pub reason: Option<String>,
    /// The command that shows it again.
    pub reproduce: Option<String>,
    /// The command that would investigate it.
    pub next: Option<String>,
    /// What `samebits why` traced it to.
    pub explanation: Option<&'a Explanation>,
}

impl<'a> FindingText<'a> {
    pub fn new(case: &CaseReport, finding: &'a Finding) -> Self {
        let mut text = Self::without_case(finding);
        text.fix = fix(case, finding);
        text.reproduce = Some(reproduce(case, finding));
        if is_worth_investigating(finding) {
            text.next = Some(command_line(command("why", case)));
        }
        // What `why` has found takes the place of a guess.
        let Some(explanation) = text.explanation else {
            return text;
        };
        if let Some(source) = explanation
            .source
            .as_ref()
            .filter(|source| source.fix.is_some())
        {
            text.cause = Some(source.cause.clone());
            text.fix.clone_from(&source.fix);
        } else if let Detail::Unstable(instability) = &finding.detail
            && let Some(cause) = super::explanation::likely_cause(explanation, instability.language)
        {
            text.cause = Some(cause);
        }
        text
    }

    /// For `samebits diff`, which has no configuration to advise on.
    pub fn between_files(finding: &'a Finding) -> Self {
        let mut text = Self::without_case(finding);
        // "If so" follows the message, which says that the programs are equivalent if these ops are
        // pure: without side effects.
        if !finding.needs_pure().is_empty() {
            let flags = finding.needs_pure().iter().flat_map(|op| ["--pure", op]);
            text.fix = Some(format!("if so, pass: {}", command_line(flags)));
        }
        text
    }

    fn without_case(finding: &'a Finding) -> Self {
        Self {
            finding,
            message: message::message(finding),
            step: finding.place.as_ref().map(message::of_place),
            excerpts: labelled_excerpts(finding),
            cause: likely_cause(finding),
            fix: None,
            reason: finding.excuse().map(Excuse::to_string),
            reproduce: None,
            next: None,
            explanation: finding.explanation.as_deref(),
        }
    }

    /// Lines that a program printed.
    pub fn output(&self) -> &'a [String] {
        self.finding
            .failure()
            .map_or(&[], |failure| &failure.output)
    }

    /// The files that differ, if they are more than the one that `step` names. After `most` of them
    /// comes a count of the rest.
    pub fn files(&self, most: usize) -> Vec<String> {
        let files = self.finding.files();
        if files == Vec::from_iter(self.finding.place.as_ref().and_then(Place::file)) {
            return Vec::new();
        }
        first_of(&files, most)
    }

    /// For a report that names no step: the files that differ, or else the standard error that
    /// does.
    pub fn place_besides_stdout(&self, most_files: usize) -> Option<String> {
        let files = self.finding.files();
        if !files.is_empty() {
            return Some(list(first_of(&files, most_files)));
        }
        match self.finding.place {
            Some(Place::Stderr { .. } | Place::ScriptStderr) => self.step.clone(),
            _ => None,
        }
    }

    /// The missing thing, a crash's signature, or a diagnostic's op.
    pub fn name(&self) -> Option<String> {
        match &self.finding.detail {
            Detail::Untested(obstacle) => obstacle.name.clone(),
            _ => failure::name(self.finding.failure()?),
        }
    }

    pub fn signature(&self) -> Option<String> {
        self.finding.signature().map(message::of_signature)
    }

    /// Its targets; for a difference, as `x86_64 ≠ aarch64, s390x`.
    pub fn sides(&self) -> String {
        match self.finding.groups() {
            [] => list(&self.finding.targets),
            groups => groups.iter().map(list).collect::<Vec<_>>().join(" ≠ "),
        }
    }
}

fn first_of(files: &[&str], most: usize) -> Vec<String> {
    let mut lines: Vec<String> = files
        .iter()
        .take(most)
        .map(|name| printable(name))
        .collect();
    if files.len() > most {
        lines.push(format!(
            "and {} more, which --json lists",
            files.len() - most
        ));
    }
    lines
}

/// Sides that are not simply targets get their names here.
fn labelled_excerpts(finding: &Finding) -> Vec<Excerpt> {
    let mut excerpts = finding.excerpts().to_vec();
    for excerpt in &mut excerpts {
        match &finding.detail {
            Detail::Golden(_) => excerpt.left = "golden".to_owned(),
            Detail::Unstable(instability) => {
                excerpt.left.clone_from(&instability.target);
                excerpt.right = match instability.varied {
                    Some(variation) => format!("varying {}", variation.description()),
                    None => "again".to_owned(),
                };
            }
            _ => {}
        }
    }
    excerpts
}

fn likely_cause(finding: &Finding) -> Option<String> {
    match &finding.detail {
        Detail::TargetsDiffer(disagreement) => Some(cause::of_difference(&disagreement.cause)),
        Detail::Unstable(instability) => Some(cause::of_instability(instability)),
        Detail::CheckBrokenByOrder { order, .. } => Some(format!(
            "the test expects one order: {}",
            message::of_disagreement(order)
        )),
        _ => {
            let Some(dependency) = &finding.missing_dependency else {
                return finding.twins.as_ref().map(cause::of_reversal);
            };
            Some(format!(
                "{} was built without {dependency}.",
                list(&finding.targets)
            ))
        }
    }
}

fn fix(case: &CaseReport, finding: &Finding) -> Option<String> {
    match &finding.detail {
        Detail::Untested(obstacle) => obstacle.fix.clone(),
        Detail::Failed(failure) => failure::fix(failure).map(str::to_owned),
        Detail::HiddenCrash(_) if finding.excuse() != Some(&Excuse::ExpectedFailure) => {
            Some("if it is meant to crash, write `not --crash` before it".to_owned())
        }
        Detail::TargetsDiffer(_) if !finding.needs_pure().is_empty() => Some(format!(
            "if so, add to the configuration: pure: [{}]",
            list(finding.needs_pure())
        )),
        Detail::TargetsDiffer(_) | Detail::Unstable(_) if finding.is_failing() => {
            way_to_ignore(finding).map(str::to_owned)
        }
        Detail::Golden(mismatch) => Some(golden_fix(case, mismatch)),
        _ => None,
    }
}

/// For a finding that shows only in what a project may not count as output.
fn way_to_ignore(finding: &Finding) -> Option<&'static str> {
    if finding.is_in_transcript() {
        None
    } else if finding.files().is_empty() {
        Some("if it is harmless, add a `mask:` for it, or `stderr: ignore`")
    } else {
        Some("if the file is no output, add a pattern for it under `ignore:`")
    }
}

/// `…SavedAs` means that the two differ only in how a file was saved, as with CRLF line endings.
fn golden_fix(case: &CaseReport, mismatch: &GoldenMismatch) -> String {
    let bless = format!("samebits bless {}", quote(&case.id));
    for deviation in mismatch.deviations.iter().rev() {
        match deviation {
            Deviation::GoldenSavedAs { .. } => {
                return format!(
                    "{KEEP_GOLDENS_AS_THEY_ARE}, then check the goldens out again or run: {bless}"
                );
            }
            Deviation::OutputSavedAs { .. } => {
                return format!(
                    "if the input or the tool is meant to be so, \
                     {KEEP_GOLDENS_AS_THEY_ARE} and run: {bless}"
                );
            }
            Deviation::TrailingWhitespace { .. } | Deviation::Contents { .. } => {}
        }
    }
    format!("if the output is right: {bless}")
}

/// Whether to suggest `samebits why`. A diagnostic or a failed CHECK already says what is wrong.
fn is_worth_investigating(finding: &Finding) -> bool {
    finding.is_failing()
        && finding.can_be_traced()
        && finding.explanation.is_none()
        && !matches!(finding.kind(), Kind::Diagnostic | Kind::Check)
}

fn command<'a>(subcommand: &'a str, case: &'a CaseReport) -> Vec<&'a str> {
    let mut words = vec!["samebits", subcommand];
    if !DEFAULT_NAMES.contains(&case.config.as_str()) {
        words.extend(["-c", &case.config]);
    }
    words.push(&case.id);
    words
}

/// The command that shows the finding again. It names just one target for each side.
fn reproduce(case: &CaseReport, finding: &Finding) -> String {
    let mut words = command("run", case);
    if finding.kind() == Kind::Unstable {
        words.push("--shake");
    }
    let sides = if finding.is_difference() {
        finding.groups()
    } else {
        std::slice::from_ref(&finding.targets)
    };
    for target in sides.iter().filter_map(|side| side.first()) {
        words.extend(["--target", target]);
    }
    command_line(words)
}
