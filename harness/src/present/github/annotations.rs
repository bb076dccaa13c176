//! Puts each finding on the line where its reader can act.

use std::collections::HashSet;

use serde::Serialize;

use super::Publication;
use super::entries::{Entry, Subject, age_word};
use super::summary::as_diff;
use crate::analysis::judge::baseline::Age;
use crate::base::text::{count, list, printable, shorten};
use crate::model::finding::Finding;
use crate::model::kind::Kind;
use crate::model::location::Location;
use crate::model::problem::{Problem, Severity};
use crate::model::report::CaseReport;
use crate::present::wording::finding::FindingText;

/// GitHub allows 255 characters for a title and 64 KB for a message. These hold in bytes too.
const LONGEST_TITLE: usize = 240;
const LONGEST_MESSAGE: usize = 4000;

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Annotation {
    pub path: String,
    pub start_line: u32,
    end_line: u32,
    pub annotation_level: &'static str,
    pub title: String,
    pub message: String,
}

/// `file`, which is relative to the folder of `config`, from the repository's root. `None` if it is not in there.
fn in_repository(config: &str, file: &str) -> Option<String> {
    if file.starts_with(['/', '<', '{']) || file.len() > 1000 || file.contains(char::is_control) {
        return None;
    }
    let mut parts = Vec::new();
    for part in config
        .rsplit_once('/')
        .map_or("", |(folder, _)| folder)
        .split('/')
        .chain(file.split('/'))
    {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    (!parts.is_empty()).then(|| parts.join("/"))
}

fn clip(mut text: String, bytes: usize) -> String {
    if text.len() > bytes {
        text.truncate(text.floor_char_boundary(bytes - '…'.len_utf8()));
        text.push('…');
    }
    text
}

impl Annotation {
    /// At the first of `places` that is in the repository, or else on the configuration.
    fn new<'a>(
        config: &'a str,
        places: impl IntoIterator<Item = (&'a str, u32)>,
        level: &'static str,
        title: &str,
        lines: &[String],
    ) -> Self {
        let own = (config.rsplit('/').next().unwrap_or(config), 1);
        let place = places
            .into_iter()
            .chain([own])
            .find_map(|(file, line)| Some((in_repository(config, file)?, line)));
        let (path, line) = place.unwrap_or_else(|| ("samebits.yaml".into(), 1));
        let lines = lines
            .iter()
            .flat_map(|text| text.lines())
            .map(|line| printable(&shorten(line, 1000)));
        let line = line.clamp(1, i32::MAX.cast_unsigned());
        Self {
            path,
            start_line: line,
            end_line: line,
            annotation_level: level,
            title: clip(printable(title), LONGEST_TITLE),
            message: clip(lines.collect::<Vec<_>>().join("\n"), LONGEST_MESSAGE),
        }
    }
}

/// The annotations, the most important first, and how many more there would have been.
pub fn of(publication: &Publication<'_>, entries: &[Entry<'_>]) -> (Vec<Annotation>, usize) {
    // Every cause of one level gets an annotation before any gets a second.
    let mut all = Vec::new();
    for entry in entries.iter().filter(|entry| entry.age != Some(Age::Fixed)) {
        let (urgency, level) = match &entry.subject {
            Subject::Run(finding) if finding.severity == Severity::Note => continue,
            _ if entry.stopped_the_run() || publication.is_failed_by(entry) => (
                u8::from(entry.age == Some(Age::Existing) && entry.is_failing()),
                "failure",
            ),
            Subject::Cases(_) if !entry.is_failing() => (3, "notice"),
            _ => (2, "warning"),
        };
        all.extend((0..entry.findings()).map(|index| (urgency, index, level, entry)));
    }
    all.sort_by_key(|(urgency, index, ..)| (*urgency, *index));
    let left_out = all.len().saturating_sub(publication.most_annotations);
    let annotate = |(_, index, level, entry): (u8, usize, &'static str, &Entry<'_>)| {
        let age = entry
            .age
            .map_or(String::new(), |age| format!(" ({})", age_word(age)));
        match &entry.subject {
            Subject::Run(finding) => vec![of_run(publication.config, finding, level, &age)],
            Subject::Cases(all) => {
                let own = of_case(publication.config, all[index], level, &age);
                on_source(publication.config, all[index].1, &own)
                    .into_iter()
                    .chain([own])
                    .collect()
            }
        }
    };
    let mut seen = HashSet::new();
    let annotations = all
        .into_iter()
        .take(publication.most_annotations)
        .flat_map(annotate);
    (
        annotations
            .filter(|annotation| seen.insert(annotation.clone()))
            .collect(),
        left_out,
    )
}

/// The same words on the line of the compiler that `why` found.
fn on_source(config: &str, finding: &Finding, own: &Annotation) -> Option<Annotation> {
    let source = finding.explanation.as_ref()?.source.as_ref()?;
    let line = source.line.clamp(1, i32::MAX.cast_unsigned());
    Some(Annotation {
        path: in_repository(config, &source.file)?,
        start_line: line,
        end_line: line,
        ..own.clone()
    })
}

fn of_run(config: &str, finding: &Problem, level: &'static str, age: &str) -> Annotation {
    let targets = if finding.targets.is_empty() {
        String::new()
    } else {
        format!(" on {}", list(&finding.targets))
    };
    let mut lines = vec![format!("{}{targets}: {}", finding.name, finding.message)];
    lines.extend(
        finding
            .instead
            .iter()
            .take(4)
            .map(|found| format!("Found: {found}")),
    );
    lines.extend((!finding.cases.is_empty()).then(|| {
        format!(
            "It cost {}: {}",
            count(finding.cases.len(), "case"),
            list(finding.cases.iter().take(5))
        )
    }));
    lines.extend(
        finding
            .fix
            .iter()
            .map(|fix| format!("Fix: {fix}"))
            .chain(finding.output.iter().take(12).cloned()),
    );
    let place = finding
        .location
        .as_ref()
        .map(|at| (at.file.as_str(), at.line));
    Annotation::new(
        config,
        place,
        level,
        &format!("{}{age}: {}{targets}", finding.kind, finding.name),
        &lines,
    )
}

fn of_case(
    config: &str,
    (case, finding): (&CaseReport, &Finding),
    level: &'static str,
    age: &str,
) -> Annotation {
    let text = FindingText::new(case, finding);
    let place = finding.location().and_then(|Location { file, line }| {
        match file.strip_prefix("<suite>/") {
            Some(rest) => case
                .file
                .ends_with(rest)
                .then_some((case.file.as_str(), *line)),
            // A tool's error may be in a file that an earlier step wrote, which is in no repository.
            None => (*file == case.file || matches!(finding.kind(), Kind::Check | Kind::Crash))
                .then_some((file.as_str(), *line)),
        }
    });
    let mut lines = vec![format!("{}: {}", case.id, text.message)];
    if let Some(why) = &finding.explanation {
        lines.extend(why.course.first().map(|start| format!("Pass: {start}")));
        lines.extend(
            why.source
                .as_ref()
                .map(|source| format!("Source: {}", source.place())),
        );
    }
    lines.extend(
        [
            ("Likely cause", &text.cause),
            ("Accepted", &text.reason),
            ("Fix", &text.fix),
        ]
        .into_iter()
        .filter_map(|(label, text)| {
            Some(format!("{label}: {}", text.as_ref()?.replace('\n', " ")))
        }),
    );
    lines.push(format!(
        "Reproduce: {}",
        text.reproduce.as_deref().unwrap_or_default()
    ));
    lines.extend(
        text.excerpts
            .iter()
            .take(1)
            .flat_map(as_diff)
            .chain(text.output().iter().take(8).cloned()),
    );
    Annotation::new(
        config,
        place.into_iter().chain([(case.file.as_str(), 1)]),
        level,
        &format!("{}{age}: {}", finding.kind(), text.sides()),
        &lines,
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_is_from_the_repositorys_root_and_never_leaves_it() {
        for (config, file, expected) in [
            ("samebits.yaml", "./test/a.mlir", Some("test/a.mlir")),
            (
                "ci/hls/samebits.yaml",
                "../../test/a.mlir",
                Some("test/a.mlir"),
            ),
            ("ci/samebits.yaml", "../../a.mlir", None),
            ("../samebits.yaml", "a.mlir", None),
            ("samebits.yaml", "/etc/passwd", None),
            ("samebits.yaml", "<stdin>", None),
        ] {
            assert_eq!(super::in_repository(config, file).as_deref(), expected);
        }
    }
}
