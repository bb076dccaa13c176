//! What a target's build and its requirements found, kept so that targets can be compared.

use crate::model::location::Location;

#[derive(Clone, Debug, Default)]
pub struct Dependency {
    pub name: String,
    pub found: bool,
    pub version: Option<String>,
    /// With `{sysroot}` for the sysroot.
    pub path: Option<String>,
    /// Where the project asks for it. LLVM's own files look for much that a project never uses.
    pub location: Option<Location>,
    /// How to get it, if it was not found.
    pub fix: Option<String>,
}
