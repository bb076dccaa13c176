//! Something wrong with one case: what it is, with its evidence, and what qualifies it.

mod cause;
mod disagreement;
mod golden;
mod identity;
mod instability;
mod site;

use indexmap::IndexSet;
use serde::Serialize;

use crate::base::text::saved::Form;
use crate::model::excerpt::Excerpt;
use crate::model::failure::{Crash, Failure};
use crate::model::kind::Kind;
use crate::model::location::Location;
use crate::model::record::{Explanation, Obstacle};
pub use cause::{CppCause, LikelyCause, RuledOut, RustCause, SourceLanguage, Twins, VersionSkew};
pub use disagreement::{Course, Disagreement, Discrepancy, Place};
pub use golden::{Deviation, GoldenMismatch};
pub use identity::{CauseSignature, Identity};
pub use instability::{Instability, Shaking, Unsteady};
pub use site::{Aspect, Site};

#[derive(Clone, Debug)]
pub struct Finding {
    pub detail: Detail,
    /// Those that differ from the reference (the first target), or on which the failure happened.
    pub targets: Vec<String>,
    /// The command or the written file in which it showed.
    pub place: Option<Place>,
    /// Every place at which a difference or an instability showed. A failure has only those of the
    /// differences that follow from it.
    pub sites: Vec<Site>,
    pub caveats: Vec<Caveat>,
    /// `None` if it fails the run.
    pub acceptance: Option<Acceptance>,
    /// A dependency that just these targets were built without. Nothing proves that it is the
    /// cause.
    pub missing_dependency: Option<String>,
    /// For a failure on reversed targets alone: one of them, and its twin, which passes.
    pub twins: Option<Twins>,
    /// What `why` found.
    pub explanation: Option<Box<Explanation>>,
}

#[derive(Clone, Debug)]
pub enum Detail {
    /// The case could not be tested.
    Untested(Obstacle),
    Failed(Failure),
    /// A tool crashed, and the script went on or was expected to fail.
    HiddenCrash(Failure),
    /// A CHECK fails on just one side of a difference in order, and nothing else differs.
    CheckBrokenByOrder {
        check: Failure,
        order: Box<Disagreement>,
    },
    TargetsDiffer(Disagreement),
    /// A target disagrees with itself.
    Unstable(Instability),
    /// The output does not match its golden, the saved expected output, or has none.
    Golden(GoldenMismatch),
}

/// Something that the reader should know about a finding. It is no part of the finding's identity.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Caveat {
    /// The failed command has a character that only looks like a space.
    FalseSpace(String),
    /// The case passes on these other targets.
    PassesOn(Vec<String>),
    FailsOnEveryTarget,
    /// No target passes, and these fail in another way.
    FailsOtherwiseOn(Vec<String>),
    /// These targets crashed in the same step and left no stack, so only that much is known to be
    /// the same.
    NoStackOn(Vec<String>),
    /// The case's file was saved in a form that tools stumble over.
    SavedAs {
        file: String,
        form: Form,
    },
    /// No single run saw the targets disagree, so none ran the case again to rule out flakiness.
    FirstSeenInMerge,
    /// The result came from a warm server, which reuses a started tool, and the run ended before a
    /// fresh process could confirm it.
    NotConfirmedCold,
    /// The instability is accepted, and each output or step that varies is compared with nothing.
    VaryingOutputNotCompared,
    /// The instability is accepted, and the steady lines of an output that varies are compared.
    VaryingLinesNotCompared,
    /// The difference is known and has no golden, so another of its kind would pass too.
    NotPinnedByGolden,
    /// Later output, which was made from the output that differs, has differences of these kinds.
    FollowedBy(Vec<Kind>),
}

/// Why a finding does not fail the run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Acceptance {
    /// Its kind is under `allow:`.
    Allowed,
    Known(Excuse),
}

/// What makes one finding of one case known.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Excuse {
    /// An entry under `known:`, with this reason.
    Listed(String),
    /// The test is marked XFAIL.
    ExpectedFailure,
}

/// In order from the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Failing,
    Allowed,
    Known,
}

impl Finding {
    pub fn new(detail: Detail, targets: Vec<String>) -> Self {
        Self {
            detail,
            targets,
            place: None,
            sites: Vec::new(),
            caveats: Vec::new(),
            acceptance: None,
            missing_dependency: None,
            twins: None,
            explanation: None,
        }
    }

    pub fn kind(&self) -> Kind {
        match &self.detail {
            Detail::Untested(obstacle) => obstacle.kind,
            Detail::Failed(failure) | Detail::HiddenCrash(failure) => failure.kind(),
            Detail::CheckBrokenByOrder { .. } => Kind::Check,
            Detail::TargetsDiffer(disagreement) => disagreement.kind,
            Detail::Unstable(_) => Kind::Unstable,
            Detail::Golden(_) => Kind::Golden,
        }
    }

    pub fn status(&self) -> Status {
        match self.acceptance {
            None => Status::Failing,
            Some(Acceptance::Allowed) => Status::Allowed,
            Some(Acceptance::Known(_)) => Status::Known,
        }
    }

    pub fn excuse(&self) -> Option<&Excuse> {
        match &self.acceptance {
            Some(Acceptance::Known(excuse)) => Some(excuse),
            Some(Acceptance::Allowed) | None => None,
        }
    }

    pub fn is_failing(&self) -> bool {
        self.acceptance.is_none()
    }

    pub fn is_difference(&self) -> bool {
        matches!(self.detail, Detail::TargetsDiffer(_))
    }

    /// Whether its sites say all that there is to it.
    pub fn consists_of_sites(&self) -> bool {
        matches!(self.detail, Detail::TargetsDiffer(_) | Detail::Unstable(_))
    }

    /// Whether it shows in what a golden pins.
    pub fn is_in_transcript(&self) -> bool {
        !self.consists_of_sites()
            || self
                .sites
                .iter()
                .any(|site| site.aspect == Aspect::Transcript)
    }

    /// Every file in which it showed.
    pub fn files(&self) -> Vec<&str> {
        let mut names = IndexSet::new();
        for site in &self.sites {
            names.extend(site.place.as_ref().and_then(Place::file));
            names.extend(site.other_name.as_deref());
        }
        Vec::from_iter(names)
    }

    pub fn failure(&self) -> Option<&Failure> {
        match &self.detail {
            Detail::Failed(failure) | Detail::HiddenCrash(failure) => Some(failure),
            Detail::CheckBrokenByOrder { check, .. } => Some(check),
            _ => None,
        }
    }

    pub fn crash(&self) -> Option<&Crash> {
        self.failure()?.crash()
    }

    pub fn location(&self) -> Option<&Location> {
        self.failure()?.location.as_ref()
    }

    /// For a difference: the targets that agree with each other, the reference's group first.
    pub fn groups(&self) -> &[Vec<String>] {
        match &self.detail {
            Detail::TargetsDiffer(disagreement) => &disagreement.groups,
            _ => &[],
        }
    }

    /// Its own targets, and those that they were compared with.
    pub fn involved_targets(&self) -> impl Iterator<Item = &String> {
        self.targets.iter().chain(self.groups().iter().flatten())
    }

    /// Ops that, declared pure, would make the outputs equivalent.
    pub fn needs_pure(&self) -> &[String] {
        match &self.detail {
            Detail::TargetsDiffer(disagreement) => disagreement.discrepancy.needs_pure(),
            _ => &[],
        }
    }

    pub fn excerpts(&self) -> &[Excerpt] {
        match &self.detail {
            Detail::CheckBrokenByOrder { order, .. } => &order.excerpts,
            Detail::TargetsDiffer(disagreement) => &disagreement.excerpts,
            Detail::Unstable(instability) => instability.excerpt.as_slice(),
            Detail::Golden(mismatch) => &mismatch.excerpts,
            Detail::Untested(_) | Detail::Failed(_) | Detail::HiddenCrash(_) => &[],
        }
    }

    /// Whether `samebits why` can follow it into one command of the case.
    pub fn can_be_traced(&self) -> bool {
        match self.kind() {
            Kind::Unstable => true,
            Kind::Crash | Kind::Diagnostic | Kind::Check => self.place.is_some(),
            _ => self.is_difference(),
        }
    }
}
