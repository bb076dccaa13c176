//! The sentence that says what is wrong with a test case (a finding), with its caveats: remarks
//! that qualify it, such as that it could not be run again.

use std::fmt;

use crate::base::text::list;
use crate::model::failure::FailureSignature;
use crate::model::finding::{
    CauseSignature, Caveat, Course, Detail, Deviation, Disagreement, Discrepancy, Excuse, Finding,
    Instability, Place, Unsteady,
};
use crate::model::record::Variation;

pub fn message(finding: &Finding) -> String {
    let mut message = match &finding.detail {
        Detail::Untested(obstacle) => obstacle.message.clone(),
        Detail::Failed(failure)
        | Detail::HiddenCrash(failure)
        | Detail::CheckBrokenByOrder { check: failure, .. } => failure.mode.to_string(),
        Detail::TargetsDiffer(disagreement) => of_disagreement(disagreement),
        Detail::Unstable(instability) => of_instability(instability),
        Detail::Golden(mismatch) => of_golden(mismatch.deviations.last()),
    };
    message.extend(finding.caveats.iter().map(of_caveat));
    message
}

/// How the targets differ. `needs_pure` lists the unknown ops that would have to be free of side
/// effects for the two outputs to be the same program.
pub fn of_disagreement(disagreement: &Disagreement) -> String {
    let mut message = of_discrepancy(&disagreement.discrepancy);
    let undeclared = disagreement.discrepancy.needs_pure();
    let ops = list(undeclared.iter().map(|op| format!("`{op}`")));
    match undeclared.len() {
        0 => {}
        1 => {
            message += &format!(
                ". {ops} is unknown to samebits; the programs are equivalent if it has no effects"
            )
        }
        _ => {
            message += &format!(
                ". {ops} are unknown to samebits; \
                 the programs are equivalent if they have no effects"
            )
        }
    }
    if disagreement.is_equivalent {
        message += "; the programs are equivalent";
    }
    message
}

fn of_discrepancy(discrepancy: &Discrepancy) -> String {
    match discrepancy {
        Discrepancy::Output { description, .. } => description.to_string(),
        Discrepancy::Course(course) => course.to_string(),
    }
}

fn of_instability(instability: &Instability) -> String {
    let headline = instability_headline(&instability.varies_with);
    let [first, second] = instability.results;
    match &instability.discrepancy {
        None => format!("{headline}: {first}, then {second}"),
        Some(discrepancy) if first == second => {
            format!("{headline}: {}", of_discrepancy(discrepancy))
        }
        Some(discrepancy) => format!(
            "{headline}: {first}, then {second}; {}",
            of_discrepancy(discrepancy)
        ),
    }
}

fn instability_headline(varies_with: &[Variation]) -> String {
    if varies_with.is_empty() {
        return "two runs on one target differ".to_owned();
    }
    let variations = varies_with.iter().map(|variation| variation.description());
    format!("the output changes with {}", list(variations))
}

/// How the output deviates from its golden, the saved expected output.
fn of_golden(deviation: Option<&Deviation>) -> String {
    match deviation {
        None => "there is no golden".to_owned(),
        Some(Deviation::GoldenSavedAs { path, form }) => format!(
            "{path} {}, and is otherwise the same as the output",
            form.description()
        ),
        Some(Deviation::OutputSavedAs { path, form }) => format!(
            "the output {}, and is otherwise the same as {path}",
            form.description()
        ),
        Some(Deviation::TrailingWhitespace { path }) => format!(
            "the output differs from {path} only in white space at the ends of lines, \
             which editors change"
        ),
        Some(Deviation::Contents { path }) => format!("the output differs from {path}"),
    }
}

/// The caveat's words, with the punctuation that joins them to the message.
fn of_caveat(caveat: &Caveat) -> String {
    match caveat {
        Caveat::FalseSpace(space) => format!("; the command has {space}"),
        Caveat::PassesOn(targets) => format!(" (not on {})", list(targets)),
        Caveat::FailsOnEveryTarget => {
            " (on every target, so the architecture is not the cause)".into()
        }
        Caveat::FailsOtherwiseOn(targets) => {
            format!(" (it fails in another way on {})", list(targets))
        }
        Caveat::NoStackOn(targets) => format!("; there is no stack from {}", list(targets)),
        Caveat::SavedAs { file, form } => format!("; {file} {}", form.description()),
        Caveat::FirstSeenInMerge => {
            "; it was first seen in `merge`, so it could not be run again to rule out flakiness"
                .into()
        }
        Caveat::NotConfirmedCold => "; the run ended before a cold start could confirm it".into(),
        Caveat::VaryingOutputNotCompared => {
            "; each output or step that varies is left out whole, so a difference between targets in \
             it would pass too".into()
        }
        Caveat::VaryingLinesNotCompared => {
            "; the lines and arguments that vary are not compared, nor are lines like them or the \
             order of that output, and no golden pins it".into()
        }
        Caveat::FollowedBy(kinds) => {
            let kinds = list(kinds.iter().map(|kind| format!("`{kind}`")));
            format!("; what is made from this output differs too, by {kinds}")
        }
        Caveat::NotPinnedByGolden => {
            "; no golden pins it, so another difference of this kind would pass too".into()
        }
    }
}

/// A signature is what findings with one cause have in common, and is used to group them.
pub fn of_signature(signature: CauseSignature<'_>) -> String {
    match signature {
        CauseSignature::Failure(FailureSignature::CrashWithin { place, distinction }) => {
            format!("{place}: {distinction}")
        }
        CauseSignature::Failure(signature) => signature.to_string(),
        CauseSignature::Output(signature) => signature.to_string(),
        CauseSignature::Course(course) => course.to_string(),
        CauseSignature::Instability {
            varies_with,
            unsteady,
            pipeline,
        } => {
            let what = match unsteady {
                Some(Unsteady::Order) => ": an order",
                Some(Unsteady::Address) => ": an address",
                Some(Unsteady::Contents) => ": a value or a line",
                Some(Unsteady::Course) => ": the script's course",
                None => "",
            };
            format!("{} in {pipeline}{what}", instability_headline(varies_with))
        }
        CauseSignature::GoldenRow(row) => row,
    }
}

/// A `Course` is a difference in how the case's script went, and not in an output's contents.
impl fmt::Display for Course {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ExitsDiffer {
                tool,
                exits: [left, right],
            } => write!(out, "`{tool}` ends differently: {left} against {right}"),
            Self::StepOnOneSide => write!(out, "this step runs on only one side"),
            Self::FileOnOneSide { name } => write!(out, "{name} is written on only one side"),
            Self::FileRenamed {
                names: [left, right],
            } => write!(
                out,
                "equal contents are written under other names: {left} against {right}"
            ),
            Self::ResultsDiffer([left, right]) => {
                write!(out, "the case ends differently: {left} against {right}")
            }
        }
    }
}

pub fn of_place(place: &Place) -> String {
    match place {
        Place::Step { command } => command.clone(),
        Place::Stderr { command } => format!("the stderr of {command}"),
        Place::Written { command, name } => format!("file {name}, written by {command}"),
        Place::ScriptStderr => "the script's stderr".to_owned(),
        Place::File { name } => format!("file {name}"),
        Place::ScriptStdout => "the script's stdout".to_owned(),
    }
}

impl fmt::Display for Excuse {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Listed(reason) => write!(out, "{reason}"),
            Self::ExpectedFailure => write!(out, "the test is marked XFAIL"),
        }
    }
}
