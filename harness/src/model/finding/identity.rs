//! When two findings are the same, and when they have the same cause.

use std::collections::BTreeSet;

use super::{Course, Detail, Deviation, Discrepancy, Finding, Unsteady};
use crate::model::difference;
use crate::model::failure::{Failure, FailureMode, FailureSignature};
use crate::model::record::{ObstacleIdentity, TestResult, Variation};

/// What a finding states, without its targets, caveats and excerpts.
///
/// It is equal for one finding in two runs, however those runs were split, merged or started.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Identity<'a> {
    Untested(ObstacleIdentity<'a>),
    Failure(&'a FailureMode),
    Difference {
        discrepancy: &'a Discrepancy,
        is_equivalent: bool,
    },
    Instability {
        varies_with: &'a [Variation],
        results: [TestResult; 2],
        discrepancy: Option<&'a Discrepancy>,
    },
    Golden(Option<&'a Deviation>),
}

/// What findings with one cause have in common, in whatever case they show.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum CauseSignature<'a> {
    Failure(&'a FailureSignature),
    Output(&'a difference::Signature),
    /// How the scripts' runs differed apart from their outputs, such as in an exit status.
    Course(&'a Course),
    Instability {
        varies_with: &'a [Variation],
        /// Only if `varies_with` is empty.
        unsteady: Option<Unsteady>,
        pipeline: &'a str,
    },
    /// The first row that differs from the golden (the expected output), without its numbers.
    GoldenRow(String),
}

impl Finding {
    pub fn identity(&self) -> Identity<'_> {
        match &self.detail {
            Detail::Untested(obstacle) => Identity::Untested(obstacle.identity()),
            Detail::Failed(failure)
            | Detail::HiddenCrash(failure)
            | Detail::CheckBrokenByOrder { check: failure, .. } => Identity::Failure(&failure.mode),
            Detail::TargetsDiffer(disagreement) => Identity::Difference {
                discrepancy: &disagreement.discrepancy,
                is_equivalent: disagreement.is_equivalent,
            },
            Detail::Unstable(instability) => Identity::Instability {
                varies_with: &instability.varies_with,
                results: instability.results,
                discrepancy: instability.discrepancy.as_ref(),
            },
            Detail::Golden(mismatch) => Identity::Golden(mismatch.deviations.last()),
        }
    }

    /// `None` where the evidence is too little to tell one cause from another.
    pub fn signature(&self) -> Option<CauseSignature<'_>> {
        match &self.detail {
            Detail::Untested(_) => None,
            Detail::Failed(failure)
            | Detail::HiddenCrash(failure)
            | Detail::CheckBrokenByOrder { check: failure, .. } => {
                failure.signature.as_ref().map(CauseSignature::Failure)
            }
            Detail::TargetsDiffer(disagreement) => Some(match &disagreement.discrepancy {
                Discrepancy::Output { signature, .. } => CauseSignature::Output(signature),
                Discrepancy::Course(course) => CauseSignature::Course(course),
            }),
            Detail::Unstable(instability) => Some(CauseSignature::Instability {
                varies_with: &instability.varies_with,
                unsteady: match instability.varies_with[..] {
                    [] => Some(instability.unsteady()),
                    _ => None,
                },
                pipeline: &instability.pipeline,
            }),
            Detail::Golden(mismatch) => {
                Some(CauseSignature::GoldenRow(mismatch.excerpts.first()?.gist()))
            }
        }
    }

    /// For a failure that is known only by its exit status: what the command said, without warnings,
    /// numbers and paths, which vary with the input and the target. It is empty for any other.
    pub fn complaint(&self) -> BTreeSet<String> {
        let Some(Failure {
            signature: None,
            output,
            ..
        }) = self.failure()
        else {
            return BTreeSet::new();
        };
        let aside = pattern!(r"(?i)^qemu(-\w+)?: |\b(warning|note|remark): ");
        let particular = pattern!(r"\S*(/|\d|\w\.\w)\S*");
        let said = output.iter().filter(|line| !aside.is_match(line));
        said.map(|line| particular.replace_all(line, "…").into_owned())
            .collect()
    }
}
