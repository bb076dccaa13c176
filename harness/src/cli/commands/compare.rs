//! `samebits compare`: what is new, still failing, flaky and fixed between two runs.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;

use super::Status;
use crate::base::text::{list, printable};
use crate::cli::args::CompareArgs;
use crate::model::report::Verdict;
use crate::present::progress::announce;
use crate::present::report::{self, print};
use crate::store::history::changes::{self, Change, Trend};
use crate::store::history::summary::{Head, Summary};
use crate::store::history::timeline::{Entry, Timeline};
use crate::store::run::RunFolder;

pub fn command(config: Option<&Path>, options: &CompareArgs) -> Result<Status> {
    let references = [&options.before, &options.after];
    let is_folder = |reference: &String| RunFolder::at(Path::new(reference)).is_finished();
    let mut timeline = match super::history::open(config, &options.place, false) {
        Ok((history, _)) => history.timeline()?,
        Err(_) if options.place.history.is_none() && references.into_iter().all(is_folder) => {
            Timeline::default()
        }
        Err(error) => return Err(error),
    };
    timeline.problems.iter().for_each(|problem| {
        announce(
            "Warning",
            &format!("a run is left out, and may be the one meant: {problem}"),
        )
    });
    let mut ids = Vec::new();
    for reference in references {
        if !is_folder(reference) {
            // A branch may share its name with a folder.
            let as_folder = |error| {
                if Path::new(reference).is_dir() {
                    RunFolder::at(Path::new(reference))
                        .manifest()
                        .err()
                        .unwrap_or(error)
                } else {
                    error
                }
            };
            ids.push(
                timeline
                    .resolve(reference)
                    .map_err(as_folder)?
                    .head
                    .id
                    .clone(),
            );
            continue;
        }
        let folder = RunFolder::at(Path::new(reference));
        let entry = Entry::of(
            Summary::of_folder(&folder, &folder.read_verified()?)?,
            &mut timeline.cases,
        );
        ids.push(entry.head.id.clone());
        if timeline.get(&entry.head.id).is_none() {
            timeline.entries.push(entry);
        }
    }
    timeline.sort();
    let (before, after) = timeline
        .get(&ids[0])
        .zip(timeline.get(&ids[1]))
        .context("a run has gone")?;

    // The runs between the two tell which commit it was.
    let mut line = timeline.story_of(after);
    let earlier = line[..line.len() - 1]
        .iter()
        .position(|entry| entry.head.id == before.head.id)
        .unwrap_or_else(|| {
            line = vec![before, after];
            0
        });
    let changes = changes::against(&line, earlier + 1);
    if options.json {
        let change = |change: &Change<'_>| {
            json!({
                "case": timeline.cases[change.case],
                "targets": change.targets,
                "status": change.trend,
                "kind": change.kind,
                "first_bad": change.first_bad.head.brief(),
                "last_good": change.last_good.map(|entry| entry.head.brief()),
            })
        };
        let changes: Vec<_> = changes.iter().map(change).collect();
        report::print_json(
            &json!({ "schema": 1, "before": before.head.brief(), "after": after.head.brief(), "changes": changes }),
        )?;
    } else {
        print(text(&timeline, [&before.head, &after.head], &changes))?;
    }
    Ok(match after.head.verdict {
        Verdict::Incomplete => Status::Undecided,
        _ if !timeline.problems.is_empty() && !references.into_iter().all(is_folder) => {
            Status::Undecided
        }
        _ if changes.iter().any(|change| change.is_regression) => Status::Findings,
        _ => Status::Success,
    })
}

fn described(head: &Head) -> String {
    head.name()
        + &head
            .subject
            .as_ref()
            .map_or(String::new(), |subject| format!(" ({subject})"))
}

fn text(timeline: &Timeline, heads: [&Head; 2], changes: &[Change<'_>]) -> String {
    let mut lines = Vec::new();
    for change in changes {
        lines.push(format!(
            "{:14}{}  {}   {}",
            change.trend.word(),
            change.kind,
            timeline.cases[change.case],
            list(&change.targets)
        ));
        let last_good = change
            .last_good
            .map_or("none of the runs compared".to_owned(), |entry| {
                described(&entry.head)
            });
        let bound = if change.last_good.is_none() {
            "at or before "
        } else {
            ""
        };
        lines.push(format!(
            "{:14}first bad: {bound}{}; last good: {last_good}",
            "",
            described(&change.first_bad.head)
        ));
    }
    lines.extend((!changes.is_empty()).then(String::new));
    let [before, after] = heads.map(|head| {
        format!(
            "{} {}{}",
            head.name(),
            head.verdict,
            if head.partial { " (partial)" } else { "" }
        )
    });
    let counts =
        Trend::ALL.map(|trend| format!("{} {}", changes::cases_with(changes, trend), trend.word()));
    lines.push(format!("{before} → {after}: {}", list(counts)));
    lines.iter().map(|line| printable(line) + "\n").collect()
}
