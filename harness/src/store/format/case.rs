//! One test case as `run.json` stores it: what it did on each target, its reruns, and its goldens
//! (expected outputs). These types copy those of `model::record`, so that the model can change
//! without changing the files that users keep.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::convert_all;
use super::explanation::Explanation;
use super::outcome::Outcome;
use crate::base::digest::Digest;
use crate::base::text::saved::Form;
use crate::model::record::{self, Variation};

#[derive(Serialize, Deserialize)]
pub struct CaseRecord {
    id: String,
    /// The input or the test, relative to the configuration.
    file: String,
    /// The case is a configured command (a pipeline) run over `file`, and not a lit test.
    is_pipeline: bool,
    /// For a pipeline that tries each compiler pass: this case's. Empty for the case without a
    /// pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pass: Option<String>,
    timeout_seconds: f64,
    /// Each target's first run, by the target's name.
    outcomes: IndexMap<String, Outcome>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    reruns: BTreeMap<String, Vec<Rerun>>,
    /// Left out for a case that takes no goldens, which is not the same as an empty list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    goldens: Option<Vec<Golden>>,
    /// Its targets ran in separate jobs and first disagreed in `samebits merge`, so it was not
    /// rerun.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    differs_only_when_merged: bool,
    /// What `samebits why` found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    explanations: Vec<Explanation>,
    /// What is unusual about how `file` was saved, such as CRLF line endings, if the case failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    saved_as: Option<Form>,
}

impl From<&record::CaseRecord> for CaseRecord {
    fn from(case: &record::CaseRecord) -> Self {
        let record::CaseRecord {
            id,
            file,
            is_pipeline,
            pass,
            timeout_seconds,
            outcomes,
            reruns,
            goldens,
            differs_only_when_merged,
            explanations,
            saved_as,
        } = case;
        Self {
            id: id.clone(),
            file: file.clone(),
            is_pipeline: *is_pipeline,
            pass: pass.clone(),
            timeout_seconds: *timeout_seconds,
            outcomes: outcomes
                .iter()
                .map(|(target, outcome)| (target.clone(), outcome.into()))
                .collect(),
            reruns: reruns
                .iter()
                .map(|(target, reruns)| (target.clone(), convert_all(reruns)))
                .collect(),
            goldens: goldens.as_ref().map(convert_all),
            differs_only_when_merged: *differs_only_when_merged,
            explanations: convert_all(explanations),
            saved_as: *saved_as,
        }
    }
}

impl From<CaseRecord> for record::CaseRecord {
    fn from(stored: CaseRecord) -> Self {
        let CaseRecord {
            id,
            file,
            is_pipeline,
            pass,
            timeout_seconds,
            outcomes,
            reruns,
            goldens,
            differs_only_when_merged,
            explanations,
            saved_as,
        } = stored;
        Self {
            id,
            file,
            is_pipeline,
            pass,
            timeout_seconds,
            outcomes: outcomes
                .into_iter()
                .map(|(target, outcome)| (target, outcome.into()))
                .collect(),
            reruns: reruns
                .into_iter()
                .map(|(target, reruns)| (target, convert_all(reruns)))
                .collect(),
            goldens: goldens.map(convert_all),
            differs_only_when_merged,
            explanations: convert_all(explanations),
            saved_as,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Golden {
    path: String,
    /// Empty if the golden is for every target.
    targets: Vec<String>,
    sha256: Digest,
}

impl From<&record::Golden> for Golden {
    fn from(golden: &record::Golden) -> Self {
        let record::Golden {
            path,
            targets,
            sha256,
        } = golden;
        Self {
            path: path.clone(),
            targets: targets.clone(),
            sha256: *sha256,
        }
    }
}

impl From<Golden> for record::Golden {
    fn from(stored: Golden) -> Self {
        let Golden {
            path,
            targets,
            sha256,
        } = stored;
        Self {
            path,
            targets,
            sha256,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Rerun {
    /// The one thing that was changed on purpose, such as the heap's layout.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    variation: Option<Variation>,
    /// `--shake` ran it, and so held everything but `variation` still.
    #[serde(default)]
    is_shaken: bool,
    /// `--shake` could not hold the addresses outside the heap still on this target.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_moving_addresses: bool,
    /// The rerun's outcome, or `None` if it equals that of the first run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    differently: Option<Box<Outcome>>,
}

impl From<&record::Rerun> for Rerun {
    fn from(rerun: &record::Rerun) -> Self {
        let record::Rerun {
            variation,
            is_shaken,
            has_moving_addresses,
            differently,
        } = rerun;
        Self {
            variation: *variation,
            is_shaken: *is_shaken,
            has_moving_addresses: *has_moving_addresses,
            differently: differently
                .as_deref()
                .map(|outcome| Box::new(outcome.into())),
        }
    }
}

impl From<Rerun> for record::Rerun {
    fn from(stored: Rerun) -> Self {
        let Rerun {
            variation,
            is_shaken,
            has_moving_addresses,
            differently,
        } = stored;
        Self {
            variation,
            is_shaken,
            has_moving_addresses,
            differently: differently.map(|outcome| Box::new((*outcome).into())),
        }
    }
}
