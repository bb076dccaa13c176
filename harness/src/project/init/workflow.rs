//! Writes the GitHub workflow that calls samebits's reusable one.

use super::render::scalar;
use crate::base::release;

/// What GitHub calls the status of the workflow's last job.
pub const REQUIRED_STATUS: &str = "determinism / report";

pub struct Workflow<'a> {
    /// The `OWNER/NAME` of the repository that has samebits.
    pub samebits: &'a str,
    /// The configuration's path in the user's repository.
    pub config: &'a str,
    pub default_branch: &'a str,
    pub has_submodules: bool,
}

impl Workflow<'_> {
    pub fn text(&self) -> String {
        let (samebits, version) = (self.samebits, release::TAG);
        let (config, branch) = (scalar(self.config), scalar(self.default_branch));
        // A submodule that is not checked out here may have submodules of its own.
        let submodules = if self.has_submodules {
            ", submodules: recursive"
        } else {
            ""
        };
        format!(
            "name: Determinism
on:
  push: {{ branches: [{branch}] }}
  pull_request:
  merge_group:
jobs:
  determinism:
    uses: {samebits}/.github/workflows/samebits.yml@{version}
    permissions: {{ contents: read, checks: write }}
    with: {{ config: {config}, shards: 2{submodules} }}
"
        )
    }
}
