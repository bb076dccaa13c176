//! Cargo projects. They share one Debian toolchain, in the user's cache.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::{Project, THREE};

pub const MANIFEST: &str = "[package]\nname = 'tool'\nversion = '0.1.0'\nedition = '2021'\n";
pub const LOCK: &str = "version = 4\n\n[[package]]\nname = \"tool\"\nversion = \"0.1.0\"\n";

/// A folder with rustc, Cargo and the three targets' standard libraries.
pub fn toolchain() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let mut project = Project::with_crate(THREE, "cargo: { toolchain: debian }", &["sorted"]);
        project.share_cache();
        let diagnosis = project.samebits(&["doctor", "--json"]).exits(0).json();
        let rustc = diagnosis["dependencies"]
            .as_array()
            .unwrap()
            .iter()
            .find(|row| row["name"] == "rustc")
            .unwrap();
        Path::new(rustc["targets"]["s390x"]["path"].as_str().unwrap())
            .ancestors()
            .nth(2)
            .unwrap()
            .to_owned()
    });
    &FOLDER
}

impl Project {
    /// Builds `fixtures/tool.rs`, and has a pipeline for each of `modes`. `RUST` in `builder` stands for the toolchain.
    pub fn with_crate(targets: &str, builder: &str, modes: &[&str]) -> Self {
        let project = Self::empty();
        project
            .write("Cargo.toml", MANIFEST)
            .write("Cargo.lock", LOCK)
            .write("in/a.txt", "alpha\n");
        project.write("src/main.rs", include_str!("../fixtures/tool.rs"));
        let mut builder = builder.to_owned();
        if builder.contains("RUST") {
            builder = builder.replace("RUST", &format!("toolchain: '{}'", toolchain().display()));
        }
        let pipelines: String = modes
            .iter()
            .map(|mode| format!("  {mode}: tool {mode}\n"))
            .collect();
        let rest = "tools: { tool: '{build}/bin/tool' }\ncorpus: [in/*]\npipelines:";
        project.write(
            "samebits.yaml",
            format!("version: 1\ntargets: {targets}\nbuild:\n  {builder}\n{rest}\n{pipelines}"),
        );
        project
    }
}
