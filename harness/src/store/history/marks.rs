//! Where a case fails, in enough detail to tell that it now fails somewhere else too. A `State`
//! has only the gravest kind, behind which another difference could come unnoticed.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::state::State;
use crate::base::digest::Digest;
use crate::model::failure::{Crash, Reason};
use crate::model::finding::{Aspect, Place};
use crate::model::kind::Kind;
use crate::model::record::Exit;
use crate::model::report::CaseReport;

/// What a summary and the index store of one case besides its states.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Marks {
    /// Sorted by `Mark::key`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    failing: Vec<Mark>,
    /// What the run did not record of the case.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unrecorded: Vec<Aspect>,
    /// The target and the kind of each accepted finding.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    accepted: BTreeSet<(String, Kind)>,
}

/// One kind of failing finding, at one place on one target.
#[derive(Clone, Serialize, Deserialize)]
pub struct Mark {
    target: String,
    pub kind: Kind,
    pub aspect: Aspect,
    /// A hash of the tool and its stream or file; 0 for the case as a whole.
    place: u64,
    count: Count,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Count {
    /// The steps, files or failures.
    sites: usize,
    /// The changes in all of them.
    changes: usize,
}

/// The crashes at one site count once. Counts are compared with those in stored summaries, so they
/// must not grow when findings tell more crashes apart.
#[derive(PartialEq, Eq, Hash)]
enum CrashSite<'a> {
    Function(&'a str),
    Reason(&'a str),
    Signal(Option<Exit>, Option<&'a String>),
}

impl<'a> CrashSite<'a> {
    fn of(crash: &'a Crash) -> Self {
        match (crash.functions.last(), &crash.reason) {
            (Some(function), _) => Self::Function(function),
            (None, Some(Reason::Runtime(_)) | None) => {
                Self::Signal(crash.signal, crash.tool.as_ref())
            }
            (None, Some(reason)) => Self::Reason(reason.text()),
        }
    }
}

impl Count {
    fn add_site(&mut self, changes: usize) {
        self.sites += 1;
        self.changes += changes;
    }
}

impl Mark {
    fn key(&self) -> (&str, Kind, u64) {
        (&self.target, self.kind, self.place)
    }
}

impl Marks {
    pub fn of(case: &CaseReport) -> Self {
        let mut counts: BTreeMap<(&String, Kind, u64, Aspect), Count> = BTreeMap::new();
        let mut crashes = HashSet::new();
        for finding in case.findings.iter().filter(|finding| finding.is_failing()) {
            if !finding.consists_of_sites() {
                for target in &finding.targets {
                    if let Some(crash) = finding.crash()
                        && !crashes.insert((target, CrashSite::of(crash)))
                    {
                        continue;
                    }
                    let key = (target, finding.kind(), 0, Aspect::Transcript);
                    counts.entry(key).or_default().add_site(1);
                }
            }
            for site in &finding.sites {
                let place = site.lasting_place().map_or(0, hash_of_place);
                for target in &site.targets {
                    let key = (target, site.kind, place, site.aspect);
                    counts.entry(key).or_default().add_site(site.changes);
                }
            }
        }
        let mut failing = Vec::new();
        for ((target, kind, place, aspect), count) in counts {
            failing.push(Mark {
                target: target.clone(),
                kind,
                aspect,
                place,
                count,
            });
        }
        let mut accepted = BTreeSet::new();
        for finding in case.findings.iter().filter(|finding| !finding.is_failing()) {
            let targets = finding.targets.iter();
            accepted.extend(targets.map(|target| (target.clone(), finding.kind())));
        }
        Self {
            failing,
            accepted,
            unrecorded: case.unrecorded.clone(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.failing.is_empty() && self.unrecorded.is_empty() && self.accepted.is_empty()
    }

    /// The state that each finding on `target` would give by itself.
    pub fn states_on<'m>(&'m self, target: &'m str) -> impl Iterator<Item = State> {
        let accepted = self.accepted.iter().filter(move |(own, _)| own == target);
        let failing = self.on(target).map(|mark| State::Bad(mark.kind));
        failing.chain(accepted.map(|(_, kind)| State::Accepted(*kind)))
    }

    pub fn on<'m>(&'m self, target: &'m str) -> impl Iterator<Item = &'m Mark> {
        self.failing
            .iter()
            .filter(move |mark| mark.target == target)
    }

    pub fn records(&self, aspect: Aspect) -> bool {
        !self.unrecorded.contains(&aspect)
    }

    /// Whether these have `mark`, with at least as many sites and changes.
    pub fn cover(&self, mark: &Mark) -> bool {
        let found = self.failing.binary_search_by_key(&mark.key(), Mark::key);
        found.is_ok_and(|index| {
            let own = self.failing[index].count;
            own.sites >= mark.count.sites && own.changes >= mark.count.changes
        })
    }
}

/// A step is known by its tool alone, so that a failure outlasts an edit of the arguments.
///
/// The hash is compared with the hashes in stored summaries, so the text that goes into it must not
/// change.
fn hash_of_place(place: &Place) -> u64 {
    let tool = |command: &str| command.split(' ').next().unwrap_or_default().to_owned();
    let text = match place {
        Place::Step { command } => format!("step\0{}", tool(command)),
        Place::Stderr { command } => format!("stderr\0{}", tool(command)),
        Place::Written { command, name } => format!("written\0{}\0{name}", tool(command)),
        Place::File { name } => format!("file\0{name}"),
        Place::ScriptStdout => "script-stdout".to_owned(),
        Place::ScriptStderr => "script-stderr".to_owned(),
    };
    Digest::of(text.as_bytes()).first_word()
}
