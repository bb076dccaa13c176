//! What `samebits history list` and `samebits compare` print, and the line after a run that says
//! what has changed.
//!
//! A `Head` is a stored run's commit, verdict and totals. A `Trend` is how a test case's failure
//! has developed, such as new or fixed.

use std::collections::BTreeSet;

use crate::base::text::{command_line, count, list, printable};
use crate::engine::compare::Comparison;
use crate::engine::history::{News, count_trends};
use crate::present::progress::announce;
use crate::present::wording::history::{ORDERED_BY_TIME, commit_range, gap, run_name, trend_word};
use crate::store::history::changes::Trend;
use crate::store::history::lineage::Basis;
use crate::store::history::summary::Head;
use crate::store::history::timeline::Timeline;

const TREND_WIDTH: usize = 14;

pub fn announce_news(news: &News) {
    let mut command = vec!["samebits", "dashboard"];
    if let Some(config) = &news.config {
        command.extend(["-c", config]);
    }
    let mut line = format!("to see this run: {}", command_line(command));
    if !news.trends.is_empty() {
        line = format!("{}; {line}", trend_counts(&news.trends));
    }
    announce("History", &line);
}

/// A line for each run, the newest first.
pub fn runs(timeline: &Timeline) -> String {
    let mut out = String::new();
    for head in timeline.entries.iter().rev().map(|entry| &entry.head) {
        let subject = head.subject.as_deref().unwrap_or("");
        let line = format!(
            "{}  {:20}  {}  {}  {subject}",
            head.id,
            verdict(head),
            head.branch,
            run_name(head)
        );
        out += &printable(line.trim_end());
        out.push('\n');
    }
    out
}

pub fn comparison(comparison: &Comparison<'_>) -> String {
    let mut lines = Vec::new();
    for change in &comparison.changes {
        let case = &comparison.timeline.cases[change.case];
        lines.push(format!(
            "{:TREND_WIDTH$}{}  {case}   {}",
            trend_word(change.trend),
            change.kind,
            list(&change.targets)
        ));
        lines.push(format!(
            "{:TREND_WIDTH$}{}",
            "",
            commit_range(comparison.timeline, change)
        ));
        if let Some(gap) = gap(comparison.timeline, change) {
            lines.push(format!(
                "{:TREND_WIDTH$}{}: {}",
                "", gap.remark, gap.command
            ));
        }
    }
    if !lines.is_empty() && comparison.timeline.basis(comparison.after) == Basis::Time {
        lines.push(ORDERED_BY_TIME.to_owned());
    }
    for changed in &comparison.changed_outputs {
        let kinds = list(changed.kinds.iter().map(ToString::to_string));
        let targets = list(&changed.targets);
        lines.push(format!(
            "{:TREND_WIDTH$}{kinds}  {}   {targets}",
            "changed", changed.case
        ));
    }
    if !lines.is_empty() {
        lines.push(String::new());
    }
    let [before, after] = [comparison.before, comparison.after]
        .map(|entry| format!("{} {}", run_name(&entry.head), verdict(&entry.head)));
    let trends = comparison
        .changes
        .iter()
        .map(|change| (change.trend, change.case));
    let mut totals = trend_counts(&count_trends(&trends.collect()));
    let changed = BTreeSet::from_iter(
        comparison
            .changed_outputs
            .iter()
            .map(|changed| &changed.case),
    );
    if !changed.is_empty() {
        totals += &format!("; {} changed while passing", count(changed.len(), "case"));
    }
    lines.push(format!("{before} → {after}: {totals}"));
    lines.iter().map(|line| printable(line) + "\n").collect()
}

fn verdict(head: &Head) -> String {
    let partial = if head.partial { " (partial)" } else { "" };
    format!("{}{partial}", head.verdict)
}

fn trend_counts(counts: &[(Trend, usize)]) -> String {
    list(
        counts
            .iter()
            .map(|(trend, cases)| format!("{cases} {}", trend_word(*trend))),
    )
}
