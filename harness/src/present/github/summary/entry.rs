//! One entry of a GitHub check's summary in Markdown, in full or as a single line. An entry is a
//! problem of the whole run, or one cause with all the test cases in which it showed.

use crate::analysis::causes::Occurrence;
use crate::base::text::{count, list};
use crate::model::finding::Status;
use crate::model::location::Location;
use crate::model::problem::{Problem, Severity};
use crate::model::record::Explanation;
use crate::present::github::entries::{Entry, Subject, Tier};
use crate::present::github::excerpt::diff_lines;
use crate::present::github::markdown::{block, code, folded, prose};
use crate::present::github::past::Past;
use crate::present::report::why;
use crate::present::wording::finding::FindingText;

const MOST_FOLDED_LINES: usize = 30;
const MOST_EXCERPTS: usize = 3;
/// Far more than for other lines, as a command that has been cut cannot be run.
const LONGEST_COMMAND: usize = 2000;

pub fn in_brief(entry: &Entry<'_>) -> String {
    format!("- {}\n", heading(entry))
}

pub fn in_full(entry: &Entry<'_>, past: &Past) -> String {
    let mut section = Section(format!("### {}\n\n", heading(entry)));
    if entry.tier() != Tier::Fixed {
        match &entry.subject {
            Subject::Run(problem) => section.add_problem(problem),
            Subject::Cases(occurrences) => section.add_cases(occurrences, past),
        }
    }
    section.0
}

/// `KIND (AGE, STATUS): SUBJECT, TARGETS`, without the parts that the entry lacks.
fn heading(entry: &Entry<'_>) -> String {
    let mut heading = entry.kind().to_string();
    let marks: Vec<&str> = [entry.age_word(), status_word(&entry.subject)]
        .into_iter()
        .flatten()
        .collect();
    if !marks.is_empty() {
        heading += &format!(" ({})", list(marks));
    }
    let targets = match &entry.subject {
        Subject::Run(problem) => {
            heading += &format!(": {}", code(&problem.name));
            list(&problem.targets)
        }
        Subject::Cases(occurrences) => {
            let (case, finding) = occurrences[0];
            heading += &format!(": {}", code(&case.id));
            if occurrences.len() > 1 {
                heading += &format!(" and {}", count(occurrences.len() - 1, "other case"));
            }
            FindingText::new(case, finding).sides()
        }
    };
    if !targets.is_empty() {
        heading += &format!(", {}", code(&targets));
    }
    heading
}

/// An error or a failure needs no word.
fn status_word(subject: &Subject<'_>) -> Option<&'static str> {
    match subject {
        Subject::Run(problem) => match problem.severity {
            Severity::Error => None,
            Severity::Warning => Some("warning"),
            Severity::Note => Some("note"),
        },
        Subject::Cases(occurrences) => {
            let (_, finding) = occurrences[0];
            match finding.status() {
                Status::Failing => None,
                Status::Allowed => Some("allowed"),
                Status::Known => Some("known"),
            }
        }
    }
}

/// Markdown that is being written. A part with nothing in it is left out.
struct Section(String);

impl Section {
    fn add_problem(&mut self, problem: &Problem) {
        self.paragraph("What", &problem.message);
        self.location(problem.location.as_ref());
        self.paragraph("Searched", &problem.searched.join("; "));
        self.paragraph("Found", &problem.instead.join("; "));
        self.optional_paragraph("Fix", problem.fix.as_deref());
        self.folded_lines("Output", "text", &problem.output);
        let cost = format!("It cost {}", count(problem.cases.len(), "case"));
        self.folded_lines(&cost, "text", &problem.cases);
    }

    /// The first case is the example, and the others are only named.
    fn add_cases(&mut self, occurrences: &[Occurrence<'_>], past: &Past) {
        let (case, finding) = occurrences[0];
        let text = FindingText::new(case, finding);
        self.paragraph("What", &text.message);
        self.location(finding.location());
        let since = past.since(&case.id, finding.kind());
        self.optional_paragraph("History", since.map(|since| since.text.as_str()));
        let files = text.files(usize::MAX);
        if files.is_empty() {
            self.optional_paragraph("In", text.place_besides_stdout(1).as_deref());
        }
        self.folded_lines("Files", "text", files);
        if let Some(explanation) = text.explanation {
            self.add_explanation(explanation);
        }
        self.optional_paragraph("Likely cause", text.cause.as_deref());
        self.optional_paragraph("Accepted", text.reason.as_deref());
        self.optional_paragraph("Fix", text.fix.as_deref());
        for excerpt in text.excerpts.iter().take(MOST_EXCERPTS) {
            self.folded_lines("Diff", "diff", diff_lines(excerpt));
        }
        self.folded_lines("Output", "text", text.output());
        let others = occurrences[1..].iter().map(|(case, _)| &case.id);
        self.folded_lines("Other cases", "text", others);
        let commands = text
            .reproduce
            .iter()
            .chain(&text.next)
            .chain(since.and_then(|since| since.bisect_command.as_ref()));
        self.0 += &block("sh", commands, LONGEST_COMMAND);
    }

    /// What `samebits why` traced the finding to. `course` says in which pass it starts, and
    /// `patch` loosens the test's CHECK lines, which is second best to mending the compiler.
    fn add_explanation(&mut self, explanation: &Explanation) {
        self.paragraph("Pass", &explanation.course.join("; "));
        if let Some(source) = &explanation.source {
            self.paragraph("Source", &source.place());
            self.folded_lines("Its lines", "cpp", why::listing(source));
        }
        self.folded_lines("Candidates", "text", why::candidates(explanation));
        if let Some(fix) = &explanation.fix {
            self.paragraph("Proved patch", &why::proof(fix));
            self.folded_lines("Patch", "diff", fix.patch.lines());
            self.folded_lines("Changes with it", "text", &fix.changes);
        }
        if explanation.upstream == Some(true) {
            self.paragraph("Upstream", why::UPSTREAM);
        }
        if let Some(reduced) = &explanation.reduced {
            self.folded_lines("Smallest input", "mlir", reduced.lines());
        }
        if let Some(patch) = &explanation.patch {
            let label = "Second choice, which leaves the cause";
            self.folded_lines(label, "diff", patch.lines());
        }
        self.paragraph("Note", &explanation.notes.join("; "));
    }

    /// The label comes first, so that the text cannot be taken for a list or a heading.
    fn paragraph(&mut self, label: &str, text: &str) {
        if !text.is_empty() {
            self.0 += &format!("**{label}:** {}\n\n", prose(text));
        }
    }

    fn optional_paragraph(&mut self, label: &str, text: Option<&str>) {
        self.paragraph(label, text.unwrap_or(""));
    }

    fn location(&mut self, location: Option<&Location>) {
        if let Some(Location { file, line }) = location {
            self.paragraph("Where", &format!("{file}:{line}"));
        }
    }

    fn folded_lines(
        &mut self,
        label: &str,
        language: &str,
        lines: impl IntoIterator<Item = impl AsRef<str>>,
    ) {
        let mut lines = lines.into_iter();
        let first_lines = lines.by_ref().take(MOST_FOLDED_LINES);
        let mut shown: Vec<String> = first_lines.map(|line| line.as_ref().to_owned()).collect();
        let more = lines.count();
        if more > 0 {
            shown.push(format!("… and {more} more"));
        }
        if !shown.is_empty() {
            self.0 += &folded(label, language, shown);
        }
    }
}
