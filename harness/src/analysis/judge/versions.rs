//! Compares the versions of what the targets were built with.

use indexmap::IndexMap;

use crate::base::text::list;
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::model::record::TargetRecord;

/// Packages of which the targets have different releases. Debian's own revisions are left out:
/// they differ whenever one architecture gets a security update later.
pub fn skew(targets: &[TargetRecord]) -> Vec<Problem> {
    let mut versions: IndexMap<&str, IndexMap<&str, Vec<&str>>> = IndexMap::new();
    for target in targets {
        let found = target
            .dependencies
            .iter()
            .filter_map(|each| Some((each.name.as_str(), each.version.as_deref()?)));
        let matters = |name: &String| {
            target.named_packages.contains(name)
                || pattern!(r"^(libc6$|libstdc\+\+6$|libllvm)").is_match(name)
        };
        let debian = target.packages.iter().filter(|(name, _)| matters(name));
        let debian = debian.map(|(name, version)| {
            (
                name.as_str(),
                version
                    .rsplit_once('-')
                    .map_or(version.as_str(), |(upstream, _)| upstream),
            )
        });
        for (name, version) in found.chain(debian).collect::<IndexMap<_, _>>() {
            versions
                .entry(name)
                .or_default()
                .entry(version)
                .or_default()
                .push(&target.name);
        }
    }
    let finding = |(name, versions): (&str, IndexMap<&str, Vec<&str>>)| {
        let each = versions
            .iter()
            .map(|(version, targets)| format!("{version} on {}", list(targets)));
        let message = format!(
            "the targets have different versions of {name}: {}",
            each.collect::<Vec<_>>().join("; ")
        );
        let targets = versions
            .values()
            .skip(1)
            .flatten()
            .map(|&target| target.to_owned())
            .collect();
        let finding = Problem::error(Kind::Dependency, name, message)
            .with_fix("if that is not meant, pin one version under `packages:`, as name=version");
        Problem {
            targets,
            ..finding.with_severity(Severity::Note)
        }
    };
    versions
        .into_iter()
        .filter(|(_, versions)| versions.len() > 1)
        .map(finding)
        .collect()
}
