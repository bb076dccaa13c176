//! Writes which jobs a workflow should start, and in which images, in the form of `$GITHUB_OUTPUT`.

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::engine::caches;
use crate::project::config::{Config, Container, RustChoice};

/// GitHub's limit on a matrix.
const MOST_JOBS: usize = 256;
/// Debian 12 with git and a compiler.
const USUAL_IMAGE: &str = "buildpack-deps:bookworm";
/// The same with rustup.
const RUST_IMAGE: &str = "rust:1-bookworm";

pub fn matrix_outputs(config: &Config, shards: NonZeroUsize) -> Result<String> {
    ensure!(
        shards.get() <= MOST_JOBS,
        "GitHub runs at most {MOST_JOBS} jobs in a matrix; ask for fewer shards"
    );
    let targets = Vec::from_iter(config.targets.iter().map(|target| &target.name));
    let llvm = caches::one_target_per_host_llvm(config)?;
    let llvm = Vec::from_iter(llvm.iter().map(|target| &target.name));
    let configured = match &config.container {
        Some(Container::Image(image)) => Some(image.as_str()),
        Some(Container::Never) | None => None,
    };
    let images = Images::of(config, configured);
    let outputs: [(&str, &str); 7] = [
        ("targets", &json!(targets).to_string()),
        (
            "shards",
            &json!(Vec::from_iter(1..=shards.get())).to_string(),
        ),
        ("container", configured.unwrap_or_default()),
        ("llvm", &json!(llvm).to_string()),
        ("build-image", images.build.unwrap_or_default()),
        ("shard-image", images.shard),
        ("cross-engine", cross_engine(config).unwrap_or_default()),
    ];
    Ok(outputs
        .map(|(name, value)| format!("{name}={value}\n"))
        .concat())
}

struct Images<'a> {
    /// With `None`, the jobs that build run on the runner itself.
    build: Option<&'a str>,
    shard: &'a str,
}

impl<'a> Images<'a> {
    fn of(config: &Config, configured: Option<&'a str>) -> Self {
        let build = match (config.cargo(), configured) {
            (None, _) => Some(configured.unwrap_or(USUAL_IMAGE)),
            (Some(_), None) => Some(RUST_IMAGE),
            (Some(cargo), Some(_)) if cargo.uses_cross => configured,
            (Some(cargo), Some(_)) if matches!(cargo.toolchain, RustChoice::Debian) => configured,
            // The image may have no Rust. If samebits starts it itself, it lends it the runner's.
            (Some(_), Some(_)) => None,
        };
        let shard = configured.or(build).unwrap_or(USUAL_IMAGE);
        Self { build, shard }
    }
}

/// The name under which the `cross` builder will look for an engine. `None` for another builder.
fn cross_engine(config: &Config) -> Option<&'static str> {
    let cargo = config.cargo()?;
    if !cargo.uses_cross {
        return None;
    }
    match cargo.engine.as_deref() {
        Some("docker") => Some("docker"),
        _ => Some("podman"),
    }
}
