//! The JSON of a case's finding.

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
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    targets: &'a [String],
    message: String,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    groups: &'a [Vec<String>],
    #[serde(skip_serializing_if = "Option::is_none")]
    signature: Option<String>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    varies_with: &'a [Variation],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    needs_pure: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<LocationJson>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    excerpts: Vec<ExcerptJson>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    output: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reproduce: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<String>,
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
                Detail::Unstable(instability) => &instability.varies_with,
                _ => &[],
            },
            needs_pure: finding.needs_pure(),
            location: finding.location().map(LocationJson::from),
            output: text.output(),
            message: text.message,
            step: text.step,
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
