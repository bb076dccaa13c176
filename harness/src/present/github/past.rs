//! What a check says about earlier runs: its base, and since when each failure has been there.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;

use crate::analysis::judge::baseline::Baseline;
use crate::engine::base_run::{Base, Placed};
use crate::engine::recorded::load;
use crate::model::kind::Kind;
use crate::model::report::Report;
use crate::present::progress::announce;
use crate::present::wording::history::{commit_range, gap, with_subject};
use crate::store::history::History;
use crate::store::history::changes::{Change, Trend};
use crate::store::history::timeline::Timeline;

#[derive(Default)]
pub struct Past {
    base: Option<Report>,
    /// By case and kind.
    flaky: HashSet<(String, Kind)>,
    since: HashMap<(String, Kind), Since>,
    /// Plain sentences for under the verdict.
    pub remarks: Vec<String>,
}

pub struct Since {
    pub text: String,
    pub bisect_command: Option<String>,
}

impl Past {
    /// The history decides if it has an ancestor of the run. Otherwise `base` does.
    pub fn load(run: &Path, history: Option<&Path>, base: Option<&Path>) -> Self {
        let mut past = Self::default();
        if let Some(history) = history {
            match past.ask_history(run, history) {
                Ok(Answer::Given) => return past,
                Ok(Answer::AncestryTooShort) if base.is_some() => past.note(
                    "the run's recorded ancestry leads to no earlier run, so its base was chosen by time".to_owned(),
                ),
                Ok(Answer::AncestryTooShort) => {}
                Err(error) => past.note(format!("the history cannot be used: {error:#}")),
            }
        }
        match base.map(load) {
            Some(Ok((_, report))) => past.base = Some(report),
            Some(Err(error)) => past.note(format!(
                "the base run cannot be used, so every finding counts as new: {error:#}"
            )),
            None => {}
        }
        past
    }

    pub fn baseline(&self) -> Option<Baseline<'_>> {
        let flaky = self.flaky.iter().map(|(case, kind)| (case.as_str(), *kind));
        Some(Baseline::new(self.base.as_ref()?).with_flaky(flaky.collect()))
    }

    pub fn since(&self, case: &str, kind: Kind) -> Option<&Since> {
        self.since.get(&(case.to_owned(), kind))
    }

    fn note(&mut self, remark: String) {
        announce("Note", &remark);
        self.remarks.push(remark);
    }

    fn ask_history(&mut self, run: &Path, history: &Path) -> Result<Answer> {
        let placed = Placed::new(History::open(history)?, run)?;
        for problem in placed.timeline.problems.iter().take(1) {
            self.note(format!("a run is left out of the history: {problem}"));
        }
        let base = match placed.base() {
            Base::Ancestor(base) => base,
            Base::None => return Ok(Answer::Given),
            Base::Unknown => return Ok(Answer::AncestryTooShort),
        };
        let changes = placed.changes();
        self.base = Some(placed.report_of(base, &changes)?);
        self.remarks.push(format!(
            "the base is {} on {}, the nearest ancestor with a complete run",
            with_subject(&base.head),
            base.head.branch
        ));
        for change in &changes {
            self.add_change(&placed.timeline, change);
        }
        Ok(Answer::Given)
    }

    fn add_change(&mut self, timeline: &Timeline, change: &Change<'_>) {
        let case = &timeline.cases[change.case];
        let flaky_kinds = Kind::ALL
            .into_iter()
            .filter(|kind| change.is_old_flake(*kind));
        self.flaky
            .extend(flaky_kinds.map(|kind| (case.clone(), kind)));

        let mut text = commit_range(timeline, change);
        if change.trend == Trend::Flaky {
            text = format!("flaky; {text}");
        }
        let gap = gap(timeline, change);
        if let Some(gap) = &gap {
            text += &format!("; {}", gap.remark);
        }
        self.since
            .entry((case.clone(), change.kind))
            .or_insert(Since {
                text,
                bisect_command: gap.map(|gap| gap.command),
            });
    }
}

enum Answer {
    Given,
    AncestryTooShort,
}
