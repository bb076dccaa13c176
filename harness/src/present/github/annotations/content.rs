//! Words each GitHub annotation, and puts it on the line where a developer can act. A `Finding` is
//! about one test case, and a `Problem` is about the whole run, such as a missing dependency.

use super::annotation::{Annotation, Level, Position};
use crate::base::text::{count, list};
use crate::model::finding::Finding;
use crate::model::kind::Kind;
use crate::model::location::Location;
use crate::model::problem::Problem;
use crate::model::report::CaseReport;
use crate::present::github::excerpt::diff_lines;
use crate::present::wording::finding::FindingText;

/// How many of the things that were found in place of a missing dependency are listed.
const MOST_ALTERNATIVES: usize = 4;
const MOST_FILES: usize = 50;
const MOST_CASES: usize = 5;
const MOST_LINES_OF_A_PROBLEM: usize = 12;
const MOST_LINES_OF_A_FINDING: usize = 8;

pub struct Annotator<'a> {
    /// The configuration's path from the repository's root.
    pub config: &'a str,
    pub level: Level,
    /// `new` or `existing`, if there is an earlier run (the base) to compare with.
    pub age: Option<&'a str>,
}

impl Annotator<'_> {
    pub fn of_problem(&self, problem: &Problem) -> Annotation {
        let mut subject = problem.name.clone();
        if !problem.targets.is_empty() {
            subject += &format!(" on {}", list(&problem.targets));
        }
        let position = problem
            .location
            .as_ref()
            .and_then(|location| self.position(&location.file, location.line))
            .unwrap_or_else(|| Position::of_config(self.config));
        let title = self.title(problem.kind, &subject);
        Annotation::new(
            position,
            self.level,
            &title,
            &problem_message(problem, &subject),
        )
    }

    /// An annotation on the test or the input. If `samebits why` found the line of the compiler
    /// that is at fault, a copy on that line comes first.
    pub fn of_finding(&self, case: &CaseReport, finding: &Finding) -> Vec<Annotation> {
        let text = FindingText::new(case, finding);
        let position = self
            .position_of_failure(case, finding)
            .or_else(|| self.position(&case.file, 1))
            .unwrap_or_else(|| Position::of_config(self.config));
        let title = self.title(finding.kind(), &text.sides());
        let in_case = Annotation::new(position, self.level, &title, &finding_message(case, &text));
        match self.position_in_compiler(finding) {
            Some(position) => vec![in_case.copy_at(position), in_case],
            None => vec![in_case],
        }
    }

    fn title(&self, kind: Kind, subject: &str) -> String {
        match self.age {
            Some(age) => format!("{kind} ({age}): {subject}"),
            None => format!("{kind}: {subject}"),
        }
    }

    fn position(&self, file: &str, line: u32) -> Option<Position> {
        Position::new(self.config, file, line)
    }

    fn position_of_failure(&self, case: &CaseReport, finding: &Finding) -> Option<Position> {
        // No repository has generated code, so the line that called it stands in.
        let caller = finding.crash().and_then(|crash| crash.called_from.as_ref());
        let Location { file, line } = caller.or(finding.location())?;
        // In a tool's recorded output, the folder of a lit suite has been replaced by `<suite>`.
        // Only the test's own file can be found from that.
        if let Some(in_suite) = file.strip_prefix("<suite>/") {
            if !case.file.ends_with(in_suite) {
                return None;
            }
            return self.position(&case.file, *line);
        }
        // A diagnostic may be about a file that an earlier step wrote, which is in no repository.
        if *file != case.file && !matches!(finding.kind(), Kind::Check | Kind::Crash) {
            return None;
        }
        self.position(file, *line)
    }

    fn position_in_compiler(&self, finding: &Finding) -> Option<Position> {
        let source = finding.explanation.as_ref()?.source.as_ref()?;
        self.position(&source.file, source.line)
    }
}

fn problem_message(problem: &Problem, subject: &str) -> Vec<String> {
    let mut lines = vec![format!("{subject}: {}", problem.message)];
    for found in problem.instead.iter().take(MOST_ALTERNATIVES) {
        lines.push(format!("Found: {found}"));
    }
    if !problem.cases.is_empty() {
        let how_many = count(problem.cases.len(), "case");
        let examples = list(problem.cases.iter().take(MOST_CASES));
        lines.push(format!("It cost {how_many}: {examples}"));
    }
    if let Some(fix) = &problem.fix {
        lines.push(format!("Fix: {fix}"));
    }
    lines.extend(problem.output.iter().take(MOST_LINES_OF_A_PROBLEM).cloned());
    lines
}

fn finding_message(case: &CaseReport, text: &FindingText<'_>) -> Vec<String> {
    let mut lines = vec![format!("{}: {}", case.id, text.message)];
    if let Some(explanation) = text.explanation {
        if let Some(start) = explanation.course.first() {
            lines.push(format!("Pass: {start}"));
        }
        if let Some(source) = &explanation.source {
            lines.push(format!("Source: {}", source.place()));
        }
    }
    for (label, sentence) in [
        ("In", &text.place_besides_stdout(MOST_FILES)),
        ("Likely cause", &text.cause),
        ("Accepted", &text.reason),
        ("Fix", &text.fix),
    ] {
        if let Some(sentence) = sentence {
            lines.push(format!("{label}: {}", sentence.replace('\n', " ")));
        }
    }
    if let Some(command) = &text.reproduce {
        lines.push(format!("Reproduce: {command}"));
    }
    if let Some(excerpt) = text.excerpts.first() {
        lines.extend(diff_lines(excerpt));
    }
    lines.extend(text.output().iter().take(MOST_LINES_OF_A_FINDING).cloned());
    lines
}
