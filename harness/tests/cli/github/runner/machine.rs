//! One job's machine, which runs its steps. Each job gets an empty one, at the same path.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Map, Value, json};

use super::cache::Name;
use super::expression::{fill, is_due, text};
use super::syntax::{Action, Step, Table, parse};
use super::{Runner, fill_all, in_samebits, with_defaults};
use crate::github::server::TOKEN;
use crate::support::Ran;

pub type Outputs = Map<String, Value>;

pub struct Machine<'a, 'b> {
    pub runner: &'a mut Runner<'b>,
    /// The workflow's and the job's `env`.
    pub env: Table,
    /// Whether the job has any permission to write, or never checks the project out.
    pub may_use_token: bool,
    pub log: String,
    /// What the post step of `actions/cache` saves.
    pub saved_on_success: Vec<Name>,
}

impl<'a, 'b> Machine<'a, 'b> {
    pub fn start(runner: &'a mut Runner<'b>) -> Self {
        let machine = Self {
            runner,
            env: Table::new(),
            may_use_token: false,
            log: String::new(),
            saved_on_success: Vec::new(),
        };
        let _ = fs::remove_dir_all(machine.path(""));
        for name in ["home", "workspace", "temp"] {
            fs::create_dir_all(machine.path(name)).unwrap();
        }
        // The repository on the server is a folder.
        let repository = machine.runner.project.outside("repository.git");
        let address = &machine.runner.server.address;
        let git_settings = format!("[url {repository:?}]\ninsteadOf = {address}/acme/hls\n");
        for (file, contents) in [
            ("home/.gitconfig", git_settings),
            ("event", machine.runner.payload().to_string()),
            ("path", String::new()),
            ("env", String::new()),
        ] {
            fs::write(machine.path(file), contents).unwrap();
        }
        machine
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.runner.project.outside("machine").join(name)
    }

    /// Leaves the steps' outputs and the `job.status` in `context`.
    pub fn run_job(&mut self, steps: &[Step], context: &mut Value) {
        context["github"]["workspace"] = json!(self.path("workspace"));
        context["env"] = json!(self.env);
        context["runner"] =
            json!({ "arch": "X64", "environment": "github-hosted", "temp": self.path("temp") });
        self.run_steps(steps, context, None);
        if context["job"]["status"] == "success" {
            for name in std::mem::take(&mut self.saved_on_success) {
                self.save(name);
            }
        }
    }

    /// `action` is the folder of the composite action that the steps belong to.
    fn run_steps(&mut self, steps: &[Step], context: &mut Value, action: Option<&Path>) {
        context["steps"] = json!({});
        for step in steps {
            let mut outputs = Outputs::new();
            let outcome = if !is_due(step.r#if.as_ref(), context) {
                "skipped"
            } else if self.run_step(step, context, action, &mut outputs) {
                "success"
            } else {
                "failure"
            };
            if outcome == "failure"
                && !step.continue_on_error
                && context["job"]["status"] == "success"
            {
                context["job"]["status"] = outcome.into();
            }
            if let Some(id) = &step.id {
                context["steps"][id] = json!({ "outcome": outcome, "outputs": outputs });
            }
        }
    }

    fn run_step(
        &mut self,
        step: &Step,
        context: &Value,
        action: Option<&Path>,
        outputs: &mut Outputs,
    ) -> bool {
        let title = [&step.name, &step.uses, &step.run]
            .into_iter()
            .flatten()
            .next();
        self.log += &format!("== {}\n", title.unwrap());
        let Some(uses) = &step.uses else {
            return self.run_script(step, context, action, outputs);
        };
        let with = json!(fill_all(&step.with, context));
        if let Some(name) = uses.strip_prefix("actions/") {
            return self.imitate(name.split_once('@').unwrap().0, &with, outputs);
        }
        let mut inner = context.clone();
        let folder = match uses.strip_prefix("./") {
            Some(local) => self.path("workspace").join(local),
            None => {
                inner["github"]["action_repository"] = "tools/samebits".into();
                in_samebits(uses)
            }
        };
        let action: Action = parse(&fs::read_to_string(folder.join("action.yml")).unwrap());
        inner["inputs"] = with_defaults(&action.inputs, &with, context);
        // Unlike a workflow's inputs, an action's are all strings.
        for value in inner["inputs"].as_object_mut().unwrap().values_mut() {
            *value = text(value).into();
        }
        self.run_steps(&action.runs.steps, &mut inner, Some(&folder));
        inner["job"]["status"] == "success"
    }

    fn run_script(
        &mut self,
        step: &Step,
        context: &Value,
        action: Option<&Path>,
        outputs: &mut Outputs,
    ) -> bool {
        let script = step.run.as_ref().unwrap();
        assert!(
            !script.contains("${{"),
            "an expression in a script can inject shell code: {script}"
        );
        assert!(action.is_none() || step.shell.as_deref() == Some("bash"));
        let mut env = self.env.clone();
        env.extend(self.read_settings("env"));
        env.extend(fill_all(&step.env, context));
        assert!(
            self.may_use_token || env.values().all(|value| value != TOKEN),
            "a job that has the project's code and writes nothing uses the token"
        );
        let folder = text(&fill(&json!(step.working_directory), context));
        let mut command = self.bash(context);
        command
            .args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script])
            .current_dir(self.path("workspace").join(folder))
            .envs(action.map(|folder| ("GITHUB_ACTION_PATH", folder)))
            .envs(env.iter().map(|(name, value)| (name, text(value))));
        fs::write(self.path("output"), "").unwrap();
        // The step fails if its folder is missing.
        let Ok(ran) = command.output().map(Ran::from) else {
            return false;
        };
        self.log += &(ran.stdout + &ran.stderr);
        *outputs = self.read_settings("output");
        ran.status == Some(0)
    }

    fn bash(&self, context: &Value) -> Command {
        let added = fs::read_to_string(self.path("path")).unwrap();
        let mut path = Vec::from_iter(added.lines().rev().map(PathBuf::from));
        path.extend([
            self.runner.project.outside("bin"),
            "/usr/bin".into(),
            "/bin".into(),
        ]);
        let mut command = Command::new("bash");
        command
            .env_clear()
            .env("PATH", std::env::join_paths(path).unwrap())
            .env("GITHUB_ACTIONS", "true");
        for (name, file) in [
            ("HOME", "home"),
            ("RUNNER_TEMP", "temp"),
            ("GITHUB_EVENT_PATH", "event"),
            ("GITHUB_PATH", "path"),
            ("GITHUB_ENV", "env"),
            ("GITHUB_OUTPUT", "output"),
            ("GITHUB_STEP_SUMMARY", "summary"),
        ] {
            command.env(name, self.path(file));
        }
        for (name, value) in context["github"].as_object().unwrap() {
            if !["token", "event"].contains(&name.as_str()) {
                command.env(format!("GITHUB_{}", name.to_uppercase()), text(value));
            }
        }
        command
    }

    /// Reads `name=value` lines, and `name<<END` with the lines up to `END`.
    fn read_settings(&self, file: &str) -> Outputs {
        let contents = fs::read_to_string(self.path(file)).unwrap();
        let mut lines = contents.lines();
        let mut settings = Outputs::new();
        while let Some(line) = lines.next() {
            if let Some((name, value)) = line.split_once('=') {
                settings.insert(name.into(), value.into());
            } else {
                let (name, end) = line.split_once("<<").expect(line);
                let value = Vec::from_iter(lines.by_ref().take_while(|line| *line != end));
                settings.insert(name.into(), value.join("\n").into());
            }
        }
        settings
    }
}
