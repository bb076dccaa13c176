//! Everything that talks to GitHub, against a stand-in on loopback.

mod caching;
mod content;
mod delivery;
mod description;
mod places;
mod release;
mod required;
mod runner;
mod server;
mod workflows;

use std::process::Command;

use serde_json::Value;

use crate::support::{NATIVE, Project, Ran, sha256};
use server::{Server, TOKEN};

const SHA: &str = "1111111111111111111111111111111111111111";

/// samebits with the variables of a step that a push started.
fn in_actions(project: &Project, server: &Server, args: &[&str]) -> Command {
    let mut command = project.command(args);
    command.envs([
        ("GITHUB_ACTIONS", "true"),
        ("GITHUB_EVENT_NAME", "push"),
        ("GITHUB_REPOSITORY", "acme/hls"),
        ("GITHUB_SHA", SHA),
        ("GITHUB_TOKEN", TOKEN),
    ]);
    command
        .env("GITHUB_API_URL", server.api())
        .env("GITHUB_STEP_SUMMARY", project.outside("summary"))
        .env("GITHUB_OUTPUT", project.outside("output"));
    command
}

fn publishing(project: &Project, server: &Server, args: &[&str]) -> Command {
    in_actions(
        project,
        server,
        &[&["github", "publish", "../run"], args].concat(),
    )
}

fn finish(command: &mut Command) -> Ran {
    Ran::from(command.output().unwrap()).never_says(TOKEN)
}

fn publish(project: &Project, server: &Server, args: &[&str]) -> Ran {
    finish(&mut publishing(project, server, args))
}

/// A real run of one rejected input, copied to `number` cases that each have a complaint of their own.
fn run_with_findings(number: usize) -> Project {
    let project = Project::with_tool(NATIVE, "pipelines: { p: 'tool reject {input}' }");
    project.run(&["--out", "../run"]).exits(1);
    project.unseal("../run");
    let mut run: Value = serde_json::from_str(&project.read("../run/run.json")).unwrap();
    let copy = |index: usize| {
        let word: String = index
            .to_string()
            .bytes()
            .map(|digit| char::from(digit + 49))
            .collect();
        let errors = format!(
            "in/{index}.txt:3:1: error: the größe of {word} is wrong\n{}\n",
            "≠".repeat(150)
        );
        project.write(&format!("../run/objects/{}", sha256(&errors)), &errors);
        let mut case = run["cases"][0].clone();
        (case["id"], case["file"]) = (
            format!("p::in/{index}.txt").into(),
            format!("in/{index}.txt").into(),
        );
        case["outcomes"]["x86_64"]["observation"]["steps"][0]["stderr"] = sha256(errors).into();
        case
    };
    run["cases"] = (0..number).map(copy).collect();
    project.write("../run/run.json", run.to_string());
    project
}
