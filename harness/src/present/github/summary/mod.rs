//! A GitHub check's title, and its summary in Markdown: a table of targets, then as many findings
//! as fit.

mod entry;

use indexmap::IndexMap;

use super::entries::{Entry, Tier};
use super::markdown::{cell, prose};
use super::publication::{MOST_TARGETS, Publication};
use crate::analysis::judge::baseline::Age;
use crate::base::text::{count, list, shorten};
use crate::model::kind::Kind;
use crate::model::record::TestResult;
use crate::model::report::Verdict;

/// Kept free for what is learnt only while publishing: that GitHub refused some annotations.
pub const ROOM_FOR_A_REMARK: usize = 200;
const ROOM_FOR_THE_FOOTER: usize = 600;
const MOST_KINDS_IN_TITLE: usize = 5;
const LONGEST_TARGET: usize = 100;
const TABLE_HEAD: &str = "\
    | Target | Passed | Failed | Unsupported | Not tested | Failing findings |\n\
    |---|--:|--:|--:|--:|--:|\n";

pub struct Summary<'a> {
    pub publication: &'a Publication<'a>,
    /// `None` for the whole run.
    pub target: Option<&'a str>,
    pub verdict: Verdict,
    /// The findings, with one entry for each cause, the most important first.
    pub entries: Vec<Entry<'a>>,
    /// How many findings were beyond the limit on annotations.
    pub unannotated: usize,
}

impl Summary<'_> {
    /// Such as `Failed: 2 crash, 1 float`. New, existing and fixed are counted against the
    /// baseline, an earlier run. The title needs no escaping, as it has only our own words and
    /// numbers.
    pub fn title(&self) -> String {
        let kinds = self.failing_kinds();
        let mut title = match self.verdict {
            Verdict::Pass if self.entries.iter().any(Entry::is_failure) => {
                format!("Passed: nothing new in {}", self.what_was_tested())
            }
            Verdict::Pass => format!("Passed: {}", self.what_was_tested()),
            Verdict::Fail => format!("Failed: {kinds}"),
            Verdict::Incomplete if kinds.is_empty() => {
                "Incomplete: not everything was tested".to_owned()
            }
            Verdict::Incomplete => format!("Incomplete: {kinds}"),
        };
        if self.publication.baseline.is_some() {
            title += &format!(
                " ({} new, {} existing, {} fixed)",
                self.count_failures_of_age(Age::New),
                self.count_failures_of_age(Age::Existing),
                self.count_findings(|entry| entry.tier() == Tier::Fixed)
            );
        }
        title
    }

    /// At most `room` bytes, unless that is too few even for the title.
    pub fn render(&self, room: usize) -> String {
        let room = room.saturating_sub(ROOM_FOR_THE_FOOTER);
        let mut page = format!("## {}\n\n", self.title());
        append_within(&mut page, &self.table(), room);
        for remark in &self.publication.remarks {
            append_within(&mut page, &format!("> Note: {}\n\n", prose(remark)), room);
        }
        let in_full = |entry: &Entry<'_>| entry::in_full(entry, self.publication.past);
        // Entries come in full until three quarters of the room are used, and then as a line each.
        let rest = append_entries(&mut page, &self.entries, in_full, room - room / 4);
        let rest = append_entries(&mut page, rest, entry::in_brief, room);
        page + &self.footer(rest)
    }

    fn what_was_tested(&self) -> String {
        let cases = count(self.publication.report.cases.len(), "case");
        if self.target.is_some() {
            return cases;
        }
        let targets = count(self.publication.targets.len(), "target");
        format!("{cases} on {targets}")
    }

    /// What turns the check red, such as `2 crash, 1 float`.
    fn failing_kinds(&self) -> String {
        let mut counts: IndexMap<Kind, usize> = IndexMap::new();
        for entry in &self.entries {
            if entry.is_error() || self.publication.is_failed_by(entry) {
                *counts.entry(entry.kind()).or_default() += entry.finding_count();
            }
        }
        let mut items: Vec<String> = counts
            .iter()
            .map(|(kind, number)| format!("{number} {kind}"))
            .collect();
        if items.len() > MOST_KINDS_IN_TITLE {
            items.truncate(MOST_KINDS_IN_TITLE);
            items.push("…".to_owned());
        }
        list(items)
    }

    fn count_findings(&self, wanted: impl Fn(&Entry<'_>) -> bool) -> usize {
        let entries = self.entries.iter().filter(|entry| wanted(entry));
        entries.map(Entry::finding_count).sum()
    }

    fn count_failures_of_age(&self, age: Age) -> usize {
        self.count_findings(|entry| {
            entry.age == Some(age) && (entry.is_failure() || entry.is_error())
        })
    }

    fn table(&self) -> String {
        let mut targets = self.publication.targets.clone();
        if let Some(own) = self.target {
            targets.retain(|target| *target == own);
        }
        let mut table = TABLE_HEAD.to_owned();
        for target in targets.into_iter().take(MOST_TARGETS) {
            table += &self.table_row(target);
        }
        table + "\n"
    }

    fn table_row(&self, target: &str) -> String {
        let mut passed = 0;
        let mut failed = 0;
        let mut unsupported = 0;
        let mut untested = 0;
        for case in &self.publication.report.cases {
            let result = case.targets.get(target).map(|on_target| on_target.result);
            match result.unwrap_or(TestResult::NotRun) {
                TestResult::Pass | TestResult::Xfail => passed += 1,
                TestResult::Fail | TestResult::Xpass | TestResult::Timeout => failed += 1,
                TestResult::Unsupported | TestResult::NotApplicable => unsupported += 1,
                TestResult::Error | TestResult::NotRun => untested += 1,
            }
        }
        let findings = self.count_findings(|entry| {
            entry.is_failure() && entry.targets().iter().any(|own| own == target)
        });
        let name = cell(&shorten(target, LONGEST_TARGET));
        format!("| {name} | {passed} | {failed} | {unsupported} | {untested} | {findings} |\n")
    }

    fn footer(&self, left_out: &[Entry<'_>]) -> String {
        let mut footer = String::new();
        if !left_out.is_empty() {
            let findings = left_out.iter().map(Entry::finding_count).sum();
            footer += &format!(
                "\n**Left out for lack of room: {}.** \
                 `samebits report DIR` shows all of the recorded run.\n",
                count(findings, "finding")
            );
        }
        if self.unannotated > 0 {
            let findings = count(self.unannotated, "finding");
            footer += &format!("\nLeft without an annotation: {findings}.\n");
        }
        let reused = self.publication.report.summary.reused;
        if reused > 0 && self.target.is_none() {
            let results = count(reused, "emulated result");
            footer += &format!("\nReused from earlier runs with the same inputs: {results}.\n");
        }
        if let Some(link) = &self.publication.link {
            footer += &format!("\n[The workflow run]({link})\n");
        }
        footer
    }
}

/// Appends `text` unless the page would then be over `limit`, and returns whether it did.
fn append_within(page: &mut String, text: &str, limit: usize) -> bool {
    let fits = page.len() + text.len() <= limit;
    if fits {
        page.push_str(text);
    }
    fits
}

/// Appends entries until one does not fit, and returns that one and all after it.
fn append_entries<'e, 'a>(
    page: &mut String,
    entries: &'e [Entry<'a>],
    render: impl Fn(&Entry<'_>) -> String,
    limit: usize,
) -> &'e [Entry<'a>] {
    for (index, entry) in entries.iter().enumerate() {
        if !append_within(page, &render(entry), limit) {
            return &entries[index..];
        }
    }
    &[]
}
