//! Compares the versions of what the targets were built with.
//!
//! A target is one build of the compiler under test, such as that for aarch64.

use indexmap::IndexMap;

use crate::base::debian;
use crate::model::problem::Severity;
use crate::model::record::TargetRecord;
use crate::model::run_finding::{RunDetail, RunFinding, VersionInUse};

/// One finding for each package of which the targets have different releases.
pub fn skew(targets: &[TargetRecord]) -> Vec<RunFinding> {
    let mut packages: IndexMap<&str, Vec<VersionInUse>> = IndexMap::new();
    for target in targets {
        for (package, version) in releases(target) {
            let versions = packages.entry(package).or_default();
            match versions.iter_mut().find(|in_use| in_use.version == version) {
                Some(in_use) => in_use.targets.push(target.name.clone()),
                None => versions.push(VersionInUse {
                    version: version.to_owned(),
                    targets: vec![target.name.clone()],
                }),
            }
        }
    }
    let mut findings = Vec::new();
    for (package, versions) in packages {
        if versions.len() > 1 {
            let targets = versions[1..]
                .iter()
                .flat_map(|in_use| in_use.targets.clone())
                .collect();
            let detail = RunDetail::VersionsDiffer {
                package: package.to_owned(),
                versions,
            };
            findings.push(RunFinding {
                targets,
                ..RunFinding::new(detail, Severity::Note)
            });
        }
    }
    findings
}

/// The release of each dependency that the build found, each package that the configuration names,
/// and each runtime library.
fn releases(target: &TargetRecord) -> IndexMap<&str, &str> {
    let mut releases = IndexMap::new();
    for dependency in &target.dependencies {
        if let Some(version) = &dependency.version {
            releases.insert(dependency.name.as_str(), version.as_str());
        }
    }
    for (package, version) in &target.packages {
        if target.named_packages.contains(package) || debian::packages::is_runtime_library(package)
        {
            // The distribution's own revision differs whenever one architecture gets an update
            // later.
            releases.insert(package.as_str(), debian::version::upstream(version));
        }
    }
    releases
}
