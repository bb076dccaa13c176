//! Executes a user's workflow, and with it this repository's workflows and action, as GitHub would.
//! Their shell steps really run, on this machine and not in the job's image. GitHub's own actions are
//! imitated.

mod actions;
mod cache;
mod expression;
mod machine;
mod syntax;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::server::{Server, TOKEN};
use crate::support::{Project, REPOSITORY};
use cache::{Cache, DEFAULT_REF};
use expression::{fill, is_due, text};
use machine::Machine;
use syntax::{Job, Table, Workflow, parse};

#[derive(Clone, Copy)]
pub enum Event {
    Push,
    PullRequest,
    /// A fork's code, in a run that counts as the base branch's.
    PullRequestTarget,
    /// The end of the run before, which a fork's pull request started.
    ForksRunEnded,
}

impl Event {
    fn git_ref(self) -> &'static str {
        match self {
            Self::PullRequest => "refs/pull/1/merge",
            Self::Push | Self::PullRequestTarget | Self::ForksRunEnded => DEFAULT_REF,
        }
    }
}

/// What befalls a job as it starts.
#[derive(Clone, Copy, PartialEq)]
pub enum Mishap {
    MachineLost,
    RunCancelled,
}

/// A job that has ended, or was skipped.
pub struct Status {
    /// As GitHub shows it, such as `determinism / shard (2)`.
    pub name: String,
    pub result: String,
    /// The job's image and its options.
    pub container: String,
    pub log: String,
}

pub struct Runner<'a> {
    project: &'a Project,
    server: &'a Server,
    pub cache: Cache,
    /// For the next run only. Each job is named as in `shard (2)`.
    pub mishaps: Vec<(&'a str, Mishap)>,
    /// These five are about the last run.
    pub sha: String,
    pub statuses: Vec<Status>,
    event: Event,
    run_id: usize,
    is_cancelled: bool,
}

/// The file or folder that `OWNER/samebits/PATH@VERSION` names.
fn in_samebits(uses: &str) -> PathBuf {
    let (name, _version) = uses.split_once('@').unwrap();
    Path::new(REPOSITORY).join(name.splitn(3, '/').nth(2).unwrap())
}

fn fill_all(table: &Table, context: &Value) -> Table {
    let filled = table
        .iter()
        .map(|(name, value)| (name.clone(), fill(value, context)));
    filled.collect()
}

fn with_defaults(declared: &Value, given: &Value, context: &Value) -> Value {
    let mut inputs = json!({});
    for (name, input) in declared.as_object().unwrap() {
        inputs[name] = fill(&input["default"], context);
    }
    for (name, value) in given.as_object().unwrap() {
        assert!(declared.get(name).is_some(), "unknown input {name}");
        inputs[name] = value.clone();
    }
    inputs
}

/// The result of several jobs together.
fn overall(statuses: &[Status]) -> &'static str {
    ["failure", "cancelled", "success"]
        .into_iter()
        .find(|result| statuses.iter().any(|status| status.result == *result))
        .unwrap_or("skipped")
}

impl<'a> Runner<'a> {
    /// Jobs find the programs in `../bin` of the project before this machine's.
    pub fn new(project: &'a Project, server: &'a Server) -> Self {
        // Only the real cache action needs it, and without it a job would try to install it.
        project.write_script("../bin/zstd", "exit 1");
        Self {
            project,
            server,
            cache: Cache::new(project.outside("actions-cache")),
            mishaps: Vec::new(),
            sha: String::new(),
            statuses: Vec::new(),
            event: Event::Push,
            run_id: 0,
            is_cancelled: false,
        }
    }

    /// Commits the project, and runs `workflow` on that commit.
    pub fn run(&mut self, event: Event, workflow: &str) -> &Self {
        if !matches!(event, Event::ForksRunEnded) {
            self.sha = self.project.commit(".");
        }
        self.event = event;
        self.run_id += 1;
        self.is_cancelled = false;
        self.statuses.clear();
        self.run_jobs(&parse(workflow), "", &self.context());
        self.mishaps.clear();
        self
    }

    /// Asserts that all but the jobs in `expected` passed, such as `report: failure`.
    #[track_caller]
    pub fn passed_except(&self, expected: &[&str]) -> &Self {
        let mut found = Vec::new();
        let mut logs = String::new();
        for Status {
            name, result, log, ..
        } in &self.statuses
        {
            if result != "success" {
                found.push(format!("{}: {result}", name.rsplit(" / ").next().unwrap()));
            }
            logs += &format!("==== {name}\n{log}");
        }
        assert_eq!(found, expected, "{logs}");
        self
    }

    #[track_caller]
    pub fn job(&self, name: &str) -> &Status {
        let mut statuses = self.statuses.iter();
        statuses.find(|status| status.name.ends_with(name)).unwrap()
    }

    /// The folder of a run's artifacts. An empty `run_id` means the current run.
    pub fn artifacts(&self, run_id: &str) -> PathBuf {
        let run_id = run_id.parse().unwrap_or(self.run_id);
        self.project.outside(&format!("artifacts/{run_id}"))
    }

    fn payload(&self) -> Value {
        match self.event {
            Event::Push => json!({}),
            Event::PullRequest | Event::PullRequestTarget => {
                json!({ "pull_request": { "head": { "sha": self.sha } } })
            }
            Event::ForksRunEnded => json!({
                "repository": { "default_branch": "main" },
                "workflow_run": {
                    "id": self.run_id - 1,
                    "head_sha": self.sha,
                    "head_repository": { "full_name": "visitor/hls" },
                },
            }),
        }
    }

    fn context(&self) -> Value {
        let (event_name, ref_name, base_ref) = match self.event {
            Event::Push => ("push", "main", ""),
            Event::PullRequest => ("pull_request", "1/merge", "main"),
            Event::PullRequestTarget => ("pull_request_target", "main", "main"),
            Event::ForksRunEnded => ("workflow_run", "main", ""),
        };
        json!({
            "github": {
                "token": TOKEN,
                "server_url": self.server.address,
                "api_url": self.server.api(),
                "repository": "acme/hls",
                "action_repository": "",
                "sha": self.sha,
                "run_id": self.run_id.to_string(),
                "run_attempt": "1",
                "event_name": event_name,
                "event": self.payload(),
                "ref_name": ref_name,
                "base_ref": base_ref,
            },
            "job": { "workflow_repository": "tools/samebits", "workflow_sha": "v1" },
            "secrets": {},
        })
    }

    /// `caller` starts the name of each job's status.
    fn run_jobs(&mut self, workflow: &Workflow, caller: &str, context: &Value) {
        let mut ended = json!({});
        for (id, job) in &workflow.jobs {
            let mut context = context.clone();
            context["job"]["status"] = "success".into();
            for other in job.needs() {
                context["needs"][other] = ended[other].clone();
                if ended[other]["result"] != "success" {
                    context["job"]["status"] = "failure".into();
                }
            }
            if self.is_cancelled {
                context["job"]["status"] = "cancelled".into();
            }
            let (name, first) = (format!("{caller}{id}"), self.statuses.len());
            let mut outputs = Table::new();
            if !is_due(job.r#if.as_ref(), &context) {
                self.statuses.push(Status {
                    name,
                    result: "skipped".into(),
                    container: String::new(),
                    log: String::new(),
                });
            } else if let Some(uses) = &job.uses {
                let called: Workflow = parse(&fs::read_to_string(in_samebits(uses)).unwrap());
                let given = json!(fill_all(&job.with, &context));
                let mut inner = self.context();
                inner["inputs"] =
                    with_defaults(&called.on["workflow_call"]["inputs"], &given, &context);
                self.run_jobs(&called, &format!("{name} / "), &inner);
            } else if let Some(matrix) = job.strategy["matrix"].as_object() {
                let (axis, values) = matrix.iter().next().unwrap();
                let values = fill(values, &context);
                assert_ne!(values, json!([]), "an empty matrix is an error");
                for value in values.as_array().unwrap() {
                    context["matrix"][axis] = value.clone();
                    let name = format!("{name} ({})", text(value));
                    outputs = self.run_job(name, job, &workflow.env, context.clone());
                }
            } else {
                outputs = self.run_job(name, job, &workflow.env, context);
            }
            ended[id] = json!({ "result": overall(&self.statuses[first..]), "outputs": outputs });
        }
    }

    /// Returns the job's outputs.
    fn run_job(&mut self, name: String, job: &Job, env: &Table, mut context: Value) -> Table {
        let part = |value: &Value| text(&fill(value, &context));
        let image = part(job.container.get("image").unwrap_or(&job.container));
        let container = format!("{image} {}", part(&job.container["options"]));
        context["job"]["container"]["id"] = if image.is_empty() { "" } else { "c0ffee" }.into();

        let mishap = self.mishaps.iter().find(|(job, _)| name.ends_with(job));
        let mishap = mishap.map(|(_, mishap)| *mishap);
        self.is_cancelled |= mishap == Some(Mishap::RunCancelled);
        context["job"]["status"] = match mishap {
            None => "success",
            Some(Mishap::MachineLost) => "failure",
            Some(Mishap::RunCancelled) => "cancelled",
        }
        .into();

        let mut machine = Machine::start(self);
        let mut outputs = Table::new();
        if mishap != Some(Mishap::MachineLost) {
            machine.env = fill_all(env, &context);
            machine.env.extend(fill_all(&job.env, &context));
            let has_project = job.steps.iter().any(|step| {
                step.uses
                    .as_ref()
                    .is_some_and(|action| action.starts_with("actions/checkout"))
                    && !step.with.contains_key("repository")
            });
            machine.may_use_token =
                !has_project || job.permissions.values().any(|level| level == "write");
            machine.run_job(&job.steps, &mut context);
            outputs = fill_all(&job.outputs, &context);
        }
        let status = Status {
            name,
            result: text(&context["job"]["status"]),
            container: container.trim().into(),
            log: machine.log,
        };
        self.statuses.push(status);
        outputs
    }
}
