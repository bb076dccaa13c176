//! Tests that stored JSON, when it is read into the model and written again, keeps its bytes.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::case::CaseRecord;
use super::observation::Observation;
use super::outcome::Outcome;
use super::policy::Policy;
use super::{Dependency, Problem, Run, TargetRecord};
use crate::model::{policy, problem, record};

fn rewrite_run(json: &str) -> String {
    let run: record::Run = serde_json::from_str::<Run>(json).unwrap().into();
    serde_json::to_string(&Run::from(&run)).unwrap()
}

fn rewrite<Stored, Model>(json: &str) -> String
where
    Stored: Serialize + DeserializeOwned + for<'a> From<&'a Model>,
    Model: From<Stored>,
{
    let model = Model::from(serde_json::from_str(json).unwrap());
    serde_json::to_string(&Stored::from(&model)).unwrap()
}

/// No string in these tests has a space in it.
fn compact(json: &str) -> String {
    json.split_whitespace().collect()
}

#[test]
fn a_released_run_keeps_its_bytes() {
    let sealed = include_str!("../../../tests/cli/fixtures/stored/format-1/run/run.json");
    let (fields, _checksum) = sealed.rsplit_once(r#","checksum":"#).unwrap();
    assert_eq!(rewrite_run(sealed), format!("{fields}}}"));
}

#[test]
fn a_run_with_every_field_keeps_its_bytes() {
    let json = include_str!("every-field.json");
    assert_eq!(rewrite_run(json), compact(json));
}

#[test]
fn defaults_stay_left_out() {
    type Rewrite = fn(&str) -> String;
    let table: [(Rewrite, &str); 7] = [
        (
            rewrite_run,
            r#"{"format":1, "samebits":"", "started":"", "milliseconds":0, "config":"",
                "config_sha256":"HASH", "commit":null, "partial":false,
                "selection":{"cases":[], "targets":[], "shard":null, "sources":null},
                "policy":{"allow":[], "known":[], "ops":{"pure":[], "commutative":[]}},
                "targets":[], "findings":[], "cases":[]}"#,
        ),
        (
            rewrite::<TargetRecord, record::TargetRecord>,
            r#"{"name":"", "processor":"", "big_endian":false, "emulated":false,
                "compiler":null, "qemu":null, "packages":{}}"#,
        ),
        (
            rewrite::<Dependency, record::Dependency>,
            r#"{"name":"", "found":false}"#,
        ),
        (
            rewrite::<Problem, problem::Problem>,
            r#"{"kind":"build", "name":"", "severity":"error", "targets":[], "message":""}"#,
        ),
        (
            rewrite::<CaseRecord, record::CaseRecord>,
            r#"{"id":"", "file":"", "is_pipeline":false, "timeout_seconds":60.0, "outcomes":{}}"#,
        ),
        (
            rewrite::<Outcome, record::Outcome>,
            r#"{"result":"error", "sha256":null, "milliseconds":0,
                "obstacle":{"kind":"harness", "message":""}}"#,
        ),
        (
            rewrite::<Observation, record::Observation>,
            r#"{"exit":null, "line":0, "command":"", "stdout":"HASH", "stderr":"HASH",
                "steps":[{"line":0, "tool":"", "args":[], "expects":"success", "exit":null,
                          "stdin":"HASH", "stdout":"HASH", "stderr":"HASH"}],
                "files":{}}"#,
        ),
    ];
    for (rewrite, json) in table {
        let json = compact(json).replace("HASH", &"0".repeat(64));
        assert_eq!(rewrite(&json), json);
    }
}

#[test]
fn absent_fields_get_their_defaults_and_unknown_ones_are_ignored() {
    assert_eq!(
        rewrite::<Policy, policy::Policy>(r#"{"added_later":1}"#),
        r#"{"allow":[],"known":[],"ops":{"pure":[],"commutative":[]}}"#
    );
}
