//! The parts of a workflow's and an action's file that the imitation knows. Any other is an error.

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

pub type Table = IndexMap<String, Value>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Step {
    pub id: Option<String>,
    pub name: Option<String>,
    pub r#if: Option<String>,
    pub uses: Option<String>,
    pub with: Table,
    pub run: Option<String>,
    pub shell: Option<String>,
    pub env: Table,
    pub working_directory: String,
    pub continue_on_error: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Job {
    needs: Value,
    pub r#if: Option<String>,
    pub uses: Option<String>,
    pub with: Table,
    pub container: Value,
    pub permissions: Table,
    pub strategy: Value,
    pub env: Table,
    pub outputs: Table,
    pub steps: Vec<Step>,
    runs_on: IgnoredAny,
    concurrency: IgnoredAny,
    environment: IgnoredAny,
}

impl Job {
    pub fn needs(&self) -> Vec<&str> {
        match self.needs.as_array() {
            Some(names) => names.iter().filter_map(Value::as_str).collect(),
            None => Vec::from_iter(self.needs.as_str()),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Workflow {
    pub on: Value,
    pub env: Table,
    pub jobs: IndexMap<String, Job>,
}

#[derive(Deserialize)]
pub struct Action {
    pub inputs: Value,
    pub runs: Composite,
}

#[derive(Deserialize)]
pub struct Composite {
    pub steps: Vec<Step>,
}

pub fn parse<T: DeserializeOwned>(text: &str) -> T {
    serde_saphyr::from_str(text).unwrap()
}
