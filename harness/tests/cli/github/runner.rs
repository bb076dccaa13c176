//! Executes this repository's workflow and action as a runner would. Their shell steps really run;
//! checkout, the artifact actions and the cache are imitated. Anything else in the files is an error.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use super::server::{Server, TOKEN};
use crate::support::{Project, REPOSITORY, Ran};

type Table = IndexMap<String, Value>;
/// The value of each `inputs.name`, `matrix.name` and so on.
type Context = HashMap<String, String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Step {
    id: Option<String>,
    name: Option<String>,
    r#if: Option<String>,
    uses: Option<String>,
    with: Table,
    run: Option<String>,
    shell: Option<String>,
    env: Table,
    working_directory: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Job {
    needs: Value,
    r#if: Option<String>,
    permissions: Table,
    strategy: Value,
    outputs: Table,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Workflow {
    on: Value,
    env: Table,
    jobs: IndexMap<String, Job>,
}

#[derive(Deserialize)]
struct Action {
    inputs: Value,
    runs: Job,
}

fn load<T: serde::de::DeserializeOwned>(path: &Path) -> T {
    serde_saphyr::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

fn text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

fn evaluate(expression: &str, context: &Context) -> String {
    let expression = expression.trim();
    let (of, is_truthy) = (
        |part: &str| evaluate(part, context),
        |value: &String| !["", "false"].contains(&value.as_str()),
    );
    if let Some((first, second)) = expression.split_once(" || ") {
        return Some(of(first))
            .filter(is_truthy)
            .unwrap_or_else(|| of(second));
    }
    if let Some((first, second)) = expression.split_once(" && ") {
        return Some(of(first))
            .filter(|value| !is_truthy(value))
            .unwrap_or_else(|| of(second));
    }
    for (sign, holds) in [
        (" == ", (|a, b| a == b) as fn(String, String) -> bool),
        (" != ", |a, b| a != b),
    ] {
        if let Some((left, right)) = expression.split_once(sign) {
            return holds(of(left), of(right)).to_string();
        }
    }
    match expression
        .strip_suffix(')')
        .and_then(|call| call.split_once('('))
    {
        Some(("!cancelled", "")) => "true".into(),
        Some(("fromJSON" | "hashFiles", argument)) => of(argument),
        Some(("format", arguments)) => {
            let values: Vec<String> = arguments.split(", ").map(of).collect();
            values[1..]
                .iter()
                .enumerate()
                .fold(values[0].clone(), |text, (index, value)| {
                    text.replace(&format!("{{{index}}}"), value)
                })
        }
        _ if expression.starts_with('\'') => expression.trim_matches('\'').into(),
        _ if expression.contains(".outputs.") || expression.starts_with("github.event.") => {
            context.get(expression).cloned().unwrap_or_default()
        }
        _ => context
            .get(expression)
            .unwrap_or_else(|| panic!("unknown expression {expression}"))
            .clone(),
    }
}

fn fill(value: &Value, context: &Context) -> String {
    let expression = regex::Regex::new(r"\$\{\{(.*?)\}\}").unwrap();
    expression
        .replace_all(&text(value), |found: &regex::Captures<'_>| {
            evaluate(&found[1], context)
        })
        .into_owned()
}

/// Without `cancelled()`, a condition also needs all before it to have succeeded.
fn is_due(condition: Option<&String>, has_succeeded: bool, context: &Context) -> bool {
    let Some(condition) =
        condition.map(|text| text.trim_start_matches("${{").trim_end_matches("}}"))
    else {
        return has_succeeded;
    };
    (has_succeeded || condition.contains("cancelled()")) && evaluate(condition, context) == "true"
}

fn with_inputs(declared: &Value, given: &[(String, String)], context: &Context) -> Context {
    let mut inner: Context = context
        .clone()
        .into_iter()
        .filter(|(name, _)| !name.starts_with("inputs."))
        .collect();
    assert!(
        given.iter().all(|(name, _)| declared.get(name).is_some()),
        "an unknown input in {given:?}"
    );
    for (name, input) in declared.as_object().unwrap() {
        let value = given
            .iter()
            .find(|(own, _)| own == name)
            .map(|(_, value)| value.clone());
        inner.insert(
            format!("inputs.{name}"),
            value.unwrap_or_else(|| fill(input.get("default").unwrap(), context)),
        );
    }
    inner
}

/// What a copy does with the files' execute bits. An artifact loses them.
#[derive(Clone, Copy)]
enum Modes {
    Keep,
    Lose,
}

fn copy(from: &Path, to: &Path, modes: Modes) {
    for entry in walkdir::WalkDir::new(from)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        let target = to.join(entry.path().strip_prefix(from).unwrap());
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::write(&target, fs::read(entry.path()).unwrap()).unwrap();
        if let Modes::Keep = modes {
            fs::set_permissions(target, fs::metadata(entry.path()).unwrap().permissions()).unwrap();
        }
    }
}

pub struct Runner<'a> {
    pub project: &'a Project,
    pub server: &'a Server,
    pub sha: String,
    /// Jobs, such as `shard 2`, whose machine is lost before they start.
    pub lost: &'a [&'a str],
    /// Each job's name with its result, and all that it printed.
    pub log: Vec<(String, String)>,
}

struct Machine {
    folder: tempfile::TempDir,
    env: Vec<(String, String)>,
    needs_token: bool,
    log: String,
}

impl Machine {
    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

impl Runner<'_> {
    fn context(&self) -> Context {
        let fixed = [
            ("github.token", TOKEN),
            ("github.server_url", &self.server.address),
            ("github.action_repository", "tools/samebits"),
            ("job.workflow_repository", "tools/samebits"),
            ("job.workflow_sha", "v1"),
            ("github.run_attempt", "1"),
            ("github.ref_name", "main"),
            ("github.base_ref", ""),
            ("runner.arch", "X64"),
        ];
        fixed
            .into_iter()
            .map(|(name, value)| (name.into(), value.into()))
            .collect()
    }

    fn machine(&self, env: Vec<(String, String)>, needs_token: bool) -> Machine {
        let machine = Machine {
            folder: tempfile::tempdir_in(self.project.outside("")).unwrap(),
            env,
            needs_token,
            log: String::new(),
        };
        for name in ["home", "workspace", "temp"] {
            fs::create_dir(machine.path(name)).unwrap();
        }
        // The repository on the server is a folder.
        let repository = self.project.outside("repository.git");
        fs::write(
            machine.path("home/.gitconfig"),
            format!(
                "[url {repository:?}]\ninsteadOf = {}/acme/hls\n",
                self.server.address
            ),
        )
        .unwrap();
        machine
    }

    /// Runs the reusable workflow, and returns each job's name with its result.
    pub fn call_workflow(&mut self, inputs: &[(String, String)]) -> Vec<String> {
        let _ = fs::remove_dir_all(self.project.outside("artifacts"));
        self.call("samebits.yml", inputs)
    }

    /// Any workflow, among the artifacts of those before it.
    pub fn call(&mut self, file: &str, inputs: &[(String, String)]) -> Vec<String> {
        let workflow: Workflow = load(&Path::new(REPOSITORY).join(".github/workflows").join(file));
        let mut context = with_inputs(
            &workflow.on["workflow_call"]["inputs"],
            inputs,
            &self.context(),
        );
        self.log.clear();
        for (name, job) in &workflow.jobs {
            let needs = job
                .needs
                .as_array()
                .cloned()
                .unwrap_or_else(|| Vec::from_iter(job.needs.as_str().map(Value::from)));
            let has_succeeded = needs
                .iter()
                .all(|other| context[&format!("needs.{}.result", text(other))] == "success");
            let result = if is_due(job.r#if.as_ref(), has_succeeded, &context) {
                self.run_job(name, job, &workflow.env, &mut context)
            } else {
                "skipped"
            };
            context.insert(format!("needs.{name}.result"), result.into());
        }
        self.log.iter().map(|(job, _)| job.clone()).collect()
    }

    /// Runs `job` on a new machine for each value of its matrix, and adds its outputs to `context`.
    fn run_job(
        &mut self,
        name: &str,
        job: &Job,
        env: &Table,
        context: &mut Context,
    ) -> &'static str {
        let axis = job.strategy["matrix"]
            .as_object()
            .and_then(|matrix| matrix.iter().next());
        let values: Vec<Value> = match axis {
            Some((_, list)) => serde_json::from_str(&fill(list, context)).unwrap(),
            None => vec!["".into()],
        };
        let mut result = "success";
        for value in values.iter().map(text) {
            let label = format!("{name} {value}").trim().to_owned();
            let mut own = context.clone();
            if let Some((key, _)) = axis {
                own.insert(format!("matrix.{key}"), value);
            }
            let env = env
                .iter()
                .map(|(name, value)| (name.clone(), fill(value, &own)))
                .collect();
            let needs_token = job.permissions.values().any(|level| level == "write");
            let mut machine = self.machine(env, needs_token);
            let passed = !self.lost.contains(&label.as_str())
                && self.steps(&job.steps, &mut machine, &mut own, None);
            for (key, value) in &job.outputs {
                context.insert(format!("needs.{name}.outputs.{key}"), fill(value, &own));
            }
            if passed {
                self.log.push((format!("{label}: success"), machine.log));
            } else {
                self.log.push((format!("{label}: failure"), machine.log));
                result = "failure";
            }
        }
        result
    }

    /// Runs a job of two steps, checkout and the action, and says whether it passed.
    pub fn use_action(&mut self, inputs: &[(String, String)]) -> bool {
        let mut machine = self.machine(Vec::new(), true);
        copy(&self.project.root, &machine.path("workspace"), Modes::Keep);
        let passed = self.action(
            &Path::new(REPOSITORY).join(".github/actions/samebits"),
            inputs,
            &mut machine,
            &self.context(),
        );
        self.log = vec![("action".into(), machine.log)];
        passed
    }

    fn action(
        &self,
        folder: &Path,
        inputs: &[(String, String)],
        machine: &mut Machine,
        context: &Context,
    ) -> bool {
        let action: Action = load(&folder.join("action.yml"));
        self.steps(
            &action.runs.steps,
            machine,
            &mut with_inputs(&action.inputs, inputs, context),
            Some(folder),
        )
    }

    fn steps(
        &self,
        steps: &[Step],
        machine: &mut Machine,
        context: &mut Context,
        action: Option<&Path>,
    ) -> bool {
        let mut has_succeeded = true;
        for step in steps {
            if is_due(step.r#if.as_ref(), has_succeeded, context) {
                machine.log += &format!(
                    "== {}\n",
                    step.name.as_ref().or(step.uses.as_ref()).unwrap()
                );
                has_succeeded &= match &step.run {
                    Some(script) => self.shell(step, script, machine, context, action),
                    None => self.imitate(step, machine, context),
                };
            }
        }
        has_succeeded
    }

    fn imitate(&self, step: &Step, machine: &mut Machine, context: &Context) -> bool {
        let with: Vec<(String, String)> = step
            .with
            .iter()
            .map(|(name, value)| (name.clone(), fill(value, context)))
            .collect();
        let input = |name: &str| {
            with.iter()
                .find(|(own, _)| own == name)
                .map(|(_, value)| value.as_str())
        };
        let (path, artifacts) = (
            machine.path("workspace").join(input("path").unwrap_or("")),
            self.project.outside("artifacts"),
        );
        match step.uses.as_deref().unwrap().split('@').next().unwrap() {
            "actions/checkout" if input("repository").is_none() => {
                copy(&self.project.root, &path, Modes::Keep)
            }
            "actions/checkout" => {
                copy(
                    &Path::new(REPOSITORY).join(".github"),
                    &path.join(".github"),
                    Modes::Keep,
                );
                fs::copy(
                    Path::new(REPOSITORY).join("Cargo.toml"),
                    path.join("Cargo.toml"),
                )
                .unwrap();
            }
            "actions/cache" => {}
            "actions/deploy-pages" => copy(
                &artifacts.join(input("artifact_name").unwrap()),
                &self.project.outside("pages"),
                Modes::Lose,
            ),
            "actions/upload-artifact" | "actions/upload-pages-artifact" => {
                assert!(
                    !input("path").unwrap().starts_with('.')
                        || input("include-hidden-files") == Some("true")
                );
                copy(&path, &artifacts.join(input("name").unwrap()), Modes::Lose);
            }
            "actions/download-artifact" => {
                assert!(input("name").is_some() || input("merge-multiple") == Some("true"));
                let pattern = globset::Glob::new(input("name").or(input("pattern")).unwrap())
                    .unwrap()
                    .compile_matcher();
                let found: Vec<_> = fs::read_dir(artifacts)
                    .into_iter()
                    .flatten()
                    .flatten()
                    .filter(|each| pattern.is_match(each.file_name()))
                    .collect();
                for artifact in &found {
                    copy(&artifact.path(), &path, Modes::Lose);
                }
                return !found.is_empty() || input("name").is_none();
            }
            local => {
                return self.action(
                    &machine
                        .path("workspace")
                        .join(local.strip_prefix("./").unwrap()),
                    &with,
                    machine,
                    context,
                );
            }
        }
        true
    }

    fn shell(
        &self,
        step: &Step,
        script: &str,
        machine: &mut Machine,
        context: &mut Context,
        action: Option<&Path>,
    ) -> bool {
        assert!(
            !script.contains("${{"),
            "an expression in a script can inject shell code: {script}"
        );
        assert!(action.is_none() || step.shell.as_deref() == Some("bash"));
        let env: Vec<(&String, String)> = step
            .env
            .iter()
            .map(|(name, value)| (name, fill(value, context)))
            .collect();
        assert!(
            machine.needs_token || env.iter().all(|(_, value)| value != TOKEN),
            "a job that writes nothing uses the token"
        );
        let added = fs::read_to_string(machine.path("path"))
            .unwrap_or_default()
            .replace('\n', ":");
        fs::write(machine.path("output"), "").unwrap();
        let mut command = Command::new("bash");
        command
            .args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script])
            .current_dir(machine.path("workspace").join(&step.working_directory));
        command
            .env_clear()
            .env("PATH", added + "/usr/bin:/bin")
            .envs(action.map(|folder| ("GITHUB_ACTION_PATH", folder)));
        for (name, file) in [
            ("HOME", "home"),
            ("RUNNER_TEMP", "temp"),
            ("GITHUB_WORKSPACE", "workspace"),
            ("GITHUB_PATH", "path"),
            ("GITHUB_OUTPUT", "output"),
            ("GITHUB_STEP_SUMMARY", "summary"),
        ] {
            command.env(name, machine.path(file));
        }
        command.envs([
            ("GITHUB_ACTIONS", "true"),
            ("GITHUB_EVENT_NAME", "push"),
            ("GITHUB_REPOSITORY", "acme/hls"),
            ("GITHUB_RUN_ID", "7"),
            ("GITHUB_REF_NAME", "main"),
        ]);
        command.envs([
            ("GITHUB_SHA", &self.sha),
            ("GITHUB_SERVER_URL", &self.server.address),
            ("GITHUB_API_URL", &self.server.api()),
        ]);
        let ran = Ran::from(
            command
                .envs(machine.env.clone())
                .envs(env)
                .output()
                .unwrap(),
        );
        machine.log += &(ran.stdout + &ran.stderr);
        let outputs = fs::read_to_string(machine.path("output")).unwrap();
        for (id, (name, value)) in outputs
            .lines()
            .filter_map(|line| step.id.as_ref().zip(line.split_once('=')))
        {
            context.insert(format!("steps.{id}.outputs.{name}"), value.into());
        }
        ran.status == Some(0)
    }
}
