//! What a target's build and its requirements found, kept so that targets can be compared.

use serde::{Deserialize, Serialize};

use crate::model::location::Location;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Dependency {
    pub name: String,
    pub found: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// With `{sysroot}` for the sysroot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Where the project asks for it. LLVM's own files look for much that a project never uses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// How to get it, if it was not found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}
