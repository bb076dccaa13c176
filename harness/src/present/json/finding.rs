//! The JSON of a finding: one thing that is wrong with one test case, such as a crash, or an output
//! that differs between targets (builds of the compiler).
//!
//! docs/commands.md describes the document, under "JSON".

use serde::Serialize;

use super::convert_all;
use super::excerpt::ExcerptJson;
use super::explanation::ExplanationJson;
use super::problem::LocationJson;
use crate::model::finding::{Detail, Status};
use crate::model::kind::Kind;
use crate::model::record::Variation;
use crate::present::wording::finding::FindingText;

#[derive(Serialize)]
pub struct FindingJson<'a> {
    kind: Kind,
    /// Whether it fails the run, or is accepted as `allowed` or `known`.
    status: Status,
    /// What it is about: a missing thing, the place of a crash, or a diagnostic's op.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    /// Those that differ from the run's first target, or on which the failure happened.
    targets: &'a [String],
    message: String,
    /// The targets, grouped by the output that they gave.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    groups: &'a [Vec<String>],
    /// Equal for findings with the same cause, in whatever case.
    #[serde(skip_serializing_if = "Option::is_none")]
    signature: Option<String>,
    /// For an output that changes from run to run: what it depends on, such as the heap layout.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    varies_with: &'a [Variation],
    /// Ops that, declared free of side effects, would make the outputs equivalent.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    needs_pure: &'a [String],
    /// The command or the written file in which it showed.
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<String>,
    /// Every file that differs in this way.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    files: Vec<&'a str>,
    /// The line of the input, the test or the compiler at which a failure happened.
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<LocationJson>,
    /// The lines that differ.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    excerpts: Vec<ExcerptJson>,
    /// What the failing command printed.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    output: &'a [String],
    /// The likely cause, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
    /// Why it is accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// The command that shows it again.
    #[serde(skip_serializing_if = "Option::is_none")]
    reproduce: Option<String>,
    /// The `samebits why` command that would investigate it.
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<String>,
    /// What `samebits why` found, if it has investigated.
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<ExplanationJson<'a>>,
}

impl<'a> From<FindingText<'a>> for FindingJson<'a> {
    fn from(text: FindingText<'a>) -> Self {
        let finding = text.finding;
        Self {
            kind: finding.kind(),
            status: finding.status(),
            name: text.name(),
            targets: &finding.targets,
            groups: finding.groups(),
            signature: text.signature(),
            varies_with: match &finding.detail {
                Detail::Unstable(instability) if !instability.varies_with.is_empty() => {
                    &instability.varies_with
                }
                _ => text
                    .explanation
                    .map_or(&[], |explanation| explanation.varies_with.as_slice()),
            },
            needs_pure: finding.needs_pure(),
            location: finding.location().map(LocationJson::from),
            output: text.output(),
            message: text.message,
            step: text.step,
            files: finding.files(),
            excerpts: convert_all(text.excerpts),
            cause: text.cause,
            fix: text.fix,
            reason: text.reason,
            reproduce: text.reproduce,
            next: text.next,
            why: text.explanation.map(ExplanationJson::from),
        }
    }
}
