//! The words for stored runs, and for how a test case's failure has developed over them (its
//! trend). The terminal and the dashboard share them.

use jiff::Timestamp;

use crate::base::text::{command_line, count};
use crate::store::history::changes::{Change, Trend};
use crate::store::history::onset::Culprit;
use crate::store::history::summary::Head;
use crate::store::history::timeline::Timeline;

pub const ORDERED_BY_TIME: &str = "These runs are ordered by time, because no recorded ancestry leads \
    from one to the other. After a rebase or a merge, the commits named may be the wrong ones.";

pub fn trend_word(trend: Trend) -> &'static str {
    match trend {
        Trend::New => "new",
        Trend::StillFailing => "still failing",
        Trend::NewlySeen => "newly seen",
        Trend::Flaky => "flaky",
        Trend::Fixed => "fixed",
        Trend::Accepted => "accepted",
        Trend::Dropped => "dropped",
    }
}

/// The run's commit as people write it, with a `+` for uncommitted changes; or else its time.
pub fn run_name(head: &Head) -> String {
    match &head.commit {
        Some(commit) if head.is_dirty => format!("{commit:.7}+"),
        Some(commit) => format!("{commit:.7}"),
        None => {
            let started = Timestamp::from_second(head.started).unwrap_or_default();
            started.strftime("%m-%d %H:%M").to_string()
        }
    }
}

pub fn with_subject(head: &Head) -> String {
    match &head.subject {
        Some(subject) => format!("{} ({subject})", run_name(head)),
        None => run_name(head),
    }
}

/// Where a failure began, in one line.
pub fn commit_range(timeline: &Timeline, change: &Change<'_>) -> String {
    let first_bad = with_subject(&change.onset.first_bad.head);
    let last_good = change.onset.last_good.map(|run| with_subject(&run.head));
    match (change.culprit(timeline), last_good) {
        (Culprit::Bisected(found), _) => format!(
            "first bad, by bisection: {:.7} ({}); first run at {first_bad}",
            found.first_bad, found.subject
        ),
        (_, Some(last_good)) => format!("first bad: {first_bad}; last good: {last_good}"),
        (_, None) => {
            format!("first bad: at or before {first_bad}; last good: none of the runs compared")
        }
    }
}

/// That another commit than the first bad run's may be to blame, and how to find out.
pub struct Gap {
    pub remark: String,
    pub command: String,
}

pub fn gap(timeline: &Timeline, change: &Change<'_>) -> Option<Gap> {
    let Culprit::Among {
        commits_without_run,
        good,
        bad,
    } = change.culprit(timeline)
    else {
        return None;
    };
    let short = |commit: &str| format!("{commit:.12}");
    let mut words = vec![
        "samebits".to_owned(),
        "bisect".to_owned(),
        timeline.cases[change.case].clone(),
    ];
    for commit in good {
        words.extend(["--good".to_owned(), short(commit)]);
    }
    words.extend(["--bad".to_owned(), short(bad)]);
    let first_bad = change.onset.first_bad;
    let mut findings = first_bad
        .targets()
        .flat_map(|target| first_bad.findings(change.case, target));
    if findings.any(|state| !state.shows(change.kind)) {
        words.extend(["--kind".to_owned(), change.kind.to_string()]);
    }
    if change.onset.had_other_finding(change.case) {
        let reference = first_bad.targets().next();
        let other = change
            .targets
            .iter()
            .copied()
            .find(|target| Some(*target) != reference);
        for target in reference.into_iter().chain(other) {
            words.extend(["--target".to_owned(), target.to_owned()]);
        }
    }
    let place = if change.onset.last_good.is_some() {
        "between them"
    } else {
        "before it"
    };
    if let Some(config) = &first_bad.head.config {
        words.extend(["-c".to_owned(), config.clone()]);
    }
    Some(Gap {
        remark: match commits_without_run {
            Some(commits) => format!("{} {place} had no run", count(commits, "commit")),
            None => format!("commits {place} may have had no run"),
        },
        command: command_line(words),
    })
}
