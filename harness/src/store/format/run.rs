//! The top level of `run.json`, which records one run of the test cases on the targets. Users keep
//! these files, so the format has types of its own, and those in `model` are free to change.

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
    /// The version of the file's format.
    format: u32,
    /// The version of samebits that recorded the run.
    samebits: String,
    /// In RFC 3339 form.
    started: String,
    milliseconds: u64,
    /// The configuration's path as the user gave it.
    config: String,
    /// The same from the repository's root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    config_in_repository: Option<String>,
    config_sha256: Digest,
    commit: Option<String>,
    /// The git branch, and the commit's subject and time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    origin: Option<Origin>,
    /// The folder of the run's logs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    logs: Option<String>,
    /// A filter, `--target` or `--shard` left something out.
    partial: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    selection: Option<Selection>,
    /// Which findings the configuration accepted.
    policy: Policy,
    targets: Vec<TargetRecord>,
    /// Problems outside any one case.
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

/// What the run's cases and targets were chosen from, so that `samebits merge`, which joins partial
/// runs, knows what is missing.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Selection {
    /// Every case's id; empty if the run has them all.
    cases: Vec<String>,
    targets: Vec<String>,
    shard: Option<Shard>,
    /// A hash of the tests, the inputs, the expected outputs and any uncommitted changes.
    sources: Option<Digest>,
    /// The groups of cases that are listed by the built tools, and so may differ between targets.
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

/// Part `number` of the `of` parts into which the cases were split, counted from 1.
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
