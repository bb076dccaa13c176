//! What a build's logs say, kept beside the build: one that is up to date prints nothing.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Site;
use crate::analysis::diagnose::{catalog, first_errors, log};
use crate::base::system::files::{read, relative, text_of, write_atomically};
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::model::record::Dependency;

const FILE: &str = "survey.json";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Survey {
    pub findings: Vec<Problem>,
    pub dependencies: Vec<Dependency>,
    /// The programs and libraries that the project builds.
    pub products: Vec<String>,
    /// Its version, where that is not the target's C++ compiler.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compiler: Option<String>,
    /// Programs that are not on PATH, and that the project would use.
    pub(super) awaited: Vec<String>,
}

impl Survey {
    pub fn new(
        findings: Vec<Problem>,
        dependencies: Vec<Dependency>,
        products: Vec<String>,
    ) -> Self {
        Self {
            findings,
            dependencies,
            products,
            ..Self::default()
        }
    }

    pub(super) fn load(site: &Site<'_>) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(site.own(FILE)).ok()?).ok()
    }

    pub(super) fn discard(site: &Site<'_>) {
        let _ = std::fs::remove_file(site.own(FILE));
    }

    pub(super) fn save(&self, site: &Site<'_>) -> Result<()> {
        write_atomically(&site.own(FILE), &serde_json::to_vec(self)?)
    }

    /// Adds what the `log` of a job that succeeded says, and the misses that it is silent about.
    pub(super) fn with_log(
        mut self,
        site: &Site<'_>,
        log: &Path,
        root: &Path,
        source: &Path,
    ) -> Result<Self> {
        for mut finding in findings_in(site, log, root, source)?
            .into_iter()
            .filter(|each| each.kind == Kind::Dependency)
        {
            let dependency = self
                .dependencies
                .iter()
                .find(|each| each.name.eq_ignore_ascii_case(&finding.name));
            finding.location = finding
                .location
                .or(dependency.and_then(|each| each.location.clone()));
            if finding.is_error() {
                finding.severity = Severity::Note;
            }
            // What only LLVM's own files look for matters when targets disagree on it, and not before.
            if dependency.is_none_or(|each| !each.found && each.location.is_some()) {
                self.findings.push(finding);
            }
        }
        for missing in self
            .dependencies
            .iter()
            .filter(|each| !each.found && each.location.is_some())
        {
            if self
                .findings
                .iter()
                .all(|each| catalog::identity(&each.name) != catalog::identity(&missing.name))
            {
                let finding = Problem::error(
                    Kind::Dependency,
                    &missing.name,
                    format!(
                        "CMake did not find {}, and went on without it",
                        missing.name
                    ),
                );
                self.findings.push(Problem {
                    location: missing.location.clone(),
                    fix: missing.fix.clone(),
                    ..finding.with_severity(Severity::Note)
                });
            }
        }
        Ok(self)
    }
}

/// Paths in a log are relative to `source`, and in a finding to `root`.
fn findings_in(site: &Site<'_>, log: &Path, root: &Path, source: &Path) -> Result<Vec<Problem>> {
    let sysroot = site.toolchain.sysroot;
    let file = File::open(log).with_context(|| format!("cannot read {}", log.display()))?;
    let mut findings = log::read(file, sysroot.audience())?.findings;
    for finding in &mut findings {
        finding.log_line = None;
        for text in finding.instead.iter_mut().chain([&mut finding.message]) {
            *text = sysroot.abbreviate(text);
        }
        if let Some(location) = &mut finding.location {
            let path = source.join(&location.file);
            let is_own = path.starts_with(source) || path.starts_with(root);
            location.file = if is_own {
                text_of(&relative(&path, root))
            } else {
                sysroot.abbreviate(&text_of(&path))
            };
        }
    }
    Ok(findings)
}

/// Why the build failed: what it lacked, and its distinct first errors where that does not explain them.
pub(super) fn of_failure(site: &Site<'_>, root: &Path, source: &Path) -> Result<Vec<Problem>> {
    let mut findings = findings_in(site, &site.log, root, source)?;
    // Beside an error, every optional package that was not found would be a false trail.
    findings.retain(|finding| finding.severity != Severity::Note);
    if !findings.iter().any(Problem::is_error) {
        let output = first_errors(&String::from_utf8_lossy(&read(&site.log)?));
        findings.push(Problem::error(Kind::Build, "build", "the build failed").with_output(output));
    }
    for finding in findings.iter_mut().filter(|finding| finding.is_error()) {
        finding.blocks_target = true;
        match finding.name.as_str() {
            "build" => finding.fix = Some(format!("the whole log is {}", site.log.display())),
            _ => finding.logs.push(text_of(&site.log)),
        }
        // A generator's crash or error is, to a run, a build that failed.
        if finding.kind.can_be_accepted() {
            finding.kind = Kind::Build;
        }
    }
    Ok(findings)
}
