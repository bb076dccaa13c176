//! The stored form of a whole run of the test cases on the targets, which is `run.json`.
//!
//! The fields are documented on `Run` and `Selection` in `model::record`, and on
//! `model::shard::Shard`.

use serde::{Deserialize, Serialize, Serializer};

use super::case::CaseRecord;
use super::convert_all;
use super::origin::Origin;
use super::policy::Policy;
use super::problem::Problem;
use super::target::TargetRecord;
use crate::base::digest::Digest;
use crate::model::record;
use crate::model::shard;

/// `Cases` is a `Vec` for reading, and `CasesToWrite` for writing.
#[derive(Serialize, Deserialize)]
pub struct Run<Cases = Vec<CaseRecord>> {
    format: u32,
    samebits: String,
    started: String,
    milliseconds: u64,
    config: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    config_in_repository: Option<String>,
    config_sha256: Digest,
    commit: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    origin: Option<Origin>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    logs: Option<String>,
    partial: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    selection: Option<Selection>,
    policy: Policy,
    targets: Vec<TargetRecord>,
    findings: Vec<Problem>,
    cases: Cases,
}

/// Converts each case as it is written, so that a large run is never in memory twice.
pub struct CasesToWrite<'a>(&'a [record::CaseRecord]);

impl Serialize for CasesToWrite<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(CaseRecord::from))
    }
}

impl<'a> From<&'a record::Run> for Run<CasesToWrite<'a>> {
    fn from(run: &'a record::Run) -> Self {
        let record::Run {
            format,
            samebits,
            started,
            milliseconds,
            config,
            config_in_repository,
            config_sha256,
            commit,
            origin,
            logs,
            partial,
            selection,
            policy,
            targets,
            findings,
            cases,
        } = run;
        Self {
            format: *format,
            samebits: samebits.clone(),
            started: started.clone(),
            milliseconds: *milliseconds,
            config: config.clone(),
            config_in_repository: config_in_repository.clone(),
            config_sha256: *config_sha256,
            commit: commit.clone(),
            origin: origin.as_ref().map(Into::into),
            logs: logs.clone(),
            partial: *partial,
            selection: selection.as_ref().map(Into::into),
            policy: policy.into(),
            targets: convert_all(targets),
            findings: convert_all(findings),
            cases: CasesToWrite(cases),
        }
    }
}

impl From<Run> for record::Run {
    fn from(stored: Run) -> Self {
        let Run {
            format,
            samebits,
            started,
            milliseconds,
            config,
            config_in_repository,
            config_sha256,
            commit,
            origin,
            logs,
            partial,
            selection,
            policy,
            targets,
            findings,
            cases,
        } = stored;
        Self {
            format,
            samebits,
            started,
            milliseconds,
            config,
            config_in_repository,
            config_sha256,
            commit,
            origin: origin.map(Into::into),
            logs,
            partial,
            selection: selection.map(Into::into),
            policy: policy.into(),
            targets: convert_all(targets),
            findings: convert_all(findings),
            cases: convert_all(cases),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Selection {
    cases: Vec<String>,
    targets: Vec<String>,
    shard: Option<Shard>,
    sources: Option<Digest>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    discovered: Vec<String>,
}

impl From<&record::Selection> for Selection {
    fn from(selection: &record::Selection) -> Self {
        let record::Selection {
            cases,
            targets,
            shard,
            sources,
            discovered,
        } = selection;
        Self {
            cases: cases.clone(),
            targets: targets.clone(),
            shard: shard.as_ref().map(Into::into),
            sources: *sources,
            discovered: discovered.clone(),
        }
    }
}

impl From<Selection> for record::Selection {
    fn from(stored: Selection) -> Self {
        let Selection {
            cases,
            targets,
            shard,
            sources,
            discovered,
        } = stored;
        Self {
            cases,
            targets,
            shard: shard.map(Into::into),
            sources,
            discovered,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Shard {
    number: u64,
    of: u64,
}

impl From<&shard::Shard> for Shard {
    fn from(shard: &shard::Shard) -> Self {
        let shard::Shard { number, of } = shard;
        Self {
            number: *number,
            of: *of,
        }
    }
}

impl From<Shard> for shard::Shard {
    fn from(stored: Shard) -> Self {
        let Shard { number, of } = stored;
        Self { number, of }
    }
}
