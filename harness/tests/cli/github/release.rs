//! What a user's workflow takes from samebits: its release, and the text of the workflow itself.

use std::process::Command;
use std::sync::LazyLock;

use super::server::Server;
use crate::support::{Project, Ran, sha256};

/// A server that has this build as the release of `tools/samebits`.
pub fn server_with_release() -> Server {
    static ARCHIVE: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let folder = tempfile::tempdir().unwrap();
        let script = "strip -o samebits \"$0\" && tar -c samebits | gzip -1 >release";
        let mut pack = Command::new("sh");
        pack.args(["-c", script, env!("CARGO_BIN_EXE_samebits")]);
        Ran::from(pack.current_dir(&folder).output().unwrap()).exits(0);
        std::fs::read(folder.path().join("release")).unwrap()
    });
    let path = release_path();
    let checksum = format!(
        "{}  {}\n",
        sha256(&*ARCHIVE),
        path.rsplit('/').next().unwrap()
    );
    let server = Server::start();
    server.state().files.extend([
        (format!("{path}.sha256"), checksum.into_bytes()),
        (path, ARCHIVE.clone()),
    ]);
    server
}

pub fn release_path() -> String {
    let (version, processor) = (env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
    format!("/tools/samebits/releases/download/v{version}/samebits-{processor}-linux.tar.gz")
}

/// The workflow that `init` writes, with `inputs` in place of its number of shards.
pub fn generated_workflow(project: &Project, inputs: &str) -> String {
    let file = ".github/workflows/samebits.yml";
    project
        .samebits(&["init", "--workflow", "tools/samebits"])
        .exits(0);
    project.edit(file, "shards: 2", inputs);
    project.read(file)
}

/// The manual's example that has `words`, with the repository that `server_with_release` has.
pub fn example(words: &str) -> String {
    let manual = [
        include_str!("../../../../docs/github.md"),
        include_str!("../../../../docs/dashboard.md"),
    ];
    let blocks = manual.iter().flat_map(|page| page.split("```"));
    let mut examples = blocks.filter_map(|block| block.strip_prefix("yaml\n"));
    let found = examples.find(|example| example.contains(words));
    found.unwrap().replace("OWNER/", "tools/")
}

/// The manual's job with the action, which is given `inputs`.
pub fn job_with_action(inputs: &str) -> String {
    example("uses: actions/checkout") + &format!("        with: {{ {inputs} }}\n")
}

/// The manual's job that keeps the history, and the repository to which it pushes.
pub fn dashboard_job(project: &Project) -> String {
    project.git(&["init", "--quiet", "--bare", "../repository.git"]);
    example("workflows/dashboard.yml")
}
