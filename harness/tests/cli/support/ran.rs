//! A finished samebits command, and questions to ask of it.

use std::fmt;
use std::process::Output;

use serde_json::Value;

pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl fmt::Display for Ran {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "status {:?}\n--- stdout\n{}\n--- stderr\n{}",
            self.status, self.stdout, self.stderr
        )
    }
}

fn summarise(findings: &Value) -> Vec<String> {
    let one = |finding: &Value| {
        let targets: Vec<&str> = finding["targets"]
            .as_array()
            .unwrap()
            .iter()
            .map(|name| name.as_str().unwrap())
            .collect();
        let note = [&finding["status"], &finding["severity"]]
            .into_iter()
            .filter_map(Value::as_str)
            .find(|word| !["failing", "error"].contains(word));
        let words = [
            finding["kind"].as_str().unwrap(),
            &targets.join(","),
            note.unwrap_or(""),
        ];
        words
            .into_iter()
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    };
    findings.as_array().unwrap().iter().map(one).collect()
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{self}");
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no `{text}` in {self}"
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "`{text}` in {self}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self}"))
    }

    pub fn ids(&self) -> Vec<String> {
        self.json()["cases"]
            .as_array()
            .unwrap()
            .iter()
            .map(|case| case["id"].as_str().unwrap().to_owned())
            .collect()
    }

    /// The first case whose id starts with `prefix`.
    #[track_caller]
    pub fn case(&self, prefix: &str) -> Value {
        let index = self.ids().iter().position(|id| id.starts_with(prefix));
        self.json()["cases"][index.unwrap_or_else(|| panic!("no case {prefix} in {self}"))].clone()
    }

    /// Each target's result, in the run's order.
    #[track_caller]
    pub fn results(&self, prefix: &str) -> String {
        let (case, run) = (self.case(prefix), self.json());
        let result = |target: &Value| {
            case["targets"][target["name"].as_str().unwrap()]["result"]
                .as_str()
                .unwrap()
                .to_owned()
        };
        run["targets"]
            .as_array()
            .unwrap()
            .iter()
            .map(result)
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[track_caller]
    pub fn hash(&self, prefix: &str, target: &str) -> String {
        self.case(prefix)["targets"][target]["sha256"]
            .as_str()
            .unwrap_or_else(|| panic!("no hash in {self}"))
            .to_owned()
    }

    /// A case's findings as `KIND TARGETS`, with the status unless it is `failing`.
    #[track_caller]
    pub fn findings(&self, prefix: &str) -> Vec<String> {
        summarise(&self.case(prefix)["findings"])
    }

    pub fn run_findings(&self) -> Vec<String> {
        summarise(&self.json()["findings"])
    }

    /// The one finding of the run as a whole that is called `name`.
    #[track_caller]
    pub fn named(&self, name: &str) -> Value {
        let findings = self.json()["findings"].as_array().unwrap().clone();
        let named: Vec<Value> = findings
            .into_iter()
            .filter(|finding| finding["name"] == name)
            .collect();
        assert_eq!(named.len(), 1, "`{name}` in {self}");
        named[0].clone()
    }

    /// Every finding that is not a case's, as `SEVERITY KIND NAME`, sorted.
    pub fn by_name(&self) -> Vec<String> {
        let words = |finding: &Value| {
            ["severity", "kind", "name"]
                .map(|field| finding[field].as_str().unwrap())
                .join(" ")
        };
        let mut all: Vec<String> = self.json()["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(words)
            .collect();
        all.sort();
        all
    }

    /// A field of a case's first finding.
    #[track_caller]
    pub fn detail(&self, prefix: &str, field: &str) -> String {
        let value = &self.case(prefix)["findings"][0][field];
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    }
}
