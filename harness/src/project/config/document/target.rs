//! A target as it is written, under `targets:` or in a shipped file. The doc comments are the JSON
//! Schema's descriptions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ShortOr, Spanned, Text};
use crate::project::config::DEFAULT_LLVM_TIMEOUT;
use crate::project::config::json_schema::{StringOrNumber, TargetName, each_required};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "target")]
pub struct TargetEntry {
    /// Its name. A shipped target's name changes that target.
    pub name: Option<Text>,
    /// The shipped target that it starts from.
    #[schemars(with = "Option<TargetName>")]
    pub from: Option<Text>,
    /// Other names for it.
    #[serde(default)]
    pub aliases: Vec<String>,
    /// As `uname -m` prints it.
    pub processor: Option<String>,
    /// The value of the `target=` feature, and Rust's name for the target.
    pub triple: Option<String>,
    /// Debian's name for the architecture.
    pub debian: Option<Text>,
    /// What every tool's header must say.
    pub elf: Option<ElfKind>,
    /// The C compiler.
    pub cc: Option<String>,
    /// The C++ compiler.
    pub cxx: Option<String>,
    /// Compiler flags that go after the project's own.
    pub flags: Option<Vec<String>>,
    /// The direction in which the project's C++ walks LLVM's address-ordered containers.
    pub iteration: Option<Iteration>,
    /// The emulator.
    pub qemu: Option<String>,
    /// The emulator's -cpu.
    #[schemars(with = "Option<StringOrNumber>")]
    pub cpu: Option<String>,
    /// A tree of your own, in place of all packages.
    pub sysroot: Option<Text>,
    /// In place of the configuration's.
    pub llvm: Option<Spanned<ShortOr<Llvm>>>,
    /// Added to the configuration's.
    #[serde(default)]
    pub packages: Vec<Text>,
    /// More features for REQUIRES, UNSUPPORTED and XFAIL.
    #[serde(default)]
    pub features: Vec<String>,
}

/// The architecture that a program's ELF header names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "elf")]
pub struct ElfKind {
    // The schema takes any integer here, and leaves the range to the parser.
    #[schemars(with = "i64")]
    pub machine: u16,
    #[schemars(extend("enum" = [32, 64]))]
    pub bits: u8,
    pub endian: Endian,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Endian {
    Little,
    Big,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Iteration {
    #[default]
    Forward,
    Reversed,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "llvm", extend("oneOf" = each_required(&["source", "prefix", "script"])))]
#[schemars(extend("dependencies" = {
    "args": ["source"],
    "libraries": ["source"],
    "programs": ["source"],
    "host": ["prefix"],
    "inputs": ["script"],
}))]
pub struct Llvm {
    /// The top of llvm-project, which samebits builds for each target.
    pub source: Option<String>,
    /// Arguments for configuring it.
    pub args: Option<Vec<String>>,
    /// Build only these libraries, and those that they link.
    pub libraries: Option<Vec<Text>>,
    /// Its programs to build for the host, besides the generators and FileCheck's companions.
    pub programs: Option<Vec<Text>>,
    /// An installation; `{target}` is filled in.
    pub prefix: Option<String>,
    /// An installation of the same version that runs on the host.
    pub host: Option<String>,
    /// A script that installs one into $PREFIX.
    pub script: Option<String>,
    /// The files on which the script's result depends.
    pub inputs: Option<Vec<Text>>,
    /// Seconds for one build of LLVM.
    #[schemars(extend("exclusiveMinimum" = 0, "default" = DEFAULT_LLVM_TIMEOUT.as_secs()))]
    pub timeout: Option<Spanned<f64>>,
}
