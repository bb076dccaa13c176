//! The state of a search for one dependency under the configuration's `requires:`, and the problem
//! to report if it fails.

use std::path::{Path, PathBuf};

use super::rejection::{Flaw, Rejection};
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::project::config::Requirement;

pub struct Found {
    pub path: PathBuf,
    pub version: Option<String>,
}

pub struct Search<'a> {
    pub requirement: &'a Requirement,
    /// The first candidate that meets the requirement.
    pub found: Option<Found>,
    /// What turned up and will not do, each with its reason, to show the user if nothing is found.
    pub rejections: Vec<Rejection>,
    /// Where and how it has been looked for, in words for the user.
    places: Vec<String>,
}

impl<'a> Search<'a> {
    pub fn new(requirement: &'a Requirement) -> Self {
        Self {
            requirement,
            found: None,
            rejections: Vec::new(),
            places: Vec::new(),
        }
    }

    pub fn name(&self) -> &'a str {
        &self.requirement.name
    }

    pub fn note_place(&mut self, place: impl Into<String>) {
        self.places.push(place.into());
    }

    /// Accepts the candidate at `path`, unless its version rules it out.
    pub fn consider(&mut self, path: &Path, version: Option<String>) {
        match (&self.requirement.version, version) {
            (Some(_), None) => self.reject(path, Flaw::UnknownVersion),
            (Some(range), Some(version)) if !range.admits(&version) => {
                self.reject(path, Flaw::VersionOutOfRange(version));
            }
            (_, version) => {
                let path = path.to_owned();
                self.found.get_or_insert(Found { path, version });
            }
        }
    }

    pub fn reject(&mut self, path: &Path, flaw: Flaw) {
        let path = path.to_owned();
        let rejection = Rejection::Candidate { path, flaw };
        if !self.rejections.contains(&rejection) {
            self.rejections.push(rejection);
        }
    }

    /// Whether it has come across nothing at all, usable or not.
    pub fn is_empty_handed(&self) -> bool {
        self.found.is_none() && self.rejections.is_empty()
    }

    /// The problem of having found nothing usable. It names no target yet.
    pub fn problem(&self, advice_if_absent: String) -> Problem {
        let requirement = self.requirement;
        let subject = match requirement.sought {
            Some(kind) => format!("the {} {}", kind.noun(), requirement.label()),
            None => requirement.label(),
        };
        let (need, severity) = if requirement.is_optional {
            ("optional", Severity::Note)
        } else {
            ("required", Severity::Error)
        };
        let message = format!("{subject} is {need}, and was not found");
        Problem {
            severity,
            sought: requirement.sought,
            searched: self.places.clone(),
            instead: self.rejections.iter().map(Rejection::to_string).collect(),
            fix: Some(self.advice_on_version().unwrap_or(advice_if_absent)),
            ..Problem::error(Kind::Dependency, self.name(), message)
        }
    }

    /// What to do if the dependency is there, in a version that will not do.
    fn advice_on_version(&self) -> Option<String> {
        let name = self.name();
        for rejection in &self.rejections {
            let Rejection::Candidate { flaw, .. } = rejection else {
                continue;
            };
            match (flaw, &self.requirement.version) {
                (Flaw::UnknownVersion | Flaw::VersionOutOfRange(_), Some(range)) => {
                    return Some(format!(
                        "provide {name} {range} in its place, or change the range under `requires:`"
                    ));
                }
                (Flaw::RefusedByProject { version: Some(_) }, _) => {
                    return Some(format!(
                        "provide the version or the components of {name} that the project asks for"
                    ));
                }
                _ => {}
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::config::VersionRange;

    const ABSENT: &str = "install it";
    const RANGE: &str = "provide acme >=2 in its place, or change the range under `requires:`";
    const PROJECT: &str = "provide the version or the components of acme that the project asks for";

    fn acme_from_version_2() -> Requirement {
        Requirement {
            version: VersionRange::parse(">=2"),
            ..Requirement::program("acme")
        }
    }

    #[test]
    fn the_first_candidate_in_range_is_taken_and_each_other_is_listed_once() {
        let requirement = acme_from_version_2();
        let mut search = Search::new(&requirement);
        for (path, version) in [
            ("/a", Some("1.9")),
            ("/a", Some("1.9")),
            ("/b", None),
            ("/c", Some("2.1")),
            ("/d", Some("3")),
        ] {
            search.consider(Path::new(path), version.map(str::to_owned));
        }
        assert_eq!(
            search.problem(ABSENT.into()).instead,
            ["/a, version 1.9", "/b, whose version cannot be told"]
        );
        assert_eq!(search.found.unwrap().path, Path::new("/c"));
    }

    #[test]
    fn the_advice_follows_the_first_flaw_that_concerns_a_version() {
        let too_old = || Flaw::VersionOutOfRange("1".into());
        let refused = |version: Option<&str>| Flaw::RefusedByProject {
            version: version.map(str::to_owned),
        };
        let mentions_a_version = Flaw::DoesNotLink {
            complaint: "bad symbol, version 3".into(),
        };
        let requirement = acme_from_version_2();
        for (flaws, expected) in [
            (vec![], ABSENT),
            (vec![Flaw::UnknownVersion], RANGE),
            (vec![Flaw::DanglingLink, too_old()], RANGE),
            (vec![too_old(), refused(Some("2"))], RANGE),
            (vec![refused(Some("2")), too_old()], PROJECT),
            (vec![refused(None)], ABSENT),
            (vec![mentions_a_version], ABSENT),
        ] {
            let mut search = Search::new(&requirement);
            for flaw in flaws {
                // Neither a path nor a complaint may sway the advice.
                search.reject(Path::new("/find_package/acme"), flaw);
            }
            let problem = search.problem(ABSENT.into());
            assert_eq!(problem.fix.unwrap(), expected, "{:?}", problem.instead);
        }
    }
}
