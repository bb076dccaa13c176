//! What a required check has to survive. `docs/reliability.md` has the promises.

mod compatibility;
mod limits;
mod manual;
mod saved;
mod surroundings;
mod tampering;
mod writes;

use std::process::Command;

use crate::support::{Project, Ran};

/// Tests the host's `cat`, so that a run takes a few milliseconds. `rest` ends the configuration.
fn with_cat(rest: &str) -> Project {
    let mut project = Project::empty();
    let start = "version: 1\ntargets: [x86_64]\ntools: { cat: /bin/cat }\ncorpus: [in/*]";
    project
        .write("samebits.yaml", format!("{start}\n{rest}\n"))
        .write("in/a.txt", "alpha\n");
    std::fs::create_dir(project.outside("tmp")).unwrap();
    project.set_env("TMPDIR", project.outside("tmp"));
    project
}

/// Runs `script` in the project's folder and environment, after `launcher`. It has samebits as `$SAMEBITS`.
fn shell(project: &Project, launcher: &[&str], script: &str) -> Ran {
    let (samebits, words) = (
        project.command(&[]),
        [launcher, &["bash", "-c", script]].concat(),
    );
    let mut command = Command::new(words[0]);
    command
        .args(&words[1..])
        .current_dir(&project.root)
        .env("SAMEBITS", samebits.get_program());
    for (name, value) in samebits.get_envs() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    Ran::from(command.output().unwrap())
}
