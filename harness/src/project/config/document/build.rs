//! `build:` as it is written. The doc comments are the JSON Schema's descriptions.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Spanned, Text};
use crate::project::config::DEFAULT_BUILD_TIMEOUT;
use crate::project::config::cargo::DEFAULT_PROFILE;
use crate::project::config::json_schema::{StringOrNumber, each_required};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "build")]
#[schemars(extend("oneOf" = each_required(&["cmake", "cargo", "cross", "script"])))]
#[schemars(extend("dependencies" = { "inputs": ["script"] }))]
pub struct Build {
    /// CMake and Ninja, with a generated toolchain file.
    pub cmake: Option<Cmake>,
    /// Cargo, with the target's C compiler as the linker.
    pub cargo: Option<Cargo>,
    /// Cargo in a container, through cross.
    pub cross: Option<Cargo>,
    /// A shell script that builds into $BUILD_DIR with $CC and $CXX.
    pub script: Option<Text>,
    /// The script runs only when one of these files, or a script that it calls, changes.
    pub inputs: Option<Vec<Text>>,
    /// Seconds for one target's build.
    #[schemars(extend("exclusiveMinimum" = 0, "default" = DEFAULT_BUILD_TIMEOUT.as_secs()))]
    pub timeout: Option<Spanned<f64>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "cmake")]
pub struct Cmake {
    /// The folder of the top CMakeLists.txt.
    pub source: Option<Text>,
    /// Arguments for configuring.
    #[serde(default)]
    pub args: Vec<String>,
    /// What to build besides the tools; `all` by default.
    #[serde(default)]
    pub targets: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(rename = "cargo")]
pub struct Cargo {
    /// The folder of the Cargo.toml.
    pub source: Option<Text>,
    /// A name of rustup's, a path to a toolchain, or `debian`.
    #[schemars(with = "Option<StringOrNumber>")]
    pub toolchain: Option<Text>,
    /// Cargo's profile.
    #[schemars(extend("default" = DEFAULT_PROFILE))]
    pub profile: Option<Text>,
    /// The workspace's packages to build.
    pub packages: Vec<Text>,
    /// Features to turn on.
    pub features: Vec<Text>,
    /// Whether the default features are on.
    pub default_features: Option<bool>,
    /// More arguments for `cargo build`.
    pub args: Vec<Text>,
    /// For cross: docker, podman or a path.
    pub engine: Option<Text>,
}
